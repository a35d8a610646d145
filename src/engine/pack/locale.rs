//! A pack's words in one locale, checked against its names, with the spoken forms that its tools must take.

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::words::{KindWords, Words};
use super::{Action, KindId, Pack, index_of};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::{Text, Value};

pub struct Locale {
    pub name: Text,
    pub file: Source,
    pub words: Words,
    /// Per kind, the spoken forms of the values that have any.
    pub spoken: TiVec<KindId, FxHashMap<Value, Vec<Text>>>,
    /// Per kind, the free text that users dictate.
    pub samples: TiVec<KindId, Vec<Value>>,
}

impl Locale {
    pub(super) fn resolve(name: &str, file: Source, pack: &mut Pack) -> Result<Self> {
        let mut words: Words = file.toml()?;
        let mut spoken = ti_vec![FxHashMap::default(); pack.kinds.len()];
        let mut samples = ti_vec![Vec::new(); pack.kinds.len()];
        for (kind, written) in &words.kind {
            let at = |error: Error| error.at(file.locate(&["kind", kind]));
            let kind = index_of(&pack.kind_names, "kind", kind).map_err(at)?;
            spoken[kind] = spoken_forms(kind, written, pack).map_err(at)?;
            words.description.extend(written.glossary.as_ref().map(|opening| glossary(opening, &spoken[kind])));
            samples[kind] = written.samples.iter().map(|sample| sample.as_str().into()).collect();
        }
        for (name, written) in &words.entity {
            // What a tool returns has words under the tool's name.
            let entity = pack.entities.position(|known| known.name == name).map_or_else(|| pack.entity(name), Ok);
            let entity = &pack.entities[entity.map_err(|error| error.at(file.locate(&["entity", name])))?];
            for column in written.facts.keys() {
                entity.column(column).map_err(|error| error.at(file.locate(&["entity", name, "facts", column])))?;
            }
        }
        if let Some(name) = words.goal.keys().find(|name| pack.mixes.iter().all(|mix| mix.name != name)) {
            let error = Error::unknown("mix", name, pack.mixes.iter().map(|mix| &mix.name));
            return Err(error.at(file.locate(&["goal", name])));
        }
        if let Some(name) = words.link.keys().find(|name| pack.links.iter().all(|link| link.name != name)) {
            let error = Error::unknown("link", name, pack.links.iter().map(|link| &link.name));
            return Err(error.at(file.locate(&["link", name])));
        }
        for (name, written) in &words.tool {
            let tool = index_of(&pack.tool_names, "tool", name).map_err(|e| e.at(file.locate(&["tool", name])))?;
            let mut known: Vec<&str> = pack.tools[tool].parameters.iter().map(|known| known.name.as_str()).collect();
            match &pack.tools[tool].action {
                Action::Filter { .. } => known.push(super::PRIOR_RESULTS),
                Action::Nearest(nearest) => {
                    known
                        .extend(nearest.inputs.iter().map(|input| input.name.as_str()).chain([nearest.group.as_str()]));
                }
                _ => {}
            }
            if let Some(unknown) = written.parameters.keys().find(|parameter| !known.contains(&parameter.as_str())) {
                let place = file.locate(&["tool", name, "parameters", unknown]);
                return Err(Error::unknown("parameter", unknown, known).at(place));
            }
        }
        for (name, written) in &words.find {
            let ways = &pack.errands.finds
                [pack.errands.find(name).map_err(|error| error.at(file.locate(&["find", name])))?]
            .ways;
            if let Some(way) = written.way.keys().find(|way| ways.iter().all(|known| known.name != way)) {
                let error = Error::unknown("way", way, ways.iter().map(|known| &known.name));
                return Err(error.at(file.locate(&["find", name, "way", way])));
            }
        }
        for name in words.errand.keys() {
            pack.errands.errand(name).map_err(|error| error.at(file.locate(&["errand", name])))?;
        }
        let rules = || pack.policy.rules.iter().map(|rule| &rule.name);
        if let Some(name) = words.policy.keys().find(|name| pack.policy.rule(name).is_none()) {
            return Err(Error::unknown("rule", name, rules()).at(file.locate(&["policy", name])));
        }
        if let Some(name) =
            rules().find(|name| words.policy.get(name.as_str()).is_none_or(|words| words.sentence.trim().is_empty()))
        {
            let error = Error::new(format!("the rule `{name}` has no sentence, so no model could know it"));
            return Err(error
                .cure(format!("add `[policy.{name}]` with a `sentence`"))
                .at(file.locate(&["policy", name])));
        }
        Ok(Self { name: name.into(), file, words, spoken, samples })
    }
}

/// A paragraph of the prompt, for values that code has to match in a result and that no tool takes.
fn glossary(opening: &str, spoken: &FxHashMap<Value, Vec<Text>>) -> String {
    let mut pairs: Vec<String> = spoken.iter().map(|(wire, forms)| format!("{} = {wire}", forms.join("/"))).collect();
    pairs.sort_unstable();
    format!("\n\n{opening} {}", pairs.join(", "))
}

fn spoken_forms(kind: KindId, written: &KindWords, pack: &mut Pack) -> Result<FxHashMap<Value, Vec<Text>>> {
    let mut forms: Vec<(Value, Vec<Text>)> = Vec::new();
    if let Some(column) = &written.column {
        let (table, wire) = pack.kinds[kind].from.ok_or_else(|| Error::new("`column` needs a kind that has `from`"))?;
        let table = &pack.tables[table];
        let column = table.column(column)?;
        for row in (0..table.len()).filter(|&row| !table.cell(row, wire).is_null()) {
            let cell = table.cell(row, column).as_str().unwrap_or_default();
            let spoken = cell.split('|').map(str::trim).filter(|form| !form.is_empty());
            forms.push((table.cell(row, wire).clone(), spoken.map(Text::from).collect()));
        }
    }
    for (wire, spoken) in &written.values {
        let value = match wire.as_str() {
            "true" | "false" if pack.kinds[kind].ty == super::Type::Boolean => Value::Bool(wire == "true"),
            _ => pack.kinds[kind].convert_scalar(&wire.as_str().into()).unwrap_or_default(),
        };
        if value.is_null() || !(pack.kinds[kind].pool.is_empty() || pack.kinds[kind].pool.contains(&value)) {
            return Err(Error::unknown("value of this kind", wire, pack.kinds[kind].pool.iter().map(Value::to_string)));
        }
        forms.push((value, spoken.iter().map(|form| form.as_str().into()).collect()));
    }
    for (value, spoken) in &forms {
        if let Some(form) = spoken.iter().find(|form| !pack.kinds[kind].add_spelling(form, value)) {
            return Err(Error::new(format!("“{form}” is a spoken form of `{value}` and of another value")));
        }
    }
    Ok(forms.into_iter().filter(|(_, spoken)| !spoken.is_empty()).collect())
}
