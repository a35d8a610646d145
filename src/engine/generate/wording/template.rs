//! Compiles a phrase's alternatives. Plain slots and choices become segments; anything else is left to Tera.

use std::iter::Peekable;
use std::str::Chars;

use tera::Tera;

use super::marks;
use crate::base::error::{Error, Result};
use crate::base::value::Text;
use crate::engine::record::Split;

/// How deep rules and choices may nest.
pub const DEPTH_LIMIT: usize = 32;

/// The name of a slot, tag or rule, as a hash that the compiler can work out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u64);

impl Name {
    pub const fn of(text: &str) -> Self {
        Self(0xcbf2_9ce4_8422_2325).and(text)
    }

    /// The name with more text at its end.
    pub const fn and(self, text: &str) -> Self {
        let (mut hash, mut at) = (self.0, 0);
        while at < text.len() {
            hash = (hash ^ text.as_bytes()[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        Self(hash)
    }
}

macro_rules! name {
    ($text:expr) => {
        const { $crate::engine::generate::wording::template::Name::of($text) }
    };
}

/// A scope: each slot's body writes it and says whether it was on hand, and a tag's only says whether it holds. What
/// follows `else` is asked for all other keys.
macro_rules! scope {
    (|$writer:ident, $key:ident| $($slot:literal => $body:expr),* ; else $other:expr) => {
        &|$writer: &mut Self, $key: &$crate::engine::generate::wording::template::Key| -> Option<bool> {
            let _ = (&$writer, &$key);
            $(if $key.name == name!($slot) { return Some($body); })*
            $other
        }
    };
    (|$writer:ident| $($slot:literal => $body:expr),* $(,)?) => {
        scope!(|$writer, key| $($slot => $body),* ; else None)
    };
}

/// What a template asks of its scope.
#[derive(Debug)]
pub struct Key {
    pub name: Name,
    pub text: Text,
    pub is_tag: bool,
    /// `@!tag`
    pub negated: bool,
    /// `@tag=value`
    pub equals: Option<Text>,
}

#[derive(Debug, Default)]
pub struct Rule(pub Vec<Alternative>);

#[derive(Debug, Default)]
pub struct Alternative {
    pub tags: Vec<Key>,
    pub segments: Vec<Segment>,
    /// For a frame that is held out: its split, and its digest.
    pub held: Option<(Split, Text)>,
}

#[derive(Debug)]
pub enum Segment {
    Text(Text),
    Slot(Key),
    Choice(Rule),
    Script(Box<Script>),
}

#[derive(Debug)]
pub struct Script {
    pub tera: Tera,
    pub variables: Vec<Key>,
}

impl Script {
    pub const NAME: &str = "phrase";

    fn compile(source: &str) -> Result<Segment> {
        let mut tera = Tera::new();
        let failed = |error: tera::Error| Error::new(format!("bad template: {error}"));
        tera.add_raw_template(Self::NAME, source).map_err(failed)?;
        let mut names: Vec<&str> = tera.get_template_variables(Self::NAME).map_err(failed)?.into_iter().collect();
        names.sort_unstable();
        let variables = names.into_iter().map(Key::slot).collect();
        Ok(Segment::Script(Box::new(Self { tera, variables })))
    }
}

impl Key {
    fn slot(text: &str) -> Self {
        Self { name: Name::of(text), text: text.into(), is_tag: false, negated: false, equals: None }
    }

    fn tag(text: &str) -> Self {
        let (name, equals) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value.into())));
        Self { is_tag: true, negated: name.starts_with('!'), equals, ..Self::slot(name.trim_start_matches('!')) }
    }
}

impl Rule {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its alternatives that are nothing but text.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|one| if let [Segment::Text(text)] = &one.segments[..] { Some(text.as_str()) } else { None })
    }
}

impl Alternative {
    pub fn parse(source: &str) -> Result<Self> {
        let source = marks::mark_agreement(source);
        let mut chars = source.chars().peekable();
        if source.contains("{%") && !source.contains("\\{%") {
            let tags = tags(&mut chars);
            let mut body: String = chars.collect();
            if body.ends_with(['.', '?', '!']) {
                body.insert(body.len() - 1, marks::STOP);
            }
            return Ok(Self { tags, segments: vec![Script::compile(&body)?], held: None });
        }
        Self::read(&mut chars, 0)
    }

    /// Reads up to the end, or within a choice up to its next `|` or `]`.
    fn read(chars: &mut Peekable<Chars>, depth: usize) -> Result<Self> {
        if depth > DEPTH_LIMIT {
            return Err(Error::new(format!("choices are nested over the limit of {DEPTH_LIMIT} deep")));
        }
        let mut alternative = Self { tags: tags(chars), ..Self::default() };
        while let Some(c) = chars.next_if(|c| depth == 0 || !matches!(c, '|' | ']')) {
            match c {
                '\\' => alternative.push(chars.next().unwrap_or(c)),
                '[' => alternative.segments.push(Segment::Choice(choice(chars, depth + 1)?)),
                '{' if chars.next_if_eq(&'{').is_some() => alternative.segments.push(expression(chars)?),
                '.' | '?' | '!' => [marks::STOP, c].into_iter().for_each(|c| alternative.push(c)),
                _ => alternative.push(c),
            }
        }
        Ok(alternative)
    }

    fn push(&mut self, c: char) {
        match self.segments.last_mut() {
            Some(Segment::Text(text)) => text.push(c),
            _ => self.segments.push(Segment::Text([c].into_iter().collect())),
        }
    }

    /// The first of its plain slots, those in its choices included, that `matches`.
    pub fn slot(&self, matches: &dyn Fn(&Key) -> bool) -> Option<&Key> {
        self.segments.iter().find_map(|segment| match segment {
            Segment::Slot(key) => Some(key).filter(|key| matches(key)),
            Segment::Choice(rule) => rule.0.iter().find_map(|inner| inner.slot(matches)),
            Segment::Text(_) | Segment::Script(_) => None,
        })
    }
}

fn tags(chars: &mut Peekable<Chars>) -> Vec<Key> {
    let mut tags = Vec::new();
    let starts_tag = |mut ahead: Peekable<Chars>| {
        ahead.next() == Some('@') && ahead.next().is_some_and(|c| c.is_alphabetic() || c == '!')
    };
    while starts_tag(chars.clone()) {
        let tag: String = std::iter::from_fn(|| chars.next_if(|c| !matches!(c, ' ' | '|' | ']'))).skip(1).collect();
        chars.next_if_eq(&' ');
        tags.push(Key::tag(&tag));
    }
    tags
}

fn choice(chars: &mut Peekable<Chars>, depth: usize) -> Result<Rule> {
    let mut rule = Rule::default();
    loop {
        rule.0.push(Alternative::read(chars, depth)?);
        match chars.next() {
            Some(']') => return Ok(rule),
            Some(_) => {}
            None => return Err(Error::new("a `[` is never closed").cure("close it, or write `\\[` for a bracket")),
        }
    }
}

/// What follows `{{`.
fn expression(chars: &mut Peekable<Chars>) -> Result<Segment> {
    let mut text = String::new();
    while !text.ends_with("}}") {
        text.push(chars.next().ok_or_else(|| Error::new("a `{{` is never closed").cure("close it with `}}`"))?);
    }
    let name = text[..text.len() - 2].trim();
    match !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.-$".contains(c)) {
        true => Ok(Segment::Slot(Key::slot(name))),
        false => Script::compile(&format!("{{{{{text}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_template_is_refused_with_its_cause() {
        let cause = |source: &str| Alternative::parse(source).unwrap_err().to_string();
        assert!(cause("a [cheap|dear hotel").contains("never closed"));
        assert!(cause("under {{ value").contains("never closed"));
        assert!(cause("{{ value | }}").contains("bad template"));
        assert!(cause(&"[".repeat(100_000)).contains("limit of 32"));
    }

    #[test]
    fn escapes_and_a_lone_at_sign_are_text() {
        let alternative = Alternative::parse(r"@ \[a\] \{\{ b }}").unwrap();
        assert!(alternative.tags.is_empty());
        assert!(matches!(alternative.segments.as_slice(), [Segment::Text(text)] if text == "@ [a] {{ b }}"));
    }
}
