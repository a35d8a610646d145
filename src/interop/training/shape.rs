//! How training rows are cut and measured.

use super::example::{Example, Trainer};
use super::keys::OtherKeys;
use super::lengths::Size;
use super::rows::Rows;
use super::tokens::Tokens;
use crate::base::error::Result;
use crate::eval::chat::{Cut, Dialect, Message, Prompt, PromptTurn};

/// How many tools a lean row offers that it does not need.
const SPARE_TOOLS: usize = 2;

/// Which of a dialogue's tools a row offers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    Lean,
    /// Or all that it needs, if those are more.
    AtMost(usize),
    All,
}

pub struct Shape {
    pub trainer: Trainer,
    pub dialect: Dialect,
    pub offer: Offer,
    /// In the code dialect, whether a row's cache may have other keys than the gold gave it.
    pub varies_keys: bool,
    pub most_characters: Option<usize>,
    /// With it, lengths are in tokens.
    pub tokens: Option<Tokens>,
    pub most_tokens: Option<usize>,
}

fn characters<'m>(messages: impl IntoIterator<Item = &'m Message>) -> usize {
    let count = |text: &str| text.chars().count();
    let of_message = |message: &Message| {
        let calls = message.calls().iter().map(|call| count(&call.name) + count(&call.arguments.to_string()));
        count(message.content()) + calls.sum::<usize>()
    };
    messages.into_iter().map(of_message).sum()
}

fn all_characters(prompt: &Prompt, reply: &[Message]) -> usize {
    let tools = prompt.tools.iter().map(|tool| tool.json().to_string().chars().count());
    tools.sum::<usize>() + characters(prompt.messages.iter().chain(reply))
}

impl Shape {
    /// Lean rows for TRL, of any length.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            trainer: Trainer::Trl,
            dialect,
            offer: Offer::Lean,
            varies_keys: false,
            most_characters: None,
            tokens: None,
            most_tokens: None,
        }
    }

    pub fn unit(&self) -> &'static str {
        if self.tokens.is_some() { "Tokens" } else { "Characters" }
    }

    pub fn is_capped(&self) -> bool {
        self.most_characters.is_some() || self.most_tokens.is_some()
    }

    pub(super) fn cut(&self) -> Cut {
        match self.offer {
            Offer::Lean => Cut { spare_tools: SPARE_TOOLS, is_lean: true, ..Cut::default() },
            Offer::AtMost(most) => Cut { spare_tools: usize::MAX, most_tools: Some(most), ..Cut::default() },
            Offer::All => Cut { spare_tools: usize::MAX, ..Cut::default() },
        }
    }

    /// A reply as its row holds it.
    pub(super) fn reply(&self, asked: &dyn PromptTurn, mut messages: Vec<Message>) -> Vec<Message> {
        messages.iter_mut().filter(|_| self.offer == Offer::Lean).for_each(|message| asked.thin(message));
        messages
    }

    pub(super) fn length(&self, prompt: &Prompt, reply: &[Message]) -> Result<usize> {
        self.tokens.as_ref().map_or_else(|| Ok(all_characters(prompt, reply)), |tokens| tokens.of_row(prompt, reply))
    }

    /// The length of what the assistant writes in `messages`.
    pub(super) fn taught<'m>(&self, messages: impl IntoIterator<Item = &'m Message>) -> Result<usize> {
        let own = messages.into_iter().filter(|message| matches!(message, Message::Assistant { .. }));
        match &self.tokens {
            Some(tokens) => own.map(|message| tokens.of_reply(message)).sum(),
            None => Ok(characters(own)),
        }
    }

    fn fits(&self, prompt: &Prompt, replies: &[&[Message]]) -> Result<bool> {
        for reply in replies {
            if self.most_characters.is_some_and(|most| all_characters(prompt, reply) > most)
                || self.most_tokens.map_or(Ok(false), |most| self.length(prompt, reply).map(|length| length > most))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The turn's prompt, with as many spare tools as leave room for each of `replies`, and no fewer than `fewest`.
    pub(super) fn fitted(
        &self,
        asked: &dyn PromptTurn,
        mut cut: Cut,
        fewest: usize,
        keys: &OtherKeys,
        replies: &[&[Message]],
    ) -> Result<Option<Prompt>> {
        let prompt = |cut: &Cut| -> Result<Prompt> {
            let mut prompt = asked.prompt(Some(cut))?;
            prompt.messages.last_mut().into_iter().for_each(|message| keys.put_in(message));
            Ok(prompt)
        };
        let (whole, most) = (prompt(&cut)?, cut.spare_tools);
        if self.fits(&whole, replies)? {
            return Ok(Some(whole));
        }
        let mut best = None;
        for spare_tools in fewest..most {
            cut.spare_tools = spare_tools;
            let prompt = prompt(&cut)?;
            if !self.fits(&prompt, replies)? {
                break;
            }
            best = Some(prompt);
        }
        Ok(best)
    }

    /// Makes a row of any chat messages, unless they are too long. Returns whether it did.
    pub fn add_row(&self, example: &Example, rows: &mut Rows) -> Result<bool> {
        let Example { prompt, gold, .. } = example;
        let whole = self.length(prompt, gold)?;
        if self.most_tokens.is_some_and(|most| whole > most)
            || self.most_characters.is_some_and(|most| all_characters(prompt, gold) > most)
        {
            return Ok(false);
        }
        let taught = if self.dialect == Dialect::Code { self.taught(gold)? } else { self.taught(example.messages())? };
        rows.push_sized(&example.json(self.trainer, self.dialect), Some(Size { whole, taught })).map(|()| true)
    }
}
