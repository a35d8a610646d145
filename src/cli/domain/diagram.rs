//! The tool graph as a diagram. Tools are boxes, and kinds of ids are ovals between them.

use std::collections::BTreeSet;
use std::fmt::Write;

use petgraph::visit::EdgeRef;

use crate::engine::pack::Pack;
use crate::engine::pack::graph::{Edge, Graph, Node};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Mermaid,
    Dot,
}

impl Format {
    /// A name from the pack, as text that the diagram's language takes literally.
    fn quote(self, name: &str) -> String {
        let escape = |c: char| match self {
            _ if c.is_control() => " ".into(),
            Self::Mermaid if !c.is_alphanumeric() && !"_-. ".contains(c) => format!("#{};", u32::from(c)),
            Self::Dot if "\"\\".contains(c) => format!("\\{c}"),
            _ => c.to_string(),
        };
        format!("\"{}\"", name.chars().map(escape).collect::<String>())
    }
}

pub fn draw(pack: &Pack, format: Format) -> String {
    let graph = Graph::new(pack).edges;
    let mut out = String::from(if format == Format::Dot { "digraph {\n  rankdir=LR;\n" } else { "flowchart LR\n" });
    for index in graph.node_indices() {
        let (name, shape, [open, close]) = match graph[index] {
            Node::Tool(tool) => (&pack.tools[tool].name, "box", ["[", "]"]),
            Node::Kind(_) if graph.neighbors_undirected(index).next().is_none() => continue,
            Node::Kind(kind) => (&pack.kinds[kind].name, "ellipse", ["([", "])"]),
        };
        let (node, name) = (index.index(), format.quote(name));
        _ = match format {
            Format::Mermaid => writeln!(out, "  n{node}{open}{name}{close}"),
            Format::Dot => writeln!(out, "  n{node} [label={name}, shape={shape}];"),
        };
    }
    let edges = graph.edge_references().map(|edge| {
        let link =
            if let Edge::Link(link) = *edge.weight() { Some(format.quote(&pack.links[link].name)) } else { None };
        (edge.source().index(), edge.target().index(), link, *edge.weight() == Edge::Result)
    });
    for (from, to, link, whole_result) in edges.collect::<BTreeSet<_>>() {
        _ = match (format, link) {
            (Format::Mermaid, Some(link)) => writeln!(out, "  n{from} -->|{link}| n{to}"),
            (Format::Mermaid, None) => writeln!(out, "  n{from} {} n{to}", if whole_result { "-.->" } else { "-->" }),
            (Format::Dot, Some(link)) => writeln!(out, "  n{from} -> n{to} [label={link}];"),
            (Format::Dot, None) => {
                writeln!(out, "  n{from} -> n{to}{};", if whole_result { " [style=dashed]" } else { "" })
            }
        };
    }
    out + if format == Format::Dot { "}\n" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_its_label() {
        assert_eq!(Format::Mermaid.quote("a\"]<b>\n"), "\"a#34;#93;#60;b#62; \"");
        assert_eq!(Format::Dot.quote("a\"\\"), r#""a\"\\""#);
    }
}
