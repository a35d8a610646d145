//! The `turnsmith` command.

use std::process::ExitCode;

// The Python module sets the same one.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(turnsmith::run_command(std::env::args_os()))
}
