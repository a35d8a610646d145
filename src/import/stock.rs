//! The made-up values of the kinds that a name settles, less any that a recorded call holds too.

use rustc_hash::FxHashMap;

use super::evidence::{Form, Seen};
use super::lexicon::{ENGLISH, Language, VALUES};
use crate::base::random::{Dice, hash};

/// With fewer people or places than this left, those come back of whom the log has only a part.
const FEWEST: usize = 24;

/// Pools whose values go together, place by place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Facets {
    Person,
    Place,
}

const PERSON: [&str; 5] = ["first_name", "last_name", "person", "email", "username"];
const PLACE: [&str; 7] = ["street", "unit", "city", "state", "state_code", "postal_code", "address"];

pub struct Stock<'s> {
    pub language: &'static Language,
    seen: &'s Seen,
    /// The first and the last name of each person, as ids and addresses spell them.
    spelled: Vec<[String; 2]>,
    facets: FxHashMap<&'static str, Vec<String>>,
}

impl Facets {
    pub fn of(pool: &str) -> Option<Self> {
        PERSON.contains(&pool).then_some(Self::Person).or(PLACE.contains(&pool).then_some(Self::Place))
    }
}

/// The rows of which the log has nothing, or if those are few, the rows of which it has not all.
fn unseen<const N: usize>(
    rows: &[[String; N]],
    seen: &Seen,
    telling: [usize; 2],
    whole: impl Fn(&[String; N]) -> bool,
) -> Vec<[String; N]> {
    let mut kept: Vec<_> = rows.iter().filter(|row| !whole(row)).cloned().collect();
    let is_new = |row: &[String; N]| telling.iter().all(|at| !seen.may_hold(&row[*at]));
    if kept.iter().filter(|row| is_new(row)).count() >= FEWEST {
        kept.retain(is_new);
    }
    kept
}

impl<'s> Stock<'s> {
    pub fn new(language: &'static Language, seen: &'s Seen) -> Self {
        let (phrases, values) = (&language.phrases, &language.values);
        let full = |[first, last, ..]: &[String; 4]| phrases.one("full_name", &[("first", first), ("last", last)]);
        let people: Vec<[String; 4]> = values
            .people
            .iter()
            .map(|row| {
                let parts: Vec<&str> = row.split(' ').collect();
                let spelled = |at: usize| parts.get(at + 2).unwrap_or(&parts[at]).to_lowercase();
                [parts[0].to_owned(), parts[1].to_owned(), spelled(0), spelled(1)]
            })
            .collect();
        let is_known = |row: &[String; 4]| seen.may_hold(&full(row)) || seen.may_hold(&row[2..].join(" "));
        let people = unseen(&people, seen, [0, 1], is_known);
        let places = unseen(&values.places, seen, [2, 5], |row| seen.may_hold(&row[0]));
        let of_people = |value: &dyn Fn(&[String; 4]) -> String| people.iter().map(value).collect::<Vec<_>>();
        let mut facets = FxHashMap::from_iter(PERSON.into_iter().zip([
            of_people(&|row| row[0].clone()),
            of_people(&|row| row[1].clone()),
            of_people(&full),
            of_people(&|row| format!("{}.{}@example.com", row[2], row[3])),
            of_people(&|row| format!("{}.{}", row[2], row[3])),
        ]));
        for (at, pool) in PLACE.into_iter().enumerate() {
            let whole = |row: &[String; 6]| {
                phrases.one("address", &[("street", &row[0]), ("city", &row[2]), ("state", &row[4]), ("zip", &row[5])])
            };
            facets.insert(pool, places.iter().map(|row| row.get(at).cloned().unwrap_or_else(|| whole(row))).collect());
        }
        Self { language, seen, spelled: people.into_iter().map(|[_, _, first, last]| [first, last]).collect(), facets }
    }

    /// It is empty where the language has no such values. Those of one group of facets have one length and order.
    pub fn pool(&self, name: &str) -> Vec<String> {
        if let Some(facet) = self.facets.get(name) {
            return facet.clone();
        }
        let shared = ENGLISH.values.pools.get(name).filter(|_| VALUES.international.iter().any(|known| known == name));
        let pool = self.language.values.pools.get(name).or(shared).into_iter().flatten();
        let is_private = ["phone", "card_number", "ip_address", "password", "token"].contains(&name);
        pool.filter(|value| !(is_private && self.seen.has_value(value))).cloned().collect()
    }

    /// What users search a pool's texts for.
    pub fn terms(&self, pool: &str) -> Vec<String> {
        self.language.values.terms.get(pool).cloned().unwrap_or_default()
    }

    /// Up to `count` different texts of some forms. If they name people, they do so in the order of the facets.
    pub fn like(&self, forms: &[Form], count: usize, seed: &str) -> Vec<String> {
        let (mut dice, mut texts) = (Dice(hash(0, seed)), indexmap::IndexSet::new());
        for _ in 0..count * 8 {
            let (Some(form), true) = (forms.get(texts.len() % forms.len().max(1)), texts.len() < count) else { break };
            let name = self.spelled.get(texts.len() % self.spelled.len().max(1));
            let text = form.sample(&mut dice, name.map_or(["", ""], |[first, last]| [first, last]));
            texts.extend((!self.seen.has_value(&text)).then_some(text));
        }
        texts.into_iter().collect()
    }
}
