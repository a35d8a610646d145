//! Lengths in tokens, as a trainer will find them: a model's chat template, and then its tokenizer.

mod python_json;
mod template;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json, json};
use tokenizers::{EncodeOptions, Tokenizer};

use self::python_json::Style;
use self::template::Template;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::eval::chat::{Dialect, Message, Prompt};

const TOKENIZER: &str = "tokenizer.json";
const CONFIG: &str = "tokenizer_config.json";
const TEMPLATE: &str = "chat_template.jinja";
const TOKENIZER_LIMIT: u64 = 256 << 20;
const CONFIG_LIMIT: u64 = 16 << 20;

/// Without a template: the tokens that are allowed for its own words on tools, and for its marks around each part.
const PREAMBLE: usize = 160;
const MARKS: usize = 24;

pub struct Tokens {
    tokenizer: Tokenizer,
    options: EncodeOptions,
    template: Option<Template>,
}

/// The tokenizer's file, and those beside it that may hold its chat template. `path` may be the model's folder.
fn files(path: &Path) -> [PathBuf; 3] {
    let file = if path.is_dir() { path.join(TOKENIZER) } else { path.to_owned() };
    [file.clone(), file.with_file_name(CONFIG), file.with_file_name(TEMPLATE)]
}

fn read_config(file: &Source) -> Result<Map<String, Json>> {
    serde_json::from_str(&file.text).map_err(|error| {
        Error::new(format!("the file is not a JSON object: {error}")).at(Place::line(&file.name, error.line()))
    })
}

/// A configuration may have several templates, each with a name.
fn template_in(config: &Map<String, Json>, file: &str, dialect: Dialect) -> Option<Source> {
    let written = config.get("chat_template")?;
    let named = |name: &str| written.as_array()?.iter().find(|entry| entry["name"] == name)?["template"].as_str();
    let text = written.as_str().or(named("tool_use").filter(|_| dialect == Dialect::Calls)).or(named("default"))?;
    Some(Source { name: file.to_owned(), text: text.to_owned() })
}

impl Tokens {
    /// The files that [`Self::open`] may read for `path`.
    pub fn inputs(path: &Path) -> Vec<PathBuf> {
        files(path).into_iter().filter(|file| file.exists()).collect()
    }

    /// Without `template` it takes the tokenizer's own, unless that cannot show the dialect's tools.
    pub fn open(path: &Path, template: Option<&Path>, dialect: Dialect) -> Result<Self> {
        let [file, config_file, template_file] = files(path);
        let cure = "give a model's tokenizer.json, or the folder that holds it";
        if !file.exists() {
            return Err(Error::new("there is no such file").cure(cure).at(Place::file(file)));
        }
        let text = Source::read(&file, TOKENIZER_LIMIT).map_err(|error| error.cure(cure))?.text;
        let tokenizer = tokenizers::from_str(&text).map_err(|error| {
            Error::new(format!("this is not a tokenizer: {error}")).cure(cure).at(Place::file(&file))
        })?;
        let read = |path: &Path| Source::read(path, CONFIG_LIMIT);
        let mut config = match config_file.is_file() {
            true => read_config(&read(&config_file)?)?,
            false => Map::new(),
        };
        let source = match template.map(read).transpose()? {
            Some(file) if file.name.to_lowercase().ends_with(".json") => {
                config.extend(read_config(&file)?);
                let missing = || Error::new("the file has no `chat_template`").at(Place::file(&file.name));
                Some(template_in(&read_config(&file)?, &file.name, dialect).ok_or_else(missing)?)
            }
            Some(file) => Some(file),
            None if template_file.is_file() => Some(read(&template_file)?),
            None => template_in(&config, &config_file.display().to_string(), dialect),
        };
        let found = source.map(|source| Template::new(source, &config)).transpose()?;
        let template = match found.map(|found| (found.require(dialect), found)) {
            Some((Ok(()), found)) => Some(found),
            Some((Err(error), _)) if template.is_some() => return Err(error),
            _ => None,
        };
        Ok(Self { tokenizer, options: EncodeOptions::no_specials().without_padding().without_truncation(), template })
    }

    /// Whether no chat template is known, so that its tokens are only allowed for.
    pub fn is_estimate(&self) -> bool {
        self.template.is_none()
    }

    fn count(&self, text: &str) -> Result<usize> {
        let mut tokens = Vec::with_capacity(text.len() / 3);
        let encoded = self.tokenizer.encode_into(text, &self.options, &mut tokens);
        encoded.map(|()| tokens.len()).map_err(|error| Error::new(format!("the tokenizer fails on a row: {error}")))
    }

    pub fn of_row(&self, prompt: &Prompt, reply: &[Message]) -> Result<usize> {
        let messages = prompt.messages.iter().chain(reply);
        if let Some(template) = &self.template {
            return self.count(&template.render(messages, prompt.tools_json())?);
        }
        let tools =
            prompt.tools.iter().map(|tool| self.count(&Style::default().text(&tool.json())).map(|count| count + 1));
        let parts = messages.map(|message| self.of_reply(message).map(|count| count + MARKS));
        let preamble = if prompt.tools.is_empty() { MARKS } else { PREAMBLE };
        Ok(preamble + tools.chain(parts).sum::<Result<usize>>()?)
    }

    /// A message's text, its calls as most templates write them, and the token that ends it.
    pub fn of_reply(&self, message: &Message) -> Result<usize> {
        let calls = message.calls().iter().map(|call| {
            let call = Style::default().text(&json!({"name": call.name, "arguments": call.arguments}));
            format!("<tool_call>\n{call}\n</tool_call>")
        });
        let parts = Some(message.content().to_owned()).filter(|text| !text.is_empty()).into_iter().chain(calls);
        Ok(self.count(&parts.collect::<Vec<_>>().join("\n"))? + 1)
    }
}
