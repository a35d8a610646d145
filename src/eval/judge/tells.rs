//! Rule 7, for the facts in a turn's `tells`: the reply states each, and no other in its place.

use std::cell::OnceCell;

use super::case::Case;
use super::explain::shortened;
use super::gold::Answer;
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::engine::pack::ColumnId;
use crate::engine::record::Fact;
use crate::engine::world::ToolResult;
use crate::reading::candidates::Candidate;
use crate::reading::facts::{Expected, Telling};
use crate::reading::{Prose, Vocabulary};

/// The rows of a result that a reply may be naming.
const ROWS: usize = 20;

/// What a turn must tell. It is worked out for the first reply that needs it, and serves the others.
#[derive(Default)]
pub(super) struct Told {
    facts: OnceCell<Vec<DueFact>>,
    /// The rows of the answer that is in view, unless the gold's own words name none of them.
    rows: OnceCell<Option<Vec<Candidate>>>,
}

struct DueFact {
    expected: Expected,
    /// Where the fact says which row is meant, the rows to choose from.
    rows: OnceCell<Vec<Candidate>>,
    is_told_by_gold: OnceCell<bool>,
}

/// The result and the column that a fact is from.
fn source<'c>(case: &'c Case, fact: &Fact) -> Option<(&'c ToolResult, ColumnId)> {
    let answers = case.gold.answers.iter().map(|answer| answer.result.as_ref());
    answers.chain(case.gold.effects.obtained.iter().map(|known| known.result.as_ref())).find_map(|result| {
        let mut columns = case.executor.world.pack.entities[result.entity].visible();
        Some((result, columns.find(|(_, own)| own.name == fact.slot)?.0))
    })
}

impl DueFact {
    fn new(case: &Case, words: &Vocabulary, fact: &Fact) -> Self {
        let expected = match source(case, fact) {
            Some((result, column)) => words.fact(result.entity, column, &fact.value),
            None => Expected { slot: vec![fact.slot.to_string()], ..Expected::plain(fact.value.clone()) },
        };
        Self { expected, rows: OnceCell::new(), is_told_by_gold: OnceCell::new() }
    }

    /// Whether the fact says which row is meant, and the text names that row in another way: "the 9:20 flight".
    fn is_described(&self, case: &Case, words: &Vocabulary, prose: &Prose, fact: &Fact) -> bool {
        let world = &case.executor.world;
        let is_label = |(result, column): &(&ToolResult, _)| world.pack.entities[result.entity].label == Some(*column);
        let Some((result, label)) = source(case, fact).filter(is_label) else { return false };
        let rows = self.rows.get_or_init(|| {
            let mut rows = candidates(case, words, result);
            // "The cheapest is $43" does not say which that is.
            let is_told =
                |mark: &Value| mark.as_f64().is_some() && case.turn().tells.iter().any(|it| it.value == *mark);
            rows.iter_mut().for_each(|row| row.marks.retain(|mark| !is_told(mark)));
            rows
        });
        prose.names(rows).first().is_some_and(|at| world.cell(&result.rows[*at], label) == fact.value)
    }
}

pub(super) fn check(case: &Case, words: &Vocabulary, prose: &Prose) -> Option<Fault> {
    let facts = &case.turn().tells;
    if facts.is_empty() {
        return unnamed_rows(case, words, prose);
    }
    let due = case.gold.told.facts.get_or_init(|| facts.iter().map(|fact| DueFact::new(case, words, fact)).collect());
    facts.iter().zip(due).find_map(|(fact, due)| {
        let got = match prose.tells(&due.expected) {
            Telling::Tells => return None,
            Telling::Other(other) => format!("but it says “{}”", shortened(&other)),
            Telling::Silent if due.is_described(case, words, prose, fact) => return None,
            Telling::Silent => "which it does not state".into(),
        };
        // Where the reader cannot find the fact in the gold's own words, it does not know how the pack says it.
        let gold = case.gold.prose();
        let is_told_by_gold = *due.is_told_by_gold.get_or_init(|| gold.tells(&due.expected) == Telling::Tells);
        (is_told_by_gold || prose.strays_from(gold, &due.expected))
            .then(|| Fault::new(Reason::WrongAnswer, format!("{}: expected {}, {got}", fact.slot, fact.value)))
    })
}

/// Rows that are in view need no call, so only words can show them: "Show me the rest".
fn unnamed_rows(case: &Case, words: &Vocabulary, prose: &Prose) -> Option<Fault> {
    let rows = case.gold.told.rows.get_or_init(|| {
        let answer = case.gold.answers.iter().find(|answer| answer.in_view)?;
        Some(candidates(case, words, &answer.result)).filter(|rows| !case.gold.prose().names(rows).is_empty())
    });
    let is_silent = prose.names(rows.as_ref()?).is_empty();
    is_silent.then(|| Fault::new(Reason::WrongAnswer, "it names none of the rows that were asked for"))
}

/// Whether the turn refuses by a record of which an earlier reply has told. Code sees no results, but it sees that.
pub(super) fn are_grounds_told(case: &Case, answer: &Answer) -> bool {
    let Some(words) = case.words.filter(|_| case.gold.refuses()) else { return false };
    let Some(row) = answer.result.rows.get(answer.row.unwrap_or(0)) else { return false };
    let record = [words.candidate(answer.result.entity, |column| case.executor.world.cell(row, column))];
    let mut visit = case.gold.earlier.iter().rev().take_while(|turn| turn.visit == case.turn().visit);
    visit.any(|turn| !Prose::new(&turn.assistant, turn.now.date()).names(&record).is_empty())
}

fn candidates(case: &Case, words: &Vocabulary, result: &ToolResult) -> Vec<Candidate> {
    let rows = result.rows.iter().take(ROWS);
    rows.map(|row| words.candidate(result.entity, |column| case.executor.world.cell(row, column))).collect()
}
