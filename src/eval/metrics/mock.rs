//! The smallest benchmark, for tests: a turn passes when the reply's code is the gold's, letter for letter.

use std::rc::Rc;

use serde_json::{Map, Value as Json, json};

use super::{Culprit, Exhibit, Extra, Facet, Question, Recorder, Replies, ScoreSource, Speaker, Verdict};
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::eval::chat::{Reply, extract_code};

/// So many dialogues, with ids from `d0`, of three turns each: a request, a revision and some chat.
pub struct Mock(pub usize);

pub const TURNS: [(&str, &str); 3] = [("request", "find(day=1)"), ("revise", "find(day=2)"), ("chat", "")];

/// A sum of floats, which depends on the order that they are added in.
#[derive(Default)]
pub struct Lengths(f64);

impl Extra for Lengths {
    fn merge(&mut self, later: Self) {
        self.0 += later.0;
    }

    fn json(&self) -> Map<String, Json> {
        Map::from_iter([("mock".to_owned(), json!({"roots": self.0}))])
    }

    fn headline(&self) -> Vec<(String, f64)> {
        Vec::new()
    }
}

impl ScoreSource for Mock {
    type Dialogue = usize;
    type Extra = Lengths;

    fn size(&self) -> Option<u64> {
        Some(self.0 as u64)
    }

    fn dialogues(&self) -> impl Iterator<Item = Result<usize>> + Send {
        (0..self.0).map(Ok)
    }

    fn judge(&self) -> impl FnMut(usize, &mut Recorder<'_, Lengths>) -> Result<()> {
        let not_send = Rc::new(TURNS);
        move |index: usize, recorder: &mut Recorder<'_, Lengths>| {
            recorder.dialogue(&format!("d{index}"), ["even", "odd"][index % 2], TURNS.len())?;
            for (name, gold) in *not_send {
                let question =
                    Question { acting: !gold.is_empty(), in_view: false, labels: vec![(Facet::Move, name.into()); 2] };
                recorder.turn(question, |reply, account| {
                    if let Some(account) = account {
                        account.figures.0 += ((reply.print().len() + index) as f64).sqrt();
                    }
                    Ok(verdict(reply, name, gold))
                })?;
                let conversation = vec![(Speaker::User, format!("Please {name}."))];
                recorder.exhibit(|_| Exhibit {
                    conversation: conversation.clone(),
                    gold: gold.into(),
                    ..Exhibit::default()
                });
            }
            Ok(())
        }
    }
}

fn verdict(reply: &Reply, name: &str, gold: &str) -> Verdict {
    let code = match extract_code(&reply.print(), |name| name == "find") {
        Ok(code) => code,
        Err(fault) => return fault.into(),
    };
    let (reason, culprit) = match &*code {
        _ if code == gold => (None, None),
        "" => (Some(Reason::NoAction), None),
        _ if gold.is_empty() => (Some(Reason::StrayCall), None),
        _ if code.starts_with("find(") => (Some(Reason::WrongArgument), Some(Culprit::Parameter("day".into()))),
        _ => (Some(Reason::WrongTool), Some(Culprit::Tools { expected: "find".into(), got: "seek".into() })),
    };
    let fault = reason.map(|reason| Fault::new(reason, format!("expected {gold}, got {code}")));
    Verdict {
        cache_match: Some(fault.is_none()),
        reuse: (name == "revise").then_some(true),
        fault,
        culprit,
        on_topic: None,
    }
}

/// A replies file with the gold for every turn, but where `change` alters a line or makes it null.
pub fn lines(dialogues: usize, trials: usize, change: impl Fn(usize, usize, usize, &mut Json)) -> String {
    let mut out = String::new();
    for (dialogue, trial) in (0..dialogues).flat_map(|dialogue| (1..=trials).map(move |trial| (dialogue, trial))) {
        for (turn, (_, gold)) in (1..).zip(TURNS) {
            let reply = format!("Sure. <CODE>{gold}</CODE>");
            let mut line = json!({"id": format!("d{dialogue}"), "turn": turn, "trial": trial, "reply": reply});
            change(dialogue, turn, trial, &mut line);
            if !line.is_null() {
                out += &format!("{line}\n");
            }
        }
    }
    out
}

pub fn replies(text: impl AsRef<[u8]>) -> Result<Replies> {
    Replies::from_stream("replies.jsonl", text.as_ref())
}
