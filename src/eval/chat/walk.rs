//! Goes through one dialogue, giving each turn's prompt and gold reply.

use super::results::{cache_rows, tool_results};
use super::{Builder, Cue, Dialect, Message, Prompt, Situation, ToolCall, call_id, call_tool};
use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::base::value::Value;
use crate::engine::pack::{Action, ToolId};
use crate::engine::record::{Dialogue, Turn};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::eval::chat::Step;

pub struct Walk<'w, 'd> {
    builder: &'w Builder<'d>,
    dialogue: &'w Dialogue,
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
    pub fn new(builder: &'w Builder<'d>, session: &'w mut Executor<'d>, dialogue: &'w Dialogue) -> Result<Self> {
        let (replay, setting) = (Replay::new(session, dialogue)?, String::new());
        Ok(Self { builder, dialogue, replay, number: 0, visit_start: 0, setting, history: vec![], gold: vec![] })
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
        self.setting = self.builder.setting(&self.situation(), self.replay.session, false)?;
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

    /// The prompt with at most `most` of the pack's tools, or with all that its turns need if those are more.
    fn prompt_with_cap(&self, most: usize) -> Result<Prompt> {
        let pack = self.builder.pack;
        let first = if self.builder.dialect() == Dialect::Code { self.number - 1 } else { self.visit_start };
        let names = self.dialogue.turns[first..self.number].iter().flat_map(|turn| {
            turn.calls.iter().map(|call| &call.name).chain(turn.pending.iter().map(|pending| &pending.name))
        });
        let needed: Vec<ToolId> = names.filter_map(|name| pack.tool(name)).collect();
        // A search and its filter are kept together first, or the offer itself would say which of them is right.
        let family = |tool: ToolId| if let Action::Filter { search } = pack.tools[tool].action { search } else { tool };
        let seed = mix(hash(0, &self.dialogue.id), self.number as u64);
        let mut offered = self.builder.offered(self.replay.session);
        let mut ranked = offered.clone();
        ranked.sort_by_key(|&tool| {
            let related = needed.iter().any(|&other| family(other) == family(tool));
            (!needed.contains(&tool), !related, mix(seed, family(tool).number() as u64))
        });
        ranked.truncate(most.max(offered.iter().filter(|tool| needed.contains(tool)).count()));
        offered.retain(|tool| ranked.contains(tool));
        self.prompt_offering(&offered)
    }

    fn prompt_offering(&self, offered: &[ToolId]) -> Result<Prompt> {
        let is_code = self.builder.dialect() == Dialect::Code;
        let setting = Some(self.setting.as_str()).filter(|_| !is_code && self.builder.shots.is_empty());
        let mut prompt = self.builder.opening(offered, setting)?;
        if is_code {
            prompt.messages.push(Message::User(self.builder.situation(&self.situation(), self.replay.session, 0)?));
        }
        prompt.messages.extend_from_slice(&self.history);
        Ok(prompt)
    }

    /// The turn as a solved example.
    pub(super) fn example(&self, number: usize) -> Result<Vec<Message>> {
        let question = Message::User(self.builder.situation(&self.situation(), self.replay.session, number)?);
        Ok(std::iter::once(question).chain(self.gold()?).collect())
    }

    fn gold_calls(&mut self) -> Result<Vec<Message>> {
        let (turn, single) = (self.turn(), self.builder.options.single_calls);
        let seed = mix(hash(0, &self.dialogue.id), self.number as u64);
        // A step's reasoning stands once, before the first of its messages.
        let mut thoughts = if self.builder.options.reasoning { turn.thoughts.clone() } else { Vec::new() };
        let mut reasoned = |place: usize, text: &str| {
            with_thought(&thoughts.get_mut(place).map(std::mem::take).unwrap_or_default(), text)
        };
        let (messages, _) = self.replay.trying(|session| -> Result<_, String> {
            let (mut messages, mut count) = (Vec::new(), 0);
            for step in turn.calls.chunk_by(|call, next| !single && call.step == next.step) {
                let (mut calls, mut results) = (Vec::new(), Vec::new());
                for call in step {
                    let (key, content) = call_tool(session, &call.name, &call.arguments).map_err(|f| f.message)?;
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
        messages.map_err(|message| self.replay.error(format!("the gold calls fail: {message}")))
    }

    fn reasoning(&self) -> Option<&'w str> {
        self.builder.options.reasoning.then_some(&self.turn().think)
    }
}

impl Cue for Walk<'_, '_> {
    fn id(&self) -> &str {
        &self.dialogue.id
    }

    fn number(&self) -> usize {
        self.number
    }

    fn prompt(&self, most_tools: Option<usize>) -> Result<Prompt> {
        match most_tools {
            Some(most) => self.prompt_with_cap(most),
            None => self.prompt_offering(&self.builder.offered(self.replay.session)),
        }
    }

    fn gold(&self) -> Result<Vec<Message>> {
        Ok(match self.builder.dialect() {
            Dialect::Code => vec![Message::said(code_reply(&self.turn().plan, self.reasoning()))],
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
        Some(self.replay.trying(|session| tool_results(session, steps)).0)
    }

    fn cache_after(&mut self) -> Result<Value> {
        self.replay.run_gold()?;
        Ok(cache_rows(self.replay.session))
    }
}
