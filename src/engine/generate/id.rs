//! A dialogue's id, which changes only when its turns, its gold or its world do. So replies outlive a reworded
//! description, and are never scored against a dialogue that they were not written for.

use crate::base::error::Result;
use crate::base::random::{hash, mix};
use crate::engine::record::{Dialogue, FORMAT};
use crate::engine::world::Domain;

/// The parts of `pack.toml` that choose what users ask for, and leave each tool's results as they are.
const NOT_OF_THE_WORLD: [&str; 8] = ["mix", "link", "code", "user", "draw", "find", "check", "errand"];

/// A digest of all that decides what a call returns. No word of a locale, and no comment, is in it.
pub fn world_digest(domain: &Domain) -> Result<u64> {
    let mut written: toml::Table = domain.pack.source()?.toml()?;
    written.retain(|key, _| !NOT_OF_THE_WORLD.contains(&key));
    let declared = hash(mix(domain.seed, FORMAT.into()), serde_json::to_vec(&written)?);
    let own = domain.tables.iter().flatten().map(|own| &own.table);
    Ok(domain.pack.tables.iter().chain(own).fold(declared, |digest, table| table.digest(digest)))
}

/// Gives a finished dialogue its id. `index` is its place in its split.
pub fn identified(mut dialogue: Dialogue, world: u64, index: u64) -> Dialogue {
    let setting = dialogue.tools.iter().flatten().fold(dialogue.context.digest(world), hash);
    let setting =
        dialogue.mishap().map_or(setting, |mishap| mix(hash(setting, mishap.kind.as_ref()), mishap.turn as u64));
    let digest = dialogue.turns.iter().fold(setting, |digest, turn| {
        let digest = mix(mix(digest, turn.visit.into()), turn.now.and_utc().timestamp().cast_unsigned());
        [&turn.user, &turn.plan, &turn.assistant].into_iter().fold(digest, hash)
    });
    dialogue.id = format!("{}-{:08x}-{}-{index}", dialogue.domain, digest >> 32, dialogue.split.name());
    dialogue
}

/// An id without its digest: the domain, the split and the index. Two editions of one dialogue have the same.
pub fn place(id: &str) -> Option<[&str; 3]> {
    let mut parts = id.rsplitn(4, '-');
    let (index, split, digest, domain) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    (digest.len() == 8 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some([domain, split, index])
}
