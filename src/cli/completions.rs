use std::io::Write;

use clap::CommandFactory;

use super::Status;
use crate::base::error::Result;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnsmith completions bash > ~/.local/share/bash-completion/completions/turnsmith")]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut source = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "turnsmith", &mut source);
    std::io::stdout().write_all(&source)?;
    Ok(Status::Done)
}
