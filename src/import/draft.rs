//! Works out a pack from a catalog and its evidence, stage by stage.

use rustc_hash::FxHashSet;

use super::evidence::calls::Log;
use super::files::Contents;
use super::keys::Keys;
use super::kinds::Kinds;
use super::lexicon::{LEXICON, Language};
use super::notes::questions::Question;
use super::notes::{self, Notes, Section};
use super::parameters::{self, Parameter};
use super::read::{Catalog, Definition, Task};
use super::records::layout;
use super::request::{Habits, Request};
use super::stock::Stock;
use super::{Plan, Skipped, Tool, arguments, hints, korean, links, look_alikes, mixes, phrases, purpose, results};
use crate::base::error::{Error, Result};
use crate::engine::pack::identifier;

/// The most ids that a user has at hand, of those that no tool shows.
const UNSEEN_IDS: usize = 2;

/// `finish` gets the pack's contents, and the tools that are left out.
pub fn of<T>(
    Catalog { sources, tools, mut tasks, mut skipped, .. }: Catalog,
    log: &Log,
    notes: &Notes,
    language: &'static Language,
    name: &str,
    finish: impl FnOnce(Contents, Vec<Skipped>) -> Result<T>,
) -> Result<T> {
    let tools = informed(tools, log, notes);
    tasks.splice(0..0, noted_tasks(notes, &tools));
    let usual = log.orders().into_iter().map(|order| order.iter().map(|tool| tools[*tool].name().to_owned()).collect());
    tasks.extend(usual.map(|targets| Task { targets, is_recorded: true, ..Task::default() }));
    let (keys, stock) = (Keys::discover(&tools), Stock::new(language, &log.seen));
    let mut kinds = Kinds::new(&keys, &stock, notes, &tools, &sources);
    let (mut kept, mut parameters) = (Vec::new(), Vec::new());
    for tool in &tools {
        match parameters::of(tool, &mut kinds) {
            Ok(own) => {
                kept.push(tool);
                parameters.push(own);
            }
            Err(name) => skipped.push(Skipped {
                tool: tool.name().into(),
                why: format!("in code, `{name}` is the name of another parameter too"),
            }),
        }
    }
    if let (true, Some(Skipped { tool, why })) = (kept.is_empty(), skipped.first()) {
        return Err(Error::new(format!("no tool can be used. The first is `{tool}`: {why}")));
    }
    let listed = kept.iter().filter(|tool| layout::listed(tool).is_some());
    let given = listed.filter_map(|tool| keys.of_noun(tool.definition.source, tool.purpose.noun())).collect();
    let context = parameters::share_scopes(&kept, &mut parameters, &given, &kinds);
    if !language.is_english() {
        let unnamed =
            parameters.iter_mut().flatten().filter(|known| known.key().is_none() && korean::label_of(known).is_none());
        unnamed.for_each(Parameter::silence);
    }
    let mut plans = word_requests(&kept, parameters, &kinds);
    let records = results::settle(&mut plans, &mut kinds);
    let shown: FxHashSet<usize> = plans.iter().flat_map(|plan| plan.outcome.gives.iter().copied()).collect();
    for plan in &mut plans {
        word(plan, &shown, &kinds);
    }
    look_alikes::mark(&mut plans);
    let mixes = mixes::of(&plans, &tasks, &sources);
    finish(
        Contents {
            name,
            sources: &sources,
            context: &context,
            kinds: &kinds,
            records: &records,
            plans: &plans,
            mixes,
            rules: notes.section(Section::Rules).collect(),
        },
        skipped,
    )
}

/// Each tool with all that is known of its values and of what it does.
fn informed(mut definitions: Vec<Definition>, log: &Log, notes: &Notes) -> Vec<Tool> {
    log.inform(&mut definitions);
    notes::inform_results(notes, &mut definitions);
    for definition in &mut definitions {
        hints::apply(&mut definition.input);
        definition.output.iter_mut().for_each(hints::apply);
    }
    let purposes = purpose::of_all(&definitions, notes);
    let tool = |(mut definition, purpose): (Definition, purpose::Purpose)| {
        arguments::flatten(&mut definition.input, purpose.noun());
        let is_named = |slot: &str| definition.input.members.iter().any(|member| identifier(&member.name) == slot);
        let has_slot =
            |slot: &str| slot == "details" || is_named(slot) || slot.strip_prefix("on_").is_some_and(is_named);
        let asked = notes.find(Section::Ask, [&definition.original.name]).and_then(|note| note.phrases(has_slot));
        Tool { definition, purpose, asked: asked.unwrap_or_default() }
    };
    let mut tools: Vec<Tool> = definitions.into_iter().zip(purposes).map(tool).collect();
    notes::inform_values(notes, &mut tools);
    let mut flows = notes::flows(notes, &tools);
    flows.extend(log.flows());
    links::apply(&flows, &mut tools);
    tools
}

fn noted_tasks(notes: &Notes, tools: &[Tool]) -> Vec<Task> {
    let task = |note: &notes::Note| {
        let targets: Vec<String> =
            note.value.as_array()?.iter().filter_map(|name| Some(name.as_str()?.to_owned())).collect();
        match targets.iter().find(|name| tools.iter().all(|tool| tool.name() != *name)) {
            Some(unknown) => note.object(format!("the catalog has no tool `{unknown}`")),
            None => return Some(Task { name: note.key.clone(), targets, ..Task::default() }),
        }
        None
    };
    notes.section(Section::Tasks).filter_map(task).collect()
}

/// Two tools whose descriptions give the same phrase are worded after their names, if those differ.
fn word_requests<'t>(tools: &[&'t Tool], parameters: Vec<Vec<Parameter<'t>>>, kinds: &Kinds) -> Vec<Plan<'t>> {
    let habits = Habits::of(tools);
    let plan = |(&tool, mut parameters): (&&'t Tool, Vec<Parameter<'t>>)| {
        // A phrase that goes unused has no say in which parameters users state.
        let is_used = tool.asked.is_empty() && kinds.stock.language.is_english();
        let request = Request::new(tool, if is_used { &mut parameters } else { &mut [] }, kinds, &habits, false);
        let (asks, answers, outcome, needs, similar, stand_ins) = Default::default();
        let parents = parameters::parents(tool, &parameters, kinds);
        let aim = kinds.stock.language.is_english().then(|| Request::purpose(tool, kinds, &habits)).flatten();
        Plan { tool, parameters, request, aim, asks, answers, outcome, needs, parents, similar, stand_ins }
    };
    let mut plans: Vec<Plan> = tools.iter().zip(parameters).map(plan).collect();
    for group in look_alikes::groups(plans.iter().map(|plan| (plan.tool.definition.source, plan.request.plain()))) {
        let mut names: Vec<&[String]> = group.iter().map(|tool| tools[*tool].purpose.named.as_slice()).collect();
        names.dedup_by_key(|words| &words[1..]);
        for tool in group
            .into_iter()
            .filter(|tool| names.len() > 1 && tools[*tool].asked.is_empty() && kinds.stock.language.is_english())
        {
            plans[tool].request = Request::new(tools[tool], &mut plans[tool].parameters, kinds, &habits, true);
        }
    }
    plans
}

/// Whether a request in the catalog's own words would be a call read aloud. `shown` has the records whose ids some
/// result gives.
fn is_unreal(plan: &Plan, shown: &FxHashSet<usize>) -> bool {
    let certain = || plan.parameters.iter().filter(|known| known.is_certain() && known.is_spoken());
    let unseen = certain().filter_map(Parameter::key).filter(|key| !shown.contains(key));
    let lacks_input = match plan.tool.purpose.verb.as_str() {
        "upload" => !certain().any(|known| LEXICON.labels.payload.matches(&known.label)),
        // Its input is another tool's list, which nobody types.
        "filter" => certain().any(|known| known.typed.list && known.key().is_some()),
        _ => false,
    };
    lacks_input || unseen.count() > UNSEEN_IDS || plan.request.is_technical()
}

/// Gives a tool its phrases in the pack's language, and says which notes it lacks.
fn word(plan: &mut Plan, shown: &FxHashSet<usize>, kinds: &Kinds) {
    let (tool, is_english) = (plan.tool, kinds.stock.language.is_english());
    plan.needs = parameters::complete(tool, &mut plan.parameters);
    parameters::silence_settings(tool, &mut plan.parameters);
    plan.asks = match is_english {
        _ if !tool.asked.is_empty() => tool.asked.clone(),
        true if plan.request.from_name && !tool.purpose.is_sayable => Vec::new(),
        true => plan.request.alternatives(),
        false => korean::request(plan, kinds),
    };
    let lacks_phrase = plan.asks.is_empty() || tool.asked.is_empty() && is_unreal(plan, shown);
    plan.needs.extend(lacks_phrase.then(|| Question::of_tool(Section::Ask, tool)));
    if is_english {
        phrases::word_parameters(tool, &mut plan.parameters, kinds);
    } else {
        let is_search = plan.is_search();
        plan.aim = korean::purpose(plan, kinds);
        korean::word_parameters(&mut plan.parameters, is_search, kinds);
        let unnamed =
            plan.parameters.iter().filter(|known| known.is_spoken() && !known.words.keys.contains_key("after"));
        plan.needs.extend(unnamed.map(|known| Question { section: Section::Names, ..Question::of_value(tool, known) }));
    }
    let has_slot = |slot: &str| {
        plan.outcome.shows.iter().any(|name| name == slot)
            || plan.parameters.iter().any(|known| identifier(known.name()) == slot)
    };
    let noted = kinds.notes.find(Section::Done, [tool.name()]);
    noted
        .filter(|_| plan.is_search())
        .into_iter()
        .for_each(|note| note.object("the assistant answers a search with its rows"));
    let noted = noted.and_then(|note| note.phrases(has_slot));
    // "I've looked that up" answers nobody.
    let is_question = !tool.purpose.writes && !plan.is_search() && !plan.is_frame();
    let is_unanswered = is_question && noted.is_none() && phrases::told(&plan.outcome, kinds).is_empty();
    // Nor does a list of rows that have neither an id nor a name.
    let is_telling = |fact: &results::Fact| {
        tool.definition.output.is_some() || fact.typed.key.is_some() || LEXICON.labels.name.matches(&fact.label)
    };
    let is_blank = plan.is_search() && !plan.outcome.news.iter().any(is_telling);
    let has_no_result = (is_unanswered || is_blank) && !["export", "download"].contains(&tool.purpose.verb.as_str());
    plan.needs.extend(has_no_result.then(|| Question::of_tool(Section::Results, tool)));
    plan.answers =
        noted.unwrap_or_else(|| if is_english { phrases::done(plan, kinds) } else { korean::done(plan, kinds) });
}
