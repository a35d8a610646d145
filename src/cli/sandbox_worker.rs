//! The process that a sandbox starts. No user runs it.

use super::Status;
use crate::base::error::Result;

pub fn run() -> Result<Status> {
    match crate::sandbox::serve()? {}
}
