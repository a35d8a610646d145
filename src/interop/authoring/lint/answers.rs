//! The values and states that an answer tells, against the results before it.

use std::ops::Range;

use regex::Regex;
use serde_json::Value as Json;

use super::fields::Fields;
use super::finding::{Findings, Rule};
use super::periods::floats;
use super::request::{follows, is_money, is_near, number};
use super::results::Outcome;
use super::turn::{Call, Turn, writes};
use super::vocabulary::deed;
use super::words::{Cue, states};
use crate::base::error::Severity;
use crate::interop::authoring::plain;
use crate::interop::authoring::scoring::to_value;
use crate::interop::authoring::setting::scalars;
use crate::reading::Prose;
use crate::reading::claims::verbs_in;
use crate::reading::cues::{self, Groups};
use crate::reading::dates::{Form, is_bare_weekday, is_hangul};
use crate::reading::figures::sums;
use crate::reading::passage::{Atom, Fact, Passage, clause, find_word};
use crate::reading::vocabulary::in_words;

/// How much of a result a message quotes.
const QUOTED: usize = 120;
/// Among this many dates, any length of time may lie between two.
const DAYS: usize = 12;

struct Answer<'a> {
    turn: &'a Turn<'a>,
    message: usize,
    prose: Prose<'a>,
    text: &'a Passage,
    results: Vec<(&'a Call<'a>, &'a Outcome)>,
}

pub fn check(turn: &Turn, findings: &mut Findings) {
    let script = turn.script;
    // Where a result was left out, nobody can tell what follows from it.
    let calls = |before: usize| script.calls().filter(|(index, _)| *index < before).count();
    let results = |before: usize| script.scenario.messages[..before].iter().filter(|it| it.role == "tool").count();
    for message in
        turn.answers().filter(|message| results(*message) >= calls(*message) && !script.scenario.tools.is_empty())
    {
        let spot = script.spot(message).field("content");
        if findings.has(&spot) {
            continue;
        }
        let results = turn.results(message).into_iter().filter_map(|(call, outcome)| Some((call, outcome?))).collect();
        let answer = Answer { turn, message, prose: script.prose(message), text: script.content(message), results };
        let Some((_, last)) = answer.results.last() else {
            // A general question may be answered from general knowledge, with no call in the whole conversation.
            let is_general = script.scenario.free_form && script.task.is_none() && script.calls().next().is_none();
            if let Some(figure) = answer.invented(0).filter(|_| !is_general) {
                findings.warning(Rule::InventedValue, "no_source", &spot).with("said", figure);
            } else if let Some((case, said, result)) = misremembered(turn, message) {
                findings.warning(Rule::WrongAnswer, case, &spot).with("said", said.trim()).with("result", result);
            }
            continue;
        };
        let figure = answer.invented(0).or_else(|| answer.outdated());
        let severity = Severity::error_if(figure.is_some() && answer.has_one_amount());
        let fields = Fields { turn, message, text: answer.text, results: &answer.results };
        let found = figure.or_else(|| answer.other_value()).or_else(|| answer.other_name());
        let found = found.or_else(|| fields.misplaced()).or_else(|| fields.misnamed()).map(|said| ("value", said));
        let found = found.or_else(|| {
            Some((
                "state",
                answer
                    .as_asked()
                    .or_else(|| answer.other_state())
                    .or_else(|| answer.opposite())
                    .or_else(|| answer.done_in_vain())
                    .or_else(|| fields.flipped())
                    .or_else(|| answer.granted())
                    .or_else(|| answer.undone())?,
            ))
        });
        if let Some((case, said)) = found {
            let result = quoted(last);
            findings.add(severity, Rule::WrongAnswer, case, &spot).with("said", said.trim()).with("result", result);
        }
    }
}

fn quoted(outcome: &Outcome) -> String {
    plain(&outcome.json).chars().take(QUOTED).collect()
}

/// An answer with no call of its own that mixes up the fields of the one turn that had results, with the last of those.
fn misremembered(turn: &Turn, message: usize) -> Option<(&'static str, String, String)> {
    let mut turns = turn.script.turns();
    turns.retain(|earlier| earlier.messages.end <= turn.messages.start && !earlier.calls.is_empty());
    let [earlier] = &turns[..] else { return None };
    let results = earlier.results(message).into_iter().filter_map(|(call, outcome)| Some((call, outcome?)));
    let results: Vec<_> = results.collect();
    let fields = Fields { turn: earlier, message, text: turn.script.content(message), results: &results };
    let (case, said) = fields.misplaced().map(|said| ("value", said)).or_else(|| Some(("state", fields.flipped()?)))?;
    Some((case, said, quoted(results.last()?.1)))
}

/// Where a text tells a state, each with whether it affirms it.
fn mentions(text: &str, state: &Regex) -> Vec<(Range<usize>, bool)> {
    let is_denied = |at: &Range<usize>| {
        Cue::DeniesBefore.is_in(&text[text.floor_char_boundary(at.start.saturating_sub(40))..at.start])
            || Cue::DeniesAfter.is_in(&text[at.end..]) && !Cue::Because.is_in(&text[at.end..])
    };
    state.find_iter(text).map(|found| (found.range(), !is_denied(&found.range()))).collect()
}

impl Answer<'_> {
    fn facts(&self) -> impl Iterator<Item = &Fact> {
        self.results.iter().flat_map(|(_, outcome)| &outcome.facts)
    }

    fn only_reads(&self) -> bool {
        self.results.iter().all(|(call, _)| !writes(call.name, call.tool))
    }

    /// An id or amount that the checker would find in nothing since a message.
    fn invented(&self, since: usize) -> Option<String> {
        let (script, mut trace) = (self.turn.script, self.prose.trace(&[], false));
        for (index, message) in script.scenario.messages.iter().enumerate().take(self.message + 1).skip(since).rev() {
            if trace.is_settled() {
                return None;
            }
            message
                .tool_calls
                .iter()
                .flat_map(|call| call.arguments.values())
                .for_each(|value| trace.value(&to_value(value)));
            match (message.role == "tool").then(|| script.outcome(index)).filter(|outcome| !outcome.json.is_string()) {
                Some(outcome) => {
                    outcome
                        .columns
                        .iter()
                        .for_each(|(_, column)| trace.column(column.iter().map(|it| to_value(&(*it).into()))));
                    trace.column(scalars(&outcome.json).into_iter().map(to_value));
                }
                None if index < self.message => trace.text(&message.text()),
                None => {}
            }
        }
        trace.value(&to_value(&script.scenario.metadata["context"]));
        for tool in &script.scenario.tools {
            if !trace.is_settled() {
                trace.background(&format!("{} {}", tool.description, tool.parameters));
            }
        }
        trace.invented()
    }

    /// It gives an amount from an earlier turn, and nothing of what it has just looked up.
    fn outdated(&self) -> Option<String> {
        // Digits that a result gives as text are a code, as a zip code is.
        let is_code = |digits: f64| {
            self.results
                .iter()
                .any(|(_, it)| it.json.is_object() && it.words.lines().any(|it| it.parse() == Ok(digits)))
        };
        let is_amount = |fact: &&Fact| number(fact).is_some_and(|it| it >= 1000.0 && !is_code(it));
        let amounts: Vec<&Fact> = self.facts().filter(is_amount).collect();
        let is_silent = amounts.len() == 1 && !self.text.has(amounts[0]) && self.only_reads();
        let figure = is_silent.then(|| self.invented(self.turn.request[0])).flatten()?;
        self.text
            .atoms
            .iter()
            .any(|atom| self.text.words(&atom.span) == figure && is_money(self.text, atom))
            .then_some(figure)
    }

    /// The result has one number, the answer has one, and the user has given none to reckon with.
    fn has_one_amount(&self) -> bool {
        let numbers = |text: &Passage| text.atoms.iter().filter_map(|atom| number(&atom.facts[0])).collect::<Vec<_>>();
        let is_plain =
            self.turn.messages.start <= 1 && self.results.iter().all(|(_, outcome)| outcome.json.is_object());
        let told = numbers(self.text);
        let is_alike =
            |shown: f64| told.len() == 1 && told[0] >= 1000.0 && (0.009..=101.0).contains(&(told[0] / shown));
        let shown: Vec<f64> = self.facts().filter_map(number).collect();
        is_plain
            && shown.len() == 1
            && is_alike(shown[0])
            && self.turn.said().all(|said| numbers(said).is_empty() && !Cue::Derives.is_in(&said.text))
    }

    fn is_told(&self, span: &Range<usize>) -> bool {
        !Cue::Supposes.is_in(self.text.clause(span)) && !Cue::Foretells.is_in(self.text.clause(span))
    }

    /// Whether a number of days lies between two dates that are at hand.
    fn is_span(&self, length: f64) -> bool {
        let passed = self.turn.leaves().flat_map(|leaf| &leaf.facts);
        let days =
            self.facts().chain(passed).filter_map(|it| if let Fact::Days(days) = it { Some(days) } else { None });
        let days: Vec<_> = days.flat_map(|days| [days.start, days.end]).chain(self.turn.today).take(DAYS).collect();
        // Working days are fewer, down to five in seven.
        let fits = |whole: f64| length <= whole + 1.0 && length >= whole * 5.0 / 7.0 - 2.0;
        days.len() == DAYS || days.iter().any(|a| days.iter().any(|b| a < b && fits((*b - *a).num_days() as f64)))
    }

    /// A count, measure, date or time that nothing shows, where the result has another of its kind.
    fn other_value(&self) -> Option<String> {
        let script = self.turn.script;
        // What a call should not take may still be told back.
        let asides = (0..self.message).filter(|index| !script.scenario.messages[*index].asides.is_empty());
        let asides: Vec<Passage> =
            asides.map(|index| script.read(&script.scenario.messages[index].text(), index)).collect();
        // A tool's description may state a rate or a limit.
        let tools = self.results.iter().filter_map(|(call, _)| call.tool);
        let tools = tools.filter(|tool| tool.description.contains(|c: char| c.is_ascii_digit()));
        let described: Vec<Passage> = tools.map(|tool| script.read(&tool.description, self.message)).collect();
        let is_shown = |fact: &Fact| {
            self.facts().any(|other| other == fact)
                || script.passes(|index, _| index <= self.message, |other| other == fact)
                || (0..self.message)
                    .map(|index| script.content(index))
                    .chain([script.background()])
                    .chain(&asides)
                    .chain(&described)
                    .any(|text| text.atoms.iter().any(|atom| atom.means(fact)))
        };
        let (known, unknown): (Vec<&Atom>, Vec<&Atom>) =
            self.text.atoms.iter().partition(|atom| atom.facts.iter().any(is_shown));
        let passed = || self.turn.leaves().flat_map(|leaf| &leaf.facts);
        let is_wrong = |atom: &&Atom| match &atom.facts[0] {
            Fact::Number(value) => {
                self.is_told(&atom.span)
                    && (!is_money(self.text, atom) || Cue::Total.is_in(&self.text.text[..atom.span.start]))
                    && self.is_other_number(atom, *value, &known)
            }
            fact @ (Fact::Days(_) | Fact::Time(_)) => {
                let phrase = self.text.phrases.iter().find(|it| it.span == atom.span);
                let is_named = phrase.is_none_or(|it| it.is_day && it.form != Form::Doubtful && !it.ends_range);
                // What is foretold, or counted from today, may follow from an argument, but not differ from a result.
                let is_plain = self.is_told(&atom.span) && phrase.is_none_or(|it| it.form == Form::Explicit);
                let is_counted =
                    phrase.is_some_and(|it| floats(self.text, it) || is_bare_weekday(self.text.words(&it.span)));
                let own = self.facts().chain(passed().filter(|_| is_plain));
                let mut own = own.filter(|other| other.is_like(fact)).peekable();
                is_named
                    && !is_counted
                    && own.peek().is_some()
                    && !own.all(|other| self.text.has(other))
                    && !self.turn.today.is_some_and(|today| matches!(fact, Fact::Days(it) if it.start == today))
            }
            _ => false,
        };
        unknown
            .into_iter()
            .filter(|atom| !Cue::Supposes.is_in(self.text.clause(&atom.span)))
            .find(is_wrong)
            .map(|atom| self.text.words(&atom.span).to_owned())
    }

    fn is_other_number(&self, atom: &Atom, value: f64, known: &[&Atom]) -> bool {
        let (before, after) = (&self.text.text[..atom.span.start], &self.text.text[atom.span.end..]);
        let outcomes = || self.results.iter().map(|(_, outcome)| outcome);
        let lengths: Vec<f64> = outcomes().flat_map(|it| &it.lengths).map(|length| *length as f64).collect();
        let shown: Vec<f64> = self.facts().filter_map(number).collect();
        let stated: Vec<f64> = known
            .iter()
            .copied()
            .chain(self.turn.said().flat_map(|said| &said.atoms))
            .filter_map(|it| number(&it.facts[0]))
            .collect();
        let is_word = !self.text.words(&atom.span).starts_with(|c: char| c.is_ascii_digit());
        let has_moments = self
            .facts()
            .chain(self.turn.leaves().flat_map(|it| &it.facts))
            .any(|it| matches!(it, Fact::Days(_) | Fact::Time(_)));
        // A length of time may be reckoned from dates, unless the result gives one.
        let has_moments = has_moments
            && !outcomes()
                .flat_map(|it| &it.columns)
                .any(|(name, column)| Cue::Numbered.is_in(&in_words(name)) && !self.text.has(&Fact::Number(column[0])));
        let has_moments = has_moments && (!after.starts_with('일') || value.fract() == 0.0 && self.is_span(value));
        let is_count = Cue::Counts.is_in(after);
        // 304호 is a name that a result may give, and 3호 a place in a list.
        if Cue::Ordinal.is_in(after) && value < 100.0
            || Cue::BoundsAfter.is_in(after)
            || Cue::BoundsBefore.is_in(before)
            || Cue::Part.is_in(before)
            || value == 0.0
            || is_word && outcomes().any(|it| !find_word(&it.words, &self.text.text[atom.span.clone()]).is_empty())
            || is_word && (value == 1.0 || !is_count)
            || has_moments
                && Cue::Lasts
                    .is_in(&self.text.text[atom.span.start..self.text.text.floor_char_boundary(atom.span.end + 8)])
        {
            return false;
        }
        let totals = outcomes().flat_map(|it| &it.columns).flat_map(|(_, column)| {
            let sum: f64 = column.iter().sum();
            // A total may be of some of the rows.
            let rows = if column.len() <= 8 && sum >= 1000.0 { &column[..] } else { &[] };
            [sum, sum / column.len() as f64].into_iter().chain(sums(rows))
        });
        let listed: Vec<f64> =
            known.iter().filter(|it| is_money(self.text, it)).filter_map(|it| number(&it.facts[0])).collect();
        // "7 are in stock" counts the rows that have a switch on.
        let tallies = outcomes().flat_map(|it| it.tallies.values()).filter(|[off, on]| is_count && off + on > 1);
        let all = lengths
            .iter()
            .copied()
            .chain([lengths.iter().sum(), self.results.len() as f64])
            .chain(shown.iter().copied())
            .chain(sums(&listed).take(1))
            .chain(tallies.flat_map(|[off, on]| [*off, *on, off + on]).map(|count| count as f64))
            .chain(totals);
        let rounds = |other: f64| {
            let unit =
                10f64.powi(-(self.text.words(&atom.span).split_once('.').map_or(0, |(_, places)| places.len()) as i32));
            (other - value).abs() < unit && other.fract() != 0.0
                || value >= 100.0 && value % 10.0 == 0.0 && (other / value - 1.0).abs() < 0.02
        };
        let is_it = |other: f64| {
            [1.0, 100.0, 1e-3, 1e3, 1.0 / 60.0]
                .iter()
                .any(|by| is_near(other * by, value) || rounds(other * by) && *by != 1e-3 && *by != 1.0 / 60.0)
                || other > 60.0 && is_near(other % 60.0, value) && after.starts_with(['분', ' ']) && !is_count
        };
        let few = if shown.len() <= 4 { &shown[..] } else { &[] };
        let operands = || stated.iter().chain(few).copied();
        let is_worked = operands().any(|a| {
            operands().any(|b| {
                a != b
                    && (follows(value, a, b)
                        || after.starts_with('%')
                            && [a / b, (a - b).abs() / b]
                                .iter()
                                .any(|it| rounds(it * 100.0) || is_near(it * 100.0, value)))
            })
        });
        // A count below a list's length may be of some of its rows, once the whole has been told.
        let tells = |number: &f64| self.text.atoms.iter().any(|atom| atom.means(&Fact::Number(*number)));
        let is_subset = is_count
            && lengths.iter().any(|length| value < *length && (tells(length) || Cue::Narrows.is_in(&self.text.text)));
        let has_rival = shown.iter().any(|it| !tells(it)) || is_count && !lengths.is_empty();
        has_rival && !is_subset && !is_worked && !all.into_iter().any(is_it)
    }

    /// A person whom nothing names, in place of one whom the result does.
    fn other_name(&self) -> Option<String> {
        let is_untold = |fact: &Fact| matches!(fact, Fact::Words(name) if Cue::Person.is_in(&format!("{name}님")) && name.chars().count() == 3 && !self.text.has(fact));
        let has_other = self.facts().any(is_untold)
            || self.results.iter().any(|(_, it)| it.json.is_string() && Cue::Person.is_in(&it.words));
        let mut names = Cue::Person
            .pattern()
            .captures_iter(&self.text.text)
            .filter_map(|found| found.name("name").or(found.name("told")));
        names
            .find(|name| has_other && !self.turn.script.shows(&Fact::Words(name.as_str().into()), self.message))
            .map(|name| name.as_str().to_owned())
    }

    /// It tells what was asked for, where the result has another value under the same name.
    fn as_asked(&self) -> Option<String> {
        self.results.iter().filter(|(call, _)| writes(call.name, call.tool)).find_map(|(call, outcome)| {
            call.leaves
                .iter()
                .filter(|leaf| !leaf.facts.is_empty() && !matches!(leaf.facts[0], Fact::Words(_) | Fact::Truth(_)))
                .find_map(|leaf| {
                    let fields = outcome
                        .json
                        .as_object()?
                        .iter()
                        .filter(|(name, _)| name.ends_with(leaf.name) && !Cue::Former.is_in(name));
                    let given: Vec<Vec<Fact>> = fields
                        .map(|(_, value)| Fact::of(value))
                        .filter(|facts| facts.first().is_some_and(|it| it.is_like(&leaf.facts[0])))
                        .collect();
                    let tells = |facts: &[Fact]| facts.iter().all(|fact| self.text.has(fact));
                    (!given.is_empty() && tells(&leaf.facts) && !given.iter().any(|facts| tells(facts)))
                        .then(|| plain(leaf.value).into_owned())
                })
        })
    }

    /// A state that rules out the result's: "approved" for `rejected`, "in stock" for `in_stock: false`.
    fn other_state(&self) -> Option<String> {
        // Among several rows, one may be in a state whose name is not known here.
        let is_list = |json: &Json| {
            json[1].is_object()
                || json.as_object().is_some_and(|map| map.len() > 1 && map.values().all(Json::is_object))
        };
        let has_rows =
            |json: &Json| is_list(json) || json.as_object().is_some_and(|fields| fields.values().any(is_list));
        let is_plain = |outcome: &Outcome| outcome.error.is_none() && !has_rows(&outcome.json);
        let shown: String = self
            .results
            .iter()
            .map(|(_, outcome)| is_plain(outcome).then_some(outcome.words.as_str()))
            .collect::<Option<_>>()?;
        // "Cancelled" is rightly said of what `cancel_order` has completed.
        let done = self
            .results
            .iter()
            .filter(|(call, outcome)| writes(call.name, call.tool) && outcome.failure(true).is_none());
        let done: String = done
            .map(|(call, _)| {
                format!(
                    "{} {}\n",
                    call.tool
                        .and_then(|tool| tool.description.split('.').next())
                        .unwrap_or_default()
                        .to_ascii_lowercase(),
                    call.words()
                )
            })
            .collect();
        let text = &self.text.text;
        states().iter().find_map(|group| {
            let told: Vec<Vec<_>> = group.iter().map(|state| mentions(text, state)).collect();
            told.iter().flatten().next()?;
            let has: Vec<Vec<_>> = group.iter().map(|state| mentions(&shown, state)).collect();
            let says = |mentions: &[(Range<usize>, bool)], truth: bool| mentions.iter().any(|(_, own)| *own == truth);
            let agrees = told
                .iter()
                .zip(&has)
                .any(|(told, has)| [true, false].iter().any(|truth| says(told, *truth) && says(has, *truth)));
            let holds = has.iter().filter(|has| says(has, true)).count();
            let mut open = told.iter().zip(&has).zip(group).filter(|(_, state)| !state.is_match(&done));
            let clash = open.find_map(|((told, has), _)| {
                told.iter().filter(|(span, _)| self.is_told(span)).find(|(_, truth)| match truth {
                    true => !says(has, true) && (holds > 0 || says(has, false)),
                    false => says(has, true) && holds == 1 && !says(has, false),
                })
            });
            let is_echo = |span: &Range<usize>| {
                has.iter().any(|has| says(has, false))
                    && holds == 0
                    && !group
                        .iter()
                        .zip(&has)
                        .any(|(state, has)| says(has, false) && state.is_match(&text[span.clone()]))
            };
            clash
                .filter(|(span, _)| !agrees && !is_echo(span))
                .map(|(span, _)| self.text.words(&clause(text, span)).to_owned())
        })
    }

    /// It says yes and nothing else, where all that the result says of what is possible or done is no.
    fn granted(&self) -> Option<String> {
        let (text, lines) = (&self.text.text, self.results.iter().flat_map(|(_, outcome)| outcome.words.lines()));
        let mut switches = lines.filter(|line| Cue::PositiveField.is_in(line)).peekable();
        let is_refused = switches.peek().is_some() && switches.all(|line| line.starts_with("not "));
        let is_later = self.text.atoms.iter().any(|atom| Cue::OpensAfter.is_in(&text[atom.span.end..]));
        let admits = is_later || cues::Cue::Negates.is_in(text) || Cue::Regrets.is_in(text) || Cue::Failure.is_in(text);
        let first = clause(text, &(0..0));
        (is_refused && !admits && self.only_reads() && Cue::Agrees.is_in(&text[first.clone()]))
            .then(|| self.text.words(&first).to_owned())
    }

    /// "It has been filed", where the result has `filed: false`.
    fn undone(&self) -> Option<String> {
        let lines = || self.results.iter().flat_map(|(_, outcome)| outcome.words.lines());
        let undone: Groups = lines().filter_map(|line| line.strip_prefix("not ")).map(verbs_in).collect();
        let undone = undone.without(lines().filter(|line| !line.starts_with("not ")).map(verbs_in).collect());
        let mut states = Cue::Stands.pattern().find_iter(&self.text.text).filter(|_| self.only_reads());
        let found = states.find(|found| verbs_in(found.as_str()).meets(undone) && self.is_told(&found.range()))?;
        Some(self.text.words(&clause(&self.text.text, &found.range())).to_owned())
    }

    /// It tells a tool's own deed as done, in whatever verb, where each call of that tool failed.
    fn done_in_vain(&self) -> Option<String> {
        let has_failed = |name: &str| {
            self.results.iter().all(|(call, outcome)| call.name != name || outcome.failure(true).is_some())
        };
        let mut failed = self.results.iter().filter(|(call, _)| writes(call.name, call.tool) && has_failed(call.name));
        failed.find_map(|(call, _)| {
            let (text, deed) = (&self.text.text, deed(&call.tool?.description)?);
            let span = self.text.find(&deed).into_iter().find(|span| Cue::Did.is_in(&text[span.end..]))?;
            // The deed may itself sound like a refusal: 보류, 반려.
            let (whole, own) = (text.replace(&deed, ""), self.text.clause(&span).replace(&deed, ""));
            let admits = Cue::Failed.is_in(&whole) || cues::Cue::Negates.is_in(&own) || Cue::Regrets.is_in(&own);
            let is_result = Cue::Failure.is_in(&call.words());
            (!admits && !is_result).then(|| self.text.words(&clause(text, &span)).to_owned())
        })
    }

    /// It says yes where the result says no, or the other way round.
    fn opposite(&self) -> Option<String> {
        let [(call, outcome)] = self.results[..] else { return None };
        let (text, is_write) = (&self.text.text, writes(call.name, call.tool));
        let first = clause(text, &(0..0));
        let (affirms, denies) = (
            Cue::Affirms.is_in(text),
            self.prose.denies() || self.prose.declines() || self.text.has(&Fact::Number(0.0)),
        );
        let is_empty = !outcome.lengths.is_empty() && outcome.lengths.iter().all(|length| *length == 0) && !is_write;
        let names_a_row = || {
            outcome
                .facts
                .iter()
                .any(|fact| !call.leaves.iter().any(|leaf| leaf.facts.contains(fact)) && self.text.has(fact))
        };
        let is_wrong = match &outcome.switches[..] {
            _ if outcome.failure(is_write).is_some() => {
                !denies
                    && !self.prose.asks()
                    && !Cue::Failure.is_in(text)
                    && !Cue::Regrets.is_in(text)
                    && (!is_write && !names_a_row()
                        || is_write && text.contains(is_hangul) && (affirms || Cue::OwnDeed.is_in(text)))
            }
            _ if is_write => {
                Cue::Failed.is_in(text)
                    && self.prose.claims().is_empty()
                    && !affirms
                    && !Cue::Failure.is_in(&call.words())
                    && !outcome.switches.contains(&false)
                    && Cue::Succeeded.is_in(&outcome.words)
            }
            _ if is_empty => affirms && !denies && outcome.switches.is_empty(),
            _ if outcome.lengths.iter().all(|length| *length > 0) && !outcome.lengths.is_empty() => {
                Cue::FindsNothing.is_in(&text[first.clone()]) && !names_a_row() && !affirms
            }
            [false] => affirms && !denies && !Cue::NegativeField.is_in(&outcome.words) && !names_a_row(),
            [true] => {
                Cue::Lacks.is_in(&text[first.clone()])
                    && !affirms
                    && !Cue::NegativeField.is_in(&outcome.words)
                    && !names_a_row()
            }
            _ => false,
        };
        is_wrong.then(|| self.text.words(&first).to_owned())
    }
}
