//! The text of `notes.toml`. It is only ever added to, so that each line which a person wrote stays as it is.

use serde_json::Value as Json;

use super::{Note, Notes, Section};
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::import::document::{Document, Entry};

fn headings(text: &str) -> impl Iterator<Item = regex::Captures<'_>> {
    pattern!(r"(?m)^[ \t]*\[[ \t]*([a-z]+)[ \t]*\][ \t]*(?:#.*)?\r?$").captures_iter(text)
}

/// Each top-level key with its value. People add a heading that is there already, which TOML forbids and this takes.
pub fn sections(file: &Source) -> Result<Vec<(String, Json)>> {
    let parse = |source: &Source| {
        source.toml::<toml::Table>().map(|table| table.into_iter().map(|(key, value)| (key, json(value))).collect())
    };
    parse(file).or_else(|_| {
        let starts = headings(&file.text).filter_map(|found| Some(found.get(0)?.start()));
        let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([file.text.len()]).collect();
        let parts = cuts.windows(2).map(|cut| {
            // Empty lines in place of what went before keep the numbers in a message right.
            let text = "\n".repeat(file.text[..cut[0]].matches('\n').count()) + &file.text[cut[0]..cut[1]];
            parse(&Source { name: file.name.clone(), text })
        });
        Ok(parts.collect::<Result<Vec<Vec<_>>>>()?.concat())
    })
}

pub fn json(value: toml::Value) -> Json {
    match value {
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(json).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(key, value)| (key, json(value))).collect(),
        scalar => serde_json::to_value(scalar).unwrap_or_default(),
    }
}

/// The line of a note, or else of its section.
pub fn locate(file: &Source, section: &str, key: &str) -> Place {
    let (mut current, mut heading) = ("", None);
    for (line, number) in file.text.lines().zip(1..) {
        let (name, is_heading) =
            (line.split(['=', '#']).next().unwrap_or_default().trim(), line.trim_start().starts_with('['));
        let path = name.replace(['"', '\'', '[', ']'], "");
        if is_heading {
            current = name.trim_matches(['[', ']', ' ']);
        }
        if !key.is_empty()
            && (current == section && path == key
                || format!("{current}.{path}") == format!("{section}.{key}")
                || path == format!("{section}.{key}"))
        {
            return Place::line(&file.name, number);
        }
        heading = heading.or((path == section).then_some(number));
    }
    heading.map_or_else(|| Place::file(&file.name), |number| Place::line(&file.name, number))
}

/// The file with more notes, each at the end of its section and with `remark` beside it.
pub fn with_added(file: &Source, notes: &[&Note], remark: &str) -> Result<Source> {
    let (mut text, ending) = (file.text.clone(), if file.text.contains("\r\n") { "\r\n" } else { "\n" });
    text.extend((!text.is_empty() && !text.ends_with('\n')).then_some(ending));
    for section in <Section as strum::VariantArray>::VARIANTS {
        let mut lines = Document::default();
        for note in notes.iter().filter(|note| note.section == *section) {
            lines.noted(&Entry {
                keys: [(note.key.clone(), note.value.clone())].into_iter().collect(),
                note: remark.into(),
            });
        }
        let lines = lines.0.replace('\n', ending);
        let heading =
            headings(&text).find(|found| found[1] == *section.as_ref()).and_then(|found| Some(found.get(0)?.end()));
        match heading {
            _ if lines.is_empty() => {}
            Some(start) => {
                let next = pattern!(r#"(?m)^[ \t]*\[[\w."' -]+\][ \t]*(?:#.*)?\r?$"#).find_at(&text, start);
                let body = text[..next.map_or(text.len(), |next| next.start())].trim_end().len();
                let end = body + text[body..].find('\n').map_or(0, |at| at + 1);
                text.insert_str(end, &lines);
            }
            None => text += &format!("{ending}[{}]{ending}{lines}", section.as_ref()),
        }
    }
    let added = Source { name: file.name.clone(), text };
    let unfit =
        |error: Error| Error::new(format!("notes cannot be added to this file as it is laid out: {}", error.message()));
    Notes::read(added.clone())
        .map_err(|error| unfit(error).cure("give each section a heading of its own").at(Place::file(&file.name)))?;
    Ok(added)
}
