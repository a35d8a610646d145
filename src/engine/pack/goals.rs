//! What a pack says, or lets one infer, about the goals that its users may have.

use typed_index_collections::{TiVec, ti_vec};

use super::schema::{ConditionEntry, EntityEntry, PackFile, TestName, ToolEntry};
use super::{Action, ColumnId, EntityId, Mix, Offer, Pack, ParameterId, ToolId, Type};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::Value;

#[derive(Debug, Default)]
pub struct Goals {
    pub entities: TiVec<EntityId, EntityGoals>,
    pub tools: TiVec<ToolId, ToolGoals>,
}

#[derive(Debug, Clone, Default)]
pub struct EntityGoals {
    /// Its rows are things to choose among, and not records on file.
    pub on_offer: bool,
    pub price: Option<ColumnId>,
    /// The columns that it makes sense to add up.
    pub totals: Vec<ColumnId>,
}

#[derive(Debug, Default)]
pub struct ToolGoals {
    /// The columns of its one row that the user called it for.
    pub tells: Vec<ColumnId>,
    /// The id for which a user may want it called once per row of a list.
    pub each: Option<ParameterId>,
    /// Only the mixes that name it offer it.
    pub is_reserved: bool,
}

/// What a mix's last request may hang on: a cell of what the request before it found.
#[derive(Debug)]
pub struct Condition {
    pub column: ColumnId,
    pub test: TestName,
    pub value: Option<Value>,
}

impl Goals {
    pub(super) fn resolve(written: &PackFile, pack: &Pack, file: &Source) -> Result<Self> {
        let mut entities: TiVec<EntityId, _> = ti_vec![EntityGoals::default(); pack.entities.len()];
        for (at, (name, entry)) in pack.entities.keys().zip(&written.entity) {
            entities[at] = entity(entry, at, pack).map_err(|error| error.at(file.locate(&["entity", name])))?;
        }
        let tools = pack.tools.keys().zip(&written.tool);
        let tools =
            tools.map(|(at, (name, entry))| tool(entry, at, pack).map_err(|e| e.at(file.locate(&["tool", name]))));
        Ok(Self { entities, tools: tools.collect::<Result<_>>()? })
    }
}

fn entity(entry: &EntityEntry, at: EntityId, pack: &Pack) -> Result<EntityGoals> {
    let entity = &pack.entities[at];
    let amount = |name: &String| {
        let column = entity.column(name)?;
        let declared = &entity.columns[column];
        let is_amount = pack.kinds[declared.kind].is_numeric() && !declared.list && !declared.is_hidden();
        is_amount.then_some(column).ok_or_else(|| Error::new(format!("`{name}` is no number that tools return")))
    };
    Ok(EntityGoals {
        on_offer: entry.on_offer.unwrap_or(!entity.partition.is_empty()),
        price: entry.price.as_ref().map(amount).transpose()?,
        totals: entry.totals.iter().map(amount).collect::<Result<_>>()?,
    })
}

fn tool(entry: &ToolEntry, at: ToolId, pack: &Pack) -> Result<ToolGoals> {
    let (tool, entity) = (&pack.tools[at], &pack.entities[pack.tools[at].entity]);
    let tells = entry.tells.iter().map(|name| entity.column(name)).collect::<Result<_>>()?;
    let mut ids = tool
        .parameters
        .iter_enumerated()
        .filter(|(_, known)| pack.kinds[known.kind].owner.is_some() && known.context.is_none() && known.is_required());
    let id = ids.next().filter(|(_, known)| !known.list && ids.next().is_none()).map(|(at, _)| at);
    // An amount or a title belongs to one record, but a reason or a date can serve them all.
    let serves_all = tool.parameters.iter_enumerated().all(|(at, known)| {
        let kind = &pack.kinds[known.kind];
        Some(at) == id || !known.is_required() || known.draw.is_none() && (kind.listed || kind.ty == Type::Date)
    });
    let is_made = matches!(tool.action, Action::Make { .. });
    let each = id.filter(|_| entry.each.unwrap_or(serves_all && is_made));
    if entry.each == Some(true) && each.is_none() {
        return Err(Error::new("`each` needs a tool that requires exactly one id"));
    }
    Ok(ToolGoals { tells, each, is_reserved: entry.offer == Offer::Mix })
}

impl Condition {
    pub(super) fn resolve(entry: &ConditionEntry, mix: &Mix, pack: &Pack) -> Result<Self> {
        let [.., look, _] = mix.intents[..] else {
            return Err(Error::new("a `condition` needs a mix of two intents or more"));
        };
        let entity = &pack.entities[pack.tools[look].entity];
        let column = entity.column(&entry.column)?;
        let (kind, test) = (&pack.kinds[entity.columns[column].kind], entry.test.unwrap_or(TestName::Equal));
        let value = entry.value.as_ref().map(|value| kind.convert_scalar(value).ok());
        let is_sound = match test {
            TestName::AtLeast | TestName::AtMost => kind.is_numeric(),
            TestName::Equal => kind.ty == Type::Boolean || kind.ty == Type::Text && value.is_some(),
            _ => false,
        };
        if !is_sound || value == Some(None) {
            let cure = "test a number with `at_least` or `at_most`, a text with `value`, or a truth value as it is";
            return Err(Error::new(format!("`{}` cannot be tested so", entry.column)).cure(cure));
        }
        Ok(Self { column, test, value: value.flatten() })
    }
}
