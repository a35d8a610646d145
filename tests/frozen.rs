//! Datasets of format 1, stored with replies and scores. Every release must open them whole and score them the same,
//! so nothing under `tests/fixtures/format-1` is ever regenerated.

use serde_json::Value as Json;

use crate::command::{DOMAINS, Scratch};

fn stored(scratch: &Scratch, domain: &str, name: &str) -> Vec<Json> {
    scratch.lines(&format!("{}/tests/fixtures/format-1/{domain}/{name}", env!("CARGO_MANIFEST_DIR")))
}

/// A later release may add fields, and round the last digits otherwise.
fn holds(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        (_, Json::Object(fields)) => fields.iter().all(|(name, field)| holds(&whole[name], field)),
        (Json::Number(a), Json::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-9,
        _ => whole == part,
    }
}

#[test]
fn stored_replies_get_the_same_verdicts_and_scores() {
    for domain in DOMAINS {
        let (scratch, folder) = (Scratch::new(), format!("@repo/tests/fixtures/format-1/{domain}"));
        let check = format!("check {folder}/data --replies {folder}/replies.jsonl --json --details details");
        let scores = scratch.run(&check).ok().json();
        assert!(holds(&scores, &stored(&scratch, domain, "scores.json")[0]), "{domain}: {scores}");
        let (now, then) = (scratch.lines("details"), stored(&scratch, domain, "verdicts.jsonl"));
        assert_eq!(now.len(), then.len());
        now.iter().zip(then).for_each(|(now, then)| assert!(holds(now, &then), "{domain}: {now} was {then}"));
    }
}

#[test]
fn a_stored_dataset_passes_audit_and_its_world_has_the_same_rows() {
    for domain in DOMAINS {
        let (scratch, data) = (Scratch::new(), format!("@repo/tests/fixtures/format-1/{domain}/data"));
        scratch.run(&format!("audit {data}")).ok();
        scratch.run(&format!("export {data} --format states --out states")).ok();
        let states = scratch.lines("states");
        let last = stored(&scratch, domain, "last-state.json").remove(0);
        assert_eq!(states.last().unwrap()["cache"], last["cache"], "{domain}");
    }
}

#[test]
fn a_stored_recipe_and_its_pack_still_generate() {
    for domain in DOMAINS {
        let recipe = format!("@repo/tests/fixtures/format-1/{domain}/data/packs/recipe.toml");
        let scratch = Scratch::new();
        scratch.run(&format!("generate {recipe} --out again")).ok();
        assert_eq!(scratch.lines("again/test.jsonl").len(), stored(&scratch, domain, "data/test.jsonl").len());
    }
}
