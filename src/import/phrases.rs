//! The words of parameters, of rows and of results.

use serde_json::json;

use super::document::Entry;
use super::kinds::{self, Kinds};
use super::lexicon::{Deed, LEXICON, PHRASES, ParameterRule, filled};
use super::parameters::Parameter;
use super::records::Entity;
use super::values::AtomicFile;
use super::{Plan, Tool, english, purpose};
use crate::engine::pack::identifier;

/// How many cells the assistant reads out of a result, and of a row in a list.
const CELLS_TOLD: usize = 4;
const CELLS_LISTED: usize = 2;

/// Gives each parameter its phrases. No two of a tool get the same special one.
pub fn word_parameters(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds) {
    let mut used = Vec::new();
    let ids: Vec<Option<usize>> = parameters.iter().filter(|known| known.is_spoken()).map(Parameter::key).collect();
    for parameter in parameters {
        let described = parameter.member.shape.description.trim();
        let mut words = Entry::default().with("description", (!described.is_empty()).then_some(described));
        let (label, key) = (spoken_label(parameter, tool, kinds), parameter.key().map(|key| &kinds.keys.all[key]));
        let is_sole_id = key.is_some_and(|key| english::singular(&label) == key.noun)
            && ids.iter().filter(|key| **key == parameter.key()).count() == 1;
        let role = match parameter.ty.as_str() {
            "date" if parameter.has("column") => " column",
            _ if kinds.all[&parameter.typed.kind].is_money() => " money",
            _ => "",
        };
        let case = format!("{:?} {}{role}{}", tool.purpose.deed, parameter.ty, if key.is_some() { " id" } else { "" });
        let fits = |rule: &ParameterRule| {
            (rule.label.matches(&parameter.label) || rule.label.matches(&label)) && rule.case.matches(&case)
        };
        let rule = PHRASES.parameter.iter().position(fits);
        let rule = rule
            .filter(|rule| !used.contains(rule) && parameter.is_spoken() && !is_sole_id)
            .inspect(|rule| used.push(*rule))
            .map(|rule| &PHRASES.parameter[rule]);
        let name = rule.and_then(|rule| rule.name.clone()).unwrap_or_else(|| label.clone());
        // With its name, an id is said without its noun.
        let form = key.filter(|_| is_sole_id).map(|key| english::label(&format!("{} {}", key.noun, key.form)));
        words.set("names", vec![form.unwrap_or_else(|| name.clone())]);
        let (one, many) = (english::singular(&label), english::plural(&english::singular(&label)));
        let counted = label.strip_prefix("number of ").unwrap_or(&label);
        let any = english::with_article(&label);
        let blanks = [
            ("label", label.as_str()),
            ("one", &one),
            ("many", &many),
            ("counted", counted),
            ("last", label.rsplit(' ').next().unwrap_or_default()),
            ("any", &any),
        ];
        let is_wrapper = parameter.ty == "object" && {
            let makes = (tool.purpose.deed == Deed::Create).then(|| tool.purpose.noun());
            kinds::is_wrapper(parameter.name(), &label, makes)
        };
        let has_fields =
            kinds.all[&parameter.typed.kind].words.keys.get("say") == Some(&json!(PHRASES.say("object", &[])));
        let phrase = match key {
            Some(key) if is_sole_id && LEXICON.labels.container.matches(&key.noun) => "container",
            Some(_) if is_sole_id && parameter.member.required => "id",
            Some(_) if is_sole_id => "optional_id",
            Some(_) => "other_id",
            None if is_wrapper && parameter.typed.list => "entries",
            None if is_wrapper => "wrapper",
            None if has_fields => "object",
            None if label.chars().count() == 1 => "letter",
            None if parameter.typed.list && english::is_plural(&label) => "list",
            None if english::is_plural(&label) && !label.contains(" of ") => "plural",
            None if parameter.ty == "integer" || parameter.ty == "number" => {
                if is_measure(&label) {
                    "measure"
                } else {
                    "number"
                }
            }
            None => "value",
        };
        if parameter.is_spoken() && !parameter.words.keys.contains_key("after") {
            if parameter.ty == "boolean" && !parameter.typed.list {
                flag(parameter, &label, &mut words);
            } else {
                // "Update it with the title X" might name the record by its title.
                let is_change = tool.purpose.deed == Deed::Update && key.is_none() && !parameter.has("scope");
                let change = format!("change_{phrase}");
                let after = if is_change && PHRASES.has(&change) { change } else { format!("after_{phrase}") };
                let usual = || PHRASES.say(&after, &blanks);
                words.set("after", rule.map_or_else(usual, |rule| filled(&rule.after, &blanks)));
                let usual = || PHRASES.say(&format!("alone_{phrase}"), &[("label", &name)]);
                words.set("alone", rule.and_then(|rule| rule.alone.clone()).unwrap_or_else(usual));
            }
        }
        if parameter.member.required && parameter.is_spoken() {
            let ask = match phrase {
                _ if parameter.ty == "boolean" => "ask_flag",
                "container" | "id" => "ask_id",
                "wrapper" | "entries" => "ask_wrapper",
                _ => "ask",
            };
            words.set("ask", PHRASES.say(ask, &[("label", &name)]));
        }
        if is_wrapper {
            words.set("names", PHRASES.say("wrapper_called", &[("label", &label)]));
        }
        words.keys.append(&mut parameter.words.keys);
        parameter.words = words;
    }
}

/// Whether a number can follow "a … of", as a price can and an id cannot.
pub fn is_measure(label: &str) -> bool {
    !pattern!(r"(?i)\b(of|id|number|code|status|year|month|line|position|page|port|[a-z]|at|to|from|in)\b|s$")
        .is_match(label)
}

/// An id goes by its record's noun, and a name that says too little by its description.
fn spoken_label(parameter: &Parameter, tool: &Tool, kinds: &Kinds) -> String {
    let (label, description) = (&parameter.label, &parameter.member.shape.description);
    if let Some(key) = parameter.key().map(|key| &kinds.keys.all[key]) {
        let is_form = |word: &&str| key.form.split(' ').any(|form| form == english::singular(&word.to_lowercase()));
        let rest = label.split(' ').filter(|word| !is_form(word)).collect::<Vec<_>>().join(" ");
        let noun = if parameter.typed.list { english::plural(&key.noun) } else { key.noun.clone() };
        // A data source is a source, where the tool speaks of no other.
        let is_usual =
            rest.ends_with(&key.noun) && rest.split(' ').all(|word| tool.purpose.named.iter().any(|own| own == word));
        let is_only = || {
            tool.definition
                .input
                .members
                .iter()
                .filter(|member| english::words(&member.name).contains(&key.noun))
                .count()
                == 1
        };
        return if rest.is_empty() || label == "username" || is_usual && is_only() {
            noun
        } else {
            english::called(&rest).to_owned()
        };
    }
    let counted = pattern!(r"(?i)^(?:the )?(number of \w+s)\b").captures(description);
    let owned = pattern!(r"(?i)^(?:the )?name of the (\w+)\.?\s*$").captures(description);
    let qualified = pattern!(r"(?i)^((?:source|destination|target) (\w+))\.?\s*$").captures(description);
    match (counted, owned, qualified) {
        (Some(found), ..) if parameter.ty == "integer" && !LEXICON.labels.limit.matches(label) => {
            found[1].to_lowercase()
        }
        (_, Some(found), _) if label == "name" && found[1] != *tool.purpose.noun() => {
            format!("{} name", found[1].to_lowercase())
        }
        (.., Some(found)) if found[2] == **label => found[1].to_lowercase(),
        _ if label == "source" && parameter.typed.kind.starts_with("code") => english::called("source text").to_owned(),
        _ => english::called(label.strip_suffix(&format!(" to {}", tool.purpose.verb)).unwrap_or(label)).to_owned(),
    }
}

/// A flag is put as its description puts it, where that is a short verb phrase, and else by its name.
fn flag(parameter: &Parameter, label: &str, words: &mut Entry) {
    let condition = pattern!(
        r"(?i)^(?:\[optional\] )?(?:(?:if|when) (?:set to )?true,? |whether (?:or not )?to |set (?:this )?to true to )?(only )?"
    );
    let description = &parameter.member.shape.description;
    let only = condition.captures(description).is_some_and(|found| found.get(1).is_some());
    let sentence = condition.replace(description, "");
    let is_clear = |phrase: &Vec<String>| {
        phrase.len() <= 9
            && !phrase.iter().any(|word| {
                ["or", "whether", "if", "true", "false", ",", "you", "your"].contains(&word.to_lowercase().as_str())
            })
    };
    let described = purpose::verb_phrase(&sentence)
        .filter(is_clear)
        .filter(|phrase| !["specify", "indicate", "determine", "control", "set"].contains(&phrase[0].as_str()));
    let named = || {
        purpose::verb_phrase(label)
            .filter(|phrase| label.starts_with(&format!("{} ", phrase[0])) && !LEXICON.noun_like_verbs.has(&phrase[0]))
    };
    // "Only threads with codes" says what is shown.
    let restricted = || only.then(|| purpose::verb_phrase(&format!("return {sentence}"))).flatten().filter(is_clear);
    let (key, doing, plain) = match described.or_else(named).or_else(restricted) {
        Some(phrase) => {
            let verb = match phrase[0].as_str() {
                "return" => "show",
                "show" if !only => "include",
                verb => verb,
            };
            let rest = format!("{}{}", if only { "only " } else { "" }, phrase[1..].join(" "));
            ("flag_verb", format!("{} {rest}", english::gerund(verb)), format!("{verb} {rest}"))
        }
        None => ("flag_name", String::new(), String::new()),
    };
    let blanks = [("label", label), ("doing", doing.as_str()), ("do", plain.as_str())];
    let say = |end: &str| PHRASES.say(&format!("{key}_{end}"), &blanks);
    words.set(
        "names",
        PHRASES.say("flag_called", &[("label", if label.len() < 3 && !plain.is_empty() { &plain } else { label })]),
    );
    words.set("after", say("after"));
    words.set("alone", say("alone"));
    words.set("when", json!({"false": {"after": say("after_off"), "alone": say("alone_off")}}));
}

fn slot(name: &str) -> Option<String> {
    (identifier(name) == name && name.is_ascii()).then(|| format!("{{{{ {name} }}}}"))
}

fn joined(mut parts: Vec<String>) -> String {
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { PHRASES.one("and", &[("first", &parts.join(", ")), ("last", &last)]) }
}

/// What the assistant says once a tool that is no search has run.
pub fn done(Plan { tool, outcome, request, .. }: &Plan, kinds: &Kinds) -> Vec<String> {
    let kind_of = |name: &String| kinds.all.get(outcome.returns[name].keys.get("kind")?.as_str()?);
    let is_sole = outcome.news.len() == 1;
    let is_told = |name: &&String| {
        let is_plain = outcome.returns[*name].keys["kind"] == "number"
            || kind_of(name).is_some_and(|kind| !kind.invented && (is_sole || kind.ty() != "boolean"));
        let is_single = is_sole || !outcome.returns[*name].keys.contains_key("list");
        let is_id = !outcome.returns[*name].note.is_empty();
        is_plain && is_single && (is_id || !LEXICON.labels.untold.matches(&english::label(name)))
    };
    let mut told: Vec<&String> = outcome.news.iter().filter(is_told).collect();
    // The user may go on to point at an id, and a status may have been changed.
    let weight = |name: &String| outcome.returns[name].note.is_empty() && !LEXICON.labels.status.matches(name);
    while let Some(last) = told.iter().rposition(|name| weight(name)).filter(|_| told.len() > CELLS_TOLD) {
        told.remove(last);
    }
    let fact = |name: &&String| {
        let label = english::label(name);
        let key = match kind_of(name).map_or("number", AtomicFile::ty) {
            "boolean" if pattern!("(?i)login|logged|auth").is_match(tool.name()) => "fact_login",
            "boolean" => "fact_flag",
            _ if outcome.returns[*name].keys.contains_key("list") => "fact_list",
            "text" if kind_of(name)?.is_free() && is_sole && english::is_plural(&label) => "fact_text",
            _ if !outcome.returns[*name].note.is_empty() && !is_sole => "fact_id",
            _ if english::is_plural(&label) => "fact_plural",
            _ => "fact",
        };
        let label = if outcome.returns[*name].note.is_empty() { &label } else { label.trim_end_matches(" ID") };
        Some(PHRASES.one(key, &[("label", english::called(label)), ("value", &slot(name)?), ("slot", name)]))
    };
    // "Order 5 is for pet 8" comes before the order's other cells.
    let is_other = |name: &&String| !outcome.returns[*name].note.is_empty() && !is_sole && outcome.subject.is_some();
    let (others, told): (Vec<&String>, Vec<&String>) =
        told.into_iter().partition(|name| is_other(name) && !tool.purpose.writes);
    let others = joined(others.into_iter().filter_map(|name| slot(name)).collect());
    let facts = joined(told.iter().filter_map(fact).collect());
    let made = outcome.made.as_deref().filter(|name| outcome.returns.contains_key(*name));
    let is_named = made
        .is_some_and(|name| outcome.returns[name].keys["draw"].as_str().is_some_and(|draw| identifier(draw) == draw));
    let made = made.and_then(slot).filter(|_| !is_named);
    let past = request.in_the_past();
    let key = match (tool.purpose.deed, &made) {
        (Deed::Login, _) => "done_login",
        (Deed::Logout, _) => "done_logout",
        (_, Some(_)) => "done_made",
        _ if !others.is_empty() => {
            if facts.is_empty() {
                "done_read_only_for"
            } else {
                "done_read_for"
            }
        }
        (Deed::Get | Deed::List, _) if facts.is_empty() && past.is_none() => "done_read_bare",
        _ if facts.is_empty() => "done",
        // "The current folder is X" says it all.
        _ if tool.purpose.writes && tool.purpose.deed != Deed::Prepare => "done_with",
        (Deed::Compute, _) if told.iter().any(|name| LEXICON.labels.status.matches(name)) => "done_with",
        _ => "done_read",
    };
    let did = past.map_or_else(
        || PHRASES.one("did_it", &[]),
        |past| PHRASES.one(if tool.purpose.writes { "did" } else { "did_read" }, &[("past", &past)]),
    );
    let subject = outcome.subject.as_deref().and_then(slot);
    let key = if subject.is_some() && key == "done_read" { "done_read_of" } else { key };
    PHRASES.say(
        key,
        &[("others", &others), ("did", &did), ("facts", &facts), ("value", &made.or(subject).unwrap_or_default())],
    )
}

pub fn entity_words(entity: &Entity, kinds: &Kinds) -> Entry {
    let is_id = |name: &&String| {
        entity.key.as_ref() == Some(name)
            || entity.view_of.is_some() && entity.columns[*name].typed.key.map(|key| key.0) == entity.view_of
    };
    let id = entity.columns.keys().find(is_id).map(String::as_str);
    let is_text = |name: &&str| entity.columns[*name].shown && ["body", "text"].contains(name);
    let text = entity.columns.keys().map(String::as_str).find(is_text).filter(|name| !entity.columns[*name].typed.list);
    let head: Vec<&str> = id.into_iter().chain(entity.label().or(text)).collect();
    // Beside a name, a made-up text might not suit it.
    let mut others: Vec<_> = entity
        .columns
        .iter()
        .filter(|(name, column)| {
            let (kind, label) = (&kinds.all[&column.typed.kind], english::label(name));
            let suits = match kind.ty() {
                "boolean" => false,
                "text" => {
                    !kind.is_free() && !kind.invented && entity.label().is_none()
                        || LEXICON.labels.status.matches(&label)
                }
                _ => true,
            };
            let is_told = column.tested && kind.ty() != "boolean" || suits && !LEXICON.labels.untold.matches(&label);
            column.shown
                && !column.typed.list
                && column.typed.key.is_none()
                && !head.contains(&name.as_str())
                && is_told
        })
        .collect();
    others.sort_by_key(|(name, column)| (!LEXICON.labels.status.matches(name), !column.tested));
    let cell = |(name, _): &(&String, _)| {
        let label = english::label(name);
        Some(PHRASES.one(
            if ["date", "timestamp"].contains(&label.as_str()) { "cell_date" } else { "cell" },
            &[("label", english::called(&label)), ("value", &slot(name)?)],
        ))
    };
    let cells =
        others.iter().filter_map(cell).take(CELLS_LISTED + usize::from(head.is_empty())).collect::<Vec<_>>().join(", ");
    let head = head.into_iter().filter_map(slot).collect::<Vec<_>>().join(", ");
    let key = match (head.is_empty(), cells.is_empty()) {
        (false, true) => "row_bare",
        (false, false) => "row",
        (true, false) => "row_unnamed",
        (true, true) => "row_blank",
    };
    let row = PHRASES.say(key, &[("head", &head), ("cells", &cells), ("noun", &entity.noun)]);
    Entry::default().with("nouns", json!([[entity.noun, english::plural(&entity.noun)]])).with("row", row)
}
