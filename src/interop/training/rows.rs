//! A file of rows, made on all cores and written in the order of the dialogues.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::lengths::{Lengths, Size};
use super::parquet::Parquet;
use crate::base::error::{InFile, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::base::{parallel, progress};
use crate::eval::chat::PromptSource;

/// Dialogues that a thread takes at once.
const BATCH: usize = 8;

pub struct RowFile {
    draft: AtomicFile,
    path: PathBuf,
    /// `None` for JSON Lines.
    parquet: Option<Parquet>,
    lengths: Lengths,
}

pub struct Row {
    /// Its JSON, with the line's end.
    pub line: Vec<u8>,
    /// Only a training row is measured.
    pub size: Option<Size>,
}

/// The rows of one batch.
#[derive(Default)]
pub struct Rows {
    pub all: Vec<Row>,
    /// The turns that are in no row, since none with them was short enough.
    pub too_long: u64,
    /// The turns that are in no pair, since no near miss of theirs fails.
    pub unpaired: u64,
}

impl Rows {
    pub fn push(&mut self, row: Json) -> Result<()> {
        self.push_sized(&row, None)
    }

    pub fn push_sized(&mut self, row: &Json, size: Option<Size>) -> Result<()> {
        let mut line = serde_json::to_vec(row)?;
        line.push(b'\n');
        self.all.push(Row { line, size });
        Ok(())
    }
}

/// Where rows go: to their file, or first into a blend.
pub trait RowSink {
    fn take(&mut self, rows: Rows) -> Result<()>;

    /// Each thread gets from `start` what makes a dialogue's rows. Returns how many rows there were.
    fn fill<S: PromptSource, Work: FnMut(&S::Dialogue, &mut Rows) -> Result<()>>(
        &mut self,
        source: &S,
        start: impl Fn() -> Work + Sync,
    ) -> Result<u64> {
        let mut count = 0;
        in_batches(source, Rows::default, start, |rows| {
            count += rows.all.len() as u64;
            self.take(rows)
        })?;
        Ok(count)
    }
}

/// Each thread gets from `start` what adds a dialogue to a batch. `take` gets the batches in order.
pub fn in_batches<S: PromptSource, Batch: Send, Work: FnMut(&S::Dialogue, &mut Batch) -> Result<()>>(
    source: &S,
    empty: impl Fn() -> Batch + Sync,
    start: impl Fn() -> Work + Sync,
    take: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let bar = progress::bar("Exporting", source.size());
    let worker = || {
        let (mut work, bar, empty) = (start(), &bar, &empty);
        move |dialogues: Vec<Result<S::Dialogue>>| {
            let mut batch = empty();
            bar.inc(dialogues.len() as u64);
            dialogues.into_iter().try_for_each(|dialogue| work(&dialogue?, &mut batch)).map(|()| batch)
        }
    };
    parallel::map(parallel::all_cores(), parallel::batches(source.dialogues(), BATCH), worker, take)
}

impl RowFile {
    pub fn create(outputs: &Outputs, path: &Path, parquet: Option<Parquet>) -> Result<Self> {
        Ok(Self { draft: outputs.create(path)?, path: path.to_owned(), parquet, lengths: Lengths::default() })
    }

    pub fn finish(mut self) -> Result<Lengths> {
        self.parquet.map(|parquet| parquet.finish(&mut self.draft)).transpose().in_file(&self.path)?;
        self.draft.finish().map(|()| self.lengths)
    }
}

impl RowSink for RowFile {
    fn take(&mut self, rows: Rows) -> Result<()> {
        self.lengths.too_long += rows.too_long;
        self.lengths.unpaired += rows.unpaired;
        for Row { line, size } in rows.all {
            size.into_iter().for_each(|size| self.lengths.add(size));
            match &mut self.parquet {
                Some(parquet) => parquet.add(&serde_json::from_slice(&line)?, &mut self.draft).in_file(&self.path)?,
                None => self.draft.write_all(&line).in_file(&self.path)?,
            }
        }
        Ok(())
    }
}
