//! What a server's response means: a completion, or a kind of failure.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::{Value as Json, json};
use ureq::http::HeaderMap;

use crate::base::text;

/// How much of a server's complaint is kept, in characters.
const COMPLAINT: usize = 300;
/// A shorter key is a placeholder, such as `EMPTY`, whose letters a complaint may hold by chance.
const SHORTEST_SECRET: usize = 8;

/// How Groq, Ollama, llama.cpp and Gemini say that they could not read the call that the model wrote.
const BROKEN_CALL: [&str; 10] = [
    "tool use failed",
    "output parse failed",
    "failed to call a function",
    "tool call validation failed",
    "error parsing tool call",
    "tool call parsing failed",
    "failed to parse tool call",
    "failed to parse input at pos",
    "malformed function call",
    "unexpected tool call",
];
/// The finish reasons of a text that a limit or a filter ended, and not the model.
const CUT_SHORT: [&str; 11] = [
    "length",
    "max tokens",
    "context window",
    "content filter",
    "safety",
    "recitation",
    "prohibited content",
    "blocklist",
    "spii",
    "sensitive",
    "refusal",
];
/// Those of a text that the server's own trouble ended.
const INTERRUPTED: [&str; 3] = ["error", "abort", "insufficient system resource"];
const FLAGGED: [&str; 6] =
    ["moderation", "input was flagged", "content filter", "content policy", "content management policy", "guardrail"];

pub struct Completion {
    /// The assistant's message, as the server wrote it.
    pub message: Json,
    pub ending: Ending,
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Whole,
    Truncated,
    /// The server could not read the model's call, and says so in these words. That is the model's failure.
    Malformed(String),
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.prompt_tokens = self.prompt_tokens.saturating_add(more.prompt_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(more.completion_tokens);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Another try may work.
    Passing,
    /// Nothing answers at the address. That passes only if something has before.
    Unreachable,
    /// The answer is not from a chat API. That too passes only if earlier ones were.
    Foreign,
    /// The server will never take this request, as when it is too long.
    Refused,
    /// A moderation filter turned this prompt away.
    Flagged,
    /// The server answered, but only a part of the prompt reached the model.
    PromptCut,
    /// No trusted authority vouches for the server's certificate.
    Untrusted,
    WrongKey,
    WrongUrl,
    WrongModel,
    NoCredit,
}

/// `key` is blanked in what the server says, and never in what the model wrote.
pub fn read(status: u16, body: &str, key: Option<&str>) -> Result<Completion, Failure> {
    let parsed = text::parse_json::<Json>(body);
    let failure = |kind, what: &str| Failure { kind, message: format!("HTTP {status}{what}") };
    let json = parsed.as_ref().unwrap_or(&Json::Null);
    let is_error = !json["error"].is_null() || json["object"] == "error";
    let usual = match (status, &parsed) {
        (200..300, Ok(_)) if !is_error => {
            return completion(json, key).map_err(|k| failure(k, " without a completion"));
        }
        (200..300, Err(error)) if error.is_eof() => return Err(failure(Kind::Passing, " with a body that is cut off")),
        (200..300, Err(_)) => return Err(failure(Kind::Foreign, " with a body that is not JSON")),
        (200..300 | 408 | 409 | 425 | 429 | 500 | 502.., _) => Kind::Passing,
        (401 | 403, _) => Kind::WrongKey,
        (402, _) => Kind::NoCredit,
        (300..=399 | 404 | 405 | 501, _) => Kind::WrongUrl,
        _ => Kind::Refused,
    };
    let (words, said) = (Words::new(body), quoted(&complaint(json).unwrap_or_else(|| body.to_owned()), key));
    let kind = match status {
        _ if json["error"]["metadata"]["reasons"].is_array() => Kind::Flagged,
        _ if words.has(&BROKEN_CALL) => {
            let written = json["error"]["failed_generation"].as_str().unwrap_or_default();
            let message = json!({"role": "assistant", "content": written});
            return Ok(Completion { message, ending: Ending::Malformed(said), usage: usage(json) });
        }
        500.. => usual,
        _ => words.kind(status).unwrap_or(usual),
    };
    Err(failure(kind, &if said.is_empty() { said } else { format!(" ({said})") }))
}

fn completion(json: &Json, key: Option<&str>) -> Result<Completion, Kind> {
    let choice = &json["choices"][0];
    // A gateway gives the provider's own reason beside its translation.
    let reasons = ["finish_reason", "native_finish_reason"].iter().filter_map(|name| choice[name].as_str());
    let reason = reasons.map(str::to_owned).chain(complaint(choice)).collect::<Vec<_>>().join(" ");
    let (words, message) = (Words::new(&reason), Some(&choice["message"]).filter(|message| message.is_object()));
    let ending = match message {
        _ if words.has(&BROKEN_CALL) => Ending::Malformed(quoted(&reason, key)),
        _ if !choice["error"].is_null() => return Err(Kind::Passing),
        _ if words.has(&CUT_SHORT) => Ending::Truncated,
        Some(_) if !words.has(&INTERRUPTED) => Ending::Whole,
        _ => return Err(if json["choices"].is_array() { Kind::Passing } else { Kind::Foreign }),
    };
    let message = message.cloned().unwrap_or_else(|| json!({"role": "assistant", "content": ""}));
    Ok(Completion { message, ending, usage: usage(json) })
}

fn usage(json: &Json) -> Usage {
    let count = |name| json["usage"][name].as_u64().unwrap_or(0);
    Usage { prompt_tokens: count("prompt_tokens"), completion_tokens: count("completion_tokens") }
}

/// Where OpenAI, Ollama, vLLM, FastAPI and Gemini put their words, and where OpenRouter adds the provider's.
fn complaint(json: &Json) -> Option<String> {
    let places = ["/error/message", "/error", "/message", "/detail", "/0/error/message"];
    let own = places.iter().find_map(|place| json.pointer(place)?.as_str())?;
    Some(json["error"]["metadata"]["raw"].as_str().map_or_else(|| own.to_owned(), |raw| format!("{own}: {raw}")))
}

/// A complaint on one short line. Some servers quote the key in theirs.
pub(super) fn quoted(complaint: &str, key: Option<&str>) -> String {
    let key = key.filter(|key| key.len() >= SHORTEST_SECRET);
    let blanked = key.map_or_else(|| complaint.to_owned(), |key| complaint.replace(key, "[OPENAI_API_KEY]"));
    let words = blanked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(COMPLAINT).collect()
}

/// What a server said, with its codes spelled as words.
pub(super) struct Words(String);

impl Words {
    pub fn new(text: &str) -> Self {
        Self(text.to_lowercase().replace('_', " "))
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(phrase))
    }

    /// Servers disagree on the status for these faults, and agree better on the words.
    fn kind(&self, status: u16) -> Option<Kind> {
        if self.has(&["insufficient quota"]) {
            Some(Kind::NoCredit)
        } else if self.has(&["invalid api key", "incorrect api key", "api key not valid"]) {
            Some(Kind::WrongKey)
        } else if matches!(status, 200..300 | 400 | 403 | 422 | 451) && self.has(&FLAGGED) {
            Some(Kind::Flagged)
        } else if self.has(&["model not found", "invalid model", "unknown model", "not a valid model", "no such model"])
            || (matches!(status, 400 | 404) && self.has(&["model"]) && self.has(&["not found", "does not exist"]))
            || self.has(&["server is pinned to"])
        {
            Some(Kind::WrongModel)
        } else {
            None
        }
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

/// `Retry-After` holds seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let until = |text| {
        let date = SystemTime::from(chrono::DateTime::parse_from_rfc2822(text).ok()?);
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let exact = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    exact.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
}

/// Google's APIs give the wait among the details of the error.
pub fn retry_delay(body: &str) -> Option<Duration> {
    let json: Json = text::parse_json(body).ok()?;
    let details = json.get(0).unwrap_or(&json)["error"]["details"].as_array()?;
    details.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failure_is_told_from_the_others() {
        for (status, body, kind) in [
            (200, r#"{"error": {"message": "overloaded"}}"#, Kind::Passing),
            (200, r#"{"choices": [{"message": {"content": "a"#, Kind::Passing),
            (200, r#"{"choices": []}"#, Kind::Passing),
            (200, r#"{"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}"#, Kind::Passing),
            (200, "<html>", Kind::Foreign),
            (429, r#"{"error": {"message": "Rate limit reached for model m"}}"#, Kind::Passing),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, Kind::NoCredit),
            (503, r#"{"error": "model not found in memory, loading"}"#, Kind::Passing),
            (400, r#"{"message": "This model's maximum context length is 2048 tokens"}"#, Kind::Refused),
            (400, r#"{"error": {"message": "Invalid model name passed in"}}"#, Kind::WrongModel),
            (404, r#"{"message": "The model `m` does not exist."}"#, Kind::WrongModel),
            (400, r#"{"detail": "Server is pinned to 'a'; requested 'b'."}"#, Kind::WrongModel),
            (404, r#"{"detail": "Not Found"}"#, Kind::WrongUrl),
            (401, "", Kind::WrongKey),
            (403, r#"{"error": {"message": "Forbidden"}}"#, Kind::WrongKey),
            (403, r#"{"error": {"metadata": {"reasons": [], "flagged_input": "invalid api key"}}}"#, Kind::Flagged),
            (403, r#"{"error": {"message": "m requires moderation. Your input was flagged"}}"#, Kind::Flagged),
            (400, r#"{"error": {"code": "content_filter", "message": "The response was filtered"}}"#, Kind::Flagged),
            (200, r#"{"choices": [{"message": {"content": "a"}, "finish_reason": "abort"}]}"#, Kind::Passing),
        ] {
            assert_eq!(read(status, body, None).err().map(|failure| failure.kind), Some(kind), "{body}");
        }
    }

    #[test]
    fn a_key_is_blanked_even_where_the_complaint_is_shortened() {
        let body = json!({"error": format!("{} sk-secret-123", "x".repeat(COMPLAINT - 10))}).to_string();
        assert!(!read(401, &body, Some("sk-secret-123")).err().unwrap().message.contains("sk-"));
    }

    #[test]
    fn a_retry_delay_is_read_from_an_error_or_a_list_of_one() {
        let error = json!({"error": {"details": [{"@type": "QuotaFailure"}, {"retryDelay": "30.5s"}]}});
        for body in [json!([error]), error] {
            assert_eq!(retry_delay(&body.to_string()), Some(Duration::from_millis(30_500)));
        }
        assert_eq!(retry_delay("slow down"), None);
    }

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        let wait =
            |text: &str| retry_after(&HeaderMap::from_iter([(ureq::http::header::RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!(wait("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(wait("Fri, 01 Jan 2100 00:00:00 GMT").unwrap().as_secs() > 1_000_000);
        assert_eq!((wait("-1"), wait("soon")), (None, None));
    }
}
