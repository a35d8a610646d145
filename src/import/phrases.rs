//! The words of parameters, of rows and of results.

use serde_json::json;

use super::document::Entry;
use super::kinds::Kinds;
use super::lexicon::{Deed, LEXICON, PHRASES, ParameterRule, filled};
use super::parameters::Parameter;
use super::records::{Column, Entity, KEY};
use super::results::{Fact, Outcome, Role};
use super::{Plan, Tool, english, korean, purpose};
use crate::engine::pack::identifier;

/// How many cells the assistant reads out of a result, and of a row in a list.
const CELLS_TOLD: usize = 5;
const CELLS_LISTED: usize = 2;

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

/// Whether a number can follow "a … of", as a price can and an id cannot.
pub fn is_measure(label: &str) -> bool {
    !pattern!(r"(?i)\b(of|id|number|code|status|year|month|line|position|page|port|[a-z]|at|to|from|in)\b|s$")
        .is_match(label)
}

/// "Number of shares", where a description opens so.
fn counted(description: &str) -> Option<String> {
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

pub fn slot(name: &str) -> Option<String> {
    (identifier(name) == name && name.is_ascii()).then(|| format!("{{{{ {name} }}}}"))
}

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

pub fn entity_words(entity: &Entity, kinds: &Kinds) -> Entry {
    let (language, words) = (kinds.stock.language, &kinds.stock.language.phrases);
    let is_listed = |column: &Column| {
        entity.listed.as_ref().is_none_or(|listed| listed.contains(&column.name)) && !column.name.starts_with('_')
    };
    let is_plain = |column: &Column| !column.typed.list && !column.nullable && !column.typed.is_unknown;
    let text = entity.columns.contains_key("body").then_some("body");
    let head = [entity.label().or(text), Some(KEY)].into_iter().flatten();
    let head: Vec<&str> = head
        .filter(|essence| entity.columns.get(*essence).is_some_and(|column| is_listed(column) && is_plain(column)))
        .collect();
    let is_telling = |(essence, column): &(&String, &Column)| {
        let kind = kinds
            .all
            .get(&column.typed.kind)
            .filter(|kind| kind.ty() != "boolean" && !kind.is_vague && !kind.is_free());
        kind.is_some()
            && is_plain(column)
            && column.typed.key.is_none()
            && !head.contains(&essence.as_str())
            && !column.name.starts_with('_')
            && (column.tested || !LEXICON.labels.untold.matches(&column.label))
    };
    let mut others: Vec<_> = entity.columns.iter().filter(is_telling).collect();
    others.sort_by_key(|(essence, column)| {
        (*essence != "status", !kinds.all[&column.typed.kind].is_money, !column.tested)
    });
    let name = |column: &Column| match language.is_english() {
        true => Some(column.called.clone().unwrap_or_else(|| english::called(&column.label).to_owned())),
        false => korean::label(&column.label, column.called.as_ref(), &column.description),
    };
    let cell = |(essence, column): &(&String, &Column)| {
        let kind = &kinds.all[&column.typed.kind];
        // These say what they are.
        let is_bare = (*essence == "status" || *essence == "type" && kind.is_listed()) && kind.ty() == "text"
            || ["date", "timestamp", "city", "email"].contains(&column.label.as_str())
            || kind.is_money
                && ["price", "amount", "total"].contains(&column.label.as_str())
                && kind.words.keys.contains_key("say");
        if *essence == "sender email" && language.is_english() {
            Some(words.one("cell_sender", &[("value", &slot(&column.name)?)]))
        } else if is_bare {
            slot(&column.name)
        } else {
            Some(words.one("cell", &[("label", &name(column)?), ("value", &slot(&column.name)?)]))
        }
    };
    let cells = others.iter().filter(|(_, column)| is_listed(column)).filter_map(cell);
    let cells = cells.take(CELLS_LISTED + usize::from(head.is_empty()));
    // A row is led by its name, and its id is then the first of its cells.
    let mut named = head.iter().filter_map(|essence| slot(&entity.columns[*essence].name));
    let head = named.next().unwrap_or_default();
    let cells = named.chain(cells).collect::<Vec<_>>().join(", ");
    let key = match (head.is_empty(), cells.is_empty()) {
        (false, true) => "row_bare",
        (false, false) => "row",
        (true, false) => "row_unnamed",
        (true, true) => "row_blank",
    };
    let row = words.say(key, &[("head", &head), ("cells", &cells), ("noun", &entity.called)]);
    let many = if language.is_english() { english::plural(&entity.called) } else { entity.called.clone() };
    // A user asks only about a cell that has a name here. With none at all, every column's own name would serve.
    let is_asked_about = |column: &Column| {
        !pattern!("^(first_name|last_name|unit|state|us|postal|city|street)(_|$)")
            .is_match(&kinds.all[&column.typed.kind].stock)
    };
    let named = others
        .iter()
        .filter(|(_, column)| is_asked_about(column))
        .filter_map(|(_, column)| Some((column.name.clone(), json!({"names": [name(column)?]}))));
    let mut facts: serde_json::Map<_, _> = named.collect();
    let first = entity.columns.values().find(|column| !column.name.starts_with('_')).filter(|_| facts.is_empty());
    facts.extend(first.map(|column| (column.name.clone(), json!({}))));
    Entry::default().with("nouns", json!([[entity.called, many]])).with("row", row).with("facts", facts)
}
