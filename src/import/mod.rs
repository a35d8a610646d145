//! Turns a catalog of tool definitions into a pack, by rules alone.
//!
//! ```text
//! read -> shape + hints -> purpose -> keys -> kinds -> parameters -> records, results -> request, phrases
//!                                                                         -> look_alikes -> mixes -> files -> trial
//! ```

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}

mod document;
mod english;
mod files;
mod hints;
mod keys;
mod kinds;
mod lexicon;
mod look_alikes;
mod matching;
mod mixes;
mod openapi;
mod parameters;
mod phrases;
mod purpose;
mod read;
mod records;
mod references;
mod request;
mod results;
mod reword;
mod shape;
mod summary;
mod trial;
mod values;

use std::path::PathBuf;

use self::keys::{Keys, Owner};
use self::kinds::Kinds;
use self::lexicon::Deed;
use self::parameters::Parameter;
use self::purpose::Purpose;
use self::read::{Catalog, Definition};
use self::records::Records;
use self::request::{Habits, Request};
use self::results::Outcome;
pub use self::reword::Rewording;
pub use self::summary::Summary;
use crate::base::error::{Error, Place, Result};
use crate::engine::pack::{FILE_LIMIT, ORIGINALS_FILE, PACK_FILE};

const WORDS_FILE: &str = "en.toml";

pub struct Imported {
    /// Each file's name and text.
    pub files: Vec<(&'static str, String)>,
    pub summary: Summary,
    pub inputs: Vec<PathBuf>,
}

pub struct Skipped {
    pub tool: String,
    pub why: String,
}

struct Tool {
    definition: Definition,
    purpose: Purpose,
}

/// All that is settled about one tool.
struct Plan<'t> {
    tool: &'t Tool,
    parameters: Vec<Parameter<'t>>,
    request: Request,
    /// The entity that it searches, if it is a search.
    entity: Option<usize>,
    outcome: Outcome,
    /// The records whose ids its result gives, and the names of its result's columns.
    gives: Vec<usize>,
    shows: Vec<String>,
    /// Pairs of records that it takes, where the second lies in the first.
    parents: Vec<(usize, usize)>,
    similar: Vec<usize>,
    stand_ins: Vec<usize>,
}

impl Tool {
    fn name(&self) -> &str {
        &self.definition.original.name
    }

    fn owner(&self) -> Owner<'_> {
        Owner { source: self.definition.source, noun: self.purpose.noun(), within: self.purpose.noun() }
    }

    /// For a parameter in the path, the noun before it: `pet` in `/pets/{id}`.
    fn noun_in_route(&self, parameter: &str) -> Option<String> {
        let (before, _) = self.definition.route.as_ref()?.1.split_once(&format!("/{{{parameter}}}"))?;
        Some(english::singular(&english::words(before.rsplit('/').find(|part| !part.starts_with('{'))?).pop()?))
    }
}

impl Plan<'_> {
    /// The records that its requests name.
    fn takes(&self) -> impl Iterator<Item = usize> {
        let named = self.parameters.iter().filter(|known| known.is_certain() && known.is_spoken() && known.takes_one());
        named.filter_map(Parameter::key)
    }

    /// Whether it opens or closes a dialogue, and is no part of the task.
    fn is_frame(&self) -> bool {
        matches!(self.tool.purpose.deed, Deed::Login | Deed::Prepare | Deed::Logout)
    }

    /// Whether two requests for it can differ.
    fn varies(&self) -> bool {
        self.parameters.iter().any(|known| known.is_spoken() && known.is_certain() && known.ty != "boolean")
    }
}

/// `name` is the pack's.
pub fn import(paths: &[PathBuf], name: &str) -> Result<Imported> {
    let Catalog { sources, tools: mut definitions, tasks, mut skipped, files: inputs, .. } = Catalog::read(paths)?;
    for definition in &mut definitions {
        hints::apply(&mut definition.input);
        definition.output.iter_mut().for_each(hints::apply);
    }
    let purposes = purpose::of_all(&definitions);
    let tools: Vec<Tool> =
        definitions.into_iter().zip(purposes).map(|(definition, purpose)| Tool { definition, purpose }).collect();
    let keys = Keys::discover(&tools);
    let mut kinds = Kinds::new(&keys, &tools, &sources);
    let (mut kept, mut parameters) = (Vec::new(), Vec::new());
    for tool in &tools {
        match parameters::of(tool, &mut kinds) {
            Ok(own) => {
                kept.push(tool);
                parameters.push(own);
            }
            Err(name) => {
                skipped.push(Skipped { tool: tool.name().into(), why: format!("no value can be made up for `{name}`") })
            }
        }
    }
    if let (true, Some(Skipped { tool: what, why })) = (kept.is_empty(), skipped.first()) {
        return Err(Error::new(format!("no tool can be used. The first is `{what}`: {why}")).at(Place::file(&paths[0])));
    }
    let listed = kept.iter().filter(|tool| records::listed_item(tool).is_some());
    let given = listed.filter_map(|tool| keys.of_noun(tool.definition.source, tool.purpose.noun())).collect();
    let context = parameters::share_scopes(&kept, &mut parameters, &given);
    let mut plans = word_requests(&kept, parameters, &kinds);
    let records = settle_results(&mut plans, &mut kinds);
    look_alikes::mark(&mut plans);
    plans.iter_mut().for_each(|plan| phrases::word_parameters(plan.tool, &mut plan.parameters, &kinds));
    let mixes = mixes::of(&plans, &tasks, &sources);
    let mut contents = files::Contents {
        name,
        sources: &sources,
        context: &context,
        kinds: &kinds,
        records: &records,
        plans: &plans,
        mixes,
    };
    let words = contents.words();
    for (file, text) in [(PACK_FILE, &contents.pack()), (WORDS_FILE, &words)] {
        if text.len() as u64 > FILE_LIMIT {
            return Err(Error::new(format!("{file} would be over the limit of {} MB", FILE_LIMIT >> 20))
                .cure("import the catalog in parts"));
        }
    }
    let unasked = trial::mend(&mut contents, &words).map_err(|error| error.at(Place::file(&paths[0])))?;
    let originals: Vec<String> =
        kept.iter().map(|tool| serde_json::to_string(&tool.definition.original)).collect::<Result<_, _>>()?;
    let files = vec![
        (PACK_FILE, contents.pack()),
        (WORDS_FILE, words),
        (ORIGINALS_FILE, format!("[\n{}\n]\n", originals.join(",\n"))),
    ];
    Ok(Imported { files, inputs, summary: Summary::new(&contents, skipped, unasked) })
}

/// Two tools whose descriptions give the same phrase are worded after their names, if those differ.
fn word_requests<'t>(tools: &[&'t Tool], parameters: Vec<Vec<Parameter<'t>>>, kinds: &Kinds) -> Vec<Plan<'t>> {
    let habits = Habits::of(tools);
    let plan = |(&tool, mut parameters): (&&'t Tool, Vec<Parameter<'t>>)| {
        let request = Request::new(tool, &mut parameters, kinds, &habits, false);
        let (entity, outcome, gives, shows, similar, stand_ins) = Default::default();
        let parents = parameters::parents(tool, &parameters, kinds);
        Plan { tool, parameters, request, entity, outcome, gives, shows, parents, similar, stand_ins }
    };
    let mut plans: Vec<Plan> = tools.iter().zip(parameters).map(plan).collect();
    for group in look_alikes::groups(plans.iter().map(|plan| (plan.tool.definition.source, plan.request.plain()))) {
        let mut names: Vec<&[String]> = group.iter().map(|tool| tools[*tool].purpose.named.as_slice()).collect();
        names.dedup_by_key(|words| &words[1..]);
        for tool in group.into_iter().filter(|_| names.len() > 1) {
            plans[tool].request = Request::new(tools[tool], &mut plans[tool].parameters, kinds, &habits, true);
        }
    }
    plans
}

/// Listings come first, the plainest of a noun before the others, since they decide what a record shows.
fn settle_results(plans: &mut [Plan], kinds: &mut Kinds) -> Records {
    let mut records = Records::new(kinds);
    let mut order: Vec<&mut Plan> = plans.iter_mut().collect();
    order.sort_by_key(|plan| {
        (plan.tool.purpose.object.len(), plan.parameters.iter().filter(|known| known.is_certain()).count())
    });
    for plan in order {
        plan.entity = records.listing(plan.tool, &mut plan.parameters, kinds);
    }
    plans
        .iter()
        .filter(|plan| plan.entity.is_none())
        .for_each(|plan| records.learn(plan.tool, &plan.parameters, kinds));
    records.finish(kinds);
    plans.iter().for_each(|plan| records.add_states(plan.tool, kinds));
    for plan in plans {
        if let Some(entity) = plan.entity {
            let shown =
                || records.entities[entity].columns.iter().filter(|(_, column)| column.shown && !column.typed.list);
            plan.gives = shown().filter_map(|(_, column)| Some(column.typed.key?.0)).collect();
            plan.shows = shown().map(|(name, _)| name.clone()).collect();
        } else {
            results::draw_near_records(&mut plan.parameters, &records, kinds);
            plan.outcome = results::of(plan.tool, &plan.parameters, &records, kinds);
            (plan.gives, plan.shows) = (plan.outcome.gives.clone(), plan.outcome.returns.keys().cloned().collect());
        }
        plan.gives.dedup();
    }
    records
}
