//! What a turn means, before it has words: what the user says, and what comes of it.

use std::rc::Rc;

use chrono::NaiveDateTime;

use super::calendar::Period;
use super::state::IntentId;
use crate::base::value::{Text, Value};
use crate::engine::pack::{ColumnId, LinkId, Order, ParameterId, Tool, ToolId};
use crate::engine::record::{Answer, CacheEntry, Call, Move, Pending};
use crate::engine::session::{Plan, ReadCell};
use crate::engine::world::{Arguments, Row, ToolResult, argument};

/// One argument, and how the user puts it.
#[derive(Debug, Clone)]
pub struct Stated {
    pub parameter: ParameterId,
    pub value: Value,
    pub how: How,
    /// No row lies on the bound, so "under" is as fair as "at most".
    pub strict: bool,
    /// What the user says first, by mistake.
    pub slip: Option<Value>,
}

#[derive(Debug, Clone)]
pub enum How {
    Plain,
    /// So many days after the date that its parameter comes `after`.
    Span(i64),
    /// The date that it was, moved by some days.
    Shifted(Value, i64),
    /// The start of a period, with its end.
    Period(Period, Value),
    /// By pointing at an earlier request or its rows.
    Reference(Rc<Reference>),
    /// By describing the record, which a lookup must find: the search, and all of its arguments.
    Described(Rc<(Need, Arguments)>),
}

#[derive(Debug)]
pub struct Reference {
    /// The pack's link, unless the value is an id.
    pub link: Option<LinkId>,
    pub topic: Topic,
    /// The column that gives the value, unless an argument does.
    pub column: Option<ColumnId>,
    pub pick: Option<Pick>,
}

/// One row of several.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pick {
    Best(Order),
    /// By its place in the list that the assistant has just numbered, which is cached under this key.
    Numbered(usize, Text),
}

/// A request, or as much of one as is said.
#[derive(Debug, Clone)]
pub struct Need {
    pub tool: ToolId,
    pub stated: Vec<Stated>,
    /// The link whose nouns may name it.
    pub link: Option<LinkId>,
}

/// An earlier request, with just enough of its arguments to tell it from the others.
#[derive(Debug, Clone)]
pub struct Topic {
    pub intent: IntentId,
    pub need: Need,
    /// The last turn was about this alone, so it need not be named.
    pub in_focus: bool,
    /// Its result is a single row.
    pub single: bool,
    /// Its result has more rows than anyone would read through.
    pub plenty: bool,
}

#[derive(Debug, Clone)]
pub enum Revision {
    Replace(Stated),
    /// One more alternative in a list.
    Extend(Stated),
    Drop(ParameterId, Value),
}

#[derive(Debug, Clone)]
pub enum UserAct {
    Request {
        need: Need,
        order: Option<Order>,
    },
    Answer(Need),
    Narrow {
        topic: Topic,
        stated: Vec<Stated>,
    },
    Revise {
        topic: Topic,
        revision: Revision,
    },
    Relax {
        topic: Topic,
        revision: Revision,
    },
    Revert {
        topic: Topic,
        to_first: bool,
    },
    /// Every date of these requests moves, or only one parameter of one.
    Shift {
        topics: Vec<Topic>,
        only: Option<ParameterId>,
        days: i64,
    },
    Sort {
        topic: Topic,
        order: Order,
    },
    Nearest {
        each: Topic,
        other: Topic,
    },
    Confirm,
    Withdraw,
    Retry {
        tool: ToolId,
        stated: Stated,
    },
    Recall(Need),
    /// Something that no tool does, or that a tool which is not on offer would.
    Decline(Option<Need>),
    Chat {
        closing: bool,
    },
}

/// One step of the gold, for the reasoning to explain. `read` has each argument that comes from a row, with the key
/// of that row's result.
#[derive(Debug, Clone)]
pub enum Step {
    Call { tool: ToolId, arguments: Arguments, read: Vec<(ParameterId, Text)>, stale: Option<Text> },
    Filter { tool: ToolId, arguments: Arguments, read: Vec<(ParameterId, Text)>, from: Text },
    Reuse(Text),
    Fetch(Text),
    Sort { key: Text, column: Text, ascending: bool },
    Pair { tool: ToolId, keys: [Text; 2] },
    Shift { from: Value, is_read: bool, days: i64, to: Value },
    Cell { key: Text, column: Text, value: Value },
}

/// A step, with its place among the turn's calls.
#[derive(Debug, Clone)]
pub struct Thought {
    pub step: Step,
    /// How many calls come before it.
    pub calls: usize,
    /// The step of the calls dialect whose results it needs, or 0.
    pub after: u32,
}

/// What the assistant has to tell.
#[derive(Debug, Clone)]
pub enum AssistantAct {
    /// `numbered` rows are listed by number.
    Result {
        tool: ToolId,
        arguments: Arguments,
        result: Rc<ToolResult>,
        order: Option<Order>,
        numbered: usize,
    },
    Paired(Rc<ToolResult>),
    /// The row that the user picked.
    Picked {
        tool: ToolId,
        arguments: Arguments,
        row: Row,
    },
    Question {
        tool: ToolId,
        missing: Vec<ParameterId>,
    },
    Confirmation {
        tool: ToolId,
        arguments: Arguments,
    },
}

/// A turn without its words. The plan still lacks its question, which is a sentence.
#[derive(Debug, Clone, Default)]
pub struct PlannedTurn {
    pub visit: u32,
    pub now: NaiveDateTime,
    pub moves: Vec<Move>,
    pub user_acts: Vec<UserAct>,
    pub links: Vec<LinkId>,
    pub thoughts: Vec<Thought>,
    /// The cells that the gold reads.
    pub cells: Vec<ReadCell>,
    pub assistant_acts: Vec<AssistantAct>,
    pub plan: Plan,
    pub calls: Vec<Call>,
    pub answers: Vec<Answer>,
    pub asks: Vec<Text>,
    pub pending: Vec<Pending>,
    pub cache: Vec<CacheEntry>,
}

impl AssistantAct {
    /// The parameters that it asks for.
    pub fn missing(&self) -> &[ParameterId] {
        if let Self::Question { missing, .. } = self { missing } else { &[] }
    }
}

/// A call's arguments as plain statements, but for those that the context fills.
pub fn restate(tool: &Tool, arguments: &Arguments) -> Vec<Stated> {
    let spoken = arguments.iter().filter(|(at, _)| tool.parameters[*at].context.is_none());
    let stated = spoken.filter_map(|(at, value)| match tool.period {
        Some([_, end]) if end == *at => None,
        Some([start, end]) if start == *at => {
            Some(Stated::new(*at, value.clone(), How::Period(Period::Explicit, argument(arguments, end)?.clone())))
        }
        _ => Some(Stated::plain(*at, value.clone())),
    });
    stated.collect()
}

impl Stated {
    pub fn new(parameter: ParameterId, value: Value, how: How) -> Self {
        Self { parameter, value, how, strict: false, slip: None }
    }

    pub fn plain(parameter: ParameterId, value: Value) -> Self {
        Self::new(parameter, value, How::Plain)
    }

    /// It is read from a row that the user picks.
    pub fn is_picked(&self) -> bool {
        matches!(&self.how, How::Reference(reference) if reference.pick.is_some())
    }

    /// The tools that find the record which it describes.
    pub fn lookups(&self) -> Vec<ToolId> {
        let How::Described(described) = &self.how else { return Vec::new() };
        described.0.stated.iter().flat_map(Self::lookups).chain([described.0.tool]).collect()
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.how, How::Plain)
    }
}
