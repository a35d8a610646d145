//! The dates of a call: against each other, and against the phrases of the user and the reasoning.

use chrono::{Datelike, NaiveDate};
use serde_json::Value as Json;

use super::corrections::day_of_month;
use super::finding::{Findings, Rule};
use super::request::is_taken_back;
use super::shifts::Shift;
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{element, is_of_type, meaning};
use super::words::Cue;
use crate::base::error::Severity;
use crate::base::value::time::{add_days, local_time};
use crate::interop::authoring::{plain, required};
use crate::reading::dates::{self, Form, Period, Phrase};
use crate::reading::numbers;
use crate::reading::passage::{Fact, Passage};

/// The words that make two parameters the ends of one period.
const ENDS: [(&str, &str); 9] = [
    ("start", "end"),
    ("Start", "End"),
    ("from", "to"),
    ("From", "To"),
    ("begin", "end"),
    ("since", "until"),
    ("checkin", "checkout"),
    ("check_in", "check_out"),
    ("시작", "종료"),
];

pub fn is_date(name: &str, schema: &Json) -> bool {
    let (name, item) = (name.to_ascii_lowercase(), element(schema));
    matches!(item["format"].as_str(), Some("date" | "date-time"))
        || is_of_type(schema, &["string"])
            && item.get("enum").is_none()
            && (name.split('_').any(|word| word.starts_with("date"))
                || name.ends_with("date") && !name.ends_with("update")
                || meaning(schema).contains("yyyy"))
}

/// The pairs of parameters that bound a period.
fn pairs<'c>(call: &Call<'c>) -> Vec<[&'c str; 2]> {
    let dates: Vec<&str> = call
        .tool
        .iter()
        .flat_map(|tool| tool.properties())
        .filter(|(name, schema)| is_date(name, schema))
        .map(|(name, _)| name.as_str())
        .collect();
    let end_of = |start: &str| {
        let mut named =
            ENDS.iter().filter(|(word, _)| start.contains(word)).map(|(word, other)| start.replacen(word, other, 1));
        named.find_map(|end| dates.iter().find(|name| **name == end))
    };
    dates.iter().filter_map(|start| Some([*start, *end_of(start)?])).collect()
}

fn days(leaf: &Leaf) -> Option<Period> {
    if let Some(Fact::Days(days)) = leaf.facts.first() { Some(*days) } else { None }
}

/// "Since March", "3월까지": one end of the phrase is meant.
fn is_open(text: &Passage, phrase: &Phrase) -> bool {
    Cue::OpensBefore.is_in(&text.text[..phrase.span.start]) || Cue::OpensAfter.is_in(&text.text[phrase.span.end..])
}

/// "For three nights" or "5일간" beside a first day, where the last day is another.
fn other_length(turn: &Turn, first: &Leaf, last: &Leaf) -> Option<(String, Period)> {
    let (start, end) = (days(first)?.start, days(last)?.start);
    let said = turn.said().filter(|said| Cue::Stay.is_in(&said.text)).last()?;
    let names = |day: NaiveDate| turn.said().any(|said| said.has(&Fact::Days(Period::day(day))));
    let stay = Cue::Stay.pattern().captures_iter(&said.text).last()?;
    let length = numbers::find(&stay[0]).first()?.value as i64;
    let is_nights = stay.name("nights").or(stay.name("n")).is_some();
    let is_right = (end - start).num_days() == length || !is_nights && (end - start).num_days() == length - 1;
    let meaning = Period { start, end: add_days(start, length - i64::from(!is_nights))? };
    let is_plain = names(start)
        && !names(end)
        && !turn.said().any(|said| Cue::Shifts.is_in(&said.text) || Cue::Roughly.is_in(&said.text));
    (is_plain && !is_right).then(|| (said.words(&stay.get_match().range()).to_owned(), meaning))
}

pub fn check_pairs(turn: &Turn, findings: &mut Findings) {
    for call in &turn.calls {
        for [start, end] in pairs(call) {
            let leaf = |name: &str| {
                call.leaves.iter().find(|leaf| leaf.name == name && leaf.value != "" && !leaf.value.is_null())
            };
            match (leaf(start), leaf(end)) {
                (Some(first), Some(last)) => {
                    let moment = |leaf: &Leaf| {
                        leaf.value.as_str().and_then(local_time).or_else(|| Some(days(leaf)?.start.into()))
                    };
                    let ends_later_that_day = days(first) == days(last) && last.facts.len() == 1;
                    if moment(first).zip(moment(last)).is_some_and(|(first, last)| first > last) && !ends_later_that_day
                    {
                        let finding = findings.error(Rule::PeriodOrder, "reversed", &first.spot);
                        finding
                            .with("start", start)
                            .with("end", end)
                            .with("first", plain(first.value))
                            .with("last", plain(last.value));
                    } else if let Some((said, meaning)) = other_length(turn, first, last) {
                        let finding =
                            findings.warning(Rule::DateMismatch, "argument", &last.spot).with("parameter", end);
                        finding.with("value", plain(last.value)).with("said", said).with("meaning", meaning);
                    }
                }
                (Some(given), None) | (None, Some(given)) => {
                    let absent = if given.name == start { end } else { start };
                    let parameters = call.tool.map_or(&Json::Null, |tool| &tool.parameters);
                    // A stay's two days are changed one at a time.
                    if required(parameters).any(|name| name == absent) || start.starts_with("check") {
                        continue;
                    }
                    let is_closed = |said: &Passage| {
                        said.phrases.iter().any(|phrase| phrase.ends_range || !phrase.is_day && !is_open(said, phrase))
                    };
                    let severity = Severity::error_if(turn.said().any(is_closed));
                    findings
                        .add(severity, Rule::PeriodIncomplete, "half", &given.spot)
                        .with("given", given.name)
                        .with("absent", absent);
                }
                (None, None) => {}
            }
        }
    }
}

/// Whether the dates in the calls are what a phrase means.
fn is_met(text: &Passage, index: usize, readings: &[Period], passed: &[Period]) -> bool {
    let phrase = &text.phrases[index];
    let has = |day: NaiveDate| passed.iter().any(|days| days.start == day || days.end == day);
    let starts_range = text.phrases.get(index + 1).is_some_and(|next| next.ends_range);
    readings.iter().any(|days| match () {
        () if starts_range => has(days.start),
        () if phrase.ends_range => has(days.end),
        () if is_open(text, phrase) => {
            let is_strict = !text.text[phrase.span.end..].trim_start().starts_with(['부', '까']);
            has(days.start)
                || has(days.end)
                || is_strict && [days.start.pred_opt(), days.end.succ_opt()].into_iter().flatten().any(has)
        }
        () => has(days.start) && has(days.end),
    })
}

/// "Three days later" and "the month before" may count from any date that has come up.
fn readings(turn: &Turn, text: &Passage, phrase: &Phrase) -> Vec<Period> {
    let words = &text.text[phrase.span.clone()];
    let mut readings = phrase.readings.clone();
    let is_floating = floats(text, phrase);
    if is_floating || dates::is_bare_weekday(words) {
        let anchors = std::cell::RefCell::new(Vec::new());
        turn.script.passes(
            |index, _| index < if is_floating { turn.messages.end } else { turn.messages.start },
            |fact| {
                anchors.borrow_mut().extend(if let Fact::Days(days) = fact { Some(days.start) } else { None });
                false
            },
        );
        let named = (0..turn.messages.end)
            .filter(|index| {
                is_floating || *index <= turn.messages.start && turn.script.scenario.messages[*index].role != "system"
            })
            .flat_map(|index| &turn.script.content(index).phrases)
            .chain(&text.phrases)
            .filter(|other| !std::ptr::eq(*other, phrase))
            .map(|phrase| phrase.meaning().start);
        let mut anchors: Vec<NaiveDate> = anchors.into_inner().into_iter().chain(named).collect();
        anchors.sort_unstable();
        anchors.dedup();
        readings.extend(
            anchors.into_iter().flat_map(|anchor| dates::find(words, anchor)).flat_map(|phrase| phrase.readings),
        );
    }
    readings
}

pub fn floats(text: &Passage, phrase: &Phrase) -> bool {
    !phrase.is_compound && Cue::Floats.is_in(&text.text[..phrase.span.end])
}

pub fn check_phrases(turn: &Turn, findings: &mut Findings) {
    let script = turn.script;
    check_glosses(turn, script.content(turn.messages.start), (turn.messages.start, "content"), findings);
    for index in turn.messages.clone().filter(|index| !script.scenario.messages[*index].think.is_empty()) {
        check_glosses(turn, script.think(index), (index, "think"), findings);
    }
    if turn.calls.is_empty() {
        return;
    }
    let passed: Vec<Period> = turn.leaves().filter_map(days).collect();
    let (mut met, mut unmet) = (Vec::new(), Vec::new());
    for said in turn.said() {
        let earlier = met.len();
        for (index, phrase) in said.phrases.iter().enumerate() {
            if said.phrases.len() > index + 1 && is_taken_back(said, &phrase.span) {
                continue;
            }
            let readings = readings(turn, said, phrase);
            let is_dictated = said.atoms.iter().all(|atom| atom.span != phrase.span);
            let is_birth =
                Cue::Born.is_in(&[&said.text[..phrase.span.start], "¤", &said.text[phrase.span.end..]].concat());
            if is_met(said, index, &readings, &passed) {
                met.extend(readings);
            } else if phrase.form != Form::Doubtful && !is_dictated && !is_birth {
                // The one date of the calls is no longer that of an earlier message.
                if passed.len() == 1 && met.len() == earlier && phrase.is_day && Cue::Revises.is_in(&said.text) {
                    met.clear();
                }
                unmet.push((said, phrase));
            }
        }
    }
    let is_edge =
        |day: &Period, of: &Period| day == of || day.start == day.end && (day.start == of.start || day.start == of.end);
    let is_numbered = |day: &Period| {
        let names = |said: &Passage| said.atoms.iter().any(|atom| day_of_month(said, atom) == Some(day.start.day()));
        turn.said().skip(1).any(names)
    };
    let shift = Shift::of(turn);
    let is_shifted = |day: &Period| shift.as_ref().is_some_and(|shift| shift.explains(turn, &Fact::Days(*day)));
    let mut loose: Vec<(&Call, &Leaf, Period)> = (turn.calls.iter())
        .flat_map(|call| call.leaves.iter().filter_map(move |leaf| Some((call, leaf, days(leaf)?))))
        .filter(|(_, _, day)| !met.iter().any(|days| is_edge(day, days)) && !is_numbered(day) && !is_shifted(day))
        .collect();
    // A later phrase may have replaced an earlier one.
    for (said, phrase) in unmet.iter().rev() {
        // The end that fits is not the one at fault.
        loose.sort_by_key(|(_, _, day)| is_edge(day, &phrase.meaning()));
        let takes_period = |call: &Call| !pairs(call).is_empty();
        let suspect = loose
            .iter()
            .find(|(call, _, day)| takes_period(call) || !phrase.readings.iter().any(|days| days.contains(day.start)));
        if let Some((call, leaf, day)) = suspect {
            let is_carried = script.passes(|index, _| index < turn.messages.start, |fact| *fact == Fact::Days(*day))
                || (0..call.message).any(|index| {
                    !turn.request.contains(&index)
                        && script.scenario.messages[index].role != "assistant"
                        && script.content(index).has(&Fact::Days(*day))
                });
            // The user may have changed the day since, in words that are not read as a date.
            let mut since = turn.said().skip_while(|other| !std::ptr::eq(*other, *said)).skip(1);
            let is_kept = since.all(|later| !Cue::Revises.is_in(&later.text) && !Cue::Rethinks.is_in(&later.text));
            let is_plain = is_kept
                && !floats(said, phrase)
                && !Cue::Roughly.is_in(&said.text)
                && turn.today.is_some()
                && !Cue::Shifts.is_in(&said.text)
                && !Cue::Corrects.is_in(&said.text);
            let is_alone = unmet.len() == 1 && (met.is_empty() || phrase.ends_range || is_open(said, phrase));
            let is_same_kind = phrase.is_day != takes_period(call)
                || phrase.is_day
                    && (phrase.ends_range || is_open(said, phrase) || loose.iter().all(|other| other.2 == *day));
            let severity = Severity::error_if(is_plain && is_alone && is_same_kind && !is_carried);
            if !findings.0.iter().any(|finding| {
                finding.rule == Rule::PeriodIncomplete && call.leaves.iter().any(|leaf| leaf.spot == finding.spot)
            }) {
                let finding =
                    findings.add(severity, Rule::DateMismatch, "argument", &leaf.spot).with("parameter", leaf.name);
                finding
                    .with("value", plain(leaf.value))
                    .with("said", said.words(&phrase.span))
                    .with("meaning", phrase.meaning());
            }
            return;
        }
        if check_absent(turn, said, phrase, findings) {
            return;
        }
    }
}

/// Reports a call that could take the phrase's dates and has none.
fn check_absent(turn: &Turn, said: &Passage, phrase: &Phrase, findings: &mut Findings) -> bool {
    let is_meant = |fact: &Fact| matches!(fact, Fact::Days(day) if phrase.readings.iter().any(|days| days.start == day.start || days.end == day.end));
    for call in &turn.calls {
        let Some(tool) = call.tool else { continue };
        let dates = || tool.properties().filter(|(name, schema)| is_date(name, schema)).map(|(name, _)| name.as_str());
        let half_given = |name: &str| {
            pairs(call)
                .iter()
                .any(|pair| pair.contains(&name) && pair.iter().any(|end| call.arguments.contains_key(*end)))
        };
        let is_absent = |name: &&str| {
            !call.arguments.contains_key(*name)
                && !half_given(name)
                && required(&tool.parameters).all(|other| other != *name)
        };
        let absent: Vec<&str> = dates().filter(is_absent).collect();
        if absent.is_empty() || turn.accounts_for(call, is_meant) || Cue::Corrects.is_in(said.clause(&phrase.span)) {
            continue;
        }
        let think = turn.script.think(turn.thinker(call.message).unwrap_or(call.message));
        let confirms = |atom: &crate::reading::passage::Atom| {
            atom.facts.iter().any(is_meant) && !Cue::Dismisses.is_in(think.clause(&atom.span))
        };
        let severity =
            Severity::error_if(!phrase.is_day && !pairs(call).is_empty() && think.atoms.iter().any(confirms));
        let finding = findings.add(severity, Rule::PeriodMissing, "absent", &call.spot.field("arguments"));
        finding
            .with("said", said.words(&phrase.span))
            .with("meaning", phrase.meaning())
            .with("parameters", absent.join(", "));
        return true;
    }
    false
}

/// A date that a text itself explains wrongly: "yesterday (March 8)", "Friday, March 12".
fn check_glosses(turn: &Turn, text: &Passage, (message, field): (usize, &str), findings: &mut Findings) {
    let spot = || turn.script.spot(message).field(field);
    for (index, phrase) in text.phrases.iter().enumerate() {
        if phrase.wrong_weekday {
            findings.warning(Rule::DateMismatch, "weekday", &spot()).with("said", text.words(&phrase.span));
        }
        let Some(next) =
            text.phrases.get(index + 1).filter(|next| phrase.form == Form::Relative && next.form == Form::Explicit)
        else {
            continue;
        };
        let link = text.text[phrase.span.end..next.span.start].trim_matches([' ', '\'', '"', '’', '”']);
        if !["(", "인", "은", "는", "이면", "=", "is", "was", "means", ", 즉", "즉"].contains(&link)
            || phrase.ends_range
        {
            continue;
        }
        let last = text.phrases.get(index + 2).filter(|last| last.ends_range).unwrap_or(next);
        let fits = |days: &Period| {
            let is_in = |said: &Period| days.contains(said.start) || said.contains(days.start);
            match last.ends_range && !phrase.is_day {
                true => {
                    next.readings.iter().any(|said| said.start == days.start)
                        && last.readings.iter().any(|said| said.end == days.end)
                }
                false => next.readings.iter().any(is_in),
            }
        };
        if !readings(turn, text, phrase).iter().any(fits) {
            let is_certain = !floats(text, phrase) && (link == "(" || link == "인") && !Cue::Shifts.is_in(&text.text);
            let finding = findings.add(Severity::error_if(is_certain), Rule::DateMismatch, "gloss", &spot());
            finding.with("said", text.words(&phrase.span)).with("meaning", phrase.meaning());
            finding.with("value", text.words(&(next.span.start..last.span.end)));
        }
    }
}
