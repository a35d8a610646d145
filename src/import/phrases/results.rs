//! What the assistant says of a result.

use super::parameters::counted;
use super::slot;
use crate::engine::pack::identifier;
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON, PHRASES};
use crate::import::parameters::Parameter;
use crate::import::results::{Fact, Outcome, Role};
use crate::import::{Plan, english};

/// How many cells it reads out.
const CELLS_TOLD: usize = 5;

fn joined(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { PHRASES.one("and", &[("first", &parts.join(", ")), ("last", &last)]) }
}

fn is_a_status(fact: &Fact, kinds: &Kinds) -> bool {
    let is_a_place = kinds.all.get(&fact.typed.kind).is_some_and(|kind| kind.stock.starts_with("state"));
    LEXICON.labels.status.matches(&fact.label) && !is_a_place
}

/// Whether a result always says that all went well.
fn is_a_success(fact: &Fact, outcome: &Outcome) -> bool {
    let draw = outcome.returns.get(&fact.name).and_then(|entry| entry.keys.get("draw")?.as_str());
    draw.is_some_and(|draw| LEXICON.labels.success.matches(draw.trim_matches('\'')))
}

/// The news of a result that the assistant reads out: what names a record and tells its state, before the rest.
pub fn told<'o>(outcome: &'o Outcome, kinds: &Kinds) -> Vec<&'o Fact> {
    // A flag is the answer to a question, but not to a request for a record.
    let is_record = matches!(outcome.role, Role::Finds(_) | Role::Reads(..));
    let is_flag = |fact: &Fact| kinds.all.get(&fact.typed.kind).is_some_and(|kind| kind.ty() == "boolean");
    let is_sole = matches!(&outcome.news[..], [only] if !(is_record && is_flag(only)));
    let kind = |fact: &Fact| kinds.all.get(&fact.typed.kind);
    let is_told = |fact: &&Fact| {
        let is_plain = kind(fact).is_none_or(|kind| !kind.is_vague && kind.ty() != "boolean")
            && !fact.typed.list
            && (!fact.nullable || fact.label == "body");
        // What is looked up without an id, as the user's account is, is told with its id.
        let is_own_id = outcome.role == Role::Acts && fact.label.ends_with(" ID") && !fact.typed.list;
        !fact.typed.is_unknown
            && (is_sole
                || is_own_id
                || is_plain
                    && (fact.typed.key.is_some() && (fact.label != "ID" || outcome.subject.is_none())
                        || !LEXICON.labels.untold.matches(&fact.label)))
    };
    let weight = |fact: &Fact| match kind(fact) {
        _ if is_a_status(fact, kinds) || pattern!("^(name|title|subject)$").is_match(&fact.label) => 0,
        Some(kind) if kind.is_money || fact.typed.key.is_some() || kind.is_free() => 1,
        Some(kind)
            if ["street", "unit", "state", "state_code", "postal_code"].contains(&kind.stock.as_str())
                || fact.label == "country" =>
        {
            3
        }
        _ => 2,
    };
    let mut told: Vec<(usize, &Fact)> = outcome.news.iter().filter(is_told).enumerate().collect();
    // Nothing is said twice, as a part of a name would be.
    let stock = |fact: &Fact| kind(fact).map_or("", |kind| kind.stock.as_str());
    let (has_name, mut labels) =
        (told.iter().any(|(_, fact)| stock(fact) == "person"), rustc_hash::FxHashSet::default());
    told.retain(|(_, fact)| {
        labels.insert(&fact.label) && !(has_name && ["first_name", "last_name"].contains(&stock(fact)))
    });
    told.sort_by_key(|(_, fact)| weight(fact));
    let has_more = told.first().is_some_and(|(_, fact)| weight(fact) < 3);
    told.retain(|(_, fact)| weight(fact) < 3 || !has_more);
    told.truncate(CELLS_TOLD);
    told.sort_by_key(|(place, fact)| (weight(fact) > 0, *place));
    told.into_iter().map(|(_, fact)| fact).collect()
}

/// What the assistant says once a tool that is no search has run.
pub fn done(plan: &Plan, kinds: &Kinds) -> Vec<String> {
    let Plan { tool, outcome, request, .. } = plan;
    let (mut told, is_sole) = (told(outcome, kinds), outcome.news.len() == 1);
    let subject = outcome.subject.as_deref().and_then(slot);
    let cell = |label: &str| slot(&told.iter().find(|fact| fact.label == label)?.name);
    if let (Some(value), Some(sender), Some(title), Some(body), false) =
        (&subject, cell("sender email"), cell("subject"), cell("body"), tool.purpose.writes)
    {
        return PHRASES.say("done_mail", &[("value", value), ("sender", &sender), ("title", &title), ("body", &body)]);
    }
    // "Order 5 is pending" comes before the order's other cells.
    let is_status = |fact: &&Fact| is_a_status(fact, kinds) && kinds.all[&fact.typed.kind].ty() == "text";
    let status = told
        .iter()
        .position(is_status)
        .filter(|_| subject.is_some() && !tool.purpose.writes && tool.purpose.deed != Deed::Compute);
    let status = status.and_then(|at| slot(&told.remove(at).name));
    // The user knows what they have had it worked out with.
    told.retain(|fact| is_sole || tool.purpose.deed != Deed::Compute || subject.is_none() || fact.label != "name");
    let fact = |fact: &&Fact| {
        let kind = kinds.all.get(&fact.typed.kind);
        let key = match kind.map_or("number", |kind| kind.ty()) {
            "boolean" if pattern!("(?i)login|logged|auth").is_match(tool.name()) => "fact_login",
            "boolean" => "fact_flag",
            "text" if is_a_success(fact, outcome) => "fact_success",
            _ if fact.typed.list => "fact_list",
            "text" if kind?.stock == "content" && fact.label.starts_with("matching") => "fact_match",
            "text" if kind?.stock == "content" => "fact_text",
            _ if fact.typed.key.is_some() && is_sole && !pattern!("symbol|ticker").is_match(&fact.label) => {
                "fact_found"
            }
            _ if !is_sole
                && fact
                    .typed
                    .key
                    .is_some_and(|(key, _)| LEXICON.labels.container.matches(&kinds.keys.all[key].noun)) =>
            {
                "fact_container"
            }
            _ if fact.typed.key.is_some_and(|(key, _)| fact.label.starts_with(&kinds.keys.all[key].called))
                && !is_sole =>
            {
                "fact_id"
            }
            _ if english::is_plural(&fact.label) => "fact_plural",
            _ => "fact",
        };
        let label = if fact.typed.key.is_some() { fact.label.trim_end_matches(" ID") } else { &fact.label };
        let counted = counted(&fact.description).filter(|_| label == "amount");
        let label = fact.called.as_deref().or(counted.as_deref()).unwrap_or_else(|| english::called(label));
        let is_in =
            |other: &Fact, stock: &str| kinds.all.get(&other.typed.kind).is_some_and(|kind| kind.stock == stock);
        if let Some(street) =
            outcome.news.iter().find(|other| is_in(fact, "city") && is_in(other, "street") && !other.nullable)
        {
            return Some(
                PHRASES.one("fact_address", &[("street", &slot(&street.name)?), ("value", &slot(&fact.name)?)]),
            );
        }
        Some(PHRASES.one(key, &[("label", label), ("value", &slot(&fact.name)?), ("slot", &fact.name)]))
    };
    told.sort_by_key(|fact| fact.typed.key.is_some());
    let facts = joined(told.iter().filter_map(fact).collect());
    let is_named =
        |name: &&str| outcome.returns[*name].keys["draw"].as_str().is_some_and(|draw| identifier(draw) == draw);
    // An id that is made up, and that no tool takes, is of no use to anyone.
    let is_real = tool.definition.output.is_some() || outcome.gives.iter().any(|key| kinds.keys.all[*key].is_taken);
    let is_for_machines = |name: &str| pattern!("(?i)timestamp|(^|_)ts$|uuid|guid").is_match(name);
    let made = outcome.made.as_deref().filter(|name| is_real && !is_named(name) && !is_for_machines(name));
    let made = made.and_then(slot);
    let past = tool.asked.iter().find_map(|phrase| in_the_past(phrase)).or_else(|| request.in_the_past());
    let past = past.map(|past| if tool.purpose.writes { with_values(past, plan, kinds) } else { past });
    let key = match (tool.purpose.deed, &made) {
        (Deed::Login, _) => "done_login",
        (Deed::Logout, _) => "done_logout",
        (_, Some(_)) => "done_made",
        _ if status.is_some() && facts.is_empty() => "done_state",
        _ if status.is_some() => "done_state_with",
        (Deed::Get | Deed::List, _) if facts.is_empty() && past.is_none() => "done_read_bare",
        _ if facts.is_empty() => "done",
        // "The current folder is X" says it all.
        _ if tool.purpose.writes && tool.purpose.deed != Deed::Prepare => "done_with",
        (Deed::Compute, _) if told.iter().any(is_status) => "done_with",
        _ if subject.is_some()
            && !told
                .iter()
                .any(|fact| is_sole && kinds.all.get(&fact.typed.kind).is_some_and(|kind| kind.stock == "content")) =>
        {
            "done_read_of"
        }
        _ => "done_read",
    };
    let did = past.map_or_else(
        || PHRASES.one("did_it", &[]),
        |past| PHRASES.one(if tool.purpose.writes { "did" } else { "did_read" }, &[("past", &past)]),
    );
    let (value, status) = (made.or(subject).unwrap_or_default(), status.unwrap_or_default());
    let changes = changes(plan, &did, kinds);
    let said = PHRASES.say(key, &[("status", &status), ("did", &did), ("facts", &facts), ("value", &value)]);
    said.into_iter().map(|said| said + &changes).collect()
}

/// The parameters that users state, and that a phrase does not name.
fn unnamed<'p>(plan: &'p Plan, phrase: &'p str) -> impl Iterator<Item = (&'p Parameter<'p>, String)> {
    let spoken = plan.parameters.iter().filter(|known| known.is_spoken() && known.ty != "boolean");
    let open = spoken.filter(|known| !LEXICON.privacy.secret.matches(&known.label));
    open.filter_map(|known| Some((known, slot(known.name()).filter(|slot| !phrase.contains(slot))?)))
}

/// The assistant says what a write was done with, as the user said it, but does not read a long text back.
fn with_values(past: String, plan: &Plan, kinds: &Kinds) -> String {
    let is_update = plan.tool.purpose.deed == Deed::Update;
    let is_brief = |known: &Parameter| {
        let kind = &kinds.all[&known.typed.kind];
        !kind.is_vague && (!kind.is_free() || LEXICON.labels.name.matches(&known.label))
    };
    let given = unnamed(plan, &past)
        .filter(|(known, _)| known.is_certain() && is_brief(known) && (!is_update || known.key().is_some()));
    let mut phrases: Vec<String> = given
        .filter_map(|(known, slot)| {
            let phrase = known.words.keys.get("after")?[0].as_str()?;
            let is_plain = phrase.contains("{{ value }}") && !phrase.contains('@');
            is_plain.then(|| english::said_back(&phrase.replace("{{ value }}", &slot)))
        })
        .collect();
    phrases.sort_by_key(|phrase| (phrase.starts_with(','), phrase.starts_with("with ")));
    phrases.into_iter().fold(past, |said, phrase| match phrase.strip_prefix("with ") {
        Some(rest) if said.contains(" with ") => format!("{said} and {rest}"),
        _ => format!("{said} {phrase}").replace(" ,", ","),
    })
}

/// After an update, a sentence for each value that it was given.
pub fn changes(plan: &Plan, said: &str, kinds: &Kinds) -> String {
    let is_change = |known: &Parameter| known.key().is_none() && !known.has("scope") && !known.has("default");
    let given = unnamed(plan, said).filter(|(known, _)| plan.tool.purpose.deed == Deed::Update && is_change(known));
    let sentence = |(known, value): (&Parameter, String)| {
        let label = known.words.keys.get("names")?[0].as_str()?;
        let key = if known.typed.list && kinds.stock.language.is_english() { "changed_list" } else { "changed" };
        Some(kinds.stock.language.phrases.one(key, &[("slot", known.name()), ("label", label), ("value", &value)]))
    };
    given.filter_map(sentence).collect()
}

/// A noted phrase as the assistant reports it, unless it speaks as the user.
fn in_the_past(phrase: &str) -> Option<String> {
    let (verb, rest) = phrase.split_once(' ')?;
    let rest = english::said_back(rest);
    let is_unfit = pattern!(r"\b(I|me|our|us|whether|if|what|how|which|on_\w+|details)\b|^(or|and) ").is_match(&rest);
    english::verb(verb).filter(|_| !is_unfit).map(|verb| format!("{} {rest}", english::participle(&verb)))
}
