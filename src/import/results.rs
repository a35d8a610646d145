//! What a tool that is no search returns, and what it does to the records.

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::document::{Entry, quoted};
use super::keys::{Owner, noun_of};
use super::kinds::{self, Kinds, Typed};
use super::lexicon::{Deed, LEXICON, PHRASES};
use super::parameters::Parameter;
use super::records::{self, Column, Entity, Records};
use super::shape::{Shape, Ty};
use super::{Tool, english};
use crate::engine::pack::identifier;

#[derive(Default)]
pub struct Outcome {
    pub returns: IndexMap<String, Entry>,
    pub effects: Vec<Entry>,
    pub fits: Option<String>,
    /// The columns that tell the user something new.
    pub news: Vec<String>,
    /// The records whose ids it gives, other than those that it was given.
    pub gives: Vec<usize>,
    /// The column that holds the id of the record that it makes.
    pub made: Option<String>,
    /// The argument that names the record which it reads or changes.
    pub subject: Option<String>,
    /// Some of its news is drawn afresh for each call, and is no cell of that record.
    pub improvises: bool,
    /// It takes its record away.
    pub ends: bool,
}

struct Call<'c> {
    tool: &'c Tool,
    parameters: &'c [Parameter<'c>],
    records: &'c Records,
    /// The record that it reads or changes, and the argument that names it.
    subject: Option<(&'c Entity, String)>,
    /// The record that it makes.
    makes: Option<usize>,
}

/// One column of a result.
struct Cell {
    typed: Typed,
    draw: Option<String>,
    is_news: bool,
}

impl Cell {
    fn known(typed: Typed, draw: String) -> Self {
        Self { typed, draw: Some(draw), is_news: false }
    }

    fn news(typed: Typed, draw: Option<String>) -> Self {
        Self { typed, draw, is_news: true }
    }
}

fn in_code(parameter: &Parameter) -> String {
    identifier(parameter.name()).to_string()
}

pub fn of(tool: &Tool, parameters: &[Parameter], records: &Records, kinds: &mut Kinds) -> Outcome {
    let purpose = &tool.purpose;
    let ids = || parameters.iter().filter(|known| known.is_certain() && !known.typed.list && known.key().is_some());
    let is_subject = |known: &&Parameter| known.key().is_some_and(|key| kinds.keys.all[key].noun == purpose.noun());
    // "The contents of a file" are the file's.
    let sole = ids().next().filter(|_| ids().count() == 1 && purpose.object.len() < 2 && !purpose.names_object);
    let sole = sole.filter(|_| kinds.keys.of_noun(tool.definition.source, purpose.noun()).is_none());
    let subject =
        ids().find(is_subject).or(sole.filter(|_| tool.definition.route.is_none() && purpose.deed != Deed::Delete));
    let subject = subject.filter(|_| !purpose.elsewhere);
    let subject = subject.and_then(|known| Some((&records.entities[known.key()?], in_code(known))));
    let named =
        parameters.iter().filter(|known| known.is_spoken() && !known.typed.list).find_map(|known| known.typed.new_key);
    let creates = purpose.deed == Deed::Create && !purpose.elsewhere && !purpose.plural && subject.is_none();
    let mut call = Call { tool, parameters, records, subject, makes: None };
    let mut columns = call.columns(kinds);
    // Booking a flight makes a booking.
    let is_new = |key: &usize| parameters.iter().all(|known| known.key() != Some(*key));
    let returned = columns.iter().filter(|(_, typed)| !typed.list).filter_map(|(_, typed)| Some(typed.key?.0));
    let returned = returned.filter(|_| columns.len() < 6).find(is_new);
    call.makes = named.or(kinds.keys.of_noun(tool.definition.source, purpose.noun())).or(returned).filter(|_| creates);
    // Without an output schema, a tool that makes a record is taken to return its id.
    if let Some(key) = call.makes.filter(|_| tool.definition.output.is_none()) {
        let typed = Typed { kind: kinds.ids[key].kind.clone(), list: false, key: Some((key, "name")), new_key: None };
        columns.insert(0, (kinds.keys.all[key].name.trim_start_matches('_').to_owned(), typed));
    }
    let subject = call.subject.as_ref().filter(|_| ids().count() == 1).map(|(_, id)| id.clone());
    let mut outcome = Outcome { subject, ..Outcome::default() };
    for (name, typed) in columns {
        if let Some(cell) = call.cell(&name, typed, kinds, &mut outcome) {
            call.add_column(name, cell, &mut outcome);
        }
    }
    if outcome.returns.is_empty() {
        let entry = Entry::default().with("kind", "text").with("draw", quoted(&PHRASES.one("acknowledgement", &[])));
        outcome.returns.insert("result".into(), entry);
    }
    if purpose.writes && !matches!(purpose.deed, Deed::Login | Deed::Logout) {
        call.add_effects(kinds, &mut outcome);
    }
    outcome
}

/// Those of a status column's values after which nothing more happens, in quotes.
fn final_states(column: &Column, kinds: &Kinds) -> Vec<String> {
    let states = kinds.all[&column.typed.kind].pool().iter().filter_map(Json::as_str);
    states.filter(|state| LEXICON.final_states.has(&state.to_lowercase())).map(quoted).collect()
}

/// An order is placed near the price of what it is for.
pub fn draw_near_records(parameters: &mut [Parameter], records: &Records, kinds: &Kinds) {
    for at in 0..parameters.len() {
        let (above, [parameter, ..]) = parameters.split_at_mut(at) else { continue };
        let shape = &parameter.member.shape;
        let is_free = shape.ty == Ty::Number && shape.minimum.or(shape.maximum).or(shape.multiple).is_none();
        let draw =
            above.iter().filter(|known| is_free && known.member.required && !known.typed.list).find_map(|known| {
                records.entities[known.key()?].price_near(&in_code(known), parameter.name(), &parameter.typed, kinds)
            });
        parameter.entry.set("draw", draw);
    }
}

impl Call<'_> {
    fn columns(&self, kinds: &mut Kinds) -> Vec<(String, Typed)> {
        let (purpose, owner) = (&self.tool.purpose, self.tool.owner());
        match &self.tool.definition.output {
            Some(output) if output.single().ty == Ty::Object => {
                let titled = noun_of("", output, owner.noun);
                let noun = if kinds.keys.of_noun(owner.source, &titled).is_some() { &titled } else { owner.noun };
                let own = records::columns_of(Owner { noun, ..owner }, output.single(), kinds);
                // Where a result tells nothing but in a part, that part's first item stands for it.
                let tells = |(name, typed): &(String, Typed)| {
                    kinds.all[&typed.kind].ty() != "boolean" && !LEXICON.labels.untold.matches(&english::label(name))
                };
                let mut parts = output.single().members.iter().filter(|member| member.shape.ty == Ty::List);
                let part = parts.find(|member| {
                    member.shape.single().ty == Ty::Object && !LEXICON.labels.noise.matches(&member.name)
                });
                match part.filter(|_| !purpose.writes && !own.iter().any(tells)) {
                    Some(part) => {
                        let mut columns = records::columns_of(Owner { noun, ..owner }, part.shape.single(), kinds);
                        let status = columns.iter().position(|(name, _)| LEXICON.labels.status.matches(name));
                        status.map_or(columns.clone(), |status| vec![columns.remove(status)])
                    }
                    None => own,
                }
            }
            _ if purpose.writes => Vec::new(),
            Some(output) => {
                Vec::from_iter(kinds.of(owner, "result", output, None, 0).map(|typed| ("result".into(), typed)))
            }
            None if self.subject.is_some() && purpose.deed == Deed::Get => records::made_up_columns(owner, true, kinds),
            None => {
                let groups = kinds.groups(owner.source, purpose.described.as_deref().unwrap_or_default());
                let names = groups.unwrap_or_default().iter().filter_map(Json::as_str).take(records::COLUMNS);
                let names: Vec<String> = names.map(|name| format!("{}_count", identifier(name))).collect();
                let count = Shape { ty: Ty::Integer, ..Shape::default() };
                names.into_iter().filter_map(|name| Some((name, kinds.of(owner, "total", &count, None, 0)?))).collect()
            }
        }
    }

    fn add_column(&self, name: String, Cell { typed, draw, is_news }: Cell, outcome: &mut Outcome) {
        // A column's name would hide the argument from the columns below it, and from the effects.
        let hides = |known: &Parameter| {
            in_code(known) == name && (known.typed.kind != typed.kind || is_news) && (known.is_spoken() || is_news)
        };
        if self.parameters.iter().any(hides) {
            return;
        }
        let reads = |known: &Parameter| {
            let mut names = draw.iter().flat_map(|draw| draw.split(|c: char| !c.is_alphanumeric() && c != '_'));
            names.any(|name| name == in_code(known))
        };
        let nullable =
            self.parameters.iter().any(|known| !known.member.required && !known.has("default") && reads(known));
        outcome.improvises |= is_news && draw.as_ref().is_none_or(|draw| draw.contains("f'"));
        let mut entry = Entry::default().with("kind", typed.kind).with("list", typed.list).with("draw", draw);
        entry.set("nullable", nullable);
        if let Some((key, evidence)) =
            typed.key.filter(|_| !typed.list && is_news || outcome.made.as_ref() == Some(&name))
        {
            entry.note = format!("link: by its {evidence}");
            outcome.gives.push(key);
        }
        outcome.news.extend(is_news.then(|| name.clone()));
        outcome.returns.insert(name, entry);
    }

    /// What a column holds. A write returns only what follows from the call, since anything else might contradict it.
    fn cell(&self, name: &str, typed: Typed, kinds: &Kinds, outcome: &mut Outcome) -> Option<Cell> {
        let (purpose, label) = (&self.tool.purpose, english::label(name));
        let (key, kind) = (typed.key.map(|(key, _)| key), &kinds.all[&typed.kind]);
        let is_status = LEXICON.labels.status.matches(&label) && kind.ty() == "text" && !typed.list;
        let first_state = || kind.pool().first().and_then(Json::as_str).map(quoted);
        if key.is_some() && key == self.makes && !typed.list && outcome.made.is_none() {
            let named = self.parameters.iter().find(|known| known.typed.new_key == key && known.is_certain());
            let fresh = kinds.ids[key?].fresh.clone();
            outcome.made = Some(name.to_owned());
            return Some(Cell::known(typed, named.filter(|known| !known.typed.list).map_or(fresh, in_code)));
        }
        if let Some(cell) = self.echo(name, &typed, kinds).or_else(|| self.state(name, &typed, kinds, outcome)) {
            return Some(cell);
        }
        if let Some(draw) = self.arithmetic().filter(|_| ["integer", "number"].contains(&kind.ty()) && !typed.list) {
            return Some(Cell::news(Typed { kind: "number".into(), ..typed }, Some(draw)));
        }
        let constant = |typed: Typed, text: &str| Cell::known(Typed { kind: "text".into(), ..typed }, quoted(text));
        Some(match kind.ty() {
            _ if typed.list && purpose.writes => return None,
            "boolean"
                if !typed.list && pattern!("^(success|ok)|log(in|ged)|^status$|authenticated").is_match(&label) =>
            {
                Cell { is_news: !purpose.writes, ..Cell::known(typed, "True".into()) }
            }
            "text" if is_status && let Some((_, state, _)) = self.final_state(kinds) => constant(typed, &state),
            "text" if is_status && self.makes.is_some() => Cell::known(typed, first_state()?),
            "text" if purpose.writes && key.is_none() && LEXICON.labels.acknowledgement.matches(&label) => {
                let shows_record = self.tool.definition.output.iter().any(|output| output.single().members.len() > 3);
                Some(constant(typed, &PHRASES.one("acknowledgement", &[]))).filter(|_| !shows_record)?
            }
            _ if purpose.writes => return None,
            _ if let Some((typed, cell)) = self.in_record(name, &typed, kinds) => Cell::news(typed, Some(cell)),
            "text" if is_status && purpose.deed == Deed::Compute => Cell::news(typed, first_state()),
            "integer" if pattern!("(exit|error) code$").is_match(&label) && !kind.is_listed() && !typed.list => {
                Cell::known(typed, "0".into())
            }
            "text" if let Some(term) = self.search_term().filter(|_| kind.is_free()) => {
                let text = format!("f'{}'", PHRASES.one("matching_text", &[("term", &format!("{{{term}}}"))]));
                let draw = if typed.list { format!("[{text}]") } else { text };
                Cell::news(typed, Some(draw))
            }
            // Anyone could see that a made-up answer to a sum is wrong, so the assistant does not read it out.
            "integer" | "number" if self.takes_only_numbers() => Cell { typed, draw: None, is_news: false },
            _ => Cell::news(typed, None),
        })
    }

    fn takes_only_numbers(&self) -> bool {
        let is_number = |known: &Parameter| ["integer", "number"].contains(&known.ty.as_str()) && known.key().is_none();
        !self.parameters.is_empty() && self.parameters.iter().all(is_number)
    }

    /// The result of a tool that adds, subtracts, multiplies or divides two numbers.
    fn arithmetic(&self) -> Option<String> {
        let sign = match self.tool.purpose.verb.as_str() {
            "add" => '+',
            "subtract" => '-',
            "multiply" => '*',
            "divide" => '/',
            _ => return None,
        };
        let [first, second] = self.parameters else { return None };
        let is_plain = [first, second].iter().all(|known| known.member.required && !known.typed.list);
        (is_plain && self.takes_only_numbers() && self.tool.purpose.noun() == "number")
            .then(|| format!("round({} {sign} {}, 4)", in_code(first), in_code(second)))
    }

    fn search_term(&self) -> Option<String> {
        let is_term = |known: &&Parameter| LEXICON.labels.query.matches(&known.label) || known.label == "pattern";
        self.parameters.iter().filter(|known| known.member.required && !known.typed.list).find(is_term).map(in_code)
    }

    /// The subject's own cell, with its kind.
    fn in_record(&self, name: &str, typed: &Typed, kinds: &Kinds) -> Option<(Typed, String)> {
        let (record, id) = self.subject.as_ref()?;
        let (name, column) = record.column_for(name, typed, kinds)?;
        Some((column.typed.clone(), record.cell(&format!("{}[{id}]", record.name), name)?))
    }

    /// A column that repeats an argument: by its name, as the same id, or as what a code stands for.
    fn echo(&self, name: &str, typed: &Typed, kinds: &Kinds) -> Option<Cell> {
        let find = |suits: &dyn Fn(&Parameter) -> bool| self.parameters.iter().find(|known| suits(known));
        if let Some(given) = find(&|known| in_code(known) == name || known.name() == name) {
            let is_alike = |(own, _): &(Typed, String)| (&own.kind, own.list) == (&given.typed.kind, given.typed.list);
            let kept = self.in_record(name, typed, kinds).filter(is_alike).map(|(_, cell)| cell);
            let is_status = self.makes.is_some() && LEXICON.labels.status.matches(&given.label) && !given.typed.list;
            let first = kinds.all[&given.typed.kind].pool().first().and_then(Json::as_str).filter(|_| is_status);
            let given_name = in_code(given);
            let draw = match kept.or(first.map(quoted)).filter(|_| !given.is_certain()) {
                Some(kept) => format!("{kept} if {given_name} == None else {given_name}"),
                None => given_name,
            };
            return Some(Cell::known(given.typed.clone(), draw));
        }
        let key = typed.key.map(|(key, _)| key);
        if let Some(given) = find(&|known| key.is_some() && known.key() == key && known.member.required) {
            let given_name = in_code(given);
            let draw = match (given.typed.list, typed.list) {
                (true, true) => format!("[{given_name}[0]]"),
                (true, false) => format!("{given_name}[0]"),
                (false, true) => format!("[{given_name}]"),
                (false, false) => given_name,
            };
            let is_news = given.typed.list && typed.list && !self.tool.purpose.writes;
            return Some(Cell { is_news, ..Cell::known(typed.clone(), draw) });
        }
        if let Some(given) = find(&|known| key.is_some() && known.key() == key && known.is_certain()) {
            return Some(Cell::known(given.typed.clone(), in_code(given)));
        }
        let pool = kinds.all[&typed.kind].pool();
        let given = find(&|known| {
            let meanings = &known.member.shape.meanings;
            !typed.list && !meanings.is_empty() && meanings.iter().all(|meaning| pool.iter().any(|own| own == meaning))
        })?;
        let shape = &given.member.shape;
        let pairs = shape.values.iter().zip(&shape.meanings);
        let pairs =
            pairs.filter_map(|(code, meaning)| Some(format!("{}: {}", quoted(code.as_str()?), quoted(meaning))));
        Some(Cell::known(typed.clone(), format!("{{{}}}[{}]", pairs.collect::<Vec<_>>().join(", "), in_code(given))))
    }

    /// A balance or the like, as this call leaves it.
    fn state(&self, name: &str, typed: &Typed, kinds: &Kinds, outcome: &mut Outcome) -> Option<Cell> {
        let (purpose, state) = (&self.tool.purpose, records::state_name(name, typed, kinds)?);
        let named = self.parameters.iter().filter(|known| known.member.required && !known.typed.list);
        let own = named.clone().find_map(|known| {
            let record = &self.records.entities[known.key()?];
            let is_state = |(name, own): &(&String, &Column)| {
                records::state_name(name, &own.typed, kinds).as_ref() == Some(&state)
            };
            Some((record, in_code(known), record.columns.iter().find(is_state)?.0))
        });
        let shared = || Some((self.records.state(self.tool.definition.source, &state)?, "1".to_owned(), &state));
        let (entity, id, column) = own.or_else(shared)?;
        let (typed, before) =
            (entity.columns[column].typed.clone(), entity.cell(&format!("{}[{id}]", entity.name), column)?);
        if !purpose.writes {
            return Some(Cell::news(typed, Some(before)));
        }
        let amount =
            named.clone().find(|known| known.label.ends_with("amount") && kinds.all[&known.typed.kind].is_money());
        let after = match amount.map(in_code).filter(|_| state == "balance") {
            Some(amount) if LEXICON.credit_verbs.has(&purpose.verb) => format!("{before} + {amount}"),
            Some(amount) if LEXICON.debit_verbs.has(&purpose.verb) => {
                outcome.fits = Some(format!("{before} >= {amount}"));
                format!("{before} - {amount}")
            }
            _ => in_code(named.clone().find(|known| known.typed.kind == typed.kind && state != "balance")?),
        };
        let values = Map::from_iter([(entity.written(column), after.clone().into())]);
        let effect = Entry::default().with("set", entity.name.as_str()).with("key", id).with("values", values);
        outcome.effects.push(effect.noting(format!("guess: from its result's `{name}`")));
        Some(Cell::news(typed, Some(after)))
    }

    /// The subject's status column, the state that this tool's verb puts it in, and all states that are final.
    fn final_state(&self, kinds: &Kinds) -> Option<(&str, String, Vec<String>)> {
        let (name, column) = self.subject.as_ref().filter(|_| self.tool.purpose.deed == Deed::Finish)?.0.status()?;
        let states = kinds.all[&column.typed.kind].pool().iter().filter_map(Json::as_str);
        let stem = self.tool.purpose.verb.trim_end_matches('e');
        let state = states.clone().find(|state| state.to_lowercase().starts_with(stem))?;
        let over = states.filter(|other| *other == state || LEXICON.final_states.has(&other.to_lowercase()));
        Some((name, state.to_owned(), over.map(quoted).collect()))
    }

    /// The arguments, and the fields of an object among them, that have a column of the record.
    fn assignments(&self, record: &Entity, kinds: &Kinds) -> Map<String, Json> {
        let mut values = Map::new();
        let mut assign = |name: &str, kind: &str, list: bool, expression: String| {
            let typed = Typed { kind: kind.to_owned(), list, key: None, new_key: None };
            let fits = |(name, own): &(&String, &Column)| {
                let (own_kind, kind) = (&kinds.all[&own.typed.kind], &kinds.all[kind]);
                let holds_all =
                    !own_kind.is_listed() || kind.pool().iter().all(|value| own_kind.pool().contains(value));
                let is_alike = own.typed.key.is_none() && own_kind.ty() == kind.ty() && holds_all;
                record.key.as_ref() != Some(name)
                    && own.typed.list == list
                    && (own.typed.kind == typed.kind || is_alike)
            };
            if let Some((name, _)) = record.column_for(name, &typed, kinds).filter(fits) {
                values.insert(record.written(name), expression.into());
            }
        };
        for parameter in self.parameters.iter().filter(|known| known.is_spoken()) {
            let (given, Typed { kind, list, .. }) = (identifier(parameter.name()), &parameter.typed);
            assign(parameter.name(), kind, *list, given.to_string());

            // The name in a pet's category is not the pet's.
            let is_whole = kinds::is_wrapper(parameter.name(), &record.noun, Some(&record.noun)) && !list;
            let fields = kinds.all[kind].entry.keys.get("fields").and_then(Json::as_object).filter(|_| is_whole);
            for (name, field) in fields.into_iter().flatten().filter(|(_, field)| field["share"] != 0.0) {
                assign(
                    name,
                    field["kind"].as_str().unwrap_or_default(),
                    field["list"] == true,
                    format!("{given}[{}]", quoted(name)),
                );
            }
        }
        values
    }

    /// An update gives no cell the value that it has, and leaves a final state to the tools that are there for it.
    fn is_a_change(&self, record: &Entity, id: &str, values: &Map<String, Json>, kinds: &Kinds) -> Option<String> {
        let row = format!("{}[{id}]", record.name);
        let given = |name: &str| values.get(&record.written(name)).and_then(Json::as_str);
        let is_open = |column: &Column| kinds.all[&column.typed.kind].pool().len() != 1;
        let cells = record.columns.iter().filter(|(_, column)| is_open(column));
        let mut tests: Vec<String> =
            cells.filter_map(|(name, _)| Some(format!("{} != {}", given(name)?, record.cell(&row, name)?))).collect();
        let has_closer = kinds.finished.contains(&(self.tool.definition.source, record.noun.clone()));
        if let Some((name, column)) = record.status().filter(|_| has_closer) {
            let over = final_states(column, kinds);
            let states = record.cell(&row, name).into_iter().chain(given(name).map(str::to_owned));
            tests.extend(states.map(|state| format!("{state} not in [{}]", over.join(", "))));
        }
        (!tests.is_empty()).then(|| tests.join(" and "))
    }

    /// Nobody orders what is sold.
    fn is_for_open_record(&self, kinds: &Kinds) -> Option<String> {
        self.parameters.iter().filter(|known| known.is_certain() && !known.typed.list).find_map(|known| {
            let record = &self.records.entities[known.key()?];
            let (name, column) = record.status()?;
            let (cell, over) =
                (record.cell(&format!("{}[{}]", record.name, in_code(known)), name)?, final_states(column, kinds));
            let is_some = (1..kinds.all[&column.typed.kind].pool().len()).contains(&over.len());
            is_some.then(|| format!("{cell} not in [{}]", over.join(", ")))
        })
    }

    fn add_effects(&self, kinds: &Kinds, outcome: &mut Outcome) {
        let purpose = &self.tool.purpose;
        let effect = |what: &str, record: &Entity| {
            Entry::default()
                .with(what, record.name.as_str())
                .noting(format!("guess: from \"{} {}\"", purpose.verb, record.noun))
        };
        if let Some(key) = self.makes {
            outcome.fits = outcome.fits.take().or_else(|| self.is_for_open_record(kinds));
            let record = &self.records.entities[key];
            let named = self
                .parameters
                .iter()
                .find(|known| known.typed.new_key == Some(key) && known.is_certain() && !known.typed.list);
            let named = named.map(|known| identifier(known.name()).to_string());
            outcome.fits =
                named.as_ref().map(|name| format!("{}[{name}] == None", record.name)).or(outcome.fits.take());
            let made =
                outcome.made.clone().filter(|name| identifier(name) == name && outcome.returns.contains_key(name));
            let Some(id) = named.or(made) else {
                return;
            };
            let mut values = Map::from_iter([(record.key.clone().unwrap_or_default(), id.into())]);
            if let Some((name, column)) = record.status() {
                let first = kinds.all[&column.typed.kind].pool().first().and_then(Json::as_str);
                values.extend(first.map(|state| (record.written(name), quoted(state).into())));
            }
            values.extend(self.assignments(record, kinds));
            outcome.effects.push(effect("insert", record).with("values", values));
        }
        let Some((record, id)) = &self.subject else { return };
        // What is moved is no longer where its name, or its id within a scope, points.
        let renames = ["move", "rename"].contains(&purpose.verb.as_str())
            && (record.key.as_ref().is_some_and(|key| key.ends_with("name"))
                || purpose.verb == "move"
                    && self.parameters.iter().any(|known| known.has("scope") && !known.is_certain()));
        let mut values = self.assignments(record, kinds);
        if let Some((name, state, over)) = self.final_state(kinds) {
            values.insert(record.written(name), quoted(&state).into());
            outcome.fits = record
                .cell(&format!("{}[{id}]", record.name), name)
                .map(|cell| format!("{cell} not in [{}]", over.join(", ")));
        } else if purpose.deed == Deed::Finish && purpose.verb == "cancel" || purpose.deed == Deed::Delete || renames {
            outcome.ends = true;
            return outcome.effects.push(effect("delete", record).with("key", id.as_str()));
        }
        if purpose.deed != Deed::Finish && !values.is_empty() || purpose.deed == Deed::Update {
            outcome.fits = self.is_a_change(record, id, &values, kinds).or(outcome.fits.take());
        }
        if !values.is_empty() {
            outcome.effects.push(effect("set", record).with("key", id.as_str()).with("values", values));
        }
    }
}
