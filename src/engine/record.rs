//! One line of a dataset. Users script against these fields, so they are only ever added to.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use strum::{AsRefStr, IntoStaticStr, VariantArray};

use crate::base::value::{Text, Value};

/// The version of the dataset format, which covers how a world's cells are drawn. Format 2 adds goals and `tells` to
/// format 1, and plans that branch and loop.
pub const FORMAT: u32 = 2;

/// The gold of a turn with nothing to do.
pub const NO_PLAN: &str = "print(\"No planning needed\")";

/// What `asks` holds when the gold asks whether to go ahead with a write.
pub const CONFIRMATION: &str = "confirmation";

/// The slots in `tells` that are no column: how many rows there are, and what they come to.
pub const COUNT: &str = "count";
pub const TOTAL: &str = "total";

/// The kind of date phrase that spells the date out.
pub const ABSOLUTE_DATE: &str = "absolute";

/// A part of a dataset. What is held out for one is in no other.
#[allow(missing_docs, reason = "the names say it all, and `--help` would print the comments")]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    /// In the order in which they are written.
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    /// Its name in files, ids and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "validation",
            Self::Test => "test",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialogue {
    pub format: u32,
    pub id: String,
    pub domain: Text,
    pub mix: Text,
    pub split: Split,
    pub locale: Text,
    pub shape: Text,
    /// An object of facts that the prompt shows, such as who is signed in.
    pub context: Value,
    /// The pack's tools on offer, where that is not all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Text>>,
    /// Format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    pub turns: Vec<Turn>,
}

/// What the user came for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub summary: String,
    pub outcome: Outcome,
    pub tasks: Vec<Task>,
    /// The user speaks without ceremony, and so does in a live episode.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub casual: bool,
    /// One for each turn.
    #[serde(default)]
    pub agenda: Vec<Cue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mishap: Option<Mishap>,
}

impl Dialogue {
    pub fn mishap(&self) -> Option<&Mishap> {
        self.goal.as_ref()?.mishap.as_ref()
    }
}

/// How the world misbehaves, once, in a live episode. The turns are those of a world that does not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mishap {
    pub kind: MishapKind,
    /// From 1.
    pub turn: usize,
    pub tool: Text,
    /// A read that shows what has happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Pending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<CellChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, AsRefStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MishapKind {
    /// The tool's first call is not run, and reports an error.
    Timeout,
    /// The write goes through, and reports the same error.
    LostReply,
    /// Someone else changes a record before the turn.
    Change,
}

impl MishapKind {
    pub const ALL: [Self; 3] = [Self::Timeout, Self::LostReply, Self::Change];
}

/// A record's new cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CellChange {
    pub entity: Text,
    pub key: Value,
    pub column: Text,
    pub value: Value,
}

/// What the live user needs in order to say a turn to an agent that has not answered as the gold does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    /// The whole request, in words that need no context. Without them, the turn's own need none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub again: Option<String>,
    /// The turn's own words point into the gold's list or offer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub points: bool,
    /// They answer a question that the gold asks of its own accord.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answers: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Met,
    Refused,
    GivenUp,
}

/// One request, as it stands once the user has said all that they have to say about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub name: Text,
    pub arguments: Value,
    /// The key or the name of the row that the user settles on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Value>,
    /// The turns that are about it, from 1.
    pub turns: Vec<usize>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// Counts from 1. The prompt shows only the current visit's conversation.
    pub visit: u32,
    pub now: NaiveDateTime,
    pub user: String,
    /// The name of each [`Move`]. A later release may write others.
    pub moves: Vec<Text>,
    pub mentions: Vec<Mention>,
    /// The reasoning before `plan`.
    pub think: String,
    /// The reasoning before each step of `calls`, and last that before `assistant`. The first release wrote none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thoughts: Vec<String>,
    /// The gold in the code dialect.
    pub plan: String,
    /// The same gold in the calls dialect.
    pub calls: Vec<Call>,
    pub answers: Vec<Answer>,
    /// The parameters that the gold asks for, or [`CONFIRMATION`].
    pub asks: Vec<Text>,
    /// The calls that wait for the user's answer, with the arguments known so far.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<Pending>,
    /// The facts that a reply must state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tells: Vec<Fact>,
    /// The value that `assistant` suggests, and that the next turn may take up without saying it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggests: Option<Fact>,
    /// The whole expected cache after the turn.
    pub cache: Vec<CacheEntry>,
    pub assistant: String,
    /// The pack's rules that decide the turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Decision>,
    /// The pack's links that the turn walks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Text>,
    /// Digests of the frames in `user` that are held out from the other splits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<Text>,
}

/// What a rule says of what the user wants, as things stand when they ask.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub name: Text,
    /// False where the rule binds: it forbids the request, needs a step first, or has a part in an amount.
    pub allows: bool,
}

impl Turn {
    pub fn has_move(&self, kind: Move) -> bool {
        self.moves.iter().any(|name| name == kind.name())
    }
}

/// What the user does in a turn. The order is that in which moves are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Move {
    Request,
    Underspecify,
    Multi,
    Narrow,
    Revise,
    Revert,
    ShiftDate,
    Select,
    Nearest,
    Recall,
    Decline,
    Chat,
    Answer,
    Relax,
    Confirm,
    Withdraw,
    Retry,
    Act,
    Carry,
    SelfCorrect,
    Inquire,
    Accept,
    Alternative,
    Indifferent,
    Conditional,
    Each,
    Tally,
    Clarify,
    Forbidden,
    Insist,
    Claim,
    Amend,
    Describe,
}

impl Move {
    /// Its name in records and recipes, which shapes hash.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Where the user states a value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// An exact part of the user's text.
    pub text: Text,
    /// The parameter; for a distractor, the value kind.
    pub slot: Text,
    /// In wire form. Each item of a list, and each spoken end of a range, has its own mention.
    pub value: Value,
    pub role: Role,
    /// How the value is put, where that is not plainly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<MentionForm>,
}

impl Mention {
    pub fn has_form(&self, form: MentionForm) -> bool {
        self.form == Some(form)
    }

    /// Whether it is a date phrase that depends on the turn's day.
    pub fn is_relative_date(&self) -> bool {
        matches!(&self.form, Some(MentionForm::Phrase(name)) if name != ABSOLUTE_DATE)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, AsRefStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MentionForm {
    /// It says which request is meant.
    Topic,
    /// It points at something earlier.
    Reference,
    /// The phrase stands for the whole argument.
    Implied,
    /// A date, as so many days after another.
    Span,
    /// The days by which dates move.
    Shift,
    /// A kind of date or period phrase, by its name. A form that this release does not know is kept here too.
    #[serde(untagged)]
    #[strum(transparent)]
    Phrase(Text),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Used,
    Superseded,
    Distractor,
    /// It decides between two branches, or belongs to the one that is not taken.
    Contingent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Counts from 1. A call needs the results of earlier steps only.
    pub step: u32,
    /// The cache key of its result.
    pub key: Text,
    pub name: Text,
    pub arguments: Value,
}

/// A result that the user asked for in this turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub key: Text,
    pub ordered: bool,
    /// The result has no rows on purpose: the user asked for too much, or the tool refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub empty: bool,
    /// In the calls dialect an earlier tool message shows what is needed, so a reply may do without a call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_view: bool,
    /// Only this row of it is needed, which any other result that holds the row gives as well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// A column or a parameter, [`COUNT`] or [`TOTAL`].
    pub slot: Text,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub name: Text,
    pub arguments: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CacheEntry {
    pub key: Text,
    pub summary: String,
    pub rows: usize,
    pub stale: bool,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_form_is_stored_by_its_name_whether_or_not_it_is_known() {
        for (form, name) in [(MentionForm::Topic, "topic"), (MentionForm::Phrase("whispered".into()), "whispered")] {
            assert_eq!(serde_json::from_value::<MentionForm>(json!(name)).unwrap(), form);
            assert_eq!((json!(form), form.as_ref()), (json!(name), name));
        }
    }

    #[test]
    fn a_turn_keeps_a_move_that_is_not_known() {
        let turn = Turn { moves: vec!["haggle".into(), "shift_date".into()], ..Turn::default() };
        let read: Turn = serde_json::from_value(json!(turn)).unwrap();
        assert_eq!(read.moves, turn.moves);
        assert!(read.has_move(Move::ShiftDate) && !read.has_move(Move::Request));
    }
}
