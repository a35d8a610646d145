//! What ties requests together: links between tools, and mixes of intents.

use super::schema::{LinkEntry, Map, MixEntry};
use super::{ColumnId, Condition, ErrandId, Pack, ParameterId, ToolId, index_of};
use crate::base::error::{Error, Result};
use crate::base::value::Text;

#[derive(Debug)]
pub struct Link {
    pub name: Text,
    pub from: ToolId,
    pub to: ToolId,
    pub carry: Vec<Carried>,
    /// Dates that lie some `days` after one of `from`.
    pub after: Vec<Carried>,
    pub days: [i64; 2],
    pub closes: bool,
    /// The later tool takes one of the rows, as a booking does, so pointing at the row says all that is carried.
    pub takes: bool,
    pub weight: f64,
}

/// A parameter of the later tool, and the earlier tool's argument or column that gives it.
#[derive(Debug, Clone, Copy)]
pub struct Carried {
    pub parameter: ParameterId,
    pub argument: Option<ParameterId>,
    pub column: Option<ColumnId>,
}

#[derive(Debug)]
pub struct Mix {
    pub name: Text,
    pub group: Option<Text>,
    /// With errands, these are all the tools that they may call.
    pub intents: Vec<ToolId>,
    /// A dialogue starts with one of these, in place of taking up the intents in order.
    pub errands: Vec<ErrandId>,
    pub similar: Vec<ToolId>,
    pub decoys: Vec<ToolId>,
    pub condition: Option<Condition>,
}

fn intent(pack: &Pack, name: &str) -> Result<ToolId> {
    let tool = index_of(&pack.tool_names, "tool", name)?;
    if !pack.tools[tool].is_intent() {
        return Err(Error::new(format!("`{name}` only serves other tools")).cure("name a tool that users ask for"));
    }
    Ok(tool)
}

impl Link {
    pub(super) fn resolve(name: &str, entry: &LinkEntry, pack: &Pack) -> Result<Self> {
        let (from, to) = (intent(pack, &entry.from)?, intent(pack, &entry.to)?);
        let (earlier, later) = (&pack.tools[from], &pack.tools[to]);
        let pairs = |pairs: &Map<String>| -> Result<Vec<Carried>> {
            let carried = pairs.iter().map(|(parameter, source)| {
                let unknown =
                    || Error::unknown("parameter", parameter, later.parameters.iter().map(|known| &known.name));
                let parameter = later.parameter(parameter).ok_or_else(unknown)?;
                match (earlier.parameter(source), pack.entities[earlier.entity].column(source)) {
                    (None, Err(error)) => Err(error),
                    (argument, column) => Ok(Carried { parameter, argument, column: column.ok() }),
                }
            });
            carried.collect()
        };
        Ok(Self {
            name: name.into(),
            from,
            to,
            carry: pairs(&entry.carry)?,
            after: pairs(&entry.after)?,
            days: entry.days.unwrap_or([1, 7]).map(i64::from),
            closes: entry.closes,
            takes: entry.takes,
            weight: entry.weight.unwrap_or(1.0),
        })
    }
}

impl Mix {
    pub(super) fn resolve(name: &str, entry: &MixEntry, pack: &Pack) -> Result<Self> {
        let tools = |names: &[String]| names.iter().map(|name| intent(pack, name)).collect::<Result<Vec<_>>>();
        if entry.intents.is_empty() == entry.errands.is_empty() {
            return Err(Error::new("a mix needs at least one intent, or else at least one errand"));
        }
        let errands: Vec<ErrandId> =
            entry.errands.iter().map(|name| pack.errands.errand(name)).collect::<Result<_>>()?;
        let called: indexmap::IndexSet<ToolId> =
            errands.iter().flat_map(|errand| pack.errands.tools(*errand)).collect();
        let mix = Self {
            name: name.into(),
            group: entry.group.as_deref().map(Text::from),
            intents: tools(&entry.intents)?.into_iter().chain(called).collect(),
            errands,
            similar: tools(&entry.similar)?,
            decoys: tools(&entry.decoys)?,
            condition: None,
        };
        let condition = entry.condition.as_ref().map(|condition| Condition::resolve(condition, &mix, pack));
        Ok(Self { condition: condition.transpose()?, ..mix })
    }
}
