//! What a server's response means: a completion, or a kind of failure.

use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::Value as Json;
use ureq::http::HeaderMap;

/// How much of a server's complaint is kept, in characters.
const COMPLAINT: usize = 300;

pub struct Completion {
    /// The assistant's message, as the server wrote it.
    pub message: Json,
    pub truncated: bool,
    pub usage: Usage,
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
    WrongKey,
    WrongUrl,
    WrongModel,
    NoCredit,
}

pub fn read(status: u16, body: &str) -> Result<Completion, Failure> {
    let json = serde_json::from_str::<Json>(body);
    let failure = |kind, what: &str| Failure { kind, message: format!("HTTP {status}{what}") };
    let complaining = |usual| {
        let complaint = json.as_ref().ok().and_then(complaint).unwrap_or(body);
        let words: String =
            complaint.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(COMPLAINT).collect();
        let kind = if status >= 500 { usual } else { named_in(body, status).unwrap_or(usual) };
        failure(kind, &if words.is_empty() { words } else { format!(" ({words})") })
    };
    let json = match (status, &json) {
        (200..300, Ok(json)) if json["error"].is_null() && json["object"] != "error" => json,
        (200..300, Err(error)) if error.is_eof() => return Err(failure(Kind::Passing, " with a body that is cut off")),
        (200..300, Err(_)) => return Err(failure(Kind::Foreign, " with a body that is not JSON")),
        (200..300 | 408 | 409 | 425 | 429 | 500 | 502.., _) => return Err(complaining(Kind::Passing)),
        (401 | 403, _) => return Err(complaining(Kind::WrongKey)),
        (402, _) => return Err(complaining(Kind::NoCredit)),
        (300..=399 | 404 | 405 | 501, _) => return Err(complaining(Kind::WrongUrl)),
        _ => return Err(complaining(Kind::Refused)),
    };
    let choice = &json["choices"][0];
    if !choice["message"].is_object() || choice["finish_reason"] == "error" || !choice["error"].is_null() {
        let kind = if json["choices"].is_array() { Kind::Passing } else { Kind::Foreign };
        return Err(failure(kind, " without a completion"));
    }
    let count = |name| json["usage"][name].as_u64().unwrap_or(0);
    Ok(Completion {
        message: choice["message"].clone(),
        truncated: choice["finish_reason"] == "length",
        usage: Usage { prompt_tokens: count("prompt_tokens"), completion_tokens: count("completion_tokens") },
    })
}

/// Where OpenAI, Ollama, vLLM, FastAPI and Gemini put their words.
fn complaint(json: &Json) -> Option<&str> {
    let places = ["/error/message", "/error", "/message", "/detail", "/0/error/message"];
    places.iter().find_map(|place| json.pointer(place)?.as_str())
}

/// Servers disagree on the status for these faults, and agree better on the words.
fn named_in(body: &str, status: u16) -> Option<Kind> {
    let body = body.to_lowercase().replace('_', " ");
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    if has(&["insufficient quota"]) {
        Some(Kind::NoCredit)
    } else if has(&["invalid api key", "incorrect api key", "api key not valid"]) {
        Some(Kind::WrongKey)
    } else if has(&["model not found", "invalid model", "unknown model", "not a valid model", "no such model"])
        || (matches!(status, 400 | 404) && has(&["model"]) && has(&["not found", "does not exist"]))
        || has(&["server is pinned to"])
    {
        Some(Kind::WrongModel)
    } else {
        None
    }
}

/// `Retry-After` holds seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let until = |text| {
        let date = SystemTime::from(chrono::DateTime::parse_from_rfc2822(text).ok()?);
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let exact = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    exact.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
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
        ] {
            assert_eq!(read(status, body).err().map(|failure| failure.kind), Some(kind), "{body}");
        }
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
