//! Compiles a phrase's alternatives. Plain slots and choices become nodes; anything else is left to Tera.

use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::{self, STOP};
use super::script::Script;
use super::template::{DEPTH_LIMIT, Key, Name, Node, Rule, Span, Templates, Traits};
use crate::base::error::{Error, Result};
use crate::base::value::Text;

#[derive(Default)]
pub struct Parser {
    pub templates: Templates,
    /// What the pack calls its columns, parameters and so on, any of which may be a slot.
    pack_names: FxHashSet<Name>,
    /// Each key's place, by how it is written and whether it is a tag.
    places: FxHashMap<(Name, bool), u32>,
    /// The parts of the sequences and choices that are still open.
    pending: Vec<Node>,
}

impl Parser {
    pub fn new(pack_names: FxHashSet<Name>) -> Self {
        Self { pack_names, ..Self::default() }
    }

    pub fn parse(&mut self, source: &str) -> Result<Node> {
        let source = marks::mark_agreement(source);
        let mut rest = &*source;
        self.pending.clear();
        if !source.contains("{%") || source.contains("\\{%") {
            return self.alternative(&mut rest, 0);
        }
        self.tags(&mut rest);
        let mut body = rest.to_owned();
        if body.ends_with(['.', '?', '!']) {
            body.insert(body.len() - 1, STOP);
        }
        let script = self.script(&body)?;
        self.pending.push(script);
        Ok(self.sequence(0))
    }

    /// Gives each key the rule of its name, and puts the rule in place of a slot that can mean nothing else.
    pub fn link(self, rules: &FxHashMap<Name, Rule>) -> Templates {
        let mut templates = self.templates;
        for key in &mut templates.keys {
            key.rule = rules.get(&key.name).copied().unwrap_or_default();
        }
        // The generator's own slots are named so.
        let is_word = |key: &Key| key.text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_rule = |key: &&Key| !key.rule.is_empty() && !is_word(key) && !self.pack_names.contains(&key.name);
        for node in &mut templates.nodes {
            if let Node::Slot(key) = *node
                && let Some(key) = templates.keys.get(key as usize).filter(is_rule)
            {
                *node = Node::Rule(key.rule);
            }
        }
        templates
    }

    /// Reads up to the end, or within a choice up to its next `|` or `]`.
    fn alternative(&mut self, rest: &mut &str, depth: usize) -> Result<Node> {
        if depth > DEPTH_LIMIT {
            return Err(Error::new(format!("choices are nested over the limit of {DEPTH_LIMIT} deep")));
        }
        let first = self.pending.len();
        self.tags(rest);
        loop {
            self.text(rest, depth > 0);
            let part = if let Some(inner) = rest.strip_prefix('[') {
                *rest = inner;
                self.choice(rest, depth + 1)?
            } else if rest.starts_with("{{") {
                self.expression(rest)?
            } else {
                return Ok(self.sequence(first));
            };
            self.pending.push(part);
        }
    }

    /// The pending parts from `first` on, as one node. It takes over the traits that they start with.
    fn sequence(&mut self, first: usize) -> Node {
        if self.pending.len() == first + 1 {
            return self.pending.remove(first);
        }
        let (mut needs, mut bars, mut parts) = (Traits::NONE, Traits::NONE, self.pending.drain(first..).peekable());
        while let Some(Node::Sequence { needs: own, bars: barred, .. }) =
            parts.next_if(|part| matches!(part, Node::Sequence { .. }))
        {
            (needs, bars) = (needs.with(own), bars.with(barred));
        }
        Node::Sequence { parts: self.templates.store(parts), needs, bars }
    }

    fn tags(&mut self, rest: &mut &str) {
        let starts_tag = |after: &&str| after.starts_with(|c: char| c.is_alphabetic() || c == '!');
        while let Some(after) = rest.strip_prefix('@').filter(starts_tag) {
            let (tag, after) = after.split_at(after.find([' ', '|', ']']).unwrap_or(after.len()));
            *rest = after.strip_prefix(' ').unwrap_or(after);
            let (negated, tag) = (tag.starts_with('!'), tag.trim_start_matches('!'));
            let traits = Traits::named(tag);
            let node = match traits == Traits::NONE || self.pack_names.contains(&Name::of(tag)) {
                true => Node::Tag { key: self.key(tag, true), negated },
                false if negated => Node::Sequence { parts: Span::default(), needs: Traits::NONE, bars: traits },
                false => Node::Sequence { parts: Span::default(), needs: traits, bars: Traits::NONE },
            };
            self.pending.push(node);
        }
    }

    /// Reads up to the next choice or expression, or the end of the alternative.
    fn text(&mut self, rest: &mut &str, in_choice: bool) {
        let text = &mut self.templates.text;
        let start = text.len();
        loop {
            let is_special = |byte: u8| matches!(byte, b'\\' | b'[' | b']' | b'|' | b'{' | b'.' | b'?' | b'!');
            let plain;
            (plain, *rest) = rest.split_at(rest.bytes().position(is_special).unwrap_or(rest.len()));
            text.push_str(plain);
            let mut chars = rest.chars();
            match chars.next() {
                None | Some('[') => break,
                Some('|' | ']') if in_choice => break,
                Some('{') if chars.as_str().starts_with('{') => break,
                Some('\\') => text.push(chars.next().unwrap_or('\\')),
                Some(stop @ ('.' | '?' | '!')) => text.extend([STOP, stop]),
                Some(other) => text.push(other),
            }
            *rest = chars.as_str();
        }
        self.pending.extend((text.len() > start).then(|| Node::Text(Span::new(start..text.len()))));
    }

    /// What follows `[`.
    fn choice(&mut self, rest: &mut &str, depth: usize) -> Result<Node> {
        let first = self.pending.len();
        loop {
            let option = self.alternative(rest, depth)?;
            self.pending.push(option);
            let unclosed = || Error::new("a `[` is never closed").cure("close it, or write `\\[` for a bracket");
            let end;
            (end, *rest) = rest.split_at_checked(1).ok_or_else(unclosed)?;
            if end == "]" {
                return Ok(Node::Choice(Rule(self.templates.store(self.pending.drain(first..)))));
            }
        }
    }

    /// What starts with `{{`.
    fn expression(&mut self, rest: &mut &str) -> Result<Node> {
        let close = rest.as_bytes().windows(2).position(|two| two == b"}}");
        let close = close.ok_or_else(|| Error::new("a `{{` is never closed").cure("close it with `}}`"))?;
        let whole;
        (whole, *rest) = rest.split_at(close + 2);
        let name = whole[2..close].trim();
        match !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.' | '-' | '$')) {
            true => Ok(Node::Slot(self.key(name, false))),
            false => self.script(whole),
        }
    }

    fn script(&mut self, source: &str) -> Result<Node> {
        let script = Script::compile(source, |name| self.key(name, false))?;
        self.templates.scripts.push(script);
        Ok(Node::Script(self.templates.scripts.len() as u32 - 1))
    }

    fn key(&mut self, written: &str, is_tag: bool) -> u32 {
        let keys = &mut self.templates.keys;
        *self.places.entry((Name::of(written), is_tag)).or_insert_with(|| {
            let (text, equals) = written.split_once('=').map_or((written, None), |(text, value)| (text, Some(value)));
            let (name, traits, equals) = (Name::of(text), Traits::named(text), equals.map(Text::from));
            keys.push(Key { name, text: text.into(), is_tag, equals, traits, rule: Rule::default() });
            keys.len() as u32 - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_template_is_refused_with_its_cause() {
        let cause = |source: &str| Parser::default().parse(source).unwrap_err().to_string();
        assert!(cause("a [cheap|dear hotel").contains("never closed"));
        assert!(cause("under {{ value").contains("never closed"));
        assert!(cause("{{ value | }}").contains("bad template"));
        assert!(cause(&"[".repeat(100_000)).contains("limit of 32"));
    }

    #[test]
    fn escapes_and_a_lone_at_sign_are_text() {
        let mut parser = Parser::default();
        assert!(matches!(parser.parse(r"@ \[a\] \{\{ b }}"), Ok(Node::Text(_))));
        assert_eq!(parser.templates.text, "@ [a] {{ b }}");
    }

    #[test]
    fn a_packs_own_name_is_asked_of_the_scope_though_a_trait_or_rule_has_it_too() {
        let mut parser = Parser::new(["formal", "part.number"].map(Name::of).into_iter().collect());
        assert!(matches!(parser.parse("@formal"), Ok(Node::Tag { .. })));
        assert!(matches!(parser.parse("@!casual"), Ok(Node::Sequence { bars: Traits::CASUAL, .. })));
        parser.parse("{{ part.number }} {{ part.hello }}").unwrap();
        let rules = ["part.number", "part.hello"].map(|name| (Name::of(name), Rule(Span::new(1..2))));
        let nodes = parser.link(&rules.into_iter().collect()).nodes;
        assert!(matches!(nodes[..], [Node::Slot(_), Node::Text(_), Node::Rule(_)]));
    }
}
