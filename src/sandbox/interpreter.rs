//! One run of Monty, inside the worker. Each pause of the interpreter is a question to the host.

use std::io::{self, BufRead, Write};

use chrono::{Datelike, NaiveDateTime, Timelike};
use monty::{FunctionCall, MontyRun, NameLookup, RunProgress};
use monty_types::{
    CompileOptions, ExcType, MontyDate, MontyDateTime, MontyException, MontyObject, NameLookupResult, OsFunctionCall,
    PrintWriter, ResourceLimits, ResourceTracker,
};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::protocol::{FromWorker, Pipe};
use super::rewrite::{Program, rewrite};
use super::{convert, gaps, watchdog};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::session::Datum;

const NO_OUTPUT: PrintWriter<'static> = PrintWriter::Disabled;
/// The most of an exception's text that an explanation quotes, in characters.
const MESSAGE_LIMIT: usize = 400;

/// The outer error is a broken pipe.
pub fn run(
    code: &str,
    now: Option<NaiveDateTime>,
    pipe: &mut Pipe<impl BufRead, impl Write>,
) -> io::Result<Result<(), Fault>> {
    let Program { source, prelude_lines } = match rewrite(code) {
        Ok(program) => program,
        Err(fault) => return Ok(Err(fault)),
    };
    let limits = ResourceLimits::default().max_memory(watchdog::MEMORY_LIMIT as usize);
    let mut progress = MontyRun::new(source, "plan.py", Vec::new(), CompileOptions::default())
        .and_then(|program| program.start(Vec::new(), ResourceTracker::new(limits), NO_OUTPUT));
    let mut run = Run { pipe, raised: FxHashMap::default() };
    loop {
        let step = match progress {
            Ok(RunProgress::Complete(_)) => return Ok(Ok(())),
            Err(exception) if exception.exc_type() == ExcType::SystemExit => return Ok(Ok(())),
            Err(exception) => return Ok(Err(run.uncaught(&exception, prelude_lines))),
            Ok(RunProgress::FunctionCall(call)) => run.call(call)?,
            Ok(RunProgress::NameLookup(lookup)) => run.look_up(lookup)?,
            Ok(RunProgress::OsCall(call)) => {
                system_call(&call.function_call, now).map(|answer| call.resume(answer, NO_OUTPUT))
            }
            Ok(RunProgress::ResolveFutures(_)) => Err(unsupported("async")),
        };
        match step {
            Ok(next) => progress = next,
            Err(fault) => return Ok(Err(fault)),
        }
    }
}

/// Where the interpreter paused next, or a fault that code cannot catch.
type Step = Result<Result<RunProgress, MontyException>, Fault>;

struct Run<'a, R, W> {
    pipe: &'a mut Pipe<R, W>,
    /// The reason behind each exception that we raised in the code, by its message.
    raised: FxHashMap<String, Reason>,
}

impl<R: BufRead, W: Write> Run<'_, R, W> {
    fn ask<T: DeserializeOwned>(&mut self, question: &FromWorker) -> io::Result<T> {
        self.pipe.send(question)?;
        self.pipe.receive()
    }

    fn raise(&mut self, kind: ExcType, fault: Fault) -> MontyException {
        self.raised.insert(fault.message.clone(), fault.reason);
        MontyException::new(kind, Some(fault.message))
    }

    fn call(&mut self, mut call: FunctionCall) -> io::Result<Step> {
        let name = std::mem::take(&mut call.function_name);
        if call.object_id.is_some() {
            let message = format!("a result has no method `{name}`; its rows are in `.search_results`");
            return Ok(Ok(call.resume(MontyException::new(ExcType::AttributeError, Some(message)), NO_OUTPUT)));
        }
        let answer: Option<Result<Datum, Fault>> = match arguments(&mut call) {
            Ok((positional, named)) => self.ask(&FromWorker::Call { tool: name.clone(), positional, named })?,
            Err(fault) => self.ask::<bool>(&FromWorker::HasTool(name.clone()))?.then_some(Err(fault)),
        };
        let exception = match answer {
            Some(Ok(datum)) => return Ok(Ok(call.resume(convert::from_datum(datum), NO_OUTPUT))),
            Some(Err(fault)) if fault.reason == Reason::Limit => return Ok(Err(fault)),
            Some(Err(fault)) => self.raise(ExcType::ValueError, fault),
            None if gaps::is_missing_builtin(&name) => return Ok(Err(unsupported(&name))),
            None => self
                .raise(ExcType::NameError, Fault::new(Reason::UnknownTool, format!("there is no tool named `{name}`"))),
        };
        Ok(Ok(call.resume(exception, NO_OUTPUT)))
    }

    fn look_up(&mut self, lookup: NameLookup) -> io::Result<Step> {
        let name = lookup.name.as_str();
        let found = match lookup.object_id().map(convert::result_id) {
            Some(Some(result)) if name == "search_results" => {
                Some(convert::from_value(&self.ask::<Value>(&FromWorker::Rows(result))?))
            }
            Some(Some(result)) if name == "value" => {
                Some(convert::from_value(&self.ask::<Value>(&FromWorker::Value(result))?))
            }
            Some(Some(result)) if name == "query_summary" => {
                Some(MontyObject::String(self.ask(&FromWorker::Summary(result))?))
            }
            None if self.ask(&FromWorker::HasTool(name.into()))? => {
                Some(MontyObject::Function { name: name.into(), docstring: None })
            }
            None if gaps::is_missing_builtin(name) => {
                let exception = self.raise(ExcType::NameError, unsupported(name));
                return Ok(Ok(lookup.resume(exception, NO_OUTPUT)));
            }
            _ => None,
        };
        Ok(Ok(lookup.resume(NameLookupResult::from(found), NO_OUTPUT)))
    }

    fn uncaught(&self, exception: &MontyException, prelude_lines: u32) -> Fault {
        let message = exception.message().unwrap_or_default();
        if let Some(&reason) = self.raised.get(message) {
            return Fault::new(reason, message);
        }
        let reason = match exception.exc_type() {
            ExcType::MemoryError => return watchdog::out_of_memory(),
            ExcType::RecursionError => Reason::Limit,
            ExcType::SyntaxError if message.contains("too deeply nested") => Reason::Limit,
            ExcType::SyntaxError if message.contains("unpacking target") => Reason::Unsupported,
            ExcType::SyntaxError => Reason::Syntax,
            _ if gaps::is_gap(exception) => Reason::Unsupported,
            _ => Reason::Error,
        };
        let lines = exception.traceback().iter().map(|frame| frame.start.line.saturating_sub(prelude_lines));
        let place = lines.rev().find(|&line| line > 0).map(|line| format!("line {line}: ")).unwrap_or_default();
        let summary: String = exception.summary().chars().take(MESSAGE_LIMIT).collect();
        Fault::new(reason, place + &summary)
    }
}

type Arguments = (Vec<Datum>, Vec<(Text, Datum)>);

fn arguments(call: &mut FunctionCall) -> Result<Arguments, Fault> {
    let positional = call.args.drain(..).map(convert::to_datum).collect::<Result<_, _>>()?;
    let named = call.kwargs.drain(..).map(|(name, value)| Ok((name.to_string().into(), convert::to_datum(value)?)));
    Ok((positional, named.collect::<Result<_, Fault>>()?))
}

fn unsupported(name: &str) -> Fault {
    Fault::new(Reason::Unsupported, format!("the sandbox lacks `{name}`"))
}

/// The only thing that code learns of the world is the turn's own time, which is the same in every time zone.
fn system_call(call: &OsFunctionCall, now: Option<NaiveDateTime>) -> Result<MontyObject, Fault> {
    let (Some(now), OsFunctionCall::DateToday | OsFunctionCall::DateTimeNow(_)) = (now, call) else {
        return Err(unsupported(call.name()));
    };
    let (year, month, day) = (now.year(), now.month() as u8, now.day() as u8);
    let OsFunctionCall::DateTimeNow(zone) = call else { return Ok(MontyObject::Date(MontyDate { year, month, day })) };
    Ok(MontyObject::DateTime(MontyDateTime {
        year,
        month,
        day,
        hour: now.hour() as u8,
        minute: now.minute() as u8,
        second: now.second() as u8,
        microsecond: 0,
        offset_seconds: zone.as_ref().map(|zone| zone.offset_seconds),
        timezone_name: zone.as_ref().and_then(|zone| zone.name.clone()),
    }))
}
