//! What the user asked for: a TOML file or a built-in recipe, and the flags that override it.

mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::Datelike;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use settings::{Holdouts, Settings, TURN_LIMIT, Weights};

use crate::base::embedded::{self, Recipes};
use crate::base::error::{Error, Result};
use crate::base::text::Source;
use crate::engine::pack::{FILE_LIMIT, Pack};
use crate::engine::record::Split;

/// The recipe of a bare `generate`.
pub const DEFAULT: &str = "default";

/// The most that a weight may be, so that sums of products of weights stay finite.
const WEIGHT_LIMIT: f64 = 1e6;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Recipe {
    /// A built-in domain's name, or a pack's folder.
    pub domain: String,
    /// Empty for all of the pack's.
    pub mixes: Vec<String>,
    /// Default: `en`, or the pack's only locale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    pub seed: u64,
    /// Once any split's size is given, those not given are empty.
    pub train: Option<u64>,
    pub validation: Option<u64>,
    pub test: Option<u64>,
    /// By entity, the CSV or JSON file that replaces its rows. Under `"*"`, a JSON file that names its entities.
    pub data: BTreeMap<String, PathBuf>,
    pub dialogue: Settings,
    pub weights: Weights,
    pub holdout: Holdouts,
    #[serde(skip)]
    file: Option<Source>,
    /// The keys whose values no longer come from `file`.
    #[serde(skip)]
    overridden: Vec<Vec<String>>,
}

impl Default for Recipe {
    fn default() -> Self {
        let (mixes, locale, seed, train, validation, test) = Default::default();
        let (data, dialogue, weights, holdout, file, overridden) = Default::default();
        let domain = "travel".into();
        Self {
            domain,
            mixes,
            locale,
            seed,
            train,
            validation,
            test,
            data,
            dialogue,
            weights,
            holdout,
            file,
            overridden,
        }
    }
}

/// What flags may change in a recipe.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Overrides {
    pub domain: Option<String>,
    pub mixes: Vec<String>,
    pub locale: Option<String>,
    pub seed: Option<u64>,
    /// By split.
    pub sizes: [Option<u64>; 3],
    pub turns: Option<[usize; 2]>,
    pub data: Vec<(String, PathBuf)>,
}

impl Recipe {
    pub fn built_in_names() -> Vec<String> {
        let mut names: Vec<String> =
            Recipes::iter().filter_map(|file| Some(file.strip_suffix(".toml")?.into())).collect();
        names.sort();
        names
    }

    /// Opens a built-in recipe by its name, or else a file. Paths in a file start from its folder.
    pub fn open(recipe: &str) -> Result<Self> {
        let path = Path::new(recipe);
        if Self::built_in_names().iter().any(|name| name == recipe) {
            return Self::parse(embedded::source::<Recipes>(&format!("{recipe}.toml"))?, Path::new(""));
        }
        if path.is_dir() || !path.exists() && path.extension().is_none() {
            let error = Error::unknown("built-in recipe or recipe file", recipe, Self::built_in_names());
            let is_domain = path.join("pack.toml").exists() || Pack::built_in_names().iter().any(|name| name == recipe);
            return Err(if is_domain {
                error.cure(format!("it is a domain: pass `--domain {recipe}`"))
            } else {
                error
            });
        }
        Self::parse(Source::read(path, FILE_LIMIT)?, path.parent().unwrap_or(Path::new("")))
    }

    fn parse(file: Source, folder: &Path) -> Result<Self> {
        let mut recipe = Self { file: Some(file.clone()), ..file.toml()? };
        // A recipe is shared between systems, so either slash separates folders.
        let locate = |written: &str| folder.join(written.replace('\\', "/"));
        if !Pack::built_in_names().contains(&recipe.domain) {
            recipe.domain = locate(&recipe.domain).display().to_string();
        }
        recipe.data.values_mut().for_each(|table| *table = locate(&table.to_string_lossy()));
        if recipe.sizes() == [None; 3] {
            [recipe.train, recipe.validation, recipe.test] = Self::open(DEFAULT)?.sizes();
        }
        recipe.validate()?;
        Ok(recipe)
    }

    pub fn overridden_by(mut self, flags: Overrides) -> Result<Self> {
        let mut overridden = |path: &[&str]| self.overridden.push(path.iter().map(|key| (*key).into()).collect());
        if let Some(domain) = flags.domain {
            self.domain = domain;
            overridden(&["domain"]);
        }
        if !flags.mixes.is_empty() {
            self.mixes = flags.mixes;
            overridden(&["mixes"]);
        }
        if flags.locale.is_some() {
            self.locale = flags.locale;
            overridden(&["locale"]);
        }
        if let Some(turns) = flags.turns {
            self.dialogue.turns = turns;
            overridden(&["dialogue", "turns"]);
        }
        for (number, (entity, table)) in flags.data.iter().enumerate() {
            if flags.data[..number].iter().any(|(earlier, _)| earlier == entity) {
                return Err(Error::new(format!("two tables are given for `{entity}`")).cure("join them into one file"));
            }
            self.data.insert(entity.clone(), table.clone());
            overridden(&["data", entity]);
        }
        if flags.sizes != [None; 3] {
            [self.train, self.validation, self.test] = flags.sizes;
        }
        self.seed = flags.seed.unwrap_or(self.seed);
        self.validate()?;
        Ok(self)
    }

    fn sizes(&self) -> [Option<u64>; 3] {
        [self.train, self.validation, self.test]
    }

    /// How many dialogues a split has.
    pub fn size(&self, split: Split) -> u64 {
        self.sizes()[split as usize].unwrap_or(0)
    }

    pub fn tables(&self) -> Vec<(String, PathBuf)> {
        self.data.clone().into_iter().collect()
    }

    /// Places an error at a key of the recipe's file, unless a flag gave that value.
    pub fn blame(&self, path: &[&str], error: Error) -> Error {
        let from_flag = self.overridden.iter().any(|keys| keys.iter().zip(path).all(|(key, step)| key == step));
        match self.file.as_ref().filter(|_| !from_flag) {
            Some(file) => error.at(file.locate(path)),
            None => error,
        }
    }

    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|error| Error::new(format!("the recipe cannot be written as TOML: {error}")))
    }

    /// Everything that can be checked without the pack.
    fn validate(&self) -> Result<()> {
        let require = |holds: bool, path: &[&str], rule: &str| match holds {
            true => Ok(()),
            false => Err(self.blame(path, Error::new(format!("`{}` {rule}", path[path.len() - 1])))),
        };
        let Settings {
            turns: [fewest, most], depth, distractors, typos, now, tools, withhold, rename, mishaps, ..
        } = self.dialogue;
        require(1 <= fewest && fewest <= most, &["dialogue", "turns"], "must be 1 or more, the lower number first")?;
        require(most <= TURN_LIMIT, &["dialogue", "turns"], &format!("is over the limit of {TURN_LIMIT}"))?;
        for (key, count) in [("depth", depth), ("tools", tools)] {
            require(count >= 1, &["dialogue", key], "must be 1 or more")?;
        }
        let shares = [("distractors", distractors), ("typos", typos), ("withhold", withhold)];
        for (key, share) in shares.into_iter().chain([("rename", rename), ("mishaps", mishaps)]) {
            require((0.0..=1.0).contains(&share), &["dialogue", key], "is a share, and must be from 0 to 1")?;
        }
        if let Some([first, last]) = now {
            require(first <= last, &["dialogue", "now"], "must be two dates, the earlier first")?;
            require(first.year() >= 1900 && last.year() <= 2999, &["dialogue", "now"], "must lie in 1900 to 2999")?;
        }
        for (table, weights) in self.weights.clone().tables() {
            for (name, weight) in weights {
                let rule = format!("is a weight, and must be from 0 to {WEIGHT_LIMIT}");
                require((0.0..=WEIGHT_LIMIT).contains(weight), &["weights", table, name], &rule)?;
            }
        }
        Ok(())
    }
}

impl Weights {
    /// Each table, with its key in a recipe.
    pub fn tables(&mut self) -> [(&'static str, &mut BTreeMap<String, f64>); 7] {
        let Self { moves, mixes, tools, parameters, rules, dates, mishaps } = self;
        [
            ("moves", moves),
            ("mixes", mixes),
            ("tools", tools),
            ("parameters", parameters),
            ("rules", rules),
            ("dates", dates),
            ("mishaps", mishaps),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Recipe> {
        Recipe::parse(Source { name: "r.toml".into(), text: text.into() }, Path::new("seeds"))
    }

    #[test]
    fn every_built_in_recipe_opens() {
        for name in Recipe::built_in_names() {
            assert!(Recipe::open(&name).unwrap().size(Split::Test) > 0, "{name}");
        }
    }

    #[test]
    fn once_one_size_is_given_the_other_splits_are_empty() {
        let sizes = |recipe: &Recipe| Split::ALL.map(|split| recipe.size(split));
        assert_eq!(sizes(&parse("seed = 1").unwrap()), sizes(&Recipe::open(DEFAULT).unwrap()));
        let recipe = parse("train = 7").unwrap();
        assert_eq!(sizes(&recipe), [7, 0, 0]);
        let flags = Overrides { sizes: [None, None, Some(3)], ..Overrides::default() };
        assert_eq!(sizes(&recipe.overridden_by(flags).unwrap()), [0, 0, 3]);
    }

    #[test]
    fn paths_start_from_the_recipe_s_folder() {
        let recipe = parse("domain = 'mine'\ndata = { hotel = 'tables\\hotels.csv' }").unwrap();
        assert_eq!(Path::new(&recipe.domain), Path::new("seeds/mine"));
        assert_eq!(recipe.data["hotel"], Path::new("seeds/tables/hotels.csv"));
    }

    #[test]
    fn a_bad_value_is_placed_on_its_line_unless_a_flag_gave_it() {
        let error = parse("seed = 1\n[weights.moves]\nchat = -1").unwrap_err().to_string();
        assert!(error.starts_with("r.toml:3: `chat` is a weight"), "{error}");
        let flags = Overrides { turns: Some([2, 201]), ..Overrides::default() };
        let error = parse("[dialogue]\nturns = [1, 2]").unwrap().overridden_by(flags).unwrap_err();
        assert_eq!(error.to_string(), "`turns` is over the limit of 200");
    }

    #[test]
    fn a_recipe_survives_being_written() {
        let mut recipe =
            parse("[dialogue]\nnow = ['2028-02-28', '2028-03-01']\n[weights.parameters]\n'a.b' = 2").unwrap();
        recipe.seed = u64::MAX;
        let again = parse(&recipe.to_toml().unwrap()).unwrap();
        assert_eq!((again.seed, again.dialogue, again.weights), (recipe.seed, recipe.dialogue, recipe.weights));
    }
}
