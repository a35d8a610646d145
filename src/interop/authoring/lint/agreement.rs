//! Each argument against the values in the reasoning, and in the conversation.

use std::ops::Range;

use super::choices::picks;
use super::finding::{Findings, Rule};
use super::request::{follows, is_taken_back, number};
use super::shifts::Shift;
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{meaning, members, spoken_forms};
use super::words::Cue;
use crate::base::error::Severity;
use crate::interop::authoring::{places_of, plain};
use crate::reading::dates::{Form, Period, is_hangul};
use crate::reading::passage::{Atom, Fact, Passage, squeeze};
use crate::reading::vocabulary::in_words;

/// Where a text gives a parameter its value, as in `limit=10` or `limit은 10`.
pub struct Binding {
    /// Where the value starts.
    pub start: usize,
    /// It is written as code, and so is no turn of phrase.
    pub is_exact: bool,
}

pub fn bindings(text: &Passage, parameter: &str) -> Vec<Binding> {
    let bind = |name: Range<usize>| {
        let link = Cue::Binds.pattern().find(&text.text[name.end..])?;
        Some(Binding { start: name.end + link.end(), is_exact: link.as_str().contains(['=', ':']) })
    };
    text.find(&parameter.to_ascii_lowercase()).into_iter().filter_map(bind).collect()
}

/// The value that starts at a place in the reasoning, if it is of the argument's kind.
fn value_at(think: &Passage, start: usize, leaf: &Leaf) -> Option<Atom> {
    let rest = &think.text[start..];
    let word = |word: &str, fact| {
        think.find(word).into_iter().find(|span| span.start == start).map(|span| Atom { span, facts: vec![fact] })
    };
    if leaf.value.is_boolean() {
        return word("true", Fact::Truth(true)).or_else(|| word("false", Fact::Truth(false)));
    }
    let listed =
        members(leaf.schema).filter_map(|member| word(&member.to_ascii_lowercase(), Fact::of(&member.into()).pop()?));
    listed.max_by_key(|atom| atom.span.len()).or_else(|| {
        let is_kin = |atom: &&Atom| std::mem::discriminant(&atom.facts[0]) == std::mem::discriminant(&leaf.facts[0]);
        let is_text =
            leaf.value.is_string() && matches!(leaf.facts[0], Fact::Words(_)) && think.text[..start].ends_with('=');
        let atom = think.atoms.iter().filter(is_kin).find(|atom| atom.span.start == start);
        atom.map(|atom| Atom { span: atom.span.clone(), facts: atom.facts.clone() }).or_else(|| {
            let word = rest
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .filter(|word| is_text && !word.is_empty())?;
            Some(Atom { span: start..start + word.len(), facts: vec![Fact::Words(squeeze(word))] })
        })
    })
}

struct Case<'c> {
    turn: &'c Turn<'c>,
    call: &'c Call<'c>,
    leaf: &'c Leaf<'c>,
    think: &'c Passage,
}

pub fn check(turn: &Turn, findings: &mut Findings) {
    for call in &turn.calls {
        let think = turn.script.think(turn.thinker(call.message).unwrap_or(call.message));
        for leaf in call.leaves.iter().filter(|leaf| !leaf.facts.is_empty()) {
            if findings.has(&leaf.spot) {
                continue;
            }
            let case = Case { turn, call, leaf, think };
            let found = case
                .bound_rival()
                .or_else(|| case.listed_rival())
                .or_else(|| leaf.facts.iter().find_map(|fact| case.rival(fact)));
            let found = found.filter(|(span, _)| !case.is_aside(span));
            let finding = if let Some((span, severity)) = found {
                findings.add(severity, Rule::ThinkValue, "differs", &leaf.spot).with("said", think.words(&span))
            } else if let Some(said) = case.users_rival() {
                findings.warning(Rule::UnstatedValue, "differs", &leaf.spot).with("said", said)
            } else if case.is_invented() {
                findings.warning(Rule::UnstatedValue, "invented", &leaf.spot)
            } else {
                continue;
            };
            finding.with("parameter", leaf.name).with("value", plain(leaf.value));
        }
    }
}

impl Case<'_> {
    fn is_shown(&self, fact: &Fact) -> bool {
        self.turn.script.shows(fact, self.call.message)
    }

    /// The reasoning repeats words of the user's that are for no call, as it does to set them aside.
    fn is_aside(&self, span: &Range<usize>) -> bool {
        let words = self.think.words(span);
        let mut asides = self.turn.request.iter().flat_map(|index| &self.turn.script.scenario.messages[*index].asides);
        asides
            .any(|aside| places_of(words, aside).next().is_some() || aside.len() > 2 && words.contains(aside.as_str()))
    }

    fn quotes_user(&self, span: &Range<usize>) -> bool {
        let before = &self.turn.script.scenario.messages[..self.call.message];
        before.iter().any(|message| message.role == "user" && message.text().contains(self.think.words(span)))
    }

    fn is_passed(&self, atom: &Atom) -> bool {
        self.turn.leaves().flat_map(|leaf| &leaf.facts).any(|fact| atom.means(fact))
    }

    /// Whether the reasoning spells the value out. "Last month" does not spell out its last day.
    fn is_spelt(&self, fact: &Fact) -> bool {
        match fact {
            Fact::Days(days) => {
                self.think.phrases.iter().any(|phrase| phrase.form != Form::Relative && phrase.readings.contains(days))
            }
            _ => self.think.has(fact),
        }
    }

    /// `limit=10` where the call has 20.
    fn bound_rival(&self) -> Option<(Range<usize>, Severity)> {
        let bound: Vec<(Atom, bool)> = (bindings(self.think, self.leaf.name).into_iter())
            .filter_map(|binding| Some((value_at(self.think, binding.start, self.leaf)?, binding.is_exact)))
            .collect();
        let namesakes = || self.turn.leaves().filter(|leaf| leaf.name == self.leaf.name);
        let agrees = |atom: &Atom| {
            namesakes().any(|leaf| {
                leaf.facts.iter().all(|fact| atom.means(fact)) || leaf.facts.len() > 1 && atom.means(&leaf.facts[0])
            })
        };
        if bound.iter().any(|(atom, _)| agrees(atom)) {
            return None;
        }
        let (atom, is_exact) = bound.into_iter().next()?;
        // "From 10 to 20" names the old value first, so a value named elsewhere counts, unless two are swapped.
        let is_swapped = self.call.leaves.iter().any(|other| {
            let gets_ours = |binding: &Binding| {
                value_at(self.think, binding.start, other).is_some_and(|atom| atom.means(&self.leaf.facts[0]))
            };
            other.facts.iter().any(|fact| atom.means(fact)) && bindings(self.think, other.name).iter().any(gets_ours)
        });
        let is_prose = matches!(self.leaf.facts[0], Fact::Words(_)) && members(self.leaf.schema).next().is_none();
        let is_certain = !is_prose && (is_exact || !Cue::Dismisses.is_in(self.think.clause(&atom.span)));
        (is_swapped || !self.is_spelt(&self.leaf.facts[0])).then_some((atom.span, Severity::error_if(is_certain)))
    }

    /// Another of the listed values, in a text that lacks the call's own.
    fn other_member(&self, text: &Passage) -> Option<Range<usize>> {
        let spans = |member: &str| -> Vec<_> {
            spoken_forms(member, self.leaf.schema)
                .iter()
                .flat_map(|form| text.find(form))
                .filter(|span| !is_taken_back(text, span))
                .collect()
        };
        if !spans(self.leaf.value.as_str()?).is_empty() {
            return None;
        }
        let others = members(self.leaf.schema).filter(|member| self.turn.leaves().all(|leaf| leaf.value != *member));
        let about = self.call.tool.map_or(String::new(), |tool| tool.description.to_ascii_lowercase());
        // A word of the tool's description is the topic, unless the description names this value as well.
        let names_both =
            spoken_forms(self.leaf.value.as_str()?, self.leaf.schema).iter().any(|form| about.contains(form));
        let is_value = |span: &Range<usize>| names_both || !about.contains(&text.text[span.clone()]);
        // In "not A but B", the denial is of what comes before.
        let is_kept = |span: &Range<usize>| {
            let clause = crate::reading::passage::clause(&text.text, span);
            let start = if text.text.is_ascii() { clause.start } else { span.start };
            !Cue::Dismisses.is_in(&text.text[start..clause.end])
        };
        others.flat_map(spans).find(|span| is_kept(span) && is_value(span))
    }

    fn listed_rival(&self) -> Option<(Range<usize>, Severity)> {
        Some((self.other_member(self.think)?, Severity::Warning))
    }

    /// A value of the same kind that the reasoning has in place of the argument's.
    fn rival(&self, fact: &Fact) -> Option<(Range<usize>, Severity)> {
        if matches!(fact, Fact::Truth(_)) || self.is_spelt(fact) || members(self.leaf.schema).next().is_some() {
            return None;
        }
        let is_today =
            |atom: &Atom| self.turn.today.is_some_and(|today| atom.facts[0] == Fact::Days(Period::day(today)));
        let is_vague = |atom: &Atom| {
            self.think.phrases.iter().any(|phrase| phrase.span == atom.span && phrase.form != Form::Explicit)
        };
        let is_kin = |atom: &&Atom| {
            atom.facts[0].is_like(fact)
                || matches!(fact, Fact::Time(_)) && atom.facts.iter().any(|other| other.is_like(fact))
        };
        let rivals = self.think.atoms.iter().filter(is_kin).filter(|atom| {
            let is_ours = atom
                .facts
                .iter()
                .filter(|other| other.is_like(fact))
                .any(|other| self.turn.leaves().any(|leaf| leaf.facts.contains(other)));
            let is_quoted = matches!(fact, Fact::Words(_)) && self.quotes_user(&atom.span);
            let is_ordinal = Cue::Ordinal.is_in(&self.think.text[atom.span.end..]);
            // Digits that are passed as text are a code, which no count of things stands for.
            let is_count = self.leaf.value.is_string() && Cue::Counts.is_in(&self.think.text[atom.span.end..]);
            !(is_ours || is_quoted || is_today(atom) || is_vague(atom) || is_ordinal || is_count)
        });
        let is_shown = self.is_shown(fact);
        let judge = |atom: &Atom| {
            let is_known = atom.facts.iter().filter(|other| other.is_like(fact)).any(|other| self.is_shown(other));
            let is_said = self.turn.said().any(|said| said.has(&atom.facts[0]));
            // One of the two comes from nowhere, or else the user has just given the one that the call lacks.
            let is_suspect = !is_known || !is_shown || is_said && !self.turn.said().any(|said| said.has(fact));
            let severity = match fact {
                Fact::Id(_) => Severity::error_if(!is_known || !is_shown),
                Fact::Number(value) if is_said && self.is_worked_from(*value, atom) => return None,
                Fact::Number(number) => {
                    let is_measure =
                        *number >= 1000.0 && matches!(atom.facts[0], Fact::Number(other) if other >= 1000.0);
                    (is_measure || is_said && !is_shown || self.has_same_unit(fact, atom))
                        .then_some(Severity::Warning)?
                }
                Fact::Words(_) if !is_known && !is_shown => return None,
                _ => Severity::Warning,
            };
            is_suspect.then(|| (atom.span.clone(), severity))
        };
        rivals
            .filter_map(judge)
            .min_by_key(|(_, severity)| *severity != Severity::Error)
            .or_else(|| Some((self.other_name(fact)?, Severity::Warning)))
    }

    /// Whether a number follows from one of the user's and another of theirs.
    fn is_worked_from(&self, value: f64, atom: &Atom) -> bool {
        let mut given = self.turn.said().flat_map(|said| &said.atoms).filter_map(|other| number(&other.facts[0]));
        number(&atom.facts[0])
            .is_some_and(|own| given.any(|other| other > 1.0 && other != own && follows(value, own, other)))
    }

    /// "20개" in the user's words, and "30개" in the reasoning.
    fn has_same_unit(&self, fact: &Fact, atom: &Atom) -> bool {
        let unit = |text: &Passage, atom: &Atom| {
            text.text[atom.span.end..].trim_start().chars().next().filter(|c| c.is_alphabetic() || *c == '%')
        };
        let mut said = self.turn.said().flat_map(|said| said.atoms.iter().map(move |atom| (said, atom)));
        unit(self.think, atom).is_some()
            && said.any(|(said, theirs)| theirs.means(fact) && unit(said, theirs) == unit(self.think, atom))
    }

    /// "김민수 환자" in the user's words, and "박지훈 환자" in the reasoning.
    fn other_name(&self, fact: &Fact) -> Option<Range<usize>> {
        let name =
            self.leaf.value.as_str().filter(|name| {
                matches!(fact, Fact::Words(_)) && name.chars().count() > 2 && name.chars().all(is_hangul)
            })?;
        let (said, span) = (0..self.call.message)
            .map(|index| self.turn.script.content(index))
            .find_map(|said| Some((said, said.find(name).pop()?)))?;
        let title: String =
            said.text[span.end..].strip_prefix(' ')?.chars().take_while(|c| is_hangul(*c)).take(2).collect();
        self.think.find(&title).into_iter().find_map(|title| {
            let before = self.think.text[..title.start].strip_suffix(' ')?;
            let word = before
                .rsplit(|c| !is_hangul(c))
                .next()
                .filter(|word| word.len() == name.len() && !Cue::Ending.is_in(word))?;
            (!self.is_shown(&Fact::Words(word.into()))).then(|| before.len() - word.len()..before.len())
        })
    }

    /// A value that the user gave and no call takes, where the argument is one that nobody gave.
    fn users_rival(&self) -> Option<String> {
        let fact =
            self.leaf.facts.last().filter(|fact| !matches!(fact, Fact::Days(_) | Fact::Truth(_) | Fact::Number(_)))?;
        let is_listed = members(self.leaf.schema).next().is_some();
        let said = self.turn.script.content(self.turn.messages.start);
        let is_corrected = self.turn.request.len() > 1
            && [Cue::Corrects, Cue::Revises, Cue::Rethinks].iter().any(|cue| cue.is_in(&said.text))
            && self.leaf.schema["type"] == "string";
        if self.leaf.is_default() && !is_listed
            || !is_listed && matches!(fact, Fact::Words(_)) && self.think.has(fact)
            || self.is_shown(fact) && !(is_listed && is_corrected)
        {
            return None;
        }
        if is_listed {
            let is_meant = |text: &Passage| {
                spoken_forms(&plain(self.leaf.value), self.leaf.schema)
                    .iter()
                    .flat_map(|form| text.find(form))
                    .any(|span| !is_taken_back(text, &span))
            };
            // Where the user's words for the value are not known, only the reasoning can show that it was meant.
            let is_sayable = said.text.is_ascii()
                || spoken_forms(&plain(self.leaf.value), self.leaf.schema).iter().any(|form| !form.is_ascii());
            // A correction that picks nothing is of another argument.
            let is_repicked = is_corrected && (picks(said).next().is_some() || self.other_member(said).is_some());
            let since = if is_repicked { self.turn.messages.start } else { 0 };
            let is_meant = !is_sayable && is_meant(self.think)
                || (since..self.call.message).any(|index| is_meant(self.turn.script.content(index)));
            // The value may have been given before the assistant asked for something else.
            let texts = self
                .turn
                .request
                .iter()
                .filter(|index| **index >= since && (is_sayable || **index == self.turn.messages.start));
            let rival = |text: &Passage| self.other_member(text).map(|span| text.words(&span).to_owned());
            return texts.rev().find_map(|index| rival(self.turn.script.content(*index))).filter(|_| !is_meant);
        }
        // A time may be worked out from another and a length.
        let is_worked = matches!(fact, Fact::Time(_))
            && self.think.has(fact)
            && (Cue::Shifts.is_in(&said.text) || Cue::Lasts.is_in(&said.text))
            || Shift::of(self.turn).is_some_and(|shift| shift.explains(self.turn, fact));
        let is_rival = |said: &Passage, atom: &Atom| {
            atom.facts[0].is_like(fact) && !self.is_passed(atom) && !Cue::Ordinal.is_in(&said.text[atom.span.end..])
        };
        let rival = |said: &Passage| {
            said.atoms.iter().find(|atom| is_rival(said, atom)).map(|atom| said.words(&atom.span).to_owned())
        };
        let is_anywhere = matches!(fact, Fact::Time(_) | Fact::Id(_));
        rival(said).or_else(|| self.turn.said().filter(|_| is_anywhere).filter_map(rival).last()).filter(|_| !is_worked)
    }

    /// An id that the assistant could not have known, or a short name that no text has.
    fn is_invented(&self) -> bool {
        let is_described = |text: &str| {
            let about = self.call.tool.map_or("", |tool| &tool.description);
            squeeze(&(meaning(self.leaf.schema) + about)).contains(text) || members(self.leaf.schema).next().is_some()
        };
        let fact = &self.leaf.facts[0];
        match fact {
            Fact::Id(id) => !self.leaf.is_default() && !is_described(id) && !self.is_shown(fact),
            Fact::Words(name)
                if name.chars().all(is_hangul)
                    && name.chars().count() <= 6
                    && !plain(self.leaf.value).contains(' ') =>
            {
                let is_proper = Cue::Proper.is_in(&format!(
                    "{} {}",
                    self.leaf.name.to_ascii_lowercase(),
                    meaning(self.leaf.schema)
                ));
                !self.leaf.is_default()
                    && (is_proper || !self.think.has(fact))
                    && !is_described(name)
                    && !self.is_shown(fact)
            }
            // A code of letters, such as a coupon's. A short one may be a country's or an airport's, which anyone knows.
            Fact::Words(code) if code.is_ascii() => {
                let value = plain(self.leaf.value);
                value.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
                    && (code.len() > 4 || code.contains(|c: char| c.is_ascii_digit()))
                    && Cue::Identifier.is_in(&format!("{} {}", self.leaf.name, meaning(self.leaf.schema)))
                    && !self.leaf.is_default()
                    && !is_described(code)
                    && !self.is_shown(fact)
            }
            Fact::Words(name) => {
                name.contains(is_hangul)
                    && !self.leaf.is_default()
                    && !is_described(name)
                    && !self.is_shown(fact)
                    && self.has_strange_words()
            }
            _ => false,
        }
    }

    /// A place, a unit or a title of several words, of which a number or too many words are nowhere.
    fn has_strange_words(&self) -> bool {
        let about = format!("{} {}", in_words(self.leaf.name), meaning(self.leaf.schema));
        let value = plain(self.leaf.value).to_ascii_lowercase();
        let words: Vec<&str> = value.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let digits =
            |word: &str| word.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse::<f64>().ok());
        let script = self.turn.script;
        // The numbers of today's date are nobody's floor or line.
        let heard = || (0..self.call.message).filter(|index| script.scenario.messages[*index].role != "system");
        let is_given =
            |fact: Fact| heard().any(|index| script.content(index).has(&fact)) || script.background().has(&fact);
        let is_known = |word: &str| match digits(word) {
            Some(number) => is_given(Fact::Number(number)) || self.is_shown(&Fact::Words(word.into())),
            // 서울특별시 is written for 서울.
            None => self.is_shown(&Fact::Words(word.chars().take(2).collect())),
        };
        let strange: Vec<&str> = words.iter().copied().filter(|word| !is_known(word)).collect();
        let is_proper = Cue::Proper.is_in(&about);
        !Cue::Wording.is_in(&about)
            && (strange.len() == words.len() && (is_proper || !self.think.has(&self.leaf.facts[0]))
                || is_proper && (strange.len() * 2 >= words.len() || strange.iter().any(|word| digits(word).is_some())))
    }
}
