//! A model's chat template, run as `transformers` runs it.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Serde};
use minijinja::{AutoEscape, Environment, ErrorKind, Value};
use regex::Regex;
use serde_json::{Map, Value as Json, json};

use super::python_json::Style;
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::eval::chat::{Arguments, Dialect, Message, ToolSchema};

const NAME: &str = "chat";
/// The most steps for one row, which ends a template that would never end.
const FUEL: u64 = 50_000_000;
const WIDEST_INDENT: usize = 64;

pub struct Template {
    environment: Environment<'static>,
    file: String,
}

fn failure(message: impl Into<String>) -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, message.into())
}

fn to_json(value: &Value, given: Kwargs) -> Result<String, minijinja::Error> {
    let separators: Option<Vec<String>> = given.get("separators")?;
    let style = Style {
        indent: given.get::<Option<usize>>("indent")?.map(|indent| indent.min(WIDEST_INDENT)),
        separators: separators.and_then(|both| both.try_into().ok()),
        sort_keys: given.get::<Option<bool>>("sort_keys")?.unwrap_or(false),
        ensure_ascii: given.get::<Option<bool>>("ensure_ascii")?.unwrap_or(false),
    };
    Ok(style.text(&serde_json::to_value(value).map_err(|error| failure(error.to_string()))?))
}

/// The day is fixed, so that an export is the same on any day. It has long names and many digits.
fn strftime_now(format: &str) -> String {
    let parts = [("%Y", "2028"), ("%m", "09"), ("%d", "27"), ("%b", "Sep"), ("%B", "September"), ("%A", "Wednesday")];
    parts.iter().fold(format.to_owned(), |text, (mark, part)| text.replace(mark, part))
}

impl Template {
    /// `config` has the special tokens that the template may name.
    pub fn new(source: Source, config: &Map<String, Json>) -> Result<Self> {
        let refuse = |error: minijinja::Error| {
            Error::new(format!("the chat template cannot be read: {error}")).at(Place::file(&source.name))
        };
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().map_err(refuse)?);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_fuel(Some(FUEL));
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_filter("tojson", to_json);
        environment.add_function("strftime_now", strftime_now);
        environment.add_function("raise_exception", |message: String| Err::<Value, _>(failure(message)));
        // Where the tokenizer's own are not known, these take at least as much room.
        environment.add_global("bos_token", "<s>");
        environment.add_global("eos_token", "</s>");
        for (name, token) in config.iter().filter(|(name, _)| name.ends_with("_token")) {
            if let Some(token) = token.as_str().or(token["content"].as_str()) {
                environment.add_global(name.clone(), token.to_owned());
            }
        }
        // These tags only mark what carries loss.
        let marks = Regex::new(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})").expect("the pattern is valid");
        let text = source.text.replace("\r\n", "\n");
        let text = marks.replace_all(&text, |mark: &regex::Captures| {
            format!("{}{}{}", &mark[1], if mark.get(2).is_some() { "endif" } else { "if true" }, &mark[3])
        });
        environment.add_template_owned(NAME, text.into_owned()).map_err(refuse)?;
        Ok(Self { environment, file: source.name })
    }

    /// Refuses a template that would leave out of a row its messages, or in the calls dialect its tools.
    pub fn require(&self, dialect: Dialect) -> Result<()> {
        let parameters = json!({"type": "object", "properties": {}, "required": []});
        let tool = ToolSchema { name: "probed_tool".into(), description: "A probe.".into(), parameters };
        let tools = Some(tool.json()).filter(|_| dialect == Dialect::Calls);
        let text = self
            .render([Message::User("probed_user".into()), Message::said("Yes.")].iter(), tools.into_iter().collect())?;
        let error = match (text.contains("probed_user"), text.contains("probed_tool") || dialect == Dialect::Code) {
            (true, true) => return Ok(()),
            (false, _) => Error::new("this is not a chat template: it does not show the user's message"),
            (true, false) => {
                Error::new("the chat template does not show tools").cure("give one that does, or pass `--dialect code`")
            }
        };
        Err(error.at(Place::file(&self.file)))
    }

    pub fn render<'m>(&self, messages: impl Iterator<Item = &'m Message>, tools: Json) -> Result<String> {
        let messages: Vec<&Message> = messages.collect();
        let context = json!({
            "messages": messages.iter().map(|message| message.json(Arguments::Object)).collect::<Json>(),
            "tools": Some(tools).filter(|tools| tools.get(0).is_some()),
            "documents": null,
            "add_generation_prompt": false,
        });
        self.environment.get_template(NAME).and_then(|template| template.render(Serde(&context))).map_err(|error| {
            let error = Error::new(format!("the chat template fails on a row: {error}")).at(Place::file(&self.file));
            let is_parallel = messages.iter().any(|message| message.calls().len() > 1);
            if is_parallel { error.cure("if it takes one call a message, pass `--single-calls`") } else { error }
        })
    }
}
