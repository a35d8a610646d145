//! The dataset card: a README with the header that Hugging Face's `datasets` reads.

use std::fmt::Write;

use super::job::{Job, RELEASE};
use super::manifest::RECIPE;
use crate::engine::record::Split;

/// Every part writes the same card, so it holds only what follows from the recipe.
pub fn card(job: &Job, parts: Option<u32>, compressed: bool, [held_pools, shared_pools]: [&[String]; 2]) -> String {
    let (recipe, domain) = (&job.recipe, &job.domain.pack.name);
    let locale = serde_json::json!(recipe.locale);
    let (mut files, mut rows) = (String::new(), String::new());
    for split in Split::ALL.into_iter().filter(|split| recipe.size(*split) > 0) {
        let part = parts.map_or_else(String::new, |of| format!("-*-of-{of:05}"));
        let file = format!("{}{part}.jsonl{}", split.name(), if compressed { ".zst" } else { "" });
        _ = writeln!(files, "  - split: {}\n    path: {file}", split.name());
        _ = writeln!(rows, "| {} | {} | `{file}` |", split.name(), recipe.size(split));
    }
    let listed = |pools: &[String]| {
        pools.iter().map(|pool| format!("`{}`", pool.replace(['`', '\n'], " "))).collect::<Vec<_>>().join(", ")
    };
    let entities = format!("the values of {} that calls pass", listed(held_pools));
    let held = [
        (!held_pools.is_empty(), entities.as_str()),
        (recipe.holdout.wording, "sentence frames"),
        (recipe.holdout.shapes, "sequences of moves and tools, from four turns up"),
    ];
    let held: Vec<&str> = held.into_iter().filter_map(|(on, what)| on.then_some(what)).collect();
    let mut holdout = match held.is_empty() {
        true => "Nothing is held out between the splits.".to_owned(),
        false => format!("Held out between the splits, whatever the seed: {}.", held.join("; ")),
    };
    if !shared_pools.is_empty() {
        _ = write!(
            holdout,
            "\nThese pools are too small to divide, so the splits share them: {}.",
            listed(shared_pools)
        );
    }
    holdout += match held_pools.is_empty() {
        true => "\nNo entity is held out, so one call may occur in several splits.",
        false => "\nOther values are shared, so a call with none of those may occur in several splits.",
    };
    holdout += " `turnsmith audit` counts such calls.";
    let parts = parts.map_or_else(String::new, |of| format!(" --parts {of}"));
    let compress = if compressed { " --compress" } else { "" };
    let ([fewest, most], seed) = (recipe.dialogue.turns, recipe.seed);
    format!(
        "---
language:
- {locale}
task_categories:
- text-generation
tags:
- synthetic
- tool-use
- turnsmith
configs:
- config_name: default
  data_files:
{files}---

# Tool-use dialogues: {domain}

Synthetic dialogues of {fewest} to {most} user turns, made by turnsmith {RELEASE} from seed {seed}, without a language model.
Each line is one dialogue. Each turn holds what the user says, the right answer as code (`plan`) and as tool calls
(`calls`), and the cache that results.

| Split | Dialogues | Files |
|---|---|---|
{rows}
{holdout}

## Use it

In this folder:

```sh
turnsmith show . --split {shown}
turnsmith audit .
```

## Rebuild it

`packs/` holds the recipe and all that it reads. With turnsmith {RELEASE}, this gives the same bytes:

```sh
turnsmith generate {RECIPE}{parts}{compress} --out rebuilt
```
",
        shown = Split::ALL.into_iter().rfind(|split| recipe.size(*split) > 0).unwrap_or(Split::Test).name(),
    )
}
