//! The part of `export` that writes training rows and preference pairs, from one dataset or a blend.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;

use super::Status;
use super::prompt_flags::{Prompting, open_for, open_stage};
use super::scored::Layout;
use crate::base::error::{Error, Place, Result};
use crate::base::output::Outputs;
use crate::base::text::printable;
use crate::engine::dataset::Dataset;
use crate::engine::record::Split;
use crate::eval::chat::{Options, PromptSource};
use crate::import::Rewording;
use crate::interop::training::{
    self, Blend, Card, Ingredient, Lengths, Listed, Offer, Pairs, Parquet, Portion, Rollouts, RowFile, RowSink, Shape,
    Tokens, Trainer,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Training rows")]
pub struct TrainingFlags {
    /// Offer every tool of the dialogue with all of its parameters, as `run` does
    #[arg(long, conflicts_with = "max_tools")]
    all_tools: bool,
    /// Offer at most N of the pack's tools, or all that a row needs if those are more
    #[arg(long, value_name = "N")]
    max_tools: Option<NonZeroUsize>,
    /// In the code dialect, give the cache other keys in half of the dialogues, so that a model must read them
    #[arg(long)]
    vary_keys: bool,
    /// Keep each row to this many characters: offer fewer tools, split visits, and then leave out turns
    #[arg(long, value_name = "N")]
    max_length: Option<NonZeroUsize>,
    /// The same in tokens, chat template included
    #[arg(long, value_name = "N", requires = "tokenizer")]
    max_tokens: Option<NonZeroUsize>,
    /// Count tokens with this tokenizer.json, or with the one in this model's folder
    #[arg(long, value_name = "FILE")]
    tokenizer: Option<PathBuf>,
    /// The chat template that you train with [default: the one beside the tokenizer]
    #[arg(long, value_name = "FILE", requires = "tokenizer")]
    chat_template: Option<PathBuf>,
    /// Shuffle the rows with this seed, and draw near misses with it [default: 0, and one dataset is not shuffled]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// For `preference` in the calls dialect: each side is only the first message in which they differ
    #[arg(long)]
    pub one_step: bool,
}

impl TrainingFlags {
    /// The first of them that is given.
    pub fn given(&self) -> Option<&'static str> {
        let flags = [
            (self.all_tools, "`--all-tools`"),
            (self.max_tools.is_some(), "`--max-tools`"),
            (self.vary_keys, "`--vary-keys`"),
            (self.max_length.is_some(), "`--max-length`"),
            (self.max_tokens.is_some(), "`--max-tokens`"),
            (self.tokenizer.is_some(), "`--tokenizer`"),
            (self.seed.is_some(), "`--seed`"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        self.tokenizer.iter().flat_map(|path| Tokens::inputs(path)).chain(self.chat_template.clone()).collect()
    }

    pub fn shape(&self, trainer: Trainer, options: &Options) -> Result<Shape> {
        let open = |path: &PathBuf| Tokens::open(path, self.chat_template.as_deref(), options.dialect);
        let mut shape = Shape::new(options.dialect);
        (shape.trainer, shape.varies_keys) = (trainer, self.vary_keys);
        shape.offer = match self.max_tools {
            Some(most) => Offer::AtMost(most.get()),
            None if self.all_tools => Offer::All,
            None => shape.offer,
        };
        shape.tokens = self.tokenizer.as_ref().map(open).transpose()?;
        (shape.most_characters, shape.most_tokens) =
            (self.max_length.map(usize::from), self.max_tokens.map(usize::from));
        Ok(shape)
    }
}

/// One dataset of the export, with the splits that it gives to.
pub struct Source<'a> {
    pub ingredient: &'a Ingredient,
    pub splits: Vec<Split>,
}

pub struct Training<'a> {
    pub flags: &'a TrainingFlags,
    pub sources: Vec<Source<'a>>,
    /// What the rows are made of, if not of the gold.
    pub rollouts: Option<Rollouts<'a>>,
    pub layout: Option<Layout>,
    pub options: &'a Options,
    pub rewording: Option<&'a Rewording>,
    pub shape: Shape,
    pub has_pairs: bool,
    pub is_parquet: bool,
    pub outputs: &'a Outputs,
}

pub fn names_a_file(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["json", "jsonl", "parquet"].iter().any(|known| end == *known))
}

/// What has been written so far.
#[derive(Default)]
struct Written {
    lines: Vec<String>,
    lengths: Lengths,
    listed: Vec<Listed>,
}

/// Fills a sink from whichever script it is given, and counts the rows.
struct Filling<'a, S> {
    shape: &'a Shape,
    state: RefCell<(&'a mut S, u64)>,
}

impl<S: RowSink> Prompting for Filling<'_, S> {
    fn run(&self, source: &impl PromptSource) -> Result<Status> {
        let (sink, count) = &mut *self.state.borrow_mut();
        *count = training::training(source, &mut **sink, self.shape)?;
        Ok(Status::Done)
    }
}

impl Training<'_> {
    /// Writes one split to the file `out`, or else every split to that folder. Returns what there is to say.
    pub fn write(&self, split: Option<Split>, out: &Path) -> Result<Vec<String>> {
        self.refuse_twins()?;
        let mut written = Written::default();
        if let Some(split) = split {
            self.write_split(split, out, &mut written)?;
            return Ok(self.report(written));
        }
        if names_a_file(out) {
            let error = Error::new(format!("without `--split`, {} would be a folder with every split", out.display()));
            return Err(error.cure("add `--split train`, or name a folder"));
        }
        let end = if self.is_parquet { "parquet" } else { "jsonl" };
        let splits =
            Split::ALL.into_iter().filter(|split| self.sources.iter().any(|source| source.splits.contains(split)));
        let files: Vec<_> = splits.map(|split| (split, format!("{}.{end}", split.name()))).collect();
        training::prepare_folder(self.outputs, out, &files)?;
        files.iter().try_for_each(|(split, name)| self.write_split(*split, &out.join(name), &mut written))?;
        let Written { lengths, listed, .. } = &written;
        let card =
            Card { files: &files, shape: &self.shape, has_pairs: self.has_pairs, lengths, listed, seed: self.seed() };
        training::write_index(self.outputs, out, self.shape.trainer, &card)?;
        Ok(self.report(written))
    }

    /// `None` where the rows keep their order.
    fn seed(&self) -> Option<u64> {
        self.flags.seed.or((self.sources.len() > 1).then_some(0))
    }

    fn dataset(&self, source: &Source) -> Result<Option<Dataset>> {
        self.layout.is_none().then(|| Dataset::open(&source.ingredient.path)).transpose()
    }

    /// Copies of a dataset, and two sizes of one recipe, start each split with the same dialogue.
    fn refuse_twins(&self) -> Result<()> {
        let mut seen: Vec<(String, &Path)> = Vec::new();
        for source in self.sources.iter().filter(|_| self.sources.len() > 1) {
            let (Some(dataset), path) = (self.dataset(source)?, &source.ingredient.path) else { continue };
            for line in source.splits.iter().filter_map(|split| dataset.lines(*split).next()) {
                let id = line?.dialogue()?.id;
                if let Some((_, other)) = seen.iter().find(|(known, _)| *known == id) {
                    let error = Error::new(format!("it has the same dialogues as {}", other.display()));
                    return Err(error
                        .cure("name one of them, or generate the other with another seed")
                        .at(Place::file(path)));
                }
                seen.push((id, path));
            }
        }
        Ok(())
    }

    fn write_split(&self, split: Split, path: &Path, written: &mut Written) -> Result<()> {
        let sources: Vec<&Source> = self.sources.iter().filter(|source| source.splits.contains(&split)).collect();
        let mut file = RowFile::create(self.outputs, path, self.is_parquet.then(|| Parquet::new(self.shape.dialect)))?;
        let portions = match self.seed() {
            None => {
                self.fill(sources[0], split, &mut file).map(|made| vec![Portion { made, taken: made, share: 1.0 }])?
            }
            Some(seed) => {
                let folder = path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
                let mut blend = Blend::new(seed, folder);
                for source in &sources {
                    blend.begin_source();
                    self.fill(source, split, &mut blend)?;
                }
                let shares =
                    Ingredient::shares(&self.sources.iter().map(|source| source.ingredient).collect::<Vec<_>>());
                let present = |shares: Vec<f64>| -> Vec<f64> {
                    let all = shares.into_iter().zip(&self.sources);
                    all.filter(|(_, source)| source.splits.contains(&split)).map(|(share, _)| share).collect()
                };
                blend.finish(shares.map(present).as_deref(), &mut file)?
            }
        };
        written.lengths.merge(file.finish()?);
        let count = HumanCount(portions.iter().map(|portion| portion.taken).sum());
        written.lines.push(format!(
            "Wrote {count} {} to {}",
            if self.has_pairs { "pairs" } else { "rows" },
            path.display()
        ));
        for (source, portion) in sources.into_iter().zip(portions) {
            let path = &source.ingredient.path;
            let recipe = self.dataset(source)?.map(|dataset| {
                let recipe = dataset.recipe();
                (
                    recipe.domain.trim_start_matches("./").to_owned(),
                    recipe.locale.clone().unwrap_or_default(),
                    recipe.seed,
                )
            });
            if self.sources.len() > 1 {
                let of = recipe.as_ref().map(|(domain, locale, seed)| format!(" ({domain}, {locale}, seed {seed})"));
                let [taken, made] = [portion.taken, portion.made].map(HumanCount);
                let (share, of) = (100.0 * portion.share, of.unwrap_or_default());
                written
                    .lines
                    .push(printable(&format!("  {share:5.1}%  {taken} of {made} from {}{of}", path.display())));
            }
            let name = std::path::absolute(path)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
            written.listed.push(Listed { split, name, recipe, portion });
        }
        Ok(())
    }

    /// Returns how many rows the source made, which is never none.
    fn fill(&self, source: &Source, split: Split, sink: &mut impl RowSink) -> Result<u64> {
        let (path, shape) = (&source.ingredient.path, &self.shape);
        let count = if let Some(rollouts) = &self.rollouts {
            rollouts.write(&open_stage(path, split, None, self.rewording)?, shape, sink)?
        } else if self.has_pairs {
            let pairs = Pairs { shape, one_step: self.flags.one_step, seed: self.flags.seed.unwrap_or(0) };
            pairs.write(&Dataset::open(path)?, split, self.options, sink)?
        } else {
            let filling = Filling { shape, state: RefCell::new((sink, 0)) };
            open_for(path, self.layout, split, self.options, self.rewording, &filling)?;
            filling.state.into_inner().1
        };
        let caps =
            [(shape.most_tokens, "tokens", "--max-tokens"), (shape.most_characters, "characters", "--max-length")];
        let error = match caps.into_iter().find_map(|(cap, unit, flag)| Some((cap?, unit, flag))) {
            _ if count > 0 => return Ok(count),
            None if self.rollouts.is_some_and(|rollouts| rollouts.only_passing) => {
                Error::new(format!("no episode of the {} split passes", split.name()))
            }
            Some((cap, unit, flag)) => Error::new(format!("no row fits in {cap} {unit}"))
                .cure(format!("raise `{flag}`, or shorten the prompt with `--compact` or `--bare`")),
            None => Error::new(format!("the {} split gives no rows", split.name())),
        };
        Err(error.at(Place::file(path)))
    }

    fn report(&self, Written { mut lines, lengths, .. }: Written) -> Vec<String> {
        let Shape { tokens, most_tokens, most_characters, .. } = &self.shape;
        lines.extend(lengths.summary(self.shape.unit()));
        if tokens.as_ref().is_some_and(Tokens::is_estimate) {
            lines.push(
                "No chat template for these rows is beside the tokenizer, so its tokens are only allowed for.".into(),
            );
            lines.push("For exact lengths, pass the one that you train with as --chat-template.".into());
        }
        if !self.shape.is_capped() {
            lines
                .push("Set the trainer's length limit to match, or cap rows with --max-tokens or --max-length.".into());
        }
        if lengths.too_long > 0 {
            let caps = [most_tokens.map(|_| "--max-tokens"), most_characters.map(|_| "--max-length")];
            let caps = caps.into_iter().flatten().collect::<Vec<_>>().join(" or ");
            lines.push(format!("Turns left out, since they do not fit {caps}: {}", HumanCount(lengths.too_long)));
        }
        if lengths.unpaired > 0 {
            lines.push(format!("Turns left out, since no near miss of theirs fails: {}", HumanCount(lengths.unpaired)));
        }
        lines
    }
}
