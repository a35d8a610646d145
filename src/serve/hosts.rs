//! The threads that own the episodes, which cannot leave them. An episode's key says which thread has it.
//!
//! All that a request changes is one job on one thread, so a client that hangs up leaves nothing half done.
//!
//! A world's drawn rows take megabytes, so only the episodes last asked for are *awake*. The others keep just what their
//! agent has sent, and playing that again gives the same episode.

use std::collections::{HashMap, HashSet, VecDeque};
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
use crate::base::fault::Fault;
use crate::base::parallel;
use crate::base::random::hash;
use crate::base::value::Value;
use crate::engine::record::Dialogue;
use crate::eval::chat::parsed_call;
use crate::eval::episode::{Episode, Heard, Setup, Stage};

const MOST_THREADS: usize = 16;
/// On all threads together.
const MOST_AWAKE: usize = 64;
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
    /// With their keys, the latest first.
    awake: VecDeque<(String, Episode)>,
    most_awake: usize,
    ended: HashSet<String>,
    expired: HashSet<String>,
}

struct Open {
    ticket: Ticket,
    actions: Vec<Action>,
    last_asked: Instant,
    sent: usize,
}

enum Action {
    Call(String, Result<Value, Fault>),
    Say(String),
}

impl Hosts {
    pub fn start(stage: Stage, schedule: Schedule, idle: Duration, alarm: UnboundedSender<Error>) -> Result<Self> {
        let (stage, schedule, mut senders) = (Arc::new(stage), Arc::new(Mutex::new(schedule)), Vec::new());
        let threads = parallel::all_cores().min(MOST_THREADS);
        let most_awake = MOST_AWAKE / threads;
        for _ in 0..threads {
            let (stage, schedule, alarm) = (stage.clone(), schedule.clone(), alarm.clone());
            let (sender, jobs) = mpsc::channel::<Job>();
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match stage.setup() {
                Ok(setup) => {
                    let (open, awake, ended, expired) = Default::default();
                    Host { setup, schedule, alarm, open, awake, most_awake, ended, expired }.work(&jobs, idle);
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
        self.ask(key, |host, key| {
            host.find(key, 0)?;
            Ok(host.wake(key)?.tools().clone())
        })
        .await
    }

    /// `arguments` are an object, or the JSON of one as a model wrote it.
    pub async fn call(&self, key: &str, name: String, arguments: Json) -> Served<Json> {
        self.ask(key, move |host, key| {
            let given =
                Value::deserialize(&arguments).or_else(|error| refuse(StatusCode::BAD_REQUEST, error.to_string()))?;
            let size = name.len() + arguments.to_string().len();
            let arguments = parsed_call(&name, &given).arguments.map_err(|(fault, _)| fault);
            let episode = host.before(key, Action::Call(name.clone(), arguments.clone()), size)?;
            let content = episode.call(&name, arguments)?;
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
        self.ask(key, move |host, key| match host.before(key, Action::Say(text.clone()), text.len())?.say(&text)? {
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
        self.open.insert(key.to_owned(), Open { ticket, actions: Vec::new(), last_asked: Instant::now(), sent: 0 });
        self.keep_awake(key, episode);
        Ok(answer)
    }

    fn episode(&self, ticket: &Ticket) -> Result<(String, Episode)> {
        let json = self.schedule().dialogue(ticket)?;
        let dialogue: Dialogue = serde_json::from_slice(&json)?;
        Ok((dialogue.id.clone(), Episode::new(&self.setup, Arc::new(dialogue))?))
    }

    fn keep_awake(&mut self, key: &str, episode: Episode) -> &mut Episode {
        self.awake.truncate(self.most_awake - 1);
        self.awake.push_front((key.to_owned(), episode));
        &mut self.awake[0].1
    }

    fn wake(&mut self, key: &str) -> Result<&mut Episode> {
        let episode = self.take(key)?;
        Ok(self.keep_awake(key, episode))
    }

    /// An open episode as it now stands, whether or not it was awake.
    fn take(&mut self, key: &str) -> Result<Episode> {
        let at = self.awake.iter().position(|(own, _)| own == key);
        if let Some((_, episode)) = at.and_then(|at| self.awake.remove(at)) {
            return Ok(episode);
        }
        let open = self.open.get(key).ok_or_else(|| Error::new("the episode is not open"))?;
        let (_, mut episode) = self.episode(&open.ticket)?;
        for action in &open.actions {
            match action {
                Action::Call(name, arguments) => drop(episode.call(name, arguments.clone())?),
                Action::Say(text) => drop(episode.say(text)?),
            }
        }
        Ok(episode)
    }

    /// Notes an action of so many bytes, and returns the episode that the caller is to do it in.
    fn before(&mut self, key: &str, action: Action, bytes: usize) -> Served<&mut Episode> {
        self.find(key, bytes)?;
        let episode = self.take(key)?;
        self.find(key, 0)?.actions.push(action);
        Ok(self.keep_awake(key, episode))
    }

    /// Refuses an episode that is not open, or has no room for so many more bytes.
    fn find(&mut self, key: &str, bytes: usize) -> Served<&mut Open> {
        match self.open.get_mut(key) {
            Some(open) if open.sent + bytes > SENT_LIMIT => {
                let message = format!("the episode would be over the limit of {} MB", SENT_LIMIT >> 20);
                refuse(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            Some(open) => {
                (open.last_asked, open.sent) = (Instant::now(), open.sent + bytes);
                Ok(open)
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
        let (episode, open) = (self.take(key), self.open.remove(key));
        let Some(Open { ticket, .. }) = open else { return Ok(()) };
        let is_done = episode.as_ref().is_ok_and(Episode::is_done);
        let keys = if is_done { &mut self.ended } else { &mut self.expired };
        keys.insert(key.to_owned());
        let stored = episode.map(|episode| episode.stored(ticket.trial));
        let saved = stored.and_then(|stored| self.schedule().save(&stored));
        saved.or_else(|error| {
            _ = self.alarm.send(error);
            refuse(StatusCode::INTERNAL_SERVER_ERROR, "the episode could not be saved, so the server stops")
        })
    }
}
