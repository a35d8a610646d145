//! A file of rows, made on all cores and written in the order of the dialogues.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::lengths::Lengths;
use super::parquet::Parquet;
use crate::base::error::{InFile, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::base::{parallel, progress};
use crate::eval::chat::Script;

/// Dialogues that a thread takes at once.
const BATCH: usize = 8;

pub struct RowFile {
    draft: AtomicFile,
    path: PathBuf,
    /// `None` for JSON Lines.
    parquet: Option<Parquet>,
    pub lengths: Lengths,
}

/// The rows of one batch.
#[derive(Default)]
pub struct Rows {
    lines: Vec<u8>,
    /// In place of `lines`, for a file that is written column by column.
    values: Option<Vec<Json>>,
    count: u64,
    pub lengths: Lengths,
}

impl Rows {
    pub fn push(&mut self, row: Json) -> Result<()> {
        self.count += 1;
        if let Some(values) = &mut self.values {
            values.push(row);
            return Ok(());
        }
        serde_json::to_writer(&mut self.lines, &row)?;
        self.lines.push(b'\n');
        Ok(())
    }
}

/// Each thread gets from `start` what adds a dialogue to a batch. `take` gets the batches in order.
pub fn in_batches<S: Script, Batch: Send, Work: FnMut(&S::Dialogue, &mut Batch) -> Result<()>>(
    script: &S,
    empty: impl Fn() -> Batch + Sync,
    start: impl Fn() -> Work + Sync,
    take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let bar = progress::bar("Exporting", script.size());
    let worker = || {
        let (mut work, bar, empty) = (start(), &bar, &empty);
        move |dialogues: Vec<Result<S::Dialogue>>| {
            let mut batch = empty();
            bar.inc(dialogues.len() as u64);
            dialogues.into_iter().try_for_each(|dialogue| work(&dialogue?, &mut batch)).map(|()| batch)
        }
    };
    parallel::map(parallel::all_cores(), parallel::batches(script.dialogues(), BATCH), worker, take)
}

impl RowFile {
    pub fn create(outputs: &Outputs, path: &Path, parquet: Option<Parquet>) -> Result<Self> {
        Ok(Self { draft: outputs.create(path)?, path: path.to_owned(), parquet, lengths: Lengths::default() })
    }

    /// Each thread gets from `start` what makes a dialogue's rows. Returns how many rows there were.
    pub(super) fn fill<S: Script, Work: FnMut(&S::Dialogue, &mut Rows) -> Result<()>>(
        &mut self,
        script: &S,
        start: impl Fn() -> Work + Sync,
    ) -> Result<u64> {
        let (in_columns, mut count) = (self.parquet.is_some(), 0);
        let empty = || Rows { values: in_columns.then(Vec::new), ..Rows::default() };
        in_batches(script, empty, start, |rows| {
            count += rows.count;
            self.lengths.merge(rows.lengths);
            match self.parquet.as_mut().zip(rows.values) {
                Some((parquet, values)) => parquet.add(&values, &mut self.draft).in_file(&self.path),
                None => self.draft.write_all(&rows.lines).in_file(&self.path),
            }
        })?;
        Ok(count)
    }

    pub fn finish(mut self) -> Result<Lengths> {
        self.parquet.map(|parquet| parquet.finish(&mut self.draft)).transpose().in_file(&self.path)?;
        self.draft.finish().map(|()| self.lengths)
    }
}
