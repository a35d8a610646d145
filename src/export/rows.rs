//! A file of rows, made on all cores and written in the order of the dialogues.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::draft::Draft;
use crate::error::{InFile, Result};
use crate::prompt::Script;
use crate::{ordered, progress};

/// Dialogues that a thread takes at once.
const BATCH: usize = 8;

pub struct RowFile {
    draft: Draft,
    path: PathBuf,
}

/// The rows of one batch.
#[derive(Default)]
pub struct Rows {
    lines: Vec<u8>,
    count: u64,
}

impl Rows {
    pub fn push(&mut self, row: Json) -> Result<()> {
        serde_json::to_writer(&mut self.lines, &row)?;
        self.lines.push(b'\n');
        self.count += 1;
        Ok(())
    }
}

impl RowFile {
    /// `inputs` are the command's own, which it must not write over.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        Ok(Self { draft: Draft::create(path, inputs)?, path: path.to_owned() })
    }

    /// Each thread gets from `start` what makes a dialogue's rows. Returns how many rows there were.
    pub(super) fn fill<S: Script, Work: FnMut(&S::Dialogue, &mut Rows) -> Result<()>>(
        &mut self,
        script: &S,
        start: impl Fn() -> Work + Sync,
    ) -> Result<u64> {
        let (bar, mut dialogues, mut count) = (progress::bar("Exporting", script.size()), script.dialogues(), 0);
        let batches = std::iter::from_fn(|| Some(dialogues.by_ref().take(BATCH).collect::<Vec<_>>()));
        let worker = || {
            let (mut work, bar) = (start(), &bar);
            move |batch: Vec<Result<S::Dialogue>>| {
                let mut rows = Rows::default();
                bar.inc(batch.len() as u64);
                batch.into_iter().try_for_each(|dialogue| work(&dialogue?, &mut rows)).map(|()| rows)
            }
        };
        ordered::map(ordered::all_cores(), batches.take_while(|batch| !batch.is_empty()), worker, |rows: Rows| {
            count += rows.count;
            self.draft.out.write_all(&rows.lines).in_file(&self.path)
        })?;
        Ok(count)
    }

    pub fn finish(self) -> Result<()> {
        self.draft.finish()
    }
}
