//! Runs the built binary as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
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
    pub fn json(&self) -> serde_json::Value {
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
    pub fn lines(&self, name: &str) -> Vec<serde_json::Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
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
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
    }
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
