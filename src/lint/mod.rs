//! Finds the faults of a pack or of a dataset.

pub mod dataset;
pub mod pack;
