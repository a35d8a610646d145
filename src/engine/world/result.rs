//! What a tool returns: rows, with the typed query and the chain of calls that led to them.

use std::cell::OnceCell;
use std::fmt::Write;
use std::rc::Rc;

use compact_str::format_compact;

use super::query::{Query, Test};
use super::rows::{Row, World};
use crate::base::value::{Text, Value, python, time};
use crate::engine::pack::{Action, ColumnId, EntityId, NearestInput, Pack, ParameterId, ToolId};

/// The column that a pairing adds.
pub const DISTANCE: &str = "distance_miles";

/// A call's arguments in canonical form, each with the index of its parameter.
pub type Arguments = Vec<(ParameterId, Value)>;

pub fn argument(arguments: &[(ParameterId, Value)], parameter: ParameterId) -> Option<&Value> {
    arguments.iter().find(|(given, _)| *given == parameter).map(|(_, value)| value)
}

#[derive(Debug)]
pub struct ToolResult {
    pub entity: EntityId,
    pub rows: Vec<Row>,
    /// How many rows there are on all pages.
    pub total: usize,
    /// What a model is shown, where the tool has a `shape`. The executor sets it.
    pub(super) value: Option<Value>,
    /// In a pairing, what each row is paired with.
    pub partners: Vec<Partner>,
    pub query: Query,
    pub origin: Origin,
    pub refusal: Option<Refusal>,
    /// Where a filter took a pairing: the two sides that, paired, would give these rows.
    pub(super) narrowed: Option<[Rc<ToolResult>; 2]>,
    pub(super) summary: OnceCell<String>,
}

#[derive(Debug, Clone)]
pub struct Partner {
    pub row: Row,
    pub miles: f64,
}

/// A well-formed call that the world turned down.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub name: Text,
    /// The argument at fault, where that is known.
    pub parameter: Option<ParameterId>,
}

#[derive(Debug)]
pub enum Origin {
    Called {
        tool: ToolId,
        arguments: Arguments,
    },
    Filtered {
        tool: ToolId,
        prior: Rc<ToolResult>,
        arguments: Arguments,
    },
    Sorted {
        prior: Rc<ToolResult>,
        column: Text,
        ascending: bool,
    },
    /// Each side stands with its place among the tool's inputs, and `group` is the side that it is ordered by.
    Paired {
        tool: ToolId,
        sides: [(usize, Rc<ToolResult>); 2],
        group: usize,
    },
}

/// Where a result's column comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Own(ColumnId),
    Partner(ColumnId),
    Distance,
}

impl ToolResult {
    pub(super) fn new(entity: EntityId, rows: Vec<Row>, query: Query, origin: Origin) -> Self {
        let (partners, summary) = (Vec::new(), OnceCell::new());
        let (total, value) = (rows.len(), None);
        Self { entity, rows, total, value, partners, query, origin, refusal: None, narrowed: None, summary }
    }

    /// The result in the shape that its tool declares, if it declares one and did not refuse.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// The result that was filtered or sorted to give this one.
    pub fn prior(&self) -> Option<&Rc<ToolResult>> {
        match &self.origin {
            Origin::Filtered { prior, .. } | Origin::Sorted { prior, .. } => Some(prior),
            Origin::Called { .. } | Origin::Paired { .. } => None,
        }
    }

    /// This result, then its prior one, and so on back to the first call.
    pub fn chain(&self) -> impl Iterator<Item = &ToolResult> {
        std::iter::successors(Some(self), |result| result.prior().map(Rc::as_ref))
    }

    /// Whether it is `source`, or came of filtering, sorting or pairing it.
    pub fn is_made_from(&self, source: &ToolResult) -> bool {
        self.chain().any(|link| match &link.origin {
            _ if std::ptr::eq(link, source) => true,
            Origin::Paired { sides, .. } => sides.iter().any(|(_, side)| side.is_made_from(source)),
            _ => false,
        })
    }

    /// The tool that the chain starts with.
    pub fn tool(&self) -> ToolId {
        match &self.origin {
            Origin::Called { tool, .. } | Origin::Paired { tool, .. } => *tool,
            Origin::Filtered { prior, .. } | Origin::Sorted { prior, .. } => prior.tool(),
        }
    }

    /// The column and direction of the last sorting, which a filter keeps.
    pub fn order(&self) -> Option<(&str, bool)> {
        self.chain().find_map(|result| match &result.origin {
            Origin::Sorted { column, ascending, .. } => Some((column.as_str(), *ascending)),
            _ => None,
        })
    }

    /// The two sides of a pairing.
    pub fn pairing<'a>(&'a self, pack: &'a Pack) -> Option<[(&'a NearestInput, &'a Rc<ToolResult>); 2]> {
        let Origin::Paired { tool, sides, .. } = &self.chain().last()?.origin else { return None };
        let Action::Nearest(nearest) = &pack.tools[*tool].action else { return None };
        let narrowed = self.chain().find_map(|link| link.narrowed.as_ref());
        Some([0, 1].map(|at| (&nearest.inputs[sides[at].0], narrowed.map_or(&sides[at].1, |narrowed| &narrowed[at]))))
    }

    /// Its columns, by name. In a pairing, a name that both sides have gets the name of its input.
    pub fn fields(&self, pack: &Pack) -> Vec<(Text, Field)> {
        let Some(sides) = self.pairing(pack) else {
            let columns = &pack.entities[self.entity].columns;
            return pack.tools[self.tool()]
                .shown
                .iter()
                .map(|at| (columns[*at].name.clone(), Field::Own(*at)))
                .collect();
        };
        let mut fields = Vec::new();
        for (side, (input, _)) in sides.iter().enumerate() {
            let other = &pack.entities[sides[1 - side].0.entity];
            for (at, column) in pack.entities[input.entity].visible().filter(|(at, _)| side == 0 || *at != input.on) {
                let clashes = at != input.on && other.columns.iter().any(|known| known.name == column.name);
                let name =
                    if clashes { format_compact!("{}_{}", column.name, input.name) } else { column.name.clone() };
                fields.push((name, if side == 0 { Field::Own(at) } else { Field::Partner(at) }));
            }
        }
        fields.push((DISTANCE.into(), Field::Distance));
        fields
    }

    /// How many columns it has.
    pub fn width(&self, pack: &Pack) -> usize {
        if self.pairing(pack).is_some() { self.fields(pack).len() } else { pack.tools[self.tool()].shown.len() }
    }

    pub fn field(&self, pack: &Pack, name: &str) -> Option<Field> {
        let columns = &pack.entities[self.entity].columns;
        let own = pack.tools[self.tool()].shown.iter().find(|at| columns[**at].name == name);
        own.map(|at| Field::Own(*at))
            .or_else(|| self.fields(pack).into_iter().find(|(known, _)| known == name).map(|(_, field)| field))
    }

    pub fn cell(&self, world: &World, row: usize, field: Field) -> Value {
        match field {
            Field::Own(column) => world.cell(&self.rows[row], column),
            Field::Partner(column) => world.cell(&self.partners[row].row, column),
            Field::Distance => Value::Float(self.partners[row].miles),
        }
    }

    /// A cell as code sees it: dates and times are text, and a time has its seconds.
    pub fn wire_cell(&self, world: &World, row: usize, field: Field) -> Value {
        match self.cell(world, row, field) {
            Value::Time(seconds) => Value::Text(time::clock(seconds, true)),
            Value::Date(date) => Value::Text(time::iso_date(date)),
            Value::Moment(moment) => Value::Text(time::iso_moment(moment)),
            other => other,
        }
    }

    /// Its rows as objects, made as they are taken.
    pub fn objects<'a>(&'a self, world: &'a World) -> impl Iterator<Item = Value> + 'a {
        let fields = self.fields(world.pack);
        (0..self.rows.len()).map(move |row| {
            Value::Object(
                fields.iter().map(|(name, field)| (name.clone(), self.wire_cell(world, row, *field))).collect(),
            )
        })
    }

    /// The arguments of its search and of the filters after it. A filter's argument replaces one that it tightens.
    pub fn arguments(&self, world: &World) -> Arguments {
        match &self.origin {
            Origin::Called { arguments, .. } => arguments.clone(),
            Origin::Sorted { prior, .. } => prior.arguments(world),
            Origin::Paired { .. } => Vec::new(),
            Origin::Filtered { .. } if self.narrowed.is_some() => Vec::new(),
            Origin::Filtered { tool, prior, arguments } => {
                let mut all = prior.arguments(world);
                let parameters = &world.pack.tools[*tool].parameters;
                let test = |(at, value): &(ParameterId, Value)| {
                    Test::of(world.domain, self.entity, &parameters[*at], value, &[])
                };
                for given in arguments {
                    match all.iter_mut().find(|earlier| earlier.0 == given.0 && test(given).implies(&test(earlier))) {
                        Some(earlier) => earlier.1 = given.1.clone(),
                        None => all.push(given.clone()),
                    }
                }
                all
            }
        }
    }

    /// Its whole query in wire form, on one line.
    pub fn summary(&self, world: &World) -> &str {
        self.summary.get_or_init(|| self.summarise(world))
    }

    fn summarise(&self, world: &World) -> String {
        let tool = &world.pack.tools[self.tool()];
        let mut out = String::with_capacity(160);
        out.push_str(&tool.name);
        if let Origin::Paired { group, .. } = &self.chain().last().unwrap_or(self).origin
            && let Some(sides) = self.pairing(world.pack)
        {
            let [first, second] = [*group, 1 - group].map(|side| sides[side].1.summary(world));
            _ = write!(out, ": for each of ({first}), the nearest of ({second})");
        }
        let arguments = match &self.origin {
            Origin::Called { arguments, .. } => arguments,
            _ => &self.arguments(world),
        };
        for (number, (parameter, value)) in arguments.iter().enumerate() {
            out.push_str(if number == 0 { ": " } else { ", " });
            out.push_str(&tool.parameters[*parameter].name);
            out.push('=');
            let has_marks = |text: &str| text.bytes().any(|byte| matches!(byte, b',' | b'=' | b'\n'));
            match value.items() {
                [one] if !one.as_str().is_some_and(has_marks) => _ = one.write(&mut out),
                _ => python::write_literal(value, &mut out),
            }
        }
        if let Some((column, ascending)) = self.order() {
            out.extend(["; sorted by ", column, if ascending { ", ascending" } else { ", descending" }]);
        }
        if let Some(refusal) = &self.refusal {
            _ = write!(out, "; refused: {}", refusal.name);
        }
        out
    }

    /// Whether `other` is the same result as this, the gold's: equal queries and equal rows, in any order.
    pub fn is_same_as(&self, other: &ToolResult, pack: &Pack) -> bool {
        if self.entity != other.entity || self.refusal.is_some() != other.refusal.is_some() {
            return false;
        }
        if let (Some(own), Some(others)) = (self.pairing(pack), other.pairing(pack)) {
            return own.iter().zip(others).all(|(own, other)| own.1.is_same_as(other.1, pack));
        }
        let rows = |result: &ToolResult| {
            let mut rows: Vec<_> = result.rows.iter().map(Row::identity).collect();
            rows.sort_unstable();
            rows
        };
        // A made row follows from its query, but for generated ids and optional free text, which do not count.
        let made = pack.entities[self.entity].rows.is_none();
        self.query.is_met_by(&other.query) && (made || self.rows == other.rows || rows(self) == rows(other))
    }
}
