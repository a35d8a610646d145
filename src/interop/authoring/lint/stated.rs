//! Optional values that the user gives, or the reasoning means to pass, and that the call lacks.

use std::ops::Range;

use chrono::Datelike;
use serde_json::Value as Json;

use super::agreement::bindings;
use super::finding::{Findings, Rule};
use super::periods::is_date;
use super::results::objects;
use super::turn::{Call, Leaf, Turn};
use super::vocabulary::{bare_name, element, examples, is_of_type, keywords, meaning, members, spoken_forms, stems};
use super::words::{Cue, captured, glosses, sorts};
use crate::engine::pack::PRIOR_RESULTS;
use crate::interop::authoring::{Tool, plain, required};
use crate::reading::dates::is_hangul;
use crate::reading::passage::{Atom, Fact, Passage, squeeze};
use crate::reading::vocabulary::in_words;

/// How many of a result's values are looked for in the request.
const CELLS: usize = 200;

/// A parameter that a call leaves out.
struct Absent<'a> {
    turn: &'a Turn<'a>,
    call: &'a Call<'a>,
    tool: &'a Tool,
    think: &'a Passage,
    name: &'a str,
    schema: &'a Json,
}

/// How strong a sign is, and the words that give it.
type Sign = (u8, String);

pub fn check(turn: &Turn, findings: &mut Findings) {
    for call in &turn.calls {
        let Some(tool) = call.tool else { continue };
        // A search for a record by its name needs no filter, and the user's other words are for the call that it feeds.
        if Cue::Searches.is_in(call.name) && call.arguments.keys().any(|name| Cue::Names.is_in(name)) {
            continue;
        }
        // A wrong or missing argument explains a value that is left over.
        let spot = call.spot.field("arguments");
        if findings.has_within(&spot) {
            continue;
        }
        let think = turn.script.think(turn.thinker(call.message).unwrap_or(call.message));
        // The rows that a filter takes keep the conditions that they were found by.
        let is_inherited = |name: &str| {
            call.arguments.contains_key(PRIOR_RESULTS)
                && turn.script.calls().any(|(index, other)| index < call.message && other.arguments.contains_key(name))
        };
        let is_absent = |name: &str| {
            !is_inherited(name)
                && turn.calls.iter().all(|other| other.name != call.name || !other.arguments.contains_key(name))
                && required(&tool.parameters).all(|other| other != name)
        };
        let mut signs: Vec<(&str, &'static str, Sign)> = Vec::new();
        for (name, schema) in tool.properties().filter(|(name, _)| is_absent(name)) {
            let absent = Absent { turn, call, tool, think, name, schema };
            let said = turn.said().enumerate().filter_map(|(at, said)| {
                absent.said_in(said).filter(|(_, words)| !turn.said().skip(at + 1).any(|later| gives_up(later, words)))
            });
            let said = said.max();
            signs.extend(
                said.map(|sign| (name.as_str(), "said", sign))
                    .or_else(|| Some((name.as_str(), "meant", absent.meant()?))),
            );
        }
        // Words that would suit several parameters are reported once, for the likeliest.
        signs.sort_by_key(|(_, _, (strength, _))| std::cmp::Reverse(*strength));
        for (index, (name, case, (_, words))) in signs.iter().enumerate() {
            if signs[..index].iter().all(|(_, _, (_, earlier))| earlier != words) {
                findings
                    .warning(Rule::OptionalMissing, case, &spot)
                    .with("parameter", name)
                    .with("said", words)
                    .with("tool", call.name);
            }
        }
    }
}

impl Absent<'_> {
    fn is_used(&self, test: impl Fn(&Fact) -> bool) -> bool {
        self.turn.accounts_for(self.call, &test) || Fact::of(&self.schema["default"]).iter().any(test)
    }

    fn is_passed_in_turn(&self) -> bool {
        self.turn.leaves().any(|leaf| leaf.name == self.name)
    }

    fn is_dismissed(&self, text: &Passage, span: &Range<usize>) -> bool {
        Cue::Dismisses.is_in(text.clause(span))
    }

    /// Whether the reasoning speaks of the parameter only to leave it out.
    fn is_waived(&self, words: &str) -> bool {
        let spans =
            [self.name.to_ascii_lowercase(), words.to_ascii_lowercase()].map(|word| self.think.find(&word)).concat();
        !spans.is_empty() && spans.iter().all(|span| self.is_dismissed(self.think, span))
    }

    /// The reasoning gives the parameter a value.
    fn meant(&self) -> Option<Sign> {
        if self.is_passed_in_turn() {
            return None;
        }
        let (think, default) = (self.think, squeeze(&plain(&self.schema["default"])));
        let is_korean = think.text.contains(is_hangul);
        let bound = bindings(think, self.name).into_iter().find_map(|binding| {
            let value = think.text[binding.start..].split([' ', ',', ')']).next().filter(|value| !value.is_empty())?;
            let span = binding.start..binding.start + value.len();
            let is_default =
                if default.is_empty() { value.starts_with("false") } else { squeeze(value).starts_with(&default) };
            let is_name = binding.is_exact || is_korean || self.name.contains('_');
            let is_elsewhere = self
                .turn
                .script
                .calls()
                .any(|(_, other)| other.name != self.call.name && other.arguments.contains_key(self.name));
            // It may be the name of a column, whose cell another call takes.
            let is_cell = |fact: &Fact| match fact {
                Fact::Words(text) => !text.is_empty() && squeeze(&think.text[span.start..]).starts_with(text),
                _ => think.atoms.iter().any(|atom| atom.span.start == span.start && atom.means(fact)),
            };
            let is_elsewhere =
                is_elsewhere || self.turn.script.passes(|_, other| other.name != self.call.name, is_cell);
            let is_pending = self.turn.asks() && Cue::Defers.is_in(&think.text);
            (is_name && !is_default && !is_elsewhere && !is_pending && !self.is_dismissed(think, &span)).then_some(span)
        });
        let listed = || {
            let unused = members(self.schema).filter(|member| {
                is_korean
                    && member.is_ascii()
                    && member.len() > 2
                    && !self.is_used(|fact| Fact::of(&(*member).into()).contains(fact))
            });
            unused
                .flat_map(|member| think.find(&member.to_ascii_lowercase()))
                .find(|span| !self.is_dismissed(think, span) && !self.turn.asks())
        };
        bound.or_else(listed).map(|span| (1, think.words(&span).to_owned()))
    }

    fn said_in(&self, said: &Passage) -> Option<Sign> {
        let sign = if is_date(self.name, self.schema) {
            None
        } else if members(self.schema).next().is_some() {
            self.member(said)
        } else if is_of_type(self.schema, &["boolean"]) {
            self.switch(said).or_else(|| self.switch_by_name(said))
        } else {
            let sign = self.value(said).or_else(|| self.year(said)).or_else(|| self.example(said));
            sign.or_else(|| self.name_in(said)).or_else(|| self.sort(said))
        };
        sign.filter(|(_, words)| !self.is_waived(words))
    }

    /// The words of its description that neither the tool's nor a passed parameter's has.
    fn own_words(&self) -> Vec<String> {
        let meaning = meaning(self.schema);
        let passed = self.tool.properties().filter(|(name, _)| self.call.arguments.contains_key(*name));
        let mut shared: String = passed.map(|(_, schema)| super::vocabulary::meaning(schema)).collect();
        shared += self.tool.description.split(['.', ',']).next().unwrap_or_default();
        let shared = shared.to_ascii_lowercase();
        let first = meaning.split(['.', '(']).next().unwrap_or_default();
        keywords(first).into_iter().filter(|word| !shared.contains(word)).collect()
    }

    /// The descriptions of the tool's other parameters.
    fn other_words(&self) -> String {
        self.tool.properties().filter(|(name, _)| *name != self.name).map(|(_, schema)| meaning(schema)).collect()
    }

    fn hits(&self, text: &Passage) -> Vec<Range<usize>> {
        self.own_words().iter().filter_map(|word| text.find(word).pop()).collect()
    }

    fn member(&self, said: &Passage) -> Option<Sign> {
        let called = self.turn.calls.iter().filter_map(|call| call.tool);
        let called: String = called.map(|tool| format!("{} {} ", tool.description, tool.name)).collect();
        let about = called.to_ascii_lowercase() + &self.other_words();
        let names: Vec<&str> = self.turn.calls.iter().map(|call| call.name).collect();
        let spans = |member: &str| -> Vec<_> {
            spoken_forms(member, self.schema).iter().flat_map(|form| said.find(form)).collect()
        };
        let named: Vec<(&str, Vec<_>)> =
            members(self.schema).map(|member| (member, spans(member))).filter(|(_, spans)| !spans.is_empty()).collect();
        // "Deposits and withdrawals" asks for no one of them.
        if named.len() > 1 && self.schema.get("items").is_none() {
            return None;
        }
        let is_all =
            |member: &str| ["all", "any", "both", "none", "전체"].contains(&member.to_ascii_lowercase().as_str());
        let is_used = |member: &str, span: &Range<usize>| {
            let words = squeeze(&said.text[span.clone()]);
            self.is_used(|fact| {
                Fact::of(&member.into()).contains(fact) || matches!(fact, Fact::Words(text) if text.contains(&words))
            }) || said.atoms.iter().any(|atom| atom.span.contains(&span.start) && atom.span != *span)
        };
        named.iter().filter(|(member, _)| !is_all(member)).find_map(|(member, spans)| {
            let is_singled_out =
                |span: &Range<usize>| said.text[span.end..].split(' ').take(2).any(|word| word.ends_with('만'));
            let starts_noun = |span: &Range<usize>| {
                let next = said.text[span.end..].strip_prefix(' ').and_then(|rest| keywords(rest).into_iter().next());
                next.is_some_and(|next| about.contains(&format!("{} {next}", &said.text[span.clone()])))
            };
            let is_topic = |span: &Range<usize>| {
                let words = &said.text[span.clone()];
                // "Mark it as approved" asks for approve_request.
                let is_deed =
                    words.strip_suffix("ed").is_some_and(|stem| names.iter().any(|name| name.starts_with(stem)));
                (about.contains(words) || is_deed) && (!is_singled_out(span) || starts_noun(span))
            };
            // 정비 in 왜가리 정비중대라는 부대 is part of a name.
            let is_in_name = |span: &Range<usize>| Cue::Named.is_in(&said.text[span.end..]);
            let is_value = |span: &&Range<usize>| !is_topic(span) && !is_in_name(span) && !is_given_up(said, span);
            let span = spans.iter().filter(is_value).find(|span| !is_used(member, span))?;
            Some((3, said.words(span).to_owned()))
        })
    }

    fn switch(&self, said: &Passage) -> Option<Sign> {
        let is_on = self.schema["default"] == true;
        let translated = self.name.split('_').flat_map(glosses).filter(|word| !self.tool.description.contains(word));
        let (hits, own, others) = (self.hits(said), self.own_words(), self.other_words());
        let has_most = |words: Vec<&String>| {
            words.iter().filter(|word| !said.find(word).is_empty()).count() * 3 >= words.len() * 2
        };
        let is_whole = !hits.is_empty()
            && has_most(own.iter().collect())
            && has_most(own.iter().filter(|word| !others.contains(*word)).collect());
        let is_echoed = |span: &&Range<usize>| !self.think.find(&said.text[(*span).clone()]).is_empty();
        let hits = hits.into_iter().chain(translated.flat_map(|word| said.find(word)));
        let hits: Vec<_> = hits.filter(|span| !others.contains(&said.text[span.clone()])).collect();
        let span = hits
            .iter()
            .find(is_echoed)
            .filter(|_| said.text.contains(is_hangul) || is_whole)
            .or(hits.first().filter(|_| is_whole))?;
        (!self.is_switched(said, span) && is_given_up(said, span) == is_on).then(|| (2, said.words(span).to_owned()))
    }

    /// Whether a switch's words are part of a value that is passed, or another tool takes the switch.
    fn is_switched(&self, said: &Passage, span: &Range<usize>) -> bool {
        let (words, mut calls) = (squeeze(&said.text[span.clone()]), self.turn.script.calls());
        self.is_used(|fact| matches!(fact, Fact::Words(text) if text.contains(&words)))
            || calls.any(|(_, other)| other.name != self.call.name && other.arguments.contains_key(self.name))
    }

    /// A switch asked for by its description's first noun, in everyday words, or by refusing its opposite.
    fn switch_by_name(&self, said: &Passage) -> Option<Sign> {
        let (name, others) = (bare_name(self.name), self.other_words());
        let is_own = |word: &&str| {
            word.starts_with(is_hangul)
                && !others.contains(word)
                && self.turn.script.scenario.tools.iter().all(|tool| !tool.description.contains(word))
        };
        let noun = self.own_words().into_iter().find(|word| !Cue::Determiner.is_in(word));
        let noun = noun.filter(|_| !Cue::Dismisses.is_in(&meaning(self.schema)));
        let words = glosses(&name).map(|word| word as &str).chain(noun.as_deref()).filter(is_own);
        let wanted = words.flat_map(|word| said.find(word)).filter(|span| !is_given_up(said, span));
        let opposite = format!("not_{name}");
        let shunned = glosses(&opposite).flat_map(|word| said.find(word));
        let shunned = shunned.filter(|span| Cue::Shuns.is_in(&said.text[span.end..]));
        let span = wanted.chain(shunned).find(|span| !self.is_switched(said, span))?;
        (self.schema["default"] != true).then(|| (1, said.words(&span).to_owned()))
    }

    /// A person, a place, a colour or a thing to leave out, for a parameter that takes one in any words.
    fn sort(&self, said: &Passage) -> Option<Sign> {
        let about = format!("{} {}", in_words(self.name), meaning(self.schema));
        // The call may have the value in another language.
        let is_translated = |leaf: &Leaf| {
            matches!(&leaf.facts[..], [Fact::Words(text)] if text.is_ascii())
                && members(leaf.schema).next().is_none()
                && !self.turn.script.shows(&leaf.facts[0], self.call.message)
        };
        let is_left = |span: &Range<usize>| {
            let word = &said.text[span.clone()];
            let words = squeeze(word);
            let overlaps = |text: &str| text.contains(&words) || text.chars().count() > 1 && words.contains(text);
            let is_named = |name: &str, schema: &Json| name != self.name && meaning(schema).contains(word);
            !Cue::Nameless.is_in(word)
                && !self.is_used(|fact| matches!(fact, Fact::Words(text) | Fact::Id(text) if overlaps(text)))
                && !self.tool.description.contains(word)
                && !self.tool.properties().any(|(name, schema)| is_named(name, schema))
                && (Cue::Excludes.is_in(&about) || !is_given_up(said, span))
        };
        let span = sorts(&about).flat_map(|sort| captured(sort, &said.text)).find(is_left)?;
        let is_due = is_of_type(self.schema, &["string", "array"])
            && !self.is_passed_in_turn()
            && !Cue::Identifier.is_in(&about)
            && !self.turn.leaves().any(is_translated);
        is_due.then(|| (1, said.words(&span).to_owned()))
    }

    /// People say many numbers. One for this parameter is a bound, or stands by its words, or is in the reasoning too.
    fn is_argument(&self, said: &Passage, number: &Atom) -> bool {
        let clause = crate::reading::passage::clause(&said.text, &number.span);
        Cue::BoundsBefore.is_in(&said.text[..number.span.start])
            || Cue::BoundsAfter.is_in(&said.text[number.span.end..])
            || self.hits(said).iter().any(|hit| clause.contains(&hit.start))
            || self.think.atoms.iter().any(|atom| atom.means(&number.facts[0]))
    }

    /// A number, id, time or quotation that suits the parameter, and that no call takes.
    fn value(&self, said: &Passage) -> Option<Sign> {
        let (meaning, is_text) = (meaning(self.schema), is_of_type(self.schema, &["string"]));
        let is_time = self.name.contains("time") || meaning.contains("hh:mm") || meaning.contains("시각");
        let is_id = Cue::Identifier.is_in(&format!("{} {meaning}", self.name.to_ascii_lowercase()));
        let suits = |atom: &&Atom| match &atom.facts[0] {
            Fact::Number(number) => {
                let bound = |name: &str| element(self.schema)[name].as_f64();
                is_of_type(self.schema, &["integer", "number"])
                    && !["one", "한", "하나"].contains(&&said.text[atom.span.clone()])
                    && self.is_argument(said, atom)
                    && !Cue::Ordinal.is_in(&said.text[atom.span.end..])
                    && bound("maximum").is_none_or(|most| *number <= most)
            }
            Fact::Id(_) => is_text && is_id,
            Fact::Time(_) => is_text && is_time,
            Fact::Words(_) => is_text && !is_id && !is_time,
            _ => false,
        };
        let is_left = |atom: &&Atom| {
            let within =
                |fact: &Fact| matches!(fact, Fact::Words(text) if text.contains(&squeeze(said.words(&atom.span))));
            let in_sentence = self.turn.leaves().any(|leaf| {
                leaf.value.as_str().is_some_and(|text| {
                    squeeze(text).contains(&squeeze(said.words(&atom.span))) && leaf.facts.is_empty()
                })
            });
            !in_sentence && !self.is_used(|fact| atom.means(fact) || within(fact)) && !is_given_up(said, &atom.span)
        };
        let atom = said.atoms.iter().filter(suits).find(is_left)?;
        Some((1 + u8::from(!self.hits(said).is_empty()), said.words(&atom.span).to_owned()))
    }

    /// A year, which is read as a period and not as a number.
    fn year(&self, said: &Passage) -> Option<Sign> {
        let mut phrases = said.phrases.iter().filter(|it| self.name.contains("year") && !it.is_day);
        let phrase = phrases.find(|phrase| {
            let (days, year) = (phrase.meaning(), f64::from(phrase.meaning().start.year()));
            let is_taken = |fact: &Fact| match fact {
                Fact::Number(number) => (number - year).abs() <= 1.0,
                other => matches!(other, Fact::Days(_)),
            };
            days.start.ordinal() == 1
                && days.end.month() == 12
                && !self.is_used(is_taken)
                && !is_given_up(said, &phrase.span)
        })?;
        Some((2, said.words(&phrase.span).to_owned()))
    }

    /// A name for a parameter that takes any text: one that ends in its noun, as 대법원 does in 법원, or one that the
    /// result has under its name, or that the user singles out and the result has.
    fn name_in(&self, said: &Passage) -> Option<Sign> {
        let about = format!("{} {}", in_words(self.name), meaning(self.schema));
        if !is_of_type(self.schema, &["string"]) || self.is_passed_in_turn() || Cue::Wording.is_in(&about) {
            return None;
        }
        let (script, end) = (self.turn.script, self.turn.messages.end);
        let is_left = |span: &Range<usize>| {
            let words = squeeze(&said.text[span.clone()]);
            let overlaps = |text: &str| text.contains(&words) || text.chars().count() > 1 && words.contains(text);
            !self.is_used(|fact| matches!(fact, Fact::Words(text) | Fact::Id(text) if overlaps(text)))
                && !self.tool.description.to_ascii_lowercase().contains(&said.text[span.clone()])
                && !is_given_up(said, span)
        };
        let (words, nouns) = (stems(&said.text), self.own_words());
        let mut names: Vec<String> = Vec::new();
        for noun in nouns.iter().filter(|noun| noun.starts_with(is_hangul) && !Cue::Identifier.is_in(&about)) {
            let compounds = words.iter().filter(|word| {
                word.strip_suffix(noun.as_str()).is_some_and(|it| !it.is_empty() && !Cue::Determiner.is_in(it))
            });
            names.extend(compounds.map(|word| (*word).to_owned()));
            // Of two words, the first is a name only if the assistant takes the two up.
            let pairs = words.windows(2).filter(|pair| pair[1] == noun && !Cue::Determiner.is_in(pair[0]));
            let is_taken_up = |name: &String| {
                let fact = Fact::Words(squeeze(name));
                self.think.has(&fact) || (self.call.message..end).any(|index| script.content(index).has(&fact))
            };
            names.extend(pairs.map(|pair| pair.join(" ")).filter(is_taken_up));
        }
        // In 태광금속 것만 the name may be for this parameter, unless the call has a value whose words are not known.
        let is_plain = |leaf: &Leaf| match leaf.facts.first() {
            Some(Fact::Words(text)) => !text.is_ascii(),
            other => !matches!(other, Some(Fact::Truth(_))),
        };
        if self.call.leaves.iter().all(is_plain) && Cue::Proper.is_in(&about) {
            let described = self.other_words();
            let is_name = |word: &str| {
                word.chars().count() > 2
                    && !Cue::Determiner.is_in(word)
                    && !described.contains(word)
                    && said.find(word).iter().any(|span| {
                        let after = &said.text[span.end..];
                        after.starts_with(' ')
                            && Cue::Singles.is_in(after)
                            && said.atoms.iter().all(|atom| atom.span.end <= span.start || span.end <= atom.span.start)
                    })
            };
            names.extend(
                words.iter().copied().filter(|word| word.starts_with(is_hangul) && is_name(word)).map(str::to_owned),
            );
        }
        let results = self.turn.results(end);
        let own = results.iter().filter(|(call, _)| call.spot == self.call.spot).filter_map(|(_, outcome)| *outcome);
        let cells: Vec<(&String, &Json)> =
            own.flat_map(|outcome| objects(&outcome.json)).flatten().take(CELLS).collect();
        for (field, value) in &cells {
            let Some(text) = value.as_str().filter(|text| text.chars().count() > 1).map(str::to_ascii_lowercase) else {
                continue;
            };
            let is_singled_out = || said.find(&text).iter().any(|span| Cue::Singles.is_in(&said.text[span.end..]));
            let is_in_all = || cells.iter().all(|(name, other)| name != field || other == value);
            if (*field == self.name || is_singled_out() && !Cue::Identifier.is_in(&about)) && is_in_all() {
                names.push(text);
            }
        }
        let span = names.iter().flat_map(|name| said.find(name)).find(is_left)?;
        Some((1, said.words(&span).to_owned()))
    }

    /// One of the description's examples, or the parameter's own noun where the reasoning repeats it.
    fn example(&self, said: &Passage) -> Option<Sign> {
        let is_left = |span: &Range<usize>| {
            let words = squeeze(&said.text[span.clone()]);
            !is_given_up(said, span)
                && !self.is_used(|fact| matches!(fact, Fact::Words(text) | Fact::Id(text) if text.contains(&words)))
        };
        // Another call of the turn may take it in another spelling: 다운타운 as "Downtown".
        let examples = if self.is_passed_in_turn() { Vec::new() } else { examples(self.schema) };
        let example = examples.iter().flat_map(|example| said.find(example)).find(is_left);
        let is_free_text = is_of_type(self.schema, &["string"])
            && ["memo", "note", "reason", "comment", "remark"].iter().any(|word| self.name.contains(word));
        let noun = || {
            self.name
                .split('_')
                .flat_map(glosses)
                .filter(|_| is_free_text)
                .flat_map(|word| said.find(word))
                .find(is_left)
        };
        example.or_else(noun).map(|span| (1, said.words(&span).to_owned()))
    }
}

fn gives_up(said: &Passage, words: &str) -> bool {
    said.find(&words.to_ascii_lowercase()).iter().any(|span| is_given_up(said, span))
}

/// Whether the words next to a value take it back ("not economy", "상세 로그는 빼고"), or show that it is none.
pub fn is_given_up(said: &Passage, span: &Range<usize>) -> bool {
    let clause = crate::reading::passage::clause(&said.text, span);
    let after: String = said.text[span.end..clause.end].split_inclusive(' ').take(4).collect();
    let before = if said.text.contains(is_hangul) { "" } else { &said.text[clause.start..span.start] };
    Cue::Dismisses.is_in(before)
        || Cue::Dismisses.is_in(&after)
        || Cue::Digresses.is_in(&said.text[clause.start..span.start])
        || Cue::Idiom.pattern().find_iter(&said.text).any(|idiom| idiom.end() == span.end)
        || Cue::Resumes.is_in(&said.text[clause.end..])
}
