//! Draws a whole call: its required arguments, then some optional ones.

use super::acts::Stated;
use super::state::{Intent, assign};
use super::tried::{Tried, digest};
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::base::value::Value;
use crate::engine::pack::{Comparison, ParameterId, Required, ToolId};
use crate::engine::world::{Arguments, Query, Row, argument};

/// A call that returns rows and that the generator may draw.
#[derive(Debug, Clone, Default)]
pub struct Drawn {
    pub arguments: Arguments,
    pub stated: Vec<Stated>,
    pub query: Query,
    pub rows: Vec<Row>,
}

/// What one more constraint must be like.
#[derive(Clone, Copy, Default)]
pub struct Narrowing<'n> {
    /// How many rows must stay.
    pub least: usize,
    /// The user has seen the rows, so it must filter them, and may tighten a limit that is already set.
    pub is_later: bool,
    /// A row that must stay.
    pub witness: Option<&'n Row>,
    pub only: Option<ParameterId>,
    pub never: &'n [ParameterId],
}

impl Drawn {
    /// An intent's call, of which nothing is left to say.
    pub fn of(intent: &Intent) -> Self {
        let Intent { arguments, query, rows, .. } = intent;
        Self { arguments: arguments.clone(), stated: Vec::new(), query: query.clone(), rows: rows.clone() }
    }
}

impl TurnContext<'_> {
    /// The arguments that the dialogue's context fills.
    pub fn context_arguments(&self, tool: ToolId) -> Arguments {
        let parameters = self.pack.tools[tool].parameters.iter_enumerated();
        parameters.filter_map(|(at, parameter)| Some((at, self.dialogue.context[parameter.context?].clone()))).collect()
    }

    /// The required parameters that `arguments` lack, with one drawn from each group.
    pub fn needed(&self, random: &mut Random, tool: ToolId, arguments: &Arguments) -> Vec<ParameterId> {
        let declared = &self.pack.tools[tool];
        let mut needed: Vec<ParameterId> = Vec::new();
        for (at, parameter) in declared.parameters.iter_enumerated().filter(|(_, known)| *known.need() != Required::No)
        {
            let serves = |other: &ParameterId| {
                *other == at
                    || *parameter.need() != Required::Yes && declared.parameters[*other].need() == parameter.need()
            };
            if arguments.iter().map(|(given, _)| given).chain(&needed).any(serves)
                || declared.period.is_some_and(|[_, end]| end == at)
            {
                continue;
            }
            let group = declared.parameters.keys().skip(at.number()).filter(serves);
            needed.push(
                random.weighted(group.map(|other| (other, self.recipe.parameter_weights[tool][other]))).unwrap_or(at),
            );
        }
        needed
    }

    /// The optional parameters that a user might add, with their weights.
    pub fn optional(&self, tool: ToolId) -> impl Iterator<Item = (ParameterId, f64)> {
        let declared = &self.pack.tools[tool];
        let is_optional = move |at: ParameterId| {
            let parameter = &declared.parameters[at];
            !parameter.is_required() && parameter.context.is_none() && declared.period.is_none_or(|[_, end]| end != at)
        };
        self.recipe.parameter_weights[tool]
            .iter_enumerated()
            .map(|(at, weight)| (at, *weight))
            .filter(move |(at, _)| is_optional(*at))
    }

    /// A call with the `given` arguments, all that is required, and up to `extras` optional ones.
    pub fn draw(&self, random: &mut Random, tool: ToolId, given: &[Stated], extras: usize) -> Option<Drawn> {
        let mut arguments = self.context_arguments(tool);
        given.iter().for_each(|stated| assign(&mut arguments, &self.pack.tools[tool], stated));
        let start = Drawn { arguments, stated: given.to_vec(), query: Query::default(), rows: Vec::new() };
        let mut drawn = if self.searches(tool) {
            (0..4).find_map(|_| self.draw_search(random, tool, start.clone(), extras))
        } else {
            self.draw_made(random, tool, &start, extras)
        }?;
        drawn.stated.sort_by_key(|stated| stated.parameter);
        Some(drawn)
    }

    fn draw_made(&self, random: &mut Random, tool: ToolId, start: &Drawn, extras: usize) -> Option<Drawn> {
        let mut tried = Tried::default();
        for _ in 0..24 {
            let Some(drawn) = self.fill(random, tool, start.clone(), extras) else { continue };
            let probed = tried.add(digest(0, &drawn.arguments)).then(|| self.probe(tool, &drawn.arguments));
            match probed.flatten() {
                Some((query, rows)) if !rows.is_empty() => return Some(Drawn { query, rows, ..drawn }),
                _ if tried.is_spent() => break,
                _ => {}
            }
        }
        None
    }

    /// Adds the arguments that no row constrains.
    fn fill(&self, random: &mut Random, tool: ToolId, mut drawn: Drawn, extras: usize) -> Option<Drawn> {
        let needed = self.needed(random, tool, &drawn.arguments);
        let mut wanted = needed.clone();
        wanted.extend((0..extras).filter_map(|_| random.weighted(self.optional(tool))));
        wanted.sort_unstable();
        for at in wanted {
            if argument(&drawn.arguments, at).is_some() {
                continue;
            }
            match self.constrain(random, tool, at, &drawn.arguments, &[]) {
                Some(stated) => self.add(tool, &mut drawn, stated),
                None if needed.contains(&at) => return None,
                None => {}
            }
        }
        Some(drawn)
    }

    pub fn add(&self, tool: ToolId, drawn: &mut Drawn, stated: Stated) {
        assign(&mut drawn.arguments, &self.pack.tools[tool], &stated);
        drawn.stated.push(stated);
    }

    fn draw_search(&self, random: &mut Random, tool: ToolId, mut drawn: Drawn, extras: usize) -> Option<Drawn> {
        let entity = self.pack.tools[tool].entity;
        let is_cell = |at: &ParameterId| matches!(self.parameter(tool, *at).comparison, Comparison::Equal(_));
        let (cells, others): (Vec<ParameterId>, Vec<ParameterId>) =
            self.needed(random, tool, &drawn.arguments).into_iter().partition(is_cell);
        if !cells.is_empty() {
            let fixed = Query::of(self.recipe.domain, tool, &drawn.arguments);
            let tries = if self.recipe.domain.tables[entity].is_some() { 300 } else { 24 };
            let anchored = (0..tries).find_map(|attempt| {
                let anchor = [self.anchor(random, tool, &drawn.arguments, &fixed, attempt)?];
                let mut arguments = drawn.arguments.clone();
                let stated = cells.iter().map(|&at| {
                    let stated = self.constrain(random, tool, at, &arguments, &anchor)?;
                    assign(&mut arguments, &self.pack.tools[tool], &stated);
                    Some(stated)
                });
                stated.collect::<Option<Vec<Stated>>>()
            })?;
            anchored.into_iter().for_each(|stated| self.add(tool, &mut drawn, stated));
        }
        drawn.query = Query::of(self.recipe.domain, tool, &drawn.arguments);
        drawn.rows = self.world.select(entity, &drawn.query).ok()?;
        for at in others {
            let stated = self.constrain(random, tool, at, &drawn.arguments, &drawn.rows)?;
            self.add(tool, &mut drawn, stated);
            let query = Query::of(self.recipe.domain, tool, &drawn.arguments);
            drawn.rows = match self.reshuffles(tool, at, &query) {
                true => self.world.select(entity, &query).ok()?,
                false => self.world.narrow(&drawn.rows, &drawn.query, &query),
            };
            drawn.query = query;
        }
        // A search that names nothing lists a whole table, which few people want.
        let extras =
            if drawn.arguments.is_empty() && self.pack.style.narrows_bare_searches { extras.max(1) } else { extras };
        for _ in 0..extras {
            // Some rows stay, for later turns to narrow.
            let least = if random.chance(0.85) { 3 } else { 1 };
            drawn = self.narrowed(random, tool, &drawn, Narrowing { least, ..Narrowing::default() }).unwrap_or(drawn);
        }
        (!drawn.rows.is_empty() && self.fits(tool, &drawn.arguments)).then_some(drawn)
    }

    /// Whether one more argument may bring in rows that the query lacked without it.
    fn reshuffles(&self, tool: ToolId, at: ParameterId, query: &Query) -> bool {
        query.limit.is_some() || self.parameter(tool, at).scope || self.parameter(tool, at).limits
    }

    /// A row that meets what is fixed, and whose places this split may name.
    fn anchor(
        &self,
        random: &mut Random,
        tool: ToolId,
        arguments: &Arguments,
        fixed: &Query,
        attempt: usize,
    ) -> Option<Row> {
        let entity = self.pack.tools[tool].entity;
        let partition = &self.pack.entities[entity].partition;
        let places = |part: usize| self.recipe.places(entity, part, self.dialogue.split, self.dialogue.own_tables);
        if partition.is_empty() && !arguments.is_empty() {
            return random.choose(self.world.select(entity, fixed).ok()?);
        }
        // A sparse table of the user's is best met row by row, and a dense one key by key.
        if partition.is_empty() || self.recipe.domain.tables[entity].is_some() && !attempt.is_multiple_of(4) {
            let row = self.world.row(entity, random.below(self.world.len(entity) as usize) as u32, true)?;
            let nameable =
                |part: usize| match self.recipe.domain.places(entity, part).and(self.world.key(&row, part).as_i64()) {
                    Some(place) => places(part).binary_search(&(place as u32)).is_ok(),
                    None => true,
                };
            return (self.world.meets_all(&row, fixed) && (0..partition.len()).all(nameable)).then_some(row);
        }
        let key =
            partition.iter().enumerate().map(|(part, &column)| match self.world.key_values(entity, part, fixed) {
                Some(values) => random.pick(values).cloned(),
                None if self.recipe.domain.places(entity, part).is_some() => {
                    Some(Value::Int((*random.pick(places(part))?).into()))
                }
                None => {
                    let parameters = &self.pack.tools[tool].parameters;
                    let at = parameters.position(|parameter| parameter.comparison == Comparison::Equal(column))?;
                    self.free_value(random, tool, at, arguments)?.items().first().cloned()
                }
            });
        let key: Vec<Value> = key.collect::<Option<_>>()?;
        let mut rows = self.world.partition(entity, &key);
        rows.retain(|row| self.world.meets_all(row, fixed));
        random.pick(&rows).cloned()
    }

    /// The call with one more constraint, which removes at least one row.
    pub fn narrowed(&self, random: &mut Random, tool: ToolId, drawn: &Drawn, wanted: Narrowing) -> Option<Drawn> {
        let Narrowing { least, is_later, witness, only, never } = wanted;
        let is_open = |(at, _): &(ParameterId, f64)| {
            let is_limit = matches!(
                self.parameter(tool, *at).comparison,
                Comparison::AtMost(_) | Comparison::AtMostBy { .. } | Comparison::AtLeast(_)
            );
            let is_unset = argument(&drawn.arguments, *at).is_none()
                || is_later && is_limit && drawn.stated.iter().all(|stated| stated.parameter != *at);
            is_unset && only.map_or(!never.contains(at), |only| only == *at)
        };
        // A turn of its own is worth a wish only if that takes a good part of the rows away.
        let most = if is_later { drawn.rows.len() * 3 / 4 + 1 } else { drawn.rows.len() };
        (0..6).find_map(|_| {
            let at = random.weighted(self.optional(tool).filter(is_open))?;
            let filters = self.parameter(tool, at).comparison != Comparison::None;
            if filters && drawn.rows.len() <= least || !filters && is_later {
                return None;
            }
            let among = witness.map_or(&drawn.rows[..], std::slice::from_ref);
            let mut stated = self.constrain(random, tool, at, &drawn.arguments, among)?;
            stated.strict &= witness.is_none();
            let arguments = self.with(tool, &drawn.arguments, &stated);
            let query = Query::of(self.recipe.domain, tool, &arguments);
            let (rows, narrows) = if self.reshuffles(tool, at, &query) {
                let rows = self.world.select(self.pack.tools[tool].entity, &query).ok()?;
                let narrows = !filters || rows.len() >= least && rows != drawn.rows;
                (rows, narrows)
            } else {
                (!filters || drawn.query.covers(&query)).then_some(())?;
                let rows = self.world.narrow(&drawn.rows, &drawn.query, &query);
                let narrows = !filters || (least..most).contains(&rows.len());
                (rows, narrows)
            };
            (narrows && !rows.is_empty() && witness.is_none_or(|row| rows.contains(row)) && self.fits(tool, &arguments))
                .then(|| Drawn {
                    arguments,
                    stated: drawn.stated.iter().cloned().chain([stated]).collect(),
                    query,
                    rows,
                })
        })
    }
}
