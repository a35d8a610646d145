//! The walls between the rooms of `src/`, which ARCHITECTURE.md describes.

use std::path::{Path, PathBuf};

use regex::Regex;

/// Each room, with what it may import besides `base`. `*` stands for every room before it.
const ROOMS: &[(&str, &[&str])] = &[
    ("base", &[]),
    ("client", &[]),
    ("engine", &[]),
    ("reading", &["engine"]),
    ("sandbox", &["engine::session"]),
    ("eval", &["*"]),
    ("lint", &["engine", "reading", "eval::chat"]),
    ("import", &["client", "engine"]),
    ("interop", &["client", "engine", "reading", "sandbox", "eval"]),
    ("api", &["engine", "sandbox", "eval", "interop::training"]),
    ("serve", &["*"]),
    ("cli", &["*"]),
    ("python", &["*"]),
    ("fuzz", &["*"]),
];

/// Inside these rooms, a part imports only those before it.
const PARTS: &[(&str, &[&str])] = &[
    ("engine", &["pack", "record", "recipe", "world", "session", "generate", "dataset"]),
    ("eval", &["chat", "metrics", "judge", "episode", "run"]),
    ("lint", &["pack", "dataset"]),
    ("interop", &["training", "t1", "bfcl", "authoring"]),
];

/// Crates that only some rooms may name.
const CRATES: &[(&str, &[&str])] = &[
    ("monty", &["sandbox"]),
    ("monty_types", &["sandbox"]),
    ("ureq", &["client"]),
    ("axum", &["serve"]),
    ("rmcp", &["serve"]),
    ("pyo3", &["python"]),
];

/// Why the module at one path may not import the item at another, if it may not.
fn wall(from: &[&str], to: &[&str]) -> Option<String> {
    let place = |room: &str| ROOMS.iter().position(|(name, _)| *name == room);
    let Some(own) = place(from[0]) else { return Some(format!("`{}` is not among the rooms", from[0])) };
    if to[0] == from[0] {
        let (_, parts) = PARTS.iter().find(|(room, _)| *room == from[0])?;
        let part = |path: &[&str]| parts.iter().position(|part| Some(part) == path.get(1));
        return match (part(from), part(to)) {
            (None, _) if from.len() > 1 => Some(format!("`{}` is not among the parts of `{}`", from[1], from[0])),
            (Some(own), Some(other)) if other > own => Some(format!("`{}` comes after `{}`", to[1], from[1])),
            _ => None,
        };
    }
    let allows = |allowed: &&str| match *allowed {
        "*" => place(to[0]).is_some_and(|other| other < own),
        _ => to.starts_with(&allowed.split("::").collect::<Vec<_>>()),
    };
    let is_allowed = to[0] == "base" || ROOMS[own].1.iter().any(allows);
    (!is_allowed).then(|| format!("`{}` may not import `{}`", from[0], to.join("::")))
}

/// The paths that the text starts with: one, or one for each leaf of a `use` tree.
fn leaves(text: &str) -> Vec<Vec<&str>> {
    let (mut leaves, mut path, mut forks) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = text;
    loop {
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let step = match rest.chars().next() {
            _ if word > 0 => {
                path.push(&rest[..word]);
                word
            }
            _ if rest.starts_with("::") => 2,
            Some('{') => {
                forks.push(path.len());
                1
            }
            Some(mark @ (',' | '}')) if !forks.is_empty() => {
                let fork = forks[forks.len() - 1];
                leaves.extend((path.len() > fork).then(|| path.clone()));
                if mark == '}' {
                    forks.pop();
                }
                path.truncate(forks.last().copied().unwrap_or(0));
                1
            }
            Some(other) if !forks.is_empty() => other.len_utf8(),
            _ => break,
        };
        rest = &rest[step..];
    }
    leaves.extend((!path.is_empty()).then_some(path));
    leaves
}

/// The walls that a file's code goes through. Its comments and its tests may name anything.
fn breaches(module: &[&str], code: &str) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let mut found = Vec::new();
    for start in Regex::new(r"(?:^|[^\w:])(\w+)::").unwrap().captures_iter(&code).filter_map(|start| start.get(1)) {
        if let Some((name, rooms)) = CRATES.iter().find(|(name, _)| *name == start.as_str()) {
            found.extend((!rooms.contains(&module[0])).then(|| format!("`{}` may not use `{name}`", module[0])));
        }
        if !matches!(start.as_str(), "crate" | "super") {
            continue;
        }
        for path in leaves(&code[start.start()..]) {
            let ups = path.iter().take_while(|step| **step == "super").count();
            let root = if ups == 0 { &[] } else { &module[..module.len().saturating_sub(ups)] };
            let whole = [root, &path[ups.max(1)..]].concat();
            found.extend(whole.first().and_then(|_| wall(module, &whole)));
        }
    }
    found
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn no_import_goes_the_wrong_way() {
    let (src, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    for file in files(&src).iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let name = file.strip_prefix(&src).unwrap().with_extension("");
        let module: Vec<&str> = name.iter().filter_map(|step| step.to_str()).filter(|step| *step != "mod").collect();
        if !module.contains(&"tests") && !matches!(module[..], ["lib" | "main"]) {
            let breaches = breaches(&module, &std::fs::read_to_string(file).unwrap());
            found.extend(wall(&module, &module).into_iter().chain(breaches).map(|why| format!("{name:?}: {why}")));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_wrong_way_import_is_seen_however_it_is_written() {
    let count = |code: &str| breaches(&["engine", "world", "rows"], code).len();
    for wrong in [
        "use crate::eval::judge::Judge;",
        "use crate::{base::error::Error, cli};",
        "use crate::engine::{\n    pack::{Pack, Tool},\n    session::Executor as Runner,\n};",
        "use super::super::generate::*;",
        "fn run() { super::super::super::sandbox::serve() }",
        "let agent = ureq::agent();",
    ] {
        assert_eq!(count(wrong), 1, "{wrong}");
    }
    for right in ["use crate::engine::{pack::Pack, record};", "use super::*;", "// As in crate::cli."] {
        assert_eq!(count(right), 0, "{right}");
    }
}

#[test]
fn the_architecture_page_has_a_row_for_each_room() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let rows: String = page.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next()).collect();
    for (room, _) in ROOMS.iter().filter(|(room, _)| root.join("src").join(room).exists()) {
        assert!(rows.contains(&format!("`{room}`")), "{room}");
    }
}
