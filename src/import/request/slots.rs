//! Which words of a request a parameter's value stands for.

use std::ops::Range;

use super::{Request, Slot, is_boundary};
use crate::engine::pack::identifier;
use crate::import::english::{self, singular};
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON, PHRASES};
use crate::import::parameters::Parameter;
use crate::import::{Tool, keys};

/// The most slots in a phrase: each doubles the alternatives.
const SLOTS: usize = 3;

impl Request {
    pub(super) fn can_take(&self, parameter: &Parameter) -> bool {
        let name = parameter.name();
        self.slots.len() < SLOTS
            && identifier(name) == name
            && name.is_ascii()
            && name != "details"
            && self.slots.iter().all(|slot| !slot.filled.contains(&format!("{{{{ {name} }}}}")))
            && parameter.member.shape.single().evidence().phrases.is_empty()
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
    pub(super) fn take_pair(&mut self, parameters: &mut [Parameter], kinds: &Kinds) -> Option<()> {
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
    pub(super) fn take_amount(&mut self, parameter: &mut Parameter, kinds: &Kinds) -> Option<()> {
        (parameter.label == "amount" && parameter.member.required && kinds.all[&parameter.typed.kind].is_money)
            .then_some(())?;
        let is_sum = |at: &usize| ["funds", "money", "amount"].contains(&self.words[*at].as_str());
        let end = (1..self.words.len()).find(is_sum).filter(|at| is_boundary(self.words.get(at + 1)))?;
        let is_empty = |word: &String| LEXICON.determiners.has(word) || LEXICON.fillers.has(word);
        let start = end - self.words[1..end].iter().rev().take_while(|word| is_empty(word)).count();
        (start == 1 || is_boundary(self.words.get(start - 1))).then_some(())?;
        self.fill(start..end + 1, parameter, PHRASES.one("slot_of_id", &[("slot", parameter.name())]))
    }

    /// "C++ code" is followed by the code itself.
    pub(super) fn take_code(&mut self, parameter: &mut Parameter) -> Option<()> {
        (parameter.typed.kind.starts_with("code") && parameter.member.required && !parameter.typed.list)
            .then_some(())?;
        let end = (1..).find(|at| is_boundary(self.words.get(*at))).filter(|end| self.words[end - 1] == "code")?;
        let words = self.words[1..end].iter().map(String::as_str).filter(|word| !LEXICON.determiners.has(word));
        let noun = words.collect::<Vec<_>>().join(" ");
        self.fill(1..end, parameter, PHRASES.one("slot_of_value", &[("noun", &noun), ("slot", parameter.name())]))
    }

    /// What is made has its name right after it.
    pub(super) fn take_name(&mut self, parameter: &mut Parameter, tool: &Tool) -> Option<()> {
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
    pub(super) fn take_modifier(&mut self, parameter: &mut Parameter, kinds: &Kinds) -> Option<()> {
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

    /// A status stands before what is listed, as in "open tickets", where the user gives one.
    pub(super) fn take_adjective(&mut self, parameter: &Parameter, tool: &Tool, kinds: &Kinds) -> Option<()> {
        let (kind, noun) = (&kinds.all[&parameter.typed.kind], tool.purpose.noun());
        let are_words = !kind.words.keys.contains_key("say")
            && !kind.words.keys.contains_key("values")
            && kind.texts().all(|text| !text.contains(' '));
        let is_adjective = LEXICON.labels.status.matches(&parameter.label)
            && kind.texts().any(|text| LEXICON.states.has(&text.to_lowercase()));
        (is_adjective && are_words && !tool.purpose.writes && !parameter.typed.list).then_some(())?;
        let at = (1..self.words.len()).find(|at| {
            self.words[*at] != noun && singular(&self.words[*at]) == noun && is_boundary(self.words.get(at + 1))
        })?;
        self.slots.iter().all(|slot| !slot.words.contains(&at)).then_some(())?;
        let filled = PHRASES.one("slot_of_modifier", &[("noun", &self.words[at]), ("slot", parameter.name())]);
        self.slots.push(Slot { words: at..at + 1, name: parameter.name().to_owned(), filled, is_needed: false });
        Some(())
    }

    /// "As CSV or JSON" names the values of a parameter, one of which the user then has to choose.
    pub(super) fn take_choice(&mut self, parameter: &mut Parameter) -> Option<()> {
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

    /// "A ticket" is the one that the user names, and "the given sector" is a value that they give.
    pub(super) fn take_mention(&mut self, parameter: &mut Parameter, kinds: &Kinds, deed: Deed) -> Option<()> {
        parameter.typed.new_key.is_none().then_some(())?;
        let record = parameter.key().map(|key| &kinds.keys.all[key]);
        let label = parameter.label.to_lowercase();
        let is_target = label.starts_with("destination ");
        let called = label.trim_start_matches("destination ").trim_end_matches(" name");
        let noun = record.map_or_else(|| singular(called), |key| key.noun.clone());
        // "The parent ticket" is not the ticket that the description speaks of.
        (self.words.len() > 1).then_some(())?;
        let is_plain = |key: &keys::Key| {
            english::words(parameter.name()).iter().map(|word| singular(word)).all(|word| {
                key.noun.contains(&word)
                    || key.form.contains(&word)
                    || word == "source"
                    || self.words[..2].contains(&word)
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
            // "Change the payment method of an order" speaks of the old one.
            "the" if deed == Deed::Update && words.get(end).is_some_and(|word| word == "of") => false,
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
}
