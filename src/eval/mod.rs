//! Puts turns to a model, and judges what comes back.

pub mod chat;
pub mod episode;
pub mod judge;
pub mod metrics;
pub mod run;
