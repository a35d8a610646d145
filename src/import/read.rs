//! Finds the tool definitions in a catalog's files, whatever their format.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::schema;
use super::shape::{Shape, Ty};
use super::{Skipped, openapi, references};
use crate::base::error::{Error, InFile, Place, Result};
use crate::base::text::Source;
use crate::base::value::Text;
use crate::engine::pack::{BUILT_INS, ORIGINALS_LIMIT, Original, identifier};

/// The most tools that one pack may be made from.
const TOOL_LIMIT: usize = 5_000;
/// How deep a list of tools may be wrapped, as in `{"result": {"tools": […]}}`.
const WRAPPING_LIMIT: usize = 6;
const INPUT_KEYS: [&str; 5] = ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "args_schema"];
const OUTPUT_KEYS: [&str; 4] = ["outputSchema", "output_schema", "response", "returns"];
const LIST_KEYS: [&str; 7] =
    ["tools", "result", "functions", "function", "function_declarations", "functionDeclarations", "toolSpec"];

#[derive(Clone)]
pub struct Definition {
    pub original: Original,
    /// What it does, as briefly as the catalog says it.
    pub summary: String,
    pub input: Shape,
    pub output: Option<Shape>,
    /// The HTTP method, in lower case, and the path.
    pub route: Option<(String, String)>,
    pub read_only: Option<bool>,
    /// Which of the catalogs it is from. Nouns and ids mean the same only within one.
    pub source: usize,
}

/// Tools that the catalog, a note or the recorded calls put together, by name.
#[derive(Clone, Default)]
pub struct Task {
    /// What a note calls it.
    pub name: String,
    pub is_recorded: bool,
    pub group: String,
    pub targets: Vec<String>,
    pub others: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Catalog {
    /// A name for each file or folder.
    pub sources: Vec<String>,
    pub tools: Vec<Definition>,
    pub tasks: Vec<Task>,
    pub skipped: Vec<Skipped>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// Each tool by its name in code, with the file that it came from.
    taken: FxHashMap<Text, (usize, String)>,
    file: String,
    /// How many definitions have been met, the skipped and the repeated included.
    found: usize,
    bytes: usize,
}

impl Catalog {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut catalog = Self::default();
        for path in paths {
            catalog.sources.push(path.file_stem().unwrap_or(path.as_os_str()).to_string_lossy().into_owned());
            let before = catalog.found;
            let (mut read, mut parts) = (Vec::new(), Vec::new());
            for file in files(path)? {
                for mut document in documents(&Source::read(&file, ORIGINALS_LIMIT)?)? {
                    if is_openapi(&document) {
                        parts.extend(references::bundle(&mut document, &file)?);
                    }
                    read.push((file.clone(), document));
                }
                catalog.files.push(file);
            }
            // In a folder, a file that a document refers to is no catalog of its own.
            let is_part = |file: &Path| file.canonicalize().is_ok_and(|real| parts.contains(&real));
            for (file, document) in read.iter().filter(|(file, document)| is_openapi(document) || !is_part(file)) {
                catalog.file = file.display().to_string();
                catalog.take(document, 0).in_file(file)?;
            }
            catalog.files.extend(parts);
            if catalog.found == before {
                let cure = "give OpenAI or Anthropic tools, MCP's `tools/list`, OpenAPI, BFCL function docs or \
                            tools_catalog_multiturn.json";
                return Err(Error::new("this holds no tools").cure(cure).at(Place::file(path)));
            }
        }
        Ok(catalog)
    }

    fn take(&mut self, json: &Json, depth: usize) -> Result<()> {
        match json {
            _ if depth > WRAPPING_LIMIT => Ok(()),
            Json::Array(items) => items.iter().try_for_each(|item| self.take(item, depth + 1)),
            _ if is_openapi(json) => openapi::read(json, self),
            Json::Object(object) => {
                let inner = LIST_KEYS.iter().find_map(|key| object.get(*key).filter(|v| v.is_array() || v.is_object()));
                let described = INPUT_KEYS.iter().chain(&["description", "name"]).any(|key| object.contains_key(*key));
                match (inner, json["type"].as_str()) {
                    (Some(inner), _) => {
                        self.note_task(json, inner);
                        self.take(inner, depth + 1)
                    }
                    (None, Some(kind))
                        if kind != "function" && INPUT_KEYS.iter().all(|key| json.get(key).is_none()) =>
                    {
                        let why = "it has no schema of its own, like a tool that the model's provider runs";
                        self.skip(json["name"].as_str().unwrap_or(kind), why);
                        Ok(())
                    }
                    _ if described => self.take_tool(json),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn note_task(&mut self, task: &Json, tools: &Json) {
        let named = |target: bool| -> Vec<String> {
            let tools = tools.as_array().into_iter().flatten();
            let chosen = tools.filter(|tool| tool["role"].as_str().is_some_and(|role| (role == "target") == target));
            chosen.filter_map(|tool| Some(tool["name"].as_str()?.to_owned())).collect()
        };
        if !named(true).is_empty() {
            let group = task["sub_domain"].as_str().unwrap_or_default().to_owned();
            self.tasks.push(Task { group, targets: named(true), others: named(false), ..Task::default() });
        }
    }

    fn take_tool(&mut self, tool: &Json) -> Result<()> {
        let Some(name) = tool["name"].as_str().filter(|name| !name.trim().is_empty()) else {
            return Err(Error::new(format!("tool {} has no `name`", self.found + 1)));
        };
        let first = |keys: &[&str]| keys.iter().find_map(|key| tool.get(key).filter(|value| !value.is_null()));
        let mut parameters = match first(&INPUT_KEYS) {
            None => json!({"type": "object", "properties": {}}),
            Some(Json::String(encoded)) => serde_json::from_str(encoded).unwrap_or_default(),
            Some(schema) => schema.get("json").unwrap_or(schema).clone(),
        };
        if !parameters.is_object() {
            self.skip(name, "its parameters are not a JSON Schema");
            return Ok(());
        }
        schema::standardise(&mut parameters);
        let description = tool["description"].as_str().unwrap_or_default().to_owned();
        let title = tool["title"].as_str().or(tool["annotations"]["title"].as_str()).unwrap_or_default();
        self.add(Definition {
            summary: if description.trim().is_empty() { title } else { &description }.to_owned(),
            input: Shape::of_input(&parameters),
            output: first(&OUTPUT_KEYS).and_then(|schema| Shape::of_output(schema, schema)),
            route: None,
            read_only: tool["annotations"]["readOnlyHint"].as_bool(),
            source: self.source(),
            original: Original { name: name.to_owned(), description, parameters },
        })
    }

    pub fn source(&self) -> usize {
        self.sources.len() - 1
    }

    pub fn skip(&mut self, tool: &str, why: impl Into<String>) {
        self.found += 1;
        self.skipped.push(Skipped { tool: tool.to_owned(), why: why.into() });
    }

    pub fn add(&mut self, tool: Definition) -> Result<()> {
        let (name, in_code) = (tool.original.name.as_str(), identifier(&tool.original.name));
        if let Some((earlier, file)) = self.taken.get(&in_code) {
            let earlier = &self.tools[*earlier].original;
            if (earlier.name.as_str(), &earlier.parameters) == (name, &tool.original.parameters) {
                self.found += 1;
            } else {
                self.skip(name, format!("{file} already has a `{}`, which is kept", earlier.name));
            }
        } else if BUILT_INS.contains(&in_code.as_str()) {
            self.skip(name, "a built-in tool has that name");
        } else if let Some(why) = tool.input.obstacle() {
            self.skip(name, why);
        } else if !matches!(tool.input.ty, Ty::Object | Ty::Any) {
            self.skip(name, "its parameters are not an object");
        } else {
            self.bytes += tool.original.parameters.to_string().len() + tool.original.description.len();
            if self.tools.len() == TOOL_LIMIT || self.bytes as u64 > ORIGINALS_LIMIT / 2 {
                let limit = format!("{TOOL_LIMIT} tools, or {} MB of their schemas", ORIGINALS_LIMIT >> 21);
                return Err(Error::new(format!("the catalog is over the limit of {limit}")).cure("import it in parts"));
            }
            self.found += 1;
            self.taken.insert(in_code, (self.tools.len(), self.file.clone()));
            self.tools.push(tool);
        }
        Ok(())
    }
}

fn is_openapi(document: &Json) -> bool {
    document.get("openapi").or(document.get("swagger")).is_some()
}

/// A file itself, or the catalog files in a folder and those below it.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in std::fs::read_dir(path).in_file(path)? {
        let entry = entry.in_file(path)?;
        let extension = entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_catalog = ["json", "jsonl", "yaml", "yml", "snap"].contains(&extension.as_str());
        let hidden = entry.file_name().to_string_lossy().starts_with('.');
        // A link to a folder is not followed, since it may lead back here.
        if !hidden && (entry.file_type().in_file(path)?.is_dir() || is_catalog && entry.path().is_file()) {
            found.extend(files(&entry.path())?);
        }
    }
    found.sort();
    Ok(found)
}

/// One JSON document, several in a row as in JSON Lines, or one in YAML.
pub fn documents(source: &Source) -> Result<Vec<Json>> {
    let in_yaml = [".yaml", ".yml"].iter().any(|end| source.name.to_lowercase().ends_with(end));
    let in_json = [".json", ".jsonl"].iter().any(|end| source.name.to_lowercase().ends_with(end));
    if in_json || !in_yaml && source.text.trim_start().starts_with(['{', '[']) {
        let stream = serde_json::Deserializer::from_str(&source.text).into_iter();
        return stream.collect::<Result<_, _>>().map_err(|error| {
            Error::new(format!("this is not JSON: {error}")).at(Place::line(&source.name, error.line()))
        });
    }
    // `on` and `no` are names and enum values here, not truth values, and a large API has many nodes.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 20_000_000, max_events: 60_000_000, max_total_scalar_bytes: 256 << 20 },
    };
    // JavaScript writes the ends of 64 bits as whole numbers that lie just past them. JSON takes those as fractions.
    let bound = pattern!(r"(?m)([mM](?:in|ax)imum: +)(-?\d{19,})(\r?)$");
    let text = bound.replace_all(&source.text, |found: &regex::Captures| {
        let fits = found[2].parse::<i64>().is_ok() || found[2].parse::<u64>().is_ok();
        format!("{}{}{}{}", &found[1], &found[2], if fits { "" } else { ".0" }, &found[3])
    });
    match serde_saphyr::from_str_with_options(&text, options) {
        Ok(document) => Ok(vec![document]),
        Err(error) => {
            let line = error.location().map(|location| Place::line(&source.name, location.line() as usize));
            Err(Error::new(format!("this is not YAML: {error}")).at(line.unwrap_or_else(|| Place::file(&source.name))))
        }
    }
}
