//! Audits one dialogue, on any thread.

use super::coverage::{self, Item};
use super::finding::{Faults, Finding, Rule};
use super::gold;
use super::held::{Held, Pools};
use super::sources::Visible;
use super::targets::{Targets, Watched};
use super::variety::Sampled;
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::dataset::Line;
use crate::engine::generate::holdout::Shape;
use crate::engine::recipe::Holdouts;
use crate::engine::record::{Dialogue, FORMAT, Mention, Move, Outcome, Split, Turn};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::eval::chat::mended;

/// What people do in most dialogues with an assistant, each with its name in the JSON and in the text.
pub const HABITS: [(Move, &str, &str); 4] = [
    (Move::Inquire, "inquiring", "ask about a result"),
    (Move::Accept, "accepting", "take up an offer"),
    (Move::Alternative, "asking_for_alternative", "ask for another"),
    (Move::Act, "acting", "book or change"),
];

/// What one dialogue adds to the report.
#[derive(Default)]
pub struct Audited {
    pub findings: Vec<Finding>,
    pub turns: u64,
    pub reuses: bool,
    pub revises: bool,
    pub has_relative_date: bool,
    /// For each of [`HABITS`].
    pub habits: [bool; 4],
    /// Its goal is met, or refused for a reason.
    pub is_concluded: bool,
    pub results: u64,
    pub empty_results: u64,
    /// The turns that an export does not give as the record has them.
    pub mended: u64,
    pub read: u64,
    pub unread: Vec<Text>,
    pub covers: Vec<Item>,
    pub held: Vec<Held>,
    pub sampled: Vec<Sampled>,
}

pub struct Auditor<'a, 'd> {
    pub executor: Executor<'d>,
    pub pools: &'a Pools<'d>,
    pub targets: &'a Targets<'d>,
    pub holdouts: Holdouts,
    pub split: Split,
}

impl Auditor<'_, '_> {
    /// With `samples`, the turns are kept for measuring their variety.
    pub fn audit(&mut self, line: Result<Line>, samples: bool) -> Audited {
        let mut audited = Audited::default();
        let (place, dialogue) = match line.and_then(|line| Ok((line.place(), line.dialogue()?))) {
            Ok(parsed) => parsed,
            Err(error) => return Audited { findings: vec![Finding::of(Rule::Record, &error)], ..audited },
        };
        audited.held = self.pools.held(&dialogue, self.split);
        let mut faults = vec![(None, self.check_whole(&dialogue, &audited.held))];
        if let Err(error) = self.check_turns(&dialogue, &mut audited, &mut faults) {
            faults[0].1.add(Rule::Record, error.message());
        }
        for (turn, faults) in faults {
            audited.findings.extend(faults.0.into_iter().map(|(rule, message)| Finding {
                id: Some(dialogue.id.clone()),
                turn,
                ..Finding::new(rule, &place, message)
            }));
        }
        let turns = || dialogue.turns.iter();
        audited.turns = dialogue.turns.len() as u64;
        audited.revises = turns()
            .flat_map(|turn| &turn.moves)
            .any(|name| ["revise", "relax", "revert", "shift_date"].contains(&name.as_str()));
        audited.habits = HABITS.map(|(kind, ..)| turns().any(|turn| turn.has_move(kind)));
        audited.is_concluded = dialogue.goal.as_ref().is_some_and(|goal| goal.outcome != Outcome::GivenUp);
        audited.has_relative_date = turns().flat_map(|turn| &turn.mentions).any(Mention::is_relative_date);
        audited.sampled = turns().filter(|_| samples).filter_map(Sampled::of).collect();
        audited
    }

    fn check_whole(&self, dialogue: &Dialogue, held: &[Held]) -> Faults {
        let (mut faults, here) = (Faults::default(), self.split.name());
        if !(1..=FORMAT).contains(&dialogue.format) {
            faults.add(Rule::Record, format!("its format is {}, not {FORMAT}", dialogue.format));
        }
        if dialogue.split != self.split {
            faults.add(Rule::Leakage, format!("it is a {} dialogue, in the {here} split", dialogue.split.name()));
        }
        if dialogue.shape != Shape::of(&dialogue.turns).name() {
            faults.add(Rule::Record, "its `shape` is not that of its moves and calls");
        }
        if dialogue.turns.windows(2).any(|pair| pair[1].now < pair[0].now || pair[1].visit < pair[0].visit) {
            faults.add(Rule::Record, "its turns go back in time");
        }
        let mut strays =
            held.iter().filter(|held| held.family.is_held(self.holdouts)).filter_map(|held| held.stray.as_ref());
        if let Some((name, home)) = strays.next() {
            let more = Some(strays.count())
                .filter(|more| *more > 0)
                .map(|more| format!(", and {more} more things are out of place"));
            faults.add(
                Rule::Leakage,
                format!("{name} belongs to {}, not {here}{}", home.name(), more.unwrap_or_default()),
            );
        }
        faults
    }

    fn check_turns(
        &mut self,
        dialogue: &Dialogue,
        audited: &mut Audited,
        all: &mut Vec<(Option<usize>, Faults)>,
    ) -> Result<()> {
        let pack = self.executor.world.pack;
        let mut visible = Visible::new(pack, pack.locale(&dialogue.locale)?, dialogue);
        let mut replay = Replay::new(&mut self.executor, dialogue)?;
        let (mut number, mut watched) = (0, Vec::new());
        while let Some(turn) = replay.next_turn()? {
            number += 1;
            let mut faults = Faults::default();
            visible.begin(replay.executor, turn);
            let done = gold::run(&mut replay, turn, dialogue.turns.get(number), &mut faults);
            if let Some(done) = &done {
                visible.check(replay.executor, turn, done, &mut faults);
                watched.push(Watched::new(replay.executor, turn, done));
                audited.covers.extend(coverage::of_turn(replay.executor, turn, done));
                audited.reuses |= !done.read.is_empty();
                audited.results += done.made.len() as u64;
                audited.empty_results += done.made.iter().filter(|result| result.rows.is_empty()).count() as u64;
            }
            all.push((Some(number), faults));
            if done.is_none() {
                break;
            }
        }
        (audited.read, audited.unread) = (visible.read, visible.unread);
        // No prompt is built from a record that its own gold contradicts.
        let mut faults: Vec<&mut Faults> =
            all.iter_mut().filter(|(turn, _)| turn.is_some()).map(|(_, faults)| faults).collect();
        if faults.iter().flat_map(|faults| &faults.0).any(|(rule, _)| matches!(rule, Rule::Gold | Rule::Cache)) {
            return Ok(());
        }
        let exported = mended(&mut self.executor, dialogue)?;
        let differs = |(a, b): &(&Turn, &Turn)| (&a.plan, &a.think, &a.assistant) != (&b.plan, &b.think, &b.assistant);
        audited.mended = dialogue.turns.iter().zip(&exported.turns).filter(differs).count() as u64;
        self.targets.check(&mut self.executor, &exported, &watched, &mut faults)
    }
}
