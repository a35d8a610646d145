//! Scripted agents play live episodes of every pack.

mod agent;
mod failed;
mod served;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value as Json;
use turnsmith::{Dialogue, Episode, Episodes, Generator, Recipe, Split};

use crate::command::Scratch;

const DOMAINS: [&str; 7] = ["travel", "retail", "finance", "legal", "medical", "manufacturing", "defense"];

const LOCALES: [&str; 2] = ["en", "ko"];

/// How many dialogues of a pack and locale are played. `TURNSMITH_EPISODES` asks for more.
fn count(usual: u64) -> u64 {
    std::env::var("TURNSMITH_EPISODES").map_or(usual, |count| count.parse().unwrap())
}

/// A dialogue to play.
struct Case<'c> {
    /// Its pack or recipe, and its locale.
    set: String,
    episodes: &'c Episodes,
    dialogue: Dialogue,
    record: Json,
}

impl Case<'_> {
    fn start(&self) -> Episode {
        self.episodes.start(&self.dialogue).unwrap()
    }

    fn turns(&self) -> &[Json] {
        self.record["turns"].as_array().unwrap()
    }

    fn words<'w>(&self, [english, korean]: [&'w str; 2]) -> &'w str {
        if self.record["locale"] == "ko" { korean } else { english }
    }
}

/// A recipe's dialogues in one locale. Several tests play the same ones, so the first are kept.
struct Source {
    generator: Generator,
    kept: [OnceLock<Dialogue>; 100],
}

impl Source {
    /// `name` is a pack's, with `settings` for its recipe, or else `expert`.
    fn of(name: &str, settings: &str, locale: &str) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<String, Arc<Source>>> = Mutex::new(BTreeMap::new());
        let open = || {
            let scratch = Scratch::new();
            scratch.write("recipe.toml", format!("domain = '{name}'\ntrain = 1\n{settings}"));
            let file = scratch.path("recipe.toml");
            let recipe = Recipe::open(if name == "expert" { name } else { file.to_str().unwrap() }).unwrap();
            let generator = Generator::new(recipe.locale(locale).seed(11)).unwrap();
            Arc::new(Self { generator, kept: [const { OnceLock::new() }; _] })
        };
        ALL.lock().unwrap().entry(format!("{name} {locale} {settings}")).or_insert_with(open).clone()
    }

    fn dialogue(&self, index: u64) -> Dialogue {
        let make = || self.generator.dialogue(Split::Train, index).unwrap();
        self.kept.get(index as usize).map_or_else(make, |kept| kept.get_or_init(make).clone())
    }
}

/// The first `count` dialogues of each locale that `play` makes use of.
fn some_of(name: &str, settings: &str, count: u64, mut play: impl FnMut(&Case) -> bool) {
    for locale in LOCALES {
        let source = Source::of(name, settings, locale);
        let episodes = &Episodes::new(&source.generator.domain(), locale).unwrap();
        let is_used = |index: &u64| {
            let dialogue = source.dialogue(*index);
            play(&Case { set: format!("{name} {locale}"), episodes, record: dialogue.record(), dialogue })
        };
        assert_eq!((0..200 * count).filter(is_used).take(count as usize).count(), count as usize, "{name} {locale}");
    }
}

fn each_of_the_packs(settings: &str, mut play: impl FnMut(&Case)) {
    for domain in DOMAINS {
        // A retail dialogue costs as much to generate as twenty others.
        some_of(domain, settings, count(if domain == "retail" { 4 } else { 12 }), |case| {
            play(case);
            true
        });
    }
}

/// `settings` are for the packs, since `expert` has its own.
fn each_dialogue(settings: &str, mut play: impl FnMut(&Case)) {
    each_of_the_packs(settings, &mut play);
    some_of("expert", "", count(30).div_ceil(10), |case| {
        play(case);
        true
    });
}

/// How the episodes of each agent and set came out.
#[derive(Default)]
struct Tally {
    /// Those that pass, and all.
    counts: BTreeMap<(String, String), [usize; 2]>,
    /// Transcripts of some that fail, and of some that pass.
    samples: [Vec<String>; 2],
}

impl Tally {
    fn add(&mut self, agent: &str, case: &Case, episode: &Episode) {
        let verdict = episode.verdict();
        let passes = usize::from(verdict["pass"] == true);
        let [passed, all] = self.counts.entry((agent.to_owned(), case.set.clone())).or_default();
        (*passed, *all) = (*passed + passes, *all + 1);
        let is_first = if passes == 1 { *passed == 1 } else { *all - *passed == 1 };
        self.samples[passes].extend(is_first.then(|| format!("{agent}: {verdict}\n{}", transcript(episode))));
    }

    /// Prints the counts, and holds each agent's to a test. The samples show the episodes that go the other way.
    fn assert(&self, should_pass: bool, holds: impl Fn([usize; 2]) -> bool) {
        let mut totals: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
        for ((agent, set), [passed, all]) in &self.counts {
            println!("{agent}, {set}: {passed} of {all} pass");
            let total = totals.entry(agent).or_default();
            *total = [total[0] + passed, total[1] + all];
        }
        let samples = self.samples[usize::from(!should_pass)].join("\n");
        assert!(!totals.is_empty() && totals.values().copied().all(holds), "{totals:?}\n{samples}");
    }

    fn assert_all_pass(&self) {
        self.assert(true, |[passed, all]| passed == all);
    }
}

fn transcript(episode: &Episode) -> String {
    let line = episode.line(1);
    let messages = line["messages"].as_array().unwrap().iter();
    let said = messages.filter(|one| (one["role"] == "user" || one["role"] == "assistant") && one["content"] != "");
    said.fold(line["id"].to_string(), |all, one| format!("{all}\n  {}: {}", one["role"], one["content"]))
}
