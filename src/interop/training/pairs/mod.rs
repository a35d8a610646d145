//! Preference pairs: a turn's gold beside a near miss. Mistakes are tried until the judge fails one, so a reply that
//! is only another way to be right is never rejected.

mod mistakes;
mod written;

use serde_json::{Value as Json, json};

use self::mistakes::Mistakes;
use self::written::{Written, reply_of};
use super::floats::unalterable;
use super::keys::OtherKeys;
use super::lengths::Size;
use super::rows::{RowSink, Rows};
use super::shape::Shape;
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::base::random::{hash, mix};
use crate::base::value::Text;
use crate::engine::dataset::{Dataset, Line};
use crate::engine::record::Split;
use crate::engine::session::Executor;
use crate::eval::chat::{
    ALL_TURNS, Aliases, Arguments, Cut, Dialect, Message, Options, PromptSource, PromptTurn, Prompter, Reply, mended,
};
use crate::eval::judge::{Judge, judged_as_named};
use crate::sandbox::Sandbox;

pub struct Pairs<'p> {
    pub shape: &'p Shape,
    /// In the calls dialect, each side is only the first message in which they differ.
    pub one_step: bool,
    pub seed: u64,
}

struct Miss {
    messages: Vec<Message>,
    /// The tool and the parameters that it uses, which the prompt must offer.
    names: Vec<Text>,
    fault: Fault,
}

/// A reply that breaks down is no near miss.
fn is_near(reason: Reason) -> bool {
    use Reason::{Error, InvalidCall, Limit, Missing, Syntax, UnknownTool, Unsupported};
    !matches!(reason, Missing | Syntax | UnknownTool | InvalidCall | Unsupported | Error | Limit)
}

impl Pairs<'_> {
    /// Returns how many pairs there were.
    pub fn write(&self, dataset: &Dataset, split: Split, options: &Options, sink: &mut impl RowSink) -> Result<u64> {
        let (domain, dialect) = (dataset.domain()?, self.shape.dialect);
        let prompter = Prompter::new(dataset, &domain, options)?;
        let (source, domain) = (prompter.prompts(split)?, &domain);
        let sentences = mistakes::Sentences::new(dataset.recipe().locale.as_deref().unwrap_or("en"))?;
        sink.fill(&source, || {
            let (mut read, mut executor, sentences) = (source.reader(), Executor::new(domain), &sentences);
            let mut judge = Judge::new(domain, Sandbox::default());
            move |line: &Line, rows: &mut Rows| {
                let mut golds = Vec::new();
                read(line, ALL_TURNS, &mut |asked| asked.gold().map(|gold| golds.push(gold)))?;
                let record = line.dialogue()?;
                let (dialogue, aliases) = (mended(&mut executor, &record)?, Aliases::of(domain, &record));
                let mut misses = Vec::new();
                judge.each_turn(&record, |case| {
                    let (at, mut found) = (misses.len(), None);
                    let mut fault_of = |messages: &[Message]| {
                        let verdict =
                            judged_as_named(&aliases, &reply_of(messages, dialect), |reply| case.verdict(reply));
                        verdict.map(|verdict| verdict.fault)
                    };
                    let seed = mix(hash(self.seed, &dialogue.id), at as u64);
                    let gold = Written::new(&golds[at], dialect, &aliases, seed);
                    let mistakes = Mistakes { pack: &domain.pack, dialogue: &dialogue, at, sentences, gold: &gold };
                    let tried = if fault_of(&golds[at])?.is_none() { mistakes.all(seed) } else { Vec::new() };
                    for mistake in tried {
                        let messages = gold.with(&mistake);
                        if let Some(fault) = fault_of(&messages)?.filter(|fault| is_near(fault.reason)) {
                            found = Some(Miss { messages, names: mistake.names(), fault });
                            break;
                        }
                    }
                    misses.push(found);
                    Ok(())
                })?;
                read(line, ALL_TURNS, &mut |asked| match misses[asked.number() - 1].take() {
                    Some(miss) => self.add(asked, miss, rows),
                    None => {
                        rows.unpaired += 1;
                        Ok(())
                    }
                })
            }
        })
    }

    fn add(&self, asked: &mut dyn PromptTurn, miss: Miss, rows: &mut Rows) -> Result<()> {
        let (Miss { messages: mut rejected, names, fault }, shape) = (miss, self.shape);
        if let Reply::Steps(steps) = reply_of(&rejected, shape.dialect) {
            let results = rejected.iter_mut().filter(|message| matches!(message, Message::Tool { .. }));
            for (message, result) in results.zip(asked.results(&steps).unwrap_or_default()) {
                if let Message::Tool { content, .. } = message {
                    *content = result;
                }
            }
        }
        let [mut chosen, mut rejected] = [asked.gold()?, rejected].map(|messages| shape.reply(asked, messages));
        let shared = if self.one_step { chosen.iter().zip(&rejected).take_while(|(a, b)| a == b).count() } else { 0 };
        if self.one_step {
            chosen.truncate(shared + 1);
            rejected.truncate(shared + 1);
        }
        let cut = Cut { kept: names, ..shape.cut() };
        let Some(mut prompt) = shape.fitted(asked, cut, 0, &OtherKeys::default(), &[&chosen, &rejected])? else {
            rows.too_long += 1;
            return Ok(());
        };
        prompt.messages.extend(chosen.drain(..shared));
        rejected.drain(..shared);
        let longer =
            if shape.length(&prompt, &chosen)? >= shape.length(&prompt, &rejected)? { &chosen } else { &rejected };
        let size = Size { whole: shape.length(&prompt, longer)?, taught: shape.taught(longer)? };
        let list =
            |all: &[Message]| -> Json { all.iter().map(|one| unalterable(one.json(Arguments::Object))).collect() };
        let mut row = json!({"id": asked.id(), "turn": asked.number()});
        (row["prompt"], row["chosen"], row["rejected"]) = (list(&prompt.messages), list(&chosen), list(&rejected));
        if shape.dialect == Dialect::Calls {
            row["tools"] = prompt.tools_json().to_string().into();
        }
        (row["reason"], row["explanation"]) = (json!(fault.reason), json!(fault.message));
        rows.push_sized(&row, Some(size))
    }
}
