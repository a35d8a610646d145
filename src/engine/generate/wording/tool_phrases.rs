//! A pack's phrases for its tools and links, compiled.

use rustc_hash::FxHashMap;
use typed_index_collections::{TiSlice, TiVec};

use super::entity_phrases::EntityPhrases;
use super::lexicon::{Compiler, Nouns, as_clause, in_words, nouns};
use super::lists::Lists;
use super::template::{Name, Rule};
use crate::base::error::{Error, Result};
use crate::base::value::Text;
use crate::engine::pack::words::{self, Phrases, Words};
use crate::engine::pack::{ColumnId, Comparison, EntityId, LinkId, Mix, Pack, ParameterId, Required, ToolId, ToolKind};

const VALUE_SLOTS: [&str; 6] = ["value", "on", "low", "high", "from", "to"];

pub(super) struct ToolPhrases {
    pub nouns: Nouns,
    /// Its rows are people, whom nobody calls "it".
    pub has_people: bool,
    pub purpose: String,
    pub verbs: Rule,
    /// A search is asked for by its verbs alone.
    pub only_verbs: bool,
    pub say: Rule,
    pub done: Rule,
    pub offer: Rule,
    pub preview: Rule,
    pub refusals: Vec<(String, Rule)>,
    pub parameters: TiVec<ParameterId, ParameterPhrases>,
    /// The parameter of each slot, and whether that is the slot with a preposition.
    pub slots: FxHashMap<Name, (ParameterId, bool)>,
    /// Each column that a limit chooses among, with the limit's slot.
    pub limits: Vec<(ColumnId, Name)>,
}

pub(super) struct ParameterPhrases {
    /// Its slot, and the one with a preposition.
    pub slots: [Name; 2],
    /// Users put it as they do a required one.
    pub is_required: bool,
    pub names: Vec<Text>,
    pub places: Places,
    pub ask: Rule,
    pub drop: Rule,
    pub span: Rule,
    pub when: Vec<(Text, Places)>,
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

pub(super) fn tool(
    pack: &Pack,
    words: &Words,
    compiler: &Compiler,
    at: ToolId,
    (entities, lists): (&TiSlice<EntityId, EntityPhrases>, &Lists),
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
    let nouns = if written.nouns.is_empty() { entities[tool.entity].nouns.clone() } else { nouns(&written.nouns) };
    let (mut slots, mut limits) = (FxHashMap::default(), Vec::new());
    for place in spoken.clone() {
        let [plain, on] = slots_of(&tool.parameters[place].name);
        slots.entry(plain).or_insert((place, false));
        slots.entry(on).or_insert((place, true));
    }
    for parameter in &tool.parameters {
        if let Comparison::AtMostBy { columns, .. } = &parameter.comparison {
            limits.extend(columns.iter().map(|(_, column)| (*column, Name::of(&parameter.name))));
        }
    }
    Ok(ToolPhrases {
        has_people: nouns[0][0].rsplit(' ').next().is_some_and(|noun| lists.people.has(noun)),
        nouns,
        purpose: written.purpose.clone(),
        slots,
        limits,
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

fn slots_of(parameter: &str) -> [Name; 2] {
    [Name::of(parameter), Name::of("on_").and(parameter)]
}

fn parameter(
    pack: &Pack,
    words: &Words,
    compiler: &Compiler,
    tool: ToolId,
    at: ParameterId,
) -> Result<ParameterPhrases> {
    let declared = &pack.tools[tool].parameters[at];
    let (tool_name, name) = (pack.tools[tool].name.as_str(), declared.name.as_str());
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
            Ok((value.into(), Places { before, after, alone: rule(&written.alone, "alone")? }))
        })
    });
    let names = tables.iter().map(|table| &table.names).find(|names| !names.is_empty());
    Ok(ParameterPhrases {
        slots: slots_of(name),
        is_required: declared.is_required() || declared.said != Required::No && pack.style.said_is_required,
        names: names.map_or_else(|| vec![in_words(name)], |names| names.iter().map(Text::from).collect()),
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

pub(super) fn link(pack: &Pack, words: &Words, compiler: &Compiler, at: LinkId) -> Result<LinkPhrases> {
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

/// For each of a mix's tools, the look-alike that is most like it. A verb alone, such as "search", makes no likeness.
pub(super) fn rivals(pack: &Pack, words: &Words, mix: &Mix) -> Vec<(ToolId, ToolId)> {
    // Where the purposes read alike, they give no reason to prefer either.
    let purpose = |tool: ToolId| words.tool.get(pack.tools[tool].name.as_str()).map(|words| &words.purpose);
    let rival = |&tool: &ToolId| {
        let own = &pack.tools[tool];
        let own_words: Vec<&str> = own.name.split('_').collect();
        let likeness = |other: ToolId| {
            let other = &pack.tools[other];
            let words = other.name.split('_').filter(|word| own_words.contains(word)).count();
            let verbs = usize::from(other.name.split('_').next() == own_words.first().copied());
            words - verbs + usize::from(other.entity == own.entity)
        };
        let others = mix.similar.iter().filter(|other| **other != tool && pack.tools[**other].writes() == own.writes());
        let alike = others.map(|other| (*other, likeness(*other)));
        let rivals = alike.filter(|(other, likeness)| *likeness > 0 && purpose(*other) != purpose(tool));
        Some((tool, rivals.max_by_key(|(_, likeness)| *likeness)?.0))
    };
    mix.intents.iter().filter_map(rival).collect()
}
