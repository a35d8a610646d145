//! A gold reply as a list of calls that can be changed, in either dialect. All else in it stays as it is written.

use std::ops::Range;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_text_size::Ranged;

use crate::base::random::mix;
use crate::base::value::{Text, Value, python};
use crate::engine::pack::{SAVE_TO_CACHE, SEEK_INFORMATION, identifier};
use crate::engine::record::NO_PLAN;
use crate::eval::chat::{Aliases, Dialect, Message, NativeCall, Reply, Step, ToolCall, call_id, with_thought};

const OPEN: &str = "<CODE>\n";
const CLOSE: &str = "\n</CODE>";

/// It has the pack's own names.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub name: Text,
    pub arguments: Vec<(Text, Argument)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Argument {
    Value(Value),
    /// Python that is no literal, such as a variable or a cell.
    Code(String),
}

pub enum Mistake {
    /// Another call in the place of one of the gold's.
    Changed(usize, Call),
    /// A call in the place of the question or the closing text, with the key of its result.
    Added(Text, Call),
    /// In the code dialect, one of the gold's calls is not made.
    Omitted(usize),
    /// In the calls dialect, another closing text.
    Says(String),
    /// Nothing but a question.
    Asks(String),
    /// Nothing is done. The text is what the calls dialect says.
    Idle(String),
}

impl Mistake {
    pub fn names(&self) -> Vec<Text> {
        let (Self::Changed(_, call) | Self::Added(_, call)) = self else { return Vec::new() };
        call.arguments.iter().map(|(name, _)| name).chain([&call.name]).cloned().collect()
    }
}

pub struct Written<'w> {
    messages: &'w [Message],
    pub dialect: Dialect,
    aliases: &'w Aliases,
    seed: u64,
    pub calls: Vec<Call>,
    /// In the code dialect: the plan, with the pack's own names, and where each call stands in it.
    code: String,
    places: Vec<Range<usize>>,
}

/// The assistant's part of `messages`, as a replies file would give it.
pub fn reply_of(messages: &[Message], dialect: Dialect) -> Reply {
    let own = messages.iter().filter(|message| matches!(message, Message::Assistant { .. }));
    let call = |call: &ToolCall| NativeCall { name: call.name.clone(), arguments: Ok(call.arguments.clone()) };
    match dialect {
        Dialect::Code => Reply::Text(own.map(Message::content).collect()),
        Dialect::Calls => Reply::Steps(
            own.map(|said| Step { text: said.content().into(), calls: said.calls().iter().map(call).collect() })
                .collect(),
        ),
    }
}

impl<'t> Visitor<'t> for Written<'_> {
    fn visit_expr(&mut self, expr: &'t Expr) {
        if let Expr::Call(call) = expr
            && let Expr::Name(name) = &*call.func
        {
            let argument = |value: &Expr| {
                python::literal(value)
                    .map_or_else(|| Argument::Code(self.code[value.range()].to_owned()), Argument::Value)
            };
            let named = call.arguments.keywords.iter();
            let arguments =
                named.filter_map(|given| Some((given.arg.as_ref()?.as_str().into(), argument(&given.value))));
            let call = Call { name: name.id.as_str().into(), arguments: arguments.collect() };
            self.calls.push(call);
            self.places.push(expr.range().into());
        }
        visitor::walk_expr(self, expr);
    }
}

impl<'w> Written<'w> {
    pub fn new(messages: &'w [Message], dialect: Dialect, aliases: &'w Aliases, seed: u64) -> Self {
        let mut written = Self { messages, dialect, aliases, seed, calls: vec![], code: String::new(), places: vec![] };
        if dialect == Dialect::Code {
            written.code = aliases.in_code(written.parts().1);
            let statements = python::parse(&written.code).unwrap_or_default();
            written.visit_body(&statements);
        }
        for mut message in messages.iter().cloned() {
            aliases.in_message(&mut message);
            for ToolCall { name, arguments, .. } in message.calls() {
                let fields = if let Value::Object(fields) = arguments { &fields[..] } else { &[] };
                let arguments = fields.iter().map(|(name, value)| (name.clone(), Argument::Value(value.clone())));
                written.calls.push(Call { name: name.clone(), arguments: arguments.collect() });
            }
        }
        written
    }

    /// In the code dialect, the reasoning and the code.
    fn parts(&self) -> (&'w str, &'w str) {
        let text = self.messages.first().map_or("", Message::content);
        text.strip_suffix(CLOSE).and_then(|text| text.split_once(OPEN)).unwrap_or_default()
    }

    /// The gold with one mistake. Its tools' messages are still the gold's.
    pub fn with(&self, mistake: &Mistake) -> Vec<Message> {
        match self.dialect {
            Dialect::Code => {
                let code = self.aliases.in_code(&self.code_with(mistake));
                vec![Message::said([self.parts().0, OPEN, &code, CLOSE].concat())]
            }
            Dialect::Calls => self.messages_with(mistake),
        }
    }

    fn code_with(&self, mistake: &Mistake) -> String {
        let code = &self.code;
        let without_line = |place: &Range<usize>| {
            let start = code[..place.start].rfind('\n').map_or(0, |end| end + 1);
            let end = code[place.end..].find('\n').map_or(code.len(), |end| place.end + end + 1);
            [&code[..start], &code[end..]].concat().trim_end().to_owned()
        };
        match mistake {
            Mistake::Changed(at, call) => {
                [&code[..self.places[*at].start], &printed(call), &code[self.places[*at].end..]].concat()
            }
            Mistake::Added(key, call) => {
                let closing = self.calls.iter().position(|call| call.name == SEEK_INFORMATION || call.name == "print");
                let before = closing.map_or_else(|| code.clone(), |at| without_line(&self.places[at]));
                let key = identifier(key);
                format!("{before}\n{key} = {}\n{SAVE_TO_CACHE}(key=\"{key}\", value={key})", printed(call))
                    .trim_start()
                    .into()
            }
            Mistake::Omitted(at) => without_line(&self.places[*at]),
            Mistake::Asks(question) => format!("{SEEK_INFORMATION}({})", python::repr(&question.as_str().into())),
            Mistake::Idle(_) => NO_PLAN.into(),
            Mistake::Says(_) => code.clone(),
        }
    }

    fn messages_with(&self, mistake: &Mistake) -> Vec<Message> {
        let mut messages = self.messages.to_vec();
        let native = |call: &Call, id: Text| {
            let values = call.arguments.iter().filter_map(|(name, argument)| match argument {
                Argument::Value(value) => Some((name.clone(), value.clone())),
                Argument::Code(_) => None,
            });
            let mut call = ToolCall { id, name: call.name.clone(), arguments: Value::Object(values.collect()) };
            self.aliases.in_call(&mut call.name, Some(&mut call.arguments));
            call
        };
        // Both sides reason alike, so that only what they do tells them apart.
        let thought = |message: Option<&Message>| -> String {
            let within = message.and_then(|said| said.content().strip_prefix("<think>\n")?.split_once("\n</think>"));
            within.map_or("", |(thought, _)| thought).to_owned()
        };
        match mistake {
            Mistake::Changed(at, call) => {
                let Some(old) = self.messages.iter().flat_map(Message::calls).nth(*at) else { return messages };
                let new = native(call, old.id.clone());
                for message in &mut messages {
                    match message {
                        Message::Assistant { calls, .. } => {
                            calls.iter_mut().filter(|call| call.id == new.id).for_each(|call| *call = new.clone());
                        }
                        Message::Tool { id, name, .. } if *id == new.id => name.clone_from(&new.name),
                        _ => {}
                    }
                }
            }
            Mistake::Added(_, call) => {
                let content = with_thought(&thought(messages.pop().as_ref()), "");
                messages.push(Message::Assistant { content, calls: vec![native(call, call_id(mix(self.seed, 0)))] });
            }
            Mistake::Says(text) => {
                let content = with_thought(&thought(messages.pop().as_ref()), text);
                messages.push(Message::said(content));
            }
            Mistake::Omitted(_) => {}
            Mistake::Asks(text) | Mistake::Idle(text) => {
                messages = vec![Message::said(with_thought(&thought(messages.first()), text))]
            }
        }
        messages
    }
}

fn printed(call: &Call) -> String {
    let mut out = identifier(&call.name).to_string();
    python::write_joined(&mut out, ['(', ')'], &call.arguments, |(name, argument), out| {
        out.extend([identifier(name).as_str(), "="]);
        match argument {
            Argument::Value(value) => python::write_literal(value, out),
            Argument::Code(code) => out.push_str(code),
        }
    });
    out
}
