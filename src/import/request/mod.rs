//! How users ask for a tool: its description's verb phrase, cut short, with slots where it speaks of a parameter.

mod slots;
mod trim;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::english::{self, singular};
use super::kinds::Kinds;
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;

/// In a rewrite, what stands before words that tell how a tool works.
const TAIL: &str = " ~ ";

pub struct Request {
    words: Vec<String>,
    /// The first word, before it was given its synonyms.
    verb: String,
    slots: Vec<Slot>,
    /// Words that tell it from another tool by how it works, as "using form data" does.
    tail: String,
    /// The phrases that give a person's name and an address.
    address: String,
    /// How the assistant says which of two states a flag has chosen.
    state: String,
    /// The description gave no phrase, so the name had to.
    pub from_name: bool,
    /// It changes something, so its "return" is no "get".
    is_write: bool,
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
        for Tool { definition, purpose, .. } in tools {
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
        let (verb, slots, tail, address, state) = Default::default();
        let mut request = Self { words, verb, slots, tail, address, state, from_name, is_write: purpose.writes };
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
                    .or_else(|| request.take_adjective(parameter, tool, kinds))
                    .or_else(|| request.take_mention(parameter, kinds, purpose.deed));
            }
        }
        request.drop_setting(tool, habits);
        request.drop_repeats(tool, parameters, kinds);
        request.take_person(parameters, kinds, purpose.deed);
        request.take_address(parameters, kinds, purpose.deed);
        request.verb.clone_from(&request.words[0]);
        request.vary_verb(purpose.noun(), habits);
        request
    }

    fn rewrite(&mut self, tool: &Tool) {
        // A title has capitals that a sentence lacks.
        let is_title =
            self.words.iter().skip(1).filter(|word| word.len() > 3).all(|word| word.starts_with(char::is_uppercase));
        let is_common = |word: &str| is_title || singular(&word.to_lowercase()) == tool.purpose.noun();
        for word in
            self.words.iter_mut().skip(1).filter(|word| is_common(word) && pattern!("^[A-Z][a-z]*$").is_match(word))
        {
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
        let is_phrasal = is_phrasal || self.is_write && self.words[0] == "return";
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
        words.extend(self.is_technical().then_some(self.tail.as_str()));
        words.join(" ").replace(" ,", ",")
    }

    /// Whether only words that no user would say tell it from a request for another tool.
    pub fn is_technical(&self) -> bool {
        !self.tail.is_empty()
    }

    /// A first and a last name are said as one.
    fn take_person(&mut self, parameters: &mut [Parameter], kinds: &Kinds, deed: Deed) -> Option<()> {
        let part = |stock: &str| {
            parameters.iter().position(|known| {
                kinds.all[&known.typed.kind].stock == stock
                    && known.member.required
                    && !known.typed.list
                    && self.can_take(known)
            })
        };
        let parts = [part("first_name")?, part("last_name").filter(|_| deed != Deed::Update)?];
        parts.iter().for_each(|at| parameters[*at].insist());
        let [first, last] = parts.map(|at| parameters[at].name());
        self.address = PHRASES.one("for_person", &[("first", first), ("last", last)]);
        Some(())
    }

    /// An address that a tool requires part by part is said in one go.
    fn take_address(&mut self, parameters: &mut [Parameter], kinds: &Kinds, deed: Deed) -> Option<()> {
        let stock = |known: &Parameter| kinds.all[&known.typed.kind].stock.split('_').next().unwrap_or_default();
        let is_part = |known: &Parameter| known.member.required && !known.typed.list && self.can_take(known);
        let sole = |part: &str| {
            let mut places =
                (0..parameters.len()).filter(|at| is_part(&parameters[*at]) && stock(&parameters[*at]) == part);
            places.next().filter(|_| places.next().is_none())
        };
        let parts = ["street", "unit", "city", "state", "postal", "us"].map(sole);
        parts[0].and(parts[2])?;
        let mut said = Vec::new();
        for at in parts.into_iter().flatten() {
            parameters[at].insist();
            said.push(format!("{{{{ {} }}}}", parameters[at].name()));
        }
        let is_new = deed == Deed::Update && self.words.iter().any(|word| word == "address");
        self.address +=
            &PHRASES.one(if is_new { "to_address" } else { "with_address" }, &[("value", &said.join(", "))]);
        Some(())
    }

    /// One alternative for each choice of slots that may be on hand.
    pub fn alternatives(&self) -> Vec<String> {
        let choices = (0..1usize << self.slots.len()).rev();
        let alternative = |filled: usize| {
            let empty = self.slots.iter().enumerate().filter(|(place, _)| filled >> place & 1 == 0);
            let tags: String = empty.map(|(_, slot)| format!("@!{} ", slot.name)).collect();
            tags + &self.text(|place| filled >> place & 1 == 1) + &self.address
        };
        choices.map(alternative).collect()
    }

    /// The phrase as the assistant reports it, as in "closed {{ ticket_id }}", unless it speaks as the user.
    pub fn in_the_past(&self) -> Option<String> {
        let (verb, text) = (english::verb(&self.verb)?, self.text(|_| true));
        let rest = text.strip_prefix(&self.words[0])?.trim_end_matches(&self.tail).trim_end();
        // The user has said which email it is, so "a reply to an email" would sound as if nobody knew.
        let rest = pattern!(r" (?:to|for|from|in|on) a\(n\) [^{]*$").replace(rest, "");
        let verb = match LEXICON.verbs.get(&verb) {
            Some(Deed::Get) if !rest.starts_with(" up ") && !self.is_write => PHRASES.one("got", &[]),
            _ => english::participle(&verb),
        };
        let rest = english::said_back(&rest);
        let is_unfit = pattern!(r"\b(I|me|whether|if)\b|^ (or|and) ").is_match(&rest);
        (!is_unfit).then(|| format!("{verb}{rest}{} {}", self.address, self.state).trim_end().to_owned())
    }

    /// What a tool is for, as the assistant puts it to itself. It keeps the words that values would stand for.
    pub fn purpose(tool: &Tool, kinds: &Kinds, habits: &Habits) -> Option<String> {
        let mut request = Self::new(tool, &mut [], kinds, habits, false);
        (!request.from_name || tool.purpose.is_sayable).then_some(())?;
        request.words[0].clone_from(&request.verb);
        let text = PHRASES.purpose_rewrites.iter().fold(request.plain(), |text, rewrite| rewrite.apply(text));
        let article = |found: &regex::Captures| english::with_article(&found[1]);
        Some(pattern!(r"a\(n\) (\S+)").replace_all(&text, article).into_owned())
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
