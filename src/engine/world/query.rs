//! Queries in a normal form, so that two ways to ask for the same rows compare equal.

use super::domain::Domain;
use super::result::argument;
use super::set::Set;
use super::shape::skipped;
use crate::base::value::{Text, Value};
use crate::engine::pack::{Action, ColumnId, Comparison, EntityId, KindId, Parameter, ParameterId, ToolId};

/// One thing that a row must meet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Test {
    /// One part of the partition key is among these places, however they were named.
    Place {
        key: usize,
        places: Set,
    },
    OneOf {
        column: ColumnId,
        values: Set,
    },
    /// Null is an open end.
    Range {
        column: ColumnId,
        low: Value,
        high: Value,
    },
    /// Free text, folded: the cell holds it, or `whole`ly is it.
    Text {
        column: ColumnId,
        text: Text,
        whole: bool,
    },
    /// The cell, in lower case, is among these.
    Caseless {
        column: ColumnId,
        values: Set,
    },
    /// The parameter is named, since a check-in and a check-out test the same columns and are not the same.
    Within {
        parameter: Text,
        columns: [ColumnId; 2],
        values: Set,
    },
    AnyTrue {
        columns: Vec<ColumnId>,
    },
    AnyAtMost {
        columns: Vec<ColumnId>,
        bound: Value,
    },
    /// An argument that filters nothing. A `spare` one is optional free text.
    Given {
        parameter: Text,
        value: Value,
        spare: bool,
    },
}

/// The conjunction of a search's tests and those of the filters after it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Query {
    pub tests: Vec<Test>,
    /// A digest of the arguments that say where to search, which chooses among the rows that meet the tests.
    pub scope: Option<u64>,
    /// The most rows that it returns.
    pub limit: Option<usize>,
    /// How many rows come before its page.
    pub skip: usize,
}

/// Free text without its case, spacing and end punctuation.
pub fn fold(text: &str) -> Text {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || ".!?…。,;".contains(c));
    text.chars()
        .filter(|c| !c.is_whitespace())
        .flat_map(char::to_lowercase)
        .map(|c| if c == '’' { '\'' } else { c })
        .collect()
}

/// As `str::to_lowercase`, which would put even a short text on the heap.
pub fn lower(text: &str) -> Text {
    if !text.is_ascii() {
        return text.to_lowercase().into();
    }
    let mut lower = Text::from(text);
    lower.make_ascii_lowercase();
    lower
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

fn is_subset<T: Ord>(part: &[T], whole: &[T]) -> bool {
    part.iter().all(|item| whole.binary_search(item).is_ok())
}

fn intersect(own: &mut Set, others: &[Value]) {
    own.retain(|value| others.binary_search(value).is_ok());
}

fn in_range(value: &Value, low: &Value, high: &Value) -> bool {
    value >= low && (high.is_null() || value <= high)
}

impl Test {
    /// The test that one argument makes. `all` are the call's arguments, since one may choose another's columns.
    pub fn of(
        domain: &Domain,
        entity: EntityId,
        parameter: &Parameter,
        value: &Value,
        all: &[(ParameterId, Value)],
    ) -> Self {
        let kind = &domain.pack.kinds[parameter.kind];
        let chosen = |columns: &[(Value, ColumnId)], by: Option<&Value>| {
            sorted(
                columns.iter().filter(|(name, _)| by.is_none_or(|by| by.items().contains(name))).map(|named| named.1),
            )
        };
        let range = |column, low: &Value, high: &Value| Self::Range { column, low: low.clone(), high: high.clone() };
        match (&parameter.comparison, value) {
            (&Comparison::Equal(column), Value::Text(text)) if kind.free => {
                Self::Text { column, text: fold(text), whole: true }
            }
            (&Comparison::Equal(column), _) if kind.ignore_case => {
                let values = value.items().iter().map(|value| Value::Text(lower(&value.text())));
                Self::Caseless { column, values: values.collect() }
            }
            (&Comparison::Equal(column), _) => Self::one_of(domain, entity, column, value),
            (&Comparison::AtMost(column), _) => range(column, &Value::Null, value),
            (&Comparison::AtLeast(column), _) => range(column, value, &Value::Null),
            (&Comparison::Between(column), _) => range(column, &value.items()[0], &value.items()[1]),
            (&Comparison::Contains(column), _) => Self::Text { column, text: fold(&value.text()), whole: false },
            (&Comparison::Within(from, to), _) => Self::Within {
                parameter: parameter.name.clone(),
                columns: [from, to],
                values: value.items().iter().cloned().collect(),
            },
            (Comparison::Any(columns), _) => Self::AnyTrue { columns: chosen(columns, Some(value)) },
            (Comparison::AtMostBy { by, columns }, _) => {
                Self::AnyAtMost { columns: chosen(columns, argument(all, *by)), bound: value.clone() }
            }
            (Comparison::None, _) => Self::Given {
                parameter: parameter.name.clone(),
                value: comparable(domain, parameter.kind, value),
                spare: kind.free && !parameter.is_required(),
            },
        }
    }

    fn one_of(domain: &Domain, entity: EntityId, column: ColumnId, value: &Value) -> Self {
        match domain.alias(entity, column) {
            Some((key, table, column)) => {
                let places = value.items().iter().flat_map(|value| table.rows_with(column, value));
                Self::Place { key, places: places.map(|&place| Value::Int(place.into())).collect() }
            }
            None => Self::OneOf { column, values: value.items().iter().cloned().collect() },
        }
    }

    /// Whether every row that meets this test meets `other`.
    #[inline(always)]
    pub fn implies(&self, other: &Self) -> bool {
        use Test::{AnyAtMost, AnyTrue, OneOf, Place, Range};
        match (self, other) {
            (Place { key: a, places: part }, Place { key: b, places: whole }) => a == b && is_subset(part, whole),
            (OneOf { column: a, values: part }, OneOf { column: b, values: whole }) => a == b && is_subset(part, whole),
            (OneOf { column: a, values }, Range { column: b, low, high }) => {
                a == b && values.iter().all(|value| in_range(value, low, high))
            }
            (Range { column: a, low: from, high: to }, Range { column: b, low, high }) => {
                a == b && from >= low && (high.is_null() || !to.is_null() && to <= high)
            }
            (Self::Within { parameter: a, values: part, .. }, Self::Within { parameter: b, values: whole, .. }) => {
                a == b && is_subset(part, whole)
            }
            (AnyTrue { columns: part }, AnyTrue { columns: whole }) => is_subset(part, whole),
            (AnyAtMost { columns: part, bound: a }, AnyAtMost { columns: whole, bound: b }) => {
                a <= b && is_subset(part, whole)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self == other,
        }
    }

    /// Takes `other` into this test, if the two test one column.
    fn absorb(&mut self, other: &Self, lists: impl Fn(ColumnId) -> bool) -> bool {
        use Test::{OneOf, Place, Range};
        match (&mut *self, other) {
            (OneOf { column, .. }, _) if lists(*column) => return false,
            (Place { key: a, places: own }, Place { key: b, places: others }) if a == b => intersect(own, others),
            (OneOf { column: a, values: own }, OneOf { column: b, values: others }) if a == b => intersect(own, others),
            (OneOf { column: a, values }, Range { column: b, low, high }) if a == b => {
                values.retain(|value| in_range(value, low, high));
            }
            (Range { column: a, low, high }, Range { column: b, low: from, high: to }) if a == b => {
                *low = from.max(low).clone();
                if high.is_null() || !to.is_null() && to < high {
                    *high = to.clone();
                }
            }
            _ => return false,
        }
        true
    }

    /// Brings the test within its column's bounds, and says whether a row can still fail it.
    fn simplify(&mut self, domain: &Domain, entity: EntityId) -> bool {
        let columns = &domain.pack.entities[entity].columns;
        match *self {
            Self::Range { column, ref mut low, ref mut high } => {
                if let Some([least, most]) = domain.pack.ends(entity, column) {
                    if *low <= least {
                        *low = Value::Null;
                    }
                    if *high >= most {
                        *high = Value::Null;
                    }
                }
                columns[column].nullable || !(low.is_null() && high.is_null())
            }
            Self::OneOf { column, ref mut values } if !columns[column].list => {
                let kind = &domain.pack.kinds[columns[column].kind];
                let all = match &columns[column].range {
                    Some([low @ Value::Int(least), high @ Value::Int(most)]) => {
                        values.retain(|value| in_range(value, low, high));
                        values.len() as i64 > most.saturating_sub(*least)
                    }
                    _ => kind.listed && domain.tables[entity].is_none() && is_subset(&kind.pool, values),
                };
                !all || columns[column].nullable
            }
            _ => true,
        }
    }
}

/// A value in the form in which two that mean the same are equal.
fn comparable(domain: &Domain, kind: KindId, value: &Value) -> Value {
    let declared = &domain.pack.kinds[kind];
    match value {
        Value::Text(text) if declared.free => Value::Text(fold(text)),
        Value::Text(text) if declared.ignore_case => Value::Text(lower(text)),
        Value::List(items) => {
            let mut items: Vec<Value> = items.iter().map(|item| comparable(domain, kind, item)).collect();
            items.sort_unstable();
            Value::List(items.into())
        }
        Value::Object(fields) => {
            let fields = fields.iter().filter_map(|(name, value)| {
                let field = declared.fields.iter().find(|field| field.name == name);
                let counts = field.is_none_or(|field| field.default.as_ref() != Some(value));
                counts.then(|| (name.clone(), comparable(domain, field.map_or(kind, |field| field.kind), value)))
            });
            Value::Object(sorted(fields).into())
        }
        _ => value.clone(),
    }
}

impl Query {
    /// The query of one call, with its defaults filled in.
    pub fn of(domain: &Domain, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Self {
        Self::default().and(domain, tool, arguments)
    }

    /// This query with one more call's tests.
    pub fn and(&self, domain: &Domain, tool: ToolId, arguments: &[(ParameterId, Value)]) -> Self {
        let tool = &domain.pack.tools[tool];
        let Self { mut scope, mut limit, mut skip, .. } = *self;
        let mut tests = Vec::with_capacity(self.tests.len() + arguments.len() + tool.defaults.len());
        tests.extend_from_slice(&self.tests);
        // In the order of the parameters, of which a call names few.
        let next = |least| {
            arguments.iter().chain(&tool.defaults).filter(|(at, _)| at.number() >= least).min_by_key(|(at, _)| *at)
        };
        for (at, value) in std::iter::successors(next(0), |(at, _)| next(at.number() + 1)) {
            let parameter = &tool.parameters[*at];
            if !parameter.compared || parameter.paging.is_some() || parameter.wildcard.as_ref() == Some(value) {
                continue;
            }
            let test = Test::of(domain, tool.entity, parameter, value, arguments);
            match &test {
                Test::Given { value, .. } if parameter.scope => scope = Some(value.digest(scope.unwrap_or(0))),
                _ if parameter.limits => limit = value.as_i64().filter(|most| *most > 0).map(|most| most as usize),
                _ => {}
            }
            tests.push(test);
        }
        if let Some(size) = tool.page_size {
            skip = skipped(tool, arguments, *limit.get_or_insert(size)).unwrap_or(usize::MAX);
        }
        if let Action::Search { fixed, .. } = &tool.action {
            tests.extend(fixed.iter().map(|(column, values)| Test::one_of(domain, tool.entity, *column, values)));
        }
        // Before they are merged, or the order of the calls would show in the result.
        tests.retain_mut(|test| test.simplify(domain, tool.entity));
        // Sets sort before ranges, so that a set takes in a range on its column.
        tests.sort_unstable();
        let lists = |column: ColumnId| domain.pack.entities[tool.entity].columns[column].list;
        tests.dedup();
        // The tests before `place` are merged. Those that filter nothing come last, and bear on no other.
        let mut place = 1;
        while tests.get(place).is_some_and(|test| !matches!(test, Test::Given { .. })) {
            let (merged, rest) = tests.split_at_mut(place);
            if merged.iter_mut().any(|earlier| earlier.absorb(&rest[0], lists) || earlier.implies(&rest[0])) {
                tests.remove(place);
                continue;
            }
            while let Some(weaker) = tests[..place].iter().position(|earlier| tests[place].implies(earlier)) {
                tests.remove(weaker);
                place -= 1;
            }
            place += 1;
        }
        Self { tests, scope, limit, skip }
    }

    pub fn implies(&self, test: &Test) -> bool {
        self.tests.iter().any(|own| own.implies(test))
    }

    /// Like `implies`, for a test that is not yet in normal form.
    pub fn ensures(&self, domain: &Domain, entity: EntityId, mut test: Test) -> bool {
        !test.simplify(domain, entity) || self.implies(&test)
    }

    /// Whether its rows are sure to include all of `narrower`'s.
    pub fn covers(&self, narrower: &Self) -> bool {
        let whole = self.limit.is_none() && self.scope == narrower.scope;
        (whole || self == narrower) && self.tests.iter().all(|test| narrower.implies(test))
    }

    /// Whether `other` asks what this, the gold's query, does. It may add optional free text that the gold leaves out.
    pub fn is_met_by(&self, other: &Self) -> bool {
        let given = |name: &Text| {
            self.tests.iter().any(|own| matches!(own, Test::Given { parameter, .. } if parameter == name))
        };
        let counts = |test: &&Test| !matches!(test, Test::Given { parameter, spare: true, .. } if !given(parameter));
        self.skip == other.skip && self.tests.iter().eq(other.tests.iter().filter(counts))
    }
}
