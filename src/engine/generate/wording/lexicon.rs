//! A locale's grammar and a pack's words, compiled, with every name turned into an index.

use compact_str::format_compact;
use rustc_hash::FxHashMap;
use typed_index_collections::{TiSlice, TiVec};

use super::errand_phrases::{ErrandPhrases, FindPhrases, RulePhrases, errand_phrases, find_phrases, rule_phrases};
use super::template::{Alternative, Name, Rule};
use crate::base::embedded::{self, Grammars};
use crate::base::error::{Error, Result};
use crate::base::random::hash;
use crate::base::text::Source;
use crate::base::value::Text;
use crate::engine::generate::holdout::split_of;
use crate::engine::pack::schema::Map;
use crate::engine::pack::words::{self, Noun, Phrases, Words};
use crate::engine::pack::{
    Action, ColumnId, EntityId, ErrandId, FindId, KindId, LinkId, Locale, Order, Pack, ParameterId, RuleId, ToolId,
    ToolKind,
};

/// The files of a locale that hold its rules.
const GRAMMAR_FILES: [&str; 4] = ["user", "assistant", "values", "policy"];
/// The table of frames, which are held out.
const FRAMES: &str = "user.";
const NUMBER_SLOTS: [&str; 4] = ["value", "digits", "words", "compact"];
const FACT_SLOTS: [&str; 6] = ["it", "value", "name", "thing", "noun", "limit"];
const VALUE_SLOTS: [&str; 6] = ["value", "on", "low", "high", "from", "to"];

/// The singular and the plural.
pub type Nouns = Vec<[String; 2]>;

#[derive(Default)]
pub struct Lexicon {
    rules: FxHashMap<Name, Rule>,
    pub(super) beyond: Rule,
    pub(super) asides: Rule,
    /// The kinds whose values the gold passes as they were said.
    pub(super) names: Vec<KindId>,
    pub(super) goals: FxHashMap<Text, GoalPhrases>,
    pub(super) kinds: TiVec<KindId, KindPhrases>,
    pub(super) entities: TiVec<EntityId, EntityPhrases>,
    pub(super) tools: TiVec<ToolId, ToolPhrases>,
    pub(super) links: TiVec<LinkId, LinkPhrases>,
    pub(super) policy: TiVec<RuleId, RulePhrases>,
    pub(super) finds: TiVec<FindId, FindPhrases>,
    pub(super) errands: TiVec<ErrandId, ErrandPhrases>,
}

pub(super) struct KindPhrases {
    pub say: Rule,
    pub write: Rule,
    /// What each field of an object is called.
    pub fields: Vec<String>,
    pub entries: Vec<EntryPhrases>,
}

pub(super) struct EntryPhrases {
    pub keys: Vec<String>,
    pub say: Rule,
    pub write: Rule,
}

pub(super) struct EntityPhrases {
    pub nouns: Nouns,
    pub row: Rule,
    pub columns: FxHashMap<Name, ColumnId>,
    pub orders: Vec<(Order, OrderPhrases)>,
    pub facts: FxHashMap<ColumnId, FactPhrases>,
}

pub(super) struct FactPhrases {
    pub names: Vec<String>,
    pub thing: Rule,
    pub ask: Rule,
    pub tell: Rule,
    pub condition: Rule,
    pub which: Rule,
}

pub(super) struct GoalPhrases {
    pub why: Rule,
    pub beyond: Rule,
}

pub(super) struct OrderPhrases {
    pub best: Rule,
    pub by: Rule,
    pub row: Rule,
}

pub(super) struct ToolPhrases {
    pub nouns: Nouns,
    pub verbs: Rule,
    /// A search is asked for by its verbs alone.
    pub only_verbs: bool,
    pub say: Rule,
    pub done: Rule,
    pub offer: Rule,
    pub preview: Rule,
    pub refusals: Vec<(String, Rule)>,
    pub parameters: TiVec<ParameterId, ParameterPhrases>,
}

pub(super) struct ParameterPhrases {
    /// Its slot, and the one with a preposition.
    pub slots: [Name; 2],
    pub names: Vec<String>,
    pub places: Places,
    pub ask: Rule,
    pub drop: Rule,
    pub span: Rule,
    pub when: Vec<(String, Places)>,
}

/// A constraint's phrases, by where they stand.
#[derive(Default)]
pub(super) struct Places {
    pub before: Rule,
    pub after: Rule,
    pub alone: Rule,
}

pub(super) struct LinkPhrases {
    pub nouns: Nouns,
    /// Per parameter that has any: its `after` and its `picked` phrases.
    pub parameters: Vec<(ParameterId, [Rule; 2])>,
}

/// A wire name as words.
pub(super) fn in_words(name: &str) -> String {
    name.replace(['_', '-'], " ")
}

fn nouns(written: &[Noun]) -> Nouns {
    written.iter().map(Noun::forms).collect()
}

/// Compiles one file's phrases, and points at the line of any fault.
pub(super) struct Compiler<'c> {
    file: &'c Source,
    rules: &'c FxHashMap<Name, Rule>,
}

impl Compiler<'_> {
    pub(super) fn rule(&self, phrases: &[String], path: &[&str], has_slot: &dyn Fn(&str) -> bool) -> Result<Rule> {
        let compile = |(place, source): (usize, &String)| {
            let checked = Alternative::parse(source).and_then(|alternative| {
                match alternative.slot(&|key| !has_slot(&key.text) && !self.rules.contains_key(&key.name)) {
                    Some(key) => Err(Error::new(format!("`{}` is no slot of this phrase, and no rule", key.text))),
                    None => Ok(alternative),
                }
            });
            checked.map_err(|error| error.at(self.file.locate(&[path, &[&place.to_string()]].concat())))
        };
        phrases.iter().enumerate().map(compile).collect::<Result<_>>().map(Rule)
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

impl Lexicon {
    pub fn new(pack: &Pack, locale: &Locale) -> Result<Self> {
        let mut lexicon = Self::default();
        for file in grammar_files(locale)? {
            for GrammarRule { name, path: [table, key], phrases } in grammar_rules(&file)? {
                lexicon.add_rule(&name, &phrases, &file, &[&table, &key])?;
            }
        }
        for (name, phrases) in &locale.words.rule {
            lexicon.add_rule(name, phrases, &locale.file, &["rule", name])?;
        }
        let (words, compiler) = (&locale.words, &Compiler { file: &locale.file, rules: &lexicon.rules });
        let entities =
            pack.entities.keys().map(|at| entity(pack, words, compiler, at)).collect::<Result<TiVec<EntityId, _>>>()?;
        let goal = |(mix, written): (&String, &words::GoalWords)| {
            let rule = |phrases, key| compiler.rule(phrases, &["goal", mix, key], &|_| false);
            Ok((
                Text::from(mix),
                GoalPhrases { why: rule(&written.why, "why")?, beyond: rule(&written.beyond, "beyond")? },
            ))
        };
        Ok(Self {
            goals: words.goal.iter().map(goal).collect::<Result<_>>()?,
            names: super::names::kinds(pack, locale),
            beyond: compiler.rule(&words.beyond, &["beyond"], &|_| false)?,
            asides: compiler.rule(&words.asides, &["asides"], &|slot| pack.kind(slot).is_some())?,
            kinds: pack.kinds.keys().map(|at| kind(pack, words, compiler, at)).collect::<Result<_>>()?,
            tools: pack.tools.keys().map(|at| tool(pack, words, compiler, at, &entities)).collect::<Result<_>>()?,
            links: pack.links.keys().map(|at| link(pack, words, compiler, at)).collect::<Result<_>>()?,
            policy: pack
                .policy
                .rules
                .keys()
                .map(|at| rule_phrases(pack, words, compiler, at))
                .collect::<Result<_>>()?,
            finds: pack
                .errands
                .finds
                .keys()
                .map(|at| find_phrases(pack, words, compiler, at))
                .collect::<Result<_>>()?,
            errands: pack
                .errands
                .all
                .keys()
                .map(|at| errand_phrases(pack, words, compiler, at))
                .collect::<Result<_>>()?,
            entities,
            rules: lexicon.rules,
        })
    }

    /// The first frame of a move serves every split, and each other belongs to one.
    fn add_rule(&mut self, name: &str, phrases: &[String], file: &Source, path: &[&str]) -> Result<()> {
        let compiled = Compiler { file, rules: &self.rules }.rule(phrases, path, &|_| true)?;
        let rule = self.rules.entry(Name::of(name)).or_default();
        for (mut alternative, source) in compiled.0.into_iter().zip(phrases) {
            if name.starts_with(FRAMES) && !rule.is_empty() {
                let digest: Text = format_compact!("{:08x}", hash(0, source) >> 32);
                alternative.held = Some((split_of(&digest), digest));
            }
            rule.0.push(alternative);
        }
        Ok(())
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

fn kind(pack: &Pack, words: &Words, compiler: &Compiler, at: KindId) -> Result<KindPhrases> {
    let (kind, unwritten) = (&pack.kinds[at], words::KindWords::default());
    let written = words.kind.get(kind.name.as_str()).unwrap_or(&unwritten);
    let rule = |phrases, key| {
        compiler.rule(phrases, &["kind", &kind.name, key], &|slot| {
            NUMBER_SLOTS.contains(&slot) || kind.fields.iter().any(|field| field.name == slot)
        })
    };
    let write = if written.write.is_empty() { &written.say[..written.say.len().min(1)] } else { &written.write };
    let called = |name: &Text| words.parameter.get(name.as_str())?.names.first().cloned();
    let fields = kind.fields.iter().map(|field| called(&field.name).unwrap_or_else(|| in_words(&field.name)));
    let entries = written.entries.iter().enumerate().map(|(place, own)| {
        let rule = |phrases: &[String], key: &str| {
            let path = ["kind", kind.name.as_str(), "entries", &place.to_string(), key];
            compiler.rule(phrases, &path, &|slot| ["key", "value"].contains(&slot))
        };
        let write = if own.write.is_empty() { &own.say } else { &own.write };
        Ok(EntryPhrases { keys: own.keys.clone(), say: rule(&own.say, "say")?, write: rule(write, "write")? })
    });
    let (fields, entries) = (fields.collect(), entries.collect::<Result<_>>()?);
    Ok(KindPhrases { say: rule(&written.say, "say")?, write: rule(write, "write")?, fields, entries })
}

fn entity(pack: &Pack, words: &Words, compiler: &Compiler, at: EntityId) -> Result<EntityPhrases> {
    let (entity, unwritten) = (&pack.entities[at], words::EntityWords::default());
    let written = words.entity.get(entity.name.as_str()).unwrap_or(&unwritten);
    let has_slot = |slot: &str| {
        let searches = || pack.tools.iter().filter(|tool| tool.entity == at);
        entity.columns.iter().any(|column| column.name == slot) || searches().any(|tool| tool.parameter(slot).is_some())
    };
    let order = |(key, written): (&String, &words::OrderWords)| {
        let path = |last| ["entity", entity.name.as_str(), "order", key.as_str(), last];
        let column = entity.column(key.trim_start_matches('-')).map_err(|e| e.at(compiler.file.locate(&path(""))))?;
        let rule = |phrases, last| compiler.rule(phrases, &path(last), &has_slot);
        let phrases = OrderPhrases {
            best: rule(&written.best, "best")?,
            by: rule(&written.by, "by")?,
            row: rule(&written.row, "row")?,
        };
        Ok((Order { column, ascending: !key.starts_with('-') }, phrases))
    };
    let fact = |(name, written): (&String, &words::FactWords)| {
        let rule = |phrases: &[String], key| {
            let is_slot = |slot: &str| FACT_SLOTS.contains(&slot) || key == "tell" && has_slot(slot);
            compiler.rule(phrases, &["entity", &entity.name, "facts", name, key], &is_slot)
        };
        let phrases = FactPhrases {
            names: written.names.clone(),
            thing: rule(&written.thing, "thing")?,
            ask: rule(&written.ask.iter().map(|sentence| as_clause(sentence)).collect::<Vec<_>>(), "ask")?,
            tell: rule(&written.tell, "tell")?,
            condition: rule(&written.r#if, "if")?,
            which: rule(&written.which, "which")?,
        };
        Ok((entity.column(name)?, phrases))
    };
    let own_name = [Noun::Regular(in_words(&entity.name) + "(s)")];
    Ok(EntityPhrases {
        nouns: nouns(if written.nouns.is_empty() { &own_name } else { &written.nouns }),
        row: compiler.rule(&written.row, &["entity", &entity.name, "row"], &has_slot)?,
        columns: entity.visible().map(|(at, column)| (Name::of(&column.name), at)).collect(),
        orders: written.order.iter().map(order).collect::<Result<_>>()?,
        facts: written.facts.iter().map(fact).collect::<Result<_>>()?,
    })
}

fn tool(
    pack: &Pack,
    words: &Words,
    compiler: &Compiler,
    at: ToolId,
    entities: &TiSlice<EntityId, EntityPhrases>,
) -> Result<ToolPhrases> {
    let (tool, unwritten) = (&pack.tools[at], words::ToolWords::default());
    let written = words.tool.get(tool.name.as_str()).unwrap_or(&unwritten);
    let is_parameter = |slot: &str| {
        tool.parameter(slot).or_else(|| tool.parameter(slot.strip_prefix("on_")?)).is_some() || slot == "details"
    };
    let is_cell = |slot: &str| is_parameter(slot) || entities[tool.entity].columns.contains_key(&Name::of(slot));
    let is_of_record = |slot: &str| {
        let mut owners = tool.parameters.iter().filter_map(|parameter| pack.kinds[parameter.kind].owner);
        owners.any(|owner| entities[owner].columns.contains_key(&Name::of(slot)))
    };
    let rule = |phrases: &[String], key, has_slot: &dyn Fn(&str) -> bool| {
        compiler.rule(phrases, &["tool", &tool.name, key], has_slot)
    };
    let refusals =
        written.refusals.iter().map(|(name, phrases)| Ok((name.clone(), rule(phrases, "refusals", &is_parameter)?)));
    // A filter is never asked for by name, so it needs no phrases of its own.
    let spoken = tool.parameters.keys().filter(|_| tool.kind != ToolKind::Filter);
    Ok(ToolPhrases {
        nouns: if written.nouns.is_empty() { entities[tool.entity].nouns.clone() } else { nouns(&written.nouns) },
        verbs: rule(&written.r#do, "do", &is_parameter)?,
        only_verbs: written.only_do && !written.r#do.is_empty(),
        say: rule(&written.say.iter().map(|sentence| as_clause(sentence)).collect::<Vec<_>>(), "say", &is_parameter)?,
        done: rule(&written.done, "done", &is_cell)?,
        offer: rule(&written.offer, "offer", &|_| false)?,
        preview: rule(&written.preview, "preview", &is_of_record)?,
        refusals: refusals.collect::<Result<_>>()?,
        parameters: spoken.map(|place| parameter(pack, words, compiler, at, place)).collect::<Result<_>>()?,
    })
}

/// A sentence without the capitals that it may start with, so that it can follow "also,".
fn as_clause(sentence: &str) -> String {
    let (mut clause, mut depth, mut starts) = (String::new(), 0, true);
    let mut leading = true;
    for (at, c) in sentence.char_indices() {
        let is_word =
            sentence[at + c.len_utf8()..].starts_with(|next: char| next.is_lowercase() || c == 'A' && next == ' ');
        clause.push(if starts && is_word { c.to_ascii_lowercase() } else { c });
        depth += i32::from(c == '[') - i32::from(c == ']');
        let in_tag = clause.rsplit(' ').nth(usize::from(c == ' ')).is_some_and(|word| word.starts_with('@'));
        leading &= depth > 0 || in_tag;
        starts = leading && (matches!(c, '[' | '|') || c == ' ' && in_tag);
    }
    clause
}

fn parameter(
    pack: &Pack,
    words: &Words,
    compiler: &Compiler,
    tool: ToolId,
    at: ParameterId,
) -> Result<ParameterPhrases> {
    let (tool_name, name) = (pack.tools[tool].name.as_str(), pack.tools[tool].parameters[at].name.as_str());
    let tables = words.of_parameter(pack, tool, name);
    let compile = |table: &words::ParameterWords, phrases: &[String], keys: &[&str]| {
        let shared = words.parameter.get(name).is_some_and(|shared| std::ptr::eq(shared, table));
        let path = if shared { &["parameter", name][..] } else { &["tool", tool_name, "parameters", name] };
        compiler.rule(phrases, &[path, keys].concat(), &|slot| VALUE_SLOTS.contains(&slot))
    };
    let rule = |key, of: fn(&words::ParameterWords) -> &Phrases| match tables.iter().find(|table| !of(table).is_empty())
    {
        Some(table) => compile(table, of(table), &[key]),
        None => Ok(Rule::default()),
    };
    let when = tables.iter().find(|table| !table.when.is_empty()).into_iter().flat_map(|table| {
        table.when.iter().map(|(value, written)| {
            let rule = |phrases, key| compile(table, phrases, &["when", value, key]);
            let (before, after) = (rule(&written.before, "before")?, rule(&written.after, "after")?);
            Ok((value.clone(), Places { before, after, alone: rule(&written.alone, "alone")? }))
        })
    });
    let names = tables.iter().map(|table| &table.names).find(|names| !names.is_empty());
    Ok(ParameterPhrases {
        slots: [Name::of(name), Name::of("on_").and(name)],
        names: names.cloned().unwrap_or_else(|| vec![in_words(name)]),
        places: Places {
            before: rule("before", |table| &table.before)?,
            after: rule("after", |table| &table.after)?,
            alone: rule("alone", |table| &table.alone)?,
        },
        ask: rule("ask", |table| &table.ask)?,
        drop: rule("drop", |table| &table.drop)?,
        span: rule("span", |table| &table.span)?,
        when: when.collect::<Result<_>>()?,
    })
}

fn link(pack: &Pack, words: &Words, compiler: &Compiler, at: LinkId) -> Result<LinkPhrases> {
    let (link, unwritten) = (&pack.links[at], words::LinkWords::default());
    let (written, to) = (words.link.get(link.name.as_str()).unwrap_or(&unwritten), &pack.tools[link.to]);
    let parameters = written.parameters.iter().map(|(name, written)| {
        let path = |key| ["link", link.name.as_str(), "parameters", name.as_str(), key];
        let parameter = to.parameter(name).ok_or_else(|| {
            Error::unknown("parameter", name, to.parameters.iter().map(|known| &known.name))
                .at(compiler.file.locate(&path("")))
        })?;
        let rule = |phrases, key| compiler.rule(phrases, &path(key), &|slot| slot == "source");
        Ok((parameter, [rule(&written.after, "after")?, rule(&written.picked, "picked")?]))
    });
    Ok(LinkPhrases { nouns: nouns(&written.nouns), parameters: parameters.collect::<Result<_>>()? })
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
