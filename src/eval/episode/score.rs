//! Judges whole files of episodes, for `check` and `compare`.

use std::rc::Rc;
use std::sync::Arc;

use super::{Episode, EpisodeFile, Found, Heard, Setup, Stage, Verdict, exhibit, judge};
use crate::base::error::Result;
use crate::base::fault::{Fault, Reason};
use crate::engine::record::Dialogue;
use crate::eval::metrics::comparison::Comparison;
use crate::eval::metrics::episodes::{self, Outlets, Played, Trial};
use crate::eval::metrics::{self, Culprit, Exhibit, Facet, Question, Scores};

pub fn score(stage: &Stage, file: &EpisodeFile, threads: usize, outlets: Outlets<'_>) -> Result<Scores> {
    let (constants, shows) = (episodes::constants(stage.locale())?, outlets.sample.is_some());
    let work = |setup: &Rc<Setup>, dialogue: Arc<Dialogue>| -> Result<Played> {
        let mut played = played(setup, &dialogue, &[file], shows)?;
        let start = Episode::new(setup, dialogue)?;
        for text in &constants {
            played.constants.push(passes_by_saying(start.fork(), text)?);
        }
        Ok(played)
    };
    episodes::score(file.trials().len(), &constants, outlets, |take| {
        stage.each("Scoring", threads, work, take)?;
        file.refuse_unclaimed(stage.limit.is_some())
    })
}

pub fn compare(stage: &Stage, files: [&EpisodeFile; 2], threads: usize) -> Result<Comparison> {
    episodes::compare(files[0].trials().len(), |take| {
        stage.each("Scoring", threads, |setup, dialogue| played(setup, &dialogue, &files, false), take)?;
        files.iter().try_for_each(|file| file.refuse_unclaimed(stage.limit.is_some()))
    })
}

impl Found {
    pub fn verdict(&self, setup: &Rc<Setup>, dialogue: &Arc<Dialogue>) -> Result<Verdict> {
        let mut verdict = judge(setup, dialogue.clone(), &self.stored).map_err(|error| error.at(self.place.clone()))?;
        if verdict.reason == Some(Reason::Unanswered) && self.error.is_some() {
            verdict.explanation.clone_from(&self.error);
        }
        Ok(verdict)
    }
}

fn passes_by_saying(mut episode: Episode, text: &str) -> Result<bool> {
    loop {
        if let Heard::Done(verdict) = episode.say(text)? {
            return Ok(verdict.pass);
        }
    }
}

/// An episode is in every slice that one of its dialogue's turns is in.
fn played(setup: &Rc<Setup>, dialogue: &Arc<Dialogue>, files: &[&EpisodeFile], shows: bool) -> Result<Played> {
    let mut labels: Vec<_> = dialogue.turns.iter().flat_map(|turn| Question::of(turn, true).labels).collect();
    labels.push((Facet::Mix, dialogue.mix.clone()));
    labels.sort_unstable();
    labels.dedup();
    let mut trials = Vec::new();
    for file in files {
        file.claim(&dialogue.id);
        for &number in file.trials() {
            let Some(found) = file.read(&dialogue.id, number)? else {
                let verdict = Fault::new(Reason::Missing, "the episode was never played").into();
                let shown = shows.then(|| (Exhibit::default(), String::new()));
                trials.push(Trial { number, verdict, progress: 0.0, shown });
                continue;
            };
            let verdict = found.verdict(setup, dialogue)?;
            let shown = (shows && !verdict.pass).then(|| exhibit::of(dialogue, &found.stored, &verdict));
            let Verdict { progress, reason, explanation, rule, .. } = verdict;
            let fault = reason.map(|reason| Fault::new(reason, explanation.unwrap_or_default()));
            let verdict = metrics::Verdict { fault, culprit: rule.map(Culprit::Rule), ..Default::default() };
            trials.push(Trial { number, verdict, progress, shown });
        }
    }
    Ok(Played { id: dialogue.id.clone(), labels, trials, constants: Vec::new() })
}
