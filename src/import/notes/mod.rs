//! `notes.toml`: what a person knows of the tools, and the catalog does not say. Each note is one key in one section.

mod apply;
pub mod model;
pub mod questions;
mod text;

use std::cell::{Cell, OnceCell};

use indexmap::IndexMap;
use serde_json::Value as Json;
use strum::{AsRefStr, EnumString, VariantArray};

pub use self::apply::{flows, inform_made_up, inform_results, inform_values};
pub use self::text::with_added;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;

pub const NOTES_FILE: &str = "notes.toml";
const EFFECTS: [&str; 4] = ["reads", "writes", "confirms", "unasked"];
/// In place of values: to take those of the log as they are, or to have no user state it.
const RECORDED: &str = "recorded";
const UNSAID: &str = "unsaid";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, AsRefStr, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Section {
    Pack,
    Values,
    Ask,
    Effects,
    Links,
    Results,
    Names,
    Say,
    Done,
    Tasks,
    Rules,
}

pub struct Note {
    pub section: Section,
    pub key: String,
    pub value: Json,
    /// Something in the catalog has its key.
    is_met: Cell<bool>,
    objection: OnceCell<String>,
}

#[derive(Default)]
pub struct Notes {
    all: IndexMap<(Section, String), Note>,
    file: Option<Source>,
}

fn texts(value: &Json) -> Option<Vec<&str>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .map(|item| item.as_str().filter(|text| !text.trim().is_empty()))
        .collect::<Option<_>>()
        .filter(|all: &Vec<_>| !all.is_empty())
}

fn is_range(value: &Json) -> bool {
    value["from"].is_number() && value["to"].is_number()
}

impl Section {
    pub fn named(name: &str) -> Result<Self> {
        name.parse().map_err(|_| Error::unknown("section of notes", name, Self::VARIANTS))
    }

    /// What a note of this section must be, if `value` is not that.
    fn wants(self, key: &str, value: &Json) -> Option<&'static str> {
        let is_words = |spoken: &Json| spoken.is_string() && *spoken != RECORDED && *spoken != UNSAID;
        let (is_sound, wanted) = match self {
            Self::Pack => (key == "about" && value.is_string(), "`about`, with a text"),
            Self::Values => (
                value.as_array().is_some_and(|values| !values.is_empty())
                    || is_range(value)
                    || value.as_object().is_some_and(|all| !all.is_empty() && all.values().all(is_words))
                    || value == RECORDED
                    || value == UNSAID,
                r#"a list of values, { from = 1, to = 9 }, { CODE = "its words" }, "recorded" or "unsaid""#,
            ),
            Self::Ask | Self::Say | Self::Done => (texts(value).is_some(), "a phrase, or a list of phrases"),
            Self::Effects => {
                (EFFECTS.iter().any(|effect| value == effect), r#""reads", "writes", "confirms" or "unasked""#)
            }
            Self::Links => (value.is_string() || *value == false, r#""tool.field", or false"#),
            Self::Results => (true, ""),
            Self::Names => (value.is_string() && texts(value).is_some(), "a text"),
            Self::Tasks => (value.is_array() && texts(value).is_some(), "a list of tools"),
            Self::Rules => (value["says"].is_string(), "a table with a rule's keys, and its sentence in `says`"),
        };
        (!is_sound).then_some(wanted)
    }
}

impl Note {
    /// `event.title = …` is a table in TOML, and means what `"event.title" = …` does.
    pub fn read(section: Section, key: &str, value: &Json) -> Vec<Result<Self, (String, String)>> {
        let Some(wanted) = section.wants(key, value) else {
            let (is_met, objection) = Default::default();
            return vec![Ok(Self { section, key: key.trim().to_owned(), value: value.clone(), is_met, objection })];
        };
        let is_broken_range = value.get("from").or(value.get("to")).is_some_and(Json::is_number);
        match value.as_object().filter(|inner| !inner.is_empty() && section != Section::Rules && !is_broken_range) {
            Some(inner) => {
                inner.iter().flat_map(|(name, value)| Self::read(section, &format!("{key}.{name}"), value)).collect()
            }
            None => vec![Err((key.to_owned(), format!("`{key}` under [{}] must be {wanted}", section.as_ref())))],
        }
    }

    pub fn text(&self) -> &str {
        self.value.as_str().unwrap_or_default().trim()
    }

    /// Records why it cannot be used, or not wholly.
    pub fn object(&self, why: impl Into<String>) {
        _ = self.objection.set(why.into());
    }

    pub fn objection(&self) -> Option<&str> {
        let unmet = match self.section {
            Section::Values | Section::Names | Section::Say | Section::Links => "the catalog has nothing of that name",
            _ => "the catalog has no such tool",
        };
        self.objection.get().map(String::as_str).or((!self.is_met.get()).then_some(unmet))
    }

    /// Its templates, if each has only slots that `has_slot` knows. `{name}` is taken for `{{ name }}`.
    pub fn phrases(&self, has_slot: impl Fn(&str) -> bool) -> Option<Vec<String>> {
        let slot = pattern!(r"\{\{?\s*(\w+)\s*\}\}?");
        let phrase = |text: &str| {
            let phrase = slot.replace_all(text.trim(), "{{ $1 }}").into_owned();
            let unknown = slots(&phrase).find(|name| name.is_ascii() && !has_slot(name)).map(str::to_owned);
            let rest = slot.replace_all(&phrase, "").replace("\\[", "").replace("\\]", "");
            let depth = rest
                .chars()
                .try_fold(0, |depth: usize, c| (depth + usize::from(c == '[')).checked_sub(usize::from(c == ']')));
            match unknown {
                Some(name) => Err(format!("there is no `{name}` to fill its slot")),
                None if depth != Some(0) || rest.contains(['{', '}']) => {
                    Err("its brackets are not slots or choices".to_owned())
                }
                None => Ok(phrase),
            }
        };
        texts(&self.value)?.into_iter().map(phrase).collect::<Result<_, _>>().map_err(|why| self.object(why)).ok()
    }
}

/// The names in a template's slots.
pub fn slots(template: &str) -> impl Iterator<Item = &str> {
    pattern!(r"\{\{ (\w+) \}\}").captures_iter(template).filter_map(|found| Some(found.get(1)?.as_str()))
}

impl Notes {
    pub fn read(file: Source) -> Result<Self> {
        let mut notes = Self::default();
        for (name, entries) in text::sections(&file)? {
            let place = || text::locate(&file, &name, "");
            let cure = "put it under the heading of its section, such as [values]";
            let loose = || Error::new(format!("`{name}` stands in no section")).cure(cure).at(place());
            let entries = entries.as_object().ok_or_else(loose)?;
            let section = Section::named(&name).map_err(|error| error.at(place()))?;
            for note in entries.iter().flat_map(|(key, value)| Note::read(section, key, value)) {
                let note = note.map_err(|(key, why)| Error::new(why).at(text::locate(&file, &name, &key)))?;
                if notes.has(section, &note.key) {
                    return Err(
                        Error::new(format!("`{}` is there twice", note.key)).at(text::locate(&file, &name, &note.key))
                    );
                }
                notes.add(note);
            }
        }
        Ok(Self { file: Some(file), ..notes })
    }

    pub fn has(&self, section: Section, key: &str) -> bool {
        self.all.contains_key(&(section, key.to_owned()))
    }

    pub fn add(&mut self, note: Note) {
        self.all.insert((note.section, note.key.clone()), note);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.all.values()
    }

    /// The note under the first of some keys that has one.
    pub fn find<K: AsRef<str>>(&self, section: Section, keys: impl IntoIterator<Item = K>) -> Option<&Note> {
        let keys = keys.into_iter().take(if self.all.is_empty() { 0 } else { usize::MAX });
        let found: Vec<&Note> = keys.filter_map(|key| self.all.get(&(section, key.as_ref().to_owned()))).collect();
        found.iter().for_each(|note| note.is_met.set(true));
        found.first().copied()
    }

    /// All of a section whose keys are the writer's own.
    pub fn section(&self, section: Section) -> impl Iterator<Item = &Note> {
        self.iter().filter(move |note| note.section == section).inspect(|note| note.is_met.set(true))
    }

    pub fn place(&self, note: &Note) -> Place {
        self.file
            .as_ref()
            .map_or_else(|| Place::file(NOTES_FILE), |file| text::locate(file, note.section.as_ref(), &note.key))
    }
}
