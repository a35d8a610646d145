//! Generates a few dialogues of each mix, split and locale, and runs their gold again.

use std::ops::Range;

use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::Mix;
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::Split;
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::engine::world::Domain;

/// How many dialogues are tried, per mix and split. An index has much the same scenario in every locale, so the locales
/// share them out.
const DIALOGUES: u64 = 10;
/// The fewest of those that a locale gets.
const FEWEST: u64 = 5;

pub fn faults(domain: &Domain, file: &Source) -> Vec<Error> {
    let (settings, weights, pack) = (&Settings::default(), &Weights::default(), &domain.pack);
    let mut faults = Vec::new();
    if pack.locales.is_empty() {
        faults.push(Error::new("the pack has no words").cure("add en.toml").at(file.locate(&[])));
    }
    let share = (DIALOGUES / pack.locales.len().max(1) as u64).max(FEWEST);
    for (number, locale) in (0..).zip(&pack.locales) {
        let indexes = number * share..(number + 1) * share;
        let generator = |mixes: &[String]| {
            let (locale, holdouts) = (locale.name.as_str(), Holdouts::default());
            Generator::new(domain, &Request { locale, mixes, settings, weights, holdouts })
        };
        match generator(&[]) {
            Ok(generator) => faults.extend(generator.findings()),
            Err(error) => {
                faults.push(error.at(locale.file.locate(&[])));
                continue;
            }
        }
        for Mix { name, .. } in &pack.mixes {
            let tried = generator(&[name.to_string()]).and_then(|generator| try_out(domain, &generator, &indexes));
            faults.extend(tried.err().map(|error| error.at(file.locate(&["mix", name]))));
        }
    }
    faults
}

fn try_out(domain: &Domain, generator: &Generator, indexes: &Range<u64>) -> Result<()> {
    let (mut worker, mut session) = (generator.worker(), Executor::new(domain));
    for (split, index) in Split::ALL.into_iter().flat_map(|split| indexes.clone().map(move |index| (split, index))) {
        let dialogue = worker.dialogue(split, index)?;
        let mut replay = Replay::new(&mut session, &dialogue)?;
        while replay.next_turn()?.is_some() {
            replay.run_gold()?;
            replay.verify_cache()?;
        }
    }
    Ok(())
}
