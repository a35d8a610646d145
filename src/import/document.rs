//! Writes TOML for a person to edit: one entry a line, with a comment where there is something to say.

use std::fmt::Write;

use serde_json::{Map, Value as Json};

/// Lists longer than this run over several lines.
const WIDTH: usize = 110;

/// The keys of one table, with the reason for them.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub keys: Map<String, Json>,
    pub note: String,
}

impl Entry {
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Self {
        self.set(key, value);
        self
    }

    /// Null, false and an empty list are what a pack assumes, so they are not written.
    pub fn set(&mut self, key: &str, value: impl Into<Json>) {
        match value.into() {
            Json::Null | Json::Bool(false) => {}
            Json::Array(items) if items.is_empty() => {}
            value => _ = self.keys.insert(key.to_owned(), value),
        }
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.note = note.into();
        self
    }
}

#[derive(Default)]
pub struct Document(pub String);

impl Document {
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            _ = writeln!(self.0, "{}", format!("# {}", one_line(line)).trim_end());
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.0.push('\n');
        self.comment(text);
    }

    /// `[a.b]` with the entry's keys below it.
    pub fn table(&mut self, path: &[&str], entry: &Entry) {
        self.open(["[", "]"], path, entry);
    }

    /// `[[a.b]]`, one more table in a list.
    pub fn item(&mut self, path: &[&str], entry: &Entry) {
        self.open(["[[", "]]"], path, entry);
    }

    fn open(&mut self, [before, after]: [&str; 2], path: &[&str], entry: &Entry) {
        let path: Vec<String> = path.iter().map(|name| key(name)).collect();
        self.0.push('\n');
        self.line(format!("{before}{}{after}", path.join(".")), &entry.note);
        self.keys(entry);
    }

    pub fn keys(&mut self, entry: &Entry) {
        for (name, value) in &entry.keys {
            let whole = format!("{} = {}", key(name), inline(value));
            let Some(items) = value.as_array().filter(|_| whole.len() > WIDTH) else {
                self.line(whole, "");
                continue;
            };
            _ = write!(self.0, "{} = [", key(name));
            let mut used = WIDTH;
            for item in items.iter().map(inline) {
                if used + item.len() > WIDTH {
                    self.0.push_str("\n ");
                    used = 1;
                }
                used += item.len() + 2;
                _ = write!(self.0, " {item},");
            }
            self.0.push_str("\n]\n");
        }
    }

    /// An entry's keys, each on one line with its note.
    pub fn noted(&mut self, entry: &Entry) {
        for (name, value) in &entry.keys {
            self.line(format!("{} = {}", key(name), inline(value)), &entry.note);
        }
    }

    /// `[a.b]` with each entry on one line, unless there are none.
    pub fn rows<'e>(&mut self, path: &[&str], entries: impl IntoIterator<Item = (&'e str, &'e Entry)>) {
        for (place, (name, entry)) in entries.into_iter().enumerate() {
            if place == 0 {
                self.table(path, &Entry::default());
            }
            self.line(format!("{} = {}", key(name), inline(&entry.keys.clone().into())), &entry.note);
        }
    }

    fn line(&mut self, text: String, note: &str) {
        _ = writeln!(self.0, "{text}{}{}", if note.is_empty() { "" } else { "  # " }, one_line(note));
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn key(name: &str) -> String {
    let bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if bare { name.to_owned() } else { inline(&name.into()) }
}

fn inline(value: &Json) -> String {
    match value {
        Json::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Json::Object(keys) => {
            let keys = keys.iter().filter(|(_, value)| !value.is_null());
            format!(
                "{{ {} }}",
                keys.map(|(name, value)| format!("{} = {}", key(name), inline(value))).collect::<Vec<_>>().join(", ")
            )
        }
        // JSON's escapes are TOML's too, but JSON leaves DEL as it is.
        scalar => scalar.to_string().replace('\u{7f}', "\\u007f"),
    }
}

/// Any value as a pack's expressions write it.
pub fn literal(value: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Json::Null => "None".into(),
        Json::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Json::Number(number) => number.to_string(),
        Json::String(text) => quoted(text),
        Json::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Json::Object(members) => {
            let member = |(name, value): (&String, &Json)| format!("{}: {}", quoted(name), literal(value));
            format!("{{{}}}", joined(members.iter().map(member).collect()))
        }
    }
}

/// A text as a pack's expressions write it, in the quotes that TOML need not escape.
pub fn quoted(text: &str) -> String {
    match text.contains(|c: char| c.is_control() || "'\\".contains(c)) {
        true => crate::base::value::python::repr(&text.into()),
        false => format!("'{text}'"),
    }
}
