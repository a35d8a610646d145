//! A request that is not served, and why.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value as Json, json};

use crate::base::error::Error;

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

pub type Served<T> = Result<T, Refusal>;

pub fn refuse<T>(status: StatusCode, message: impl Into<String>) -> Served<T> {
    Err(Refusal { status, message: message.into() })
}

pub fn respond(status: StatusCode, body: &Json) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], format!("{body}\n")).into_response()
}

/// An error of ours may quote the gold, so only the terminal gets its text.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        note(&format!("warning: {error}"));
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, message: "the server failed: its terminal says why".into() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = respond(self.status, &json!({"error": self.message}));
        let required = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, HeaderValue::from_static("POST"))),
            _ => None,
        };
        if let Some((name, value)) = required {
            response.headers_mut().insert(name, value);
        }
        response
    }
}

/// A line on standard error. The server goes on if nobody reads that any more.
pub fn note(line: &str) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{line}");
}
