//! BLEU of one sentence against one reference, with the defaults of SacreBLEU's `corpus_bleu`.

use rustc_hash::FxHashMap;

const ORDERS: usize = 4;

/// From 0 to 100, rounded to four places.
pub fn bleu(hypothesis: &str, reference: &str) -> f64 {
    let (hypothesis, reference) = (spaced(hypothesis), spaced(reference));
    let (hypothesis, reference) = (tokens(&hypothesis), tokens(&reference));
    if hypothesis.len() < ORDERS {
        return 0.0;
    }
    let (mut logarithms, mut smoothing) = (0.0, 1.0);
    for order in 1..=ORDERS {
        let mut unused: FxHashMap<&[&str], usize> = FxHashMap::default();
        reference.windows(order).for_each(|gram| *unused.entry(gram).or_default() += 1);
        let mut take = |gram| unused.get_mut(gram).filter(|left| **left > 0).map(|left| *left -= 1);
        let matched = match hypothesis.windows(order).filter_map(&mut take).count() {
            0 if order == 1 => return 0.0,
            0 => {
                smoothing /= 2.0;
                smoothing
            }
            matched => matched as f64,
        };
        logarithms += libm::log(100.0 * matched / (hypothesis.len() + 1 - order) as f64);
    }
    let brevity = libm::exp(1.0 - reference.len() as f64 / hypothesis.len() as f64).min(1.0);
    (brevity * libm::exp(logarithms / ORDERS as f64) * 1e4).round_ties_even() / 1e4
}

/// Python also counts the four separator controls as space.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

fn tokens(text: &str) -> Vec<&str> {
    text.split(is_space).filter(|token| !token.is_empty()).collect()
}

/// Puts space around tokens by the rules of mteval-v13a.
fn spaced(text: &str) -> String {
    const ENTITIES: [(&str, &str); 6] =
        [("<skipped>", ""), ("-\n", ""), ("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")];
    let mut text = text.trim_end_matches(is_space).to_owned();
    if text.contains(['<', '\n', '&']) {
        text = ENTITIES.iter().fold(text, |text, (from, to)| text.replace(from, to));
    }
    let mut letters = vec![' '];
    for letter in text.chars().chain([' ']) {
        match letter.is_ascii_punctuation() && !matches!(letter, '\'' | ',' | '-' | '.') {
            true => letters.extend([' ', letter, ' ']),
            false => letters.push(letter),
        }
    }
    let is_stop = |letter| matches!(letter, '.' | ',');
    let letters = replace_pairs(&letters, |a, b| (!a.is_ascii_digit() && is_stop(b)).then_some([a, ' ', b, ' ']));
    let letters = replace_pairs(&letters, |a, b| (is_stop(a) && !b.is_ascii_digit()).then_some([' ', a, ' ', b]));
    let letters = replace_pairs(&letters, |a, b| (a.is_ascii_digit() && b == '-').then_some([a, ' ', b, ' ']));
    letters.into_iter().collect()
}

/// Pairs do not overlap, as the matches of a regular expression do not.
fn replace_pairs(mut letters: &[char], replace: impl Fn(char, char) -> Option<[char; 4]>) -> Vec<char> {
    let mut out = Vec::with_capacity(letters.len() + 16);
    while let [first, rest @ ..] = letters {
        letters = rest;
        match rest.first().and_then(|second| replace(*first, *second)) {
            Some(replacement) => {
                out.extend(replacement);
                letters = &rest[1..];
            }
            None => out.push(*first),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are SacreBLEU 2's.
    #[test]
    fn scores_equal_sacrebleus() {
        let reference = "We need the check-in date (e.g. May 5-6), and a budget of $1,200.50.";
        for (hypothesis, expected) in [
            ("We need the check-in date (e.g. May 5-6), and a budget of $1,200.50.", 100.0),
            ("We need the", 0.0),
            ("Which day do you arrive", 0.0),
            ("the the the the date", 0.3471),
            ("we need the check - in date, e.g..5 May 5 - 6...", 24.211),
            ("It's &amp;lt; $1,200.50, and a bud-\nget <skipped>of 1,200.-\n", 15.5251),
            ("날짜를 알려 주세요. May 5-6), and a budget of $1,200.50. We need the check-in date too!", 70.4959),
        ] {
            assert_eq!(bleu(hypothesis, reference), expected, "{hypothesis}");
        }
    }
}
