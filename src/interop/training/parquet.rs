//! Rows as a Parquet file. The first row says what the columns are.

use std::io::Write;
use std::sync::Arc;

use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::Value as Json;

use super::floats::exact_text;
use crate::base::error::{Error, Result};
use crate::eval::chat::Dialect;

/// A row group is held in memory until it has this much text.
const GROUP_BYTES: usize = 32 << 20;
const MESSAGE_FIELDS: [&str; 2] = ["role", "content"];

pub struct Parquet {
    dialect: Dialect,
    /// Its bytes are passed on after each row group.
    writer: Option<SerializedFileWriter<Vec<u8>>>,
    leaves: Vec<Leaf>,
    bytes: usize,
}

/// One column of values, as Parquet stores it.
struct Leaf {
    column: String,
    cells: Cells,
}

enum Cells {
    Flags(Vec<bool>),
    Numbers(Vec<i64>),
    Texts(Vec<ByteArray>),
    /// One field of each item, or else the whole item as JSON, with Parquet's definition and repetition levels.
    Lists {
        field: Option<&'static str>,
        texts: Vec<ByteArray>,
        defined: Vec<i16>,
        repeated: Vec<i16>,
    },
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        Self::new(error.to_string())
    }
}

impl Parquet {
    /// In the code dialect a message is a struct of role and content. In the calls dialect it is JSON.
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, writer: None, leaves: Vec::new(), bytes: 0 }
    }

    fn begin(&mut self, first: &Json) -> Result<()> {
        let mut schema = String::new();
        for (name, value) in first.as_object().into_iter().flatten() {
            let list = |item: &str| format!("required group {name} (LIST) {{ repeated group list {{ {item} }} }}");
            let lists = |field| Cells::Lists { field, texts: vec![], defined: vec![], repeated: vec![] };
            let (declaration, cells) = match value {
                Json::Bool(_) => (format!("required boolean {name};"), vec![Cells::Flags(vec![])]),
                Json::Number(_) => (format!("required int64 {name};"), vec![Cells::Numbers(vec![])]),
                Json::Array(_) if self.dialect == Dialect::Code => {
                    let fields = MESSAGE_FIELDS.map(|field| format!("required binary {field} (STRING);")).concat();
                    (
                        list(&format!("required group element {{ {fields} }}")),
                        MESSAGE_FIELDS.map(Some).map(lists).into(),
                    )
                }
                Json::Array(_) => (list("required binary element (JSON);"), vec![lists(None)]),
                _ => (format!("required binary {name} (STRING);"), vec![Cells::Texts(vec![])]),
            };
            schema.push_str(&declaration);
            self.leaves.extend(cells.into_iter().map(|cells| Leaf { column: name.clone(), cells }));
        }
        let schema = parse_message_type(&format!("message row {{ {schema} }}"))?;
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
        self.writer = Some(SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))?);
        Ok(())
    }

    pub fn add(&mut self, row: &Json, out: &mut impl Write) -> Result<()> {
        if self.writer.is_none() {
            self.begin(row)?;
        }
        self.bytes += self.leaves.iter_mut().map(|leaf| leaf.cells.add(&row[&leaf.column])).sum::<usize>();
        if self.bytes >= GROUP_BYTES { self.write_group(out) } else { Ok(()) }
    }

    fn write_group(&mut self, out: &mut impl Write) -> Result<()> {
        let Some(writer) = self.writer.as_mut().filter(|_| self.bytes > 0) else { return Ok(()) };
        let mut group = writer.next_row_group()?;
        for leaf in &mut self.leaves {
            let mut column = group.next_column()?.expect("the schema has a column for each leaf");
            match &mut leaf.cells {
                Cells::Flags(flags) => column.typed::<BoolType>().write_batch(&std::mem::take(flags), None, None),
                Cells::Numbers(all) => column.typed::<Int64Type>().write_batch(&std::mem::take(all), None, None),
                Cells::Texts(texts) => column.typed::<ByteArrayType>().write_batch(&std::mem::take(texts), None, None),
                Cells::Lists { texts, defined, repeated, .. } => {
                    let [defined, repeated] = [defined, repeated].map(std::mem::take);
                    column.typed::<ByteArrayType>().write_batch(&std::mem::take(texts), Some(&defined), Some(&repeated))
                }
            }?;
            column.close()?;
        }
        group.close()?;
        self.bytes = 0;
        Ok(out.write_all(&std::mem::take(writer.inner_mut()))?)
    }

    pub fn finish(mut self, out: &mut impl Write) -> Result<()> {
        if self.writer.is_none() {
            self.begin(&serde_json::json!({"id": "", "turn": 0}))?;
        }
        self.write_group(out)?;
        self.writer.map_or(Ok(()), |writer| Ok(out.write_all(&writer.into_inner()?)?))
    }
}

impl Cells {
    /// Returns about how many bytes the cell takes.
    fn add(&mut self, cell: &Json) -> usize {
        let keep = |value: &Json, texts: &mut Vec<ByteArray>| {
            let text = value.as_str().map_or_else(|| exact_text(value), str::to_owned);
            texts.push(text.into_bytes().into());
            texts[texts.len() - 1].len()
        };
        match self {
            Self::Flags(flags) => flags.push(cell == true),
            Self::Numbers(numbers) => numbers.push(cell.as_i64().unwrap_or_default()),
            Self::Texts(texts) => return keep(cell, texts),
            Self::Lists { field, texts, defined, repeated } => {
                let items = cell.as_array().map_or(&[][..], Vec::as_slice);
                for place in 0..items.len().max(1) {
                    defined.push(i16::from(!items.is_empty()));
                    repeated.push(i16::from(place > 0));
                }
                return items.iter().map(|item| keep(field.map_or(item, |field| &item[field]), texts)).sum();
            }
        }
        size_of::<i64>()
    }
}
