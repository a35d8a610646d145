//! A recipe aimed at a model's weak spots.
//!
//! A weight does not simply multiply a share: a move also needs its occasion. So weights are raised by steps, and each
//! step is measured on a sample of dialogues.

use std::fmt::Write;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::random::mix;
use crate::base::value::Text;
use crate::engine::dataset::{Dataset, Job};
use crate::engine::pack::Pack;
use crate::engine::recipe::Weights;
use crate::engine::record::Split;
use crate::eval::metrics::{Facet, Question, Weakness};

const MOST_AIMS: usize = 3;
const SAMPLE_DIALOGUES: u64 = 500;
/// Twice the share, and a margin for the sample's error.
const GAIN: f64 = 2.25;
/// What will do where the weights give no more.
const LEAST_GAIN: f64 = 2.0;
const STEP: f64 = 1.6;
const MOST_STEPS: usize = 10;
/// A move or a mix is raised along with a slice that is this much commoner in it than elsewhere.
const LIFT: f64 = 1.3;

type Label = (Facet, Text);

pub struct Suggestion {
    pub text: String,
    /// What it raises, as a sentence.
    pub aims: String,
}

/// Each turn's labels.
struct Sample(Vec<Vec<Label>>);

struct Aim {
    label: Label,
    share: f64,
    /// The weights that raise it.
    levers: Vec<Label>,
}

/// `path` is where the recipe will be.
pub fn recipe(dataset: &Dataset, weaknesses: &[Weakness], path: &Path) -> Result<Suggestion> {
    let mut recipe = dataset.located_recipe();
    recipe.seed = mix(recipe.seed, 1) >> 40;
    let job = Job::new(recipe.clone())?;
    let usual = Sample::draw(&job, &recipe.weights)?;
    let mut worst: Vec<&Weakness> = weaknesses.iter().filter(|weak| weak.slice.facet != Facet::Turn).collect();
    worst.sort_by(|a, b| a.slice.outcome.high.partial_cmp(&b.slice.outcome.high).unwrap_or(std::cmp::Ordering::Equal));
    let (mut aims, mut raised) = (Vec::new(), Vec::new());
    for Weakness { slice, .. } in worst.into_iter().take(2 * MOST_AIMS) {
        let label = (slice.facet, slice.name.clone());
        aims.push(Aim { share: usual.share(&label, None), levers: usual.levers(&job, &label), label });
        match reach(&job, &aims) {
            Some((weights, shares)) => (recipe.weights, raised) = (weights, shares),
            None => _ = aims.pop(),
        }
        if aims.len() == MOST_AIMS {
            break;
        }
    }
    let told = aims.iter().zip(raised).map(|(Aim { label: (facet, name), share, .. }, raised)| {
        format!("{} `{}` from {:.1}% to {:.1}%", facet.name(), name.escape_debug(), 100.0 * share, 100.0 * raised)
    });
    let aims = match (aims.is_empty(), weaknesses.is_empty()) {
        (false, _) => format!("As a share of turns, it raises {}.", told.collect::<Vec<_>>().join(", ")),
        (true, true) => "No slice is reliably worse than the whole, so only the seed is new.".into(),
        (true, false) => "No weak slice can be made twice as common, so only the seed is new.".into(),
    };
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    let from_recipe = |target: &Path| -> Result<_> {
        let target = std::path::absolute(target)?;
        Ok(target.strip_prefix(&folder).map_or(target.clone(), |inside| Path::new(".").join(inside)))
    };
    let is_built_in = Pack::built_in_names().contains(&job.domain.pack.name.to_string())
        && Pack::open(&job.domain.pack.name)?.digest == job.domain.pack.digest;
    recipe.domain = match is_built_in {
        true => job.domain.pack.name.to_string(),
        false => from_recipe(Path::new(&recipe.domain))?.display().to_string(),
    };
    for table in recipe.data.values_mut() {
        *table = from_recipe(table)?;
    }
    recipe.train = recipe.train.filter(|size| *size > 0).or(recipe.test).or(recipe.validation);
    let mut text = String::new();
    _ = write!(text, "# Data aimed at a model's weak spots.\n# {aims}\n{}", recipe.to_toml()?);
    Ok(Suggestion { text, aims })
}

/// The weights with which every aim has gained enough, and the shares that they give.
fn reach(job: &Job, aims: &[Aim]) -> Option<(Weights, Vec<f64>)> {
    if aims.iter().any(|aim| aim.share == 0.0 || aim.share * GAIN > 1.0) {
        return None;
    }
    let (mut weights, mut shares): (_, Vec<f64>) = (job.recipe.weights.clone(), aims.iter().map(|a| a.share).collect());
    for _ in 0..MOST_STEPS {
        let short = aims.iter().zip(&shares).filter(|(aim, share)| **share < aim.share * GAIN);
        let mut levers: Vec<&Label> = short.flat_map(|(aim, _)| &aim.levers).collect();
        levers.sort();
        levers.dedup();
        levers.into_iter().for_each(|lever| raise(&mut weights, lever));
        let sample = Sample::draw(job, &weights).ok()?;
        shares = aims.iter().map(|aim| sample.share(&aim.label, None)).collect();
        if aims.iter().zip(&shares).all(|(aim, share)| *share >= aim.share * GAIN) {
            break;
        }
    }
    aims.iter().zip(&shares).all(|(aim, share)| *share >= aim.share * LEAST_GAIN).then_some((weights, shares))
}

fn raise(weights: &mut Weights, (facet, name): &Label) {
    let table = match facet {
        Facet::Mix => &mut weights.mixes,
        Facet::Move => &mut weights.moves,
        Facet::Tool => &mut weights.tools,
        Facet::Parameter => &mut weights.parameters,
        Facet::DatePhrase => &mut weights.dates,
        Facet::Rule => &mut weights.rules,
        Facet::Turn => return,
    };
    let weight = table.entry(name.to_string()).or_insert(1.0);
    *weight = (*weight * STEP * 100.0).round() / 100.0;
}

impl Sample {
    fn draw(job: &Job, weights: &Weights) -> Result<Self, Error> {
        let generator = job.generator_with(weights)?;
        let (mut worker, mut turns) = (generator.worker(), Vec::new());
        for index in 0..SAMPLE_DIALOGUES {
            let dialogue = worker.dialogue(Split::Train, index)?;
            let labels = dialogue.turns.iter().map(|turn| Question::of(turn, true).labels);
            turns.extend(labels.map(|labels| [labels, vec![(Facet::Mix, dialogue.mix.clone())]].concat()));
        }
        Ok(Self(turns))
    }

    /// The share of turns with a label, among all or among those with another.
    fn share(&self, label: &Label, among: Option<&Label>) -> f64 {
        let turns = self.0.iter().filter(|labels| among.is_none_or(|among| labels.contains(among)));
        let (with, all) = turns.fold((0, 0), |(with, all), labels| (with + u32::from(labels.contains(label)), all + 1));
        f64::from(with) / f64::from(all.max(1))
    }

    /// The slice's own weight, the mixes that it is common in, and the one move that most often comes with it or
    /// just before it.
    fn levers(&self, job: &Job, label: &Label) -> Vec<Label> {
        let mut others: Vec<&Label> = self.0.iter().flatten().filter(|other| *other != label).collect();
        others.sort();
        others.dedup();
        let usual = self.share(label, None);
        let mixes = others.iter().filter(|mix| mix.0 == Facet::Mix && self.share(label, Some(mix)) > usual * LIFT);
        let occasion = |other: &Label| {
            let pairs = self.0.array_windows().filter(|[before, _]| before.contains(other));
            let after: Vec<bool> = pairs.map(|[_, turn]| turn.contains(label)).collect();
            let leads_to = after.iter().filter(|has| **has).count() as f64 / after.len().max(1) as f64;
            self.share(label, Some(other)).max(leads_to)
        };
        let moves = others.iter().filter(|other| other.0 == Facet::Move).map(|other| (occasion(other), other));
        let best = moves.filter(|(share, _)| *share > usual * LIFT).max_by(|a, b| a.0.total_cmp(&b.0));
        let is_weight = |lever: &&Label| {
            let mut weights = Weights::default();
            raise(&mut weights, lever);
            job.generator_with(&weights).is_ok()
        };
        let own = Some(label).filter(is_weight);
        own.into_iter().chain(mixes.chain(best.map(|(_, other)| other)).copied()).cloned().collect()
    }
}
