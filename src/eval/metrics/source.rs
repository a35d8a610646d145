//! What a set of dialogues must do to be scored. `mock.rs` holds the smallest implementation.

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::Recorder;
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::record::{CacheEntry, MentionForm, Role, Turn};

/// A set of dialogues that can be judged: one of our datasets, or others' files.
pub trait ScoreSource: Sync {
    /// One dialogue on its way to a judge. One thread reads them all, so parsing is best left to the judge.
    type Dialogue: Send;
    /// Figures of its own, or `()`.
    type Extra: Extra;

    /// How many dialogues there are, if that is known beforehand.
    fn size(&self) -> Option<u64>;

    fn dialogues(&self) -> impl Iterator<Item = Result<Self::Dialogue>> + Send;

    /// Makes one thread's judge, on that thread, so it may own what is not `Send`. For each dialogue the judge calls
    /// [`Recorder::dialogue`], and then [`Recorder::turn`] and [`Recorder::exhibit`] for each user turn in order.
    fn judge(&self) -> impl FnMut(Self::Dialogue, &mut Recorder<'_, Self::Extra>) -> Result<()>;

    /// The name of the replies that the files themselves hold, for when the user names none.
    fn own_replies(&self) -> Option<&str> {
        None
    }

    /// The dialogues with those replies, each of which the judge hands to [`Recorder::answer`].
    fn answered_dialogues(&self) -> impl Iterator<Item = Result<Self::Dialogue>> + Send {
        self.dialogues()
    }

    /// The language of its dialogues.
    fn locale(&self) -> &str {
        "en"
    }

    /// Whether it may leave out dialogues that a replies file answers.
    fn is_cut(&self) -> bool {
        false
    }
}

/// The first so many dialogues of a benchmark.
pub struct First<'b, B>(pub &'b B, pub usize);

impl<B: ScoreSource> ScoreSource for First<'_, B> {
    type Dialogue = B::Dialogue;
    type Extra = B::Extra;

    fn size(&self) -> Option<u64> {
        self.0.size().map(|size| size.min(self.1 as u64))
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<B::Dialogue>> + Send {
        self.0.dialogues().take(self.1)
    }

    fn judge(&self) -> impl FnMut(B::Dialogue, &mut Recorder<'_, B::Extra>) -> Result<()> {
        self.0.judge()
    }

    fn own_replies(&self) -> Option<&str> {
        self.0.own_replies()
    }

    fn answered_dialogues(&self) -> impl Iterator<Item = Result<B::Dialogue>> + Send {
        self.0.answered_dialogues().take(self.1)
    }

    fn locale(&self) -> &str {
        self.0.locale()
    }

    fn is_cut(&self) -> bool {
        self.1 < usize::MAX
    }
}

/// Totals that a benchmark keeps beside ours. They are gathered over fixed runs of dialogues and merged in order, so
/// sums of floats come out the same at any thread count.
pub trait Extra: Default + Send {
    fn merge(&mut self, later: Self);

    /// Fields to add to `check --json`, such as `t1`.
    fn json(&self) -> serde_json::Map<String, serde_json::Value>;

    /// The few of them that the terminal shows, each a name and a rate from 0 to 1.
    fn headline(&self) -> Vec<(String, f64)>;
}

impl Extra for () {
    fn merge(&mut self, (): Self) {}

    fn json(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::Map::new()
    }

    fn headline(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

/// A way to break the score down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Facet {
    Mix,
    Move,
    Turn,
    Tool,
    Parameter,
    #[strum(serialize = "date phrase")]
    DatePhrase,
    Rule,
}

impl Facet {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What is known of a turn before any reply.
#[derive(Debug, Clone, Default)]
pub struct Question {
    /// Whether the gold has an answer or a write.
    pub acting: bool,
    /// Whether its answers are in view already, so that words alone may pass.
    pub in_view: bool,
    /// The slices that the turn is in. Repeats count once, and the sheet adds the mix and the turn's number.
    pub labels: Vec<(Facet, Text)>,
}

impl Question {
    /// Labels a turn of one of our datasets.
    pub fn of(turn: &Turn, acting: bool) -> Self {
        let mut labels = Vec::with_capacity(16);
        labels.extend(turn.moves.iter().map(|name| (Facet::Move, name.clone())));
        labels.extend(turn.rules.iter().map(|rule| (Facet::Rule, rule.name.clone())));
        let names_result = |value: &Value| value.as_str().is_some_and(|text| turn.cache.iter().any(|e| e.key == text));
        for call in &turn.calls {
            labels.push((Facet::Tool, call.name.clone()));
            if let Value::Object(arguments) = &call.arguments {
                let stated = arguments.iter().filter(|(_, value)| !names_result(value));
                labels.extend(stated.map(|(name, _)| (Facet::Parameter, name.clone())));
            }
        }
        let forms = turn.mentions.iter().filter(|m| m.role == Role::Used).filter_map(|m| m.form.as_ref());
        let date_phrases = forms.filter(|form| matches!(form, MentionForm::Phrase(_)));
        labels.extend(date_phrases.map(|form| (Facet::DatePhrase, form.as_ref().into())));
        Self { acting, in_view: turn.answers.iter().all(|answer| answer.in_view), labels }
    }
}

/// How one reply came out. The default is a pass that counts toward no other figure.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Verdict {
    /// The first rule that it breaks. The message is the explanation.
    pub fault: Option<Fault>,
    pub culprit: Option<Culprit>,
    /// `None` where there is no cache.
    pub cache_match: Option<bool>,
    /// Whether it reused the cache, where the gold does. Only passed turns count.
    pub reuse: Option<bool>,
    /// Whether its question names what is missing, where one was due and it asked.
    pub on_topic: Option<bool>,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.fault.is_none()
    }

    /// The name of the pack's rule that it breaks.
    pub fn rule(&self) -> Option<&str> {
        if let Some(Culprit::Rule(name)) = &self.culprit { Some(name) } else { None }
    }

    pub fn reason(&self) -> Option<Reason> {
        self.fault.as_ref().map(|fault| fault.reason)
    }
}

impl From<Fault> for Verdict {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

/// What a fault can be pinned on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Culprit {
    /// Its argument is wrong, missing or unwanted.
    Parameter(Text),
    /// One tool was called in place of another.
    Tools { expected: Text, got: Text },
    /// One of the pack's rules was broken.
    Rule(Text),
}

/// What the report shows of a failed turn, beside the reply.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Exhibit {
    /// Today's date and the dialogue's context, in a line.
    pub setting: String,
    /// What the model saw, ending with this turn's user text.
    pub conversation: Vec<(Speaker, String)>,
    /// The cache before the turn.
    pub cache: Vec<CacheEntry>,
    /// In the reply's dialect: code, or one [`print_call`](super::print_call) a line.
    pub gold: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    System,
    User,
    Assistant,
    /// A call of the assistant's, and its result.
    Call,
    Tool,
}
