//! Verdicts as JUnit XML, which CI servers show as tests.

use std::io::Write;

use crate::base::fault::Fault;

/// How much of an explanation is kept, in characters.
const LONGEST: usize = 2_000;

#[derive(Default)]
pub(super) struct Suite {
    cases: String,
    tests: u64,
    failures: u64,
}

impl Suite {
    pub fn add(&mut self, id: &str, trial: &str, fault: Option<&Fault>) {
        self.tests += 1;
        self.cases += &format!(r#"    <testcase classname="episodes" name="{} {trial}""#, escaped(id));
        let Some(Fault { reason, message }) = fault else { return self.cases.push_str("/>\n") };
        let message = escaped(message);
        self.failures += 1;
        self.cases += &format!(r#"><failure type="{reason}" message="{reason}: {message}">{message}</failure>"#);
        self.cases += "</testcase>\n";
    }

    pub fn write(&self, out: &mut impl Write) -> std::io::Result<()> {
        let counts = format!(r#"tests="{}" failures="{}" errors="0""#, self.tests, self.failures);
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, "<testsuites {counts}>\n  <testsuite name=\"turnsmith\" {counts} skipped=\"0\">")?;
        writeln!(out, "{}  </testsuite>\n</testsuites>", self.cases)
    }
}

/// Explanations quote the agent. XML 1.0 has no way to write most control characters.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars().take(LONGEST) {
        match c {
            '&' | '<' | '>' | '"' | '\n' | '\t' => out += &format!("&#{};", u32::from(c)),
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => out.push('\u{fffd}'),
            _ => out.push(c),
        }
    }
    out
}
