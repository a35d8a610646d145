//! A recipe aimed at a model's weak spots.
//!
//! A weight does not simply multiply a share: a move also needs its occasion. So weights are raised by steps, and each
//! step is measured on a sample of dialogues.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use crate::base::error::Result;
use crate::base::parallel;
use crate::base::random::mix;
use crate::base::value::Text;
use crate::engine::dataset::{Dataset, Job};
use crate::engine::pack::Pack;
use crate::engine::recipe::Weights;
use crate::engine::record::Split;
use crate::eval::metrics::{Facet, Question, Weakness};

const MOST_AIMS: usize = 3;
const SAMPLE_DIALOGUES: u64 = 500;
const GAIN: f64 = 2.0;
/// In standard errors. A gain that is short passes this once in twenty times at most.
const MARGIN: f64 = 1.645;
const STEP: f64 = 2.0;
const MOST_STEPS: usize = 6;
/// How many turns show that a move goes with a slice, or would have if it did.
const EVIDENCE: u32 = 10;
/// A move or a mix is raised along with a slice that is this much commoner in it than elsewhere.
const LIFT: f64 = 1.3;

type Label = (Facet, Text);

pub struct Suggestion {
    pub text: String,
    /// What it raises, as a sentence.
    pub aims: String,
}

/// Each turn's labels.
#[derive(Clone)]
struct Sample(Vec<Vec<Label>>);

/// How many turns have a label, of how many.
#[derive(Clone, Copy)]
struct Count {
    with: u32,
    all: u32,
}

struct Aim {
    label: Label,
    usual: Count,
    /// The weights that raise it, each with its factor for one step.
    levers: Vec<(Label, f64)>,
}

/// `path` is where the recipe will be.
pub fn recipe(dataset: &Dataset, weaknesses: &[Weakness], path: &Path) -> Result<Suggestion> {
    let mut recipe = dataset.located_recipe();
    recipe.seed = mix(recipe.seed, 1) >> 40;
    let job = Job::new(recipe.clone())?;
    let usual = Sample::draw(&job, &recipe.weights)?;
    let mut worst: Vec<&Weakness> = weaknesses.iter().filter(|weak| weak.slice.facet != Facet::Turn).collect();
    worst.sort_by(|a, b| a.slice.outcome.high.partial_cmp(&b.slice.outcome.high).unwrap_or(std::cmp::Ordering::Equal));
    let (mut aims, mut raised) = (Vec::new(), usual.clone());
    for Weakness { slice, .. } in worst.into_iter().take(2 * MOST_AIMS) {
        let label = (slice.facet, slice.name.clone());
        aims.push(Aim { usual: usual.count(&label, None), levers: usual.levers(&job, &label), label });
        match reach(&job, &aims, recipe.weights.clone(), &raised) {
            Some(reached) => (recipe.weights, raised) = reached,
            None => _ = aims.pop(),
        }
        if aims.len() == MOST_AIMS {
            break;
        }
    }
    let told = aims.iter().map(|Aim { label, usual, .. }| {
        let [from, to] = [*usual, raised.count(label, None)].map(|count| 100.0 * count.share());
        format!("{} `{}` from {from:.1}% to {to:.1}%", label.0.name(), label.1.escape_debug())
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

/// Goes on from these weights until every aim has surely doubled. Returns the new weights, and their sample.
fn reach(job: &Job, aims: &[Aim], mut weights: Weights, sample: &Sample) -> Option<(Weights, Sample)> {
    if aims.iter().any(|aim| aim.usual.with == 0 || aim.usual.share() * GAIN >= 1.0) {
        return None;
    }
    let mut sample = sample.clone();
    for step in 0..=MOST_STEPS {
        let short: Vec<&Aim> = aims.iter().filter(|aim| !sample.count(&aim.label, None).doubles(aim.usual)).collect();
        if short.is_empty() {
            return Some((weights, sample));
        }
        let levers: BTreeMap<&Label, f64> =
            short.iter().flat_map(|aim| &aim.levers).map(|(lever, factor)| (lever, *factor)).collect();
        if step == MOST_STEPS || levers.is_empty() {
            break;
        }
        levers.into_iter().for_each(|(lever, factor)| scale(&mut weights, lever, factor));
        sample = Sample::draw(job, &weights).ok()?;
    }
    None
}

fn scale(weights: &mut Weights, (facet, name): &Label, factor: f64) {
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
    *weight = (*weight * factor * 100.0).round() / 100.0;
}

impl Count {
    fn share(self) -> f64 {
        f64::from(self.with) / f64::from(self.all.max(1))
    }

    /// Whether it is twice the usual share even at the low end of what both samples allow.
    fn doubles(self, usual: Self) -> bool {
        let variance = |count: Self| (1.0 - count.share()) / f64::from(count.with.max(1));
        let error = (variance(self) + variance(usual)).sqrt();
        self.share() >= usual.share() * GAIN * libm::exp(MARGIN * error)
    }
}

impl Sample {
    fn draw(job: &Job, weights: &Weights) -> Result<Self> {
        let (generator, mut turns) = (job.generator_with(weights)?, Vec::new());
        let start = || {
            let mut worker = generator.worker();
            move |index| {
                let dialogue = worker.dialogue(Split::Train, index)?;
                let labels = dialogue.turns.iter().map(|turn| Question::of(turn, true).labels);
                Ok(labels.map(|labels| [labels, vec![(Facet::Mix, dialogue.mix.clone())]].concat()).collect())
            }
        };
        parallel::map(parallel::all_cores(), 0..SAMPLE_DIALOGUES, start, |own: Vec<Vec<Label>>| {
            turns.extend(own);
            Ok(())
        })?;
        Ok(Self(turns))
    }

    /// The turns with a label, among all or among those with another.
    fn count(&self, label: &Label, among: Option<&Label>) -> Count {
        let turns = self.0.iter().filter(|labels| among.is_none_or(|among| labels.contains(among)));
        turns.map(|labels| labels.contains(label)).collect()
    }

    /// The same among the turns that follow one with the other label.
    fn count_after(&self, label: &Label, other: &Label) -> Count {
        let pairs = self.0.array_windows().filter(|[before, _]| before.contains(other));
        pairs.map(|[_, turn]| turn.contains(label)).collect()
    }

    /// Up go the slice's own weight, the mixes and moves that it is common in, and the move that most often comes with
    /// it or just before it. Down go the moves that only take its room.
    fn levers(&self, job: &Job, label: &Label) -> Vec<(Label, f64)> {
        let usual = self.count(label, None).share();
        let is_lever = |other: &&Label| *other != label && matches!(other.0, Facet::Mix | Facet::Move);
        let others: BTreeSet<&Label> = self.0.iter().flatten().filter(is_lever).collect();
        let (mut levers, mut best) = (vec![(label.clone(), STEP)], (usual * LIFT, None));
        for other in others {
            let (beside, after) = (self.count(label, Some(other)), self.count_after(label, other).share());
            let is_move = other.0 == Facet::Move;
            if beside.share() > usual * LIFT && (!is_move || beside.with >= EVIDENCE) {
                levers.push((other.clone(), STEP));
            } else if is_move && beside.with == 0 && after < usual && usual * f64::from(beside.all) >= EVIDENCE.into() {
                levers.push((other.clone(), STEP.sqrt().recip()));
            }
            if is_move && beside.share().max(after) > best.0 {
                best = (beside.share().max(after), Some(other));
            }
        }
        levers.extend(best.1.map(|other| (other.clone(), STEP)));
        // A slice may be named as no weight is, as a built-in tool's is.
        let mut weights = Weights::default();
        scale(&mut weights, label, STEP);
        levers.split_off(usize::from(job.generator_with(&weights).is_err()))
    }
}

impl FromIterator<bool> for Count {
    fn from_iter<I: IntoIterator<Item = bool>>(turns: I) -> Self {
        let add = |Self { with, all }, has: bool| Self { with: with + u32::from(has), all: all + 1 };
        turns.into_iter().fold(Self { with: 0, all: 0 }, add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_has_doubled_only_beyond_the_error_of_both_samples() {
        let doubles = |usual, raised| Count { with: raised, all: 3000 }.doubles(Count { with: usual, all: 3000 });
        assert_eq!([doubles(300, 600), doubles(300, 660), doubles(300, 675)], [false, false, true]);
        assert_eq!([doubles(3, 9), doubles(3, 15), doubles(3, 18), doubles(3, 0)], [false, false, true, false]);
    }
}
