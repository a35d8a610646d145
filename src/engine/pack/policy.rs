//! Rules: what the business forbids and a tool would accept. docs/policies.md explains each key.

use schemars::JsonSchema;
use serde::Deserialize;
use typed_index_collections::TiVec;

use super::expression::{CALLS, Compiler, Expression, Known, Local};
use super::schema::{Map, PackFile};
use super::{Pack, ParameterId, RuleId, ToolId, identifier, index_of, kind};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::{Text, Value, python};

/// A rule as it is written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RuleEntry {
    /// One name, or a list of them, as are `after` and `same`.
    tool: Value,
    r#let: Map<String>,
    when: Option<String>,
    allows: Option<String>,
    after: Value,
    once: bool,
    same: Value,
    amount: Option<String>,
    is: Option<Value>,
    plus: Option<Value>,
    times: Option<Value>,
    at_most: Option<Value>,
    hand_over: Option<String>,
    instead: Map<String>,
}

#[derive(Debug, Default)]
pub struct Policy {
    /// The values of `[policy]`. Each sees the calls so far, `now`, `context`, and those above it.
    pub shared: Vec<Expression>,
    pub rules: TiVec<RuleId, Rule>,
    /// The tools whose earlier calls a rule reads.
    pub watched: Vec<ToolId>,
}

#[derive(Debug)]
pub struct Rule {
    pub name: Text,
    pub demand: Demand,
    /// The rule for each tool that it is about.
    pub tools: Vec<ToolRule>,
    /// The tool that takes a request over from the agent, where the rule forbids it.
    pub hand_over: Option<ToolId>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Demand {
    /// The call is allowed only if its test holds.
    Allows,
    /// One of these steps must have been made first, with the same values for these parameters.
    After { steps: Vec<ToolId>, same: Vec<Text> },
    /// No call of the rule's tools may have come before, with the same values for these parameters.
    Once { same: Vec<Text> },
    /// The rule's `test` changes what a parameter must be.
    Amount(Adjustment),
    /// What no tool can do goes to a person, and nothing else does.
    HandOver,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Adjustment {
    Is,
    Plus,
    Times,
    AtMost,
}

/// Its expressions see what `Policy::shared` do, then those, the tool's `locals`, and its own `lets`.
#[derive(Debug)]
pub struct ToolRule {
    pub tool: ToolId,
    pub lets: Vec<Expression>,
    pub when: Option<Expression>,
    pub test: Expression,
    /// The parameter whose amount it settles.
    pub amount: Option<ParameterId>,
    /// Other arguments, with which a forbidden call may be allowed.
    pub instead: Vec<(ParameterId, Expression)>,
}

fn names(written: &Value) -> Vec<Text> {
    written.items().iter().filter(|name| !name.is_null()).map(|name| name.to_string().into()).collect()
}

impl Policy {
    /// The rules about a tool, in their order.
    pub fn about(&self, tool: ToolId) -> impl Iterator<Item = (RuleId, &ToolRule)> {
        let rules = self.rules.iter_enumerated();
        rules.filter_map(move |(rule, known)| Some((rule, known.tools.iter().find(|one| one.tool == tool)?)))
    }

    pub fn rule(&self, name: &str) -> Option<RuleId> {
        self.rules.position(|rule| rule.name == name)
    }

    pub(super) fn resolve(written: &PackFile, pack: &Pack, file: &Source) -> Result<Self> {
        let facts = pack.context.iter().map(|(name, kind)| (name.clone(), Known::Kind(*kind)));
        let locals = vec![
            Local::given(CALLS, Known::Any),
            Local::given("now", Known::Kind(kind::DATETIME)),
            Local::given("context", Known::Fields(facts.collect())),
        ];
        let mut reader = Reader { pack, file, locals, watched: Vec::new() };
        let mut policy = Self::default();
        for (name, source) in &written.policy {
            policy.shared.push(reader.name(name, source).map_err(|error| error.at(file.locate(&["policy", name])))?);
        }
        for (name, entry) in &written.rule {
            policy.rules.push(reader.rule(name, entry).map_err(|error| error.at(file.locate(&["rule", name])))?);
        }
        reader.watched.sort_unstable();
        reader.watched.dedup();
        Ok(Self { watched: reader.watched, ..policy })
    }
}

struct Reader<'r> {
    pack: &'r Pack,
    file: &'r Source,
    locals: Vec<Local>,
    watched: Vec<ToolId>,
}

impl Reader<'_> {
    fn compile(&mut self, source: &str) -> Result<(Expression, Known)> {
        let mut compiler = Compiler::for_rules(self.pack, &self.locals);
        let (expression, traits, known) = compiler.compile(source)?;
        self.watched.append(&mut compiler.watched);
        if traits.varies {
            return Err(Error::new("a rule draws nothing at random").cure("draw a column, and test that"));
        }
        Ok((expression, known))
    }

    fn test(&mut self, source: &str) -> Result<Expression> {
        match self.compile(source)? {
            (_, Known::Row(_)) => Err(Error::new("a row is neither true nor false").cure("test it with `!= None`")),
            (expression, _) => Ok(expression),
        }
    }

    /// Compiles a value, and lets later expressions use its name.
    fn name(&mut self, name: &str, source: &str) -> Result<Expression> {
        let (expression, known) = self.compile(source)?;
        self.locals.push(Local::given(name, known));
        Ok(expression)
    }

    fn tools(&self, written: &Value) -> Result<Vec<ToolId>> {
        let tool = |name: &Text| match index_of(&self.pack.tool_names, "tool", name)? {
            tool if self.pack.tools[tool].is_intent() => Ok(tool),
            _ => Err(Error::new(format!("`{name}` only serves other tools")).cure("name its search")),
        };
        names(written).iter().map(tool).collect()
    }

    fn rule(&mut self, name: &str, entry: &RuleEntry) -> Result<Rule> {
        let file = self.file;
        let at = |key: &'static str| move |error: Error| error.at(file.locate(&["rule", name, key]));
        let tools = self.tools(&entry.tool).map_err(at("tool"))?;
        let hand_over = entry.hand_over.as_ref().map(|tool| self.tools(&tool.as_str().into()));
        let hand_over = hand_over.transpose().map_err(at("hand_over"))?.map(|tools| tools[0]);
        let same = names(&entry.same);
        let earlier = |steps: &[ToolId]| {
            let steps: Vec<String> =
                steps.iter().map(|step| python::repr(&Value::Text(self.pack.tools[*step].name.clone()))).collect();
            let tests: String = same.iter().map(|name| format!(" and _call.{0} == {0}", identifier(name))).collect();
            format!("any(True{tests} for _call in calls({}))", steps.join(", "))
        };
        use Adjustment::{AtMost, Is, Plus, Times};
        let adjustments = [
            ("is", Is, &entry.is),
            ("plus", Plus, &entry.plus),
            ("times", Times, &entry.times),
            ("at_most", AtMost, &entry.at_most),
        ];
        // Each demand that the rule makes, with the key to blame and the source of its test.
        let mut demands: Vec<(&'static str, Demand, String)> = Vec::new();
        demands.extend(entry.allows.clone().map(|source| ("allows", Demand::Allows, source)));
        let steps = self.tools(&entry.after).map_err(at("after"))?;
        if !steps.is_empty() {
            demands.push(("after", Demand::After { steps: steps.clone(), same: same.clone() }, earlier(&steps)));
        }
        if entry.once && !tools.is_empty() {
            demands.push(("once", Demand::Once { same: same.clone() }, format!("not {}", earlier(&tools))));
        }
        for (key, how, value) in adjustments {
            demands.extend(value.as_ref().map(|value| (key, Demand::Amount(how), value.to_string())));
        }
        let wrong = |message: &str, cure: &str| Err(Error::new(format!("the rule `{name}` {message}")).cure(cure));
        let (key, demand, source) = match demands.as_slice() {
            [] if tools.is_empty() && hand_over.is_some() && entry.when.is_none() => {
                return Ok(Rule { name: name.into(), demand: Demand::HandOver, tools: Vec::new(), hand_over });
            }
            _ if tools.is_empty() => return wrong("is about no tool", "name one or several in `tool`"),
            [one] => one.clone(),
            [] => {
                return wrong(
                    "demands nothing",
                    "give it `allows`, `after`, `once`, or `amount` with `is`, `plus`, `times` or `at_most`",
                );
            }
            [(a, ..), (b, ..), ..] => return wrong(&format!("has both `{a}` and `{b}`"), "make it two rules"),
        };
        match &demand {
            _ if matches!(demand, Demand::Amount(_)) != entry.amount.is_some() => {
                return wrong(
                    "is half of a rule on an amount",
                    "give it both `amount` and one of `is`, `plus`, `times` and `at_most`",
                );
            }
            Demand::Allows | Demand::Amount(_) if !same.is_empty() => {
                return wrong("has `same`", "that goes with `after` or `once`");
            }
            Demand::After { steps, .. } if steps.iter().any(|step| tools.contains(step)) => {
                return wrong("makes a tool wait for itself", "take it out of `tool` or of `after`");
            }
            Demand::Allows => {}
            _ if hand_over.is_some() || !entry.instead.is_empty() => {
                return wrong("has `hand_over` or `instead`", "those go with `allows`");
            }
            _ => {}
        }
        let key = if same.is_empty() { key } else { "same" };
        let shared = self.locals.len();
        let mut rules = Vec::new();
        for &tool in &tools {
            let rule = self.for_tool(name, entry, tool, (key, &source));
            self.locals.truncate(shared);
            let about = |error: Error| error.about(&format!("for `{}`", self.pack.tools[tool].name));
            rules.push(if tools.len() > 1 { rule.map_err(about)? } else { rule? });
        }
        Ok(Rule { name: name.into(), demand, tools: rules, hand_over })
    }

    fn for_tool(
        &mut self,
        name: &str,
        entry: &RuleEntry,
        tool: ToolId,
        (key, source): (&'static str, &str),
    ) -> Result<ToolRule> {
        let (file, pack, declared) = (self.file, self.pack, &self.pack.tools[tool]);
        let at = |key: &'static str| move |error: Error| error.at(file.locate(&["rule", name, key]));
        let parameter = |name: &str| {
            let known = declared.parameters.iter().map(|known| &known.name);
            declared.parameter(name).ok_or_else(|| Error::unknown("parameter", name, known))
        };
        self.locals.extend_from_slice(&declared.locals);
        let lets = entry.r#let.iter().map(|(own, source)| {
            self.name(own, source).map_err(|error| error.at(file.locate(&["rule", name, "let", own])))
        });
        let lets = lets.collect::<Result<_>>()?;
        let amount = entry.amount.as_deref().map(parameter).transpose().map_err(at("amount"))?;
        if amount
            .map(|at| &declared.parameters[at])
            .is_some_and(|known| known.list || !pack.kinds[known.kind].is_numeric())
        {
            return Err(at("amount")(Error::new("`amount` must name a parameter that takes one number")));
        }
        let instead = entry.instead.iter().map(|(name, source)| Ok((parameter(name)?, self.compile(source)?.0)));
        let instead = instead.collect::<Result<_>>().map_err(at("instead"))?;
        let when = entry.when.as_ref().map(|when| self.test(when)).transpose().map_err(at("when"))?;
        Ok(ToolRule { tool, lets, when, test: self.test(source).map_err(at(key))?, amount, instead })
    }
}
