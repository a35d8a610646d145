//! Finds the rules that dialogues would not put to the test both ways.

use typed_index_collections::{TiVec, ti_vec};

use crate::base::error::Error;
use crate::base::text::Source;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::{Demand, Mix, Rule, RuleId};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::Split;
use crate::engine::world::Domain;

/// The most dialogues that are generated for one rule, where each aims at it, and where errands only come across it.
const DIALOGUES: [u64; 2] = [24, 120];

pub fn faults(domain: &Domain, file: &Source) -> Vec<Error> {
    let (pack, mut faults) = (&domain.pack, Vec::new());
    let Some(locale) = pack.locales.first() else { return faults };
    // Per rule, whether it has been seen to bind, and to let a request be.
    let mut seen: TiVec<RuleId, [bool; 2]> = ti_vec![[false; 2]; pack.policy.rules.len()];
    let most = DIALOGUES[usize::from(!pack.errands.all.is_empty())];
    for (at, rule) in pack.policy.rules.iter_enumerated() {
        let is_about = |mix: &&Mix| {
            !mix.errands.is_empty()
                || rule.tools.is_empty()
                || rule.tools.iter().any(|own| mix.intents.contains(&own.tool))
        };
        let mixes: Vec<String> = pack.mixes.iter().filter(is_about).map(|mix| mix.name.to_string()).collect();
        let weights = &Weights { rules: [(rule.name.to_string(), 20.0)].into(), ..Weights::default() };
        let holdouts = Holdouts { shapes: false, ..Holdouts::default() };
        let request =
            Request { locale: &locale.name, mixes: &mixes, settings: &Settings::default(), weights, holdouts };
        // What keeps the pack from generating at all is reported by the trial.
        let Ok(generator) = Generator::new(domain, &request) else { return faults };
        let (mut worker, mut index, mut failures) = (generator.worker(), 0, 0);
        while seen[at] != [true; 2] && index < most && failures < 3 && !mixes.is_empty() {
            let dialogue = worker.dialogue(Split::Train, index);
            failures += usize::from(dialogue.is_err());
            for decision in dialogue.iter().flat_map(|dialogue| &dialogue.turns).flat_map(|turn| &turn.rules) {
                pack.policy
                    .rule(&decision.name)
                    .into_iter()
                    .for_each(|rule| seen[rule][usize::from(decision.allows)] = true);
            }
            index += 1;
        }
        faults.extend(complaint(rule, seen[at], index).map(|error| error.at(file.locate(&["rule", &rule.name]))));
    }
    faults
}

fn complaint(rule: &Rule, [binds, allows]: [bool; 2], tried: u64) -> Option<Error> {
    let (what, cure) = match (&rule.demand, binds, allows) {
        (_, true, true) => return None,
        _ if tried == 0 => ("can never apply: no mix has its tool among its `intents`", "add the tool to a mix"),
        (_, false, false) => ("never applies", "loosen its `when`, or draw more records that meet it"),
        (Demand::After { .. }, true, false) => {
            ("has no twin: its step has never been made beforehand", "add a mix that has the step before the tool")
        }
        (Demand::After { .. }, false, true) => {
            ("has no twin: its step has always been made beforehand", "add a mix that has the tool without the step")
        }
        (Demand::Amount(_), true, false) => ("has no twin: it has a part in every amount", "give it a `when`"),
        (Demand::Amount(_), false, true) => {
            ("never changes the amount", "loosen its `when`, or draw more records that meet it")
        }
        (Demand::HandOver, true, false) => {
            ("has no twin: no user presses, or asks in vain", "give the locale some `beyond` phrases")
        }
        (Demand::HandOver, false, true) => ("has no twin: no user asks for a person", "add its tool to a mix"),
        (_, true, false) => {
            ("never holds, so it forbids every request", "loosen it, or draw more records that keep it")
        }
        (_, false, true) => (
            "has no twin: it is never the one rule that forbids a request",
            "draw records and arguments that break it, and see that the tool's `requires` and `fits` let them through",
        ),
    };
    let tried = if tried == 0 { String::new() } else { format!(", in {tried} dialogues") };
    Some(Error::new(format!("the rule `{}` {what}{tried}", rule.name)).cure(cure))
}
