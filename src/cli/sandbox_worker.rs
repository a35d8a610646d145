//! The process that a sandbox starts. No user runs it.

use super::Status;
use crate::base::error::Result;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<Status> {
    match crate::sandbox::serve()? {}
}
