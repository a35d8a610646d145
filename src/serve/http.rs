//! The routes, and the bodies that they take.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::Response;
use serde_json::{Map, Value as Json, json};

use super::guard::Guard;
use super::hosts::Hosts;
use super::mcp;
use super::refusal::{Served, refuse, respond};
use crate::base::text;

const BODY_LIMIT: usize = 1 << 20;
/// Most clients read no answer until they have sent everything, so up to this much is taken and thrown away.
const DRAIN_LIMIT: usize = 128 << 20;
const BODY_TIME: Duration = Duration::from_secs(60);
const ROUTES: &str = "the routes are POST /episodes, and POST /episodes/E/call, /episodes/E/say and /episodes/E/mcp";

struct Shared {
    guard: Guard,
    hosts: Arc<Hosts>,
}

pub fn router(guard: Guard, hosts: Arc<Hosts>) -> Router {
    Router::new().fallback(answer).with_state(Arc::new(Shared { guard, hosts }))
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Served<Response> {
    let ((head, body), hosts) = (request.into_parts(), &shared.hosts);
    let own_name = shared.guard.admit(&head.headers)?;
    let most = if head.headers.contains_key(header::EXPECT) { BODY_LIMIT } else { DRAIN_LIMIT };
    let Ok(body) = tokio::time::timeout(BODY_TIME, read(body, most)).await else {
        return refuse(StatusCode::REQUEST_TIMEOUT, "the body did not come in time");
    };
    let (body, path) = (body?, head.uri.path().trim_matches('/').to_owned());
    let steps: Vec<&str> = path.split('/').collect();
    let answer = match steps[..] {
        ["episodes"] | ["episodes", _, "call" | "say" | "mcp"] if head.method != Method::POST => {
            return refuse(StatusCode::METHOD_NOT_ALLOWED, ROUTES);
        }
        ["episodes"] => {
            let mut fields = object(&body)?;
            let id = fields.get("id").is_some_and(|id| !id.is_null()).then(|| string(&mut fields, "id")).transpose()?;
            if fields.keys().any(|name| name != "id") {
                return refuse(StatusCode::BAD_REQUEST, "the body may have an `id`, and nothing else");
            }
            let mut answer = hosts.begin(id).await?;
            let key = answer["episode"].as_str().unwrap_or_default().to_owned();
            answer["mcp"] = json!(format!("http://{own_name}/episodes/{key}/mcp"));
            answer
        }
        ["episodes", key, "call"] => {
            hosts.touch(key).await?;
            let mut fields = object(&body)?;
            let (name, arguments) = (string(&mut fields, "name")?, fields.remove("arguments").unwrap_or_default());
            hosts.call(key, name, arguments).await?
        }
        ["episodes", key, "say"] => {
            hosts.touch(key).await?;
            let text = string(&mut object(&body)?, "text")?;
            hosts.say(key, text).await?
        }
        ["episodes", key, "mcp"] => {
            hosts.touch(key).await?;
            object(&body)?;
            return Ok(mcp::answer(hosts.clone(), key.to_owned(), Request::from_parts(head, Body::from(body))).await);
        }
        _ => return refuse(StatusCode::NOT_FOUND, ROUTES),
    };
    Ok(respond(StatusCode::OK, &answer))
}

/// Takes no more than `most` bytes from the client.
async fn read(mut body: Body, most: usize) -> Served<Vec<u8>> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    let is_too_long = body.size_hint().lower() > most as u64;
    while !is_too_long && length <= most {
        let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await else { break };
        let Ok(frame) = frame else { return refuse(StatusCode::BAD_REQUEST, "the body is cut off") };
        let data = frame.into_data().unwrap_or_default();
        length += data.len();
        if length <= BODY_LIMIT {
            bytes.extend_from_slice(&data);
        }
    }
    if is_too_long || length > BODY_LIMIT {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over the limit of {} MB", BODY_LIMIT >> 20));
    }
    Ok(bytes)
}

/// An empty body is an empty object.
fn object(body: &[u8]) -> Served<Map<String, Json>> {
    let Ok(body) = str::from_utf8(text::without_mark(body)) else {
        return refuse(StatusCode::BAD_REQUEST, "the body is not UTF-8 text");
    };
    match text::parse_json::<Json>(body) {
        Ok(Json::Object(fields)) => Ok(fields),
        Ok(_) => refuse(StatusCode::BAD_REQUEST, "the body is not a JSON object"),
        Err(_) if body.trim().is_empty() => Ok(Map::new()),
        Err(error) => refuse(StatusCode::BAD_REQUEST, format!("the body is not valid JSON: {error}")),
    }
}

fn string(fields: &mut Map<String, Json>, name: &str) -> Served<String> {
    match fields.remove(name) {
        Some(Json::String(text)) => Ok(text),
        _ => refuse(StatusCode::BAD_REQUEST, format!("the body needs `{name}`, as a string")),
    }
}
