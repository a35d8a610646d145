//! Entities: kinds of rows, and how each column is drawn.

use typed_index_collections::TiVec;

use super::expression::{Compiler, Expression, Function, Known, Local, RowsOf, Traits};
use super::kind::{self, wanted_message};
use super::schema::{ColumnEntry, EntityEntry, Type};
use super::{ColumnId, KindId, Pack, identifier, index_of};
use crate::base::error::{Error, Result};
use crate::base::random::hash;
use crate::base::text::Source;
use crate::base::value::{Text, Value};

/// The most rows that a pack may ask for, in a finite entity or in one partition.
pub const ROW_LIMIT: usize = 100_000;

#[derive(Debug)]
pub struct Entity {
    pub name: Text,
    pub columns: TiVec<ColumnId, Column>,
    /// `None` for what a tool returns, whose one row is made by the call.
    pub rows: Option<Expression>,
    pub partition: Vec<ColumnId>,
    pub key: Option<ColumnId>,
    pub label: Option<ColumnId>,
    pub orders: Vec<Order>,
    pub position: Option<[ColumnId; 2]>,
    pub fresh_hours: Option<u32>,
}

#[derive(Debug)]
pub struct Column {
    pub name: Text,
    /// How an expression names it as a field.
    pub identifier: Text,
    /// The hash of its name, which seeds its cells.
    pub seed: u64,
    pub kind: KindId,
    pub list: bool,
    /// The cell is an object with any keys, whose values are of the kind.
    pub map: bool,
    pub draw: Expression,
    /// Its `draw` is worked out anew from the row's other cells: after a write, and in a user's table.
    pub follows: bool,
    pub known: Known,
    pub traits: Traits,
    pub range: Option<[Value; 2]>,
    pub nullable: bool,
    /// Where it copies a cell of the table row that keys the partition: that key's place, and the table's column.
    pub alias: Option<(usize, ColumnId)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Order {
    pub column: ColumnId,
    pub ascending: bool,
}

impl Column {
    pub fn is_hidden(&self) -> bool {
        self.name.starts_with('_')
    }

    /// Whether a cell may be a list or a map, by each of whose members a row is found.
    pub fn may_have_members(&self) -> bool {
        self.list || self.map || self.is_hidden()
    }

    pub(super) fn resolve(name: &str, entry: &ColumnEntry, pack: &Pack, compiler: &mut Compiler) -> Result<Self> {
        let kind = match &entry.kind {
            Some(kind) => index_of(&pack.kind_names, "kind", kind)?,
            None if name.starts_with('_') => kind::TEXT,
            None => return Err(Error::new(format!("column `{name}` has no `kind`"))),
        };
        let dated = matches!(pack.kinds[kind].ty, Type::Date | Type::Datetime | Type::Object);
        let sampled = |draw| (draw, Traits { row_of: None, varies: true, dated }, Known::Any);
        if entry.is.is_some() && (entry.draw.is_some() || entry.row.is_some() || entry.once) {
            return Err(Error::new("a column with `is` has no `draw`, `row` or `once`"));
        }
        let (mut draw, mut traits, mut known) = match (entry.draw.as_ref().or(entry.is.as_ref()), &entry.row) {
            (Some(draw), _) => compiler.compile(draw)?,
            (None, Some(rows)) => compiler.compile(&format!("pick({rows})"))?,
            (None, None) if entry.map => sampled(Expression::Object(Vec::new())),
            (None, None) if entry.list => sampled(Expression::List(vec![Expression::Sample(kind)])),
            (None, None) => sampled(Expression::Sample(kind)),
        };
        let is_hidden = name.starts_with('_');
        if !is_hidden && known.holds_rows() && pack.kinds[kind].ty == Type::Object {
            (draw, traits.row_of) = (Expression::Records(std::mem::take(&mut known), Box::new(draw)), None);
        }
        if known.holds_rows() && !is_hidden {
            return Err(Error::new(format!("column `{name}` holds a row")).cure("read a cell of it with `.column`"));
        }
        if entry.kind.is_some() && !known.holds_rows() && (!is_hidden || known == Known::Any) {
            known = Known::of(kind, entry.list, entry.map);
        }
        // A write may change one row's cells, and so what follows from them.
        traits.varies = traits.varies && !entry.once || entry.is.is_some();
        let bound = |bound: &Value| {
            pack.kinds[kind].convert(bound, &pack.kinds).map_err(|wanted| Error::new(wanted_message(bound, wanted)))
        };
        let range = entry.range.as_ref().map(|[low, high]| Ok::<_, Error>([bound(low)?, bound(high)?])).transpose()?;
        Ok(Self {
            name: name.into(),
            identifier: identifier(name),
            seed: hash(0, name),
            kind,
            list: entry.list,
            map: entry.map,
            draw,
            follows: entry.is.is_some(),
            known,
            traits,
            range,
            nullable: entry.nullable,
            alias: None,
        })
    }
}

impl Entity {
    pub fn is_finite(&self) -> bool {
        self.rows.is_some() && self.partition.is_empty()
    }

    pub fn column(&self, name: &str) -> Result<ColumnId> {
        let names = || self.columns.iter().map(|column| &column.name);
        let unknown = || Error::unknown(&format!("column of `{}`", self.name), name, names());
        self.columns.position(|known| known.name == name).ok_or_else(unknown)
    }

    /// The columns that tools return.
    pub fn visible(&self) -> impl Iterator<Item = (ColumnId, &Column)> {
        self.columns.iter_enumerated().filter(|(_, column)| !column.is_hidden())
    }

    /// What a tool returns, or an entity before its keys are resolved.
    pub(super) fn of_columns(name: &str, columns: TiVec<ColumnId, Column>) -> Self {
        let (partition, orders) = (Vec::new(), Vec::new());
        Self {
            name: name.into(),
            columns,
            rows: None,
            partition,
            key: None,
            label: None,
            orders,
            position: None,
            fresh_hours: None,
        }
    }

    pub(super) fn resolve(name: &str, entry: &EntityEntry, pack: &Pack, file: &Source) -> Result<Self> {
        let (columns, locals) = resolve_columns(name, entry, pack, file)?;
        let mut entity = Self::of_columns(name, columns);
        let named = |name: &Option<String>| name.as_ref().map(|name| entity.column(name)).transpose();
        (entity.key, entity.label) = (named(&entry.key)?, named(&entry.label)?.or(named(&entry.key)?));
        entity.partition = entry.partition.iter().map(|name| entity.column(name)).collect::<Result<_>>()?;
        entity.fresh_hours = entry.fresh_hours;
        if let Some([latitude, longitude]) = &entry.position {
            entity.position = Some([entity.column(latitude)?, entity.column(longitude)?]);
        }
        for order in &entry.orders {
            let column = entity.column(order.trim_start_matches('-'))?;
            entity.orders.push(Order { column, ascending: !order.starts_with('-') });
        }
        let (rows, traits, _) = Compiler::new(pack, &locals).compile(&entry.rows.to_string())?;
        if traits.dated || entry.rows.as_i64().is_some_and(|rows| !(0..=ROW_LIMIT as i64).contains(&rows)) {
            return Err(Error::new(format!("`rows` is limited to {ROW_LIMIT}, and may not depend on `today`")));
        }
        entity.rows = Some(rows);
        for column in entity.key.into_iter().chain(entity.label) {
            let column = &mut entity.columns[column];
            let kind = &pack.kinds[column.kind];
            if matches!(column.draw, Expression::Sample(_))
                && !kind.pool.is_empty()
                && !kind.listed
                && kind.from.is_none()
            {
                column.draw =
                    Expression::Call(Function::Deal, vec![Expression::Constant(kind.pool.iter().cloned().collect())]);
            }
        }
        if entity.key.is_some_and(|key| {
            !entity.partition.is_empty() || matches!(entity.columns[key].draw, Expression::Sample(_))
        }) {
            return Err(Error::new("only a finite entity has a `key`, and that column needs a `draw` or `examples`"));
        }
        if entity.key.is_some_and(|key| entity.columns[key].follows) {
            return Err(Error::new("a `key` is stored, so it has a `draw` and no `is`"));
        }
        for column in entity.columns.iter_mut().filter(|column| !column.follows) {
            if let Expression::Cell(RowsOf::Table(_), row, cell) = &column.draw
                && let Expression::Local(key) = **row
                && pack.kinds[column.kind].ty == Type::Text
                && !column.is_hidden()
            {
                column.alias =
                    entity.partition.iter().position(|part| part.number() == key).map(|place| (place, *cell));
            }
        }
        Ok(entity)
    }
}

/// Columns stand in the order in which tools return them, so each is compiled once those that it reads are.
fn resolve_columns(
    entity: &str,
    entry: &EntityEntry,
    pack: &Pack,
    file: &Source,
) -> Result<(TiVec<ColumnId, Column>, Vec<Local>)> {
    let waiting = |name: &String| Local { name: name.into(), traits: None, known: Known::Any };
    let mut locals: Vec<Local> = entry.columns.keys().map(waiting).collect();
    let mut columns: Vec<Option<Column>> = locals.iter().map(|_| None).collect();
    loop {
        let (mut progress, mut stuck) = (false, None);
        for (index, (name, written)) in entry.columns.iter().enumerate() {
            if columns[index].is_some() {
                continue;
            }
            let at = |error: Error| error.at(file.locate(&["entity", entity, "columns", name]));
            let mut compiler = Compiler::new(pack, &locals);
            match Column::resolve(name, &written.0, pack, &mut compiler) {
                Ok(mut column) => {
                    if entry.partition.contains(name) {
                        if written.0.draw.is_some()
                            || column.follows
                            || matches!(column.traits.row_of, Some(RowsOf::Entity(_)))
                        {
                            return Err(at(Error::new(
                                "a partition's column has no `draw`, and its `row` is a table's",
                            )));
                        }
                        (column.traits.varies, column.traits.dated) = (false, false);
                    }
                    (locals[index].traits, locals[index].known) = (Some(column.traits), column.known.clone());
                    (columns[index], progress) = (Some(column), true);
                }
                Err(error) if compiler.waiting => stuck = Some((error, name)),
                Err(error) => return Err(at(error)),
            }
        }
        match stuck {
            None => return Ok((columns.into_iter().flatten().collect(), locals)),
            Some((error, name)) if !progress => return Err(error.at(file.locate(&["entity", entity, "columns", name]))),
            Some(_) => {}
        }
    }
}
