//! A BFCL question file, with its answers in `possible_answer/` beside it. Both are JSON Lines.

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::matcher::{Accept, Expected, Signature};
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::base::value::{Text, Value};

pub(super) const FILE_LIMIT: u64 = 256 << 20;
/// The folder of answer files.
pub const ANSWERS: &str = "possible_answer";

pub struct Bfcl {
    questions: Source,
    /// The category in the file's name, for ids that hold none.
    category: Text,
    /// Categories that only ask whether there is a call have no answer file, so its absence is an error only in use.
    answers: Result<(Source, FxHashMap<Text, Range<usize>>)>,
}

/// One question, which is a dialogue of one turn.
pub struct Item<'a> {
    pub id: Text,
    pub category: Text,
    pub tools: Vec<Signature>,
    pub due: Due,
    /// The JSON of the whole line, for what scoring does not read.
    line: &'a str,
}

pub enum Due {
    /// These calls, which may be none.
    Calls(Vec<Expected>),
    AnyCall,
}

/// What a model is shown.
#[derive(Deserialize)]
pub struct Prompt {
    /// Turns of messages. There is one turn.
    #[serde(default)]
    question: Vec<Vec<Message>>,
    /// The tools, with BFCL's type names.
    #[serde(default)]
    pub function: Vec<Value>,
}

#[derive(Deserialize)]
pub struct Message {
    pub role: Text,
    pub content: Value,
}

impl Prompt {
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.question.iter().flatten()
    }
}

impl Item<'_> {
    pub fn prompt(&self) -> Result<Prompt> {
        Ok(serde_json::from_str(self.line)?)
    }
}

#[derive(Deserialize)]
struct QuestionLine<'a> {
    id: Text,
    #[serde(borrow)]
    question: Vec<&'a RawValue>,
    function: Option<Vec<Signature>>,
}

#[derive(Deserialize)]
struct AnswerLine {
    ground_truth: Vec<IndexMap<Text, IndexMap<Text, Vec<Value>>>>,
}

impl Bfcl {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let error =
                Error::new("this is a folder").cure("name one question file, such as BFCL_v4_simple_python.json");
            return Err(error.at(Place::file(path)));
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let category =
            name.strip_prefix("BFCL_").and_then(|rest| rest.split_once('_')).map_or(&*name, |(_, rest)| rest);
        let questions = Source::read(path, FILE_LIMIT)?;
        if name.starts_with("BFCL_") {
            refuse_unscorable(category).map_err(|error| error.at(Place::file(path)))?;
        }
        let answers = path.with_file_name(ANSWERS).join(path.file_name().unwrap_or_default());
        Ok(Self { questions, category: category.into(), answers: index_answers(&answers) })
    }

    /// Where each question lies, for [`Self::item`].
    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        lines(&self.questions)
    }

    pub fn item(&self, span: Range<usize>) -> Result<Item<'_>> {
        let placed = |error: Error| error.at(self.questions.place(span.clone()));
        let line: QuestionLine = parse(&self.questions, span.clone(), "question")?;
        let numbered = line.id.match_indices('_').find(|(at, _)| line.id[at + 1..].starts_with(char::is_numeric));
        let category = match numbered.map(|(at, _)| &line.id[..at]) {
            Some(category) if !self.category.contains("relevance") => category,
            _ => &self.category,
        };
        refuse_unscorable(category).map_err(placed)?;
        let (Some(tools), 0 | 1) = (line.function, line.question.len()) else {
            return Err(placed(unscorable("this question", SIMULATED)));
        };
        let due = match category {
            _ if category.contains("irrelevance") => Due::Calls(Vec::new()),
            _ if category.contains("relevance") => Due::AnyCall,
            _ => {
                let mut calls = self.answer(&line.id).map_err(placed)?;
                // There BFCL goes by the tool's name, and a few of its answers spell that differently.
                if let ([call], [tool, ..], true) = (&mut calls[..], &tools[..], category.contains("simple")) {
                    call.name.clone_from(&tool.name);
                }
                Due::Calls(calls)
            }
        };
        Ok(Item { category: category.into(), id: line.id, tools, due, line: &self.questions.text[span] })
    }

    fn answer(&self, id: &str) -> Result<Vec<Expected>> {
        let (answers, index) = self.answers.as_ref().map_err(Error::clone)?;
        let span = index.get(id).ok_or_else(|| {
            Error::new(format!("{} has no answer for `{id}`", answers.name))
                .cure("take both files from one release of BFCL")
        })?;
        let line: AnswerLine = parse(answers, span.clone(), "answer")?;
        let expected = |(name, arguments): (Text, IndexMap<Text, Vec<Value>>)| Expected {
            name,
            arguments: arguments.into_iter().map(|(name, values)| (name, Accept::Alternatives(values))).collect(),
        };
        Ok(line.ground_truth.into_iter().flatten().map(expected).collect())
    }
}

fn lines(file: &Source) -> impl Iterator<Item = Range<usize>> {
    file.text.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        let start = line.as_ptr().addr() - file.text.as_ptr().addr();
        start..start + line.len()
    })
}

fn parse<'a, T: Deserialize<'a>>(file: &'a Source, span: Range<usize>, what: &str) -> Result<T> {
    serde_json::from_str(&file.text[span.clone()]).map_err(|error| {
        let error = error.to_string().replace(" at line 1 column ", " at column ");
        Error::new(format!("the line is not a BFCL {what}: {error}"))
            .cure(format!("give BFCL's {what} file as it is published, with one JSON object a line"))
            .at(file.place(span))
    })
}

fn index_answers(path: &Path) -> Result<(Source, FxHashMap<Text, Range<usize>>)> {
    #[derive(Deserialize)]
    struct Named {
        id: Text,
    }
    let answers = Source::read(path, FILE_LIMIT)
        .map_err(|error| error.cure("BFCL's answers belong in `possible_answer/`, beside the questions"))?;
    let mut index = FxHashMap::default();
    for span in lines(&answers) {
        let Named { id } = parse(&answers, span.clone(), "answer")?;
        if index.insert(id.clone(), span.clone()).is_some() {
            return Err(Error::new(format!("`{id}` has two answers")).cure("remove one").at(answers.place(span)));
        }
    }
    Ok((answers, index))
}

const SIMULATED: &str = "it takes several turns, and is judged by the state of BFCL's Python simulators";

fn unscorable(what: &str, why: &str) -> Error {
    Error::new(format!("{what} cannot be scored here: {why}"))
        .cure("score it with bfcl-eval; the single-turn Python categories, live or not, work here")
}

fn refuse_unscorable(category: &str) -> Result<()> {
    let why = match category {
        _ if ["multi_turn", "memory", "web_search"].iter().any(|kind| category.starts_with(kind)) => SIMULATED,
        _ if category.ends_with("java") || category.ends_with("javascript") => "its replies are not Python",
        _ if category.starts_with("exec_") || category == "rest" => "it is judged by running BFCL's own functions",
        "format_sensitivity" => "it varies BFCL's own prompts",
        _ => return Ok(()),
    };
    Err(unscorable(&format!("the category `{category}`"), why))
}
