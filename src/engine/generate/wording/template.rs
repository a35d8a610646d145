//! Compiled phrases. They lie side by side in a few arrays, since a dialogue reads hundreds of them from all over.

use std::ops::Range;

use super::script::Script;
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

/// A set of the tags that say who is speaking.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Self = Self(0);
    pub const CASUAL: Self = Self(1);
    pub const NEUTRAL: Self = Self(2);
    pub const FORMAL: Self = Self(4);
    pub const TERSE: Self = Self(8);
    pub const CHATTY: Self = Self(16);
    pub const ASSISTANT: Self = Self(32);

    pub fn named(name: &str) -> Self {
        match name {
            "casual" => Self::CASUAL,
            "neutral" => Self::NEUTRAL,
            "formal" => Self::FORMAL,
            "terse" => Self::TERSE,
            "chatty" => Self::CHATTY,
            "assistant" => Self::ASSISTANT,
            _ => Self::NONE,
        }
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, one: Self) -> bool {
        self.0 & one.0 != 0
    }

    pub fn meet(self, needs: Self, bars: Self) -> bool {
        ((needs.0 & !self.0) | (bars.0 & self.0)) == 0
    }
}

/// What a template asks of its scope.
#[derive(Debug)]
pub struct Key {
    pub name: Name,
    pub text: Text,
    pub is_tag: bool,
    /// `@tag=value`
    pub equals: Option<Text>,
    /// The trait of this name, if there is one.
    pub traits: Traits,
    /// The rule of this name, which is empty if there is none.
    pub rule: Rule,
}

/// A part of a text or an array.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The nodes that are a phrase's alternatives.
#[derive(Debug, Clone, Copy, Default)]
pub struct Rule(pub Span);

impl Rule {
    pub fn is_empty(self) -> bool {
        self.0.range().is_empty()
    }
}

/// An alternative, or a part of one. Its numbers are places in the arrays of [`Templates`].
#[derive(Debug, Clone, Copy)]
pub enum Node {
    Text(Span),
    Slot(u32),
    /// A slot that no scope has, and that can only mean this rule.
    Rule(Rule),
    Tag {
        key: u32,
        negated: bool,
    },
    Choice(Rule),
    Script(u32),
    /// Parts in a row, for a speaker who has all traits that it `needs` and none that it `bars`.
    Sequence {
        parts: Span,
        needs: Traits,
        bars: Traits,
    },
    /// A frame that is held out.
    Held {
        split: Split,
        digest: u32,
        body: u32,
    },
}

#[derive(Default)]
pub struct Templates {
    pub text: String,
    pub nodes: Vec<Node>,
    pub keys: Vec<Key>,
    pub scripts: Vec<Script>,
}

impl Templates {
    pub fn alternatives(&self, rule: Rule) -> &[Node] {
        &self.nodes[rule.0.range()]
    }

    /// Adds nodes, side by side.
    pub fn store(&mut self, nodes: impl IntoIterator<Item = Node>) -> Span {
        let start = self.nodes.len();
        self.nodes.extend(nodes);
        Span::new(start..self.nodes.len())
    }

    /// A rule's alternatives that are nothing but text, whatever their tags.
    pub fn texts(&self, rule: Rule) -> impl Iterator<Item = &str> {
        self.alternatives(rule).iter().filter_map(|alternative| {
            let parts = match alternative {
                Node::Sequence { parts, .. } => &self.nodes[parts.range()],
                only => std::slice::from_ref(only),
            };
            let (Node::Text(text), tags) = parts.split_last()? else { return None };
            let is_tag = |part: &Node| match part {
                Node::Sequence { parts, .. } => parts.range().is_empty(),
                other => matches!(other, Node::Tag { .. }),
            };
            tags.iter().all(is_tag).then(|| &self.text[text.range()])
        })
    }

    /// The first of a node's plain slots, those in its choices included, that `matches`.
    pub fn slot(&self, node: Node, matches: &impl Fn(&Key) -> bool) -> Option<&Key> {
        self.slot_among(&[node], matches)
    }

    fn slot_among(&self, nodes: &[Node], matches: &impl Fn(&Key) -> bool) -> Option<&Key> {
        nodes.iter().find_map(|node| match *node {
            Node::Slot(key) => Some(&self.keys[key as usize]).filter(|key| matches(key)),
            Node::Choice(Rule(parts)) | Node::Sequence { parts, .. } => {
                self.slot_among(&self.nodes[parts.range()], matches)
            }
            Node::Held { body, .. } => self.slot(self.nodes[body as usize], matches),
            Node::Text(_) | Node::Rule(_) | Node::Tag { .. } | Node::Script(_) => None,
        })
    }
}
