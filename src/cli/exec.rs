use std::io::{BufRead, BufWriter, Write};
use std::path::PathBuf;

use chrono::{NaiveDateTime, NaiveTime};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Status;
use super::world::WorldFlags;
use crate::base::error::{Error, Place, Result};
use crate::base::text;
use crate::base::value::time;
use crate::engine::pack::Pack;
use crate::engine::recipe::Recipe;
use crate::engine::session::Executor;
use crate::engine::world::Domain;
use crate::sandbox::{Code, Sandbox};

/// Run plans against a domain's tools, and print what each leaves in the cache
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"id": 1, "plan": "save_to_cache(key=\"a\", value=search_attractions(city=\"Boston\"))"}' | turnsmith exec -"#)]
pub struct Arguments {
    /// Lines of {"id", "plan"}, each with an optional "now"; `-` is standard input
    #[arg(value_name = "PLANS.jsonl")]
    plans: PathBuf,
    #[command(flatten)]
    world: WorldFlags,
}

#[derive(Deserialize)]
struct Task {
    id: Json,
    plan: String,
    now: Option<String>,
}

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
    let (mut session, mut sandbox) = (Executor::new(&domain), Sandbox::default());
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (number, line) in (1..).zip(lines.lines()) {
        let at = |error: Error| error.at(Place::line(&plans, number));
        let line = line.map_err(|error| at(error.into()))?;
        if line.trim().is_empty() {
            continue;
        }
        let task: Task = serde_json::from_str(&line)
            .map_err(|error| at(Error::from(error).cure(r#"write one object a line: {"id": "a", "plan": "…"}"#)))?;
        let now = task.now().map_err(at)?;
        session.begin_dialogue(now.unwrap_or(domain.pack.now[0].and_time(NaiveTime::MIN)));
        match Code::parse(task.plan).run(now, &mut session, &mut sandbox)? {
            Ok(()) => write_cache(&task.id, &session, &mut out)?,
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

/// Row by row, since a cache may hold millions.
fn write_cache(id: &Json, session: &Executor, out: &mut impl Write) -> std::io::Result<()> {
    let comma = |at: usize| if at == 0 { "" } else { "," };
    write!(out, r#"{{"id":{id},"ok":true,"cache":{{"#)?;
    for (at, entry) in session.cache.entries().iter().enumerate() {
        write!(out, "{}{}:[", comma(at), json!(entry.key))?;
        for (at, row) in entry.result.objects(&session.world).enumerate() {
            out.write_all(comma(at).as_bytes())?;
            serde_json::to_writer(&mut *out, &row)?;
        }
        out.write_all(b"]")?;
    }
    out.write_all(b"}}\n")
}
