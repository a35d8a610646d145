//! Fuzz targets for the readers of untrusted text. `scripts/fuzz` runs them, and the tests run their seeds and
//! findings, which lie in `tests/fixtures/fuzz/<target>/`. Any input may be refused; none may panic.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveDateTime};
use serde_json::{Value as Json, json};

use crate::api::{Dataset, Dialogue, Episode, Episodes};
use crate::base::error::Result;
use crate::base::value::Value;
use crate::client::response;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::{PACK_FILE, Pack};
use crate::engine::recipe::{Holdouts, Settings, Weights};
use crate::engine::record::Split;
use crate::engine::session::{Executor, Plan};
use crate::engine::world::{DATABASE, Domain, calculate};
use crate::eval::chat::{Aliases, Dialect, Reply, extract_code, refuse_markup, spoken_text};
use crate::eval::episode::EpisodeFile;
use crate::eval::judge::t1::{Calls, code_blocks};
use crate::eval::metrics::Replies;
use crate::import;
use crate::interop::authoring::{Paired, lint, workbook};
use crate::interop::bfcl::decode::decode_raw;
use crate::interop::training::{Ingredient, Tokens};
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
const WORDS_FOLLOW: [(&str, &str); 2] = [("en", "\n# en.toml\n"), ("ko", "\n# ko.toml\n")];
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

/// The text as a server's body, as a model's words or notes, as a line's `reply`, and as a replies file.
fn replies(text: &str) -> Result<()> {
    _ = [200, 400].map(|status| response::read(status, text, Some("sk-1")));
    response::retry_delay(text);
    import::sections_in(text);
    let is_tool = |name: &str| name.starts_with("search_");
    _ = (extract_code(text, is_tool), refuse_markup(text, &is_tool), decode_raw(text, &is_tool));
    _ = Calls::in_code(&Code::parse(code_blocks(text)));
    for json in [text, &json!({"role": "assistant", "content": text}).to_string()] {
        let Ok(Ok(reply)) = Reply::parse(json) else { continue };
        reply.print();
        if let Reply::Steps(steps) = &reply {
            _ = spoken_text(steps, is_tool);
        }
    }
    Replies::open(saved(text)?.path())?.of_dialogue("a", 3).map(drop)
}

/// The text as code to run, and as code whose tools go by other names.
fn plans(code: &str) -> Result<()> {
    static TRAVEL: LazyLock<(Domain, Aliases)> = LazyLock::new(|| {
        let mut domain = Domain::new(Pack::open("travel").expect("built in"), 0, &[]).expect("built in");
        domain.rename = 1.0;
        let first = frozen("travel").dialogues(Split::Test).next().and_then(Result::ok).expect("a dialogue");
        let aliases = Aliases::of(&domain, &serde_json::from_value(first.record()).expect("a record"));
        (domain, aliases)
    });
    let (domain, aliases) = &*TRAVEL;
    aliases.in_code(code);
    aliases.in_fault(code, Dialect::Code);
    let mut session = Executor::new(domain);
    session.begin_dialogue(NaiveDateTime::default());
    if let Ok(Some(plan)) = Plan::parse(code, &session) {
        plan.print();
        _ = plan.run(&mut session);
    }
    Ok(())
}

fn packs(text: &str) -> Result<()> {
    let parts = WORDS_FOLLOW.into_iter().find_map(|(locale, line)| Some((locale, text.split_once(line)?)));
    let (locale, (pack, words)) = parts.unwrap_or(("en", (text, "")));
    let words_file = format!("{locale}.toml");
    let files =
        [(words_file.as_str(), words), (PACK_FILE, pack)].map(|(name, text)| (name.into(), Vec::from(text).into()));
    let domain = Domain::new(Pack::from_files("fuzz".into(), files.into())?, 0, &[])?;
    let (settings, weights, holdouts) = (&Settings::default(), &Weights::default(), Holdouts::default());
    let request = Request { locale, mixes: &[], settings, weights, holdouts };
    Generator::new(&domain, &request)?.worker().dialogue(Split::Train, text.len() as u64).map(drop)
}

fn catalogs(text: &str) -> Result<()> {
    let is_korean = text.contains(|c| ('가'..='힣').contains(&c));
    imported(text, &[], is_korean.then_some("ko"), tempfile::tempdir()?.path())
}

fn imported(catalog: &str, calls: &[PathBuf], locale: Option<&str>, out: &Path) -> Result<()> {
    let catalog = saved(catalog)?;
    let catalogs = &[catalog.path().into()];
    import::Import { catalogs, calls, locale, model: None, name: "fuzz", out, force: false }.run().map(drop)
}

/// Recorded calls and notes, for a fixed catalog.
fn evidence(text: &str) -> Result<()> {
    let (calls, notes) = text.split_once(NOTES_FOLLOW).unwrap_or((text, ""));
    let (calls, out) = (saved_as(".jsonl", calls)?, tempfile::tempdir()?);
    std::fs::write(out.path().join("notes.toml"), notes)?;
    imported(include_str!("../examples/bike_shop.json"), &[calls.path().into()], None, out.path())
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

/// The text as a blend's part, as a chat template, as episodes, and as a chat dataset.
fn chats(text: &str) -> Result<()> {
    let tokenizer = r#"{"version": "1.0", "truncation": null, "padding": null, "added_tokens": [], "normalizer": null,
        "pre_tokenizer": null, "post_processor": null, "decoder": null,
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}}"#;
    let (file, model) = (saved(text)?, tempfile::tempdir()?);
    std::fs::write(model.path().join("tokenizer.json"), tokenizer)?;
    _ = Ingredient::parse(text.as_ref());
    _ = Tokens::open(model.path(), Some(file.path()), Dialect::Calls);
    if let Ok(line) = serde_json::from_str(text) {
        MOMENTS.with(|all| _ = all[0].episodes.judge(&all[0].dialogue, &line));
    }
    _ = EpisodeFile::open(file.path(), 1).and_then(|episodes| episodes.read("a", 1));
    lint::review_chat(file.path(), |_| Ok(()))
}

fn frozen(domain: &str) -> Dataset {
    let folder = format!("{}/tests/fixtures/format-2/{domain}/data", env!("CARGO_MANIFEST_DIR"));
    Dataset::open(folder).expect("a fixture")
}

/// An episode that the gold plays, just before its agent speaks.
struct Moment {
    episodes: Rc<Episodes>,
    dialogue: Dialogue,
    episode: Episode,
}

thread_local! {
    static MOMENTS: Vec<Moment> = [("travel", "en"), ("retail", "en"), ("finance", "ko")]
        .into_iter()
        .flat_map(|(domain, locale)| moments(&frozen(domain), locale).expect("the gold plays"))
        .collect();
}

fn moments(dataset: &Dataset, locale: &str) -> Result<Vec<Moment>> {
    let (episodes, mut all) = (Rc::new(Episodes::new(&dataset.domain()?, locale)?), Vec::new());
    for dialogue in dataset.dialogues(Split::Test) {
        let dialogue = dialogue?;
        let mut episode = episodes.start(&dialogue)?;
        let mut gold = episode.fork();
        gold.play_gold()?;
        let line = gold.line(1);
        for message in line["messages"].as_array().into_iter().flatten().filter(|one| one["role"] == "assistant") {
            let call = &message["tool_calls"][0]["function"];
            if let Some((name, arguments)) = call["name"].as_str().zip(call["arguments"].as_str()) {
                episode.call(name, &serde_json::from_str(arguments)?)?;
            } else {
                all.push(Moment { episodes: episodes.clone(), dialogue: dialogue.clone(), episode: episode.fork() });
                episode.say(message["content"].as_str().unwrap_or_default())?;
            }
        }
    }
    Ok(all)
}

/// The text as an agent's turn at a moment that its length picks. A line of the form `tool {…}` is a call too.
fn agent_turn(text: &str) -> Result<()> {
    let mut episode = MOMENTS.with(|all| all[text.len() % all.len()].episode.fork());
    for (tool, arguments) in text.lines().filter_map(|line| line.split_once(' ')) {
        if let Ok(arguments @ Json::Object(_)) = serde_json::from_str(arguments) {
            episode.call(tool, &arguments)?;
        }
    }
    episode.say(text)?;
    episode.verdict();
    Ok(())
}

/// The text as what an assistant says, alone and to a live user, and as a sum to work out.
fn prose(text: &str) -> Result<()> {
    calculate(text, Some(2));
    let prose = Prose::new(text, NaiveDate::default());
    _ = (prose.questions(), prose.asks_to_go_ahead(), prose.declines(), prose.denies(), prose.claims());
    for value in [Value::Int(2), Value::Bool(false), Value::Text("Mina Park".into())] {
        prose.tells(&Expected::plain(value));
    }
    prose.trace(&[], true).invented();
    agent_turn(text)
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
