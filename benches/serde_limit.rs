//! The limit for generating and checking: serde_json merely writing, and reading, finished records.
//!
//! Takes a JSON Lines file, and prints the seconds for each as JSON.

use std::hint::black_box;
use std::time::Instant;

use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        return Err("give a JSON Lines file: cargo bench --bench serde_limit -- FILE".into());
    };
    let (mut reading, mut writing, mut bytes) = (0.0, 0.0, Vec::new());
    for line in std::fs::read_to_string(path)?.lines() {
        let start = Instant::now();
        let record: Value = serde_json::from_str(line)?;
        reading += start.elapsed().as_secs_f64();
        bytes.clear();
        let start = Instant::now();
        serde_json::to_writer(black_box(&mut bytes), &record)?;
        writing += start.elapsed().as_secs_f64();
    }
    println!("{}", json!({"reading": reading, "writing": writing}));
    Ok(())
}
