//! Generates from the pack before it is written, so that no guess can leave it unable to.

use super::files::Contents;
use super::mixes::Mix;
use super::{Skipped, WORDS_FILE};
use crate::error::{Error, Result};
use crate::generator::{Generator, Request};
use crate::pack::{PACK_FILE, Pack};
use crate::recipe::{Holdouts, Settings, Weights};
use crate::record::Split;
use crate::world::Domain;

/// Breaks up each mix that gives no dialogue. A tool that gives none alone stays on offer as a decoy, and is returned.
pub fn mend(contents: &mut Contents, words: &str) -> Result<Vec<Skipped>> {
    let (mut unasked, mut decoys, mut sound) = (Vec::new(), Vec::new(), Vec::new());
    while !contents.mixes.is_empty() {
        let (faults, mut alone) = (faults(contents, words)?, indexmap::IndexSet::new());
        for (mix, fault) in std::mem::take(&mut contents.mixes).into_iter().zip(faults) {
            match (fault, &mix.intents[..]) {
                (None, _) => sound.push(mix),
                (Some(fault), &[tool]) => {
                    let why = fault.message().rsplit("dialogue: ").next().unwrap_or_default().to_owned();
                    unasked.push(Skipped { what: contents.plans[tool].tool.name().into(), why });
                    decoys.push(tool);
                }
                (Some(_), tools) => alone.extend(tools.iter().copied()),
            }
        }
        sound.iter().flat_map(|mix| &mix.intents).for_each(|tool| _ = alone.shift_remove(tool));
        let mix =
            |tool: usize| Mix { intents: vec![tool], similar: contents.plans[tool].similar.clone(), ..Mix::default() };
        contents.mixes = alone.into_iter().map(mix).collect();
    }
    contents.mixes = sound;
    match (contents.mixes.first_mut(), unasked.first()) {
        (Some(first), _) => first.decoys = decoys,
        (None, Some(Skipped { what, why })) => {
            return Err(Error::new(format!("no tool can be asked for. The first is `{what}`: {why}")));
        }
        (None, None) => {}
    }
    Ok(unasked)
}

/// For each mix, why it gives no dialogue in some split.
fn faults(contents: &Contents, words: &str) -> Result<Vec<Option<Error>>> {
    let files = [(WORDS_FILE, words.to_owned()), (PACK_FILE, contents.pack())];
    let files = files.map(|(name, text)| (name.to_owned(), text.into_bytes().into()));
    let domain = Domain::new(Pack::from_files(contents.name.to_owned(), files.into())?, 0, &[])?;
    let (settings, weights, holdouts) = (&Settings::default(), &Weights::default(), Holdouts::default());
    let request = Request { locale: "en", mixes: &[], settings, weights, holdouts, digest: "trial".into() };
    let generator = Generator::new(&domain, &request)?;
    let mut worker = generator.worker();
    // Mixes rotate by index.
    let fault = |mix: usize| Split::ALL.into_iter().find_map(|split| worker.dialogue(split, mix as u64).err());
    Ok((0..contents.mixes.len()).map(fault).collect())
}
