//! How many rows each entity has, and how their cells are drawn so that they agree.

use serde_json::json;

use super::{Column, Entity, KEY, Records, WHOLE};
use crate::import::document::{Entry, quoted};
use crate::import::kinds::Kinds;
use crate::import::lexicon::LEXICON;
use crate::import::stock::Facets;
use crate::import::values::Draft;

const ROWS: usize = 80;
/// The fewest rows of a record, and of what is always searched within a scope, which holds a fifth of them.
const FEWEST: usize = 12;
const FEWEST_SCOPED: usize = 30;
/// How many rows there are of what has no id, and so is only ever read out.
const ONLY_LISTED: usize = 10;
/// How many rows lie in two records, and the most in all.
const IN_TWO: usize = 5;
const MOST_INSIDE: usize = 600;

/// One of the values that tell of the same person or place.
pub struct Facet {
    /// The expression that gives it.
    code: String,
    is_certain: bool,
    group: (Facets, String),
    values: Vec<String>,
}

impl Facet {
    /// `label` tells a billing address from a shipping one.
    pub fn of(code: &str, label: &str, noun: &str, kind: &Draft, kinds: &Kinds) -> Option<Self> {
        let values: Vec<String> = kind.texts().map(str::to_owned).collect();
        let facets = Facets::of(&kind.stock).filter(|_| kinds.stock.pool(&kind.stock).len() == values.len())?;
        let words = label.split(' ').filter(|word| !LEXICON.facet_words.has(&word.to_lowercase()) && *word != noun);
        Some(Self {
            code: code.to_owned(),
            is_certain: true,
            group: (facets, words.collect::<Vec<_>>().join(" ")),
            values,
        })
    }

    /// Says whether every call has it.
    pub fn certain(self, is_certain: bool) -> Self {
        Self { is_certain, ..self }
    }

    /// Whether its value tells whose it is. Two towns may be in one state.
    fn singles_out(&self) -> bool {
        self.values.iter().collect::<rustc_hash::FxHashSet<_>>().len() == self.values.len()
    }

    fn any(&self, how: &str) -> String {
        format!("{how}([{}])", self.values.iter().map(|value| quoted(value)).collect::<Vec<_>>().join(", "))
    }
}

/// The expression for the value of `own` that goes with those before it, if any is of the same person or place.
pub fn agreeing(own: &Facet, before: &[Facet]) -> Option<String> {
    let mut draw = String::new();
    for other in
        before.iter().filter(|other| other.group == own.group && other.singles_out() && other.values != own.values)
    {
        let pairs = other.values.iter().zip(&own.values).map(|(from, to)| format!("{}: {}", quoted(from), quoted(to)));
        draw += &format!("{{{}}}[{}]", pairs.collect::<Vec<_>>().join(", "), other.code);
        if other.is_certain {
            return Some(draw);
        }
        draw += " or ";
    }
    (!draw.is_empty()).then(|| draw + &own.any("pick"))
}

impl Column {
    /// What a record tells of lies in the recent past, and is in good order, unless its name says otherwise.
    fn usual_draw(&self, kind: &Draft, start: Option<&str>) -> Option<String> {
        let day = match &self.label {
            label if label.contains("birth") => "today - between(7000, 20000)",
            label if LEXICON.labels.ahead.matches(label) => "today + between(2, 45)",
            label if pattern!("creat|open|join").is_match(label) => "today - between(20, 60)",
            _ => "today - between(2, 19)",
        };
        let start = start.filter(|_| LEXICON.labels.end.matches(&self.label));
        match kind.ty() {
            _ if self.typed.is_unknown => Some("None".into()),
            _ if self.typed.list => None,
            "date" => Some(start.map_or(day.to_owned(), |start| format!("{start} + between(1, 5)"))),
            "datetime" => Some(
                start.map_or(format!("moment({day}, time(30 * between(16, 34)))"), |start| format!("{start} + 1 / 24")),
            ),
            "boolean" if self.tested => None,
            "boolean" => {
                Some(format!("chance({})", if LEXICON.labels.usually_true.matches(&self.label) { 0.85 } else { 0.15 }))
            }
            _ => None,
        }
    }
}

impl Entity {
    fn count_rows(&mut self, parent: Option<usize>, most: usize, kinds: &Kinds) {
        let pool = |essence: &str| kinds.all[&self.columns[essence].typed.kind].pool().len();
        let people = self.columns.values().filter(|column| {
            LEXICON.labels.person.matches(&self.noun)
                && Facets::of(&kinds.all[&column.typed.kind].stock) == Some(Facets::Person)
        });
        let people = people.map(|column| kinds.all[&column.typed.kind].pool().len()).min();
        // No two rows have one name, where there are names enough.
        let named = self.label().map_or(ROWS, pool).max(if self.is_scoped { FEWEST_SCOPED } else { FEWEST });
        let named =
            if self.key().is_none() && self.columns.values().filter(|own| own.tested).count() < 3 && !self.is_scoped {
                ONLY_LISTED
            } else {
                named
            };
        let usual = parent
            .map_or(ROWS.min(named).min(self.most_rows.unwrap_or(ROWS)), |rows| (rows * IN_TWO / 2).min(MOST_INSIDE));
        self.rows = usual.min(most).min(people.filter(|_| parent.is_none()).unwrap_or(usize::MAX)).max(1);
    }

    /// A cell that a row's name gives away agrees with it, as the family of "GCC 14" does.
    fn draw_from_names(&mut self, kinds: &Kinds) {
        let Some(label) = self.label().map(|label| &self.columns[label]).filter(|label| !label.nullable) else {
            return;
        };
        let (label, names) = (label.name.clone(), &kinds.all[&label.typed.kind]);
        for column in self.columns.values_mut().filter(|column| column.draw.is_none() && !column.typed.list) {
            let Some(kind) = kinds.all.get(&column.typed.kind).filter(|kind| kind.is_listed()) else { continue };
            let pair = |name: &str| {
                let value = kind.texts().find(|value| name.split(' ').any(|word| word.eq_ignore_ascii_case(value)))?;
                Some(format!("{}: {}", quoted(name), quoted(value)))
            };
            let pairs = names.texts().map(pair).collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty());
            column.draw = pairs.map(|pairs| format!("{{{}}}[{label}]", pairs.join(", ")));
        }
    }

    fn draw_cells(&mut self, ids: Option<Facet>, kinds: &Kinds) {
        self.draw_from_names(kinds);
        let mut facets = Vec::from_iter(ids);
        let mut columns: Vec<&mut Column> = self.columns.values_mut().filter(|column| column.draw.is_none()).collect();
        let facet =
            |column: &Column| Facet::of(&column.name, &column.label, &self.noun, &kinds.all[&column.typed.kind], kinds);
        columns.sort_by_cached_key(|column| facet(column).is_none_or(|facet| !facet.singles_out()));
        let mut start: Option<(String, &str)> = None;
        for column in columns {
            let kind = &kinds.all[&column.typed.kind];
            let Some(own) = facet(column).filter(|_| !column.typed.list) else {
                column.draw = column
                    .usual_draw(kind, start.as_ref().filter(|(_, ty)| *ty == kind.ty()).map(|(name, _)| name.as_str()));
                start = start.or((kind.ty().starts_with("date") && LEXICON.labels.start.matches(&column.label))
                    .then(|| (column.name.clone(), kind.ty())));
                continue;
            };
            let is_own_person = own.group == (Facets::Person, String::new());
            column.draw = agreeing(&own, &facets).or(is_own_person.then(|| own.any("deal")));
            facets.push(own);
        }
    }
}

impl Records {
    /// Puts an entity in the order, after the one that it lies in. A circle is cut where it closes.
    fn place(&mut self, at: usize, is_met: &mut [bool]) {
        if std::mem::replace(&mut is_met[at], true) {
            return;
        }
        if let Some((_, parent)) = self.entities[at].parent {
            self.place(parent, is_met);
        }
        self.order.push(at);
    }

    pub fn finish(&mut self, kinds: &mut Kinds) {
        let mut is_met = vec![false; self.entities.len()];
        (0..is_met.len()).for_each(|at| self.place(at, &mut is_met));
        for at in self.order.clone() {
            // One that has no rows yet is declared below.
            let parent = self.entities[at].parent.clone().filter(|(_, parent)| self.entities[*parent].rows > 0);
            let draws = parent
                .as_ref()
                .map(|(essence, parent)| self.draws_from_parent(at, essence, *parent))
                .unwrap_or_default();
            let (parent_rows, ids) = (parent.map(|(_, parent)| self.entities[parent].rows), kinds.ids.get(at));
            let entity = &mut self.entities[at];
            draws.into_iter().for_each(|(essence, draw)| entity.columns[&essence].draw = Some(draw));
            let people = kinds.stock.pool("person").len();
            let most = ids.map_or(usize::MAX, |ids| if ids.name_people { ids.most.min(people) } else { ids.most });
            entity.count_rows(parent_rows, most, kinds);
            if let Some(examples) =
                ids.and_then(|ids| kinds.all[&ids.kind].entry.keys.get_mut("examples")?.as_array_mut())
            {
                examples.truncate(entity.rows);
            }
            let named = kinds.ids.get(at).filter(|ids| ids.name_people).map(|ids| Facet {
                code: entity.columns[KEY].name.clone(),
                is_certain: true,
                group: (Facets::Person, String::new()),
                values: kinds.all[&ids.kind].texts().map(str::to_owned).collect(),
            });
            entity.draw_cells(named, kinds);
        }
    }

    /// Rows are dealt out to their parents, and lie in whatever those lie in. No two parts name one record if need not be.
    fn draws_from_parent(&self, at: usize, essence: &str, parent: usize) -> Vec<(String, String)> {
        let (own, outer) = (&self.entities[at], &self.entities[parent]);
        let mut draws = vec![(essence.to_owned(), format!("deal({}).{}", outer.name, outer.columns[KEY].name))];
        // The messages of a thread have its subject, and are no later than it.
        if let Some((cell, whole)) = own.columns.get("subject").zip(outer.columns.get("subject"))
            && (&cell.typed.kind, false) == (&whole.typed.kind, whole.nullable)
        {
            draws.push(("subject".into(), format!("{}[{}].{}", outer.name, own.columns[essence].name, whole.name)));
            let date = outer.columns.get("date").filter(|date| !date.nullable && own.columns.contains_key("date"));
            let draw =
                |date: &Column| format!("{}[{}].{} - between(0, 2)", outer.name, own.columns[essence].name, date.name);
            draws.extend(date.map(|date| ("date".into(), draw(date))));
        }
        for (other, column) in
            own.columns.iter().filter(|(other, column)| *other != essence && *other != KEY && !column.typed.list)
        {
            let Some((key, _)) = column.typed.key.filter(|_| column.draw.is_none()) else { continue };
            let is_grandparent = outer.parent.as_ref().is_some_and(|(_, grandparent)| *grandparent == key);
            if let Some((held, _)) = outer.parent.as_ref().filter(|_| is_grandparent && column.tested) {
                draws.push((
                    other.clone(),
                    format!("{}[{}].{}", outer.name, own.columns[essence].name, outer.columns[held].name),
                ));
            } else if essence == WHOLE && self.entities[key].rows > 0 {
                draws.push((
                    other.clone(),
                    format!("deal({}).{}", self.entities[key].name, self.entities[key].columns[KEY].name),
                ));
            }
        }
        draws
    }

    /// An entity's table, and that of its columns.
    pub fn entries<'e>(&self, entity: &'e Entity) -> (Entry, Vec<(&'e str, Entry)>) {
        let visible = entity.columns.values().find(|column| !column.name.starts_with('_'));
        let label = entity.label().map(|label| &entity.columns[label]).filter(|label| !label.nullable);
        let label = label.or(visible.filter(|_| entity.key().is_some_and(|key| key.name.starts_with('_'))));
        let table = Entry::default().with("rows", entity.rows).with("key", entity.key().map(|key| key.name.as_str()));
        let columns = entity.columns.iter().map(|(essence, Column { name, typed, draw, nullable, .. })| {
            let entry =
                Entry::default().with("kind", json!(typed.kind)).with("list", typed.list).with("nullable", *nullable);
            let evidence = typed.key.filter(|_| essence != KEY).map(|(_, evidence)| format!("link: by its {evidence}"));
            (name.as_str(), entry.with("draw", draw.clone()).noting(evidence.unwrap_or_default()))
        });
        (table.with("label", label.map(|label| label.name.as_str())).noting(&entity.note), columns.collect())
    }
}
