//! The dataset card of a folder for TRL: its columns, what went into it, and settings that train on all of it.

use std::fmt::Write;

use indicatif::HumanCount;

use super::{Lengths, Portion, Shape};
use crate::engine::record::Split;
use crate::eval::chat::Dialect;

pub struct Card<'c> {
    pub files: &'c [(Split, String)],
    pub shape: &'c Shape,
    pub has_pairs: bool,
    pub lengths: &'c Lengths,
    pub listed: &'c [Listed],
    /// `None` where rows are in the order of their dialogues.
    pub seed: Option<u64>,
}

/// What one dataset gave to one split.
pub struct Listed {
    pub split: Split,
    /// The folder's name.
    pub name: String,
    /// Its domain, locale and seed. Others' files have none.
    pub recipe: Option<(String, String, u64)>,
    pub portion: Portion,
}

const MESSAGES: &str = "list:\n    - name: role\n      dtype: string\n    - name: content\n      dtype: string";

/// A name in a table's cell, where nothing in it is markup.
fn cell(name: &str) -> String {
    format!("`{}`", name.replace(|letter: char| letter.is_control() || "`|".contains(letter), "?"))
}

impl Card<'_> {
    pub fn text(&self) -> String {
        let mut files = String::new();
        for (split, file) in self.files {
            _ = writeln!(files, "  - split: {}\n    path: {file}", split.name());
        }
        let (features, row, sources, training) = (self.features(), self.row(), self.sources(), self.training());
        let lengths = self.lengths.summary(self.shape.unit()).unwrap_or_default();
        format!(
            "---\ntags:\n- synthetic\n- tool-use\n- turnsmith\nconfigs:\n- config_name: default\n  data_files:\n{files}\
             dataset_info:\n  features:\n{features}---\n\n# Training rows from turnsmith\n\nA row is {row}.\n\n{lengths}\n\n\
             ## What went in\n\n{sources}\n## Training\n\n{training}"
        )
    }

    /// They are declared, since `datasets` would otherwise guess them from the first rows.
    fn features(&self) -> String {
        let (is_code, text) = (self.shape.dialect == Dialect::Code, "dtype: string");
        let lists: &[&str] = match (self.has_pairs, is_code) {
            (true, _) => &["prompt", "chosen", "rejected"],
            (false, true) => &["prompt", "completion"],
            (false, false) => &["messages"],
        };
        let mut all = vec![("id", text), ("turn", "dtype: int64")];
        all.extend(lists.iter().map(|name| (*name, if is_code { MESSAGES } else { "list: json" })));
        all.extend((!is_code).then_some(("tools", text)));
        all.extend([("reason", text), ("explanation", text)].into_iter().filter(|_| self.has_pairs));
        all.iter().map(|(name, kind)| format!("  - name: {name}\n    {kind}\n")).collect()
    }

    fn row(&self) -> &'static str {
        match (self.has_pairs, self.shape.dialect) {
            (true, _) => {
                "one user turn: its `prompt`, the right reply as `chosen`, and as `rejected` a near miss that fails with \
                 `reason`"
            }
            (false, Dialect::Code) => "one user turn: its `prompt`, and the right code as its `completion`",
            (false, Dialect::Calls) => {
                "one visit, or a part of a long one: its `messages`, with the right tool calls, and its `tools` as a JSON \
                 string"
            }
        }
    }

    fn sources(&self) -> String {
        let mut table = String::from(
            "| Split | Dataset | Domain | Locale | Seed | Rows | Out of | Share |\n|---|---|---|---|---|---|---|---|\n",
        );
        for Listed { split, name, recipe, portion } in self.listed {
            let recipe =
                recipe.as_ref().map(|(domain, locale, seed)| format!("{} | {} | {seed}", cell(domain), cell(locale)));
            _ = writeln!(
                table,
                "| {} | {} | {} | {} | {} | {:.1}% |",
                split.name(),
                cell(name),
                recipe.as_deref().unwrap_or(" | | "),
                HumanCount(portion.taken),
                HumanCount(portion.made),
                100.0 * portion.share
            );
        }
        table.extend(self.seed.map(|seed| format!("\nThe rows are shuffled with seed {seed}.\n")));
        table
    }

    fn training(&self) -> String {
        let (method, loss) = match (self.has_pairs, self.shape.dialect) {
            (true, _) => ("DPO", ""),
            (false, Dialect::Code) => ("SFT", ", completion_only_loss=True"),
            (false, Dialect::Calls) => ("SFT", ", assistant_only_loss=True"),
        };
        let split = self.files.first().map_or("train", |(split, _)| split.name());
        let mut text = format!(
            "Run this in the folder, with your model's name or folder as `MODEL`.\n\n```python\n\
             from datasets import load_dataset\nfrom trl import {method}Config, {method}Trainer\n\n\
             rows = load_dataset(\".\", split=\"{split}\")\nsettings = {method}Config(max_length=None{loss})\n\
             {method}Trainer(MODEL, args=settings, train_dataset=rows).train()\n```\n\n\
             `max_length=None` cuts nothing. TRL's default of 1,024 tokens would cut off the replies.\n\
             On a machine without a GPU, add `use_cpu=True, bf16=False` to the settings.\n"
        );
        if !self.has_pairs {
            text.push_str("The loss is on the assistant's messages alone.\n");
        }
        if self.shape.dialect == Dialect::Calls {
            text.push_str(
                "The model's chat template must show tools and calls. If it does not, give it one that does.\n",
            );
        }
        text
    }
}
