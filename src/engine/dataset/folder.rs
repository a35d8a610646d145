//! Puts a dataset's files in place so that a run may be killed at any moment.
//!
//! A run writes everything into a hidden folder inside the destination, and commits by renaming that folder. Its files
//! are then linked into place, the manifest last. Until that is done, readers use the committed folder, and the next
//! run finishes the linking. So the destination is the old dataset or the new one, and other files in it are left alone.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::manifest::{Checksum, Manifest, Part, RECIPE, Summing, manifest_file, stays_inside};
use super::write::Options;
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::interrupt::{self, Folders, Removal, Temporary};
use crate::base::output::refuse_input;

const DRAFT: &str = ".turnsmith-draft";
const COMMITTED: &str = ".turnsmith-committed";
/// In a committed folder, the list of the earlier dataset's files to delete.
const OBSOLETE: &str = "obsolete.json";

/// The folder to read a dataset from.
pub fn current(folder: &Path) -> PathBuf {
    Some(folder.join(COMMITTED)).filter(|committed| committed.is_dir()).unwrap_or_else(|| folder.into())
}

/// Whether a run is writing into a folder, or was stopped while it did.
pub fn is_unfinished(folder: &Path) -> bool {
    [DRAFT, COMMITTED].iter().any(|prefix| !named_with(folder, prefix).is_empty())
}

fn named_with(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).map(|entry| entry.path()).collect()
}

/// Keeps other runs from looking at or changing a destination, on file systems that can lock a folder.
fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// Locks a draft folder for as long as its run lives. An error means that another run has it.
fn claim(draft: &Path) -> Result<Option<File>> {
    let handle = File::open(draft).ok();
    match handle.as_ref().map(File::try_lock) {
        Some(Err(TryLockError::WouldBlock)) => Err(Error::new("another run is writing this dataset")
            .cure("wait for it, or give another `--out`")
            .at(Place::file(draft.parent().unwrap_or(draft)))),
        _ => Ok(handle),
    }
}

fn sync(folder: &Path) {
    // Not every system can sync a folder. This guards against a power cut only.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// The files of one run, until they are committed. Dropping it, or a signal, removes them.
pub struct Draft {
    out: PathBuf,
    path: PathBuf,
    part: Option<Part>,
    force: bool,
    /// This run finished putting an earlier run's files in place.
    recovered: bool,
    inputs: Vec<PathBuf>,
    /// These three are dropped in this order.
    _folder: Temporary,
    _claim: Option<File>,
    _made: Folders,
}

impl Draft {
    pub fn begin(Options { out, force, inputs, .. }: &Options, part: Option<Part>) -> Result<Self> {
        if out.exists() && !out.is_dir() {
            return Err(Error::new("this is a file").cure("give a folder as `--out`").at(Place::file(out)));
        }
        let _made = interrupt::hold().make_folders(out).in_file(out)?;
        let (_lock, hold) = (lock(out), interrupt::hold());
        let path = out.join(format!("{DRAFT}{}", Part::suffix(part)));
        // Another part may be at work on another machine, where our locks do not reach.
        let concerns_us = |prefix: &str, folder: &PathBuf| {
            part.is_none() || folder.ends_with(prefix) || folder.ends_with(format!("{prefix}{}", Part::suffix(part)))
        };
        for stale in named_with(out, DRAFT).iter().filter(|folder| concerns_us(DRAFT, folder)) {
            drop(claim(stale)?);
            fs::remove_dir_all(stale).in_file(stale)?;
        }
        let mut recovered = false;
        for committed in named_with(out, COMMITTED).iter().filter(|folder| concerns_us(COMMITTED, folder)) {
            install(committed, out, &path)?;
            recovered = true;
        }
        fs::create_dir(&path).in_file(out)?;
        let (_claim, _folder) = (claim(&path)?, hold.temporary(path.clone(), Removal::Tree));
        Ok(Self {
            out: out.into(),
            path,
            part,
            force: *force,
            recovered,
            inputs: inputs.clone(),
            _folder,
            _claim,
            _made,
        })
    }

    /// Writes one file through `fill`. Its errors name the file as it will be called.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<Checksum> {
        let failed = |error: io::Error| {
            let full = matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
            let error = Error::from(error).at(Place::file(self.out.join(name)));
            if full { error.cure("free some space, or pass `--compress`, and run again") } else { error }
        };
        let path = self.path.join(name);
        let hold = interrupt::hold();
        fs::create_dir_all(path.parent().unwrap_or(&self.path)).map_err(failed)?;
        let mut file = Summing::new(File::create(&path).map_err(failed)?);
        drop(hold);
        fill(&mut |bytes| io::Write::write_all(&mut file, bytes).map_err(failed))?;
        let (file, checksum) = file.finish();
        file.sync_all().map_err(failed)?;
        Ok(checksum)
    }

    pub fn copy(&self, name: &str, source: &Path) -> Result<Checksum> {
        let (mut file, mut buffer) = (File::open(source).in_file(source)?, vec![0; 1 << 18]);
        self.write(name, |write| {
            while let count @ 1.. = file.read(&mut buffer).in_file(source)? {
                write(&buffer[..count])?;
            }
            Ok(())
        })
    }

    /// Refuses early what `commit` would refuse. Returns the manifest of this very part if it is there and intact.
    pub fn finished_before(&self, planned: &Manifest) -> Result<Option<Manifest>> {
        let earlier = {
            let _lock = lock(&self.out);
            Manifest::read_all(&self.out)?
        };
        let intact = |manifest: &Manifest| {
            manifest.files.iter().all(|(name, sum)| Checksum::of_file(&self.out.join(name)).is_ok_and(|is| is == *sum))
        };
        if !self.force
            && (self.part.is_some() || self.recovered)
            && let Some(same) = earlier.iter().find(|other| other.part == self.part && other.belongs_with(planned))
            && intact(same)
        {
            return Ok(Some(same.clone()));
        }
        let _lock = lock(&self.out);
        self.obsolete(planned).map(|_| None)
    }

    /// The files that must go to make way for a manifest's, old manifests first.
    fn obsolete(&self, new: &Manifest) -> Result<Vec<String>> {
        let earlier = Manifest::read_all(&self.out)?;
        let is_sibling = |other: &Manifest| self.part.is_some() && other.belongs_with(new);
        if !self.force && !earlier.iter().all(is_sibling) {
            let which = if self.part.is_some() {
                "a dataset of another recipe, compression or number of parts"
            } else {
                "a dataset"
            };
            let error = Error::new(format!("the folder already holds {which}"));
            return Err(error.cure("pass `--force` to replace it, or give another `--out`").at(Place::file(&self.out)));
        }
        let listed: BTreeSet<&String> = earlier.iter().flat_map(|manifest| manifest.files.keys()).collect();
        // Files that have lost their manifest are still ours if they lie beside this very recipe.
        let ours = Checksum::of_file(&self.out.join(RECIPE)).is_ok_and(|found| new.files.get(RECIPE) == Some(&found));
        let foreign =
            |name: &&String| !ours && !listed.contains(name) && self.out.join(name).symlink_metadata().is_ok();
        if let Some(name) = new.files.keys().find(foreign) {
            let error = Error::new("turnsmith did not write this file, and will not replace it");
            return Err(error.cure("move it, or give another `--out`").at(Place::file(self.out.join(name))));
        }
        let replaced = || earlier.iter().filter(|other| other.part == self.part || !is_sibling(other));
        let files = replaced().flat_map(|manifest| manifest.files.keys()).filter(|name| !new.files.contains_key(*name));
        let obsolete: Vec<String> =
            replaced().map(|manifest| manifest_file(manifest.part)).chain(files.cloned()).collect();
        obsolete.iter().try_for_each(|name| refuse_input(&self.out.join(name), &self.inputs))?;
        // A split has no checksum until it is written.
        for (name, sum) in new.files.iter().filter(|(_, sum)| !sum.sha256.is_empty()) {
            let resumes = name.contains(&Part::suffix(self.part)) && listed.contains(name);
            self.refuse_change(&self.out.join(name), sum, self.force || resumes)?;
        }
        Ok(obsolete)
    }

    /// A file may always get the bytes that it has. Other bytes need leave, which an input never gives.
    fn refuse_change(&self, path: &Path, new: &Checksum, has_leave: bool) -> Result<()> {
        let refusal = refuse_input(path, &self.inputs).err().or_else(|| {
            let error = Error::new("this file has been changed since turnsmith wrote it");
            (!has_leave).then(|| error.cure("move it, or pass `--force` to replace it").at(Place::file(path)))
        });
        refusal.filter(|_| Checksum::of_file(path).is_ok_and(|found| found != *new)).map_or(Ok(()), Err)
    }

    pub fn commit(self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_string_pretty(manifest)? + "\n";
        self.write(&manifest_file(self.part), |write| write(json.as_bytes()))?;
        let _lock = lock(&self.out);
        let obsolete = serde_json::to_vec(&(self.part, self.obsolete(manifest)?))?;
        self.write(OBSOLETE, |write| write(&obsolete))?;
        sync(&self.path);
        let committed = self.out.join(format!("{COMMITTED}{}", Part::suffix(self.part)));
        let _hold = interrupt::hold();
        fs::rename(&self.path, &committed).in_file(&self.out)?;
        sync(&self.out);
        install(&committed, &self.out, &self.path)
    }
}

/// Puts a committed folder's files in place, and removes it by way of `trash`. It may be stopped and done again.
fn install(committed: &Path, out: &Path, trash: &Path) -> Result<()> {
    let list = committed.join(OBSOLETE);
    let (part, obsolete): (Option<Part>, Vec<String>) =
        serde_json::from_slice(&fs::read(&list).in_file(&list)?).in_file(&list)?;
    let manifest = Manifest::read(&committed.join(manifest_file(part)))?;
    for name in obsolete.iter().map(Path::new).filter(|name| stays_inside(name)) {
        match fs::remove_file(out.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error).in_file(out.join(name)),
            _ => {}
        }
        if let Some(folder) = name.parent().filter(|folder| *folder != Path::new("")) {
            _ = fs::remove_dir(out.join(folder));
        }
    }
    let link = committed.join("link");
    for name in manifest.files.keys().chain([&manifest_file(part)]) {
        let (from, to) = (committed.join(name), out.join(name));
        _ = fs::remove_file(&link);
        fs::hard_link(&from, &link).or_else(|_| fs::copy(&from, &link).map(drop)).in_file(&to)?;
        fs::create_dir_all(to.parent().unwrap_or(out)).and_then(|()| fs::rename(&link, &to)).in_file(&to)?;
    }
    sync(out);
    fs::rename(committed, trash).and_then(|()| fs::remove_dir_all(trash)).in_file(committed)
}
