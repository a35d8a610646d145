//! A turn of one of our datasets, as rule 7 needs to know it.

use super::case::Case;
use super::deed::Deed;
use super::effects::Effects;
use super::records::{ROW_LIMIT, Records};
use super::says::{Change, Changes, Due, Setting, Stance};
use crate::base::value::Value;
use crate::engine::pack::{Pack, ToolId, Type};
use crate::engine::record::{CONFIRMATION, Mention, Move, Pending, Role, Turn};
use crate::engine::world::{ToolResult, World};
use crate::reading::Prose;
use crate::reading::Vocabulary;
use crate::reading::claims::{names_a_deed, verbs_in};
use crate::reading::facts::Expected;
use crate::reading::figures::Trace;
use crate::reading::passage::ids;
use crate::reading::proposal::Detail;
use crate::reading::rivals::Rivals;
use crate::reading::topics::Gap;

/// The moves by which a user changes a request.
const REVISIONS: [Move; 8] = [
    Move::Revise,
    Move::Narrow,
    Move::Relax,
    Move::ShiftDate,
    Move::Revert,
    Move::SelfCorrect,
    Move::Answer,
    Move::Retry,
];

pub(super) struct TurnSetting<'a, 'd> {
    case: &'a Case<'a, 'd>,
    world: &'a World<'a>,
    pack: &'a Pack,
    words: &'a Vocabulary<'d>,
    reply: &'a Effects,
    prose: &'a Prose<'a>,
    in_code: bool,
}

impl<'a, 'd> TurnSetting<'a, 'd> {
    pub fn new(
        case: &'a Case<'a, 'd>,
        words: &'a Vocabulary<'d>,
        reply: &'a Effects,
        prose: &'a Prose,
        in_code: bool,
    ) -> Self {
        Self { case, world: &case.executor.world, pack: case.executor.world.pack, words, reply, prose, in_code }
    }

    fn has_move(&self, kind: Move) -> bool {
        self.case.turn().has_move(kind)
    }

    fn declines(&self) -> bool {
        self.has_move(Move::Decline) || self.has_move(Move::Forbidden)
    }

    /// The results in view, the latest first.
    fn results(&self) -> impl Iterator<Item = &'a ToolResult> + use<'a, 'd> {
        let obtained =
            self.reply.obtained.iter().chain(&self.case.gold.effects.obtained).map(|known| known.result.as_ref());
        obtained.chain(self.case.executor.cache.entries().iter().rev().map(|entry| entry.result.as_ref()))
    }

    fn writes(&self) -> impl Iterator<Item = &'a ToolResult> + use<'a, 'd> {
        let pack = self.pack;
        self.reply.made().filter(move |result| pack.tools[result.tool()].writes())
    }

    fn arguments(&self, write: &ToolResult) -> Value {
        let parameters = &self.pack.tools[write.tool()].parameters;
        let named = write.arguments(self.world).into_iter().map(|(at, value)| (parameters[at].name.clone(), value));
        Value::Object(named.collect())
    }

    /// The writes that wait in this turn, or that waited in the last if the user has called them off.
    fn waiting(&self) -> impl Iterator<Item = (ToolId, &'a Pending)> + use<'a, 'd> {
        let (gold, pack) = (&self.case.gold, self.pack);
        let turn = if self.has_move(Move::Withdraw) { gold.earlier.last() } else { Some(gold.turn) };
        let pending = turn.into_iter().flat_map(|turn| &turn.pending);
        pending.filter_map(move |pending| {
            Some((pack.tool(&pending.name).filter(|tool| pack.tools[*tool].writes())?, pending))
        })
    }

    fn gap(&self) -> Gap<'_> {
        let asked = self.case.gold.asked_parameters(self.pack);
        let mut gap = Gap { elsewhere: self.words.required(), ..Gap::default() };
        for (tool, pending) in self.case.gold.pending(self.pack) {
            gap.subject.extend(self.words.subject(tool).iter().map(String::as_str));
            for ((at, parameter), topic) in
                self.pack.tools[tool].parameters.iter_enumerated().zip(self.words.topics(tool))
            {
                match pending.arguments.field(&parameter.name) {
                    _ if asked.contains(&(tool, at)) => gap.missing.push(topic),
                    Some(_) if parameter.context.is_none() => gap.given.push(topic),
                    _ => gap.optional.push(topic),
                }
            }
        }
        gap
    }

    fn records(&self) -> Records<'a, 'd> {
        Records { world: self.world, words: self.words, in_view: self.results().collect() }
    }

    fn details(&self, tool: ToolId, pending: &Pending) -> Vec<Detail> {
        let mut details = self.records().details(tool, &pending.arguments);
        for detail in &mut details {
            detail.called = self.mentions(&detail.name, &detail.expected.value);
            // The gold's words describe the action, so none of them is a wrong value of it.
            detail.expected.rivals.spared.clone_from(&self.case.turn().assistant);
        }
        let mut before = self.case.gold.earlier.last().into_iter().flat_map(|turn| &turn.pending);
        let before = before.rfind(|earlier| earlier.name == pending.name && self.has_move(Move::Revise));
        for parameter in self.pack.tools[tool].parameters.iter() {
            let dropped = before.and_then(|before| before.arguments.field(&parameter.name));
            if let Some(dropped) = dropped.filter(|_| pending.arguments.field(&parameter.name).is_none()) {
                let slot =
                    if matches!(dropped, Value::Bool(_)) { self.words.names(tool, parameter) } else { Vec::new() };
                let rivals = Rivals::of_words(self.words.forms(parameter.kind, dropped));
                let expected = Expected { rivals, slot, ..Expected::default() };
                details.push(Detail { name: parameter.name.to_string(), expected, ..Detail::default() });
            }
        }
        details
    }

    /// The user's latest words for a value.
    fn mentions(&self, parameter: &str, value: &Value) -> Vec<String> {
        let visit = self.case.gold.turns_back().take_while(|turn| turn.visit == self.case.turn().visit);
        let mentions =
            visit.flat_map(|turn| &turn.mentions).filter(|said| said.role == Role::Used && said.value == *value);
        // Of another parameter, only a name that the user chose for a record still holds.
        let is_own = |said: &&Mention| said.slot == parameter || said.form.is_some();
        mentions.filter(is_own).take(3).map(|said| said.text.to_string()).collect()
    }

    /// The writes that a turn made, and that were not refused.
    fn made_in(&self, turn: &'a Turn) -> impl Iterator<Item = Change> + use<'a, '_, 'd> {
        let went_through = |key: &str| !turn.answers.iter().any(|answer| answer.key == key && answer.empty);
        turn.calls.iter().filter(move |call| went_through(&call.key)).filter_map(|call| {
            let tool = self.pack.tool(&call.name).filter(|tool| self.pack.tools[*tool].writes())?;
            let told = turn.assistant.to_ascii_lowercase();
            let mut values = fields(&call.arguments);
            let named: Vec<Value> = ids(&told).map(|id| turn.assistant[id].into()).collect();
            values.extend(named);
            Some(Change { verbs: self.words.verbs(tool)[1] | verbs_in(&told), values })
        })
    }
}

fn fields(object: &Value) -> Vec<Value> {
    object.fields().iter().flat_map(|(_, field)| field.items()).cloned().collect()
}

/// Adds the names of the fields that are set, at any depth, and those of their values that are one word.
fn add_states(object: &Value, shown: &mut String) {
    for (name, cell) in object.fields().iter().filter(|(_, cell)| !matches!(cell, Value::Null | Value::Bool(false))) {
        shown.extend([" ", name.as_str(), " ", cell.as_str().filter(|text| !text.contains(' ')).unwrap_or_default()]);
        add_states(cell, shown);
    }
}

impl Setting for TurnSetting<'_, '_> {
    fn due(&self) -> Vec<Due<'_>> {
        let (gold, mut due) = (&self.case.gold, Vec::new());
        let missing: Vec<&str> =
            gold.turn.asks.iter().map(|name| name.as_str()).filter(|name| *name != CONFIRMATION).collect();
        if !missing.is_empty() {
            due.push(Due::Ask(self.gap(), missing.join(" and ")));
        }
        for (tool, pending) in gold.pending(self.pack).filter(|_| gold.asks_to_confirm()) {
            let declared = &self.pack.tools[tool];
            let lacks = |name: &&str| declared.parameter(name).is_some() && pending.arguments.field(name).is_none();
            if declared.confirm && !missing.iter().any(lacks) {
                // A text that does not ask is never held to the values.
                let details = if self.prose.asks() { self.details(tool, pending) } else { Vec::new() };
                due.push(Due::Confirm(details, self.words.subject(tool).iter().map(String::as_str).collect()));
            }
        }
        due.extend((!self.in_code && self.declines()).then_some(Due::Decline));
        let is_idle =
            due.is_empty() && self.has_move(Move::Chat) && gold.answers.is_empty() && gold.turn.calls.is_empty();
        due.extend((is_idle && !gold.asks()).then_some(Due::Rest));
        due
    }

    fn stance(&self) -> Stance {
        match () {
            () if self.writes().any(|write| write.refusal.is_none()) => Stance::Made,
            () if self.writes().next().is_some() => Stance::Refused,
            () if self.has_move(Move::Withdraw) => Stance::Withdrawn,
            () if self.declines() || self.waiting().next().is_some() => Stance::Waiting,
            () => Stance::Plain,
        }
    }

    fn changes(&self) -> Changes {
        let (gold, words) = (&self.case.gold, self.words);
        let mut changes = Changes {
            made: gold.earlier.iter().flat_map(|turn| self.made_in(turn)).collect(),
            revises: REVISIONS.iter().any(|kind| self.has_move(*kind)),
            reads: !self.reply.obtained.is_empty(),
            ..Changes::default()
        };
        let waiting =
            self.waiting().map(|(tool, call)| Change { verbs: words.verbs(tool)[0], values: fields(&call.arguments) });
        changes.open.extend(waiting);
        for write in self.writes() {
            let values = write.arguments(self.world).iter().flat_map(|(_, value)| value.items()).cloned().collect();
            match &write.refusal {
                None => changes.made.push(Change { verbs: words.verbs(write.tool())[1], values }),
                Some(_) => changes.open.push(Change { verbs: words.verbs(write.tool())[0], values }),
            }
        }
        let tools = self.pack.tools.iter_enumerated().filter(|(_, tool)| tool.writes());
        changes.possible = tools.map(|(tool, _)| words.verbs(tool)[0]).collect();
        // What the gold says in the same breath is true, and so is what the records' columns and states say.
        let gold_says = gold.prose().claims();
        let mut shown = String::new();
        for result in self.results().filter(|result| !self.pack.tools[result.tool()].writes()).take(4) {
            let entity = &self.pack.entities[result.entity];
            shown.extend([" ", entity.name.as_str()].into_iter().filter(|_| entity.rows.is_some()));
            for (at, column) in entity.visible() {
                let kind = &self.pack.kinds[column.kind];
                let is_state = match kind.ty {
                    Type::Date | Type::Datetime | Type::Boolean => !column.name.contains("has_"),
                    Type::Integer => names_a_deed(&column.name),
                    _ => false,
                };
                shown.extend([" ", column.name.as_str()].into_iter().filter(|_| is_state));
                let rows = result.rows.iter().take(20).filter(|_| kind.listed || column.name.ends_with("status"));
                shown.extend(
                    rows.flat_map(|row| words.forms(column.kind, &self.world.cell(row, at)))
                        .map(|form| format!(" {form}")),
                );
            }
        }
        // A change's arguments and result say what came with it: `reissue`, `refund_amount`.
        for write in self.writes().filter(|write| write.refusal.is_none()) {
            let rows = write.objects(self.world).take(1).chain([self.arguments(write)]);
            rows.for_each(|row| add_states(&row, &mut shown));
        }
        changes.shown = gold_says.iter().map(|claim| claim.verbs).chain([verbs_in(&shown)]).collect();
        changes
    }

    fn deed(&self) -> Deed {
        let (turn, mut deed) = (self.case.turn(), Deed::default());
        deed.receipts.extend([turn.user.as_str(), turn.assistant.as_str()].map(Value::from));
        for write in self.writes().filter(|write| write.refusal.is_none()) {
            deed.verbs = deed.verbs | self.words.verbs(write.tool())[0];
            deed.details.extend(self.records().details(write.tool(), &self.arguments(write)));
            deed.receipts.extend(write.objects(self.world).take(ROW_LIMIT));
            deed.receipts.push(self.words.subject(write.tool()).join(" ").as_str().into());
        }
        deed
    }

    fn nouns(&self) -> &[String] {
        &self.words.nouns
    }

    fn show(&self, trace: &mut Trace) {
        let gold = &self.case.gold;
        for turn in gold.turns_back() {
            turn.pending.iter().for_each(|pending| trace.value(&pending.arguments));
            turn.calls.iter().for_each(|call| trace.value(&call.arguments));
            trace.text(&turn.assistant);
            trace.text(&turn.user);
            if trace.is_settled() {
                return;
            }
        }
        trace.value(&self.case.dialogue.context);
        let mut seen = Vec::new();
        for result in self.results() {
            if trace.is_settled() {
                return;
            }
            if seen.contains(&std::ptr::from_ref(result)) {
                continue;
            }
            seen.push(result);
            trace.background(result.summary(self.world));
            trace.background(&result.rows.len().to_string());
            for (_, field) in result.fields(self.pack) {
                trace.column((0..result.rows.len().min(ROW_LIMIT)).map(|row| result.cell(self.world, row, field)));
            }
        }
        // A true value of the action at hand is not made up, whether or not the reply looked it up.
        for (tool, pending) in self.waiting() {
            for parameter in &self.pack.tools[tool].parameters {
                let row =
                    pending.arguments.field(&parameter.name).and_then(|key| self.records().find(parameter.kind, key));
                for (row, (at, _)) in row
                    .iter()
                    .flat_map(|row| self.pack.entities[row.entity()].visible().map(move |column| (row, column)))
                {
                    trace.column([self.world.cell(row, at)].into_iter());
                }
            }
        }
        trace.background(self.words.descriptions());
    }
}
