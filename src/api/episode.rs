use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Dialogue, Domain};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::eval::episode::{self, Heard, Setup, Stored};

/// Starts and judges the live episodes of one domain in one locale. It stays on its thread, as they do.
///
/// ```
/// use turnsmith::{Episodes, Generator, Recipe, Split};
///
/// let generator = Generator::new(Recipe::open("default")?)?;
/// let (episodes, dialogue) = (Episodes::new(&generator.domain(), "en")?, generator.dialogue(Split::Test, 0)?);
/// let mut episode = episodes.start(&dialogue)?;
/// assert_eq!(episode.user(), dialogue.user_turns().next().unwrap());
/// while episode.say("Done!")?.is_some() {}
/// assert_eq!((&episode.verdict()["pass"], &episode.verdict()["progress"]), (&false.into(), &0.0.into()));
/// assert_eq!(episodes.judge(&dialogue, &episode.line(1))?, episode.verdict());
/// # Ok::<(), turnsmith::Error>(())
/// ```
pub struct Episodes(Rc<Setup>);

/// A conversation between an agent and a dialogue's user, in a world of its own.
pub struct Episode(episode::Episode);

impl Episodes {
    /// Prepares the prompts and the reader of text.
    pub fn new(domain: &Domain, locale: &str) -> Result<Self> {
        Setup::open(domain.world.clone(), locale, None).map(Self)
    }

    /// The user has said their first words. A dialogue of format 1 has no user, and is refused.
    pub fn start(&self, dialogue: &Dialogue) -> Result<Episode> {
        episode::Episode::new(&self.0, Arc::new(dialogue.fields().clone())).map(Episode)
    }

    /// The verdict on a line of an episodes file.
    pub fn judge(&self, dialogue: &Dialogue, line: &Json) -> Result<Json> {
        Ok(json!(episode::judge(&self.0, Arc::new(dialogue.fields().clone()), &Stored::deserialize(line)?)?))
    }
}

impl Episode {
    /// The system prompt. It changes when the user comes back on a later visit, and the agent's history then starts again.
    pub fn system(&self) -> &str {
        self.0.system()
    }

    /// The tools, as OpenAI's chat API takes them.
    pub fn tools(&self) -> &Json {
        self.0.tools()
    }

    /// The user's latest message.
    pub fn user(&self) -> &str {
        self.0.user()
    }

    /// Runs a tool, and returns the content of its message. A malformed call gives an `error` there.
    pub fn call(&mut self, tool: &str, arguments: &Json) -> Result<String> {
        self.0.call(tool, Ok(Value::deserialize(arguments)?))
    }

    /// Ends the agent's turn. Returns what the user says next, or nothing if they leave.
    pub fn say(&mut self, text: &str) -> Result<Option<String>> {
        Ok(if let Heard::User { text, .. } = self.0.say(text)? { Some(text) } else { None })
    }

    /// Whether the user has left, or a limit was reached.
    pub fn is_done(&self) -> bool {
        self.0.is_done()
    }

    /// `pass`, `progress`, `reason` and `explanation`. Before the end, it is what stopping here would get.
    pub fn verdict(&self) -> Json {
        json!(self.0.verdict())
    }

    /// Plays a new episode as the gold assistant does.
    pub fn play_gold(&mut self) -> Result<Json> {
        Ok(json!(self.0.play_gold()?))
    }

    /// An episode in the same state, which goes its own way from here.
    pub fn fork(&self) -> Self {
        Self(self.0.fork())
    }

    /// Its line of an episodes file. `trial` counts from 1.
    pub fn line(&self, trial: u32) -> Json {
        json!(self.0.stored(trial))
    }
}
