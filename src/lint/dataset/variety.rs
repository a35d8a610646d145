//! How varied the user's turns are.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::base::error::Result;
use crate::engine::record::Turn;

/// The measures depend on the size of the sample, so it is fixed.
pub const SAMPLE: usize = 5_000;

/// People give a short answer in the same few ways, so a shorter turn says nothing of variety.
const FEWEST_WORDS: usize = 4;

/// What stands for a mention. It is a letter, so that it is a token, and one that no locale writes.
const MASK: &str = " ʘ ";

/// A turn of some length that has a mention, as it is and with its mentions masked.
pub struct Sampled {
    text: String,
    masked: String,
}

impl Sampled {
    pub fn of(turn: &Turn) -> Option<Self> {
        let mut mentions: Vec<&str> = turn.mentions.iter().map(|mention| mention.text.as_str()).collect();
        mentions.sort_by_key(|text| std::cmp::Reverse(text.len()));
        mentions.first().filter(|_| tokens(&turn.user).len() >= FEWEST_WORDS)?;
        let masked = mentions.iter().fold(turn.user.clone(), |text, mention| text.replacen(mention, MASK, 1));
        Some(Self { text: turn.user.clone(), masked })
    }
}

#[derive(Debug, Serialize)]
pub struct Variety {
    /// How many turns were measured.
    pub turns: usize,
    pub distinct_masked: f64,
    pub distinct_trigrams: f64,
    pub gzip_ratio: f64,
    pub words_per_turn: f64,
}

/// Lower-cased runs of letters, digits and apostrophes, in any script.
fn tokens(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '\'' && c != '’');
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase).collect()
}

impl Variety {
    /// `None` for no turns.
    pub fn of(sample: &[Sampled]) -> Result<Option<Self>> {
        if sample.is_empty() {
            return Ok(None);
        }
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let masked: FxHashSet<Vec<String>> = sample.iter().map(|turn| tokens(&turn.masked)).collect();
        let turns: Vec<Vec<String>> = sample.iter().map(|turn| tokens(&turn.text)).collect();
        let trigrams = || turns.iter().flat_map(|turn| turn.windows(3));
        let joined = sample.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("\n");
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(joined.as_bytes())?;
        Ok(Some(Self {
            turns: sample.len(),
            distinct_masked: share(masked.len(), sample.len()),
            distinct_trigrams: share(trigrams().collect::<FxHashSet<_>>().len(), trigrams().count()),
            gzip_ratio: share(joined.len(), packed.finish()?.len()),
            words_per_turn: share(turns.iter().map(Vec::len).sum(), sample.len()),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::record::{Mention, Role};

    #[test]
    fn turns_that_differ_only_in_values_or_case_count_once() {
        let turn = |user: &str, city: &str| {
            let mention =
                Mention { text: city.into(), slot: "city".into(), value: city.into(), role: Role::Used, form: None };
            Sampled::of(&Turn { user: user.into(), mentions: vec![mention], ..Turn::default() })
        };
        let sample = [
            turn("I'm off to New York.", "New York"),
            turn("i'm off to Rome", "Rome"),
            turn("내일 서울 가려고 해요", "서울"),
        ];
        let variety = Variety::of(&sample.map(Option::unwrap)).unwrap().unwrap();
        assert_eq!((variety.distinct_masked, variety.distinct_trigrams), (2.0 / 3.0, 6.0 / 7.0));
        assert_eq!(variety.words_per_turn, 13.0 / 3.0);
        assert!(Sampled::of(&Turn::default()).is_none());
        assert!(turn("To Rome, please.", "Rome").is_none());
    }
}
