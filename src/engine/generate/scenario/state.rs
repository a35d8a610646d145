//! The intents of a dialogue so far, and the change that a move makes to them.

use std::rc::Rc;

use chrono::NaiveDateTime;
use typed_index_collections::TiVec;

use super::acts::{AssistantAct, Bound, Cause, Found, Hint, How, Reference, Stated, UserAct};
use super::policy::Ruled;
use crate::base::value::Value;
use crate::engine::pack::{ColumnId, LinkId, Order, Pack, ParameterId, Tool, ToolId, index_type};
use crate::engine::record::Move;
use crate::engine::session::{FIRST_ROWS, ROWS_IN_VIEW};
use crate::engine::world::{Arguments, Query, Row};

index_type! {
    /// One of a dialogue's intents, in the order in which they were opened.
    IntentId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Incomplete,
    /// A record is described in words that fit several.
    Unclear,
    AwaitingConfirmation,
    /// The user has said all that is needed, and the gold runs it or has run it.
    Done,
    Refused,
    Withdrawn,
    /// A rule forbids it.
    Forbidden,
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
    /// The user has changed their mind about it once. To do so again would go round in circles.
    pub rethought: bool,
    /// It is done once for each row of another intent.
    pub each: Option<Rc<Each>>,
    /// The visit in which it was last spoken of.
    pub visit: u32,
}

#[derive(Debug)]
pub struct Each {
    pub parameter: ParameterId,
    pub source: IntentId,
    pub column: ColumnId,
    pub values: Rc<[Value]>,
}

/// The rows of an intent that the assistant has last spoken of.
#[derive(Debug, Clone)]
pub struct Shown {
    pub found: Found,
    pub order: Option<Order>,
    /// How many of the first rows it has named.
    pub named: usize,
    /// The column that it gave for each, and in which they all differ.
    pub naming: Option<ColumnId>,
}

#[derive(Debug, Clone, Default)]
pub struct State {
    pub intents: TiVec<IntentId, Rc<Intent>>,
    pub thread: usize,
    /// The one intent that the last turn was about.
    pub focus: Option<IntentId>,
    /// Its rows go by their numbers.
    pub numbered: bool,
    /// The place of the one row of it that was just spoken of.
    pub subject: Option<usize>,
    pub shown: Vec<Rc<Shown>>,
    /// What the assistant has just suggested.
    pub hint: Option<(IntentId, Hint)>,
    /// The parameters that it has ever suggested. Those that the user did not take up are no wishes of theirs.
    pub suggested: Vec<(IntentId, ParameterId)>,
    /// The parameters that the user has stated and then given up.
    pub dropped: Vec<(IntentId, ParameterId)>,
    /// The last fact that the user has asked for.
    pub inquired: Option<(IntentId, ColumnId)>,
    pub last_move: Option<Move>,
    pub visit: u32,
    pub now: NaiveDateTime,
}

/// What the user wants of an intent in this turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Want {
    Result,
    Sorted(Order),
    /// The row at this place of an order.
    Ranked(Order, usize),
    /// The rows in view that have not been read out.
    More,
    /// A cell of the row at this place of what was shown.
    Cell(usize, ColumnId),
    Count,
    Total(ColumnId),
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

/// What hangs on the outcome of a turn's edits.
#[derive(Debug, Clone)]
pub struct Gate {
    /// The cell to test. With none, the test is whether the last edit finds nothing.
    pub cell: Option<(Reference, Bound)>,
    pub holds: bool,
    pub then: Edit,
    /// What the pack's rules make of that.
    pub ruled: Option<Rc<Ruled>>,
    pub otherwise: Option<Edit>,
}

/// What a move says, and does to the intents.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub moves: Vec<Move>,
    pub user_acts: Vec<UserAct>,
    pub cause: Option<Cause>,
    pub edits: Vec<Edit>,
    pub gate: Option<Gate>,
    pub links: Vec<LinkId>,
    /// What the pack's rules make of its request.
    pub ruled: Option<Rc<Ruled>>,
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

    pub fn because(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// The edits that come about.
    pub fn taken(&self) -> impl Iterator<Item = &Edit> {
        let branch =
            self.gate.iter().filter_map(|gate| if gate.holds { Some(&gate.then) } else { gate.otherwise.as_ref() });
        self.edits.iter().chain(branch)
    }

    pub fn add_move(&mut self, kind: Move) {
        if !self.moves.contains(&kind) {
            self.moves.push(kind);
        }
    }
}

impl Intent {
    /// Its arguments, with all of the ids where it is done for each.
    pub fn every_argument(&self) -> Arguments {
        let all = |(at, value): &(ParameterId, Value)| match &self.each {
            Some(each) if each.parameter == *at => (*at, each.values.iter().cloned().collect()),
            _ => (*at, value.clone()),
        };
        self.arguments.iter().map(all).collect()
    }

    /// The arguments of each call that it comes to.
    pub fn calls(&self) -> Vec<Arguments> {
        let Some(each) = &self.each else { return vec![self.arguments.clone()] };
        let with = |id: &Value| {
            let given =
                |(at, value): &(ParameterId, Value)| (*at, if *at == each.parameter { id } else { value }.clone());
            self.arguments.iter().map(given).collect()
        };
        each.values.iter().map(with).collect()
    }
}

impl Status {
    /// That of a request which lacks nothing.
    pub fn ready(tool: &Tool) -> Self {
        if tool.confirm { Self::AwaitingConfirmation } else { Self::Done }
    }
}

impl Shown {
    pub fn rows(&self) -> &[Row] {
        &self.found.result.rows[..self.named]
    }

    /// The rows that asking for more would bring: those that a model has seen, after the start of a list. There are none
    /// where they would leave a row or two over, since holding those back would seem to have no reason.
    pub fn further(&self, pack: &Pack) -> &[Row] {
        let result = &self.found.result;
        let goes_on = self.named == FIRST_ROWS && result.rows.len() > ROWS_IN_VIEW + 2;
        if goes_on { &result.rows[FIRST_ROWS..result.rows_in_view(pack)] } else { &[] }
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
            (self.now, self.visit, self.shown) = (later, self.visit + 1, Vec::new());
        }
        for Edit { index, intent, .. } in change.taken() {
            if let Some(earlier) = self.intents.get_mut(*index) {
                let is_gone = |at: &ParameterId| intent.arguments.iter().all(|(kept, _)| kept != at);
                self.dropped.extend(earlier.arguments.iter().map(|(at, _)| *at).filter(is_gone).map(|at| (*index, at)));
                *earlier = intent.clone();
            } else {
                self.thread = self.thread.max(intent.thread);
                self.intents.push(intent.clone());
            }
        }
        let focus = match change.taken().collect::<Vec<_>>()[..] {
            [only] => Some(only.index).filter(|_| !matches!(only.want, Want::Paired { .. } | Want::Nothing)),
            [lookup, unclear] if unclear.intent.status == Status::Unclear => Some(lookup.index),
            [_, branch] if change.gate.is_some() => Some(branch.index),
            _ => None,
        };
        self.numbered &= focus == self.focus && change.taken().all(|edit| matches!(edit.want, Want::Cell(..)));
        (self.focus, self.subject, self.hint) = (focus, None, None);
        self.last_move = change.moves.first().copied();
    }

    /// Takes in what the assistant has said.
    pub fn hear(&mut self, acts: &[AssistantAct]) {
        for act in acts {
            let (shown, subject) = match act {
                AssistantAct::Result { found, order, listed, naming } => {
                    let shown = Shown { found: found.clone(), order: *order, named: listed.end, naming: *naming };
                    (shown, (found.result.rows.len() == 1).then_some(0))
                }
                AssistantAct::Offer { found, order, place } => {
                    (Shown { found: found.clone(), order: Some(*order), named: place + 1, naming: None }, Some(*place))
                }
                AssistantAct::Fact { found, place, column } if self.focus == Some(found.intent) => {
                    (self.subject, self.inquired) = (Some(*place), Some((found.intent, *column)));
                    continue;
                }
                AssistantAct::Suggestion { intent, hint, .. } => {
                    self.hint = Some((*intent, hint.clone()));
                    self.suggested.extend(hint.parameter().map(|parameter| (*intent, parameter)));
                    continue;
                }
                _ => continue,
            };
            if self.focus == Some(shown.found.intent) {
                (self.numbered, self.subject) = (subject.is_none(), subject);
            }
            self.shown.retain(|earlier| earlier.found.intent != shown.found.intent);
            self.shown.push(Rc::new(shown));
        }
    }

    pub fn shown(&self, index: IntentId) -> Option<&Shown> {
        self.shown.iter().map(Rc::as_ref).find(|shown| shown.found.intent == index)
    }

    /// What the assistant has just suggested for this intent.
    pub fn hint(&self, index: IntentId) -> Option<&Hint> {
        self.hint.as_ref().filter(|(about, _)| *about == index).map(|(_, hint)| hint)
    }
}

impl Hint {
    /// The parameter that it would narrow by.
    pub fn parameter(&self) -> Option<ParameterId> {
        match self {
            Self::Narrow(parameter) | Self::Only(Stated { parameter, .. }) => Some(*parameter),
            Self::Drop(_) | Self::Next(_) => None,
        }
    }
}
