//! A result's schema as an expression over the records, so that what a model is shown has the tool's own shape.
//! A scalar is a column.

use indexmap::IndexSet;

use super::blank::blank;
use super::{Outcome, Role, in_code, keys_in};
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
    pub shown: IndexSet<String>,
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
    pub(super) fn object(&mut self, shape: &Shape, place: &Place) -> (String, bool) {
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

    pub(super) fn scalar(&mut self, name: &str, member: &Member, row: &Row, place: &Place) -> Option<Piece> {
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
}

/// A value as a leaf's schema writes it. `ty` is its kind's.
pub(super) fn written(code: String, label: &str, ty: &str, shape: &Shape) -> String {
    match values::date_format(label, shape) {
        Some((format, _)) if ty.starts_with("date") => format!("strftime({code}, {})", quoted(&format)),
        _ => code,
    }
}

/// One entry of an object, unless the member may be left out and nothing is known of it.
pub(super) fn entry(member: &Member, piece: Option<Piece>) -> Option<String> {
    let (name, empty) = (quoted(&member.name), || blank(&member.name, &member.shape));
    Some(match piece {
        None if member.required => format!("{name}: {}", empty()),
        None => return None,
        Some(Piece { code, may_be_none }) if !may_be_none || member.shape.nullable => format!("{name}: {code}"),
        Some(Piece { code, .. }) if member.required => format!("{name}: {} if {code} == None else {code}", empty()),
        Some(Piece { code, .. }) => format!("**({{}} if {code} == None else {{{name}: {code}}})"),
    })
}
