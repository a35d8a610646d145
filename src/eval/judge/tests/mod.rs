//! Who checks the checker: replies whose verdict is known by construction, to generated turns of every pack.
//!
//! `TURNSMITH_TURNS=10000 cargo test --lib judge::tests -- --nocapture` takes more turns of each pack, and prints
//! what was tried.

mod conduct;
mod known_faults;
mod lazy;
mod mutants;
mod rewrites;
mod script;
mod values;
mod words;

use std::collections::BTreeMap;
use std::sync::Mutex;

use self::script::{Dialect, Script};
use super::Judge;
use super::attempt::Attempt;
use super::case::Case;
use crate::base::fault::Reason;
use crate::engine::dataset::{Dataset, Job};
use crate::engine::generate::Generator;
use crate::engine::pack::Pack;
use crate::engine::recipe::Recipe;
use crate::engine::record::{Dialogue, Split};
use crate::engine::session::Plan;
use crate::engine::world::Domain;
use crate::eval::chat::Reply;
use crate::eval::metrics::Verdict;
use crate::sandbox::{Code, Sandbox};

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/packs/library");

fn setting(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |number| number.parse().unwrap())
}

/// How often each kind of reply was tried, and where a verdict was not the one due.
#[derive(Default)]
struct Ledger {
    tried: BTreeMap<String, usize>,
    surprises: BTreeMap<String, Vec<String>>,
}

impl Ledger {
    fn note(&mut self, kind: &str, case: &Case, reply: &Reply, verdict: &Verdict, as_due: bool) {
        *self.tried.entry(kind.into()).or_default() += 1;
        if !as_due {
            let (id, number, turn) = (&case.dialogue.id, case.gold.earlier.len() + 1, case.turn());
            let (user, gold, reply, fault) = (&turn.user, &turn.plan, reply.print(), &verdict.fault);
            let surprise = format!("{id}, turn {number}: {user}\n-- gold\n{gold}\n-- reply\n{reply}\n-- got {fault:?}");
            self.surprises.entry(format!("{kind}, {}", case.dialogue.domain)).or_default().push(surprise);
        }
    }

    /// The reply must fail for one of `reasons`, or pass if there are none.
    fn expect(&mut self, kind: &str, case: &mut Case, reply: &Reply, reasons: &[Reason]) {
        let verdict = case.verdict(reply).unwrap();
        let as_due = verdict.reason().map_or(reasons.is_empty(), |reason| reasons.contains(&reason));
        self.note(kind, case, reply, &verdict, as_due);
    }

    fn expect_in_both(&mut self, kind: &str, case: &mut Case, script: &Script, reasons: &[Reason]) {
        for dialect in Dialect::BOTH {
            if let Some(reply) = script.reply(dialect, case) {
                self.expect(kind, case, &reply, reasons);
            }
        }
    }

    /// Each of `kinds` must have been tried, or a test that no turn suits would pass for nothing.
    fn close(self, kinds: &[&str]) {
        println!("{} replies: {:?}", self.tried.values().sum::<usize>(), self.tried);
        let first = |(kind, all): (&String, &Vec<String>)| format!("== {kind}: {} such as\n{}\n", all.len(), all[0]);
        assert!(self.surprises.is_empty(), "{}", self.surprises.iter().map(first).collect::<String>());
        assert_eq!(kinds.iter().find(|kind| !self.tried.contains_key(**kind)), None, "no turn suits it");
    }
}

/// The dialogues of one pack in one locale. All the tests share them, so each is generated once.
struct Corpus {
    domain: &'static Domain,
    generator: Generator<'static>,
    /// A judge gets only what a file can hold.
    lines: Mutex<Vec<String>>,
}

impl Corpus {
    fn of(domain: &str, locale: &str) -> &'static Self {
        static ALL: Mutex<BTreeMap<[String; 2], &'static Corpus>> = Mutex::new(BTreeMap::new());
        ALL.lock().unwrap().entry([domain.into(), locale.into()]).or_insert_with(|| {
            let mut recipe = Recipe::default();
            recipe.locale = Some(locale.into());
            (recipe.domain, recipe.seed) = (domain.into(), setting("TURNSMITH_SEED", 3) as u64);
            let job: &Job = Box::leak(Box::new(Job::new(recipe).unwrap()));
            let generator = job.generator().unwrap();
            Box::leak(Box::new(Self { domain: &job.domain, generator, lines: Mutex::default() }))
        })
    }

    /// The fewest of its first dialogues that have so many turns.
    fn dialogues(&self, wanted: usize) -> Vec<Dialogue> {
        let (mut lines, mut worker) = (self.lines.lock().unwrap(), self.generator.worker());
        let (mut dialogues, mut turns) = (Vec::<Dialogue>::new(), 0);
        while turns < wanted {
            let index = dialogues.len();
            if index == lines.len() {
                lines.push(serde_json::to_string(&worker.dialogue(Split::Train, index as _).unwrap()).unwrap());
            }
            dialogues.push(serde_json::from_str(&lines[index]).unwrap());
            turns += dialogues[index].turns.len();
        }
        dialogues
    }
}

/// Hands over `usual` turns or more of each built-in pack and of the library, the same ones on every run.
fn each_case(usual: usize, take: impl FnMut(&mut Case)) {
    each_case_in("en", usual, take);
}

/// The library has only English words. Retail gives a third as many turns, since they are slow to make.
fn each_case_in(locale: &str, usual: usize, mut take: impl FnMut(&mut Case)) {
    for domain in Pack::built_in_names().into_iter().chain((locale == "en").then(|| LIBRARY.into())) {
        let corpus = Corpus::of(&domain, locale);
        let mut judge = Judge::new(corpus.domain, Sandbox::default());
        let usual = if domain == "retail" { usual / 3 } else { usual };
        for dialogue in corpus.dialogues(setting("TURNSMITH_TURNS", usual)) {
            let judged = judge.each_turn(&dialogue, |case| {
                take(case);
                Ok(())
            });
            judged.unwrap();
        }
    }
}

/// Hands over the turns of format 1, whose gold does things that today's seldom does.
fn each_stored_case(mut take: impl FnMut(&mut Case)) {
    for domain in ["defense", "legal", "medical", "travel"] {
        let folder = format!("{}/tests/fixtures/format-1/{domain}/data", env!("CARGO_MANIFEST_DIR"));
        let dataset = Dataset::open(folder.as_ref()).unwrap();
        let domain = dataset.domain().unwrap();
        let mut judge = Judge::new(&domain, Sandbox::default());
        for line in dataset.lines(Split::Test) {
            let judged = judge.each_turn(&line.unwrap().dialogue().unwrap(), |case| {
                take(case);
                Ok(())
            });
            judged.unwrap();
        }
    }
}

fn code(text: &str) -> Reply {
    Reply::Text(format!("<CODE>\n{text}\n</CODE>"))
}

#[test]
fn the_gold_passes_in_both_dialects_and_leaves_the_golds_cache() {
    let mut ledger = Ledger::default();
    each_case(1000, |case| {
        let native = Script::gold(case).reply(Dialect::Calls, case).unwrap();
        for (kind, reply) in [("code", code(&case.turn().plan)), ("calls", native)] {
            let verdict = case.verdict(&reply).unwrap();
            let reuses =
                verdict.reuse != Some(false) || kind == "calls" && !case.executor.world.pack.style.has_cache_tools;
            ledger.note(kind, case, &reply, &verdict, verdict.passed() && verdict.cache_match == Some(true) && reuses);
        }
    });
    ledger.close(&["code", "calls"]);
}

#[test]
fn the_sandbox_and_the_in_process_path_agree_on_every_gold_and_mutant() {
    let mut ledger = Ledger::default();
    each_case(120, |case| {
        let mutants = mutants::of(case).into_iter().map(|mutant| (mutant.kind, mutant.script.code(case)));
        // An errand's gold is Python that only the sandbox runs.
        let gold = (!script::is_errand(case)).then(|| ("gold", case.turn().plan.clone()));
        for (kind, text) in mutants.chain(gold).collect::<Vec<_>>() {
            let reply = code(&text);
            let [direct, sandboxed] = [("", true), ("\nfor _ in []: pass", false)].map(|(tail, is_straight)| {
                let text = format!("{text}{tail}");
                assert_eq!(Plan::parse(&text, case.executor).unwrap().is_some(), is_straight, "{text}");
                let attempt = case.attempt(|executor, sandbox| Attempt::run_code(Code::parse(text), executor, sandbox));
                let attempt = attempt.unwrap();
                (case.verdict_on(&attempt, &reply), attempt.effects.cache.record(&case.executor.world))
            });
            ledger.note(kind, case, &reply, &sandboxed.0, direct == sandboxed);
        }
    });
    ledger.close(&["gold", "off by one", "stale entry", "write made twice"]);
}
