//! What a path leads to, however it is spelled.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::base::error::{Error, Place, Result};

const LINK_LIMIT: usize = 40;

pub enum Target {
    /// A pipe, a device or a descriptor such as /dev/stdout, which is written in place.
    Stream(File),
    /// The real path of a plain file, which may not exist yet.
    File(PathBuf),
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

impl Target {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut at = path.to_owned();
        for _ in 0..LINK_LIMIT {
            let folder = folder_of(&at).canonicalize()?;
            if let Some(file) = descriptor(&folder, &at) {
                return file.map(Self::Stream);
            }
            match fs::read_link(&at) {
                Ok(next) => at = folder.join(next),
                Err(_) if path.metadata().is_ok_and(|found| !found.is_file()) => break,
                Err(_) => return Ok(Self::File(folder.join(at.file_name().unwrap_or_default()))),
            }
        }
        File::options().write(true).open(path).map(Self::Stream)
    }
}

/// Shares an open descriptor. Opening it anew would lose its position in a file that the shell has redirected it to.
#[cfg(unix)]
fn descriptor(folder: &Path, path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok().filter(|_| path.exists())?;
    // SAFETY: the descriptor is open, since the system lists it, and it is only duplicated.
    let share = || unsafe { std::os::fd::BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from);
    (Path::new("/dev/fd").canonicalize().ok()? == folder).then(share)
}

#[cfg(not(unix))]
fn descriptor(_: &Path, _: &Path) -> Option<io::Result<File>> {
    None
}

/// Refuses a path that leads to one of `inputs`, by any link. There a folder stands for the files in it, and `-` for
/// standard input.
pub fn refuse_input(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    // Opening a pipe could wait for ever.
    let plain = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(output) = plain(path) else { return Ok(()) };
    let is_output = |file: Option<Handle>| file.is_some_and(|file| file == output);
    let holds = |input: &PathBuf| match fs::read_dir(input) {
        _ if input == Path::new("-") => is_output(Handle::stdin().ok()),
        Ok(entries) => entries.flatten().any(|entry| is_output(plain(&entry.path()))),
        Err(_) => is_output(plain(input)),
    };
    if inputs.iter().any(holds) {
        return Err(Error::new("this file is an input of the command").cure("write to another").at(Place::file(path)));
    }
    Ok(())
}
