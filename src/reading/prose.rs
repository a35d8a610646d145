//! A text as someone wrote it in a chat, without its Markdown, in sentences.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use chrono::NaiveDate;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::acts::Mood;
use super::claims::Claim;
use super::cues::Cue;
use super::numbers::{self, Number};
use super::passage::{Passage, quotations, squeeze};
use crate::engine::pack::words::CueWords;

/// What one speaker said in one turn. Each reading is made when it is first asked for, so a plain text costs little.
pub struct Prose<'w> {
    /// As it is shown. The spans of the three texts agree.
    pub(super) shown: String,
    /// In lower case.
    pub(super) text: String,
    /// In lower case, with blanks for idioms such as "no problem", and for what it quotes: those are another's words.
    pub(super) own: String,
    pub(super) quotes: Vec<Range<usize>>,
    pub(super) sentences: Vec<Sentence>,
    pub(super) moods: OnceCell<Vec<Mood>>,
    pub(super) claims: OnceCell<Vec<Claim>>,
    pub(super) declines: OnceCell<bool>,
    added: Option<Cues<'w>>,
    today: NaiveDate,
    passage: OnceCell<Passage>,
    numbers: OnceCell<Vec<Number>>,
    letters: OnceCell<String>,
}

/// A pack's own cue words, in each of its languages.
pub type Cues<'w> = Arc<[&'w CueWords]>;

pub(super) struct Sentence {
    pub span: Range<usize>,
    pub is_question: bool,
    /// It is on a line of a list or a table.
    pub is_item: bool,
    /// It asks by where it stands, whatever its form.
    pub is_put: bool,
}

const BULLET: &str = "- ";

impl<'w> Prose<'w> {
    /// Relative dates count from `today`.
    pub fn new(written: &str, today: NaiveDate) -> Self {
        let is_composed = written.is_ascii() || is_nfc(written);
        let shown = if is_composed { plain(written) } else { plain(&written.nfc().collect::<String>()) };
        let text = shown.to_ascii_lowercase();
        let is_part = |quote: &Range<usize>| quote.len() + 3 < text.len();
        let may_quote = text.contains('"') || text.contains(" '") || text.contains('「');
        let quotes: Vec<_> = if may_quote { quotations(&text).filter(is_part).collect() } else { Vec::new() };
        let mut own = text.clone();
        for blank in quotes.iter().chain(&Cue::Idioms.find(&text)) {
            own.replace_range(blank.clone(), &"_".repeat(blank.len()));
        }
        let (sentences, (moods, claims, declines, passage, numbers, letters)) = (sentences(&own), Default::default());
        Self {
            shown,
            text,
            own,
            quotes,
            sentences,
            moods,
            claims,
            declines,
            added: None,
            today,
            passage,
            numbers,
            letters,
        }
    }

    /// Reads it with a pack's own cue words too.
    pub fn with(self, added: &Cues<'w>) -> Self {
        Self { added: Some(added.clone()), ..self }
    }

    /// Reads it as said on another day. All but its dates stays as it was read.
    pub fn on(self, today: NaiveDate) -> Self {
        if today == self.today { self } else { Self { today, passage: OnceCell::new(), ..self } }
    }

    /// A pack's own phrases of one sort.
    pub(super) fn added(&self, sort: fn(&CueWords) -> &Vec<String>) -> impl Iterator<Item = &String> {
        self.added.iter().flat_map(|all| all.iter()).flat_map(move |own| sort(own))
    }

    /// Reads it as something that was put to the user to answer, so its last sentence asks if no other does.
    pub fn put_as_question(mut self) -> Self {
        if self.moods().iter().all(|mood| *mood == Mood::Tells) {
            let last = self.sentences.iter_mut().rfind(|sentence| !sentence.is_item);
            last.into_iter().for_each(|sentence| sentence.is_put = true);
            self.moods.take();
        }
        self
    }

    /// Its dates and times, which cost the most to find.
    pub(super) fn passage(&self) -> &Passage {
        self.passage.get_or_init(|| Passage::new(&self.shown, self.today))
    }

    pub(super) fn numbers(&self) -> &[Number] {
        self.numbers.get_or_init(|| numbers::find(&self.text))
    }

    /// Its letters and digits alone.
    pub(super) fn letters(&self) -> &str {
        self.letters.get_or_init(|| squeeze(&self.text))
    }

    /// The words of a span, as written.
    pub fn words(&self, span: &Range<usize>) -> &str {
        self.shown[span.clone()].trim_start_matches(BULLET).trim()
    }

    /// The place among the sentences of the one that a span starts in.
    pub(super) fn sentence_at(&self, span: &Range<usize>) -> usize {
        self.sentences.partition_point(|sentence| sentence.span.start <= span.start).saturating_sub(1)
    }

    pub(super) fn sentence(&self, span: &Range<usize>) -> Range<usize> {
        self.sentences.get(self.sentence_at(span)).map_or(span.clone(), |sentence| sentence.span.clone())
    }

    /// The clause that a span starts in.
    pub(super) fn clause(&self, span: &Range<usize>) -> Range<usize> {
        let sentence = self.sentence(span);
        let breaks = Cue::ClauseBreak.find(&self.own[sentence.clone()]);
        let breaks = breaks.iter().map(|place| sentence.start + place.start..sentence.start + place.end);
        let start = breaks.clone().map(|place| place.end).filter(|end| *end <= span.start).max();
        // A Korean clause ends in its verb's ending, which belongs to it.
        let end = breaks.filter(|place| place.start >= span.end).map(|place| place.end).min();
        start.unwrap_or(sentence.start).min(span.start)..end.unwrap_or(sentence.end).max(span.end)
    }
}

/// Without emphasis, and with one spelling of each mark. Every line of a list or a table opens with [`BULLET`].
fn plain(written: &str) -> String {
    let mut out = String::with_capacity(written.len());
    for line in written.lines().flat_map(|line| line.split("<br>")) {
        let line = line.trim_start_matches(['>', ' ', '\t']).trim_end();
        let line =
            if line.trim_start_matches('#').starts_with(' ') { line.trim_start_matches(['#', ' ']) } else { line };
        if !line.contains(char::is_alphanumeric) {
            continue;
        }
        let unmarked = line.trim_start_matches(['*', '_']);
        let unnumbered = unmarked.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_numbered = (1..=2).contains(&(unmarked.len() - unnumbered.len()));
        let item = match unnumbered.strip_prefix(['.', ')']).filter(|rest| is_numbered && rest.starts_with(' ')) {
            Some(rest) => Some(rest),
            None if line.starts_with('|') => Some(line.trim_matches('|')),
            None => line.split_once(' ').filter(|(mark, _)| is_bullet(mark)).map(|(_, rest)| rest),
        };
        out.push_str(if item.is_some() { BULLET } else { "" });
        let line = item.unwrap_or(line);
        // Most lines have no mark, up to their very end.
        let is_plain = |byte: u8| matches!(byte, b' '..=b'{') && !matches!(byte, b'*' | b'`' | b'\\');
        let has_gap = line.starts_with(' ') || line.contains("  ");
        let (kept, rest) = line.split_at(if has_gap { 0 } else { line.bytes().take_while(|b| is_plain(*b)).count() });
        out.push_str(kept);
        for c in rest.chars() {
            let c = match c {
                '*' | '`' | '\\' | '\u{200b}' | '\u{fe0f}' => continue,
                '’' | '‘' => '\'',
                '“' | '”' => '"',
                '\u{2010}' | '\u{2011}' | '\u{2212}' => '-',
                '|' => ':',
                '￦' => '₩',
                '。' => '.',
                '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
                c if c.is_whitespace() => ' ',
                c => c,
            };
            if c != ' ' || !out.ends_with([' ', '\n']) {
                out.push(c);
            }
        }
        out.push('\n');
    }
    out.pop();
    out
}

/// A dash, a star or an emoji.
fn is_bullet(mark: &str) -> bool {
    mark.ends_with('\u{20e3}') || !mark.contains(|c: char| c.is_alphanumeric() || "$₩€£\"(".contains(c))
}

fn sentences(text: &str) -> Vec<Sentence> {
    /// A longer one is cut, which keeps the cost of reading a text in step with its length.
    const LONGEST: usize = 2000;
    let (mut all, mut offset, mut after_colon) = (Vec::new(), 0, false);
    for line in text.split('\n') {
        let is_item = line.starts_with(BULLET) || after_colon && !line.ends_with(['.', '?', '!']);
        let (mut start, mut depth, mut is_question) = (0, 0u32, false);
        for (at, c) in line.char_indices() {
            let end = at + c.len_utf8();
            match c {
                '(' => depth += 1,
                ')' => depth = depth.saturating_sub(1),
                '?' => is_question = true,
                _ => {}
            }
            let stops = matches!(c, '.' | '!' | '?')
                && depth == 0
                && line[end..].starts_with(' ')
                && !line[end..].starts_with(" (")
                && !(c == '.' && is_abbreviation(&line[..at]));
            if stops || end == line.len() || end > start + LONGEST {
                all.push(Sentence { span: offset + start..offset + end, is_question, is_item, is_put: false });
                (start, is_question) = (end + usize::from(stops), false);
            }
        }
        after_colon = line.ends_with(':') || after_colon && is_item;
        offset += line.len() + 1;
    }
    all
}

fn is_abbreviation(before: &str) -> bool {
    let last = &before[before.floor_char_boundary(before.len().saturating_sub(8))..];
    last.ends_with(|c: char| c.is_ascii_alphabetic()) && Cue::Abbreviation.is_in(last)
}

#[cfg(test)]
pub(super) fn read(text: &str) -> Prose<'static> {
    Prose::new(text, "2026-03-10".parse().unwrap())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_and_typography_are_removed_and_sentences_are_parted() {
        let prose = read("## **Hi!** It’s ST\u{2011}12, e.g. this. Go？\n\n1. `one`\n| To | A |\n|---|---|\n📅 Date");
        let sentences: Vec<&str> = prose.sentences.iter().map(|sentence| prose.words(&sentence.span)).collect();
        assert_eq!(sentences, ["Hi!", "It's ST-12, e.g. this.", "Go?", "one", "To : A", "Date"]);
    }

    #[test]
    fn decomposed_hangul_is_composed() {
        assert_eq!(read(&"계좌".nfd().collect::<String>()).text, "계좌");
    }
}
