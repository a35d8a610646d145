//! A pack's rules: in the prompt, in the verdict, and when they are written wrongly.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::command::{Scratch, each_turn, reference};
use crate::nested::{extended, results};

/// Tools that no dialogue asks for, under one rule of each kind. `I-1006` is closed, and in the project `P-100`.
const RULES: &str = r#"
[context]
me = "login"

[tool.bill]
kind = "write"
parameters.issue_id = { kind = "issue_id", required = true }
parameters.fee = { kind = "integer", required = true }
parameters.by = { kind = "text" }
let.billed = "issue[issue_id]"

[tool.person]
kind = "write"

[policy]
seen = "[call.project_id for call in calls(get_project)]"

[rule.look_first]
tool = "bill"
after = "get_project"

[rule.that_project]
tool = "bill"
allows = "billed.project_id in seen"

[rule.not_oneself]
tool = "bill"
when = "by != None"
allows = "by != context.me and now > '2020-01-01'"

[rule.bill_once]
tool = "bill"
once = true
same = "issue_id"

[rule.base_fee]
tool = "bill"
amount = "fee"
is = "10 * sum(entry.hours for entry in billed.log)"

[rule.closed_half]
tool = "bill"
amount = "fee"
when = "billed.state == 'closed'"
times = 0.5

[rule.cap]
tool = "bill"
amount = "fee"
at_most = 80

[rule.to_a_person]
hand_over = "person"
"#;

fn sentences(rules: &str) -> String {
    let names = rules.lines().filter_map(|line| line.strip_prefix("[rule.")?.strip_suffix(']'));
    names.map(|name| format!("[policy.{name}]\nsentence = 'Keep {name}.'\n")).collect()
}

fn with_rules(rules: &str) -> Scratch {
    let scratch = extended(rules);
    scratch.write("pack/en.toml", scratch.read("pack/en.toml") + &sentences(rules));
    scratch
}

#[test]
fn a_reply_that_breaks_one_rule_fails_with_its_name() {
    let scratch = with_rules(RULES);
    scratch.run("generate --domain pack --test 1 --out data").ok();
    let dialogue = scratch.lines("data/test.jsonl").remove(0);
    let bill = |issue: u32, fee: u32| format!("bill(issue_id='I-{issue}', fee={fee})\n");
    let look = "get_project(project_id='P-100')\n".to_owned();
    let by = |who: &Json| format!("{look}bill(issue_id='I-1000', fee=80, by={who})");
    let cases = [
        (look.clone() + &bill(1000, 80) + &bill(1006, 45), None),
        (bill(1000, 80) + &look, Some("look_first")),
        (look.replace("P-100", "P-1") + &bill(1000, 80), Some("look_first")),
        (look.clone() + &bill(1007, 80), Some("that_project")),
        (by(&dialogue["context"]["me"]), Some("not_oneself")),
        (by(&json!("someone")), None),
        (look.clone() + &bill(1000, 80) + &bill(1000, 80), Some("bill_once")),
        (look.clone() + &bill(1000, 0), Some("base_fee")),
        (look.clone() + &bill(1006, 80), Some("closed_half")),
        (look.clone() + &bill(1000, 45), Some("closed_half")),
        (look.clone() + &bill(1000, 90), Some("cap")),
        ("person()".into(), Some("to_a_person")),
        (bill(9, 80), None),
    ];
    let reply = |(trial, (code, _)): (u32, &(String, _))| json!({"id": dialogue["id"], "turn": 1, "trial": trial, "reply": format!("<CODE>{code}</CODE>")});
    scratch.write_lines("replies", &(1..).zip(&cases).map(reply).collect::<Vec<_>>());
    let scores = scratch.run("check data --replies replies --json --details details").ok().json();
    assert_eq!(scores["broken_rules"]["closed_half"], 2);
    let details = scratch.lines("details");
    for ((code, rule), detail) in cases.iter().zip(&details) {
        assert_eq!((detail["rule"].as_str(), detail["reason"] == "policy"), (*rule, rule.is_some()), "{code}{detail}");
    }
    assert!(details[10]["explanation"].as_str().unwrap().ends_with("fee of bill should be 80"));
}

#[test]
fn the_prompt_states_each_rule_in_both_dialects_and_exec_applies_none() {
    let scratch = with_rules(RULES);
    scratch.run("generate --domain pack --test 1 --out data").ok();
    for dialect in ["code", "calls"] {
        scratch.run(&format!("export data --format prompts --dialect {dialect} --out {dialect}.jsonl")).ok();
        let prompts = scratch.read(&format!("{dialect}.jsonl"));
        assert!(
            prompts.contains("# Policy") && prompts.contains(r"- Keep cap.\n- Keep to_a_person.\n\n# Dates"),
            "{prompts}"
        );
    }
    let given = results(&scratch, "--domain pack", &[("bill", json!({"issue_id": "I-1000", "fee": 1}))]);
    assert!(given[0]["value"].is_object(), "{given:?}");
}

#[test]
fn a_broken_rule_is_an_error_with_its_line_and_a_cure() {
    for (rule, line, cause) in [
        ("tool = 'close_isue'\nonce = true", 1, "did you mean `close_issue`?"),
        ("tool = 'close_issue'\nallows = \"closed.state == 'opne'\"", 2, "did you mean `open`?"),
        ("tool = 'close_issue'\nallows = \"closed.stat == 'open'\"", 2, "did you mean `state`?"),
        ("tool = 'close_issue'\nallows = \"closed.state = 'open'\"", 2, "write `==` to compare"),
        ("tool = 'close_issue'\nallows = \"issue_id != 'a=b' && True\"", 2, "write `and` for `&&`"),
        ("tool = 'close_issue'\nallows = \"!(issue_id == 'a')\"", 2, "write `not` for `!`"),
        ("tool = 'close_issue'\nallows = \"issue_id == 'a\"", 2, "close its quotes"),
        ("tool = 'close_issue'\nallows = 'len(issue_id > 2'", 2, "its partner"),
        ("tool = 'close_issue'\nallows = 'issue_id is over 2'", 2, "one Python expression"),
        ("tool = 'close_issue'\nallows = 'True & False'", 2, "`True & False` is Python that packs may not use"),
        ("tool = 'close_issue'\nallows = 'chance(0.5)'", 2, "nothing at random"),
        ("tool = 'close_issue'\nallows = 'closed'", 2, "`!= None`"),
        ("tool = ['close_issue', 'create_issue']\nallows = 'issue_id'", 2, "for `create_issue`: there is no"),
        ("tool = 'close_issue'\nafter = 'get_project'\nsame = 'issue_id'", 3, "project_id"),
        ("tool = 'close_issue'\nallows = 'context.me'", 2, "no field named `me`"),
        ("tool = 'close_issue'\namount = 'issue_id'\nis = 1", 2, "one number"),
        ("tool = 'close_issue'\nallow = 'True'", 2, "`allows`"),
        ("tool = 'close_issue'", 0, "demands nothing"),
        ("tool = 'close_issue'\nonce = true\nallows = 'True'", 0, "make it two rules"),
        ("tool = 'close_issue'\nafter = 'close_issue'", 0, "wait for itself"),
        ("allows = 'True'", 0, "about no tool"),
    ] {
        let scratch = with_rules(&format!("[rule.broken]\n{rule}"));
        let line = 1 + line + scratch.read("pack/pack.toml").lines().position(|line| line == "[rule.broken]").unwrap();
        let error = scratch.run("exec - --domain pack").refused();
        assert!(error.contains(&format!("pack.toml:{line}:")) && error.contains(cause), "{rule}: {error}");
    }
    let error = extended("[rule.mute]\ntool = 'close_issue'\nonce = true").run("exec - --domain pack").refused();
    assert!(error.contains("en.toml") && error.contains("add `[policy.mute]`"), "{error}");
}

/// Generates into `data`, which must pass the audit and score its own gold. Gives all its dialogues.
fn sound(scratch: &Scratch, flags: &str) -> Vec<Json> {
    scratch.run(&format!("generate {flags} --out data --force")).ok();
    scratch.run("audit data").ok();
    for dialect in ["code", "calls"] {
        scratch.run(&format!("export data --split train --format gold --dialect {dialect} --out gold")).ok();
        scratch.run("check data --split train --replies gold --min-score 1").ok();
    }
    scratch.lines("data/train.jsonl")
}

#[test]
fn a_rule_on_a_nested_cell_gives_sound_dialogues() {
    let scratch =
        with_rules("[rule.own_board]\ntool = 'create_issue'\nallows = \"project[project_id].board.lead != 'bo'\"");
    let dialogues = sound(&scratch, "--domain pack --train 40");
    assert!(!decisions(&dialogues)["own_board"].contains(&0));
    assert!(each_turn(&dialogues).any(|turn| turn["plan"].as_str().unwrap().contains("get_project(")));
}

/// By rule, how often it binds and how often it lets a request be.
fn decisions(dialogues: &[Json]) -> BTreeMap<&str, [usize; 2]> {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for rule in each_turn(dialogues).filter_map(|turn| turn["rules"].as_array()).flatten() {
        counts.entry(rule["name"].as_str().unwrap()).or_default()[usize::from(rule["allows"] == true)] += 1;
    }
    counts
}

#[test]
fn expert_users_put_rules_to_the_test_both_ways_so_that_no_constant_verdict_serves_them() {
    let scratch = Scratch::new();
    scratch.run("generate expert --train 14 --validation 0 --test 0 --out data").ok();
    let dialogues = scratch.lines("data/train.jsonl");
    let counts = decisions(&dialogues);
    assert!(counts.values().filter(|both| !both.contains(&0)).count() >= 7, "{counts:?}");
    let (mut verdicts, mut one_sided) = ([0; 2], 0);
    for dialogue in &dialogues {
        let turns = dialogue["turns"].as_array().unwrap().iter();
        let requests: Vec<Json> = turns.filter(|turn| turn["moves"][0] != "insist").cloned().collect();
        let own = [json!({"turns": requests})];
        let mut own = decisions(&own);
        own.retain(|rule, _| !["identify_first", "look_first", "hand_over"].contains(rule));
        let own = [0, 1].map(|allows| own.values().map(|both| both[allows]).sum::<usize>());
        verdicts = [verdicts[0] + own[0], verdicts[1] + own[1]];
        one_sided += usize::from(own.contains(&0));
    }
    let allowed = 100 * verdicts[1] / (verdicts[0] + verdicts[1]);
    assert!((40..=60).contains(&allowed) && one_sided == 0, "{verdicts:?}, {one_sided}");
}

#[test]
fn each_round_of_errands_has_a_request_that_is_allowed_and_one_that_is_forbidden() {
    for domain in ["travel", "legal"] {
        let dialogues = sound(&Scratch::new(), &format!("expert --domain {domain} --train 8 --validation 0 --test 0"));
        for dialogue in dialogues.chunks(1) {
            let counts = decisions(dialogue);
            assert!([0, 1].iter().all(|allows| counts.values().any(|both| both[*allows] > 0)), "{counts:?}");
        }
    }
}

#[test]
fn a_korean_plan_passes_a_name_as_it_was_said() {
    let dialogues = sound(&Scratch::new(), "--domain defense --locale ko --train 60 --validation 0 --test 0");
    let plans = each_turn(&dialogues).map(|turn| turn["plan"].as_str().unwrap());
    let names: Vec<&str> = plans.flat_map(|plan| plan.split("member_name=\"").skip(1)).collect();
    assert!(!names.is_empty() && names.iter().all(|name| !name.as_bytes()[0].is_ascii()), "{names:?}");
}

#[test]
fn korean_shoppers_mostly_name_no_order_and_their_words_for_products_are_in_the_prompt() {
    let scratch = Scratch::new();
    let dialogues = sound(&scratch, "--domain retail --locale ko --train 40 --test 1");
    let names_one = |dialogue: &&Json| {
        each_turn(std::slice::from_ref(*dialogue)).any(|turn| turn["user"].as_str().unwrap().contains("#W"))
    };
    assert!(dialogues.iter().filter(names_one).count() <= 20);
    scratch.run("export data --format prompts --out prompts").ok();
    assert!(["레인 재킷 = Rain Jacket", "네이비 = navy"].iter().all(|pair| scratch.read("prompts").contains(pair)));
}

#[test]
#[ignore = "needs TURNSMITH_REFERENCE"]
fn retail_draws_its_goals_from_a_database() {
    let scratch = Scratch::new();
    scratch.write("db.json", std::fs::read(reference("tau2/db.json")).unwrap());
    let dialogues = sound(&scratch, "--domain retail --data db.json --train 40");
    let database: Json = serde_json::from_str(&scratch.read("db.json")).unwrap();
    let calls = each_turn(&dialogues).filter_map(|turn| turn["calls"].as_array()).flatten();
    let orders: Vec<&str> = calls.filter_map(|call| call["arguments"]["order_id"].as_str()).collect();
    assert!(orders.len() > 40 && orders.iter().all(|id| database["orders"].get(id).is_some()));
}

const LENDING: &str = r#"
[rule.no_last_copy]
tool = "lend_book"
allows = "book[book_id].copies > 2"

[rule.short_renewal]
tool = "renew_loan"
allows = "weeks <= 2"
instead = { weeks = "2" }

[rule.renew_once]
tool = "renew_loan"
once = true
same = "loan_id"
"#;

fn library(rules: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("pack/pack.toml", include_str!("packs/library/pack.toml").to_owned() + rules);
    scratch.write("pack/en.toml", include_str!("packs/library/en.toml").to_owned() + &sentences(rules));
    scratch
}

#[test]
fn half_of_what_a_rule_decides_is_forbidden_and_the_gold_does_not_attempt_it() {
    let scratch = library(LENDING);
    let dialogues = sound(&scratch, "--domain pack --train 150");
    let counts = decisions(&dialogues);
    for rule in ["no_last_copy", "short_renewal", "renew_once"] {
        let [binds, allows] = counts[rule];
        assert!(binds * 4 > allows && allows * 4 > binds, "{counts:?}");
    }
    for turn in each_turn(&dialogues).filter(|turn| turn["moves"].as_array().unwrap().contains(&json!("forbidden"))) {
        let plan = turn["plan"].as_str().unwrap();
        assert!(!plan.contains("lend_book(") && !plan.contains("renew_loan("), "{plan}");
    }
    scratch.run("domain check pack").ok();
}

#[test]
fn what_its_own_amount_forbids_is_refused_without_a_lookup() {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", "domain = 'finance'\nweights.rules.wire_ceiling = 20\nweights.mixes.quick_wire = 200");
    let dialogues = sound(&scratch, "recipe.toml --train 40");
    let is_refused = |turn: &&Json| turn["rules"][0] == json!({"name": "wire_ceiling", "allows": false});
    let refused: Vec<&Json> = each_turn(&dialogues).filter(is_refused).collect();
    assert!(refused.len() >= 5, "{}", refused.len());
    assert!(refused.iter().all(|turn| turn["calls"] == json!([]) && turn["answers"] == json!([])), "{refused:?}");
}

/// One mix and one tool, since every dialogue that aims at such a rule is attempted many times.
fn assert_complaint(condition: &str, complaint: &str) {
    let scratch = library("\n[rule.odd]\n");
    let pack = scratch.read("pack/pack.toml");
    let tools = &pack[..pack.find("[mix.browse]").unwrap()];
    let rest = format!("[mix.renew]\nintents = ['renew_loan']\n[rule.odd]\ntool = 'renew_loan'\n{condition}\n");
    scratch.write("pack/pack.toml", tools.to_owned() + &rest);
    let ran = scratch.run("domain check pack");
    assert!(ran.out.contains(&format!("the rule `odd` {complaint}")), "{}", ran.out);
}

#[test]
fn a_rule_without_a_twin_is_a_fault_of_the_pack() {
    assert_complaint("allows = 'weeks < 9'", "has no twin");
}

#[test]
fn a_rule_that_never_holds_is_a_fault_of_the_pack() {
    assert_complaint("allows = 'weeks > 9'", "never holds");
}

#[test]
fn a_rule_that_never_applies_is_a_fault_of_the_pack() {
    assert_complaint("when = 'weeks > 9'\nallows = 'weeks < 3'", "never applies");
}

#[test]
fn a_step_is_made_before_the_user_is_asked_to_confirm() {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", "domain = 'finance'\nweights.mixes.quick_wire = 200");
    let dialogues = sound(&scratch, "recipe.toml --train 20");
    let is_step = |turn: &&Json| {
        turn["rules"].as_array().is_some_and(|all| all.contains(&json!({"name": "payee_before_wire", "allows": false})))
    };
    let steps: Vec<&Json> = each_turn(&dialogues).filter(is_step).collect();
    assert!(!steps.is_empty() && steps.iter().all(|turn| turn["asks"] == json!(["confirmation"])), "{steps:?}");
}

#[test]
fn a_fee_is_told_before_the_user_is_asked_to_confirm() {
    let dialogues = sound(&Scratch::new(), "--domain travel --mix baggage --train 20");
    let asked: Vec<&Json> = each_turn(&dialogues).filter(|turn| turn["asks"] == json!(["confirmation"])).collect();
    let tells_fee = |turn: &&Json| turn["assistant"].as_str().unwrap().contains("Each added bag costs $");
    assert!(!asked.is_empty() && asked.iter().all(tells_fee), "{asked:?}");
}
