//! Errands: goals that a pack writes itself, for records that are too nested to derive any from. docs/errands.md
//! explains each key.

use ruff_python_ast::{BoolOp, Expr, Stmt};
use ruff_text_size::Ranged;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Error as _};
use typed_index_collections::TiVec;

use super::code::Code;
use super::entity::Column;
use super::expression::{Compiler, Expression, Known, Local, RowsOf};
use super::schema::{ColumnOrDraw, Map, PackFile};
use super::{EntityId, ErrandId, FindId, KindId, Pack, RuleId, ToolId, index_of, kind};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::base::value::{Text, python};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct FindEntry {
    kind: Option<String>,
    once: bool,
    named: bool,
    part: bool,
    withheld: Option<String>,
    asks: Vec<String>,
    code: Option<String>,
    way: Map<WayEntry>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct WayEntry {
    when: Option<String>,
    weight: Option<f64>,
    r#move: Option<String>,
    breaks: Option<String>,
    keeps: Vec<String>,
    says: Map<ColumnOrDraw>,
    code: String,
    parts: Option<PartsEntry>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PartsEntry {
    count: String,
    find: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoteEntry {
    kind: Option<String>,
    is: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckEntry {
    forbids: Option<String>,
    weight: Option<f64>,
    #[serde(default)]
    answers: Vec<String>,
    #[serde(default)]
    retry: Several<RetryEntry>,
    #[serde(default)]
    futile: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RetryEntry {
    when: Option<String>,
    weight: Option<f64>,
    draw: Option<String>,
    #[serde(default)]
    to: Map<String>,
    find: Several<String>,
}

/// A list, whose brackets may be left out around a single item.
#[derive(JsonSchema)]
struct Several<T>(#[schemars(with = "serde_json::Value")] Vec<T>);

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

// By hand, since an untagged enum would hide which key of a table is wrong.
impl<'de, T: DeserializeOwned> Deserialize<'de> for Several<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(items) => items,
            item => vec![item],
        };
        toml::Value::Array(items).try_into().map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ErrandEntry {
    weight: Option<f64>,
    r#move: Option<String>,
    after_refusal: bool,
    follows: Vec<String>,
    replaces: Vec<String>,
    draw: Map<String>,
    when: Option<String>,
    checks: Vec<String>,
    verifies: Vec<String>,
    does: String,
    shows: Vec<String>,
    tells: Vec<String>,
    answers: Vec<String>,
    grows: Vec<String>,
    shrinks: bool,
    rethinks: Several<RetryEntry>,
}

/// The names that every draw sees first.
pub const AIM: [&str; 6] = ["errand", "rule", "breaks", "part", "present", "past"];

#[derive(Debug, Default)]
pub struct Errands {
    /// What is drawn once for a dialogue, and what for each request. Each sees the aim, and the draws above it.
    pub user: Vec<Draw>,
    pub draws: Vec<Draw>,
    pub finds: TiVec<FindId, Find>,
    pub notes: Vec<Note>,
    pub checks: Vec<Check>,
    pub all: TiVec<ErrandId, Errand>,
}

#[derive(Debug, Clone)]
pub struct Draw {
    pub name: Text,
    pub value: Expression,
    pub row_of: Option<EntityId>,
    /// The places of the names that it may read, so that nothing is drawn before it is needed.
    pub reads: Vec<usize>,
}

/// A second wish: what the user draws anew, and puts anew.
#[derive(Debug)]
pub struct Retry {
    pub when: Vec<Draw>,
    pub weight: f64,
    /// A place among the draws, which is drawn again as it is written.
    pub again: Option<usize>,
    /// Others that get these values.
    pub to: Vec<(usize, Draw)>,
    pub finds: Vec<FindId>,
}

/// Something that the assistant has to know.
#[derive(Debug)]
pub struct Find {
    pub name: Text,
    pub kind: KindId,
    /// It holds for the whole dialogue, as who the customer is does.
    pub once: bool,
    /// Replies name it, so the later turns of a request need not search for it again.
    pub named: bool,
    /// Each part of a request has its own.
    pub part: bool,
    /// Whether the user keeps it back until asked, and the parameters that the question is for.
    pub withheld: Option<(Draw, Vec<Text>)>,
    pub ways: Vec<Way>,
}

/// What the assistant's words need and its code does not. It sees every find, and the notes above it.
#[derive(Debug)]
pub struct Note {
    pub name: Text,
    pub kind: KindId,
    pub value: Expression,
}

/// One way for the user to put something, with how the assistant then works it out.
#[derive(Debug)]
pub struct Way {
    pub name: Text,
    /// Conditions that must all hold.
    pub when: Vec<Draw>,
    pub weight: f64,
    /// The name of the move that it amounts to.
    pub r#move: Option<Text>,
    /// What is put so breaks this rule on its face.
    pub breaks: Option<RuleId>,
    /// What is put so cannot break these, and needs no check for them.
    pub keeps: Vec<RuleId>,
    /// The values that the user states. Each sees the draws, and those before it.
    pub says: Vec<Column>,
    /// What those read, as a draw's `reads`.
    pub reads: Vec<usize>,
    pub code: Code,
    /// It is a list of so many parts, each of which is this find, put in a way of its own.
    pub parts: Option<(Draw, FindId)>,
}

/// How the assistant tells that a rule forbids a request.
#[derive(Debug)]
pub struct Check {
    pub rule: RuleId,
    /// The condition, and the finds that it reads.
    pub forbids: Option<(String, Vec<FindId>)>,
    pub weight: f64,
    pub answers: Vec<FindId>,
    /// What the user may want after a refusal.
    pub retry: Vec<Retry>,
    /// No exception could help, as where a thing is sold out, so nobody presses for one.
    pub futile: bool,
}

#[derive(Debug)]
pub struct Errand {
    pub name: Text,
    pub weight: f64,
    /// The name of the move that it amounts to.
    pub r#move: Option<Text>,
    pub after_refusal: bool,
    /// If there are any, it comes only straight after a refusal by one of these rules, or of one of these errands.
    pub follows: Vec<Text>,
    /// Or it comes in place of a yes to one of these errands.
    pub replaces: Vec<Text>,
    /// The pack's draws, with its own in place of some.
    pub draws: Vec<Draw>,
    pub when: Vec<Draw>,
    /// Places among the pack's checks. A request puts only the first `tested` of them to the test.
    pub checks: Vec<usize>,
    pub tested: usize,
    pub does: Code,
    pub shows: Vec<FindId>,
    pub tells: Vec<FindId>,
    /// The finds whose results a reply must obtain.
    pub answers: Vec<FindId>,
    /// The stated lists whose last item the user may think of late.
    pub grows: Vec<Text>,
    /// They may also take that item back.
    pub shrinks: bool,
    /// What they may want otherwise when asked to confirm.
    pub rethinks: Vec<Retry>,
}

impl Errand {
    /// It comes only out of the request before it.
    pub fn is_sequel(&self) -> bool {
        !self.follows.is_empty() || !self.replaces.is_empty()
    }
}

fn place<'n>(what: &str, name: &str, names: impl Iterator<Item = &'n str> + Clone) -> Result<usize> {
    names.clone().position(|known| known == name).ok_or_else(|| Error::unknown(what, name, names))
}

fn named_rule(name: &str, pack: &Pack) -> Result<RuleId> {
    place("rule", name, pack.policy.rules.iter().map(|rule| rule.name.as_str())).map(RuleId::new)
}

fn draw(name: &str, source: &str, pack: &Pack, locals: &[Local]) -> Result<(Draw, Known)> {
    let (value, _, known) = Compiler::new(pack, locals).compile(source)?;
    let row_of = if let Known::Row(RowsOf::Entity(entity)) = known { Some(entity) } else { None };
    Ok((Draw { name: name.into(), value, row_of, reads: reads(source, locals) }, known))
}

/// Any word that is not a field's name counts, which errs on the safe side.
fn reads(source: &str, locals: &[Local]) -> Vec<usize> {
    let words = source.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let names: Vec<&str> = words.filter_map(|word| word.split('.').next()).collect();
    (0..locals.len()).filter(|place| names.contains(&locals[*place].name.as_str())).collect()
}

/// A condition, cut at each `and`, so that the first to fail spares the draws of the others.
fn conditions(source: Option<&String>, pack: &Pack, locals: &[Local]) -> Result<Vec<Draw>> {
    let Some(source) = source else { return Ok(Vec::new()) };
    let whole = format!("({source}\n)");
    let parts = match python::parse(&whole).unwrap_or_default().as_slice() {
        [Stmt::Expr(statement)]
            if let Expr::BoolOp(all) = &*statement.value
                && all.op == BoolOp::And =>
        {
            all.values.iter().map(|part| &whole[part.range()]).collect()
        }
        _ => vec![source.as_str()],
    };
    let condition = |source: &str| {
        let value = Compiler::new(pack, locals).compile_value(source)?;
        Ok(Draw { name: Text::default(), value, row_of: None, reads: reads(source, locals) })
    };
    parts.into_iter().map(condition).collect()
}

fn kind_or_text(name: Option<&String>, pack: &Pack) -> Result<KindId> {
    name.map_or(Ok(kind::TEXT), |name| index_of(&pack.kind_names, "kind", name))
}

impl Errands {
    pub fn find(&self, name: &str) -> Result<FindId> {
        place("find", name, self.finds.iter().map(|find| find.name.as_str())).map(FindId::new)
    }

    pub fn check(&self, rule: RuleId) -> Option<&Check> {
        self.checks.iter().find(|check| check.rule == rule)
    }

    pub fn errand(&self, name: &str) -> Result<ErrandId> {
        place("errand", name, self.all.iter().map(|errand| errand.name.as_str())).map(ErrandId::new)
    }

    /// The names and kinds of what the assistant's phrases can state: the finds, and then the notes.
    pub fn slots(&self) -> impl Iterator<Item = (&Text, KindId)> {
        let notes = self.notes.iter().map(|note| (&note.name, note.kind));
        self.finds.iter().map(|find| (&find.name, find.kind)).chain(notes)
    }

    /// The finds that an errand reads itself.
    pub fn needs(&self, errand: ErrandId) -> Vec<FindId> {
        let errand = &self.all[errand];
        let checked =
            errand.checks.iter().filter_map(|check| self.checks[*check].forbids.as_ref()).flat_map(|(_, needs)| needs);
        checked.chain(&errand.shows).chain(&errand.tells).chain(&errand.does.needs).copied().collect()
    }

    /// Every tool that an errand may call.
    pub fn tools(&self, errand: ErrandId) -> Vec<ToolId> {
        let (mut needs, mut tools) = (self.needs(errand), Vec::new());
        for (at, find) in self.finds.iter_enumerated().rev() {
            let is_needed = needs.contains(&at);
            for way in find.ways.iter().filter(|_| is_needed) {
                needs.extend(way.code.needs.iter().chain(way.parts.as_ref().map(|(_, part)| part)));
                tools.extend(way.code.tools());
            }
        }
        tools.into_iter().rev().chain(self.all[errand].does.tools()).collect()
    }

    fn names(&self) -> Vec<Text> {
        self.finds.iter().map(|find| find.name.clone()).collect()
    }

    fn finds_named(&self, names: &[String]) -> Result<Vec<FindId>> {
        names.iter().map(|name| self.find(name)).collect()
    }

    pub(super) fn resolve(written: &PackFile, pack: &Pack, file: &Source) -> Result<Self> {
        let mut errands = Self::default();
        let mut locals = Vec::from(AIM.map(|name| Local::given(name, Known::Any)));
        for (table, entries, draws) in
            [("user", &written.user, &mut errands.user), ("draw", &written.draw, &mut errands.draws)]
        {
            for (name, source) in entries {
                let (drawn, known) =
                    draw(name, source, pack, &locals).map_err(|error| error.at(file.locate(&[table, name])))?;
                draws.push(drawn);
                locals.push(Local::given(name, known));
            }
        }
        for (name, entry) in &written.find {
            let find = errands.resolve_find(name, entry, &locals, pack, file);
            errands.finds.push(find.map_err(|error| error.at(file.locate(&["find", name])))?);
        }
        for (name, entry) in &written.note {
            let note = errands.resolve_note(name, entry, pack);
            errands.notes.push(note.map_err(|error| error.at(file.locate(&["note", name])))?);
        }
        for (name, entry) in &written.check {
            let check = errands.resolve_check(name, entry, &locals, pack);
            errands.checks.push(check.map_err(|error| error.at(file.locate(&["check", name])))?);
        }
        for (name, entry) in &written.errand {
            let errand = errands.resolve_errand(name, entry, written, &locals, pack, file);
            errands.all.push(errand.map_err(|error| error.at(file.locate(&["errand", name])))?);
        }
        Ok(errands)
    }

    fn resolve_find(
        &self,
        name: &str,
        entry: &FindEntry,
        locals: &[Local],
        pack: &Pack,
        file: &Source,
    ) -> Result<Find> {
        let (mut ways, is_part) = (Vec::new(), entry.part);
        if let Some(code) = &entry.code {
            let only = WayEntry { code: code.clone(), ..WayEntry::default() };
            ways.push(
                self.resolve_way("", &only, is_part, locals, pack)
                    .map_err(|error| error.at(file.locate(&["find", name, "code"])))?,
            );
        }
        for (way, entry) in &entry.way {
            let at = |error: Error| error.at(file.locate(&["find", name, "way", way]));
            ways.push(self.resolve_way(way, entry, is_part, locals, pack).map_err(at)?);
        }
        if ways.is_empty() || entry.withheld.is_some() == entry.asks.is_empty() {
            return Err(Error::new("a find has `code` or a `way`, and has `withheld` only together with `asks`"));
        }
        if ways.iter().flat_map(|way| way.code.tools()).any(|tool| pack.tools[tool].writes()) {
            return Err(Error::new("a find changes nothing").cure("put the write in an errand's `does`"));
        }
        for asked in &entry.asks {
            place(
                "parameter",
                asked,
                pack.tools.iter().flat_map(|tool| &tool.parameters).map(|known| known.name.as_str()),
            )?;
        }
        let withheld = entry.withheld.as_ref().map(|source| draw(name, source, pack, locals)).transpose()?;
        Ok(Find {
            name: name.into(),
            kind: kind_or_text(entry.kind.as_ref(), pack)?,
            once: entry.once,
            named: entry.named,
            part: entry.part,
            withheld: withheld.map(|(drawn, _)| (drawn, entry.asks.iter().map(Text::from).collect())),
            ways,
        })
    }

    fn resolve_way(&self, name: &str, entry: &WayEntry, is_part: bool, locals: &[Local], pack: &Pack) -> Result<Way> {
        let when = conditions(entry.when.as_ref(), pack, locals)?;
        let parts = entry.parts.as_ref().map(|PartsEntry { count, find }| {
            let of_parts = self.finds.iter().filter(|find| find.part).map(|find| find.name.as_str());
            place("find of a part", find, of_parts)?;
            Ok::<_, Error>((draw("", count, pack, locals)?.0, self.find(find)?))
        });
        let sources = entry.says.values().filter_map(|said| said.0.draw.as_ref().or(said.0.is.as_ref()));
        let reads = sources.flat_map(|source| reads(source, locals)).collect();
        let (mut locals, mut says) = (locals.to_vec(), Vec::new());
        for (said, written) in &entry.says {
            let column = Column::resolve(said, &written.0, pack, &mut Compiler::new(pack, &locals))?;
            locals.push(Local::given(said, column.known.clone()));
            says.push(column);
        }
        let said: Vec<Text> = entry.says.keys().map(Text::from).chain(is_part.then(|| "part".into())).collect();
        Ok(Way {
            name: name.into(),
            when,
            weight: entry.weight.unwrap_or(1.0),
            r#move: entry.r#move.as_ref().map(Text::from),
            breaks: entry.breaks.as_ref().map(|rule| named_rule(rule, pack)).transpose()?,
            keeps: entry.keeps.iter().map(|rule| named_rule(rule, pack)).collect::<Result<_>>()?,
            says,
            reads,
            code: Code::read(&entry.code, &self.names(), &said, pack)?,
            parts: parts.transpose()?,
        })
    }

    fn resolve_note(&self, name: &str, entry: &NoteEntry, pack: &Pack) -> Result<Note> {
        if self.find(name).is_ok() {
            return Err(Error::new(format!("`{name}` is a find too")).cure("give the note another name"));
        }
        let locals: Vec<Local> = self.slots().map(|(name, _)| Local::given(name, Known::Any)).collect();
        let value = Compiler::for_code(pack, &locals).compile_value(&entry.is)?;
        Ok(Note { name: name.into(), kind: kind_or_text(entry.kind.as_ref(), pack)?, value })
    }

    fn resolve_retries(&self, entries: &Several<RetryEntry>, locals: &[Local], pack: &Pack) -> Result<Vec<Retry>> {
        let number = |name: &String| place("draw", name, self.draws.iter().map(|draw| draw.name.as_str()));
        let retry = |entry: &RetryEntry| {
            let to = entry.to.iter().map(|(name, source)| Ok((number(name)?, draw(name, source, pack, locals)?.0)));
            Ok(Retry {
                when: conditions(entry.when.as_ref(), pack, locals)?,
                weight: entry.weight.unwrap_or(1.0),
                again: entry.draw.as_ref().map(number).transpose()?,
                to: to.collect::<Result<_>>()?,
                finds: self.finds_named(&entry.find.0)?,
            })
        };
        entries.0.iter().map(retry).collect()
    }

    fn resolve_check(&self, name: &str, entry: &CheckEntry, locals: &[Local], pack: &Pack) -> Result<Check> {
        let forbids = entry.forbids.as_ref().map(|source| {
            Ok::<_, Error>((source.trim().to_owned(), Code::read(source.trim(), &self.names(), &[], pack)?.needs))
        });
        Ok(Check {
            rule: named_rule(name, pack)?,
            forbids: forbids.transpose()?,
            weight: entry.weight.unwrap_or(1.0),
            answers: self.finds_named(&entry.answers)?,
            retry: self.resolve_retries(&entry.retry, locals, pack)?,
            futile: entry.futile,
        })
    }

    fn resolve_errand(
        &self,
        name: &str,
        entry: &ErrandEntry,
        written: &PackFile,
        locals: &[Local],
        pack: &Pack,
        file: &Source,
    ) -> Result<Errand> {
        let at = |key: &'static str| move |error: Error| error.at(file.locate(&["errand", name, key]));
        let mut draws = self.draws.clone();
        for (own, source) in &entry.draw {
            let number = place("draw", own, written.draw.keys().map(String::as_str)).map_err(at("draw"))?;
            draws[number] =
                draw(own, source, pack, &locals[..AIM.len() + self.user.len() + number]).map_err(at("draw"))?.0;
        }
        let checks = |names: &[String], key| -> Result<Vec<usize>> {
            let known = written.check.keys().map(String::as_str);
            names.iter().map(|check| place("check", check, known.clone()).map_err(at(key))).collect()
        };
        let said = self.finds.iter().flat_map(|find| &find.ways).flat_map(|way| &way.says).filter(|said| said.list);
        for grown in &entry.grows {
            place("stated list", grown, said.clone().map(|said| said.name.as_str())).map_err(at("grows"))?;
        }
        for cause in &entry.follows {
            let causes = written.check.keys().chain(written.errand.keys());
            place("check or errand", cause, causes.map(String::as_str)).map_err(at("follows"))?;
        }
        for former in &entry.replaces {
            place("errand", former, written.errand.keys().map(String::as_str)).map_err(at("replaces"))?;
        }
        Ok(Errand {
            name: name.into(),
            weight: entry.weight.unwrap_or(1.0),
            r#move: entry.r#move.as_ref().map(Text::from),
            after_refusal: entry.after_refusal,
            follows: entry.follows.iter().map(Text::from).collect(),
            replaces: entry.replaces.iter().map(Text::from).collect(),
            draws,
            when: conditions(entry.when.as_ref(), pack, locals).map_err(at("when"))?,
            checks: [checks(&entry.checks, "checks")?, checks(&entry.verifies, "verifies")?].concat(),
            tested: entry.checks.len(),
            does: Code::read(&entry.does, &self.names(), &[], pack).map_err(at("does"))?,
            shows: self.finds_named(&entry.shows).map_err(at("shows"))?,
            tells: self.finds_named(&entry.tells).map_err(at("tells"))?,
            answers: self.finds_named(&entry.answers).map_err(at("answers"))?,
            grows: entry.grows.iter().map(Text::from).collect(),
            shrinks: entry.shrinks,
            rethinks: self.resolve_retries(&entry.rethinks, locals, pack).map_err(at("rethinks"))?,
        })
    }
}
