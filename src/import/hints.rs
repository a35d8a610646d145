//! Enums, examples, defaults, ranges and date formats that only a description gives.

use serde_json::{Value as Json, json};

use super::english;
use super::lexicon::LEXICON;
use super::shape::{Shape, Ty};
use super::values::IN_ADDRESS;

/// Fills in what the schema leaves unsaid, throughout an input or an output.
pub fn apply(shape: &mut Shape) {
    let text = shape.description.replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    shape.members.iter_mut().for_each(|member| apply(&mut member.shape));
    let is_address =
        shape.members.iter().any(|member| pattern!("city|street|postal|zip").is_match(&member.name.to_lowercase()));
    for member in shape.members.iter_mut().filter(|member| is_address && member.shape.format.is_empty()) {
        if pattern!(r"\b(state|province|region|country)( code)?$").is_match(&english::label(&member.name)) {
            member.shape.format = IN_ADDRESS.into();
        }
    }
    if shape.is_map() {
        return apply(shape.element_mut());
    }
    if shape.ty == Ty::List
        && let Some(item) = &mut shape.item
    {
        // BFCL puts an item's enum on the list.
        item.values.append(&mut shape.values);
        item.evidence = item.evidence.take().or(shape.evidence.take());
        item.examples.extend(shape.examples.drain(..).flat_map(|list| list.as_array().cloned().unwrap_or(vec![list])));
        if item.description.is_empty() && item.is_scalar() {
            item.description.clone_from(&shape.description);
        }
        return apply(item);
    }
    if shape.ty == Ty::Any {
        shape.ty = Ty::Text;
    }
    if text.is_empty() || !shape.is_scalar() {
        return;
    }
    let ty = shape.ty;
    let typed = |items: Vec<String>| items.iter().filter_map(|item| typed(item, ty)).collect::<Vec<_>>();
    let explained = pattern!(r#"['"`]([^'"`\s]{1,20})['"`] (?:for|means|=) (\w+)"#).captures_iter(&text);
    let (codes, meanings): (Vec<String>, Vec<String>) =
        explained.map(|found| (found[1].into(), found[2].into())).unzip();
    if shape.values.is_empty() && ty != Ty::Boolean {
        if codes.len() > 1 && typed(codes.clone()).len() == codes.len() {
            shape.values = typed(codes);
            let distinct = meanings.iter().collect::<std::collections::BTreeSet<_>>().len() == meanings.len();
            shape.meanings = if distinct { meanings } else { Vec::new() };
        } else {
            shape.values = Some(typed(choices(&text))).filter(|values| values.len() > 1).unwrap_or_default();
        }
    }
    if shape.meanings.is_empty() {
        shape.meanings = self::meanings(&text, &shape.values).unwrap_or_default();
    }
    let given = pattern!(r"(?i)(?:\be\.g\.?|\bexamples?:|\bfor example|\bsuch as)[,:]?\s*(.+?)(?:\)|\.\s|\.$|\n|$)");
    shape.examples.extend(given.captures(&text).map(|found| typed(items(&found[1]))).unwrap_or_default());
    shape.default = shape.default.take().or_else(|| default(&text, ty));
    if matches!(ty, Ty::Integer | Ty::Number) {
        let range = pattern!(
            r"(?i)(?:from|between|range(?: of)?:?|\()\s*(-?\d+(?:\.\d+)?)\s*(?:to|and|-|–)\s*(-?\d+(?:\.\d+)?)"
        );
        let most = pattern!(r"(?i)\b(?:max(?:imum)?(?: is| of|:)?|up to|at most) (\d+)\b");
        let number = |pattern: &regex::Regex, group: usize| pattern.captures(&text)?[group].parse::<f64>().ok();
        shape.minimum = shape.minimum.or_else(|| number(range, 1));
        shape.maximum = shape.maximum.or_else(|| number(range, 2)).or_else(|| number(most, 1));
    }
}

/// What each value of an enum stands for, where the description explains them all: "ND: next day. 2D: two days."
fn meanings(text: &str, values: &[Json]) -> Option<Vec<String>> {
    let meaning = |value: &Json| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_alone = |(at, _): &(usize, &str)| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        let explained = pattern!(
            r#"^['"`*]*(?:\s*[:=→]\s*|\s+[-–]\s+|\s*\(|\s+(?:means|for|is)\s+)['"]?([\p{L}\d][^.;,:\n()'"=]*)"#
        );
        let found = text
            .match_indices(&value)
            .filter(is_alone)
            .find_map(|(at, _)| explained.captures(&text[at + value.len()..]));
        let meaning = found.map(|found| found[1].trim().to_owned()).or(LEXICON
            .labels
            .placeholder
            .matches(&value)
            .then(String::new))?;
        // A word needs no other words.
        let is_word = pattern!("^[a-z]{4,}$|^[a-z]+[aeiou][a-z]*( |_)[a-z]+$").is_match(&value);
        (!is_word).then(|| if pattern!(r"^\p{Lu}\p{Ll}").is_match(&meaning) { meaning.to_lowercase() } else { meaning })
    };
    values.iter().take(50).map(meaning).collect()
}

fn typed(text: &str, ty: Ty) -> Option<Json> {
    match ty {
        Ty::Text => Some(json!(text)),
        Ty::Integer => text.parse::<i64>().ok().map(Json::from),
        Ty::Number => text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Json::from),
        Ty::Boolean => text.to_lowercase().parse::<bool>().ok().map(Json::from),
        _ => None,
    }
}

/// The quoted parts of a list in prose, or else its single words.
fn items(list: &str) -> Vec<String> {
    let quoted = pattern!(r#"(?:^|[\s,\[(/])(?:'([^']+)'|"([^"]+)"|`([^`]+)`)"#).captures_iter(list);
    let quoted: Vec<String> =
        quoted.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().into())).collect();
    if !quoted.is_empty() {
        return quoted;
    }
    let parts = pattern!(r",\s*(?:or |and )?|\s+or\s+|\s*\|\s*").split(list.trim_matches(['[', ']', '(', ' ']));
    let parts: Vec<&str> = parts.map(str::trim).filter(|part| !["", "etc", "..."].contains(part)).collect();
    let is_name = |part: &&str| !part.contains(' ') || part.split(' ').all(|word| word.starts_with(char::is_uppercase));
    if parts.iter().all(is_name) { parts.into_iter().map(str::to_owned).collect() } else { Vec::new() }
}

fn choices(text: &str) -> Vec<String> {
    let listed = pattern!(
        r"(?i)(?:\[enum\]|\benum|\bone of(?: the following)?|\b(?:allowed|valid|possible|supported|accepted) (?:values|options)|\boptions|\bchoices|\beither)(?: are| include)?:?\s+(.+?)(?:\)|\.\s|\.$|\n|$)"
    );
    let slashed = pattern!(r"\(([A-Za-z][a-z]+(?:/[A-Za-z][a-z]+)+)\)");
    let is_path = pattern!(r"(?i)format|form\b|path").is_match(text);
    let slashed =
        slashed.captures(text).filter(|_| !is_path).map(|found| found[1].split('/').map(str::to_owned).collect());
    listed.captures(text).map(|found| items(&found[1])).filter(|items| items.len() > 1).or(slashed).unwrap_or_default()
}

/// A bare word counts only where the clause ends with it: "defaults to the current folder" names no value.
fn default(text: &str, ty: Ty) -> Option<Json> {
    let stated = pattern!(
        r#"(?i)\bdefault(?:s to|:| is| value is)\s+(?:['"`]([^'"`]+)['"`]|([\w./-]*\w)\s*(?:[,;)=]|\.\s|\.?$))|\b(\w+) \(default\)"#
    );
    let value = stated.captures(text)?.iter().skip(1).flatten().next()?.as_str();
    typed(value, ty).filter(|_| !["none", "null", "empty"].contains(&value.to_lowercase().as_str()))
}

/// A date format that the description spells out, for `strftime`, and whether it has a time of day.
pub fn date_format(description: &str) -> Option<(String, bool)> {
    let spelled = pattern!(r"(?i)\b((?:yyyy|mm|dd)[-/.]?(?:mm|dd)[-/.]?(?:yyyy|dd))(?:([T ])hh:mm(:ss)?(Z)?)?");
    let found = spelled.captures(description)?;
    let date = found[1].to_uppercase().replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d");
    let part = |group: usize, text: &'static str| found.get(group).map_or("", |_| text);
    let time = found.get(2).map(|between| format!("{}%H:%M{}{}", between.as_str(), part(3, ":%S"), part(4, "Z")));
    let whole = ["%Y", "%m", "%d"].iter().all(|part| date.contains(part));
    whole.then(|| (date + time.as_deref().unwrap_or_default(), time.is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hinted(ty: &str, description: &str) -> Shape {
        let mut shape = Shape::of_input(&json!({"type": ty, "description": description}));
        apply(&mut shape);
        shape
    }

    #[test]
    fn an_enum_is_found_in_prose() {
        assert_eq!(hinted("string", "Side (Buy/Sell).").values, ["Buy", "Sell"]);
        assert_eq!(hinted("string", r#"State. [Enum]: ["In use", "Free"]"#).values, ["In use", "Free"]);
        assert_eq!(hinted("string", "Must be one of: low, high or urgent.").values, ["low", "high", "urgent"]);
        assert_eq!(hinted("string", "Unit ('k' for kilos, 'p' for pounds).").meanings, ["kilos", "pounds"]);
        assert!(hinted("string", "One of the user's folders, or a new one.").values.is_empty());
    }

    #[test]
    fn a_default_is_a_value_and_not_a_phrase() {
        assert_eq!(hinted("integer", "How many (default: 10, 0 = all)").default, Some(json!(10)));
        assert_eq!(hinted("string", "Defaults to INBOX.").default, Some(json!("INBOX")));
        assert_eq!(hinted("string", "Defaults to the current folder.").default, None);
        assert_eq!(hinted("boolean", "true = hide, false (default) = show").default, Some(json!(false)));
        assert_eq!(hinted("string", "Defaults to None.").default, None);
    }

    #[test]
    fn ranges_and_date_formats_are_read() {
        let level = hinted("integer", "Level, from 1 to 5.");
        assert_eq!((level.minimum, level.maximum), (Some(1.0), Some(5.0)));
        assert_eq!(date_format("As MM/DD/YYYY"), Some(("%m/%d/%Y".into(), false)));
        assert_eq!(date_format("'YYYY-MM-DD HH:MM:SS'"), Some(("%Y-%m-%d %H:%M:%S".into(), true)));
    }
}
