//! Tools: what each kind does, resolved against the pack's entities.

use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::effect::Effect;
use super::entity::{Column, Entity};
use super::expression::{Compiler, Expression, Known, Local};
use super::kind::wanted_message;
use super::original::Original;
use super::parameter::{Comparison, Parameter, Required, sibling};
use super::schema::{ToolEntry, ToolKind};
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
    /// Those that have a default, with it.
    pub defaults: Vec<(ParameterId, Value)>,
    /// A call must name one parameter of each of these groups.
    pub required: Vec<Vec<ParameterId>>,
    /// The parameters that it offers, by their names in both dialects.
    named: FxHashMap<Text, ParameterId>,
    /// Some of its parameters stand inside another argument.
    pub nests: bool,
    /// Its `let`: values that its other expressions see after the arguments.
    pub lets: Vec<Expression>,
    /// The names of its arguments, and then those of its `let`.
    pub locals: Vec<Local>,
    /// The only columns of its entity that a search or lookup returns.
    pub columns: Option<Vec<ColumnId>>,
    /// The visible columns that its rows have.
    pub shown: Vec<ColumnId>,
    pub page_size: Option<usize>,
    /// What a model is shown in place of rows.
    pub shape: Option<Expression>,
    /// Its `let` or its `shape` may draw something.
    pub draws: bool,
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
    /// A compute, opaque or write. Its expressions see its `locals`, then the returned columns.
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

impl Tool {
    pub fn parameter(&self, name: &str) -> Option<ParameterId> {
        self.named.get(name).copied()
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

    /// Whether its rows have one of the visible columns of its entity.
    pub fn shows(&self, column: ColumnId) -> bool {
        self.columns.as_ref().is_none_or(|columns| columns.contains(&column))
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
            nests: false,
            lets: Vec::new(),
            locals: Vec::new(),
            columns: None,
            page_size: entry.page_size,
            shape: None,
            draws: false,
            defaults: Vec::new(),
            required: Vec::new(),
            named: FxHashMap::default(),
            shown: Vec::new(),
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
            if let Some(other) = tool.parameters.iter().find(|other| overlap(other, &parameter)) {
                return Err(at(Error::new(format!("it stands at, inside or around the parameter `{}`", other.name))));
            }
            if parameter.paging.is_some() && entry.page_size.is_none() {
                return Err(at(Error::new("it chooses a page").cure("give its search a `page_size`")));
            }
            locals.push(Local::given(&parameter.identifier, Known::of(parameter.kind, parameter.list, false)));
            tool.nests |= !parameter.at.is_empty();
            tool.parameters.push(parameter);
        }
        for (written, source) in &entry.r#let {
            let at = |error: Error| error.at(file.locate(&["tool", name, "let", written]));
            let (value, traits, known) = Compiler::new(pack, &locals).compile(source).map_err(at)?;
            tool.draws |= traits.varies;
            tool.lets.push(value);
            locals.push(Local::given(written, known));
        }
        if searched.is_none() && (entry.columns.is_some() || entry.page_size.is_some()) || entry.page_size == Some(0) {
            return Err(Error::new("only a search or a lookup has `columns`, or a `page_size` of 1 or more"));
        }
        tool.locals.clone_from(&locals);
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
        if let Some(shape) = &entry.shape {
            let at = |error: Error| error.at(file.locate(&["tool", name, "shape"]));
            tool.resolve_shape(shape, pack).map_err(at)?;
        }
        tool.shown = pack.entities[tool.entity].visible().map(|(at, _)| at).filter(|at| tool.shows(*at)).collect();
        tool.list_parameters();
        Ok(pack.tools.push_and_get_key(tool))
    }

    /// Works out once what every call would otherwise look for among all parameters.
    fn list_parameters(&mut self) {
        let all = || self.parameters.iter_enumerated();
        self.defaults = all().filter_map(|(at, known)| Some((at, known.default.clone()?))).collect();
        self.required =
            all().filter(|(_, known)| known.is_required()).map(|(at, _)| self.alternatives(at).collect()).collect();
        self.required.dedup();
        let offered = all().rev().filter(|(_, known)| known.offered);
        self.named =
            offered.flat_map(|(at, known)| [(known.name.clone(), at), (known.identifier.clone(), at)]).collect();
    }

    fn resolve_shape(&mut self, source: &str, pack: &Pack) -> Result<()> {
        let entity = &pack.entities[self.entity];
        let shown = entity.visible().filter(|(at, _)| self.shows(*at));
        let row = Known::Fields(shown.map(|(_, column)| (column.name.clone(), column.known.clone())).collect());
        let mut locals = self.locals.clone();
        locals.push(Local::given("result", row.clone()));
        match self.action {
            Action::Search { .. } => {
                let names = [("results", Known::list(row)), ("total", Known::Any), ("next_page", Known::Any)];
                locals.extend(names.map(|(name, known)| Local::given(name, known)));
            }
            Action::Make { .. } => {
                locals.extend(entity.columns.iter().map(|column| Local::given(&column.name, column.known.clone())));
            }
            _ => return Err(Error::new("a filter or a pairing returns rows, and has no `shape`")),
        }
        let mut compiler = Compiler::new(pack, &locals);
        self.shape = Some(compiler.compile_value(source)?);
        self.draws |= compiler.may_draw();
        Ok(())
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
        let columns = entry.columns.as_ref().map(|names| names.iter().map(|name| entity.column(name)).collect());
        self.columns = columns.transpose()?;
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
        let Some(Tool { action: Action::Search { filter, .. }, parameters, entity, period, columns, .. }) =
            pack.tools.get_mut(search)
        else {
            return Err(Error::new("`like` must name a search above this tool"));
        };
        *filter = Some(own);
        (self.action, self.entity, self.period, self.parameters) =
            (Action::Filter { search }, *entity, *period, parameters.clone());
        (self.columns, self.nests) = (columns.clone(), parameters.iter().any(|parameter| !parameter.at.is_empty()));
        for parameter in &mut self.parameters {
            parameter.offered = parameter.paging.is_none();
            (parameter.required, parameter.said, parameter.default) = (Required::No, Required::No, None);
        }
        for name in &entry.without {
            let unknown = || Error::unknown("parameter", name, parameters.iter().map(|known| &known.name));
            self.list_parameters();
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
            let resolved = Column::resolve(column, &written.0, pack, &mut Compiler::new(pack, &locals));
            let resolved = resolved.map_err(|error| error.at(file.locate(&["tool", name, "returns", column])))?;
            locals.push(Local { name: column.into(), traits: Some(resolved.traits), known: resolved.known.clone() });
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
    Compiler::new(pack, locals).compile_value(source)
}

/// Whether one parameter's place on the wire is the other's, or lies inside it.
fn overlap(a: &Parameter, b: &Parameter) -> bool {
    let [a, b] = [a, b].map(|one| if one.at.is_empty() { std::slice::from_ref(&one.name) } else { &one.at[..] });
    a.starts_with(b) || b.starts_with(a)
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
