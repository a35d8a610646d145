//! What a move may look at: the dialogue's state, its world and its cache.

use chrono::NaiveDate;

use super::acts::{Need, Stated, Topic, restate};
use super::goal::Goal;
use super::recipe_context::RecipeContext;
use super::state::{Intent, IntentId, State, Status};
use super::vocabulary::Sayable;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::pack::{Action, Comparison, KindId, Mix, Order, Pack, Parameter, ParameterId, ToolId, Type};
use crate::engine::record::{Move, Split};
use crate::engine::session::cache::Cache;
use crate::engine::world::{Arguments, Query, Row, Test, World, argument};

/// What is fixed for a whole dialogue.
pub struct DialogueContext<'a> {
    pub recipe: &'a RecipeContext<'a>,
    pub split: Split,
    pub mix: &'a Mix,
    /// The recipe's mixes, each as often as its weight says.
    pub mixes: &'a [&'a Mix],
    /// A rule may bear on what the user asks for.
    pub is_ruled: bool,
    /// The value of each of the pack's context facts.
    pub context: Vec<Value>,
    /// An entity of the mix has a table of the user's.
    pub own_tables: bool,
    pub withheld: Option<ToolId>,
}

#[derive(Clone, Copy)]
pub struct TurnContext<'a> {
    pub dialogue: &'a DialogueContext<'a>,
    pub recipe: &'a RecipeContext<'a>,
    pub pack: &'a Pack,
    pub world: &'a World<'a>,
    pub cache: &'a Cache,
    pub state: &'a State,
    pub goal: &'a Goal,
    /// How many turns are left, this one included, beyond the fewest that the goal's other requests take.
    pub room: usize,
}

impl<'a> TurnContext<'a> {
    pub fn today(&self) -> NaiveDate {
        self.state.now.date()
    }

    /// The mix of the errand at hand.
    pub fn mix(&self) -> &'a Mix {
        self.goal.errand().map_or(self.dialogue.mix, |further| self.dialogue.mixes[further.mix])
    }

    pub fn parameter(&self, tool: ToolId, parameter: ParameterId) -> &'a Parameter {
        &self.pack.tools[tool].parameters[parameter]
    }

    pub fn is_date(&self, tool: ToolId, parameter: ParameterId) -> bool {
        self.pack.kinds[self.parameter(tool, parameter).kind].ty == Type::Date
    }

    pub fn searches(&self, tool: ToolId) -> bool {
        matches!(self.pack.tools[tool].action, Action::Search { .. })
    }

    pub fn allows(&self, kind: KindId, value: &Value) -> bool {
        self.recipe.allows(kind, value, self.dialogue.split)
    }

    /// Whether a move that usually has this share of its occasions is made now.
    pub fn feels_like(&self, random: &mut Random, kind: Move, share: f64) -> bool {
        random.chance(self.recipe.share(kind, share))
    }

    pub fn may(&self, kind: Move) -> bool {
        self.recipe.factor(kind) > 0.0
    }

    pub fn intent(&self, index: IntentId) -> &'a Intent {
        &self.state.intents[index]
    }

    pub fn is_on_offer(&self, tool: ToolId) -> bool {
        self.searches(tool) && self.pack.goals.entities[self.pack.tools[tool].entity].on_offer
    }

    pub fn sayable(&self, tool: ToolId) -> &'a Sayable {
        &self.recipe.vocabulary[self.pack.tools[tool].entity]
    }

    /// Whether a search would show a row that an earlier one showed in another scope. Nothing lies in two.
    pub fn moves_a_row(&self, tool: ToolId, query: &Query, rows: &[Row]) -> bool {
        let elsewhere = |other: &Intent| {
            let apart = other.query.scope.zip(query.scope).is_some_and(|(own, others)| own != others);
            apart && other.tool == tool && other.rows.iter().take(3).any(|row| rows[..rows.len().min(3)].contains(row))
        };
        self.pack.style.keeps_rows_in_one_scope && self.state.intents.iter().any(|other| elsewhere(other))
    }

    /// The intents of this visit that have a result with rows.
    pub fn answered(&self) -> impl Iterator<Item = (IntentId, &'a Intent)> + Clone + use<'a> {
        let state = self.state;
        let intents = state.intents.iter_enumerated().map(|(index, intent)| (index, intent.as_ref()));
        intents.filter(|(_, intent)| {
            intent.visit == state.visit
                && intent.status == Status::Done
                && !intent.rows.is_empty()
                && intent.each.is_none()
        })
    }

    /// The intent, if it has rows and the user can speak of it now.
    pub fn at_hand(&self, index: IntentId) -> Option<&'a Intent> {
        // An imported pack has several searches for one noun, and no noun for its other tools.
        let is_sole_search = || {
            let mut searches = self.state.intents.iter_enumerated().filter(|(_, intent)| self.searches(intent.tool));
            searches.next().is_some_and(|(first, _)| first == index) && searches.next().is_none()
        };
        let is_clear = self.pack.style.has_distinct_nouns || self.state.focus == Some(index) || is_sole_search();
        self.answered().find(|(at, _)| *at == index && is_clear).map(|(_, intent)| intent)
    }

    /// The latest intent that has this status.
    pub fn waiting(&self, status: Status) -> Option<(IntentId, &'a Intent)> {
        let mut intents = self.state.intents.iter_enumerated().map(|(index, intent)| (index, intent.as_ref()));
        intents.rfind(|(_, intent)| intent.status == status)
    }

    /// The query and rows of a call, or nothing if the generator may not draw it. A refused call has no rows.
    pub fn probe(&self, tool: ToolId, arguments: &Arguments) -> Option<(Query, Vec<Row>)> {
        if !self.fits(tool, arguments) {
            return None;
        }
        if !self.searches(tool) {
            let made = self.world.make(tool, arguments.clone());
            return Some((made.query, made.rows));
        }
        let query = Query::of(self.recipe.domain, tool, arguments);
        let rows = self.world.select(self.pack.tools[tool].entity, &query).ok()?;
        Some((query, rows))
    }

    pub fn fits(&self, tool: ToolId, arguments: &Arguments) -> bool {
        let holds =
            |fits| self.world.evaluate_on(fits, &self.world.locals(tool, arguments), self.recipe.domain.seed).is_true();
        self.pack.tools[tool].fits.as_ref().is_none_or(holds)
    }

    /// The intent with other arguments, unless the generator may not draw them.
    pub fn rewritten(&self, intent: &Intent, arguments: Arguments) -> Option<Intent> {
        let (query, rows) = self.probe(intent.tool, &arguments)?;
        Some(intent.with(arguments, query, rows))
    }

    pub fn test(
        &self,
        tool: ToolId,
        parameter: ParameterId,
        value: &Value,
        arguments: &[(ParameterId, Value)],
    ) -> Test {
        Test::of(self.recipe.domain, self.pack.tools[tool].entity, self.parameter(tool, parameter), value, arguments)
    }

    /// Whether every row of a query meets one argument of a tool of the same entity.
    pub fn ensures(
        &self,
        query: &Query,
        tool: ToolId,
        (at, value): (ParameterId, &Value),
        all: &[(ParameterId, Value)],
    ) -> bool {
        query.ensures(self.recipe.domain, self.pack.tools[tool].entity, self.test(tool, at, value, all))
    }

    /// Whether a fresh entry has exactly this query.
    pub fn is_cached(&self, tool: ToolId, query: &Query) -> bool {
        let entity = self.pack.tools[tool].entity;
        self.cache
            .entries()
            .iter()
            .any(|entry| !entry.stale && entry.result.entity == entity && entry.result.query == *query)
    }

    /// An intent's arguments as the user would say them again, the most telling first.
    pub fn restated(&self, intent: &Intent) -> Vec<Stated> {
        let tool = &self.pack.tools[intent.tool];
        let mut stated = restate(tool, &intent.arguments);
        stated.sort_by_key(|one| {
            (self.is_date(intent.tool, one.parameter), !tool.parameters[one.parameter].is_required())
        });
        stated
    }

    /// Enough of an intent's arguments to tell it from each of the `rivals`, starting with the first `least` of them.
    pub fn distinguish(&self, intent: &Intent, mut rivals: Vec<&Query>, least: usize) -> Option<Vec<Stated>> {
        let mut telling = Vec::new();
        if rivals.is_empty() && least == 0 {
            return Some(telling);
        }
        for (place, stated) in self.restated(intent).into_iter().enumerate() {
            let before = rivals.len();
            rivals
                .retain(|rival| self.ensures(rival, intent.tool, (stated.parameter, &stated.value), &intent.arguments));
            if place < least || rivals.len() < before {
                telling.push(stated);
            }
        }
        telling.sort_by_key(|stated| stated.parameter);
        rivals.is_empty().then_some(telling)
    }

    /// The other requests that the same noun could mean.
    pub fn rivals(&self, index: IntentId) -> impl Iterator<Item = &'a Intent> + use<'a> {
        let (pack, intents) = (self.pack, &self.state.intents);
        let entity = pack.tools[intents[index].tool].entity;
        let others =
            intents.iter_enumerated().filter(move |(other, _)| *other != index).map(|(_, other)| other.as_ref());
        others.filter(move |other| pack.tools[other.tool].entity == entity && other.status != Status::Withdrawn)
    }

    /// How the user names an earlier intent, unless nothing tells it from another.
    pub fn topic(&self, index: IntentId) -> Option<Topic> {
        let intent = &self.state.intents[index];
        let stated = self.distinguish(intent, self.rivals(index).map(|rival| &rival.query).collect(), 0)?;
        let link = intent.parent.map(|(link, _)| link).filter(|link| {
            self.pack.links[*link].closes
                && self.rivals(index).all(|rival| rival.parent.is_none_or(|parent| parent.0 != *link))
        });
        let need = Need { tool: intent.tool, stated, link };
        Some(Topic {
            intent: index,
            need,
            in_focus: self.state.focus == Some(index),
            single: intent.rows.len() == 1,
            plenty: intent.rows.len() > 7,
        })
    }

    /// The orders that a user can ask of an intent's rows. "Cheapest" means the fare of the cabin asked for.
    pub fn orders(&self, intent: &'a Intent) -> impl Iterator<Item = Order> + use<'a> {
        let tool = &self.pack.tools[intent.tool];
        let is_meant = move |order: &Order| {
            tool.parameters.iter().all(|parameter| match &parameter.comparison {
                Comparison::AtMostBy { by, columns } => columns.iter().enumerate().all(|(place, (name, column))| {
                    let chosen = argument(&intent.arguments, *by).map_or(place == 0, |by| by.items() == [name.clone()]);
                    *column != order.column || chosen
                }),
                _ => true,
            })
        };
        let sortable = self.pack.style.has_cache_tools && intent.rows.len() > 1;
        self.pack.entities[tool.entity].orders.iter().copied().filter(move |order| sortable && is_meant(order))
    }

    /// The orders whose first row the user can ask for in a word.
    pub fn superlatives(&self, intent: &'a Intent) -> impl Iterator<Item = Order> + use<'a> {
        let worded = &self.sayable(intent.tool).superlatives;
        self.orders(intent).filter(|order| worded.contains(order))
    }

    /// The first rows in an order, at most `most`, for as long as each holds its place outright.
    pub fn ranking(&self, rows: &'a [Row], order: Order, most: usize) -> Vec<&'a Row> {
        let mut cells: Vec<_> = rows.iter().map(|row| (self.world.peek(row, order.column), row)).collect();
        if cells.iter().any(|(cell, _)| cell.is_null()) {
            return Vec::new();
        }
        cells.sort_by(|(a, _), (b, _)| if order.ascending { a.cmp(b) } else { b.cmp(a) });
        let is_clear = |place: &usize| cells.get(place + 1).is_none_or(|next| next.0 != cells[*place].0);
        (0..cells.len().min(most)).take_while(is_clear).map(|place| cells[place].1).collect()
    }

    /// The lowest price among some rows of a tool.
    pub fn lowest_price(&self, tool: ToolId, rows: &[Row]) -> Option<f64> {
        let price = self.pack.goals.entities[self.pack.tools[tool].entity].price?;
        rows.iter().filter_map(|row| self.world.cell(row, price).as_f64()).reduce(f64::min)
    }
}

impl Intent {
    /// The same intent with other arguments. Nothing about them is stated yet.
    pub fn with(&self, arguments: Arguments, query: Query, rows: Vec<Row>) -> Self {
        let (stated, unsaid, correction, first) = (Vec::new(), Vec::new(), None, self.first.clone());
        Self { arguments, query, rows, stated, unsaid, correction, first, each: self.each.clone(), ..*self }
    }
}
