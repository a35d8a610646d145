//! The pack's folder: what an earlier import left there, what a person has changed since, and what this one writes.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value as Json;
use toml::de::{DeTable, DeValue};

use super::lexicon::Language;
use super::notes::{self, NOTES_FILE, Note, Notes, Section};
use super::read::Catalog;
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::output::Outputs;
use crate::base::random::hash;
use crate::base::text::Source;
use crate::engine::pack::{FILE_LIMIT, ORIGINALS_FILE, ORIGINALS_LIMIT, Original, PACK_FILE};

/// Holds a digest of each file as it was written, which a pack keeps in version control, unlike the files' marks.
const STAMP_FILE: &str = ".imported";
/// The keys of a locale's file whose edits become notes.
const MOVABLE: [(&str, Section); 2] = [("do", Section::Ask), ("done", Section::Done)];

pub struct Folder<'f> {
    path: &'f Path,
    inputs: Vec<PathBuf>,
    force: bool,
    /// By a file's name, or by the name of a part of it.
    stamps: IndexMap<String, u64>,
    /// The notes as they are to be, and as the folder has them.
    pub notes: Option<Source>,
    saved: Option<String>,
    /// How many edited phrases have become notes, and the file that they were in.
    pub moved: usize,
    emptied: Option<String>,
}

/// How the catalog differs from that of the last import.
#[derive(Default, Clone, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// Those with another description, and those with another schema.
    pub reworded: Vec<String>,
    pub reshaped: Vec<String>,
}

/// Git may have changed the ends of lines.
fn digest(text: &str) -> u64 {
    hash(0, text.replace("\r\n", "\n"))
}

/// A locale's movable phrases by `key tool`, and under the empty name, the rest of its text.
fn parts(text: &str) -> Option<IndexMap<String, Json>> {
    let (table, mut parts, mut spans) = (DeTable::parse(text).ok()?.into_inner(), IndexMap::new(), Vec::new());
    let root = DeValue::Table(table);
    for (tool, words) in root.get("tool")?.get_ref().as_table()? {
        for (key, phrases) in MOVABLE.iter().filter_map(|(key, _)| Some((key, words.get_ref().get(*key)?))) {
            let texts = phrases.get_ref().as_array()?.iter().map(|phrase| phrase.get_ref().as_str().map(Json::from));
            parts.insert(format!("{key} {}", tool.get_ref().escape_debug()), texts.collect::<Option<Json>>()?);
            spans.push(phrases.span());
        }
    }
    spans.sort_by_key(|span| span.start);
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([text.len()]);
    parts.insert(
        String::new(),
        starts.zip(ends).map(|(start, end)| &text[start..end]).collect::<String>().replace("\r\n", "\n").into(),
    );
    Some(parts)
}

impl<'f> Folder<'f> {
    pub fn open(path: &'f Path, inputs: Vec<PathBuf>, force: bool) -> Result<Self> {
        let written = std::fs::read_to_string(path.join(STAMP_FILE)).unwrap_or_default();
        let stamp = |line: &str| {
            line.split_once(' ')
                .and_then(|(digest, name)| Some((name.to_owned(), u64::from_str_radix(digest, 16).ok()?)))
        };
        let stamps = written.lines().map(stamp).collect::<Option<_>>().unwrap_or_default();
        let notes =
            path.join(NOTES_FILE).exists().then(|| Source::read(&path.join(NOTES_FILE), FILE_LIMIT)).transpose()?;
        let saved = notes.as_ref().map(|notes| notes.text.clone());
        Ok(Self { path, inputs, force, stamps, notes, saved, moved: 0, emptied: None })
    }

    /// That of the last import.
    pub fn locale(&self) -> Option<&'static str> {
        Language::all()
            .into_iter()
            .find(|language| self.stamps.contains_key(&language.file()))
            .map(|language| language.name)
    }

    fn read(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&std::fs::read(self.path.join(name)).ok()?).into_owned())
    }

    fn is_edited(&self, name: &str) -> bool {
        self.read(name).is_some_and(|text| self.stamps.get(name) != Some(&digest(&text)))
            && self.emptied.as_deref() != Some(name)
    }

    /// Turns edited phrases into notes, and refuses any other edit that an import would undo.
    pub fn check(&mut self, language: &Language) -> Result<()> {
        let own = self.notes.clone().map(Notes::read).transpose()?.unwrap_or_default();
        let words = language.file();
        if let Some(edits) =
            self.edited_phrases(&words).filter(|edits| edits.iter().all(|note| !own.has(note.section, &note.key)))
        {
            let empty = Source { name: self.path.join(NOTES_FILE).display().to_string(), text: String::new() };
            let edits: Vec<&Note> = edits.iter().collect();
            self.notes =
                Some(notes::with_added(self.notes.as_ref().unwrap_or(&empty), &edits, &format!("from {words}"))?);
            (self.moved, self.emptied) = (edits.len(), Some(words.clone()));
        }
        let others = self.locale().map(|locale| format!("{locale}.toml"));
        let names = [PACK_FILE.to_owned(), words, ORIGINALS_FILE.to_owned()].into_iter().chain(others);
        match names.into_iter().find(|name| self.stamps.contains_key(name) && self.is_edited(name)).filter(|_| !self.force) {
            Some(name) => Err(Error::new("this file has been edited, and an import would undo that")
                .cure(format!("say the same in {NOTES_FILE}, which every import keeps. Then pass `--force`, and yours is kept as {name}.bak"))
                .at(Place::file(self.path.join(name)))),
            None => Ok(()),
        }
    }

    /// Nothing, unless phrases are all that has been edited.
    fn edited_phrases(&self, file: &str) -> Option<Vec<Note>> {
        let mut parts = parts(&self.read(file).filter(|_| self.is_edited(file))?)?;
        parts.retain(|name, part| self.stamps.get(&format!("{file}:{name}")) != Some(&digest(&part.to_string())));
        let note = |(name, phrases): (&String, &Json)| {
            let (key, tool) = name.split_once(' ')?;
            let note = Note::read(MOVABLE.iter().find(|(own, _)| *own == key)?.1, tool, phrases).pop()?.ok()?;
            note.phrases(|_| true).and(Some(note)).filter(|_| !tool.contains('\\'))
        };
        parts.iter().map(note).collect()
    }

    pub fn changes(&self, catalog: &Catalog) -> Changes {
        let earlier =
            Source::read(&self.path.join(ORIGINALS_FILE), ORIGINALS_LIMIT).ok().filter(|_| !self.stamps.is_empty());
        let Some(earlier) = earlier.and_then(|file| serde_json::from_str::<Vec<Original>>(&file.text).ok()) else {
            return Changes::default();
        };
        let (mut earlier, mut changes): (IndexMap<_, _>, _) =
            (earlier.iter().map(|tool| (&tool.name, tool)).collect(), Changes::default());
        for tool in catalog.tools.iter().map(|tool| &tool.original) {
            match earlier.swap_remove(&tool.name) {
                None => changes.added.push(tool.name.clone()),
                Some(old) if old.parameters != tool.parameters => changes.reshaped.push(tool.name.clone()),
                Some(old) if old.description != tool.description => changes.reworded.push(tool.name.clone()),
                Some(_) => {}
            }
        }
        changes.removed.extend(earlier.keys().map(|name| name.to_string()));
        changes.removed.sort();
        changes
    }

    fn add_notes(&self, outputs: &Outputs) -> Result<()> {
        let (path, Some(notes)) =
            (self.path.join(NOTES_FILE), self.notes.as_ref().filter(|notes| Some(&notes.text) != self.saved.as_ref()))
        else {
            return Ok(());
        };
        if Source::read(&path, FILE_LIMIT).ok().map(|file| file.text) != self.saved {
            return Err(Error::new("this file was changed during the import")
                .cure("run the command again")
                .at(Place::file(path)));
        }
        // It is a person's from now on, so no later command may take it for its own.
        outputs.create_vouched(&path, true)?.unmarked().finish_with(&notes.text)
    }

    pub fn save_notes(&mut self) -> Result<()> {
        let outputs = Outputs::new(self.inputs.clone(), false);
        self.add_notes(&outputs)?;
        self.saved = self.notes.as_ref().map(|notes| notes.text.clone());
        outputs.commit()
    }

    /// Writes the notes, if they have grown, and the pack's files. Returns the copies that it has made of edited ones.
    pub fn write(&self, files: &[(String, String)]) -> Result<Vec<PathBuf>> {
        let (outputs, mut stamps) = (Outputs::new(self.inputs.clone(), self.force), String::new());
        self.add_notes(&outputs)?;
        for (name, text) in files {
            outputs
                .create_vouched(&self.path.join(name), !self.is_edited(name) && self.stamps.contains_key(name))?
                .finish_with(text)?;
            stamps += &format!("{:016x} {name}\n", digest(text));
            let is_words = ![PACK_FILE, ORIGINALS_FILE].contains(&name.as_str());
            for (part, value) in is_words.then(|| parts(text)).flatten().unwrap_or_default() {
                stamps += &format!("{:016x} {name}:{part}\n", digest(&value.to_string()));
            }
        }
        // The words of another locale were written for another pack.
        let last = self.locale().map(|locale| format!("{locale}.toml"));
        let stale = last.filter(|last| {
            !files.is_empty() && files.iter().all(|(name, _)| name != last) && self.path.join(last).is_file()
        });
        let mut copies = Vec::new();
        for name in files.iter().map(|(name, _)| name).chain(&stale).filter(|name| self.force && self.is_edited(name)) {
            let numbered = |number: usize| {
                self.path.join(format!("{name}.bak{}", if number > 1 { number.to_string() } else { String::new() }))
            };
            let copy = (1..).map(numbered).find(|copy| copy.symlink_metadata().is_err()).unwrap_or_default();
            std::fs::copy(self.path.join(name), &copy).in_file(&copy)?;
            copies.push(copy);
        }
        if !files.is_empty() {
            outputs.create_vouched(&self.path.join(STAMP_FILE), !self.stamps.is_empty())?.finish_with(stamps)?;
        }
        outputs.commit()?;
        stale.map_or(Ok(()), |name| std::fs::remove_file(self.path.join(&name)).in_file(self.path.join(name)))?;
        Ok(copies)
    }
}
