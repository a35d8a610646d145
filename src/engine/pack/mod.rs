//! Reads and validates a domain. Once a pack has loaded, every name in it is an index.

mod code;
mod convention;
mod csv_file;
mod effect;
mod entity;
mod errand;
pub mod expression;
mod form;
mod goals;
pub mod graph;
mod ids;
pub mod kind;
mod link;
mod locale;
mod original;
mod parameter;
mod policy;
pub mod schema;
mod spelling;
mod style;
mod table;
mod tool;
mod validity;
pub mod words;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use typed_index_collections::TiVec;

pub use self::code::{CallLine, Code, Line};
pub use self::convention::is_exact;
pub use self::csv_file::{CsvFile, plain as plain_name};
pub use self::effect::Effect;
pub use self::entity::{Column, Entity, Order, ROW_LIMIT};
pub use self::errand::{AIM, Check, Draw, Errand, Errands, Retry, Way};
pub use self::form::Form;
pub use self::goals::{Condition, Goals};
pub(crate) use self::ids::index_type;
pub use self::ids::{ColumnId, EntityId, ErrandId, FindId, KindId, LinkId, ParameterId, RuleId, ToolId};
pub use self::kind::Kind;
pub use self::link::{Carried, Link, Mix};
pub use self::locale::Locale;
pub use self::original::{ORIGINALS_FILE, ORIGINALS_LIMIT, Original};
pub use self::parameter::{Comparison, Paging, Parameter, Required};
pub use self::policy::{Adjustment, Demand, Policy, Rule, ToolRule};
use self::schema::PackFile;
pub use self::schema::{Offer, RangeForm, TestName, ToolKind, Type};
pub use self::spelling::Spelling;
pub use self::style::Style;
pub use self::table::{Table, TableColumn};
pub use self::tool::{Action, NOT_FOUND, Nearest, NearestInput, PRIOR_RESULTS, Tool};
pub use self::validity::violation;
use crate::base::embedded::{self, Grammars, Packs};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::random::hash;
use crate::base::text::{self, Source};
use crate::base::value::{Text, Value};

/// The version of the pack format.
pub const FORMAT: u32 = 1;
/// The most that a pack's TOML file may hold, in bytes.
pub const FILE_LIMIT: u64 = 16 << 20;
/// The most that a table may hold, in bytes.
pub const TABLE_LIMIT: u64 = 4 << 30;

pub const PACK_FILE: &str = "pack.toml";

pub const SAVE_TO_CACHE: &str = "save_to_cache";
pub const GET_FROM_CACHE: &str = "get_results_from_cache";
pub const SEEK_INFORMATION: &str = "seek_information";
pub const SORT_RESULTS: &str = "sort_results";
pub const ADJUST_DATE: &str = "adjust_date";
/// The tools that the code dialect always has.
pub const BUILT_INS: [&str; 5] = [SAVE_TO_CACHE, GET_FROM_CACHE, SEEK_INFORMATION, SORT_RESULTS, ADJUST_DATE];

/// The names of a list's items, in its order.
type Names<Id> = indexmap::IndexMap<Text, Id, FxBuildHasher>;
type Files = Vec<(String, Cow<'static, [u8]>)>;

#[derive(Default)]
pub struct Pack {
    pub name: Text,
    pub code: Text,
    /// Where it was read from, as errors name it.
    pub folder: String,
    /// The first and last day on which a dialogue may start.
    pub now: [NaiveDate; 2],
    pub offer: Offer,
    pub style: Style,
    /// Each fact's name and kind.
    pub context: Vec<(Text, KindId)>,
    pub tables: Vec<Table>,
    pub kinds: TiVec<KindId, Kind>,
    /// The declared entities, then one for each tool that makes or pairs rows.
    pub entities: TiVec<EntityId, Entity>,
    pub tools: TiVec<ToolId, Tool>,
    pub policy: Policy,
    pub errands: Errands,
    pub links: TiVec<LinkId, Link>,
    pub mixes: Vec<Mix>,
    pub goals: Goals,
    pub locales: Vec<Locale>,
    /// Its files by name, for a dataset to copy.
    pub files: Files,
    /// A digest of its content, whatever the files' line ends or separators.
    pub digest: u64,
    pub form: Form,
    kind_names: Names<KindId>,
    entity_names: Names<EntityId>,
    tool_names: Names<ToolId>,
    identifiers: FxHashMap<Text, ToolId>,
}

fn index_of<Id: Copy>(names: &Names<Id>, what: &str, name: &str) -> Result<Id> {
    names.get(name).copied().ok_or_else(|| Error::unknown(what, name, names.keys()))
}

/// The Python identifier that stands for a wire name.
pub fn identifier(name: &str) -> Text {
    #[rustfmt::skip]
    const KEYWORDS: [&str; 36] = [
        "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
        "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
        "not", "or", "pass", "print", "raise", "return", "try", "while", "with", "yield",
    ];
    let mut identifier: Text = match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        true => name.into(),
        false => name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect(),
    };
    if !identifier.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        identifier.insert(0, '_');
    }
    if KEYWORDS.contains(&name) {
        identifier.push('_');
    }
    identifier
}

impl Pack {
    pub fn built_in_names() -> Vec<String> {
        embedded::folders::<Packs>()
    }

    /// Opens a built-in pack by its name, or else a pack's folder.
    pub fn open(domain: &str) -> Result<Self> {
        if Self::built_in_names().iter().any(|name| name == domain) {
            return Self::from_files(format!("domain-data/{domain}"), embedded::files::<Packs>(domain));
        }
        if !Path::new(domain).exists() {
            return Err(Error::unknown("built-in domain or folder", domain, Self::built_in_names()));
        }
        Self::read(Path::new(domain))
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_in(folder, Form::Canonical)
    }

    pub fn read_in(folder: &Path, form: Form) -> Result<Self> {
        let mut files = Files::new();
        for entry in std::fs::read_dir(folder).in_file(folder)? {
            let path = entry.in_file(folder)?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if is_pack_file(&name) {
                let limit = if name == ORIGINALS_FILE { ORIGINALS_LIMIT } else { FILE_LIMIT };
                text::check_size(&path, if name.ends_with(".csv") { TABLE_LIMIT } else { limit })?;
                files.push((name, std::fs::read(&path).in_file(&path)?.into()));
            }
        }
        files.sort();
        Self::load(folder.display().to_string(), files, form)
    }

    pub fn from_files(folder: String, files: Files) -> Result<Self> {
        Self::load(folder, files, Form::Canonical)
    }

    fn load(folder: String, mut files: Files, form: Form) -> Result<Self> {
        files.retain(|(name, _)| is_pack_file(name));
        let mut pack = Self { folder, files, form, ..Self::default() };
        let (mut locales, mut originals) = (Vec::new(), None);
        for (name, bytes) in &pack.files {
            let path = pack.path(name);
            if let Some(table) = name.strip_suffix(".csv") {
                let table = CsvFile::read(&path, text::decode(bytes.as_ref()), &[])?.into_table(table, &pack.form)?;
                pack.digest = table.digest(pack.digest);
                pack.tables.push(table);
            } else {
                let file = pack.decode(name, bytes)?;
                pack.digest = file.text.lines().fold(pack.digest, hash);
                match name.strip_suffix(".toml") {
                    Some(locale) if name != PACK_FILE => locales.push((locale.to_owned(), file)),
                    Some(_) => {}
                    None => originals = Some(file),
                }
            }
        }
        let file = pack.source()?;
        let written: PackFile = file.toml()?;
        pack.resolve(&written, &file)?;
        originals.map_or(Ok(()), |file| original::attach(&file, &mut pack))?;
        for (name, file) in locales {
            let locale = Locale::resolve(&name, file, &mut pack)?;
            pack.locales.push(locale);
        }
        let says_utc = || pack.locales.iter().any(|locale| convention::says_utc(&locale.words.description));
        let utc = written.utc.unwrap_or_else(says_utc);
        pack.kinds.iter_mut().for_each(|kind| kind.set_clock(utc));
        pack.form.learn(pack.tables.iter().flat_map(Table::values));
        pack.form.learn(pack.kinds.iter().flat_map(|kind| &kind.pool));
        pack.form.learn(pack.locales.iter().flat_map(|locale| &locale.samples).flatten());
        Ok(pack)
    }

    fn decode(&self, name: &str, bytes: &[u8]) -> Result<Source> {
        let mut file = Source::decode(self.path(name), bytes)?;
        if self.form.is_canonical()
            && let Cow::Owned(composed) = text::composed(&file.text)
        {
            file.text = composed;
        }
        Ok(file)
    }

    fn path(&self, file: &str) -> String {
        Path::new(&self.folder).join(file).display().to_string()
    }

    /// Where its files lie.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|(name, _)| self.path(name).into()).collect()
    }

    /// The text of `pack.toml`, for a message to point into.
    pub fn source(&self) -> Result<Source> {
        match self.files.iter().find(|(name, _)| name == PACK_FILE) {
            Some((name, bytes)) => self.decode(name, bytes),
            None => Err(Error::new("this is not a pack: it has no pack.toml").at(Place::file(&self.folder))),
        }
    }

    fn resolve(&mut self, written: &PackFile, file: &Source) -> Result<()> {
        let at = |path: [&str; 2], error: Error| error.at(file.locate(&path));
        if written.format != FORMAT {
            let error = Error::new(format!("this release reads pack format {FORMAT}, not {}", written.format));
            return Err(at(["format", ""], error.cure("upgrade turnsmith")));
        }
        self.name = written.name.as_str().into();
        if self.name.is_empty() || !self.name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            return Err(at(["name", ""], Error::new("`name` must be letters, digits, `_` and `-`")));
        }
        self.code =
            written.code.as_deref().map_or_else(|| self.name.to_uppercase().chars().take(3).collect(), Text::from);
        (self.offer, self.style) = (written.offer, Style::of(written));
        (self.kinds, self.kind_names) = kind::resolve(&written.kind, &self.tables, file)?;
        let now = written.now.clone().unwrap_or(["2026-01-01".into(), "2028-12-31".into()]);
        self.now = match now.map(|day| self.kinds[kind::DATE].convert_scalar(&day)) {
            [Ok(Value::Date(first)), Ok(Value::Date(last))] if first <= last => [first, last],
            _ => return Err(at(["now", ""], Error::new("`now` must be two dates, the earlier first"))),
        };
        for (name, kind) in &written.context {
            let kind = index_of(&self.kind_names, "kind", kind).map_err(|error| at(["context", name], error))?;
            self.context.push((name.into(), kind));
        }
        for (name, entry) in &written.entity {
            let entity = Entity::resolve(name, entry, self, file).map_err(|error| at(["entity", name], error))?;
            if let Some(kind) = entity.key.map(|key| entity.columns[key].kind)
                && (kind < kind::DECLARED || self.kinds[kind].owner.replace(self.entities.next_key()).is_some())
            {
                return Err(at(["entity", name], Error::new("a `key` needs a kind that no other key has")));
            }
            self.entity_names.insert(name.into(), self.entities.push_and_get_key(entity));
        }
        for kind in self.kinds.iter_mut().filter(|_| self.style.holds_out_unasked) {
            kind.holdout = kind.declared_holdout.unwrap_or(kind.names_things());
        }
        for (name, entry) in &written.tool {
            let tool = Tool::add(name, entry, self, file).map_err(|error| at(["tool", name], error))?;
            let taken = self.identifiers.insert(identifier(name), tool).is_some();
            if taken || BUILT_INS.contains(&identifier(name).as_str()) {
                return Err(at(
                    ["tool", name],
                    Error::new(format!("`{}` already names a tool in code", identifier(name))),
                ));
            }
            self.tool_names.insert(name.into(), tool);
        }
        for (tool, (name, entry)) in self.tools.keys().zip(&written.tool) {
            let stand_ins = entry.stand_ins.iter().map(|other| index_of(&self.tool_names, "tool", other));
            self.tools[tool].stand_ins = stand_ins.collect::<Result<_>>().map_err(|error| at(["tool", name], error))?;
        }
        self.goals = Goals::resolve(written, self, file)?;
        self.policy = Policy::resolve(written, self, file)?;
        self.errands = Errands::resolve(written, self, file)?;
        for (name, entry) in &written.link {
            self.links.push(Link::resolve(name, entry, self).map_err(|error| at(["link", name], error))?);
        }
        for (name, entry) in &written.mix {
            self.mixes.push(Mix::resolve(name, entry, self).map_err(|error| at(["mix", name], error))?);
        }
        if self.mixes.is_empty() {
            return Err(at(["mix", ""], Error::new("a pack needs at least one mix")));
        }
        Ok(())
    }

    /// A tool by its wire name or its identifier.
    pub fn tool(&self, name: &str) -> Option<ToolId> {
        self.tool_names.get(name).copied().or_else(|| self.identifiers.get(name).copied())
    }

    /// A declared entity.
    pub fn entity(&self, name: &str) -> Result<EntityId> {
        index_of(&self.entity_names, "entity", name)
    }

    /// The ends of a column's scale: its declared range, or those of the day.
    pub fn ends(&self, entity: EntityId, column: ColumnId) -> Option<[Value; 2]> {
        let column = &self.entities[entity].columns[column];
        let day = || [Value::Time(0), Value::Time(crate::base::value::time::DAY - 60)];
        column.range.clone().or_else(|| (self.kinds[column.kind].ty == Type::Time).then(day))
    }

    pub fn kind(&self, name: &str) -> Option<KindId> {
        self.kind_names.get(name).copied()
    }

    pub fn locale(&self, name: &str) -> Result<&Locale> {
        self.locales.iter().find(|locale| locale.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known: Vec<&str> = self.locales.iter().map(|locale| locale.name.as_str()).collect();
            let can_be_added = embedded::folders::<Grammars>().iter().any(|known| known == name);
            let cure = if can_be_added { format!(", or add {name}.toml") } else { String::new() };
            Error::new(format!("the pack has no words in `{name}`, only in [{}]", known.join(", ")))
                .cure(format!("choose one of those{cure}"))
                .at(Place::file(&self.folder))
        })
    }
}

/// Tables, `pack.toml`, `tools.json`, and locales such as `en.toml` or `pt-BR.toml`. A recipe or a note may lie
/// beside them.
fn is_pack_file(name: &str) -> bool {
    /// A language with its script, its region or both.
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        let (script, region) = ("[-_][A-Z][a-z]{3}", "[-_]([A-Z]{2}|[0-9]{3})");
        Regex::new(&format!("^([a-z]{{2,3}}({script}|{region}|{script}{region})|[a-z]{{2}}[-_][a-z]{{2}})$"))
            .expect("a fixed pattern")
    });
    let is_locale = |stem: &str| {
        stem.len() == 2
            || name != PACK_FILE
                && (TAG.is_match(stem) || embedded::folders::<Grammars>().iter().any(|known| known == stem))
    };
    let locale = name.strip_suffix(".toml").is_some_and(is_locale);
    !name.starts_with('.') && (name == PACK_FILE || name == ORIGINALS_FILE || locale || name.ends_with(".csv"))
}
