//! The progress bar of long work. It is drawn on standard error, and only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that counts dialogues, and goes away when it is dropped.
pub fn bar(doing: &str, dialogues: Option<u64>) -> ProgressBar {
    counting(doing, dialogues, "dialogues")
}

/// A bar that counts something else. `what` follows the count, and `{msg}` in it stands for the bar's message.
pub fn counting(doing: &str, all: Option<u64>, what: &str) -> ProgressBar {
    let (bar, template) = match all {
        Some(all) => (ProgressBar::new(all), ["{wide_bar} {human_pos}/{human_len} ", what, ", {eta} left"].concat()),
        None => (ProgressBar::no_length(), ["{spinner} {human_pos} ", what].concat()),
    };
    let style = ProgressStyle::with_template(&format!("{doing} {template}")).expect("the template is valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
