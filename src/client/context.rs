//! Finds out whether a server has cut a prompt to its context length, which Ollama does without a word.
//!
//! The sign is a count of prompt tokens that does not grow when the prompt does. Testing that takes a request, so only
//! a count that looks like a limit is tested.

/// No server has a shorter context. Lengths are mostly multiples of it.
const SHORTEST: u64 = 1024;
/// Tokenisers give about four bytes a token.
const MOST_BYTES_A_TOKEN: u64 = 6;
/// A server that leaves cached tokens out of its count always seems to count too few.
const MOST_FALSE_ALARMS: u32 = 3;

#[derive(Default)]
pub struct Context {
    /// The counts that have proved to be limits.
    limits: Vec<u64>,
    false_alarms: u32,
}

impl Context {
    /// Whether a request of so many `bytes` was cut to `tokens`. `count_longer` asks again with a longer prompt.
    pub fn has_cut(&mut self, bytes: usize, tokens: u64, count_longer: impl FnOnce() -> Option<u64>) -> bool {
        if self.limits.contains(&tokens) {
            return true;
        }
        // Ollama keeps the whole context, a token less, or half of it and two.
        let is_round = tokens.saturating_add(1) % SHORTEST <= 3;
        let is_too_few = bytes as u64 / MOST_BYTES_A_TOKEN > tokens;
        if tokens < SHORTEST - 1 || !(is_round || (is_too_few && self.false_alarms < MOST_FALSE_ALARMS)) {
            return false;
        }
        let is_limit = count_longer().map_or(is_round && is_too_few, |longer| longer == tokens);
        if is_limit {
            self.limits.push(tokens);
        } else if !is_round {
            self.false_alarms += 1;
        }
        is_limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_count_that_does_not_grow_is_a_limit() {
        let mut context = Context::default();
        let unasked = || unreachable!("this needs no request");
        assert!(!context.has_cut(17_000, 4_300, unasked) && !context.has_cut(17_000, 0, unasked));
        assert!(!context.has_cut(17_000, 4_096, || Some(4_112)));
        for limit in [4_096, 2_050, 1_500] {
            assert!(context.has_cut(17_000, limit, || Some(limit)) && context.has_cut(18_000, limit, unasked));
        }
        for uncached in 1_200..1_203 {
            assert!(!context.has_cut(17_000, uncached, || Some(20)));
        }
        assert!(!context.has_cut(17_000, 1_300, unasked));
    }
}
