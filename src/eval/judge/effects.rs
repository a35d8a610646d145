//! What a plan did in one turn, be it the gold or a reply.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::base::value::Text;
use crate::engine::pack::Pack;
use crate::engine::session::cache::Cache;
use crate::engine::session::{Obtained, Ruling, Trace};
use crate::engine::world::{Origin, ToolResult};

pub struct Effects {
    /// Each result once, in the order obtained. So one that is `read` was in the cache before the turn.
    pub obtained: Vec<Obtained>,
    /// What it said to the user as a question. In the calls dialect that is all of its text.
    pub questions: Vec<Text>,
    /// As the plan left it.
    pub cache: Cache,
    /// Its malformed calls, and in the calls dialect its repeated reads of the cache.
    pub slips: usize,
    pub rulings: Vec<Ruling>,
}

impl Effects {
    pub fn new(Trace { mut obtained, questions, slips, rulings, .. }: Trace, cache: Cache) -> Self {
        // Only a read can give a result again.
        if obtained.iter().skip(1).any(|known| known.read.is_some()) {
            let mut seen = FxHashSet::default();
            obtained.retain(|known| seen.insert(Rc::as_ptr(&known.result)));
        }
        Self { obtained, questions, cache, slips, rulings }
    }

    /// The results that its calls made.
    pub fn made(&self) -> impl Iterator<Item = &ToolResult> {
        self.obtained.iter().filter(|known| known.read.is_none()).map(|known| known.result.as_ref())
    }

    /// The results that it took from earlier turns, with their keys.
    pub fn read(&self) -> impl Iterator<Item = (&Text, &ToolResult)> {
        self.obtained.iter().filter_map(|known| Some((known.read.as_ref()?, known.result.as_ref())))
    }

    /// The writes that it attempted, but for those that are always allowed.
    pub fn writes<'a>(&'a self, pack: &'a Pack) -> impl Iterator<Item = &'a ToolResult> {
        self.made().filter(|result| {
            matches!(result.origin, Origin::Called { tool, .. } if pack.tools[tool].writes() && !pack.tools[tool].always)
        })
    }

    /// Whether it put a question that has any words.
    pub fn asks(&self) -> bool {
        self.questions.iter().any(|question| question.contains(char::is_alphanumeric))
    }
}
