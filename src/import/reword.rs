//! Offers a pack's tools in other words, to find out whether those help a model. Worlds, golds and ids stay as they are.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use super::read::{Catalog, Definition};
use super::shape::{Shape, Ty};
use crate::base::error::{Error, Place, Result};
use crate::base::random::hash;
use crate::engine::pack::{Action, BUILT_INS, PRIOR_RESULTS, Pack, Tool};

const CURE: &str = "`--tools` takes other words for the same tools. For any other change, import and generate again";

/// Definitions in any format that `import` reads.
pub struct Rewording {
    file: Place,
    tools: Vec<Definition>,
}

impl Rewording {
    pub fn read(path: &Path) -> Result<Self> {
        let (Catalog { tools, skipped, .. }, file) = (Catalog::read(&[path.to_owned()])?, Place::file(path));
        // A tool that `import` left out is in no pack, and the built-in ones keep their words.
        match skipped.iter().find(|tool| !BUILT_INS.contains(&tool.tool.as_str())).filter(|_| tools.is_empty()) {
            Some(first) => Err(Error::new(format!("`{}` cannot be used: {}", first.tool, first.why)).at(file)),
            None => Ok(Self { file, tools }),
        }
    }

    /// Tells apart any two files that a model would see differently.
    pub fn digest(&self) -> u64 {
        self.tools.iter().fold(0, |digest, tool| hash(digest, serde_json::to_vec(&tool.original).unwrap_or_default()))
    }

    /// Has both dialects offer these definitions. The pack's other tools keep their own.
    pub fn apply(&self, pack: &mut Pack) -> Result<()> {
        for Definition { original, input, .. } in &self.tools {
            let unknown =
                || Error::unknown("tool in the dataset", &original.name, pack.tools.iter().map(|tool| &tool.name));
            let at = pack.tool(&original.name).ok_or_else(|| unknown().at(self.file.clone()))?;
            let tool = &mut pack.tools[at];
            if let Some(change) = change(tool, input) {
                return Err(Error::new(format!("`{}` {change}", original.name)).cure(CURE).at(self.file.clone()));
            }
            tool.original = Some(original.clone());
            for locale in &mut pack.locales {
                let words = locale.words.tool.entry(tool.name.to_string()).or_default();
                words.description.clone_from(&original.description);
                for member in &input.members {
                    let described = &mut words.parameters.entry(member.name.clone()).or_default().description;
                    described.clone_from(&member.shape.description);
                }
            }
        }
        Ok(())
    }
}

/// The first way in which a definition takes other calls than the tool does, so that a gold might break it.
fn change(tool: &Tool, input: &Shape) -> Option<String> {
    let Some(original) = &tool.original else { return change_from_pack(tool, input) };
    let before = Shape::of_input(&original.parameters);
    let (was, is) = (outline(&before), outline(input));
    let path = was.keys().chain(is.keys()).find(|path| was.get(*path) != is.get(*path))?;
    Some(match (was.contains_key(path), is.contains_key(path)) {
        (true, false) => format!("has lost `{path}`"),
        (false, true) => format!("has gained `{path}`"),
        _ => format!("has another type, other values or another `required` for `{path}`"),
    })
}

fn change_from_pack(tool: &Tool, input: &Shape) -> Option<String> {
    let is_given = |name: &str| input.members.iter().any(|member| member.name == name);
    let is_taken = |name: &str| match &tool.action {
        Action::Nearest(nearest) => nearest.group == name || nearest.inputs.iter().any(|input| input.name == name),
        Action::Filter { .. } if name == PRIOR_RESULTS => true,
        _ => tool.parameter(name).is_some(),
    };
    let gained = input.members.iter().find(|member| !is_taken(&member.name));
    let lost = tool.parameters.iter().find(|parameter| parameter.offered && !is_given(&parameter.name));
    let lost = lost.map(|parameter| format!("has lost `{}`", parameter.name));
    gained.map(|member| format!("has gained `{}`", member.name)).or(lost)
}

/// Each member at any depth, with all that it has besides words.
fn outline(shape: &Shape) -> BTreeMap<String, (bool, Ty, Ty, Vec<String>)> {
    let mut all = BTreeMap::new();
    for member in &shape.single().members {
        let mut values: Vec<String> = member.shape.single().values.iter().map(Json::to_string).collect();
        values.sort();
        all.insert(member.name.clone(), (member.required, member.shape.ty, member.shape.single().ty, values));
        all.extend(outline(&member.shape).into_iter().map(|(path, rest)| (format!("{}.{path}", member.name), rest)));
    }
    all
}
