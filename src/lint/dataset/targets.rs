//! Holds each training target to its real prompt, in both dialects: it states only what the prompt, or a result before
//! it, shows.

use rustc_hash::FxHashSet;

use super::finding::{Faults, Rule};
use super::gold::Done;
use crate::base::error::Result;
use crate::base::text::find_word;
use crate::base::value::{Text, Value};
use crate::engine::record::{Dialogue, MentionForm, Turn};
use crate::engine::session::Executor;
use crate::engine::world::{Domain, Row, World};
use crate::eval::chat::{ALL_TURNS, Builder, Dialect, Message, Options, PromptTurn, learnt, misstates, sentences};

/// How many of an entity's keys show what its ids look like.
const KEYS_SAMPLED: u32 = 32;
/// A shorter value, such as a count, is in most texts by chance.
const SHORTEST_VALUE: usize = 3;

pub struct Targets<'d> {
    builders: [Builder<'d>; 2],
    id_patterns: FxHashSet<String>,
}

/// The values of one turn that a target could state too early.
pub struct Watched {
    /// Ids, and cells that the plan reads.
    values: Vec<Text>,
    /// The keys of its results, and what their rows are called. Only the calls dialect tells of those.
    in_results: Vec<Text>,
}

/// A word with each digit as 9, if it is more than a number and has digits enough to be an id.
fn pattern(word: &str) -> Option<String> {
    let digits = word.matches(|letter: char| letter.is_ascii_digit()).count();
    (digits >= 2 && digits < word.len()).then(|| word.replace(|letter: char| letter.is_ascii_digit(), "9"))
}

impl Watched {
    /// The turn's gold has run.
    pub fn new(executor: &Executor, turn: &Turn, done: &Done) -> Self {
        let (world, pack) = (&executor.world, executor.world.pack);
        // A truth value or a nested one is spelled otherwise in a tool's message.
        let is_plain = |value: &Value| !matches!(value, Value::Bool(_) | Value::List(_) | Value::Object(_));
        let cells = learnt(executor, turn, &done.plan).into_iter().filter(|cell| is_plain(&cell.value));
        let mut values: Vec<Text> = cells.map(|cell| cell.text).collect();
        for one in &done.uses {
            let parameters = &pack.tools[one.tool].parameters;
            let ids = one.arguments.iter().filter(|(at, _)| pack.kinds[parameters[*at].kind].owner.is_some());
            values.extend(ids.flat_map(|(_, value)| value.items()).map(|id| Text::from(id.to_string())));
        }
        let mut in_results: Vec<Text> = turn.calls.iter().map(|call| call.key.clone()).collect();
        let label = |row: &Row| world.cell(row, pack.entities[row.entity()].label?).as_str().map(Text::from);
        for result in turn.answers.iter().filter_map(|answer| Some(&executor.cache.get(&answer.key)?.result)) {
            in_results
                .extend(result.rows.iter().chain(result.partners.iter().map(|partner| &partner.row)).filter_map(label));
        }
        for list in [&mut values, &mut in_results] {
            list.retain(|value| value.len() >= SHORTEST_VALUE);
            list.sort_unstable();
            list.dedup();
        }
        Self { values, in_results }
    }
}

impl<'d> Targets<'d> {
    pub fn new(domain: &'d Domain, locale: &str) -> Result<Self> {
        let builder =
            |dialect| Builder::new(&domain.pack, locale, &Options { dialect, reasoning: true, ..Options::default() });
        let (world, mut id_patterns) = (World::new(domain), FxHashSet::default());
        for entity in domain.pack.kinds.iter().filter_map(|kind| kind.owner) {
            let rows = (0..world.len(entity).min(KEYS_SAMPLED)).filter_map(|row| world.row(entity, row, false));
            let keys = rows.filter_map(|row| Some(world.cell(&row, domain.pack.entities[entity].key?)));
            id_patterns.extend(keys.filter_map(|key| pattern(key.as_str()?)));
        }
        Ok(Self { builders: [builder(Dialect::Code)?, builder(Dialect::Calls)?], id_patterns })
    }

    /// `watched` and `faults` have an item for each turn. Reasoning only adds to a target, so it is checked with it.
    pub fn check(
        &self,
        executor: &mut Executor<'d>,
        dialogue: &Dialogue,
        watched: &[Watched],
        faults: &mut [&mut Faults],
    ) -> Result<()> {
        for (turn, faults) in dialogue.turns.iter().zip(faults.iter_mut()) {
            let reasoning = [&turn.think].into_iter().chain(&turn.thoughts).flat_map(|text| sentences(text));
            for sentence in reasoning.filter(|sentence| misstates(executor.world.pack, turn, sentence)) {
                faults.add(
                    Rule::Target,
                    format!("the reasoning misstates a date or a change: “{}”", sentence.trim_end()),
                );
            }
            if turn.thoughts.len() != turn.calls.last().map_or(0, |call| call.step as usize) + 1 {
                faults.add(Rule::Record, "its `thoughts` are not one for each step and one for the closing text");
            }
        }
        self.builders.iter().try_for_each(|builder| {
            builder.read(executor, dialogue, ALL_TURNS, &mut |cue| {
                let at = cue.number() - 1;
                self.check_turn(cue, builder.dialect(), &dialogue.turns[..=at], &watched[at], faults[at])
            })
        })
    }

    /// `turns` end with the cue's.
    fn check_turn(
        &self,
        cue: &dyn PromptTurn,
        dialect: Dialect,
        turns: &[Turn],
        watched: &Watched,
        faults: &mut Faults,
    ) -> Result<()> {
        let visit = turns.iter().rev().take_while(|turn| Some(turn.visit) == turns.last().map(|last| last.visit));
        // The user may give a value in other words than a call has it. The rule on mentions reads those back.
        let mentions =
            visit.flat_map(|turn| &turn.mentions).filter(|mention| !mention.has_form(MentionForm::Reference));
        let said: Vec<String> = mentions.flat_map(|mention| mention.value.items()).map(Value::to_string).collect();
        let (gold, mut prompt) = (cue.gold()?, None);
        for (place, message) in
            gold.iter().enumerate().filter(|(_, message)| matches!(message, Message::Assistant { .. }))
        {
            let target = text_of(message);
            let words = target.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter));
            let ids = words.filter(|word| pattern(word).is_some_and(|pattern| self.id_patterns.contains(&pattern)));
            let known = watched.values.iter().chain(watched.in_results.iter().filter(|_| dialect == Dialect::Calls));
            let stated = known.map(Text::as_str).filter(|value| states_apart(&target, value, &said)).chain(ids);
            for value in stated.filter(|value| said.iter().all(|said| said != value)) {
                let prompt = match &prompt {
                    Some(prompt) => prompt,
                    None => prompt.insert(cue.prompt(None)?),
                };
                let escaped = serde_json::to_string(value)?;
                let shows = |text: &str| find_word(text, value).is_some() || text.contains(&escaped);
                let mut before = prompt.messages.iter().chain(&gold[..place]).rev();
                if !before.any(|message| shows(&text_of(message))) && !shows(&prompt.tools_json().to_string()) {
                    let dialect = if dialect == Dialect::Code { "code" } else { "calls" };
                    faults.add(
                        Rule::Target,
                        format!("in the {dialect} dialect the gold states {value} before it is shown"),
                    );
                }
            }
        }
        Ok(())
    }
}

/// Whether a text has a value other than within one that the user has `said`, as an airport's name has its city.
fn states_apart(text: &str, value: &str, said: &[String]) -> bool {
    find_word(text, value).is_some() && {
        let longer = said.iter().filter(|said| find_word(said, value).is_some());
        find_word(&longer.fold(text.to_owned(), |rest, said| rest.replace(said, " ")), value).is_some()
    }
}

fn text_of(message: &Message) -> String {
    let arguments = message.calls().iter().map(|call| call.arguments.to_string());
    arguments.fold(message.content().to_owned(), |text, arguments| text + "\n" + &arguments)
}
