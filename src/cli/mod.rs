//! The command line. Each command is one file: arguments in, library call, print.

mod audit;
mod check;
mod compare;
mod completions;
mod convert;
mod domain;
mod exec;
mod export;
mod export_paired;
mod export_training;
mod generate;
mod import;
mod inputs;
mod prompt_flags;
mod review;
mod run;
mod sandbox_worker;
mod scored;
mod serve;
mod show;
mod template;
mod transcript;
mod world;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use console::style;

use crate::base::error::Result;

/// Generates multi-turn tool-use dialogues with known right answers, and scores models on them.
#[derive(Parser)]
#[command(name = "turnsmith", version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// Each command's variant, and the module with its `Arguments` and its `run`.
macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident: $module:ident,)*) => {
        #[derive(Subcommand)]
        enum Command { $($(#[$attribute])* $variant(Box<$module::Arguments>),)* }

        impl Command {
            fn run(self) -> Result<Status> {
                match self { $(Self::$variant(arguments) => $module::run(*arguments),)* }
            }
        }
    };
}

commands! {
    Generate: generate,
    Show: show,
    Run: run,
    Serve: serve,
    Check: check,
    Compare: compare,
    Exec: exec,
    Audit: audit,
    Export: export,
    Import: import,
    Domain: domain,
    Template: template,
    Review: review,
    Convert: convert,
    Completions: completions,
    #[command(name = crate::sandbox::WORKER_SUBCOMMAND, hide = true)]
    SandboxWorker: sandbox_worker,
}

/// How a command that ran to its end came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    FoundFaults = 1,
}

/// Runs the `turnsmith` command line, program name first, and returns its exit status: 0 when done, 1 when it found
/// faults, 2 for bad usage or input.
pub fn run_command(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    crate::base::interrupt::take_over_signals();
    match arguments.command.run() {
        Ok(status) => status as u8,
        Err(error) if error.is_closed_pipe() => 0,
        Err(error) => {
            eprintln!("{} {error}", style("error:").for_stderr().red().bold());
            2
        }
    }
}
