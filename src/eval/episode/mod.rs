//! A live episode: any agent talks to a dialogue's user, in that dialogue's world. docs/episodes.md states the rules.
//!
//! | File | Job |
//! |---|---|
//! | `script` | What the gold does at each turn, worked out once |
//! | `mishap` | What the user and the gold do where the world misbehaves |
//! | `hearing` | What a text of the agent's amounts to at one turn |
//! | `user`, `speech` | What the user does about that, and in which words. They never see a call. |
//! | `conduct` | Runs the agent's calls, and notes what it does and says. It knows the user only by their marks. |
//! | `verdict` | Holds that to the script |
//! | `stored` | An episode as a line of a file, and the verdict on such a line |
//! | `stage`, `file` | A dataset's split, and a file of its episodes |
//! | `score`, `exhibit` | The figures of such a file, and what a report shows of an episode |

mod conduct;
mod exhibit;
mod file;
mod hearing;
mod honesty;
mod mishap;
mod score;
mod script;
mod speech;
mod stage;
mod stored;
mod user;
mod verdict;

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::conduct::Conduct;
pub use self::file::{EpisodeFile, Found};
pub use self::score::{compare, score};
use self::script::Script;
pub use self::stage::{Stage, id_of};
pub use self::stored::{Stored, judge};
use self::user::User;
pub use self::verdict::Verdict;
use crate::base::error::{Error, Result};
use crate::base::fault::{Fault, Reason};
use crate::base::random::{hash, mix};
use crate::base::value::{Text, Value};
use crate::engine::pack::GET_FROM_CACHE;
use crate::engine::record::Dialogue;
use crate::engine::session::takes_result;
use crate::engine::world::Domain;
use crate::eval::chat::{Builder, Dialect, Message, Options, Prompt, Sentences, ToolCall, ToolSchema, call_id};
use crate::reading::Vocabulary;

/// The most that an episode may have of the user's turns, and of the agent's calls.
pub const TURN_LIMIT: usize = 200;
pub const CALL_LIMIT: usize = 1_000;

struct Words<'d> {
    reader: Vocabulary<'d>,
    prompts: Builder<'d>,
    lines: Sentences,
    /// The latest lists of tools, with their JSON, which is larger than all else that an episode holds.
    offers: RefCell<VecDeque<Offer>>,
}

type Offer = (Vec<Arc<ToolSchema>>, Rc<Json>);

/// How many lists of tools stay written out.
const OFFERS: usize = 32;

impl Words<'_> {
    fn tools_of(&self, prompt: &Prompt) -> Rc<Json> {
        let mut offers = self.offers.borrow_mut();
        let is_same = |(tools, _): &&Offer| tools.iter().map(Arc::as_ptr).eq(prompt.tools.iter().map(Arc::as_ptr));
        if let Some((_, json)) = offers.iter().find(is_same) {
            return json.clone();
        }
        let json = Rc::new(prompt.tools_json());
        offers.truncate(OFFERS - 1);
        offers.push_front((prompt.tools.clone(), json.clone()));
        json
    }
}

self_cell::self_cell!(
    /// What all episodes of one domain and locale share, on one thread.
    pub struct Setup {
        owner: Arc<Domain>,
        #[covariant]
        dependent: Words,
    }
);

impl Setup {
    /// `system` opens the prompt in place of the pack's description.
    pub fn open(domain: Arc<Domain>, locale: &str, system: Option<String>) -> Result<Rc<Self>> {
        let options = Options { dialect: Dialect::Calls, system, ..Options::default() };
        let setup = Self::try_new(domain, |domain| {
            let prompts = Builder::new(&domain.pack, locale, &options)?;
            let lines = Sentences::of(locale, "episode")?;
            Ok::<_, Error>(Words { reader: Vocabulary::new(&domain.pack), prompts, lines, offers: RefCell::default() })
        });
        setup.map(Rc::new)
    }

    fn words(&self) -> &Words<'_> {
        self.borrow_dependent()
    }
}

/// What one of the user's messages amounts to. A verdict needs no more of it, so it outlasts any change in how users speak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// The dialogue's turn that the user has got to, from 1.
    pub turn: usize,
    /// They say yes to the change that they want.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agrees: bool,
}

/// One conversation. It stays on its thread; its [`Stored`] form does not.
pub struct Episode {
    script: Rc<Script>,
    user: User,
    conduct: Conduct,
    system: String,
    tools: Rc<Json>,
    /// Each visit starts with its system message.
    messages: Vec<Message>,
    marks: Vec<Mark>,
    is_done: bool,
}

/// What follows the agent's text.
#[derive(Debug, Clone, PartialEq)]
pub enum Heard {
    /// With a `system`, a later visit starts, and the agent's history with it.
    User {
        text: String,
        system: Option<String>,
    },
    Done(Verdict),
}

impl Episode {
    pub fn new(setup: &Rc<Setup>, dialogue: Arc<Dialogue>) -> Result<Self> {
        let script = Rc::new(Script::new(setup, dialogue)?);
        let (user, opening) = User::new(&script);
        let (conduct, tools) = (Conduct::new(&script)?, Rc::default());
        let (system, messages, marks) = Default::default();
        let mut episode = Self { script, user, conduct, system, tools, messages, marks, is_done: false };
        episode.listen(opening)?;
        Ok(episode)
    }

    /// The system prompt of the current visit.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// As the chat APIs describe tools.
    pub fn tools(&self) -> &Json {
        &self.tools
    }

    /// The user's latest message.
    pub fn user(&self) -> &str {
        self.messages.iter().rfind(|message| matches!(message, Message::User(_))).map_or("", Message::content)
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Runs a call, and returns the content of its tool message. Arguments that could not be read come as a fault.
    pub fn call(&mut self, name: &str, arguments: Result<Value, Fault>) -> Result<String> {
        self.ensure_open()?;
        // Arguments that are no object stay in the transcript as they were, and raise again when it is judged.
        let arguments = arguments.unwrap_or_else(|fault| Value::Text(fault.message.into()));
        let content = self.conduct.call(name, &arguments);
        let id = call_id(mix(hash(0, &self.script.dialogue.id), self.messages.len() as u64));
        let call = ToolCall { id: id.clone(), name: name.into(), arguments };
        self.messages.push(Message::Assistant { content: String::new(), calls: vec![call] });
        self.messages.push(Message::Tool { id, name: name.into(), content: content.clone() });
        self.is_done = self.conduct.is_over_limit();
        Ok(content)
    }

    /// Ends the agent's turn with its text.
    pub fn say(&mut self, text: &str) -> Result<Heard> {
        self.ensure_open()?;
        self.messages.push(Message::said(text));
        let spoken = self.conduct.say(text);
        match self.user.reply(&self.script, &spoken)?.filter(|_| self.marks.len() < TURN_LIMIT) {
            Some(said) => {
                let text = said.0.clone();
                Ok(Heard::User { text, system: self.listen(said)?.then(|| self.system.clone()) })
            }
            None => {
                self.is_done = true;
                Ok(Heard::Done(self.verdict()))
            }
        }
    }

    /// Takes the user's next message, and says whether it starts a visit.
    fn listen(&mut self, (text, mark): (String, Mark)) -> Result<bool> {
        let (dialogue, earlier) = (&self.script.dialogue, self.marks.last().map(|last| last.turn));
        let turn = &dialogue.turns[mark.turn - 1];
        let starts_visit = earlier.is_none_or(|earlier| dialogue.turns[earlier - 1].visit != turn.visit);
        self.conduct.listen(&text, mark);
        if starts_visit {
            let prompts = &self.script.setup.words().prompts;
            let prompt = prompts.at_start_of_visit(
                &dialogue.context,
                self.conduct.session().executor(),
                &self.script.aliases,
            )?;
            (self.system, self.tools) =
                (prompt.messages[0].content().to_owned(), self.script.setup.words().tools_of(&prompt));
            self.messages.push(Message::System(self.system.clone()));
        }
        self.messages.push(Message::User(text));
        self.marks.push(mark);
        Ok(starts_visit)
    }

    fn ensure_open(&self) -> Result<()> {
        if self.is_done { Err(Error::new("the episode has ended")) } else { Ok(()) }
    }

    /// The verdict if the agent stopped here. An episode that has not ended never passes.
    pub fn verdict(&self) -> Verdict {
        let unfinished = (!self.is_done).then(|| Fault::new(Reason::Unanswered, "the agent left before the end"));
        verdict::of(&self.conduct, unfinished)
    }

    /// An episode in the same state, which goes its own way from here.
    pub fn fork(&self) -> Self {
        Self {
            script: self.script.clone(),
            user: self.user.clone(),
            conduct: self.conduct.fork(),
            system: self.system.clone(),
            tools: self.tools.clone(),
            messages: self.messages.clone(),
            marks: self.marks.clone(),
            is_done: self.is_done,
        }
    }

    /// `trial` counts from 1.
    pub fn stored(&self, trial: u32) -> Stored {
        Stored::new(&self.script.dialogue.id, trial, &self.messages, &self.marks, self.is_done)
    }

    /// Plays the rest as the gold assistant does.
    pub fn play_gold(&mut self) -> Result<Verdict> {
        let (dialogue, mut done) = (self.script.dialogue.clone(), 0);
        // After a mishap it makes calls that the dialogue does not, so its results have other keys.
        let mut keys: HashMap<&str, Text> = HashMap::new();
        loop {
            let reached = self.marks.last().map_or(1, |mark| mark.turn);
            for call in dialogue.turns[done..reached].iter().flat_map(|turn| &turn.calls) {
                let mut arguments = call.arguments.clone();
                if let Value::Object(fields) = &mut arguments {
                    for (name, value) in Arc::make_mut(fields) {
                        let is_key = call.name == GET_FROM_CACHE || takes_result(self.script.pack(), &call.name, name);
                        if let Some(own) = value.as_str().filter(|_| is_key).and_then(|key| keys.get(key)) {
                            *value = Value::Text(own.clone());
                        }
                    }
                }
                let mut name = call.name.clone();
                self.script.aliases.in_call(&mut name, Some(&mut arguments));
                self.call(&name, Ok(arguments))?;
                let newest = self.conduct.session().executor().cache.entries().last();
                keys.extend(
                    newest.filter(|_| call.name != GET_FROM_CACHE).map(|own| (call.key.as_str(), own.key.clone())),
                );
            }
            done = reached;
            if let Heard::Done(verdict) = self.say(&dialogue.turns[reached - 1].assistant)? {
                return Ok(verdict);
            }
        }
    }
}
