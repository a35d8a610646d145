//! Reads Korean descriptions, and words a pack in Korean. What has no Korean words is left unsaid, or needs a note.

use serde_json::json;

use super::document::Entry;
use super::kinds::Kinds;
use super::lexicon::{Deed, KOREAN, KOREAN_WORDS};
use super::parameters::Parameter;
use super::phrases::{self, slot};
use super::results::{Fact, Role};
use super::{Plan, Tool, english};

/// The most words in a request, and in what something is called.
const REQUEST_WORDS: usize = 7;
const LABEL_WORDS: usize = 3;

/// A description's first sentence: 빈 회의실을 찾습니다.
#[derive(Clone)]
pub struct Reading {
    /// All before the verb, and of that, the object without its particle.
    before: String,
    pub object: String,
    /// The noun of a 하다 verb.
    pub verb: String,
    pub deed: Deed,
}

pub fn is_korean(text: &str) -> bool {
    pattern!(r"\p{Hangul}").is_match(text)
}

pub fn read(description: &str) -> Option<Reading> {
    let sentence = english::first_sentence(description);
    let sentence = pattern!(r"(하는|하기 위한|할 때 (사용하는|쓰는)) (함수|도구|기능|API|툴)(입니다|이다)?$")
        .replace(&sentence, "합니다");
    let sentence = pattern!(r"(해|하여) ?(줍니다|준다|드립니다)$|(보여|알려) (줍|준)").replace(
        &sentence,
        |found: &regex::Captures| match found.get(3) {
            Some(stem) => format!("{}{}", stem.as_str(), &found[4]),
            None => "합니다".to_owned(),
        },
    );
    let (before, last) = sentence.rsplit_once(' ').filter(|_| is_korean(&sentence))?;
    let native =
        KOREAN_WORDS.native_verbs.iter().find(|(stem, _)| last.starts_with(*stem)).map(|(_, verb)| verb.as_str());
    let stem = pattern!("(합니다|한다|해요|하기|함|하세요|시킵니다)$").replace(last, "");
    let verb = native.unwrap_or(&stem);
    let deed = KOREAN_WORDS.verbs.get(verb).copied().or((stem != last && is_korean(&stem)).then_some(Deed::Act))?;
    // "이름으로 … 고객을": how it is done is said by giving the value.
    let before =
        pattern!(r"^.*(?:하여|해서|받아|따라|기준으로|[A-Z\p{Hangul}](?:으로|로)) (\S.*[을를])$").replace(before, "$1");
    let before =
        pattern!(r"^(?:특정|지정된|지정한|주어진|해당|사용자의|현재 사용자의) ").replace(&before, "").into_owned();
    let object = before
        .split(' ')
        .rev()
        .find(|word| word.ends_with(['을', '를']))
        .map(|word| &word[..word.len() - '을'.len_utf8()]);
    let words: Vec<&str> = before.split(' ').collect();
    let mut nouns = words
        .iter()
        .rev()
        .map(|word| word.trim_end_matches(['을', '를', '의']))
        .filter(|word| !KOREAN_WORDS.vague_nouns.has(word));
    let object = object
        .filter(|object| !KOREAN_WORDS.vague_nouns.has(object))
        .or_else(|| nouns.next())
        .unwrap_or_default()
        .to_owned();
    let before =
        if before.ends_with(['을', '를', '에', '게', '로', '서']) { before } else { format!("{before}을(를)") };
    (before.split(' ').count() < REQUEST_WORDS).then(|| Reading { before, object, verb: verb.to_owned(), deed })
}

/// Whether a description says to ask the user first.
pub fn confirms(description: &str) -> bool {
    pattern!("(확인|동의|승인)[을를]? ?(받|구|거친|거쳐|요청)|사용자에게 .{0,12}확인").is_match(description)
}

/// The noun phrase that a description is, or ends its first clause in.
fn described(description: &str) -> Option<String> {
    let sentence = english::first_sentence(description);
    let clause = sentence.split([',', ':', '-']).next().unwrap_or_default().trim().trim_end_matches("입니다");
    // "조회할 주문의 번호" is 주문의 번호.
    let words: Vec<&str> = clause.split(' ').collect();
    let start = words
        .iter()
        .rposition(|word| pattern!("^..+[할될]$|^[볼갈올]$|[낼울을를는]$").is_match(word))
        .map_or(0, |at| at + 1);
    let label = words[start..].join(" ").replace("의 ", " ");
    let is_noun = is_korean(&label) && words.len() - start <= LABEL_WORDS && !label.ends_with(['다', '요']);
    is_noun.then_some(label)
}

/// What people call a value: by a note, by its description, or by the words of its name.
pub fn label(english: &str, called: Option<&String>, description: &str) -> Option<String> {
    let whole = KOREAN_WORDS.nouns.get(&english.to_lowercase()).cloned();
    let by_word = || {
        english
            .split(' ')
            .map(|word| KOREAN_WORDS.nouns.get(&english::singular(&word.to_lowercase())).cloned())
            .collect::<Option<Vec<_>>>()
    };
    let own = is_korean(english).then(|| english.to_owned());
    called.cloned().or_else(|| described(description)).or(own).or(whole).or_else(|| Some(by_word()?.join(" ")))
}

pub fn label_of(parameter: &Parameter) -> Option<String> {
    let shape = &parameter.member.shape;
    label(&parameter.label, shape.single().evidence().called.as_ref(), &shape.description)
}

/// What people call a record, going by the description of its id, or of a tool that lists it.
pub fn noun(noun: &str, description: &str, tools: &[Tool]) -> String {
    let of_id = described(description)
        .map(|label| pattern!(r" ?(고유 )?(번호|ID|아이디|식별자|코드)$").replace(&label, "").into_owned());
    let mut own =
        tools.iter().filter(|tool| tool.purpose.noun() == noun).filter_map(|tool| tool.purpose.reading.as_ref());
    let of_tool =
        own.find(|reading| !reading.object.is_empty()).map(|reading| reading.object.trim_end_matches('들').to_owned());
    let found = of_id.filter(|called| is_korean(called)).or(of_tool).or_else(|| label(noun, None, ""));
    found.unwrap_or_else(|| KOREAN.phrases.one("result", &[]))
}

/// How users ask for a tool, if its description is Korean. A record that the user names stands in place of its noun.
pub fn request(Plan { tool, parameters, .. }: &Plan, kinds: &Kinds) -> Vec<String> {
    let fixed = match tool.purpose.deed {
        Deed::Login => Some("log_in"),
        Deed::Logout => Some("log_out"),
        _ => None,
    };
    let Some(Reading { before, verb, .. }) = tool.purpose.reading.as_ref().filter(|_| fixed.is_none()) else {
        return fixed.map(|key| KOREAN.phrases.say(key, &[])).unwrap_or_default();
    };
    let named = parameters.iter().filter(|known| known.is_spoken() && known.is_certain()).find_map(|known| {
        let called = regex::escape(&kinds.ids[known.key()?].called);
        let noun =
            regex::Regex::new(&format!(r"^(?:\S+ )*?{called}(?:(을\(를\)|[을를])|(의|에|에서|에게|))( |$)")).ok()?;
        let (found, slot) = (noun.captures(before)?, slot(known.name())?);
        let particle = found.get(2).map_or("을(를)", |particle| particle.as_str());
        Some((known.name(), format!("{slot}{particle} {} {verb}", &before[found[0].len()..]).replace("  ", " ")))
    });
    match named {
        Some((name, phrase)) => vec![phrase, format!("@!{name} {before} {verb}")],
        None => vec![format!("{before} {verb}")],
    }
}

/// What a tool is for, as a noun phrase: its request without values and object particles.
pub fn purpose(plan: &Plan, kinds: &Kinds) -> Option<String> {
    let phrase = pattern!(r"@\S+|\{\{.*?\}\}\S*").replace_all(plan.asks.last()?, "");
    let phrase = pattern!(r"(\S)(?:을\(를\)|을|를) ").replace_all(&phrase, "$1 ");
    let mut words: Vec<&str> = phrase.split_whitespace().collect();
    if let (1, Some(key)) = (words.len(), plan.takes().next()) {
        words.insert(0, &kinds.ids[key].called);
    }
    Some(words.join(" ")).filter(|purpose| !purpose.contains(['[', '(']))
}

pub fn word_parameters(parameters: &mut [Parameter], is_search: bool, kinds: &Kinds) {
    for parameter in parameters {
        let described = parameter.member.shape.description.trim();
        let mut words = Entry::default().with("description", (!described.is_empty()).then_some(described));
        let record = parameter.key().map(|key| kinds.ids[key].called.as_str());
        let called = label_of(parameter).or(record.map(|noun| KOREAN.phrases.one("id_called", &[("noun", noun)])));
        let Some(label) = called.filter(|_| parameter.is_spoken()) else {
            parameter.words = words;
            continue;
        };
        let test = parameter.entry.keys.get("test").and_then(|test| test.as_str()).unwrap_or_default();
        let is_own = record.is_some_and(|noun| label.starts_with(noun));
        let phrase = match parameter.ty.as_str() {
            _ if ["limit", "contains"].contains(&test) => test,
            "date" if test == "at_least" => "since",
            "date" if test == "at_most" => "until",
            "date" | "datetime" if ["날짜", "일자", "일시", "날"].contains(&label.as_str()) => "day",
            "boolean" => "flag",
            _ if is_own => "id",
            "integer" if pattern!("인원( 수)?$").is_match(&label) => "people",
            "integer" if pattern!("수량$|개수$").is_match(&label) => "count",
            _ if is_search && parameter.has("column") && test == "equal" => "filter",
            _ => "value",
        };
        let say = |place: &str| {
            KOREAN.phrases.say(&format!("{place}_{phrase}"), &[("label", label.trim_end_matches(" 여부"))])
        };
        let noted = &parameter.member.shape.single().evidence().phrases;
        words = words
            .with("names", vec![label.as_str()])
            .with("after", if noted.is_empty() { say("after") } else { noted.clone() });
        words.set(
            "alone",
            if phrase == "flag" { say("alone") } else { KOREAN.phrases.say("alone_value", &[("label", &label)]) },
        );
        words.set(
            "when",
            (phrase == "flag").then(|| json!({"false": {"after": say("after_off"), "alone": say("alone_off")}})),
        );
        words.set(
            "ask",
            parameter.member.required.then(|| {
                KOREAN.phrases.say(
                    if is_own { "ask_id" } else { "ask" },
                    &[("label", &label), ("noun", record.unwrap_or_default())],
                )
            }),
        );
        parameter.words = words;
    }
}

pub fn fact_label(fact: &Fact) -> Option<String> {
    label(&fact.label, fact.called.as_ref(), &fact.description)
}

/// What the assistant says once a tool that is no search has run.
pub fn done(plan: &Plan, kinds: &Kinds) -> Vec<String> {
    let (Plan { tool, outcome, .. }, words) = (plan, &KOREAN.phrases);
    let fact = |fact: &&Fact| {
        let record = fact.typed.key.map(|(key, _)| words.one("id_called", &[("noun", &kinds.ids[key].called)]));
        Some(words.one("fact", &[("label", &fact_label(fact).or(record)?), ("value", &slot(&fact.name)?)]))
    };
    let facts = phrases::told(outcome, kinds).iter().filter_map(fact).collect::<Vec<_>>().join(", ");
    // The verb is the last word of any phrase that asks for it.
    let verb = tool
        .asked
        .first()
        .and_then(|phrase| phrase.rsplit(' ').next())
        .filter(|verb| pattern!(r"^\p{Hangul}+$").is_match(verb));
    let verb = verb.or(tool.purpose.reading.as_ref().map(|reading| reading.verb.as_str())).unwrap_or("처리");
    let (made, subject) = (outcome.made.as_deref().and_then(slot), outcome.subject.as_deref().and_then(slot));
    let key = match (tool.purpose.deed, &made, &subject) {
        (Deed::Login, ..) => "done_login",
        (Deed::Logout, ..) => "done_logout",
        (_, Some(_), _) => "done_made",
        _ if facts.is_empty() && subject.is_some() && matches!(outcome.role, Role::ActsOn(..)) => "done_to",
        _ if facts.is_empty() => "done",
        _ if tool.purpose.writes => "done_with",
        (.., Some(_)) => "done_read_of",
        _ => "done_read",
    };
    let said = words.say(key, &[("verb", verb), ("facts", &facts), ("value", &made.or(subject).unwrap_or_default())]);
    said.into_iter().map(|said| said + &phrases::changes(plan, "", kinds)).collect()
}
