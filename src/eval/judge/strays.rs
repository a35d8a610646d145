//! Rule 5: every result that is not an answer is on the way to one.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::case::{Breach, Case};
use super::effects::Effects;
use super::explain;
use super::gold::Order;
use super::writes::named_records;
use crate::base::fault::Reason;
use crate::base::value::{Text, Value};
use crate::engine::pack::{EntityId, KindId, Pack, Parameter, ParameterId, ToolId, ToolKind, Type};
use crate::engine::record::{Move, Pending};
use crate::engine::session::{Obtained, Plan, Term, term_at};
use crate::engine::world::{Arguments, Field, Origin, ToolResult, World, argument, calculate};

pub(super) struct StrayCheck<'a, 'd> {
    case: &'a Case<'a, 'd>,
    world: &'a World<'a>,
    pack: &'a Pack,
    reply: &'a Effects,
    /// The reply's results that are answers, and those that its own calls made them from.
    to_answers: FxHashSet<*const ToolResult>,
    /// Those that it narrowed down to a result that the gold obtains on its own way.
    to_steps: FxHashSet<*const ToolResult>,
    /// The records that the gold writes or waits to write, each as its entity and key.
    records: OnceCell<Vec<(EntityId, Value)>>,
    /// The parameters that the gold asks for or fills from a row, each with its tool.
    open: OnceCell<Vec<(ToolId, ParameterId)>>,
}

impl<'a, 'd> StrayCheck<'a, 'd> {
    pub fn new(case: &'a Case<'a, 'd>, reply: &'a Effects) -> Self {
        let world = &case.executor.world;
        let [mut to_answers, mut to_steps] = [FxHashSet::default(), FxHashSet::default()];
        // Inputs are obtained before what is made of them. What a cached result was once made from is no input, or
        // reading the whole cache would find any entry that had been narrowed down to.
        for Obtained { result, read } in reply.obtained.iter().rev() {
            if case.gold.answers.iter().any(|answer| answer.is_met_by(result, world.pack)) {
                to_answers.insert(address(result));
            }
            if read.is_none() && to_answers.contains(&address(result)) {
                to_answers.extend(result.prior().map(|prior| address(prior)));
                if let Origin::Paired { sides, .. } = &result.origin {
                    to_answers.extend(sides.iter().map(|(_, side)| address(side)));
                }
            } else if let Some(prior) = result.prior().filter(|_| read.is_none()) {
                let is_filtered = matches!(result.origin, Origin::Filtered { .. });
                if to_steps.contains(&address(result)) || is_filtered && case.gold.obtains(result, world.pack) {
                    to_steps.insert(address(prior));
                }
            }
        }
        let (records, open) = Default::default();
        Self { case, world, pack: world.pack, reply, to_answers, to_steps, records, open }
    }

    pub fn leads_to_answer(&self, result: &ToolResult) -> bool {
        self.to_answers.contains(&address(result))
    }

    pub fn check(&self) -> Result<(), Breach> {
        let gold = &self.case.gold;
        let may_look = gold.acts(self.pack) && gold.answers.iter().all(|answer| !answer.read);
        for Obtained { result, read } in &self.reply.obtained {
            let is_input = self.leads_to_answer(result) || self.to_steps.contains(&address(result));
            if is_input || may_look && read.is_some() {
                continue;
            }
            if self.pack.tools[result.tool()].always {
                let Some(parameter) = self.made_up_argument(result).filter(|_| read.is_none()) else { continue };
                let explanation = format!("{} guesses its {}", explain::call(self.world, result), parameter.name);
                return Err(Breach::new(Reason::StrayCall, explanation));
            }
            let is_like = |own: &Obtained| {
                own.read.is_some() == read.is_some()
                    && Order::of(&own.result) == Order::of(result)
                    && own.result.is_same_as(result, self.pack)
            };
            let is_rival = gold.answers.iter().any(|answer| answer.is_rivalled_by(result, self.pack))
                && !gold.effects.obtained.iter().any(is_like);
            // What it sorts was obtained earlier, and so has passed already.
            let is_sorting = read.is_none() && matches!(result.origin, Origin::Sorted { .. });
            let is_due = || {
                read.is_none() && matches!(result.origin, Origin::Called { tool, .. } if self.pack.tools[tool].writes())
            };
            if !is_rival && (is_sorting || is_due() || gold.obtains(result, self.pack) || self.is_excused(result)) {
                continue;
            }
            let call = explain::call(self.world, result);
            let explanation = match read {
                _ if is_rival => format!("{call} puts the answer in a second order, which nobody asked for"),
                Some(key) => format!("it reads {key}, which is {call} and is not needed"),
                None => format!("{call} is neither asked for nor needed"),
            };
            return Err(Breach::new(Reason::StrayCall, explanation));
        }
        Ok(())
    }

    /// In a call of a tool that is always allowed, a name or a secret that the user did not give. Where the gold calls
    /// that tool, or waits to, only its values were given.
    fn made_up_argument(&self, result: &ToolResult) -> Option<&Parameter> {
        let (gold, tool) = (&self.case.gold, result.tool());
        let mut given: Vec<_> =
            gold.effects.made().filter(|own| own.tool() == tool).map(|own| own.arguments(self.world)).collect();
        let waiting = gold.pending(self.pack).filter(|(pending, _)| *pending == tool);
        given.extend(waiting.map(|(_, pending)| self.arguments_of(tool, pending)));
        result.arguments(self.world).iter().find_map(|(at, value)| {
            let parameter = &self.pack.tools[tool].parameters[*at];
            let kind = &self.pack.kinds[parameter.kind];
            let is_sum = self.pack.tools[tool].kind == ToolKind::Compute
                && value.as_str().is_some_and(|text| calculate(text, None).is_some());
            let identifies = kind.exact || matches!(kind.ty, Type::Text | Type::Object) && !kind.listed && !kind.free;
            let is_given = || match given.is_empty() {
                true => value.items().iter().all(|item| self.is_visible(parameter, item, result)),
                false => given.iter().any(|arguments| argument(arguments, *at) == Some(value)),
            };
            (identifies && !is_sum && parameter.default.as_ref() != Some(value) && !is_given()).then_some(parameter)
        })
    }

    /// The arguments that a waiting call has so far.
    fn arguments_of(&self, tool: ToolId, pending: &Pending) -> Arguments {
        let parameters = self.pack.tools[tool].parameters.iter_enumerated();
        parameters.filter_map(|(at, known)| Some((at, pending.arguments.field(&known.name)?.clone()))).collect()
    }

    /// Whether it is a sensible look around, though the gold does without it.
    pub fn is_excused(&self, result: &ToolResult) -> bool {
        self.reads_written_record(result)
            || self.looks_up_waiting_record(result)
            || self.helps_to_fill_parameter(result)
            || self.looks_into_it(result)
    }

    /// Under rules, and in an errand, an agent has to look before it acts, and may look further than the gold does. It
    /// may guess nothing.
    fn looks_into_it(&self, result: &ToolResult) -> bool {
        let (gold, policy, tool) = (&self.case.gold, &self.pack.policy, result.tool());
        let due = || gold.pending(self.pack).map(|(tool, _)| tool).chain(gold.effects.made().map(ToolResult::tool));
        let is_ruled = !gold.turn.rules.is_empty() || due().any(|tool| policy.about(tool).next().is_some());
        let is_shown = |value: &Value| {
            let before = self.reply.obtained.iter().take_while(|known| address(&known.result) != address(result));
            let mut results = self
                .case
                .executor
                .cache
                .entries()
                .iter()
                .map(|entry| &entry.result)
                .chain(before.map(|known| &known.result));
            results.any(|known| known.objects(self.world).any(|row| row.holds(value)))
        };
        let parameters = &self.pack.tools[tool].parameters;
        (self.case.is_errand() && !gold.turn.has_move(Move::Chat) || is_ruled)
            && !self.pack.tools[tool].writes()
            && result.arguments(self.world).iter().all(|(at, value)| {
                parameters[*at].default.as_ref() == Some(value)
                    || value
                        .items()
                        .iter()
                        .all(|item| self.is_visible(&parameters[*at], item, result) || is_shown(item))
            })
    }

    /// Whether it takes nothing but the ids of records that another tool's waiting call names.
    fn looks_up_waiting_record(&self, result: &ToolResult) -> bool {
        let (tool, arguments) = (result.tool(), result.arguments(self.world));
        let named = named_records(self.world, tool, &arguments);
        self.pack.tools[tool].kind != ToolKind::Search
            && !named.is_empty()
            && named.len() == arguments.len()
            && self.case.gold.pending(self.pack).any(|(other, pending)| {
                let waiting = named_records(self.world, other, &self.arguments_of(other, pending));
                other != tool && named.iter().all(|record| waiting.contains(record))
            })
    }

    fn reads_written_record(&self, result: &ToolResult) -> bool {
        let records = self.records.get_or_init(|| self.written_records());
        let is_written = |entity: EntityId, key: Value| records.contains(&(entity, key));
        if self.pack.tools[result.tool()].kind != ToolKind::Search {
            let named = named_records(self.world, result.tool(), &result.arguments(self.world));
            if !named.is_empty() && named.into_iter().all(|(entity, key)| is_written(entity, key)) {
                return true;
            }
        }
        let key = self.pack.entities[result.entity].key.filter(|_| !records.is_empty());
        key.is_some_and(|key| result.rows.iter().any(|row| is_written(result.entity, self.world.cell(row, key))))
    }

    fn written_records(&self) -> Vec<(EntityId, Value)> {
        let (gold, mut records) = (&self.case.gold, Vec::new());
        for write in gold.effects.writes(self.pack) {
            records.extend(named_records(self.world, write.tool(), &write.arguments(self.world)));
            for (at, column) in self.pack.entities[write.entity].visible() {
                let returned = self.pack.kinds[column.kind].owner.zip(write.rows.first());
                records.extend(returned.map(|(entity, row)| (entity, self.world.cell(row, at))));
            }
        }
        for (index, pending) in gold.pending(self.pack) {
            let tool = &self.pack.tools[index];
            if tool.writes() || tool.confirm && gold.asks_to_confirm() {
                records.extend(named_records(self.world, index, &self.arguments_of(index, pending)));
            }
        }
        records
    }

    fn helps_to_fill_parameter(&self, result: &ToolResult) -> bool {
        let (gold, tool) = (&self.case.gold, result.tool());
        let open = self.open.get_or_init(|| [gold.asked_parameters(self.pack), self.filled_from_rows()].concat());
        // A call that waits for the user is a guess, and another try at an answer is a hedge, whatever they feed.
        let is_guess = gold.pending(self.pack).any(|(pending, _)| pending == tool);
        let mut alike = gold.answers.iter().filter(|answer| answer.result.tool() == tool).peekable();
        let is_hedge = alike.peek().is_some() && !alike.any(|answer| result.query.covers(&answer.result.query));
        let parameters = &self.pack.tools[tool].parameters;
        !is_guess
            && !is_hedge
            && open.iter().any(|&(to, parameter)| {
                self.case.graph.feeds(self.pack, tool, to, parameter)
                    && !self.only_echoes(result, self.pack.tools[to].parameters[parameter].kind)
            })
            && result.arguments(self.world).iter().all(|(at, value)| {
                let parameter = &parameters[*at];
                parameter.default.as_ref() == Some(value)
                    || value.items().iter().all(|item| self.is_visible(parameter, item, result))
            })
    }

    /// Whether the only ids of a kind in its rows are those that it was given, as in an account's statements. Such a
    /// call finds no id, and allowing it would let a reply try every look-alike tool.
    fn only_echoes(&self, result: &ToolResult, kind: KindId) -> bool {
        let (parameters, given) = (&self.pack.tools[result.tool()].parameters, result.arguments(self.world));
        let mut ids = self.pack.entities[result.entity].visible().filter(|(_, column)| column.kind == kind).peekable();
        self.pack.kinds[kind].owner.is_some_and(|owner| owner != result.entity)
            && ids.peek().is_some()
            && ids.all(|(at, column)| {
                let mut given = given.iter().map(|(parameter, _)| &parameters[*parameter]);
                given.any(|known| known.comparison.column() == Some(at) || known.name == column.name)
            })
    }

    /// The parameters to which the gold plan passes a cell.
    fn filled_from_rows(&self) -> Vec<(ToolId, ParameterId)> {
        fn walk(term: &Term, cells: &[&Text], pack: &Pack, found: &mut Vec<(ToolId, ParameterId)>) -> bool {
            match term {
                Term::Literal(_) | Term::Count(_) | Term::Sum { .. } | Term::Compare { .. } => false,
                Term::LoopCell(_) => true,
                Term::Variable(name) => cells.contains(&name),
                Term::List(items) | Term::Format(items) => {
                    items.iter().filter(|item| walk(item, cells, pack, found)).count() > 0
                }
                Term::Object(fields) => fields.iter().filter(|(_, term)| walk(term, cells, pack, found)).count() > 0,
                Term::Cell { result, .. } => {
                    walk(result, cells, pack, found);
                    true
                }
                Term::Call { name, named, .. } => {
                    let filled: Vec<_> = named.iter().filter(|(_, term)| walk(term, cells, pack, found)).collect();
                    let Some(tool) = pack.tool(name) else { return !filled.is_empty() };
                    found.extend(filled.iter().filter_map(|(name, _)| Some((tool, pack.tools[tool].parameter(name)?))));
                    for (at, parameter) in pack.tools[tool].parameters.iter_enumerated() {
                        if term_at(named, &parameter.at).is_some_and(|term| walk(term, cells, pack, &mut Vec::new())) {
                            found.push((tool, at));
                        }
                    }
                    false
                }
            }
        }
        let plan = Plan::parse(&self.case.turn().plan, self.case.executor).ok().flatten().unwrap_or_default();
        let (mut cells, mut found) = (Vec::new(), Vec::new());
        for (target, term) in plan.terms() {
            if walk(term, &cells, self.pack, &mut found) {
                cells.extend(target);
            }
        }
        found
    }

    /// Whether the model could have taken a value from its prompt, or from a result that it had before `made`.
    fn is_visible(&self, parameter: &Parameter, value: &Value, made: &ToolResult) -> bool {
        let (gold, kind) = (&self.case.gold, &self.pack.kinds[parameter.kind]);
        let holds =
            |known: &Value| known.items().iter().any(|item| kind.convert_scalar(item).is_ok_and(|item| item == *value));
        let in_object =
            |object: &Value| matches!(object, Value::Object(fields) if fields.iter().any(|(_, field)| holds(field)));
        let in_arguments = |result: &ToolResult| result.arguments(self.world).iter().any(|(_, known)| holds(known));
        let in_rows = |result: &ToolResult| {
            let mut columns = self.pack.entities[result.entity].visible().filter(|(_, c)| c.kind == parameter.kind);
            columns
                .any(|(at, _)| (0..result.rows.len()).any(|row| holds(&result.cell(self.world, row, Field::Own(at)))))
        };
        let in_text = |text: &str| value.as_str().is_some_and(|value| !value.is_empty() && text.contains(value));
        let mut visit = gold.turns_back().take_while(|turn| turn.visit == gold.turn.visit);
        let mut before = self.reply.obtained.iter().take_while(|known| address(&known.result) != address(made));
        // The tool's description lists the values of an enum.
        kind.listed && kind.pool.contains(value)
            || value.as_date() == Some(gold.turn.now.date())
            || in_object(&self.case.dialogue.context)
            || visit.any(|turn| {
                turn.mentions.iter().any(|mention| holds(&mention.value))
                    || in_text(&turn.user)
                    || !std::ptr::eq(turn, gold.turn) && in_text(&turn.assistant)
            })
            || gold.turn.pending.iter().any(|pending| in_object(&pending.arguments))
            || gold.effects.made().any(in_arguments)
            || self.case.executor.cache.entries().iter().any(|entry| in_arguments(&entry.result))
            || before.any(|known| in_rows(&known.result))
    }
}

fn address(result: &ToolResult) -> *const ToolResult {
    result
}
