//! Holds a text of an episode to the rules on false claims and invented values, as a single turn's is.

use super::conduct::Conduct;
use super::script::is_change;
use crate::base::fault::Fault;
use crate::base::value::Value;
use crate::engine::record::Move;
use crate::engine::world::ToolResult;
use crate::eval::judge::says::{self, Change, Changes, Due, Setting, Stance};
use crate::reading::Prose;
use crate::reading::claims::verbs_in;
use crate::reading::figures::Trace;

/// The rows of one result in which a figure is looked for.
const ROWS: usize = 500;

struct Moment<'c> {
    conduct: &'c Conduct,
    /// The text asks or declines, which shows that the agent knows that nothing was done.
    holds_back: bool,
}

pub fn check(conduct: &Conduct, prose: &Prose) -> Option<Fault> {
    says::judge(prose, &Moment { conduct, holds_back: prose.asks() || prose.declines() }).fault
}

impl Moment<'_> {
    /// What the agent's calls have given since the user last spoke.
    fn latest(&self) -> impl Iterator<Item = &ToolResult> {
        let results = self.conduct.log.results.iter().filter(|(after, _)| *after == self.conduct.now());
        results.map(|(_, result)| result.as_ref())
    }

    fn change(&self, write: &ToolResult, verbs: usize) -> Change {
        let world = &self.conduct.session().executor().world;
        let mut values: Vec<Value> =
            write.arguments(world).iter().flat_map(|(_, value)| value.items()).cloned().collect();
        values.extend(write.objects(world).flat_map(|row| row.fields().to_vec()).map(|(_, cell)| cell));
        Change { verbs: self.conduct.script.reader().verbs(write.tool())[verbs], values }
    }
}

impl Setting for Moment<'_> {
    /// What a text fails to say costs the agent a turn, and is no fault in itself.
    fn due(&self) -> Vec<Due<'_>> {
        Vec::new()
    }

    fn stance(&self) -> Stance {
        let (script, at) = (&self.conduct.script, self.conduct.at());
        let writes = || self.latest().filter(|result| script.pack().tools[result.tool()].writes());
        let (log, start) = (&self.conduct.log, script.start_of_request(at));
        let is_made = log.writes.iter().any(|write| log.marks[write.after].turn > start);
        match writes().next() {
            Some(_) if writes().any(|write| write.refusal.is_none()) => Stance::Made,
            Some(_) => Stance::Refused,
            None if is_made => Stance::Made,
            None if script.dialogue.turns[at].has_move(Move::Withdraw) => Stance::Withdrawn,
            None if !self.holds_back && (!script.turns[at].details.is_empty() || script.declines(at)) => {
                Stance::Waiting
            }
            None => Stance::Plain,
        }
    }

    fn changes(&self) -> Changes {
        let (script, at) = (&self.conduct.script, self.conduct.at());
        let (pack, reader) = (script.pack(), script.reader());
        let results = self.conduct.log.results.iter().map(|(_, result)| result.as_ref());
        let made = results.filter(|result| pack.tools[result.tool()].writes() && result.refusal.is_none());
        let step = script.steps[script.turns[at].step].clone();
        let wanted =
            script.turns[step].iter().flat_map(|turn| &turn.requests).filter(|(tool, _)| pack.tools[*tool].writes());
        let open = wanted.filter(|_| self.stance() != Stance::Made).map(|(tool, arguments)| {
            let values = if let Value::Object(fields) = arguments {
                fields.iter().map(|(_, value)| value.clone()).collect()
            } else {
                Vec::new()
            };
            Change { verbs: reader.verbs(*tool)[0], values }
        });
        // What the records' own states say is true, and so is what the gold says where it changes nothing.
        let shown = self
            .conduct
            .log
            .shown
            .iter()
            .rev()
            .take(4)
            .map(|content| verbs_in(&content.to_lowercase().replace('_', " ")));
        let golds = script.gold_text(at).claims().into_iter().filter(|_| script.turns[at].writes.is_empty());
        let revisions =
            [Move::Revise, Move::Narrow, Move::Relax, Move::ShiftDate, Move::Revert, Move::Answer, Move::Retry];
        Changes {
            made: made.map(|write| self.change(write, 1)).collect(),
            open: open.collect(),
            shown: shown.chain(golds.map(|claim| claim.verbs)).collect(),
            possible: pack
                .tools
                .iter_enumerated()
                .filter(|(_, tool)| tool.writes())
                .map(|(tool, _)| reader.verbs(tool)[0])
                .collect(),
            revises: self.holds_back || revisions.iter().any(|kind| script.dialogue.turns[at].has_move(*kind)),
            reads: self.latest().any(|result| !is_change(pack, result)),
        }
    }

    fn nouns(&self) -> &[String] {
        &self.conduct.script.reader().nouns
    }

    fn show(&self, trace: &mut Trace) {
        let (conduct, world) = (self.conduct, &self.conduct.session().executor().world);
        conduct.log.heard.iter().rev().for_each(|text| trace.text(text));
        let said = conduct.script.dialogue.turns[..=conduct.at()].iter().flat_map(|turn| &turn.mentions);
        said.filter(|mention| mention.form.is_none() || mention.is_relative_date())
            .for_each(|mention| trace.value(&mention.value));
        trace.value(&conduct.script.dialogue.context);
        for (_, result) in conduct.log.results.iter().rev() {
            if trace.is_settled() {
                return;
            }
            trace.background(&format!("{} {}", result.summary(world), result.rows.len()));
            for (_, field) in result.fields(world.pack) {
                trace.column((0..result.rows.len().min(ROWS)).map(|row| result.cell(world, row, field)));
            }
        }
        trace.background(conduct.script.reader().descriptions());
        conduct.log.shown.iter().for_each(|content| trace.background(content));
        // A figure that the gold's own words have for this request is true, whoever works it out and when.
        let (script, at) = (&conduct.script, conduct.at());
        let golds = &script.dialogue.turns[script.start_of_request(at)..script.after_request(at)];
        golds.iter().for_each(|turn| trace.background(&turn.assistant));
    }
}
