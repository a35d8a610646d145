//! A chat server on loopback, which answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value as Json, json};

#[derive(Clone)]
pub struct Request {
    /// Counts from 0, in the order of arrival.
    pub number: usize,
    pub head: String,
    pub body: Json,
}

pub enum Response {
    Whole {
        status: u16,
        headers: &'static str,
        body: String,
    },
    /// Half of a body, and then the connection closes.
    CutOff,
    /// Nothing, until the client goes away.
    Silence,
}

impl Response {
    pub fn status(status: u16, body: &str) -> Self {
        Self::Whole { status, headers: "", body: body.into() }
    }

    pub fn completion(message: &Json, finish_reason: &str) -> Self {
        let choice = json!({"message": message, "finish_reason": finish_reason});
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 3});
        Self::status(200, &json!({"choices": [choice], "usage": usage}).to_string())
    }

    pub fn text(content: &str) -> Self {
        Self::completion(&json!({"role": "assistant", "content": content}), "stop")
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::start_with(None, answer)
    }

    pub fn start_with(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{}://{}/v1", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let server = Self { url, requests: Arc::default() };
        let shared = Arc::new((answer, server.requests.clone()));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (shared, tls) = (shared.clone(), tls.clone());
                std::thread::spawn(move || match tls {
                    Some(tls) => {
                        serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream), &shared.0, &shared.1)
                    }
                    None => serve(stream, &shared.0, &shared.1),
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(stream: impl Read + Write, answer: impl Fn(&Request) -> Response, seen: &Mutex<Vec<Request>>) -> Option<()> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        reader.read_line(&mut head).ok().filter(|read| *read > 0)?;
    }
    let length = head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length?];
    reader.read_exact(&mut body).ok()?;
    let body = serde_json::from_slice(&body).ok()?;
    let request = {
        let mut seen = seen.lock().unwrap();
        let request = Request { number: seen.len(), head, body };
        seen.push(request.clone());
        request
    };
    let (status, headers, body, length) = match answer(&request) {
        Response::Whole { status, headers, body } => (status, headers, body.clone(), body.len()),
        Response::CutOff => (200, "", r#"{"choices": [{"mess"#.into(), 500),
        Response::Silence => return reader.read(&mut [0]).ok().map(drop),
    };
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n");
    let mut stream = reader.into_inner();
    stream.write_all((head + &body).as_bytes()).and_then(|()| stream.flush()).ok()
}
