//! A locale's grammar and a pack's words, compiled, with every name turned into an index.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use typed_index_collections::TiVec;

use super::entity_phrases::{EntityPhrases, KindPhrases, entity, kind};
use super::errand_phrases::{
    ErrandNames, ErrandPhrases, FindPhrases, RulePhrases, errand_phrases, find_phrases, rule_phrases,
};
use super::lists::Lists;
use super::names::{Names, names};
use super::parse::Parser;
use super::template::{Key, Name, Node, Rule, Templates};
use super::tool_phrases::{LinkPhrases, ToolPhrases, link, rivals, tool};
use crate::base::embedded::{self, Grammars};
use crate::base::error::{Error, Result};
use crate::base::random::hash;
use crate::base::text::Source;
use crate::base::value::Text;
use crate::engine::generate::holdout::split_of;
use crate::engine::pack::schema::Map;
use crate::engine::pack::words::{Noun, Phrases};
use crate::engine::pack::{Action, EntityId, ErrandId, FindId, KindId, LinkId, Locale, Pack, RuleId, ToolId};

/// The files of a locale that hold its rules.
const GRAMMAR_FILES: [&str; 4] = ["user", "assistant", "values", "policy"];
/// The table of frames, which are held out.
const FRAMES: &str = "user.";

/// The singular and the plural.
pub type Nouns = Vec<[Text; 2]>;

pub struct Lexicon {
    rules: FxHashMap<Name, Rule>,
    pub(super) templates: Templates,
    pub(super) lists: Lists,
    pub(super) beyond: Rule,
    pub(super) asides: Rule,
    /// What the gold passes as it was said.
    pub(super) names: Names,
    pub(super) mixes: FxHashMap<Text, MixPhrases>,
    pub(super) kinds: TiVec<KindId, KindPhrases>,
    pub(super) entities: TiVec<EntityId, EntityPhrases>,
    pub(super) tools: TiVec<ToolId, ToolPhrases>,
    pub(super) links: TiVec<LinkId, LinkPhrases>,
    pub(super) policy: TiVec<RuleId, RulePhrases>,
    pub(super) finds: TiVec<FindId, FindPhrases>,
    pub(super) errands: TiVec<ErrandId, ErrandPhrases>,
    pub(super) errand_names: ErrandNames,
}

/// What the user says of a mix's errand, and what the reasoning says of its tools.
#[derive(Default)]
pub(super) struct MixPhrases {
    pub why: Rule,
    pub beyond: Rule,
    /// Its tools that have a look-alike, each with that.
    pub rivals: Vec<(ToolId, ToolId)>,
}

/// A wire name as words.
pub(super) fn in_words(name: &str) -> Text {
    name.chars().map(|c| if matches!(c, '_' | '-') { ' ' } else { c }).collect()
}

pub(super) fn nouns(written: &[Noun]) -> Nouns {
    written.iter().map(|noun| noun.forms().map(Text::from)).collect()
}

/// A frame's digest, as a dialogue lists it.
pub(super) fn frame_name(digest: u32) -> Text {
    (0..8).rev().filter_map(|place| char::from_digit((digest >> (4 * place)) & 15, 16)).collect()
}

/// All that a phrase may name as a slot, beside the generator's own slots.
fn pack_names(pack: &Pack, errand_names: &ErrandNames) -> FxHashSet<Name> {
    let kinds = pack.kinds.iter().flat_map(|kind| kind.fields.iter().map(|field| &field.name).chain([&kind.name]));
    let columns = pack.entities.iter().flat_map(|entity| &entity.columns).map(|column| &column.name);
    let parameters = pack.tools.iter().flat_map(|tool| &tool.parameters).map(|parameter| &parameter.name);
    kinds.chain(columns).chain(parameters).map(|name| Name::of(name)).chain(errand_names.all()).collect()
}

/// Compiles one file's phrases, and points at the line of any fault.
pub(super) struct Compiler<'c> {
    pub file: &'c Source,
    rules: &'c FxHashMap<Name, Rule>,
    parser: &'c RefCell<Parser>,
}

impl Compiler<'_> {
    pub(super) fn rule(&self, phrases: &[String], path: &[&str], has_slot: &dyn Fn(&str) -> bool) -> Result<Rule> {
        let mut parser = self.parser.borrow_mut();
        let compile = |(place, source): (usize, &String)| {
            let checked = parser.parse(source).and_then(|alternative| {
                let is_unknown = |key: &Key| !has_slot(&key.text) && !self.rules.contains_key(&key.name);
                match parser.templates.slot(alternative, &is_unknown) {
                    Some(key) => Err(Error::new(format!("`{}` is no slot of this phrase, and no rule", key.text))),
                    None => Ok(alternative),
                }
            });
            checked.map_err(|error| error.at(self.file.locate(&[path, &[&place.to_string()]].concat())))
        };
        let alternatives: Vec<Node> = phrases.iter().enumerate().map(compile).collect::<Result<_>>()?;
        Ok(Rule(parser.templates.store(alternatives)))
    }
}

pub(super) fn grammar_files(locale: &Locale) -> Result<Vec<Source>> {
    let known = embedded::folders::<Grammars>();
    if !known.iter().any(|name| *name == locale.name) {
        let message = format!("turnsmith has no grammar for `{}`, only for [{}]", locale.name, known.join(", "));
        let cure = "name the file after one of those, or add a grammar as docs/grammar.md says";
        return Err(Error::new(message).cure(cure).at(locale.file.locate(&[])));
    }
    GRAMMAR_FILES.iter().map(|file| embedded::source::<Grammars>(&format!("{}/{file}.toml", locale.name))).collect()
}

pub(super) struct GrammarRule {
    pub name: String,
    /// Its table and key in the file.
    path: [String; 2],
    pub phrases: Phrases,
}

pub(super) fn grammar_rules(file: &Source) -> Result<Vec<GrammarRule>> {
    let mut rules = Vec::new();
    for (table, entries) in file.toml::<Map<Map<Phrases>>>()? {
        for (key, phrases) in entries {
            let name = if table == "rule" { key.clone() } else { format!("{table}.{key}") };
            rules.push(GrammarRule { name, path: [table.clone(), key], phrases });
        }
    }
    Ok(rules)
}

/// The grammar's rules, with the alternatives that the pack adds. The first frame of a move serves every split, and
/// each other belongs to one.
fn compile_rules(locale: &Locale, parser: &RefCell<Parser>) -> Result<FxHashMap<Name, Rule>> {
    let mut rules = FxHashMap::<Name, Rule>::default();
    let mut add = |name: &str, phrases: &[String], file: &Source, path: &[&str]| {
        let mut rule = Compiler { file, rules: &rules, parser }.rule(phrases, path, &|_| true)?;
        let earlier = rules.get(&Name::of(name)).copied().unwrap_or_default();
        if name.starts_with(FRAMES) || !earlier.is_empty() {
            let templates = &mut parser.borrow_mut().templates;
            let mut all = templates.alternatives(earlier).to_vec();
            for (body, source) in rule.0.range().zip(phrases) {
                let digest = (hash(0, source) >> 32) as u32;
                all.push(match name.starts_with(FRAMES) && !all.is_empty() {
                    true => Node::Held { split: split_of(&frame_name(digest)), digest, body: body as u32 },
                    false => templates.nodes[body],
                });
            }
            rule = Rule(templates.store(all));
        }
        rules.insert(Name::of(name), rule);
        Ok::<_, Error>(())
    };
    for file in grammar_files(locale)? {
        for GrammarRule { name, path: [table, key], phrases } in grammar_rules(&file)? {
            add(&name, &phrases, &file, &[&table, &key])?;
        }
    }
    for (name, phrases) in &locale.words.rule {
        add(name, phrases, &locale.file, &["rule", name])?;
    }
    Ok(rules)
}

fn each<I: From<usize>, T>(keys: impl Iterator<Item = I>, compile: impl Fn(I) -> Result<T>) -> Result<TiVec<I, T>> {
    keys.map(compile).collect()
}

impl Lexicon {
    pub fn new(pack: &Pack, locale: &Locale) -> Result<Self> {
        let errand_names = ErrandNames::new(pack);
        let parser = RefCell::new(Parser::new(pack_names(pack, &errand_names)));
        let rules = compile_rules(locale, &parser)?;
        let lists = Lists::new(&parser.borrow().templates, &rules);
        let (words, compiler) = (&locale.words, &Compiler { file: &locale.file, rules: &rules, parser: &parser });
        let entities = each(pack.entities.keys(), |at| entity(pack, words, compiler, at))?;
        let mut mixes = FxHashMap::<Text, MixPhrases>::default();
        for mix in &pack.mixes {
            mixes.entry(mix.name.clone()).or_default().rivals = rivals(pack, words, mix);
        }
        for (name, written) in &words.goal {
            let rule = |phrases, key| compiler.rule(phrases, &["goal", name, key], &|_| false);
            let mix = mixes.entry(name.into()).or_default();
            (mix.why, mix.beyond) = (rule(&written.why, "why")?, rule(&written.beyond, "beyond")?);
        }
        Ok(Self {
            mixes,
            names: names(pack, locale),
            beyond: compiler.rule(&words.beyond, &["beyond"], &|_| false)?,
            asides: compiler.rule(&words.asides, &["asides"], &|slot| pack.kind(slot).is_some())?,
            kinds: each(pack.kinds.keys(), |at| kind(pack, words, compiler, at))?,
            tools: each(pack.tools.keys(), |at| tool(pack, words, compiler, at, (&entities, &lists)))?,
            links: each(pack.links.keys(), |at| link(pack, words, compiler, at))?,
            policy: each(pack.policy.rules.keys(), |at| rule_phrases(pack, words, (compiler, &errand_names), at))?,
            finds: each(pack.errands.finds.keys(), |at| find_phrases(pack, words, (compiler, &errand_names), at))?,
            errands: each(pack.errands.all.keys(), |at| errand_phrases(pack, words, (compiler, &errand_names), at))?,
            templates: parser.take().link(&rules),
            entities,
            errand_names,
            lists,
            rules,
        })
    }

    pub(super) fn rule(&self, name: Name) -> Option<&Rule> {
        self.rules.get(&name)
    }

    /// The phrases that the pack lacks, and for which the locale's stiff stand-ins are used.
    pub fn gaps(&self, pack: &Pack, locale: &Locale) -> Vec<Error> {
        let mut gaps = Vec::new();
        let asked_for = |at: &ToolId| pack.mixes.iter().any(|mix| mix.errands.is_empty() && mix.intents.contains(at));
        for at in pack.tools.keys().filter(asked_for) {
            let (tool, phrases) = (&pack.tools[at], &self.tools[at]);
            if phrases.verbs.is_empty() && !matches!(tool.action, Action::Search { .. }) {
                let error = Error::new(format!("`{}` has no `do` phrase", tool.name));
                gaps.push(error.at(locale.file.locate(&["tool", &tool.name])));
            }
            for ((place, parameter), phrases) in tool.parameters.iter_enumerated().zip(&phrases.parameters) {
                let is_spoken = parameter.context.is_none()
                    && (parameter.is_required() || parameter.weight > 0.0)
                    && tool.period.is_none_or(|[_, end]| end != place);
                if is_spoken
                    && phrases.places.after.is_empty()
                    && phrases.places.before.is_empty()
                    && phrases.when.is_empty()
                {
                    let error = Error::new(format!("`{}` of `{}` has no `after` phrase", parameter.name, tool.name));
                    gaps.push(error.at(locale.file.locate(&["tool", &tool.name, "parameters", &parameter.name])));
                }
            }
        }
        gaps
    }
}

/// A sentence without the capitals that it may start with, so that it can follow "also,".
pub(super) fn as_clause(sentence: &str) -> String {
    let (mut clause, mut depth, mut starts) = (String::new(), 0, true);
    for (at, c) in sentence.char_indices() {
        let is_word =
            sentence[at + c.len_utf8()..].starts_with(|next: char| next.is_lowercase() || c == 'A' && next == ' ');
        clause.push(if starts && is_word { c.to_ascii_lowercase() } else { c });
        depth += i32::from(c == '[') - i32::from(c == ']');
        let in_tag = clause.rsplit(' ').nth(usize::from(c == ' ')).is_some_and(|word| word.starts_with('@'));
        if depth <= 0 && !in_tag {
            return clause + &sentence[at + c.len_utf8()..];
        }
        starts = matches!(c, '[' | '|') || c == ' ' && in_tag;
    }
    clause
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_loses_only_its_opening_capital() {
        assert_eq!(as_clause("@terse [Who|A bus|I|TSA] in Rome [Ab|Cd]?"), "@terse [who|a bus|I|TSA] in Rome [Ab|Cd]?");
        assert_eq!(as_clause("What is in Rome?"), "what is in Rome?");
    }
}
