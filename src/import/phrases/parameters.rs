//! How users state each parameter.

use serde_json::json;

use crate::import::document::Entry;
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON, PHRASES, ParameterRule, filled};
use crate::import::parameters::Parameter;
use crate::import::{Tool, english, purpose};

/// Gives each parameter its phrases. No two of a tool get the same special one.
pub fn word_parameters(tool: &Tool, parameters: &mut [Parameter], kinds: &Kinds) {
    let mut used = Vec::new();
    let ids: Vec<Option<usize>> = parameters.iter().filter(|known| known.is_spoken()).map(Parameter::key).collect();
    for parameter in parameters {
        let described = parameter.member.shape.description.trim();
        let mut words = Entry::default().with("description", (!described.is_empty()).then_some(described));
        let (label, key) = (spoken_label(parameter, tool, kinds), parameter.key().map(|key| &kinds.keys.all[key]));
        let is_sole_id = key.is_some_and(|key| [&key.noun, &key.called].contains(&&english::singular(&label)))
            && ids.iter().filter(|key| **key == parameter.key()).count() == 1;
        let role = match parameter.ty.as_str() {
            "date" if parameter.has("column") => " column",
            _ if kinds.all[&parameter.typed.kind].is_money => " money",
            _ => "",
        };
        let case = format!("{:?} {}{role}{}", tool.purpose.deed, parameter.ty, if key.is_some() { " id" } else { "" });
        let fits = |rule: &ParameterRule| {
            (rule.label.matches(&parameter.label) || rule.label.matches(&label)) && rule.case.matches(&case)
        };
        let noted = parameter.member.shape.single().evidence();
        let rule = PHRASES.parameter.iter().position(fits).filter(|_| noted.called.is_none());
        let rule = rule
            .filter(|rule| !used.contains(rule) && parameter.is_spoken() && !is_sole_id)
            .inspect(|rule| used.push(*rule))
            .map(|rule| &PHRASES.parameter[rule]);
        let name = rule.and_then(|rule| rule.name.clone()).unwrap_or_else(|| label.clone());
        // With its name, an id is said without its noun.
        let form = key.filter(|_| is_sole_id).map(|key| english::label(&format!("{} {}", key.called, key.form)));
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
        let phrase = match key {
            Some(_)
                if is_sole_id
                    && tool.purpose.deed == Deed::Update
                    && tool.purpose.object.len() > 1
                    && parameter.label.starts_with(tool.purpose.noun()) =>
            {
                "replacement"
            }
            None if tool.purpose.verb == "set" && tool.purpose.named[1..].join(" ") == parameter.label => "replacement",
            Some(key) if is_sole_id && LEXICON.labels.container.matches(&key.noun) => "container",
            Some(key)
                if is_sole_id
                    && LEXICON.labels.means.matches(&key.called)
                    && (tool.purpose.writes || tool.purpose.deed == Deed::Compute)
                    && tool.purpose.noun() != key.noun =>
            {
                "means"
            }
            Some(_) if is_sole_id && parameter.member.required => "id",
            Some(_) if is_sole_id => "optional_id",
            Some(_) => "other_id",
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
                // Nobody turns on an option of which only the name is known.
                let is_obscure = !flag(parameter, &label, &mut words)
                    && described.is_empty()
                    && noted.phrases.is_empty()
                    && noted.called.is_none();
                if is_obscure && !parameter.has("column") && !parameter.has("said") && parameter.has("default") {
                    parameter.silence();
                }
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
                "container" | "id" | "means" | "replacement" if key.is_some() => "ask_id",
                _ => "ask",
            };
            words.set(
                "ask",
                rule.and_then(|rule| rule.ask.clone()).unwrap_or_else(|| PHRASES.say(ask, &[("label", &name)])),
            );
        }
        words.keys.append(&mut parameter.words.keys);
        words.set("after", noted.phrases.clone());
        parameter.words = words;
    }
}

/// "Number of shares", where a description opens so.
pub(super) fn counted(description: &str) -> Option<String> {
    Some(pattern!(r"(?i)^(?:the )?(number of \w+s)\b").captures(description)?[1].to_lowercase())
}

/// An id goes by its record's noun, and a name that says too little by its description.
fn spoken_label(parameter: &Parameter, tool: &Tool, kinds: &Kinds) -> String {
    let (label, description) = (&parameter.label, &parameter.member.shape.description);
    if let Some(called) = &parameter.member.shape.single().evidence().called {
        return called.clone();
    }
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
    if pattern!("^body (text|HTML|Markdown)$").is_match(label) {
        return "text".to_owned();
    }
    let owned = pattern!(r"(?i)^(?:the )?name of the (\w+)\.?\s*$").captures(description);
    let qualified = pattern!(r"(?i)^((?:source|destination|target) (\w+))\.?\s*$").captures(description);
    match (counted(description), owned, qualified) {
        (Some(counted), ..) if parameter.ty == "integer" && !LEXICON.labels.limit.matches(label) => counted,
        (_, Some(found), _) if label == "name" && found[1] != *tool.purpose.noun() => {
            format!("{} name", found[1].to_lowercase())
        }
        (.., Some(found)) if found[2] == **label => found[1].to_lowercase(),
        _ if label == "source" && parameter.typed.kind.starts_with("code") => english::called("source text").to_owned(),
        _ => english::called(label.strip_suffix(&format!(" to {}", tool.purpose.verb)).unwrap_or(label)).to_owned(),
    }
}

/// A flag is put as its description puts it, where that is a short verb phrase, and else by its name. Says whether it
/// has such a phrase.
fn flag(parameter: &Parameter, label: &str, words: &mut Entry) -> bool {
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
    !plain.is_empty()
}

/// Whether a number can follow "a … of", as a price can and an id cannot.
fn is_measure(label: &str) -> bool {
    !pattern!(r"(?i)\b(of|id|number|code|status|year|month|line|position|page|port|[a-z]|at|to|from|in)\b|s$")
        .is_match(label)
}
