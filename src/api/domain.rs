use std::sync::Arc;

use crate::engine::dataset::{Dataset, Job};
use crate::engine::world;

/// The tools and rows that some dialogues are about. It comes from a [`Dataset`](crate::Dataset) or a
/// [`Generator`](crate::Generator), is cheap to clone, and can be shared between threads.
#[derive(Clone)]
pub struct Domain {
    pub(super) world: Arc<world::Domain>,
    pub(super) origin: Origin,
}

/// Where its dialogues come from, and so the solved examples of a prompt.
#[derive(Clone)]
pub(super) enum Origin {
    Folder(Arc<Dataset>),
    Recipe(Arc<Job>),
}

impl Domain {
    /// The name of its pack, such as `travel`.
    pub fn name(&self) -> &str {
        &self.world.pack.name
    }

    /// The language of its dialogues, such as `en`.
    pub fn locale(&self) -> &str {
        let recipe = match &self.origin {
            Origin::Folder(dataset) => dataset.recipe(),
            Origin::Recipe(job) => &job.recipe,
        };
        recipe.locale.as_deref().unwrap_or("en")
    }
}
