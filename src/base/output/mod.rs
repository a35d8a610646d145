//! The files that a command writes, and the one rule for what they may replace.
//!
//! An input is never replaced. Without `--force`, another file is replaced only if turnsmith derived it and nobody has
//! changed it since. A file that already holds the very bytes is left as it is, so that a command can be repeated even
//! where its mark was lost. Nothing takes its name until all of the command's files are whole.

mod atomic_file;
mod mark;
mod target;

use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use self::atomic_file::AtomicFile;
use self::atomic_file::{Hidden, Sink};
pub use self::target::refuse_input;
use self::target::{Target, folder_of};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::interrupt::{self, Folders};

pub struct Outputs {
    inputs: Vec<PathBuf>,
    force: bool,
    /// The real path of each file that has been begun.
    begun: RefCell<Vec<PathBuf>>,
    finished: Rc<RefCell<Vec<Hidden>>>,
    retired: RefCell<Vec<PathBuf>>,
    /// It is dropped last, when no draft is left in them.
    folders: RefCell<Folders>,
}

fn not_ours(path: &Path) -> Error {
    Error::new("turnsmith cannot show that it wrote this file, and that nobody has changed it since")
        .cure("write to another, or pass `--force` to replace it")
        .at(Place::file(path))
}

/// Whether nothing is lost with a file. An empty one, as from `mktemp`, holds nobody's work.
fn is_expendable(path: &Path) -> bool {
    let Ok(found) = path.metadata() else { return true };
    let is_in_use = File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
    !is_in_use && !found.permissions().readonly() && (found.len() == 0 || mark::holds(path).unwrap_or(false))
}

impl Outputs {
    /// `inputs` are as for [`refuse_input`].
    pub fn new(inputs: Vec<PathBuf>, force: bool) -> Self {
        let (begun, finished, retired, folders) = Default::default();
        Self { inputs, force, begun, finished, retired, folders }
    }

    pub fn create(&self, path: &Path) -> Result<AtomicFile> {
        self.create_vouched(path, false)
    }

    /// With `is_derived`, the caller has a record of its own which shows that the file is as turnsmith wrote it.
    pub fn create_vouched(&self, path: &Path, is_derived: bool) -> Result<AtomicFile> {
        // Only once the folders exist can a path through them be followed.
        let made = interrupt::hold().make_folders(folder_of(path)).in_file(folder_of(path))?;
        self.folders.borrow_mut().append(made);
        refuse_input(path, &self.inputs)?;
        let sink = match Target::of(path).in_file(path)? {
            Target::Stream(stream) => Sink::Stream(BufWriter::new(stream)),
            Target::File(real) if self.begun.borrow().contains(&real) => {
                let error = Error::new("two outputs of the command are this one file").cure("give each its own");
                return Err(error.at(Place::file(path)));
            }
            Target::File(real) => {
                self.begun.borrow_mut().push(real.clone());
                match self.force || is_derived || is_expendable(&real) {
                    true => Sink::Hidden(Box::new(Hidden::beside(real).in_file(path)?)),
                    false => Sink::Kept(BufReader::new(File::open(real).map_err(|_| not_ours(path))?)),
                }
            }
        };
        Ok(AtomicFile::new(sink, path, self.finished.clone()))
    }

    /// Removes, at the commit, a file that would pass for a part of this export. Even `--force` removes nobody's own.
    pub fn retire(&self, path: &Path) -> Result<()> {
        if path.is_file() {
            refuse_input(path, &self.inputs)?;
            if !is_expendable(path) {
                let error = Error::new("this file would pass for a part of the export, and may hold somebody's work");
                return Err(error.cure("move it away, or name another folder").at(Place::file(path)));
            }
            self.retired.borrow_mut().push(path.to_owned());
        }
        Ok(())
    }

    /// Like [`Self::retire`], but somebody's own file just stays.
    pub fn retire_if_derived(&self, path: &Path) {
        if mark::holds(path).unwrap_or(false) {
            _ = self.retire(path);
        }
    }

    /// Gives every finished draft its name.
    pub fn commit(self) -> Result<()> {
        let (finished, _hold) = (self.finished.take(), interrupt::hold());
        if let Some(hidden) = finished.iter().find(|hidden| !self.force && hidden.is_overtaken()) {
            return Err(not_ours(&hidden.target));
        }
        for hidden in finished {
            let target = hidden.target.clone();
            hidden.put_in_place().in_file(target)?;
        }
        for path in self.retired.take() {
            fs::remove_file(&path).in_file(&path)?;
            // The folders that only it was in go too.
            _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_appears_while_the_command_works_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (outputs, path) = (Outputs::new(Vec::new(), false), folder.path().join("out"));
        outputs.create(&path).unwrap().finish_with("derived").unwrap();
        fs::write(&path, "mine").unwrap();
        assert!(outputs.commit().unwrap_err().to_string().contains("--force"));
        assert_eq!(fs::read_to_string(path).unwrap(), "mine");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_empty_file_is_replaced_unless_a_run_has_just_opened_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(is_expendable(file.path()));
        file.as_file().lock().unwrap();
        assert!(!is_expendable(file.path()));
    }
}
