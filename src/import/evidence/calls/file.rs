//! Hands over a log's records one at a time: its lines, or the items of one JSON document.

use std::io::{BufRead, Read};
use std::path::Path;

use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::Value as Json;

use crate::base::error::{InFile, Place, Result};
use crate::base::text;

/// The most that one line may hold, in bytes.
const LINE_LIMIT: u64 = 32 << 20;

/// A record, or where and why one could not be read. The reason never quotes the log.
pub type Record = Result<Json, String>;

/// `take` gets each record with its place.
pub fn read(path: &Path, mut take: impl FnMut(Record, &dyn Fn() -> Place)) -> Result<()> {
    let mut reader = text::open(path)?;
    let (mut line, mut number) = (Vec::new(), 0);
    let mut is_first = true;
    loop {
        line.clear();
        number += 1;
        if (&mut reader).take(LINE_LIMIT).read_until(b'\n', &mut line).in_file(path)? == 0 {
            return Ok(());
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let is_list = line.trim_ascii().starts_with(b"[");
        // A list on one line is a whole log, unless more lines follow. A cut first line is followed by a record.
        let is_followed = reader.fill_buf().in_file(path)?.starts_with(if is_list { b"[" } else { b"{" });
        let parse = || text::parse_json::<Json>(&String::from_utf8_lossy(&line));
        if std::mem::take(&mut is_first) && !is_followed && (is_list || parse().is_err_and(|error| error.is_eof())) {
            return read_document(path, line.as_slice().chain(reader), number, take);
        }
        let is_cut = line.len() as u64 == LINE_LIMIT && !line.ends_with(b"\n");
        if is_cut {
            reader.skip_until(b'\n').in_file(path)?;
        }
        let why = |error: serde_json::Error| match is_cut {
            true => format!("it is over the limit of {} MB", LINE_LIMIT >> 20),
            false => format!("it is not JSON, from column {}", error.column()),
        };
        take(parse().map_err(why), &|| Place::line(path, number));
    }
}

/// `first_line` is the one on which the document starts.
fn read_document(
    path: &Path,
    mut reader: impl BufRead,
    first_line: usize,
    mut take: impl FnMut(Record, &dyn Fn() -> Place),
) -> Result<()> {
    let mut count = 0;
    let mut item = |record: Json| {
        count += 1;
        take(Ok(record), &|| Place::part(path, format!("record {count}")));
    };
    let is_list = reader.fill_buf().in_file(path)?.trim_ascii_start().starts_with(b"[");
    let mut document = serde_json::Deserializer::from_reader(reader);
    let read = match is_list {
        true => document.deserialize_seq(Items(&mut item)),
        false => document.into_iter().try_for_each(|record| record.map(&mut item)),
    };
    if let Err(error) = read {
        let why = format!("it is not JSON, from column {}, and nothing after it can be read", error.column());
        take(Err(why), &|| Place::line(path, first_line + error.line().saturating_sub(1)));
    }
    Ok(())
}

/// Takes a list's items without holding them all.
struct Items<F>(F);

impl<'de, F: FnMut(Json)> Visitor<'de> for Items<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            (self.0)(item);
        }
        Ok(())
    }
}
