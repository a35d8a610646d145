//! Lays the notes on the shapes that they name, as far as each schema allows.

use serde_json::{Value as Json, json};

use super::{Note, Notes, RECORDED, Section, UNSAID, is_range};
use crate::base::value::time::parse_date;
use crate::import::evidence::{Flow, Spot, Witness, learn_from_examples};
use crate::import::keys::noun_of;
use crate::import::read::Definition;
use crate::import::shape::{Member, Shape, Ty};
use crate::import::{Tool, english, matching};

/// Takes each example of a result as the shape of that result, or where it has a schema, as its values.
pub fn inform_results(notes: &Notes, tools: &mut [Definition]) {
    for tool in tools {
        if let Some(note) = notes.find(Section::Results, [&tool.original.name]) {
            let example = serde_json::from_str(note.text()).unwrap_or_else(|_| note.value.clone());
            learn_from_examples(&mut tool.output, &[example]);
        }
    }
}

/// The keys that name a parameter, the most particular first.
fn keys_of(tool: &str, noun: &str, member: &Member) -> Vec<String> {
    let steps: Vec<&str> = member.at.iter().map(String::as_str).filter(|step| step.parse::<usize>().is_err()).collect();
    let (path, noun) = (steps.join("."), noun.replace(' ', "_"));
    let names = [member.name.as_str(), &path, steps.last().unwrap_or(&"")];
    let under = |owner: &str| names.map(|name| format!("{owner}.{name}"));
    // The `name` of a pet's category is not the pet's.
    let is_own = |key: &String| {
        steps.is_empty()
            || member.name == names[2]
            || !key.ends_with(names[2])
            || key.ends_with(&path)
            || key.ends_with(&member.name)
    };
    [under(tool), under(&noun), names.map(str::to_owned)].concat().into_iter().filter(is_own).collect()
}

pub fn inform_values(notes: &Notes, tools: &mut [Tool]) {
    for Tool { definition, purpose, .. } in tools {
        let name = &definition.original.name;
        for member in &mut definition.input.members {
            let keys = keys_of(name, purpose.noun(), member);
            inform(notes, &keys, member);
            if let Some(phrases) =
                notes.find(Section::Say, &keys).and_then(|note| note.phrases(|slot| ["value", "on"].contains(&slot)))
            {
                member.shape.single_mut().evidence_mut().phrases = phrases;
            }
            if notes.find(Section::Links, &keys).is_some_and(|note| note.value == false) {
                member.shape.single_mut().evidence_mut().id_of = Some(None);
            }
        }
        definition.output.iter_mut().for_each(|output| inform_members(notes, name, purpose.noun(), output));
    }
}

/// Does the same for a column that no schema has.
pub fn inform_made_up(notes: &Notes, noun: &str, member: &mut Member) {
    inform(notes, &[format!("{}.{}", noun.replace(' ', "_"), member.name)], member);
}

fn inform_members(notes: &Notes, tool: &str, noun: &str, shape: &mut Shape) {
    shape.item.iter_mut().for_each(|item| inform_members(notes, tool, noun, item));
    for member in &mut shape.members {
        let keys = keys_of(tool, noun, member);
        if member.shape.single().is_scalar() {
            inform(notes, &keys, member);
        } else {
            inform_members(notes, tool, &noun_of(&member.name, &member.shape, noun), &mut member.shape);
        }
        if notes.find(Section::Links, &keys[..6]).is_some_and(|note| note.value == false) {
            member.shape.single_mut().evidence_mut().id_of = Some(None);
        }
    }
}

fn inform(notes: &Notes, keys: &[String], member: &mut Member) {
    if let Some(note) = notes.find(Section::Names, keys) {
        member.shape.single_mut().evidence_mut().called = Some(english::plain(note.text()));
    }
    match notes.find(Section::Values, keys) {
        Some(note) if note.value == UNSAID => member.shape.unsaid = true,
        Some(note) => match give_values(note, member.shape.single_mut()) {
            Ok(()) => member.shape.single_mut().evidence_mut().witness = Witness::Notes,
            Err(why) => note.object(why),
        },
        None => {}
    }
}

fn give_values(note: &Note, shape: &mut Shape) -> Result<(), String> {
    if is_range(&note.value) {
        let [from, to] = ["from", "to"].map(|end| note.value[end].as_f64().unwrap_or_default());
        let is_whole = shape.ty == Ty::Integer || note.value["from"].is_i64() && note.value["to"].is_i64();
        let step = note.value["step"].as_f64().filter(|step| *step > 0.0).unwrap_or(if is_whole { 1.0 } else { 0.01 });
        if !matches!(shape.ty, Ty::Integer | Ty::Number)
            || from > to
            || !matching::is_within(shape, from)
            || !matching::is_within(shape, to)
        {
            return Err(format!("the schema does not allow the numbers from {from} to {to}"));
        }
        let evidence = shape.evidence_mut();
        (evidence.range, evidence.values) = (Some([from, to, step]), Vec::new());
        return Ok(());
    }
    let given: Vec<(Json, &str)> = match &note.value {
        Json::Object(all) => {
            all.iter().map(|(value, words)| (json!(value), words.as_str().unwrap_or_default())).collect()
        }
        Json::Array(all) => all
            .iter()
            .flat_map(|one| one.as_array().cloned().unwrap_or(vec![one.clone()]))
            .map(|one| (one, ""))
            .collect(),
        _ => shape.evidence().withheld.iter().map(|value| (value.clone(), "")).collect(),
    };
    let (mut values, mut spoken, mut refused) = (Vec::new(), Vec::new(), None);
    for (value, words) in given {
        match matching::as_allowed(shape, &value) {
            Some(value) if values.contains(&value) => {}
            Some(value) => {
                values.push(value);
                spoken.extend((!words.is_empty()).then(|| words.trim().to_owned()));
            }
            None => refused = refused.or(Some(value)),
        }
    }
    let objection = refused.map(|value| format!("the schema does not allow {value}"));
    if values.is_empty() {
        // Another tool may have been called with it.
        return if note.value == RECORDED { Ok(()) } else { Err(objection.unwrap_or_default()) };
    }
    objection.filter(|_| note.value != RECORDED).into_iter().for_each(|why| note.object(why));
    let evidence = shape.evidence_mut();
    // Examples of a date say what it is. Each dialogue has dates of its own.
    if values.iter().all(|value| value.as_str().is_some_and(|text| text.len() == 10 && parse_date(text).is_some())) {
        evidence.date_format = Some(("%Y-%m-%d".into(), false));
    } else {
        (evidence.values, evidence.spoken, evidence.range) = (values, spoken, None);
        evidence.is_example = false;
    }
    Ok(())
}

/// The links that the notes add: a parameter, and the tool and field that give its value.
pub fn flows(notes: &Notes, tools: &[Tool]) -> Vec<Flow> {
    let mut flows = Vec::new();
    for (at, tool) in tools.iter().enumerate() {
        for member in &tool.definition.input.members {
            let note = notes.find(Section::Links, keys_of(tool.name(), tool.purpose.noun(), member));
            let Some(note) = note.filter(|note| note.value != false) else { continue };
            match origin(note.text(), tools) {
                Ok(from) => {
                    flows.push(Flow { from, to: Spot { tool: at, path: member.path() }, witness: Witness::Notes })
                }
                Err(why) => note.object(why),
            }
        }
    }
    flows
}

fn origin(written: &str, tools: &[Tool]) -> Result<Spot, String> {
    let rest = |tool: &Tool| written.strip_prefix(tool.name()).filter(|rest| rest.is_empty() || rest.starts_with('.'));
    let named =
        tools.iter().enumerate().filter_map(|(at, tool)| Some((at, rest(tool)?))).min_by_key(|(_, rest)| rest.len());
    let (tool, field) = named.ok_or_else(|| format!("`{written}` does not start with a tool of the catalog"))?;
    let path: Vec<String> = field.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(str::to_owned).collect();
    match &tools[tool].definition.output {
        Some(output) => {
            let path = output
                .path_ending_in(&path)
                .ok_or_else(|| format!("the result of `{}` has no `{}`", tools[tool].name(), path.join(".")))?;
            Ok(Spot { tool, path })
        }
        None => Ok(Spot { tool, path }),
    }
}
