//! Which parameters and result fields hold ids, and of what. Two that hold the same id are a link.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::english::{self, singular};
use super::evidence::Witness;
use super::lexicon::{Deed, LEXICON, VALUES};
use super::records::layout;
use super::shape::{Member, Shape, Ty};

/// Last words that make a name an id's, whatever comes before.
const ID_WORDS: [&str; 10] = ["id", "uuid", "guid", "uid", "gid", "sid", "symbol", "ticker", "sku", "slug"];
/// Last words that do so only after the noun of some tool.
const WEAK_ID_WORDS: [&str; 3] = ["number", "key", "code"];

/// The id of one kind of record.
pub struct Key {
    pub source: usize,
    pub noun: String,
    /// The noun with the word that it needs, as in "payment method".
    pub called: String,
    /// What the id is: `id`, `number`, `name`.
    pub form: String,
    /// The first parameter that takes it, or the first that says what it looks like.
    pub shape: Shape,
    /// That parameter's name.
    pub name: String,
    /// Some tool acts on its noun, so that "ticket 12" is a thing that users say.
    pub is_object: bool,
    /// Some tool has a parameter for it.
    pub is_taken: bool,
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
    /// It knows the nouns of the tools, and no id yet.
    pub fn of_nouns(tools: &[Tool]) -> Self {
        let mut keys = Self::default();
        for Tool { definition, purpose, .. } in tools.iter().filter(|tool| !tool.purpose.object.is_empty()) {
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
        keys
    }

    pub fn discover(tools: &[Tool]) -> Self {
        let mut keys = Self::of_nouns(tools);
        tools.iter().for_each(|tool| keys.gather(tool));
        tools.iter().for_each(|tool| keys.gather_returned(tool));
        for tool in tools {
            tool.definition.output.iter().for_each(|output| keys.learn_forms(tool.owner(), output));
        }
        keys
    }

    fn add(&mut self, key: Key) {
        let at = *self.by_name.entry((key.source, key.noun.clone(), key.form.clone())).or_insert(self.all.len());
        self.by_noun.entry((key.source, key.noun.clone())).or_insert(at);
        let says = |shape: &Shape| (is_constrained(shape), shape.evidence().witness, !shape.examples.is_empty());
        match self.all.get_mut(at) {
            Some(known) if known.shape.ty == key.shape.ty && says(&known.shape) < says(&key.shape) => {
                known.shape = key.shape
            }
            Some(_) => {}
            None => self.all.push(key),
        }
    }

    /// What is listed or made has an id, though no tool takes it, unless its schema shows none.
    fn gather_returned(&mut self, tool: &Tool) {
        let (Owner { source, noun, .. }, purpose) = (tool.owner(), &tool.purpose);
        let makes = purpose.deed == Deed::Create
            && !purpose.elsewhere
            && !purpose.plural
            && self.nouns.contains(&(source, noun.to_owned()));
        let Some(layout) = layout::listed(tool).or(makes.then(|| layout::single(tool))) else { return };
        let is_taken = purpose.object.iter().any(|noun| self.of_noun(source, noun).is_some())
            && (layout.item.is_none() && !makes || self.of_noun(source, noun).is_some());
        let is_own = |member: &&Member| {
            let owner = Owner { noun, ..tool.owner() };
            self.read(owner, &member.name, &member.shape)
                .is_some_and(|(own, form)| own == noun && ID_WORDS.contains(&form.as_str()))
        };
        let id = match layout.item {
            _ if is_taken || noun.is_empty() || LEXICON.mass_nouns.has(noun) => None,
            Some(item) if !item.members.is_empty() => {
                item.members.iter().find(is_own).map(|id| (id.name.clone(), id.shape.clone()))
            }
            Some(item) if item.is_scalar() => None,
            _ => Some((format!("{}_id", noun.replace(' ', "_")), Shape { ty: Ty::Text, ..Shape::default() })),
        };
        if let Some((name, shape)) = id {
            let form = english::words(&name).pop().unwrap_or_default();
            self.add(Key {
                source,
                noun: noun.into(),
                called: noun.into(),
                form,
                shape,
                name,
                is_object: true,
                is_taken: false,
            });
        }
    }

    /// A result may show what an id looks like, where no argument does.
    fn learn_forms(&mut self, owner: Owner, shape: &Shape) {
        for Member { name, shape, .. } in &shape.element().members {
            let (own, noun) = (shape.element(), noun_of(name, shape, owner.noun));
            match self.find(owner, name, own).map(|(key, _)| &mut self.all[key].shape) {
                Some(known) if !known.evidence().has_values() && own.evidence().has_values() => {
                    known.pool_evidence(own)
                }
                Some(known) if known.examples.is_empty() => known.examples.clone_from(&own.examples),
                Some(_) => {}
                None => self.learn_forms(Owner { noun: &noun, ..owner }, own),
            }
        }
    }

    /// The ids that some tool takes.
    fn gather(&mut self, tool: &Tool) {
        let owner = tool.owner();
        for member in &tool.definition.input.members {
            let single = member.shape.single();
            let in_route = tool.noun_in_route(&member.name);
            // `/customers/{customer}` has an id there, unless that is a name of a kind which the importer knows.
            let is_bare = |noun: &String| {
                let is_known = VALUES
                    .text
                    .iter()
                    .any(|rule| rule.label.matches(noun) && rule.about.matches("") && rule.within.matches(noun));
                english::words(&member.name).last() == Some(noun)
                    && !is_known
                    && single.values.is_empty()
                    && single.evidence().id_of.is_none()
            };
            let read =
                self.read(Owner { noun: in_route.as_deref().unwrap_or(owner.noun), ..owner }, &member.name, single);
            let Some((noun, form)) = read.or_else(|| Some((in_route.clone().filter(is_bare)?, "id".to_owned()))) else {
                continue;
            };
            let is_new = tool.purpose.deed == Deed::Create && noun == tool.purpose.noun() && !tool.purpose.elsewhere;
            let is_object = self.nouns.contains(&(owner.source, noun.clone()));
            // A bare `number` is as likely to be one to calculate with.
            let is_plain = pattern!(r"(?i)^num(ber)?s?_?\d*$").is_match(&member.name)
                && tool.definition.route.is_none()
                && !tool.purpose.writes;
            let linked = single.evidence().id_of.clone().flatten();
            if linked.is_none() && (is_new || is_plain || !member.required && !is_object) {
                continue;
            }
            let words = english::words(&member.name);
            let qualifier =
                words.iter().position(|word| singular(word) == noun).and_then(|at| words.get(at.checked_sub(1)?));
            let qualifier = qualifier.filter(|word| {
                !LEXICON.labels.relative.matches(word) && (!is_object || LEXICON.labels.generic.matches(&noun))
            });
            let (called, source) = (
                qualifier.map_or(noun.clone(), |word| format!("{word} {noun}")),
                linked.map_or(owner.source, |id| id.source),
            );
            self.add(Key {
                source,
                noun,
                called,
                form,
                shape: single.clone(),
                name: member.name.clone(),
                is_object,
                is_taken: true,
            });
        }
    }

    /// The noun and the form of the id that a name stands for, if it stands for one.
    pub fn read(&self, owner: Owner, name: &str, shape: &Shape) -> Option<(String, String)> {
        if let Some(told) = &shape.evidence().id_of {
            return told.as_ref().map(|id| (id.noun.clone(), id.form.clone()));
        }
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
        if let Some(told) = &shape.evidence().id_of {
            let key = *told.as_ref().and_then(|id| self.by_name.get(&(id.source, id.noun.clone(), id.form.clone())))?;
            let evidence = if shape.evidence().linker == Witness::Notes { "note" } else { "recorded use" };
            return (self.all[key].shape.ty == shape.ty && owner.source != usize::MAX).then_some((key, evidence));
        }
        let by_name = self.read(owner, name, shape).and_then(|(noun, form)| known(noun, form));
        let by_description = || {
            let opening = pattern!(
                r"(?i)^(?:the |a |(?:\w+ )?list of |source )*(?:(\w+)[- ](id|symbol|name)s?\b|(id|symbol|name)s? of (?:the|a) (?:origin |destination |source |target )?(\w+)(?: or \w+)?(?: to | that |\.|$))"
            );
            let found = opening
                .captures(&shape.description)
                .filter(|_| shape.values.is_empty() && !shape.description.contains("search for"))?;
            let part = |groups: [usize; 2]| {
                groups.iter().find_map(|group| found.get(*group)).map(|part| part.as_str().to_lowercase())
            };
            known(english::words(&singular(&part([1, 4])?)).pop()?, part([2, 3])?)
        };
        // `customer` and `orders` hold ids where they are texts, and their records have ids that are.
        let by_noun = || {
            let key = known(singular(english::words(name).last()?), "id".into())
                .filter(|_| shape.values.is_empty() && shape.evidence().values.is_empty())?;
            let is_said = pattern!(r"(?i)\b(ids?|identifier|gid)\b").is_match(&shape.description)
                || !shape.evidence().forms.is_empty();
            (is_said || english::words(&self.all[key].name) == english::words(name)).then_some(key)
        };
        let by_description = || by_description().or_else(by_noun);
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
