//! `run`, against servers on loopback that answer as particular providers do.

use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value as Json, json};

use crate::command::{Ran, Scratch};
use crate::run::{arguments, ask, oracle, small};
use crate::server::{Request, Response, Server};

fn always(status: u16, body: &Json) -> Server {
    let body = body.to_string();
    Server::start(move |_| Response::status(status, &body))
}

fn refusal(message: &str) -> Response {
    Response::status(400, &json!({"error": {"message": message}}).to_string())
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

#[test]
fn a_call_that_the_server_could_not_read_is_the_models_failure_and_is_asked_once() {
    let scratch = small();
    let choice = |choice: Json| json!({"choices": [choice]});
    let text = json!({"role": "assistant", "content": "Sure."});
    for (status, body) in [
        (400, json!({"error": {"message": "No.", "code": "tool_use_failed", "failed_generation": "f{"}})),
        (500, json!({"error": {"message": "error parsing tool call: raw='{]'"}})),
        (500, json!({"error": {"code": 500, "message": "Failed to parse tool call arguments as JSON"}})),
        (200, choice(json!({"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}))),
        (200, choice(json!({"finish_reason": "malformed_function_call", "message": text}))),
        (200, choice(json!({"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}))),
    ] {
        let server = always(status, &body);
        let scores = ask(&scratch, &server, "--dialect calls --trials 3 --json --force").ok().json();
        assert_eq!((&scores["reasons"], server.requests().len()), (&json!({"syntax": 24}), 24), "{body}");
    }
}

#[test]
fn a_text_that_a_limit_or_a_filter_ended_is_truncated() {
    let scratch = small();
    for reason in ["model_length", "content_filter", "MAX_TOKENS"] {
        let server = Server::start(move |_| Response::completion(&json!({"content": "Sure, I"}), reason));
        assert_eq!(ask(&scratch, &server, "--json --force").ok().json()["reasons"], json!({"truncated": 8}));
    }
}

#[test]
fn a_flagged_prompt_costs_its_own_turn_and_a_refused_key_the_run() {
    let scratch = small();
    let gold = oracle(&scratch, "data");
    let flagged = json!({"error": {"code": 403, "message": "Blocked", "metadata": {"reasons": ["violence"]}}});
    let server = Server::start(move |request| match request.number {
        0 => Response::status(403, &flagged.to_string()),
        _ => gold(request),
    });
    let ran = ask(&scratch, &server, "--json");
    assert_eq!((ran.status, &ran.json()["reasons"], server.requests().len()), (1, &json!({"unanswered": 1}), 8));
    assert!(ask(&scratch, &always(403, &json!({"error": "Forbidden"})), "").refused().contains("key"));
}

#[test]
fn a_reply_is_kept_as_written_but_for_half_an_emoji() {
    let body = r#"{"choices": [{"message": {"content": "\ud83d Is there anything else?"}, "finish_reason": "stop"}]}"#;
    let (scratch, server) = (small(), Server::start(move |_| Response::status(200, body)));
    let mut command = scratch.command(&arguments(&server, ""));
    command.env("OPENAI_API_KEY", "anything");
    Ran::of(command).ok();
    assert_eq!(scratch.lines("replies.jsonl")[0]["reply"], "\u{fffd} Is there anything else?");
}

#[test]
fn no_request_comes_before_the_retry_delay_in_an_error() {
    let (scratch, times) = (small(), Arc::new(Mutex::new(Vec::new())));
    let seen = times.clone();
    let server = Server::start(move |request| {
        seen.lock().unwrap().push(Instant::now());
        let wait = Response::status(429, r#"[{"error": {"details": [{"retryDelay": "1.2s"}]}}]"#);
        if request.number == 0 { wait } else { Response::text("Sure.") }
    });
    ask(&scratch, &server, "--concurrency 1").ok();
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_millis(1200));
}

#[test]
#[ignore = "needs openssl"]
fn a_private_authority_is_trusted_once_it_is_named() {
    let scratch = small();
    for particular in [
        "-subj /CN=authority -keyout authority.key -out authority.pem",
        "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let arguments = format!("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 {particular}");
        let mut openssl = Command::new("openssl");
        openssl.current_dir(scratch.path("")).args(arguments.split_whitespace());
        Ran::of(openssl).ok();
    }
    let chain = vec![CertificateDer::from_pem_file(scratch.path("server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(scratch.path("server.key")).unwrap();
    let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let tls =
        tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap();
    let server = Server::start_with(Some(tls.into()), |_| Response::text("Sure."));
    let trusting = |file: &str| {
        let mut command = scratch.command(&arguments(&server, ""));
        command.env("SSL_CERT_FILE", file);
        Ran::of(command)
    };
    for (file, cause) in [("", "is not trusted"), ("absent.pem", "gives no certificate")] {
        let message = trusting(file).refused();
        assert!(message.contains("SSL_CERT_FILE") && message.contains(cause), "{message}");
    }
    trusting("authority.pem").ok();
    assert_eq!(server.requests().len(), 8);
}

#[test]
#[cfg(target_os = "linux")]
fn a_proxy_serves_its_own_scheme_and_not_the_hosts_in_no_proxy() {
    let (scratch, mut server) = (small(), Server::start(|_| Response::text("Sure.")));
    // This too reaches the server on loopback, and is not exempt from proxies.
    server.url = server.url.replace("127.0.0.1", "0.0.0.0");
    let (listener, visits) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (proxy, counted) = (format!("http://{}", listener.local_addr().unwrap()), visits.clone());
    std::thread::spawn(move || listener.incoming().for_each(|_visit| _ = counted.fetch_add(1, SeqCst)));
    for (variable, exempt, is_direct) in
        [("HTTPS_PROXY", "", true), ("HTTP_PROXY", "a, 0.0.0.0", true), ("HTTP_PROXY", "a", false)]
    {
        let mut command = scratch.command(&arguments(&server, "--force --tries 1"));
        command.env_clear().env(variable, &proxy).env("NO_PROXY", exempt);
        assert_eq!((Ran::of(command).status == 0, visits.load(SeqCst) == 0), (is_direct, is_direct), "{variable}");
    }
}

#[test]
fn a_server_that_wants_reasoning_back_gets_an_empty_one() {
    let scratch = small();
    for only_with_calls in [true, false] {
        let server = Server::start(move |request| {
            let due = |message: &Json| {
                message["role"] == "assistant" && (!only_with_calls || message["tool_calls"].is_array())
            };
            match list(&request.body["messages"]).iter().all(|m| m["reasoning_content"].is_string() == due(m)) {
                true => Response::text("Sure."),
                false => refusal("The `reasoning_content` in the thinking mode must be passed back to the API."),
            }
        });
        assert_eq!(ask(&scratch, &server, "--dialect calls --json --force").ok().json()["unscored"], 0);
        assert!(server.requests().iter().any(|request| request.body.to_string().contains("reasoning_content")));
    }
    let insatiable = Server::start(|_| refusal("reasoning_content is missing"));
    assert_eq!(ask(&scratch, &insatiable, "--dialect calls --force").status, 1);
}

#[test]
fn a_server_that_wants_max_completion_tokens_gets_them() {
    let server = Server::start(|request| match request.body["max_completion_tokens"] == 9 {
        true if request.body["max_tokens"].is_null() => Response::text("Sure."),
        _ => refusal("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
    });
    ask(&small(), &server, "--max-tokens 9").ok();
}

#[test]
fn a_prompt_that_the_server_cut_leaves_its_turn_unanswered() {
    let scratch = small();
    for (context, unanswered) in [(2048, 24), (3072, 24), (1 << 20, 0)] {
        let server = Server::start(move |request| {
            let usage = json!({"prompt_tokens": context.min(request.body["messages"].to_string().len() / 4)});
            Response::status(200, &json!({"choices": [{"message": {"content": "Sure."}}], "usage": usage}).to_string())
        });
        let ran = ask(&scratch, &server, "--shots 5 --trials 3 --json --force");
        assert_eq!((&ran.json()["unanswered"], ran.status), (&json!(unanswered), i32::from(unanswered > 0)));
        assert_eq!(ran.err.contains("context length"), unanswered > 0, "{}", ran.err);
    }
}

fn imported(description: &str, parameters: &Json) -> (Scratch, Ran) {
    let scratch = Scratch::new();
    let tool = json!({"name": "search_books", "description": description, "parameters": parameters});
    scratch.write("tools.json", json!([tool]).to_string());
    let ran = scratch.run("import tools.json --out shop").ok();
    scratch.run("generate --domain shop --test 3 --turns 1..1 --out data").ok();
    (scratch, ran)
}

#[test]
fn a_long_description_is_warned_of_and_shortened_for_a_server_that_refuses_it() {
    let parameters = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let (scratch, import) = imported(&format!("Search for books.{}", " Read é.".repeat(150)), &parameters);
    assert!(import.err.contains("search_books has 1217 characters"), "{}", import.err);
    let length =
        |request: &Request| request.body["tools"][0]["function"]["description"].as_str().unwrap().chars().count();
    let server = Server::start(move |request| match length(request) {
        ..=1024 => Response::text("Sure."),
        _ => refusal(
            "Invalid 'tools[0].function.description': string too long. Expected a string with maximum length 1024, \
             but got a string with length 1217 instead.",
        ),
    });
    assert!(ask(&scratch, &server, "--dialect calls --concurrency 1").ok().err.contains("shortened"));
    assert_eq!(server.requests()[..3].iter().map(length).collect::<Vec<_>>(), [1217, 1024, 1024]);
}

#[test]
fn a_schema_is_sent_in_a_form_that_providers_take_and_calls_come_back_under_its_own_keys() {
    let properties = json!({
        "filter[city]": {"type": "string", "enum": ["Oslo", "Rome", "Lima"]},
        "$top": {"type": "integer", "minimum": 1, "maximum": 9},
        "tags": {"type": "array"},
    });
    let either = json!([{"required": ["$top"]}, {"required": ["tags"]}]);
    let parameters = json!({"type": "object", "properties": properties, "required": ["filter[city]"], "anyOf": either});
    let (scratch, _) = imported("Search for books.", &parameters);
    let server = Server::start(|request| {
        let call = json!({"function": {"name": "search_books", "arguments": r#"{"filter_city_":"Oslo","_top":2}"#}});
        match list(&request.body["messages"]).last().unwrap()["role"] == "tool" {
            true => Response::text("Here."),
            false => Response::completion(&json!({"tool_calls": [call]}), "tool_calls"),
        }
    });
    ask(&scratch, &server, "--dialect calls --concurrency 1").ok();
    let second = server.requests().remove(1).body;
    let sent = &second["tools"][0]["function"]["parameters"];
    assert!(sent["anyOf"].is_null() && sent["properties"]["tags"]["items"].is_object(), "{sent}");
    assert!(!sent.to_string().contains("$top") && sent["required"] == json!(["filter_city_"]), "{sent}");
    let arguments = |message: &Json| message["tool_calls"][0]["function"]["arguments"].clone();
    assert_eq!(arguments(list(&second["messages"]).iter().nth_back(1).unwrap()), r#"{"filter_city_":"Oslo","_top":2}"#);
    assert_eq!(arguments(&scratch.lines("replies.jsonl")[0]["reply"][0]), r#"{"filter[city]":"Oslo","$top":2}"#);
}
