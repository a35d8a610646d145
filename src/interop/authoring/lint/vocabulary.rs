//! The words by which a user may mean a parameter or one of its values, as far as its description tells.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::words::{Cue, glosses};
use crate::interop::authoring::{plain, types};
use crate::reading::dates::is_hangul;
use crate::reading::passage::find_word;
use crate::reading::vocabulary::in_words;

/// The schema of what a list holds, or of the value itself.
pub fn element(schema: &Json) -> &Json {
    schema.get("items").unwrap_or(schema)
}

pub fn is_of_type(schema: &Json, names: &[&str]) -> bool {
    types(element(schema)).iter().any(|name| names.contains(name))
}

pub fn meaning(schema: &Json) -> String {
    plain(&schema["description"]).to_ascii_lowercase()
}

/// A parameter's or a field's name as the dictionary has it: `is_vegan` and `vegan_only` are `vegan`.
pub fn bare_name(name: &str) -> String {
    Cue::Affix.pattern().replace_all(&in_words(name), "").trim().replace(' ', "_")
}

/// The words that carry a text's sense, without their endings.
pub fn keywords(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphabetic()) {
        let stem = Cue::Ending.pattern().replace(word, "");
        let stem = if stem.chars().count() < 2 { word } else { &stem };
        let is_long = stem.chars().count() >= if stem.starts_with(is_hangul) { 2 } else { 3 };
        if is_long && !Cue::Filler.is_in(stem) && !Cue::Filler.is_in(word) && words.iter().all(|known| known != stem) {
            words.push(stem.to_owned());
        }
    }
    words
}

/// A text's words, without their particles.
pub fn stems(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let end = |word: &str| Cue::Particle.pattern().find(word).map(|found| found.start()).filter(|end| *end > 3);
    words.map(|word| &word[..end(word).unwrap_or(word.len())]).collect()
}

/// What a tool does, which a Korean description names last: the 보류 of 출하를 보류한다.
pub fn deed(description: &str) -> Option<String> {
    keywords(description.split('.').next()?).pop().filter(|word| word.starts_with(is_hangul))
}

/// The word for a value in a description that lists one for each, in order: 매수/매도.
fn listed_form(member: &str, schema: &Json) -> Option<String> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        let list = r"WORD(?:(?: ?[/·|] ?| 또는 )WORD)+|[(:] ?WORD(?:, ?WORD)+";
        Regex::new(&list.replace("WORD", "[가-힣]+(?: 중| 완료)?")).expect("a fixed pattern")
    });
    let (all, meaning): (Vec<&str>, _) = (members(schema).collect(), meaning(schema).replace(", 또는", ","));
    LIST.find_iter(&meaning).find_map(|list| {
        let list = list.as_str().replace(" 또는 ", "/");
        let words: Vec<&str> = list.split(['/', '·', '|', ',']).map(|it| it.trim_matches([' ', '(', ':'])).collect();
        // The dictionary may show that the order is another.
        let is_misplaced = |(word, own): (&&str, &&str)| {
            let means = |member: &str| glosses(&member.to_ascii_lowercase()).any(|gloss| gloss == *word);
            !means(own) && all.iter().any(|other| means(other))
        };
        let is_sound = words.len() == all.len() && !words.iter().zip(&all).any(is_misplaced);
        let at = all.iter().position(|other| *other == member).filter(|_| is_sound && member.is_ascii())?;
        Some(words[at].to_owned())
    })
}

/// The values that a parameter may take, if they are listed and are text.
pub fn members(schema: &Json) -> impl Iterator<Item = &str> {
    element(schema)["enum"].as_array().or(schema["enum"].as_array()).into_iter().flatten().filter_map(Json::as_str)
}

/// A listed value as it is written, and then the words that the description or the dictionary has for it.
pub fn spoken_forms(member: &str, schema: &Json) -> Vec<String> {
    static AFTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^['"`]?(?:\s*[(:=]|[은는]\s)\s*([^,;.()=:\n]+)"#).expect("a fixed pattern"));
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([가-힣]{2,}?)(?:\s*[(=]|[은는]\s|이?면\s)\s*['"`]?$"#).expect("a fixed pattern")
    });
    let (wire, meaning) = (member.to_ascii_lowercase(), meaning(schema));
    let mut forms = vec![wire.clone(), wire.replace('_', " ")];
    for span in find_word(&meaning, &wire) {
        let found = AFTER.captures(&meaning[span.end..]).or_else(|| BEFORE.captures(&meaning[..span.start]));
        let gloss = found.as_ref().map_or("", |found| &found[1]);
        forms.extend(gloss.split(['/', '·']).map(|form| form.trim().trim_end_matches('만').to_owned()));
    }
    if forms.iter().all(|form| form.is_ascii()) {
        forms.extend(listed_form(member, schema));
    }
    forms.retain(|form| form.chars().count() >= 2);
    forms.dedup();
    // The dictionary's words count unless the description gives the value another sense.
    if forms.iter().all(|form| form.is_ascii()) || glosses(&wire).any(|gloss| forms.iter().any(|form| form == gloss)) {
        let more: Vec<&str> = glosses(&wire).filter(|gloss| forms.iter().all(|form| form != gloss)).collect();
        forms.extend(more.into_iter().map(str::to_owned));
    }
    forms
}

/// The values that a description gives as examples.
pub fn examples(schema: &Json) -> Vec<String> {
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:예시?\s*[:)]|e\.g\.,?|such as)\s*([^).\n]+)").expect("a fixed pattern"));
    let meaning = meaning(schema);
    let listed = LIST.captures(&meaning).map_or(String::new(), |found| found[1].replace(" or ", ","));
    let items = listed.split(',').map(|item| item.trim_end_matches(" 등").trim_matches([' ', '\'', '"']).to_owned());
    items.filter(|item| item.chars().count() >= 2).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_description_gives_the_words_for_its_values() {
        for description in [
            "유형 (inbound: 수취, outbound: 지급)",
            "수취(inbound) 또는 지급(outbound)",
            "inbound(수취), outbound(지급)",
        ] {
            assert_eq!(spoken_forms("outbound", &json!({"description": description})), ["outbound", "지급"]);
        }
        assert_eq!(keywords("상세 로그를 포함할지 여부"), ["상세", "로그"]);
        assert_eq!(examples(&json!({"description": "진료과 (예: 내과, 정형외과 등)"})), ["내과", "정형외과"]);
    }
}
