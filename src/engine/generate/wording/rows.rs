//! How the assistant reads out a row.

use std::borrow::Cow;
use std::cell::Cell;

use super::finish::finish;
use super::lexicon::in_words;
use super::marks::{self, VERBATIM};
use super::template::{Key, Name, Node, Span};
use super::values::with_wire;
use super::writer::{Scope, Writer};
use crate::base::value::Value;
use crate::engine::generate::scenario::CELLS_READ_OUT;
use crate::engine::generate::scenario::acts::Found;
use crate::engine::pack::{ColumnId, Comparison, Entity, KindId, Order, ToolId};
use crate::engine::world::{Arguments, Row, argument};

/// A call, and a row of its result.
#[derive(Clone, Copy)]
pub(super) struct Shown<'s> {
    pub tool: ToolId,
    pub arguments: &'s Arguments,
    pub row: Option<&'s Row>,
}

impl<'s> Shown<'s> {
    pub fn of(found: &'s Found, place: usize) -> Self {
        Self { tool: found.tool, arguments: &found.arguments, row: found.result.rows.get(place) }
    }
}

impl Writer<'_> {
    /// A cell of the row or an argument of the call. As a tag it holds where that is true, or has the value asked for.
    pub(super) fn shown_slot(&mut self, Shown { tool, arguments, row }: Shown, key: &Key) -> Option<bool> {
        let (declared, phrases) = (&self.pack.tools[tool], &self.lexicon.tools[tool]);
        let (world, columns) = (self.world, &self.pack.entities[declared.entity].columns);
        let cell =
            |column: ColumnId| (columns[column].kind, row.map_or_else(Cow::default, |row| world.peek(row, column)));
        let column = row.and(self.lexicon.entities[declared.entity].columns.get(&key.name));
        let (kind, value) = match column {
            Some(column) => cell(*column),
            None => {
                let (at, on) = *phrases.slots.get(&key.name)?;
                let parameter = &declared.parameters[at];
                match (&parameter.comparison, argument(arguments, at).or(parameter.default.as_ref())) {
                    (Comparison::AtMostBy { by, columns }, _) if row.is_some() => {
                        let chosen = |name: &Value| argument(arguments, *by).is_none_or(|by| by.items().contains(name));
                        let cells = columns.iter().filter(|(name, _)| chosen(name)).map(|(_, column)| cell(*column));
                        cells.filter(|(_, value)| !value.is_null()).min().unwrap_or_default()
                    }
                    (_, Some(Value::Date(date))) if on => {
                        return Some(self.date(parameter, *date, None, true));
                    }
                    (_, value) => (parameter.kind, value.map_or_else(Cow::default, Cow::Borrowed)),
                }
            }
        };
        Some(match &key.equals {
            Some(wanted) => match wanted.strip_prefix('$').map(Name::of) {
                Some(other) => {
                    self.lexicon.entities[declared.entity].columns.get(&other).is_some_and(|at| cell(*at).1 == value)
                }
                None => with_wire(&value, |wire| wire.eq_ignore_ascii_case(wanted)),
            },
            None if key.is_tag => value.is_true(),
            None => self.value(kind, &value),
        })
    }

    /// A noun phrase for one row, with the columns that the user `cares` about.
    pub(super) fn row(&mut self, shown: Shown, order: Option<Order>, cares: &[ColumnId]) -> bool {
        let (tool, entity) = (&self.lexicon.tools[shown.tool], self.pack.tools[shown.tool].entity);
        let (phrases, declared) = (&self.lexicon.entities[entity], &self.pack.entities[entity]);
        let Some(row) = shown.row else { return false };
        let is_sought = |w: &Self| {
            let name = declared.label.map(|label| w.world.cell(row, label));
            shown.arguments.iter().any(|(_, value)| Some(value) == name.as_ref())
        };
        let slots: Scope = scope!(|w, key| "sought_by_name" => is_sought(w); else w.shown_slot(shown, key));
        let (habit, templates) = (self.persona.habits, self.templates);
        // A limit that chooses among columns shows the one that it has chosen.
        let shows = |phrase: Node, column: ColumnId| {
            let limit = tool.limits.iter().find(|(own, _)| *own == column).map(|(_, slot)| *slot);
            let own = Name::of(&declared.columns[column].name);
            templates.slot(phrase, &|key| key.name == own || Some(key.name) == limit).is_some()
        };
        let (start, last_tried) = (self.draft.len(), Cell::new(None));
        let ordered = phrases.orders.iter().filter(|(known, _)| Some(*known) == order).map(|(_, own)| &own.row);
        let rules = ordered.chain([&phrases.row]);
        let mut write = |needs_all: bool| {
            rules.clone().any(|rule| {
                self.search(rule, Some(habit), &|w, phrase| {
                    last_tried.set(Some(phrase));
                    (!needs_all || cares.iter().all(|column| shows(phrase, *column))) && w.fill(phrase, slots)
                })
            })
        };
        let has_all = write(true);
        let written = has_all || write(false);
        let mut lacking = if has_all { Vec::new() } else { cares.to_vec() };
        if let Some(phrase) = last_tried.get().filter(|_| written) {
            lacking.retain(|column| !shows(phrase, *column));
        }
        lacking
            .retain(|column| (written || Some(*column) != declared.label) && !self.world.peek(row, *column).is_null());
        let named = written
            || match declared.label {
                Some(label) => self.value(declared.columns[label].kind, &self.world.cell(row, label)),
                None => self.cells(row),
            };
        let written = named && (lacking.is_empty() || self.further_cells(shown.tool, row, &lacking));
        if written && self.draft.ends_with(')') && declared.key.or(declared.label).is_some() {
            let first = self.row_phrases.len();
            self.row_phrases.push_str(&self.draft[start..]);
            self.read_out.push((row.clone(), Span::new(first..self.row_phrases.len())));
        }
        written
    }

    /// A row's id, or else its name.
    pub(super) fn name_of(&self, row: &Row) -> Option<Value> {
        let entity = &self.pack.entities[row.entity()];
        entity.key.or(entity.label).map(|column| self.world.cell(row, column))
    }

    /// The row that has this id or name, as the conversation has had it.
    pub(super) fn row_again(&mut self, kind: KindId, name: &Value) -> bool {
        if !self.describes_rows || self.without_nouns {
            return false;
        }
        let is_named = |entity: &Entity| entity.key.or(entity.label).is_some_and(|at| entity.columns[at].kind == kind);
        let is_meant =
            |row: &Row| is_named(&self.pack.entities[row.entity()]) && self.name_of(row).as_ref() == Some(name);
        let latest = self.read_out.iter().rfind(|(row, _)| is_meant(row));
        let is_heard = |phrase: &&str| {
            let words = marks::lower_case(&finish(phrase));
            words.contains(&with_wire(name, marks::lower_case)) && marks::lower_case(&self.heard).contains(&words)
        };
        let phrase = latest.map(|(_, phrase)| &self.row_phrases[phrase.range()]);
        let Some(phrase) = phrase.filter(is_heard).map(String::from) else { return false };
        let head = phrase.split('(').next().unwrap_or_default().trim_end();
        if with_wire(name, |name| head.contains(name)) || marks::places(head, VERBATIM).count() % 2 == 1 {
            return self.raw(&phrase);
        }
        // "Cardiology on May 3" is no noun for a verb to take, so the id comes first.
        let outer = (std::mem::take(&mut self.describes_rows), std::mem::take(&mut self.names_records));
        let written = self.value(kind, name) && self.word(name!("join.bracket")) && self.raw(head) && self.raw(")");
        (self.describes_rows, self.names_records) = outer;
        written
    }

    /// Adds cells to a row's phrase, within its brackets if it ends in any. A bare number would say nothing.
    fn further_cells(&mut self, tool: ToolId, row: &Row, columns: &[ColumnId]) -> bool {
        let declared = &self.pack.entities[row.entity()];
        let cell = |w: &mut Self, column: ColumnId| {
            let (value, is_name) = (w.world.cell(row, column), [declared.key, declared.label].contains(&Some(column)));
            let slots = scope!(|w|
                "name" => !is_name && w.own_column_name(tool, column),
                "value" => value.as_f64().is_none_or(|number| number >= 0.0) && w.value(declared.columns[column].kind, &value),
                "clear" => is_name || value.as_str().is_some(),
            );
            w.capture(|w| w.say(name!("assistant.also"), slots))
        };
        let cells: Vec<Span> = columns.iter().filter_map(|column| cell(self, *column)).collect();
        if cells.is_empty() {
            return true;
        }
        let is_bracketed = self.draft.ends_with(')') && self.draft.pop().is_some();
        self.word(if is_bracketed { name!("join.comma") } else { name!("join.bracket") })
            && cells.iter().enumerate().all(|(place, cell)| (place == 0 || self.raw(", ")) && self.put_back(*cell))
            && self.raw(")")
    }

    /// Has each id come with its record's name, where the conversation has had that name.
    pub(super) fn with_names(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        self.names_records = true;
        let written = write(self);
        self.names_records = false;
        written
    }

    /// The name of the record that has this id, in brackets.
    pub(super) fn record_name(&mut self, kind: KindId, id: &Value) -> Option<()> {
        let owner = self.pack.kinds[kind].owner.filter(|_| self.names_records)?;
        let entity = &self.pack.entities[owner];
        let label = entity.label.filter(|label| entity.key != Some(*label))?;
        let name = self.world.cell(&self.world.find(owner, id, true)?, label);
        let outer = std::mem::replace(&mut self.without_nouns, true);
        let words = self.capture(|w| w.value(entity.columns[label].kind, &name));
        self.without_nouns = outer;
        let words = words.filter(|words| self.has_heard(*words))?;
        (self.word(name!("join.bracket")) && self.put_back(words) && self.raw(")")).then_some(())
    }

    /// A row's first cells, each with its column's name.
    pub(super) fn cells(&mut self, row: &Row) -> bool {
        let world = self.world;
        let cells = self.pack.entities[row.entity()].visible().map(|(at, column)| (column, world.cell(row, at)));
        let has_value = |value: &Value| !value.is_null() && !value.items().is_empty();
        let cells = cells.filter(|(_, value)| has_value(value)).take(CELLS_READ_OUT);
        self.join(cells, name!("join.comma"), |w, (column, value)| {
            let slots =
                scope!(|w| "name" => w.verbatim(&in_words(&column.name)), "value" => w.value(column.kind, &value));
            w.say(name!("assistant.cell"), slots)
        })
    }

    /// Fails where the pack's phrases speak as the user.
    pub(super) fn in_own_voice(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let (start, own_words) = (self.draft.len(), &self.lexicon.lists.first_person);
        self.apart(write) && !marks::words(&self.draft[start..]).any(|word| own_words.has(word))
    }

    /// Gives a list's item its capital, also where it starts with a value.
    pub(super) fn capitalised(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let (start, written) = (self.draft.len(), write(self));
        if let Some(at) = self.draft[start..].find(marks::is_letter).map(|at| start + at) {
            let word =
                self.draft[at..].split(|letter: char| letter == ' ' || !letter.is_ascii()).next().unwrap_or_default();
            if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
                self.draft[at..=at].make_ascii_uppercase();
            }
        }
        written
    }
}
