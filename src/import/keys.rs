//! Which parameters and result fields hold ids, and of what. Two that hold the same id are a link.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::english::{self, singular};
use super::lexicon::{Deed, LEXICON};
use super::shape::{Member, Shape, Ty};

/// Last words that make a name an id's, whatever comes before.
const ID_WORDS: [&str; 7] = ["id", "uuid", "guid", "symbol", "ticker", "sku", "slug"];
/// Last words that do so only after the noun of some tool.
const WEAK_ID_WORDS: [&str; 3] = ["number", "key", "code"];

/// The id of one kind of record.
pub struct Key {
    pub source: usize,
    pub noun: String,
    /// What the id is: `id`, `number`, `name`.
    pub form: String,
    /// The first parameter that takes it, or the first that says what it looks like.
    pub shape: Shape,
    /// That parameter's name.
    pub name: String,
    /// Some tool acts on its noun, so that "ticket 12" is a thing that users say.
    pub is_object: bool,
}

#[derive(Default)]
pub struct Keys {
    pub all: Vec<Key>,
    by_name: FxHashMap<(usize, String, String), usize>,
    by_noun: FxHashMap<(usize, String), usize>,
    nouns: FxHashSet<(usize, String)>,
    /// The nouns that some tool deletes by name, so that a name must be one that exists.
    deleted_by_name: FxHashSet<(usize, String)>,
}

/// Where a member stands.
#[derive(Clone, Copy)]
pub struct Owner<'o> {
    pub source: usize,
    /// The noun of what it is a member of.
    pub noun: &'o str,
    /// The noun of the tool.
    pub within: &'o str,
}

/// The noun of what an object's members describe: the name of its definition, or else its own.
pub fn noun_of(name: &str, shape: &Shape, outer: &str) -> String {
    let head = |name: &str| {
        let words = english::words(name);
        words
            .iter()
            .rev()
            .map(|word| singular(word))
            .find(|word| !LEXICON.vague_nouns.has(word) && !LEXICON.labels.wrapper.matches(word))
    };
    head(&shape.single().title).or_else(|| head(name)).unwrap_or_else(|| outer.to_owned())
}

impl Keys {
    pub fn discover(tools: &[Tool]) -> Self {
        let mut keys = Self::default();
        for Tool { definition, purpose } in tools.iter().filter(|tool| !tool.purpose.object.is_empty()) {
            let noun = (definition.source, purpose.noun().to_owned());
            let names_it = |member: &Member| {
                let words = english::words(&member.name);
                member.required && (words == ["name"] || words == [purpose.noun(), "name"])
            };
            if purpose.deed == Deed::Delete && definition.input.members.iter().any(names_it) {
                keys.deleted_by_name.insert(noun.clone());
            }
            keys.nouns.insert(noun);
        }
        for tool in tools {
            keys.gather(tool);
        }
        keys
    }

    /// Only what some tool takes is worth a record. No result can be passed into a nested field.
    fn gather(&mut self, tool: &Tool) {
        let owner = tool.owner();
        for member in &tool.definition.input.members {
            let single = member.shape.single();
            let in_route = tool.noun_in_route(&member.name);
            let Some((noun, form)) =
                self.read(Owner { noun: in_route.as_deref().unwrap_or(owner.noun), ..owner }, &member.name, single)
            else {
                continue;
            };
            let is_new = tool.purpose.deed == Deed::Create && noun == tool.purpose.noun() && !tool.purpose.elsewhere;
            let is_object = self.nouns.contains(&(owner.source, noun.clone()));
            // A bare `number` is as likely to be one to calculate with.
            let is_plain = pattern!(r"(?i)^num(ber)?s?_?\d*$").is_match(&member.name)
                && tool.definition.route.is_none()
                && !tool.purpose.writes;
            if is_new || is_plain || !member.required && !is_object {
                continue;
            }
            let next = self.all.len();
            let at = *self.by_name.entry((owner.source, noun.clone(), form.clone())).or_insert(next);
            self.by_noun.entry((owner.source, noun.clone())).or_insert(at);
            let key =
                Key { source: owner.source, noun, form, shape: single.clone(), name: member.name.clone(), is_object };
            match self.all.get_mut(at) {
                Some(known)
                    if known.shape.ty == single.ty && !is_constrained(&known.shape) && is_constrained(single) =>
                {
                    *known = key
                }
                Some(_) => {}
                None => self.all.push(key),
            }
        }
    }

    /// The noun and the form of the id that a name stands for, if it stands for one.
    fn read(&self, owner: Owner, name: &str, shape: &Shape) -> Option<(String, String)> {
        let mut words: Vec<String> = english::words(name).iter().map(|word| singular(word)).collect();
        words.retain(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
        let (form, before) = words.split_last()?;
        if !matches!(shape.ty, Ty::Text | Ty::Integer | Ty::Number) || !shape.values.is_empty() {
            return None;
        }
        let is_known = |noun: &str| self.nouns.contains(&(owner.source, noun.to_owned()));
        let about = [
            pattern!(r"(?i)\b(?:of|identifies|for) (?:the|a|an) (?:newly \w+ |\w+ed )?(\w+)(?: (\w+))?"),
            pattern!(r"(?i)^(?:the )?(\w+)[- ](?:id|symbol)s?\b"),
        ];
        let mut described: Vec<_> = about.iter().filter_map(|about| about.captures(&shape.description)).collect();
        described.sort_by_key(|found| found.get(1).map(|noun| noun.start()));
        // An issue comment is a comment.
        let nouns = described.iter().flat_map(|found| found.get(2).into_iter().chain(found.get(1)));
        let described = nouns.map(|noun| singular(&noun.as_str().to_lowercase())).find(|noun| is_known(noun));
        let (noun, form) = match (before.last(), described) {
            // "The timestamp id of the message" is how a message is named, if nothing else names it.
            (Some(noun), Some(described)) if noun == "timestamp" => (described, format!("{noun} {form}")),
            (Some(noun), _) => (noun.clone(), form.clone()),
            (None, described) => {
                (described.filter(|_| form != "name").unwrap_or_else(|| owner.noun.to_owned()), form.clone())
            }
        };
        let last = form.rsplit(' ').next().unwrap_or_default();
        let holds = ID_WORDS.contains(&last)
            || WEAK_ID_WORDS.contains(&last) && is_known(&noun) && (last == "number" || !before.is_empty())
            || last == "name" && self.deleted_by_name.contains(&(owner.source, noun.clone()));
        (holds && !noun.is_empty()).then_some((noun, form))
    }

    /// The id that a member holds, with the evidence.
    pub fn find(&self, owner: Owner, name: &str, shape: &Shape) -> Option<(usize, &'static str)> {
        let known = |noun: String, form: String| self.by_name.get(&(owner.source, noun, form)).copied();
        let by_name = self.read(owner, name, shape).and_then(|(noun, form)| known(noun, form));
        let by_description = || {
            let opening = pattern!(
                r"(?i)^(?:the |a |(?:\w+ )?list of |source )*(?:(\w+)[- ](id|symbol|name)s?\b|(id|symbol|name)s? of (?:the|a) (\w+)(?: or \w+)?(?: to | that |\.|$))"
            );
            let found = opening
                .captures(&shape.description)
                .filter(|_| shape.values.is_empty() && !shape.description.contains("search for"))?;
            let part = |groups: [usize; 2]| {
                groups.iter().find_map(|group| found.get(*group)).map(|part| part.as_str().to_lowercase())
            };
            known(english::words(&singular(&part([1, 4])?)).pop()?, part([2, 3])?)
        };
        let found = by_name.map(|key| (key, "name")).or_else(|| Some((by_description()?, "description")))?;
        let own = &self.all[found.0].shape;
        let alike = (&own.pattern, &own.format, own.longest, own.shortest, own.maximum)
            == (&shape.pattern, &shape.format, shape.longest, shape.shortest, shape.maximum);
        (own.ty == shape.ty && (alike || !is_constrained(shape))).then_some(found)
    }

    /// The id by which a noun's records are first taken.
    pub fn of_noun(&self, source: usize, noun: &str) -> Option<usize> {
        self.by_noun.get(&(source, noun.to_owned())).copied()
    }
}

fn is_constrained(shape: &Shape) -> bool {
    !shape.pattern.is_empty()
        || shape.format == "uuid"
        || shape.maximum.is_some()
        || shape.longest.is_some_and(|most| most < 24)
        || shape.shortest.is_some_and(|least| least > 3)
}
