//! Asks a model, once, for the notes that a person would write. It is shown the catalog, and nothing else.

use serde_json::{Map, Value as Json, json};

use super::{Note, Section};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::client::response::Ending;
use crate::client::{Client, Stop};
use crate::import::lexicon::Language;
use crate::import::shape::{Shape, Ty};
use crate::import::{Plan, parameters::Parameter};

/// The most tools in one request, and about the most bytes.
const BATCH_TOOLS: usize = 10;
const BATCH_BYTES: usize = 12_000;
/// How much of a description is sent, in characters, and how many parameters, values and fields.
const DESCRIPTION: usize = 600;
const LISTED: usize = 30;
/// Rules speak of a business that the catalog does not describe, so only a person writes them.
const SECTIONS: [Section; 8] = {
    use Section::{Ask, Effects, Links, Names, Results, Say, Tasks, Values};
    [Values, Ask, Effects, Links, Results, Names, Say, Tasks]
};

/// What a model gave, before it has been held to the schemas.
#[derive(Default)]
pub struct Drafted {
    pub notes: Vec<Note>,
    pub warnings: Vec<String>,
    /// Why the model was not asked about every tool.
    pub failure: Option<Error>,
}

fn cut(text: &str, most: usize) -> String {
    text.trim().chars().take(most).collect()
}

fn parameter(parameter: &Parameter) -> Json {
    let (member, shape) = (parameter.member, parameter.member.shape.single());
    let facts = [
        ("name", json!(member.name)),
        ("type", json!(format!("{}{}", parameter.ty, if member.shape.ty == Ty::List { " list" } else { "" }))),
        ("description", json!(cut(&member.shape.description, DESCRIPTION / 2))),
        ("required", json!(member.required)),
        ("enum", json!(shape.values[..shape.values.len().min(LISTED)])),
        ("pattern", json!(shape.pattern)),
        ("minimum", json!(shape.minimum)),
        ("maximum", json!(shape.maximum)),
        ("is_id", json!(parameter.key().is_some())),
        ("needs_values", json!(parameter.lacks_values || parameter.member.required && parameter.typed.is_unknown)),
    ];
    let says_something = |(_, fact): &(&str, Json)| ![json!(null), json!(false), json!(""), json!([])].contains(fact);
    facts.into_iter().filter(says_something).collect()
}

fn fields(shape: &Shape, prefix: &str, found: &mut Vec<String>) {
    for member in &shape.item.as_deref().unwrap_or(shape).members {
        let path = format!("{prefix}{}", member.name);
        match member.shape.single().members.is_empty() {
            true => found.push(path),
            false if prefix.matches('.').count() < 2 => fields(&member.shape, &format!("{path}."), found),
            false => {}
        }
    }
}

fn described(plan: &Plan) -> Json {
    let definition = &plan.tool.definition;
    let mut parameters: Vec<&Parameter> = plan.parameters.iter().filter(|known| !known.member.shape.unsaid).collect();
    parameters.sort_by_key(|known| !known.member.required);
    let returns = definition.output.as_ref().map(|output| {
        let mut found = Vec::new();
        fields(output, "", &mut found);
        found.truncate(LISTED);
        found
    });
    json!({
        "name": plan.tool.name(),
        "description": cut(&definition.original.description, DESCRIPTION),
        "parameters": parameters.into_iter().take(LISTED).map(parameter).collect::<Vec<_>>(),
        "returns": returns,
    })
}

/// `plans` must have been made from the catalog alone.
pub fn draft(client: &Client, plans: &[&Plan], language: &Language) -> Drafted {
    let mut batches: Vec<(Vec<Json>, usize)> = Vec::new();
    for tool in plans.iter().map(|plan| described(plan)) {
        let bytes = tool.to_string().len();
        match batches.last_mut().filter(|(tools, size)| tools.len() < BATCH_TOOLS && size + bytes <= BATCH_BYTES) {
            Some((tools, size)) => {
                tools.push(tool);
                *size += bytes;
            }
            None => batches.push((vec![tool], bytes)),
        }
    }
    let (mut drafted, bar) =
        (Drafted::default(), crate::base::progress::counting("Asking", Some(plans.len() as u64), "tools"));
    for (tools, _) in batches {
        let span = format!("the tools from `{}` on", tools[0]["name"].as_str().unwrap_or_default());
        let mut messages = vec![
            json!({"role": "system", "content": language.phrases.one("model_brief", &[])}),
            json!({"role": "user", "content": json!(tools).to_string()}),
        ];
        let mut answer = ask(client, &messages);
        // One slip of syntax is worth one more request.
        if let Ok(Err((said, why))) = &answer {
            messages.push(json!({"role": "assistant", "content": said}));
            messages.push(json!({"role": "user", "content": language.phrases.one("model_again", &[("why", why)])}));
            answer = ask(client, &messages);
        }
        match answer {
            Ok(Ok(sections)) => drafted.take(&sections),
            Ok(Err((_, why))) => drafted.warnings.push(format!("the model gave no notes for {span}: {why}")),
            Err(failure) => return Drafted { failure: Some(failure), ..drafted },
        }
        bar.inc(tools.len() as u64);
    }
    drafted
}

/// The sections of an answer, or else its text and what is wrong with that.
type Answer = Result<Map<String, Json>, (String, &'static str)>;

fn ask(client: &Client, messages: &[Json]) -> Result<Answer> {
    let completion = client.complete(messages, &Json::Null).map_err(|stop| match stop {
        Stop::Fatal(error) => error,
        Stop::Failed(failure) => Error::new(format!("the model could not be asked: {}", failure.message)),
        Stop::Halted => Error::new("the model could not be asked"),
    })?;
    let content = &completion.message["content"];
    let parts = content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
    let said: String = content.as_str().into_iter().chain(parts).collect();
    Ok(match sections_in(&said) {
        Some(sections) => Ok(sections),
        None if completion.ending == Ending::Truncated => Err((said, "its answer was cut off")),
        None => Err((said, "its answer is not one JSON object of notes")),
    })
}

/// The notes in a model's words, as TOML or JSON, after any reasoning.
pub fn sections_in(said: &str) -> Option<Map<String, Json>> {
    let answer = said.rsplit("</think>").next().unwrap_or_default();
    let fenced = pattern!(r"(?s)```\w*\n(.*?)```")
        .captures(answer)
        .and_then(|found| found.get(1))
        .map_or(answer, |code| code.as_str());
    let braced = fenced.find('{').zip(fenced.rfind('}')).and_then(|(start, end)| fenced.get(start..=end));
    let parsed = toml::from_str(fenced).ok().map(|table| super::text::json(toml::Value::Table(table)));
    let Json::Object(sections) = parsed.or_else(|| text::parse_json(braced?).ok())? else { return None };
    SECTIONS.iter().any(|section| sections.contains_key(section.as_ref())).then_some(sections)
}

/// Whether a text of the model's is fit to be shown to a person, and to stand in a dialogue.
fn is_plain(value: &Json) -> bool {
    match value {
        Json::String(text) => {
            text.len() <= 1_000 && !text.contains(|c: char| c.is_control() && c != '\n') && text.trim() != "…"
        }
        Json::Array(items) => items.len() <= 200 && items.iter().all(is_plain),
        Json::Object(members) => members.iter().all(|(name, member)| is_plain(&json!(name)) && is_plain(member)),
        // TOML has neither a null nor a number this large.
        other => !other.is_null() && (!other.is_u64() || other.is_i64()),
    }
}

impl Drafted {
    fn take(&mut self, sections: &Map<String, Json>) {
        for (name, entries) in sections {
            let (Some(section), Some(entries)) =
                (SECTIONS.into_iter().find(|section| section.as_ref() == name), entries.as_object())
            else {
                self.warnings.push(format!(
                    "left out the model's `{}`, which is no section that it was asked for",
                    cut(name, 40)
                ));
                continue;
            };
            for (key, value) in entries {
                // An example of a result may hold a null.
                let value = if section == Section::Results && !value.is_string() {
                    json!(value.to_string())
                } else {
                    value.clone()
                };
                for note in Note::read(section, key, &value) {
                    match note {
                        // Only a person may let a log's values into a pack.
                        Ok(note) if note.value == super::RECORDED || !is_plain(&json!([note.key, note.value])) => {
                            self.warnings.push(format!(
                                "left out the model's note for `{}`: it is no plain value",
                                cut(key, 80)
                            ));
                        }
                        Ok(note) => self.notes.push(note),
                        Err((_, why)) => {
                            self.warnings.push(format!("left out a note of the model's: {}", cut(&why, 200)))
                        }
                    }
                }
            }
        }
    }
}
