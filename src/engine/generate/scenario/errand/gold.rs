//! Puts a request's gold code together from the pack's finds and checks. The code is written before any result is seen,
//! so it has a branch for each check. To learn the keys and values of every branch, each line is tried as it is written.

use std::rc::Rc;

use super::{QUESTION, Reply, Request, Step};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, python};
use crate::engine::generate::scenario::gold::REFUSED;
use crate::engine::pack::{CallLine, Code, FindId, Line, Pack, RuleId, ToolId, identifier};
use crate::engine::session::{Executor, Ruling, Script, flatten, nest_values};
use crate::engine::world::{Arguments, Origin, ToolResult};

/// A call that the code makes if it gets that far.
#[derive(Clone)]
pub struct Planned {
    pub key: Text,
    /// Counts from 1.
    pub step: usize,
    /// It fetches again what a write has made stale.
    pub is_again: bool,
}

pub struct Gold {
    pub code: String,
    pub reply: Reply,
    /// The rules that it tests, and the reply that it comes to if they all hold.
    pub tested: Vec<RuleId>,
    pub innermost: Reply,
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

struct Writer<'a, 'd> {
    session: &'a mut Executor<'d>,
    pack: &'d Pack,
    request: &'a Request,
    script: Script,
    lines: Vec<String>,
    depth: usize,
    found: Vec<FindId>,
    gold: Gold,
}

/// A call's arguments by their wire names, as the calls dialect has them.
pub fn wire(pack: &Pack, tool: ToolId, arguments: &Arguments) -> Vec<(Text, Value)> {
    let tool = &pack.tools[tool];
    let named = arguments.iter().map(|(at, value)| {
        (tool.parameters[*at].name.clone(), pack.kinds[tool.parameters[*at].kind].written(value, &pack.kinds))
    });
    nest_values(tool, named.collect())
}

fn literal_call(pack: &Pack, tool: ToolId, arguments: &Arguments) -> String {
    let named: Vec<String> = wire(pack, tool, arguments)
        .iter()
        .map(|(name, value)| format!("{}={}", identifier(name), python::repr(value)))
        .collect();
    format!("{}({})", pack.tools[tool].identifier, named.join(", "))
}

fn saved(key: &str, call: &str) -> String {
    format!("{key} = {call}\nsave_to_cache(key=\"{key}\", value={key})")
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
        request: &'a Request,
        write: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<Gold, Fault> {
        let (pack, start) = (session.world.pack, session.checkpoint());
        let (code, tested, values, steps, calls, writes, rulings) = Default::default();
        let gold =
            Gold { code, reply: Reply::Done, tested, innermost: Reply::Done, values, steps, calls, writes, rulings };
        let mut writer = Self {
            session,
            pack,
            request,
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

    fn write(&mut self, code: &str) -> Result<(), Fault> {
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

    fn request(&mut self) -> Result<(), Stop> {
        let (pack, request) = (self.pack, self.request);
        let (errand, ways) = (&pack.errands.all[request.errand], request.ways(pack));
        for check in errand.checks.iter().map(|check| &pack.errands.checks[*check]) {
            let refusal = format!("print(\"{REFUSED}\")");
            if ways.iter().any(|(_, way)| way.breaks == Some(check.rule)) {
                self.note(&refusal);
                self.end_with(Reply::Refuse(check.rule));
                return Ok(());
            }
            let is_open =
                !request.cleared.contains(&check.rule) && ways.iter().all(|(_, way)| !way.keeps.contains(&check.rule));
            let Some((forbids, needs)) = check.forbids.as_ref().filter(|_| is_open) else { continue };
            needs.iter().try_for_each(|find| self.find(*find))?;
            self.gold.tested.push(check.rule);
            let follows = self.lines.pop_if(|last| last.trim() == "else:").is_some();
            self.depth -= usize::from(follows);
            self.note(&format!("{} {forbids}:\n    {refusal}\nelse:", if follows { "elif" } else { "if" }));
            self.depth += 1;
            if self.script.evaluate(forbids, self.session)?.is_true() {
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
        ];
        self.code(&errand.does, None)?;
        let trace = &self.session.trace;
        self.gold.writes = trace.obtained[before[2]..].iter().map(|obtained| obtained.result.clone()).collect();
        self.gold.rulings = trace.rulings[before[3]..].to_vec();
        if errand.does.tools().any(|tool| pack.tools[tool].confirm) {
            self.lines.truncate(before[0]);
            self.gold.steps.truncate(before[1]);
            self.note(QUESTION);
            self.end_with(Reply::Confirm);
        }
        Ok(())
    }

    fn find(&mut self, find: FindId) -> Result<(), Stop> {
        let (pack, request) = (self.pack, self.request);
        if self.found.contains(&find) {
            return Ok(());
        }
        if request.withheld.contains(&find) {
            return Err(Stop::Missing(find));
        }
        let unput = || Fault::new(Reason::Error, "a find has no way");
        let (way, put) = request.way(pack, find).zip(request.put[find].as_ref()).ok_or_else(unput)?;
        way.code.needs.iter().try_for_each(|need| self.find(*need))?;
        self.found.push(find);
        for (said, value) in way.says.iter().zip(&put.values).filter(|(said, _)| !said.name.starts_with('_')) {
            let line = format!("{} = {}", said.name, python::repr(value));
            // What was said for an earlier request has its result in the cache.
            match request.known.contains(&find) {
                true => self.script.run(&line, self.session)?,
                false => self.write(&line)?,
            }
        }
        Ok(self.code(&way.code, Some(find))?)
    }

    fn code(&mut self, code: &Code, find: Option<FindId>) -> Result<(), Fault> {
        code.lines.iter().try_for_each(|line| match line {
            Line::Plain(text) => self.write(text),
            Line::Call(call) => self.call(call, find),
        })
    }

    fn arguments(&self, tool: ToolId, given: &Value) -> Option<Arguments> {
        let (declared, Value::Object(fields)) = (&self.pack.tools[tool], given) else { return None };
        let mut arguments = Arguments::new();
        for (name, value) in fields.iter() {
            for (at, value) in flatten(declared, name, value).ok()? {
                arguments.push((at, declared.parameters[at].convert(value, &self.pack.kinds).ok()?));
            }
        }
        Some(arguments)
    }

    /// The newest entry that this very call made: its key, and its value if it is stale.
    fn cached(&self, called: ToolId, given: &Arguments) -> Option<(Text, Option<Value>)> {
        let entry = self.session.cache.entries().iter().rev().find(|entry| {
            matches!(&entry.result.origin, Origin::Called { tool, arguments } if *tool == called && arguments == given)
        });
        let entry = entry.filter(|_| !self.pack.tools[called].writes())?;
        Some((entry.key.clone(), entry.stale.then(|| entry.result.value().cloned().unwrap_or_default())))
    }

    fn next_key(&self, tool: ToolId) -> Text {
        self.session.cache.next_key(&self.pack.entities[self.pack.tools[tool].entity].name)
    }

    /// Makes a call in the current step, and returns its key.
    fn fetch(&mut self, tool: ToolId, call: &str, is_again: bool) -> Result<Text, Fault> {
        let key = self.next_key(tool);
        self.gold.calls.push(Planned { key: key.clone(), step: self.gold.steps.len(), is_again });
        self.write(&saved(&key, call)).map(|()| key)
    }

    fn call(&mut self, line: &CallLine, find: Option<FindId>) -> Result<(), Fault> {
        let (pack, tool) = (self.pack, line.tool);
        let all = self.script.evaluate(&line.arguments, self.session)?;
        let all: Option<Vec<Arguments>> = all.items().iter().map(|given| self.arguments(tool, given)).collect();
        let all = all.ok_or_else(|| {
            Fault::new(Reason::InvalidCall, format!("`{}` gets a value that it does not take", line.call))
        })?;
        let lasts = find.is_some_and(|find| self.request.known.contains(&find));
        let cached: Vec<_> = all.iter().map(|arguments| self.cached(tool, arguments)).collect();
        let is_new = cached.iter().any(Option::is_none);
        if is_new || !lasts && cached.iter().flatten().any(|(_, stale)| stale.is_some()) {
            self.gold.steps.push(Step { tool, find, is_again: !is_new });
        }
        if let Some(each) = line.each.as_ref().filter(|_| is_new) {
            return self.call_for_each(line, each, &cached);
        }
        let mut values = Vec::new();
        for (arguments, cached) in all.iter().zip(cached) {
            values.push(match cached {
                None if lasts => format!("{}.value", self.fetch(tool, &literal_call(pack, tool, arguments), true)?),
                None => format!("{}.value", self.fetch(tool, &line.call, false)?),
                // It still holds, though a write has changed what it was found by.
                Some((_, Some(value))) if lasts => python::repr(&value),
                Some((_, Some(_))) => {
                    format!("{}.value", self.fetch(tool, &literal_call(pack, tool, arguments), true)?)
                }
                Some((key, None)) => {
                    self.write(&format!("{key} = get_results_from_cache(key=\"{key}\")"))?;
                    format!("{key}.value")
                }
            });
        }
        match (&line.target, &line.each) {
            (Some(target), Some(_)) => self.write(&format!("{target} = [{}]", values.join(", "))),
            (Some(target), None) => self.write(&format!("{target} = {}", values.concat())),
            (None, _) => Ok(()),
        }
    }

    fn call_for_each(
        &mut self,
        line: &CallLine,
        [item, items]: &[String; 2],
        cached: &[Option<(Text, Option<Value>)>],
    ) -> Result<(), Fault> {
        let key = self.next_key(line.tool);
        let (entity, first) =
            key.rsplit_once('_').map_or(("", 1), |(entity, number)| (entity, number.parse().unwrap_or(1usize)));
        let step = self.gold.steps.len();
        let planned = (first..).zip(cached).map(|(number, cached)| Planned {
            key: format!("{entity}_{number}").into(),
            step,
            is_again: cached.is_some(),
        });
        self.gold.calls.extend(planned);
        let mut code = line.target.as_ref().map_or(String::new(), |target| format!("{target} = []\n"));
        code += &format!("for number, {item} in enumerate({items}, {first}):\n    result = {}\n", line.call);
        code += &format!("    save_to_cache(key=f\"{entity}_{{number}}\", value=result)");
        code.extend(line.target.as_ref().map(|target| format!("\n    {target}.append(result.value)")));
        self.write(&code)
    }
}
