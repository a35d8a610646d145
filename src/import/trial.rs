//! Generates from the pack before it is written, so that no guess can leave it unable to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Skipped;
use super::files::Contents;
use super::mixes::Mix;
use crate::base::error::{Error, Result};
use crate::engine::generate::holdout::SHORTEST_HELD_SHAPE;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::{PACK_FILE, Pack, violation};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::Split;
use crate::engine::world::Domain;

/// How many dialogues a split gets from a mix whose shapes are all held out.
const SAMPLES: usize = 4;

/// Drops the login and the logout from each mix that fails, and breaks up one that has neither. A tool that gives no
/// dialogue alone stays on offer as a decoy, and is returned.
pub fn mend(contents: &mut Contents, words: &str) -> Result<Vec<Skipped>> {
    let (mut unasked, mut decoys, mut sound, plans) = (Vec::new(), Vec::new(), Vec::new(), contents.plans);
    while !contents.mixes.is_empty() {
        let (faults, mut alone) = (faults(contents, words)?, indexmap::IndexSet::new());
        for (mix, fault) in std::mem::take(&mut contents.mixes).into_iter().zip(faults) {
            let (frames, main): (Vec<usize>, Vec<usize>) =
                mix.intents.iter().partition(|tool| plans[**tool].is_frame());
            match (fault, &mix.intents[..]) {
                (None, _) => sound.push(mix),
                (Some(fault), &[tool]) => {
                    let why = fault.message().rsplit("dialogue: ").next().unwrap_or_default().to_owned();
                    unasked.push(Skipped { tool: plans[tool].tool.name().into(), why });
                    decoys.push(tool);
                }
                (Some(_), _) if !frames.is_empty() && main.len() > 1 => {
                    alone.extend(frames);
                    contents.mixes.push(Mix { intents: main, ..mix });
                }
                (Some(_), tools) => alone.extend(tools.iter().copied()),
            }
        }
        let settled: FxHashSet<&usize> = sound.iter().flat_map(|mix| &mix.intents).chain(&decoys).collect();
        let mix = |tool: usize| Mix { intents: vec![tool], similar: plans[tool].similar.clone(), ..Mix::default() };
        contents.mixes.extend(alone.into_iter().filter(|tool| !settled.contains(tool)).map(mix));
    }
    contents.mixes = sound;
    decoys.extend((0..plans.len()).filter(|tool| !plans[*tool].is_asked()));
    let count = contents.mixes.len();
    for (place, decoy) in decoys.into_iter().enumerate().filter(|_| count > 0) {
        contents.mixes[place % count].decoys.push(decoy);
    }
    Ok(unasked)
}

fn load(contents: &Contents, words: &str) -> Result<Pack> {
    let files = [(contents.kinds.stock.language.file(), words.to_owned()), (PACK_FILE.to_owned(), contents.pack())];
    Pack::from_files(contents.name.to_owned(), files.map(|(name, text)| (name, text.into_bytes().into())).into())
}

/// Leaves out each noted rule with which the pack does not load.
pub fn sift_rules(contents: &mut Contents) {
    if contents.rules.is_empty() || load(contents, &contents.words()).is_ok() {
        return;
    }
    for rule in std::mem::take(&mut contents.rules) {
        contents.rules.push(rule);
        if let Err(error) = load(contents, &contents.words()) {
            rule.object(error.message());
            contents.rules.pop();
        }
    }
}

/// For each mix, why it gives no dialogue in some split.
fn faults(contents: &Contents, words: &str) -> Result<Vec<Option<Error>>> {
    let language = contents.kinds.stock.language;
    let domain = Domain::new(load(contents, words)?, 0, &[])?;
    let (settings, weights, holdouts) = (&Settings::default(), &Weights::default(), Holdouts::default());
    let request = Request { locale: language.name, mixes: &[], settings, weights, holdouts };
    let generator = Generator::new(&domain, &request)?;
    let mut worker = generator.worker();
    let schemas: FxHashMap<&str, _> =
        contents.plans.iter().map(|plan| (plan.tool.name(), &plan.tool.definition.original.parameters)).collect();
    let count = contents.mixes.len();
    let mut try_out = |at: usize, mix: &Mix, split: Split| {
        let turns: usize =
            mix.intents.iter().map(|tool| 1 + usize::from(contents.plans[*tool].tool.purpose.confirms)).sum();
        let samples = if turns < SHORTEST_HELD_SHAPE { 1 } else { SAMPLES };
        // Mixes rotate by index.
        let dialogues = (0..samples).map(|round| {
            let dialogue = worker.dialogue(split, (at + round * count) as u64)?;
            let mut calls = dialogue.turns.iter().flat_map(|turn| &turn.calls);
            let broken =
                calls.find_map(|call| violation(schemas.get(call.name.as_str())?, &serde_json::json!(call.arguments)));
            broken.map_or(Ok(dialogue.shape), |why| {
                Err(Error::new(format!("the calls drawn for it break its schema: {why}")))
            })
        });
        // A split that has one shape of a mix may have it only by luck, which would run out in a large dataset.
        match dialogues.collect::<Result<FxHashSet<_>>>()?.len() {
            1 if samples > 1 => Err(Error::new("its dialogues have too few shapes to divide between the splits")),
            _ => Ok(()),
        }
    };
    let fault = |(at, mix)| Split::ALL.into_iter().find_map(|split| try_out(at, mix, split).err());
    Ok(contents.mixes.iter().enumerate().map(fault).collect())
}
