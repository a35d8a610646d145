//! What a turn means, before it has words: what the user says, and what comes of it.

use std::ops::Range;
use std::rc::Rc;

use chrono::NaiveDateTime;

use super::calendar::Period;
use super::policy::Ruled;
use super::rule_test::RuleTest;
use super::state::{IntentId, Want};
use crate::base::value::{Text, Value};
use crate::engine::pack::{ColumnId, LinkId, Order, ParameterId, RuleId, Tool, ToolId};
use crate::engine::record::{Answer, CacheEntry, Call, Decision, Fact, Move, Pending};
use crate::engine::session::{Plan, ReadCell, Relation};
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

#[derive(Debug, Clone)]
pub struct Reference {
    /// The pack's link, unless the value is an id.
    pub link: Option<LinkId>,
    pub topic: Topic,
    /// The column that gives the value, unless an argument does.
    pub column: Option<ColumnId>,
    pub pick: Option<Pick>,
    /// The other arguments that go without saying once the row is named, as a stay's dates do with the hotel.
    pub implies: Vec<(ParameterId, Value)>,
    /// The row that the user has settled on. Where all rows have the same cell, it is still the one to read.
    pub chosen: Option<Row>,
}

/// Which rows of several.
#[derive(Debug, Clone, PartialEq)]
pub enum Pick {
    Best(Order),
    /// One that the assistant has named, by its place in the result that is cached under this key.
    Shown {
        key: Text,
        place: usize,
        naming: Naming,
        /// The cell that would say which it is to one who has not seen the list.
        name: Option<(ColumnId, Value)>,
    },
    /// All of them, whose values these are.
    Every(Rc<[Value]>),
}

/// How the user says which row is meant.
#[derive(Debug, Clone, PartialEq)]
pub enum Naming {
    /// It is the one that was just spoken of.
    Subject,
    /// By its number in the list.
    Place,
    /// By what the user knows of it.
    Cell(ColumnId, Value),
}

/// Why the user changes a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    PlansChanged,
    TooDear,
    TooFew,
    /// The record that they are after is not in the list.
    NotThere,
    Mistaken,
    /// They want the same figure for another case.
    Comparing,
    /// They do not like what was offered.
    Dislike,
}

/// What a cell is held against. With none, it is a truth value.
pub type Bound = Option<(Relation, Value)>;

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
        want: Want,
    },
    Answer(Need),
    /// With nothing stated, it only asks for a total.
    Narrow {
        topic: Topic,
        stated: Vec<Stated>,
        want: Want,
    },
    /// Yes to what the assistant has suggested, which is this constraint or else to give one up.
    Agree(ToolId, Option<Stated>),
    Indifferent(ToolId, ParameterId),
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
    Best {
        topic: Topic,
        order: Order,
    },
    /// The next in this order, or else more of the list.
    Alternative {
        topic: Topic,
        order: Option<Order>,
    },
    /// About the reference's column. With `again`, the same was just asked of another row.
    Inquire {
        row: Reference,
        again: bool,
    },
    Accept(Reference),
    /// Which of several look-alikes the argument of this tool is.
    Clarify(ToolId, Stated),
    /// One constraint, and another for the case that nothing meets it.
    Fallback {
        topic: Topic,
        first: Stated,
        second: Stated,
        is_needed: bool,
    },
    /// A request that holds only if a cell does. Otherwise the user wants the next in an order, or nothing.
    Provided {
        cell: Reference,
        bound: Bound,
        need: Need,
        otherwise: Option<Order>,
        holds: bool,
    },
    Nearest {
        each: Topic,
        /// The name of the one row of `each` that is meant.
        named: Option<Stated>,
        other: Topic,
    },
    Confirm,
    Withdraw,
    /// That this rule allows the request, which may be false.
    Claim(RuleId),
    Insist,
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

/// One step of the gold, for the reasoning to explain.
#[derive(Debug, Clone)]
pub enum Step {
    /// A lookup only finds the id that another call needs.
    Call {
        tool: ToolId,
        arguments: Arguments,
        is_lookup: bool,
        stale: Option<Text>,
        /// A fresh result that holds all of the rows, but that no tool can narrow to them.
        wider: Option<Text>,
    },
    Filter {
        tool: ToolId,
        arguments: Arguments,
        from: Text,
    },
    Reuse {
        key: Text,
        /// The tool that found it, where only a record's id is wanted of it.
        lookup: Option<ToolId>,
    },
    Fetch(Text),
    Sort {
        key: Text,
        column: Text,
        ascending: bool,
    },
    Pair {
        tool: ToolId,
        keys: [Text; 2],
    },
    Shift {
        from: Value,
        is_read: bool,
        days: i64,
        to: Value,
    },
    Cell(Reading),
    /// A cell that the reply is to state, and that an earlier tool message shows.
    InView(Reading),
    Count {
        key: Text,
        count: usize,
    },
    Sum {
        key: Text,
        column: Text,
        total: Value,
    },
    Each {
        tool: ToolId,
        key: Text,
    },
    If {
        key: Text,
        check: Check,
        holds: bool,
    },
    /// What follows is done where the check before fails.
    Otherwise,
    Ask {
        tool: ToolId,
        missing: Vec<ParameterId>,
    },
    Confirm(ToolId),
    /// Unless it `is_settled`, the verdict hangs on a cell.
    Rule {
        rule: RuleId,
        allows: bool,
        is_settled: bool,
    },
    /// The code branches on the cell that a rule tests.
    Test {
        test: RuleTest,
        key: Text,
        value: Value,
        /// The result is from an earlier turn.
        is_old: bool,
    },
    /// This tool takes over what a rule forbids.
    HandOver(ToolId),
    /// This tool shows what a rule depends on.
    Facts(ToolId),
    /// This rule wants this tool called first.
    Before(RuleId, ToolId),
}

/// A cell of a cached result.
#[derive(Debug, Clone)]
pub struct Reading {
    pub key: Text,
    /// The row's place, where there are several to choose from.
    pub place: Option<usize>,
    pub column: Text,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Check {
    /// A name fits so many records, which may be more than one.
    LookAlikes(usize),
    Empty,
    Cell {
        column: Text,
        bound: Bound,
        value: Value,
    },
}

/// A step, with its place among the turn's calls.
#[derive(Debug, Clone)]
pub struct Thought {
    pub step: Step,
    /// How many calls come before it.
    pub calls: usize,
    /// The step of the calls dialect whose results it needs, or 0.
    pub after: u32,
    /// It is in a branch that is not taken, which only code has to provide for.
    pub is_untaken: bool,
}

/// A request's result.
#[derive(Debug, Clone)]
pub struct Found {
    pub intent: IntentId,
    pub tool: ToolId,
    pub arguments: Arguments,
    pub key: Text,
    pub result: Rc<ToolResult>,
}

/// What the assistant brings up itself, for the user to take or leave.
#[derive(Debug, Clone)]
pub enum Hint {
    /// A long list could be narrowed by this.
    Narrow(ParameterId),
    Only(Stated),
    /// This is why nothing was found.
    Drop(Stated),
    /// This tool would take the row.
    Next(ToolId),
}

/// What the assistant says. The user knows nothing of it but these.
#[derive(Debug, Clone)]
pub enum AssistantAct {
    /// The `listed` rows are numbered, each with its cell of `naming`.
    Result {
        found: Found,
        order: Option<Order>,
        listed: Range<usize>,
        naming: Option<ColumnId>,
    },
    /// One row, for its place in an order.
    Offer {
        found: Found,
        order: Order,
        place: usize,
    },
    Fact {
        found: Found,
        place: usize,
        column: ColumnId,
    },
    Total {
        found: Found,
        column: ColumnId,
        total: Value,
    },
    Paired(Rc<ToolResult>),
    /// The row that the user picked for another request.
    Picked {
        tool: ToolId,
        arguments: Arguments,
        row: Row,
    },
    Forbidden(Rc<Ruled>),
    /// The user's condition fails, so this tool is not called.
    Skipped(ToolId),
    Suggestion {
        intent: IntentId,
        tool: ToolId,
        hint: Hint,
    },
    Question {
        tool: ToolId,
        missing: Vec<ParameterId>,
    },
    /// Which of the records that this search finds.
    Which(ToolId),
    Confirmation {
        tool: ToolId,
        arguments: Arguments,
    },
}

/// What one `seek_information` of the plan asks.
#[derive(Debug, Clone)]
pub struct Question {
    pub acts: Vec<AssistantAct>,
    /// The cells that the plan has read by then.
    pub cells: Vec<ReadCell>,
    pub is_untaken: bool,
}

/// An errand of a round that is not its first.
#[derive(Debug, Clone, Copy)]
pub struct Further {
    /// Its place among the mixes of the recipe's rotation.
    pub mix: usize,
    /// It is about the user's own record, which has come up already.
    pub keeps_record: bool,
    /// The user has had such an errand before, and has said what it is for.
    pub is_repeated: bool,
}

/// A turn without its words. The plan's questions are still empty, since they are sentences.
#[derive(Debug, Clone, Default)]
pub struct PlannedTurn {
    pub visit: u32,
    pub now: NaiveDateTime,
    pub moves: Vec<Move>,
    pub user_acts: Vec<UserAct>,
    pub cause: Option<Cause>,
    /// The user starts on the mix's errand.
    pub starts_errand: bool,
    pub further: Option<Further>,
    /// The intents that it is about.
    pub intents: Vec<IntentId>,
    /// What the user wants by now of each that they speak of, with all of its arguments.
    pub wants: Vec<(ToolId, Arguments, Want)>,
    pub links: Vec<LinkId>,
    pub thoughts: Vec<Thought>,
    /// The cells that the gold reads.
    pub cells: Vec<ReadCell>,
    /// The one record that the rules have had the gold read, and the tool that shows it.
    pub record: Option<(ToolId, Row)>,
    pub assistant_acts: Vec<AssistantAct>,
    pub plan: Plan,
    /// In the order in which the plan has them.
    pub questions: Vec<Question>,
    pub calls: Vec<Call>,
    pub answers: Vec<Answer>,
    pub asks: Vec<Text>,
    pub pending: Vec<Pending>,
    pub tells: Vec<Fact>,
    pub rules: Vec<Decision>,
    pub cache: Vec<CacheEntry>,
}

impl AssistantAct {
    /// The parameters that it asks for.
    pub fn missing(&self) -> &[ParameterId] {
        if let Self::Question { missing, .. } = self { missing } else { &[] }
    }

    /// Whether a request waits for the answer.
    pub fn is_question(&self) -> bool {
        matches!(self, Self::Question { .. } | Self::Which(_) | Self::Confirmation { .. })
    }
}

impl Reference {
    pub fn to(topic: Topic, column: Option<ColumnId>, pick: Option<Pick>) -> Self {
        Self { link: None, topic, column, pick, implies: Vec::new(), chosen: None }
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

    pub fn reference(&self) -> Option<&Reference> {
        if let How::Reference(reference) = &self.how { Some(reference) } else { None }
    }

    /// The rows that it is read from, where the user picks those.
    pub fn pick(&self) -> Option<&Pick> {
        self.reference()?.pick.as_ref()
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
