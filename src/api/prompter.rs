use serde_json::{Value as Json, json};

use super::domain::Origin;
use super::{Dialogue, Domain};
use crate::base::error::{Error, Result};
use crate::engine::session::Executor;
use crate::eval::chat::{
    ALL_TURNS, Arguments, Builder, Dialect, Options, Reply, Visitor, fault_content, messages_json,
};
use crate::interop::training::{Gatherer, Shape, prompt_row};

self_cell::self_cell!(
    struct Owned {
        owner: Domain,
        #[not_covariant]
        dependent: Builder,
    }
);

/// Builds what a model sees at a turn, exactly as `export` and `run` do. It can be shared between threads.
///
/// ```
/// use turnsmith::{Dialect, Generator, PromptOptions, Prompter, Recipe, Split};
///
/// let generator = Generator::new(Recipe::open("default")?)?;
/// let dialogue = generator.dialogue(Split::Test, 0)?;
/// let mut options = PromptOptions::default();
/// options.dialect = Dialect::Calls;
/// let prompt = Prompter::new(&generator.domain(), &options)?.prompt(&dialogue, 1)?;
/// assert_eq!(prompt["messages"][0]["role"], "system");
/// assert_eq!(prompt["messages"][1]["content"].as_str(), dialogue.user_turns().next());
/// assert_eq!(prompt["tools"][0]["type"], "function");
/// # Ok::<(), turnsmith::Error>(())
/// ```
pub struct Prompter(Owned);

impl Prompter {
    /// Describes the domain's tools, and picks the solved examples if any are asked for.
    pub fn new(domain: &Domain, options: &Options) -> Result<Self> {
        let owned = Owned::try_new(domain.clone(), |domain| {
            let mut builder = Builder::new(&domain.world.pack, domain.locale(), options)?;
            match &domain.origin {
                Origin::Folder(dataset) => builder.draw_shots_from(dataset, &domain.world)?,
                Origin::Recipe(job) => builder.generate_shots(job)?,
            }
            Ok(builder)
        });
        owned.map(Self)
    }

    /// A turn's row of `export --format prompts`, whose `messages` and `tools` are a request in OpenAI's format. It
    /// also has `gold`, the messages of a right reply, and `setting`, what the calls dialect says of the date, the
    /// context and the cache.
    pub fn prompt(&self, dialogue: &Dialogue, turn: usize) -> Result<Json> {
        Ok(self.prompts(dialogue, Some(turn), Arguments::Encoded)?.pop().unwrap_or_default())
    }

    /// For one turn, or all.
    pub(crate) fn prompts(&self, dialogue: &Dialogue, turn: Option<usize>, style: Arguments) -> Result<Vec<Json>> {
        let (dialect, mut rows) = (self.dialect(), Vec::new());
        self.read(dialogue, turn, &mut |asked| {
            let mut row = prompt_row(asked, dialect, &[], style)?;
            (row["gold"], row["setting"]) = (messages_json(&asked.gold()?, style), json!(asked.setting()));
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// A dialogue's rows of `export --format trl`.
    pub fn training_rows(&self, dialogue: &Dialogue) -> Result<Vec<Json>> {
        let dialect = self.dialect();
        let shape = Shape::new(dialect);
        let (mut gatherer, mut rows) = (Gatherer::new(&shape), Vec::new());
        self.read(dialogue, None, &mut |asked| {
            rows.extend(gatherer.take(asked, &mut 0)?.iter().map(|example| example.trl(dialect)));
            Ok(())
        })?;
        Ok(rows)
    }

    /// The content of the tool message for the last call of an unfinished reply, which is the JSON text of its
    /// messages. The calls run in the world that the gold of the earlier turns left.
    pub fn tool_result(&self, dialogue: &Dialogue, turn: usize, reply: &str) -> Result<String> {
        let steps = match Reply::parse(reply)? {
            Ok(Reply::Steps(steps)) => steps,
            Ok(Reply::Text(_)) => Vec::new(),
            Err(fault) => return Ok(fault_content(&fault.message)),
        };
        let mut result = None;
        self.read(dialogue, Some(turn), &mut |asked| {
            result = asked.results(&steps).and_then(|mut results| results.pop());
            Ok(())
        })?;
        result.ok_or_else(|| Error::new("the reply has no call"))
    }

    fn dialect(&self) -> Dialect {
        self.0.with_dependent(|_, builder| builder.dialect())
    }

    fn read(&self, dialogue: &Dialogue, turn: Option<usize>, visit: Visitor) -> Result<()> {
        dialogue.turn(turn.unwrap_or(1))?;
        let wanted = turn.map_or(ALL_TURNS, |turn| turn..=turn);
        self.0.with_dependent(|domain, builder| {
            builder.read(&mut Executor::new(&domain.world), dialogue.fields(), wanted, visit)
        })
    }
}
