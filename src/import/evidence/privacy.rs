//! What a pack may learn from recorded values. Only a word that sorts things, such as a status, passes as it is. Of an
//! id the form passes, of a number the order of magnitude, and of a name, an address, free text or a secret nothing.

use chrono::{NaiveDate, NaiveDateTime};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::seen::Seen;
use super::tally::Node;
use super::{Form, Witness};
use crate::import::english;
use crate::import::lexicon::LEXICON;
use crate::import::shape::{Shape, Ty};

/// How often a word must recur, at one place, to pass for one of a few that sort things.
const REPEATS: u32 = 3;
/// How many different ids must open with a word for it to be their prefix.
const SHARERS: usize = 3;
const FORMS: usize = 4;
const MOMENTS: [&str; 6] = [
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%.3fZ",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M",
];
const DAYS: [&str; 5] = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%d.%m.%Y"];

pub(super) enum Censor<'c> {
    /// A person wrote the values for the pack.
    Nobody,
    /// `public` has the catalog's own words, in lower case.
    Log { seen: &'c Seen, public: &'c FxHashSet<String> },
}

impl Censor<'_> {
    fn is_public(&self, word: &str) -> bool {
        let Self::Log { public, .. } = self else { return true };
        public.contains(&word.to_lowercase()) && !self.may_be_a_name(word)
    }

    fn may_be_a_name(&self, text: &str) -> bool {
        let Self::Log { seen, .. } = self else { return false };
        let mut words = text.split(|c: char| !c.is_alphabetic());
        seen.has_personal_word(text) || words.any(|word| LEXICON.privacy.given_names.has(&word.to_lowercase()))
    }

    /// An object may be keyed by its owners' names.
    pub fn may_name_a_field(&self, name: &str) -> bool {
        let is_plain =
            pattern!(r"^[\p{L}_$@][\p{L}\d_ ./-]{0,47}$").is_match(name) && !pattern!(r"\d{3}").is_match(name);
        let is_known = || english::words(name).iter().all(|word| LEXICON.privacy.identifying.matches(word));
        matches!(self, Self::Nobody) || is_plain && (!self.may_be_a_name(name) || is_known())
    }

    /// `labels` are those of what the value is a member of, and its own.
    pub fn describe(&self, node: &Node, shape: &mut Shape, [outer, label]: [&str; 2]) {
        let (rules, whole) = (&LEXICON.privacy, format!("{outer} {label}"));
        let is_trusted = matches!(self, Self::Nobody);
        if !shape.values.is_empty() || rules.secret.matches(&whole) && !is_trusted {
            return;
        }
        let is_private = !is_trusted && rules.personal.matches(&whole) && !node.is_id;
        if shape.ty != Ty::Text {
            let is_exact = !is_private && !node.is_id;
            let range = node
                .range
                .map(|range| if is_exact { rounded(range, node.has_fractions) } else { as_many_digits(range) });
            return self.witness(shape, |evidence| evidence.range = range);
        }
        let samples: Vec<&str> = node.samples.keys().map(|sample| sample.as_str()).collect();
        let all = |test: &dyn Fn(&str) -> bool| !samples.is_empty() && samples.iter().all(|sample| test(sample));
        let moment = MOMENTS.into_iter().find(|form| all(&|text| NaiveDateTime::parse_from_str(text, form).is_ok()));
        let zoned = all(&|text| chrono::DateTime::parse_from_rfc3339(text).is_ok()).then_some(MOMENTS[0]);
        let day = DAYS.into_iter().find(|form| all(&|text| NaiveDate::parse_from_str(text, form).is_ok()));
        if let Some(format) = moment.or(zoned).or(day) {
            return self.witness(shape, |evidence| evidence.date_format = Some((format.to_owned(), day.is_none())));
        }
        let formats = [
            ("email", pattern!(r"^[^@\s<]+@[^@\s]+\.\w+$")),
            ("uri", pattern!(r"^https?://")),
            ("ipv4", pattern!(r"^\d{1,3}(\.\d{1,3}){3}$")),
            ("phone", pattern!(r"^\+[\d ().-]{8,}$|^\(?\d{2,3}\)?[ .-]\d{3,4}[ .-]\d{4}$")),
        ];
        let format = formats.into_iter().find(|(_, pattern)| all(&|text| pattern.is_match(text))).map(|(name, _)| name);
        if let Some(format) = format.filter(|_| shape.format.is_empty() && !node.is_id) {
            shape.format = format.to_owned();
        }
        let passes =
            |(text, count): &(&crate::base::value::Text, &u32)| is_trusted || self.sorts_things(text, **count, label);
        let passed: Vec<_> = node.samples.iter().filter(passes).collect();
        // Where most values are private, the others are likely to be so too.
        let is_vocabulary = !node.overflows
            && passed.iter().map(|(_, count)| **count).sum::<u32>() * 3 >= node.samples.values().sum::<u32>() * 2;
        let is_prose = rules.prose.matches(label) && !is_trusted;
        let mut values: Vec<Json> = Vec::new();
        if (is_vocabulary || is_trusted) && !is_private && !is_prose && !node.is_id && (format.is_none() || is_trusted)
        {
            values.extend(passed.iter().map(|(text, _)| json!(text)));
        }
        let is_code = all(&|text| text.len() <= 64 && !text.contains(char::is_whitespace));
        let has_forms = values.is_empty() && is_code && !is_private && !is_prose && (format.is_none() || node.is_id);
        let forms = if has_forms { self.forms(&samples, &whole, node.is_id) } else { Vec::new() };
        self.witness(shape, |evidence| {
            (evidence.values, evidence.forms, evidence.width) = (values, forms, Some(node.width));
            evidence.withheld = samples.iter().map(|sample| json!(sample)).collect();
        });
    }

    fn witness(&self, shape: &mut Shape, tell: impl FnOnce(&mut super::Evidence)) {
        let evidence = shape.evidence_mut();
        evidence.is_example = matches!(self, Self::Nobody);
        evidence.witness = if evidence.is_example { Witness::Notes } else { Witness::Calls };
        tell(evidence);
    }

    /// Whether a text is one of a few short ones that recur, and could be nobody's name or number.
    fn sorts_things(&self, text: &str, count: u32, label: &str) -> bool {
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_random = |word: &&str| word.len() > 7 && word.contains(char::is_numeric) || word.len() > 20;
        let is_plain = (1..=4).contains(&words.len())
            && text.len() <= 40
            && !pattern!(r"@|://|\d{4}|\d\D+\d+\D+\d+\D+\d").is_match(text)
            && !words.iter().any(is_random);
        let is_named = LEXICON.privacy.category.matches(label);
        // A capital, or a script without any, may be all that shows a name.
        let may_be_proper = pattern!(r"\p{Lu}\p{Ll}|\p{Lo}").is_match(text) && !is_named;
        let needed = match (is_named, words.len()) {
            (true, 1) => 1,
            (true, _) => 2,
            (false, _) => REPEATS,
        };
        is_plain
            && (words.iter().all(|word| self.is_public(word))
                || count >= needed && !may_be_proper && !self.may_be_a_name(text))
    }

    /// The commonest forms among some values.
    fn forms(&self, samples: &[&str], label: &str, is_id: bool) -> Vec<Form> {
        let is_prefix = |word: &str| {
            let opens = |sample: &&&str| {
                let rest = sample.trim_start_matches(|c: char| !c.is_alphanumeric()).strip_prefix(word);
                rest.is_some_and(|rest| word.len() == 1 || !rest.starts_with(char::is_alphabetic))
            };
            let sharers = samples.iter().filter(opens).count();
            let is_initials = word.len() <= 4 && (word.len() < 3 || !word.contains(char::is_lowercase));
            (is_initials && sharers == samples.len() || word.len() > 1 && sharers >= SHARERS.max(samples.len() / 8))
                && !self.may_be_a_name(word)
        };
        let is_personal = label.split(' ').any(|word| LEXICON.labels.person.matches(word));
        let trusts_words = matches!(self, Self::Log { .. }) || !is_personal;
        let keeps = |word: &str| trusts_words && (self.is_public(word) && word.len() > 1 || is_prefix(word));
        let mut forms: IndexMap<Form, usize> = IndexMap::new();
        samples.iter().for_each(|sample| *forms.entry(Form::of(sample, is_personal, keeps)).or_default() += 1);
        forms.sort_by(|_, own, _, other| other.cmp(own));
        let commonest = forms.first().map_or(0, |(_, count)| *count);
        let is_usable = |(form, count): &(Form, usize)| {
            count * 5 >= commonest && (!form.is_only_words() || is_id && samples.iter().all(|sample| sample.len() > 11))
        };
        forms.into_iter().filter(is_usable).map(|(form, _)| form).take(FORMS).collect()
    }
}

/// A range a little wider than the one seen, with round ends, and a step that suits it.
fn rounded([low, high]: [f64; 2], has_fractions: bool) -> [f64; 3] {
    let unit = |number: f64| if number == 0.0 { 1.0 } else { 10f64.powf(number.abs().log10().floor()) };
    let ends = [(low / unit(low)).floor() * unit(low), (high / unit(high)).ceil() * unit(high)];
    // One value alone would be given away.
    let ends = if ends[0] == ends[1] && high.abs() > 20.0 { [ends[0] - unit(low), ends[1] + unit(high)] } else { ends };
    let step = if has_fractions { 0.01 } else { (unit(ends[1] - ends[0]) / 100.0).max(1.0) };
    [ends[0], ends[1], step]
}

fn as_many_digits([_, high]: [f64; 2]) -> [f64; 3] {
    let least = 10f64.powf(high.max(100.0).log10().floor().min(14.0));
    [least, least * 10.0 - 1.0, 1.0]
}
