//! What belongs to which split. An item's split is a hash of its own name, so it is the same for every seed, and
//! adding an item moves no other.

use compact_str::{ToCompactString, format_compact};

use crate::base::random::hash;
use crate::base::value::{Text, Value};
use crate::engine::pack::KindId;
use crate::engine::record::{Dialogue, Split, Turn};
use crate::engine::world::{Domain, World};

/// Dialogues with fewer turns have too few shapes to divide, and share them.
pub const SHORTEST_HELD_SHAPE: usize = 4;
/// A pool is divided only if each split gets this many values.
const SMALLEST_SHARE: usize = 3;

/// The split that a name belongs to, in shares of 70:10:20.
pub fn split_of(name: &str) -> Split {
    match hash(0, name) % 10 {
        0..7 => Split::Train,
        7 => Split::Validation,
        _ => Split::Test,
    }
}

pub fn split_of_value(value: &Value) -> Split {
    value.as_str().map_or_else(|| split_of(&value.to_compact_string()), split_of)
}

/// A digest of all that the user says in a dialogue. Two dialogues with the same one are duplicates.
pub fn said(dialogue: &Dialogue) -> u64 {
    dialogue.turns.iter().map(|turn| &turn.user).fold(0, hash)
}

/// How many of a split's dialogues may repeat an earlier one: 1%, and in a small split one, which chance may bring.
pub fn allowed_duplicates(dialogues: u64) -> u64 {
    (dialogues / 100).max(1)
}

/// The split of a dialogue in which the user says these things.
pub fn split_of_words<'a>(said: impl Iterator<Item = &'a String>) -> Split {
    split_of(&said.fold(0, hash).to_compact_string())
}

/// The name of a dialogue's sequence of moves and tools, built turn by turn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shape(u64);

impl Shape {
    pub fn of(turns: &[Turn]) -> Self {
        turns.iter().fold(Self::default(), |shape, turn| {
            shape.then(turn.moves.iter().map(Text::as_str), turn.calls.iter().map(|call| call.name.as_str()))
        })
    }

    pub fn then<'a>(self, moves: impl Iterator<Item = &'a str>, tools: impl Iterator<Item = &'a str>) -> Self {
        Self(moves.chain(tools).fold(hash(self.0, "turn"), hash))
    }

    pub fn name(self) -> Text {
        format_compact!("{:016x}", self.0)
    }
}

/// Whether a kind that asks to be held out has enough values to divide. Such a pool is shared if it has not.
pub fn is_divisible(domain: &Domain, kind: KindId) -> bool {
    let pack = &domain.pack;
    let divides = |values: &mut dyn Iterator<Item = Value>| {
        let mut counts = [0; 3];
        values.take(10_000).for_each(|value| counts[split_of_value(&value) as usize] += 1);
        counts.iter().all(|count| *count >= SMALLEST_SHARE)
    };
    match (domain.own_values(kind), pack.kinds[kind].owner) {
        (Some(values), _) => divides(&mut values.into_iter()),
        (None, Some(entity)) => {
            let (world, key) = (World::new(domain), pack.entities[entity].key.unwrap_or_default());
            divides(
                &mut (0..world.len(entity)).filter_map(|row| Some(world.cell(&world.row(entity, row, false)?, key))),
            )
        }
        (None, None) => divides(&mut pack.kinds[kind].pool.iter().cloned()),
    }
}
