//! What the assistant says: the real result, or the question that the gold asks.

use super::lexicon::in_words;
use super::requests::{Asked, Number};
use super::template::Key;
use super::writer::{Scope, Writer};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{AssistantAct, PlannedTurn, Step, UserAct, restate};
use crate::engine::pack::{ColumnId, Comparison, NOT_FOUND, Order, ToolId};
use crate::engine::world::{Arguments, Origin, Refusal, Row, ToolResult, argument};

/// How many cells the assistant reads out where the pack has no sentence for a result.
const CELLS_READ_OUT: usize = 4;

pub struct Response {
    pub text: String,
    /// The part of it that the plan asks.
    pub question: Option<String>,
}

/// A call, and a row of its result.
#[derive(Clone, Copy)]
struct Shown<'s> {
    tool: ToolId,
    arguments: &'s Arguments,
    row: Option<&'s Row>,
}

impl Writer<'_> {
    pub fn assistant(&mut self, planned: &PlannedTurn) -> Result<Response> {
        self.is_user = false;
        let is_question =
            |act: &&AssistantAct| matches!(act, AssistantAct::Question { .. } | AssistantAct::Confirmation { .. });
        let (questions, results): (Vec<&AssistantAct>, Vec<&AssistantAct>) =
            planned.assistant_acts.iter().partition(is_question);
        let all = |w: &mut Self, assistant_acts: &[&AssistantAct]| {
            assistant_acts.iter().all(|act| w.assistant_act(planned, act) && w.raw(" "))
        };
        let told = self.compose("the assistant's reply", |w| match planned.user_acts[0] {
            UserAct::Decline(_) => w.word(name!("assistant.decline")),
            UserAct::Withdraw => w.word(name!("assistant.withdraw")),
            UserAct::Chat { closing } => {
                w.word(if closing { name!("assistant.close") } else { name!("assistant.chat") })
            }
            _ if results.is_empty() => {
                let takes_up = matches!(
                    (&planned.user_acts[0], questions.first()),
                    (UserAct::Request { .. }, Some(AssistantAct::Question { .. }))
                );
                !takes_up || w.word(name!("assistant.before_question"))
            }
            _ => all(w, &results),
        })?;
        let mut text = told.text;
        let question =
            (!questions.is_empty()).then(|| self.compose("the assistant's question", |w| all(w, &questions)));
        let question = question.transpose()?.map(|question| question.text);
        if let Some(question) = &question {
            text.extend((!text.is_empty()).then_some(' ').into_iter().chain(question.chars()));
        }
        Ok(Response { text, question })
    }

    fn assistant_act(&mut self, planned: &PlannedTurn, act: &AssistantAct) -> bool {
        match act {
            AssistantAct::Result { tool, arguments, result, order, numbered } => {
                let shown = Shown { tool: *tool, arguments, row: result.rows.first() };
                match &result.refusal {
                    Some(refusal) => self.refusal(shown, refusal),
                    None if self.is_search(*tool) || result.rows.len() != 1 => {
                        self.rows(planned, shown, result, *order, *numbered)
                    }
                    None => self.done(shown),
                }
            }
            AssistantAct::Paired(result) => self.pairs(result),
            AssistantAct::Picked { tool, arguments, row } => {
                let shown = Shown { tool: *tool, arguments, row: Some(row) };
                self.say(name!("assistant.picked"), scope!(|w| "row" => w.row(shown, None)))
            }
            AssistantAct::Question { tool, missing } => missing.iter().all(|&at| {
                (self.expand(&self.parameter(*tool, at).1.ask, &|_, _| None)
                    || self.say(name!("assistant.ask"), scope!(|w| "name" => w.name(*tool, at))))
                    && self.raw(" ")
            }),
            AssistantAct::Confirmation { tool, arguments } => {
                let mut stated = restate(&self.pack.tools[*tool], arguments);
                // The plan fills in what it reads from a row, so that has to stand as the row has it.
                for stated in stated.iter_mut().filter(|stated| stated.is_plain() && stated.value.as_str().is_none()) {
                    if let Some(read) = planned.cells.iter().find(|read| read.value == stated.value) {
                        stated.value = Value::Text(read.text.clone());
                    }
                }
                let asked = Asked { tool: *tool, stated: &stated, link: None };
                self.say(name!("assistant.confirm"), scope!(|w| "do" => w.apart(|w| w.verb_phrase(asked, true))))
            }
        }
    }

    /// A cell of the row or an argument of the call. As a tag it holds where that is true, or has the value asked for.
    fn shown_slot(&mut self, Shown { tool, arguments, row }: Shown, key: &Key) -> Option<bool> {
        let (declared, phrases) = (&self.pack.tools[tool], &self.lexicon.tools[tool]);
        let cell = |column: ColumnId| {
            let kind = self.pack.entities[declared.entity].columns[column].kind;
            (kind, row.map_or(Value::Null, |row| self.world.cell(row, column)))
        };
        let column = row.and(self.lexicon.entities[declared.entity].columns.get(&key.name));
        let (kind, value) = match column {
            Some(column) => cell(*column),
            None => {
                let at = phrases.parameters.position(|known| known.slots.contains(&key.name))?;
                let parameter = &declared.parameters[at];
                match (&parameter.comparison, argument(arguments, at).or(parameter.default.as_ref())) {
                    (Comparison::AtMostBy { by, columns }, _) if row.is_some() => {
                        let chosen = |name: &Value| argument(arguments, *by).is_none_or(|by| by.items().contains(name));
                        let cells = columns.iter().filter(|(name, _)| chosen(name)).map(|(_, column)| cell(*column));
                        cells.filter(|(_, value)| !value.is_null()).min().unwrap_or_default()
                    }
                    (_, Some(Value::Date(date))) if phrases.parameters[at].slots[1] == key.name => {
                        return Some(self.date(parameter, *date, None, true));
                    }
                    (_, value) => (parameter.kind, value.cloned().unwrap_or_default()),
                }
            }
        };
        Some(match &key.equals {
            Some(wanted) => value.to_string().eq_ignore_ascii_case(wanted),
            None if key.is_tag => value.is_true(),
            None => self.value(kind, &value),
        })
    }

    /// A noun phrase for one row, which shows the column that was sorted on where the pack has one that does.
    fn row(&mut self, shown: Shown, order: Option<Order>) -> bool {
        let entity = self.pack.tools[shown.tool].entity;
        let (phrases, declared) = (&self.lexicon.entities[entity], &self.pack.entities[entity]);
        let (habit, slots): (_, Scope) = (self.persona.habits, &|w, key| w.shown_slot(shown, key));
        phrases.orders.iter().any(|(known, phrases)| Some(*known) == order && self.keep_to(&phrases.row, habit, slots))
            || self.keep_to(&phrases.row, habit, slots)
            || shown.row.is_some_and(|row| match declared.label {
                Some(label) => self.value(declared.columns[label].kind, &self.world.cell(row, label)),
                None => self.cells(row),
            })
    }

    /// A row's first cells, each with its column's name.
    fn cells(&mut self, row: &Row) -> bool {
        let cells = self.pack.entities[row.entity()].visible().map(|(at, column)| (column, self.world.cell(row, at)));
        let has_value = |value: &Value| !value.is_null() && !value.items().is_empty();
        let cells: Vec<_> = cells.filter(|(_, value)| has_value(value)).take(CELLS_READ_OUT).collect();
        self.join(&cells, name!("join.comma"), |w, (column, value)| {
            let slots =
                scope!(|w| "name" => w.verbatim(&in_words(&column.name)), "value" => w.value(column.kind, value));
            w.say(name!("assistant.cell"), slots)
        })
    }

    fn rows(
        &mut self,
        planned: &PlannedTurn,
        shown: Shown,
        result: &ToolResult,
        order: Option<Order>,
        numbered: usize,
    ) -> bool {
        let (tool, count) = (shown.tool, result.rows.len());
        let step = planned.thoughts.iter().find_map(|thought| match &thought.step {
            Step::Call { tool: called, arguments, stale, .. } if *called == tool && arguments == shown.arguments => {
                Some(stale.is_some())
            }
            _ => None,
        });
        let row =
            |w: &mut Self, place: usize| place < count && w.row(Shown { row: result.rows.get(place), ..shown }, order);
        let item = |w: &mut Self, place: usize| {
            let slots = scope!(|w| "number" => w.count(place as i64 + 1), "row" => row(w, place), "last" => place + 1 == numbered);
            w.say(name!("assistant.item"), slots)
        };
        let slots = scope!(|w|
            "count" => w.count(count as i64),
            "count_word" => count < 10 && w.number_word(count as i64),
            "noun" => w.noun(tool, Number::Singular),
            "nouns" => w.noun(tool, Number::Plural),
            "details" => step.is_some() && w.echo(shown),
            "row" => row(w, 0),
            "other" => row(w, 1),
            "list" => (0..numbered).all(|place| item(w, place)),
            "by" => order.is_some_and(|order| w.order(tool, order, false)),
            "all_listed" => count == numbered.max(2),
            "numbered" => numbered > 0,
            "shopping" => w.is_on_offer(tool),
            "narrowed" => matches!(planned.user_acts[..], [UserAct::Narrow { .. }]),
            "changed" => matches!(planned.user_acts[0], UserAct::Revise { .. } | UserAct::Relax { .. } | UserAct::Shift { .. }),
            "again" => step.is_none() && matches!(planned.user_acts[0], UserAct::Revert { .. } | UserAct::Recall(_)),
            "refreshed" => step == Some(true) && matches!(planned.user_acts[0], UserAct::Recall(_)),
            "several" => planned.answers.len() > 1 || !planned.asks.is_empty(),
        );
        let rule = match (count, order) {
            (0, _) => name!("assistant.none"),
            (1, _) => name!("assistant.one"),
            (_, Some(_)) => name!("assistant.sorted"),
            (_, None) => name!("assistant.many"),
        };
        count > 0 && order.is_none() && self.say(name!("phrase.rows"), slots) || self.say(rule, slots)
    }

    /// A search's required values in the pack's phrases, unless those speak as the user.
    fn echo(&mut self, shown: Shown) -> bool {
        let (stated, start) = (restate(&self.pack.tools[shown.tool], shown.arguments), self.draft.len());
        let own_words = self.lexicon.rule(name!("list.first_person"));
        self.apart(|w| w.required_details(Asked { tool: shown.tool, stated: &stated, link: None }))
            && !self.draft[start..]
                .split(' ')
                .any(|word| own_words.is_some_and(|rule| rule.texts().any(|own| own == word)))
    }

    fn done(&mut self, shown: Shown) -> bool {
        let slots = scope!(|w|
            "row" => !w.lexicon.entities[w.pack.tools[shown.tool].entity].row.is_empty() && w.row(shown, None),
            "cells" => shown.row.is_some_and(|row| w.cells(row)),
            "writes" => w.pack.tools[shown.tool].writes(),
        );
        self.expand(&self.lexicon.tools[shown.tool].done, &|w, key| w.shown_slot(shown, key))
            || self.say(name!("assistant.done"), slots)
    }

    fn refusal(&mut self, shown: Shown, refusal: &Refusal) -> bool {
        let own = self.lexicon.tools[shown.tool].refusals.iter().find(|(name, _)| *name == refusal.name);
        let blamed = refusal.parameter.and_then(|at| Some((at, argument(shown.arguments, at)?)));
        let slots = scope!(|w|
            "value" => blamed.is_some_and(|(at, value)| w.value(w.parameter(shown.tool, at).0.kind, value)),
            "reason" => w.verbatim(&in_words(&refusal.name)),
        );
        own.is_some_and(|(_, rule)| self.expand(rule, &|w, key| w.shown_slot(shown, key)))
            || self.say(
                if refusal.name == NOT_FOUND { name!("assistant.not_found") } else { name!("assistant.refused") },
                slots,
            )
    }

    /// Tells of the first pair, since a model is shown only the first few.
    fn pairs(&mut self, result: &ToolResult) -> bool {
        let (Some(row), Some(partner)) = (result.rows.first(), result.partners.first()) else {
            return self.word(name!("assistant.no_pairs"));
        };
        let is_swapped = matches!(result.origin, Origin::Paired { group: 1, .. });
        let [each, nearest] = if is_swapped { [&partner.row, row] } else { [row, &partner.row] };
        let label = |w: &mut Self, row: &Row| {
            let entity = &w.pack.entities[row.entity()];
            entity.label.is_some_and(|label| w.value(entity.columns[label].kind, &w.world.cell(row, label)))
        };
        let miles = (partner.miles * 10.0).round().max(1.0) / 10.0;
        let slots = scope!(|w|
            "first" => label(w, each),
            "second" => label(w, nearest),
            "miles" => w.verbatim(&format!("{miles:.1}")),
        );
        self.say(name!("assistant.pairs"), slots)
    }
}
