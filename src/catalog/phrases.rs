//! The words of parameters, of rows and of results.

use serde_json::json;

use super::document::Entry;
use super::kinds::{self, Kinds};
use super::lexicon::{Deed, LEXICON, PHRASES, filled};
use super::parameters::Parameter;
use super::records::Entity;
use super::results::Outcome;
use super::{Tool, english, purpose};
use crate::pack::identifier;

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
        let label = spoken_label(parameter, tool, kinds);
        let blanks = [("label", label.as_str())];
        let is_sole_id = parameter.key().is_some() && ids.iter().filter(|key| **key == parameter.key()).count() == 1;
        let case = format!("{:?} {}", tool.purpose.deed, parameter.ty);
        let rule =
            PHRASES.parameter.iter().position(|rule| rule.label.matches(&parameter.label) && rule.case.matches(&case));
        let rule = rule
            .filter(|rule| !used.contains(rule) && parameter.is_spoken())
            .inspect(|rule| used.push(*rule))
            .map(|rule| &PHRASES.parameter[rule]);
        let name = rule.and_then(|rule| rule.name.clone()).unwrap_or_else(|| label.clone());
        words.set("names", vec![name.clone()]);
        let own = |key: &str| PHRASES.say(key, &blanks);
        let after = match (rule, parameter.key().map(|key| &kinds.keys.all[key])) {
            _ if !parameter.is_spoken() || parameter.words.keys.contains_key("after") => Vec::new(),
            _ if parameter.ty == "boolean" && !parameter.typed.list => {
                flag(parameter, &label, &mut words);
                Vec::new()
            }
            (Some(rule), _) => filled(&rule.after, &blanks),
            (None, Some(key)) if is_sole_id && (label == key.noun || english::singular(&label) == key.noun) => {
                own(if LEXICON.labels.container.matches(&key.noun) { "after_container" } else { "after_id" })
            }
            (None, Some(_)) => own("after_other_id"),
            _ if parameter.ty == "object" && !parameter.typed.list => {
                let makes = (tool.purpose.deed == Deed::Create).then(|| tool.purpose.noun());
                own(if kinds::is_wrapper(parameter.name(), &label, makes) { "after_wrapper" } else { "after_object" })
            }
            _ if parameter.typed.list => own("after_list"),
            _ => own(if parameter.ty == "integer" || parameter.ty == "number" { "after_number" } else { "after" }),
        };
        if !after.is_empty() {
            let is_wrapped = parameter.ty == "object" && LEXICON.labels.wrapper.matches(&label);
            let alone = match parameter.typed.list {
                _ if is_wrapped => "alone_wrapper",
                _ if parameter.key().is_some() => "alone_id",
                true => "alone_list",
                false => "alone",
            };
            words.set("after", after);
            words.set("alone", PHRASES.say(alone, &[("label", &name)]));
        }
        if parameter.member.required && parameter.is_spoken() {
            let ask = if parameter.key().is_some() {
                "ask_id"
            } else if parameter.ty == "boolean" {
                "ask_flag"
            } else {
                "ask"
            };
            words.set("ask", PHRASES.say(ask, &[("label", &name)]));
        }
        words.keys.append(&mut parameter.words.keys);
        parameter.words = words;
    }
}

/// An id goes by its record's noun, and a name that says too little by its description.
fn spoken_label(parameter: &Parameter, tool: &Tool, kinds: &Kinds) -> String {
    let (label, description) = (&parameter.label, &parameter.member.shape.description);
    if let Some(key) = parameter.key().map(|key| &kinds.keys.all[key]) {
        let rest: Vec<&str> =
            label.split(' ').filter(|word| !key.form.contains(&english::singular(&word.to_lowercase()))).collect();
        let noun = if parameter.typed.list { english::plural(&key.noun) } else { key.noun.clone() };
        return if rest.is_empty() || label == "username" { noun } else { rest.join(" ") };
    }
    let counted = pattern!(r"(?i)^(?:the )?(number of \w+s)\b").captures(description);
    let owned = pattern!(r"(?i)^(?:the )?name of the (\w+)\.?\s*$").captures(description);
    match (counted, owned) {
        (Some(found), _) if parameter.ty == "integer" && !LEXICON.labels.limit.matches(label) => {
            found[1].to_lowercase()
        }
        (_, Some(found)) if label == "name" && found[1] != *tool.purpose.noun() => {
            format!("{} name", found[1].to_lowercase())
        }
        _ => label.clone(),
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
    let (key, doing, plain) = match described.or_else(named) {
        Some(phrase) => {
            let verb = if phrase[0] == "return" { "show" } else { &phrase[0] };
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
pub fn done(tool: &Tool, outcome: &Outcome, kinds: &Kinds) -> Vec<String> {
    let fact = |name: &String| {
        let kind = outcome.returns[name].keys.get("kind")?.as_str()?;
        let key = match kinds.all.get(kind).map_or("text", |kind| kind.ty()) {
            "boolean" => "fact_flag",
            _ if outcome.returns[name].keys.contains_key("list") => "fact_list",
            _ => "fact",
        };
        let label = english::label(name);
        let label = if kinds.ids.iter().any(|ids| ids.kind == kind) { label.trim_end_matches(" ID") } else { &label };
        Some(PHRASES.one(key, &[("label", label), ("value", &slot(name)?)]))
    };
    let facts = joined(outcome.news.iter().filter_map(fact).take(CELLS_TOLD).collect());
    let made = outcome.made.as_deref().and_then(slot);
    let key = match (tool.purpose.deed, &made) {
        (Deed::Login, _) => "done_login",
        (Deed::Logout, _) => "done_logout",
        (_, Some(_)) => "done_made",
        _ if facts.is_empty() => {
            if tool.purpose.writes {
                "done"
            } else {
                "done_read_bare"
            }
        }
        _ if tool.purpose.writes => "done_with",
        _ => "done_read",
    };
    PHRASES.say(key, &[("facts", &facts), ("value", made.as_deref().unwrap_or_default())])
}

pub fn entity_words(entity: &Entity, kinds: &Kinds) -> Entry {
    let is_id = |name: &&String| {
        entity.key.as_ref() == Some(name)
            || entity.view_of.is_some() && entity.columns[*name].typed.key.map(|key| key.0) == entity.view_of
    };
    let id = entity.columns.keys().find(is_id).map(String::as_str);
    let head: Vec<&str> = id.into_iter().chain(entity.label()).collect();
    let others = entity.columns.iter().filter(|(name, column)| {
        column.shown && !column.typed.list && !head.contains(&name.as_str()) && !kinds.all[&column.typed.kind].is_free()
    });
    let mut others: Vec<_> = others.collect();
    others.sort_by_key(|(name, column)| (!LEXICON.labels.status.matches(name), kinds.all[&column.typed.kind].invented));
    let cell = |(name, _): &(&String, _)| {
        Some(PHRASES.one("cell", &[("label", &english::label(name)), ("value", &slot(name)?)]))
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
