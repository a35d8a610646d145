//! Which words and values a log holds, in fixed memory, so that nothing which the importer makes up is one by chance.

use crate::base::random::hash;

/// 16 MB. With five million different texts, one in two hundred others passes for seen, which only costs a candidate.
const BITS: usize = 1 << 27;

/// A Bloom filter, without regard to letter case. It takes no memory until something is put in.
#[derive(Default)]
pub struct Seen {
    bits: Vec<u64>,
    folded: String,
}

/// The sets that one filter holds.
#[derive(Clone, Copy)]
pub(super) enum Set {
    Anywhere,
    /// The words of names and addresses.
    Personal,
    /// The ids of calls, since a log of requests repeats the whole conversation in each.
    Calls,
}

fn places(set: Set, folded: &str) -> [usize; 2] {
    let digest = hash(set as u64, folded);
    [digest as usize % BITS, (digest >> 32) as usize % BITS]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Seen {
    /// Returns whether it is new.
    pub(super) fn add(&mut self, set: Set, text: &str) -> bool {
        self.bits.resize(BITS / 64, 0);
        self.folded.clear();
        if text.is_ascii() {
            self.folded.push_str(text);
            self.folded.make_ascii_lowercase();
        } else {
            self.folded.push_str(&text.to_lowercase());
        }
        let mut is_new = false;
        for place in places(set, &self.folded) {
            is_new |= self.bits[place / 64] >> (place % 64) & 1 == 0;
            self.bits[place / 64] |= 1 << (place % 64);
        }
        is_new
    }

    pub(super) fn add_words(&mut self, set: Set, text: &str) {
        for word in words(text) {
            self.add(set, word);
            // A Korean name has its particle or title right after it.
            if let Some((end, _)) = word.char_indices().nth(3).filter(|_| !word.is_ascii()) {
                self.add(set, &word[..end]);
            }
        }
    }

    pub(super) fn holds(&self, set: Set, word: &str) -> bool {
        let is_set = |place: &usize| self.bits[place / 64] >> (place % 64) & 1 == 1;
        !self.bits.is_empty() && places(set, &word.to_lowercase()).iter().all(is_set)
    }

    pub(super) fn has_personal_word(&self, text: &str) -> bool {
        words(text).any(|word| word.len() > 2 && self.holds(Set::Personal, word))
    }

    /// Whether a log may hold this text: it holds each of its words somewhere.
    pub fn may_hold(&self, text: &str) -> bool {
        !self.bits.is_empty() && words(text).all(|word| self.holds(Set::Anywhere, word))
    }

    /// Whether a log has this very id or code.
    pub fn has_value(&self, text: &str) -> bool {
        self.holds(Set::Anywhere, text)
    }
}
