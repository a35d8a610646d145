//! What an import found, and where editing would help most.

use indexmap::IndexMap;

use super::files::Contents;
use super::{Plan, Skipped};

/// The most characters that Azure takes in a tool's description.
const LONGEST_DESCRIPTION: usize = 1024;

pub struct Summary {
    pub tools: usize,
    pub writing: usize,
    pub mixes: usize,
    pub links: Vec<Link>,
    pub skipped: Vec<Skipped>,
    /// The tools that are on offer, and that no dialogue can ask for.
    pub unasked: Vec<Skipped>,
    /// Pairs of tools, where a call of the second counts for the first.
    pub stand_ins: Vec<[String; 2]>,
    /// The kinds whose values are made up, those that most tools take first.
    pub invented: Vec<String>,
    /// The tools whose description gave no phrase.
    pub worded_by_name: Vec<String>,
    /// The tools that read, and whose results are made up for lack of a schema.
    pub without_output: Vec<String>,
    /// The kinds of id that tools take and no tool gives.
    pub never_given: Vec<String>,
    /// What some servers will not take as it is.
    pub warnings: Vec<String>,
}

/// A kind of id, with the tools that give it and those that take it.
pub struct Link {
    pub kind: String,
    pub givers: Vec<String>,
    pub takers: Vec<String>,
}

impl Summary {
    pub(super) fn new(
        Contents { plans, kinds, mixes, .. }: &Contents,
        skipped: Vec<Skipped>,
        unasked: Vec<Skipped>,
    ) -> Self {
        let named = |chosen: &dyn Fn(&Plan) -> bool| {
            plans.iter().filter(|plan| chosen(plan)).map(|plan| plan.tool.name().to_owned()).collect()
        };
        let mut links: Vec<Link> = kinds
            .ids
            .iter()
            .map(|ids| Link { kind: ids.kind.clone(), givers: Vec::new(), takers: Vec::new() })
            .collect();
        let mut invented: IndexMap<&str, usize> = IndexMap::new();
        for plan in *plans {
            plan.gives.iter().for_each(|key| links[*key].givers.push(plan.tool.name().to_owned()));
            plan.takes().for_each(|key| links[key].takers.push(plan.tool.name().to_owned()));
            for parameter in
                plan.parameters.iter().filter(|known| known.is_spoken() && kinds.all[&known.typed.kind].invented)
            {
                *invented.entry(&parameter.typed.kind).or_default() += if parameter.is_certain() { 4 } else { 1 };
            }
        }
        invented.sort_by(|_, own, _, other| other.cmp(own));
        links.retain(|link| !link.takers.is_empty());
        links.iter_mut().for_each(|link| link.takers.dedup());
        let (never_given, links): (Vec<Link>, Vec<Link>) = links.into_iter().partition(|link| link.givers.is_empty());
        let stand_ins = plans.iter().flat_map(|plan| {
            plan.stand_ins.iter().map(|other| [plan.tool.name(), plans[*other].tool.name()].map(str::to_owned))
        });
        let warnings = plans.iter().filter_map(|plan| {
            let (name, length) = (plan.tool.name(), plan.tool.definition.original.description.chars().count());
            (length > LONGEST_DESCRIPTION).then(|| {
                format!(
                    "the description of {name} has {length} characters, and some servers, such as Azure's, take only \
                     {LONGEST_DESCRIPTION}. `run` shortens it for those"
                )
            })
        });
        Self {
            warnings: warnings.collect(),
            tools: plans.len(),
            writing: plans.iter().filter(|plan| plan.tool.purpose.writes).count(),
            mixes: mixes.len(),
            links,
            skipped,
            unasked,
            stand_ins: stand_ins.collect(),
            invented: invented.into_keys().map(str::to_owned).collect(),
            worded_by_name: named(&|plan| plan.request.from_name),
            without_output: named(&|plan| !plan.tool.purpose.writes && plan.tool.definition.output.is_none()),
            never_given: never_given.into_iter().map(|link| link.kind).collect(),
        }
    }
}
