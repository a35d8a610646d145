//! Others' file layouts, and their rules for scoring.

pub mod bfcl;
pub mod t1;
