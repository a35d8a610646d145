//! What a column is for, by what its cells hold.

use indexmap::IndexSet;
use serde_json::Value as Json;

use super::super::calls;
use super::mapping::{Field, Speaker};
use super::words::{self, Mark};
use crate::interop::authoring::shapes::values_in;
use crate::interop::authoring::today::stated_moment;

pub struct Column<'g> {
    pub at: u16,
    pub header: &'g str,
    pub field: Option<Field>,
    /// With those of its namesakes, as "Question 2" is of "Question 1".
    pub cells: Vec<&'g str>,
}

pub fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

pub fn is_call(text: &str) -> bool {
    calls::read(text, &|_| &Json::Null).is_some_and(|calls| !calls.is_empty())
        && text.is_ascii() | text.contains(['{', '='])
}

pub fn is_json(text: &str) -> bool {
    text.starts_with(['{', '[']) && values_in(text).is_some()
}

pub fn is_date(text: &str) -> bool {
    text.split(' ').count() <= 6
        && !text.contains(['=', '{', '"', '_'])
        && text.chars().filter(|c| c.is_alphabetic()).count() <= 20
        && !Mark::Request.is_in(text)
        && !Mark::Reply.is_in(text)
        && stated_moment(text).is_some()
}

fn is_label(text: &str) -> bool {
    text.matches(|c: char| c.is_ascii_digit()).count() <= 1 && words::speaker(text).is_some()
}

fn is_script(text: &str) -> bool {
    text.starts_with("[{") && text.contains("role")
        || text.split([':', '：', ']', '>']).find(|it| !it.is_empty()).is_some_and(is_label) && text.contains('\n')
}

impl Column<'_> {
    fn count(&self, test: impl Fn(&str) -> bool) -> usize {
        self.cells.iter().filter(|text| test(text)).count()
    }

    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        2 * self.count(test) > self.cells.len()
    }

    pub fn distinct(&self) -> IndexSet<&str> {
        self.cells.iter().copied().collect()
    }

    /// How many of its cells name the user or the assistant.
    pub fn parties(&self) -> usize {
        self.count(|text| is_label(text) && matches!(words::speaker(text), Some(Speaker::User | Speaker::Assistant)))
    }

    /// Nothing has claimed it, and it is not the team's own bookkeeping.
    fn is_open(&self) -> bool {
        self.field.is_none() && !Mark::Aside.is_in(self.header)
    }

    /// Sentences, and not names, numbers or a few categories.
    fn is_prose(&self) -> bool {
        let is_sentence = |text: &str| text.contains(' ') || Mark::Request.is_in(text) || Mark::Reply.is_in(text);
        self.mostly(|text| is_sentence(text) && !is_json(text)) && 2 * self.distinct().len() > self.cells.len()
    }

    /// What somebody says, though it may often be a word or an id.
    fn speaks(&self) -> bool {
        let is_speech = |text: &str| Mark::Request.is_in(text) || Mark::Reply.is_in(text);
        self.is_prose() || 4 * self.count(is_speech) > self.cells.len()
    }

    /// A few short words that take turns.
    fn alternates(&self) -> bool {
        let changes = self.cells.windows(2).filter(|pair| pair[0] != pair[1]).count();
        (2..=8).contains(&self.distinct().len())
            && self.cells.len() >= 2 * self.distinct().len()
            && 3 * changes >= 2 * self.cells.len()
            && self.mostly(|text| {
                text.chars().count() <= 20 && text.contains(char::is_alphabetic) && !Mark::Verdict.is_in(text)
            })
    }

    /// How often its numbers start again.
    fn restarts(&self) -> usize {
        let falls =
            |pair: &&[&str]| matches!((pair[0].parse::<u32>(), pair[1].parse::<u32>()), (Ok(a), Ok(1)) if a > 1);
        self.cells.windows(2).filter(falls).count()
    }

    /// What the cells say, against what the header does.
    fn own_field(&self) -> Option<Field> {
        let speakers: IndexSet<_> = self.cells.iter().filter_map(|text| words::speaker(text)).collect();
        let are_speakers = self.mostly(is_label) && speakers.len() > 1;
        match self.field {
            field if self.cells.is_empty() => field,
            None if !self.is_open() && !are_speakers => None,
            field if !matches!(field, Some(Field::Id | Field::Value)) && self.mostly(is_date) => Some(Field::Now),
            Some(Field::Now) => self.cells.iter().any(|text| stated_moment(text).is_some()).then_some(Field::Now),
            _ if are_speakers && self.distinct().len() <= 10 => Some(Field::Speaker),
            Some(Field::Speaker) if self.distinct().len() > 8 || self.count(is_label) == 0 => None,
            Some(Field::Result | Field::Answer | Field::Calls | Field::Tool)
                if self.mostly(|text| Mark::Verdict.is_in(text)) =>
            {
                None
            }
            None | Some(Field::Dialogue | Field::Message) if self.mostly(is_script) => Some(Field::Dialogue),
            None | Some(Field::Arguments | Field::Answer | Field::Tool) if self.mostly(is_call) => Some(Field::Calls),
            Some(Field::Result) if self.count(is_call) == self.cells.len() && !self.mostly(is_json) => {
                Some(Field::Calls)
            }
            Some(Field::Calls) if self.mostly(is_name) => Some(Field::Tool),
            Some(Field::Arguments) if self.mostly(is_name) => Some(Field::Parameter),
            Some(Field::Answer) if self.mostly(is_json) => Some(Field::Result),
            Some(Field::User | Field::Calls | Field::Tool)
                if self.mostly(|text| is_json(text) && !text.contains('(') && !is_call(text) && !is_script(text))
                    && self.count(is_call) == 0 =>
            {
                None
            }
            Some(Field::Dialogue) => Some(Field::Message),
            Some(Field::Id) if self.mostly(|text| text.chars().count() > 24) => None,
            field => field,
        }
    }
}

fn first(columns: &[Column], fields: &[Field]) -> Option<u16> {
    columns.iter().find(|column| column.field.is_some_and(|field| fields.contains(&field))).map(|column| column.at)
}

/// Gives a field that no column has to the open one that scores most, and to its namesakes. Of equals, the last.
fn fill(columns: &mut [Column], field: Field, score: impl Fn(&Column) -> Option<usize>) {
    let open = columns.iter().filter(|column| column.is_open() && !column.cells.is_empty());
    let best =
        open.filter_map(|column| Some((score(column)?, words::letters(column.header)))).max_by_key(|(score, _)| *score);
    if let Some((_, name)) = best.filter(|_| first(columns, &[field]).is_none()) {
        let namesakes = columns.iter_mut().filter(|column| column.is_open() && words::letters(column.header) == name);
        namesakes.for_each(|column| column.field = Some(field));
    }
}

/// Mends what the headers suggest, and fills in what they leave out.
pub fn infer(columns: &mut [Column]) {
    let is_dated = columns.iter().any(|column| column.field == Some(Field::Now) && column.mostly(is_date));
    for column in columns.iter_mut() {
        column.field =
            column.own_field().filter(|field| *field != Field::Now || !is_dated || column.field == Some(Field::Now));
    }
    // "Customer name" and "Response time", beside the columns that hold the words.
    for field in [Some(Field::User), Some(Field::Answer)] {
        if columns.iter().any(|column| column.field == field && column.speaks()) {
            let others = columns.iter_mut().filter(|it| it.field == field && !it.cells.is_empty() && !it.speaks());
            others.for_each(|column| column.field = None);
        }
    }
    // "Single call" and "no result" are kinds of case, where each party has a column of its own.
    let has = |field| columns.iter().any(|column| column.field == Some(field) && column.speaks());
    let has_parties = has(Field::User) && has(Field::Answer);
    for column in columns.iter_mut().filter(|it| it.field == Some(Field::Speaker) && it.parties() == 0) {
        if has_parties || column.mostly(|text| words::speaker(text) == Some(Speaker::Call)) {
            column.field = None;
        }
    }
    let is_identifier = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.lines().all(is_name)
            && text.contains(|c: char| c == '_' || c.is_ascii_uppercase())
    };
    if first(columns, &[Field::Calls]).is_none() {
        fill(columns, Field::Tool, |column| column.mostly(is_identifier).then_some(0));
    }
    let leftmost = |column: &Column| usize::from(u16::MAX - column.at);
    if first(columns, &[Field::Tool]).is_some() && first(columns, &[Field::Calls, Field::Parameter]).is_none() {
        let are_arguments = |text: &str| text.contains(['{', '=']) && calls::arguments(text, &Json::Null).is_some();
        fill(columns, Field::Arguments, |column| column.mostly(are_arguments).then(|| leftmost(column)));
    }
    let call = first(columns, &[Field::Calls, Field::Tool]);
    fill(columns, Field::Result, |it| {
        (it.mostly(is_json) && call.is_some_and(|call| call < it.at)).then(|| leftmost(it))
    });

    let has_one_text =
        columns.iter().filter(|column| column.speaks() && column.field != Some(Field::Task)).count() <= 1;
    if first(columns, &[Field::Answer, Field::Dialogue]).is_none()
        && (has_one_text || first(columns, &[Field::Message]).is_some())
    {
        // A column of categories may take turns too, but then every row is a request.
        let has_replies = columns.iter().any(|it| {
            it.speaks() && 5 * it.count(|text| Mark::Reply.is_in(text) && !Mark::Request.is_in(text)) >= it.cells.len()
        });
        fill(columns, Field::Speaker, |column| (has_replies && column.alternates()).then(|| leftmost(column)));
    }
    if first(columns, &[Field::Speaker]).is_some() {
        if first(columns, &[Field::User]).is_none() {
            fill(columns, Field::Message, |column| Some(column.cells.iter().map(|text| text.len()).sum()));
        }
    } else if first(columns, &[Field::Dialogue]).is_none() {
        if first(columns, &[Field::Message]).is_none() {
            let end = first(columns, &[Field::Calls, Field::Tool, Field::Answer]);
            let asks = |it: &Column| 10 * it.count(|text| Mark::Request.is_in(text)) / it.cells.len();
            fill(columns, Field::User, |it| (it.is_prose() && end.is_none_or(|end| it.at < end)).then(|| asks(it)));
        }
        let user = first(columns, &[Field::User, Field::Message]);
        let replies = |it: &Column| it.mostly(|text| Mark::Reply.is_in(text)) && user.is_some_and(|user| user < it.at);
        fill(columns, Field::Answer, |it| replies(it).then_some(it.cells.len()));
    }

    // Codes in the first column are ids, unless each row has its own where a scenario takes several.
    let rows = columns.iter().map(|column| column.cells.len()).max().unwrap_or(0);
    let (start, is_long) = (columns.first().map(|it| it.at), first(columns, &[Field::Speaker, Field::Turn]).is_some());
    let is_code = |text: &str| !text.contains(' ') && text.contains(|c: char| c.is_ascii_digit());
    fill(columns, Field::Id, |it| {
        (Some(it.at) == start && it.mostly(is_code) && (!is_long || it.distinct().len() < rows)).then_some(0)
    });
    // Numbers that start again count the rows of a scenario.
    let ids = columns.iter().filter(|column| column.field == Some(Field::Id)).count();
    let (has_turn, has_speaker) =
        (first(columns, &[Field::Turn]).is_some(), first(columns, &[Field::Speaker]).is_some());
    if let Some(column) = columns.iter_mut().find(|column| column.field == Some(Field::Id) && column.restarts() > 0) {
        if ids > 1 {
            column.field = None;
        } else if !has_turn && (has_speaker || 5 * column.restarts() >= column.cells.len()) {
            column.field = Some(Field::Turn);
        }
    }
}
