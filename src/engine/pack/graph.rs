//! Which tool can feed which, derived from the pack.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::engine::pack::{Action, ColumnId, KindId, LinkId, Pack, ParameterId, ToolId};

/// A kind of id stands between the tools that give it and those that take it, so that edges grow with the number of
/// tools and not with its square.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    Tool(ToolId),
    Kind(KindId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// One of the pack's links.
    Link(LinkId),
    /// A whole result goes to a filter or a pairing.
    Result,
    /// A tool's rows have ids of a kind in this column.
    Gives(ColumnId),
    /// A tool takes ids of a kind in this parameter.
    Takes(ParameterId),
}

/// Its nodes are the pack's tools, in order, and then its kinds.
pub struct Graph {
    pub edges: DiGraph<Node, Edge>,
    tools: usize,
}

impl Graph {
    pub fn new(pack: &Pack) -> Self {
        let mut graph = Self { edges: DiGraph::new(), tools: pack.tools.len() };
        for node in pack.tools.keys().map(Node::Tool).chain(pack.kinds.keys().map(Node::Kind)) {
            graph.edges.add_node(node);
        }
        let is_id = |kind: KindId| pack.kinds[kind].owner.is_some();
        for (index, tool) in pack.tools.iter_enumerated() {
            let own = Node::Tool(index);
            match &tool.action {
                Action::Filter { search } => graph.add(Node::Tool(*search), own, Edge::Result),
                Action::Nearest(nearest) => {
                    for (search, other) in pack.tools.iter_enumerated().filter(|(_, other)| other.is_intent()) {
                        if nearest.inputs.iter().any(|input| input.entity == other.entity) {
                            graph.add(Node::Tool(search), own, Edge::Result);
                        }
                    }
                }
                Action::Search { .. } | Action::Make { .. } => {
                    for (at, column) in pack.entities[tool.entity].visible().filter(|(_, column)| is_id(column.kind)) {
                        graph.add(own, Node::Kind(column.kind), Edge::Gives(at));
                    }
                    for (at, parameter) in tool.parameters.iter_enumerated().filter(|(_, known)| is_id(known.kind)) {
                        graph.add(Node::Kind(parameter.kind), own, Edge::Takes(at));
                    }
                }
            }
        }
        for (index, link) in pack.links.iter_enumerated() {
            graph.add(Node::Tool(link.from), Node::Tool(link.to), Edge::Link(index));
        }
        graph
    }

    fn index(&self, node: Node) -> NodeIndex {
        NodeIndex::new(match node {
            Node::Tool(tool) => tool.number(),
            Node::Kind(kind) => self.tools + kind.number(),
        })
    }

    fn add(&mut self, from: Node, to: Node, edge: Edge) {
        self.edges.add_edge(self.index(from), self.index(to), edge);
    }

    /// The edges that end at a node, each with where it starts.
    pub fn entering(&self, node: Node) -> impl Iterator<Item = (Node, Edge)> {
        self.edges.edges_directed(self.index(node), Incoming).map(|edge| (self.edges[edge.source()], *edge.weight()))
    }

    /// The edges that start at a node, each with where it ends.
    pub fn leaving(&self, node: Node) -> impl Iterator<Item = (Node, Edge)> {
        self.edges.edges_directed(self.index(node), Outgoing).map(|edge| (self.edges[edge.target()], *edge.weight()))
    }

    /// Whether the rows of the tool `from` can fill one parameter of another tool.
    pub fn feeds(&self, pack: &Pack, from: ToolId, to: ToolId, parameter: ParameterId) -> bool {
        from != to
            && self.leaving(Node::Tool(from)).any(|(node, edge)| match edge {
                Edge::Gives(_) => node == Node::Kind(pack.tools[to].parameters[parameter].kind),
                Edge::Link(link) => {
                    node == Node::Tool(to)
                        && pack.links[link].carry.iter().any(|carried| carried.parameter == parameter)
                }
                Edge::Result | Edge::Takes(_) => false,
            })
    }
}
