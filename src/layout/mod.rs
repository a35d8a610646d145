//! Others' file layouts, and their rules for scoring.

pub mod bfcl;
pub mod paired;
pub mod t1;
