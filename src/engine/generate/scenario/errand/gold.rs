//! Puts a request's gold code together from the pack's finds and checks. The code is written before any result is seen,
//! so it has a branch for each check that the conversation has not settled. To learn the keys and values of every branch,
//! each line is tried as it is written.

use std::rc::Rc;

use super::calls::Held;
use super::{QUESTION, Reply, Request, Step};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, python};
use crate::engine::generate::scenario::gold::REFUSED;
use crate::engine::pack::{CallLine, Check, Code, FindId, Line, Pack, RuleId};
use crate::engine::session::{Executor, Ruling, Script};
use crate::engine::world::ToolResult;

/// A call that the code makes if it gets that far.
#[derive(Clone)]
pub struct Planned {
    pub key: Text,
    /// Counts from 1.
    pub step: usize,
    /// It fetches again what a write has made stale.
    pub is_again: bool,
}

#[derive(Clone)]
pub struct Gold {
    pub code: String,
    pub reply: Reply,
    /// The rules that it tests, and the reply that it comes to if they all hold.
    pub tested: Vec<RuleId>,
    pub innermost: Reply,
    /// How many of those it tests on what the cache holds, before its first call.
    pub at_hand: usize,
    pub values: Rc<[Value]>,
    pub steps: Vec<Step>,
    pub calls: Vec<Planned>,
    /// The errand's own calls, as they would come out, and what the rules say of them.
    pub writes: Vec<Rc<ToolResult>>,
    pub rulings: Vec<Ruling>,
}

enum Stop {
    Missing(FindId),
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

pub struct Writer<'a, 'd> {
    pub session: &'a mut Executor<'d>,
    pub pack: &'d Pack,
    /// The request, or the part of it that is being written, and that part's place.
    pub request: Rc<Request>,
    part: usize,
    pub script: Script,
    lines: Vec<String>,
    depth: usize,
    found: Vec<FindId>,
    pub gold: Gold,
}

/// The gold for what the user has said of a request so far. It leaves the session as it was.
pub fn answer(session: &mut Executor, request: &Request) -> Result<Gold, Fault> {
    Writer::with(session, request, |writer| writer.request())
}

/// The gold once the user has agreed. The question spoke of records by their names, so the ids come from the cache.
pub fn carry_out(session: &mut Executor, request: &Request) -> Result<Gold, Fault> {
    Writer::with(session, request, |writer| {
        let pack = writer.pack;
        let does = &pack.errands.all[request.errand].does;
        does.needs.iter().try_for_each(|find| writer.find(*find))?;
        Ok(writer.code(does, None)?)
    })
}

impl<'a, 'd> Writer<'a, 'd> {
    fn with(
        session: &'a mut Executor<'d>,
        request: &Request,
        write: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<Gold, Fault> {
        let (pack, start) = (session.world.pack, session.checkpoint());
        let (code, tested, at_hand, values, steps, calls, writes, rulings) = Default::default();
        let (reply, innermost) = (Reply::Done, Reply::Done);
        let gold = Gold { code, reply, tested, innermost, at_hand, values, steps, calls, writes, rulings };
        let mut writer = Self {
            session,
            pack,
            request: Rc::new(request.clone()),
            part: 0,
            script: Script::default(),
            lines: Vec::new(),
            depth: 0,
            found: Vec::new(),
            gold,
        };
        let outcome = write(&mut writer);
        writer.session.restore(start);
        match outcome {
            Err(Stop::Fault(fault)) => return Err(fault),
            Err(Stop::Missing(find)) => {
                writer.note(QUESTION);
                writer.end_with(Reply::Ask(find));
            }
            Ok(()) => {}
        }
        let values = pack.errands.finds.iter().map(|find| writer.script.get(&find.name).cloned().unwrap_or_default());
        Ok(Gold { code: writer.lines.join("\n"), values: values.collect(), ..writer.gold })
    }

    /// Writes lines down, and does not try them.
    fn note(&mut self, code: &str) {
        let indent = "    ".repeat(self.depth);
        self.lines.extend(code.lines().map(|line| format!("{indent}{line}")));
    }

    pub fn write(&mut self, code: &str) -> Result<(), Fault> {
        self.note(code);
        self.script.run(code, self.session)
    }

    fn end_with(&mut self, reply: Reply) {
        self.gold.innermost = reply;
        self.decide(reply);
    }

    /// The first branch that is taken settles the reply.
    fn decide(&mut self, reply: Reply) {
        if self.gold.reply == Reply::Done {
            self.gold.reply = reply;
        }
    }

    /// Whether the conversation has shown how a check comes out. It goes by records that replies name, and the assistant
    /// has changed those itself or has worked the same facts out of them. A result that is only cached shows code nothing.
    fn is_settled(&self, check: &Check, needs: &[FindId]) -> bool {
        let (finds, heard) = (&self.pack.errands.finds, &self.request.heard);
        let value = |find: &FindId| self.script.get(&finds[*find].name);
        let is_written = |find: &FindId| {
            let mut results = self.session.cache.entries().iter().map(|entry| &entry.result);
            results.any(|result| self.pack.tools[result.tool()].writes() && result.value() == value(find))
        };
        let is_as_in = |earlier: &Rc<[Value]>| {
            check.answers.iter().chain(needs).all(|find| value(find) == Some(&earlier[find.number()]))
        };
        !heard.is_empty()
            && self.gold.calls.is_empty()
            && !check.answers.is_empty()
            && check.answers.iter().all(|find| finds[*find].named)
            && (check.answers.iter().all(is_written) || heard.iter().any(is_as_in))
    }

    fn request(&mut self) -> Result<(), Stop> {
        let (pack, request) = (self.pack, self.request.clone());
        let (errand, ways) = (&pack.errands.all[request.errand], request.ways(pack));
        for check in errand.checks.iter().map(|check| &pack.errands.checks[*check]) {
            let refusal = format!("print(\"{REFUSED}\")");
            if ways.iter().any(|(_, way)| way.breaks == Some(check.rule)) {
                // The user does not say twice who they are, and later turns build on it.
                let mut lasting = ways.iter().filter(|(find, _)| pack.errands.finds[*find].once);
                lasting.try_for_each(|(find, _)| self.find(*find))?;
                self.note(&refusal);
                self.end_with(Reply::Refuse(check.rule));
                return Ok(());
            }
            let is_open = !request.cleared.contains(&check.rule) && !request.keeps(pack, check.rule);
            let Some((forbids, needs)) = check.forbids.as_ref().filter(|_| is_open) else { continue };
            let (lines, found) = (self.lines.len(), self.found.len());
            needs.iter().try_for_each(|find| self.find(*find))?;
            let is_broken = self.script.evaluate(forbids, self.session)?.is_true();
            if self.is_settled(check, needs) {
                self.lines.truncate(lines);
                self.found.truncate(found);
                if !is_broken {
                    continue;
                }
                self.note(&refusal);
                self.end_with(Reply::Refuse(check.rule));
                return Ok(());
            }
            self.gold.tested.push(check.rule);
            self.gold.at_hand += usize::from(self.gold.steps.is_empty());
            let follows = self.lines.pop_if(|last| last.trim() == "else:").is_some();
            self.depth -= usize::from(follows);
            self.note(&format!("{} {forbids}:\n    {refusal}\nelse:", if follows { "elif" } else { "if" }));
            self.depth += 1;
            if is_broken {
                self.decide(Reply::Refuse(check.rule));
            }
        }
        let told = if errand.does.lines.is_empty() || request.is_curious { &errand.tells[..] } else { &[] };
        errand.does.needs.iter().chain(&errand.shows).chain(told).try_for_each(|find| self.find(*find))?;
        if errand.does.lines.is_empty() {
            let names = errand.shows.iter().chain(told).map(|find| pack.errands.finds[*find].name.as_str());
            let names: Vec<&str> = names.filter(|name| self.script.get(name).is_some()).collect();
            if !names.is_empty() {
                self.note(&format!("print({})", names.join(", ")));
            }
            return Ok(());
        }
        let before = [
            self.lines.len(),
            self.gold.steps.len(),
            self.session.trace.obtained.len(),
            self.session.trace.rulings.len(),
            self.gold.calls.len(),
        ];
        self.code(&errand.does, None)?;
        let trace = &self.session.trace;
        self.gold.writes = trace.obtained[before[2]..].iter().map(|obtained| obtained.result.clone()).collect();
        self.gold.rulings = trace.rulings[before[3]..].to_vec();
        if errand.does.tools().any(|tool| pack.tools[tool].confirm) {
            self.lines.truncate(before[0]);
            self.gold.steps.truncate(before[1]);
            self.gold.calls.truncate(before[4]);
            self.note(QUESTION);
            self.end_with(Reply::Confirm);
        }
        Ok(())
    }

    fn find(&mut self, find: FindId) -> Result<(), Stop> {
        let (pack, request) = (self.pack, self.request.clone());
        if self.found.contains(&find) {
            return Ok(());
        }
        if request.withheld.contains(&find) {
            return Err(Stop::Missing(find));
        }
        let name = &pack.errands.finds[find].name;
        if let Some(key) =
            request.named.iter().find(|(named, _)| *named == find).and_then(|(_, value)| self.holding(value))
        {
            self.found.push(find);
            let value = self.read(&key)?;
            return Ok(self.write(&format!("{name} = {value}"))?);
        }
        let unput = || Fault::new(Reason::Error, "a find has no way");
        let (way, put) = request.way(pack, find).zip(request.put[find].as_ref()).ok_or_else(unput)?;
        let said = way.says.iter().zip(&put.values).filter(|(said, _)| !said.name.starts_with('_'));
        let said: Vec<String> = said.map(|(said, value)| format!("{} = {}", said.name, python::repr(value))).collect();
        match &way.code.lines[..] {
            [Line::Call(call)] if way.code.needs.iter().any(|need| !self.found.contains(need)) => {
                self.prepare(call, find, &way.code.needs, &said)?;
            }
            _ => way.code.needs.iter().try_for_each(|need| self.find(*need))?,
        }
        self.found.push(find);
        // What was said for an earlier request has its result in the cache.
        match request.known.contains(&find) {
            true => said.iter().try_for_each(|line| self.script.run(line, self.session))?,
            false => said.iter().try_for_each(|line| self.write(line))?,
        }
        if let Some((_, each)) = way.parts {
            self.parts(name, each)?;
        }
        Ok(self.code(&way.code, Some(find))?)
    }

    /// Writes what a lookup needs, and takes that back if the cache turns out to know the lookup's arguments.
    fn prepare(&mut self, call: &CallLine, find: FindId, needs: &[FindId], said: &[String]) -> Result<(), Stop> {
        let (start, lines, found) = (self.session.checkpoint(), self.lines.len(), self.found.len());
        let (steps, calls) = (self.gold.steps.len(), self.gold.calls.len());
        needs.iter().try_for_each(|need| self.find(*need))?;
        said.iter().try_for_each(|line| self.script.run(line, self.session))?;
        // That the cache has every item of a list is not known before the list is.
        let is_known = call.each.is_none() || self.gold.calls[calls..].iter().all(|call| call.is_again);
        if is_known && self.survey(call, Some(find))?.iter().all(|(_, held)| !matches!(held, Held::Missing)) {
            self.session.restore(start);
            self.lines.truncate(lines);
            self.found.truncate(found);
            self.gold.steps.truncate(steps);
            self.gold.calls.truncate(calls);
        }
        Ok(())
    }

    /// Works a find out for each part of the request, and lists the results.
    fn parts(&mut self, list: &str, each: FindId) -> Result<(), Stop> {
        let (finds, whole) = (&self.pack.errands.finds, self.request.clone());
        for (place, part) in whole.each_part().enumerate() {
            (self.request, self.part) = (Rc::new(part), place);
            self.found.retain(|find| !finds[*find].part);
            self.find(each)?;
            let item = &finds[each].name;
            self.write(&if place == 0 { format!("{list} = [{item}]") } else { format!("{list}.append({item})") })?;
        }
        (self.request, self.part) = (whole, 0);
        Ok(())
    }

    fn code(&mut self, code: &Code, find: Option<FindId>) -> Result<(), Fault> {
        code.lines.iter().try_for_each(|line| match line {
            Line::Plain(text) => self.write(&text.replace("[part]", &format!("[{}]", self.part))),
            Line::Call(call) => self.call(call, find),
        })
    }
}
