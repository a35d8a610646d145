//! The threads that own the episodes, which cannot leave them. An episode's key says which thread has it.
//!
//! All that a request changes is one job on one thread, so a client that hangs up leaves nothing half done.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::refusal::{Served, refuse};
use super::schedule::{Schedule, Ticket};
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::base::random::hash;
use crate::base::value::Value;
use crate::engine::record::Dialogue;
use crate::eval::chat::parsed_call;
use crate::eval::episode::{Episode, Heard, Setup, Stage};

const MOST_THREADS: usize = 16;
const STACK_BYTES: usize = 8 << 20;
/// How often idle episodes are looked for.
const SWEEP: Duration = Duration::from_millis(250);
/// The most that an agent may send in one episode, so that `check` can read its line.
const SENT_LIMIT: usize = 64 << 20;

type Job = Box<dyn FnOnce(&mut Host) + Send>;

pub struct Hosts(Vec<Sender<Job>>);

struct Host {
    setup: Rc<Setup>,
    schedule: Arc<Mutex<Schedule>>,
    /// Stops the server.
    alarm: UnboundedSender<Error>,
    open: HashMap<String, Open>,
    ended: HashSet<String>,
    expired: HashSet<String>,
}

struct Open {
    episode: Episode,
    trial: u32,
    last_asked: Instant,
    sent: usize,
}

impl Hosts {
    pub fn start(stage: Stage, schedule: Schedule, idle: Duration, alarm: UnboundedSender<Error>) -> Result<Self> {
        let (stage, schedule, mut senders) = (Arc::new(stage), Arc::new(Mutex::new(schedule)), Vec::new());
        for _ in 0..parallel::all_cores().min(MOST_THREADS) {
            let (stage, schedule, alarm) = (stage.clone(), schedule.clone(), alarm.clone());
            let (sender, jobs) = mpsc::channel::<Job>();
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match stage.setup() {
                Ok(setup) => {
                    let (open, ended, expired) = Default::default();
                    Host { setup, schedule, alarm, open, ended, expired }.work(&jobs, idle);
                }
                Err(error) => _ = alarm.send(error),
            })?;
            senders.push(sender);
        }
        Ok(Self(senders))
    }

    async fn ask(&self, key: &str, job: impl FnOnce(&mut Host, &str) -> Served<Json> + Send + 'static) -> Served<Json> {
        let (thread, key) = (&self.0[hash(0, key) as usize % self.0.len()], key.to_owned());
        let (sender, answer) = oneshot::channel();
        _ = thread.send(Box::new(move |host: &mut Host| _ = sender.send(job(host, &key))));
        answer.await.unwrap_or_else(|_| Err(Error::new("a thread failed").into()))
    }

    pub async fn begin(&self, id: Option<String>) -> Served<Json> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| Error::new(format!("the system gives no random bytes: {error}")))?;
        let key = format!("{:032x}", u128::from_le_bytes(bytes));
        self.ask(&key, move |host, key| host.begin(key, id.as_deref())).await
    }

    /// Refuses an episode that is not open.
    pub async fn touch(&self, key: &str) -> Served<()> {
        self.ask(key, |host, key| host.find(key, 0).map(|_| Json::Null)).await.map(drop)
    }

    pub async fn tools(&self, key: &str) -> Served<Json> {
        self.ask(key, |host, key| Ok(host.find(key, 0)?.tools().clone())).await
    }

    /// `arguments` are an object, or the JSON of one as a model wrote it.
    pub async fn call(&self, key: &str, name: String, arguments: Json) -> Served<Json> {
        self.ask(key, move |host, key| {
            let given =
                Value::deserialize(&arguments).or_else(|error| refuse(StatusCode::BAD_REQUEST, error.to_string()))?;
            let episode = host.find(key, name.len() + arguments.to_string().len())?;
            let content = episode.call(&name, parsed_call(&name, &given).arguments.map_err(|(fault, _)| fault))?;
            if !episode.is_done() {
                return Ok(json!({"content": content}));
            }
            let verdict = episode.verdict();
            host.end(key)?;
            Ok(json!({"content": content, "done": true, "verdict": verdict}))
        })
        .await
    }

    pub async fn say(&self, key: &str, text: String) -> Served<Json> {
        self.ask(key, move |host, key| match host.find(key, text.len())?.say(&text)? {
            Heard::User { text, system: None } => Ok(json!({"done": false, "user": text})),
            Heard::User { text, system } => Ok(json!({"done": false, "user": text, "system": system})),
            Heard::Done(verdict) => host.end(key).map(|()| json!({"done": true, "verdict": verdict})),
        })
        .await
    }
}

impl Host {
    fn work(mut self, jobs: &Receiver<Job>, idle: Duration) {
        let mut swept = Instant::now();
        loop {
            match jobs.recv_timeout(SWEEP) {
                // A fault of ours in one episode must not cost the others.
                Ok(job) => _ = catch_unwind(AssertUnwindSafe(|| job(&mut self))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if swept.elapsed() >= SWEEP {
                let idlers = self.open.iter().filter(|(_, open)| open.last_asked.elapsed() >= idle);
                for key in idlers.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                    _ = self.end(&key);
                }
                swept = Instant::now();
            }
        }
    }

    fn schedule(&self) -> MutexGuard<'_, Schedule> {
        self.schedule.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&mut self, key: &str, id: Option<&str>) -> Served<Json> {
        let ticket = self.schedule().take(id)?;
        let (id, episode) = self.episode(&ticket).inspect_err(|_| self.schedule().abandon(&ticket))?;
        let answer = json!({
            "episode": key,
            "id": id,
            "trial": ticket.trial,
            "system": episode.system(),
            "tools": episode.tools(),
            "user": episode.user(),
        });
        self.open.insert(key.to_owned(), Open { episode, trial: ticket.trial, last_asked: Instant::now(), sent: 0 });
        Ok(answer)
    }

    fn episode(&self, ticket: &Ticket) -> Result<(String, Episode)> {
        let dialogue: Dialogue = serde_json::from_slice(&ticket.dialogue)?;
        Ok((dialogue.id.clone(), Episode::new(&self.setup, Arc::new(dialogue))?))
    }

    /// The open episode, which is to take so many more bytes.
    fn find(&mut self, key: &str, bytes: usize) -> Served<&mut Episode> {
        match self.open.get_mut(key) {
            Some(open) if open.sent + bytes > SENT_LIMIT => {
                let message = format!("the episode would be over the limit of {} MB", SENT_LIMIT >> 20);
                refuse(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            Some(open) => {
                (open.last_asked, open.sent) = (Instant::now(), open.sent + bytes);
                Ok(&mut open.episode)
            }
            None if self.ended.contains(key) => refuse(StatusCode::CONFLICT, "the episode has ended"),
            None if self.expired.contains(key) => {
                refuse(StatusCode::CONFLICT, "the episode has ended: it was idle for too long, and expired")
            }
            None => refuse(StatusCode::NOT_FOUND, "there is no such episode: `POST /episodes` starts one"),
        }
    }

    /// The episode is in the file before anyone hears that it has ended.
    fn end(&mut self, key: &str) -> Served<()> {
        let Some((key, Open { episode, trial, .. })) = self.open.remove_entry(key) else { return Ok(()) };
        let keys = if episode.is_done() { &mut self.ended } else { &mut self.expired };
        keys.insert(key);
        let stored = episode.stored(trial);
        let saved = self.schedule().save(&stored);
        saved.or_else(|error| {
            _ = self.alarm.send(error);
            refuse(StatusCode::INTERNAL_SERVER_ERROR, "the episode could not be saved, so the server stops")
        })
    }
}
