//! How much of a result a model is shown. The assistant names no other row.

use crate::engine::pack::Pack;
use crate::engine::world::ToolResult;

/// A list of no more rows than this is shown whole, and read out whole.
pub const ROWS_IN_VIEW: usize = 5;
/// How many rows of a longer list are read out.
pub const FIRST_ROWS: usize = 3;
/// A row with more columns than this is wide.
const NARROW: usize = 12;

impl Pack {
    /// Whether a list of so many rows is shown, and read out, only in part.
    pub fn is_long_list(&self, rows: usize) -> bool {
        rows > self.style.longest_whole_list.unwrap_or(ROWS_IN_VIEW)
    }
}

impl ToolResult {
    pub fn is_wide(&self, pack: &Pack) -> bool {
        self.width(pack) > NARROW
    }

    /// A long list of wide rows shows only those that are read out.
    pub fn rows_in_view(&self, pack: &Pack) -> usize {
        match self.rows.len() {
            count if !pack.is_long_list(count) => count,
            _ if self.is_wide(pack) => FIRST_ROWS,
            _ => ROWS_IN_VIEW,
        }
    }
}
