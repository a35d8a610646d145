//! A team's own spreadsheet, read by a file that maps its headers to ours.

mod contents;
mod conversation;
mod mapping;
mod proposal;
mod sheet;
mod tools;
mod words;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::grid::{Cell, Grid};
use super::problems::{Problem, Problems};
use super::{Cells, Origin, cell};
use crate::base::error::{Error, Place, Result};
use crate::base::text::Source;
use crate::base::value::time::iso_moment;
use crate::interop::authoring::shapes::tools_called;
use crate::interop::authoring::today::stated_moment;
use crate::interop::authoring::{Documents, FREE_FORM, File, Paired, SIZE_LIMIT, Spot, plain};
use conversation::Conversation;
pub use mapping::Mapping;
use mapping::{Field, Speaker};
pub use proposal::propose;
use sheet::{Entry, Page, find, is_same};
use tools::Tools;

struct Reader<'r> {
    grids: &'r [Grid],
    mapping: &'r Mapping,
    problems: &'r Problems,
    tools: Tools,
}

type Rows<'g> = Vec<Vec<Entry<'g>>>;

pub fn read(grids: Vec<Grid>, mapping: &Mapping, locale: &'static str) -> Result<Paired> {
    let problems = &Problems::new(locale);
    let pages = Page::all(&grids, &mapping.rows, &[], problems);
    let taken: Vec<usize> = pages.iter().map(|page| page.index).collect();
    let [of_scenarios, of_tools] = [&mapping.scenarios, &mapping.tools]
        .map(|part| part.as_ref().map_or(Vec::new(), |part| Page::all(&grids, part, &taken, problems)));
    let mut reader = Reader { grids: &grids, mapping, problems, tools: listed_tools(mapping)? };
    of_tools.iter().for_each(|page| tools::read(page, &mut reader.tools, problems));
    let heads = of_scenarios.iter().flat_map(Page::rows);
    let heads: FxHashMap<&str, _> = heads.filter_map(|row| Some((find(&row, Field::Id)?.text, row))).collect();

    let (mut scenarios, mut cells, mut left_unread) = (Vec::new(), Cells::default(), Vec::new());
    for rows in pages.iter().flat_map(|page| reader.group(page)) {
        let id = find(&rows[0], Field::Id);
        if !rows.iter().flatten().any(|entry| entry.field.is_content()) {
            left_unread.push(problems.say(&reader.name(rows[0][0].cell), Problem::UnreadRow, &[]));
            continue;
        }
        let head = id.and_then(|id| heads.get(id.text));
        if let Some(id) = id.filter(|_| head.is_none() && !of_scenarios.is_empty()) {
            reader.report(id.cell, Problem::UnknownId, &[id.text]);
        }
        let rows = if mapping.rows.has(Field::Speaker) { rows } else { gather_turns(rows) };
        scenarios.push(reader.scenario(&rows, head.map_or(&[], Vec::as_slice), scenarios.len(), &mut cells));
    }
    if let Some(page) = pages.first().filter(|_| scenarios.is_empty()) {
        problems.add(&page.grid.name, Problem::NoRows, &[]);
    }
    problems.finish()?;
    let catalog = offer(&mut scenarios, reader.tools)?;

    let all = pages.iter().chain(&of_scenarios).chain(&of_tools);
    let headers: Vec<(usize, u32)> = all.map(|page| (page.index, page.header)).collect();
    let is_unread =
        |(index, grid): &(usize, &Grid)| !grid.rows.is_empty() && headers.iter().all(|(own, _)| own != index);
    let unread = grids.iter().enumerate().filter(is_unread);
    left_unread.extend(unread.map(|(_, grid)| problems.say(&grid.name, Problem::UnreadSheet, &[])));
    Paired::new(
        Documents { catalog, scenarios },
        Some(Origin { grids, cells, locale, left_unread, headers: Some(headers) }),
    )
}

/// The last number of the cell, so that `3-2` is turn 2.
fn turn_of(row: &[Entry]) -> Option<u32> {
    find(row, Field::Turn)?.text.rsplit(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// Where a turn takes a row for each call or argument, what is filled down its rows is said once, and its one answer
/// comes after all its calls.
fn gather_turns(mut rows: Rows) -> Rows {
    let mut start = 0;
    while start < rows.len() {
        let text = |row: &[Entry<'_>], field| find(row, field).map(|entry| entry.text.to_owned());
        let (user, turn) = (text(&rows[start], Field::User), turn_of(&rows[start]));
        let goes_on = |row: &&Vec<Entry>| match text(row, Field::User) {
            None => turn_of(row).is_none_or(|own| Some(own) == turn),
            own => own == user && turn_of(row) == turn && (turn.is_some() || find(row, Field::Parameter).is_some()),
        };
        let end = start + 1 + rows[start + 1..].iter().take_while(goes_on).count();
        for at in (start + 1..end).rev() {
            let above = rows[at - 1].clone();
            let is_argument = find(&rows[at], Field::Parameter).is_some();
            rows[at].retain(|entry| {
                let is_once = matches!(entry.field, Field::User | Field::Think | Field::Answer)
                    || entry.field == Field::Result && is_argument;
                !(is_once && above.iter().any(|other| other.field == entry.field && other.text == entry.text))
            });
        }
        let answers = rows[start..end].iter().flatten().filter(|entry| entry.field == Field::Answer).count();
        if let Some(at) = rows[start]
            .iter()
            .position(|entry| entry.field == Field::Answer)
            .filter(|_| answers == 1 && end > start + 1)
        {
            let answer = rows[start].remove(at);
            rows[end - 1].push(answer);
        }
        start = end;
    }
    rows
}

fn listed_tools(mapping: &Mapping) -> Result<Tools> {
    let Some(path) = &mapping.tools_file else { return Ok(Tools::new()) };
    let unreadable = || Error::new("this is not a JSON list of tools, each with a `name`").at(Place::file(path));
    Ok(by_name(tools::listed(&Source::read(path, SIZE_LIMIT)?.text).ok_or_else(unreadable)?))
}

fn by_name(tools: Vec<Json>) -> Tools {
    tools.into_iter().map(|tool| (plain(&tool["name"]).into_owned(), tool)).collect()
}

impl<'r> Reader<'r> {
    fn name(&self, cell: Cell) -> String {
        self.grids[cell.sheet].name_of(cell.row, cell.column)
    }

    fn report(&self, cell: Cell, problem: Problem, values: &[&str]) {
        self.problems.add(&self.name(cell), problem, values);
    }

    fn speaker(&self, label: &str) -> Option<Speaker> {
        let named = self.mapping.speakers.iter().find(|(_, word)| is_same(label, word));
        named.map(|(speaker, _)| *speaker).or_else(|| words::speaker(label))
    }

    /// The rows of each scenario. A row without an id goes on with the one above.
    fn group(&self, page: &Page<'r>) -> Vec<Rows<'r>> {
        let (part, mut groups, mut last_turn) = (&self.mapping.rows, Vec::<Rows>::new(), None);
        let rows: Rows = page.rows().collect();
        // Where every row has an id of its own and the turns start again, the ids only number the rows.
        let ids: FxHashSet<&str> = rows.iter().filter_map(|row| find(row, Field::Id)).map(|id| id.text).collect();
        let restarts = rows.windows(2).any(|pair| turn_of(&pair[1]).is_some_and(|turn| Some(turn) < turn_of(&pair[0])));
        let has_ids = part.has(Field::Id) && !(restarts && ids.len() == rows.len());
        for row in rows {
            let turn = turn_of(&row);
            let (falls, says) = (turn.is_some() && turn < last_turn, |field| find(&row, field).is_some());
            let opens = groups.last().is_none_or(|group| match find(&row, Field::Id).filter(|_| has_ids) {
                Some(id) => find(&group[0], Field::Id).is_none_or(|first| first.text != id.text),
                None if has_ids => false,
                None if part.has(Field::Turn) => falls || turn.is_some() && turn == last_turn && says(Field::User),
                // Only an empty row parts the scenarios of a bare script.
                None if part.has(Field::Speaker) => group[group.len() - 1][0].cell.row + 1 < row[0].cell.row,
                None => says(Field::User) || says(Field::Dialogue),
            });
            if let Some(entry) = find(&row, Field::Turn).filter(|_| falls && !opens) {
                self.report(entry.cell, Problem::TurnOrder, &[]);
            }
            last_turn = if opens { turn } else { turn.or(last_turn) };
            match groups.last_mut().filter(|_| !opens) {
                Some(group) => group.push(row),
                None => groups.push(vec![row]),
            }
        }
        groups
    }

    fn moment(&self, entry: Entry) -> Option<Json> {
        let moment = stated_moment(entry.text).map(|moment| json!(iso_moment(moment)));
        moment.or_else(|| {
            self.report(entry.cell, Problem::Date, &[entry.text]);
            None
        })
    }

    /// Its `tools` are those that its own cell declares or names, if it has one.
    fn scenario(&self, rows: &Rows, head: &[Entry], index: usize, cells: &mut Cells) -> Json {
        let given = |field| rows.iter().map(Vec::as_slice).chain([head]).find_map(|row| find(row, field));
        let (spot, id) = (Spot::record(File::Scenarios, index), given(Field::Id));
        let mut scenario = json!({"query_id": id.map_or_else(|| (index + 1).to_string(), |id| id.text.to_owned())});
        cells.insert(spot.clone(), id.unwrap_or(rows[0][0]).cell);
        for field in [Field::Domain, Field::SubDomain, Field::Task] {
            scenario[field.as_ref()] = given(field).map_or("", |entry| entry.text).into();
        }
        let mut offered = Tools::new();
        if let Some(entry) = given(Field::Offered) {
            let names = cell::read_list(entry.text, &json!({"type": "string"}));
            let names = names.as_array().and_then(|names| names.iter().map(Json::as_str).collect::<Option<Vec<_>>>());
            match (tools::listed(entry.text), names.filter(|_| !entry.text.contains('{'))) {
                (Some(tools), _) => offered = by_name(tools),
                (None, Some(names)) => {
                    let tool = |name: &str| self.tools.get(name).cloned().unwrap_or_else(|| json!({"name": name}));
                    offered = by_name(names.into_iter().map(tool).collect());
                }
                (None, None) => self.report(entry.cell, Problem::Tools, &[]),
            }
        }
        let first = given(Field::Now);
        let now = first.map_or_else(
            || Some(json!(iso_moment(stated_moment(self.mapping.today.as_ref()?)?))),
            |entry| self.moment(entry),
        );
        let (mut conversation, mut current) =
            (Conversation::new(self, &offered, spot.field("messages"), cells), first.map(|entry| entry.text));
        for row in rows {
            let before = conversation.messages().len();
            conversation.row(row);
            let user = conversation.messages().iter_mut().skip(before).find(|message| message["role"] == "user");
            if let Some((user, entry)) =
                user.zip(find(row, Field::Now)).filter(|(_, entry)| Some(entry.text) != current)
            {
                (user["now"], current) = (self.moment(entry).into(), Some(entry.text));
            }
        }
        let messages = conversation.finish();
        let mut metadata = json!({"turns": messages.iter().filter(|message| message["role"] == "user").count()});
        let known = [("now", now), ("context", given(Field::Context).map(|entry| entry.text.into()))];
        known
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| metadata[name] = value);
        (scenario["tools"], scenario["messages"]) = (offered.into_values().collect(), messages.into());
        (scenario["metadata"], scenario[FREE_FORM]) = (metadata, true.into());
        scenario
    }
}

/// Gives each scenario its tools, and returns their catalog. What nobody declared is taken from the calls.
fn offer(scenarios: &mut [Json], declared: Tools) -> Result<Vec<Json>> {
    let called = tools_called(scenarios.iter().filter_map(|scenario| scenario["messages"].as_array()).flatten());
    let all: Vec<Json> = if declared.is_empty() { &called } else { &declared }.values().cloned().collect();
    let bare = scenarios.iter().filter(|scenario| scenario["tools"][0].is_null()).count();
    if (json!(all).to_string().len() * bare) as u64 > SIZE_LIMIT {
        let message = format!("offering every tool in every scenario would pass the limit of {} MB", SIZE_LIMIT >> 20);
        return Err(
            Error::new(message).cure("split the sheet by domain, or list each scenario's tools under `offered`")
        );
    }
    let mut tasks: indexmap::IndexMap<[String; 3], Tools> = indexmap::IndexMap::new();
    for scenario in scenarios {
        let listed = tasks
            .entry(["domain", "sub_domain", "task"].map(|field| plain(&scenario[field]).into_owned()))
            .or_default();
        if scenario["tools"][0].is_null() {
            scenario["tools"] = all.clone().into();
        }
        for tool in scenario["tools"].as_array_mut().into_iter().flatten() {
            let name = plain(&tool["name"]).into_owned();
            if tool.get("parameters").is_none() {
                tool["parameters"] = called.get(&name).map_or(json!({}), |called| called["parameters"].clone());
            }
            let role = tool.as_object_mut().and_then(|tool| tool.shift_remove("role"));
            listed.entry(name).or_insert_with(|| tool.clone())["role"] = role.unwrap_or("target".into());
        }
    }
    let entry = |([domain, sub_domain, task], tools): ([String; 3], Tools)| {
        let tools: Json = tools.into_values().collect();
        json!({"domain": domain, "sub_domain": sub_domain, "task": task, "tools": tools, FREE_FORM: true})
    };
    Ok(tasks.into_iter().map(entry).collect())
}
