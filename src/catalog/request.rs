//! How users ask for a tool: its description's verb phrase, cut short, with slots where it speaks of a parameter.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::english::{self, singular};
use super::kinds::Kinds;
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;
use super::{Tool, keys};
use crate::pack::identifier;

/// The most words in a phrase, and the most slots: each doubles the alternatives.
const WORDS: usize = 14;
const SLOTS: usize = 3;
/// In a rewrite, what stands before words that follow the values.
const TAIL: &str = " ~ ";

pub struct Request {
    words: Vec<String>,
    /// The first word, before it was given its synonyms.
    verb: String,
    slots: Vec<Slot>,
    /// Words that follow the values.
    tail: String,
    /// How the assistant says which of two states a flag has chosen.
    state: String,
    /// The description gave no phrase, so the name had to.
    pub from_name: bool,
}

/// Some of the words, and what stands for them once the user gives the value.
struct Slot {
    words: Range<usize>,
    name: String,
    filled: String,
    /// The words make no sense without the value.
    is_needed: bool,
}

/// What the tools of one catalog have in common.
#[derive(Default)]
pub struct Habits {
    /// How many descriptions end in each word.
    endings: FxHashMap<(usize, String), usize>,
    /// The verbs that some tool applies to each noun.
    verbs: FxHashSet<(String, String)>,
}

impl Habits {
    pub fn of(tools: &[&Tool]) -> Self {
        let mut habits = Self::default();
        for Tool { definition, purpose } in tools {
            let last = purpose.described.as_ref().and_then(|words| words.last());
            *habits.endings.entry((definition.source, last.cloned().unwrap_or_default())).or_default() += 1;
            for verb in purpose.described.iter().map(|words| &words[0]).chain([&purpose.verb]) {
                habits.verbs.insert((verb.clone(), purpose.noun().to_owned()));
            }
        }
        habits
    }
}

fn is_boundary(word: Option<&String>) -> bool {
    word.is_none_or(|word| {
        LEXICON.prepositions.has(word) || [",", "and", "or", "that", "which", "line", "ranked"].contains(&word.as_str())
    })
}

impl Request {
    /// With `by_name`, the description is passed over, as it must be where two tools have the same one.
    pub fn new(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds, habits: &Habits, by_name: bool) -> Self {
        let purpose = &tool.purpose;
        let fixed = match purpose.deed {
            Deed::Login => Some("log_in"),
            Deed::Logout => Some("log_out"),
            _ => None,
        };
        let described = described(tool).filter(|_| !by_name);
        let from_name = described.is_none() && fixed.is_none();
        let words = fixed.map(|key| vec![PHRASES.one(key, &[])]).or(described).unwrap_or_else(|| named(tool));
        let (verb, slots, tail, state) = Default::default();
        let mut request = Self { words, verb, slots, tail, state, from_name };
        request.rewrite(tool);
        request.add_articles(tool, parameters);
        parameters.iter_mut().for_each(|parameter| _ = request.take_choice(parameter));
        request.shorten();
        if !from_name && fixed.is_none() && purpose.names_object && request.is_heavy(tool) {
            return Self::new(tool, parameters, kinds, habits, true);
        }
        request.take_pair(parameters, kinds);
        let mut order: Vec<&mut Parameter> = parameters.iter_mut().filter(|known| known.is_spoken()).collect();
        order.sort_by_key(|known| (known.key().is_none(), !known.member.required));
        for parameter in order {
            request.drop_criterion(parameter);
            if request.can_take(parameter) {
                _ = request
                    .take_amount(parameter, kinds)
                    .or_else(|| request.take_code(parameter))
                    .or_else(|| request.take_name(parameter, tool))
                    .or_else(|| request.take_modifier(parameter, kinds))
                    .or_else(|| request.take_mention(parameter, kinds, purpose.deed));
            }
        }
        request.drop_setting(tool, habits);
        request.drop_repeats(tool, parameters, kinds);
        request.verb.clone_from(&request.words[0]);
        request.vary_verb(purpose.noun(), habits);
        request
    }

    fn rewrite(&mut self, tool: &Tool) {
        // A title has capitals that a sentence lacks.
        let is_title =
            self.words.iter().skip(1).filter(|word| word.len() > 3).all(|word| word.starts_with(char::is_uppercase));
        for word in self.words.iter_mut().skip(1).filter(|word| is_title && pattern!("^[A-Z][a-z]*$").is_match(word)) {
            *word = word.to_lowercase();
        }
        // To confirm, the assistant repeats these words, so they then hold no "my".
        let own = PHRASES.own_rewrites.iter().filter(|_| !tool.purpose.confirms);
        let text = own.chain(&PHRASES.rewrites).fold(self.words.join(" "), |text, rewrite| rewrite.apply(text));
        let (text, tail) = text.split_once(TAIL).unwrap_or((&text, ""));
        if !self.words[0].starts_with('[') {
            (self.words, self.tail) = (text.split_whitespace().map(str::to_owned).collect(), tail.to_owned());
        }
    }

    /// A summary leaves out articles, as in "Find pet" and "Get area of circle".
    fn add_articles(&mut self, tool: &Tool, parameters: &[Parameter]) {
        let names_one =
            tool.purpose.writes || parameters.iter().any(|known| known.key().is_some() && known.is_certain());
        for at in (1..self.words.len()).rev() {
            let end = (at..).find(|end| is_boundary(self.words.get(*end))).unwrap_or(at);
            let (first, last) = (&self.words[at], &self.words[end - 1]);
            let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase());
            let lacks_one = end > at
                && self.words[at..end].iter().all(|word| is_word(word) && !LEXICON.determiners.has(word))
                && !["my", "up", "out", "off", "down", "whether", "if", "two", "another", "how", "what", "it"]
                    .contains(&first.as_str())
                && !english::is_plural(last)
                && !english::is_adverb(last)
                && !LEXICON.mass_nouns.has(last);
            let is_object = *last == tool.purpose.noun() || last == "list";
            if lacks_one && (at == 1 || self.words[at - 1] == "of" && self.words[at - 2] != "number") {
                self.words.insert(at, if names_one && is_object || last == "list" { "a" } else { "the" }.to_owned());
            }
        }
    }

    /// Whether the description is too technical to be said, where the name would do.
    fn is_heavy(&self, tool: &Tool) -> bool {
        let words = english::words(&self.words.join(" "));
        let names_object = words.iter().any(|word| tool.purpose.object.contains(&singular(word)));
        words.iter().any(|word| LEXICON.jargon.has(word))
            || self.words.len() > 5 && !names_object
            || self.words.len() > 7 && self.slots.is_empty() && words.iter().any(|word| word == "and")
    }

    fn can_take(&self, parameter: &Parameter) -> bool {
        let name = parameter.name();
        self.slots.len() < SLOTS
            && identifier(name) == name
            && name.is_ascii()
            && name != "details"
            && self.slots.iter().all(|slot| !slot.filled.contains(&format!("{{{{ {name} }}}}")))
            && !["boolean", "object"].contains(&parameter.ty.as_str())
    }

    /// Has a value stand for some of the words, unless another does.
    fn fill(&mut self, words: Range<usize>, parameter: &mut Parameter, filled: String) -> Option<()> {
        self.slots.iter().all(|slot| slot.words.end <= words.start || words.end <= slot.words.start).then_some(())?;
        if !parameter.member.required {
            parameter.insist();
        }
        self.slots.push(Slot { words, name: parameter.name().to_owned(), filled, is_needed: false });
        Some(())
    }

    /// "Two files" are the first and the second.
    fn take_pair(&mut self, parameters: &mut [Parameter], kinds: &Kinds) -> Option<()> {
        let at = self.words.iter().position(|word| word == "two")?;
        let noun = singular(self.words.get(at + 1)?);
        let is_one = |known: &&mut Parameter| {
            let is_record = known.key().is_some_and(|key| kinds.keys.all[key].noun == noun);
            (is_record || noun == "number" && ["integer", "number"].contains(&known.ty.as_str()))
                && known.member.required
                && !known.typed.list
                && self.can_take(known)
        };
        let mut pair: Vec<&mut Parameter> = parameters.iter_mut().filter(is_one).collect();
        let [first, second] = &mut pair[..] else { return None };
        let filled = PHRASES.one("slot_of_pair", &[("first", first.name()), ("second", second.name())]);
        first.insist();
        second.insist();
        self.fill(at..at + 2, first, filled)
    }

    /// "Funds" and "the specified amount" are a sum of money.
    fn take_amount(&mut self, parameter: &mut Parameter, kinds: &Kinds) -> Option<()> {
        (parameter.label == "amount" && parameter.member.required && kinds.all[&parameter.typed.kind].is_money())
            .then_some(())?;
        let is_sum = |at: &usize| ["funds", "money", "amount"].contains(&self.words[*at].as_str());
        let end = (1..self.words.len()).find(is_sum).filter(|at| is_boundary(self.words.get(at + 1)))?;
        let is_empty = |word: &String| LEXICON.determiners.has(word) || LEXICON.fillers.has(word);
        let start = end - self.words[1..end].iter().rev().take_while(|word| is_empty(word)).count();
        (start == 1 || is_boundary(self.words.get(start - 1))).then_some(())?;
        self.fill(start..end + 1, parameter, PHRASES.one("slot_of_id", &[("slot", parameter.name())]))
    }

    /// "C++ code" is followed by the code itself.
    fn take_code(&mut self, parameter: &mut Parameter) -> Option<()> {
        (parameter.typed.kind.starts_with("code") && parameter.member.required && !parameter.typed.list)
            .then_some(())?;
        let end = (1..).find(|at| is_boundary(self.words.get(*at))).filter(|end| self.words[end - 1] == "code")?;
        let words = self.words[1..end].iter().map(String::as_str).filter(|word| !LEXICON.determiners.has(word));
        let noun = words.collect::<Vec<_>>().join(" ");
        self.fill(1..end, parameter, PHRASES.one("slot_of_value", &[("noun", &noun), ("slot", parameter.name())]))
    }

    /// What is made has its name right after it.
    fn take_name(&mut self, parameter: &mut Parameter, tool: &Tool) -> Option<()> {
        let (noun, label) = (tool.purpose.noun(), parameter.label.as_str());
        let is_name = label == "name" || label.strip_suffix(" name") == Some(noun);
        (tool.purpose.deed == Deed::Create
            && is_name
            && parameter.is_certain()
            && parameter.key().is_none()
            && !parameter.typed.list)
            .then_some(())?;
        let at = (2..self.words.len()).find(|at| self.words[*at] == noun && is_boundary(self.words.get(at + 1)))?;
        self.fill(at..at + 1, parameter, PHRASES.one("slot_of_name", &[("noun", noun), ("slot", parameter.name())]))
    }

    /// An order's type stands before "order", and an emoji's name before "emoji reaction".
    fn take_modifier(&mut self, parameter: &mut Parameter, kinds: &Kinds) -> Option<()> {
        let (noun, what) = parameter.label.rsplit_once(' ')?;
        let at = (2..self.words.len())
            .find(|at| self.words[*at] == noun && ["a", "an"].contains(&self.words[at - 1].as_str()))?;
        let suits = match what {
            "type" => kinds.all[&parameter.typed.kind].is_listed() && parameter.ty == "text",
            "name" => !is_boundary(self.words.get(at + 1)),
            _ => false,
        };
        (suits && parameter.member.required && !parameter.typed.list && parameter.key().is_none()).then_some(())?;
        let filled = PHRASES.one("slot_of_modifier", &[("noun", noun), ("slot", parameter.name())]);
        self.fill(at..at + 1, parameter, filled)
    }

    /// "As CSV or JSON" names the values of a parameter, one of which the user then has to choose.
    fn take_choice(&mut self, parameter: &mut Parameter) -> Option<()> {
        let shape = &parameter.member.shape;
        let values =
            shape.values.iter().filter_map(|value| value.as_str()).chain(shape.meanings.iter().map(String::as_str));
        let values: Vec<String> = values.map(str::to_lowercase).collect();
        let places = || (1..self.words.len()).filter(|at| values.contains(&self.words[*at].to_lowercase()));
        let is_free = self.slots.is_empty() && parameter.is_spoken();
        if parameter.ty == "boolean" && is_free {
            let at = self.words.windows(4).position(|four| {
                four[0] == "as" && four[2] == "or" && [&four[1], &four[3]].contains(&&parameter.label)
            })?;
            let other = &self.words[if self.words[at + 1] == parameter.label { at + 3 } else { at + 1 }];
            let phrase = |state: &str| serde_json::json!({"after": PHRASES.say("as_state", &[("label", state)])});
            parameter.words.set("after", PHRASES.say("as_state", &[("label", &parameter.label)]));
            parameter.words.set("when", serde_json::json!({"false": phrase(other)}));
            let blanks = [("slot", parameter.name()), ("label", &parameter.label), ("other", other)];
            self.state = PHRASES.one("in_state", &blanks);
            self.words.truncate(at);
        } else {
            let (first, last) = (places().next()?, places().next_back()?);
            (is_free
                && first < last
                && last - first <= 3 * values.len()
                && identifier(parameter.name()) == parameter.name())
            .then_some(())?;
            let filled = format!("{{{{ {} }}}}", parameter.name());
            self.words.splice(first..=last, [parameter.label.clone()]);
            self.slots.push(Slot {
                words: first..first + 1,
                name: parameter.name().to_owned(),
                filled,
                is_needed: true,
            });
        }
        parameter.insist();
        Some(())
    }

    /// Keeps the first clause, which is the request, and drops what the description goes on to explain.
    fn shorten(&mut self) {
        let words = &self.words;
        let starts_clause = |at: usize| {
            let next = words.get(at + 1).map(String::as_str).unwrap_or_default();
            let next_is_verb = english::verb(next).is_some() && !LEXICON.noun_like_verbs.has(&singular(next));
            match words[at].as_str() {
                "and" | "or" => {
                    at > 2
                        && (next_is_verb
                            || words.get(at + 2).is_some_and(|word| word == "it")
                            || ["optionally", "then", "the", "it"].contains(&next))
                }
                "," | "-" | "—" | "–" | "so" | "such" | "including" | "via" | "using" | "based" | "given" | "if"
                | "when" | "where" | "e.g" => {
                    at > 1 && !(words[at] == "given" && LEXICON.determiners.has(&words[at - 1]))
                }
                "by" => next.ends_with("ing"),
                "ranked" | "sorted" | "ordered" => next == "by",
                _ => words[at - 1].ends_with([':', ';']),
            }
        };
        let mut end = (1..words.len()).find(|at| starts_clause(*at)).unwrap_or(words.len());
        if end > WORDS {
            end = (3..=WORDS).rev().find(|at| is_boundary(words.get(*at))).unwrap_or(WORDS);
        }
        self.cut(end);
    }

    fn cut(&mut self, end: usize) {
        self.words.truncate(end.max(self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(1)));
        let dangles = |word: &String| {
            is_boundary(Some(word)) && word != "line" || LEXICON.determiners.has(word) && word != "another"
        };
        while self.words.len() > 2 && self.words.last().is_some_and(dangles) {
            self.words.pop();
        }
        if let Some(last) = self.words.last_mut() {
            last.truncate(last.trim_end_matches([':', ';']).len());
        }
    }

    /// "By status" is said by giving the status.
    fn drop_criterion(&mut self, parameter: &mut Parameter) {
        let Some(by) = self.words.iter().rposition(|word| word == "by") else { return };
        let criterion: Vec<String> =
            english::words(&self.words[by + 1..].join(" ")).iter().map(|word| singular(word)).collect();
        let own: Vec<String> = english::words(parameter.name()).iter().map(|word| singular(word)).collect();
        let is_id = parameter.key().is_some()
            && criterion.last().is_some_and(|last| ["id", "identifier", "name"].contains(&last.as_str()));
        if criterion.len() <= 3
            && (is_id || criterion.last() == own.last())
            && self.slots.iter().all(|slot| slot.words.end <= by)
        {
            if !parameter.member.required {
                parameter.insist();
            }
            self.cut(by);
        }
    }

    /// "A ticket" is the one that the user names, and "the given sector" is a value that they give.
    fn take_mention(&mut self, parameter: &mut Parameter, kinds: &Kinds, deed: Deed) -> Option<()> {
        parameter.typed.new_key.is_none().then_some(())?;
        let record = parameter.key().map(|key| &kinds.keys.all[key]);
        let label = parameter.label.to_lowercase();
        let is_target = label.starts_with("destination ");
        let called = label.trim_start_matches("destination ").trim_end_matches(" name");
        let noun = record.map_or_else(|| singular(called), |key| key.noun.clone());
        // "The parent ticket" is not the ticket that the description speaks of.
        let is_plain = |key: &keys::Key| {
            english::words(parameter.name()).iter().map(|word| singular(word)).all(|word| {
                key.noun.contains(&word)
                    || key.form.contains(&word)
                    || word == "source"
                    || self.words.windows(2).any(|two| two[0] == word && two[1] == key.noun)
            })
        };
        record.is_none_or(is_plain).then_some(())?;
        let (words, length) = (&self.words, noun.split(' ').count());
        let mentions = |end: &usize| {
            let said = english::words(&words[end - length..*end].join(" ")).join(" ");
            let is_whole = is_boundary(words.get(*end)) || ["is", "has", "can"].contains(&words[*end].as_str());
            singular(&said) == noun && (parameter.typed.list || said == noun) && is_whole
        };
        let end = (length + 1..=words.len()).find(mentions)?;
        let is_modifier = |at: &usize| {
            LEXICON.fillers.has(&words[*at])
                || record.is_some() && end - length - at <= 2 && !is_boundary(words.get(*at))
        };
        // "Add labels" are those that the user gives.
        let is_batch = end == 2 && parameter.typed.list && matches!(deed, Deed::Create | Deed::Update | Deed::Delete);
        let article = (1..end - length).rev().find(|at| LEXICON.determiners.has(&words[*at]) || !is_modifier(at));
        let start = match article {
            Some(at) if LEXICON.determiners.has(&words[at]) => at,
            Some(at) if record.is_some() && is_boundary(words.get(at)) => at + 1,
            None if record.is_some() || end == 2 && (is_batch || kinds.all[&parameter.typed.kind].is_free()) => 1,
            _ => return None,
        };
        let is_given = words[start..end]
            .iter()
            .any(|word| ["given", "specified", "provided", "supplied"].contains(&word.as_str()));
        let is_made = start == 1 && end > 2 && deed == Deed::Create && record.is_none()
            || words[start..end].iter().any(|word| word == "new");
        let is_meant = match words[start].as_str() {
            "all" | "any" | "each" => false,
            "another" => is_target,
            "a" | "an" => true,
            _ => is_given || is_batch || parameter.member.required && (record.is_some() || end == 2),
        };
        (is_meant && !is_made).then_some(())?;
        let end = if words.get(end).is_some_and(|word| word == "or") && is_boundary(words.get(end + 2)) {
            words.len().min(end + 2)
        } else {
            end
        };
        let phrase = match record {
            Some(_) => "slot_of_id",
            None if LEXICON.labels.postposed.matches(called) && !parameter.typed.list => "slot_of_place",
            None => "slot_of_value",
        };
        let filled = PHRASES.one(phrase, &[("noun", called), ("slot", parameter.name())]);
        self.fill(start..end, parameter, filled)
    }

    /// Drops the last words where they only speak of a value that has a phrase of its own: "within a date range".
    fn drop_repeats(&mut self, tool: &Tool, parameters: &[Parameter], kinds: &Kinds) {
        let noun_of = |known: &Parameter| match known.key() {
            Some(key) => kinds.keys.all[key].noun.clone(),
            None => singular(known.label.trim_end_matches(" name").rsplit(' ').next().unwrap_or_default()),
        };
        let after_slots = self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(0).max(2);
        let head = |words: &[String], at: usize| {
            let phrase = words[at + 1..].iter().take_while(|word| !is_boundary(Some(word)));
            phrase.filter(|word| !["range", "ID", "id"].contains(&word.as_str())).last().map(|word| singular(word))
        };
        let is_named = |at: &usize| {
            let is_slot = |known: &Parameter| self.slots.iter().any(|slot| slot.name == known.name());
            let mut others =
                parameters.iter().filter(|known| known.is_spoken() && known.ty != "boolean" && !is_slot(known));
            let head = head(&self.words, *at).filter(|head| head != tool.purpose.noun());
            LEXICON.prepositions.has(&self.words[*at])
                && self.words[*at] != "of"
                && others.any(|known| Some(noun_of(known)) == head)
        };
        if let Some(at) = (after_slots..self.words.len()).find(is_named) {
            self.cut(at);
        }
        if self.words.len() > after_slots + 2
            && self.words[self.words.len() - 3..][..2] == ["that", "are"]
            && parameters.iter().any(|known| LEXICON.labels.query.matches(&known.label))
        {
            self.cut(self.words.len() - 3);
        }
        // Values come in phrases that open with "with" too.
        let with = (after_slots..self.words.len()).find(|at| self.words[*at] == "with");
        if let Some(at) = with.filter(|_| self.tail.is_empty() && parameters.iter().any(Parameter::is_spoken)) {
            let is_bound = self.words[at - 1].ends_with("ed");
            let at = at - usize::from(is_bound && at > after_slots);
            if tool.purpose.named.iter().any(|word| word == "with") && !is_bound {
                self.tail = PHRASES.one("tail_with", &[("words", &self.words[at + 1..].join(" "))]);
            }
            self.cut(at);
        }
        // What no request names is the one at hand.
        let is_alone = parameters.iter().all(|known| !known.is_spoken() || known.ty == "boolean");
        for at in 1..self.words.len() {
            let head = head(&self.words, at);
            let is_fact = parameters.iter().any(|known| known.has("context") && Some(noun_of(known)) == head);
            if ["a", "an"].contains(&self.words[at].as_str()) && (is_fact || is_alone && at > 1 && !tool.purpose.writes)
            {
                self.words[at] = "the".to_owned();
            }
        }
    }

    /// "In the store" says nothing where many tools end so, and the request is already about one thing.
    fn drop_setting(&mut self, tool: &Tool, habits: &Habits) {
        let last = self.words.last().cloned().unwrap_or_default();
        let is_common = habits.endings.get(&(tool.definition.source, last)).is_some_and(|count| *count >= 3);
        let after_slots = self.slots.iter().map(|slot| slot.words.end).max().unwrap_or(usize::MAX);
        let start = self.words.iter().rposition(|word| ["in", "at", "from"].contains(&word.as_str()));
        if let Some(start) = start.filter(|start| {
            is_common && *start >= after_slots && self.words.len() - start <= 4 && !tool.purpose.elsewhere
        }) {
            self.cut(start);
        }
    }

    /// Other verbs of the same meaning, but none that another tool uses for this noun.
    fn vary_verb(&mut self, noun: &str, habits: &Habits) {
        let Some(verbs) = PHRASES.synonyms.iter().find(|verbs| verbs[0].split(' ').any(|verb| verb == self.words[0]))
        else {
            return;
        };
        let is_phrasal = self
            .words
            .get(1)
            .is_some_and(|next| LEXICON.prepositions.has(next) || ["and", "or", "up", "out"].contains(&next.as_str()));
        let is_unused =
            |verb: &&String| **verb == self.words[0] || !habits.verbs.contains(&(verb.to_string(), noun.to_owned()));
        let unused: Vec<&str> = verbs[1..].iter().filter(is_unused).map(String::as_str).collect();
        if unused.len() > 1 && !is_phrasal {
            self.words[0] = format!("[{}]", unused.join("|"));
        }
    }

    /// The phrase with the slots that `is_filled` chooses by their place.
    fn text(&self, is_filled: impl Fn(usize) -> bool) -> String {
        let mut words = Vec::new();
        for (at, word) in self.words.iter().enumerate() {
            let slot = self.slots.iter().enumerate().find(|(_, slot)| slot.words.contains(&at));
            // "With a resolution" says nothing until the user gives one.
            let is_idle = |(place, slot): (usize, &Slot)| {
                !is_filled(place) && self.words[slot.words.start - 1] == "with" && slot.words.end == self.words.len()
            };
            let next = self.slots.iter().enumerate().find(|(_, slot)| slot.words.start == at + 1);
            match slot {
                _ if slot.or(next).is_some_and(is_idle) => {}
                Some((place, slot)) if is_filled(place) => {
                    words.extend((at == slot.words.start).then_some(slot.filled.as_str()))
                }
                _ if ["given", "specified", "provided", "specific", "single", "particular", "existing"]
                    .contains(&word.as_str()) => {}
                _ if ["a", "an"].contains(&word.as_str()) => words.push("a(n)"),
                Some((_, slot))
                    if word == "the"
                        && at == slot.words.start
                        && !english::is_plural(&self.words[slot.words.end - 1]) =>
                {
                    words.push("a(n)")
                }
                _ => words.push(word),
            }
        }
        let tail = (!self.tail.is_empty()).then(|| PHRASES.one("tail", &[("words", &self.tail)]));
        words.into_iter().chain(tail.as_deref()).collect::<Vec<_>>().join(" ").replace(" ,", ",")
    }

    /// One alternative for each choice of slots that may be on hand.
    pub fn alternatives(&self) -> Vec<String> {
        let choices = (0..1usize << self.slots.len()).rev();
        let alternative = |filled: usize| {
            let empty = self.slots.iter().enumerate().filter(|(place, _)| filled >> place & 1 == 0);
            let tags: String = empty.map(|(_, slot)| format!("@!{} ", slot.name)).collect();
            tags + &self.text(|place| filled >> place & 1 == 1)
        };
        choices.map(alternative).collect()
    }

    /// The phrase as the assistant reports it, as in "closed {{ ticket_id }}", unless it speaks as the user.
    pub fn in_the_past(&self) -> Option<String> {
        let (verb, text) = (english::verb(&self.verb)?, self.text(|_| true));
        let rest = text.strip_prefix(&self.words[0])?.split(" {{ details }}").next()?;
        // The user has said which email it is, so "a reply to an email" would sound as if nobody knew.
        let rest = pattern!(r" (?:to|for|from|in|on) a\(n\) [^{]*$").replace(rest, "");
        let verb = match LEXICON.verbs.get(&verb) {
            Some(Deed::Get) if !rest.starts_with(" up ") => PHRASES.one("got", &[]),
            _ => english::participle(&verb),
        };
        let is_unfit = pattern!(r"\b(I|my|me|whether|if)\b|^ (or|and) ").is_match(&rest);
        (!is_unfit).then(|| format!("{verb}{rest} {}", self.state).trim_end().to_owned())
    }

    /// The phrase with no slot and no choice, for telling two tools apart.
    pub fn plain(&self) -> String {
        let text = self.text(|_| false);
        let text = pattern!(r"\[([^|\]]*)[^\]]*\]").replace_all(&text, "$1");
        let needed = self.slots.iter().find(|slot| slot.is_needed).map(|slot| self.words[slot.words.start].as_str());
        needed.map_or(text.to_string(), |label| text.replacen(label, &format!("some {label}"), 1))
    }
}

/// The description's phrase, with one verb, and with the name's where the description's would suit another tool.
fn described(tool: &Tool) -> Option<Vec<String>> {
    let (purpose, mut words) = (&tool.purpose, tool.purpose.described.clone()?);
    let second = 2 + usize::from(words.get(2).is_some_and(|word| english::is_adverb(word)));
    if words[1] == "and" && words.len() > second + 1 && english::verb(&words[second]).is_some() {
        words.drain(if words[second] == purpose.verb { 0..second } else { 1..second + 1 });
    }
    let only_gets = LEXICON.verbs.get(&words[0]) == Some(&Deed::Get) && words[0] != "look";
    let finds_one = words[0] == "find" && purpose.verb == "get";
    if purpose.names_verb && only_gets && (purpose.deed == Deed::Prepare || purpose.verb == "search") || finds_one {
        words[0].clone_from(&purpose.verb);
    }
    Some(words)
}

/// The name as a phrase: `add_item_to_cart` is "add item to the cart".
fn named(tool: &Tool) -> Vec<String> {
    let mut words: Vec<String> = tool.purpose.named.iter().map(|word| english::spelled(word).to_owned()).collect();
    for at in (2..words.len()).rev() {
        let opens = LEXICON.prepositions.has(&words[at - 1]) && !["by", "of"].contains(&words[at - 1].as_str());
        if opens && !LEXICON.prepositions.has(&words[at]) && !LEXICON.determiners.has(&words[at]) {
            words.insert(at, "the".to_owned());
        }
    }
    words
}
