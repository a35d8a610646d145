//! What the assistant says: the real result, or the question that the gold asks.

use super::marks;
use super::phrases::Place;
use super::requests::{Asked, Number};
use super::rows::Shown;
use super::template::Span;
use super::writer::{Scope, Writer};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::generate::scenario::acts::{
    AssistantAct, Hint, Need, PlannedTurn, Question, Reference, UserAct, restate,
};
use crate::engine::pack::{ColumnId, ToolId};
use crate::engine::record::Move;
use crate::engine::session::{FIRST_ROWS, ReadCell, Relation, Term};
use crate::engine::world::Row;

pub struct Response {
    pub text: String,
    /// What each of the plan's questions asks.
    pub questions: Vec<Term>,
}

fn append(text: &mut String, sentences: &str) {
    text.reserve(sentences.len() + 1);
    text.extend((!text.is_empty() && !sentences.is_empty() && !text.ends_with('\n')).then_some(' '));
    text.push_str(sentences);
}

impl Writer<'_> {
    /// `said` is the user's text.
    pub fn assistant(&mut self, planned: &PlannedTurn, said: &str) -> Result<Response> {
        self.is_user = false;
        if self.visit != planned.visit {
            self.visit = planned.visit;
            self.heard.clear();
        }
        self.heard.push_str(said);
        // A write may have changed any record on file.
        let pack = self.pack;
        let is_on_offer = |(row, _): &(Row, Span)| pack.goals.entities[row.entity()].on_offer;
        let mut called = planned.calls.iter().filter_map(|call| pack.tool(&call.name));
        if !self.read_out.iter().all(is_on_offer) && called.any(|tool| pack.tools[tool].writes()) {
            self.read_out.retain(is_on_offer);
        }
        let all = |w: &mut Self, mut acts: &mut dyn Iterator<Item = &AssistantAct>, cells: &[ReadCell]| {
            Iterator::all(&mut acts, |act| w.assistant_act(planned, act, cells) && w.raw(" "))
        };
        let mut results = planned.assistant_acts.iter().filter(|act| !act.is_question()).peekable();
        let is_declined =
            matches!(planned.user_acts[..], [.., UserAct::Decline(_)]) || planned.moves.contains(&Move::Forbidden);
        let accepts = matches!(planned.user_acts[0], UserAct::Accept(_)) && !is_declined;
        let told = self.compose("the assistant's reply", |w| {
            (!accepts || w.accepted(planned) && w.raw(" "))
                && match &planned.user_acts[planned.user_acts.len() - 1] {
                    UserAct::Decline(need) => w.decline(need.as_ref()),
                    UserAct::Withdraw => w.word(name!("assistant.withdraw")),
                    UserAct::Chat { closing } => {
                        let said = marks::lower_case(said);
                        let is_thanked = w.lexicon.lists.thanks.iter().any(|cue| said.contains(cue));
                        let slots = scope!(|w| "thanked" => is_thanked, "accepted" => accepts);
                        w.say(if *closing { name!("assistant.close") } else { name!("assistant.chat") }, slots)
                    }
                    UserAct::Request { .. } if results.peek().is_none() && !accepts => {
                        !matches!(planned.assistant_acts[..], [AssistantAct::Question { .. }])
                            || w.word(name!("assistant.before_question"))
                    }
                    _ if planned.moves.contains(&Move::Each) && w.attempt(|w| w.all_alike(planned)) => true,
                    _ => all(w, &mut results, &[]),
                }
        })?;
        let (mut text, mut questions) = (told.to_owned(), Vec::with_capacity(planned.questions.len()));
        if planned.record.is_some() {
            let preview =
                self.compose("the assistant's preview", |w| w.attempt(|w| w.preview(planned)) || w.raw(""))?;
            append(&mut text, preview);
        }
        for Question { acts, cells, is_untaken } in &planned.questions {
            let question = self.compose("the assistant's question", |w| all(w, &mut acts.iter(), cells))?;
            if !is_untaken {
                append(&mut text, question);
            }
            questions.push(Term::sentence(question, cells));
        }
        text.truncate(text.trim_end().len());
        self.heard.push_str(&text);
        Ok(Response { text, questions })
    }

    /// What the user should know of a record before they agree to change it. It is no part of the plan's question,
    /// which is written before the record is seen.
    fn preview(&mut self, planned: &PlannedTurn) -> bool {
        let (Some((shown_by, row)), Some(AssistantAct::Confirmation { tool, .. })) =
            (&planned.record, planned.assistant_acts.last())
        else {
            return false;
        };
        let id = self.pack.entities[row.entity()].key.map(|key| self.world.cell(row, key));
        let is_unheard = id.is_none() || self.read_out.iter().all(|(own, _)| self.name_of(own) != id);
        let shown = Shown { tool: *shown_by, arguments: &Vec::new(), row: Some(row) };
        let slots = scope!(|w, key|
            "unheard" => is_unheard,
            "told" => planned.assistant_acts.len() > 1
            ; else w.shown_slot(shown, key));
        self.expand(&self.lexicon.tools[*tool].preview, slots)
    }

    /// It names the row that the user has chosen. One who leaves with that is not to think that it has been taken.
    fn accepted(&mut self, planned: &PlannedTurn) -> bool {
        let UserAct::Accept(Reference { topic, chosen, .. }) = &planned.user_acts[0] else { return false };
        let (pack, tool) = (self.pack, topic.need.tool);
        let entity = &pack.entities[pack.tools[tool].entity];
        let name = chosen.as_ref().zip(entity.label.or(entity.key));
        let slots = scope!(|w|
            // A person's bare name would lack their title.
            "it" => !w.is_person(tool) && name.is_some_and(|(row, at)| w.value(entity.columns[at].kind, &w.world.cell(row, at))),
            "untaken" => matches!(planned.user_acts[..], [_, UserAct::Chat { .. }])
                && pack.links.iter().any(|link| link.takes && link.from == tool && pack.tools[link.to].writes()),
        );
        self.say(name!("assistant.accepted"), slots)
    }

    /// It names what it cannot do, where the user's words or the tool's purpose can serve.
    fn decline(&mut self, need: Option<&Need>) -> bool {
        let beyond = self.beyond.take().filter(|_| need.is_none()).map(|words| self.turned_round(&words));
        let slots = scope!(|w|
            "do" => beyond.as_ref().is_some_and(|words| w.in_own_voice(|w| w.raw(words))),
            "purpose" => need.is_some_and(|need| w.purpose(need.tool)),
        );
        self.say(name!("assistant.decline_this"), slots) || self.word(name!("assistant.decline"))
    }

    /// The user's words with "your" for "my".
    fn turned_round(&self, words: &str) -> String {
        let lists = &self.lexicon.lists;
        let pairs = || lists.first_person.iter().zip(lists.second_person.iter());
        let turned = words.split(' ').map(|word| pairs().find(|(own, _)| *own == word).map_or(word, |pair| pair.1));
        turned.collect::<Vec<_>>().join(" ")
    }

    fn assistant_act(&mut self, planned: &PlannedTurn, act: &AssistantAct, cells: &[ReadCell]) -> bool {
        match act {
            AssistantAct::Result { found, order, listed, naming } => match &found.result.refusal {
                Some(refusal) => self.refusal(Shown::of(found, 0), refusal),
                None if self.is_search(found.tool) || found.result.rows.len() != 1 => {
                    self.rows(planned, found, *order, listed.clone(), *naming)
                }
                None if planned.moves.contains(&Move::Each) => self.one_of_each(planned, found),
                None => self.done(Shown::of(found, 0), false),
            },
            AssistantAct::Offer { found, order, place } => {
                let label = self.pack.entities[found.result.entity].label;
                let cares: Vec<ColumnId> = label.into_iter().chain([order.column]).chain(self.varied(found)).collect();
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
                    ; else w.fact_slot(tool, *column, &value, key).or_else(|| w.shown_slot(Shown::of(found, *place), key)));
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
            AssistantAct::Forbidden(ruled) => self.forbidden(ruled, matches!(planned.user_acts[..], [UserAct::Insist])),
            AssistantAct::Skipped(tool) => self.skipped(planned, *tool),
            AssistantAct::Which(tool) => {
                self.say(name!("assistant.which_one"), scope!(|w| "noun" => w.noun(*tool, Number::Singular)))
            }
            AssistantAct::Suggestion { tool, hint, .. } => self.suggestion(*tool, hint),
            AssistantAct::Paired(result) => self.pairs(result),
            AssistantAct::Picked { tool, arguments, row } => {
                let shown = Shown { tool: *tool, arguments, row: Some(row) };
                self.say(name!("assistant.picked"), scope!(|w| "row" => w.row(shown, None, &[])))
            }
            AssistantAct::Question { tool, missing } if missing.len() > 1 => {
                let names = |w: &mut Self| w.join(missing, name!("join.and"), |w, at| w.name(*tool, *at));
                self.say(name!("assistant.ask_several"), scope!(|w| "names" => names(w)))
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
                // A sentence bears only a few rows in full.
                self.describes_rows = !planned.moves.contains(&Move::Each) || planned.pending.len() <= FIRST_ROWS;
                let slots = scope!(|w| "do" => w.with_names(|w| w.apart(|w| w.verb_phrase(asked, true))));
                let written = self.say(name!("assistant.confirm"), slots);
                self.describes_rows = false;
                written
            }
        }
    }

    /// Says how the user's condition has come out, and what has therefore not been done.
    fn skipped(&mut self, planned: &PlannedTurn, tool: ToolId) -> bool {
        let Some(UserAct::Provided { cell, bound, .. }) = planned.user_acts.last() else { return false };
        let entity = &self.pack.entities[self.pack.tools[cell.topic.need.tool].entity];
        let (kind, relation) =
            (entity.columns[cell.column.unwrap_or_default()].kind, bound.as_ref().map(|bound| bound.0));
        let slots = scope!(|w|
            "writes" => w.pack.tools[tool].writes(),
            "limit" => bound.as_ref().is_some_and(|(_, limit)| w.value(kind, limit)),
            "at_least" => relation == Some(Relation::AtLeast),
            "at_most" => relation == Some(Relation::AtMost),
        );
        self.say(name!("assistant.skipped"), slots)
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
            "many" => w.in_own_voice(|w| w.noun_phrase(Asked { tool, stated, link: None }, Number::Plural, true)),
            "after" => stated.first().is_some_and(|stated| w.in_own_voice(|w| w.phrase(tool, stated, Place::After))),
            "shopping" => w.is_on_offer(tool),
        );
        self.say(rule, slots)
    }
}
