//! Runs the built binary as a user would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};

pub const DOMAINS: [&str; 6] = ["travel", "finance", "legal", "medical", "manufacturing", "defense"];

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.out, self.err);
        self
    }

    /// The message of a run that was refused as bad input.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!(self.status, 2, "{}{}", self.out, self.err);
        self.err
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }
}

/// A folder that is removed when the test ends. Commands run inside it.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn lines(&self, name: &str) -> Vec<Json> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn write_lines(&self, name: &str, lines: &[Json]) {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    /// Writes a replies file for `data/test.jsonl`. `reply` gets each turn's record and number.
    pub fn write_replies(&self, name: &str, reply: impl Fn(&Json, usize) -> Json) {
        let mut lines = Vec::new();
        for dialogue in self.lines("data/test.jsonl") {
            for (turn, number) in dialogue["turns"].as_array().unwrap().iter().zip(1..) {
                lines.push(json!({"id": dialogue["id"], "turn": number, "reply": reply(turn, number)}));
            }
        }
        self.write_lines(name, &lines);
    }

    /// Every file under a folder, with a digest of its bytes.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, u64> {
        let (mut files, mut paths) = (BTreeMap::new(), vec![self.path(folder)]);
        while let Some(path) = paths.pop() {
            match std::fs::read_dir(&path) {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let digest = xxhash_rust::xxh3::xxh3_64(&std::fs::read(&path).unwrap());
                    files.insert(path.strip_prefix(self.path(folder)).unwrap().to_owned(), digest);
                }
            }
        }
        files
    }

    /// The arguments are split at spaces. `@repo` and `@reference` stand for those folders.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_turnsmith"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace().map(|argument| {
            argument
                .replace("@repo", env!("CARGO_MANIFEST_DIR"))
                .replace("@reference", &std::env::var(REFERENCE).unwrap_or_default())
        }));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.command(arguments))
    }

    /// Neither the command nor a worker can have more than 1 GB.
    pub fn run_capped(&self, arguments: &str) -> Ran {
        let mut command = self.command(arguments);
        #[cfg(target_os = "linux")]
        // SAFETY: `setrlimit` may be called between fork and exec.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || cap(libc::RLIMIT_DATA as _, 1 << 30))
        };
        Ran::of(command)
    }
}

#[cfg(unix)]
pub fn cap(resource: libc::c_int, bytes: libc::rlim_t) -> std::io::Result<()> {
    // SAFETY: the pointer is to a live `rlimit`.
    let status = unsafe { libc::setrlimit(resource as _, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

pub fn each_turn(dialogues: &[Json]) -> impl Iterator<Item = &Json> {
    dialogues.iter().flat_map(|dialogue| dialogue["turns"].as_array().unwrap())
}

const REFERENCE: &str = "TURNSMITH_REFERENCE";

/// A file among the benchmarks' own data, which is not ours to ship. Tests that call this are marked
/// `#[ignore = "needs TURNSMITH_REFERENCE"]`, so that a run without the data shows them as skipped.
pub fn reference(path: &str) -> PathBuf {
    Path::new(&std::env::var(REFERENCE).expect("set TURNSMITH_REFERENCE to the reference data")).join(path)
}

#[test]
fn an_unknown_command_is_bad_usage() {
    assert!(Scratch::new().run("frobnicate").refused().contains("unrecognized subcommand"));
}
