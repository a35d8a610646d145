//! A pack's phrases for its rules, finds and errands, compiled.

use super::lexicon::Compiler;
use super::template::Rule;
use crate::base::error::Result;
use crate::engine::pack::words::{ErrandWords, FindWords, WayWords, Words};
use crate::engine::pack::{ErrandId, FindId, Pack, RuleId};

pub(super) struct RulePhrases {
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

/// Whether it names a find, a note, or a value that users state.
fn is_find(pack: &Pack, slot: &str) -> bool {
    let mut said = pack.errands.finds.iter().flat_map(|find| &find.ways).flat_map(|way| &way.says);
    pack.errands.slots().any(|(name, _)| name == slot.trim_end_matches(IN_LINES).trim_end_matches(WITH_COMMAS))
        || said.any(|said| said.name == slot.trim_end_matches(WITH_COMMAS))
}

/// The reason for a call can name its tool too.
fn is_in_why(pack: &Pack, slot: &str) -> bool {
    slot == "tool" || is_find(pack, slot)
}

pub(super) fn rule_phrases(pack: &Pack, words: &Words, compiler: &Compiler, at: RuleId) -> Result<RulePhrases> {
    let rule = &pack.policy.rules[at];
    let (name, written) = (rule.name.as_str(), &words.policy[rule.name.as_str()]);
    let has_slot =
        |slot: &str| is_find(pack, slot) || rule.tools.iter().any(|own| pack.tools[own.tool].parameter(slot).is_some());
    Ok(RulePhrases {
        refusal: compiler.rule(&written.refusal, &["policy", name, "refusal"], &has_slot)?,
        claims: compiler.rule(&written.claims, &["policy", name, "claims"], &|_| false)?,
        offer: compiler.rule(&written.offer, &["policy", name, "offer"], &has_slot)?,
        condition: compiler.rule(&written.condition, &["policy", name, "condition"], &has_slot)?,
        fails: compiler.rule(&written.fails, &["policy", name, "fails"], &has_slot)?,
    })
}

pub(super) fn find_phrases(pack: &Pack, words: &Words, compiler: &Compiler, at: FindId) -> Result<FindPhrases> {
    let (find, unwritten, no_way) = (&pack.errands.finds[at], FindWords::default(), WayWords::default());
    let (name, written) = (find.name.as_str(), words.find.get(find.name.as_str()).unwrap_or(&unwritten));
    let mut ways = Vec::new();
    for way in &find.ways {
        let own = written.way.get(way.name.as_str()).unwrap_or(&no_way);
        let has_slot = |slot: &str| slot == "value" || is_find(pack, slot);
        let rule = |phrases: &[String], key: &str| {
            compiler.rule(phrases, &["find", name, "way", way.name.as_str(), key], &has_slot)
        };
        ways.push(WayPhrases { say: rule(&own.say, "say")?, alone: rule(&own.alone, "alone")? });
    }
    let rule = |phrases: &[String], key: &str| {
        compiler.rule(phrases, &["find", name, key], &|slot| slot == "value" || is_find(pack, slot))
    };
    Ok(FindPhrases {
        alone: rule(&written.alone, "alone")?,
        ask: rule(&written.ask, "ask")?,
        question: rule(&written.question, "question")?,
        tell: rule(&written.tell, "tell")?,
        why: compiler.rule(&written.why, &["find", name, "why"], &|slot| is_in_why(pack, slot))?,
        lacks: rule(&written.lacks, "lacks")?,
        wants: rule(&written.wants, "wants")?,
        ways,
    })
}

pub(super) fn errand_phrases(pack: &Pack, words: &Words, compiler: &Compiler, at: ErrandId) -> Result<ErrandPhrases> {
    let (name, unwritten) = (pack.errands.all[at].name.as_str(), ErrandWords::default());
    let written = words.errand.get(name).unwrap_or(&unwritten);
    let rule =
        |phrases: &[String], key: &str| compiler.rule(phrases, &["errand", name, key], &|slot| is_find(pack, slot));
    Ok(ErrandPhrases {
        summary: rule(&written.summary, "summary")?,
        verbs: rule(&written.r#do, "do")?,
        say: rule(&written.say, "say")?,
        add: rule(&written.add, "add")?,
        drop: rule(&written.drop, "drop")?,
        wants: rule(&written.wants, "wants")?,
        why: compiler.rule(&written.why, &["errand", name, "why"], &|slot| is_in_why(pack, slot))?,
        confirm: rule(&written.confirm, "confirm")?,
        done: rule(&written.done, "done")?,
        think: rule(&written.think, "think")?,
    })
}
