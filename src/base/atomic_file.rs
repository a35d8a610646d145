//! An output file that takes its name only once it is whole, so that a failed command leaves an earlier one alone.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use tempfile::TempPath;

use crate::base::error::{Error, InFile, Place, Result};

/// The manifests and splits of a dataset, whole or in parts.
static DATASET_FILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(manifest|train|validation|test)(-[0-9]+-of-[0-9]+)?\.(json|jsonl|jsonl\.zst)$")
        .expect("a fixed pattern")
});

pub struct Draft {
    pub out: BufWriter<File>,
    path: PathBuf,
    /// `None` for a pipe, a device or a link, which are written in place.
    temporary: Option<TempPath>,
}

impl Draft {
    /// `inputs` are the command's own, which it must not write over.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        refuse_input(path, inputs)?;
        let (file, temporary) = if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            (File::create(path).in_file(path)?, None)
        } else {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder).in_file(folder)?;
            // Opened here, so that it gets a plain file's permissions and not a secret's.
            let (file, temporary) =
                tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).in_file(path)?.into_parts();
            (file, Some(temporary))
        };
        Ok(Self { out: BufWriter::new(file), path: path.to_owned(), temporary })
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.flush().in_file(&self.path)?;
        drop(self.out);
        self.temporary
            .map_or(Ok(()), |temporary| temporary.persist(&self.path).map_err(|e| e.error).in_file(&self.path))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.out.flush()
    }
}

/// Refuses an output that is one of the inputs, or a file of a dataset among them.
pub fn refuse_input(path: &Path, inputs: &[&Path]) -> Result<()> {
    let real = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    let holds = |file: &Path, input: &Path| {
        let is_data = |inner: &Path| inner.starts_with("packs") || DATASET_FILE.is_match(&inner.to_string_lossy());
        input.canonicalize().is_ok_and(|input| input == file || file.strip_prefix(input).is_ok_and(is_data))
    };
    if real(path).is_some_and(|file| inputs.iter().any(|input| holds(&file, input))) {
        return Err(Error::new("this file is an input of the command").cure("write to another").at(Place::file(path)));
    }
    Ok(())
}
