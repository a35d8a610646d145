//! What one scalar may be: its pool or range, and how it is said.

use serde_json::{Value as Json, json};

use super::document::Entry;
use super::keys::Owner;
use super::lexicon::{LEXICON, PHRASES, VALUES};
use super::shape::{Shape, Ty};
use super::{english, hints, matching};

/// A value kind, before it has a name of its own.
#[derive(Clone, Default)]
pub struct AtomicFile {
    /// What it would like to be called.
    pub name: String,
    pub entry: Entry,
    pub words: Entry,
    /// Nothing in the catalog, and no rule, says what its values look like.
    pub invented: bool,
}

impl AtomicFile {
    pub fn ty(&self) -> &str {
        self.entry.keys.get("type").and_then(Json::as_str).unwrap_or("text")
    }

    /// Its listed values or its examples.
    pub fn pool(&self) -> &[Json] {
        let pool = self.entry.keys.get("values").or(self.entry.keys.get("examples"));
        pool.and_then(Json::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        let range = self.entry.keys.get("range")?;
        Some([range[0].as_f64()?, range[1].as_f64()?])
    }

    pub fn is_listed(&self) -> bool {
        self.entry.keys.contains_key("values")
    }

    pub fn is_money(&self) -> bool {
        self.words.keys.get("say").and_then(|say| say[0].as_str()).is_some_and(|say| say.starts_with('$'))
    }

    pub fn is_free(&self) -> bool {
        self.entry.keys.contains_key("free")
    }
}

/// Nothing, if no value can be made up that the schema allows.
pub fn draft(Owner { noun, within, .. }: Owner, name: &str, shape: &Shape) -> Option<AtomicFile> {
    let label = english::label(name);
    let whole = format!("{noun} {label}");
    let mut draft = match shape.ty {
        _ if !shape.values.is_empty() && shape.ty != Ty::Boolean => listed(&label, shape)?,
        Ty::Boolean => AtomicFile {
            name: "flag".into(),
            entry: Entry::default().with("type", "boolean"),
            words: flag_words(),
            invented: false,
        },
        Ty::Integer | Ty::Number => number(&label, &whole, shape)?,
        _ => moment(&label, shape).or_else(|| text(&whole, within, shape))?,
    };
    if draft.name.is_empty() {
        draft.name = english::singular(&label.to_lowercase().replace(' ', "_"));
    }
    Some(draft)
}

fn flag_words() -> Entry {
    Entry::default().with("values", json!({"true": PHRASES.say("on", &[]), "false": PHRASES.say("off", &[])}))
}

fn type_name(ty: Ty) -> Option<&'static str> {
    match ty {
        Ty::Integer => Some("integer"),
        Ty::Number => Some("number"),
        _ => None,
    }
}

fn listed(label: &str, shape: &Shape) -> Option<AtomicFile> {
    let fits = |value: &&Json| match shape.ty {
        Ty::Integer => value.is_i64(),
        Ty::Number => value.is_number(),
        _ => value.as_str().is_some_and(|text| !text.trim().is_empty()),
    };
    let mut values: Vec<Json> = Vec::new();
    for value in shape.values.iter().filter(fits).take(500) {
        values.extend((!values.contains(value)).then(|| value.clone()));
    }
    let mut words = Entry::default();
    let spoken = values
        .iter()
        .zip(&shape.meanings)
        .filter_map(|(value, meaning)| Some((value.as_str()?.to_owned(), json!([meaning]))));
    let spoken: serde_json::Map<String, Json> = spoken.collect();
    let is_word = |value: &Json| {
        value.as_str().is_none_or(|text| pattern!(r"^[\w-]{2,}$").is_match(text) && !LEXICON.determiners.has(text))
    };
    if !spoken.is_empty() {
        words.set("values", spoken);
    } else if !values.iter().all(is_word) || shape.ty == Ty::Text && !pattern!("(type|^format)$").is_match(label) {
        words.set("say", PHRASES.say("quoted", &[]));
    }
    let entry = Entry::default().with("type", type_name(shape.ty)).with("values", values.clone());
    (!values.is_empty()).then_some(AtomicFile { entry, words, ..AtomicFile::default() })
}

fn number(label: &str, whole: &str, shape: &Shape) -> Option<AtomicFile> {
    let rule = VALUES.number.iter().find(|rule| rule.label.matches(whole) && rule.about.matches(&shape.description))?;
    let is_whole = shape.ty == Ty::Integer;
    let [mut low, mut high] = rule.range;
    // Keeps a minimum below any maximum.
    match label.split(' ').find(|word| ["minimum", "maximum", "lower", "upper"].contains(word)) {
        Some("minimum" | "lower") => high = (low + high) / 2.0,
        Some(_) => low = (low + high) / 2.0 + rule.step.unwrap_or(1.0),
        None => {}
    }
    let (least, most) = (shape.minimum.unwrap_or(-1e15), shape.maximum.unwrap_or(1e15));
    let [low, high] = match (low.max(least), high.min(most)) {
        _ if most - least <= 10.0 => [least, most],
        (from, to) if from < to => [from, to],
        _ if least >= high => [least, most.min(least + (high - low))],
        _ => [least.max(most - (high - low)), most],
    };
    let count = |step: f64| (high / step + 1e-9).floor() - (low / step - 1e-9).ceil() + 1.0;
    // People set a bound at a round number.
    let round = if pattern!("^(minimum|maximum) ").is_match(label) && high - low > 100.0 { 10.0 } else { 0.0 };
    let steps = [rule.step.unwrap_or(1.0).max(round), 1.0, 0.1, 0.01]
        .into_iter()
        .filter(|step| !is_whole || step.fract() == 0.0);
    let step = shape.multiple.or_else(|| steps.clone().find(|step| count(*step) >= 4.0)).unwrap_or(if is_whole {
        1.0
    } else {
        0.01
    });
    let plain = |number: f64| if number.fract() == 0.0 { json!(number as i64) } else { json!(number) };
    let mut entry = Entry::default().with("type", type_name(shape.ty)).with("range", json!([plain(low), plain(high)]));
    entry.set("step", (step != 1.0 || !is_whole).then(|| plain(step)));
    if shape.minimum.is_none() || shape.maximum.is_none() {
        entry.note = "guess: the range".into();
    }
    let in_cents = pattern!(r"(?i)\bcents\b|smallest .*unit").is_match(&shape.description);
    let words = Entry::default().with("say", rule.say.clone().filter(|_| !in_cents));
    (count(step) >= 1.0 && low.abs().max(high.abs()) < 9e15).then_some(AtomicFile {
        entry,
        words,
        ..AtomicFile::default()
    })
}

/// Users give a bound on a search as a day, even where the tool wants a time of day with it.
fn moment(label: &str, shape: &Shape) -> Option<AtomicFile> {
    const INSTANT: &str = "%Y-%m-%dT%H:%M:%SZ";
    // With a `format`, a tool takes a day with a time too.
    const DAY: &str = "%Y-%m-%d";
    let spelled = hints::date_format(&shape.description);
    let is_bound = pattern!(r"(^| )(since|before|after|until)$").is_match(label);
    let standard = pattern!(r"(?i)rfc ?3339|iso[ -]?8601|iso (date|format|time)").is_match(&shape.description);
    let (format, timed) = match (shape.format.as_str(), spelled) {
        _ if !shape.pattern.is_empty() => return None,
        ("date", _) => (None, false),
        ("date-time", _) => (Some(INSTANT.to_owned()), true),
        ("", Some((format, timed))) => (Some(format), timed),
        ("", None) if pattern!(r"(?i)duration|unix|epoch").is_match(&shape.description) => return None,
        ("", None) if standard && (is_bound || !label.ends_with("date")) => (Some(INSTANT.to_owned()), true),
        ("", None) if pattern!(r"(^| )(at|timestamp|datetime|date time)$").is_match(label) => {
            (Some(INSTANT.to_owned()), true)
        }
        ("", None)
            if pattern!(r"(^| )(date|day|birthday|deadline)$|^date ").is_match(label)
                && shape.examples.iter().all(is_date) =>
        {
            (None, false)
        }
        ("", None) if is_bound && !pattern!(r"(?i)cursor|\bid\b|sha").is_match(&shape.description) => (None, false),
        ("", None) if pattern!(r"(?i)\bhh:mm\b").is_match(&shape.description) && !shape.description.contains("AM") => {
            return Some(AtomicFile {
                name: "time_of_day".into(),
                entry: Entry::default().with("type", "time"),
                ..AtomicFile::default()
            });
        }
        _ => return None,
    };
    let is_day = !timed || is_bound || label.ends_with("date");
    let entry = Entry::default()
        .with("type", if is_day { "date" } else { "datetime" })
        .with("format", format.filter(|format| format != DAY).or_else(|| is_bound.then(|| DAY.to_owned())));
    Some(AtomicFile { name: if is_day { "day" } else { "moment" }.into(), entry, ..AtomicFile::default() })
}

fn is_date(example: &Json) -> bool {
    example.as_str().and_then(crate::base::value::time::parse_date).is_some()
}

fn text(whole: &str, within: &str, shape: &Shape) -> Option<AtomicFile> {
    let whole = match shape.format.as_str() {
        "email" | "uri" | "url" | "uuid" | "ipv4" | "hostname" | "duration" => &shape.format,
        "binary" | "time" | "ipv6" => return None,
        _ => whole,
    };
    let place = VALUES.text.iter().position(|rule| {
        rule.label.matches(whole) && rule.within.matches(within) && rule.about.matches(&shape.description)
    })?;
    let (rule, is_fallback) = (&VALUES.text[place], place + 1 == VALUES.text.len());
    let given = shape.examples.iter().chain(&shape.default).filter_map(Json::as_str).map(str::to_owned);
    let mut given: Vec<String> =
        matching::allowed(shape, given.collect::<indexmap::IndexSet<_>>().into_iter().collect());
    given.retain(|example| {
        example.len() < 200 && example.trim() == example && !example.contains(|c: char| c.is_control() || c == '"')
    });
    let stock = matching::allowed(shape, VALUES.pools[&rule.pool].clone());
    let is_choice =
        is_fallback || shape.format == STATES || ["category", "status", "role"].contains(&rule.pool.as_str());
    let (name, examples, note) = if given.len() > 2 || given.len() == 2 && is_choice {
        ("", given, "from the catalog's examples")
    } else if is_fallback && given.len() == 1 && shape.default.is_none() {
        ("", matching::allowed(shape, varied(&given[0])), "guess: made after the catalog's one example")
    } else if stock.len() > 2 {
        (
            rule.pool.as_str(),
            stock,
            if is_fallback { "guess: nothing says what these look like" } else { "guess: by its name" },
        )
    } else {
        ("", given.into_iter().chain(matching::made_up(shape, 24)).collect(), "guess: made to fit the schema")
    };
    let free = rule.free && shape.format != STATES;
    let quoted = !free && (!rule.bare || name.is_empty());
    let words = Entry::default().with("say", quoted.then(|| PHRASES.say("quoted", &[])));
    let (usable, invented) = (!examples.is_empty(), is_fallback && !name.is_empty());
    let entry = Entry::default().with("free", free).with("examples", examples).noting(note);
    usable.then(|| AtomicFile { name: if is_fallback { "" } else { name }.into(), entry, words, invented })
}

/// The `format` of a status whose values the importer has worked out, and which are all that there are.
pub const STATES: &str = "states";

/// An example, and others like it where it has digits to change.
fn varied(example: &str) -> Vec<String> {
    let Some(digits) = pattern!(r"\d{2,6}").find_iter(example).last() else { return vec![example.to_owned()] };
    let (before, after, width) = (&example[..digits.start()], &example[digits.end()..], digits.len());
    let lowest = 10u64.pow(width as u32 - 1);
    (0..12).map(|step| format!("{before}{}{after}", lowest + (step * 7919 + 3) % (lowest * 9))).collect()
}
