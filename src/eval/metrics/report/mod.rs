//! One HTML file that needs nothing else. The figures and failed turns go in as JSON, and the page's script puts them
//! on the screen as text nodes only, so nothing that a model wrote is ever parsed as markup.

use std::io::Write;

use serde_json::{Value as Json, json};
use strum::VariantArray;

use super::summary::{advice, measured};
use super::tally::Slice;
use super::{Culprit, Facet, Sample, Scores};
use crate::base::error::Result;

/// Writes the report of the run `replies` on `dataset`, both given by name.
pub fn write(scores: &Scores, sample: &Sample, [dataset, replies]: [&str; 2], out: &mut impl Write) -> Result<()> {
    let slice = |slice: &Slice| json!({"facet": slice.facet.name(), "name": slice.name, "rate": slice.outcome});
    let figures = measured(scores)
        .into_iter()
        .map(|(name, rate, meaning)| json!({"meaning": meaning, "name": name, "rate": rate}));
    let reasons =
        scores.reasons.iter().map(|c| json!({"name": c.reason, "count": c.count, "advice": advice(scores, c.reason)}));
    let culprits = scores.culprits.iter().map(|(culprit, count)| match culprit {
        Culprit::Parameter(name) => json!({"parameter": name, "count": count}),
        Culprit::Rule(name) => json!({"rule": name, "count": count}),
        Culprit::Tools { expected, got } => json!({"expected": expected, "got": got, "count": count}),
    });
    let data = json!({
        "dataset": dataset,
        "replies": replies,
        "version": env!("CARGO_PKG_VERSION"),
        "dialogues": scores.dialogues,
        "unit": scores.unit(),
        "turns": scores.turns,
        "trials": scores.trials,
        "doubtful": scores.doubtful(),
        "figures": Json::from_iter(figures),
        "reasons": Json::from_iter(reasons),
        "culprits": Json::from_iter(culprits),
        "facets": Facet::VARIANTS.iter().map(|facet| facet.name()).collect::<Vec<_>>(),
        "slices": Json::from_iter(scores.slices.iter().map(slice)),
        "weaknesses": Json::from_iter(scores.weaknesses.iter().map(|w| json!({"slice": slice(&w.slice), "reason": w.reason}))),
        "extra": scores.extra,
        "kinds": sample.counts(),
        "failures": sample.failures(),
    });
    // `<` occurs only inside JSON strings, and without it nothing can close the element that holds them.
    let data = data.to_string().replace('<', "\\u003c");
    let script = concat!(include_str!("difference.js"), include_str!("page.js"));
    Ok(write!(out, include_str!("page.html"), style = include_str!("page.css"), data = data, script = script)?)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::eval::metrics::Driver;
    use crate::eval::metrics::mock::{Mock, lines, replies};
    use crate::eval::metrics::sample::SHOWN_LIMIT;

    const MARKUP: &str = r#"</script><!--<img src=x onerror="document.title='ran'"><b>bold</b>"#;

    /// Every revision is wrong, and so are the request of the first dialogue and the chat of the last.
    fn page(dialogues: usize, threads: usize) -> String {
        let lines = lines(dialogues, 1, |dialogue, turn, _, line| match turn {
            1 if dialogue == 0 => line["reply"] = MARKUP.into(),
            2 => line["reply"] = "Of course. <CODE>find(day=3)</CODE>".into(),
            3 if dialogue == dialogues - 1 => line["reply"] = "find(day=1)".into(),
            _ => {}
        });
        let (mut sample, mut page) = (Sample::default(), Vec::new());
        let scores = Driver { threads }.score(&Mock(dialogues), &replies(lines).unwrap(), None, Some(&mut sample));
        write(&scores.unwrap(), &sample, ["mock", MARKUP], &mut page).unwrap();
        String::from_utf8(page).unwrap()
    }

    /// Runs the body of a function in the loaded page, and gives what it returns.
    fn in_browser(page: &str, body: &str) -> Json {
        let folder = tempfile::tempdir().unwrap();
        let probe = format!(
            "<script>const all = (query) => [...document.querySelectorAll(query)];
             const texts = (query) => all(query).map((node) => node.textContent);
             const pick = (id, value) => {{ const field = document.getElementById(id); field.value = value;
               field.dispatchEvent(new Event('input')); return [texts('#matches')[0], all('.failure').length]; }};
             document.body.textContent = '@@' + encodeURIComponent(JSON.stringify((() => {{ {body} }})())) + '@@';</script>"
        );
        std::fs::write(folder.path().join("report.html"), format!("{page}{probe}")).unwrap();
        let mut chromium = Command::new("chromium");
        chromium.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
            "--dump-dom",
        ]);
        chromium.args(["--disable-background-networking", "--disable-component-update"]);
        // SAFETY: the call has no arguments and cannot fail.
        #[cfg(unix)]
        if unsafe { libc::geteuid() } == 0 {
            chromium.arg("--no-sandbox");
        }
        chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        let output = chromium.arg(folder.path().join("report.html")).output().expect("chromium is on PATH");
        let dom = String::from_utf8_lossy(&output.stdout);
        let result = dom.split_once("<body>@@").and_then(|(_, rest)| rest.split_once("@@"));
        let (encoded, _) = result.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        let mut parts = encoded.split('%');
        let mut bytes = parts.next().unwrap().as_bytes().to_vec();
        for part in parts {
            bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
            bytes.extend(part[2..].bytes());
        }
        serde_json::from_slice(&bytes).unwrap()
    }

    #[test]
    fn a_large_report_is_bounded_keeps_rare_failures_and_is_the_same_at_any_thread_count() {
        let page = page(SHOWN_LIMIT + 500, 1);
        assert_eq!(page.matches(r#""explanation":"#).count(), SHOWN_LIMIT);
        assert!(page.contains(&format!(r#""id":"d{}","turn":3"#, SHOWN_LIMIT + 499)));
        assert!(page == self::page(SHOWN_LIMIT + 500, 5));
        assert!(!page.contains("<img"));
    }

    #[test]
    #[ignore = "needs chromium"]
    fn a_browser_draws_filters_and_pages_100_000_turns_and_shows_replies_as_text() {
        let seen = in_browser(
            &page(33_334, 2),
            r#"const seen = {
                 outcome: texts('.figure .value')[0], charts: texts('#breakdowns h3'), foreign: all('img, b').length,
                 title: document.title.startsWith('turnsmith'), reply: texts('.failure .reply pre')[0],
                 small: all('*').length < 3000, fetched: performance.getEntriesByType('resource').length };
               seen.revise = pick('move', 'revise');
               seen.marks = [texts('.gold mark')[0], texts('.reply mark')[0], texts('.failure .message p')[0]];
               document.getElementById('more').click();
               seen.more = all('.failure').length;
               seen.none = pick('reason', 'stray_call');
               seen.stray = pick('move', '');
               const marked = (a, b) => difference(a, b).map((side) => side.filter((part) => part.marked).map((part) => part.text));
               seen.swapped = marked('a = f(x="A", y="B", z=[1, 2])\nsave_to_cache(key="k", value=a)',
                                     "b = f(z=[1,2], y='A', x='B')\nsave_to_cache(key='q', value=b)");
               return seen;"#,
        );
        let expected = json!({
            "outcome": "66.7%", "charts": ["By mix", "By move", "By turn", "Wrong parameters"], "foreign": 0,
            "title": true, "reply": MARKUP, "small": true, "fetched": 0,
            "revise": ["2,998 of 33,334 are in this file; --details lists them all", 20],
            "marks": ["day=2", "day=3", "Please revise."], "more": 40,
            "none": ["No failed turns", 0], "stray": ["1 failed turn", 1],
            "swapped": [[r#"x="A""#, r#"y="B""#], ["y='A'", "x='B'"]],
        });
        assert_eq!(seen, expected);
    }
}
