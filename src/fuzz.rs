//! Fuzz targets for the readers of untrusted text. `scripts/fuzz` runs them, and the tests run their seeds and
//! findings, which lie in `tests/fixtures/fuzz/<target>/`. Any input may be refused; none may panic.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveDateTime};

use crate::base::error::Result;
use crate::base::value::Value;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::{PACK_FILE, Pack};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::Split;
use crate::engine::session::{Executor, Plan};
use crate::engine::world::{DATABASE, Domain, calculate};
use crate::eval::chat::{Reply, extract_code};
use crate::eval::episode::EpisodeFile;
use crate::eval::judge::t1::{Calls, code_blocks};
use crate::eval::metrics::Replies;
use crate::import;
use crate::interop::authoring::{Paired, lint, workbook};
use crate::interop::bfcl::decode::decode;
use crate::reading::facts::Expected;
use crate::reading::passage::Passage;
use crate::reading::{Prose, dates};
use crate::sandbox::Code;

type Target = fn(&str) -> Result<()>;

const TARGETS: [(&str, Target); 10] = [
    ("replies", replies),
    ("plans", plans),
    ("packs", packs),
    ("catalogs", catalogs),
    ("dates", date_phrases),
    ("prose", prose),
    ("databases", databases),
    ("evidence", evidence),
    ("sheets", sheets),
    ("chats", chats),
];

/// Where an input is two files, the line before the second.
const WORDS_FOLLOW: &str = "\n# en.toml\n";
const NOTES_FOLLOW: &str = "\n# notes.toml\n";
const COLUMNS_FOLLOW: &str = "\n# columns.toml\n";

#[cfg(all(feature = "fuzz", not(test)))]
libfuzzer_sys::fuzz_target!(|text: &str| {
    static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
        let name = std::env::var("TURNSMITH_FUZZ").expect("scripts/fuzz names the target");
        TARGETS.iter().find(|(known, _)| *known == name).expect("a known target").1
    });
    _ = CHOSEN(text);
});

fn saved(text: &str) -> Result<tempfile::NamedTempFile> {
    saved_as("", text)
}

fn saved_as(ending: &str, text: &str) -> Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::with_suffix(ending)?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}

/// The text as a model's words, as a line's `reply`, and as a replies file.
fn replies(text: &str) -> Result<()> {
    _ = extract_code(text, |name| name.starts_with("search_"));
    _ = Calls::in_code(&Code::parse(code_blocks(text)));
    _ = decode(text);
    if let Ok(Ok(reply)) = Reply::parse(text) {
        reply.print();
    }
    Replies::open(saved(text)?.path())?.of_dialogue("a", 3).map(drop)
}

fn plans(code: &str) -> Result<()> {
    static TRAVEL: LazyLock<Domain> =
        LazyLock::new(|| Domain::new(Pack::open("travel").expect("built in"), 0, &[]).expect("built in"));
    let mut session = Executor::new(&TRAVEL);
    session.begin_dialogue(NaiveDateTime::default());
    if let Ok(Some(plan)) = Plan::parse(code, &session) {
        plan.print();
        _ = plan.run(&mut session);
    }
    Ok(())
}

fn packs(text: &str) -> Result<()> {
    let (pack, words) = text.split_once(WORDS_FOLLOW).unwrap_or((text, ""));
    let files = [("en.toml", words), (PACK_FILE, pack)].map(|(name, text)| (name.into(), Vec::from(text).into()));
    let domain = Domain::new(Pack::from_files("fuzz".into(), files.into())?, 0, &[])?;
    let (settings, weights, holdouts) = (&Settings::default(), &Weights::default(), Holdouts::default());
    let request = Request { locale: "en", mixes: &[], settings, weights, holdouts };
    Generator::new(&domain, &request)?.worker().dialogue(Split::Train, text.len() as u64).map(drop)
}

fn catalogs(text: &str) -> Result<()> {
    imported(text, &[], tempfile::tempdir()?.path())
}

fn imported(catalog: &str, calls: &[PathBuf], out: &Path) -> Result<()> {
    let catalog = saved(catalog)?;
    let catalogs = &[catalog.path().into()];
    import::Import { catalogs, calls, locale: None, model: None, name: "fuzz", out, force: false }.run().map(drop)
}

/// Recorded calls and notes, for a fixed catalog.
fn evidence(text: &str) -> Result<()> {
    let (calls, notes) = text.split_once(NOTES_FOLLOW).unwrap_or((text, ""));
    let (calls, out) = (saved_as(".jsonl", calls)?, tempfile::tempdir()?);
    std::fs::write(out.path().join("notes.toml"), notes)?;
    imported(include_str!("../examples/bike_shop.json"), &[calls.path().into()], out.path())
}

fn databases(text: &str) -> Result<()> {
    let pack = Pack::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/packs/tracker"))?;
    Domain::new(pack, 0, &[(DATABASE.into(), saved_as(".json", text)?.path().into())]).map(drop)
}

/// A team's own sheet, and its mapping.
fn sheets(text: &str) -> Result<()> {
    let (sheet, columns) = text.split_once(COLUMNS_FOLLOW).unwrap_or((text, ""));
    let (sheet, columns) = (saved_as(".csv", sheet)?, saved(columns)?);
    workbook::proposal(sheet.path(), "ko");
    lint::review(&Paired::open_with(sheet.path(), Some(columns.path()), "ko")?).map(drop)
}

/// The text as a file of episodes, and as a chat dataset.
fn chats(text: &str) -> Result<()> {
    let file = saved(text)?;
    _ = EpisodeFile::open(file.path(), 1).and_then(|episodes| episodes.read("a", 1));
    lint::review_chat(file.path(), |_| Ok(()))
}

/// The text as what an assistant says, and as a sum to work out.
fn prose(text: &str) -> Result<()> {
    calculate(text, Some(2));
    let prose = Prose::new(text, NaiveDate::default());
    _ = (prose.questions(), prose.asks_to_go_ahead(), prose.declines(), prose.denies(), prose.claims());
    for value in [Value::Int(2), Value::Bool(false), Value::Text("Mina Park".into())] {
        prose.tells(&Expected::plain(value));
    }
    prose.trace(&[], true).invented();
    Ok(())
}

fn date_phrases(text: &str) -> Result<()> {
    let year = [2026, 2028, 1, 9999][text.len() % 4];
    let (today, mut end) = (NaiveDate::from_ymd_opt(year, 12, 31).unwrap_or_default(), 0);
    for phrase in dates::find(text, today) {
        assert!(phrase.span.start >= end && text.get(phrase.span.clone()).is_some(), "spans are ordered parts");
        end = phrase.span.end;
    }
    let passage = Passage::new(text, today);
    passage.atoms.iter().for_each(|atom| _ = passage.clause(&atom.span));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{Dice, Draw};

    fn kept(target: &str) -> impl Iterator<Item = (String, String)> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(target);
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap())
            .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read_to_string(entry.path()).unwrap()))
    }

    #[test]
    fn a_kept_input_is_refused_only_if_its_name_says_so() {
        for (target, run) in TARGETS {
            for (name, text) in kept(target) {
                let result = run(&text);
                assert_eq!(result.is_err(), name.starts_with("refused"), "{target}/{name}: {result:?}");
            }
        }
    }

    #[test]
    fn date_phrases_are_ordered_parts_of_any_text() {
        let pieces = "in |last |Q|the |March |최근 |지난 |월|일| 뒤|년|부터| days| ago| to |오후 |시|만|억|원|내일|한 \
                      |7|31|2026|99999999999999999999|-|/|.|~|É| |:|,|'|\"|“|”";
        let (pieces, mut dice) = (pieces.split('|').collect::<Vec<_>>(), Dice(1));
        for _ in 0..1000 {
            let text: String = (0..dice.below(14)).map(|_| *dice.pick(&pieces).unwrap()).collect();
            date_phrases(&text).unwrap();
        }
    }
}
