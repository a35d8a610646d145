//! Expands rules into a draft. An alternative that cannot be finished leaves no trace, and another is tried.

use super::marks::{NEXT_VARIABLE, TRUE};
use super::script::{Rendered, SIZE_LIMIT, Script};
use super::template::{DEPTH_LIMIT, Key, Name, Node, Rule, Span, Traits};
use super::writer::{Scope, Writer};
use crate::base::random::{Dice, Draw};
use crate::engine::record::Split;

/// How many frames must come between two uses of one.
const FRAMES_AVOIDED: usize = 8;
/// The most alternatives that one render may try.
const STEP_LIMIT: u32 = 200_000;

/// A limit that a render has gone over.
#[derive(Clone, Copy)]
pub(super) enum Excess {
    Depth,
    Size,
}

impl Excess {
    pub fn message(self) -> String {
        match self {
            Self::Depth => format!("rules are nested over the limit of {DEPTH_LIMIT} deep"),
            Self::Size => format!("one render is over the limit of {} KB", SIZE_LIMIT >> 10),
        }
    }
}

impl<'a> Writer<'a> {
    /// Writes one of the locale's rules.
    pub(super) fn say(&mut self, rule: Name, scope: Scope<'_, 'a>) -> bool {
        self.lexicon.rule(rule).is_some_and(|rule| self.expand(rule, scope))
    }

    /// Writes one of the locale's rules in the way that this dialogue keeps to.
    pub(super) fn habitually(&mut self, rule: Name, scope: Scope<'_, 'a>) -> bool {
        self.lexicon.rule(rule).is_some_and(|rule| self.keep_to(rule, self.persona.habits, scope))
    }

    /// Writes a rule that has no slots.
    pub(super) fn word(&mut self, rule: Name) -> bool {
        self.say(rule, &|_, _| None)
    }

    /// Writes one item of a rule that is a list, such as the months.
    pub(super) fn nth(&mut self, rule: Name, place: usize) -> bool {
        let item = self.lexicon.rule(rule).and_then(|rule| self.templates.alternatives(*rule).get(place));
        item.is_some_and(|item| self.attempt(|writer| writer.fill(*item, &|_, _| None)))
    }

    pub(super) fn expand(&mut self, rule: &Rule, scope: Scope<'_, 'a>) -> bool {
        !rule.is_empty() && self.fill_any(*rule, None, scope)
    }

    /// Writes the same alternative for the same `habit`, where it fits. With 0, that is the first which does.
    pub(super) fn keep_to(&mut self, rule: &Rule, habit: u64, scope: Scope<'_, 'a>) -> bool {
        !rule.is_empty() && self.fill_any(*rule, Some(habit), scope)
    }

    /// Tries a rule's alternatives in random order, until `write` succeeds with one.
    pub(super) fn any_of(&mut self, rule: &Rule, write: &dyn Fn(&mut Self, Node) -> bool) -> bool {
        self.search(rule, None, write)
    }

    pub(super) fn search(&mut self, rule: &Rule, habit: Option<u64>, write: &dyn Fn(&mut Self, Node) -> bool) -> bool {
        !rule.is_empty()
            && self.try_each(*rule, habit, |writer, alternative| writer.attempt(|writer| write(writer, alternative)))
    }

    #[inline(never)]
    fn fill_any(&mut self, rule: Rule, habit: Option<u64>, scope: Scope<'_, 'a>) -> bool {
        self.try_each(rule, habit, |writer, alternative| match alternative {
            // The commonest alternatives leave nothing to undo.
            Node::Text(text) => writer.raw(&writer.templates.text[text.range()]),
            Node::Sequence { needs, bars, .. } if !writer.voice().meet(needs, bars) => false,
            _ => writer.attempt(|writer| writer.fill_part(alternative, scope)),
        })
    }

    /// The rule is not empty, and `write` leaves no trace where it fails.
    fn try_each(&mut self, rule: Rule, habit: Option<u64>, write: impl Fn(&mut Self, Node) -> bool) -> bool {
        if self.depth >= DEPTH_LIMIT {
            self.excess.get_or_insert(Excess::Depth);
        } else if self.draft.len() > SIZE_LIMIT || self.steps > STEP_LIMIT {
            self.excess.get_or_insert(Excess::Size);
        }
        if self.excess.is_some() {
            return false;
        }
        let alternatives = self.templates.alternatives(rule);
        let count = alternatives.len();
        // Every step that shares no factor with the count visits all alternatives, with no list to shuffle.
        let mut dice = Dice(if count > 1 { habit.unwrap_or_else(|| self.random.bits()) } else { 0 });
        let (mut at, mut step) = if dice.0 == 0 { (0, 1) } else { (dice.below(count), 0) };
        self.depth += 1;
        let mut untried = count;
        let written = loop {
            (self.steps, untried) = (self.steps + 1, untried - 1);
            let (alternative, digest) = match alternatives[at] {
                Node::Held { split, digest, body } => {
                    (self.is_open(split, digest).then(|| self.templates.nodes[body as usize]), Some(digest))
                }
                other => (Some(other), None),
            };
            if alternative.is_some_and(|alternative| write(self, alternative)) {
                if let Some(digest) = digest {
                    self.frames.push(digest);
                }
                break true;
            }
            if untried == 0 {
                break false;
            }
            if step == 0 {
                step = draw_step(&mut dice, count);
            }
            at = if at + step < count { at + step } else { at + step - count };
        };
        self.depth -= 1;
        written
    }

    fn is_open(&self, split: Split, digest: u32) -> bool {
        (split == self.split || !self.recipe.holdouts.wording)
            && !self.frames[self.frames.len().saturating_sub(FRAMES_AVOIDED)..].contains(&digest)
    }

    pub(super) fn fill(&mut self, alternative: Node, scope: Scope<'_, 'a>) -> bool {
        self.fill_part(alternative, scope)
    }

    /// Most parts are a few letters, which cost less to write than a call does.
    #[inline(always)]
    fn fill_part(&mut self, part: Node, scope: Scope<'_, 'a>) -> bool {
        let templates = self.templates;
        match part {
            Node::Text(text) => self.raw(&templates.text[text.range()]),
            Node::Slot(key) => self.slot(&templates.keys[key as usize], scope),
            Node::Tag { key, negated } => self.holds(&templates.keys[key as usize], scope) != negated,
            Node::Choice(rule) | Node::Rule(rule) => self.fill_any(rule, None, scope),
            Node::Script(script) => self.run(&templates.scripts[script as usize], scope),
            Node::Sequence { parts, needs, bars } => self.voice().meet(needs, bars) && self.fill_all(parts, scope),
            Node::Held { body, .. } => self.fill_all(Span::new(body as usize..body as usize + 1), scope),
        }
    }

    #[inline(never)]
    fn fill_all(&mut self, parts: Span, scope: Scope<'_, 'a>) -> bool {
        self.templates.nodes[parts.range()].iter().all(|part| self.fill_part(*part, scope))
    }

    fn slot(&mut self, key: &Key, scope: Scope<'_, 'a>) -> bool {
        scope(self, key).unwrap_or_else(|| self.expand(&key.rule, scope))
    }

    fn voice(&self) -> Traits {
        if self.is_user { self.persona.traits } else { Traits::ASSISTANT.with(Traits::NEUTRAL) }
    }

    /// A slot serves as a tag too, which holds where the slot is on hand.
    fn holds(&mut self, tag: &Key, scope: Scope<'_, 'a>) -> bool {
        let is_trait = self.voice().has(tag.traits);
        is_trait && self.is_user || self.rehearse(|writer| scope(writer, tag).unwrap_or(is_trait))
    }

    #[inline(never)]
    fn run(&mut self, script: &Script, scope: Scope<'_, 'a>) -> bool {
        let (keys, start, mut values) = (&self.templates.keys, self.draft.len(), String::with_capacity(128));
        for key in script.variables.iter().map(|key| &keys[*key as usize]) {
            if self.attempt(|writer| writer.slot(key, scope)) && self.draft.len() > start {
                values.push_str(&self.draft[start..]);
                self.draft.truncate(start);
            } else if self.holds(key, scope) {
                values.push(TRUE);
            }
            values.push(NEXT_VARIABLE);
        }
        match &*script.render(keys, &values) {
            Rendered::Text(text) => self.raw(text),
            Rendered::Unfit => false,
            Rendered::TooLong => {
                self.excess = Some(Excess::Size);
                false
            }
        }
    }
}

/// For each small count, a bit for each step that shares no factor with it.
const COPRIME_STEPS: [u64; 64] = {
    let (mut steps, mut pair) = ([0; 64], 0);
    while pair < 64 * 64 {
        steps[pair / 64] |= (is_coprime(pair % 64, pair / 64) as u64) << (pair % 64);
        pair += 1;
    }
    steps
};

const fn is_coprime(mut a: usize, mut b: usize) -> bool {
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a == 1
}

/// A step that shares no factor with the count.
fn draw_step(dice: &mut Dice, count: usize) -> usize {
    if count <= 2 {
        return 1;
    }
    loop {
        let step = 1 + dice.below(count);
        if COPRIME_STEPS.get(count).map_or_else(|| is_coprime(step, count), |steps| (steps >> step) & 1 == 1) {
            return step;
        }
    }
}
