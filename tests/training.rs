//! Lean rows, lengths in tokens, blends and preference pairs. tests/python has TRL train on them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use crate::command::{DOMAINS, Scratch, each_turn};

/// It shows every part of a row once, with a word for each mark.
const TEMPLATE: &str = "{{ bos_token }} {% for tool in tools or [] %}{{ tool | tojson }} {% endfor %}\
    {% for message in messages %}{{ message.role }} {% generation %}{{ message.content.strip() }} \
    {% for call in message.tool_calls %}{{ call.function | tojson }} {% endfor %}{% endgeneration %}{% endfor %}";

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A message or the tools, which a row may hold as JSON text.
pub fn parsed(json: &Json) -> Json {
    json.as_str().map_or_else(|| json.clone(), |text| serde_json::from_str(text).unwrap())
}

fn generated(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("generate {flags} --out data")).ok();
    scratch
}

/// A model whose tokens are the runs between spaces.
fn add_model(scratch: &Scratch, template: &str) {
    let tokenizer = json!({
        "version": "1.0", "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
        "padding": null, "added_tokens": [], "normalizer": null, "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": null, "decoder": null, "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
    });
    scratch.write("model/tokenizer.json", tokenizer.to_string());
    let config = json!({"bos_token": {"content": "one two"}, "chat_template": template});
    scratch.write("model/tokenizer_config.json", config.to_string());
}

/// The tokens of a row of calls under [`TEMPLATE`].
fn words(row: &Json) -> usize {
    fn of_json(json: &Json) -> usize {
        match json {
            Json::Array(items) => items.iter().map(of_json).sum::<usize>().max(1),
            Json::Object(fields) => fields.values().map(|field| 1 + of_json(field)).sum::<usize>().max(1),
            _ => json.to_string().split_whitespace().count(),
        }
    }
    let of_message = |message: Json| {
        let calls = items(&message["tool_calls"]).iter().map(|call| of_json(&call["function"]));
        1 + message["content"].as_str().unwrap().split_whitespace().count() + calls.sum::<usize>()
    };
    2 + of_json(&parsed(&row["tools"])) + items(&row["messages"]).iter().map(parsed).map(of_message).sum::<usize>()
}

/// Holds each call in `messages` to the tools that its row offers. Returns the names that were called.
pub fn called_as_offered(messages: &Json, tools: &Json) -> BTreeSet<String> {
    let (tools, mut called) = (parsed(tools), BTreeSet::new());
    for message in items(messages).iter().map(parsed) {
        for call in items(&message["tool_calls"]).iter().map(|call| &call["function"]) {
            let tool = items(&tools).iter().map(|tool| &tool["function"]).find(|tool| tool["name"] == call["name"]);
            let properties = &tool.unwrap_or_else(|| panic!("{call} is not offered"))["parameters"]["properties"];
            let arguments = parsed(&call["arguments"]);
            assert!(arguments.as_object().unwrap().keys().all(|name| properties.get(name).is_some()), "{call}");
            called.insert(call["name"].as_str().unwrap().to_owned());
        }
    }
    called
}

#[test]
fn a_lean_row_offers_all_that_it_uses_among_tools_that_it_does_not() {
    for domain in DOMAINS {
        let scratch = generated(&format!("--domain {domain} --test 12"));
        scratch.run("export data --format trl --dialect calls --split test --out lean").ok();
        scratch.run("export data --format trl --dialect calls --split test --all-tools --out whole").ok();
        assert!(scratch.read("lean").len() < scratch.read("whole").len(), "{domain}");
        let own = |name: &str| !["sort_results", "get_results_from_cache"].contains(&name);
        for (lean, whole) in scratch.lines("lean").iter().zip(scratch.lines("whole")) {
            let messages = |row: &Json| items(&row["messages"]).iter().skip(1).map(parsed).collect::<Vec<_>>();
            for (lean, whole) in messages(lean).iter().zip(messages(&whole)) {
                if lean["role"] == "tool" {
                    let [lean, whole] = [lean, &whole]
                        .map(|message| serde_json::from_str::<Json>(message["content"].as_str().unwrap()));
                    let [lean, whole] = [lean, whole].map(Result::unwrap_or_default);
                    assert_eq!(items(&lean["rows"]).len(), items(&whole["rows"]).len());
                    for (lean, whole) in items(&lean["rows"]).iter().zip(items(&whole["rows"])) {
                        let is_idle = |name: &str, cell: &Json| cell.is_boolean() || name.contains("itude");
                        assert!(
                            whole
                                .as_object()
                                .unwrap()
                                .iter()
                                .all(|(name, cell)| lean[name] == *cell || is_idle(name, cell))
                        );
                    }
                } else {
                    assert_eq!(*lean, whole);
                }
            }
            let called = called_as_offered(&lean["messages"], &lean["tools"]);
            let is_spare =
                |tool: &Json| tool["function"]["name"].as_str().is_some_and(|n| own(n) && !called.contains(n));
            let has_spare = |row: &Json| items(&parsed(&row["tools"])).iter().any(is_spare);
            assert_eq!(has_spare(lean), has_spare(&whole), "{}", lean["id"]);
        }
    }
}

#[test]
fn a_lean_listing_has_each_parameter_that_the_code_passes() {
    let scratch = generated("--test 27");
    scratch.run("export data --format trl --split test --out rows").ok();
    for (row, turn) in scratch.lines("rows").iter().zip(each_turn(&scratch.lines("data/test.jsonl"))) {
        let system = row["prompt"][0]["content"].as_str().unwrap();
        for call in items(&turn["calls"]).iter().chain(items(&turn["pending"])) {
            assert!(system.contains(&format!("## {}\n", call["name"].as_str().unwrap())), "{call}");
            assert!(call["arguments"].as_object().unwrap().keys().all(|name| system.contains(&format!("- {name} ("))));
        }
    }
}

#[test]
fn varied_keys_change_nothing_else_and_the_code_reads_those_that_its_prompt_shows() {
    let scratch = generated("--domain finance --test 12");
    scratch.run("export data --format trl --split test --out plain").ok();
    scratch.run("export data --format trl --split test --vary-keys --out varied").ok();
    let words = |row: &Json| -> Vec<String> {
        let text = row.to_string().replace("\\n", " ");
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(String::from).collect()
    };
    let mut changed = BTreeSet::new();
    for (plain, varied) in scratch.lines("plain").iter().zip(scratch.lines("varied")) {
        let [shown, code] = [&varied["prompt"][1], &varied["completion"][0]].map(|it| it["content"].as_str().unwrap());
        for read in code.split("get_results_from_cache(key=\"").skip(1) {
            assert!(shown.contains(&format!("- {} = ", read.split('"').next().unwrap())), "{shown}\n{code}");
        }
        let swaps: BTreeSet<_> = words(plain).into_iter().zip(words(&varied)).filter(|(a, b)| a != b).collect();
        let (keys, others): (BTreeSet<_>, BTreeSet<_>) = swaps.iter().cloned().unzip();
        assert!(keys.len() == swaps.len() && others.len() == swaps.len(), "{swaps:?}");
        assert!(others.iter().all(|other| shown.contains(&format!("- {other} = "))), "{swaps:?}");
        changed.insert(!swaps.is_empty());
    }
    assert_eq!(changed.len(), 2);
    for flags in ["--format trl --dialect calls", "--format preference"] {
        assert!(scratch.run(&format!("export data {flags} --vary-keys --out no")).refused().contains("code dialect"));
    }
}

#[test]
fn no_row_is_over_the_cap_in_the_models_own_template_and_a_long_visit_goes_on_in_another() {
    let scratch = generated("--test 18 --turns 6..10");
    add_model(&scratch, TEMPLATE);
    let export = |flags: &str| {
        let report = scratch.run(&format!("export data --format trl --dialect calls --split test {flags} --out rows"));
        (report.ok().err.replace(',', ""), scratch.lines("rows"))
    };
    let (report, whole) = export("--tokenizer model");
    let mut lengths: Vec<usize> = whole.iter().map(words).collect();
    lengths.sort_unstable();
    let total: usize = lengths.iter().sum();
    assert!(report.contains(&format!("longest {}.\nTokens in all: {total} ", lengths[lengths.len() - 1])), "{report}");
    let cap = lengths[lengths.len() / 2];
    let (report, rows) = export(&format!("--tokenizer model/tokenizer.json --max-tokens {cap}"));
    assert!(rows.len() > whole.len() && rows.iter().all(|row| words(row) <= cap));
    let turns = |rows: &[Json]| {
        rows.iter().flat_map(|row| items(&row["messages"])).filter(|message| parsed(message)["role"] == "user").count()
    };
    let left_out = report.split("--max-tokens: ").nth(1).map_or(0, |count| count.trim().parse().unwrap());
    assert!(turns(&rows) + left_out == turns(&whole) && left_out * 10 < turns(&whole), "{report}");
    rows.iter().for_each(|row| _ = called_as_offered(&row["messages"], &row["tools"]));
}

#[test]
fn the_share_that_carries_loss_is_the_completions() {
    let scratch = generated("--test 6");
    add_model(&scratch, TEMPLATE);
    let report = scratch.run("export data --format trl --tokenizer model --out trl").ok().err;
    let count = |list: &Json| -> usize {
        items(list).iter().map(|message| 1 + message["content"].as_str().unwrap().split_whitespace().count()).sum()
    };
    let rows = scratch.lines("trl/test.jsonl");
    let taught: usize = rows.iter().map(|row| count(&row["completion"])).sum();
    let all = taught + rows.iter().map(|row| 2 + count(&row["prompt"])).sum::<usize>();
    let share = format!("of which {:.1}% carry loss", 100.0 * taught as f64 / all as f64);
    let card = scratch.read("trl/README.md");
    assert!(report.contains(&share) && card.contains(&share), "{share}: {report}");
    assert!(card.contains("SFTConfig(max_length=None, completion_only_loss=True)"));
}

#[test]
fn a_tokenizer_or_template_that_will_not_do_is_refused_with_the_cause() {
    let scratch = generated("--test 2");
    add_model(&scratch, "{% for message in messages %}{{ message.content }}{% endfor %}");
    scratch.write("plain.jinja", "{% for message in messages %}{{ message.content }}{% endfor %}");
    scratch.write("broken.jinja", "{% for %}");
    scratch.write("strict.jinja", "{{ raise_exception('No tools here') }}");
    scratch.write("notes.txt", "Buy milk");
    let export = |flags: &str| scratch.run(&format!("export data --format trl --dialect calls {flags} --out trl"));
    assert!(export("--tokenizer model").ok().err.contains("--chat-template"));
    for (flags, cause) in [
        ("--max-tokens 9", "--tokenizer"),
        ("--tokenizer data", "no such file"),
        ("--tokenizer model/tokenizer_config.json", "not a tokenizer"),
        ("--tokenizer model --max-tokens 9", "no row fits in 9 tokens"),
        ("--tokenizer model --chat-template plain.jinja", "does not show tools"),
        ("--tokenizer model --chat-template broken.jinja", "cannot be read"),
        ("--tokenizer model --chat-template strict.jinja", "No tools here"),
        ("--tokenizer model --chat-template notes.txt", "not a chat template"),
    ] {
        assert!(export(flags).refused().contains(cause), "{flags}");
    }
    let over_input =
        "export data --format trl --split test --tokenizer model --force --out model/tokenizer_config.json";
    assert!(scratch.run(over_input).refused().contains("input"));
}

#[test]
fn a_blend_has_its_shares_throughout_repeats_no_row_and_follows_its_seed() {
    let scratch = generated("--train 24 --test 3");
    scratch.run("generate --domain finance --locale ko --train 24 --out k=o").ok();
    let export = |what: &str| {
        let report = scratch.run(&format!("export {what} --format trl --bare --split train --out rows")).ok().err;
        (scratch.read("rows").lines().map(str::to_owned).collect::<Vec<_>>(), report)
    };
    let (travel, finance) = (export("data").0, export("k=o").0);
    let sorted = |rows: &[String]| rows.iter().cloned().collect::<BTreeSet<_>>();
    let (all, both) = (export("data k=o").0, [&travel[..], &finance[..]].concat());
    assert!(all.len() == both.len() && all != both && sorted(&all) == sorted(&both));
    assert!(export("data k=o --seed 0").0 == all && export("data k=o --seed 1").0 != all);

    let (rows, report) = export("data=3 k=o=1");
    let fewer = (travel.len() as f64 / 3.0).round() as usize;
    assert!(rows.len() == travel.len() + fewer && sorted(&rows).len() == rows.len());
    assert!(report.contains(&format!("{fewer} of {} from k=o (finance, ko, seed 0)", finance.len())), "{report}");
    let late = rows[rows.len() / 2..].iter().filter(|row| finance.contains(row)).count();
    assert!((fewer / 4..=fewer * 3 / 4).contains(&late), "{late} of {fewer}");
    for same in ["data=0.75 k=o=0.25", "data=75% k=o", "data=3 k=o"] {
        assert!(export(same).0 == rows, "{same}");
    }

    scratch.run("export data=3 k=o=1 --format trl --bare --out trl").ok();
    assert!(scratch.read("trl/train.jsonl").lines().eq(&rows) && scratch.files("trl").len() == 3);
    let card = scratch.read("trl/README.md");
    assert!(
        card.contains(&format!("| train | `k=o` | `finance` | `ko` | 0 | {fewer} | {} |", finance.len())),
        "{card}"
    );
    for (what, cause) in [
        ("data=0 k=o --format trl", "over 0"),
        ("data=lots k=o --format trl", "over 0"),
        ("data ./data --format trl", "same dialogues"),
        ("data k=o --format gold", "a blend goes only"),
        ("data k=o --format trl --split test", "test"),
    ] {
        assert!(scratch.run(&format!("export {what} --out other")).refused().contains(cause), "{what}");
    }
}

/// Has `check` judge both sides of each pair. Returns how often each reason was given.
pub fn checked_pairs(scratch: &Scratch, dialect: &str) -> BTreeMap<String, usize> {
    scratch.run(&format!("export data --format preference --dialect {dialect} --split test --out pairs")).ok();
    let (pairs, mut reasons) = (scratch.lines("pairs"), BTreeMap::new());
    assert!(pairs.len() * 3 >= each_turn(&scratch.lines("data/test.jsonl")).count() * 2);
    for side in ["chosen", "rejected"] {
        let reply = |pair: &Json| match dialect {
            "code" => pair[side][0]["content"].clone(),
            _ => items(&pair[side]).iter().map(parsed).collect(),
        };
        let line = |pair: &Json| json!({"id": pair["id"], "turn": pair["turn"], "reply": reply(pair)});
        scratch.write_lines("replies", &pairs.iter().map(line).collect::<Vec<_>>());
        scratch.run("check data --replies replies --details details").ok();
        let details = scratch.lines("details");
        for pair in &pairs {
            let verdict = details.iter().find(|one| one["id"] == pair["id"] && one["turn"] == pair["turn"]).unwrap();
            assert_eq!(verdict["reason"], if side == "chosen" { Json::Null } else { pair["reason"].clone() }, "{pair}");
            if dialect == "calls" {
                called_as_offered(&pair[side], &pair["tools"]);
            }
        }
    }
    pairs.iter().for_each(|pair| *reasons.entry(pair["reason"].as_str().unwrap().to_owned()).or_default() += 1);
    reasons
}

#[test]
fn the_checker_passes_each_chosen_reply_and_fails_each_rejected_one_for_its_reason() {
    for dialect in ["code", "calls"] {
        let mut reasons = BTreeSet::new();
        for domain in ["travel", "finance --locale ko"] {
            reasons.extend(checked_pairs(&generated(&format!("--domain {domain} --test 24")), dialect).into_keys());
        }
        for reason in ["wrong_argument", "missing_argument", "extra_argument", "should_ask", "unwanted_write"] {
            assert!(reasons.contains(reason), "{dialect}: {reasons:?}");
        }
    }
}

#[test]
fn one_step_pairs_are_the_first_messages_that_differ() {
    let scratch = generated("--domain finance --test 12");
    let export = |flags: &str| {
        scratch.run(&format!("export data --format preference --dialect calls --split test {flags} --out pairs")).ok();
        scratch.lines("pairs")
    };
    for (whole, step) in export("").iter().zip(export("--one-step")) {
        assert_ne!(step["chosen"], step["rejected"]);
        for side in ["chosen", "rejected"] {
            let [whole, short] = [whole, &step].map(|pair| [items(&pair["prompt"]), items(&pair[side])].concat());
            assert!(
                whole.starts_with(&short) && matches!(items(&step[side]), [one] if parsed(one)["role"] == "assistant")
            );
        }
    }
}
