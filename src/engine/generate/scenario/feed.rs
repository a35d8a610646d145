//! Walks the tool graph: what an earlier intent gives to a new one.

use std::rc::Rc;

use super::acts::{How, Pick, Reference, Stated};
use super::state::{Intent, IntentId};
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::base::value::{Value, time};
use crate::engine::pack::graph::{Edge, Node};
use crate::engine::pack::{Carried, ColumnId, KindId, Link, LinkId, ParameterId, ToolId};
use crate::engine::record::Move;
use crate::engine::world::{Row, argument};

/// How often the user points at a value that they could have said again.
const POINTING_SHARE: f64 = 0.78;

/// Arguments that come from an earlier intent.
#[derive(Debug, Default)]
pub struct Feed {
    pub stated: Vec<Stated>,
    /// The pack's link, and the intent at its start.
    pub parent: Option<(LinkId, IntentId)>,
    /// A value comes from one row of several.
    pub picked: bool,
}

impl<'a> TurnContext<'a> {
    /// Whether an intent's rows are still those that the user was shown.
    pub fn is_current(&self, intent: &Intent) -> bool {
        let entity = self.pack.tools[intent.tool].entity;
        let mut entries = self.cache.entries().iter().rev();
        !entries
            .find(|entry| entry.result.entity == entity && entry.result.query == intent.query)
            .is_some_and(|entry| entry.stale)
    }

    /// The pack's links that lead to a tool from an intent of the current thread.
    pub fn links_to(&self, tool: ToolId) -> impl Iterator<Item = (LinkId, IntentId)> {
        let links = self.recipe.graph.entering(Node::Tool(tool));
        links.filter_map(|(_, edge)| if let Edge::Link(link) = edge { Some(link) } else { None }).flat_map(
            move |link| {
                let starts = move |(_, source): &(IntentId, &Intent)| {
                    source.tool == self.pack.links[link].from
                        && source.thread == self.state.thread
                        && (self.pack.links[link].takes
                            || source.parent.is_none_or(|(link, _)| !self.pack.links[link].closes))
                };
                self.answered().filter(starts).map(move |(source, _)| (link, source))
            },
        )
    }

    /// What an intent's argument or column holds, and whether that is the same for all of its rows.
    fn value_at(
        &self,
        source: &Intent,
        carried: Carried,
        row: Option<&Row>,
    ) -> Option<(Value, Option<ColumnId>, bool)> {
        if let Some([value]) = carried.argument.and_then(|at| argument(&source.arguments, at)).map(Value::items) {
            return Some((value.clone(), None, true));
        }
        let column = carried.column?;
        let cells = || source.rows.iter().map(|row| self.world.cell(row, column));
        // The latest of several dates suits whichever row the user ends up with.
        let latest = cells().max()?;
        let uniform = cells().all(|cell| cell == latest);
        let value = row.map_or(latest, |row| self.world.cell(row, column));
        (!value.is_null()).then_some((value, Some(column), uniform))
    }

    /// Follows one of the pack's links. With `picking`, a value must come from a row that the user picks.
    pub fn follow(&self, random: &mut Random, (number, index): (LinkId, IntentId), picking: bool) -> Option<Feed> {
        let (link, source): (&Link, &Intent) = (&self.pack.links[number], &self.state.intents[index]);
        let pick = if picking { Some(self.pick(random, index)?) } else { None };
        let chosen = self.goal.witness(index);
        let row = pick.as_ref().map(|(_, row)| *row).or(chosen);
        // "The city I'm flying to" has one meaning only while there is one flight.
        let is_sole = self.rivals(index).next().is_none();
        let pointing = picking || link.takes || is_sole && self.feels_like(random, Move::Carry, POINTING_SHARE);
        let topic = self.topic(index).filter(|_| pointing && self.may_point(pick.is_some()) && self.is_current(source));
        if topic.is_none() && matches!(pick, Some((Pick::Best(_), _))) {
            return None;
        }
        let mut feed = Feed { parent: Some((number, index)), ..Feed::default() };
        for &carried in &link.carry {
            let parameter = self.parameter(link.to, carried.parameter);
            // A cabin goes into the booking only if the search had one.
            let is_unsaid = carried.argument.is_some_and(|at| argument(&source.arguments, at).is_none());
            if is_unsaid && carried.column.is_none() && !parameter.is_required() {
                continue;
            }
            // The row that is taken is pointed at as a row, even where the search had its name.
            let label = self.pack.entities[self.pack.tools[link.from].entity].label;
            let is_row = link.takes && label.is_some() && carried.column == label;
            let carried = Carried { argument: carried.argument.filter(|_| !is_row), ..carried };
            let (value, column, uniform) = self.value_at(source, carried, row)?;
            if column.is_some() && !parameter.is_required() && (uniform || !picking) && link.carry.len() > 1 {
                continue;
            }
            (uniform || picking || !link.takes).then_some(())?;
            feed.picked |= picking && !uniform;
            let how = match &topic {
                Some(topic) if uniform || picking => {
                    let pick = pick
                        .as_ref()
                        .filter(|_| !uniform || link.takes && column.is_some())
                        .map(|(pick, _)| pick.clone());
                    How::Reference(Rc::new(Reference {
                        link: Some(number),
                        chosen: chosen.cloned(),
                        ..Reference::to(topic.clone(), column, pick)
                    }))
                }
                _ => How::Plain,
            };
            feed.stated.push(self.fed(link.to, carried.parameter, value, how)?);
        }
        // "In that hotel's neighborhood" says which city, too.
        let is_finer =
            |stated: &Stated| stated.pick().is_some() && !self.parameter(link.to, stated.parameter).is_required();
        if link.takes || feed.stated.iter().any(is_finer) {
            imply(&mut feed.stated);
        }
        for &carried in &link.after {
            let base = self.value_at(source, carried, None)?.0.as_date()?;
            let date = self.date(random, [time::add_days(base, link.days[0])?, time::add_days(base, link.days[1])?])?;
            feed.stated.push(self.fed(link.to, carried.parameter, Value::Date(date), How::Plain)?);
        }
        // A trip needs one hotel in a city, and one flight out of it.
        let taken = feed.stated.first().is_some_and(|first| {
            let has_it = |other: &Intent| self.ensures(&other.query, link.to, (first.parameter, &first.value), &[]);
            self.state
                .intents
                .iter()
                .any(|other| other.tool == link.to && other.thread == source.thread && has_it(other))
        });
        (!taken && feed.picked == picking).then_some(feed)
    }

    pub fn fed(&self, tool: ToolId, at: ParameterId, value: Value, how: How) -> Option<Stated> {
        let parameter = self.parameter(tool, at);
        let too_early = value
            .as_date()
            .is_some_and(|date| parameter.days[0] >= 0 && (date - self.today()).num_days() < parameter.days[0]);
        let value =
            if parameter.list && !matches!(value, Value::List(_)) { Value::List([value].into()) } else { value };
        let value = parameter.convert(&value, &self.pack.kinds).ok()?;
        let too_few = parameter.items.is_some_and(|[fewest, _]| value.items().len() < fewest);
        let is_gone = self.pack.kinds[parameter.kind]
            .owner
            .is_some_and(|entity| value.items().iter().any(|key| self.world.find(entity, key, true).is_none()));
        (!too_early && !too_few && !is_gone && self.allows(parameter.kind, &value)).then(|| Stated::new(at, value, how))
    }

    /// Each place where an intent of this thread holds an id that a tool takes, with its weight.
    pub fn ids_for(&self, tool: ToolId) -> impl Iterator<Item = ((IntentId, Carried), f64)> {
        let takes = self.recipe.graph.entering(Node::Tool(tool)).filter_map(move |edge| match edge {
            (Node::Kind(kind), Edge::Takes(at)) if self.parameter(tool, at).context.is_none() => Some((kind, at)),
            _ => None,
        });
        takes.flat_map(move |(kind, at)| {
            let sources = self.answered().filter(move |(_, source)| {
                source.tool != tool && source.thread == self.state.thread && self.is_current(source)
            });
            sources.filter_map(move |(index, source)| {
                let carried = self.only_place_of(source, kind, at)?;
                let (earlier, name) = (&self.pack.tools[source.tool], &self.parameter(tool, at).name);
                let column = carried.column.map(|column| &self.pack.entities[earlier.entity].columns[column].name);
                let given = carried.argument.map(|given| &earlier.parameters[given].name);
                let is_key = carried.column.is_some()
                    && carried.column == self.pack.entities[self.pack.tools[source.tool].entity].key;
                let weight = [
                    (self.state.focus == Some(index), 6.0),
                    (is_key, 4.0),
                    (is_key && self.goal.witness(index).is_some(), 1000.0),
                    // The account whose balance was checked is the one that pays.
                    (column == Some(name) || given == Some(name), 1000.0),
                    // The channel that was searched comes along with the message that was found.
                    (
                        self.pack.style.repeats_scope && carried.argument.is_none() && self.parameter(tool, at).scope,
                        100.0,
                    ),
                    (self.parameter(tool, at).is_required(), 3.0),
                ];
                Some((
                    (index, carried),
                    weight.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product::<f64>(),
                ))
            })
        })
    }

    /// Passes an id from an earlier intent's arguments or rows to one of a tool's parameters.
    pub fn pass_id(&self, random: &mut Random, tool: ToolId) -> Option<Feed> {
        let (index, carried) = random.weighted(self.ids_for(tool))?;
        let source = self.intent(index);
        let (value, column, uniform) = self.value_at(source, carried, None)?;
        let (value, pick) = match uniform {
            true => (value, None),
            false => self
                .pick(random, index)
                .map(|(pick, row)| (self.world.cell(row, column.unwrap_or_default()), Some(pick)))?,
        };
        // "That account" is clear only right after it came up, and a search's rows are named by the search.
        let clear = self.state.focus == Some(index) || column.is_some() && self.searches(source.tool);
        let picked = pick.is_some();
        let how = match self.topic(index).filter(|topic| clear && (picked || topic.single || column.is_none())) {
            Some(topic) if self.may_point(picked) && (picked || self.feels_like(random, Move::Carry, 0.9)) => {
                let chosen = self.goal.witness(index).cloned();
                How::Reference(Rc::new(Reference { chosen, ..Reference::to(topic, column, pick) }))
            }
            // An id that the assistant has read out can be typed.
            _ if picked
                && self.state.shown(index).is_none_or(|shown| shown.naming != column)
                && self.may_point(true) =>
            {
                return None;
            }
            _ => How::Plain,
        };
        let mut stated = vec![self.fed(tool, carried.parameter, value, how)?];
        stated.extend(self.scope_of(source, tool).filter(|scope| scope.parameter != carried.parameter));
        Some(Feed { stated, parent: None, picked })
    }

    /// An id means something only where it was found, so the user says that place again.
    pub fn scope_of(&self, source: &'a Intent, tool: ToolId) -> impl Iterator<Item = Stated> {
        source.arguments.iter().filter_map(move |(at, value)| {
            let given = self.parameter(source.tool, *at);
            let at = self.pack.tools[tool].parameter(&given.name)?;
            let own = self.parameter(tool, at);
            let is_same = own.scope && own.context.is_none() && (own.kind, own.list) == (given.kind, given.list);
            is_same.then(|| Stated::plain(at, value.clone()))
        })
    }

    /// Where an intent holds an id of this kind, unless it holds two, either of which "that one" could mean.
    fn only_place_of(&self, source: &Intent, kind: KindId, parameter: ParameterId) -> Option<Carried> {
        let tool = &self.pack.tools[source.tool];
        let mut arguments = source.arguments.iter().filter(|(at, _)| tool.parameters[*at].kind == kind);
        let mut columns =
            self.pack.entities[tool.entity].visible().filter(|(_, column)| column.kind == kind && !column.list);
        let (given, column) = (arguments.next(), columns.next().map(|(at, _)| at));
        let agree = given
            .zip(column)
            .is_none_or(|((_, value), column)| source.rows.iter().all(|row| self.world.cell(row, column) == *value));
        let single = arguments.next().is_none() && columns.next().is_none() && agree;
        (single && (given.is_some() || column.is_some())).then(|| Carried {
            parameter,
            argument: given.map(|given| given.0),
            column,
        })
    }
}

/// Has the first value that is read from the row stand for all the others.
fn imply(stated: &mut [Stated]) {
    let Some(row) = stated.iter().position(|one| one.reference().is_some_and(|read| read.column.is_some())) else {
        return;
    };
    let others = stated.iter().enumerate().filter(|(place, _)| *place != row);
    let implies = others.map(|(_, other)| (other.parameter, other.value.clone())).collect();
    if let How::Reference(reference) = &mut stated[row].how {
        Rc::make_mut(reference).implies = implies;
    }
}
