//! Puts tools together into tasks: each tool in at least one, and where it can, after a tool that gives it an id.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::Deed;
use super::parameters::Parameter;
use super::read::Task;
use super::results::Fact;
use super::{Plan, english};

/// How many tools a mix has, a login and a logout aside.
const SIZE: usize = 3;
/// A small catalog gets a mix for each of its links, up to this many.
const LINK_MIXES: usize = 30;
/// So many usual orders become mixes, or one for every two tools.
const RECORDED: usize = 12;
/// One mix in so many starts with a login, and one in so many ends with a logout.
const LOGIN_EVERY: usize = 4;

#[derive(Default)]
pub struct Mix {
    pub intents: Vec<usize>,
    pub similar: Vec<usize>,
    pub decoys: Vec<usize>,
    /// What a note calls it.
    pub name: String,
    pub group: String,
    pub note: &'static str,
}

/// Tools that are handed out in turn, so that no list is searched twice.
#[derive(Default)]
struct Rota {
    tools: Vec<usize>,
    next: usize,
}

impl Rota {
    /// The next that `suits`, and one that no mix has yet if that is near.
    fn take(&mut self, covered: &[bool], suits: impl Fn(usize) -> bool) -> Option<usize> {
        let places = || {
            (0..self.tools.len().min(24))
                .map(|step| (self.next + step) % self.tools.len())
                .filter(|at| suits(self.tools[*at]))
        };
        let place = places().find(|at| !covered[self.tools[*at]]).or_else(|| places().next())?;
        self.next = place + 1;
        Some(self.tools[place])
    }
}

struct Mixer<'m> {
    plans: &'m [Plan<'m>],
    covered: Vec<bool>,
    givers: FxHashMap<usize, Rota>,
    takers: FxHashMap<usize, Rota>,
    /// The tools with something to vary, by source and noun, and by source alone under the empty noun.
    fillers: FxHashMap<(usize, &'m str), Rota>,
    /// By source, the tools that give an id.
    leaders: FxHashMap<usize, Rota>,
    openers: FxHashMap<usize, Rota>,
    closers: FxHashMap<usize, Rota>,
    mixes: Vec<Mix>,
}

/// Whether a person would pass an id from one tool's result to the other.
fn is_link(giver: &Plan, taker: &Plan) -> bool {
    let (from, to) = (&giver.tool.purpose, &taker.tool.purpose);
    let is_list = |fact: &Fact| fact.typed.list && taker.outcome.news.len() > 1;
    let repeats = to.deed == Deed::Get
        && !taker.is_search()
        && !taker.outcome.news.is_empty()
        && taker.outcome.news.iter().all(|fact| giver.outcome.shows.contains(&fact.name) || is_list(fact));
    // Nobody asks what they have just said.
    let reads_new = giver.outcome.made.is_some() && !to.writes;
    // An order names its pet, but is no reason to delete it.
    let is_foreign = from.noun() != to.noun() && !giver.is_search() && giver.outcome.made.is_none()
        || giver.outcome.gives.len() > 1 && from.noun() != to.noun();
    let alters = matches!(to.deed, Deed::Update | Deed::Finish | Deed::Delete);
    let suits_place = match (place(taker), to.deed) {
        (Some(place), Deed::Delete) => place == from.noun() || taker.takes().count() > 1,
        (Some(place), _) => place != from.noun() || taker.takes().count() > 1,
        (None, _) => true,
    };
    // A message's id and its channel come together, and a gist comment's id means nothing among the comments on issues.
    let lacks_parent = taker.parents.iter().any(|(parent, child)| match giver.outcome.gives.contains(parent) {
        true => !giver.outcome.gives.contains(child),
        false => giver.outcome.gives.contains(child) && !giver.takes().any(|own| own == *parent),
    });
    let is_apart =
        family(giver).zip(family(taker)).is_some_and(|(own, other)| own != other) && from.noun() == to.noun();
    // What is found under some path may not be where a tool that takes no path looks.
    let is_path = |known: &Parameter| known.label == "path" && known.has("scope");
    let is_away = giver.parameters.iter().any(is_path) && taker.parameters.iter().all(|known| known.label != "path");
    let is_unreal = is_away || lacks_parent || is_apart || is_foreign && alters;
    suits_place && !(std::ptr::eq(giver, taker) || repeats || reads_new || is_unreal)
}

/// What stands before a tool's noun in its path: `gists` in `/gists/{id}/comments`.
fn family<'p>(plan: &'p Plan) -> Option<&'p str> {
    let parts: Vec<&str> =
        plan.tool.definition.route.as_ref()?.1.split('/').filter(|part| !part.starts_with('{')).collect();
    let at = parts.iter().rposition(|part| english::singular(part) == plan.tool.purpose.noun())?;
    parts[..at].last().copied().filter(|part| !part.is_empty() && *part != "search")
}

/// The list that a tool such as `add_to_watchlist` changes.
fn place<'p>(plan: &'p Plan) -> Option<&'p str> {
    let purpose = &plan.tool.purpose;
    purpose.named.last().filter(|_| purpose.elsewhere && purpose.writes).map(String::as_str)
}

fn ends(plan: &Plan) -> bool {
    plan.outcome.ends || matches!(plan.tool.purpose.deed, Deed::Delete | Deed::Finish)
}

/// Whether one dialogue may ask for both. The generator passes ids wherever their kinds allow.
fn go_together(one: &Plan, other: &Plan) -> bool {
    let suits = |giver: &Plan, taker: &Plan| {
        let feeds =
            taker.parameters.iter().filter_map(|known| known.key()).any(|key| giver.outcome.gives.contains(&key));
        // Which of several records a tool picks is made up, and reading one might show that.
        let mut picked = giver.parameters.iter().filter(|known| !known.takes_one()).filter_map(|known| known.key());
        let exposes = !taker.tool.purpose.writes && picked.any(|key| taker.takes().any(|own| own == key));
        (!feeds || is_link(giver, taker)) && !exposes
    };
    let share_a_record = one.takes().any(|key| other.takes().any(|own| own == key));
    let end_alike = ends(one) && ends(other) && share_a_record;
    // Two made-up answers about one record would contradict each other.
    let reads = |plan: &Plan| !plan.outcome.news.is_empty() && !plan.tool.purpose.writes;

    let clash = reads(one) && reads(other) && share_a_record && (one.outcome.improvises || other.outcome.improvises);
    !std::ptr::eq(one, other) && suits(one, other) && suits(other, one) && !end_alike && !clash
}

pub fn of(plans: &[Plan], tasks: &[Task], sources: &[String]) -> Vec<Mix> {
    let (givers, takers, fillers, leaders, openers, closers, mixes) = Default::default();
    let mut mixer =
        Mixer { plans, covered: vec![false; plans.len()], givers, takers, fillers, leaders, openers, closers, mixes };
    for (at, plan) in plans.iter().enumerate() {
        let (source, purpose) = (plan.tool.definition.source, &plan.tool.purpose);
        mixer.covered[at] = !plan.is_asked();
        match purpose.deed {
            _ if !plan.is_asked() => {}
            Deed::Login | Deed::Prepare => mixer.openers.entry(source).or_default().tools.push(at),
            Deed::Logout => mixer.closers.entry(source).or_default().tools.push(at),
            _ => {
                plan.outcome.gives.iter().for_each(|key| mixer.givers.entry(*key).or_default().tools.push(at));
                plan.takes().for_each(|key| mixer.takers.entry(key).or_default().tools.push(at));
                mixer.leaders.entry(source).or_default().tools.extend((!plan.outcome.gives.is_empty()).then_some(at));
                for noun in [purpose.noun(), ""].into_iter().filter(|_| plan.varies()) {
                    mixer.fillers.entry((source, noun)).or_default().tools.push(at);
                }
            }
        }
    }
    let by_name: FxHashMap<&str, usize> = plans.iter().enumerate().map(|(at, plan)| (plan.tool.name(), at)).collect();
    let mut recorded = 0;
    for task in tasks {
        let known =
            |names: &[String]| names.iter().filter_map(|name| by_name.get(name.as_str()).copied()).collect::<Vec<_>>();
        let mut intents = known(&task.targets);
        intents.retain(|tool| (!plans[*tool].is_frame() || !task.name.is_empty()) && plans[*tool].is_asked());
        let note = match task.is_recorded {
            true if recorded >= RECORDED.max(plans.len() / 2)
                || intents.len() < 2
                || !mixer.is_worth_adding(&intents) =>
            {
                continue;
            }
            true => "a usual order in the recorded calls",
            false if task.name.is_empty() => "a task of the catalog",
            false => "from notes.toml",
        };
        recorded += usize::from(task.is_recorded);
        if !intents.is_empty() {
            mixer.add(intents, known(&task.others), &task.group, note);
            mixer.mixes.last_mut().into_iter().for_each(|mix| mix.name.clone_from(&task.name));
        }
    }
    let group = |tool: usize| if sources.len() > 1 { sources[plans[tool].tool.definition.source].as_str() } else { "" };
    for (tool, plan) in plans.iter().enumerate() {
        if !mixer.covered[tool] && !plan.is_frame() {
            let intents = mixer.chain(tool);
            mixer.add(intents, Vec::new(), group(tool), "");
        }
    }
    for (giver, taker) in mixer.spare_links() {
        mixer.add(vec![giver, taker], Vec::new(), group(giver), "");
    }
    for tool in 0..plans.len() {
        if !mixer.covered[tool] {
            mixer.add(vec![tool], Vec::new(), group(tool), "");
        }
    }
    mixer.mixes
}

impl Mixer<'_> {
    /// A tool, after one that feeds it or before one that it feeds.
    fn chain(&mut self, tool: usize) -> Vec<usize> {
        let (plans, covered) = (self.plans, &self.covered);
        let giver = plans[tool]
            .takes()
            .find_map(|key| self.givers.get_mut(&key)?.take(covered, |giver| go_together(&plans[giver], &plans[tool])));
        let taker = || {
            plans[tool].outcome.gives.iter().find_map(|key| {
                self.takers.get_mut(key)?.take(covered, |taker| go_together(&plans[tool], &plans[taker]))
            })
        };
        giver
            .map(|giver| vec![giver, tool])
            .or_else({
                let mut taker = taker;
                move || Some(vec![tool, taker()?])
            })
            .unwrap_or_else(|| vec![tool])
    }

    /// Whether a run of calls is a new task that a user could ask for. An agent's own checks after a write are none.
    fn is_worth_adding(&self, intents: &[usize]) -> bool {
        let plans = self.plans;
        let follows = |pair: &[usize]| {
            !plans[pair[0]].tool.purpose.writes || plans[pair[1]].tool.purpose.writes && !ends(&plans[pair[0]])
        };
        let is_known = self.mixes.iter().any(|mix| mix.intents.windows(intents.len()).any(|run| run == intents));
        intents.windows(2).all(follows) && !is_known
    }

    fn spare_links(&self) -> Vec<(usize, usize)> {
        let plans = self.plans;
        let used: FxHashSet<(usize, usize)> =
            self.mixes.iter().flat_map(|mix| mix.intents.windows(2).map(|pair| (pair[0], pair[1]))).collect();
        let links = plans.iter().enumerate().flat_map(|(giver, plan)| {
            let takers = plan.outcome.gives.iter().filter_map(|key| self.takers.get(key)).flat_map(|rota| &rota.tools);
            takers.map(move |taker| (giver, *taker))
        });
        let spare = links.filter(|link| {
            plans[link.0].is_asked()
                && !plans[link.0].is_frame()
                && !used.contains(link)
                && go_together(&plans[link.0], &plans[link.1])
        });
        spare.take(LINK_MIXES.saturating_sub(self.mixes.len())).collect()
    }

    /// Fills a mix up with related tools, so that a long dialogue has enough to ask for.
    fn add(&mut self, mut intents: Vec<usize>, mut similar: Vec<usize>, group: &str, note: &'static str) {
        let plans = self.plans;
        let (source, noun) =
            (plans[intents[0]].tool.definition.source, plans[intents[intents.len() - 1]].tool.purpose.noun());
        let varying = |intents: &[usize]| intents.iter().filter(|tool| plans[**tool].varies()).count();
        while intents.len() < SIZE && note.is_empty() || varying(&intents) < 2 {
            intents.iter().for_each(|tool| self.covered[*tool] = true);
            let is_news = |tool: usize| {
                intents
                    .iter()
                    .all(|other| go_together(&plans[*other], &plans[tool]) && !plans[*other].stand_ins.contains(&tool))
            };
            let (covered, last) = (&self.covered, &plans[intents[intents.len() - 1]]);
            let mut keys = last.outcome.gives.iter().copied().chain(last.takes());
            let linked = keys.find_map(|key| self.takers.get_mut(&key)?.take(covered, is_news));
            let mut related = |noun| self.fillers.get_mut(&(source, noun))?.take(covered, is_news);
            // With nothing related left, a tool that gives an id leads on to another.
            let leader = || self.leaders.get_mut(&source).filter(|_| intents.len() == 1)?.take(covered, is_news);
            let Some(next) = linked.or_else(|| related(noun)).or_else(leader).or_else(|| related("")) else { break };
            // A record is used before it is closed or deleted.
            let is_after = |tool: &usize| {
                ends(&plans[*tool]) && plans[*tool].takes().any(|key| plans[next].takes().any(|own| own == key))
            };
            intents.insert(intents.iter().position(is_after).unwrap_or(intents.len()), next);
        }
        let (number, covered) = (self.mixes.len(), &self.covered);
        let has = |deeds: &[Deed]| intents.iter().any(|tool| deeds.contains(&plans[*tool].tool.purpose.deed));
        let (opened, closed) = (has(&[Deed::Login, Deed::Prepare]), has(&[Deed::Logout]));
        let opener = self
            .openers
            .get_mut(&source)
            .filter(|_| !opened && number % LOGIN_EVERY == 0)
            .and_then(|rota| rota.take(covered, |_| true));
        let closer = self
            .closers
            .get_mut(&source)
            .filter(|_| !closed && number % LOGIN_EVERY == 1)
            .and_then(|rota| rota.take(covered, |_| true));
        let mut intents: Vec<usize> = opener.into_iter().chain(intents).chain(closer).collect();
        intents.sort_by_key(|tool| plans[*tool].tool.purpose.deed == Deed::Logout);
        intents.iter().for_each(|tool| self.covered[*tool] = true);
        similar.extend(intents.iter().flat_map(|tool| &plans[*tool].similar));
        similar.sort_unstable();
        similar.dedup();
        similar.retain(|tool| !intents.contains(tool));
        self.mixes.push(Mix { intents, similar, group: group.to_owned(), note, ..Mix::default() });
    }
}
