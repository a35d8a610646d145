//! The memory that outlasts a turn, and a visit.

use std::rc::Rc;

use chrono::NaiveDateTime;
use compact_str::ToCompactString;

use crate::base::value::Text;
use crate::engine::record::CacheEntry;
use crate::engine::world::{Row, ToolResult, World};

/// How many results the cache keeps from one turn to the next.
pub const CAPACITY: usize = 32;

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: Text,
    pub result: Rc<ToolResult>,
    /// When its rows were fetched. Filtering or sorting old rows does not make them new.
    pub fetched: NaiveDateTime,
    pub stale: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Cache {
    /// Oldest first.
    entries: Vec<Entry>,
    /// The highest number that each entity's keys have had, so that no key comes back after it was evicted.
    numbers: Vec<(Text, u64)>,
}

impl Cache {
    /// Oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// `<entity>_<n>`, with the next free number.
    pub fn next_key(&self, entity: &str) -> Text {
        Text::from(entity) + "_" + &self.next_number(entity).to_compact_string()
    }

    pub fn next_number(&self, entity: &str) -> u64 {
        self.numbers.iter().find(|(name, _)| name == entity).map_or(0, |(_, number)| *number).saturating_add(1)
    }

    /// Saving under a used key shadows what was there.
    pub fn save(&mut self, key: Text, result: Rc<ToolResult>, now: NaiveDateTime) {
        if let Some((entity, Ok(number))) = key.rsplit_once('_').map(|(entity, number)| (entity, number.parse::<u64>()))
        {
            match self.numbers.iter_mut().find(|(name, _)| name == entity) {
                Some((_, last)) => *last = number.max(*last),
                None => self.numbers.push((entity.into(), number)),
            }
        }
        let sources = self.entries.iter().filter(|entry| result.is_made_from(&entry.result));
        let fetched = sources.map(|entry| entry.fetched).min().unwrap_or(now);
        self.entries.retain(|entry| entry.key != key);
        self.entries.push(Entry { key, result, fetched, stale: false });
    }

    /// Ends a turn: only the newest results stay.
    pub fn evict(&mut self) {
        self.entries.drain(..self.entries.len().saturating_sub(CAPACITY));
    }

    /// Starts a later visit: what has outlived its entity's `fresh_hours` is stale.
    pub fn expire(&mut self, world: &World, now: NaiveDateTime) {
        let hours = |result: &ToolResult| world.pack.entities[result.entity].fresh_hours;
        for entry in &mut self.entries {
            let fresh_hours = match entry.result.pairing(world.pack) {
                Some(sides) => sides.iter().filter_map(|(_, side)| hours(side)).min(),
                None => hours(&entry.result),
            };
            entry.stale |= fresh_hours.is_some_and(|hours| (now - entry.fetched).num_hours() >= hours.into());
        }
    }

    /// After a write, the results that it affects are stale.
    pub fn outdate(&mut self, world: &World, touched: &[Row]) {
        for entry in self.entries.iter_mut().filter(|entry| !entry.stale) {
            entry.stale = world.is_outdated(&entry.result, touched);
        }
    }

    /// The cache as a record holds it.
    pub fn record(&self, world: &World) -> Vec<CacheEntry> {
        let record = |Entry { key, result, stale, .. }: &Entry| CacheEntry {
            key: key.clone(),
            summary: result.summary(world).to_owned(),
            rows: result.rows.len(),
            stale: *stale,
        };
        self.entries.iter().map(record).collect()
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::engine::pack::Pack;
    use crate::engine::session::Executor;
    use crate::engine::world::Domain;

    fn library() -> Domain {
        Domain::new(Pack::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/packs/library")).unwrap(), 1, &[]).unwrap()
    }

    /// The first row that the call returns.
    fn call(executor: &mut Executor, tool: &str, arguments: Json) -> Json {
        let (_, result) = executor.call_native(tool, &serde_json::from_value(arguments).unwrap()).unwrap();
        json!(result.objects(&executor.world).next())
    }

    fn stale(executor: &Executor) -> Vec<Text> {
        executor.cache.entries().iter().filter(|entry| entry.stale).map(|entry| entry.key.clone()).collect()
    }

    #[test]
    fn a_write_makes_stale_only_the_results_whose_rows_it_touches() {
        let domain = library();
        let executor = &mut Executor::new(&domain);
        let book = call(executor, "search_books", json!({"genre": ["poetry"]}));
        call(executor, "search_books", json!({"genre": ["history"]}));
        call(executor, "sort_results", json!({"results": "book_1", "column": "year"}));
        let [ada, bruno] =
            ["Ada Abbot", "Bruno Abbot"].map(|name| call(executor, "find_member", json!({"name": name})));
        for member in [&bruno, &ada] {
            call(executor, "list_loans", json!({"member_id": member["member_id"]}));
        }
        call(executor, "lend_book", json!({"book_id": book["book_id"], "member_id": ada["member_id"], "weeks": 8}));
        assert!(stale(executor).is_empty(), "a refused write changes nothing");
        call(executor, "lend_book", json!({"book_id": book["book_id"], "member_id": ada["member_id"]}));
        assert_eq!(stale(executor), ["book_1", "book_3", "loan_2"]);
    }

    #[test]
    fn rows_age_from_when_they_were_fetched_and_only_between_visits() {
        let domain = library();
        let executor = &mut Executor::new(&domain);
        let start = executor.now;
        call(executor, "search_books", json!({"genre": ["poetry"]}));
        call(executor, "find_member", json!({"name": "Ada Abbot"}));
        executor.begin_turn(start + TimeDelta::hours(23), 2);
        call(executor, "filter_books", json!({"prior_results": "book_1", "max_pages": 500}));
        call(executor, "search_books", json!({"genre": ["history"]}));
        executor.begin_turn(start + TimeDelta::hours(24), 2);
        assert!(stale(executor).is_empty());
        executor.begin_turn(start + TimeDelta::hours(24), 3);
        assert_eq!(stale(executor), ["book_1", "book_2"]);
    }

    #[test]
    fn the_oldest_results_go_when_a_turn_ends_and_their_keys_never_come_back() {
        let domain = library();
        let executor = &mut Executor::new(&domain);
        call(executor, "find_member", json!({"name": "Ada Abbot"}));
        (0..CAPACITY).for_each(|_| _ = call(executor, "search_books", json!({"genre": ["poetry"]})));
        assert!(executor.cache.get("member_1").is_some());
        executor.end_turn();
        assert!(executor.cache.get("member_1").is_none() && executor.cache.get("book_1").is_some());
        assert_eq!(executor.cache.next_key("member"), "member_2");
    }
}
