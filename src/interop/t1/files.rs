//! A folder in T1's layout: `<mix>/<split>/*.csv`, and the tables in `ontology/single-domain/`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text;
use crate::base::value::Text;
use crate::engine::pack::{CsvFile, Pack, TABLE_LIMIT};
use crate::engine::record::Split;
use crate::engine::world::Domain;
use crate::eval::metrics::Speaker;

/// Those of a dialogue file: the dialogue, an utterance, and its gold.
pub const COLUMNS: [&str; 3] = ["ID", "Filled_Template", "Filled_Plan"];
/// The further column that holds a model's replies.
pub const REPLIES: &str = "generated_plan";
pub const ENTITIES: [&str; 4] = ["flight", "hotel", "restaurant", "attraction"];
const TABLES: &str = "ontology/single-domain";

pub fn table_path(folder: &Path, entity: &str) -> PathBuf {
    folder.join(TABLES).join(format!("t1_{entity}_data.csv"))
}

/// The folders whose files are read, in any split.
pub fn folders(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(split_folders(folder)?.chain([folder.join(TABLES)]).collect())
}

fn split_folders(folder: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    let all = entries(folder)?.into_iter().flat_map(|mix| Split::ALL.map(|split| mix.join(split.name())));
    Ok(all.filter(|folder| folder.is_dir()))
}

/// The files of dialogues, in every split.
pub(super) fn dialogue_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = split_folders(folder)?.map(|folder| entries(&folder)).collect::<Result<Vec<_>>>()?;
    Ok(files.into_iter().flatten().filter(|path| is_csv(path)).collect())
}

fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv"))
}

/// The splits that some mix has. Where there is none, opening the first says so.
pub fn splits(folder: &Path) -> Result<Vec<Split>> {
    let mixes = entries(folder)?;
    let has = |split: &Split| mixes.iter().any(|mix| mix.join(split.name()).is_dir());
    let splits: Vec<Split> = Split::ALL.into_iter().filter(has).collect();
    Ok(if splits.is_empty() { vec![Split::Train] } else { splits })
}

pub struct T1 {
    /// The travel pack, over the folder's tables.
    pub domain: Domain,
    pub split: Split,
    files: Vec<DialogueFile>,
}

struct DialogueFile {
    mix: Text,
    path: PathBuf,
}

pub struct Dialogue {
    /// `<mix>/<file>/<ID>`, since an `ID` is unique only within its file.
    pub id: String,
    pub mix: Text,
    /// Which of the folder's files it is in.
    pub file: usize,
    pub utterances: Vec<Utterance>,
}

pub struct Utterance {
    pub speaker: Speaker,
    pub text: String,
    /// The gold, which is empty where there is nothing to do.
    pub plan: String,
    pub reply: Option<String>,
}

impl T1 {
    pub fn open(folder: &Path, split: Split) -> Result<Self> {
        let mut files = Vec::new();
        for mix in entries(folder)?.into_iter().filter(|mix| mix.join(split.name()).is_dir()) {
            let name: Text = mix.file_name().unwrap_or_default().to_string_lossy().into();
            let paths = entries(&mix.join(split.name()))?.into_iter().filter(|path| is_csv(path));
            files.extend(paths.map(|path| DialogueFile { mix: name.clone(), path }));
        }
        if files.is_empty() {
            let error = Error::new(format!("the folder has no files like attraction/{}/*.csv", split.name()));
            return Err(error
                .cure("name the folder that holds T1's mixes, and check `--split`")
                .at(Place::file(folder)));
        }
        let pack = Pack::open("travel")?;
        let mut tables = Vec::new();
        for entity in ENTITIES {
            let path = table_path(folder, entity);
            if path.exists() {
                tables.push((entity.to_owned(), path));
            } else if let Some(DialogueFile { mix, .. }) = files.iter().find(|file| file.mix.contains(entity)) {
                let error = Error::new(format!("the mix `{mix}` needs this table, and it is not there"));
                return Err(error.cure("put T1's `ontology` folder beside the mixes").at(Place::file(path)));
            }
        }
        Ok(Self { domain: Domain::new(pack, 0, &tables)?, split, files })
    }

    /// Reads one file at a time.
    pub fn read(&self) -> impl Iterator<Item = Result<Dialogue>> {
        self.read_with(None)
    }

    /// With each utterance's `reply`.
    pub fn read_answered(&self) -> impl Iterator<Item = Result<Dialogue>> {
        let cured = |error: Error| match error.to_string().contains(&format!("no column `{REPLIES}`")) {
            true => error.cure("name the replies with `--replies FILE`"),
            false => error,
        };
        self.read_with(Some(REPLIES)).map(move |dialogue| dialogue.map_err(cured))
    }

    fn read_with(&self, replies: Option<&'static str>) -> impl Iterator<Item = Result<Dialogue>> {
        self.files.iter().enumerate().flat_map(move |(number, file)| match file.read(number, replies) {
            Ok(dialogues) => dialogues.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }
}

/// In order of name, without hidden files and the lock files of spreadsheets.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder).in_file(folder)? {
        let entry = entry.in_file(folder)?;
        paths.extend((!entry.file_name().to_string_lossy().starts_with(['.', '~'])).then(|| entry.path()));
    }
    paths.sort();
    Ok(paths)
}

impl DialogueFile {
    fn read(&self, number: usize, replies: Option<&str>) -> Result<Vec<Dialogue>> {
        text::check_size(&self.path, TABLE_LIMIT)?;
        let columns: Vec<&str> = COLUMNS.into_iter().chain(replies).collect();
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let mut dialogues: IndexMap<Text, Dialogue, FxBuildHasher> = IndexMap::default();
        CsvFile::each_row(&self.path.display().to_string(), text::open(&self.path)?, &columns, |row, cells| {
            let (id, said, plan, reply) = (cells[0], cells[1], cells[2], cells.get(3).copied());
            if said.is_empty() {
                return Ok(());
            }
            let refused = |column, why: &str| {
                Error::new(why).at(Place::part(&self.path, format!("row {row}, column `{column}`")))
            };
            let (speaker, text) = match said.split_once(':').map(|(role, text)| (role.trim(), text.trim())) {
                Some((role, text)) if role.eq_ignore_ascii_case("user") => (Speaker::User, text),
                Some((role, text)) if role.eq_ignore_ascii_case("assistant") => (Speaker::Assistant, text),
                _ => {
                    return Err(
                        refused(columns[1], "the cell names no speaker").cure("start it with `user:` or `assistant:`")
                    );
                }
            };
            if id.is_empty() {
                return Err(refused(columns[0], "the cell is empty").cure("give every row its dialogue's ID"));
            }
            let dialogue = dialogues.entry(id.into()).or_insert_with(|| Dialogue {
                id: [&self.mix, &*stem, id].join("/"),
                mix: self.mix.clone(),
                file: number,
                utterances: Vec::with_capacity(8),
            });
            let reply = reply.map(String::from);
            dialogue.utterances.push(Utterance { speaker, text: text.into(), plan: plan.into(), reply });
            Ok(())
        })?;
        Ok(dialogues
            .into_values()
            .filter(|dialogue| dialogue.utterances.iter().any(|said| said.speaker == Speaker::User))
            .collect())
    }
}
