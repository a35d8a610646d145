//! Writes the calls of a gold. It makes none whose result the cache holds.

use ruff_text_size::Ranged;

use super::Step;
use super::gold::{Planned, Writer};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value, python};
use crate::engine::pack::{CallLine, FindId, Pack, ToolId, identifier};
use crate::engine::session::{flatten, nest_values};
use crate::engine::world::{Arguments, Origin};

/// What the cache has for one call.
pub enum Held {
    /// The key of its result.
    Fresh(Text),
    /// Its value before a write changed that.
    Stale(Value),
    Missing,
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

/// The code of a call's arguments, which tell one call of a loop from the others.
fn given(line: &CallLine) -> String {
    let statements = python::parse(&line.call).unwrap_or_default();
    let call = statements.first().and_then(|statement| statement.as_expr_stmt()?.value.as_call_expr());
    let keywords = call.into_iter().flat_map(|call| call.arguments.keywords.iter());
    keywords.map(|keyword| &line.call[keyword.value.range()]).collect::<Vec<_>>().join(", ")
}

fn saved(key: &str, call: &str) -> String {
    format!("{key} = {call}\nsave_to_cache(key=\"{key}\", value={key})")
}

impl Writer<'_, '_> {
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

    /// The key of the newest fresh entry that has this value.
    pub fn holding(&self, value: &Value) -> Option<Text> {
        let mut entries = self.session.cache.entries().iter().rev();
        entries.find(|entry| !entry.stale && entry.result.value() == Some(value)).map(|entry| entry.key.clone())
    }

    /// Where a result is stale, that of a write which returned the changed record `may_stand_in`.
    fn held(&mut self, called: ToolId, given: &Arguments, may_stand_in: bool) -> Held {
        let entry = self.session.cache.entries().iter().rev().find(|entry| {
            matches!(&entry.result.origin, Origin::Called { tool, arguments } if *tool == called && arguments == given)
        });
        let Some(entry) = entry.filter(|_| !self.pack.tools[called].writes()) else { return Held::Missing };
        if !entry.stale {
            return Held::Fresh(entry.key.clone());
        }
        let stale = Held::Stale(entry.result.value().cloned().unwrap_or_default());
        if !may_stand_in {
            return stale;
        }
        let (start, given) = (self.session.checkpoint(), Value::Object(wire(self.pack, called, given).into()));
        let anew = self.session.call_native(&self.pack.tools[called].name, &given);
        self.session.restore(start);
        anew.ok().and_then(|(_, result)| self.holding(result.value()?)).map_or(stale, Held::Fresh)
    }

    /// The arguments of each call that a line makes, with what the cache has for it.
    pub fn survey(&mut self, line: &CallLine, find: Option<FindId>) -> Result<Vec<(Arguments, Held)>, Fault> {
        let all = self.script.evaluate(&line.arguments, self.session)?;
        let all: Option<Vec<Arguments>> = all.items().iter().map(|given| self.arguments(line.tool, given)).collect();
        let all = all.ok_or_else(|| {
            Fault::new(Reason::InvalidCall, format!("`{}` gets a value that it does not take", line.call))
        })?;
        let may_stand_in = !self.lasts(find);
        let held: Vec<Held> = all.iter().map(|arguments| self.held(line.tool, arguments, may_stand_in)).collect();
        Ok(all.into_iter().zip(held).collect())
    }

    fn lasts(&self, find: Option<FindId>) -> bool {
        find.is_some_and(|find| self.request.known.contains(&find))
    }

    /// Reads an entry, and returns the code for its value.
    pub fn read(&mut self, key: &str) -> Result<String, Fault> {
        self.write(&format!("{key} = get_results_from_cache(key=\"{key}\")"))?;
        Ok(format!("{key}.value"))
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

    pub fn call(&mut self, line: &CallLine, find: Option<FindId>) -> Result<(), Fault> {
        let (pack, tool, lasts, all) = (self.pack, line.tool, self.lasts(find), self.survey(line, find)?);
        let is_new = all.iter().any(|(_, held)| matches!(held, Held::Missing));
        if is_new || !lasts && all.iter().any(|(_, held)| matches!(held, Held::Stale(_))) {
            self.gold.steps.push(Step { tool, find, is_again: !is_new });
        }
        if let Some(each) = line.each.as_ref().filter(|_| is_new) {
            return self.call_for_each(line, each, &all);
        }
        let mut values = Vec::new();
        for (arguments, held) in &all {
            values.push(match held {
                Held::Fresh(key) => self.read(key)?,
                // It still holds, though a write has changed what it was found by.
                Held::Stale(value) if lasts => python::repr(value),
                Held::Missing if !lasts => format!("{}.value", self.fetch(tool, &line.call, false)?),
                _ => format!("{}.value", self.fetch(tool, &literal_call(pack, tool, arguments), true)?),
            });
        }
        match (&line.target, &line.each) {
            (Some(target), Some(_)) => self.write(&format!("{target} = [{}]", values.join(", "))),
            (Some(target), None) => self.write(&format!("{target} = {}", values.concat())),
            (None, _) => Ok(()),
        }
    }

    /// A loop, which passes over the calls that the cache answers.
    fn call_for_each(
        &mut self,
        line: &CallLine,
        [item, items]: &[String; 2],
        all: &[(Arguments, Held)],
    ) -> Result<(), Fault> {
        let key = self.next_key(line.tool);
        let (entity, first) =
            key.rsplit_once('_').map_or(("", 1), |(entity, number)| (entity, number.parse().unwrap_or(1usize)));
        let is_plain = !self.pack.tools[line.tool].nests
            && all.iter().all(|(arguments, _)| matches!(&arguments[..], [(_, Value::Text(_))]));
        let (step, label) =
            (self.gold.steps.len(), if is_plain { given(line) } else { format!("str([{}])", given(line)) });
        let labels = self.script.evaluate(&format!("[{label} for {item} in {items}]"), self.session)?;
        let (mut fetched, mut number) = (Vec::new(), first);
        for ((_, held), label) in all.iter().zip(labels.items()) {
            match held {
                Held::Fresh(key) => fetched.push(format!("{}: {}", python::repr(label), self.read(key)?)),
                _ => {
                    let is_again = matches!(held, Held::Stale(_));
                    self.gold.calls.push(Planned { key: format!("{entity}_{number}").into(), step, is_again });
                    number += 1;
                }
            }
        }
        let each = |items: &str| {
            let save = format!("save_to_cache(key=f\"{entity}_{{number}}\", value=result)");
            format!("for number, {item} in enumerate({items}, {first}):\n    result = {}\n    {save}", line.call)
        };
        self.write(&match &line.target {
            None => each(items),
            Some(target) if fetched.is_empty() => {
                format!("{target} = []\n{}\n    {target}.append(result.value)", each(items))
            }
            Some(target) => [
                format!("fetched = {{{}}}", fetched.join(", ")),
                format!("missing = [{item} for {item} in {items} if {label} not in fetched]"),
                each("missing"),
                format!("    fetched = {{**fetched, {label}: result.value}}"),
                format!("{target} = [fetched[{label}] for {item} in {items}]"),
            ]
            .join("\n"),
        })
    }
}
