//! Holds the user's words and the gold to each other: every argument has a visible source, and every stated value is
//! in the gold.

use rustc_hash::FxHashSet;

use super::finding::{Faults, Rule};
use super::gold::{Done, Use};
use crate::base::value::{Text, Value, time};
use crate::engine::pack::{Comparison, KindId, Locale, Pack, Parameter, ParameterId, ToolId};
use crate::engine::record::{CONFIRMATION, Dialogue, Mention, MentionForm, Move, Role, Turn};
use crate::engine::session::Executor;
use crate::engine::world::Test;
use crate::reading::values::{self, End, Reading, Said};

/// What a model can see, as a dialogue goes on.
pub struct Visible<'a> {
    pack: &'a Pack,
    locale: &'a Locale,
    dialogue: &'a Dialogue,
    /// The calls of this visit's earlier turns, made, waiting or read from the cache.
    earlier: Vec<Use>,
    /// The calls that the cache's summaries show.
    cached: Vec<Use>,
    /// By parameter, the values that the user has stated in this visit.
    stated: FxHashSet<(Text, Value)>,
    /// The calls that wait for this turn.
    waiting: Vec<Use>,
    /// The words that describe a record for such a call. The gold looks it up once it has the rest.
    described: Vec<&'a Mention>,
    /// The value that the assistant suggested in the turn before.
    suggested: Option<&'a Value>,
    /// In an errand, the rows of every result so far.
    shown: Vec<Value>,
    visit: u32,
    /// How many mentions were read back from their words, and how many could not be.
    pub read: u64,
    pub unread: Vec<Text>,
}

/// A value as it stands in JSON, where dates and times are text.
fn wire(value: &Value) -> Value {
    match value {
        Value::Date(_) | Value::Time(_) | Value::Moment(_) => Value::Text(value.to_string().into()),
        Value::List(items) => items.iter().map(wire).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(name, value)| (name.clone(), wire(value))).collect())
        }
        _ => value.clone(),
    }
}

/// Whether a mention is a record's description, such as "the account of Jo Park", or one of the values in it.
fn is_in_description(turn: &Turn, mention: &Mention) -> bool {
    let describes = |whole: &Mention, part: &Mention| {
        whole.has_form(MentionForm::Reference) && whole != part && whole.text.contains(part.text.as_str())
    };
    turn.mentions.iter().any(|other| describes(mention, other) || describes(other, mention))
}

fn date_of(value: &Value) -> Option<chrono::NaiveDate> {
    let first = value.items().first()?;
    first.as_date().or_else(|| time::parse_date(first.as_str()?))
}

impl<'a> Visible<'a> {
    pub fn new(pack: &'a Pack, locale: &'a Locale, dialogue: &'a Dialogue) -> Self {
        let (earlier, cached, stated, waiting, described, unread) = Default::default();
        Self {
            pack,
            locale,
            dialogue,
            earlier,
            cached,
            stated,
            waiting,
            described,
            suggested: None,
            shown: Vec::new(),
            visit: 0,
            read: 0,
            unread,
        }
    }

    /// To be called before the turn's gold runs.
    pub fn begin(&mut self, executor: &Executor, turn: &Turn) {
        if std::mem::replace(&mut self.visit, turn.visit) != turn.visit {
            (self.earlier, self.stated, self.waiting) = Default::default();
        }
        self.cached = executor.cache.entries().iter().flat_map(|entry| Use::behind(&entry.result)).collect();
    }

    pub fn check(&mut self, executor: &Executor, turn: &'a Turn, done: &Done, faults: &mut Faults) {
        if self.pack.mixes.iter().any(|mix| mix.name == self.dialogue.mix && !mix.errands.is_empty()) {
            return self.check_errand(executor, turn, done, faults);
        }
        let behind = done.made.iter().chain(&done.read).flat_map(|result| Use::behind(result));
        let gold: Vec<Use> = done.uses.iter().cloned().chain(behind).collect();
        for mention in &turn.mentions {
            self.check_words(turn, mention, &gold, faults);
        }
        let asks = turn.asks.iter().any(|name| name != CONFIRMATION);
        let due = if asks { Vec::new() } else { std::mem::take(&mut self.described) };
        let used = turn.mentions.iter().filter(|mention| mention.role == Role::Used);
        for (mention, is_due) in due.into_iter().map(|due| (due, true)).chain(used.map(|used| (used, false))) {
            let Mention { text, slot, value, .. } = mention;
            // A request that is refused for its own values has no need of the record that it describes.
            let is_moot = turn.has_move(Move::Forbidden) && turn.calls.is_empty() && is_in_description(turn, mention);
            let is_seen = !mention.has_form(MentionForm::Reference)
                || is_moot
                || match is_due {
                    true if turn.pending.is_empty() && !turn.has_move(Move::Forbidden) => {
                        // A description within another has done its work if the outer one's result is cached.
                        let reused: Vec<Use> = done.read.iter().flat_map(|result| Use::behind(result)).collect();
                        let found = done.cells.iter().map(|cell| &cell.value);
                        found
                            .chain(self.items(&reused).map(|(_, item)| item))
                            .any(|item| value.items().contains(&wire(item)))
                    }
                    _ => self.is_pointed_at(executor, turn, done, value),
                };
            let is_used = turn.has_move(Move::Decline)
                || turn.has_move(Move::Forbidden)
                || self.is_in_gold(executor, done, &gold, mention);
            if asks && !(is_seen && is_used) && is_in_description(turn, mention) {
                self.described.push(mention);
                continue;
            }
            if !is_seen {
                faults.add(Rule::Source, format!("“{text}” stands for {value}, which is in no earlier call or row"));
            }
            if !is_used {
                faults.add(Rule::Unused, format!("the user says “{text}”, and the gold lacks {slot}={value}"));
            }
        }
        if turn.has_move(Move::Answer) || turn.has_move(Move::Confirm) {
            for (parameter, item) in self.items(&self.waiting) {
                if !self.holds(executor, done, &gold, &parameter.name, &wire(item)) {
                    faults.add(Rule::Unused, format!("the gold drops {}={item} from the waiting call", parameter.name));
                }
            }
        }
        for mention in turn.mentions.iter().filter(|mention| mention.role == Role::Used) {
            self.stated.extend(mention.value.items().iter().map(|item| (mention.slot.clone(), item.clone())));
        }
        for one in &done.uses {
            self.check_sources(turn, one, done, faults);
        }
        self.suggested = turn.suggests.as_ref().map(|fact| &fact.value);
        self.waiting = done.uses[done.uses.len().saturating_sub(turn.pending.len())..].to_vec();
        for one in gold {
            if !self.earlier.contains(&one) {
                self.earlier.push(one);
            }
        }
    }

    /// In an errand the user speaks of records, and not of arguments. Each of those must stand in their words, or in
    /// an earlier result.
    fn check_errand(&mut self, executor: &Executor, turn: &Turn, done: &Done, faults: &mut Faults) {
        for Mention { text, .. } in turn.mentions.iter().filter(|mention| !turn.user.contains(mention.text.as_str())) {
            faults.add(Rule::Mention, format!("“{text}” is not in the user's text"));
        }
        let turns = self.dialogue.turns.iter().take_while(|earlier| !std::ptr::eq(*earlier, turn)).chain([turn]);
        let waiting = &done.uses[done.uses.len() - turn.pending.len().min(done.uses.len())..];
        let made = done.made.iter().map(|result| (Use::of(result), Some(result)));
        let confirmed = waiting.iter().filter(|_| turn.asks.iter().any(|name| name == CONFIRMATION));
        for (one, result) in made.chain(confirmed.map(|one| (Some(one.clone()), None))) {
            for (parameter, item) in self.items(one.as_slice()).filter(|(parameter, _)| parameter.compared) {
                let is_said = |text: &str| turns.clone().any(|turn| turn.user.contains(text));
                let is_meant = || turns.clone().flat_map(|turn| &turn.mentions).any(|mention| mention.value == *item);
                let is_shown = item.as_str().is_some_and(is_said)
                    || self.pack.kinds[parameter.kind].listed && is_meant()
                    || self.shown.iter().any(|row| row.holds(item));
                if !is_shown {
                    faults.add(Rule::Source, format!("{}={item} is in no result, and nobody said it", parameter.name));
                }
            }
            self.shown.extend(result.into_iter().flat_map(|result| result.objects(&executor.world)));
        }
    }

    /// An amount that the rules give, or a value that is passed on under another name to look a rule's fact up.
    fn follows_from_rules(&self, turn: &Turn, done: &Done, tool: ToolId, parameter: &Parameter, item: &Value) -> bool {
        let own = self.pack.tools[tool].parameter(&parameter.name);
        let is_passed_on = || {
            !parameter.compared
                || self.stated.iter().any(|(_, value)| *value == wire(item))
                || self.known().any(|(_, value)| value == item)
                || done.cells.iter().any(|cell| cell.value == *item)
                || self.dialogue.context.holds(&wire(item))
        };
        self.pack.policy.about(tool).any(|(_, rule)| rule.amount.is_some() && rule.amount == own)
            || !turn.rules.is_empty() && is_passed_on()
    }

    /// Each item of each argument.
    fn items<'u>(&self, uses: &'u [Use]) -> impl Iterator<Item = (&'a Parameter, &'u Value)> + use<'a, 'u> {
        let pack = self.pack;
        uses.iter().flat_map(move |one| {
            one.arguments.iter().flat_map(move |(at, value)| {
                value.items().iter().map(move |item| (&pack.tools[one.tool].parameters[*at], item))
            })
        })
    }

    fn known(&self) -> impl Iterator<Item = (&'a Parameter, &Value)> {
        self.items(&self.earlier).chain(self.items(&self.cached))
    }

    /// Whether a date is an earlier one of its parameter, moved by so many days.
    fn is_shifted(&self, parameter: &Parameter, item: &Value, days: &Value) -> bool {
        let from = item.as_date().zip(days.as_i64()).and_then(|(date, days)| time::add_days(date, days.checked_neg()?));
        from.is_some() && self.known().any(|(known, value)| known.name == parameter.name && value.as_date() == from)
    }

    fn check_sources(&self, turn: &Turn, one: &Use, done: &Done, faults: &mut Faults) {
        let tool = &self.pack.tools[one.tool];
        for (parameter, item) in self.items(std::slice::from_ref(one)) {
            let on_the_wire = wire(item);
            let is_open_end = || match parameter.comparison {
                // One end of a range may go unsaid, where it is the end of the scale and the other is not.
                Comparison::Between(column) => self.pack.ends(tool.entity, column).is_some_and(|ends| {
                    let is_other = |(other, value): (&Parameter, &Value)| other.name == parameter.name && value != item;
                    let is_said = self.stated.iter().any(|(slot, _)| *slot == parameter.name);
                    ends.contains(item) && self.items(std::slice::from_ref(one)).any(is_other) && is_said
                }),
                _ => false,
            };
            let fact = parameter.context.and_then(|fact| self.dialogue.context.field(&self.pack.context[fact].0));
            let mut shifts = turn.mentions.iter().filter(|mention| mention.has_form(MentionForm::Shift));
            let has_source = self.stated.contains(&(parameter.name.clone(), on_the_wire.clone()))
                || self.known().any(|(known, value)| known.name == parameter.name && value == item)
                || parameter.default.as_ref().is_some_and(|default| default.items().contains(item))
                || fact == Some(&on_the_wire)
                || is_open_end()
                || self.follows_from_rules(turn, done, one.tool, parameter, item)
                || shifts.any(|shift| self.is_shifted(parameter, item, &shift.value));
            if !has_source {
                faults.add(Rule::Source, format!("`{}` takes {}={item}, which nobody said", tool.name, parameter.name));
            }
        }
    }

    /// Whether a value is an earlier argument, a fact, or a cell that the plan reads. A call that still waits has
    /// read nothing yet, and a loop reads every row, so for those any cell in the cache will do.
    fn is_pointed_at(&self, executor: &Executor, turn: &Turn, done: &Done, value: &Value) -> bool {
        value.items().iter().all(|item| {
            let is_in = |cell: &Value| cell.items().iter().any(|cell| wire(cell) == *item);
            let is_stated_now = |other: &Mention| {
                other.role == Role::Used && !other.has_form(MentionForm::Reference) && is_in(&other.value)
            };
            let in_cache = || {
                executor.cache.entries().iter().any(|entry| {
                    let fields = entry.result.fields(self.pack);
                    (0..entry.result.rows.len()).any(|row| {
                        fields.iter().any(|(_, field)| is_in(&entry.result.cell(&executor.world, row, *field)))
                    })
                })
            };
            done.cells.iter().any(|cell| is_in(&cell.value))
                || self.known().any(|(_, known)| is_in(known))
                || turn.mentions.iter().any(is_stated_now)
                || matches!(&self.dialogue.context, Value::Object(facts) if facts.iter().any(|(_, fact)| is_in(fact)))
                || self.suggested.is_some_and(is_in)
                || (!turn.pending.is_empty() || turn.has_move(Move::Each) || turn.has_move(Move::Forbidden))
                    && in_cache()
        })
    }

    fn is_in_gold(&self, executor: &Executor, done: &Done, gold: &[Use], mention: &Mention) -> bool {
        if mention.has_form(MentionForm::Shift) {
            return self.items(gold).any(|(parameter, item)| self.is_shifted(parameter, item, &mention.value));
        }
        mention.value.items().iter().all(|item| {
            // A topic says which earlier request is meant, and the turn may go on to change that very value.
            let names_earlier =
                || self.known().any(|(known, value)| known.name == mention.slot && wire(value) == *item);
            self.holds(executor, done, gold, &mention.slot, item)
                || mention.has_form(MentionForm::Topic) && names_earlier()
        })
    }

    /// Whether the gold passes a value, or reuses a result that was asked for in other terms which come to the same.
    fn holds(&self, executor: &Executor, done: &Done, gold: &[Use], slot: &str, item: &Value) -> bool {
        self.items(gold).any(|(parameter, value)| parameter.name == slot && wire(value) == *item)
            || done.read.iter().any(|result| {
                let tools = self.pack.tools.iter().filter(|tool| tool.entity == result.entity);
                let parameters = tools.flat_map(|tool| &tool.parameters);
                parameters.filter(|parameter| parameter.name == slot && !parameter.is_range()).any(|parameter| {
                    let value = if parameter.list { Value::List([item.clone()].into()) } else { item.clone() };
                    parameter.convert(&value, &self.pack.kinds).is_ok_and(|value| {
                        result.query.implies(&Test::of(executor.world.domain, result.entity, parameter, &value, &[]))
                    })
                })
            })
    }

    fn check_words(&mut self, turn: &Turn, mention: &Mention, gold: &[Use], faults: &mut Faults) {
        let text = &mention.text;
        if text.is_empty() || !turn.user.contains(text.as_str()) {
            return faults.add(Rule::Mention, format!("“{text}” is not in the user's text"));
        }
        // These are the pack's own phrases, or point at something, and so hold no value to read.
        if mention.role == Role::Distractor
            || mention.has_form(MentionForm::Implied)
            || mention.has_form(MentionForm::Reference)
        {
            return;
        }
        let is_date = mention.has_form(MentionForm::Shift) || date_of(&mention.value).is_some();
        match self.reading(turn, mention, gold) {
            Reading::Agrees => self.read += 1,
            // A topic's form does not say whether it is one of the pack's own phrases.
            Reading::Differs(_) | Reading::Unread if mention.has_form(MentionForm::Topic) && !is_date => {}
            Reading::Unread => self.unread.push(text.clone()),
            Reading::Differs(why) => {
                faults.add(if is_date { Rule::Date } else { Rule::Mention }, format!("“{text}” {why}"))
            }
        }
    }

    fn reading(&self, turn: &Turn, mention: &Mention, gold: &[Use]) -> Reading {
        let Mention { text, slot, value, .. } = mention;
        if mention.has_form(MentionForm::Shift) {
            return value.as_i64().map_or(Reading::Unread, |days| values::days(text, days));
        }
        if mention.has_form(MentionForm::Span) {
            let nights = gold.iter().flat_map(|one| {
                let tool = &self.pack.tools[one.tool];
                let start = tool.parameter(slot).and_then(|at| tool.parameters[at].after);
                let start = start.and_then(|start| date_of(crate::engine::world::argument(&one.arguments, start)?));
                Some((date_of(value)? - start?).num_days())
            });
            return Reading::any(nights.map(|nights| values::days(text, nights)));
        }
        // Tools may give one name to parameters of different kinds, so those of this turn come first.
        let having = |tools: &mut dyn Iterator<Item = ToolId>| -> Vec<(ToolId, ParameterId)> {
            tools.filter_map(|tool| Some((tool, self.pack.tools[tool].parameter(slot)?))).collect()
        };
        let mut parameters = having(&mut gold.iter().map(|one| one.tool));
        if parameters.is_empty() || mention.has_form(MentionForm::Topic) {
            parameters = having(&mut self.pack.tools.keys());
        }
        let mut meanings: Vec<(KindId, Option<End>)> = Vec::new();
        for (tool, at) in parameters {
            let tool = &self.pack.tools[tool];
            let end = tool.period.and_then(|ends| ends.iter().position(|end| *end == at));
            let meaning = (tool.parameters[at].kind, end.map(|end| [End::First, End::Last][end]));
            meanings.extend(Some(meaning).filter(|meaning| !meanings.contains(meaning)));
        }
        let said = Said { text, user: &turn.user, today: turn.now.date() };
        let readings = meanings.into_iter().filter_map(|(kind, end)| {
            let list = matches!(value, Value::List(_));
            Some(match self.pack.kinds[kind].convert_all(value, list, &self.pack.kinds).ok()? {
                Value::Date(date) => said.date(date, end),
                value => said.value(self.pack, self.locale, kind, &value),
            })
        });
        Reading::any(readings)
    }
}
