//! Turns a catalog of tool definitions into a pack. Rules decide its structure. Its values and words come from notes,
//! recorded calls and the schemas, and where those say nothing, nothing is made up.
//!
//! ```text
//! read + references -> shape <- evidence (calls, notes) -> purpose -> arguments -> links -> keys -> kinds -> parameters
//!     -> records + results -> request, phrases | korean -> look_alikes -> mixes -> files -> trial
//! ```

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}

mod arguments;
mod document;
mod draft;
mod english;
mod evidence;
mod fields;
mod files;
mod folder;
mod hints;
mod ids;
mod keys;
mod kinds;
mod korean;
mod lexicon;
mod links;
mod look_alikes;
mod matching;
mod mixes;
mod notes;
mod openapi;
mod parameters;
mod phrases;
mod purpose;
mod read;
mod records;
mod references;
mod request;
mod results;
mod reword;
mod schema;
mod shape;
mod stock;
mod summary;
mod trial;
mod values;

use std::path::{Path, PathBuf};

use self::evidence::calls::Log;
use self::folder::Folder;
use self::keys::Owner;
use self::lexicon::{Deed, Language};
#[cfg(any(test, feature = "fuzz"))]
pub use self::notes::model::sections_in;
use self::notes::questions::Question;
use self::notes::{NOTES_FILE, Notes};
use self::parameters::Parameter;
use self::purpose::Purpose;
use self::read::{Catalog, Definition};
use self::request::Request;
use self::results::{Outcome, Role};
pub use self::reword::Rewording;
pub use self::summary::Summary;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::client::Client;
use crate::engine::pack::{FILE_LIMIT, ORIGINALS_FILE, PACK_FILE};

/// What to import, and where to.
pub struct Import<'i> {
    pub catalogs: &'i [PathBuf],
    pub calls: &'i [PathBuf],
    /// Default: that of the last import, or English.
    pub locale: Option<&'i str>,
    /// The model that drafts notes, with its name.
    pub model: Option<(&'i Client, &'i str)>,
    /// The pack's name, and its folder.
    pub name: &'i str,
    pub out: &'i Path,
    /// Replaces files that have been edited, and keeps a copy of each.
    pub force: bool,
}

#[derive(Clone, serde::Serialize)]
pub struct Skipped {
    pub tool: String,
    pub why: String,
}

struct Tool {
    definition: Definition,
    purpose: Purpose,
    /// How the notes have users ask for it.
    asked: Vec<String>,
}

/// All that is settled about one tool.
struct Plan<'t> {
    tool: &'t Tool,
    parameters: Vec<Parameter<'t>>,
    request: Request,
    /// What it is for, in the reasoning.
    aim: Option<String>,
    /// The phrases in which users ask for it, and in which the assistant answers.
    asks: Vec<String>,
    answers: Vec<String>,
    outcome: Outcome,
    /// The notes without which no user can ask for it.
    needs: Vec<Question>,
    /// Pairs of records that it takes, where the second lies in the first.
    parents: Vec<(usize, usize)>,
    similar: Vec<usize>,
    stand_ins: Vec<usize>,
}

impl Tool {
    fn name(&self) -> &str {
        &self.definition.original.name
    }

    fn owner(&self) -> Owner<'_> {
        Owner { source: self.definition.source, noun: self.purpose.noun(), within: self.purpose.noun() }
    }

    /// For a parameter in the path, the noun before it: `pet` in `/pets/{id}`.
    fn noun_in_route(&self, parameter: &str) -> Option<String> {
        let (before, _) = self.definition.route.as_ref()?.1.split_once(&format!("/{{{parameter}}}"))?;
        Some(english::singular(&english::words(before.rsplit('/').find(|part| !part.starts_with('{'))?).pop()?))
    }
}

impl Plan<'_> {
    /// The records that its requests name.
    fn takes(&self) -> impl Iterator<Item = usize> {
        let named = self.parameters.iter().filter(|known| known.is_certain() && known.is_spoken() && known.takes_one());
        named.filter_map(Parameter::key)
    }

    /// Whether it opens or closes a dialogue, and is no part of the task.
    fn is_frame(&self) -> bool {
        matches!(self.tool.purpose.deed, Deed::Login | Deed::Prepare | Deed::Logout)
    }

    fn is_search(&self) -> bool {
        matches!(self.outcome.role, Role::Lists(_))
    }

    /// Whether users ask for it. Any other tool is only on offer.
    fn is_asked(&self) -> bool {
        self.needs.is_empty() && !self.tool.purpose.is_unasked
    }

    /// Whether two requests for it can differ.
    fn varies(&self) -> bool {
        let is_usual = |known: &Parameter| known.is_certain() || known.has("column");
        self.parameters.iter().any(|known| known.is_spoken() && is_usual(known) && known.ty != "boolean")
    }
}

impl Import<'_> {
    /// Nothing is written unless all can be, but for a model's notes, which are kept as soon as they have come.
    pub fn run(&self) -> Result<Summary> {
        let mut catalog = Catalog::read(self.catalogs)?;
        let inputs = [std::mem::take(&mut catalog.files), self.calls.to_vec()].concat();
        let mut folder = Folder::open(self.out, inputs, self.force)?;
        let language = Language::named(self.locale.or(folder.locale()).unwrap_or("en"))?;
        folder.check(language)?;
        let (log, mut warnings) = (Log::read(self.calls, &catalog.tools)?, Vec::new());
        let at_catalog = |error: Error| error.at(Place::file(&self.catalogs[0]));
        let (drafted, moved) = match self.model {
            Some(model) => (self.ask(model, &catalog, language, &mut folder, &mut warnings)?, folder.moved),
            None => (0, folder.moved),
        };
        let (notes, changes) =
            (folder.notes.clone().map(Notes::read).transpose()?.unwrap_or_default(), folder.changes(&catalog));
        let (files, starter, summary) =
            draft::of(catalog, &log, &notes, language, self.name, |mut contents, skipped| {
                trial::sift_rules(&mut contents);
                let words = contents.words();
                for (file, text) in [(PACK_FILE, &contents.pack()), (&language.file(), &words)] {
                    if text.len() as u64 > FILE_LIMIT {
                        let error = Error::new(format!("{file} would be over the limit of {} MB", FILE_LIMIT >> 20));
                        return Err(error.cure("import the catalog in parts"));
                    }
                }
                let failed = trial::mend(&mut contents, &words)?;
                let files = [
                    (PACK_FILE.to_owned(), contents.pack()),
                    (language.file(), words),
                    (ORIGINALS_FILE.to_owned(), contents.originals()?),
                ];
                Ok((files, contents.starter(), Summary::new(&contents, skipped, failed)))
            })
            .map_err(at_catalog)?;
        let stale = notes.iter().filter_map(|note| {
            Some(format!(
                "{}: `{}` under [{}]: {}",
                notes.place(note),
                note.key,
                note.section.as_ref(),
                note.objection()?
            ))
        });
        let stale: Vec<String> = stale.collect();
        folder.notes.get_or_insert(Source { name: NOTES_FILE.into(), text: starter });
        let kept = folder.write(if summary.asked_for > 0 { &files } else { &[] })?;
        warnings.extend(log.warnings.into_iter().chain(summary.warnings.iter().cloned()));
        let applied = notes.iter().count() - stale.len();
        Ok(Summary {
            calls: log.calls,
            notes: applied,
            drafted,
            moved,
            stale_notes: stale,
            changes,
            kept,
            warnings,
            ..summary
        })
    }

    /// Adds a model's notes for the tools that have no phrase noted yet, and returns how many.
    fn ask(
        &self,
        (client, model): (&Client, &str),
        catalog: &Catalog,
        language: &'static Language,
        folder: &mut Folder,
        warnings: &mut Vec<String>,
    ) -> Result<usize> {
        let (own, log) = (folder.notes.clone().map(Notes::read).transpose()?.unwrap_or_default(), Log::default());
        let (drafted, starter) =
            draft::of(catalog.clone(), &log, &Notes::default(), language, self.name, |contents, _| {
                let open: Vec<&Plan> =
                    contents.plans.iter().filter(|plan| !own.has(notes::Section::Ask, plan.tool.name())).collect();
                Ok((notes::model::draft(client, &open, language), contents.starter()))
            })?;
        let (mut all, first) =
            (own, folder.notes.clone().map_or(Ok(0), |file| Notes::read(file).map(|own| own.iter().count()))?);
        drafted.notes.into_iter().for_each(|note| _ = (!all.has(note.section, &note.key)).then(|| all.add(note)));
        draft::of(catalog.clone(), &log, &all, language, self.name, |_, _| Ok(()))?;
        let (sound, unsound): (Vec<_>, Vec<_>) = all.iter().skip(first).partition(|note| note.objection().is_none());
        warnings.extend(drafted.warnings);
        warnings.extend(unsound.iter().map(|note| {
            format!(
                "left out the model's note for `{}` under [{}]: {}",
                note.key,
                note.section.as_ref(),
                note.objection().unwrap_or_default()
            )
        }));
        if !sound.is_empty() {
            let file = folder
                .notes
                .take()
                .unwrap_or(Source { name: self.out.join(NOTES_FILE).display().to_string(), text: starter });
            folder.notes = Some(notes::with_added(&file, &sound, &format!("by {model}"))?);
            folder.save_notes()?;
        }
        match drafted.failure {
            Some(failure) if sound.is_empty() => Err(failure),
            Some(failure) => Err(failure
                .cure(format!("{} notes are saved. Run the same command again to ask for the rest", sound.len()))),
            None => Ok(sound.len()),
        }
    }
}
