//! One chat completion, tried until it comes or is hopeless.

mod context;
mod quirks;
pub mod response;
mod route;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::{Map, Value as Json, json};
use ureq::http::Uri;

use self::context::Context;
use self::quirks::Quirks;
use self::response::{Completion, Failure, Kind};
use crate::base::error::{Error, Result};
use crate::base::random::{Dice, Draw};

const BODY_LIMIT: u64 = 64 << 20;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
/// A server that asks for more patience than this ends the run, which can be resumed.
const LONGEST_WAIT: Duration = Duration::from_secs(900);
/// What makes a prompt longer, and how many tokens the model may then write, in a test of the context length.
const PADDING: usize = 16;

pub struct Endpoint {
    pub base_url: String,
    pub key: Option<String>,
    pub timeout: Duration,
    pub tries: u32,
    pub connections: usize,
}

impl Endpoint {
    /// The key in OPENAI_API_KEY, if that holds one.
    pub fn usual_key() -> Option<String> {
        std::env::var("OPENAI_API_KEY").ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
    }
}

pub struct Sampling {
    pub model: String,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u64>,
    /// Laid over each request. A null takes a field out.
    pub extra_body: Map<String, Json>,
}

/// Why a request gave no completion.
pub enum Stop {
    /// This request stayed failed, and others may work.
    Failed(Failure),
    /// No request can work.
    Fatal(Error),
    /// The run is ending for another reason.
    Halted,
}

pub struct Client {
    agent: ureq::Agent,
    url: String,
    endpoint: Endpoint,
    sampling: Sampling,
    has_answered: AtomicBool,
    halted: AtomicBool,
    quirks: Mutex<Quirks>,
    context: Mutex<Context>,
    /// `Retry-After` holds back every thread, since a rate limit is on the key.
    not_before: Mutex<Instant>,
    retries: AtomicU64,
}

impl Client {
    pub fn new(endpoint: Endpoint, sampling: Sampling) -> Result<Self> {
        let (base, query) = endpoint.base_url.trim().split_once('?').unwrap_or((endpoint.base_url.trim(), ""));
        let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
        let url = format!("{base}/chat/completions{}{query}", if query.is_empty() { "" } else { "?" });
        let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some(uri) = uri.filter(|uri| uri.host().is_some()) else {
            return Err(Error::new("`--base-url` is not an http or https address")
                .cure("give one such as http://localhost:8000/v1"));
        };
        if endpoint.key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::new("OPENAI_API_KEY holds a space or a character that no key has").cure("set it again"));
        }
        let proxy = route::proxy(&uri, |name| std::env::var(name).ok());
        let is_secure = |uri: &Uri| uri.scheme_str() == Some("https");
        let needs_tls = is_secure(&uri) || proxy.as_ref().is_some_and(|proxy| is_secure(proxy.uri()));
        let config = ureq::Agent::config_builder()
            .tls_config(if needs_tls { route::tls()? } else { ureq::tls::TlsConfig::default() })
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(endpoint.timeout))
            .timeout_connect(Some(Duration::from_secs(15)))
            .max_idle_connections(endpoint.connections)
            .max_idle_connections_per_host(endpoint.connections)
            .user_agent(concat!("turnsmith/", env!("CARGO_PKG_VERSION")))
            .proxy(proxy);
        let (has_answered, halted, quirks, context, retries) = Default::default();
        let (agent, not_before) = (config.build().into(), Mutex::new(Instant::now()));
        Ok(Self { agent, url, endpoint, sampling, has_answered, halted, quirks, context, not_before, retries })
    }

    /// Ends all waiting. Requests that are under way finish.
    pub fn halt(&self) {
        self.halted.store(true, Relaxed);
    }

    pub fn is_halted(&self) -> bool {
        self.halted.load(Relaxed)
    }

    /// The length that the server has made it cut tools' descriptions to, if it has.
    pub fn longest_description(&self) -> Option<usize> {
        lock(&self.quirks).longest_description
    }

    pub fn retries(&self) -> u64 {
        self.retries.load(Relaxed)
    }

    pub fn complete(&self, messages: &[Json], tools: &Json) -> Result<Completion, Stop> {
        let (mut tries, mut back_off) = (0, Duration::ZERO);
        loop {
            self.wait(back_off)?;
            let quirks = *lock(&self.quirks);
            let body = self.body(messages, tools, self.sampling.max_tokens, quirks);
            let (failure, retry_after) = match self.post(&body) {
                (Ok(completion), _) => {
                    self.has_answered.store(true, Relaxed);
                    let (tokens, longer) = (completion.usage.prompt_tokens, || self.count_longer(messages, tools));
                    if !lock(&self.context).has_cut(body.len(), tokens, longer) {
                        return Ok(completion);
                    }
                    let message = format!(
                        "the server cut the prompt to {tokens} tokens, so its context length is too short: raise it \
                         (for Ollama, OLLAMA_CONTEXT_LENGTH), or pass `--compact`"
                    );
                    return Err(Stop::Failed(Failure { kind: Kind::PromptCut, message }));
                }
                (Err(failure), retry_after) => (failure, retry_after),
            };
            if failure.kind == Kind::Refused && lock(&self.quirks).learn(quirks, &failure.message) {
                continue;
            }
            tries += 1;
            if let Some(error) = self.hopeless(&failure, tries) {
                return Err(Stop::Fatal(error));
            }
            if matches!(failure.kind, Kind::Refused | Kind::Flagged) {
                return Err(Stop::Failed(failure));
            }
            if let Some(wait) = retry_after {
                self.hold_back(wait, &failure)?;
            }
            if tries >= self.endpoint.tries {
                let message = format!("{} after {tries} {}", failure.message, if tries == 1 { "try" } else { "tries" });
                return Err(Stop::Failed(Failure { message, ..failure }));
            }
            // Jitter keeps the threads from coming back all at once.
            let jitter = 0.75 + Dice(self.retries.fetch_add(1, Relaxed)).unit() / 2.0;
            back_off = (FIRST_WAIT * (1 << (tries - 1).min(16))).min(LONGEST_BACK_OFF).mul_f64(jitter);
        }
    }

    /// The server's count of tokens for a prompt that is a little longer.
    fn count_longer(&self, messages: &[Json], tools: &Json) -> Option<u64> {
        let mut messages = messages.to_vec();
        let last = &mut messages.last_mut()?["content"];
        *last = json!(format!("{}{}", last.as_str()?, " x".repeat(PADDING)));
        let body = self.body(&messages, tools, Some(PADDING as u64), *lock(&self.quirks));
        Some(self.post(&body).0.ok()?.usage.prompt_tokens).filter(|tokens| *tokens > 0)
    }

    fn body(&self, messages: &[Json], tools: &Json, max_tokens: Option<u64>, quirks: Quirks) -> String {
        let Sampling { model, temperature, extra_body, .. } = &self.sampling;
        let fields = [
            ("model", json!(model)),
            ("messages", json!(messages)),
            ("tools", tools.clone()),
            ("temperature", json!(temperature)),
            ("max_tokens", json!(max_tokens)),
            ("stream", json!(false)),
        ];
        let mut body: Map<_, _> = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        body.extend(extra_body.clone());
        body.retain(|_, value| !value.is_null());
        quirks.apply(&mut body);
        Json::Object(body).to_string()
    }

    fn post(&self, body: &str) -> (Result<Completion, Failure>, Option<Duration>) {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.endpoint.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = match request.send(body) {
            Ok(response) => response,
            Err(error) => return (Err(self.broken(&error)), None),
        };
        let (status, retry_after) = (response.status().as_u16(), response::retry_after(response.headers()));
        let body = match response.body_mut().with_config().limit(BODY_LIMIT).read_to_vec() {
            Ok(body) => body,
            Err(error) => return (Err(self.broken(&error)), retry_after),
        };
        let body = String::from_utf8_lossy(&body);
        let outcome = response::read(status, &body, self.endpoint.key.as_deref());
        let retry_after = outcome.as_ref().err().and_then(|_| retry_after.or_else(|| response::retry_delay(&body)));
        (outcome, retry_after)
    }

    fn broken(&self, error: &ureq::Error) -> Failure {
        use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
        let (kind, message) = match error {
            _ if is_about_a_certificate(error) => (Kind::Untrusted, error.to_string()),
            ureq::Error::Timeout(ureq::Timeout::Connect | ureq::Timeout::Resolve) => {
                (Kind::Unreachable, "no connection in time".to_owned())
            }
            ureq::Error::Timeout(_) => {
                (Kind::Passing, format!("timed out at {} s", self.endpoint.timeout.as_secs_f64()))
            }
            ureq::Error::Io(error) => match error.kind() {
                BrokenPipe | ConnectionAborted | ConnectionReset | TimedOut | UnexpectedEof | WouldBlock => {
                    (Kind::Passing, format!("the connection broke ({error})"))
                }
                _ => (Kind::Unreachable, error.to_string()),
            },
            ureq::Error::BodyExceedsLimit(_) => {
                (Kind::Refused, format!("the response is over the limit of {} MB", BODY_LIMIT >> 20))
            }
            ureq::Error::Protocol(_) | ureq::Error::Decompress(..) => (Kind::Passing, error.to_string()),
            other => (Kind::Unreachable, other.to_string()),
        };
        Failure { kind, message: response::quoted(&message, self.endpoint.key.as_deref()) }
    }

    /// The error that ends the run, if the failure means that no request can work.
    fn hopeless(&self, failure: &Failure, tries: u32) -> Option<Error> {
        let never_worked = !self.has_answered.load(Relaxed) && tries >= self.endpoint.tries.min(3);
        let (url, model) = (self.shown_url(), &self.sampling.model);
        let address = "check `--base-url`, which mostly ends in /v1";
        let (what, cure) = match failure.kind {
            Kind::WrongKey if self.endpoint.key.is_none() => (format!("{url} wants a key"), "set OPENAI_API_KEY"),
            Kind::WrongKey => (format!("{url} refuses the key"), "check OPENAI_API_KEY"),
            Kind::NoCredit => ("the account has no credit left".to_owned(), "add some, and run the command again"),
            Kind::WrongModel => (format!("the server has no model `{model}`"), "check `--model`"),
            Kind::WrongUrl => (format!("there is no chat API at {url}"), address),
            Kind::Untrusted if !self.has_answered.load(Relaxed) => (
                format!("the certificate of {url} is not trusted"),
                "if a private authority issued it, name that authority's PEM file in SSL_CERT_FILE",
            ),
            Kind::Foreign if never_worked => (format!("there is no chat API at {url}"), address),
            Kind::Unreachable if never_worked => {
                (format!("cannot connect to {url}"), "check `--base-url`, and that the server has started")
            }
            _ => return None,
        };
        Some(Error::new(format!("{what}: {}", failure.message)).cure(cure))
    }

    /// The address without its password and query, which may be secrets.
    fn shown_url(&self) -> String {
        let (scheme, rest) = self.url.split_once("://").unwrap_or_default();
        let rest = rest.split('?').next().unwrap_or(rest);
        format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or(rest))
    }

    fn hold_back(&self, wait: Duration, failure: &Failure) -> Result<(), Stop> {
        if wait > LONGEST_WAIT {
            let message = format!("the server asks to wait {} s: {}", wait.as_secs(), failure.message);
            return Err(Stop::Fatal(Error::new(message).cure("run the command again then, and it resumes")));
        }
        let mut not_before = lock(&self.not_before);
        *not_before = (*not_before).max(Instant::now() + wait);
        Ok(())
    }

    fn wait(&self, back_off: Duration) -> Result<(), Stop> {
        let own = Instant::now() + back_off;
        while !self.is_halted() {
            let until = own.max(*lock(&self.not_before));
            match until.checked_duration_since(Instant::now()) {
                Some(left) if !left.is_zero() => std::thread::sleep(left.min(Duration::from_millis(100))),
                _ => return Ok(()),
            }
        }
        Err(Stop::Halted)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_about_a_certificate(error: &ureq::Error) -> bool {
    let tls = match error {
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    matches!(tls, Some(rustls::Error::InvalidCertificate(_)))
}
