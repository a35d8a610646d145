//! A dataset as paired JSON, and a pack as its catalog.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::base::error::{Error, Result};
use crate::base::value::time::iso_moment;
use crate::base::value::{Text, Value};
use crate::base::{parallel, progress};
use crate::engine::dataset::{Dataset, Line};
use crate::engine::pack::{Action, Pack, Tool, ToolId};
use crate::engine::record::{CONFIRMATION, Dialogue, Mention, MentionForm, Role, Split, Turn};
use crate::engine::session::Executor;
use crate::eval::chat::{ALL_TURNS, Builder, Dialect, Message, Options, PromptTurn, ToolSchema, mended, tool_schemas};
use crate::interop::authoring::{Object, alternatives, places_of, workbook};
use crate::reading::dates;

/// A pack's mixes as tasks.
pub struct Catalog<'p> {
    pack: &'p Pack,
    locale: &'p str,
    /// Every tool that may be listed.
    tools: Vec<ToolSchema>,
    /// By mix, the tools that do its work.
    targets: Vec<BTreeSet<Text>>,
}

impl<'p> Catalog<'p> {
    /// For authors, who have no cache for a tool to take a result from.
    pub fn for_authors(pack: &'p Pack, locale: &'p str) -> Result<Self> {
        let mut catalog = Self::new(pack, locale)?;
        catalog.tools.retain(|tool| pack.tool(&tool.name).is_some_and(|tool| !takes_results(&pack.tools[tool])));
        Ok(catalog)
    }

    fn new(pack: &'p Pack, locale: &'p str) -> Result<Self> {
        let targets =
            pack.mixes.iter().map(|mix| mix.intents.iter().map(|tool| pack.tools[*tool].name.clone()).collect());
        Ok(Self { pack, locale, tools: tool_schemas(pack, locale)?, targets: targets.collect() })
    }

    /// The fields that name a mix's task, or for none the task of the tools that no mix has.
    fn naming(&self, mix: Option<usize>) -> Result<Object> {
        let (words, shared) = (&self.pack.locale(self.locale)?.words, workbook::shared_task(self.locale));
        let domain = if words.title.is_empty() { self.pack.name.as_str() } else { &words.title };
        let mix = mix.map(|mix| &self.pack.mixes[mix]);
        let group =
            mix.and_then(|mix| mix.group.as_deref()).map(|group| words.groups.get(group).map_or(group, String::as_str));
        let task =
            mix.map_or(shared, |mix| words.mixes.get(mix.name.as_str()).map_or(mix.name.as_str(), String::as_str));
        let names = [("domain", domain), ("sub_domain", group.unwrap_or(domain)), ("task", task)];
        Ok(names.into_iter().map(|(field, name)| (field.to_owned(), name.into())).collect())
    }

    pub fn entries(&self) -> Result<Vec<Json>> {
        let entry = |mix: Option<usize>, role: &dyn Fn(&Text) -> Option<&'static str>| -> Result<Json> {
            let mut tools: Vec<_> = self.tools.iter().filter_map(|tool| Some((role(&tool.name)?, tool))).collect();
            tools.sort_by_key(|(role, _)| std::cmp::Reverse(*role));
            let listed = |(role, tool): (&str, &ToolSchema)| json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters, "role": role});
            let mut entry = self.naming(mix)?;
            entry.insert("tools".into(), tools.into_iter().map(listed).collect());
            Ok(entry.into())
        };
        let role = |mix: usize, name: &Text| {
            let is_among = |tools: &[ToolId]| tools.iter().any(|tool| self.pack.tools[*tool].name == name);
            match () {
                () if is_among(&self.pack.mixes[mix].decoys) => Some("decoy"),
                () if self.targets[mix].contains(name) => Some("target"),
                () => is_among(&self.pack.mixes[mix].similar).then_some("similar"),
            }
        };
        let mixes = 0..self.pack.mixes.len();
        let mut entries: Vec<Json> =
            mixes.clone().map(|mix| entry(Some(mix), &|name| role(mix, name))).collect::<Result<_>>()?;
        entries.push(entry(None, &|name| mixes.clone().all(|mix| role(mix, name).is_none()).then_some("target"))?);
        entries.retain(|entry| entry["tools"] != json!([]));
        Ok(entries)
    }
}

fn takes_results(tool: &Tool) -> bool {
    matches!(tool.action, Action::Filter { .. } | Action::Nearest(_))
}

/// Hands over a split's scenarios in order, and then returns their catalog.
pub fn paired(dataset: &Dataset, split: Split, mut take: impl FnMut(Json) -> Result<()>) -> Result<Vec<Json>> {
    dataset.require(split)?;
    let (mut domain, locale) = (dataset.domain()?, dataset.recipe().locale.as_deref().unwrap_or("en"));
    // One catalog serves all scenarios, so they keep its names.
    domain.rename = 0.0;
    let pack = &domain.pack;
    let builder = Builder::new(pack, locale, &Options { dialect: Dialect::Calls, ..Options::default() })?;
    let worker = || {
        let (mut session, builder) = (Executor::new(&domain), &builder);
        move |line: Result<Line>| {
            let line = line?;
            let located = |error: Error| error.at(line.place());
            let dialogue = mended(&mut session, &line.dialogue()?).map_err(located)?.into_owned();
            let (mut tools, mut messages) = (Vec::new(), Vec::new());
            let mut calls =
                alternatives::calls(&mut session, &dialogue, pack.locale(locale)?).map_err(located)?.into_iter();
            let read = builder.read(&mut session, &dialogue, ALL_TURNS, &mut |cue| {
                if cue.number() == 1 {
                    tools = cue.prompt(None)?.tools;
                }
                turn_messages(&dialogue, cue, calls.next().unwrap_or_default()).map(|turn| messages.extend(turn))
            });
            read.map_err(located).map(|()| (dialogue, tools, messages))
        }
    };
    let (mut catalog, mut count) = (Catalog::new(pack, locale)?, 0);
    let (bar, code) = (progress::bar("Exporting", Some(dataset.count(split))), id_code(pack));
    parallel::map(parallel::all_cores(), dataset.lines(split), worker, |(dialogue, tools, messages)| {
        let mix = pack.mixes.iter().position(|mix| mix.name == dialogue.mix);
        if let Some(mix) = mix {
            catalog.targets[mix]
                .extend(dialogue.turns.iter().flat_map(|turn| &turn.calls).map(|call| call.name.clone()));
        }
        for tool in &tools {
            if catalog.tools.iter().all(|known| known.name != tool.name) {
                catalog.tools.push(ToolSchema::clone(tool));
            }
        }
        count += 1;
        let now = dialogue.turns.first().map(|turn| iso_moment(turn.now));
        let mut metadata = json!({"now": now, "locale": dialogue.locale, "turns": dialogue.turns.len()});
        if matches!(&dialogue.context, Value::Object(facts) if !facts.is_empty()) {
            metadata["context"] = json!(dialogue.context);
        }
        // Without the rules, a refusal could not be foreseen.
        let policy = builder.policy(&tools.iter().filter_map(|tool| pack.tool(&tool.name)).collect::<Vec<_>>());
        if !policy.is_empty() {
            metadata["context"]["policy"] = policy.join(" ").into();
        }
        metadata["source"] = json!(dialogue.id);
        let mut scenario = Object::from_iter([("query_id".into(), format!("{code}-{count:05}").into())]);
        scenario.extend(catalog.naming(mix)?);
        let tools = tools.iter().map(|tool| json!(**tool)).collect();
        scenario.extend([("tools".into(), tools), ("messages".into(), messages.into()), ("metadata".into(), metadata)]);
        bar.inc(1);
        take(scenario.into())
    })?;
    catalog.entries()
}

/// A code that comes from a pack's name may have any characters.
fn id_code(pack: &Pack) -> String {
    let code: String = pack.code.chars().filter(char::is_ascii_alphanumeric).collect();
    if code.is_empty() { "DOM".into() } else { code.to_ascii_uppercase() }
}

fn turn_messages(dialogue: &Dialogue, cue: &mut dyn PromptTurn, mut calls: Vec<Json>) -> Result<Vec<Json>> {
    let (before, rest) = dialogue.turns.split_at(cue.number() - 1);
    let (turn, mut messages) = (&rest[0], Vec::new());
    let mut user = json!({"role": "user", "content": turn.user});
    if let Some(before) = before.last() {
        // It says which of the earlier results have gone stale.
        if before.visit != turn.visit {
            messages.push(json!({"role": "system", "content": cue.setting()}));
        }
        if before.visit != turn.visit || before.now.date() != turn.now.date() {
            user["now"] = json!(iso_moment(turn.now));
        }
    }
    let asides = asides(turn, rest.iter().find(|turn| !turn.calls.is_empty()));
    if !asides.is_empty() {
        user["asides"] = json!(asides);
    }
    messages.push(user);
    let mut thoughts = turn.thoughts.iter();
    for message in &cue.gold()? {
        let mut json = match message {
            Message::Tool { name, .. } => json!({"role": "tool", "name": name}),
            _ => match thoughts.next().filter(|thought| !thought.is_empty()) {
                Some(thought) => json!({"role": "assistant", "think": thought}),
                None => json!({"role": "assistant"}),
            },
        };
        json["content"] = json!(message.content());
        if !message.calls().is_empty() {
            json["tool_calls"] = calls.drain(..message.calls().len()).collect();
        }
        messages.push(json);
    }
    Ok(messages)
}

/// The words that are not for the calls that answer a turn: values that are taken back, left for later or only point
/// at something, and the dates in small talk.
fn asides<'t>(turn: &'t Turn, answering: Option<&Turn>) -> Vec<&'t str> {
    let made = answering.iter().flat_map(|turn| &turn.calls).map(|call| &call.arguments);
    // A write that waits for confirmation is restated, and may never be made.
    let goes_on = !turn.calls.is_empty() && turn.asks.iter().all(|asked| asked != CONFIRMATION);
    let waiting = turn.pending.iter().filter(|_| goes_on).map(|call| &call.arguments);
    let passed: Vec<_> = made.chain(waiting).collect();
    // An errand may have its own name for what a parameter takes.
    let is_passed = |mention: &Mention| {
        passed.iter().any(|arguments| {
            let has_text = mention.value.as_str().is_some() && arguments.holds(&mention.value);
            has_text || arguments.field(&mention.slot).is_some()
        })
    };
    let (meant, others): (Vec<_>, Vec<_>) = turn
        .mentions
        .iter()
        .partition(|mention| mention.role == Role::Used && !mention.has_form(MentionForm::Topic) && is_passed(mention));
    let phrases = dates::find(&turn.user, turn.now.date()).into_iter().map(|phrase| &turn.user[phrase.span]);
    let mut asides: Vec<&str> = Vec::new();
    for words in others.iter().map(|mention| mention.text.as_str()).chain(phrases) {
        let overlaps = |other: &str| other.contains(words) || words.contains(other);
        let is_within = |aside: &&str| places_of(words, aside).next().is_some();
        if !meant.iter().any(|mention| overlaps(&mention.text)) && !asides.iter().any(is_within) {
            asides.push(words);
        }
    }
    asides
}
