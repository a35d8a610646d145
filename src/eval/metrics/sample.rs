//! The failed turns that a report shows. Where there are too many, it keeps the first few of each kind (a reason and
//! a set of moves), so that a rare kind is never crowded out by a common one.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::recorder::Marked;
use super::{Exhibit, Facet, Question, Speaker};
use crate::base::fault::Reason;
use crate::base::value::Text;
use crate::eval::chat::{Reply, extract_code};

/// The most failed turns in a report, unless there are more kinds than that.
pub const SHOWN_LIMIT: usize = 3_000;
/// The longest text and the most messages that a report shows of one turn.
const TEXT_LIMIT: usize = 4_000;
const MESSAGE_LIMIT: usize = 25;

type Kind = (Reason, Vec<Text>);

fn kind(question: &Question, reason: Reason) -> Kind {
    let moves = question.labels.iter().filter(|(facet, _)| *facet == Facet::Move);
    (reason, moves.map(|(_, name)| name.clone()).collect())
}

/// How many of each kind are kept. It only ever falls.
pub(super) struct Quota(AtomicUsize);

impl Default for Quota {
    fn default() -> Self {
        Self(AtomicUsize::new(SHOWN_LIMIT))
    }
}

/// Spares a thread the exhibits that the sample is sure to drop: a thread has never seen more of a kind than the
/// sample will have by then. So what is kept does not depend on the threads.
pub(super) struct Gate<'a> {
    quota: &'a Quota,
    seen: FxHashMap<Kind, usize>,
}

impl<'a> Gate<'a> {
    pub fn new(quota: &'a Quota) -> Self {
        Self { quota, seen: FxHashMap::default() }
    }

    pub fn admits(&mut self, question: &Question, reason: Reason) -> bool {
        let seen = self.seen.entry(kind(question, reason)).or_default();
        *seen += 1;
        *seen <= self.quota.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Sample {
    kinds: BTreeMap<Kind, Group>,
    pub(super) keeps_all_messages: bool,
    kept: usize,
    failures: u64,
}

#[derive(Default)]
struct Group {
    count: u64,
    first: Vec<Failure>,
}

#[derive(Serialize)]
pub(super) struct Failure {
    #[serde(skip)]
    position: u64,
    id: String,
    turn: usize,
    trial: u32,
    reason: Reason,
    explanation: String,
    moves: Vec<Text>,
    #[serde(flatten)]
    exhibit: Exhibit,
    reply: String,
    /// The code within the reply, where it holds more than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

impl Sample {
    pub(super) fn add(&mut self, dialogue: Marked, quota: &Quota) {
        for (index, turn) in dialogue.turns.into_iter().enumerate() {
            for attempt in turn.attempts {
                let Some(fault) = attempt.verdict.fault else { continue };
                let kind = kind(&turn.question, fault.reason);
                let moves = kind.1.clone();
                let group = self.kinds.entry(kind).or_default();
                group.count += 1;
                self.failures += 1;
                let Some(shown) = attempt.shown.filter(|_| group.count <= quota.0.load(Relaxed) as u64) else {
                    continue;
                };
                let (exhibit, reply) = *shown;
                let code = if let Reply::Text(text) = &reply { extract_code(text, |_| false).ok() } else { None };
                group.first.push(Failure {
                    position: self.failures,
                    id: dialogue.id.clone(),
                    turn: index + 1,
                    trial: attempt.trial,
                    reason: fault.reason,
                    explanation: clip(fault.message),
                    moves,
                    exhibit: shorten(exhibit, if self.keeps_all_messages { usize::MAX } else { MESSAGE_LIMIT }),
                    reply: clip(reply.print()),
                    code: code.filter(|code| !code.is_empty()).map(clip),
                });
                self.kept += 1;
                self.trim(quota);
            }
        }
    }

    fn trim(&mut self, quota: &Quota) {
        while self.kept > SHOWN_LIMIT {
            let most = self.kinds.values().map(|group| group.first.len()).max().unwrap_or(0);
            if most <= 1 {
                return;
            }
            quota.0.store(most - 1, Relaxed);
            self.kinds.values_mut().for_each(|group| group.first.truncate(most - 1));
            self.kept = self.kinds.values().map(|group| group.first.len()).sum();
        }
    }

    /// In the order of the dialogues.
    pub(super) fn failures(&self) -> Vec<&Failure> {
        let mut failures: Vec<&Failure> = self.kinds.values().flat_map(|group| &group.first).collect();
        failures.sort_by_key(|failure| failure.position);
        failures
    }

    /// How many turns failed in each way, shown or not.
    pub(super) fn counts(&self) -> Vec<(Reason, &[Text], u64)> {
        self.kinds.iter().map(|((reason, moves), group)| (*reason, &moves[..], group.count)).collect()
    }
}

fn shorten(exhibit: Exhibit, most_messages: usize) -> Exhibit {
    let dropped = exhibit.conversation.len().saturating_sub(most_messages);
    let note = (dropped > 0).then(|| (Speaker::System, format!("Earlier messages left out here: {dropped}")));
    let messages = exhibit.conversation.into_iter().skip(dropped).map(|(speaker, text)| (speaker, clip(text)));
    Exhibit { conversation: note.into_iter().chain(messages).collect(), gold: clip(exhibit.gold), ..exhibit }
}

fn clip(text: String) -> String {
    if text.len() <= TEXT_LIMIT {
        return text;
    }
    // An answer comes after its reasoning, so the end matters as much as the start.
    let (head, tail) = (text.floor_char_boundary(TEXT_LIMIT / 2), text.ceil_char_boundary(text.len() - TEXT_LIMIT / 2));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}
