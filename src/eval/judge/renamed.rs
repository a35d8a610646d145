//! Verdicts on replies that use a dialogue's own names for tools and parameters.

use crate::base::error::Result;
use crate::eval::chat::{Aliases, Dialect, Reply};
use crate::eval::metrics::Verdict;

/// `judge` gets the reply in the pack's names, and its explanation is put back into the reply's.
pub fn judged_as_named(
    aliases: &Aliases,
    reply: &Reply,
    judge: impl FnOnce(&Reply) -> Result<Verdict>,
) -> Result<Verdict> {
    let mut verdict = judge(&aliases.in_reply(reply))?;
    if let Some(fault) = verdict.fault.as_mut().filter(|_| !aliases.is_empty()) {
        let dialect = if matches!(reply, Reply::Text(_)) { Dialect::Code } else { Dialect::Calls };
        fault.message = aliases.in_fault(&fault.message, dialect);
    }
    Ok(verdict)
}
