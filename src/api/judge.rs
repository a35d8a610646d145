use std::sync::Arc;

use serde_json::Value as Json;

use super::{Dialogue, Domain};
use crate::base::error::Result;
use crate::base::fault::Fault;
use crate::engine::world;
use crate::eval::chat::{Aliases, Reply};
use crate::eval::judge::{Judge as Borrowed, judged_as_named};
use crate::sandbox::{Sandbox, WorkerCommand};

self_cell::self_cell!(
    struct Owned {
        owner: Arc<world::Domain>,
        #[not_covariant]
        dependent: Borrowed,
    }
);

/// Gives the verdicts of `turnsmith check` on replies to a domain's dialogues. Make one for each thread.
///
/// ```
/// use serde_json::json;
/// use turnsmith::{Dataset, Judge, Split, Verdict, WorkerCommand};
///
/// let dataset = Dataset::open("output/sample")?;
/// let dialogue = dataset.dialogues(Split::Test).next().unwrap()?;
/// let mut judge = Judge::new(&dataset.domain()?, WorkerCommand::new("/usr/local/bin/turnsmith"));
///
/// let gold = format!("<CODE>\n{}\n</CODE>", dialogue.record()["turns"][0]["plan"].as_str().unwrap());
/// assert_eq!(judge.verdict(&dialogue, 1, &json!(gold))?, Verdict::Passed);
/// let verdict = judge.verdict(&dialogue, 1, &json!([{"name": "order_pizza", "arguments": {}}]))?;
/// assert!(matches!(verdict, Verdict::Failed { reason, .. } if reason == "unknown_tool"));
/// # Ok::<(), turnsmith::Error>(())
/// ```
pub struct Judge(Owned);

/// How one reply came out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// It breaks no rule.
    Passed,
    /// It breaks a rule.
    #[non_exhaustive]
    Failed {
        /// The first rule that it breaks, by its name in docs/scoring.md, such as `wrong_argument`.
        reason: String,
        /// What was expected, and what the reply did.
        explanation: String,
    },
}

impl Verdict {
    fn of(fault: Option<Fault>) -> Self {
        fault
            .map_or(Self::Passed, |fault| Self::Failed { reason: fault.reason.to_string(), explanation: fault.message })
    }
}

impl Judge {
    /// The worker is started only when a reply holds Python that is more than plain calls.
    pub fn new(domain: &Domain, worker: WorkerCommand) -> Self {
        Self(Owned::new(domain.world.clone(), |world| Borrowed::new(world, Sandbox::new(worker))))
    }

    /// `reply` is as in a replies file: a string is code, and a message or a list of them is calls. It starts from the
    /// gold of the earlier turns. An error says nothing of the model: the reply has no such shape, the dialogue is not
    /// of this domain, or the worker cannot be started.
    pub fn verdict(&mut self, dialogue: &Dialogue, turn: usize, reply: &Json) -> Result<Verdict> {
        Ok(self.verdicts(dialogue, turn, [reply.to_string().as_str()])?.remove(0))
    }

    /// The verdicts on several replies to one turn, each given as JSON text. The gold is run once for all of them.
    pub fn verdicts<'r>(
        &mut self,
        dialogue: &Dialogue,
        turn: usize,
        replies: impl IntoIterator<Item = &'r str>,
    ) -> Result<Vec<Verdict>> {
        dialogue.turn(turn)?;
        let (mut replies, mut verdicts) = (replies.into_iter(), Vec::new());
        self.0.with_dependent_mut(|domain, judge| {
            let aliases = Aliases::of(domain, dialogue.fields());
            judge.turns(dialogue.fields(), turn - 1..turn, |case| {
                for reply in replies.by_ref() {
                    verdicts.push(Verdict::of(match Reply::parse(reply)? {
                        Ok(reply) => judged_as_named(&aliases, &reply, |reply| case.verdict(reply))?.fault,
                        Err(fault) => Some(fault),
                    }));
                }
                Ok(())
            })
        })?;
        Ok(verdicts)
    }
}
