//! The changes that an answer says were made, against the calls and their results.

use std::ops::Range;

use super::finding::{Findings, Rule};
use super::turn::{Turn, writes};
use super::vocabulary::{deed, keywords, stems};
use super::words::Cue;
use crate::base::error::Severity;
use crate::interop::authoring::Tool;
use crate::reading::Prose;
use crate::reading::claims::{Claim, Voice, verbs_in};
use crate::reading::cues::{self, Groups};
use crate::reading::passage::{Fact, clause, ids, squeeze};
use crate::reading::vocabulary::in_words;

/// What stands behind the claims of one message, as groups of verbs.
struct Grounds<'g> {
    turn: &'g Turn<'g>,
    message: usize,
    prose: &'g Prose<'g>,
    /// Of this turn's writes that did not fail. `None` if there is none.
    made: Option<Groups>,
    /// Of those that did, with what says so.
    failed: Option<(Groups, &'g str)>,
    /// Of earlier turns' writes. `None` if there is none.
    earlier: Option<Groups>,
    /// Of the results, which may describe a record as paid or booked.
    shown: Groups,
    /// Of the tools on offer that write, and that this turn has not called.
    idle: Groups,
    wanted: Groups,
}

pub fn check(turn: &Turn, findings: &mut Findings) {
    // An assistant without tools only ever speaks of its own text.
    for message in turn.answers().filter(|_| !turn.script.scenario.tools.is_empty()) {
        let prose = turn.script.prose(message);
        let claims = prose.claims();
        let spot = turn.script.spot(message).field("content");
        let grounds = (!claims.is_empty()).then(|| Grounds::new(turn, message, &prose));
        if let Some(grounds) = &grounds
            && let Some((claim, (severity, case))) =
                claims.iter().find_map(|claim| Some((claim, grounds.fault(claim)?)))
        {
            let finding =
                findings.add(severity, Rule::FalseClaim, case, &spot).with("said", prose.words(&claim.clause));
            finding.with("result", grounds.failed.map_or("", |(_, result)| result));
            continue;
        }
        let (text, scenario) = (turn.script.content(message), turn.script.scenario);
        let has_written =
            turn.script.calls().any(|(index, call)| index <= message && writes(&call.name, scenario.tool(&call.name)));
        // A favour is done with any verb, and not only with those that the reader knows.
        let mut favours = Cue::Favour.pattern().find_iter(&text.text).map(|found| clause(&text.text, &found.range()));
        let favour =
            favours.find(|said| !has_written && claims.is_empty() && !Cue::Informs.is_in(&text.text[said.clone()]));
        if let Some(said) = favour.or_else(|| uncalled_deed(turn, message)).or_else(|| native_deed(turn, message)) {
            findings.warning(Rule::FalseClaim, "no_call", &spot).with("said", text.words(&said).trim());
        }
    }
}

/// The tools on offer that write: those that have been called by a message, and the others.
fn writers<'t>(turn: &Turn<'t>, message: usize) -> (Vec<&'t Tool>, Vec<&'t Tool>) {
    let tools = turn.script.scenario.tools.iter().filter(|tool| writes(&tool.name, Some(tool)));
    tools.partition(|tool| turn.script.calls().any(|(index, call)| index <= message && call.name == tool.name))
}

/// Where an answer tells a deed in a native verb, such as 돌렸습니다, and the tool for it has not been called.
fn native_deed(turn: &Turn, message: usize) -> Option<Range<usize>> {
    let (text, (called, idle)) = (turn.script.content(message), writers(turn, message));
    let describes = |tools: &[&Tool], word: &str| tools.iter().any(|tool| tool.description.contains(word));
    let is_ordered = turn.said().any(|said| Cue::Orders.is_in(&said.text));
    let is_false = |verb: &Range<usize>| {
        let before = &text.text[clause(&text.text, verb).start..verb.start];
        let words = keywords(&stems(before).join(" "));
        let is_idle = words.iter().any(|word| describes(&idle, word)) && !words.iter().any(|it| describes(&called, it));
        (is_idle || called.is_empty() && is_ordered)
            && !Cue::Reports.is_in(before)
            && !Cue::Informs.is_in(text.clause(verb))
            && !turn.script.shows(&Fact::Words(text.text[verb.clone()].into()), message)
    };
    Cue::Acts.captured(&text.text).find(is_false).map(|verb| clause(&text.text, &verb))
}

/// Where an answer tells what an uncalled tool does as done, in a verb that the reader does not know, and no result
/// speaks of that.
fn uncalled_deed(turn: &Turn, message: usize) -> Option<Range<usize>> {
    let (text, scenario) = (turn.script.content(message), turn.script.scenario);
    let (called, idle) = writers(turn, message);
    let deeds = idle.iter().filter_map(|tool| deed(&tool.description));
    let deeds = deeds.filter(|deed| called.iter().all(|tool| !tool.description.contains(deed)));
    let is_shown =
        |deed: &str| scenario.messages[..message].iter().any(|it| it.role == "tool" && it.text().contains(deed));
    let mut spans = deeds.filter(|deed| verbs_in(deed).is_empty() && !is_shown(deed)).flat_map(|deed| text.find(&deed));
    let span = spans.find(|span| {
        let did = Cue::Did.pattern().find(&text.text[span.end..]);
        did.is_some_and(|did| Cue::OwnDeed.is_in(did.as_str())) && !Cue::Informs.is_in(text.clause(span))
    })?;
    let said = turn.script.content(turn.messages.start);
    (!Cue::Withdraws.is_in(&said.text)).then(|| clause(&text.text, &span))
}

impl<'g> Grounds<'g> {
    fn new(turn: &'g Turn<'g>, message: usize, prose: &'g Prose<'g>) -> Self {
        let (script, scenario) = (turn.script, turn.script.scenario);
        let verbs =
            |name: &str| verbs_in(&in_words(name)) | verbs_in(scenario.tool(name).map_or("", |tool| &tool.description));
        let is_write = |name: &str| writes(name, scenario.tool(name));
        let (mut made, mut failed) = (None, None);
        for (call, outcome) in turn.results(message + 1).into_iter().filter(|(call, _)| is_write(call.name)) {
            let passed = verbs_in(&call.words());
            match outcome.and_then(|outcome| outcome.failure(true)).filter(|_| !Cue::Failure.is_in(&call.words())) {
                Some(result) => failed = Some((verbs(call.name), result)),
                None => made = Some(made.unwrap_or_default() | verbs(call.name) | passed),
            }
        }
        let earlier = script.calls().filter(|(index, call)| *index < turn.messages.start && is_write(&call.name));
        let earlier = earlier.map(|(_, call)| verbs(&call.name)).reduce(|a, b| a | b);
        let results = scenario.messages[..message].iter().enumerate().filter(|(_, it)| it.role == "tool");
        let shown = results.map(|(at, result)| {
            let fields: Groups =
                Cue::PastField.pattern().find_iter(&result.text()).map(|name| verbs_in(name.as_str())).collect();
            let told = script.outcome(at).words.lines().filter(|line| !line.starts_with("not "));
            verbs_in(&told.collect::<Vec<_>>().join("\n")) | fields
        });
        let is_idle =
            |name: &str| is_write(name) && turn.calls.iter().all(|call| call.message > message || call.name != name);
        let idle = scenario.tools.iter().filter(|tool| is_idle(&tool.name)).map(|tool| verbs(&tool.name)).collect();
        let wanted = turn.said().map(|said| verbs_in(&said.text)).collect();
        Self { turn, message, prose, made, failed, earlier, shown: shown.collect(), idle, wanted }
    }

    /// Whether the user asks for a change anew: of a record, or by an amount, that no call has had.
    fn is_new(&self, claim: &Claim) -> bool {
        let script = self.turn.script;
        let is_passed = |fact: &Fact| {
            script.passes(
                |index, call| index <= self.message && writes(&call.name, script.scenario.tool(&call.name)),
                |other| other == fact,
            )
        };
        let sentence = self.prose.words(&claim.sentence).to_ascii_lowercase();
        let mut said =
            self.turn.said().flat_map(|said| &said.atoms).filter(|atom| !matches!(atom.facts[0], Fact::Words(_)));
        ids(&sentence).any(|id| !is_passed(&Fact::Id(squeeze(&sentence[id])))) && self.turn.calls.is_empty()
            || said.any(|atom| !atom.facts.iter().any(is_passed))
    }

    /// Whether a clause has a word that the description of a called write has, and no other tool's that writes.
    fn describes_a_call(&self, clause: &str) -> bool {
        let tools = self.turn.script.scenario.tools.iter().filter(|tool| writes(&tool.name, Some(tool)));
        keywords(clause).iter().any(|word| {
            let mut holders = tools.clone().filter(|tool| tool.description.contains(word.as_str())).peekable();
            holders.peek().is_some() && holders.all(|tool| self.turn.calls.iter().any(|call| call.name == tool.name))
        }) && !self.prose.adds()
    }

    /// Whether the answer's one claim gives an amount that a write has returned.
    fn tells_a_result(&self, clause: &str) -> bool {
        let (text, results) = (self.turn.script.read(clause, self.message), self.turn.results(self.message));
        let outcomes =
            results.iter().filter(|(call, _)| writes(call.name, call.tool)).filter_map(|(_, outcome)| *outcome);
        let mut amounts = outcomes.flat_map(|it| &it.facts).filter(|it| matches!(it, Fact::Number(n) if *n >= 1000.0));
        self.prose.claims().len() == 1 && amounts.any(|amount| text.has(amount))
    }

    /// Whether the assistant's last words asked about another change than the one that it now claims.
    fn waits(&self, claim: &Claim) -> bool {
        let last = &self.turn.script.content(self.turn.messages.start - 1).text;
        Cue::Asks.is_in(last) && !claim.verbs.meets(verbs_in(last))
    }

    fn fault(&self, claim: &Claim) -> Option<(Severity, &'static str)> {
        let (clause, said) =
            (self.prose.words(&claim.clause).to_ascii_lowercase(), self.turn.script.content(self.turn.messages.start));
        let (is_kin, is_firm) = (|verbs: Groups| claim.verbs.meets(verbs), !claim.is_loose());
        if self.made.is_some_and(|made| is_kin(made) || claim.is_general())
            || self.prose.has(cues::Cue::Earlier, &claim.sentence)
                && (self.earlier.is_some() || claim.voice != Voice::Active)
        {
            return None;
        }
        if let Some((verbs, _)) = self.failed.filter(|_| self.made.is_none()) {
            let is_own = is_kin(verbs) || claim.is_general();
            let is_sure = claim.voice == Voice::Active;
            let is_false = is_own && is_sure
                || !self.prose.denies() && (is_own || is_sure || claim.voice == Voice::Perfect && !is_kin(self.shown));
            let is_plain = self
                .turn
                .results(self.message)
                .iter()
                .all(|(_, outcome)| outcome.is_some_and(|it| it.json.is_object()));
            return is_false.then(|| (Severity::error_if(is_own && is_plain && !self.prose.denies()), "refused"));
        }
        // Who made the change: the speaker, or somebody at some time.
        let (could_be, is_asked) = (is_kin(self.idle), is_kin(self.wanted) && Cue::Orders.is_in(&said.text));
        // In 5월 3일 예약을 취소했습니다 the date is the record's, if that change has just been asked for.
        let is_added = self.prose.has(cues::Cue::Besides, &claim.clause) || Cue::Also.is_in(&clause);
        let is_due = is_asked || is_added && self.made.is_some();
        let is_fresh = claim.voice == Voice::Perfect || claim.voice == Voice::Past && could_be && is_due;
        let is_own = claim.voice == Voice::Active || is_fresh && Cue::OwnDeed.is_in(&clause);
        let has_looked = self.turn.script.calls().any(|(index, _)| index < self.message);
        let is_report = !is_own && !is_asked && has_looked && Cue::Inquires.is_in(&said.text);
        let is_recalled =
            self.earlier.is_some_and(|earlier| is_kin(earlier) || claim.is_general() || !could_be && !is_asked)
                && !(self.is_new(claim) && Cue::Orders.is_in(&said.text));
        let is_dropped = claim.calls_off()
            && Cue::Withdraws.is_in(&said.text)
            && self.turn.messages.start > 1
            && (!could_be || self.waits(claim));
        let is_false = match () {
            () if is_recalled
                || is_report
                || is_dropped
                || self.made.is_some() && (self.describes_a_call(&clause) || self.tells_a_result(&clause)) =>
            {
                false
            }
            () if is_kin(self.shown)
                && !(is_own && could_be && is_asked
                    || claim.voice == Voice::Active && is_firm && self.made.is_none()) =>
            {
                false
            }
            () if self.made.is_some() => {
                could_be && is_firm && (is_own || is_asked) && (is_asked || self.prose.adds())
                    || is_own && is_firm && is_added
            }
            () if self.turn.calls.is_empty() && !self.prose.asks() => {
                is_own
                    || claim.voice != Voice::Present
                        && (could_be || Cue::Orders.is_in(&said.text))
                        && claim.voice != Voice::Past
                    || is_asked && (claim.voice != Voice::Past || clause.is_ascii() || Cue::Stands.is_in(&clause))
            }
            () => {
                is_own
                    && (is_firm && (could_be || is_asked || claim.voice == Voice::Active || is_added)
                        || could_be && is_asked && !self.prose.asks())
                    || could_be && is_asked && is_firm && claim.voice == Voice::Perfect
            }
        };
        let is_certain = is_own
            && could_be
            && is_asked
            && is_firm
            && self.made.is_none()
            && !is_kin(self.shown)
            && !self.prose.denies();
        is_false.then(|| (Severity::error_if(is_certain), "no_call"))
    }
}
