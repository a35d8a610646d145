//! Samples the world for cells that are empty or of the wrong type. An expression that makes no sense gives null, and
//! this is where its author learns of it.

use std::collections::BTreeSet;

use typed_index_collections::{TiVec, ti_vec};

use crate::base::error::Error;
use crate::base::random::{Dice, Draw, hash};
use crate::base::text::Source;
use crate::base::value::{Value, time};
use crate::engine::pack::kind::wanted_message;
use crate::engine::pack::{Action, Column, ColumnId, EntityId, Pack, ToolId, Type};
use crate::engine::world::{Arguments, Domain, Row, World};

/// How many partitions or calls are tried, per entity or tool and day.
const TRIES: usize = 150;
/// How many rows of a finite entity are read, per day.
const ROWS: u32 = 5_000;

pub fn faults(domain: &Domain, file: &Source) -> Vec<Error> {
    let (pack, mut world, mut faults) = (&domain.pack, World::new(domain), Vec::new());
    for (index, entity) in pack.entities.iter_enumerated() {
        let maker = pack.tools.position(|tool| tool.entity == index && matches!(tool.action, Action::Make { .. }));
        let path = match maker {
            Some(tool) => ["tool", &pack.tools[tool].name, "returns"],
            None if entity.rows.is_some() => ["entity", &entity.name, "columns"],
            None => continue,
        };
        let (mut dice, mut count) = (Dice(hash(0, &entity.name)), 0);
        // Per column, how many of its cells are wrong, and how the first is.
        let mut wrong: TiVec<ColumnId, (usize, Option<String>)> = ti_vec![(0, None); entity.columns.len()];
        for today in pack.now {
            world.begin(today);
            let rows = match maker {
                Some(tool) => returned(&world, tool, &mut dice),
                None => rows_of(&world, index, &mut dice),
            };
            count += rows.len();
            for (row, (at, column)) in rows.iter().flat_map(|row| entity.visible().map(move |column| (row, column))) {
                if let Some(complaint) = complaint(pack, column, &world.cell(row, at)) {
                    wrong[at].0 += 1;
                    wrong[at].1.get_or_insert(complaint);
                }
            }
            let mut keys = BTreeSet::new();
            let twice = entity
                .key
                .and_then(|key| rows.iter().map(|row| world.cell(row, key)).find(|key| !keys.insert(key.clone())));
            if let (Some(key), Some(twice)) = (entity.key, twice.filter(|_| today == pack.now[0])) {
                let error = Error::new(format!("two rows of `{}` have the key `{twice}`", entity.name));
                let place = file.locate(&[path[0], path[1], path[2], &entity.columns[key].name]);
                faults.push(error.cure("draw it with `serial` or `deal`, from enough values").at(place));
            }
        }
        if count == 0 && entity.rows.is_some() && !is_inserted_into(pack, index) {
            faults.push(
                Error::new(format!("`{}` has no rows", entity.name)).at(file.locate(&[path[0], path[1], "rows"])),
            );
        }
        for (column, (times, complaint)) in entity.columns.iter().zip(wrong) {
            let Some(complaint) = complaint else { continue };
            let error =
                Error::new(format!("`{}` of `{}` {complaint}, in {times} of {count} rows tried", column.name, path[1]));
            let cure = if complaint == EMPTY {
                "mend its `draw`, or set `nullable = true`"
            } else {
                "mend its `draw` or its `kind`"
            };
            faults.push(error.cure(cure).at(file.locate(&[path[0], path[1], path[2], &column.name])));
        }
    }
    faults
}

const EMPTY: &str = "is empty";

fn complaint(pack: &Pack, column: &Column, cell: &Value) -> Option<String> {
    let kind = &pack.kinds[column.kind];
    match kind.convert_held(cell, column.list, column.map, &pack.kinds) {
        _ if cell.is_null() => (!column.nullable).then(|| EMPTY.into()),
        Err(wanted) => Some(format!("has the wrong type ({})", wanted_message(cell, wanted))),
        Ok(_) if kind.ty == Type::Object || column.map => None,
        Ok(converted) if converted != *cell => {
            Some(format!("is not as tools take it ({})", wanted_message(cell, &converted.to_string())))
        }
        Ok(_) => {
            let stray = cell.items().iter().find(|item| kind.listed && !kind.pool.contains(item))?;
            Some(format!("is not among the `values` of `{}` (got `{stray}`)", kind.name))
        }
    }
}

fn is_inserted_into(pack: &Pack, entity: EntityId) -> bool {
    pack.tools.iter().flat_map(|tool| tool.effects()).any(|effect| effect.entity == entity && effect.key.is_none())
}

fn rows_of(world: &World, entity: EntityId, dice: &mut Dice) -> Vec<Row> {
    let declared = &world.pack.entities[entity];
    if declared.is_finite() {
        return (0..world.len(entity).min(ROWS)).filter_map(|row| world.row(entity, row, false)).collect();
    }
    let partitions = (0..TRIES).map(|_| world.sample_partition(entity, dice));
    partitions.flat_map(|key| world.partition(entity, &key)).take(ROWS as usize).collect()
}

/// What a tool returns for calls that a dialogue might make: those that fit it, with and without optional arguments.
fn returned(world: &World, tool: ToolId, dice: &mut Dice) -> Vec<Row> {
    let declared = &world.pack.tools[tool];
    let mut rows = Vec::new();
    for _ in 0..TRIES {
        let mut arguments = Arguments::new();
        for (index, parameter) in declared.parameters.iter_enumerated() {
            if !parameter.is_required() && parameter.context.is_none() && dice.chance(0.5) {
                continue;
            }
            let locals = world.locals(tool, &arguments);
            let value = match (&parameter.draw, dice.pick(&parameter.choices)) {
                (Some(draw), _) => world.evaluate_on(draw, &locals, hash(dice.0, &parameter.name)),
                (None, Some(choice)) => choice.clone(),
                (None, None) => match world.sample(parameter.kind, dice, true) {
                    Value::Date(date) => {
                        let start =
                            parameter.after.and_then(|after| locals[after.number()].as_date()).unwrap_or(world.today);
                        Value::Date(
                            time::add_days(start, dice.between(parameter.days[0], parameter.days[1])).unwrap_or(date),
                        )
                    }
                    value => value,
                },
            };
            let value = if parameter.list { value.items().iter().cloned().collect() } else { value };
            arguments.extend(parameter.convert(&value, &world.pack.kinds).map(|value| (index, value)));
        }
        let locals = world.locals(tool, &arguments);
        let complete =
            declared.parameters.iter().zip(&locals).all(|(own, value)| !own.is_required() || !value.is_null());
        if complete && declared.fits.as_ref().is_none_or(|fits| world.evaluate_on(fits, &locals, dice.0).is_true()) {
            rows.append(&mut world.make(tool, arguments).rows);
        }
    }
    rows
}
