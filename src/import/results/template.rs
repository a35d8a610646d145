//! A result's schema as an expression over the records, so that what a model is shown has the tool's own shape.
//!
//! A scalar is a column. An object is more columns of the same row, or the record that it has the id of. A list inside
//! a record is the rows of another entity that lie in it.

use indexmap::IndexSet;

use super::blank::blank;
use super::{Fact, Outcome, Role, in_code, keys_in};
use crate::import::document::{Entry, quoted};
use crate::import::keys::{Owner, noun_of};
use crate::import::kinds::Kinds;
use crate::import::lexicon::LEXICON;
use crate::import::parameters::Parameter;
use crate::import::records::{Column, KEY, Leaf, Records, layout};
use crate::import::shape::{Member, Shape, Ty};
use crate::import::{Plan, Tool, english, fields, values};

/// How many objects and lists deep a record's cells may lie.
const DEPTH: usize = 3;
/// Beyond this many columns, an entity gains only those that name a row, tell its state or hold an id.
const COLUMNS: usize = 18;

/// What the members of an object are drawn from.
#[derive(Clone)]
pub(super) enum Holder {
    Row(Row),
    /// It stands around a list or a record, and holds paging and the like.
    Envelope,
    /// The call alone, and the record that it is about.
    Call,
}

#[derive(Clone, Default)]
pub(super) struct Row {
    pub entity: usize,
    /// The expressions for the row, and for its id.
    pub code: String,
    pub id: Option<String>,
    /// It is reached through another, so its columns are none of the tool's.
    pub is_inner: bool,
    /// It gains no columns from this schema.
    pub is_closed: bool,
}

#[derive(Clone)]
pub(super) struct Place {
    pub holder: Holder,
    pub prefix: String,
    pub noun: String,
    pub depth: usize,
}

/// The expression for one member.
pub(super) struct Piece {
    pub code: String,
    pub may_be_none: bool,
}

impl From<String> for Piece {
    fn from(code: String) -> Self {
        Self { code, may_be_none: false }
    }
}

pub(super) struct Template<'a, 't, 'k> {
    pub tool: &'t Tool,
    pub parameters: &'a [Parameter<'t>],
    pub outcome: &'a mut Outcome,
    pub records: &'a mut Records,
    pub kinds: &'a mut Kinds<'k>,
    /// Only records are learned of, and nothing is written.
    pub is_learning: bool,
    /// The essences of the tool's own row that it shows.
    shown: IndexSet<String>,
}

impl Template<'_, '_, '_> {
    /// Adds to the records what a tool's schema shows of them.
    pub fn learn(Plan { tool, parameters, outcome, .. }: &Plan, records: &mut Records, kinds: &mut Kinds) {
        let outcome = &mut Outcome { role: outcome.role.clone(), ..Outcome::default() };
        Template { tool, parameters, outcome, records, kinds, is_learning: true, shown: IndexSet::new() }.whole();
    }

    pub fn write(Plan { tool, parameters, outcome, .. }: &mut Plan, records: &mut Records, kinds: &mut Kinds) {
        let mut template =
            Template { tool, parameters, outcome, records, kinds, is_learning: false, shown: IndexSet::new() };
        template.outcome.shape = template.whole();
        template.conclude();
    }

    fn whole(&mut self) -> Option<String> {
        let (tool, role) = (self.tool, self.outcome.role.clone());
        let is_list = matches!(role, Role::Lists(_));
        let layout = layout::listed(tool).filter(|_| is_list).unwrap_or_else(|| layout::single(tool));
        let by_id = |entity: usize, id: &str| {
            Holder::row(entity, format!("{}[{id}]", self.records.entities[entity].name), Some(id.into()))
        };
        let mut holder = match &role {
            Role::Lists(at) => Holder::row(*at, "one".into(), None),
            Role::Finds(at) => Holder::row(*at, "result".into(), None),
            Role::Reads(at, id) => by_id(*at, id),
            Role::Makes(at) => {
                let (entity, id) = (self.records.entities[*at].name.clone(), self.new_id(*at));
                Holder::row(*at, format!("{entity}[{id}]"), Some(id))
            }
            Role::ActsOn(at, id)
                if tool.purpose.writes && layout.item.is_some_and(|item| self.is_record(*at, item)) =>
            {
                by_id(*at, id)
            }
            Role::ActsOn(..) | Role::Acts => Holder::Call,
        };
        let mut noun = tool.purpose.noun().to_owned();
        if let Holder::Row(row) = &mut holder {
            // What only a write's result has, such as a reason, is no cell of every record.
            let entity = &self.records.entities[row.entity];
            row.is_closed = tool.purpose.writes
                && (!self.is_learning
                    || !entity.shown.is_empty()
                    || layout.item.is_none_or(|item| item.members.len() < 3));
            noun.clone_from(&entity.noun);
        }
        let place = Place { holder, prefix: String::new(), noun, depth: 0 };
        let vague = layout.item.is_none_or(|item| !item.is_scalar() && item.members.is_empty() && item.item.is_none());
        match tool.definition.output.as_ref() {
            _ if self.is_learning && vague => None,
            None => Some(self.made_up(&place)),
            Some(output) => Some(self.enveloped("", output, &layout.path, &place)),
        }
    }

    /// Whether a write's result is its record, and not a word that all went well.
    fn is_record(&self, entity: usize, item: &Shape) -> bool {
        let own = &self.records.entities[entity];
        let is_cell = |member: &&Member| own.shown.contains(&fields::essence(&member.name, &own.noun));
        let has_id = keys_in(own.owner(), "", item, self.kinds).contains(&entity);
        !item.members.is_empty()
            && (has_id && item.members.len() > 1 || item.members.iter().filter(is_cell).count() > 1)
    }

    /// The column of the id that the record which it makes will have.
    fn new_id(&mut self, entity: usize) -> String {
        let named = self
            .parameters
            .iter()
            .find(|known| known.typed.new_key == Some(entity) && known.is_certain() && !known.typed.list);
        let key = &self.records.entities[entity].columns[KEY];
        let draw = named.map(in_code).or(self.kinds.ids.get(entity).map(|ids| ids.fresh.clone()));
        let is_taken = self
            .parameters
            .iter()
            .any(|known| in_code(known) == key.name && named.is_none_or(|named| !std::ptr::eq(named, known)));
        let name = format!("{}{}", if is_taken { "made_" } else { "" }, key.name);
        let entry = Entry::default()
            .with("kind", key.typed.kind.as_str())
            .with("draw", draw.unwrap_or("between(100000, 999999)".into()));
        self.outcome.returns.insert(name.clone(), entry);
        name
    }

    /// With no output schema, a result is the columns that the records have.
    fn made_up(&mut self, place: &Place) -> String {
        let Holder::Row(row) = &place.holder else { return self.bare_answer() };
        let (entity, role) = (&self.records.entities[row.entity], &self.outcome.role);
        let is_shown = |(essence, column): &(&String, &Column)| match role {
            _ if column.name.starts_with('_') || column.typed.is_unknown => false,
            Role::Makes(_) => *essence == KEY,
            Role::Finds(_) if self.tool.purpose.finds_id => *essence == KEY,
            Role::Lists(_) => {
                *essence != "body"
                    && !column.nullable
                    && (column.tested || entity.columns.get_index_of(*essence) < Some(6))
                    || entity.label().is_none() && *essence == "body"
            }
            _ => true,
        };
        let columns: Vec<_> = entity.columns.iter().filter(is_shown).collect();
        self.shown.extend(columns.iter().map(|(essence, _)| essence.to_string()));
        let cells = columns.iter().map(|(_, column)| format!("{}: {}.{}", quoted(&column.name), row.code, column.name));
        match role {
            Role::Lists(_) => format!("{{{}: results}}", quoted(&english::plural(&entity.noun).replace(' ', "_"))),
            Role::Finds(_) => "result".to_owned(),
            Role::Makes(_) => {
                format!("{{{}}}", ["'ok': True".to_owned()].into_iter().chain(cells).collect::<Vec<_>>().join(", "))
            }
            _ => format!("{{{}}}", cells.collect::<Vec<_>>().join(", ")),
        }
    }

    /// The envelope around the list or the record at the end of `path`.
    fn enveloped(&mut self, name: &str, shape: &Shape, path: &[&str], place: &Place) -> String {
        let Some((head, rest)) = path.split_first() else {
            let is_list = matches!(self.outcome.role, Role::Lists(_));
            let name = if name.is_empty() { "result" } else { name };
            return if is_list {
                self.listing(name, shape, place)
            } else {
                self.item(name, shape, place).unwrap_or_else(|| blank(name, shape))
            };
        };
        let around = Place { holder: Holder::Envelope, ..place.clone() };
        let entries = shape.members.iter().filter_map(|member| match member.name == *head {
            true => entry(member, Some(self.enveloped(head, &member.shape, rest, place).into())),
            false => entry(member, self.member(member, shape, &around)),
        });
        format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
    }

    fn listing(&mut self, name: &str, shape: &Shape, place: &Place) -> String {
        let (item, Holder::Row(row)) = (shape.element(), &place.holder) else { return blank(name, shape) };
        let code = self.item(name, item, place).unwrap_or_else(|| {
            self.made_up(place);
            "one".to_owned()
        });
        if !shape.is_map() {
            return format!("[{code} for one in results]");
        }
        // Ids that stand alone are keyed by their names.
        self.records.make_up_columns(row.entity, self.kinds);
        let entity = &self.records.entities[row.entity];
        let essence = entity.label().filter(|_| item.is_scalar()).or(entity.key().map(|_| KEY)).or(entity.label());
        let Some(essence) = essence.filter(|essence| !entity.columns[*essence].name.starts_with('_')) else {
            return format!("{{str(place + 1): {code} for place, one in enumerate(results)}}");
        };
        self.shown.insert(essence.to_owned());
        format!("{{str(one.{}): {code} for one in results}}", entity.columns[essence].name)
    }

    /// One record, or the bare value that stands for it.
    fn item(&mut self, name: &str, shape: &Shape, place: &Place) -> Option<String> {
        match &place.holder {
            Holder::Row(row) if shape.is_scalar() => {
                let is_id = self.kinds.keys.all.get(row.entity).is_some_and(|key| key.shape.ty == shape.ty);
                if is_id {
                    Some(self.cell(row, KEY, shape).code)
                } else {
                    self.returned(name, shape, true, place).map(|piece| piece.code)
                }
            }
            _ if shape.members.is_empty() && shape.ty == Ty::Object => self.counts(shape),
            _ if shape.ty == Ty::Object => Some(self.object(shape, place).0),
            _ => self
                .member(
                    &Member { name: name.into(), required: true, shape: shape.clone(), ..Member::default() },
                    shape,
                    place,
                )
                .map(|piece| piece.code),
        }
    }

    /// Also says whether any member is more than a blank.
    fn object(&mut self, shape: &Shape, place: &Place) -> (String, bool) {
        let mut place = place.clone();
        if let Holder::Row(row) = &mut place.holder
            && row.id.is_none()
            && let Some(key) = self.records.entities[row.entity].key()
        {
            let owner = Owner { noun: &place.noun, ..self.tool.owner() };
            let is_known = matches!(self.outcome.role, Role::Finds(_)) && !self.tool.purpose.finds_one;
            if (is_known || keys_in(owner, "", shape, self.kinds).contains(&row.entity)) && place.depth == 0 {
                row.id = Some(format!("{}.{}", row.code, key.name));
                self.shown.insert(KEY.to_owned());
            }
        }
        let pieces: Vec<_> = shape.members.iter().map(|member| (member, self.member(member, shape, &place))).collect();
        let tells = pieces.iter().any(|(_, piece)| piece.is_some());
        let entries: Vec<String> = pieces.into_iter().filter_map(|(member, piece)| entry(member, piece)).collect();
        (format!("{{{}}}", entries.join(", ")), tells)
    }

    /// Nothing, if nothing is known of it. `around` is the object that it is a member of.
    pub(super) fn member(&mut self, member: &Member, around: &Shape, place: &Place) -> Option<Piece> {
        let (name, shape) = (fields::joined(&place.prefix, &member.name), &member.shape);
        let (item, is_noise) =
            (shape.element(), LEXICON.labels.noise.matches(&english::label(&member.name)) && around.members.len() > 1);
        let is_many = shape.item.is_some() && shape.members.is_empty();
        if shape.unreadable.is_some()
            || item.unreadable.is_some()
            || place.depth >= DEPTH
            || shape.unsaid && shape.members.len() > 1 && !member.required
        {
            return None;
        }
        match &place.holder {
            Holder::Envelope if item.is_scalar() => {
                self.paging(member, around).or_else(|| self.acknowledgement(&name, shape))
            }
            _ if is_noise => None,
            Holder::Row(row) if is_many => self.inner_list(member, row, place),
            Holder::Row(row) if shape.is_scalar() => self.scalar(&name, member, row, place),
            Holder::Call if item.is_scalar() && !shape.is_map() => {
                self.returned(&name, shape, member.required || around.members.len() < 3, place)
            }
            _ if item.members.is_empty() || !member.required && place.depth > 1 => None,
            Holder::Envelope if is_many => None,
            // One item stands for a list of which nothing more is known.
            Holder::Call if is_many => {
                let inner =
                    Place { noun: noun_of(&member.name, shape, &place.noun), depth: place.depth + 1, ..place.clone() };
                let (code, tells) = self.object(item, &inner);
                (tells && shape.ty == Ty::List && shape.shortest < Some(2)).then(|| format!("[{code}]").into())
            }
            _ => self.inner_object(member, place),
        }
    }

    /// A column of a row, as a leaf's schema writes it.
    pub(super) fn cell(&mut self, row: &Row, essence: &str, shape: &Shape) -> Piece {
        let column = &self.records.entities[row.entity].columns[essence];
        self.shown.extend((!row.is_inner).then(|| essence.to_owned()));
        let (mut code, may_be_none) = (format!("{}.{}", row.code, column.name), column.nullable);
        let (kind, label) = (self.kinds.all[&column.typed.kind].clone(), column.label.clone());
        // What a write has deleted can be read only before it.
        if self.tool.purpose.writes
            && super::effects::deletes(self.tool, self.parameters, self.records, &self.outcome.role)
            && !row.is_inner
        {
            let name = format!("_{}", column.name);
            self.outcome.returns.insert(name.clone(), Entry::default().with("draw", code));
            code = name;
        }
        Piece { code: written(code, &label, kind.ty(), shape), may_be_none }
    }

    fn scalar(&mut self, name: &str, member: &Member, row: &Row, place: &Place) -> Option<Piece> {
        let (owner, label) = (Owner { noun: &place.noun, ..self.tool.owner() }, english::label(name));
        let typed = self.kinds.of(owner, name, &member.shape, None);
        let (leaf, kind) = (Leaf { name, shape: &member.shape, typed: &typed }, &self.kinds.all[&typed.kind]);
        let entity = &mut self.records.entities[row.entity];
        let essence = leaf.essence(&entity.noun);
        let is_central = typed.key.is_some() || LEXICON.labels.name.matches(&essence) || essence == "status";
        let is_idle = LEXICON.labels.untold.matches(&label) && !member.shape.evidence().has_values()
            || kind.is_vague && !member.required;
        let adds = !row.is_closed
            && (is_central || entity.columns.len() < COLUMNS && (!is_idle || member.required && label.ends_with("ID")));
        entity.shown.extend((!row.is_closed).then_some(essence));
        match self.records.column_for(
            row.entity,
            &leaf,
            adds && (self.is_learning || !self.tool.purpose.writes),
            self.kinds,
        ) {
            Some(essence) => Some(self.cell(row, &essence, &member.shape)),
            None if row.is_inner || matches!(self.outcome.role, Role::Lists(_) | Role::Finds(_)) => None,
            None => self.returned(name, &member.shape, false, place),
        }
    }

    fn inner_object(&mut self, member: &Member, place: &Place) -> Option<Piece> {
        let (shape, noun) = (&member.shape, noun_of(&member.name, &member.shape, &place.noun));
        let prefix = fields::prefix(&place.prefix, &member.name, &place.noun);
        let mut inner = Place { prefix, depth: place.depth + 1, ..place.clone() };
        let owner = Owner { noun: &noun, ..self.tool.owner() };
        let record =
            keys_in(owner, "", shape, self.kinds).into_iter().find(|key| self.kinds.keys.all[*key].noun == noun);
        match (&place.holder, record.filter(|_| inner.prefix != place.prefix)) {
            (Holder::Row(row), Some(record)) => {
                let (name, typed) = (format!("{}_id", inner.prefix), self.kinds.of_key(record, "place"));
                let id_shape = &self.kinds.keys.all[record].shape;
                let essence = self.records.column_for(
                    row.entity,
                    &Leaf { name: &name, shape: id_shape, typed: &typed },
                    !row.is_closed,
                    self.kinds,
                )?;
                let id = self.cell(row, &essence, id_shape).code;
                let code = format!("{}[{id}]", self.records.entities[record].name);
                let holder =
                    Holder::Row(Row { entity: record, code, id: Some(id), is_inner: true, is_closed: row.is_closed });
                inner = Place { holder, prefix: String::new(), noun, depth: inner.depth };
            }
            _ if shape.nullable && place.depth > 0 => return None,
            _ => {}
        }
        let (code, tells) = self.object(shape, &inner);
        tells.then(|| code.into())
    }

    fn inner_list(&mut self, member: &Member, row: &Row, place: &Place) -> Option<Piece> {
        let (shape, item) = (&member.shape, member.shape.element());
        let noun = noun_of(&member.name, shape, &place.noun);
        let (name, one) = (fields::joined(&place.prefix, &member.name), format!("one{}", place.depth + 2));
        let keys = keys_in(Owner { noun: &noun, ..self.tool.owner() }, &name, item, self.kinds);
        if item.is_scalar() {
            return self.inner_scalars(&name, member, keys.first().copied(), row, place).filter(|_| !shape.is_map());
        }
        // A list of twos and threes must suit the schema.
        let id = row.id.clone().filter(|_| {
            !item.members.is_empty() && shape.shortest <= Some(2) && shape.longest.is_none_or(|most| most > 2)
        })?;
        let named = keys.iter().copied().find(|key| self.kinds.keys.all[*key].noun == noun);
        let own = named.or(keys.iter().copied().find(|key| *key != row.entity)).filter(|key| *key != row.entity);
        let child = own.filter(|own| self.lies_in(*own, row.entity));
        let mut inner = Row { entity: 0, code: one.clone(), id: None, is_inner: true, is_closed: row.is_closed };
        if self.is_learning {
            inner.entity = child.or(named).filter(|key| *key != row.entity)?;
            let record = Shape {
                members: item.members.iter().filter(|own| !is_of_a_line(own)).cloned().collect(),
                ..Shape::default()
            };
            self.object(
                &record,
                &Place { holder: Holder::Row(inner), prefix: String::new(), noun, depth: place.depth + 1 },
            );
            return None;
        }
        let known = self.records.entities[row.entity]
            .parts
            .contains_key(&fields::essence(&name, &self.records.entities[row.entity].noun));
        let is_idle = (row.is_inner || !member.required) && place.depth > 0;
        inner.entity = match child {
            Some(child) => child,
            None if !known && (row.is_closed || is_idle) => return None,
            None => self.records.part(row.entity, &name, &noun, self.kinds),
        };
        inner.id = Some(format!("{one}.{}", self.records.entities[inner.entity].columns[KEY].name));
        let noun = child.map_or(noun, |child| self.records.entities[child].noun.clone());
        let at = Place { holder: Holder::Row(inner.clone()), prefix: String::new(), noun, depth: place.depth + 1 };
        let (code, key) = self.inner_item(item, &inner, own.filter(|_| child.is_none()), &shape.keyed_by, &at);
        let rows = self.records.rows_in(inner.entity, &id);
        Some(match shape.is_map() {
            true => format!("{{str({}): {code} for {one} in {rows}}}", key.or(inner.id)?).into(),
            false => format!("[{code} for {one} in {rows}]").into(),
        })
    }

    /// An item of a part, whose cells are those of the record that it names wherever that has them; and its key in a map.
    fn inner_item(
        &mut self,
        item: &Shape,
        row: &Row,
        named: Option<usize>,
        keyed_by: &str,
        place: &Place,
    ) -> (String, Option<String>) {
        let through = named.and_then(|record| {
            let (typed, key) = (self.kinds.of_key(record, "name"), &self.kinds.keys.all[record]);
            let leaf = Leaf { name: &self.kinds.ids[record].kind.clone(), shape: &key.shape, typed: &typed };
            let essence = self.records.column_for(row.entity, &leaf, !row.is_closed, self.kinds)?;
            let (id, entity) = (self.cell(row, &essence, &key.shape).code, &self.records.entities[record]);
            let row = Row {
                entity: record,
                code: format!("{}[{id}]", entity.name),
                id: Some(id),
                is_inner: true,
                is_closed: true,
            };
            let noun = if entity.noun == place.noun || !keyed_by.is_empty() { &entity.noun } else { &place.noun };
            Some(Place { holder: Holder::Row(row), noun: noun.clone(), ..place.clone() })
        });
        let (mut entries, mut key) = (Vec::new(), None);
        for member in &item.members {
            let of_record = through
                .as_ref()
                .filter(|_| !is_of_a_line(member))
                .and_then(|through| self.member(member, item, through));
            let piece = of_record.or_else(|| self.member(member, item, place));
            key = key.or(piece.as_ref().filter(|_| member.name == keyed_by).map(|piece| piece.code.clone()));
            entries.extend(entry(member, piece));
        }
        (format!("{{{}}}", entries.join(", ")), key)
    }

    /// Whether records of one kind lie in those of another. They do from now on if they hold its id, and lie in no other.
    fn lies_in(&mut self, child: usize, whole: usize) -> bool {
        let own = &mut self.records.entities[child];
        if own.parent.is_none() && !self.is_learning {
            own.parent = own.holder_of(whole).map(|essence| (essence.to_owned(), whole));
        }
        own.parent.as_ref().is_some_and(|(_, parent)| *parent == whole)
    }

    /// A list of ids is those of the rows that lie in the record. Any other list is a column.
    fn inner_scalars(
        &mut self,
        name: &str,
        member: &Member,
        key: Option<usize>,
        row: &Row,
        place: &Place,
    ) -> Option<Piece> {
        let Some(key) = key.filter(|key| *key != row.entity && !self.is_learning) else {
            return self.scalar(name, member, row, place).filter(|_| key.is_none() && member.shape.shortest < Some(2));
        };
        if let Some(echo) =
            self.echo(name, &member.shape, Some(key)).filter(|_| self.tool.purpose.writes && !row.is_inner)
        {
            return Some(echo);
        }
        self.lies_in(key, row.entity);
        let own = &self.records.entities[row.entity];
        let outer =
            own.parent.as_ref().map(|(essence, whole)| (*whole, format!("{}.{}", row.code, own.columns[essence].name)));
        let holders = row.id.clone().map(|id| (row.entity, id)).into_iter().chain(outer.filter(|_| row.is_inner));
        let held = holders.into_iter().find_map(|(whole, id)| {
            let (inner, column) = self.records.held(whole, key)?;
            Some(format!("[held.{} for held in {}]", column.name, self.records.rows_in(inner, &id)))
        });
        held.map(Piece::from).or_else(|| self.scalar(name, member, row, place))
    }

    /// Says which columns the tool has, and what they tell.
    fn conclude(&mut self) {
        let (role, outcome) = (self.outcome.role.clone(), &mut *self.outcome);
        let ids = self.parameters.iter().filter(|known| known.is_certain() && known.is_spoken() && !known.typed.list);
        let subject = ids.clone().find(|known| known.key().is_some() && known.key() == role.entity());
        outcome.subject = subject.filter(|_| !matches!(role, Role::Lists(_) | Role::Makes(_))).map(in_code);
        if let Some(entity) = role.entity().map(|at| &mut self.records.entities[at]) {
            self.shown.extend(
                (self.shown.is_empty() && matches!(role, Role::Lists(_) | Role::Finds(_)))
                    .then(|| entity.columns.keys().next().cloned())
                    .flatten(),
            );
            for (essence, column) in self
                .shown
                .iter()
                .map(|essence| (essence, &entity.columns[essence]))
                .filter(|(_, column)| !column.name.starts_with('_'))
            {
                let is_given = self.parameters.iter().any(|known| {
                    let is_equal =
                        !known.typed.list && known.entry.keys.get("test").is_some_and(|test| test == "equal");
                    known.is_certain()
                        && is_equal
                        && known.entry.keys.get("column").is_some_and(|own| *own == column.name)
                });
                let is_argument = self.parameters.iter().any(|known| in_code(known) == column.name);
                match &role {
                    Role::Makes(_) if essence == KEY => outcome.made = outcome.returns.keys().next().cloned(),
                    Role::Makes(_) | Role::ActsOn(..) | Role::Acts => continue,
                    Role::Reads(..) if essence == KEY || is_argument => continue,
                    Role::Reads(_, id) => {
                        let entry =
                            Entry::default().with("kind", column.typed.kind.as_str()).with("list", column.typed.list);
                        let entry = entry
                            .with("nullable", column.nullable)
                            .with("draw", format!("{}[{id}].{}", entity.name, column.name));
                        outcome.returns.insert(column.name.clone(), entry);
                    }
                    Role::Lists(_) | Role::Finds(_) => {}
                }
                outcome.shows.push(column.name.clone());
                // The user has named each of the records that a filter keeps.
                let is_among = self
                    .parameters
                    .iter()
                    .any(|known| known.is_certain() && known.typed.list && known.key() == role.entity());
                outcome.gives.extend(
                    column.typed.key.filter(|_| !column.typed.list && !is_given && !is_among).map(|(key, _)| key),
                );
                outcome.news.extend((!is_given && !matches!(role, Role::Makes(_))).then(|| Fact::of(column)));
            }
            if let Role::Lists(_) = role {
                entity.listed.get_or_insert_with(|| outcome.shows.clone()).retain(|name| outcome.shows.contains(name));
            }
            // An id that no result shows is no column for a user to point at.
            if let (Role::Makes(_), None, Some((name, _))) = (&role, &outcome.made, outcome.returns.first())
                && !name.starts_with('_')
                && self.parameters.iter().all(|known| in_code(known) != *name)
            {
                let (name, entry) = outcome.returns.shift_remove_index(0).unwrap_or_default();
                outcome.shape = outcome.shape.take().map(|shape| {
                    shape
                        .replace(&format!("[{name}]"), &format!("[_{name}]"))
                        .replace(&format!("={name})"), &format!("=_{name})"))
                });
                outcome.returns.shift_insert(0, format!("_{name}"), entry);
            }
        }
        if !matches!(role, Role::Lists(_) | Role::Finds(_)) && outcome.returns.keys().all(|name| name.starts_with('_'))
        {
            let name = if self.parameters.iter().any(|known| known.name() == "ok") { "succeeded" } else { "ok" };
            outcome.returns.insert(name.into(), Entry::default().with("kind", "boolean").with("draw", "True"));
        }
        outcome.gives.sort_unstable();
        outcome.gives.dedup();
    }
}

/// Whether a member of an item tells of the line, and not of what the line is for.
fn is_of_a_line(member: &Member) -> bool {
    pattern!("quantity|amount|total|count$|discount|status|date|note").is_match(&english::label(&member.name))
}

/// A value as a leaf's schema writes it. `ty` is its kind's.
pub(super) fn written(code: String, label: &str, ty: &str, shape: &Shape) -> String {
    match values::date_format(label, shape) {
        Some((format, _)) if ty.starts_with("date") => format!("strftime({code}, {})", quoted(&format)),
        _ => code,
    }
}

/// One entry of an object, unless the member may be left out and nothing is known of it.
fn entry(member: &Member, piece: Option<Piece>) -> Option<String> {
    let (name, empty) = (quoted(&member.name), || blank(&member.name, &member.shape));
    Some(match piece {
        None if member.required => format!("{name}: {}", empty()),
        None => return None,
        Some(Piece { code, may_be_none }) if !may_be_none || member.shape.nullable => format!("{name}: {code}"),
        Some(Piece { code, .. }) if member.required => format!("{name}: {} if {code} == None else {code}", empty()),
        Some(Piece { code, .. }) => format!("**({{}} if {code} == None else {{{name}: {code}}})"),
    })
}
