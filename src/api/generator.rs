use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::domain::Origin;
use super::{Dataset, Dialogue, Domain};
use crate::base::error::Result;
use crate::base::parallel;
use crate::engine::dataset::{self, Job, Options, Written};
use crate::engine::generate::Generator as Borrowed;
use crate::engine::recipe::{self, Overrides};
use crate::engine::record::Split;

/// What to generate. Each method overrides the recipe as the flag of `turnsmith generate` with that name does, and
/// [`Generator::new`] checks the result.
#[derive(Debug, Clone)]
pub struct Recipe {
    written: recipe::Recipe,
    file: Option<PathBuf>,
    overrides: Overrides,
}

impl Recipe {
    /// Opens a built-in recipe by its name, such as `default` or `t1`, or else a TOML file.
    pub fn open(recipe: &str) -> Result<Self> {
        Self::with(Some(recipe), Overrides::default())
    }

    pub(crate) fn with(recipe: Option<&str>, overrides: Overrides) -> Result<Self> {
        let file = recipe.map(PathBuf::from).filter(|file| file.is_file());
        Ok(Self { written: recipe::Recipe::open(recipe.unwrap_or(recipe::DEFAULT))?, file, overrides })
    }

    fn changed(mut self, change: impl FnOnce(&mut Overrides)) -> Self {
        change(&mut self.overrides);
        self
    }

    /// A built-in domain's name, or a pack's folder.
    pub fn domain(self, domain: &str) -> Self {
        self.changed(|flags| flags.domain = Some(domain.into()))
    }

    /// Only this mix of intents, and the others that are named so.
    pub fn mix(self, mix: &str) -> Self {
        self.changed(|flags| flags.mixes.push(mix.into()))
    }

    /// The language of the dialogues, such as `en` or `ko`.
    pub fn locale(self, locale: &str) -> Self {
        self.changed(|flags| flags.locale = Some(locale.into()))
    }

    /// Another seed gives another world, and other dialogues.
    pub fn seed(self, seed: u64) -> Self {
        self.changed(|flags| flags.seed = Some(seed))
    }

    /// How many dialogues a split has. Once any size is given, the splits not given are empty.
    pub fn size(self, split: Split, dialogues: u64) -> Self {
        self.changed(|flags| flags.sizes[split as usize] = Some(dialogues))
    }

    /// The fewest and most user turns in a dialogue.
    pub fn turns(self, fewest: usize, most: usize) -> Self {
        self.changed(|flags| flags.turns = Some([fewest, most]))
    }

    /// Takes an entity's rows from a file of your own.
    pub fn data(self, entity: &str, table: impl Into<PathBuf>) -> Self {
        self.changed(|flags| flags.data.push((entity.into(), table.into())))
    }
}

self_cell::self_cell!(
    struct Owned {
        owner: Arc<Job>,
        #[covariant]
        dependent: Borrowed,
    }
);

/// Makes a recipe's dialogues. A split and an index always give the same one. It can be shared between threads.
///
/// ```
/// use turnsmith::{Generator, Recipe, Split};
///
/// let generator = Generator::new(Recipe::open("default")?.domain("finance").seed(7).size(Split::Test, 3))?;
/// let folder = tempfile::tempdir()?;
/// let dataset = generator.write(folder.path().join("finance"))?;
/// assert_eq!(dataset.dialogues(Split::Test).last().transpose()?, Some(generator.dialogue(Split::Test, 2)?));
/// # Ok::<(), turnsmith::Error>(())
/// ```
pub struct Generator {
    owned: Owned,
    recipe_file: Option<PathBuf>,
}

impl Generator {
    /// Loads the recipe's pack and tables.
    pub fn new(recipe: Recipe) -> Result<Self> {
        let job = Arc::new(Job::new(recipe.written.overridden_by(recipe.overrides)?)?);
        Ok(Self { owned: Owned::try_new(job, |job| job.generator())?, recipe_file: recipe.file })
    }

    pub(crate) fn job(&self) -> &Arc<Job> {
        self.owned.borrow_owner()
    }

    /// The tools and rows that its dialogues are about.
    pub fn domain(&self) -> Domain {
        Domain { world: self.job().domain.clone(), origin: Origin::Recipe(self.job().clone()) }
    }

    /// The dialogue at an index of a split, from 0. The index may be past the recipe's size.
    pub fn dialogue(&self, split: Split, index: u64) -> Result<Dialogue> {
        self.owned.borrow_dependent().worker().dialogue(split, index).and_then(Dialogue::generated)
    }

    /// The dialogues at these indices, made as they are taken. It is faster than asking for them one by one.
    ///
    /// ```
    /// use turnsmith::{Generator, Recipe, Split};
    ///
    /// let generator = Generator::new(Recipe::open("default")?.turns(2, 4))?;
    /// for dialogue in generator.stream(Split::Train, 0..).take(5) {
    ///     assert!((2..=4).contains(&dialogue?.user_turns().len()));
    /// }
    /// # Ok::<(), turnsmith::Error>(())
    /// ```
    pub fn stream(
        &self,
        split: Split,
        indices: impl IntoIterator<Item = u64>,
    ) -> impl Iterator<Item = Result<Dialogue>> {
        let mut worker = self.owned.borrow_dependent().worker();
        indices.into_iter().map(move |index| worker.dialogue(split, index).and_then(Dialogue::generated))
    }

    /// Writes the recipe's splits to a folder, on all cores, and opens it. A folder that is in use is refused.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Dataset> {
        let (out, threads) = (folder.as_ref().to_owned(), parallel::all_cores());
        let (parts, inputs) = (Vec::new(), self.inputs());
        self.write_as(&Options { out, threads, parts, compress: false, force: false, inputs })?;
        Dataset::open(folder)
    }

    pub(crate) fn write_as(&self, options: &Options) -> Result<Written> {
        dataset::write(self.job(), self.owned.borrow_dependent(), options)
    }

    /// The files that it was made from, which writing must not replace.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let Job { recipe, domain, .. } = &**self.job();
        self.recipe_file.iter().cloned().chain(domain.pack.paths()).chain(recipe.data.values().cloned()).collect()
    }
}
