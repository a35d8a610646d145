//! What a turn's gold learns from results, and so may not state before it has them.

use crate::base::text::find_word;
use crate::base::value::{Text, time};
use crate::engine::pack::{ColumnId, Pack};
use crate::engine::record::{Move, Turn};
use crate::engine::session::{Executor, FIRST_ROWS, Plan, ReadCell, Term};
use crate::engine::world::Field;

/// The cells that a plan reads, and then the ids in the first rows of its results, latest first. The plan has run.
pub fn learnt(executor: &Executor, turn: &Turn, plan: &Plan) -> Vec<ReadCell> {
    let (world, pack) = (&executor.world, executor.world.pack);
    let cell = |key: &Text, row: usize, column: &Text| {
        let result = &executor.cache.get(key).filter(|entry| row < entry.result.rows.len())?.result;
        // Without the built-ins an earlier result is still in the conversation. With them, one is seen if it is fetched.
        let unfetched = if pack.style.has_cache_tools { u32::MAX } else { 0 };
        let step = turn.calls.iter().find(|call| call.key == key).map_or(unfetched, |call| call.step);
        Some(ReadCell::new(world, (key, result), row, (column, result.field(pack, column)?), step))
    };
    let mut cells = Vec::new();
    for term in plan.terms().into_iter().flat_map(|(_, term)| term.cells()) {
        if let (Term::Cell { row, column, .. }, Some(key)) = (term, term.source()) {
            cells.extend(usize::try_from(*row).ok().and_then(|row| cell(key, row, column)));
        }
    }
    for key in plan.terms().into_iter().rev().filter_map(|(target, _)| target) {
        let Some(result) = executor.cache.get(key).map(|entry| &entry.result) else { continue };
        let columns = &pack.entities[result.entity].columns;
        let is_id = |at: ColumnId| {
            result.partners.is_empty() && !columns[at].list && pack.kinds[columns[at].kind].owner.is_some()
        };
        for (column, _) in result.fields(pack).iter().filter(|(_, field)| matches!(field, Field::Own(at) if is_id(*at)))
        {
            cells.extend((0..FIRST_ROWS).filter_map(|row| cell(key, row, column)));
        }
    }
    cells.retain(|cell| !cell.value.is_null());
    cells
}

/// Whether a sentence of reasoning tells a day as a period, or says that one end changes where a whole period does.
pub fn misstates(pack: &Pack, turn: &Turn, sentence: &str) -> bool {
    if let Some((_, meaning)) = sentence.rsplit_once('”') {
        let words = meaning.split(|letter: char| !letter.is_ascii_digit() && letter != '-');
        let dates: Vec<&str> = words.filter(|word| time::parse_date(word).is_some()).collect();
        return matches!(dates[..], [first, last] if first == last);
    }
    let answers = turn.cache.iter().filter(|entry| turn.answers.iter().any(|answer| answer.key == entry.key));
    let tools = answers.filter_map(|entry| entry.summary.split([':', ';']).next());
    let tools = tools.chain(turn.pending.iter().map(|call| call.name.as_str())).filter_map(|name| pack.tool(name));
    let mut periods = tools.filter_map(|tool| {
        let tool = &pack.tools[tool];
        Some(tool.period?.map(|end| find_word(sentence, &tool.parameters[end].name).is_some()))
    });
    (turn.has_move(Move::Revise) || turn.has_move(Move::Relax))
        && !sentence.contains('=')
        && periods.any(|named| named == [true, false])
}

/// A text's sentences, each with the space after it. None ends within a quotation, or at "St." or "a.m.".
pub fn sentences(text: &str) -> Vec<&str> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, stop) in text.match_indices(". ") {
        let so_far = &text[start..at];
        let word = so_far.rsplit([' ', '=']).next().unwrap_or_default();
        let is_short = word.len() <= 4 && word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
        if !(is_short || word.ends_with(".m")) && so_far.matches('“').count() <= so_far.matches('”').count() {
            sentences.push(&text[start..at + stop.len()]);
            start = at + stop.len();
        }
    }
    sentences.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_does_not_end_within_a_name_or_a_quotation() {
        let all = ["“No. Friday” was a slip. ", "I call f with city=St. Louis, id=CU-1. ", "값은 2.5이다."];
        assert_eq!(sentences(&all.concat()), all);
    }
}
