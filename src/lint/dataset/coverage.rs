//! Which of the moves, tools, parameters and graph edges a split has.

use indexmap::IndexMap;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;
use serde::Serialize;
use strum::VariantArray;
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::gold::Done;
use crate::base::value::{Text, Value};
use crate::engine::pack::graph::{Edge, Graph, Node};
use crate::engine::pack::{ColumnId, Pack, ParameterId, ToolId};
use crate::engine::record::{MentionForm, Move, Turn};
use crate::engine::session::Executor;
use crate::engine::world::{Field, Origin};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Item {
    Move(Text),
    Tool(ToolId),
    Parameter(ToolId, ParameterId),
    Link(Text),
    /// The result of one tool goes whole to another.
    Result(ToolId, ToolId),
    /// An id is read from a column of a tool's rows.
    Gives(ToolId, ColumnId),
    /// A tool's parameter takes an id that the user points at.
    Takes(ToolId, ParameterId),
}

/// The newest result that shows an id. A plan reads no cell where the call waits, or the id was an argument before.
fn giver(executor: &Executor, id: &Value) -> Option<Item> {
    let (world, pack) = (&executor.world, executor.world.pack);
    executor.cache.entries().iter().rev().find_map(|entry| {
        let columns = pack.entities[entry.result.entity].columns.iter_enumerated();
        let mut ids = columns.filter(|(_, column)| pack.kinds[column.kind].owner.is_some());
        let (at, _) = ids.find(|(at, _)| entry.result.rows.iter().any(|row| world.cell(row, *at) == *id))?;
        Some(Item::Gives(entry.result.tool(), at))
    })
}

/// What one turn covers, each thing once.
pub fn of_turn(executor: &Executor, turn: &Turn, done: &Done) -> Vec<Item> {
    let pack = executor.world.pack;
    let mut items: Vec<Item> = turn.moves.iter().cloned().map(Item::Move).collect();
    items.extend(turn.links.iter().cloned().map(Item::Link));
    for result in &done.made {
        match &result.origin {
            Origin::Called { tool, .. } => items.push(Item::Tool(*tool)),
            Origin::Filtered { tool, prior, .. } => {
                items.extend([Item::Tool(*tool), Item::Result(prior.tool(), *tool)])
            }
            Origin::Paired { tool, sides, .. } => {
                items.push(Item::Tool(*tool));
                items.extend(sides.iter().map(|(_, side)| Item::Result(side.tool(), *tool)));
            }
            Origin::Sorted { .. } => {}
        }
    }
    for one in &done.uses {
        for (at, _) in &one.arguments {
            let name = &pack.tools[one.tool].parameters[*at].name;
            let is_fed =
                turn.mentions.iter().any(|mention| mention.slot == name && mention.has_form(MentionForm::Reference));
            items.push(Item::Parameter(one.tool, *at));
            items.extend(is_fed.then_some(Item::Takes(one.tool, *at)));
        }
    }
    let pointers = turn.mentions.iter().filter(|mention| mention.has_form(MentionForm::Reference));
    let unread = pointers.filter(|mention| done.cells.iter().all(|cell| cell.value != mention.value));
    items.extend(unread.filter_map(|mention| giver(executor, &mention.value)));
    for cell in &done.cells {
        items.extend(if let Field::Own(column) = cell.field { Some(Item::Gives(cell.tool, column)) } else { None });
    }
    let mut seen = rustc_hash::FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
    items
}

/// One family of things, such as the tools.
#[derive(Debug, Default, Serialize)]
pub struct Covered {
    pub covered: usize,
    pub of: usize,
    pub missing: Vec<String>,
    /// In how many turns each occurs.
    pub turns: IndexMap<String, u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    pub moves: Covered,
    pub tools: Covered,
    pub parameters: Covered,
    pub edges: Covered,
}

impl Covered {
    fn of(wanted: impl Iterator<Item = (Item, String)>, counts: &FxHashMap<Item, u64>) -> Self {
        let turns: IndexMap<_, _> =
            wanted.map(|(item, name)| (name, counts.get(&item).copied().unwrap_or(0))).collect();
        let missing: Vec<String> =
            turns.iter().filter(|(_, count)| **count == 0).map(|(name, _)| name.clone()).collect();
        Self { covered: turns.len() - missing.len(), of: turns.len(), missing, turns }
    }
}

impl Coverage {
    /// Decoys are left out, since they are never right, and so are the moves that the pack has no tool for.
    pub fn new(pack: &Pack, counts: &FxHashMap<Item, u64>) -> Self {
        let mut wanted: TiVec<ToolId, _> = ti_vec![true; pack.tools.len()];
        pack.mixes.iter().flat_map(|mix| &mix.decoys).for_each(|&tool| wanted[tool] = false);
        pack.mixes.iter().flat_map(|mix| &mix.intents).for_each(|&tool| wanted[tool] = true);
        let tools = || pack.tools.iter_enumerated().filter(|(at, _)| wanted[*at]);
        let is_possible = |kind: &&Move| match kind {
            Move::Forbidden | Move::Insist | Move::Claim => !pack.policy.rules.is_empty(),
            Move::Amend | Move::Describe => !pack.errands.all.is_empty(),
            Move::Act => tools().any(|(_, tool)| tool.writes()),
            Move::Confirm | Move::Withdraw => tools().any(|(_, tool)| tool.confirm),
            Move::Retry => {
                tools().any(|(_, tool)| tool.is_intent() && tool.kind != crate::engine::pack::ToolKind::Search)
            }
            Move::Nearest => tools().any(|(_, tool)| tool.kind == crate::engine::pack::ToolKind::Nearest),
            Move::Each => tools().any(|(at, _)| pack.goals.tools[at].each.is_some()),
            Move::Clarify => pack.entities.iter().any(|entity| entity.key.is_some() && entity.label != entity.key),
            _ => true,
        };
        let moves = Move::VARIANTS
            .iter()
            .filter(is_possible)
            .map(|kind| (Item::Move(kind.name().into()), kind.name().to_owned()));
        let parameters = tools().flat_map(|(index, tool)| {
            let offered = tool.parameters.iter_enumerated().filter(|(_, known)| known.offered && known.weight > 0.0);
            offered.map(move |(at, known)| (Item::Parameter(index, at), format!("{}.{}", tool.name, known.name)))
        });
        Self {
            moves: Covered::of(moves, counts),
            tools: Covered::of(tools().map(|(at, tool)| (Item::Tool(at), tool.name.to_string())), counts),
            parameters: Covered::of(parameters, counts),
            edges: Covered::of(edges(pack, &wanted).into_iter(), counts),
        }
    }

    pub fn families(&self) -> [(&'static str, &Covered); 4] {
        [("moves", &self.moves), ("tools", &self.tools), ("parameters", &self.parameters), ("edges", &self.edges)]
    }
}

/// The graph's edges, but for those of an id that no other tool gives or takes.
fn edges(pack: &Pack, wanted: &TiSlice<ToolId, bool>) -> Vec<(Item, String)> {
    let graph = Graph::new(pack);
    let name = |tool: ToolId| &pack.tools[tool].name;
    let is_other = |own: ToolId| move |(node, _)| matches!(node, Node::Tool(tool) if tool != own && wanted[tool]);
    let edges = graph.edges.edge_references().filter_map(|edge| {
        let ends = [edge.source(), edge.target()].map(|end| graph.edges[end]);
        if ends.iter().any(|end| matches!(end, Node::Tool(tool) if !wanted[*tool])) {
            return None;
        }
        match (ends, *edge.weight()) {
            (_, Edge::Link(link)) => {
                Some((Item::Link(pack.links[link].name.clone()), pack.links[link].name.to_string()))
            }
            ([Node::Tool(from), Node::Tool(to)], _) => {
                Some((Item::Result(from, to), format!("{} -> {}", name(from), name(to))))
            }
            ([Node::Tool(tool), kind], Edge::Gives(at)) if graph.leaving(kind).any(is_other(tool)) => {
                let column = &pack.entities[pack.tools[tool].entity].columns[at].name;
                Some((Item::Gives(tool, at), format!("{} gives {column}", name(tool))))
            }
            ([kind, Node::Tool(tool)], Edge::Takes(at)) if graph.entering(kind).any(is_other(tool)) => {
                let parameter = &pack.tools[tool].parameters[at];
                parameter
                    .context
                    .is_none()
                    .then(|| (Item::Takes(tool, at), format!("{} takes {}", name(tool), parameter.name)))
            }
            _ => None,
        }
    });
    edges.collect()
}
