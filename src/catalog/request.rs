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
const SLOTS: usize = 2;

pub struct Request {
    words: Vec<String>,
    slots: Vec<Slot>,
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
        LEXICON.prepositions.has(word) || [",", "and", "or", "that", "which", "line"].contains(&word.as_str())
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
        let described = purpose.described.clone().filter(|_| !by_name);
        let from_name = described.is_none() && fixed.is_none();
        let words = fixed.map(|key| vec![PHRASES.one(key, &[])]).or(described).unwrap_or_else(|| named(tool));
        let mut request = Self { words, slots: Vec::new(), from_name };
        request.plain_words();
        parameters.iter_mut().for_each(|parameter| _ = request.take_choice(parameter));
        request.shorten();
        let mut order: Vec<&mut Parameter> = parameters.iter_mut().filter(|known| known.is_spoken()).collect();
        order.sort_by_key(|known| (known.key().is_none(), !known.member.required));
        for parameter in order {
            request.drop_criterion(parameter);
            request.take_mention(parameter, kinds, purpose.deed);
        }
        request.drop_setting(tool, habits);
        request.vary_verb(purpose.noun(), habits);
        request
    }

    /// The assistant repeats these words, so they hold no "you" or "my".
    fn plain_words(&mut self) {
        let text = pattern!(r" of any \w+| from one \w+ to another|\byou\b(?: have)? ?")
            .replace_all(&self.words.join(" "), "")
            .into_owned();
        let text = pattern!(r"\b(?:your|my|its|their)\b").replace_all(&text, "the");
        self.words = text.split_whitespace().map(str::to_owned).collect();
        // A title has capitals that a sentence lacks.
        let is_title =
            self.words.iter().skip(1).filter(|word| word.len() > 3).all(|word| word.starts_with(char::is_uppercase));
        for word in self.words.iter_mut().skip(1).filter(|word| is_title && pattern!("^[A-Z][a-z]*$").is_match(word)) {
            *word = word.to_lowercase();
        }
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
                "and" | "or" => at > 2 && (next_is_verb || ["optionally", "then", "the", "it"].contains(&next)),
                "," | "-" | "—" | "–" | "so" | "such" | "including" | "via" | "using" | "based" | "given" | "if"
                | "when" | "where" | "e.g" => {
                    at > 1 && !(words[at] == "given" && LEXICON.determiners.has(&words[at - 1]))
                }
                "by" => next.ends_with("ing"),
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
        let dangles = |word: &String| is_boundary(Some(word)) && word != "line" || LEXICON.determiners.has(word);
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
        let name = identifier(parameter.name()).to_string();
        let is_usable =
            name == parameter.name() && name != "details" && self.slots.iter().all(|slot| slot.name != name);
        (self.slots.len() < SLOTS
            && is_usable
            && !["boolean", "object"].contains(&parameter.ty.as_str())
            && parameter.typed.new_key.is_none())
        .then_some(())?;
        let record = parameter.key().map(|key| &kinds.keys.all[key]);
        let label = parameter.label.to_lowercase();
        let noun = record.map_or_else(|| singular(label.trim_end_matches(" name")), |key| key.noun.clone());
        // "The parent ticket" is not the ticket that the description speaks of.
        let is_plain = |key: &keys::Key| {
            label
                .split(' ')
                .map(singular)
                .all(|word| key.noun.contains(&word) || key.form.contains(&word) || word == "source")
        };
        record.is_none_or(is_plain).then_some(())?;
        let (words, length) = (&self.words, noun.split(' ').count());
        let mentions = |end: &usize| {
            let said = english::words(&words[end - length..*end].join(" ")).join(" ");
            singular(&said) == noun && (parameter.typed.list || said == noun) && is_boundary(words.get(*end))
        };
        let end = (length + 1..=words.len()).find(mentions)?;
        let is_modifier = |at: &usize| {
            LEXICON.fillers.has(&words[*at])
                || record.is_some() && end - length - at <= 2 && !is_boundary(words.get(*at))
        };
        let article = (1..end - length).rev().find(|at| LEXICON.determiners.has(&words[*at]) || !is_modifier(at));
        let start = match article {
            Some(at) if LEXICON.determiners.has(&words[at]) => at,
            Some(at) if record.is_some() && is_boundary(words.get(at)) => at + 1,
            None if record.is_some() => 1,
            _ => return None,
        };
        let is_given = words[start..end]
            .iter()
            .any(|word| ["given", "specified", "provided", "supplied"].contains(&word.as_str()));
        let is_made = start == 1 && deed == Deed::Create && record.is_none()
            || words[start..end].iter().any(|word| word == "new");
        let is_meant =
            is_given || ["a", "an"].contains(&words[start].as_str()) || record.is_some() && parameter.member.required;
        let is_free = self.slots.iter().all(|slot| slot.words.end <= start || end <= slot.words.start);
        (is_meant && is_free && !is_made && !["all", "any", "each"].contains(&words[start].as_str())).then_some(())?;
        let end = if words.get(end).is_some_and(|word| word == "or") && is_boundary(words.get(end + 2)) {
            words.len().min(end + 2)
        } else {
            end
        };
        let phrase = if record.is_some() { "slot_of_id" } else { "slot_of_value" };
        let filled = PHRASES.one(phrase, &[("noun", label.trim_end_matches(" name")), ("slot", &name)]);
        if !parameter.member.required {
            parameter.insist();
        }
        self.slots.push(Slot { words: start..end, name, filled, is_needed: false });
        Some(())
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
            match slot {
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
        words.join(" ").replace(" ,", ",")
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

    /// The phrase with no slot and no choice, for telling two tools apart and for naming a request.
    pub fn plain(&self) -> String {
        let text = self.text(|_| false);
        let text = pattern!(r"\[([^|\]]*)[^\]]*\]").replace_all(&text, "$1");
        let needed = self.slots.iter().find(|slot| slot.is_needed).map(|slot| self.words[slot.words.start].as_str());
        needed.map_or(text.to_string(), |label| text.replacen(label, &format!("some {label}"), 1))
    }
}

/// The name as a phrase: `get_order_status` is "get the order status".
fn named(tool: &Tool) -> Vec<String> {
    let (purpose, mut words) = (&tool.purpose, tool.purpose.named.clone());
    let is_counted = matches!(purpose.deed, Deed::Create | Deed::Update | Deed::Finish | Deed::Delete | Deed::Act)
        && !purpose.plural;
    let is_record = purpose.deed == Deed::Get
        && words.last().is_some_and(|last| last == purpose.noun())
        && tool
            .definition
            .input
            .members
            .iter()
            .any(|member| member.required && english::label(&member.name).ends_with("ID"));
    for at in (1..words.len()).rev() {
        let opens = at == 1 || LEXICON.prepositions.has(&words[at - 1]) && words[at - 1] != "by";
        if opens
            && !LEXICON.prepositions.has(&words[at])
            && !LEXICON.determiners.has(&words[at])
            && !(at == 1 && purpose.plural)
        {
            words.insert(at, if at == 1 && (is_counted || is_record) { "a" } else { "the" }.to_owned());
        }
    }
    words
}
