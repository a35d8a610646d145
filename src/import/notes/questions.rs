//! What a note could settle, and the first `notes.toml`, which asks for that in comments.

use indexmap::IndexMap;
use serde_json::json;

use super::Section;
use crate::import::document::{Document, Entry};
use crate::import::lexicon::{LEXICON, Language};
use crate::import::parameters::Parameter;
use crate::import::{Plan, Tool};

/// How many questions a section opens with. Those that keep a tool out of the dialogues come first.
const BLOCKING: usize = 60;
const OTHERS: usize = 8;

/// A note that is missing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Question {
    pub section: Section,
    pub key: String,
}

impl Question {
    /// A name such as `type` means something else in each record.
    pub fn of_value(tool: &Tool, parameter: &Parameter) -> Self {
        let (name, noun) = (parameter.name(), tool.purpose.noun().replace(' ', "_"));
        let key = match LEXICON.labels.generic.matches(&parameter.label) {
            true => format!("{}.{name}", if noun.is_empty() { tool.name() } else { &noun }),
            false => name.to_owned(),
        };
        Self { section: Section::Values, key }
    }

    pub fn of_tool(section: Section, tool: &Tool) -> Self {
        Self { section, key: tool.name().to_owned() }
    }

    /// The note as it would be written, with its value left open.
    pub fn line(&self) -> String {
        let blank = match self.section {
            Section::Values => json!(["…", "…"]),
            Section::Effects => json!("writes"),
            Section::Links => json!("TOOL.FIELD"),
            Section::Results => json!({"FIELD": "…"}),
            _ => json!("…"),
        };
        let mut line = Document::default();
        line.keys(&Entry::default().with(&self.key, blank));
        line.0.trim_end().to_owned()
    }
}

/// Each question with the tools that it is about, and whether it keeps them from being asked for.
pub fn of<'p>(plans: &'p [Plan], never_given: impl Fn(usize) -> bool) -> IndexMap<Question, (bool, Vec<&'p str>)> {
    let mut all: IndexMap<Question, (bool, Vec<&str>)> = IndexMap::new();
    for plan in plans {
        let (tool, purpose) = (plan.tool, &plan.tool.purpose);
        let unknown =
            plan.parameters.iter().filter(|known| known.lacks_values).map(|known| Question::of_value(tool, known));
        let loose = plan.parameters.iter().filter(|known| known.is_certain() && known.key().is_some_and(&never_given));
        let loose = loose.map(|known| Question { section: Section::Links, ..Question::of_value(tool, known) });
        let doubts = [
            (Section::Ask, plan.request.from_name && tool.asked.is_empty()),
            (Section::Effects, purpose.is_a_guess),
            (Section::Results, !purpose.writes && tool.definition.output.is_none()),
        ];
        let doubts =
            doubts.into_iter().filter(|(_, holds)| *holds).map(|(section, _)| Question::of_tool(section, tool));
        let blocking = plan.needs.iter().cloned().map(|question| (question, true));
        for (question, blocks) in blocking.chain(unknown.chain(loose).chain(doubts).map(|question| (question, false))) {
            let (is_blocking, tools) = all.entry(question).or_default();
            *is_blocking |= blocks;
            tools.extend((tools.last() != Some(&tool.name())).then(|| tool.name()));
        }
    }
    all.sort_by_key(|_, (blocks, tools)| (!*blocks, std::cmp::Reverse(tools.len())));
    all
}

pub fn starter(questions: &IndexMap<Question, (bool, Vec<&str>)>, language: &Language) -> String {
    let mut out = Document::default();
    out.comment(&language.phrases.one("notes_header", &[]));
    for section in <Section as strum::VariantArray>::VARIANTS {
        out.table(&[section.as_ref()], &Entry::default());
        out.comment(&language.phrases.one(&format!("notes_{}", section.as_ref()), &[]));
        let own = questions.iter().filter(|(question, _)| question.section == *section).enumerate();
        for (_, (question, (blocks, tools))) in
            own.take_while(|(place, (_, (blocks, _)))| *place < if *blocks { BLOCKING } else { OTHERS })
        {
            let more = if tools.len() > 3 { ", …" } else { "" };
            let tools = format!("{}{more}", tools[..tools.len().min(3)].join(", "));
            let remark = match (*blocks, tools == question.key) {
                (true, _) => format!("  # {}", language.phrases.one("notes_needed", &[("tools", &tools)])),
                (false, true) => String::new(),
                (false, false) => format!("  # {tools}"),
            };
            out.comment(&format!("{}{remark}", question.line()).replace('\n', " "));
        }
    }
    out.0
}
