use std::io::{BufRead, BufWriter, Write};
use std::path::PathBuf;

use chrono::{NaiveDateTime, NaiveTime};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Status;
use super::world::WorldFlags;
use crate::base::error::{Error, Place, Result};
use crate::base::text;
use crate::base::value::{Value, time};
use crate::engine::pack::Pack;
use crate::engine::recipe::Recipe;
use crate::engine::session::{Executor, Trace};
use crate::engine::world::Domain;
use crate::eval::chat::show_call;
use crate::sandbox::{Code, Sandbox};

/// Run plans or calls against a domain's tools, and print what they give
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"id": 1, "plan": "save_to_cache(key=\"a\", value=search_attractions(city=\"Boston\"))"}' | turnsmith exec -"#)]
pub struct Arguments {
    /// Lines of {"id", "plan"} or {"id", "calls": [{"name", "arguments"}]}, each with an optional "now"; `-` is standard input
    #[arg(value_name = "PLANS.jsonl")]
    plans: PathBuf,
    #[command(flatten)]
    world: WorldFlags,
}

#[derive(Deserialize)]
struct Task {
    id: Json,
    plan: Option<String>,
    calls: Option<Vec<Call>>,
    now: Option<String>,
}

#[derive(Deserialize)]
struct Call {
    name: String,
    /// An object, or one as JSON text.
    #[serde(default)]
    arguments: Value,
}

const LINE: &str =
    r#"write one object a line: {"id": "a", "plan": "…"} or {"id": "a", "calls": [{"name": "…", "arguments": {}}]}"#;

impl Task {
    fn now(&self) -> Result<Option<NaiveDateTime>> {
        let read = |now: &String| {
            let moment = time::parse_moment(now).or_else(|| Some(time::parse_date(now)?.and_time(NaiveTime::MIN)));
            moment.ok_or_else(|| {
                Error::new(format!("`{now}` is no date or time")).cure("write it as 2026-03-10T09:14:00")
            })
        };
        self.now.as_ref().map(read).transpose()
    }
}

pub fn run(Arguments { plans, world }: Arguments) -> Result<Status> {
    let usual = Recipe::default();
    let pack = Pack::open(&world.domain.unwrap_or(usual.domain))?;
    let domain = Domain::new(pack, world.seed.unwrap_or(usual.seed), &world.data)?;
    let lines: Box<dyn BufRead> =
        if plans.as_os_str() == "-" { Box::new(text::decode(std::io::stdin())) } else { Box::new(text::open(&plans)?) };
    let (mut executor, mut sandbox) = (Executor::new(&domain), Sandbox::default());
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (number, line) in (1..).zip(lines.lines()) {
        let at = |error: Error| error.at(Place::line(&plans, number));
        let line = line.map_err(|error| at(error.into()))?;
        if line.trim().is_empty() {
            continue;
        }
        let task: Task = serde_json::from_str(&line).map_err(|error| at(Error::from(error).cure(LINE)))?;
        let now = task.now().map_err(at)?;
        executor.begin_dialogue(now.unwrap_or(domain.pack.now[0].and_time(NaiveTime::MIN)));
        let plan = match (task.plan, task.calls) {
            (Some(plan), None) => plan,
            (None, Some(calls)) => {
                let results: Vec<Json> = calls.into_iter().map(|call| result_of(call, &mut executor)).collect();
                writeln!(out, "{}", json!({"id": task.id, "results": results}))?;
                out.flush()?;
                continue;
            }
            _ => return Err(at(Error::new("a line needs either `plan` or `calls`").cure(LINE))),
        };
        match Code::parse(plan).run(now, &mut executor, &mut sandbox)? {
            Ok(()) => write_cache(&task.id, &executor, &mut out)?,
            Err(fault) => {
                writeln!(
                    out,
                    "{}",
                    json!({"id": task.id, "ok": false, "error": fault.message, "reason": fault.reason})
                )?;
            }
        }
        out.flush()?;
    }
    Ok(Status::Done)
}

fn result_of(Call { name, arguments }: Call, executor: &mut Executor) -> Json {
    let arguments = match arguments {
        Value::Null => Value::Object(Default::default()),
        Value::Text(text) => serde_json::from_str(&text).unwrap_or(Value::Text(text)),
        arguments => arguments,
    };
    // The limits of a turn are on each call here, so that a long line is not cut short.
    executor.trace = Trace::default();
    let shown = show_call(executor, &name, &arguments);
    match (shown, executor.trace.obtained.last().and_then(|obtained| obtained.result.refusal.as_ref())) {
        (Err(fault), _) => json!({"refused": true, "why": fault.message}),
        (_, Some(refusal)) => json!({"refused": true, "why": refusal.name}),
        (Ok((_, value)), None) => json!({"value": value}),
    }
}

/// Row by row, since a cache may hold millions.
fn write_cache(id: &Json, executor: &Executor, out: &mut impl Write) -> std::io::Result<()> {
    let comma = |at: usize| if at == 0 { "" } else { "," };
    write!(out, r#"{{"id":{id},"ok":true,"cache":{{"#)?;
    for (at, entry) in executor.cache.entries().iter().enumerate() {
        write!(out, "{}{}:[", comma(at), json!(entry.key))?;
        for (at, row) in entry.result.objects(&executor.world).enumerate() {
            out.write_all(comma(at).as_bytes())?;
            serde_json::to_writer(&mut *out, &row)?;
        }
        out.write_all(b"]")?;
    }
    out.write_all(b"}}\n")
}
