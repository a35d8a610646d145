//! Other programs' files: training rows, T1, BFCL, and scenarios that people write.

pub mod authoring;
pub mod bfcl;
pub mod t1;
pub mod training;
