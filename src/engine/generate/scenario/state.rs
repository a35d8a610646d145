//! The intents of a dialogue so far, and the change that a move makes to them.

use std::rc::Rc;

use chrono::NaiveDateTime;
use typed_index_collections::TiVec;

use super::acts::{How, Stated, UserAct};
use crate::base::value::{Text, Value};
use crate::engine::pack::{LinkId, Order, ParameterId, Tool, ToolId, index_type};
use crate::engine::record::Move;
use crate::engine::world::{Arguments, Query, Row};

index_type! {
    /// One of a dialogue's intents, in the order in which they were opened.
    IntentId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Incomplete,
    AwaitingConfirmation,
    /// The user has said all that is needed, and the gold runs it or has run it.
    Done,
    Refused,
    Withdrawn,
}

#[derive(Debug, Clone)]
pub struct Intent {
    pub tool: ToolId,
    pub status: Status,
    /// All of its arguments, those that the user has yet to give included.
    pub arguments: Arguments,
    pub query: Query,
    pub rows: Vec<Row>,
    /// How the arguments that the gold has not used yet were put. Once used, an argument is a literal in the cache.
    pub stated: Vec<Stated>,
    pub unsaid: Vec<Stated>,
    /// The value that would not have been refused.
    pub correction: Option<(ParameterId, Value)>,
    /// Its first version, while the conversation still shows it.
    pub first: Option<Rc<Arguments>>,
    /// The link that led to it, and the intent at the link's start.
    pub parent: Option<(LinkId, IntentId)>,
    /// Intents that links tie together, such as the legs of one trip, have the same number.
    pub thread: usize,
    /// A date of its was read from a picked row, so that it cannot simply be moved.
    pub pinned: bool,
    /// The user has gone back on it once. To do so again would go round in circles.
    pub reverted: bool,
    /// The visit in which it was last spoken of.
    pub visit: u32,
}

#[derive(Debug, Clone, Default)]
pub struct State {
    pub intents: TiVec<IntentId, Rc<Intent>>,
    /// The tools of the mix that are still to be asked for, last first.
    pub pending_tools: Vec<ToolId>,
    pub thread: usize,
    /// The one intent that the last turn was about.
    pub focus: Option<IntentId>,
    /// What that intent's arguments were before the last turn changed them.
    pub previous: Option<Rc<Arguments>>,
    /// The rows that the assistant has just numbered, and their key.
    pub numbered: Option<(Text, Rc<[Row]>)>,
    pub last_move: Option<Move>,
    /// How many turns have asked nothing of the pack's tools.
    pub idle_turns: usize,
    pub visit: u32,
    pub now: NaiveDateTime,
    /// A tool that is not on offer, and that the user is yet to ask for.
    pub withheld: Option<ToolId>,
}

/// What the user wants of an intent in this turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Result,
    Sorted(Order),
    /// Paired by this tool with another intent.
    Paired {
        tool: ToolId,
        with: IntentId,
    },
    Nothing,
}

#[derive(Debug, Clone)]
pub struct Edit {
    /// One past the last intent opens a new one.
    pub index: IntentId,
    pub intent: Rc<Intent>,
    pub want: Want,
}

/// What a move proposes.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub moves: Vec<Move>,
    pub user_acts: Vec<UserAct>,
    pub edits: Vec<Edit>,
    pub links: Vec<LinkId>,
    /// The user has gone, and comes back then.
    pub later: Option<NaiveDateTime>,
}

impl Change {
    pub fn says(kind: Move, act: UserAct) -> Self {
        Self { moves: vec![kind], user_acts: vec![act], ..Self::default() }
    }

    pub fn edits(mut self, index: IntentId, intent: impl Into<Rc<Intent>>, want: Want) -> Self {
        self.edits.push(Edit { index, intent: intent.into(), want });
        self
    }

    pub fn add_move(&mut self, kind: Move) {
        if !self.moves.contains(&kind) {
            self.moves.push(kind);
        }
    }
}

impl Intent {
    /// A search that found nothing, which the user must relax.
    pub fn is_empty(&self) -> bool {
        self.status == Status::Done && self.rows.is_empty()
    }
}

/// Sets the arguments that one statement gives: two for a period, else one.
pub fn assign(arguments: &mut Arguments, tool: &Tool, stated: &Stated) {
    let end = match (&stated.how, tool.period) {
        (How::Period(_, end), Some([_, last])) => Some((last, end)),
        _ => None,
    };
    for (parameter, value) in [(stated.parameter, &stated.value)].into_iter().chain(end) {
        match arguments.binary_search_by_key(&parameter, |(given, _)| *given) {
            Ok(place) => arguments[place].1 = value.clone(),
            Err(place) => arguments.insert(place, (parameter, value.clone())),
        }
    }
}

/// The arguments but for one parameter, or for the period that it starts.
pub fn without(arguments: &Arguments, tool: &Tool, parameter: ParameterId) -> Arguments {
    let goes = |given: ParameterId| given == parameter || tool.period == Some([parameter, given]);
    arguments.iter().filter(|(given, _)| !goes(*given)).cloned().collect()
}

impl State {
    pub fn apply(&mut self, change: &Change) {
        if let Some(later) = change.later {
            (self.now, self.visit) = (later, self.visit + 1);
        }
        self.previous = None;
        for Edit { index, intent, .. } in &change.edits {
            if let Some(earlier) = self.intents.get_mut(*index) {
                let earlier = std::mem::replace(earlier, intent.clone());
                let changed =
                    earlier.status == Status::Done && !earlier.rows.is_empty() && earlier.query != intent.query;
                self.previous = changed.then(|| Rc::new(earlier.arguments.clone()));
            } else {
                self.pending_tools.pop_if(|next| *next == intent.tool);
                self.thread = self.thread.max(intent.thread);
                self.intents.push(intent.clone());
            }
        }
        self.focus = match change.edits.as_slice() {
            [only] if !matches!(only.want, Want::Paired { .. } | Want::Nothing) => Some(only.index),
            _ => None,
        };
        self.numbered = None;
        self.idle_turns += usize::from(change.edits.is_empty());
        self.last_move = change.moves.first().copied();
    }
}
