//! A pack's phrases for its rules, finds and errands, compiled.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon::Compiler;
use super::template::{Name, Rule};
use crate::base::error::Result;
use crate::engine::pack::words::{ErrandWords, FindWords, WayWords, Words};
use crate::engine::pack::{ErrandId, FindId, KindId, Pack, RuleId};

pub(super) struct RulePhrases {
    pub sentence: String,
    pub refusal: Rule,
    pub claims: Rule,
    pub offer: Rule,
    pub condition: Rule,
    pub fails: Rule,
}

pub(super) struct FindPhrases {
    pub alone: Rule,
    pub ask: Rule,
    pub question: Rule,
    pub tell: Rule,
    pub why: Rule,
    pub lacks: Rule,
    pub wants: Rule,
    pub ways: Vec<WayPhrases>,
}

pub(super) struct WayPhrases {
    pub say: Rule,
    pub alone: Rule,
}

pub(super) struct ErrandPhrases {
    pub summary: Rule,
    pub verbs: Rule,
    pub say: Rule,
    pub add: Rule,
    pub drop: Rule,
    pub wants: Rule,
    pub why: Rule,
    pub confirm: Rule,
    pub done: Rule,
    pub think: Rule,
}

/// After a slot's name, it has a list written with each item on a line of its own.
pub(super) const IN_LINES: &str = ".lines";
/// After the name of a list, it has no "and" written before the last item.
pub(super) const WITH_COMMAS: &str = ".commas";

/// A slot's name without what says how its list is written.
pub(super) fn stem(slot: &str) -> &str {
    let slot = slot.strip_suffix(IN_LINES).unwrap_or(slot);
    slot.strip_suffix(WITH_COMMAS).unwrap_or(slot)
}

/// The slots of the phrases for errands.
pub(super) struct ErrandNames {
    /// The finds and then the notes, each with its place and kind.
    pub found: FxHashMap<Name, (usize, KindId)>,
    /// The values that users state.
    pub stated: FxHashSet<Name>,
}

impl ErrandNames {
    pub fn new(pack: &Pack) -> Self {
        let mut found = FxHashMap::default();
        for (place, (name, kind)) in pack.errands.slots().enumerate() {
            found.entry(Name::of(name)).or_insert((place, kind));
        }
        let stated = pack.errands.finds.iter().flat_map(|find| &find.ways).flat_map(|way| &way.says);
        Self { found, stated: stated.map(|said| Name::of(&said.name)).collect() }
    }

    pub fn all(&self) -> impl Iterator<Item = Name> {
        self.found.keys().chain(&self.stated).copied()
    }

    fn has(&self, slot: &str) -> bool {
        let name = Name::of(stem(slot));
        self.found.contains_key(&name) || !slot.ends_with(IN_LINES) && self.stated.contains(&name)
    }

    /// The reason for a call can name its tool too.
    fn has_in_why(&self, slot: &str) -> bool {
        slot == "tool" || self.has(slot)
    }
}

pub(super) fn rule_phrases(
    pack: &Pack,
    words: &Words,
    (compiler, names): (&Compiler, &ErrandNames),
    at: RuleId,
) -> Result<RulePhrases> {
    let rule = &pack.policy.rules[at];
    let (name, written) = (rule.name.as_str(), &words.policy[rule.name.as_str()]);
    let has_slot =
        |slot: &str| names.has(slot) || rule.tools.iter().any(|own| pack.tools[own.tool].parameter(slot).is_some());
    Ok(RulePhrases {
        sentence: written.sentence.trim().to_owned(),
        refusal: compiler.rule(&written.refusal, &["policy", name, "refusal"], &has_slot)?,
        claims: compiler.rule(&written.claims, &["policy", name, "claims"], &|_| false)?,
        offer: compiler.rule(&written.offer, &["policy", name, "offer"], &has_slot)?,
        condition: compiler.rule(&written.condition, &["policy", name, "condition"], &has_slot)?,
        fails: compiler.rule(&written.fails, &["policy", name, "fails"], &has_slot)?,
    })
}

pub(super) fn find_phrases(
    pack: &Pack,
    words: &Words,
    (compiler, names): (&Compiler, &ErrandNames),
    at: FindId,
) -> Result<FindPhrases> {
    let (find, unwritten, no_way) = (&pack.errands.finds[at], FindWords::default(), WayWords::default());
    let (name, written) = (find.name.as_str(), words.find.get(find.name.as_str()).unwrap_or(&unwritten));
    let mut ways = Vec::new();
    for way in &find.ways {
        let own = written.way.get(way.name.as_str()).unwrap_or(&no_way);
        let has_slot = |slot: &str| slot == "value" || names.has(slot);
        let rule = |phrases: &[String], key: &str| {
            compiler.rule(phrases, &["find", name, "way", way.name.as_str(), key], &has_slot)
        };
        ways.push(WayPhrases { say: rule(&own.say, "say")?, alone: rule(&own.alone, "alone")? });
    }
    let rule = |phrases: &[String], key: &str| {
        compiler.rule(phrases, &["find", name, key], &|slot| slot == "value" || names.has(slot))
    };
    Ok(FindPhrases {
        alone: rule(&written.alone, "alone")?,
        ask: rule(&written.ask, "ask")?,
        question: rule(&written.question, "question")?,
        tell: rule(&written.tell, "tell")?,
        why: compiler.rule(&written.why, &["find", name, "why"], &|slot| names.has_in_why(slot))?,
        lacks: rule(&written.lacks, "lacks")?,
        wants: rule(&written.wants, "wants")?,
        ways,
    })
}

pub(super) fn errand_phrases(
    pack: &Pack,
    words: &Words,
    (compiler, names): (&Compiler, &ErrandNames),
    at: ErrandId,
) -> Result<ErrandPhrases> {
    let (name, unwritten) = (pack.errands.all[at].name.as_str(), ErrandWords::default());
    let written = words.errand.get(name).unwrap_or(&unwritten);
    let rule = |phrases: &[String], key: &str| compiler.rule(phrases, &["errand", name, key], &|slot| names.has(slot));
    Ok(ErrandPhrases {
        summary: rule(&written.summary, "summary")?,
        verbs: rule(&written.r#do, "do")?,
        say: rule(&written.say, "say")?,
        add: rule(&written.add, "add")?,
        drop: rule(&written.drop, "drop")?,
        wants: rule(&written.wants, "wants")?,
        why: compiler.rule(&written.why, &["errand", name, "why"], &|slot| names.has_in_why(slot))?,
        confirm: rule(&written.confirm, "confirm")?,
        done: rule(&written.done, "done")?,
        think: rule(&written.think, "think")?,
    })
}
