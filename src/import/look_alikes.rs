//! Tools that a request might mistake for one another, and what keeps a turn fair among them.

use rustc_hash::FxHashMap;

use super::Plan;
use super::lexicon::Deed;

/// How many others each tool is compared with, which keeps the work linear.
const NEIGHBOURS: usize = 12;
/// How many look-alikes a mix offers for each of its tools.
const SHOWN: usize = 2;

/// The tools that share a key with another, in groups and in order.
pub fn groups<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<Vec<usize>> {
    let mut groups: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    keys.enumerate().for_each(|(at, key)| groups.entry(key).or_default().push(at));
    let mut groups: Vec<Vec<usize>> = groups.into_values().filter(|group| group.len() > 1).collect();
    groups.sort();
    groups
}

fn pairs(group: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    let others =
        move |place: usize| (1..group.len().min(NEIGHBOURS + 1)).map(move |step| group[(place + step) % group.len()]);
    group.iter().enumerate().flat_map(move |(place, own)| others(place).map(move |other| (*own, other)))
}

/// What a request for a tool comes down to, without its values. One that nobody asks for is like no other.
fn said(plan: &Plan) -> String {
    match plan.asks.last() {
        Some(phrase) if plan.tool.asked.is_empty() && phrase.is_ascii() => plan.request.plain(),
        Some(phrase) => phrase.clone(),
        None => plan.tool.name().to_owned(),
    }
}

pub fn mark(plans: &mut [Plan]) {
    let doing = plans.iter().map(|plan| {
        let purpose = &plan.tool.purpose;
        match purpose.deed {
            Deed::Login | Deed::Logout => (purpose.deed, "", ""),
            Deed::List | Deed::Get => (Deed::Get, "", purpose.noun()),
            Deed::Create | Deed::Update | Deed::Delete => (purpose.deed, "", purpose.noun()),
            deed => (deed, purpose.verb.as_str(), purpose.noun()),
        }
    });
    let (doing, worded) = (groups(doing), groups(plans.iter().map(said)));
    for (own, other) in worded.iter().flat_map(|group| pairs(group)) {
        let takes_all = |from: &Plan, to: &Plan| {
            let mut spoken = from.parameters.iter().filter(|known| known.is_certain());
            spoken
                .all(|known| to.parameters.iter().any(|theirs| theirs.name() == known.name() && theirs.ty == known.ty))
        };
        let needs_no_more = plans[other]
            .parameters
            .iter()
            .filter(|theirs| theirs.member.required)
            .all(|theirs| plans[own].parameters.iter().any(|known| known.name() == theirs.name()));
        if takes_all(&plans[own], &plans[other]) && needs_no_more {
            plans[own].stand_ins.push(other);
        }
    }
    for (own, other) in doing.iter().chain(&worded).flat_map(|group| pairs(group)) {
        // Without a value that the other tool does not need, the request might be for the other tool.
        let needed: Vec<String> = plans[other]
            .parameters
            .iter()
            .filter(|known| known.member.required)
            .map(|known| known.name().to_owned())
            .collect();
        for parameter in &mut plans[own].parameters {
            if parameter.member.required && parameter.is_spoken() && !needed.iter().any(|name| name == parameter.name())
            {
                parameter.entry.set("said", true);
            }
        }
        let plan = &mut plans[own];
        if plan.similar.len() < SHOWN && !plan.similar.contains(&other) {
            plan.similar.push(other);
        }
    }
}
