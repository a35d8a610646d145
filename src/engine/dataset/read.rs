//! Opens a dataset, whole or in parts, and streams its lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder;
use super::manifest::{Checksum, Manifest, PACKS, manifest_file};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text;
use crate::engine::pack::{Form, Pack};
use crate::engine::recipe::Recipe;
use crate::engine::record::{Dialogue, Split};
use crate::engine::world::Domain;

const RESTORE: &str = "restore the file, or generate the dataset again; `turnsmith audit` lists all that has changed";

/// A folder that `generate` wrote, with all of its parts.
#[derive(Debug, Clone)]
pub struct Dataset {
    folder: PathBuf,
    /// One per part, in order, and never none.
    manifests: Vec<Manifest>,
}

/// One dialogue, not yet parsed, so that threads can share that work.
#[derive(Debug, Clone)]
pub struct Line {
    pub text: String,
    file: Arc<Path>,
    number: usize,
}

impl Line {
    pub fn place(&self) -> Place {
        Place::line(&self.file, self.number)
    }

    pub fn dialogue(&self) -> Result<Dialogue> {
        serde_json::from_str(&self.text)
            .map_err(|error| Error::new(format!("the line is not a dialogue: {error}")).cure(RESTORE).at(self.place()))
    }
}

impl Dataset {
    /// Refuses a dataset that lacks a part, or whose splits are not of the size that they were written with.
    pub fn open(folder: &Path) -> Result<Self> {
        let dataset = Self::open_as_it_is(folder)?;
        for manifest in &dataset.manifests {
            for name in Split::ALL.into_iter().filter_map(|split| manifest.file_of(split)) {
                let (path, written) = (dataset.folder.join(&name), manifest.files[&name].bytes);
                let error = match std::fs::metadata(&path).map(|file| file.len()) {
                    Ok(bytes) if bytes == written => continue,
                    Ok(bytes) => Error::new(format!("the file has {bytes} bytes, and was written with {written}")),
                    Err(error) => error.into(),
                };
                return Err(error.cure(RESTORE).at(Place::file(path)));
            }
        }
        Ok(dataset)
    }

    /// Opens a dataset whose files may have been changed. Every part must still have its manifest.
    pub fn open_as_it_is(folder: &Path) -> Result<Self> {
        let refuse = |message: &str, cure: &str| Err(Error::new(message).cure(cure).at(Place::file(folder)));
        if !folder.is_dir() {
            return refuse("there is no such folder", "give the folder that `turnsmith generate` wrote");
        }
        let current = folder::current(folder);
        let manifests = Manifest::read_all(&current)?;
        let Some(first) = manifests.first() else {
            return match folder::is_unfinished(folder) {
                true => refuse("the dataset is not finished", "wait for `turnsmith generate`, or run it again"),
                false => refuse("this is not a dataset: it has no manifest.json", "`turnsmith generate` writes one"),
            };
        };
        if !manifests.iter().all(|manifest| manifest.belongs_with(first)) {
            return refuse("the folder holds parts of different datasets", "give each dataset a folder of its own");
        }
        if let (Some(part), missing @ [lowest, ..]) = (first.part, missing_parts(&manifests).as_slice()) {
            let mut listed: Vec<String> = missing.iter().take(20).map(u32::to_string).collect();
            listed.extend((missing.len() > 20).then(|| format!("and {} more", missing.len() - 20)));
            let (parts, are) = if missing.len() == 1 { ("part", "is") } else { ("parts", "are") };
            let of = part.of;
            return refuse(
                &format!("{parts} {} of {of} {are} missing", listed.join(", ")),
                &format!("run `generate` again with `--parts {of} --part {lowest}`, or with `--parts {of}` for all"),
            );
        }
        Ok(Self { folder: current, manifests })
    }

    /// The recipe that it was made from. Its paths start from the dataset's `packs/`.
    pub fn recipe(&self) -> &Recipe {
        &self.manifests[0].recipe
    }

    /// The recipe, with paths that lead from the working folder to the dataset's copies.
    pub fn located_recipe(&self) -> Recipe {
        let (mut recipe, packs) = (self.recipe().clone(), self.folder.join(PACKS));
        recipe.domain = packs.join(recipe.domain.trim_start_matches("./")).display().to_string();
        recipe.data.values_mut().for_each(|table| *table = packs.join(&table));
        recipe
    }

    /// The world that its dialogues were made in, rebuilt from its own copy of the pack and tables.
    pub fn domain(&self) -> Result<Domain> {
        let domain = self.domain_as_it_is()?;
        if !self.was_made_from(&domain) {
            let error = Error::new("the packs are not those that the dataset was made from");
            return Err(error.cure(RESTORE).at(Place::file(self.folder.join(PACKS))));
        }
        Ok(domain)
    }

    pub fn domain_as_it_is(&self) -> Result<Domain> {
        let recipe = self.located_recipe();
        let read = |form| -> Result<Domain> {
            let mut domain =
                Domain::new(Pack::read_in(Path::new(&recipe.domain), form)?, recipe.seed, &recipe.tables())?;
            domain.rename = recipe.dialogue.rename;
            Ok(domain)
        };
        let canonical = read(Form::Canonical);
        if canonical.as_ref().is_ok_and(|domain| self.was_made_from(domain)) {
            return canonical;
        }
        read(Form::Verbatim(Default::default())).ok().filter(|domain| self.was_made_from(domain)).map_or(canonical, Ok)
    }

    fn was_made_from(&self, domain: &Domain) -> bool {
        format!("{:016x}", domain.digest()) == self.manifests[0].packs_digest
    }

    /// Every file that `generate` wrote.
    pub fn files(&self) -> Vec<PathBuf> {
        let listed = self.manifests.iter().flat_map(|manifest| manifest.files.keys().cloned());
        let names: BTreeSet<String> = listed.chain(self.manifests.iter().map(|own| manifest_file(own.part))).collect();
        names.iter().map(|name| self.folder.join(name)).collect()
    }

    pub fn held_pools(&self) -> Option<&[String]> {
        self.manifests[0].held_pools.as_deref()
    }

    pub fn shared_pools(&self) -> &[String] {
        &self.manifests[0].shared_pools
    }

    /// How many dialogues a split has.
    pub fn count(&self, split: Split) -> u64 {
        self.manifests.iter().filter_map(|manifest| manifest.counts.get(&split)).sum()
    }

    /// How many user turns a split has.
    pub fn turns(&self, split: Split) -> u64 {
        self.manifests.iter().filter_map(|manifest| manifest.turns.get(&split)).sum()
    }

    /// Refuses an empty split, and names one that has dialogues.
    pub fn require(&self, split: Split) -> Result<()> {
        if self.count(split) > 0 {
            return Ok(());
        }
        let error = Error::new(format!("the {} split is empty", split.name())).at(Place::file(&self.folder));
        let other = Split::ALL.into_iter().find(|other| self.count(*other) > 0).unwrap_or(split);
        Err(error.cure(format!("pass `--split {}`, or generate it with `--{} N`", other.name(), split.name())))
    }

    /// A split's lines, part after part. A file that cannot be read gives one error.
    pub fn lines(&self, split: Split) -> impl Iterator<Item = Result<Line>> + Send + use<> {
        let names = self.manifests.iter().filter_map(|manifest| manifest.file_of(split));
        let files: Vec<Arc<Path>> = names.map(|name| self.folder.join(name).into()).collect();
        files.into_iter().flat_map(lines_of)
    }

    pub fn dialogues(&self, split: Split) -> impl Iterator<Item = Result<Dialogue>> + Send + use<> {
        self.lines(split).map(|line| line?.dialogue())
    }

    /// Reads every file, and gives an error for each whose SHA-256 is not the manifest's.
    pub fn verify(&self) -> Vec<Error> {
        let files: BTreeMap<_, _> = self.manifests.iter().flat_map(|manifest| &manifest.files).collect();
        let changed = |(name, written): (&String, &Checksum)| {
            let path = self.folder.join(name);
            match Checksum::of_file(&path) {
                Ok(found) if found == *written => None,
                Ok(_) => Some(Error::new("its SHA-256 is not the one in the manifest").at(Place::file(path))),
                Err(error) => Some(error),
            }
        };
        files.into_iter().filter_map(changed).collect()
    }
}

/// The numbers of the parts that have no manifest among these, which belong together and are in order.
pub(super) fn missing_parts(manifests: &[Manifest]) -> Vec<u32> {
    let parts: Vec<_> = manifests.iter().filter_map(|manifest| manifest.part).collect();
    let all = 1..=parts.first().map_or(0, |part| part.of);
    all.filter(|number| parts.binary_search_by_key(number, |part| part.number).is_err()).collect()
}

fn open(file: &Path) -> Result<Box<dyn BufRead + Send>> {
    if file.extension().is_some_and(|extension| extension == "zst") {
        return Ok(Box::new(text::decode(File::open(file).and_then(zstd::Decoder::new).in_file(file)?)));
    }
    Ok(Box::new(text::open(file)?))
}

fn lines_of(file: Arc<Path>) -> impl Iterator<Item = Result<Line>> + Send {
    let (mut source, mut number, mut text) = (Some(open(&file)), 0, String::new());
    std::iter::from_fn(move || {
        let mut reader = match source.take()? {
            Ok(reader) => reader,
            Err(error) => return Some(Err(error)),
        };
        text.clear();
        while text.trim().is_empty() {
            number += 1;
            match reader.read_line(&mut text) {
                Ok(0) => return None,
                Ok(_) => {}
                Err(error) => return Some(Err(Error::from(error).cure(RESTORE).at(Place::line(&file, number)))),
            }
        }
        source = Some(Ok(reader));
        Some(Ok(Line { text: text.trim().to_owned(), file: file.clone(), number }))
    })
}
