//! What the ids of one kind of record look like: those that exist, and those that a tool makes.

use serde_json::{Value as Json, json};

use super::document::{Entry, quoted};
use super::evidence::Form;
use super::keys::{Key, Owner};
use super::kinds::Kinds;
use super::lexicon::LEXICON;
use super::shape::Ty;
use super::values::{self, Draft};
use super::{english, matching};
use crate::base::random::hash;

/// How many ids are written out where they have a form, and how many of those are kept for new records.
const WRITTEN_OUT: usize = 220;
const FOR_NEW: usize = 12;

pub struct Ids {
    pub kind: String,
    /// What people call the record.
    pub called: String,
    /// The most records that there can be.
    pub most: usize,
    /// For the records that exist, unless the kind's examples are dealt out.
    pub draw: Option<String>,
    /// For one that a tool makes.
    pub fresh: String,
    /// The kind of a name that a user gives to a new one.
    pub new: Draft,
    /// Each holds a person's name, in the order of the stock's people.
    pub name_people: bool,
}

impl Ids {
    pub fn of(key: &Key, called: String, kinds: &mut Kinds) -> Self {
        let (label, phrases) = (english::label(&format!("{} {}", key.called, key.form)), &kinds.stock.language.phrases);
        let (kind, draw, fresh, new) =
            (kinds.names.fresh(&label.to_lowercase()), None, String::new(), Draft::default());
        let mut ids = Self { kind, called, most: 0, draw, fresh, new, name_people: false };
        let entry = if key.shape.ty == Ty::Text { ids.of_text(key, &label, kinds) } else { ids.of_numbers(key) };
        let phrase = match key.form.as_str() {
            "name" | "slug" => "id_named",
            "symbol" | "ticker" => "id_bare",
            form if form.contains(' ') => "id_qualified",
            _ if key.is_object || !kinds.stock.language.is_english() => "id",
            _ => "id_labelled",
        };
        let blanks = [("noun", ids.called.as_str()), ("label", &label), ("form", &english::label(&key.form))];
        let mut words = Entry::default().with("say", phrases.say(phrase, &blanks));
        words.set("write", (phrase == "id_named").then(|| phrases.say("quoted", &[])));
        words.set("write", (phrase == "id_qualified").then(|| vec![phrases.one("id", &blanks)]));
        kinds.all.insert(ids.kind.clone(), Draft { entry, words, ..Draft::default() });
        ids.new.name = format!("new_{}", ids.kind);
        ids.new.words.set("say", (key.shape.ty == Ty::Text).then(|| phrases.say("quoted", &[])));
        ids
    }

    /// The highest tenth is left for new records.
    fn of_numbers(&mut self, key: &Key) -> Entry {
        let (shape, evidence) = (&key.shape, key.shape.evidence());
        let shown = evidence.values.iter().chain(&shape.examples).filter_map(Json::as_f64).reduce(f64::max);
        let of_digits = |number: f64| 10f64.powf(number.clamp(100.0, 1e14).log10().floor());
        let usual = evidence
            .range
            .map(|[low, high, _]| [low, high])
            .or(shown.map(|one| [of_digits(one), of_digits(one) * 10.0 - 1.0]));
        let [low, high] = usual.unwrap_or([100.0, 999.0]).map(|end| end as i64);
        let (least, most) =
            (shape.minimum.unwrap_or(-1e9).max(-1e15) as i64, shape.maximum.unwrap_or(1e15).min(1e15) as i64);
        let from = if most < high { least.max(most.min(1)) } else { least.max(low) };
        let to = most.min(from.saturating_add(high - low)).max(from);
        let last = to - (to - from) / 10;
        self.most = (last - from + 1) as usize;
        (self.draw, self.fresh) =
            (Some(format!("serial({from}, {last})")), format!("between({}, {to})", to.min(last + 1)));
        self.new.entry = Entry::default().with("type", "integer").with("range", json!([to.min(last + 1), to]));
        let note = if evidence.has_values() { evidence.witness.credit() } else { "guess: what the ids look like" };
        Entry::default().with("type", "integer").noting(note)
    }

    fn of_text(&mut self, key: &Key, label: &str, kinds: &Kinds) -> Entry {
        let (shape, evidence) = (&key.shape, key.shape.evidence());
        let is_personal = LEXICON.labels.person.matches(&key.noun);
        let like = |examples: &[Json]| -> Vec<Form> {
            let examples =
                examples.iter().map(|example| example.as_str().map_or_else(|| example.to_string(), str::to_owned));
            let codes = examples.filter(|text| pattern!(r"^\S*\d\S*$").is_match(text) && text.len() > 2);
            let is_word = |word: &str| {
                !is_personal || word.len() < 3 || LEXICON.labels.person.matches(word) || word == word.to_uppercase()
            };
            let is_named = |text: &str| pattern!(r"^[a-z]+[._-][a-z]+").is_match(text);
            codes.take(4).map(|text| Form::of(&text, is_personal, |word| is_word(word) || !is_named(&text))).collect()
        };
        let uuid = (shape.format == "uuid" || key.form.ends_with("uuid") || key.form == "guid")
            .then(|| json!("3f2a9c10-52d0-4b9a-8f3e-1a6b0c9d27e5"));
        let candidates = [like(&evidence.values), evidence.forms.clone(), like(uuid.as_slice()), like(&shape.examples)];
        let forms = candidates.into_iter().find(|forms| !forms.is_empty()).unwrap_or_default();
        let is_name = ["name", "symbol", "ticker", "slug"].contains(&key.form.as_str());
        let owner = Owner { source: key.source, noun: &key.noun, within: &key.noun };
        let named = values::draft(kinds.setting(key.source), owner, label, shape)
            .filter(|draft| !evidence.values.is_empty() && forms.is_empty() || is_name && draft.pool().len() > 5);
        let mut texts: Vec<String> = named.iter().flat_map(Draft::texts).map(str::to_owned).collect();
        self.name_people =
            named.is_some_and(|draft| draft.stock == "username") && texts == kinds.stock.pool("username");
        let mut note = if evidence.has_values() { evidence.witness.credit() } else { "after the catalog" };
        if texts.is_empty() {
            let mut made = kinds.stock.like(&forms, WRITTEN_OUT, label);
            // An id that is a Unix time stays a recent one.
            if shape.examples.iter().filter_map(Json::as_str).any(|text| pattern!(r"^1[5-9]\d{8}\.\d+$").is_match(text))
            {
                let times = made.iter_mut().filter(|text| pattern!(r"^\d{10}\.").is_match(text));
                times.for_each(|text| text.replace_range(..3, "176"));
            }
            texts = matching::allowed(shape, made.clone());
            self.name_people = texts == made && !texts.is_empty() && forms.iter().all(Form::names_a_person);
        }
        let initials: String =
            key.called.split(' ').filter_map(|word| word.chars().find(char::is_ascii_alphabetic)).collect();
        let before = format!(
            "{}-{}",
            if initials.is_empty() { "N".to_owned() } else { initials.to_uppercase() },
            1 + hash(0, &key.noun) % 9
        );
        if texts.len() < 2 && matching::allowed(shape, vec![format!("{before}123")]).is_empty() {
            (texts, note) = (matching::made_up(shape, WRITTEN_OUT), "made to fit its schema");
        }
        if texts.len() < 2 {
            self.new
                .entry
                .set("examples", (0..16).map(|step| format!("{before}{}", 903 + step * 6)).collect::<Vec<_>>());
            (self.most, self.draw) = (800, Some(format!("f'{before}{{serial(100, 899)}}'")));
            self.fresh = format!("f'{before}{{between(900, 999)}}'");
            return Entry::default().noting("guess: what the ids look like");
        }
        let unused = texts.split_off(texts.len() - (texts.len() / 3).clamp(1, FOR_NEW));
        self.most = texts.len();
        self.fresh = format!("pick([{}])", unused.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(", "));
        self.new.entry.set("examples", unused);
        Entry::default().with("examples", texts).noting(note)
    }
}
