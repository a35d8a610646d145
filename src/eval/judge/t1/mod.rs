//! The T1 paper's metrics, as its evaluator computes them, faults included. docs/benchmarks.md states them.

mod bleu;
mod calls;
mod chains;
mod constant;
mod metrics;

pub use self::calls::{Calls, code_blocks};
pub use self::metrics::Metrics;
use self::metrics::Observed;
use super::attempt::{Attempt, Ending};
use super::case::Case;
use crate::base::error::Result;
use crate::base::fault::Reason;
use crate::eval::chat::Reply;
use crate::eval::metrics::{Account, Verdict};
use crate::sandbox::Code;

impl Case<'_, '_> {
    /// Gives the verdict, and counts the reply in T1's metrics. `gold` is the calls of the gold's code, and `file`
    /// tells the files of one mix apart. A reply with no account is a constant one.
    pub fn measure(
        &mut self,
        reply: &Reply,
        gold: Option<&Calls>,
        file: usize,
        account: Option<Account<'_, Metrics>>,
    ) -> Result<Verdict> {
        let attempt = self.attempt(|executor, sandbox| Attempt::run(reply, executor, sandbox))?;
        let Some(Account { figures: metrics, spoilt }) = account else {
            return Ok(self.judge(&attempt, matches!(reply, Reply::Text(_)), true));
        };
        let verdict = self.verdict_on(&attempt, reply);
        if spoilt == Some(Reason::Unanswered) {
            metrics.add_unanswered(&self.dialogue.mix, file, gold);
            return Ok(verdict);
        }
        let (attempt, native_gold, calls) = match reply {
            Reply::Text(text) => {
                // T1 reads only `<CODE>` blocks, so it may see other code than we do.
                let code = code_blocks(text);
                let attempt = match attempt.code.as_ref().is_some_and(|ours| ours.text.trim() == code) {
                    true => attempt,
                    false => {
                        self.attempt(|executor, sandbox| Attempt::run_code(Code::parse(code), executor, sandbox))?
                    }
                };
                let calls = attempt.code.as_ref().and_then(Calls::in_code);
                (attempt, None, calls)
            }
            // T1 has no native calls. They are compared with the gold's, and text is a question where one is due.
            Reply::Steps(steps) => {
                let due = gold.and_then(|gold| gold.question.clone());
                let asked = attempt.effects.questions.first().filter(|_| due.is_some() && attempt.effects.asks());
                let made = steps.iter().flat_map(|step| &step.calls);
                let made = made.filter_map(|call| Some((&call.name, call.arguments.as_ref().ok()?)));
                let calls = Calls::native(made, asked.map(|asked| asked.to_string()));
                let recorded = self.turn().calls.iter().map(|call| (&call.name, &call.arguments));
                (attempt, Calls::native(recorded, due), calls)
            }
        };
        let observed = Observed {
            gold: native_gold.as_ref().or(gold),
            reply: calls.as_ref(),
            raised: !matches!(attempt.ending, Ending::Finished),
            same_cache: chains::same_cache(&self.gold.effects.cache, &attempt.effects.cache),
        };
        metrics.add(&self.dialogue.mix, file, &observed);
        Ok(verdict)
    }
}
