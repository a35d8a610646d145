//! A locale's `prompt.toml`. Templates are compiled once, and text from packs and users only ever fills their slots.

use chrono::{Datelike, NaiveDate};
use tera::{Context, Tera, context};

use crate::base::embedded::{self, Grammars};
use crate::base::error::{Error, Place, Result};

pub struct Sentences {
    file: String,
    tera: Tera,
}

impl Sentences {
    pub fn new(locale: &str) -> Result<Self> {
        Self::of(locale, "prompt")
    }

    /// Those of any of the locale's files. An entry of a table is named `table.key`.
    pub fn of(locale: &str, file: &str) -> Result<Self> {
        let source = embedded::source::<Grammars>(&format!("{locale}/{file}.toml"))?;
        let entries: toml::Table = source.toml()?;
        let mut templates = Vec::new();
        for (name, entry) in &entries {
            templates.extend(entry.as_str().map(|template| (name.clone(), template)));
            for (key, entry) in entry.as_table().into_iter().flatten() {
                templates.extend(entry.as_str().map(|template| (format!("{name}.{key}"), template)));
            }
        }
        let mut tera = Tera::new();
        tera.add_raw_templates(templates).map_err(|error| in_grammar(&error, &source.name))?;
        Ok(Self { file: source.name, tera })
    }

    pub fn say(&self, name: &str, slots: &Context) -> Result<String> {
        let text = self.tera.render(name, slots).map_err(|error| in_grammar(&error, &self.file))?;
        Ok(text.trim().to_owned())
    }

    pub fn weekday(&self, date: NaiveDate) -> Result<String> {
        self.say("weekday", &context! { day => &date.weekday().num_days_from_monday() })
    }

    /// The assistant tells the date.
    pub fn today(&self, date: NaiveDate) -> Result<String> {
        self.say("today", &context! { weekday => &self.weekday(date)?, date => &date.to_string() })
    }
}

fn in_grammar(error: &tera::Error, file: &str) -> Error {
    Error::new(error.to_string()).at(Place::file(file))
}
