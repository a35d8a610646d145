//! A travel dataset in T1's layout, with the rows that its dialogues search as T1's tables.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::{Days, NaiveDate};

use super::files::dialogue_files;
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::output::{AtomicFile, Outputs};
use crate::base::progress;
use crate::base::random::Dice;
use crate::base::value::{Value, time};
use crate::engine::dataset::Dataset;
use crate::engine::pack::{EntityId, Pack, TABLE_LIMIT};
use crate::engine::record::{Dialogue, NO_PLAN, Split};
use crate::engine::session::Executor;
use crate::engine::session::replay::Replay;
use crate::engine::world::World;
use crate::eval::chat::{Sentences, mended};
use crate::interop::t1::{COLUMNS, ENTITIES, table_path};

/// How long after the last dialogue a hotel is still available.
const AVAILABLE_DAYS: u64 = 730;

struct Csv {
    path: PathBuf,
    writer: csv::Writer<AtomicFile>,
    header: Vec<String>,
    rows: u64,
}

/// Whether a spreadsheet would run a cell. A lone sign and a signed number are harmless.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim();
    cell.len() > 1 && cell.starts_with(['=', '@', '+', '-']) && !cell.parse().is_ok_and(f64::is_finite)
}

impl Csv {
    fn create(outputs: &Outputs, path: PathBuf, header: &[&str]) -> Result<Self> {
        let writer = csv::Writer::from_writer(outputs.create(&path)?.at_most(TABLE_LIMIT, "export fewer dialogues"));
        let mut file = Self { writer, path, header: header.iter().map(|name| (*name).to_owned()).collect(), rows: 0 };
        file.row(header).map(|()| file)
    }

    /// A formula is refused. A mark that made it text would change the value that the gold finds.
    fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        self.rows += 1;
        let mut record = csv::StringRecord::new();
        cells.into_iter().for_each(|cell| record.push_field(cell.as_ref()));
        if let Some((cell, column)) = record.iter().zip(&self.header).find(|(cell, _)| is_formula(cell)) {
            let error = Error::new(format!("a spreadsheet would take `{cell}` for a formula"));
            let place = Place::part(&self.path, format!("row {}, column `{column}`", self.rows));
            return Err(error.cure("change that value in your table or pack, and generate again").at(place));
        }
        let written = self.writer.write_record(&record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => Error::new(format!("{other:?}")),
        });
        written.in_file(&self.path)
    }

    fn finish(self) -> Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error).in_file(&self.path)?.finish()
    }
}

/// Whether a dialogue offers a tool that T1 does not have, such as one that books.
fn has_other_tools(pack: &Pack, dialogue: &Dialogue) -> bool {
    let mut offered = dialogue.tools.iter().flatten().filter_map(|name| pack.tool(name));
    offered.any(|tool| pack.goals.tools[tool].is_reserved)
}

/// Returns how many dialogues it wrote, and how many it left out for their tools.
pub fn t1(dataset: &Dataset, splits: &[Split], outputs: &Outputs, folder: &Path) -> Result<(u64, u64)> {
    let domain = dataset.domain()?;
    let entities = ENTITIES.map(|name| domain.pack.entity(name).ok());
    if entities.contains(&None) {
        let error =
            Error::new(format!("T1's layout holds only travel dialogues, and these are of `{}`", domain.pack.name));
        return Err(error.cure("use `--format paired`"));
    }
    let sentences = Sentences::new(dataset.recipe().locale.as_deref().unwrap_or("en"))?;
    let total = splits.iter().map(|split| dataset.count(*split)).sum();
    let (bar, mut executor) = (progress::bar("Exporting", Some(total)), Executor::new(&domain));
    let (mut files, mut partitions, mut days) = (BTreeMap::new(), BTreeSet::new(), [NaiveDate::MAX, NaiveDate::MIN]);
    let mut left_out = 0;
    for &split in splits {
        for (number, dialogue) in dataset.dialogues(split).enumerate() {
            let dialogue = dialogue?;
            bar.inc(1);
            if has_other_tools(&domain.pack, &dialogue) {
                left_out += 1;
                continue;
            }
            let file = match files.entry((dialogue.mix.clone(), split)) {
                Entry::Occupied(file) => file.into_mut(),
                Entry::Vacant(place) => {
                    let mix = dialogue.mix.replace(['/', '\\', '.'], "_");
                    place.insert(Csv::create(
                        outputs,
                        folder.join(mix).join(split.name()).join("dialogues.csv"),
                        &COLUMNS,
                    )?)
                }
            };
            write_dialogue(file, &number.to_string(), &*mended(&mut executor, &dialogue)?, &sentences)?;
            let mut replay = Replay::new(&mut executor, &dialogue)?;
            while let Some(turn) = replay.next_turn()? {
                replay.run_gold()?;
                days = [days[0].min(turn.now.date()), days[1].max(turn.now.date())];
                let rows = replay.executor.cache.entries().iter().flat_map(|entry| &entry.result.rows);
                partitions.extend(rows.map(|row| (row.entity(), row.partition().to_vec())));
            }
        }
    }
    if left_out > 0 && left_out == total {
        return Err(Error::new("every dialogue has tools that T1 lacks").cure("generate them with the recipe `t1`"));
    }
    for (name, entity) in ENTITIES.into_iter().zip(entities.into_iter().flatten()) {
        let mut keys: Vec<_> = partitions.iter().filter(|(of, _)| *of == entity).map(|(_, key)| key.clone()).collect();
        if keys.is_empty() {
            keys.extend(any_partition(&executor.world, entity));
        }
        write_table(&mut executor.world, entity, &keys, days, outputs, table_path(folder, name))?;
    }
    let mut others = dialogue_files(folder)?.into_iter().filter(|path| files.values().all(|file| file.path != *path));
    others.try_for_each(|path| outputs.retire(&path))?;
    files.into_values().try_for_each(Csv::finish).map(|()| (total - left_out, left_out))
}

/// The layout needs a table, with rows, for each entity in a mix's name, even if no dialogue found any.
fn any_partition(world: &World, entity: EntityId) -> Option<Vec<Value>> {
    let (mut dice, is_drawn) = (Dice(0), world.domain.tables[entity].is_none());
    let mut keys = std::iter::repeat_with(|| world.sample_partition(entity, &mut dice)).take(100);
    keys.find(|key| !is_drawn || !world.partition(entity, key).is_empty())
}

/// T1's files have no clock, so the assistant tells the date whenever it has changed.
fn write_dialogue(file: &mut Csv, id: &str, dialogue: &Dialogue, sentences: &Sentences) -> Result<()> {
    let mut said = None;
    for (at, turn) in dialogue.turns.iter().enumerate() {
        let is_new_day = at == 0 || dialogue.turns[at - 1].now.date() != turn.now.date();
        let today = is_new_day.then(|| sentences.today(turn.now.date())).transpose()?;
        file.row([id, &format!("assistant: {}", said.into_iter().chain(today).collect::<Vec<_>>().join(" ")), ""])?;
        file.row([id, &format!("user: {}", turn.user), if turn.plan == NO_PLAN { "" } else { &turn.plan }])?;
        said = Some(turn.assistant.clone());
    }
    said.map_or(Ok(()), |said| file.row([id, &format!("assistant: {said}"), ""]))
}

/// A drawn hotel's availability hangs on the dialogue's date. One table serves all dates, so there it is always open.
fn write_table(
    world: &mut World,
    entity: EntityId,
    keys: &[Vec<Value>],
    [first, last]: [NaiveDate; 2],
    outputs: &Outputs,
    path: PathBuf,
) -> Result<()> {
    let (columns, is_drawn) = (&world.pack.entities[entity], world.domain.tables[entity].is_none());
    let header = columns.visible().map(|(_, column)| column.name.as_str());
    let (mut file, mut count) =
        (Csv::create(outputs, path, &std::iter::once("").chain(header).collect::<Vec<_>>())?, 0_u64);
    for key in keys {
        world.begin(first);
        let own = || (0..world.len(entity)).filter_map(|number| world.row(entity, number, false)).collect();
        for row in if is_drawn { world.partition(entity, key) } else { own() } {
            let cells = columns.visible().map(|(at, column)| match (column.name.as_str(), world.cell(&row, at)) {
                ("start_date_available", _) if is_drawn => time::iso_date(first).into(),
                ("end_date_available", _) if is_drawn => time::iso_date(last + Days::new(AVAILABLE_DAYS)).into(),
                (_, Value::Null) => String::new(),
                (_, Value::Bool(flag)) => if flag { "True" } else { "False" }.into(),
                (_, cell) => cell.to_string(),
            });
            file.row(std::iter::once(count.to_string()).chain(cells))?;
            count += 1;
        }
    }
    file.finish()
}
