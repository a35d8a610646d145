//! The last pass over a draft: agreement, spaces, capital letters, and where each mention lies.

use std::ops::Range;

use super::marks::{self, ARTICLE, CLOSE, MANY, ONE, OPEN, PLURAL, STOP, VERBATIM};
use crate::base::random::{Draw, Random};

#[derive(Default)]
pub struct Finished {
    pub text: String,
    /// Each mention's number and place, in the order in which they start.
    pub spans: Vec<(usize, Range<usize>)>,
    /// A space is due before the next word.
    spaced: bool,
    /// The next word starts a sentence, if a space comes first.
    stopped: bool,
    lower_case: bool,
    /// The mentions that are open, and how many of them have yet to get their first character.
    open: Vec<usize>,
    unstarted: usize,
}

/// A draft's text, as the assistant would say it.
pub fn finish(draft: &str) -> String {
    let mut done = Finished::with_capacity(draft.len());
    done.start_over(draft, false);
    done.text
}

/// Kinds of bytes, as bits.
const MARK: u8 = 1;
const SPACE: u8 = 2;
const PUNCTUATION: u8 = 4;
const PRONOUN: u8 = 8;

/// For each byte, its own kind, and the kinds that need tidying after it.
const BYTES: [(u8, u8); 256] = {
    let mut bytes = [(0, MARK); 256];
    bytes[marks::FIRST_BYTE as usize] = (MARK, MARK);
    bytes[b'\n' as usize] = (MARK, MARK | SPACE);
    bytes[b' ' as usize] = (SPACE, MARK | SPACE | PUNCTUATION | PRONOUN);
    bytes[b'(' as usize] = (0, MARK | SPACE);
    bytes[b',' as usize] = (PUNCTUATION, MARK | PUNCTUATION);
    bytes[b';' as usize] = (PUNCTUATION, MARK);
    bytes[b':' as usize] = (PUNCTUATION, MARK);
    bytes[b')' as usize] = (PUNCTUATION, MARK);
    bytes[b'I' as usize] = (PRONOUN, MARK);
    bytes
};

impl Finished {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// Finishes a draft in place of the last one. With `lower_case`, sentences start without a capital, as some people
    /// type.
    pub fn start_over(&mut self, draft: &str, lower_case: bool) {
        self.text.clear();
        self.spans.clear();
        self.open.clear();
        (self.spaced, self.stopped, self.lower_case, self.unstarted) = (false, false, lower_case, 0);
        let (mut chars, mut one) = (draft.chars(), false);
        while let Some(c) = chars.next() {
            match c {
                ' ' => self.spaced = true,
                '\n' => (self.spaced, self.stopped, _) = (true, true, self.text.push(c)),
                ',' | ';' | ':' | ')' => self.punctuate(c),
                STOP => {
                    chars.next().into_iter().for_each(|stop| self.punctuate(stop));
                    self.stopped = true;
                }
                VERBATIM => {
                    let rest = chars.as_str();
                    let (text, rest) = rest.split_at(marks::places(rest, VERBATIM).next().unwrap_or(rest.len()));
                    self.begin_word();
                    self.text.push_str(text);
                    chars = rest.chars();
                    chars.next();
                }
                OPEN => self.open(chars.next().and_then(marks::number).unwrap_or(usize::MAX)),
                CLOSE => self.close(),
                ONE | MANY => one = c == ONE,
                PLURAL => self.text.extend((!one).then_some('s')),
                ARTICLE => marks::article(chars.as_str()).chars().for_each(|c| self.letter(c)),
                _ if marks::is_mark(c) => self.text.push_str(marks::particle(c, &self.text)),
                'I' if lower_case && self.spaced && chars.as_str().starts_with([' ', '\'']) => self.letter('i'),
                'A'..='Z' if lower_case && chars.as_str().starts_with(|next: char| next.is_ascii_uppercase()) => {
                    self.begin_word();
                    self.text.push(c);
                }
                _ => self.letter(c),
            }
            if !self.spaced && !self.stopped && self.unstarted == 0 {
                chars = self.copy_tidy(chars.as_str()).chars();
            }
        }
    }

    /// Within a sentence, copies as much as needs no tidying, and returns the rest.
    fn copy_tidy<'d>(&mut self, draft: &'d str) -> &'d str {
        let Some(last) = self.text.bytes().next_back() else { return draft };
        let (heeded, mut untidy) = (if self.lower_case { !0 } else { !PRONOUN }, BYTES[usize::from(last)].1);
        let end = draft.bytes().position(|byte| {
            let (kind, untidy_next) = BYTES[usize::from(byte)];
            kind & heeded & std::mem::replace(&mut untidy, untidy_next) != 0
        });
        let (tidy, rest) = draft.split_at(end.unwrap_or(draft.len()));
        if !tidy.is_empty() {
            self.spaced = tidy.ends_with(' ');
            self.text.push_str(&tidy[..tidy.len() - usize::from(self.spaced)]);
        }
        rest
    }

    /// Writes the space that is due, and says whether a sentence starts here.
    fn begin_word(&mut self) -> bool {
        let starts = self.text.is_empty() || self.stopped && self.spaced;
        if self.spaced && !matches!(self.text.as_bytes().last(), None | Some(b'(' | b'\n')) {
            self.text.push(' ');
        }
        let first = self.spans.len() - std::mem::take(&mut self.unstarted);
        self.spans[first..].iter_mut().for_each(|(_, span)| *span = self.text.len()..self.text.len());
        (self.spaced, self.stopped) = (false, false);
        starts
    }

    fn letter(&mut self, c: char) {
        match (self.begin_word() && !marks::is_hangul(c), self.lower_case) {
            (true, false) if c.is_ascii() => self.text.push(c.to_ascii_uppercase()),
            (true, false) => self.text.extend(c.to_uppercase()),
            (true, true) => self.text.extend(c.to_lowercase()),
            (false, _) => self.text.push(c),
        }
    }

    /// Of two marks that meet, the stronger stays.
    fn punctuate(&mut self, c: char) {
        let in_mention = || self.spans.iter().any(|(_, span)| span.end == self.text.len());
        if c != ')' && self.text.ends_with(',') && !in_mention() {
            self.text.pop();
        }
        let is_spare = c != ')' && (self.text.is_empty() || self.stopped) || c == '.' && self.text.ends_with('.');
        if !is_spare {
            self.text.push(c);
            (self.spaced, self.stopped) = (false, false);
        }
    }

    fn open(&mut self, number: usize) {
        self.open.push(self.spans.len());
        self.spans.push((number, 0..0));
        self.unstarted += 1;
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(_) if self.unstarted > 0 => (self.unstarted, _) = (self.unstarted - 1, self.spans.pop()),
            Some(place) => self.spans[place].1.end = self.text.len(),
            None => {}
        }
    }

    /// Swaps two letters inside a longer word, or in Korean runs two words together. No mention is touched.
    pub fn mistype(&mut self, random: &mut Random) {
        let is_free = |at: usize| self.spans.iter().all(|(_, span)| at + 6 < span.start || at > span.end);
        let bytes = self.text.as_bytes();
        let inner = (0..bytes.len().saturating_sub(5)).filter(|&at| {
            bytes[at..at + 6].iter().all(u8::is_ascii_lowercase) && bytes[at + 2] != bytes[at + 3] && is_free(at)
        });
        if let Some(at) = random.choose(inner) {
            let swapped: String = self.text[at + 2..at + 4].chars().rev().collect();
            return self.text.replace_range(at + 2..at + 4, &swapped);
        }
        let gaps = (1..bytes.len()).filter(|&at| bytes[at] == b' ' && !bytes[at - 1].is_ascii() && is_free(at));
        if let Some(at) = random.choose(gaps) {
            self.text.remove(at);
            let later = self.spans.iter_mut().filter(|(_, span)| span.start > at);
            later.for_each(|(_, span)| *span = span.start - 1..span.end - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(template: &str) -> String {
        finish(&marks::mark_agreement(template).replace('.', &format!("{STOP}.")))
    }

    #[test]
    fn spaces_are_tidied_and_sentences_start_with_a_capital() {
        assert_eq!(finished(" , hi .  find  flights , , please ,. "), "Hi. Find flights, please.");
        assert_eq!(finished("one ( two ) ,; three \n four "), "One (two); three\nFour");
    }

    #[test]
    fn someone_who_types_in_lower_case_leaves_acronyms_whole() {
        let mut done = Finished::default();
        done.start_over(&format!("OK, I see{STOP}. MRI next{STOP}. Thanks"), true);
        assert_eq!(done.text, "OK, i see. MRI next. thanks");
    }

    #[test]
    fn an_article_follows_the_sound_of_the_next_word() {
        let said = finished("a(n) 8-night, a(n) $110, a(n) 11-hour, a(n) hour, a(n) one-stop, a(n) MRI, a(n) Indian");
        assert_eq!(said, "An 8-night, a $110, an 11-hour, an hour, a one-stop, an MRI, an Indian");
    }

    #[test]
    fn particles_fit_hangul_digits_and_latin_letters() {
        let said = finished(
            "서울(으)로 부산(으)로 대구을(를) AC-101이(가) AC-102이(가) 30은(는) MRI과(와) VPN(이)랑 '점검'을(를)",
        );
        assert_eq!(said, "서울로 부산으로 대구를 AC-101이 AC-102가 30은 MRI와 VPN이랑 '점검'을");
    }

    #[test]
    fn a_value_is_never_tidied_or_capitalised() {
        let draft = format!("{OPEN}{} {VERBATIM}a , b{VERBATIM}{CLOSE} is it", marks::of_number(3));
        let mut done = Finished::default();
        done.start_over(&draft, false);
        assert_eq!((done.text.as_str(), done.spans), ("a , b is it", vec![(3, 0..5)]));
    }
}
