//! One column of a row in words: asked about, told, or held against a limit.

use super::entity_phrases::FactPhrases;
use super::lexicon::in_words;
use super::requests::Number;
use super::template::{Key, Rule};
use super::values::with_wire;
use super::writer::{Scope, Writer};
use crate::base::random::Draw;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{Bound, Naming, Pick, Reference};
use crate::engine::pack::{ColumnId, Comparison, ToolId, Type};
use crate::engine::record::Role;
use crate::engine::session::Relation;

impl<'a> Writer<'a> {
    pub(super) fn fact_phrases(&self, tool: ToolId, column: ColumnId) -> Option<&'a FactPhrases> {
        self.lexicon.entities[self.pack.tools[tool].entity].facts.get(&column)
    }

    /// What the pack calls a column, or the parameter that tests it. The assistant keeps to the first name.
    pub(super) fn own_column_name(&mut self, tool: ToolId, column: ColumnId) -> bool {
        let names = self.fact_phrases(tool, column).map_or(&[][..], |fact| &fact.names);
        let place = if self.is_user { self.random.below(names.len()) } else { 0 };
        let name = &self.pack.entities[self.pack.tools[tool].entity].columns[column].name;
        names.get(place).is_some_and(|name| self.raw(name))
            || self.pack.tools[tool].parameter(name).is_some_and(|at| {
                self.parameter(tool, at).0.comparison == Comparison::Equal(column) && self.name(tool, at)
            })
    }

    pub(super) fn column_name(&mut self, tool: ToolId, column: ColumnId) -> bool {
        self.own_column_name(tool, column)
            || self.raw(&in_words(&self.pack.entities[self.pack.tools[tool].entity].columns[column].name))
    }

    /// The slots that every phrase about a column has.
    pub(super) fn fact_slot(&mut self, tool: ToolId, column: ColumnId, value: &Value, key: &Key) -> Option<bool> {
        let kind = self.pack.entities[self.pack.tools[tool].entity].columns[column].kind;
        let is_flag = self.pack.kinds[kind].ty == Type::Boolean;
        let slots: Scope = scope!(|w|
            "name" => !is_flag && w.column_name(tool, column),
            "thing" => w.own_fact(tool, column, |fact| &fact.thing, &|_, _| None),
            "value" => match &key.equals {
                Some(wanted) => with_wire(value, |wire| wire.eq_ignore_ascii_case(wanted)),
                None => w.value(kind, value),
            },
            "noun" => w.noun(tool, Number::Singular),
            "flag" => is_flag,
            "person" => w.is_person(tool),
            "yes" => *value == Value::Bool(true),
            "no" => *value == Value::Bool(false),
            "shopping" => w.is_on_offer(tool),
        );
        slots(self, key)
    }

    /// One of the pack's own phrases for a column.
    pub(super) fn own_fact(
        &mut self,
        tool: ToolId,
        column: ColumnId,
        rule: fn(&FactPhrases) -> &Rule,
        scope: Scope<'_, 'a>,
    ) -> bool {
        self.fact_phrases(tool, column).is_some_and(|fact| self.expand(rule(fact), scope))
    }

    /// The slots of a phrase about a cell that the user points at.
    fn cell_slot(&mut self, cell: &Reference, value: &Value, key: &Key) -> Option<bool> {
        let is_subject = matches!(cell.pick, None | Some(Pick::Shown { naming: Naming::Subject, .. }));
        let slots: Scope = scope!(|w, key|
            "it" => w.source(cell),
            "subject" => is_subject
            ; else w.fact_slot(cell.topic.need.tool, cell.column?, value, key));
        slots(self, key)
    }

    pub(super) fn inquiry(&mut self, cell: &Reference, again: bool) -> bool {
        let (tool, column) = (cell.topic.need.tool, cell.column.unwrap_or_default());
        let about: Scope = &|w, key| w.cell_slot(cell, &Value::Null, key);
        let declared = &self.pack.entities[self.pack.tools[tool].entity].columns[column];
        // A column such as `opened_on` says what happened on its day.
        let event =
            ["_on", "_at"].iter().find_map(|end| declared.name.strip_suffix(end)).filter(|verb| verb.ends_with("ed"));
        let slots = scope!(|w, key|
            "ask" => w.own_fact(tool, column, |fact| &fact.ask, about),
            "called" => w.fact_phrases(tool, column).is_some_and(|fact| !fact.names.is_empty()),
            "event" => event.is_some_and(|verb| w.raw(&in_words(verb))),
            "led" => w.is_led(),
            "again" => again
            ; else about(w, key));
        self.say(name!("user.inquire"), slots)
    }

    /// What must be true of a cell, as a clause that can follow "if".
    pub(super) fn condition(&mut self, cell: &Reference, bound: &Bound) -> bool {
        let (tool, column) = (cell.topic.need.tool, cell.column.unwrap_or_default());
        let (relation, limit) = bound.clone().unwrap_or((Relation::Equal, Value::Bool(true)));
        let name = &self.pack.entities[self.pack.tools[tool].entity].columns[column].name;
        let slots: Scope = scope!(|w, key|
            "limit" => {
                let start = w.draft.len();
                let kind = w.pack.entities[w.pack.tools[tool].entity].columns[column].kind;
                bound.is_some() && w.value(kind, &limit) && w.mention(start, name, &limit, Role::Contingent, None)
            },
            "at_least" => relation == Relation::AtLeast,
            "at_most" => relation == Relation::AtMost,
            "equal" => relation == Relation::Equal
            ; else w.cell_slot(cell, &limit, key));
        self.own_fact(tool, column, |fact| &fact.condition, slots) || self.say(name!("phrase.condition"), slots)
    }
}
