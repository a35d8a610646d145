//! Finds the rules of a pack that nothing would ever say, as when a name is misspelled.

use std::collections::BTreeSet;

use regex::Regex;

use super::lexicon::{grammar_files, grammar_rules};
use crate::base::error::Error;
use crate::engine::pack::Locale;

/// The rules that the writer looks for although a grammar may lack them.
const OPTIONAL: [&str; 13] = [
    "list.clause_endings",
    "list.days",
    "list.myriads",
    "list.ordinal_endings",
    "list.own_records",
    "list.people",
    "list.relatives",
    "list.second_person",
    "list.shared_opening",
    "list.short_months",
    "phrase.criterion",
    "phrase.rows",
    "user.search_of",
];

/// A grammar that cannot be read gives none: the generator reports that.
pub fn idle_rules(locale: &Locale) -> Vec<Error> {
    let Ok(files) = grammar_files(locale) else { return Vec::new() };
    let rules = files.iter().flat_map(grammar_rules).flatten();
    let mut known: BTreeSet<String> = rules.map(|rule| rule.name).collect();
    let with_preposition = known.iter().filter(|name| name.starts_with("date.") || name.starts_with("period."));
    known.extend(with_preposition.map(|name| name.replacen('.', "_on.", 1)).collect::<Vec<_>>());
    known.extend(OPTIONAL.map(String::from));
    let expression = Regex::new(r"(?s)\{[{%](.*?)[}%]\}").expect("a fixed pattern");
    let expressions = files.iter().chain([&locale.file]).flat_map(|file| expression.find_iter(&file.text));
    let used: BTreeSet<&str> = expressions
        .flat_map(|found| found.as_str().split(|c: char| !c.is_alphanumeric() && !"_.-$".contains(c)))
        .collect();
    let idle = locale.words.rule.keys().filter(|name| !known.contains(*name) && !used.contains(name.as_str()));
    let warn = |name: &String| {
        let error = Error::new(format!("`{name}` is no rule of the locale, and no phrase uses it"));
        let nearest = known.iter().min_by_key(|other| strsim::damerau_levenshtein(name, other));
        let error = match nearest.filter(|other| strsim::damerau_levenshtein(name, other) <= name.len().div_ceil(4)) {
            Some(nearest) => error.cure(format!("did you mean `{nearest}`?")),
            None => error.cure(format!("use it as `{{{{ {name} }}}}`, or remove it")),
        };
        error.at(locale.file.locate(&["rule", name]))
    };
    idle.map(warn).collect()
}
