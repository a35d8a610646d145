//! Which of some records a text names, and in which order.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Prose;
use super::facts::holds;
use crate::base::value::Value;

/// A record that a text may name.
#[derive(Debug, Clone, Default)]
pub struct Candidate {
    /// Its key and its label, in each spoken form.
    pub names: Vec<Value>,
    /// Its other cells. They tell namesakes apart, and name it where a sentence gives no name: "the 9:20 flight".
    pub marks: Vec<Value>,
}

/// A place that states a value of some candidates.
struct Hit {
    span: Range<usize>,
    owners: Vec<usize>,
    is_name: bool,
}

impl Prose<'_> {
    /// The places among `candidates` of those that it names, each once, in the text's order. Words that fit several,
    /// such as a name that two share, name none.
    pub fn names(&self, candidates: &[Candidate]) -> Vec<usize> {
        let (hits, mut named) = (self.hits(candidates), Vec::new());
        for sentence in hits.chunk_by(|a, b| self.sentence_at(&a.span) == self.sentence_at(&b.span)) {
            let names = || sentence.iter().filter(|hit| hit.is_name);
            // "Laurel Inn is $144" is not about the other hotel at that price.
            let is_about = |at: &usize| names().next().is_none() || names().any(|hit| hit.owners.contains(at));
            let sole = sentence.iter().filter(|hit| hit.owners.len() == 1).map(|hit| hit.owners[0]);
            let mut found: Vec<usize> = sole.filter(is_about).collect();
            if found.is_empty() {
                found.extend(sentence[0].owners.iter().filter(|at| sentence.iter().all(|hit| hit.owners.contains(at))));
                found.truncate(usize::from(found.len() == 1));
            }
            for at in found {
                if !named.contains(&at) {
                    named.push(at);
                }
            }
        }
        named
    }

    /// In order, without those that are denied or are part of a longer one.
    fn hits(&self, candidates: &[Candidate]) -> Vec<Hit> {
        let mut hits = BTreeMap::new();
        for (at, Candidate { names, marks }) in candidates.iter().enumerate() {
            for (value, is_name) in names.iter().map(|name| (name, true)).chain(marks.iter().map(|mark| (mark, false)))
            {
                for span in self.places(value).into_iter().filter(|span| !self.is_denied(span)) {
                    let hit = hits.entry((span.start, span.end)).or_insert(Hit { span, owners: Vec::new(), is_name });
                    hit.is_name |= is_name;
                    if !hit.owners.contains(&at) {
                        hit.owners.push(at);
                    }
                }
            }
        }
        let spans: Vec<Range<usize>> = hits.values().map(|hit| hit.span.clone()).collect();
        hits.into_values().filter(|hit| !spans.iter().any(|span| *span != hit.span && holds(span, &hit.span))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;
    use super::*;

    #[test]
    fn records_are_named_by_key_label_or_what_tells_them_apart() {
        let hotel = |id: &str, name: &str, area: &str, price: i64| Candidate {
            names: vec![id.into(), name.into()],
            marks: vec![area.into(), Value::Int(price)],
        };
        let hotels = [
            hotel("HT-101", "Laurel Inn", "Midtown", 89),
            hotel("HT-102", "Laurel Inn", "Harbor", 144),
            hotel("HT-103", "Laurel Inn Suites", "Harbor", 210),
            hotel("HT-104", "한빛 호텔", "Midtown", 144),
        ];
        for (text, named) in [
            ("1. **Laurel Inn Suites**\n2. ht-101\n3. 한빛호텔은 $144", &[2, 0, 3][..]),
            ("The Laurel Inn at the harbor. Or the one for $89.", &[1, 0]),
            ("Laurel Inn Suites is $89, and HT-103 has a pool.", &[2]),
            ("HT-104, not HT-101.", &[3]),
            ("The Laurel Inn, then.", &[]),
        ] {
            assert_eq!(read(text).names(&hotels), named, "{text}");
        }
    }
}
