//! Turns as BFCL's single-turn questions, each with its conversation so far.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::files::{ANSWERS, FILE_LIMIT};
use crate::base::error::{InFile, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::eval::chat::print_call;
use crate::eval::chat::{ALL_TURNS, Message, PromptSource, PromptTurn, ToolCall, ToolSchema};
use crate::interop::training::in_batches;

/// By how many calls are due: none, one, several.
const CATEGORIES: [&str; 3] = ["irrelevance", "multiple", "parallel_multiple"];

/// How many questions were written, and how many turns BFCL cannot hold, since a call of theirs waits for a result.
#[derive(Default)]
pub struct Questions {
    pub written: u64,
    pub left_out: u64,
}

struct Question {
    row: Json,
    answers: Vec<Json>,
}

struct Category {
    count: u64,
    /// The questions, and then the answers if the category has any.
    files: Vec<(AtomicFile, PathBuf)>,
}

/// The script must be in the calls dialect.
pub fn bfcl<S: PromptSource>(source: &S, outputs: &Outputs, folder: &Path) -> Result<Questions> {
    let mut categories = Vec::new();
    for (due, name) in CATEGORIES.iter().enumerate() {
        let folders = [folder.to_owned(), folder.join(ANSWERS)].into_iter().take(1 + due.min(1));
        let paths = folders.map(|folder| folder.join(format!("BFCL_v4_{name}.json")));
        let cure = "export fewer dialogues, or shorten the prompts with `--compact`";
        let files =
            paths.map(|path| Ok((outputs.create(&path)?.at_most(FILE_LIMIT, cure), path))).collect::<Result<_>>()?;
        categories.push(Category { count: 0, files });
    }
    let start = || {
        let mut read = source.reader();
        move |dialogue: &S::Dialogue, batch: &mut Vec<Option<Question>>| {
            read(dialogue, ALL_TURNS, &mut |asked| question(asked).map(|question| batch.push(question)))
        }
    };
    let mut counts = Questions::default();
    in_batches(source, Vec::new, start, |batch| {
        for question in batch {
            let Some(Question { mut row, answers }) = question else {
                counts.left_out += 1;
                continue;
            };
            let due = answers.len().min(2);
            let Category { count, files } = &mut categories[due];
            row["id"] = json!(format!("{}_{count}", CATEGORIES[due]));
            let answer = json!({"id": row["id"], "ground_truth": answers});
            for ((file, path), line) in files.iter_mut().zip([row, answer]) {
                file.write_all(format!("{line}\n").as_bytes()).in_file(path)?;
            }
            (*count, counts.written) = (*count + 1, counts.written + 1);
        }
        Ok(())
    })?;
    for Category { count, files } in categories {
        files.into_iter().try_for_each(|(file, path)| if count > 0 { file.finish() } else { outputs.retire(&path) })?;
    }
    Ok(counts)
}

fn question(asked: &dyn PromptTurn) -> Result<Option<Question>> {
    let (prompt, gold) = (asked.prompt(None)?, asked.gold()?);
    if gold.iter().filter(|message| !message.calls().is_empty()).count() > 1 {
        return Ok(None);
    }
    let functions: Vec<Json> = prompt.tools.iter().map(|tool| function(tool)).collect();
    let answer = |ToolCall { name, arguments, .. }: &ToolCall| {
        let function = functions.iter().find(|function| function["name"] == name.as_str()).unwrap_or(&Json::Null);
        json!({name.as_str(): alternatives(&json!(arguments), &function["parameters"], true)})
    };
    let answers = gold.iter().flat_map(Message::calls).map(answer).collect();
    let messages: Json = prompt.messages.iter().map(plain_message).collect();
    let source = json!({"id": asked.id(), "turn": asked.number()});
    Ok(Some(Question {
        row: json!({"id": "", "question": [messages], "function": functions, "source": source}),
        answers,
    }))
}

/// A question's messages hold only text. Calls and results are written as in BFCL's prompting mode.
fn plain_message(message: &Message) -> Json {
    let (role, content) = match message {
        Message::System(text) => ("system", text.clone()),
        Message::User(text) => ("user", text.clone()),
        Message::Assistant { content, calls } if calls.is_empty() => ("assistant", content.clone()),
        Message::Assistant { calls, .. } => {
            let calls: Vec<String> = calls.iter().map(|call| print_call(&call.name, &call.arguments)).collect();
            ("assistant", format!("[{}]", calls.join(", ")))
        }
        Message::Tool { name, content, .. } => {
            ("user", json!([{"role": "tool", "name": name, "content": content}]).to_string())
        }
    };
    json!({"role": role, "content": content})
}

fn function(tool: &ToolSchema) -> Json {
    let mut function = json!(tool);
    let parameters = &mut function["parameters"];
    parameters["type"] = json!("object");
    for (key, empty) in [("properties", json!({})), ("required", json!([]))] {
        if parameters[key].is_null() {
            parameters[key] = empty;
        }
    }
    retype(parameters);
    function
}

/// BFCL's checker needs one type, by its own name, for each parameter and for the items of each list.
fn retype(schema: &mut Json) {
    if !schema.is_object() {
        *schema = json!({});
    }
    let named = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let name = match named.iter().filter_map(Json::as_str).find(|name| *name != "null") {
        Some("object") => "dict",
        Some("number") => "float",
        other => other.unwrap_or("any"),
    };
    schema["type"] = json!(name);
    if schema["type"] == "array" {
        retype(&mut schema["items"]);
    }
    let properties = schema.get_mut("properties").and_then(Json::as_object_mut);
    properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(retype);
}

/// Each field with its right values, among which `""` means that it may be left out.
fn alternatives(object: &Json, schema: &Json, is_top: bool) -> Json {
    let mut fields = json!({});
    for (name, value) in object.as_object().into_iter().flatten() {
        let schema = &schema["properties"][name];
        let right = match value {
            Json::Object(_) if is_top && schema["type"] == "dict" => alternatives(value, schema, false),
            Json::Array(items) if is_top && schema["items"]["type"] == "dict" => {
                items.iter().map(|item| alternatives(item, &schema["items"], false)).collect()
            }
            _ => typed(value, schema),
        };
        fields[name] = if schema.get("default") == Some(value) { json!([right, ""]) } else { json!([right]) };
    }
    for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
        if let (None, Some(default)) = (fields.get(name), schema.get("default").filter(|value| !value.is_null())) {
            fields[name] = json!(["", typed(default, schema)]);
        }
    }
    fields
}

/// BFCL takes no integer among a list's floats.
fn typed(value: &Json, schema: &Json) -> Json {
    match value {
        Json::Number(number) if schema["type"] == "float" => json!(number.as_f64()),
        Json::Array(items) => items.iter().map(|item| typed(item, &schema["items"])).collect(),
        _ => value.clone(),
    }
}
