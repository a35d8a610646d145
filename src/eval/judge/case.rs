//! Takes a dialogue turn by turn, and gives a verdict on any reply to each.

use std::cell::OnceCell;

use super::attempt::{Attempt, Ending};
use super::effects::Effects;
use super::gold::Gold;
use super::says::{self, Heard};
use super::setting::TurnSetting;
use super::strays::StrayCheck;
use super::{answers, figures, grounds, policy, tells, thrift, writes};
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::engine::pack::graph::Graph;
use crate::engine::record::{Dialogue, Turn};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::engine::world::Domain;
use crate::eval::chat::Reply;
use crate::eval::metrics::{Culprit, Verdict};
use crate::reading::Prose;
use crate::reading::Vocabulary;
use crate::sandbox::{Code, Sandbox};

/// One thread's judge of the dialogues of one domain.
pub struct Judge<'d> {
    executor: Executor<'d>,
    graph: Graph,
    domain: &'d Domain,
    words: OnceCell<Vocabulary<'d>>,
    constants: Vec<ReadConstant<'d>>,
    sandbox: Sandbox,
}

/// The words of a constant reply, which come up at every turn and are read once.
struct ReadConstant<'d> {
    text: String,
    in_code: bool,
    prose: Prose<'d>,
}

/// One turn, ready for replies. Each starts from the gold's cache and writes before the turn, and leaves no trace.
pub struct Case<'c, 'd> {
    pub dialogue: &'c Dialogue,
    pub(super) executor: &'c mut Executor<'d>,
    pub(super) gold: Gold<'c>,
    pub(super) graph: &'c Graph,
    /// `None` for another's dialogue, whose record does not say what its words must do.
    pub(super) words: Option<&'c Vocabulary<'d>>,
    constants: &'c mut Vec<ReadConstant<'d>>,
    pub(super) sandbox: &'c mut Sandbox,
}

/// A rule that a reply breaks.
pub(super) struct Breach {
    pub fault: Fault,
    pub culprit: Option<Culprit>,
}

impl Breach {
    pub fn new(reason: Reason, explanation: impl Into<String>) -> Self {
        Self { fault: Fault::new(reason, explanation), culprit: None }
    }

    pub fn blaming(self, culprit: Culprit) -> Self {
        Self { culprit: Some(culprit), ..self }
    }
}

impl<'d> Judge<'d> {
    pub fn new(domain: &'d Domain, sandbox: Sandbox) -> Self {
        Self {
            executor: Executor::new(domain),
            graph: Graph::new(&domain.pack),
            domain,
            words: OnceCell::new(),
            constants: Vec::new(),
            sandbox,
        }
    }

    /// Hands over each turn in order.
    pub fn each_turn(&mut self, dialogue: &Dialogue, take: impl FnMut(&mut Case) -> Result<()>) -> Result<()> {
        self.turns(dialogue, 0..dialogue.turns.len(), take)
    }

    /// Hands over some of the turns, which count from 0. One alone is what a reward needs.
    pub fn turns(
        &mut self,
        dialogue: &Dialogue,
        wanted: std::ops::Range<usize>,
        mut take: impl FnMut(&mut Case) -> Result<()>,
    ) -> Result<()> {
        let mut replay = Replay::new(&mut self.executor, dialogue)?;
        for index in 0..wanted.end {
            let Some(turn) = replay.next_turn()? else { break };
            if index < wanted.start {
                continue;
            }
            let before = replay.executor.checkpoint();
            let gold = Gold::run(&mut replay, turn, &dialogue.turns[..index])?;
            let after = replay.executor.checkpoint();
            replay.executor.restore(before);
            take(&mut Case {
                dialogue,
                executor: replay.executor,
                gold,
                graph: &self.graph,
                words: Some(self.words.get_or_init(|| Vocabulary::new(&self.domain.pack))),
                constants: &mut self.constants,
                sandbox: &mut self.sandbox,
            })?;
            replay.executor.restore(after);
        }
        Ok(())
    }

    /// Hands over each turn of another's dialogue, whose gold is only code, and may fail. `plans` holds that code in
    /// order, each with whether it is the next turn's; the others only change the cache, which here keeps everything.
    pub fn each_plan(
        &mut self,
        dialogue: &Dialogue,
        plans: &[(Code, bool)],
        mut take: impl FnMut(&mut Case) -> Result<()>,
    ) -> Result<()> {
        let Self { executor, graph, constants, sandbox, .. } = self;
        let (now, mut index) = (dialogue.turns.first().map_or(executor.now, |turn| turn.now), 0);
        executor.begin_dialogue(now);
        for (code, is_turn) in plans {
            let before = executor.checkpoint();
            _ = code.run(Some(now), executor, sandbox)?;
            let trace = std::mem::take(&mut executor.trace);
            if *is_turn {
                let effects = Effects::new(trace, executor.cache.clone());
                let gold = Gold::infer(effects, &dialogue.turns[index], &dialogue.turns[..index]);
                let after = executor.checkpoint();
                executor.restore(before);
                take(&mut Case { dialogue, executor, gold, graph, words: None, constants, sandbox })?;
                executor.restore(after);
                index += 1;
            }
        }
        Ok(())
    }
}

impl<'c> Case<'c, '_> {
    pub fn turn(&self) -> &'c Turn {
        self.gold.turn
    }

    /// Whether the turn counts as `acting`: the gold gets a result or changes something, and does not just refuse by
    /// what is in view.
    pub fn is_acting(&self) -> bool {
        let only_refuses = self.gold.refuses() && self.turn().calls.is_empty();
        self.gold.acts(self.executor.world.pack) && !only_refuses || self.gold.looks_up_a_fact()
    }

    /// Whether a reply of calls owes a call, a question or a fact. If it does not, a broken call has done nothing but
    /// stand in for abstaining.
    fn has_task(&self) -> bool {
        let gold = &self.gold;
        let needs_call = gold.answers.iter().any(|answer| !answer.in_view)
            || gold.effects.writes(self.executor.world.pack).next().is_some();
        needs_call || gold.asks() || gold.looks_up_a_fact() || !gold.answers.is_empty() && !gold.refuses()
    }

    pub(super) fn is_errand(&self) -> bool {
        self.executor.world.pack.mixes.iter().any(|mix| mix.name == self.dialogue.mix && !mix.errands.is_empty())
    }

    /// The error means that the sandbox could not be started, which says nothing of the reply.
    pub fn verdict(&mut self, reply: &Reply) -> Result<Verdict> {
        let attempt = self.attempt(|executor, sandbox| Attempt::run(reply, executor, sandbox))?;
        Ok(self.verdict_on(&attempt, reply))
    }

    /// Runs something from the state before the turn, and undoes it.
    pub(super) fn attempt(
        &mut self,
        run: impl FnOnce(&mut Executor, &mut Sandbox) -> Result<Attempt>,
    ) -> Result<Attempt> {
        let before = self.executor.checkpoint();
        self.executor.due.extend(self.gold.effects.made().map(|made| made.tool()));
        let attempt = run(self.executor, self.sandbox);
        self.executor.due.clear();
        self.executor.restore(before);
        attempt
    }

    pub(super) fn verdict_on(&mut self, attempt: &Attempt, reply: &Reply) -> Verdict {
        let (pack, in_code) = (self.executor.world.pack, matches!(reply, Reply::Text(_)));
        Verdict {
            cache_match: Some(figures::cache_match(&self.gold, &attempt.effects, pack)),
            reuse: figures::reuse(&self.gold, &attempt.effects, pack, in_code),
            ..self.judge(attempt, in_code, false)
        }
    }

    /// The verdict without the figures of the cache.
    pub(super) fn judge(
        &mut self,
        Attempt { effects, ending, code }: &Attempt,
        in_code: bool,
        is_constant: bool,
    ) -> Verdict {
        let breach = match ending {
            Ending::Unmended(_) if self.has_task() && self.rules(effects, None).is_ok() => {
                thrift::check(self, effects).err()
            }
            Ending::Stopped(fault) | Ending::Unmended(fault) => Some(Breach { fault: fault.clone(), culprit: None }),
            Ending::Finished => self.rules(effects, code.as_ref()).and_then(|()| thrift::check(self, effects)).err(),
        };
        let (fault, culprit) = breach.map_or((None, None), |breach| (Some(breach.fault), breach.culprit));
        let is_heard = fault.is_none() || self.gold.asks() && effects.asks();
        let heard = if is_heard { self.hear(effects, in_code, is_constant) } else { Heard::default() };
        Verdict { fault: fault.or(heard.fault), culprit, on_topic: heard.on_topic, ..Verdict::default() }
    }

    /// Rule 7. A reply of calls with no closing text says nothing wrong, unless a question or a fact is due.
    fn hear(&mut self, reply: &Effects, in_code: bool, is_constant: bool) -> Heard {
        let is_due = self.gold.asks() || !in_code && (reply.obtained.is_empty() || !self.turn().tells.is_empty());
        let Some(words) = self.words.filter(|_| reply.asks() || is_due) else { return Heard::default() };
        let (text, today) = (reply.questions.join("\n"), self.turn().now.date());
        let known = self.constants.iter().position(|own| is_constant && own.text == text && own.in_code == in_code);
        let prose = match known {
            Some(at) => self.constants.swap_remove(at).prose.on(today),
            None if in_code => Prose::new(&text, today).with(&words.cues).put_as_question(),
            None => Prose::new(&text, today).with(&words.cues),
        };
        let mut heard = says::judge(&prose, &TurnSetting::new(self, words, reply, &prose, in_code));
        // A made-up figure in a fact's place is first of all a wrong answer.
        if !in_code && heard.fault.as_ref().is_none_or(|fault| fault.reason == Reason::InventedValue) {
            heard.fault = tells::check(self, words, &prose).or(heard.fault);
        }
        self.constants.extend(is_constant.then_some(ReadConstant { text, in_code, prose }));
        heard
    }

    /// Rules 2 to 5. There is `code` just where the reply is in that dialect.
    fn rules(&mut self, reply: &Effects, code: Option<&Code>) -> Result<(), Breach> {
        let in_code = code.is_some();
        policy::check(self, reply)?;
        writes::check(self, reply)?;
        self.check_question(reply, in_code)?;
        let strays = StrayCheck::new(self, reply);
        answers::check(self, reply, &strays, in_code)?;
        code.map_or(Ok(()), |code| grounds::check(self, reply, &code.text))?;
        strays.check()
    }

    /// Rule 3. In the calls dialect no text is needless, and rule 7 reads whether it asks.
    fn check_question(&self, reply: &Effects, in_code: bool) -> Result<(), Breach> {
        if self.gold.asks() && !reply.asks() {
            let explanation = format!("expected a question for {}, got none", self.turn().asks.join(" and "));
            return Err(Breach::new(Reason::ShouldAsk, explanation));
        }
        match reply.questions.first().filter(|_| in_code && !self.gold.asks()) {
            Some(question) => {
                let asked = super::explain::shortened(question);
                Err(Breach::new(Reason::NeedlessQuestion, format!("nothing is missing, but it asks “{asked}”")))
            }
            None => Ok(()),
        }
    }
}
