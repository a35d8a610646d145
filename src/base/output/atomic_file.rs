//! One output while it is written.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use xxhash_rust::xxh3::Xxh3Default;

use super::target::folder_of;
use super::{mark, not_ours};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::interrupt::{self, Removal, Temporary};
use crate::base::random::hash;

pub struct AtomicFile {
    sink: Sink,
    /// As the user spelled it.
    path: PathBuf,
    size: u64,
    /// The most bytes that it may take, and what to do about more.
    limit: Option<(u64, &'static str)>,
    finished: Rc<RefCell<Vec<Hidden>>>,
}

pub(super) enum Sink {
    Stream(BufWriter<File>),
    Hidden(Box<Hidden>),
    /// A file that may not be replaced. The output is compared with it, and is done if it is the same.
    Kept(BufReader<File>),
}

/// A file beside the output, which takes its name once it is whole.
pub(super) struct Hidden {
    file: BufWriter<File>,
    temporary: Temporary,
    /// `None` for a file that is not to be marked.
    hasher: Option<Xxh3Default>,
    pub target: PathBuf,
    /// The size and time of what the rule allowed it to replace.
    earlier: Option<(u64, Option<std::time::SystemTime>)>,
}

fn version(path: &Path) -> Option<(u64, Option<std::time::SystemTime>)> {
    path.metadata().ok().map(|found| (found.len(), found.modified().ok()))
}

impl Hidden {
    pub fn beside(target: PathBuf) -> io::Result<Self> {
        let name = target.file_name().unwrap_or_default().as_encoded_bytes();
        let (folder, prefix) = (folder_of(&target), format!(".turnsmith-{:016x}-", hash(0, name)));
        clear_abandoned(folder, &prefix);
        let hold = interrupt::hold();
        // Opened here, so that it gets a plain file's permissions and not a secret's.
        let made = tempfile::Builder::new().prefix(&prefix).make_in(folder, |path| File::create_new(path))?;
        let (file, path) = made.keep()?;
        let temporary = hold.temporary(path, Removal::File);
        _ = file.try_lock();
        if let Ok(earlier) = target.metadata() {
            _ = file.set_permissions(earlier.permissions());
        }
        let (earlier, hasher) = (version(&target), Some(Xxh3Default::new()));
        Ok(Self { file: BufWriter::new(file), temporary, hasher, target, earlier })
    }

    /// Whether another program has written to the output's path in the meantime.
    pub fn is_overtaken(&self) -> bool {
        version(&self.target).is_some_and(|now| Some(now) != self.earlier)
    }

    pub fn put_in_place(self) -> io::Result<()> {
        drop(self.file);
        match fs::rename(self.temporary.path(), &self.target) {
            // A single file that is mounted into a container cannot be renamed over.
            Err(error) if error.kind() == ErrorKind::ResourceBusy => _ = fs::copy(self.temporary.path(), &self.target)?,
            renamed => renamed?,
        }
        self.hasher.into_iter().for_each(|hasher| mark::set(&self.target, hasher.digest128()));
        Ok(())
    }
}

/// Removes what a killed command left of the same output. A living one locks its file before it writes a byte.
fn clear_abandoned(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && entry.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

impl AtomicFile {
    pub(super) fn new(sink: Sink, path: &Path, finished: Rc<RefCell<Vec<Hidden>>>) -> Self {
        Self { sink, path: path.to_owned(), size: 0, limit: None, finished }
    }

    /// For a file that turnsmith would not read back if it were larger.
    pub fn at_most(self, bytes: u64, cure: &'static str) -> Self {
        Self { limit: Some((bytes, cure)), ..self }
    }

    /// For a file that holds somebody's own work too, and so must not pass for derived.
    pub fn unmarked(mut self) -> Self {
        if let Sink::Hidden(hidden) = &mut self.sink {
            hidden.hasher = None;
        }
        self
    }

    /// Writes the rest, and finishes.
    pub fn finish_with(mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_all(bytes.as_ref()).in_file(&self.path)?;
        self.finish()
    }

    /// The file takes its name at [`super::Outputs::commit`]. A draft that is dropped unfinished leaves nothing.
    pub fn finish(mut self) -> Result<()> {
        self.flush().in_file(&self.path)?;
        match self.sink {
            Sink::Stream(_) => {}
            Sink::Hidden(hidden) => self.finished.borrow_mut().push(*hidden),
            Sink::Kept(mut file) => {
                if !file.fill_buf().in_file(&self.path)?.is_empty() {
                    return Err(not_ours(&self.path));
                }
            }
        }
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some((limit, cure)) = self.limit.filter(|(limit, _)| self.size + bytes.len() as u64 > *limit) {
            let message = format!("the file would be over the limit of {} MB that can be read back", limit >> 20);
            return Err(io::Error::other(Error::new(message).cure(cure).at(Place::file(&self.path))));
        }
        let count = match &mut self.sink {
            Sink::Stream(stream) => stream.write(bytes)?,
            Sink::Hidden(hidden) => {
                let count = hidden.file.write(bytes)?;
                hidden.hasher.iter_mut().for_each(|hasher| hasher.update(&bytes[..count]));
                count
            }
            Sink::Kept(file) => {
                let found = file.fill_buf()?;
                let count = found.len().min(bytes.len());
                if found[..count] != bytes[..count] || found.is_empty() && !bytes.is_empty() {
                    return Err(io::Error::other(not_ours(&self.path)));
                }
                file.consume(count);
                count
            }
        };
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Stream(stream) => stream.flush(),
            Sink::Hidden(hidden) => hidden.file.flush(),
            Sink::Kept(_) => Ok(()),
        }
    }
}
