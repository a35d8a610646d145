//! What an import found, and which notes would help most.

use std::path::PathBuf;

use serde::Serialize;

use super::files::Contents;
use super::folder::Changes;
use super::notes::{NOTES_FILE, Section};
use super::{Plan, Skipped, korean};

/// The most characters that Azure takes in a tool's description.
const LONGEST_DESCRIPTION: usize = 1024;

/// What `import --json` prints.
#[derive(Default, Serialize)]
pub struct Summary {
    /// How many tools are on offer, how many of those users ask for, and how many write.
    pub tools: usize,
    pub asked_for: usize,
    pub writing: usize,
    pub mixes: usize,
    /// The tools that are on offer, and that no dialogue asks for.
    pub needs_notes: Vec<Skipped>,
    pub skipped: Vec<Skipped>,
    pub links: Vec<Link>,
    /// Pairs of tools, where a call of the second counts for the first.
    pub stand_ins: Vec<[String; 2]>,
    /// How many recorded calls were read, and how many notes apply.
    pub calls: usize,
    pub notes: usize,
    /// How many notes a model has just added, and how many edited phrases have.
    pub drafted: usize,
    pub moved: usize,
    /// Each note that does not apply, or not wholly, with its line and the reason.
    pub stale_notes: Vec<String>,
    pub changes: Changes,
    /// The copies of edited files.
    pub kept: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// A kind of id, with the tools that give it and those that take it.
#[derive(Serialize)]
pub struct Link {
    pub kind: String,
    pub givers: Vec<String>,
    pub takers: Vec<String>,
}

fn needs(plan: &Plan) -> Option<Skipped> {
    let lacks = match plan.needs.first()?.section {
        Section::Ask => "nothing says how users ask for it",
        Section::Results => "nothing says what it answers",
        Section::Names => "nothing says what users call a value that it needs",
        _ => "nothing says what a value that it needs may be",
    };
    let notes: Vec<String> =
        plan.needs.iter().map(|need| format!("`{}` under [{}]", need.line(), need.section.as_ref())).collect();
    Some(Skipped {
        tool: plan.tool.name().into(),
        why: format!("{lacks}. In {NOTES_FILE}, add {}", notes.join(", and ")),
    })
}

impl Summary {
    /// `failed` are the tools that gave no dialogue.
    pub(super) fn new(
        Contents { plans, kinds, mixes, .. }: &Contents,
        skipped: Vec<Skipped>,
        failed: Vec<Skipped>,
    ) -> Self {
        let link = |ids: &super::ids::Ids| Link { kind: ids.kind.clone(), givers: Vec::new(), takers: Vec::new() };
        let mut links: Vec<Link> = kinds.ids.iter().map(link).collect();
        for plan in plans.iter().filter(|plan| plan.is_asked()) {
            plan.outcome.gives.iter().for_each(|key| links[*key].givers.push(plan.tool.name().to_owned()));
            plan.takes().for_each(|key| links[key].takers.push(plan.tool.name().to_owned()));
        }
        links.retain(|link| !link.takers.is_empty() && !link.givers.is_empty());
        links.iter_mut().for_each(|link| link.takers.dedup());
        let stand_ins = plans.iter().flat_map(|plan| {
            plan.stand_ins.iter().map(|other| [plan.tool.name(), plans[*other].tool.name()].map(str::to_owned))
        });
        let long = plans.iter().filter_map(|plan| {
            let (name, length) = (plan.tool.name(), plan.tool.definition.original.description.chars().count());
            (length > LONGEST_DESCRIPTION).then(|| {
                format!(
                    "the description of {name} has {length} characters, and some servers, such as Azure's, take only \
                     {LONGEST_DESCRIPTION}. `run` shortens it for those"
                )
            })
        });
        let shapeless = plans.iter().filter(|plan| plan.outcome.shape.is_none());
        let shapeless = shapeless.map(|plan| {
            format!("the output schema of {} is too large, so its results are plain rows", plan.tool.name())
        });
        let in_korean =
            plans.iter().filter(|plan| korean::is_korean(&plan.tool.definition.summary)).count() * 2 > plans.len();
        let advice = (in_korean && kinds.stock.language.is_english())
            .then(|| "the descriptions are in Korean. For Korean dialogues, pass `--locale ko`".to_owned());
        let asked: rustc_hash::FxHashSet<&usize> = mixes.iter().flat_map(|mix| &mix.intents).collect();
        Self {
            tools: plans.len(),
            asked_for: asked.len(),
            writing: plans.iter().filter(|plan| plan.tool.purpose.writes).count(),
            mixes: mixes.len(),
            needs_notes: plans
                .iter()
                .filter(|plan| !plan.tool.purpose.is_unasked)
                .filter_map(needs)
                .chain(failed)
                .collect(),
            skipped,
            links,
            stand_ins: stand_ins.collect(),
            warnings: advice.into_iter().chain(long).chain(shapeless).collect(),
            ..Self::default()
        }
    }
}
