//! What one scalar may be, and how it is said. It comes from notes, recorded calls, the schema, or a name that leaves no
//! doubt, in that order. With none of those, it is unknown, and nobody says it.

use serde_json::{Map, Value as Json, json};

use super::document::Entry;
use super::evidence::{Evidence, Form, Witness};
use super::keys::Owner;
use super::lexicon::{LEXICON, TextRule, VALUES};
use super::shape::{Shape, Ty};
use super::stock::{Facets, Stock};
use super::{english, hints, matching};

/// How many values are made after an example of a code.
const LOOK_ALIKES: usize = 16;
/// Wider bounds than this are a type's, and say nothing of the values.
const TELLING_BOUNDS: f64 = 20_000.0;
/// The `format` of a `state` or `country` that stands in an address.
pub const IN_ADDRESS: &str = "part of an address";

/// A value kind, before it has a name of its own.
#[derive(Clone, Default)]
pub struct Draft {
    /// What it would like to be called.
    pub name: String,
    pub entry: Entry,
    pub words: Entry,
    /// The stock pool that it has, if any.
    pub stock: String,
    /// Any value would do, and none says anything: users give one only where they must.
    pub is_vague: bool,
    pub is_money: bool,
}

/// What a kind is drafted in.
#[derive(Clone, Copy)]
pub struct Setting<'s> {
    pub stock: &'s Stock<'s>,
    /// Per text rule, whether the catalog is one in which it holds.
    pub rules: &'s [bool],
    /// The catalog has a field for the currency, so no amount is taken to be in dollars.
    pub has_currencies: bool,
}

impl Draft {
    pub fn ty(&self) -> &str {
        self.entry.keys.get("type").and_then(Json::as_str).unwrap_or("text")
    }

    /// Its listed values or its examples.
    pub fn pool(&self) -> &[Json] {
        let pool = self.entry.keys.get("values").or(self.entry.keys.get("examples"));
        pool.and_then(Json::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.pool().iter().filter_map(Json::as_str)
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        let range = self.entry.keys.get("range")?;
        Some([range[0].as_f64()?, range[1].as_f64()?])
    }

    pub fn is_listed(&self) -> bool {
        self.entry.keys.contains_key("values")
    }

    pub fn is_free(&self) -> bool {
        self.entry.keys.contains_key("free")
    }

    /// A kind that takes any value of a type, and has none to give.
    pub fn unknown(ty: Ty) -> Self {
        let ty = if ty == Ty::Object { Some("object") } else { type_name(ty) };
        Self {
            name: format!("any_{}", ty.unwrap_or("text")),
            entry: Entry::default().with("type", ty),
            ..Self::default()
        }
    }
}

pub fn draft(setting: Setting, owner: Owner, name: &str, shape: &Shape) -> Option<Draft> {
    let label = english::label(name);
    let (whole, evidence) = (format!("{} {label}", owner.noun), shape.evidence());
    let mut draft = match shape.ty {
        Ty::Object => Some(Draft::unknown(Ty::Object))
            .filter(|_| !evidence.values.is_empty())
            .map(|draft| Draft { entry: draft.entry.with("examples", evidence.values.clone()), ..Draft::default() })?,
        Ty::Boolean => flag(setting),
        _ if !shape.values.is_empty() => listed(setting, shape)?,
        Ty::Integer | Ty::Number => number(setting, &label, &whole, shape)?,
        _ => moment(&label, shape).or_else(|| text(setting, owner, &whole, shape))?,
    };
    if draft.name.is_empty() {
        draft.name = english::singular(&label.to_lowercase().replace(' ', "_"));
    }
    Some(draft)
}

fn flag(Setting { stock, .. }: Setting) -> Draft {
    let phrases = &stock.language.phrases;
    let words =
        Entry::default().with("values", json!({"true": phrases.say("on", &[]), "false": phrases.say("off", &[])}));
    Draft { name: "flag".into(), entry: Entry::default().with("type", "boolean"), words, ..Draft::default() }
}

fn type_name(ty: Ty) -> Option<&'static str> {
    match ty {
        Ty::Integer => Some("integer"),
        Ty::Number => Some("number"),
        _ => None,
    }
}

/// The words of `IN_TRANSIT` or `inTransit`, less what all of its enum open with. An abbreviation has none.
fn in_words(value: &str, all: &[Json]) -> Option<String> {
    let parts = |text: &str| -> Vec<String> {
        let spaced = pattern!("([a-z])([A-Z])").replace_all(text, "$1 $2");
        spaced.split(['_', ' ']).map(str::to_lowercase).collect()
    };
    let (own, others): (_, Vec<_>) = (parts(value), all.iter().filter_map(Json::as_str).map(parts).collect());
    let is_shared =
        |at: &usize| others.len() > 1 && others.iter().all(|other| other.len() > at + 1 && other[*at] == own[*at]);
    let words = &own[(0..own.len()).take_while(is_shared).count()..];
    let is_word = |word: &String| {
        pattern!("^[a-z]*[aeiouy][a-z]*$").is_match(word)
            && (word.len() > 3 || words.len() > 1 || LEXICON.short_words.has(word))
    };
    let is_code = pattern!("_|^[A-Z]+$|[a-z][A-Z]").is_match(value) && english::spelled(&words[0]) == words[0];
    (is_code && words.iter().all(is_word)).then(|| words.join(" "))
}

/// Gives a kind's values their spoken forms, and quotation marks where they would not read as words.
fn speak(Setting { stock, .. }: Setting, draft: &mut Draft, meanings: &dyn Fn(&Json) -> Option<String>) {
    let is_english = stock.language.is_english();
    let form =
        |value: &Json| meanings(value).or_else(|| in_words(value.as_str().filter(|_| is_english)?, draft.pool()));
    let forms: Vec<Option<String>> = draft.pool().iter().map(form).collect();
    let heard = |(value, form): (&Json, &Option<String>)| form.clone().unwrap_or_else(|| plain(value)).to_lowercase();
    let distinct: rustc_hash::FxHashSet<String> = draft.pool().iter().zip(&forms).map(heard).collect();
    let pairs = draft.pool().iter().zip(&forms).filter(|_| distinct.len() == forms.len());
    let spoken: Map<String, Json> =
        pairs.filter_map(|(value, form)| Some((plain(value), json!([form.as_ref()?])))).collect();
    let reads_well = |value: &Json| {
        let text = spoken.get(&plain(value)).and_then(|forms| forms[0].as_str()).or(value.as_str());
        let is_explained = spoken.contains_key(&plain(value)) && meanings(value).is_some();
        is_explained
            || text.is_none_or(|text| {
                pattern!(r"^[\p{L}\d][\p{L}\d-]+( [\p{L}\d-]+)?$").is_match(text)
                    && !LEXICON.determiners.has(text)
                    && !LEXICON.prepositions.has(text)
            })
    };
    draft.words.set("say", (!draft.pool().iter().all(reads_well)).then(|| stock.language.phrases.say("quoted", &[])));
    // The real tool takes only the code.
    draft.entry.set(
        "verbatim",
        !spoken.is_empty()
            && draft.ty() == "text"
            && spoken.iter().any(|(value, form)| form[0] != value.to_lowercase()),
    );
    draft.words.set("values", (!spoken.is_empty()).then_some(spoken));
}

fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn spoken_by(evidence: &Evidence, value: &Json) -> Option<String> {
    evidence.spoken.get(evidence.values.iter().position(|own| own == value)?).cloned()
}

fn listed(setting: Setting, shape: &Shape) -> Option<Draft> {
    let evidence = shape.evidence();
    let fits = |value: &&Json| match shape.ty {
        Ty::Integer => value.is_i64(),
        Ty::Number => value.is_number(),
        _ => value.as_str().is_some_and(|text| {
            !text.trim().is_empty() && (shape.values.len() == 1 || !LEXICON.labels.placeholder.matches(text))
        }),
    };
    // A note that gives the words of one value does not rule out the others.
    let all = if evidence.values.is_empty() || !evidence.spoken.is_empty() { &shape.values } else { &evidence.values };
    let mut values: Vec<Json> = Vec::new();
    for value in all.iter().filter(fits).take(500) {
        values.extend((!values.contains(value)).then(|| value.clone()));
    }
    let meaning = |value: &Json| {
        let is_whole = shape.meanings.len() == shape.values.len() && setting.stock.language.could_say(&shape.meanings);
        let described = shape.meanings.get(shape.values.iter().position(|own| own == value)?).filter(|_| is_whole);
        described.filter(|meaning| !meaning.is_empty() && meaning.split(' ').count() <= 4).cloned()
    };
    let mut draft =
        Draft { entry: Entry::default().with("type", type_name(shape.ty)).with("values", values), ..Draft::default() };
    speak(setting, &mut draft, &|value| spoken_by(evidence, value).or_else(|| meaning(value)));
    (!draft.pool().is_empty()).then_some(draft)
}

fn number(setting: Setting, label: &str, whole: &str, shape: &Shape) -> Option<Draft> {
    let (evidence, language) = (shape.evidence(), setting.stock.language);
    let rule = VALUES.number.iter().find(|rule| rule.label.matches(whole) && rule.about.matches(&shape.description));
    let in_other_units =
        pattern!(r"(?i)\bcents?\b|smallest .*unit|minor unit|euro|\bEUR\b|pound|\bGBP\b|\byen\b|currency")
            .is_match(&shape.description);
    let is_money = rule.is_some_and(|rule| rule.unit == "money");
    let in_dollars = pattern!(r"(?i)dollar|\bUSD\b|달러").is_match(&shape.description);
    let unit = match rule.map_or("", |rule| &rule.unit) {
        "money" if in_dollars => "dollars",
        "money" if in_other_units || setting.has_currencies => "",
        unit => unit,
    };
    let words = Entry::default().with("say", (!unit.is_empty()).then(|| language.phrases.say(unit, &[])));
    let mut draft =
        Draft { entry: Entry::default().with("type", type_name(shape.ty)), words, is_money, ..Draft::default() };
    if !evidence.values.is_empty() {
        draft.entry = draft.entry.with("examples", evidence.values.clone()).noting(evidence.witness.credit());
        speak(setting, &mut draft, &|value| spoken_by(evidence, value));
        return Some(draft);
    }
    let (least, most) = (shape.minimum.unwrap_or(-1e15), shape.maximum.unwrap_or(1e15));
    let shown = shape.examples.iter().filter_map(Json::as_f64).filter(|example| *example > 0.0).reduce(f64::max);
    let scale = if unit == "money" && most - least > TELLING_BOUNDS { language.values.money_scale } else { 1.0 };
    let [mut low, mut high, usual_step] = match (evidence.range, rule, shown) {
        (Some(range), ..) => range,
        (None, Some(rule), _) => [rule.range[0] * scale, rule.range[1] * scale, rule.step.unwrap_or(1.0) * scale],
        _ if most - least <= TELLING_BOUNDS => [least, most, 1.0],
        _ if LEXICON.labels.coded.matches(label) => return None,
        (None, None, Some(example)) => [(example / 2.0).floor().max(example.min(1.0) / 2.0), example * 2.0, 1.0],
        (None, None, None) => {
            draft.is_vague = true;
            [2.0, 30.0, 1.0]
        }
    };
    draft.is_vague |= evidence.range.is_none() && rule.is_some_and(|rule| rule.vague);
    // Keeps a minimum below any maximum.
    match label
        .split(' ')
        .find(|word| ["minimum", "maximum", "lower", "upper"].contains(word))
        .filter(|_| evidence.range.is_none())
    {
        Some("minimum" | "lower") => high = ((low + high) / 2.0).floor().max(low),
        Some(_) => low = ((low + high) / 2.0).ceil().min(high),
        None => {}
    }
    let [low, high] = match (low.max(least), high.min(most)) {
        _ if most - least <= 10.0 && evidence.range.is_none() => [least, most],
        (from, to) if from < to || from == to && evidence.range.is_some() => [from, to],
        _ if most - least <= TELLING_BOUNDS => [least, most],
        _ if least >= high => [least, most.min(least + (high - low))],
        _ => [least.max(most - (high - low)), most],
    };
    let is_whole = shape.ty == Ty::Integer;
    let count = |step: f64| (high / step + 1e-9).floor() - (low / step - 1e-9).ceil() + 1.0;
    // People set a bound at a round number.
    let round = if pattern!("^(minimum|maximum) ").is_match(label) && high - low > 100.0 { 10.0 } else { 0.0 };
    let mut steps = [usual_step.max(round), 1.0, 0.1, 0.01].into_iter().filter(|step| !is_whole || step.fract() == 0.0);
    let fewest = if evidence.witness == Witness::Notes { 1.0 } else { 4.0 };
    let step = shape.multiple.or_else(|| steps.find(|step| count(*step) >= fewest)).unwrap_or(if is_whole {
        1.0
    } else {
        0.01
    });
    let plain = |number: f64| if number.fract() == 0.0 { json!(number as i64) } else { json!(number) };
    draft.entry.set("range", json!([plain(low), plain(high)]));
    draft.entry.set("step", (step != 1.0 || !is_whole).then(|| plain(step)));
    match evidence.range {
        Some(_) => draft.entry.note = evidence.witness.credit().into(),
        None if shape.minimum.is_none() || shape.maximum.is_none() => draft.entry.note = "guess: the range".into(),
        None => {}
    }
    (count(step) >= 1.0 && low.abs().max(high.abs()) < 9e15).then_some(draft)
}

/// How a text that holds a date is written, and whether it has a time of day.
pub fn date_format(label: &str, shape: &Shape) -> Option<(String, bool)> {
    const DAY: &str = "%Y-%m-%d";
    let (day, instant) = (Some((DAY.to_owned(), false)), Some(("%Y-%m-%dT%H:%M:%SZ".to_owned(), true)));
    let is_bound = LEXICON.labels.date_bound.matches(label);
    let standard = pattern!(r"(?i)rfc ?3339|iso[ -]?8601|iso (date|format|time)").is_match(&shape.description);
    let shown = |test: fn(&str) -> bool| {
        !shape.examples.is_empty() && shape.examples.iter().all(|example| example.as_str().is_some_and(test))
    };
    let format = match (shape.format.as_str(), hints::date_format(&shape.description)) {
        _ if shape.ty != Ty::Text || !shape.values.is_empty() || !shape.evidence().values.is_empty() => None,
        ("date", _) => day,
        ("date-time", _) => instant,
        ("", _) if shape.evidence().date_format.is_some() => shape.evidence().date_format.clone(),
        ("", Some(spelled)) => Some(spelled),
        ("", None) if pattern!(r"(?i)duration|unix|epoch").is_match(&shape.description) => None,
        ("", None) if shown(|text| pattern!(r"^\d{4}-\d\d-\d\d$").is_match(text)) => day,
        ("", None) if shown(|text| pattern!(r"^\d{4}-\d\d-\d\dT").is_match(text)) => instant,
        ("", None) if !shape.examples.is_empty() => None,
        ("", None) if standard && (is_bound || !label.ends_with("date")) && !label.ends_with("code") => instant,
        ("", None) if pattern!(r"(^| )(at|timestamp|datetime|date time)$").is_match(label) => instant,
        ("", None) if pattern!(r"(^| )(date|birthday|deadline|dob)$|^date |ed on$|^due( on)?$").is_match(label) => day,
        ("", None)
            if is_bound && pattern!(r"(?i)\bdate|\btime").is_match(&shape.description)
                || label == "since" && shape.description.is_empty() =>
        {
            day
        }
        _ => None,
    };
    let is_allowed = |(format, _): &(String, bool)| {
        let example = chrono::NaiveDate::from_ymd_opt(2026, 11, 25).unwrap_or_default().and_time(Default::default());
        !matching::allowed(shape, vec![example.format(format).to_string()]).is_empty()
    };
    format.filter(is_allowed)
}

/// Users give a bound on a search as a day, even where the tool wants a time of day with it.
fn moment(label: &str, shape: &Shape) -> Option<Draft> {
    let Some((format, timed)) = date_format(label, shape) else {
        let is_time = pattern!(r"(?i)\bhh:mm\b").is_match(&shape.description) && !shape.description.contains("AM");
        let entry = Entry::default().with("type", "time");
        return (is_time && !shape.evidence().has_values()).then(|| Draft {
            name: "time_of_day".into(),
            entry,
            ..Draft::default()
        });
    };
    let is_bound = LEXICON.labels.date_bound.matches(label);
    let is_day = !timed || is_bound || label.ends_with("date");
    // With a `format`, a tool takes a day with a time too.
    let format = Some(format).filter(|format| format != "%Y-%m-%d" || is_bound);
    let entry = Entry::default().with("type", if is_day { "date" } else { "datetime" }).with("format", format);
    Some(Draft { name: if is_day { "day" } else { "moment" }.into(), entry, ..Draft::default() })
}

/// The rule for a text whose name, or whose format, leaves no doubt of what it is.
pub fn rule_for(setting: Setting, owner: Owner, whole: &str, shape: &Shape) -> Option<&'static TextRule> {
    let in_address = format!("{whole} in an address");
    let whole = match shape.format.as_str() {
        "uri" | "url" | "uri-reference" if whole.ends_with("URL") => whole,
        "uri" => "url",
        "email" | "url" | "uuid" | "ipv4" | "hostname" | "duration" | "phone" => &shape.format,
        IN_ADDRESS => &in_address,
        "binary" | "byte" | "time" | "ipv6" | "date" | "date-time" => return None,
        _ => whole,
    };
    let fits = |(rule, holds): &(&TextRule, &bool)| {
        **holds
            && rule.label.matches(whole)
            && rule.within.matches(owner.within)
            && rule.about.matches(&shape.description)
    };
    VALUES.text.iter().zip(setting.rules).find(fits).map(|(rule, _)| rule).filter(|rule| !rule.pool.is_empty())
}

fn text(setting: Setting, owner: Owner, whole: &str, shape: &Shape) -> Option<Draft> {
    let (stock, evidence, rule) = (setting.stock, shape.evidence(), rule_for(setting, owner, whole, shape));
    let allowed = |texts: Vec<String>| matching::allowed(shape, texts);
    let given = shape.examples.iter().chain(&shape.default).filter_map(Json::as_str).map(str::to_owned);
    let mut given = allowed(given.collect::<indexmap::IndexSet<_>>().into_iter().collect());
    given.retain(|example| {
        let is_clean =
            example.len() < 200 && example.trim() == example && !example.contains(|c: char| c.is_control() || c == '"');
        is_clean && !LEXICON.labels.placeholder.matches(example)
    });
    let width = evidence.width.or(given.iter().map(|text| text.chars().count()).max()).or(shape.longest);
    let is_coded =
        pattern!(r"(?i)\bcode\b|\biso\b|abbreviat|two.letter").is_match(&format!("{whole} {}", shape.description));
    let width = width.or(is_coded.then_some(2)).or((allowed(vec!["Oregon".into()]).is_empty()).then_some(2));
    let pool = rule.map_or("", |rule| width.and_then(|width| rule.short.get(&width.to_string())).unwrap_or(&rule.pool));
    let (all, vague) = (stock.pool(pool), rule.is_some_and(|rule| rule.vague));
    let usual = allowed(all.clone());
    let is_code =
        |text: &&String| text.len() > 3 && pattern!(r"^\S*\d{2}\S*$").is_match(text) && !text.contains(['.', '/', ':']);
    let forms: Vec<Form> =
        given.iter().filter(is_code).take(3).map(|example| Form::of(example, false, |_| true)).collect();
    let is_settled = usual.len() * 2 > all.len() && !(vague && (!given.is_empty() || !evidence.forms.is_empty()));
    let is_personal = Facets::of(pool).is_some() || rule.is_some_and(|rule| rule.free);
    let recorded = allowed(stock.like(&evidence.forms, LOOK_ALIKES, whole));
    let has_choices = given.len() > 2 && !is_personal || given.len() == 2 && rule.is_some_and(|rule| rule.choice);
    // One example of a result shows its form, and would be the name of every record.
    let is_token = evidence.is_example && evidence.values.len() == 1 && is_settled && !vague;
    let (stocked, examples, note) = if !evidence.values.is_empty() && !is_token {
        ("", allowed(evidence.values.iter().map(plain).collect()), evidence.witness.credit())
    } else if is_settled && !has_choices {
        (pool, usual, "by its name")
    } else if !recorded.is_empty() {
        ("", recorded, evidence.witness.credit())
    } else if given.len() == 1 && !forms.is_empty() && shape.default.is_none() {
        ("", allowed(stock.like(&forms, LOOK_ALIKES, whole)), "after the catalog's example")
    } else if !given.is_empty() {
        ("", given, "from the catalog's examples")
    } else {
        ("", matching::codes(shape, LOOK_ALIKES), "made to fit its pattern")
    };
    let is_sentence = |text: &String| text.split(' ').count() > 3;
    let free = rule.is_some_and(|rule| rule.free)
        || examples.iter().filter(|text| is_sentence(text)).count() * 2 > examples.len() && rule.is_none();
    let mut draft = Draft {
        name: stocked.into(),
        stock: stocked.into(),
        is_vague: vague && !stocked.is_empty(),
        ..Draft::default()
    };
    // The parts of one person or place would seldom all be in one split.
    let is_shared = Facets::of(stocked).is_some() && !["person", "email"].contains(&stocked);
    draft.entry =
        Entry::default().with("free", free && evidence.spoken.is_empty()).with("examples", examples).noting(note);
    draft.entry.keys.extend(is_shared.then(|| ("holdout".to_owned(), json!(false))));
    let sorts_things = evidence.witness != Witness::Notes || LEXICON.privacy.category.matches(whole);
    if !evidence.spoken.is_empty() || sorts_things && !evidence.values.is_empty() && !free && !is_token {
        speak(setting, &mut draft, &|value| spoken_by(evidence, value));
    } else if !free
        && !rule.is_some_and(|rule| rule.bare)
        && !draft
            .texts()
            .all(|text| pattern!(r"^\p{Lu}\S*( \p{Lu}\S*)*$|^\S*\d\S*$|^\p{Lo}").is_match(text) && rule.is_none())
    {
        draft.words.set("say", stock.language.phrases.say("quoted", &[]));
    }
    (!draft.pool().is_empty()).then_some(draft)
}
