//! Recorded calls as evidence: values, the shapes of results, which ids flow where, and the usual orders of calls.

mod file;
mod formats;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::Value as Json;

use self::formats::{Answer, Call, Finder};
use super::privacy::Censor;
use super::seen::{Seen, Set};
use super::tally::{Node, Tally};
use super::{Flow, Spot, Witness};
use crate::base::error::{Error, Place, Result};
use crate::base::random::hash;
use crate::engine::pack::identifier;
use crate::import::read::Definition;

/// How many values one conversation is remembered by. In a log with no conversations, this is how far back ids count.
const VALUES_IN_MIND: usize = 20_000;
/// How many different flows and orders are counted.
const COUNTED: usize = 200_000;
/// How many lines that cannot be read, and tools that the catalog lacks, are named.
const NAMED: usize = 5;
/// A shorter id of a call, such as `call_1`, may be used again in another conversation.
const UNIQUE_ID: usize = 16;
const CHAT_KEYS: [&str; 6] = ["session_id", "session", "conversation_id", "trace_id", "thread_id", "run_id"];

#[derive(Default)]
pub struct Log {
    pub seen: Seen,
    pub calls: usize,
    pub warnings: Vec<String>,
    tally: Tally,
    /// By tool, the nodes of its arguments and of its result.
    roots: IndexMap<usize, [usize; 2], FxBuildHasher>,
    /// By the node of a result and of an argument, how often the second had a value that the first had just shown.
    flows: IndexMap<[usize; 2], u32, FxBuildHasher>,
    orders: IndexMap<Vec<usize>, u32, FxBuildHasher>,
    chat: Chat,
}

/// What the current conversation has held.
#[derive(Default)]
struct Chat {
    name: String,
    /// By the digest of a value, the result in which it first stood. `None` if an argument had it first.
    values: FxHashMap<u64, Option<usize>>,
    /// Its last tools, none twice in a row.
    tools: Vec<usize>,
}

/// The digest of a value that might be an id.
fn as_id(node: &Node, value: &Json) -> Option<u64> {
    let text = value.as_str().filter(|text| text.len() < 100 && !text.contains(' '));
    let text = text.filter(|text| {
        node.is_id || text.len() > 3 && text.contains(char::is_numeric) && !pattern!(r"^\d{4}-\d\d-\d\d").is_match(text)
    });
    let number = || value.as_u64().filter(|number| *number >= if node.is_id { 10 } else { 10_000 });
    text.map(|text| hash(0, text))
        .or_else(|| Some(hash(0, number()?.to_string())))
        .filter(|_| !node.is_personal || node.is_id)
}

fn count<K: std::hash::Hash + Eq>(counts: &mut IndexMap<K, u32, FxBuildHasher>, key: K) {
    if counts.len() < COUNTED || counts.contains_key(&key) {
        *counts.entry(key).or_default() += 1;
    }
}

impl Log {
    pub fn read(paths: &[PathBuf], tools: &[Definition]) -> Result<Self> {
        let names =
            tools.iter().enumerate().map(|(at, tool)| (identifier(&tool.original.name).to_string(), at)).collect();
        let mut log = Self::default();
        paths.iter().try_for_each(|path| log.read_file(path, &names))?;
        Ok(log)
    }

    fn read_file(&mut self, path: &Path, names: &FxHashMap<String, usize>) -> Result<()> {
        let (mut finder, mut unread, mut strangers, before) =
            (Finder::default(), 0, IndexMap::<String, usize>::new(), self.calls);
        let mut take = |log: &mut Self, calls: Vec<Call>| {
            for call in calls {
                // An MCP client puts the server's name first.
                let name = identifier(&call.name);
                match names.get(name.as_str()).or_else(|| names.get(name.rsplit("__").next()?)) {
                    Some(&tool) => log.add(tool, call),
                    None if strangers.len() < NAMED || strangers.contains_key(&call.name) => {
                        *strangers.entry(call.name.chars().take(64).collect()).or_default() += 1;
                    }
                    None => {}
                }
            }
        };
        self.chat = Chat::default();
        file::read(path, |record, place| {
            let fault = record.and_then(|record| {
                let is_chat =
                    record.is_array() || ["messages", "calls", "request"].iter().any(|key| record.get(key).is_some());
                let name = CHAT_KEYS.iter().find_map(|key| record.get(key)).map(Json::to_string).unwrap_or_default();
                if is_chat || name != self.chat.name {
                    take(self, finder.take(&Json::Null, true));
                    self.chat = Chat { name, ..Chat::default() };
                }
                self.note_words(&record);
                take(self, finder.take(&record, is_chat));
                finder.understood.then_some(()).ok_or_else(|| "it holds neither a chat nor a call".to_owned())
            });
            if let Err(why) = fault {
                unread += 1;
                self.warnings.extend((unread <= NAMED).then(|| format!("{}: passed over, since {why}", place())));
            }
        })?;
        take(self, finder.take(&Json::Null, true));
        let more =
            (unread > NAMED).then(|| format!("{}: {} more records were passed over", path.display(), unread - NAMED));
        self.warnings.extend(more);
        let strangers: Vec<String> = strangers.iter().map(|(name, count)| format!("`{name}` ({count})")).collect();
        let strangers =
            (!strangers.is_empty()).then(|| format!("calls of tools that the catalog lacks: {}", strangers.join(", ")));
        if self.calls == before {
            let first = self.warnings.get(self.warnings.len() - unread.min(NAMED + 1));
            let why =
                strangers.map(|strangers| format!(", only {strangers}")).or(first.map(|first| format!(". {first}")));
            let cure = r#"give chats in OpenAI's or Anthropic's form, or lines of {"name", "arguments", "result"}"#;
            let message = format!("this holds no call of the catalog's tools{}", why.unwrap_or_default());
            return Err(Error::new(message).cure(cure).at(Place::file(path)));
        }
        self.warnings.extend(strangers.map(|strangers| format!("{}: passed over {strangers}", path.display())));
        Ok(())
    }

    /// Users and assistants name people too.
    fn note_words(&mut self, json: &Json) {
        match json {
            Json::String(text) => self.seen.add_words(Set::Anywhere, text),
            Json::Array(items) => items.iter().for_each(|item| self.note_words(item)),
            Json::Object(members) => {
                // The catalog's own examples are nobody's.
                for (key, member) in members.iter().filter(|(key, _)| *key != "tools") {
                    self.seen.add_words(Set::Anywhere, key);
                    self.note_words(member);
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, tool: usize, Call { id, arguments, result, .. }: Call) {
        let key = format!("{id} {}", matches!(result, Answer::Unknown));
        if id.len() >= UNIQUE_ID && !self.seen.add(Set::Calls, &key) {
            // A repeated call is no new evidence, but the ids that it showed are still in view.
            return self.recall(tool, &result);
        }
        self.calls += 1;
        let Self { seen, tally, roots, flows, orders, chat, .. } = self;
        if matches!(result, Answer::Failure) {
            return;
        }
        let [taken, given] = *roots.entry(tool).or_insert_with(|| [tally.root(), tally.root()]);
        if chat.values.len() > VALUES_IN_MIND {
            chat.values.clear();
        }
        let mut note = |node: &Node, value: &Json| {
            if let Some(text) = value.as_str() {
                seen.add(Set::Anywhere, text);
                seen.add_words(Set::Anywhere, if text.is_ascii() { "" } else { text });
                seen.add_words(
                    Set::Personal,
                    if node.is_personal && !node.is_id { text.split('@').next().unwrap_or(text) } else { "" },
                );
            }
            as_id(node, value)
        };
        tally.add(taken, &arguments, 0, &mut |at, node, value| {
            if let Some(origin) = note(node, value).and_then(|id| *chat.values.entry(id).or_default()) {
                count(flows, [origin, at]);
            }
        });
        if let Answer::Value(result) = &result {
            tally.add(given, result, 0, &mut |at, node, value| {
                note(node, value).into_iter().for_each(|id| _ = chat.values.entry(id).or_insert(Some(at)));
            });
        }
        if chat.tools.last() != Some(&tool) {
            chat.tools.drain(..chat.tools.len().saturating_sub(2));
            chat.tools.push(tool);
            (0..chat.tools.len() - 1).for_each(|start| count(orders, chat.tools[start..].to_vec()));
        }
    }

    fn recall(&mut self, tool: usize, result: &Answer) {
        if let (Answer::Value(result), Some([_, given])) = (result, self.roots.get(&tool)) {
            self.tally.visit(*given, result, &mut |at, node, value| {
                as_id(node, value).into_iter().for_each(|id| _ = self.chat.values.entry(id).or_insert(Some(at)));
            });
        }
        self.chat.tools = vec![tool];
    }

    /// Lays what may be known of the recorded values on the tools' shapes.
    pub fn inform(&self, tools: &mut [Definition]) {
        let mut public = FxHashSet::default();
        for tool in tools.iter().filter(|_| self.calls > 0) {
            let text = format!("{} {} {}", tool.original.name, tool.original.description, tool.original.parameters);
            public.extend(text.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase));
        }
        let censor = Censor::Log { seen: &self.seen, public: &public };
        for (&tool, &[taken, given]) in &self.roots {
            let tool = &mut tools[tool];
            let name = crate::import::english::label(&tool.original.name);
            self.tally.inform(taken, &mut tool.input, ["", &name], false, &censor);
            if self.tally.nodes[given].count > 0 {
                self.tally.inform(given, tool.output.get_or_insert_default(), ["", &name], true, &censor);
            }
        }
    }

    /// The arguments that mostly take a value which a result has shown, each with the result that it comes from most.
    pub fn flows(&self) -> Vec<Flow> {
        let tools: FxHashMap<usize, usize> =
            self.roots.iter().flat_map(|(tool, roots)| roots.map(|root| (root, *tool))).collect();
        let spot = |node: usize| {
            let (root, path) = self.tally.path(node);
            Spot { tool: tools[&root], path }
        };
        let mut flows: Vec<_> = self.flows.iter().collect();
        flows.retain(|([_, to], count)| **count * 5 >= self.tally.nodes[*to].count);
        flows.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        flows
            .into_iter()
            .map(|([from, to], _)| Flow { from: spot(*from), to: spot(*to), witness: Witness::Calls })
            .collect()
    }

    /// Runs of two or three different tools, the commonest first.
    pub fn orders(&self) -> Vec<Vec<usize>> {
        let commonest = self.orders.values().copied().max().unwrap_or(0);
        let is_usual =
            |(order, count): &(&Vec<usize>, &u32)| order.first() != order.last() && (**count > 1 || commonest < 3);
        let mut orders: Vec<_> = self.orders.iter().filter(is_usual).collect();
        orders.sort_by_key(|(order, count)| std::cmp::Reverse(**count as usize * order.len().pow(2)));
        orders.into_iter().map(|(order, _)| order.clone()).collect()
    }
}
