//! What each tool does, and to what, going by its name and its description.

use rustc_hash::FxHashMap;

use super::english::{self, first_sentence, is_plural, singular};
use super::korean::{self, Reading};
use super::lexicon::{Deed, LEXICON};
use super::notes::{Note, Notes, Section};
use super::read::Definition;

pub struct Purpose {
    pub verb: String,
    pub deed: Deed,
    /// What it acts on, in the singular: the last word is the noun, and those before qualify it.
    pub object: Vec<String>,
    /// It acts on several.
    pub plural: bool,
    /// Its name goes on to say where, as `add_to_watchlist` does, so that it does not make or delete its object.
    pub elsewhere: bool,
    /// The description's verb phrase, if it opens with one.
    pub described: Option<Vec<String>>,
    /// The name as a verb phrase.
    pub named: Vec<String>,
    /// The name has a verb of its own; and an object too.
    pub names_verb: bool,
    pub names_object: bool,
    pub writes: bool,
    /// Its description says to ask the user first.
    pub confirms: bool,
    /// Why it is taken to write, or not to.
    pub evidence: String,
    /// Nothing but a verb that the importer does not know says that.
    pub is_a_guess: bool,
    /// A note keeps it out of the dialogues.
    pub is_unasked: bool,
    /// Its name is made of words, so that it can stand in for a description.
    pub is_sayable: bool,
    /// It finds one record by other cells than its id; and it returns only that id.
    pub finds_one: bool,
    pub finds_id: bool,
    /// The status in which its description says that it leaves a record.
    pub becomes: Option<String>,
    pub reading: Option<Reading>,
}

impl Purpose {
    pub fn noun(&self) -> &str {
        self.object.last().map_or("", String::as_str)
    }
}

pub fn of_all(tools: &[Definition], notes: &Notes) -> Vec<Purpose> {
    let mut purposes = Vec::new();
    for tools in tools.chunk_by(|a, b| a.source == b.source) {
        let names: Vec<Vec<String>> = tools.iter().map(|tool| own_words(&tool.original.name)).collect();
        let is_prefix = |word: &&String| {
            let shared = names.iter().filter(|name| name.first() == Some(word)).count();
            tools.len() > 2 && shared * 10 >= tools.len() * 8 && english::verb(word).is_none()
        };
        let prefix = names[names.len() / 2].first().filter(is_prefix);
        let mut repeats: FxHashMap<&str, usize> = FxHashMap::default();
        tools
            .iter()
            .flat_map(|tool| sentences(&tool.summary))
            .for_each(|sentence| *repeats.entry(sentence).or_default() += 1);
        let start = purposes.len();
        for (tool, name) in tools.iter().zip(&names) {
            let own = sentences(&tool.summary).filter(|sentence| repeats[sentence] < (tools.len() / 2).max(3));
            let described = own.take(2).find_map(verb_phrase);
            purposes.push(Purpose::new(
                tool,
                &name[usize::from(name.len() > 1 && name.first() == prefix)..],
                described,
                notes.find(Section::Effects, [&tool.original.name]).map(Note::text),
            ));
        }
        // Where neither name nor phrase has an object, the description may mention another tool's.
        let nouns: rustc_hash::FxHashSet<String> =
            purposes[start..].iter().map(|known: &Purpose| known.noun().to_owned()).collect();
        for (purpose, tool) in purposes[start..].iter_mut().zip(tools).filter(|(purpose, _)| purpose.object.is_empty())
        {
            let mentioned =
                english::words(&first_sentence(&tool.summary)).into_iter().find(|word| nouns.contains(&singular(word)));
            if let Some(word) = mentioned.filter(|_| !matches!(purpose.deed, Deed::Login | Deed::Logout)) {
                purpose.object.push(singular(&word));
                purpose.plural = is_plural(&word);
                if !purpose.named.contains(&word) {
                    purpose.named.push(word);
                }
            }
        }
    }
    purposes
}

/// A name's words, less a namespace such as `OpenWeather.` where what follows is a whole phrase.
fn own_words(name: &str) -> Vec<String> {
    let last = english::words(name.rsplit('.').next().unwrap_or(name));
    if last.len() > 1 && LEXICON.verbs.contains_key(&last[0]) { last } else { english::words(name) }
}

fn sentences(description: &str) -> impl Iterator<Item = &str> {
    let end = pattern!(r"(?:[a-z)]{2}|[A-Z]{2})[.!?]\s+|\n\s*\n");
    let mut start = 0;
    let ends = end.find_iter(description).map(|found| found.end()).chain([description.len()]);
    ends.map(move |end| description[std::mem::replace(&mut start, end)..end].trim())
        .filter(|sentence| !sentence.is_empty())
}

/// A sentence as words that start with a verb in its plain form.
pub fn verb_phrase(sentence: &str) -> Option<Vec<String>> {
    let opening = pattern!(
        r"(?i)^(?:[\w -]{1,24}[:|]\s+)?(?:(?:use |call )?(?:this|the|a|an) (?:tool|function|endpoint|method|api|operation|command|action) )?(?:use this |tool )?(?:(?:is |can be )?used )?(?:allows (?:you|users|the user) |lets you |will )?(?:to )?"
    );
    let sentence = first_sentence(&opening.replace(sentence, ""));
    let mut words: Vec<String> = sentence.replace(',', " ,").split_whitespace().map(str::to_owned).collect();
    let adverb = usize::from(english::is_adverb(words.first()?));
    words.drain(..adverb);
    // A word that the lexicon lacks is a verb too, where an object follows it.
    let has_object = words.get(1).is_some_and(|next| ["a", "an", "the"].contains(&next.as_str()));
    let first = words.first()?.to_lowercase();
    let could_be = !LEXICON.prepositions.has(&first) && !LEXICON.determiners.has(&first)
    && !pattern!("(ing|ed|en|ly|ther|ever)$|^(once|where|while|after|before|unless|also|only|just|note|both|that|then)$|^.{0,3}$|[^a-z-]").is_match(&first);
    words[0] = english::verb(&first).or_else(|| (has_object && could_be).then(|| singular(&first)))?;
    if let [_, joint, second, ..] = &mut words[..]
        && ["and", "or"].contains(&joint.as_str())
        && let Some(verb) = english::verb(second)
    {
        *second = verb;
    }
    // "List of users" and "Search results for" are no requests.
    (words.len() > 1 && words[1] != "of" && sentence.is_ascii()).then_some(words)
}

/// The noun phrase at the start of some words, without its determiners and its vague last words.
fn object_of(words: &[String]) -> Vec<String> {
    let words = words.iter().flat_map(|word| if word == "," { vec![word.clone()] } else { english::words(word) });
    let is_empty = |word: &String| LEXICON.determiners.has(word) || LEXICON.fillers.has(word);
    let ends = |word: &String| {
        LEXICON.prepositions.has(word)
            || english::is_adverb(word)
            || ["and", "or", ",", "that", "which", "you", "if", "whether"].contains(&word.as_str())
    };
    let mut object: Vec<String> =
        words.skip_while(is_empty).take_while(|word| !ends(word)).filter(|word| !is_empty(word)).collect();
    let is_trailing = |word: &String| {
        LEXICON.vague_nouns.has(&singular(word)) || pattern!(r"^\d+$|^v$|[^e]ed$|^belonging$").is_match(word)
    };
    while object.last().is_some_and(is_trailing) {
        object.pop();
    }
    object
}

impl Purpose {
    /// `noted` is its effect, as a note gives it.
    fn new(tool: &Definition, name: &[String], described: Option<Vec<String>>, noted: Option<&str>) -> Self {
        let is_verb = |word: &String| LEXICON.verbs.contains_key(word);
        let plain = name.iter().position(|word| is_verb(word) && !LEXICON.noun_like_verbs.has(word));
        let is_clear = |word: &String| name.len() > 1 || described.is_none() || word == "search";
        let leading = name.first().filter(|word| is_verb(word) && is_clear(word)).map(|_| 0);
        let any = || name.iter().position(is_verb).filter(|_| name.len() > 1 || described.is_none());
        let place = leading.or(plain).or_else(any);
        let method = tool.route.as_ref().map(|(method, _)| method.as_str());
        let usual = match method {
            Some("post") => "create",
            Some("put" | "patch") => "update",
            Some("delete") => "delete",
            _ => "get",
        };
        let told = described.as_ref().map(|words| words[0].as_str());
        // A name made from a route starts with its method, which says less than the summary.
        let from_name = place.map(|place| name[place].as_str()).filter(|verb| Some(*verb) != method || *verb == "get");
        let verb = from_name.or(told).unwrap_or(usual).to_owned();
        let (before, after) = place.map_or((name, &[][..]), |place| (&name[..place], &name[place + 1..]));
        let in_description = described.as_deref().map(|words| {
            let joined = words.len() > 3 && ["and", "or"].contains(&words[1].as_str());
            let lead = words[1..]
                .iter()
                .skip(if joined { 2 } else { 0 })
                .skip_while(|word| ["for", "up", "through"].contains(&word.as_str()));
            object_of(&lead.cloned().collect::<Vec<_>>())
        });
        let described_noun = in_description.as_ref().and_then(|words| words.last()).map(|noun| singular(noun));
        let candidates = match place {
            Some(_) if after.is_empty() => [object_of(before), in_description.unwrap_or_default()],
            Some(_) => [
                object_of(after),
                in_description.filter(|words| !words.is_empty()).unwrap_or_else(|| object_of(before)),
            ],
            None => [in_description.unwrap_or_default(), object_of(name)],
        };
        let mut object = candidates.into_iter().find(|words| !words.is_empty()).unwrap_or_default();
        // A last word that the description lacks, as in `send_message_v2` or `send_message_async`, names a variant.
        if let [.., noun, last] = &object[..]
            && described_noun == Some(singular(noun))
            && english::words(&tool.summary).iter().all(|word| singular(word) != singular(last))
        {
            object.pop();
        }
        let described_plural = |noun: &String| {
            described.iter().flatten().find(|word| singular(word) == singular(noun)).map(|word| is_plural(word))
        };
        // The `issues` of `issues_get` is a namespace, whose number says nothing.
        let plural = object.last().is_some_and(|noun| {
            if after.is_empty() { described_plural(noun).unwrap_or(is_plural(noun)) } else { is_plural(noun) }
        });
        let plural = plural || after.len() > 1 && after.last().is_some_and(|last| last == "history" || last == "list");
        if let Some(noun) = object.last_mut() {
            *noun = singular(noun);
        }
        let phrase = described.as_ref().map(|words| words.join(" ")).unwrap_or_default();
        let (reading, becomes) = (korean::read(&tool.summary), becomes(&tool.original.description));
        let deed = match LEXICON.verbs.get(&verb) {
            _ if let Some(reading) = reading.as_ref().filter(|_| from_name.is_none()) => reading.deed,
            _ if verb == "return" && gives_back(tool, &phrase, from_name.is_some()) => Deed::Act,
            _ if pattern!(r"^\w+ (if|whether) ").is_match(&phrase) => Deed::Compute,
            _ if pattern!(r"^(change|switch) the (current|working) (working )?(dir|folder)").is_match(&phrase) => {
                Deed::Prepare
            }
            deed => deed.copied().unwrap_or(Deed::Act),
        };
        let reads = matches!(deed, Deed::List | Deed::Get | Deed::Compute);
        let (writes, evidence) = match (tool.read_only, method) {
            _ if matches!(deed, Deed::Login | Deed::Logout) => (true, "it changes the session".to_owned()),
            _ if let Some(effect) = noted.filter(|effect| *effect != "unasked") => {
                (effect != "reads", "a note says so".to_owned())
            }
            (Some(read_only), _) => (!read_only, format!("readOnlyHint is {read_only}")),
            (_, Some(method)) if !(reads && method == "post") => {
                (!["get", "head"].contains(&method), format!("its method is {}", method.to_uppercase()))
            }
            _ if becomes.is_some() && from_name.is_none() => (true, "it changes a status".to_owned()),
            _ => (
                !reads,
                format!(
                    "its verb is \"{}\"",
                    reading.as_ref().filter(|_| from_name.is_none()).map_or(&verb, |own| &own.verb)
                ),
            ),
        };
        let deed = match (writes, reads) {
            (false, false) => Deed::Compute,
            (true, true) => Deed::Act,
            _ => deed,
        };
        let rest = if after.is_empty() { before } else { after };
        let named = [verb.clone()].into_iter().chain(rest.iter().cloned()).collect();
        let elsewhere = after.iter().any(|word| ["to", "from", "into"].contains(&word.as_str()));
        let asks_first = pattern!(
            r"(?i)\b(?:ask|get|obtain|require|need)s?\b[^.]{0,40}\bconfirm|confirm (?:it |this )?with the user"
        );
        let confirms = writes
            && !matches!(deed, Deed::Login | Deed::Logout | Deed::Prepare)
            && noted.map_or(
                asks_first.is_match(&tool.original.description) || korean::confirms(&tool.original.description),
                |effect| effect == "confirms",
            );
        let by =
            name.iter().position(|word| word == "by").filter(|by| name.get(by + 1).is_some_and(|next| next != "id"));
        let finds_one = matches!(deed, Deed::Get | Deed::List)
            && !plural
            && by.is_some()
            && tool.input.members.iter().any(|member| member.required);
        let is_word = |word: &String| {
            pattern!("[aeiouy+]").is_match(word) || english::spelled(word) != word || LEXICON.short_words.has(word)
        };
        let is_explained = from_name.is_some()
            || tool.route.is_some()
            || english::words(&tool.summary).iter().any(|word| name.contains(word));
        let is_a_guess = evidence.starts_with("its verb")
            && reading.is_none()
            && (from_name.or(told).is_none() || !LEXICON.verbs.contains_key(&verb));
        let names_verb = from_name.is_some();
        let names_object = names_verb && tool.route.is_none() && !object_of(rest).is_empty();
        Self {
            verb,
            deed,
            object,
            plural,
            elsewhere,
            described,
            named,
            names_verb,
            names_object,
            writes,
            confirms,
            evidence,
            is_a_guess,
            is_unasked: noted == Some("unasked"),
            is_sayable: is_explained && name.iter().all(is_word),
            finds_one,
            finds_id: finds_one && by.is_some_and(|by| by > 0 && name[by - 1] == "id"),
            becomes,
            reading,
        }
    }
}

/// Whether "return" means to send goods back, and not to give data.
fn gives_back(tool: &Definition, phrase: &str, is_in_name: bool) -> bool {
    let is_of_data = pattern!(
        r"^return (all|whether|the (\w+ )?(\w+ )?(of|for))\b|\b(list|details?|info\w*|data|history|status|number|count|results?|summary)\b"
    );
    let is_of_goods = pattern!(
        r"^return (\w+ ){0,3}(items?|orders?|products?|goods|purchases?|books?|rentals?|packages?|parcels?)\b"
    );
    let has_effect =
        becomes(&tool.original.description).is_some() || pattern!("(?i)refund").is_match(&tool.original.description);
    let is_of_data = is_of_data.is_match(phrase) || is_of_data.is_match(&english::label(&tool.original.name));
    !is_of_data
        && (has_effect
            || is_in_name
                && (phrase.is_empty() || is_of_goods.is_match(phrase) || !tool.summary.starts_with("Returns")))
}

/// "Its status becomes returned."
fn becomes(description: &str) -> Option<String> {
    let told = pattern!(
        r#"(?i)\b(?:status|state) (?:of (?:the |an? )?\w+ )?(?:becomes|(?:will be|is) (?:changed|set|updated) to|changes to) (?:['"`]([^'"`]{2,30})['"`]|([a-z_]{3,20})\b)"#
    );
    let state = told.captures(description)?.iter().skip(1).flatten().next()?.as_str();
    (!LEXICON.determiners.has(state) && !LEXICON.fillers.has(state)).then(|| state.to_owned())
}
