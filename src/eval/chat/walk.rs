//! Goes through one dialogue, giving each turn's prompt and gold reply.

use std::cell::OnceCell;

use super::lean::Lean;
use super::results::{cache_rows, tool_results};
use super::signature::View;
use super::{
    Aliases, Builder, Cut, Dialect, Message, Prompt, PromptTurn, Retold, Situation, ToolCall, call_id, call_tool,
};
use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::base::value::{Text, Value};
use crate::engine::pack::ToolId;
use crate::engine::record::{Dialogue, Turn};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::eval::chat::{Reply, Step};

pub struct Walk<'w, 'd> {
    builder: &'w Builder<'d>,
    dialogue: &'w Dialogue,
    aliases: Aliases,
    lean: OnceCell<Lean<'w>>,
    replay: Replay<'w, 'd>,
    /// The current turn's number, from 1.
    number: usize,
    /// The index of the visit's first turn.
    visit_start: usize,
    /// In the calls dialect: the setting as the visit began, and its messages up to the current user's.
    setting: String,
    history: Vec<Message>,
    /// In the calls dialect, the current turn's gold.
    gold: Vec<Message>,
}

/// A turn's gold reply in the code dialect.
pub fn code_reply(plan: &str, reasoning: Option<&str>) -> String {
    let reasoning = reasoning.map(|reasoning| format!("<REASONING>\n{reasoning}\n</REASONING>\n"));
    format!("{}<CODE>\n{plan}\n</CODE>", reasoning.unwrap_or_default())
}

/// A message's text in the calls dialect, after its reasoning if it has any.
pub fn with_thought(thought: &str, text: &str) -> String {
    if thought.is_empty() {
        text.to_owned()
    } else {
        format!("<think>\n{thought}\n</think>\n\n{text}").trim_end().to_owned()
    }
}

impl<'w, 'd> Walk<'w, 'd> {
    pub fn new(builder: &'w Builder<'d>, executor: &'w mut Executor<'d>, dialogue: &'w Dialogue) -> Result<Self> {
        let aliases = Aliases::of(executor.world.domain, dialogue);
        let (replay, setting) = (Replay::new(executor, dialogue)?, String::new());
        Ok(Self {
            builder,
            dialogue,
            aliases,
            lean: OnceCell::new(),
            replay,
            number: 0,
            visit_start: 0,
            setting,
            history: vec![],
            gold: vec![],
        })
    }

    /// Starts the next turn, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        if self.number > 0 {
            self.replay.run_gold()?;
            self.replay.verify_cache()?;
        }
        let Some(turn) = self.replay.next_turn()? else { return Ok(false) };
        let before = self.dialogue.turns[..self.number].last().filter(|before| before.visit == turn.visit);
        if before.is_none() {
            self.visit_start = self.number;
        }
        self.number += 1;
        if self.builder.dialect() == Dialect::Calls {
            let user = match before {
                None => self.begin_visit(turn)?,
                Some(before) if before.now.date() == turn.now.date() => turn.user.clone(),
                Some(_) => self.builder.on_new_day(turn.now, &turn.user)?,
            };
            self.history.append(&mut self.gold);
            self.history.push(Message::User(user));
            self.gold = self.gold_calls()?;
        }
        Ok(true)
    }

    /// Forgets the earlier visit, and returns the new one's first message.
    fn begin_visit(&mut self, turn: &Turn) -> Result<String> {
        (self.history, self.gold) = (Vec::new(), Vec::new());
        self.setting = self.builder.setting(&self.situation(), self.replay.executor, false, &self.aliases)?;
        if self.builder.shots.is_empty() {
            return Ok(turn.user.clone());
        }
        self.builder.after_examples(&self.setting, &turn.user)
    }

    fn turn(&self) -> &'w Turn {
        &self.dialogue.turns[self.number - 1]
    }

    fn situation(&self) -> Situation<'w> {
        let earlier = self.dialogue.turns[self.visit_start..self.number - 1].iter();
        Situation {
            now: Some(self.turn().now),
            context: &self.dialogue.context,
            history: earlier.flat_map(|turn| [(true, turn.user.as_str()), (false, turn.assistant.as_str())]).collect(),
            user: &self.turn().user,
        }
    }

    /// The turn as one message. `example` is its number among the examples, or 0.
    fn told(&self, example: usize) -> Result<String> {
        self.builder.situation(&self.situation(), self.replay.executor, example, &self.aliases)
    }

    fn lean(&self) -> &Lean<'w> {
        self.lean.get_or_init(|| Lean::new(self.builder.pack, self.builder.locale, self.dialogue))
    }

    /// The tools on offer, and the parameters that they do not list.
    fn offer(&self, cut: Option<&Cut>) -> (Vec<ToolId>, Option<Vec<(ToolId, Text)>>) {
        let pack = self.builder.pack;
        let (mut offered, mut hidden) = (self.builder.offered(self.replay.executor), None);
        if let Some(cut) = cut {
            let first = match self.builder.dialect() {
                Dialect::Code => self.number - 1,
                Dialect::Calls => cut.start.as_ref().map_or(self.visit_start, |start| start.turn - 1),
            };
            let seed = mix(hash(0, &self.dialogue.id), first as u64);
            cut.trim(&mut offered, pack, self.dialogue, &self.dialogue.turns[first..self.number], seed);
            hidden = cut.is_lean.then(|| self.lean().hidden(&offered, &cut.kept, self.builder.dialect(), seed));
        }
        (self.builder.in_order(offered, &self.aliases), hidden)
    }

    /// Reasoning, with the dialogue's names for tools and parameters.
    fn thought(&self, text: &str) -> String {
        self.aliases.in_reasoning(text, self.turn(), self.builder.dialect())
    }

    /// The turn as a solved example.
    pub(super) fn example(&self, number: usize) -> Result<Vec<Message>> {
        Ok(std::iter::once(Message::User(self.told(number)?)).chain(self.gold()?).collect())
    }

    fn gold_calls(&mut self) -> Result<Vec<Message>> {
        let (turn, single) = (self.turn(), self.builder.options.single_calls);
        let seed = mix(hash(0, &self.dialogue.id), self.number as u64);
        // A step's reasoning stands once, before the first of its messages.
        let thoughts = turn.thoughts.iter().filter(|_| self.builder.options.reasoning);
        let mut thoughts: Vec<String> = thoughts.map(|thought| self.thought(thought)).collect();
        let mut reasoned = |place: usize, text: &str| {
            with_thought(&thoughts.get_mut(place).map(std::mem::take).unwrap_or_default(), text)
        };
        let (messages, _) = self.replay.trying(|executor| -> Result<_, String> {
            let (mut messages, mut count) = (Vec::new(), 0);
            for step in turn.calls.chunk_by(|call, next| !single && call.step == next.step) {
                let (mut calls, mut results) = (Vec::new(), Vec::new());
                for call in step {
                    let (key, content) = call_tool(executor, &call.name, &call.arguments).map_err(|f| f.message)?;
                    if key != call.key {
                        return Err(format!("{} gives `{key}`, and not `{}`", call.name, call.key));
                    }
                    count += 1;
                    let (id, name) = (call_id(mix(seed, count)), call.name.clone());
                    results.push(Message::Tool { id: id.clone(), name: name.clone(), content });
                    calls.push(ToolCall { id, name, arguments: call.arguments.clone() });
                }
                let content = reasoned((step[0].step as usize).saturating_sub(1), "");
                messages.push(Message::Assistant { content, calls });
                messages.append(&mut results);
            }
            messages
                .push(Message::said(reasoned(turn.calls.last().map_or(0, |call| call.step as usize), &turn.assistant)));
            Ok(messages)
        });
        let mut messages = messages.map_err(|message| self.replay.error(format!("the gold calls fail: {message}")))?;
        messages.iter_mut().for_each(|message| self.aliases.in_message(message));
        Ok(messages)
    }
}

impl PromptTurn for Walk<'_, '_> {
    fn id(&self) -> &str {
        &self.dialogue.id
    }

    fn number(&self) -> usize {
        self.number
    }

    fn cache_keys(&self) -> Vec<Text> {
        let before = self.dialogue.turns[..self.number - 1].last();
        before.iter().flat_map(|turn| &turn.cache).map(|entry| entry.key.clone()).collect()
    }

    fn prompt(&self, cut: Option<&Cut>) -> Result<Prompt> {
        let ((offered, hidden), start) = (self.offer(cut), cut.and_then(|cut| cut.start.as_ref()));
        let is_code = self.builder.dialect() == Dialect::Code;
        let setting =
            Some(self.setting.as_str()).filter(|_| !is_code && start.is_none() && self.builder.shots.is_empty());
        let mut prompt =
            self.builder.opening(&offered, setting, View { aliases: &self.aliases, hidden: hidden.as_deref() })?;
        let mut history = &self.history[..];
        if is_code {
            prompt.messages.push(Message::User(self.told(0)?));
        } else if let Some(Retold { turn, text }) = start {
            let mut users = (1..).zip(history).filter(|(_, message)| matches!(message, Message::User(_)));
            history = &history[users.nth(turn - 1 - self.visit_start).map_or(0, |(after, _)| after)..];
            prompt.messages.push(Message::User(text.clone()));
        }
        let before = prompt.messages.len();
        prompt.messages.extend_from_slice(history);
        prompt.messages[before..].iter_mut().filter(|_| hidden.is_some()).for_each(|message| self.thin(message));
        Ok(prompt)
    }

    fn looks_back_past(&self, turn: usize) -> bool {
        let calls = self.dialogue.turns[turn - 1..self.number].iter().flat_map(|turn| &turn.calls);
        self.turn().answers.iter().any(|answer| answer.in_view && calls.clone().all(|call| call.key != answer.key))
    }

    fn thin(&self, message: &mut Message) {
        self.lean().thin(message, &self.builder.offered(self.replay.executor));
    }

    fn retold(&self) -> Result<Option<String>> {
        let is_under_way = self.builder.dialect() == Dialect::Calls && self.number - 1 > self.visit_start;
        is_under_way.then(|| self.told(0)).transpose()
    }

    fn gold(&self) -> Result<Vec<Message>> {
        Ok(match self.builder.dialect() {
            Dialect::Code => {
                let reasoning = self.builder.options.reasoning.then(|| self.thought(&self.turn().think));
                vec![Message::said(code_reply(&self.aliases.in_code(&self.turn().plan), reasoning.as_deref()))]
            }
            Dialect::Calls => self.gold.clone(),
        })
    }

    fn setting(&self) -> &str {
        &self.setting
    }

    fn ends_visit(&self) -> bool {
        self.dialogue.turns.get(self.number).is_none_or(|next| next.visit != self.turn().visit)
    }

    fn results(&mut self, steps: &[Step]) -> Option<Vec<String>> {
        let reply = Reply::Steps(steps.to_vec());
        let reply = self.aliases.in_reply(&reply);
        let Reply::Steps(steps) = &*reply else { return None };
        let (mut results, _) = self.replay.trying(|executor| tool_results(executor, steps));
        results.iter_mut().for_each(|content| self.aliases.in_result(content));
        Some(results)
    }

    fn cache_after(&mut self) -> Result<Value> {
        self.replay.run_gold()?;
        Ok(cache_rows(self.replay.executor))
    }
}
