//! Training rows. In the code dialect a row is one turn, since each has its own prompt. In the calls dialect it is one
//! visit, and a visit that is too long goes on in another row.

use serde_json::Value as Json;

use super::example::Example;
use super::keys::OtherKeys;
use super::rows::{RowSink, Rows};
use super::shape::Shape;
use crate::base::error::Result;
use crate::base::text::find_word;
use crate::eval::chat::{ALL_TURNS, Cut, Dialect, Message, PromptSource, PromptTurn, Retold};

/// Returns how many rows there were.
pub fn training<S: PromptSource>(source: &S, sink: &mut impl RowSink, shape: &Shape) -> Result<u64> {
    sink.fill(source, || {
        let (mut read, mut gatherer) = (source.reader(), Gatherer::new(shape));
        move |dialogue: &S::Dialogue, rows: &mut Rows| {
            read(dialogue, ALL_TURNS, &mut |asked| {
                let examples = gatherer.take(asked, &mut rows.too_long)?;
                examples.iter().try_for_each(|example| shape.add_row(example, rows).map(drop))
            })
        }
    })
}

/// Goes through turns in order, and gives the examples that are to be rows.
pub struct Gatherer<'s> {
    shape: &'s Shape,
    /// The row so far.
    open: Option<Example>,
    /// Where it starts, if not with its visit.
    start: Option<Retold>,
    /// The cells of the results that the visit showed before that start.
    unseen: Vec<String>,
}

impl<'s> Gatherer<'s> {
    pub fn new(shape: &'s Shape) -> Self {
        Self { shape, open: None, start: None, unseen: Vec::new() }
    }

    pub fn take(&mut self, asked: &dyn PromptTurn, left_out: &mut u64) -> Result<Vec<Example>> {
        let (ends_row, mut done) = (self.shape.dialect == Dialect::Code || asked.ends_visit(), Vec::new());
        if ends_row || self.shape.is_capped() {
            // A row grows only while it has room for a tool that it does not need.
            let longer = if self.open.is_some() { self.fitted(asked, 1)? } else { None };
            if longer.is_some() {
                self.open = longer;
            } else if let Some(anew) = self.begin(asked)? {
                done.extend(self.open.replace(anew));
            } else {
                *left_out += 1;
                done.extend(self.open.take());
            }
        }
        done.extend(self.open.take_if(|_| ends_row));
        Ok(done)
    }

    /// A row that starts with this turn if the turn can be retold, and else with its visit.
    fn begin(&mut self, asked: &dyn PromptTurn) -> Result<Option<Example>> {
        let text = if self.shape.is_capped() { asked.retold()? } else { None };
        (self.start, self.unseen) = (text.map(|text| Retold { turn: asked.number(), text }), Vec::new());
        if self.start.is_some() {
            for message in asked.prompt(None)?.messages.iter().filter(|message| matches!(message, Message::Tool { .. }))
            {
                cells(&serde_json::from_str::<Json>(message.content()).unwrap_or_default(), &mut self.unseen);
            }
            self.unseen.sort();
            self.unseen.dedup();
        } else if self.open.is_some() {
            return Ok(None);
        }
        self.fitted(asked, 0)
    }

    fn fitted(&self, asked: &dyn PromptTurn, fewest_spare_tools: usize) -> Result<Option<Example>> {
        if self.start.as_ref().is_some_and(|start| asked.looks_back_past(start.turn)) {
            return Ok(None);
        }
        let (mut gold, cut) =
            (self.shape.reply(asked, asked.gold()?), Cut { start: self.start.clone(), ..self.shape.cut() });
        let keys = if self.shape.varies_keys { OtherKeys::new(asked, &gold) } else { OtherKeys::default() };
        gold.iter_mut().for_each(|message| keys.put_in(message));
        let Some(prompt) = self.shape.fitted(asked, cut, fewest_spare_tools, &keys, &[&gold])? else { return Ok(None) };
        let example = Example { id: asked.id().into(), turn: asked.number(), prompt, gold };
        Ok(Some(example).filter(|example| !states_unseen(example, &self.unseen)))
    }
}

/// A value of one character is too common to show where it came from.
fn cells(json: &Json, found: &mut Vec<String>) {
    match json {
        Json::Array(items) => items.iter().for_each(|item| cells(item, found)),
        Json::Object(fields) => fields.values().for_each(|field| cells(field, found)),
        Json::String(text) if text.chars().count() > 1 => found.push(text.replace(',', "")),
        Json::Number(number) => found.extend(number.as_f64().map(|n| n.to_string()).filter(|text| text.len() > 1)),
        _ => {}
    }
}

/// Whether the gold states a value that only a result before the row's start shows. It would teach a model to guess.
fn states_unseen(example: &Example, unseen: &[String]) -> bool {
    if unseen.is_empty() {
        return false;
    }
    // Without commas, an amount reads the same in a sentence and in a cell.
    let text = |message: &Message| {
        let calls = message.calls().iter().map(|call| format!(" {}", call.arguments));
        format!("{}{}\n", message.content(), calls.collect::<String>()).replace(",\"", " \"").replace(',', "")
    };
    let mut shown: String = example.prompt.messages.iter().map(text).collect();
    shown.push_str(&example.prompt.tools_json().to_string());
    example.gold.iter().any(|message| {
        let said = text(message);
        let is_guess = |cell: &String| find_word(&said, cell).is_some() && find_word(&shown, cell).is_none();
        let guesses = matches!(message, Message::Assistant { .. }) && unseen.iter().any(is_guess);
        shown.push_str(&said);
        guesses
    })
}
