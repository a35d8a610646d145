//! The reader's words for a pack's tools and values, taken from the phrases that every pack has.

use std::cell::OnceCell;

use typed_index_collections::TiVec;

use super::candidates::Candidate;
use super::claims::verbs_in;
use super::cues::{Cue, Groups, Table, stems};
use super::dates::is_hangul;
use super::facts::Expected;
use super::passage::squeeze;
use super::proposal::Side;
use super::prose::Cues;
use super::rivals::Rivals;
use super::topics::{Topic, is_within};
use crate::base::value::Value;
use crate::engine::pack::words::{Noun, Words};
use crate::engine::pack::{ColumnId, EntityId, KindId, Pack, Parameter, ToolId, Type};

/// The most values of a kind that are looked for in a text.
const POOL_LIMIT: usize = 400;

/// A reply may be in any of the pack's languages, so it holds the words of all. Each part is made when first used.
pub struct Vocabulary<'p> {
    pack: &'p Pack,
    pub cues: Cues<'p>,
    /// The stems of the records' nouns.
    pub nouns: Vec<String>,
    topics: TiVec<ToolId, OnceCell<Vec<Topic>>>,
    subjects: TiVec<ToolId, OnceCell<Vec<String>>>,
    verbs: TiVec<ToolId, OnceCell<[Groups; 2]>>,
    pools: TiVec<KindId, OnceCell<Rivals>>,
    required: OnceCell<Vec<String>>,
    descriptions: OnceCell<String>,
}

/// A name such as `startDate` or `check_in` as words in lower case.
pub fn in_words(name: &str) -> String {
    let mut words = String::with_capacity(name.len());
    for (c, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        words.extend((c.is_uppercase() && before.is_lowercase()).then_some(' '));
        match c {
            'a'..='z' => words.push(c),
            '_' => words.push(' '),
            _ => words.extend(c.to_lowercase()),
        }
    }
    words
}

/// The stems of some phrases, each once.
pub fn stems_of(phrases: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let own = |phrase: String| stems(&phrase).into_iter().map(String::from).collect::<Vec<_>>();
    let mut all: Vec<String> = phrases.into_iter().flat_map(|phrase| own(in_words(phrase.as_ref()))).collect();
    all.sort();
    all.dedup();
    all
}

impl Topic {
    /// From what a value is called, and whatever else is said of it.
    pub fn new(names: &[&str], hints: &[&str]) -> Self {
        let groups = names.iter().map(|name| Table::Topics.named_in(&in_words(name))).collect();
        Self { names: stems_of(names), hints: stems_of(hints), groups, ..Self::default() }
    }

    pub fn is_length(&self) -> bool {
        self.groups.meets(Table::Topics.group("length"))
    }

    /// Which end of a move its names make it.
    pub fn side(&self) -> Option<Side> {
        let sides = [("target", Side::Target), ("source", Side::Source)].into_iter();
        sides.filter(|(group, _)| self.groups.meets(Table::Topics.group(group))).map(|(_, side)| side).next()
    }
}

/// Some of the phrases that a template stands for, without its tags and slots.
fn spelled_out(template: &str) -> Vec<String> {
    const LIMIT: usize = 24;
    let (mut open, mut done) = (vec![template.to_owned()], Vec::new());
    while let Some(phrase) = open.pop().filter(|_| done.len() < LIMIT) {
        let between = |start: &str, end: &str| {
            let (inside, after) = phrase.split_once(end)?;
            inside.rsplit_once(start).map(|(before, inside)| (before, inside, after))
        };
        if let Some((before, _, after)) = between("{{", "}}").or_else(|| between("{%", "%}")) {
            open.push([before, after].concat());
        } else if let Some((before, choices, after)) = between("[", "]") {
            open.extend(choices.split('|').map(|choice| [before, choice, after].concat()));
        } else {
            done.push(phrase.split(' ').filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" "));
        }
    }
    done
}

impl<'p> Vocabulary<'p> {
    pub fn new(pack: &'p Pack) -> Self {
        fn cells<Id, T>(count: usize) -> TiVec<Id, OnceCell<T>> {
            (0..count).map(|_| OnceCell::new()).collect()
        }
        let words = || pack.locales.iter().map(|locale| &locale.words);
        let cues = words().map(|words| &words.cues).collect();
        let nouns = words().flat_map(|words| words.entity.values()).flat_map(|entity| &entity.nouns);
        let nouns = nouns.map(|noun| noun.forms()[0].clone()).filter(|noun| noun.is_ascii());
        let nouns = stems_of(nouns.filter_map(|noun| noun.rsplit(' ').next().map(String::from)));
        let (count, required, descriptions) = (pack.tools.len(), OnceCell::new(), OnceCell::new());
        Self {
            pack,
            cues,
            nouns,
            topics: cells(count),
            subjects: cells(count),
            verbs: cells(count),
            pools: cells(pack.kinds.len()),
            required,
            descriptions,
        }
    }

    fn words(&self) -> impl Iterator<Item = &'p Words> + use<'p> {
        self.pack.locales.iter().map(|locale| &locale.words)
    }

    fn entity_nouns(&self, entity: EntityId) -> impl Iterator<Item = String> + use<'p> {
        let name = self.pack.entities[entity].name.as_str();
        self.words()
            .filter_map(move |words| words.entity.get(name))
            .flat_map(|entity| &entity.nouns)
            .flat_map(Noun::forms)
    }

    /// The stems that name what a tool does, and what to.
    pub fn subject(&self, tool: ToolId) -> &[String] {
        self.subjects[tool].get_or_init(|| {
            let declared = &self.pack.tools[tool];
            let own = self.words().filter_map(|words| words.tool.get(declared.name.as_str()));
            let phrases = own.flat_map(|own| {
                own.r#do.iter().flat_map(|phrase| spelled_out(phrase)).chain(own.nouns.iter().flat_map(Noun::forms))
            });
            stems_of(phrases.chain(self.entity_nouns(declared.entity)).chain([declared.name.to_string()]))
        })
    }

    /// The verbs for what a tool does, and then those of all that is said of it.
    pub fn verbs(&self, tool: ToolId) -> [Groups; 2] {
        *self.verbs[tool].get_or_init(|| {
            let name = self.pack.tools[tool].name.as_str();
            let own = || self.words().filter_map(|words| words.tool.get(name));
            let phrases: Vec<String> = own().flat_map(|own| &own.r#do).flat_map(|phrase| spelled_out(phrase)).collect();
            // English opens with its verb, and Korean ends with it.
            let verb = |phrase: &String| {
                let mut words = phrase.split_whitespace();
                let verb = if phrase.contains(is_hangul) {
                    words.next_back().map(String::from)
                } else {
                    Some(words.take(2).collect::<Vec<_>>().join(" "))
                };
                verbs_in(&verb.unwrap_or_default())
            };
            let first = in_words(name).split(' ').next().map(verbs_in).unwrap_or_default();
            let told = own().flat_map(|own| own.done.iter().chain([&own.description])).chain(&phrases);
            [
                phrases.iter().map(verb).chain([first]).collect(),
                told.map(|text| verbs_in(text)).chain([verbs_in(&in_words(name))]).collect(),
            ]
        })
    }

    /// What a parameter is called.
    pub fn names(&self, tool: ToolId, parameter: &Parameter) -> Vec<String> {
        let tables = self.words().flat_map(|words| words.of_parameter(self.pack, tool, &parameter.name));
        tables.flat_map(|table| table.names.iter().cloned()).chain([in_words(&parameter.name)]).collect()
    }

    /// One for each of a tool's parameters.
    pub fn topics(&self, tool: ToolId) -> &[Topic] {
        self.topics[tool]
            .get_or_init(|| self.pack.tools[tool].parameters.iter().map(|own| self.topic(tool, own)).collect())
    }

    fn topic(&self, tool: ToolId, parameter: &Parameter) -> Topic {
        let kind = &self.pack.kinds[parameter.kind];
        let tables = || self.words().flat_map(|words| words.of_parameter(self.pack, tool, &parameter.name));
        let mut names = self.names(tool, parameter);
        names.extend(kind.owner.into_iter().flat_map(|entity| self.entity_nouns(entity)));
        let questions: Vec<String> = tables().flat_map(|table| &table.ask).flat_map(|ask| spelled_out(ask)).collect();
        let mut hints = questions.clone();
        hints.extend(tables().filter_map(|table| table.description.split(['.', '(']).next().map(String::from)));
        hints.extend(kind.fields.iter().map(|field| field.name.to_string()));
        hints.extend(kind.pool.iter().filter(|_| kind.listed).flat_map(|value| self.forms(parameter.kind, value)));
        let [names, hints] = [&names, &hints].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        let mut topic = Topic::new(&names, &hints);
        // "What is the name or id?" could be asked of anything.
        let words = hints.iter().flat_map(|hint| hint.split(' ')).map(str::to_lowercase);
        let common = stems_of(words.filter(|word| Cue::Identifies.is_in(word) && word.is_ascii()));
        topic.hints.retain(|hint| !common.contains(hint) && !Cue::Identifies.is_in(hint));
        // "Transfer" does not name the "transfer amount".
        let heads =
            stems_of(names.iter().filter_map(|name| stems(&name.to_lowercase()).last().map(ToString::to_string)));
        let is_head = |stem: &String| heads.iter().any(|head| stem.starts_with(head.as_str()));
        topic.names.retain(|stem| is_head(stem) || !self.subject(tool).iter().any(|own| is_within(stem, own)));
        let is_measure =
            ["amount", "rate", "length", "priority"].iter().any(|name| topic.groups.meets(Table::Topics.group(name)));
        let by_kind: &[&str] = match kind.ty {
            Type::Date => &["date"],
            Type::Time => &["time"],
            Type::Datetime => &["date", "time"],
            Type::Minutes => &["length"],
            Type::Integer | Type::Number if kind.owner.is_none() && !is_measure => &["count"],
            _ => &[],
        };
        topic.groups = by_kind.iter().map(|name| Table::Topics.group(name)).chain([topic.groups]).collect();
        topic.is_record = kind.owner.is_some();
        topic.questions = questions.iter().flat_map(|ask| ask.split_inclusive(['?', '.'])).map(squeeze).collect();
        topic
    }

    /// The stems that name a value which some tool requires.
    pub fn required(&self) -> &[String] {
        self.required.get_or_init(|| {
            let tools = self.pack.tools.iter_enumerated();
            let required = tools.flat_map(|(at, tool)| {
                tool.parameters.iter().filter(|own| own.is_required()).map(move |own| (at, own))
            });
            stems_of(required.flat_map(|(tool, parameter)| self.names(tool, parameter)))
        })
    }

    /// The pack's sentences in a prompt that state a figure, such as a fee.
    pub fn descriptions(&self) -> &str {
        self.descriptions.get_or_init(|| {
            let all = self.words().flat_map(|words| {
                let parameters =
                    words.tool.values().flat_map(|tool| tool.parameters.values()).chain(words.parameter.values());
                let columns = words.entity.values().flat_map(|entity| entity.columns.values());
                let tools = words.tool.values().map(|tool| &tool.description);
                tools.chain(parameters.map(|own| &own.description)).chain(columns).chain([&words.description])
            });
            all.filter(|text| text.contains(|c: char| c.is_ascii_digit()))
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join("\n")
        })
    }

    /// The ways to say a value of a kind that is text: its spoken forms, and itself.
    pub fn forms(&self, kind: KindId, value: &Value) -> Vec<String> {
        let spoken = self.pack.locales.iter().filter_map(|locale| locale.spoken[kind].get(value)).flatten();
        spoken.map(ToString::to_string).chain(value.as_str().map(String::from)).collect()
    }

    /// A record of an entity, as one that a text may name.
    pub fn candidate(&self, entity: EntityId, cell: impl Fn(ColumnId) -> Value) -> Candidate {
        let (entity, mut candidate) = (&self.pack.entities[entity], Candidate::default());
        for (at, column) in entity.visible() {
            let is_name = [entity.key, entity.label].contains(&Some(at));
            let values = if is_name { &mut candidate.names } else { &mut candidate.marks };
            match cell(at) {
                text @ Value::Text(_) => {
                    values.extend(self.forms(column.kind, &text).iter().map(|form| Value::from(form.as_str())))
                }
                // A small number is more often a count or a place in a list.
                small if !is_name && small.as_f64().is_some_and(|number| number < 20.0) => {}
                other => values.push(other),
            }
        }
        candidate
    }

    /// A cell of a record, as a fact to be told.
    pub fn fact(&self, entity: EntityId, column: ColumnId, value: &Value) -> Expected {
        let entity = &self.pack.entities[entity];
        let (name, mut slot) = (entity.columns[column].name.as_str(), Vec::new());
        for words in self.words() {
            if let Some(own) = words.entity.get(entity.name.as_str()).and_then(|own| own.facts.get(name)) {
                slot.extend(own.names.iter().cloned().chain(own.thing.iter().flat_map(|thing| spelled_out(thing))));
            }
            slot.extend(words.parameter.get(name).into_iter().flat_map(|own| own.names.iter().cloned()));
        }
        slot.push(in_words(name));
        self.expected(entity.columns[column].kind, value, slot)
    }

    /// A value of a kind, as a fact to be told. `slot` holds the names of what it is the value of.
    pub fn expected(&self, kind: KindId, value: &Value, slot: Vec<String>) -> Expected {
        let declared = &self.pack.kinds[kind];
        let pool = self.pools[kind].get_or_init(|| {
            let pool = declared.pool.iter().filter(|_| declared.pool.len() <= POOL_LIMIT && declared.ty == Type::Text);
            Rivals::new(pool.flat_map(|other| self.forms(kind, other).into_iter().map(|form| (other.clone(), form))))
        });
        let forms = if matches!(value, Value::List(_)) { Vec::new() } else { self.forms(kind, value) };
        Expected { value: value.clone(), forms, rivals: pool.without(value.items()), slot }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_spelled_out_without_tags_and_slots() {
        let phrases = spelled_out("@formal [Could|Can [we|you]] name {{ value | lower }}it?");
        assert!(
            ["Could name it?", "Can we name it?", "Can you name it?"]
                .iter()
                .all(|own| phrases.contains(&own.to_string()))
        );
    }
}
