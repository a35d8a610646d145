//! Puts tools together into tasks, each tool in at least one. A task is one errand: a record is found, looked at and
//! acted on, or it is made and then added to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::{Deed, LEXICON};
use super::parameters::Parameter;
use super::read::Task;
use super::results::Fact;
use super::{Plan, english};

/// The most tools in a chain.
const SIZE: usize = 3;
/// A small catalog gets a mix for each of its links, up to this many.
const LINK_MIXES: usize = 30;
/// So many usual orders become mixes, or one for every two tools.
const RECORDED: usize = 12;
/// One mix in so many starts with a login, and one in so many ends with a logout.
const LOGIN_EVERY: usize = 4;
/// Among how many tools the one is sought that has most in common with another.
const PARTNERS: usize = 200;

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
    /// By source, the tools with something to vary, or with an id to give.
    varied: FxHashMap<usize, Vec<usize>>,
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

/// Whether a person who has asked for one tool would go on to the other, with the same end in mind.
fn leads_to(first: &Plan, next: &Plan) -> bool {
    let (from, to, outcome) = (&first.tool.purpose, &next.tool.purpose, &first.outcome);
    let is_passed = |key: usize| outcome.gives.contains(&key);
    let is_own = |key: usize| outcome.role.entity() == Some(key);
    let is_kept = |key: usize| first.takes().any(|own| own == key) && (is_own(key) || from.noun() == to.noun());
    let is_given =
        |known: &Parameter| first.parameters.iter().any(|own| own.is_certain() && own.name() == known.name());
    let undoes = ends(next)
        || to.deed == Deed::Update
            && next.parameters.iter().any(|known| known.is_certain() && known.key().is_none() && is_given(known));
    // A bare number is no ground to act on.
    let is_blind = first.is_search() && matches!(&outcome.news[..], [only] if only.label.ends_with("ID"));
    let follows = |key: usize| match (from.writes, to.writes) {
        // Nobody makes a record only to be rid of it, or to give it other values at once.
        (true, _) => outcome.made.is_some() && is_passed(key) && to.writes && !undoes && next.takes().count() == 1,
        (false, false) => is_passed(key),
        // What a record merely names is not what the user has come about.
        (false, true) => is_passed(key) && !is_blind && (is_own(key) || outcome.subject.is_none()) || is_kept(key),
    };
    next.takes().any(follows) && go_together(first, next)
}

/// The words of what a tool is about.
fn topics(plan: &Plan) -> FxHashSet<String> {
    let purpose = &plan.tool.purpose;
    let told = plan.outcome.news.iter().flat_map(|fact| english::words(&fact.label));
    let own = purpose.named.iter().skip(1).chain(purpose.described.iter().flat_map(|words| &words[1..])).cloned();
    let words = own.chain(told).filter(|word| word.len() > 3).map(|word| english::singular(&word.to_lowercase()));
    words.filter(|word| !LEXICON.labels.generic.matches(word)).collect()
}

pub fn of(plans: &[Plan], tasks: &[Task], sources: &[String]) -> Vec<Mix> {
    let (givers, takers, varied, openers, closers, mixes) = Default::default();
    let mut mixer = Mixer { plans, covered: vec![false; plans.len()], givers, takers, varied, openers, closers, mixes };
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
                mixer
                    .varied
                    .entry(source)
                    .or_default()
                    .extend((plan.varies() || !plan.outcome.gives.is_empty()).then_some(at));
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
            let intents = mixer.chain(vec![tool]);
            mixer.add(intents, Vec::new(), group(tool), "");
        }
    }
    for (giver, taker) in mixer.spare_links() {
        let intents = mixer.go_on(vec![giver, taker]);
        if !mixer.has(&intents) {
            mixer.add(intents, Vec::new(), group(giver), "");
        }
    }
    for tool in 0..plans.len() {
        if !mixer.covered[tool] {
            mixer.add(vec![tool], Vec::new(), group(tool), "");
        }
    }
    mixer.mixes
}

impl Mixer<'_> {
    /// Whether a tool adds something to a chain.
    fn suits(plans: &[Plan], chain: &[usize], tool: usize) -> bool {
        chain.iter().all(|own| go_together(&plans[*own], &plans[tool]) && !plans[*own].stand_ins.contains(&tool))
    }

    /// Some tools, after those that lead to them and before those that they lead to.
    fn chain(&mut self, mut chain: Vec<usize>) -> Vec<usize> {
        let plans = self.plans;
        while chain.len() < SIZE {
            let (first, covered) = (&plans[chain[0]], &self.covered);
            let suits = |tool: usize| leads_to(&plans[tool], first) && Self::suits(plans, &chain, tool);
            let giver = first.takes().find_map(|key| self.givers.get_mut(&key)?.take(covered, suits));
            let reader = || first.takes().find_map(|key| self.takers.get_mut(&key)?.take(covered, suits));
            let Some(earlier) = giver.or_else(reader) else { break };
            chain.insert(0, earlier);

            if plans[earlier].tool.purpose.writes {
                break;
            }
        }
        self.go_on(chain)
    }

    fn go_on(&mut self, mut chain: Vec<usize>) -> Vec<usize> {
        let plans = self.plans;
        while chain.len() < SIZE {
            let (last, covered) = (&plans[chain[chain.len() - 1]], &self.covered);
            // What has been found and acted on is done with.
            if last.tool.purpose.writes && chain.len() > 1 {
                break;
            }
            let suits = |tool: usize| leads_to(last, &plans[tool]) && Self::suits(plans, &chain, tool);
            let mut keys = last.outcome.gives.iter().copied().chain(last.takes());
            let Some(next) = keys.find_map(|key| self.takers.get_mut(&key)?.take(covered, suits)) else { break };
            chain.push(next);
        }
        chain
    }

    fn has(&self, intents: &[usize]) -> bool {
        self.mixes.iter().any(|mix| mix.intents.windows(intents.len()).any(|run| run == intents))
    }

    /// Whether a run of calls is a new task that a user could ask for. An agent's own checks are none.
    fn is_worth_adding(&self, intents: &[usize]) -> bool {
        intents.windows(2).all(|pair| leads_to(&self.plans[pair[0]], &self.plans[pair[1]])) && !self.has(intents)
    }

    /// The errand that has most in common with a tool, such as the withdrawal for which a balance is checked.
    fn errand_for(&mut self, tool: usize) -> Option<Vec<usize>> {
        let (plans, own) = (self.plans, topics(&self.plans[tool]));
        let others = self.varied.get(&plans[tool].tool.definition.source)?;
        let near = others.iter().skip(others.partition_point(|other| *other < tool.saturating_sub(PARTNERS / 2)));
        let is_apart = |other: &usize| {
            let is_anothers = plans[tool].tool.purpose.deed == Deed::Login && plans[*other].outcome.narrowed.is_own;
            // A list is an errand of its own, unless another is about the same.
            let is_unrelated = plans[tool].is_search() && topics(&plans[*other]).is_disjoint(&own);
            !(is_anothers || is_unrelated || plans[tool].similar.contains(other)) && Self::suits(plans, &[tool], *other)
        };
        let others = near.take(PARTNERS).copied().filter(is_apart);
        let partner = others.max_by_key(|other| {
            let plan = &plans[*other];
            (
                plan.takes().count() == 0,
                topics(plan).intersection(&own).count(),
                plan.is_search(),
                !self.covered[*other],
            )
        })?;
        let mut errand = self.go_on(vec![partner]);
        errand.retain(|other| Self::suits(plans, &[tool], *other));
        Some(errand)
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
                && leads_to(&plans[link.0], &plans[link.1])
        });
        spare.take(LINK_MIXES.saturating_sub(self.mixes.len())).collect()
    }

    fn add(&mut self, mut intents: Vec<usize>, mut similar: Vec<usize>, group: &str, note: &'static str) {
        let (plans, source) = (self.plans, self.plans[intents[0]].tool.definition.source);
        // With nothing to vary, all of its dialogues would be the same.
        if intents.iter().all(|tool| plans[*tool].is_frame() || !plans[*tool].varies()) {
            let errand = self.errand_for(intents[intents.len() - 1]).unwrap_or_default();
            intents.extend(errand);
        }
        let (number, covered) = (self.mixes.len(), &self.covered);
        let has = |deeds: &[Deed]| intents.iter().any(|tool| deeds.contains(&plans[*tool].tool.purpose.deed));
        // What a search keeps to, such as the user's own tickets, may not be of whoever would log in.
        let is_kept_to = plans[intents[0]].outcome.narrowed.is_own;
        // Nobody asks where they are, or whether they are logged in, right after seeing to that.
        let is_a_check = !plans[intents[0]].varies() && !plans[intents[0]].is_search();
        let opened = has(&[Deed::Login, Deed::Prepare]) || is_kept_to || is_a_check;
        let closed = has(&[Deed::Logout]);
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
