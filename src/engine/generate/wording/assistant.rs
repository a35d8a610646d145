//! What the assistant says: the real result, or the question that the gold asks.

use std::ops::Range;

use super::lexicon::in_words;
use super::phrases::Place;
use super::requests::{Asked, Number};
use super::template::{Alternative, Key, Name};
use super::writer::{Scope, Writer};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::generate::scenario::CELLS_READ_OUT;
use crate::engine::generate::scenario::acts::{
    AssistantAct, Found, Hint, PlannedTurn, Question, Step, UserAct, restate,
};
use crate::engine::pack::{ColumnId, Comparison, NOT_FOUND, Order, ParameterId, ToolId};
use crate::engine::session::{ReadCell, Term};
use crate::engine::world::{Arguments, Origin, Refusal, Row, ToolResult, argument};

pub struct Response {
    pub text: String,
    /// What each of the plan's questions asks.
    pub questions: Vec<Term>,
}

/// A call, and a row of its result.
#[derive(Clone, Copy)]
struct Shown<'s> {
    tool: ToolId,
    arguments: &'s Arguments,
    row: Option<&'s Row>,
}

impl<'s> Shown<'s> {
    fn of(found: &'s Found, place: usize) -> Self {
        Self { tool: found.tool, arguments: &found.arguments, row: found.result.rows.get(place) }
    }
}

impl Writer<'_> {
    pub fn assistant(&mut self, planned: &PlannedTurn) -> Result<Response> {
        self.is_user = false;
        let all = |w: &mut Self, acts: &mut dyn Iterator<Item = &AssistantAct>, cells: &[ReadCell]| {
            acts.map(|act| w.assistant_act(planned, act, cells) && w.raw(" ")).all(|written| written)
        };
        let mut results = planned.assistant_acts.iter().filter(|act| !act.is_question()).peekable();
        let accepts = matches!(planned.user_acts[0], UserAct::Accept(_));
        let told = self.compose("the assistant's reply", |w| {
            (!accepts || w.word(name!("assistant.accepted")) && w.raw(" "))
                && match planned.user_acts[planned.user_acts.len() - 1] {
                    UserAct::Decline(_) => w.word(name!("assistant.decline")),
                    UserAct::Withdraw => w.word(name!("assistant.withdraw")),
                    UserAct::Chat { closing } => {
                        w.word(if closing { name!("assistant.close") } else { name!("assistant.chat") })
                    }
                    UserAct::Request { .. } if results.peek().is_none() && !accepts => {
                        !matches!(planned.assistant_acts[..], [AssistantAct::Question { .. }])
                            || w.word(name!("assistant.before_question"))
                    }
                    _ => all(w, &mut results, &[]),
                }
        })?;
        let (mut text, mut questions) = (told.text, Vec::new());
        for Question { acts, cells, is_untaken } in &planned.questions {
            let question = self.compose("the assistant's question", |w| all(w, &mut acts.iter(), cells))?.text;
            if !is_untaken {
                text.extend(
                    (!text.is_empty() && !text.ends_with('\n')).then_some(' ').into_iter().chain(question.chars()),
                );
            }
            questions.push(Term::sentence(&question, cells));
        }
        text.truncate(text.trim_end().len());
        Ok(Response { text, questions })
    }

    fn assistant_act(&mut self, planned: &PlannedTurn, act: &AssistantAct, cells: &[ReadCell]) -> bool {
        match act {
            AssistantAct::Result { found, order, listed, naming } => match &found.result.refusal {
                Some(refusal) => self.refusal(Shown::of(found, 0), refusal),
                None if self.is_search(found.tool) || found.result.rows.len() != 1 => {
                    self.rows(planned, found, *order, listed.clone(), *naming)
                }
                None => self.done(Shown::of(found, 0)),
            },
            AssistantAct::Offer { found, order, place } => {
                let label = self.pack.entities[found.result.entity].label;
                let cares: Vec<ColumnId> = label.into_iter().chain([order.column]).collect();
                let slots = scope!(|w|
                    "row" => w.row(Shown::of(found, *place), Some(*order), &cares),
                    "best" => w.order(found.tool, *order, true),
                    "noun" => w.noun(found.tool, Number::Singular),
                    "nouns" => w.noun(found.tool, Number::Plural),
                );
                self.say(if *place == 0 { name!("assistant.best") } else { name!("assistant.next") }, slots)
            }
            AssistantAct::Fact { found, place, column } => {
                let (tool, row) = (found.tool, &found.result.rows[*place]);
                let (value, entity) = (self.world.cell(row, *column), &self.pack.entities[row.entity()]);
                let about: Scope = scope!(|w, key|
                    "it" => entity.label.is_some_and(|label| w.value(entity.columns[label].kind, &w.world.cell(row, label)))
                        || w.word(name!("assistant.it")),
                    "asked" => matches!(planned.user_acts[..], [.., UserAct::Inquire { .. }])
                    ; else w.fact_slot(tool, *column, &value, key));
                let slots =
                    scope!(|w, key| "tell" => w.own_fact(tool, *column, |fact| &fact.tell, about); else about(w, key));
                self.say(name!("assistant.fact"), slots)
            }
            AssistantAct::Total { found, column, total } => {
                let slots = scope!(|w, key|
                    "count" => w.count(found.result.rows.len() as i64),
                    "nouns" => w.noun(found.tool, Number::Plural)
                    ; else w.fact_slot(found.tool, *column, total, key));
                self.say(name!("assistant.total"), slots)
            }
            AssistantAct::Skipped(tool) => {
                self.say(name!("assistant.skipped"), scope!(|w| "writes" => w.pack.tools[*tool].writes()))
            }
            AssistantAct::Which(tool) => {
                self.say(name!("assistant.which_one"), scope!(|w| "noun" => w.noun(*tool, Number::Singular)))
            }
            AssistantAct::Suggestion { tool, hint, .. } => self.suggestion(*tool, hint),
            AssistantAct::Paired(result) => self.pairs(result),
            AssistantAct::Picked { tool, arguments, row } => {
                let shown = Shown { tool: *tool, arguments, row: Some(row) };
                self.say(name!("assistant.picked"), scope!(|w| "row" => w.row(shown, None, &[])))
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
                    if let Some(read) = cells.iter().find(|read| read.value == stated.value) {
                        stated.value = Value::Text(read.text.clone());
                    }
                }
                let asked = Asked { tool: *tool, stated: &stated, link: None };
                self.say(name!("assistant.confirm"), scope!(|w| "do" => w.apart(|w| w.verb_phrase(asked, true))))
            }
        }
    }

    fn suggestion(&mut self, tool: ToolId, hint: &Hint) -> bool {
        let (rule, at, stated) = match hint {
            Hint::Next(next) => {
                return self.expand(&self.lexicon.tools[*next].offer, &|_, _| None)
                    || self.word(name!("assistant.suggest_next"));
            }
            Hint::Narrow(at) => (name!("assistant.suggest_narrow"), *at, &[][..]),
            Hint::Only(stated) => (name!("assistant.suggest_only"), stated.parameter, std::slice::from_ref(stated)),
            Hint::Drop(stated) => (name!("assistant.suggest_drop"), stated.parameter, std::slice::from_ref(stated)),
        };
        let slots = scope!(|w|
            "name" => w.name(tool, at),
            "ask" => w.expand(&w.parameter(tool, at).1.ask, &|_, _| None),
            "many" => w.apart(|w| w.noun_phrase(Asked { tool, stated, link: None }, Number::Plural, true)),
            "after" => stated.first().is_some_and(|stated| w.apart(|w| w.phrase(tool, stated, Place::After))),
            "shopping" => w.is_on_offer(tool),
        );
        self.say(rule, slots)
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

    /// A noun phrase for one row, with the columns that the user `cares` about.
    fn row(&mut self, shown: Shown, order: Option<Order>, cares: &[ColumnId]) -> bool {
        let (tool, entity) = (&self.pack.tools[shown.tool], self.pack.tools[shown.tool].entity);
        let (phrases, declared) = (&self.lexicon.entities[entity], &self.pack.entities[entity]);
        let (habit, slots): (_, Scope) = (self.persona.habits, &|w, key| w.shown_slot(shown, key));
        let Some(row) = shown.row else { return false };
        // A limit that chooses among columns shows the one that it has chosen.
        let shows = |phrase: &Alternative, column: ColumnId| {
            let chooses = |at: &ParameterId| matches!(&tool.parameters[*at].comparison, Comparison::AtMostBy { columns, .. } if columns.iter().any(|(_, own)| *own == column));
            let limit = tool.parameters.keys().find(chooses).map(|at| Name::of(&tool.parameters[at].name));
            let own = Name::of(&declared.columns[column].name);
            phrase.slot(&|key| key.name == own || Some(key.name) == limit).is_some()
        };
        let lacking = std::cell::RefCell::new(cares.to_vec());
        let ordered = phrases.orders.iter().filter(|(known, _)| Some(*known) == order).map(|(_, own)| &own.row);
        let rules: Vec<_> = ordered.chain([&phrases.row]).collect();
        let written = [true, false].into_iter().any(|needs_all| {
            rules.iter().any(|rule| {
                self.search(rule, Some(habit), &|w, phrase| {
                    *lacking.borrow_mut() = cares.iter().copied().filter(|column| !shows(phrase, *column)).collect();
                    (!needs_all || lacking.borrow().is_empty()) && w.fill(phrase, slots)
                })
            })
        });
        let mut lacking = if written { lacking.into_inner() } else { cares.to_vec() };
        lacking
            .retain(|column| (written || Some(*column) != declared.label) && !self.world.cell(row, *column).is_null());
        let named = written
            || match declared.label {
                Some(label) => self.value(declared.columns[label].kind, &self.world.cell(row, label)),
                None => self.cells(row),
            };
        named
            && lacking.iter().all(|&column| {
                let slots = scope!(|w|
                    "name" => ![declared.key, declared.label].contains(&Some(column)) && w.own_column_name(shown.tool, column),
                    "value" => w.value(declared.columns[column].kind, &w.world.cell(row, column)),
                );
                self.say(name!("assistant.also"), slots)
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
        found: &Found,
        order: Option<Order>,
        listed: Range<usize>,
        naming: Option<ColumnId>,
    ) -> bool {
        let (shown, tool, count) = (Shown::of(found, 0), found.tool, found.result.rows.len());
        let limits =
            found.arguments.iter().filter_map(|(at, _)| match self.pack.tools[tool].parameters[*at].comparison {
                Comparison::AtMost(column) | Comparison::AtLeast(column) | Comparison::Between(column) => Some(column),
                _ => None,
            });
        let summed = planned
            .assistant_acts
            .iter()
            .filter_map(|act| if let AssistantAct::Total { column, .. } = act { Some(*column) } else { None });
        let mut cares: Vec<ColumnId> =
            naming.into_iter().chain(order.map(|order| order.column)).chain(limits).chain(summed).collect();
        cares.sort_unstable();
        cares.dedup();
        let (said, are_look_alikes) = (
            &planned.user_acts[planned.user_acts.len() - 1],
            planned.assistant_acts.iter().any(|act| matches!(act, AssistantAct::Which(_))),
        );
        let step = planned.thoughts.iter().find_map(|thought| match &thought.step {
            Step::Call { tool: called, arguments, stale, .. } if *called == tool && arguments == shown.arguments => {
                Some(stale.is_some())
            }
            _ => None,
        });
        let row = |w: &mut Self, place: usize| w.row(Shown::of(found, place), order, &cares);
        let item = |w: &mut Self, place: usize| {
            let slots = scope!(|w| "number" => w.count(place as i64 + 1), "row" => row(w, place), "last" => place + 1 == listed.end);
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
            "list" => listed.clone().all(|place| item(w, place)),
            "by" => order.is_some_and(|order| w.order(tool, order, false)),
            "all_listed" => count == listed.end,
            "numbered" => listed.end > 1,
            "shopping" => w.is_on_offer(tool),
            "narrowed" => matches!(said, UserAct::Narrow { .. } | UserAct::Agree(_, Some(_))) || count == 0 && matches!(said, UserAct::Fallback { .. }),
            "changed" => matches!(said, UserAct::Revise { .. } | UserAct::Relax { .. } | UserAct::Shift { .. } | UserAct::Agree(_, None)),
            "again" => step.is_none() && matches!(said, UserAct::Revert { .. } | UserAct::Recall(_)),
            "refreshed" => step == Some(true) && matches!(said, UserAct::Recall(_)),
            "several" => planned.answers.len() > 1 || !planned.asks.is_empty(),
        );
        let rule = match (count, order) {
            _ if listed.start > 0 => name!("assistant.more"),
            _ if are_look_alikes => name!("assistant.look_alikes"),
            (0, _) => name!("assistant.none"),
            (1, _) => name!("assistant.one"),
            (_, Some(_)) => name!("assistant.sorted"),
            (_, None) => name!("assistant.many"),
        };
        [name!("assistant.one"), name!("assistant.many")].contains(&rule) && self.say(name!("phrase.rows"), slots)
            || self.say(rule, slots)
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
            "row" => !w.lexicon.entities[w.pack.tools[shown.tool].entity].row.is_empty() && w.row(shown, None, &[]),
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
