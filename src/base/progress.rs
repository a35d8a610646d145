//! The progress bar of long work. It is drawn on standard error, and only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that counts dialogues, and goes away when it is dropped.
pub fn bar(doing: &str, dialogues: Option<u64>) -> ProgressBar {
    let (bar, template) = match dialogues {
        Some(all) => (ProgressBar::new(all), "{prefix} {wide_bar} {human_pos}/{human_len} dialogues, {eta} left"),
        None => (ProgressBar::no_length(), "{prefix} {spinner} {human_pos} dialogues"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style).with_prefix(doing.to_owned()).with_finish(ProgressFinish::AndClear)
}
