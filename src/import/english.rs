//! Just enough English to read names and descriptions: words, number, and the forms of a verb.

use super::lexicon::LEXICON;

/// The words of a name, in lower case and with abbreviations written out.
pub fn words(name: &str) -> Vec<String> {
    let part = pattern!(r"\p{Lu}{2,}s\b|\p{Lu}?\p{Ll}+|\p{Lu}+|\p{N}+|\p{Lo}+");
    let spaced = pattern!(r"(\p{Lu}+)(\p{Lu}\p{Ll}{2})").replace_all(name, "$1 $2").replace('_', " ");
    let mut words: Vec<String> = Vec::new();
    for word in part.find_iter(&spaced).map(|found| found.as_str().to_lowercase()) {
        for word in LEXICON.abbreviations.get(&word).unwrap_or(&word).split(' ') {
            let joined = words.last().map(|last| format!("{last} {word}"));
            match joined.and_then(|joined| LEXICON.compounds.get(&joined)) {
                Some(compound) => {
                    words.pop();
                    words.extend(compound.iter().cloned());
                }
                None => words.push(word.to_owned()),
            }
        }
    }
    words
}

/// What people call a parameter or a column.
pub fn label(name: &str) -> String {
    let mut words = words(name);
    let ordinal =
        ["1", "2", "3", "4"].iter().position(|digit| words.len() > 1 && words.last().is_some_and(|last| last == digit));
    if let Some(ordinal) = ordinal.filter(|_| !name.ends_with(')')) {
        words.pop();
        words.insert(0, ["first", "second", "third", "fourth"][ordinal].to_owned());
    }
    let label = words.iter().map(|word| spelled(word)).collect::<Vec<_>>().join(" ").replace("user name", "username");
    if label.is_empty() { "value".to_owned() } else { label }
}

/// A word with the capitals that it always has.
pub fn spelled(word: &str) -> &str {
    LEXICON.capitals.iter().find(|known| known.eq_ignore_ascii_case(word)).map_or(word, String::as_str)
}

/// A label as a noun phrase: `to` is a recipient.
pub fn called(label: &str) -> &str {
    LEXICON.called.get(label).map_or(label, String::as_str)
}

pub fn is_adverb(word: &str) -> bool {
    word.ends_with("ly") && !pattern!("ply$|family|assembly|anomaly|daily|(hour|week|month|year)ly").is_match(word)
}

pub fn singular(noun: &str) -> String {
    let cut = |count: usize, end: &str| format!("{}{end}", &noun[..noun.len() - count]);
    let ends = |ends: &[&str]| ends.iter().any(|end| noun.ends_with(end));
    match LEXICON.plurals.iter().find(|(one, many)| *many == noun || *one == noun) {
        Some((one, _)) => one.clone(),
        None if noun.len() > 4 && ends(&["ies"]) => cut(3, "y"),
        None if ends(&["sses", "xes", "ches", "shes"]) => cut(2, ""),
        None if noun.len() > 2 && ends(&["s"]) && !ends(&["ss", "us", "is"]) => cut(1, ""),
        None => noun.to_owned(),
    }
}

pub fn plural(noun: &str) -> String {
    let (before, last) = noun.split_at(noun.rfind(' ').map_or(0, |space| space + 1));
    match LEXICON.plurals.get(last) {
        Some(many) => format!("{before}{many}"),
        None if pattern!("[^aeiou]y$").is_match(last) => format!("{}ies", &noun[..noun.len() - 1]),
        None if pattern!("(s|x|ch|sh)$").is_match(last) => format!("{noun}es"),
        None => format!("{noun}s"),
    }
}

pub fn is_plural(noun: &str) -> bool {
    singular(noun) != noun
}

/// The plain form of a known verb, given that or its third person.
pub fn verb(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let is_known = |form: &String| LEXICON.verbs.contains_key(form.strip_prefix("re-").unwrap_or(form));
    [word.clone(), singular(&word), word.strip_suffix('s').unwrap_or_default().to_owned()].into_iter().find(is_known)
}

fn with_ending(verb: &str, ending: &str) -> String {
    let doubles = pattern!("^(?:re|un|out|in|sub|com|per|o|ad)?[^aeiou]*[aeiou][bgmnprt]$").is_match(verb)
        && !["open", "order", "reopen", "offer"].contains(&verb);
    match verb.strip_suffix('e').filter(|stem| !stem.ends_with('e') || ending == "ed") {
        Some(stem) => format!("{stem}{ending}"),
        None if doubles => format!("{verb}{}{ending}", &verb[verb.len() - 1..]),
        None => format!("{verb}{ending}"),
    }
}

pub fn gerund(verb: &str) -> String {
    with_ending(verb, "ing")
}

pub fn participle(verb: &str) -> String {
    match LEXICON.participles.get(verb) {
        Some(irregular) => irregular.clone(),
        None if pattern!("[^aeiou]y$").is_match(verb) => format!("{}ied", &verb[..verb.len() - 1]),
        None => with_ending(verb, "ed"),
    }
}

/// A noun phrase with "a" or "an", going by its first letter.
pub fn with_article(noun: &str) -> String {
    format!(
        "{} {noun}",
        if pattern!("^(?:[aeio]|u[^sn]|un[^i]|[AEFHILMNORSX][A-Z])").is_match(noun) { "an" } else { "a" }
    )
}

/// A description's first sentence, without markup, asides in brackets, or anything that a template would read as its own.
pub fn first_sentence(description: &str) -> String {
    let text = pattern!(r"\[([^\]]*)\]\([^)]*\)").replace_all(description.trim(), "$1");
    let text = pattern!(r"\s*(?:\([^)]*\)|\[[^\]]*\]|\{[{%#].*?[}%#]\}|<[^>]*>)").replace_all(&text, "");
    let sentence = pattern!(r"[.!?](?:\s|$)|\n\s*\n|\n\s*[-*A-Z]").split(text.trim()).next().unwrap_or_default();
    plain(sentence)
}

/// A text without what a template would read as its own.
pub fn plain(text: &str) -> String {
    let plain = text.replace(['{', '}', '[', ']', '(', ')', '<', '>', '|', '@', '\\', '`', '*', '#', '"'], "");
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A user's words as the assistant repeats them: "the last message you sent".
pub fn said_back(text: &str) -> String {
    let text = pattern!(r"\bmy\b").replace_all(text, "your");
    pattern!(r"\bI( \w+(?:ed|ent|ade|ote)\b|'ve)").replace_all(&text, "you$1").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_any_style_give_the_same_words() {
        for name in ["getHTTPDirIds", "get_http_dir_ids", "get-http.dir/IDs"] {
            assert_eq!(words(name), ["get", "http", "directory", "ids"]);
        }
        assert_eq!(label("file_name2"), "second file name");
    }

    #[test]
    fn nouns_and_verbs_take_their_endings() {
        assert_eq!(["libraries", "status", "boxes", "aliases"].map(singular), ["library", "status", "box", "alias"]);
        assert_eq!(["show", "include", "skip", "open"].map(gerund), ["showing", "including", "skipping", "opening"]);
        assert_eq!(["copy", "send", "star", "close"].map(participle), ["copied", "sent", "starred", "closed"]);
        assert_eq!(["age", "unit", "ID"].map(with_article), ["an age", "a unit", "an ID"]);
    }
}
