//! The file that `--columns` names: which of a team's headers hold what.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use strum::{AsRefStr, EnumString, VariantNames};

use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::time::local_time;

const SIZE_LIMIT: u64 = 1 << 20;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, AsRefStr, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Id,
    Turn,
    Now,
    Domain,
    SubDomain,
    Task,
    Context,
    Offered,
    Speaker,
    Message,
    System,
    Dialogue,
    User,
    Think,
    Calls,
    Tool,
    Arguments,
    Parameter,
    Value,
    Result,
    Answer,
    Description,
    Parameters,
    Type,
    Required,
    Meaning,
    Allowed,
    Role,
}

impl Field {
    pub const OF_TOOLS: [Self; 9] = [
        Self::Tool,
        Self::Description,
        Self::Parameters,
        Self::Parameter,
        Self::Type,
        Self::Required,
        Self::Meaning,
        Self::Allowed,
        Self::Role,
    ];

    /// It says something of a whole scenario.
    pub fn is_heading(self) -> bool {
        self < Self::Speaker
    }

    /// It is part of the conversation.
    pub fn is_content(self) -> bool {
        (Self::Speaker..=Self::Answer).contains(&self)
    }
}

/// Whose row it is, where a row is a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, AsRefStr, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
    Think,
    Call,
    Tool,
    System,
}

/// The columns of one kind of sheet.
#[derive(Debug, Default)]
pub struct Part {
    /// With none, each sheet that has the headers.
    pub sheets: Vec<String>,
    pub headers: Vec<(Field, String)>,
}

impl Part {
    pub fn has(&self, field: Field) -> bool {
        self.headers.iter().any(|(own, _)| *own == field)
    }

    pub fn holds_a_conversation(&self) -> bool {
        self.has(Field::User) || self.has(Field::Dialogue) || self.has(Field::Speaker) && self.has(Field::Message)
    }
}

#[derive(Debug, Default)]
pub struct Mapping {
    pub rows: Part,
    pub scenarios: Option<Part>,
    pub tools: Option<Part>,
    /// A JSON list of tools.
    pub tools_file: Option<PathBuf>,
    pub speakers: Vec<(Speaker, String)>,
    /// The date of the scenarios that have none.
    pub today: Option<String>,
}

fn texts(value: &toml::Value) -> Result<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().map(|item| item.as_str().map(String::from)).collect::<Option<Vec<_>>>();
    texts.ok_or_else(|| Error::new("this is neither text nor a list of texts").cure("write it as user = \"Question\""))
}

/// `others` are the keys that the caller has read.
fn part(
    source: &Source,
    within: &[&str],
    table: &toml::Table,
    takes: fn(Field) -> bool,
    others: &[&str],
) -> Result<Part> {
    let mut part = Part::default();
    for (key, value) in table.iter().filter(|(key, _)| !others.contains(&key.as_str())) {
        let at = |error: Error| error.at(source.locate(&[within, &[key.as_str()]].concat()));
        let field = |name: &str| Field::from_str(name).ok().filter(|field| takes(*field));
        match field(key) {
            Some(field) => part.headers.extend(texts(value).map_err(at)?.into_iter().map(|header| (field, header))),
            None if key == "sheet" => part.sheets = texts(value).map_err(at)?,
            None => {
                let known = Field::VARIANTS.iter().filter(|name| field(name).is_some()).chain(&["sheet"]);
                return Err(at(Error::unknown("key", key, known)));
            }
        }
    }
    Ok(part)
}

impl Mapping {
    pub fn open(path: &Path) -> Result<Self> {
        let mut mapping = Self::read(&Source::read(path, SIZE_LIMIT)?)?;
        mapping.tools_file = mapping.tools_file.map(|file| path.parent().unwrap_or(Path::new("")).join(file));
        Ok(mapping)
    }

    pub fn read(source: &Source) -> Result<Self> {
        let root: toml::Table = source.toml()?;
        let refuse = |key: &str, message: &str| Error::new(message).at(source.locate(&[key]));
        let table = |key: &str| {
            let is_wrong = || refuse(key, &format!("`{key}` is a table, which opens with [{key}]"));
            root.get(key).map(|value| value.as_table().ok_or_else(is_wrong)).transpose()
        };
        let inner = |key: &str, takes, needed: Field| match table(key)?
            .map(|table| part(source, &[key], table, takes, &[]))
        {
            Some(Ok(part)) if !part.has(needed) => Err(refuse(key, &format!("[{key}] needs `{}`", needed.as_ref()))),
            part => part.transpose(),
        };
        let text = |key: &str| {
            root.get(key).map(|value| match value {
                toml::Value::Datetime(date) => date.to_string(),
                other => other.as_str().unwrap_or_default().to_owned(),
            })
        };
        let others = ["scenarios", "tools", "tools_file", "speakers", "today"];
        let mut mapping = Self {
            rows: part(source, &[], &root, |field| field <= Field::Answer, &others)?,
            scenarios: inner("scenarios", Field::is_heading, Field::Id)?,
            tools: inner("tools", |field| Field::OF_TOOLS.contains(&field), Field::Tool)?,
            tools_file: text("tools_file").map(PathBuf::from),
            speakers: Vec::new(),
            today: text("today"),
        };
        for (key, value) in table("speakers")?.into_iter().flatten() {
            let at = |error: Error| error.at(source.locate(&["speakers", key]));
            let speaker = Speaker::from_str(key).map_err(|_| at(Error::unknown("speaker", key, Speaker::VARIANTS)))?;
            mapping.speakers.extend(texts(value).map_err(at)?.into_iter().map(|word| (speaker, word)));
        }
        if mapping.today.as_deref().is_some_and(|today| local_time(today).is_none()) {
            return Err(refuse("today", "`today` is not a date").cure("write it as today = \"2026-03-10\""));
        }
        if !mapping.rows.holds_a_conversation() {
            let cure = "give `user`, or `speaker` and `message`, or `dialogue`";
            return Err(refuse("user", "no column holds what the user says").cure(cure));
        }
        Ok(mapping)
    }
}
