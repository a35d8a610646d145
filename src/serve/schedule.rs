//! Which episodes are unplayed, and the file that finished ones go to.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use axum::http::StatusCode;
use indexmap::IndexMap;
use serde_json::json;

use super::refusal::{Served, note, refuse};
use crate::base::error::{InFile, Result};
use crate::eval::episode::{Stage, Stored, id_of};
use crate::eval::run::Journal;

const OPEN_LIMIT: usize = 10_000;

pub struct Schedule {
    journal: Journal,
    /// A copy of the dialogues, which may be compressed in their dataset and too many for memory.
    spool: File,
    /// By id, where each starts in the spool, and its length.
    dialogues: IndexMap<String, (u64, usize)>,
    /// Each a trial and a dialogue's place, so that every dialogue is played once before any is played twice.
    unplayed: BTreeSet<(u32, usize)>,
    trials: u32,
    open: usize,
}

/// An episode that has been handed out.
pub struct Ticket {
    pub trial: u32,
    place: usize,
}

impl Schedule {
    /// Goes on from what the journal holds.
    pub fn new(stage: &Stage, journal: Journal, trials: u32) -> Result<Self> {
        let folder = std::env::temp_dir();
        let (mut spool, mut dialogues, mut unplayed) =
            (tempfile::tempfile().in_file(&folder)?, IndexMap::new(), BTreeSet::new());
        let (mut unseen, mut start) = (journal.earlier_ids().collect::<BTreeSet<&str>>(), 0);
        for (place, line) in stage.lines().enumerate() {
            let is_served = stage.limit.is_none_or(|limit| place < limit);
            if !is_served && unseen.is_empty() {
                break;
            }
            let line = line?;
            let id = id_of(&line)?;
            unseen.remove(id.as_str());
            if is_served {
                spool.write_all(line.text.as_bytes()).in_file(&folder)?;
                let due: Vec<u32> =
                    (1..=trials).filter(|trial| journal.earlier(&(id.clone(), 1, *trial)) != Some(true)).collect();
                let (place, _) = dialogues.insert_full(id, (start, line.text.len()));
                unplayed.extend(due.into_iter().map(|trial| (trial, place)));
                start += line.text.len() as u64;
            }
        }
        if let Some(id) = unseen.first() {
            return Err(journal.of_another_dataset(id));
        }
        drop(unseen);
        Ok(Self { journal, spool, dialogues, unplayed, trials, open: 0 })
    }

    /// How many episodes are unplayed, and how many there are.
    pub fn counts(&self) -> [u64; 2] {
        [self.unplayed.len() as u64, self.dialogues.len() as u64 * u64::from(self.trials)]
    }

    /// The next trial of the dialogue with that id, or else the next episode of all.
    pub(super) fn take(&mut self, id: Option<&str>) -> Served<Ticket> {
        let (trial, place) = match id.map(|id| self.dialogues.get_index_of(id)) {
            None => match self.unplayed.first() {
                Some(next) => *next,
                None => return refuse(StatusCode::NOT_FOUND, "no episode is left to play"),
            },
            Some(None) => return refuse(StatusCode::NOT_FOUND, "no dialogue that is being served has this `id`"),
            Some(Some(place)) => match (1..=self.trials).find(|trial| self.unplayed.contains(&(*trial, place))) {
                Some(trial) => (trial, place),
                None => {
                    let message = format!("this dialogue has had all its trials: `--trials` is {}", self.trials);
                    return refuse(StatusCode::CONFLICT, message);
                }
            },
        };
        if self.open >= OPEN_LIMIT {
            return refuse(StatusCode::TOO_MANY_REQUESTS, format!("{OPEN_LIMIT} episodes are open: finish one first"));
        }
        self.unplayed.remove(&(trial, place));
        self.open += 1;
        Ok(Ticket { trial, place })
    }

    /// The JSON of an episode's dialogue.
    pub(super) fn dialogue(&mut self, ticket: &Ticket) -> Result<Vec<u8>> {
        let (start, length) = self.dialogues[ticket.place];
        let mut bytes = vec![0; length];
        self.spool.seek(SeekFrom::Start(start))?;
        self.spool.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// For an episode that could not start. It is not handed out again, so it cannot hold up the rest.
    pub(super) fn abandon(&mut self, ticket: &Ticket) {
        self.open -= 1;
        let id = self.dialogues.get_index(ticket.place).map_or("", |(id, _)| id.as_str());
        note(&format!("warning: {} cannot be played", crate::base::text::printable(id)));
    }

    pub(super) fn save(&mut self, stored: &Stored) -> Result<()> {
        self.journal.append(&(stored.id.clone(), 1, stored.trial), json!(stored))?;
        self.open -= 1;
        if self.open == 0 && self.unplayed.is_empty() {
            let path = self.journal.path().display();
            note(&format!("Every episode is in {path}. Stop the server, and score the file with `turnsmith check`."));
        }
        Ok(())
    }
}
