//! The review of conversations in people's own words, sound and with one fault planted.

use serde_json::{Value as Json, json};

use crate::command::{Scratch, reference};

fn tool(line: &str) -> Json {
    let [name, description, ref listed @ ..] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
    let mut parameters = json!({"type": "object", "properties": {}, "required": []});
    for parameter in listed.iter().flat_map(|listed| listed.split("; ")) {
        let [marked, kind, about] = parameter.splitn(3, ':').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let name = marked.trim_start_matches('*');
        parameters["properties"][name] = match kind {
            "date" => json!({"type": "string", "format": "date", "description": about}),
            _ if kind.contains('/') => {
                json!({"type": "string", "enum": kind.split('/').collect::<Vec<_>>(), "description": about})
            }
            _ => json!({"type": kind, "description": about}),
        };
        parameters["required"].as_array_mut().unwrap().extend((name != marked).then(|| name.into()));
    }
    json!({"name": name, "description": description, "parameters": parameters})
}

fn tools_in(text: &str) -> Vec<Json> {
    text.lines().filter_map(|line| line.strip_prefix("T ")).map(tool).collect()
}

fn conversation(script: &str, common: &[Json]) -> Json {
    let (mut messages, mut think) = (vec![json!({"role": "system", "content": "오늘은 2026년 5월 13일입니다."})], "");
    for (mark, text) in script.lines().filter_map(|line| line.split_once(' ')) {
        match (mark, text.split_once(' ')) {
            ("T", _) => {}
            ("K", _) => think = text,
            ("C", Some((name, arguments))) => {
                let calls = json!([{"function": {"name": name, "arguments": arguments}}]);
                messages
                    .push(json!({"role": "assistant", "reasoning": std::mem::take(&mut think), "tool_calls": calls}));
            }
            ("U", _) => messages.push(json!({"role": "user", "content": text})),
            ("R", _) => messages.push(json!({"role": "tool", "content": text})),
            _ => messages.push(json!({"role": "assistant", "content": text})),
        }
    }
    let own = tools_in(script);
    json!({"messages": messages, "tools": if own.is_empty() { common } else { &own }})
}

#[test]
fn each_planted_fault_is_found_and_no_sound_conversation_has_a_finding() {
    let scratch = Scratch::new();
    let text = scratch.read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/free-form.txt"));
    let (blocks, heads): (Vec<&str>, Vec<&str>) =
        text.split("\n\n").partition(|block| block.contains("\nA ") || block.contains("\nC "));
    let tools = tools_in(&heads.join("\n"));
    let mut cases: Vec<(String, Option<&str>)> = Vec::new();
    for block in blocks {
        let mut parts = block.trim_end_matches('\n').split("\n! ");
        let sound = parts.next().unwrap();
        cases.push((sound.into(), None));
        for (rule, edit) in parts.map(|fault| fault.split_once(' ').unwrap()) {
            let (old, new) = edit.split_once(" =>").unwrap();
            cases.push((sound.replace(&old.replace('¶', "\n"), new.trim_start()), Some(rule)));
        }
    }
    scratch.write_lines("all.jsonl", &cases.iter().map(|(script, _)| conversation(script, &tools)).collect::<Vec<_>>());
    let result = scratch.run("review all.jsonl --layout chat --locale ko --json").json();
    let miss = |((script, rule), number): (&(String, Option<&str>), usize)| {
        let all = result["findings"].as_array().unwrap().iter();
        let found: Vec<&Json> = all.filter(|finding| finding["query_id"] == format!("line-{number}")).collect();
        let is_right = rule.map_or(found.is_empty(), |rule| found.iter().any(|finding| finding["rule"] == rule));
        (!is_right).then(|| format!("{rule:?}\n{script}\n{}\n", json!(found)))
    };
    let misses: Vec<String> = cases.iter().zip(1..).filter_map(miss).collect();
    assert!(misses.is_empty() && cases.len() > 100, "{} of {}\n{}", misses.len(), cases.len(), misses.join("\n"));
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn the_known_faulty_records_get_a_finding_and_the_sound_ones_none() {
    let scratch = Scratch::new();
    let labels: Json =
        serde_json::from_slice(&std::fs::read(reference("faults/paired/expected.json")).unwrap()).unwrap();
    let result = scratch.run("review @reference/faults/paired --json").json();
    for (id, label) in labels.as_object().unwrap() {
        let found = result["findings"].as_array().unwrap().iter().any(|finding| finding["query_id"] == *id);
        assert_eq!(found, label == "faulty", "{id}: {result:#}");
    }
}
