//! What a pack offers: its mixes, tools and entities, as JSON and as text.

use std::fmt::Write;

use console::style;
use serde_json::{Value as Json, json};

use crate::base::text::printable;
use crate::engine::pack::words::Words;
use crate::engine::pack::{Action, PRIOR_RESULTS, Pack, Required, ToolId};

/// The pack's words in English, or else in the locale that it has.
pub fn words(pack: &Pack) -> Option<&Words> {
    pack.locale("en").ok().or(pack.locales.first()).map(|locale| &locale.words)
}

fn slot(name: &str, kind: &str, list: bool, required: &Required) -> Json {
    let mut slot = json!({"name": name, "kind": kind, "list": list, "required": *required == Required::Yes});
    if let Required::OneOf(group) = required {
        slot["one_of"] = json!(group);
    }
    slot
}

fn tool(pack: &Pack, index: ToolId) -> Json {
    let tool = &pack.tools[index];
    let mut parameters = match &tool.action {
        Action::Filter { .. } => vec![slot(PRIOR_RESULTS, "result", false, &Required::Yes)],
        Action::Nearest(nearest) => {
            let inputs = nearest.inputs.iter().map(|input| slot(&input.name, "result", false, &Required::No));
            inputs.chain([slot(&nearest.group, "text", false, &Required::Yes)]).collect()
        }
        Action::Search { .. } | Action::Make { .. } => Vec::new(),
    };
    let offered = tool.parameters.iter().filter(|parameter| parameter.offered);
    parameters.extend(offered.map(|own| slot(&own.name, &pack.kinds[own.kind].name, own.list, &own.required)));
    json!({
        "name": tool.name,
        "kind": format!("{:?}", tool.kind).to_lowercase(),
        "description": words(pack).and_then(|words| words.tool.get(tool.name.as_str())).map_or("", |own| &own.description),
        "parameters": parameters,
    })
}

pub fn json(pack: &Pack) -> Json {
    let names = |tools: &[ToolId]| tools.iter().map(|tool| pack.tools[*tool].name.as_str()).collect::<Json>();
    let mixes = pack.mixes.iter().map(|mix| {
        let [intents, similar, decoys] = [&mix.intents, &mix.similar, &mix.decoys].map(|tools| names(tools));
        json!({"name": mix.name, "group": mix.group, "intents": intents, "similar": similar, "decoys": decoys})
    });
    let entities = pack.entities.iter().filter(|entity| entity.rows.is_some()).map(|entity| {
        let columns = entity.visible().map(|(_, column)| {
            json!({"name": column.name, "kind": pack.kinds[column.kind].name, "list": column.list, "nullable": column.nullable})
        });
        json!({"name": entity.name, "columns": columns.collect::<Json>()})
    });
    let kinds = pack.kinds.iter().map(|kind| {
        let mut entry =
            json!({"name": kind.name, "type": format!("{:?}", kind.ty).to_lowercase(), "holdout": kind.holdout});
        if !kind.pool.is_empty() {
            entry["values"] = json!(kind.pool);
        }
        entry
    });
    let links = pack.links.iter();
    let links = links
        .map(|link| json!({"name": link.name, "from": pack.tools[link.from].name, "to": pack.tools[link.to].name}));
    json!({
        "name": pack.name,
        "title": words(pack).map_or("", |words| &words.title),
        "locales": pack.locales.iter().map(|locale| locale.name.as_str()).collect::<Json>(),
        "mixes": mixes.collect::<Json>(),
        "tools": pack.tools.keys().map(|index| tool(pack, index)).collect::<Json>(),
        "entities": entities.collect::<Json>(),
        "links": links.collect::<Json>(),
        "kinds": kinds.collect::<Json>(),
    })
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn word(value: &Json) -> String {
    printable(value.as_str().unwrap_or_default())
}

/// Items separated by commas, on indented lines that fit a terminal.
fn wrapped(out: &mut String, items: impl Iterator<Item = String>) {
    const WIDTH: usize = 100;
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => _ = write!(line, ", {item}"),
            None => lines.push(format!("    {item}")),
        }
    }
    out.push_str(&lines.join(",\n"));
    out.push_str(if lines.is_empty() { "" } else { "\n" });
}

fn typed(slot: &Json) -> String {
    let mark = if slot["required"] == true {
        "*"
    } else if slot["one_of"].is_string() {
        "+"
    } else {
        ""
    };
    let (open, close) = if slot["list"] == true { ("[", "]") } else { ("", "") };
    format!("{}{mark}: {open}{}{close}", word(&slot["name"]), word(&slot["kind"]))
}

pub fn text(pack: &Pack) -> String {
    let (all, mut out) = (json(pack), String::new());
    let name = |entry: &Json| style(word(&entry["name"])).cyan();
    let locales: Vec<String> = items(&all["locales"]).map(word).collect();
    _ = writeln!(out, "{}: {} ({})", style(&pack.name).bold(), word(&all["title"]), locales.join(", "));
    _ = writeln!(out, "\n{} (for --mix)", style("Mixes").bold());
    for mix in items(&all["mixes"]) {
        _ = writeln!(out, "  {}: {}", name(mix), items(&mix["intents"]).map(word).collect::<Vec<_>>().join(", "));
    }
    _ = writeln!(out, "\n{} (* is required; of those with +, one in each group is)", style("Tools").bold());
    for tool in items(&all["tools"]) {
        _ = writeln!(out, "  {} ({}) {}", name(tool), word(&tool["kind"]), style(word(&tool["description"])).dim());
        wrapped(&mut out, items(&tool["parameters"]).map(typed));
    }
    _ = writeln!(out, "\n{} (for --data, with the columns that a table needs)", style("Entities").bold());
    for entity in items(&all["entities"]) {
        _ = writeln!(out, "  {}", name(entity));
        wrapped(&mut out, items(&entity["columns"]).map(typed));
    }
    out
}
