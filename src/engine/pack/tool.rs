//! Tools: what each kind does, resolved against the pack's entities.

use typed_index_collections::TiVec;

use super::entity::{Column, Entity};
use super::expression::{Compiler, Expression, Local, Traits};
use super::kind::wanted_message;
use super::original::Original;
use super::parameter::{Comparison, Parameter, Required, sibling};
use super::schema::{EffectEntry, ToolEntry, ToolKind};
use super::{ColumnId, EntityId, Pack, ParameterId, ToolId, identifier, index_of};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::{Text, Value};

/// The parameter through which a filter takes its result.
pub const PRIOR_RESULTS: &str = "prior_results";
/// The refusal for a record that does not exist.
pub const NOT_FOUND: &str = "not_found";

#[derive(Debug)]
pub struct Tool {
    pub name: Text,
    /// The name in the code dialect, which must be Python's.
    pub identifier: Text,
    pub kind: ToolKind,
    pub action: Action,
    /// The entity of its rows. A tool that makes or pairs rows has one of its own.
    pub entity: EntityId,
    pub parameters: TiVec<ParameterId, Parameter>,
    pub period: Option<[ParameterId; 2]>,
    pub fits: Option<Expression>,
    pub weight: f64,
    pub always: bool,
    pub confirm: bool,
    /// Nothing is asked for after it.
    pub last: bool,
    /// The tools whose calls count as this one's, where this one is due.
    pub stand_ins: Vec<ToolId>,
    pub original: Option<Original>,
}

#[derive(Debug)]
pub enum Action {
    /// A search or a lookup, which only ever sees the rows with the `fixed` cells.
    Search {
        fixed: Vec<(ColumnId, Value)>,
        filter: Option<ToolId>,
    },
    Filter {
        search: ToolId,
    },
    Nearest(Nearest),
    /// A compute, opaque or write. Its expressions see the arguments, then the returned columns.
    Make {
        requires: Vec<Requirement>,
        effects: Vec<Effect>,
    },
}

#[derive(Debug)]
pub struct Nearest {
    pub inputs: Vec<NearestInput>,
    /// The parameter that names the entity to order by.
    pub group: Text,
}

#[derive(Debug)]
pub struct NearestInput {
    pub name: Text,
    pub entity: EntityId,
    /// The column on which paired rows agree.
    pub on: ColumnId,
    pub label: ColumnId,
    pub position: [ColumnId; 2],
}

#[derive(Debug)]
pub struct Requirement {
    pub that: Expression,
    pub refusal: Text,
    /// The parameter that a user corrects, and a value of it that is refused.
    pub wrong: Option<(ParameterId, Expression)>,
}

#[derive(Debug)]
pub struct Effect {
    pub entity: EntityId,
    /// The key of the row to set or delete; an insert has none.
    pub key: Option<Expression>,
    pub values: Vec<(ColumnId, Expression)>,
    pub deletes: bool,
}

impl Tool {
    pub fn parameter(&self, name: &str) -> Option<ParameterId> {
        self.parameters.position(|known| known.offered && (known.name == name || known.identifier == name))
    }

    /// A parameter, with the others of its group if one of a group is required.
    pub fn alternatives(&self, parameter: ParameterId) -> impl Iterator<Item = ParameterId> {
        let required = &self.parameters[parameter].required;
        self.parameters.keys().filter(move |&other| {
            other == parameter || matches!(required, Required::OneOf(_)) && self.parameters[other].required == *required
        })
    }

    /// Whether a user can ask for it. Filters and pairings only serve other requests.
    pub fn is_intent(&self) -> bool {
        matches!(self.action, Action::Search { .. } | Action::Make { .. })
    }

    pub fn writes(&self) -> bool {
        self.kind == ToolKind::Write
    }

    pub fn effects(&self) -> &[Effect] {
        if let Action::Make { effects, .. } = &self.action { effects } else { &[] }
    }

    /// Adds the tool to the pack, with its own entity if it has one.
    pub(super) fn add(name: &str, entry: &ToolEntry, pack: &mut Pack, file: &Source) -> Result<ToolId> {
        let needs = |key: &str| Error::new(format!("a tool of this kind needs `{key}`"));
        let searched = match entry.kind {
            ToolKind::Search | ToolKind::Lookup => {
                Some(index_of(&pack.entity_names, "entity", entry.entity.as_ref().ok_or_else(|| needs("entity"))?)?)
            }
            _ => None,
        };
        let mut tool = Self {
            name: name.into(),
            identifier: identifier(name),
            kind: entry.kind,
            action: Action::Search { fixed: Vec::new(), filter: None },
            entity: searched.unwrap_or(pack.entities.next_key()),
            parameters: TiVec::new(),
            period: None,
            fits: None,
            weight: entry.weight.unwrap_or(1.0),
            always: entry.always,
            confirm: entry.confirm,
            last: entry.last,
            stand_ins: Vec::new(),
            original: None,
        };
        if let Some([start, end]) = &entry.period {
            tool.period = Some([sibling(&entry.parameters, start)?, sibling(&entry.parameters, end)?]);
        }
        let mut locals = Vec::new();
        for (written, details) in &entry.parameters {
            let index = tool.parameters.next_key();
            let at = |error: Error| error.at(file.locate(&["tool", name, "parameters", written]));
            let (entity, in_period) =
                (searched.map(|e| &pack.entities[e]), tool.period.is_some_and(|p| p.contains(&index)));
            let mut parameter = Parameter::resolve(written, &entry.parameters, entity, in_period, pack).map_err(at)?;
            parameter.draw = details.draw.as_ref().map(|draw| compile(draw, pack, &locals)).transpose().map_err(at)?;
            if parameter.after.is_some_and(|after| after >= index) {
                return Err(at(Error::new("`after` must name a parameter above this one")));
            }
            locals.push(Local { name: parameter.identifier.clone(), traits: Some(Traits::default()) });
            tool.parameters.push(parameter);
        }
        tool.fits = entry.fits.as_ref().map(|fits| compile(fits, pack, &locals)).transpose()?;
        match entry.kind {
            ToolKind::Search | ToolKind::Lookup => tool.resolve_search(entry, pack)?,
            ToolKind::Filter => tool.resolve_filter(entry.like.as_ref().ok_or_else(|| needs("like"))?, entry, pack)?,
            ToolKind::Nearest => {
                let on = entry.on.as_ref().ok_or_else(|| needs("on"))?;
                let inputs = entry.inputs.iter().map(|(name, entity)| NearestInput::resolve(name, entity, on, pack));
                let group = entry.group.as_ref().ok_or_else(|| needs("group"))?.into();
                tool.action = Action::Nearest(Nearest { inputs: inputs.collect::<Result<_>>()?, group });
                pack.entities.push(Entity::of_columns("nearest", TiVec::new()));
            }
            ToolKind::Compute | ToolKind::Opaque | ToolKind::Write => tool.resolve_make(entry, locals, pack, file)?,
        }
        Ok(pack.tools.push_and_get_key(tool))
    }

    fn resolve_search(&mut self, entry: &ToolEntry, pack: &Pack) -> Result<()> {
        let entity = &pack.entities[self.entity];
        let fixed = entry.r#where.iter().map(|(column, values)| {
            let column = entity.column(column)?;
            let kind = &pack.kinds[entity.columns[column].kind];
            let converted = kind.convert_all(values, matches!(values, Value::List(_)), &pack.kinds);
            Ok((column, converted.map_err(|wanted| Error::new(wanted_message(values, wanted)))?))
        });
        self.action = Action::Search { fixed: fixed.collect::<Result<_>>()?, filter: None };
        for (place, &part) in entity.partition.iter().enumerate() {
            let fixes = |parameter: &Parameter| {
                matches!(parameter.comparison, Comparison::Equal(column)
                    if column == part || entity.columns[column].alias.is_some_and(|alias| alias.0 == place))
            };
            if !self.parameters.iter().any(|parameter| parameter.is_required() && fixes(parameter)) {
                let part = &entity.columns[part].name;
                return Err(Error::new(format!("no required parameter fixes `{part}`, which partitions the entity")));
            }
        }
        Ok(())
    }

    fn resolve_filter(&mut self, like: &str, entry: &ToolEntry, pack: &mut Pack) -> Result<()> {
        let (own, search) = (pack.tools.next_key(), index_of(&pack.tool_names, "tool above this one", like)?);
        let Some(Tool { action: Action::Search { filter, .. }, parameters, entity, period, .. }) =
            pack.tools.get_mut(search)
        else {
            return Err(Error::new("`like` must name a search above this tool"));
        };
        *filter = Some(own);
        (self.action, self.entity, self.period, self.parameters) =
            (Action::Filter { search }, *entity, *period, parameters.clone());
        for parameter in &mut self.parameters {
            (parameter.required, parameter.said, parameter.default) = (Required::No, Required::No, None);
        }
        for name in &entry.without {
            let unknown = || Error::unknown("parameter", name, parameters.iter().map(|known| &known.name));
            let index = self.parameter(name).ok_or_else(unknown)?;
            self.parameters[index].offered = false;
        }
        Ok(())
    }

    fn resolve_make(
        &mut self,
        entry: &ToolEntry,
        mut locals: Vec<Local>,
        pack: &mut Pack,
        file: &Source,
    ) -> Result<()> {
        let name = self.name.as_str();
        let mut requires = Vec::new();
        for (number, written) in entry.requires.iter().enumerate() {
            let at = |error: Error| error.at(file.locate(&["tool", name, "requires", &number.to_string()]));
            let wrong =
                written.parameter.as_ref().zip(written.wrong.as_ref()).map(|(parameter, wrong)| {
                    Ok((sibling(&entry.parameters, parameter)?, compile(wrong, pack, &locals)?))
                });
            let (that, wrong) = (compile(&written.that, pack, &locals).map_err(at)?, wrong.transpose().map_err(at)?);
            requires.push(Requirement { that, refusal: written.refusal.as_str().into(), wrong });
        }
        let mut columns = TiVec::new();
        for (column, written) in &entry.returns {
            let resolved =
                Column::resolve(column, &written.0, pack, &mut Compiler::new(&pack.tables, &pack.entities, &locals));
            let resolved = resolved.map_err(|error| error.at(file.locate(&["tool", name, "returns", column])))?;
            locals.push(Local { name: column.into(), traits: Some(resolved.traits) });
            columns.push(resolved);
        }
        let effects = entry.effects.iter().enumerate().map(|(number, effect)| {
            let at = |error: Error| error.at(file.locate(&["tool", name, "effects", &number.to_string()]));
            Effect::resolve(effect, pack, &locals).map_err(at)
        });
        let effects: Vec<Effect> = effects.collect::<Result<_>>()?;
        if !self.writes() && (self.confirm || !effects.is_empty()) {
            return Err(Error::new("only a `write` has `effects` or `confirm`"));
        }
        self.action = Action::Make { requires, effects };
        pack.entities.push(Entity::of_columns(&self.identifier, columns));
        Ok(())
    }
}

fn compile(source: &str, pack: &Pack, locals: &[Local]) -> Result<Expression> {
    Ok(Compiler::new(&pack.tables, &pack.entities, locals).compile(source)?.0)
}

impl NearestInput {
    fn resolve(name: &str, entity: &str, on: &str, pack: &Pack) -> Result<Self> {
        let index = index_of(&pack.entity_names, "entity", entity)?;
        let found = &pack.entities[index];
        let needs = || Error::new(format!("entity `{entity}` needs a `position` and a `label` to be paired"));
        let (label, position) = found.label.zip(found.position).ok_or_else(needs)?;
        Ok(Self { name: name.into(), entity: index, on: found.column(on)?, label, position })
    }
}

impl Effect {
    fn resolve(entry: &EffectEntry, pack: &Pack, locals: &[Local]) -> Result<Self> {
        let name = match (&entry.set, &entry.delete, &entry.insert, &entry.key) {
            (Some(name), None, None, Some(_)) | (None, Some(name), None, Some(_)) | (None, None, Some(name), None) => {
                name
            }
            _ => return Err(Error::new("an effect is `set` with `key`, `delete` with `key`, or `insert`")),
        };
        let entity = index_of(&pack.entity_names, "entity", name)?;
        if pack.entities[entity].key.is_none() {
            return Err(Error::new(format!("entity `{name}` needs a `key` to be written")));
        }
        let values = entry.values.iter().map(|(column, value)| {
            let written = value.as_str().map(|text| compile(text, pack, locals)).transpose()?;
            Ok((pack.entities[entity].column(column)?, written.unwrap_or_else(|| Expression::Constant(value.clone()))))
        });
        let key = entry.key.as_ref().map(|key| compile(key, pack, locals)).transpose()?;
        Ok(Self { entity, key, values: values.collect::<Result<_>>()?, deletes: entry.delete.is_some() })
    }
}
