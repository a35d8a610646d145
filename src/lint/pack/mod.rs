//! Finds the faults of a pack that loads: in its cells, its tools and its pools, and by generating from it.

mod cells;
mod rules;
mod trial;

use std::collections::BTreeSet;
use std::path::PathBuf;

use typed_index_collections::{TiVec, ti_vec};

pub use crate::base::error::Severity;
use crate::base::error::{Error, InFile, Result};
use crate::base::text::Source;
use crate::engine::generate::holdout;
use crate::engine::generate::wording::idle_rules;
use crate::engine::pack::graph::{Edge, Graph, Node};
use crate::engine::pack::{Pack, ToolId};
use crate::engine::world::{DATABASE, Domain};

#[derive(Debug, Clone)]
pub struct Finding {
    pub severity: Severity,
    pub error: Error,
}

impl Finding {
    pub fn fault(error: Error) -> Self {
        Self { severity: Severity::Error, error }
    }
}

/// Faults first, and none twice. `data` pairs entities with the tables that replace their rows.
pub fn pack(pack: Pack, data: &[(String, PathBuf)]) -> Result<Vec<Finding>> {
    let file = pack.source()?;
    // A table that is not there, or is for no entity, is bad usage. What it holds may be a fault.
    for (entity, table) in data {
        (entity != DATABASE).then(|| pack.entity(entity)).transpose().and(table.metadata().in_file(table))?;
    }
    let domain = match Domain::for_generating(pack, 0, data) {
        Ok(domain) => domain,
        Err(error) => return Ok(vec![Finding::fault(error)]),
    };
    let faults = [
        cells::faults(&domain, &file),
        unreachable_tools(&domain.pack, &file),
        trial::faults(&domain, &file),
        rules::faults(&domain, &file),
    ];
    let mut findings: Vec<Finding> = faults.into_iter().flatten().map(Finding::fault).collect();
    let idle = domain.pack.locales.iter().flat_map(idle_rules);
    findings
        .extend(small_pools(&domain, &file).chain(idle).map(|error| Finding { severity: Severity::Warning, error }));
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.error.to_string()));
    Ok(findings)
}

/// The tools that no mix names, and that neither give an id to one that is reached nor take its result.
fn unreachable_tools(pack: &Pack, file: &Source) -> Vec<Error> {
    let graph = Graph::new(pack);
    let mut reached: TiVec<ToolId, _> = ti_vec![false; pack.tools.len()];
    let mut next: Vec<ToolId> =
        pack.mixes.iter().flat_map(|mix| [&mix.intents, &mix.similar]).flatten().copied().collect();
    while let Some(tool) = next.pop() {
        if std::mem::replace(&mut reached[tool], true) {
            continue;
        }
        let later = graph.leaving(Node::Tool(tool)).filter(|(_, edge)| *edge == Edge::Result);
        let kinds = graph.entering(Node::Tool(tool)).filter(|(_, edge)| matches!(edge, Edge::Takes(_)));
        let givers = kinds.flat_map(|(kind, _)| graph.entering(kind));
        let givers = givers.filter(|(node, _)| matches!(node, Node::Tool(giver) if !pack.tools[*giver].writes()));
        next.extend(
            later.chain(givers).filter_map(|(node, _)| if let Node::Tool(tool) = node { Some(tool) } else { None }),
        );
    }
    pack.mixes.iter().flat_map(|mix| &mix.decoys).for_each(|decoy| reached[*decoy] = true);
    let unreached = pack.tools.iter().zip(reached).filter(|(tool, reached)| !reached && !tool.always);
    let error = |name: &str| {
        Error::new(format!("no dialogue can reach the tool `{name}`"))
            .cure("name it in a mix's `intents`, `similar` or `decoys`")
            .at(file.locate(&["tool", name]))
    };
    unreached.map(|(tool, _)| error(&tool.name)).collect()
}

fn small_pools<'a>(domain: &'a Domain, file: &'a Source) -> impl Iterator<Item = Error> + 'a {
    let kinds = domain.pack.kinds.iter_enumerated();
    kinds.filter(|(index, kind)| kind.holdout && !holdout::is_divisible(domain, *index)).map(|(_, kind)| {
        Error::new(format!("`{}` has too few values to hold out, so the splits share them", kind.name))
            .cure("give it 60 values or more, or drop `holdout`")
            .at(file.locate(&["kind", &kind.name]))
    })
}
