//! Parameters: what each tests, and how users come to state it.

use super::entity::Entity;
use super::expression::Expression;
use super::kind::{Kinds, item_counts, wanted_message};
use super::schema::{Map, ParameterEntry, RangeForm, TestName, Type};
use super::{ColumnId, KindId, Pack, ParameterId, identifier, index_of};
use crate::base::error::{Error, Result};
use crate::base::value::{Text, Value};

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Text,
    /// The name in the code dialect, which must be Python's.
    pub identifier: Text,
    pub kind: KindId,
    /// It takes a list; a `between` always does.
    pub list: bool,
    /// An empty list is a value, and does not stand for one left out.
    pub takes_empty: bool,
    /// The fields and places that lead to it on the wire, if it stands inside another argument.
    pub at: Vec<Text>,
    /// It chooses a page of a search's rows.
    pub paging: Option<Paging>,
    pub comparison: Comparison,
    pub required: Required,
    /// Users state it whether or not it is required, and never leave it for the assistant to ask.
    pub said: Required,
    /// It says where the tool works, as an account or a repository does.
    pub scope: bool,
    /// It is the most rows that a search returns.
    pub limits: bool,
    /// The parameter that a value passed here counts for.
    pub same_as: Option<ParameterId>,
    /// The fewest and most items that users put in a list.
    pub items: Option<[usize; 2]>,
    /// False for a search's parameter that its filter lacks. The two keep the same indices.
    pub offered: bool,
    pub default: Option<Value>,
    /// The value that every row meets, such as `all`.
    pub wildcard: Option<Value>,
    pub compared: bool,
    pub context: Option<usize>,
    pub weight: f64,
    pub days: [i64; 2],
    pub after: Option<ParameterId>,
    pub choices: Vec<Value>,
    pub forms: Vec<RangeForm>,
    pub several: f64,
    pub draw: Option<Expression>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paging {
    Page,
    Offset,
    Cursor,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Required {
    No,
    Yes,
    /// One parameter of this group is.
    OneOf(Text),
}

impl Required {
    fn of(written: &Value) -> Self {
        match written {
            Value::Text(group) => Self::OneOf(group.clone()),
            truth if truth.is_true() => Self::Yes,
            _ => Self::No,
        }
    }
}

/// What a row's cells must be, given the argument.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Comparison {
    Equal(ColumnId),
    AtMost(ColumnId),
    AtLeast(ColumnId),
    Between(ColumnId),
    Contains(ColumnId),
    Within(ColumnId, ColumnId),
    Any(Vec<(Value, ColumnId)>),
    AtMostBy { by: ParameterId, columns: Vec<(Value, ColumnId)> },
    None,
}

impl Comparison {
    /// The one column that it tests.
    pub fn column(&self) -> Option<ColumnId> {
        match *self {
            Self::Equal(c) | Self::AtMost(c) | Self::AtLeast(c) | Self::Between(c) | Self::Contains(c) => Some(c),
            _ => None,
        }
    }
}

impl Parameter {
    pub fn is_required(&self) -> bool {
        self.required != Required::No
    }

    /// Whether a user's request is sure to need it: because it is required, or else because it is always `said`.
    pub fn need(&self) -> &Required {
        if self.is_required() { &self.required } else { &self.said }
    }

    /// Its name, or its `at`, as a message about a call puts it.
    pub fn place(&self) -> Text {
        if self.at.is_empty() { self.name.clone() } else { self.at.join(".").into() }
    }

    pub fn is_range(&self) -> bool {
        matches!(self.comparison, Comparison::Between(_))
    }

    /// The canonical form of an argument, or what was wanted in its place.
    pub fn convert(&self, value: &Value, kinds: &Kinds) -> Result<Value, String> {
        let converted = kinds[self.kind].convert_all(value, self.list, kinds);
        match converted.map_err(|wanted| wanted_message(value, wanted))? {
            pair if self.is_range() && pair.items().len() != 2 => Err(wanted_message(value, "[low, high]")),
            converted => Ok(converted),
        }
    }

    /// `entity` is the one that a search or lookup tests.
    pub(super) fn resolve(
        name: &str,
        siblings: &Map<ParameterEntry>,
        entity: Option<&Entity>,
        in_period: bool,
        pack: &Pack,
    ) -> Result<Self> {
        let entry = &siblings[name];
        let comparison = entity.map_or(Ok(Comparison::None), |entity| comparison(name, siblings, entity))?;
        let first_column = match &comparison {
            Comparison::Within(column, _) => Some(*column),
            Comparison::AtMostBy { columns, .. } => columns.first().map(|(_, column)| *column),
            other => other.column(),
        };
        let kind = match (&entry.kind, entity.zip(first_column)) {
            (Some(kind), _) => index_of(&pack.kind_names, "kind", kind)?,
            (None, Some((entity, column))) => entity.columns[column].kind,
            (None, None) => return Err(Error::new(format!("parameter `{name}` needs a `kind` or a `column`"))),
        };
        let facts = || pack.context.iter().map(|(name, _)| name);
        let context = entry.context.as_ref().map(|fact| {
            facts().position(|known| known == fact).ok_or_else(|| Error::unknown("context fact", fact, facts()))
        });
        let days = entry.days.unwrap_or(if in_period { [-365, 0] } else { [1, 60] }).map(i64::from);
        if days[0] > days[1] || days.iter().any(|days| days.abs() > 36_500) {
            return Err(Error::new("`days` must run from low to high, within a century"));
        }
        let paging = match entry.test {
            Some(TestName::Page) => Some(Paging::Page),
            Some(TestName::Offset) => Some(Paging::Offset),
            Some(TestName::Cursor) => Some(Paging::Cursor),
            _ => None,
        };
        let at: Vec<Text> = match &entry.at {
            Value::Null => Vec::new(),
            Value::Text(path) => path.split('.').map(Text::from).collect(),
            steps => steps.items().iter().map(|step| step.to_string().into()).collect(),
        };
        if !entry.at.is_null() && (at.len() < 2 || at.iter().any(|step| step.is_empty())) {
            return Err(Error::new("`at` is an argument's name and the steps into it, as in `issue.project.id`"));
        }
        let mut parameter = Self {
            name: name.into(),
            identifier: identifier(name),
            kind,
            list: entry.list || matches!(comparison, Comparison::Between(_)),
            takes_empty: entry.empty,
            at,
            paging,
            comparison,
            required: Required::of(&entry.required),
            said: Required::of(&entry.said),
            scope: entry.scope,
            limits: entry.test == Some(TestName::Limit),
            same_as: entry.same_as.as_ref().map(|other| sibling(siblings, other)).transpose()?,
            items: entry.items.map(item_counts).transpose()?,
            offered: true,
            default: None,
            wildcard: entry.wildcard.clone(),
            compared: entry.compared.unwrap_or(true),
            context: context.transpose()?,
            weight: entry.weight.unwrap_or(if paging.is_some() { 0.0 } else { 1.0 }),
            days,
            after: entry.after.as_ref().map(|after| sibling(siblings, after)).transpose()?,
            choices: Vec::new(),
            forms: entry.forms.clone(),
            several: entry.several.unwrap_or(0.2),
            draw: None,
        };
        let convert = |value| parameter.convert(value, &pack.kinds).map_err(Error::new);
        let choices = entry.choices.iter().map(convert).collect::<Result<_>>()?;
        (parameter.default, parameter.choices) = (entry.default.as_ref().map(convert).transpose()?, choices);
        if parameter.choices.is_empty() && pack.kinds[kind].ty == Type::Boolean && !parameter.list {
            parameter.choices = match &parameter.default {
                _ if parameter.is_required() || parameter.said == Required::Yes => {
                    vec![Value::Bool(true), Value::Bool(false)]
                }
                default => vec![Value::Bool(!default.as_ref().is_some_and(Value::is_true))],
            };
        }
        if parameter.is_range() && parameter.choices.is_empty() && parameter.forms.is_empty() {
            parameter.forms = vec![RangeForm::AtLeast, RangeForm::AtMost, RangeForm::Between];
        }
        Ok(parameter)
    }
}

pub(super) fn sibling(siblings: &Map<ParameterEntry>, name: &str) -> Result<ParameterId> {
    siblings.get_index_of(name).map(ParameterId::new).ok_or_else(|| Error::unknown("parameter", name, siblings.keys()))
}

fn comparison(name: &str, siblings: &Map<ParameterEntry>, entity: &Entity) -> Result<Comparison> {
    let entry = &siblings[name];
    let column = || entity.column(entry.column.as_deref().unwrap_or(name));
    let named = |column: &Value| entity.column(&column.to_string());
    let by_value = || match &entry.columns {
        Value::Object(columns) if !columns.is_empty() => {
            columns.iter().map(|(value, column)| Ok((Value::Text(value.clone()), named(column)?))).collect()
        }
        _ => Err(Error::new("`columns` must map each value to a column")),
    };
    Ok(match (entry.test, &entry.by) {
        (Some(TestName::AtMost), Some(by)) => Comparison::AtMostBy { by: sibling(siblings, by)?, columns: by_value()? },
        (_, Some(_)) => return Err(Error::new("`by` goes with `test = \"at_most\"`")),
        (None, _) if entry.kind.is_some() && entry.column.is_none() && column().is_err() => Comparison::None,
        (None | Some(TestName::Equal), _) => Comparison::Equal(column()?),
        (Some(TestName::AtMost), _) if !entry.list => Comparison::AtMost(column()?),
        (Some(TestName::AtLeast), _) if !entry.list => Comparison::AtLeast(column()?),
        (Some(TestName::Contains), _) if !entry.list => Comparison::Contains(column()?),
        (Some(TestName::AtMost | TestName::AtLeast | TestName::Contains), _) => {
            return Err(Error::new("this test takes one value, not a `list`"));
        }
        (Some(TestName::Between), _) => Comparison::Between(column()?),
        (Some(TestName::Any), _) => Comparison::Any(by_value()?),
        (Some(TestName::None | TestName::Limit | TestName::Page | TestName::Offset | TestName::Cursor), _) => {
            Comparison::None
        }
        (Some(TestName::Within), _) => match entry.columns.items() {
            [from, to] => Comparison::Within(named(from)?, named(to)?),
            _ => return Err(Error::new("`within` needs two `columns`")),
        },
    })
}
