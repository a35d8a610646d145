//! Rule 1: runs a reply, in either dialect, to its end or its first fault.

use rustc_hash::FxHashSet;

use super::effects::Effects;
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::engine::pack::{BUILT_INS, GET_FROM_CACHE, Pack};
use crate::engine::session::Executor;
use crate::eval::chat::{Reply, Step, extract_code, spoken_text};
use crate::sandbox::{Code, Sandbox};

pub struct Attempt {
    pub effects: Effects,
    pub ending: Ending,
    /// The code that was run, if any was.
    pub code: Option<Code>,
}

pub enum Ending {
    Finished,
    Stopped(Fault),
    /// A native call raised, and the reply went on with nothing but text. That is a recovery only if the turn had
    /// something to do and all of it is done: a broken call is never a way to abstain.
    Unmended(Fault),
}

impl Attempt {
    /// The error means that the sandbox could not be started.
    pub fn run(reply: &Reply, executor: &mut Executor, sandbox: &mut Sandbox) -> Result<Self> {
        let ending = match reply {
            Reply::Text(text) => match extract_code(text, |name| names_tool(executor.world.pack, name)) {
                Ok(code) => return Self::run_code(Code::parse(code), executor, sandbox),
                Err(fault) => Err(fault),
            },
            Reply::Steps(steps) => run_steps(steps, executor),
        };
        Ok(Self::ended(ending, None, executor))
    }

    pub fn run_code(code: Code, executor: &mut Executor, sandbox: &mut Sandbox) -> Result<Self> {
        let ending = code.run(Some(executor.now), executor, sandbox)?.map(|()| Ending::Finished);
        Ok(Self::ended(ending, Some(code), executor))
    }

    fn ended(ending: Result<Ending, Fault>, code: Option<Code>, executor: &mut Executor) -> Self {
        let effects = Effects::new(std::mem::take(&mut executor.trace), std::mem::take(&mut executor.cache));
        Self { effects, ending: ending.unwrap_or_else(Ending::Stopped), code }
    }
}

/// A tool that is not on offer counts too, so that a call of it is never taken for prose.
fn names_tool(pack: &Pack, name: &str) -> bool {
    pack.tool(name).is_some() || BUILT_INS.contains(&name)
}

fn run_steps(steps: &[Step], executor: &mut Executor) -> Result<Ending, Fault> {
    let spoken = spoken_text(steps, |name| names_tool(executor.world.pack, name))?;
    executor.trace.questions.push(spoken.into());
    // The first fault of the last step that had one, until a later step makes a call that works.
    let mut open: Option<(usize, Fault)> = None;
    let steps = steps.iter().filter(|step| !step.calls.is_empty() || !step.text.trim().is_empty());
    let (mut last, mut slips, mut read) = (0, 0, FxHashSet::default());
    for (number, step) in steps.enumerate() {
        last = number;
        for call in &step.calls {
            let arguments = call.arguments.as_ref().map_err(|(fault, _)| fault.clone());
            let earlier = open.as_ref().is_none_or(|(at, _)| *at < number);
            let outcome = arguments.and_then(|arguments| executor.call_native(&call.name, arguments));
            slips += usize::from(match &outcome {
                Ok((key, _)) => call.name == GET_FROM_CACHE && !read.insert(key.clone()),
                Err(fault) => fault.is_malformed(),
            });
            match outcome {
                Err(fault) if fault.reason == Reason::Limit => return Err(fault),
                Err(fault) if earlier => open = Some((number, fault)),
                Ok(_) if earlier => open = None,
                _ => {}
            }
        }
    }
    // The executor has seen only the calls that got as far as a tool.
    executor.trace.slips = slips;
    match open {
        None => Ok(Ending::Finished),
        Some((at, fault)) if at < last => Ok(Ending::Unmended(fault)),
        Some((_, fault)) => Err(fault),
    }
}
