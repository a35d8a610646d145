//! The parts of a prompt, for one pack in one locale.

use std::sync::Arc;

use chrono::{NaiveDateTime, Timelike};
use serde::Serialize;
use tera::context;
use typed_index_collections::TiVec;

use super::results::uses_keys;
use super::sentences::Sentences;
use super::signature::{Describer, Signature, View, listed};
use super::{Aliases, Dialect, Message, Options, Prompt, ToolSchema};
use crate::base::error::Result;
use crate::base::value::{Text, Value, time};
use crate::engine::pack::{Action, BUILT_INS, Locale, Pack, ToolId};
use crate::engine::record::NO_PLAN;
use crate::engine::session::cache::CAPACITY;
use crate::engine::session::{Executor, native_built_ins};
use crate::sandbox::{LACKS, MODULES};

pub struct Builder<'d> {
    pub(super) pack: &'d Pack,
    pub(super) locale: &'d Locale,
    pub(super) options: Options,
    /// The solved examples, as messages.
    pub(super) shots: Vec<Message>,
    sentences: Sentences,
    tools: TiVec<ToolId, Described>,
    /// The dialect's own tools.
    built_ins: Vec<Described>,
}

enum Described {
    Listing { whole: String, beside_search: Option<String> },
    Schema(Arc<ToolSchema>),
}

impl Described {
    fn tool(describer: &Describer, tool: ToolId) -> Result<Self> {
        Self::new(describer, Some(tool), &describer.tool(tool)?)
    }

    fn new(describer: &Describer, tool: Option<ToolId>, signature: &Signature) -> Result<Self> {
        Ok(match describer.dialect {
            Dialect::Calls => Self::Schema(Arc::new(describer.schema(signature)?)),
            Dialect::Code => Self::Listing {
                whole: describer.listing(signature)?,
                beside_search: tool.map_or(Ok(None), |tool| describer.listing_beside_search(tool, signature))?,
            },
        })
    }
}

/// A turn, apart from the cache.
pub struct Situation<'a> {
    /// Others' files may have no date.
    pub now: Option<NaiveDateTime>,
    pub context: &'a Value,
    /// The visit's earlier utterances, each with whether it is the user's.
    pub history: Vec<(bool, &'a str)>,
    pub user: &'a str,
}

#[derive(Serialize)]
struct Now {
    weekday: String,
    date: Text,
    time: Text,
}

impl<'d> Builder<'d> {
    pub fn new(pack: &'d Pack, locale: &str, options: &Options) -> Result<Self> {
        let (sentences, locale) = (Sentences::new(locale)?, pack.locale(locale)?);
        let Options { dialect, compact, .. } = *options;
        let describer = Describer { pack, locale, sentences: &sentences, dialect, compact, view: View::PLAIN };
        let built_ins = if dialect == Dialect::Code { &BUILT_INS } else { native_built_ins(pack) };
        let tools = pack.tools.keys().map(|tool| Described::tool(&describer, tool)).collect::<Result<_>>()?;
        let built_in = |name: &&str| Described::new(&describer, None, &describer.built_in(name)?);
        let built_ins = built_ins.iter().map(built_in).collect::<Result<_>>()?;
        Ok(Self { pack, locale, options: options.clone(), shots: Vec::new(), sentences, tools, built_ins })
    }

    pub fn dialect(&self) -> Dialect {
        self.options.dialect
    }

    /// The prompt for a turn that is told in one message, with the session's cache and the tools that it offers.
    pub fn single_message(&self, situation: &Situation, session: &Executor) -> Result<Prompt> {
        let mut prompt = self.opening(&self.offered(session), None, View::PLAIN)?;
        prompt.messages.push(Message::User(self.situation(situation, session, 0, Aliases::NONE)?));
        Ok(prompt)
    }

    /// In the calls dialect, the system message and the tools with which a visit starts.
    pub fn at_start_of_visit(&self, context: &Value, session: &Executor, aliases: &Aliases) -> Result<Prompt> {
        let situation = Situation { now: Some(session.now), context, history: Vec::new(), user: "" };
        let offered = self.in_order(self.offered(session), aliases);
        let setting = self.setting(&situation, session, false, aliases)?;
        self.opening(&offered, Some(&setting), View { aliases, hidden: None })
    }

    pub(super) fn in_order(&self, tools: Vec<ToolId>, aliases: &Aliases) -> Vec<ToolId> {
        let mut named: Vec<_> = tools.into_iter().map(|tool| (tool, &self.pack.tools[tool].name)).collect();
        aliases.reorder(&mut named, |(_, name)| name.as_str());
        named.into_iter().map(|(tool, _)| tool).collect()
    }

    pub(super) fn offered(&self, session: &Executor) -> Vec<ToolId> {
        session.offered.clone().unwrap_or_else(|| self.pack.tools.keys().collect())
    }

    /// The sentences of the rules that bear on some tools.
    pub fn policy(&self, offered: &[ToolId]) -> Vec<&str> {
        let rules = self.pack.policy.rules.iter().filter(|rule| {
            rule.tools.iter().map(|one| one.tool).chain(rule.hand_over).any(|tool| offered.contains(&tool))
        });
        rules.map(|rule| self.locale.words.policy[rule.name.as_str()].sentence.trim()).collect()
    }

    /// The system message, the examples and the tools. A `setting` comes last, so that servers can cache the rest.
    pub(super) fn opening(&self, offered: &[ToolId], setting: Option<&str>, view: View) -> Result<Prompt> {
        let (mut listings, mut tools) = (Vec::new(), Vec::new());
        let Self { pack, locale, ref sentences, options: Options { dialect, compact, .. }, .. } = *self;
        let describer = Describer { pack, locale, sentences, dialect, compact, view };
        let anew = offered.iter().filter(|_| !view.is_plain()).map(|&tool| Described::tool(&describer, tool));
        let anew = anew.collect::<Result<Vec<_>>>()?;
        let own = offered.iter().enumerate();
        let own = own.map(|(at, &tool)| (Some(&pack.tools[tool].action), anew.get(at).unwrap_or(&self.tools[tool])));
        for (action, described) in own.chain(self.built_ins.iter().map(|described| (None, described))) {
            let is_beside_search = matches!(action, Some(Action::Filter { search }) if offered.contains(search));
            match described {
                Described::Schema(schema) if is_beside_search && view.hidden.is_some() => {
                    tools.push(Arc::new(schema.without_notes()));
                }
                Described::Schema(schema) => tools.push(schema.clone()),
                Described::Listing { whole, beside_search } => {
                    listings.push(beside_search.as_ref().filter(|_| is_beside_search).unwrap_or(whole).as_str());
                }
            }
        }
        let offers =
            |test: fn(&crate::engine::pack::Tool) -> bool| offered.iter().any(|&tool| test(&self.pack.tools[tool]));
        let built_ins = !self.built_ins.is_empty();
        let sentences = self.policy(offered).into_iter();
        let policy: Vec<String> = sentences.map(|sentence| view.aliases.in_description(sentence, dialect)).collect();
        let facts = context! {
            policy => &policy,
            opening => &view.aliases.in_description(self.options.system.as_ref().unwrap_or(&locale.words.description).trim(), dialect),
            code => &(self.dialect() == Dialect::Code),
            reasoning => &self.options.reasoning,
            shots => &!self.shots.is_empty(),
            writes => &offers(|tool| tool.writes()),
            reuses => &(built_ins || offers(|tool| !tool.is_intent())),
            built_ins => &built_ins,
            keys => &(self.dialect() == Dialect::Code || uses_keys(self.pack) || offers(|tool| tool.shape.is_none())),
            shapes => &offers(|tool| tool.shape.is_some()),
            capacity => &CAPACITY,
            tools => &listings.join("\n\n"),
            modules => &listed(MODULES),
            lacks => &listed(LACKS.iter().map(|name| format!("`{name}`"))),
            no_plan => NO_PLAN
        };
        let mut system = self.sentences.say(if self.options.bare { "bare" } else { "system" }, &facts)?;
        system.extend(setting.into_iter().flat_map(|setting| ["\n\n", setting]));
        let messages = std::iter::once(Message::System(system)).chain(self.shots.iter().cloned()).collect();
        Ok(Prompt { messages, tools })
    }

    fn now(&self, now: NaiveDateTime) -> Result<Now> {
        Ok(Now {
            weekday: self.sentences.weekday(now.date())?,
            date: time::iso_date(now.date()),
            time: time::clock(now.num_seconds_from_midnight() / 60 * 60, false),
        })
    }

    /// The date, the context and the cache. It is `current` unless later messages tell of newer results.
    pub(super) fn setting(
        &self,
        situation: &Situation,
        session: &Executor,
        current: bool,
        aliases: &Aliases,
    ) -> Result<String> {
        #[derive(Serialize)]
        struct Fact<'a> {
            name: &'a str,
            label: Option<&'a String>,
            value: String,
        }
        #[derive(Serialize)]
        struct Entry<'a> {
            key: &'a str,
            summary: String,
            rows: usize,
            minutes: i64,
            stale: bool,
        }
        let facts = if let Value::Object(facts) = situation.context { &facts[..] } else { &[] };
        let facts = facts.iter().filter(|(name, _)| !name.starts_with('_')).map(|(name, value)| Fact {
            name,
            label: self.locale.words.context.get(name.as_str()),
            value: value.to_string(),
        });
        let entries = session.cache.entries().iter().map(|entry| Entry {
            key: &entry.key,
            summary: aliases.in_summary(entry.result.summary(&session.world), self.dialect()),
            rows: entry.result.rows.len(),
            minutes: (session.now - entry.fetched).num_minutes(),
            stale: entry.stale,
        });
        let slots = context! {
            now => &situation.now.map(|now| self.now(now)).transpose()?,
            context => &facts.collect::<Vec<_>>(),
            cache => &entries.collect::<Vec<_>>(),
            current => &current
        };
        self.sentences.say("setting", &slots)
    }

    /// A whole turn as one message. `example` is its number among the examples, or 0.
    pub(super) fn situation(
        &self,
        situation: &Situation,
        session: &Executor,
        example: usize,
        aliases: &Aliases,
    ) -> Result<String> {
        #[derive(Serialize)]
        struct Line<'a> {
            user: bool,
            text: &'a str,
        }
        let history: Vec<Line> = situation.history.iter().map(|&(user, text)| Line { user, text }).collect();
        let setting = self.setting(situation, session, true, aliases)?;
        let slots = context! { example => &example, setting => &setting, history => &history, user => situation.user };
        self.sentences.say("situation", &slots)
    }

    pub(super) fn after_examples(&self, setting: &str, user: &str) -> Result<String> {
        self.sentences.say("after_examples", &context! { setting => setting, user => user })
    }

    pub(super) fn on_new_day(&self, now: NaiveDateTime, user: &str) -> Result<String> {
        self.sentences.say("new_day", &context! { now => &self.now(now)?, user => user })
    }
}
