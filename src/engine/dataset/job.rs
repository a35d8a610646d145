//! A recipe with its pack and tables loaded: all that a dialogue depends on, but for its split and index.

use std::sync::Arc;

use compact_str::format_compact;

use crate::base::error::{Error, Place, Result};
use crate::base::random::hash;
use crate::base::value::Text;
use crate::engine::generate::{Generator, Request};
use crate::engine::pack::Pack;
use crate::engine::recipe::{Recipe, Weights};
use crate::engine::record::FORMAT;
use crate::engine::world::{DATABASE, Domain};

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct Job {
    /// Its locale is filled in.
    pub recipe: Recipe,
    pub domain: Arc<Domain>,
    /// A digest of all that its dialogues depend on. No path, size or part is in it.
    pub digest: Text,
}

impl Job {
    pub fn new(mut recipe: Recipe) -> Result<Self> {
        let pack = Pack::open(&recipe.domain).map_err(|error| recipe.blame(&["domain"], error))?;
        let locale = match (&recipe.locale, &pack.locales[..]) {
            (Some(locale), _) => pack.locale(locale)?,
            (None, [only]) => only,
            (None, _) => pack.locale("en")?,
        };
        recipe.locale = Some(locale.name.to_string());
        let known = || pack.mixes.iter().map(|mix| &mix.name);
        if let Some(at) = recipe.mixes.iter().position(|mix| known().all(|name| name != mix)) {
            return Err(recipe.blame(&["mixes", &at.to_string()], Error::unknown("mix", &recipe.mixes[at], known())));
        }
        for (entity, table) in &recipe.data {
            if entity != DATABASE {
                pack.entity(entity).map_err(|error| recipe.blame(&["data", entity], error))?;
            }
            if table.exists() && !table.is_file() {
                let error = Error::new("a table must be a plain file, since the dataset keeps a copy of it");
                return Err(error.at(Place::file(table)));
            }
        }
        let mut domain = Domain::for_generating(pack, recipe.seed, &recipe.tables())?;
        domain.rename = recipe.dialogue.rename;
        let Recipe { mixes, locale, seed, dialogue, weights, holdout, .. } = &recipe;
        // Another release may word the same recipe differently, and parts from the two must not be joined.
        let asked = serde_json::to_vec(&(FORMAT, RELEASE, mixes, locale, seed, dialogue, weights, holdout))?;
        let digest = format_compact!("{:08x}", hash(domain.digest(), asked) >> 32);
        Ok(Self { recipe, domain: Arc::new(domain), digest })
    }

    pub fn generator(&self) -> Result<Generator<'_>> {
        self.generator_with(&self.recipe.weights).map_err(|error| self.blame_weight(error))
    }

    pub fn generator_with(&self, weights: &Weights) -> Result<Generator<'_>> {
        let Recipe { mixes, locale, dialogue: settings, holdout, .. } = &self.recipe;
        let locale = locale.as_deref().unwrap_or_default();
        Generator::new(&self.domain, &Request { locale, mixes, settings, weights, holdouts: *holdout })
    }

    /// Places an error at the weight without which it does not occur, if there is one.
    fn blame_weight(&self, error: Error) -> Error {
        for (place, (table, weights)) in self.recipe.weights.clone().tables().into_iter().enumerate() {
            for name in weights.keys() {
                let mut others = self.recipe.weights.clone();
                others.tables()[place].1.remove(name);
                if self.generator_with(&others).err().is_none_or(|other| other.to_string() != error.to_string()) {
                    return self.recipe.blame(&["weights", table, name], error);
                }
            }
        }
        error
    }
}
