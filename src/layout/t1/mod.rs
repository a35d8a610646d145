//! T1 (Chakraborty et al., 2025): its files, and its paper's metrics as its evaluator computes them.

mod bleu;
mod calls;
mod chains;
mod files;
mod metrics;

pub use calls::{Calls, code_blocks};
pub use chains::same_cache;
pub use metrics::{Metrics, Observed};
