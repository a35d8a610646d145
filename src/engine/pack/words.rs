//! A pack's `<locale>.toml` as it is written. docs/wording.md explains each key.

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema::Map;
use super::{Action, Pack, ToolId};

/// The alternatives of one phrase, each a template.
pub type Phrases = Vec<String>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Words {
    pub title: String,
    pub description: String,
    pub beyond: Phrases,
    pub asides: Phrases,
    pub context: Map<String>,
    pub groups: Map<String>,
    pub mixes: Map<String>,
    pub goal: Map<GoalWords>,
    pub rule: Map<Phrases>,
    pub kind: Map<KindWords>,
    pub entity: Map<EntityWords>,
    pub parameter: Map<ParameterWords>,
    pub tool: Map<ToolWords>,
    pub link: Map<LinkWords>,
    pub policy: Map<RuleWords>,
    pub find: Map<FindWords>,
    pub errand: Map<ErrandWords>,
    pub cues: CueWords,
}

/// Plain phrases by which a reply is read, beside the locale's own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CueWords {
    pub asks: Vec<String>,
    pub declines: Vec<String>,
    pub claims: Vec<String>,
}

/// The words for one of the pack's rules.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleWords {
    /// The rule as the prompt states it.
    pub sentence: String,
    /// The assistant's reason for not doing what the rule forbids.
    #[serde(default)]
    pub refusal: Phrases,
    /// What a user says to show that the rule allows their request, whether or not it is true.
    #[serde(default)]
    pub claims: Phrases,
    /// In an errand: what the assistant can do in its place.
    #[serde(default)]
    pub offer: Phrases,
    /// In an errand's reasoning: the condition as a clause, and why the request fails it.
    #[serde(default)]
    pub condition: Phrases,
    #[serde(default)]
    pub fails: Phrases,
}

/// The words for something that the assistant of an errand has to find out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct FindWords {
    pub alone: Phrases,
    pub ask: Phrases,
    pub question: Phrases,
    pub tell: Phrases,
    pub why: Phrases,
    pub lacks: Phrases,
    pub wants: Phrases,
    pub way: Map<WayWords>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WayWords {
    pub say: Phrases,
    pub alone: Phrases,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ErrandWords {
    pub summary: Phrases,
    pub r#do: Phrases,
    pub say: Phrases,
    pub add: Phrases,
    pub drop: Phrases,
    pub wants: Phrases,
    pub why: Phrases,
    pub confirm: Phrases,
    pub done: Phrases,
    pub think: Phrases,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct KindWords {
    pub say: Phrases,
    pub write: Phrases,
    pub values: Map<Vec<String>>,
    pub column: Option<String>,
    pub samples: Vec<String>,
    pub entries: Vec<EntryWords>,
    /// With these opening words, the prompt lists the spoken forms.
    pub glossary: Option<String>,
}

/// The words for a map's entries that have one of these keys, or with none for all the others.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct EntryWords {
    pub keys: Vec<String>,
    pub say: Phrases,
    pub write: Phrases,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Noun {
    /// With `(s)` where the plural adds one.
    Regular(String),
    Irregular([String; 2]),
}

impl Noun {
    /// The singular and the plural.
    pub fn forms(&self) -> [String; 2] {
        match self {
            Self::Regular(noun) => [noun.replace("(s)", ""), noun.replace("(s)", "s")],
            Self::Irregular(forms) => forms.clone(),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct EntityWords {
    pub nouns: Vec<Noun>,
    pub row: Phrases,
    pub columns: Map<String>,
    pub order: Map<OrderWords>,
    pub facts: Map<FactWords>,
}

/// How one column of a row is asked about, told, and used to say which row is meant.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct FactWords {
    pub names: Vec<String>,
    pub thing: Phrases,
    pub ask: Phrases,
    pub tell: Phrases,
    pub r#if: Phrases,
    pub which: Phrases,
}

/// What a mix's users say around their requests.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct GoalWords {
    pub why: Phrases,
    pub beyond: Phrases,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct OrderWords {
    pub best: Phrases,
    pub by: Phrases,
    pub row: Phrases,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ToolWords {
    pub description: String,
    pub purpose: String,
    pub nouns: Vec<Noun>,
    pub r#do: Phrases,
    pub only_do: bool,
    pub say: Phrases,
    pub done: Phrases,
    pub offer: Phrases,
    pub preview: Phrases,
    pub refusals: Map<Phrases>,
    pub parameters: Map<ParameterWords>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ParameterWords {
    pub description: String,
    pub names: Vec<String>,
    pub before: Phrases,
    pub after: Phrases,
    pub alone: Phrases,
    pub ask: Phrases,
    pub drop: Phrases,
    pub span: Phrases,
    pub when: Map<ValueWords>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ValueWords {
    pub before: Phrases,
    pub after: Phrases,
    pub alone: Phrases,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct LinkWords {
    pub nouns: Vec<Noun>,
    pub parameters: Map<CarriedWords>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CarriedWords {
    pub after: Phrases,
    pub picked: Phrases,
}

impl Words {
    /// The tables that hold a parameter's words, nearest first: the tool's own, its search's, the shared one. Each key
    /// is taken from the first table that has it.
    pub fn of_parameter<'w>(&'w self, pack: &Pack, tool: ToolId, name: &str) -> Vec<&'w ParameterWords> {
        let like = if let Action::Filter { search } = pack.tools[tool].action { Some(search) } else { None };
        let tools = [Some(tool), like].into_iter().flatten();
        let own = tools.filter_map(|tool| self.tool.get(pack.tools[tool].name.as_str())?.parameters.get(name));
        own.chain(self.parameter.get(name)).collect()
    }
}
