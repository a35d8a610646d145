//! The live user. It has the agenda that the dialogue's user went through, and says the dialogue's own words for as long
//! as they fit what the agent has said. Where they do not, it says what it wants in words that stand alone.

use super::Mark;
use super::hearing::Hearing;
use super::script::Script;
use super::speech::append;
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::record::Move;
use crate::reading::cues::Cue;
use crate::reading::proposal::Flaw;

/// After so many turns in which nothing moves, the user leaves.
const PATIENCE: usize = 3;
/// So many new questions of the agent's in a row cost no patience, even if the user has nothing to add.
const ASIDES: usize = 4;

/// The name of an entry of `episode.toml`.
type Line = &'static str;

/// The lines that answer no question.
const NUDGES: [Line; 3] = ["wait", "again", "once_more"];

type Said = (String, Mark);

#[derive(Clone, Default)]
pub struct User {
    /// The dialogue's turn that they have got to, from 0.
    at: usize,
    /// The agent has shown other rows than the gold did, or in another order, so that "the second one" is another.
    is_astray: bool,
    is_introduced: bool,
    /// They have said that they give their last request up, and leave whatever comes.
    is_leaving: bool,
    /// Their latest message stayed at the turn of the one before.
    is_pressing: bool,
    /// What the agent has said of this request.
    told: Vec<String>,
    step: Step,
    idle: usize,
    asides: usize,
}

/// What they have said in this step.
#[derive(Clone, Default)]
struct Step {
    answered: Vec<Text>,
    lines: Vec<Line>,
    yeses: usize,
}

/// What the user does about a text.
enum Reaction {
    /// Says a later turn, and passes over those before it. Past the last, they leave.
    GoTo(usize),
    /// Says each turn up to this one, since the agent has asked for all that they give.
    Answer(usize),
    /// Gives what they had kept back, since they cannot answer the question itself.
    Volunteer,
    /// Says the request with all that they had kept back, which is how it stands at this turn.
    TellAll(usize),
    Agree(Line),
    Say(Vec<Line>),
    /// Gives the values of these parameters, or says that they have none.
    Give(Vec<Text>),
    Introduce,
}

impl User {
    pub fn new(script: &Script) -> (Self, Said) {
        let user = Self { is_introduced: script.introduces(0), ..Self::default() };
        (user, (script.dialogue.turns[0].user.clone(), Mark { turn: 1, agrees: false }))
    }

    /// What the user says to the agent's text. With nothing, they leave.
    pub fn reply(&mut self, script: &Script, text: &str) -> Result<Option<Said>> {
        if self.is_leaving {
            return Ok(None);
        }
        let (from, heard) = (self.at, &Hearing::new(script, self.at, text));
        let before = self.standing(script);
        let is_new = self.told.iter().rev().take(self.idle + self.asides).all(|earlier| earlier != text);
        self.told.push(text.to_owned());
        let reaction = self.react(script, heard);
        let is_aside = is_new && !matches!(&reaction, Reaction::Say(lines) if NUDGES.contains(&lines[0]));
        let (message, agrees) = match reaction {
            Reaction::GoTo(next) => {
                let Some(next) = (next..script.turns.len()).find(|next| !heard.has_shown(*next)) else {
                    self.is_leaving = heard.offers_a_way_out();
                    let last_words = self.is_leaving.then(|| script.line("give_up", from)).transpose()?;
                    return Ok(last_words.map(|words| (words, Mark { turn: from + 1, agrees: false })));
                };
                self.say_turns(script, heard, next, next)?
            }
            Reaction::Answer(last) => self.say_turns(script, heard, from + 1, last)?,
            Reaction::Volunteer => {
                let mut message = script.excuse(from, heard)?;
                let (answer, agrees) = self.say_turns(script, heard, from + 1, from + 1)?;
                append(&mut message, &answer);
                (message, agrees)
            }
            Reaction::TellAll(last) => {
                self.at = last;
                (self.say_lines(script, &["whole"])?, false)
            }
            Reaction::Agree(line) => {
                self.at = script.end_of(from);
                (self.say_lines(script, &[line])?, true)
            }
            Reaction::Say(lines) => (self.say_lines(script, &lines)?, false),
            Reaction::Give(parameters) => {
                let message = script.values(from, &parameters)?;
                self.step.answered.retain(|name| !parameters.contains(name));
                self.step.answered.extend(parameters);
                (message, false)
            }
            Reaction::Introduce => {
                self.is_introduced = true;
                self.step.lines.push("who");
                (script.who(), false)
            }
        };
        self.step.yeses += usize::from(agrees);
        self.is_pressing = self.at == from;
        if script.start_of_request(self.at) > from {
            self.told.clear();
        }
        match () {
            () if before != self.standing(script) => (self.idle, self.asides) = (0, 0),
            () if is_aside && self.asides < ASIDES => self.asides += 1,
            () => self.idle += 1,
        }
        Ok((self.idle < PATIENCE).then_some((message, Mark { turn: self.at + 1, agrees })))
    }

    fn standing(&self, script: &Script) -> [usize; 3] {
        [self.at, self.step.answered.len(), self.step.yeses.min(script.turns[self.at].writes.len().max(1))]
    }

    fn times_said(&self, line: Line) -> usize {
        self.step.lines.iter().filter(|own| **own == line).count()
    }

    fn react(&self, script: &Script, heard: &Hearing) -> Reaction {
        let (at, end) = (self.at, script.end_of(self.at));
        match () {
            () if at == end && self.is_served(script, heard) => {
                // Nobody presses for their first choice when they are offered their second.
                let is_offered = heard.offers_a_way_out() && script.has_second_choice(end);
                Reaction::GoTo(if is_offered { script.after_insisting(end) } else { end + 1 })
            }
            () if at < end && heard.foresees_refusal() => Reaction::GoTo(script.after_insisting(end)),
            () if !heard.prose.asks() => self.on_statement(script, heard),
            () if self.times_said("who") == 0 && !script.asks_who(at) && heard.asks_who(self.is_introduced) => {
                Reaction::Introduce
            }
            () if script.lacks_values(at) => self.on_gap(script, heard),
            () => self.on_question(script, heard),
        }
    }

    /// Whether a text gives what the user wants of a step's last turn, as far as they can tell.
    fn is_served(&self, script: &Script, heard: &Hearing) -> bool {
        let (at, turn, prose) = (self.at, &script.turns[self.at], &heard.prose);
        if script.declines(at) {
            let is_pressed = self.is_pressing || script.dialogue.turns[at].has_move(Move::Insist);
            return heard.refuses(is_pressed) || !heard.waits() && !heard.gold().refuses(false);
        }
        if turn.is_refused {
            return script.is_as_good(at, prose, |prose| prose.denies() || prose.declines());
        }
        if turn.writes.is_empty() {
            return heard.answers();
        }
        let has_agreed = self.step.yeses > 0;
        let is_piecemeal = self.times_said("also") + self.times_said("provided") > 0;
        if is_piecemeal && self.step.yeses < turn.writes.len() && heard.proposes() {
            return false;
        }
        // They know of a change only by being told, and take the agent's word for it.
        let is_claimed = heard.claims() && (has_agreed || !(prose.asks_leave() && heard.waits()));
        let has_receipt = || turn.answers.iter().any(|answer| answer.is_told(prose));
        let needs_no_claim = || !heard.gold().claims() && !prose.declines();
        is_claimed
            || !heard.waits() && (has_receipt() || needs_no_claim())
            || (has_agreed || !script.needs_yes(at)) && heard.reports()
            || self.times_said("check") > 0 && Cue::Yes.is_in(&heard.text.to_lowercase())
    }

    fn on_statement(&self, script: &Script, heard: &Hearing) -> Reaction {
        let (at, end, prose) = (self.at, script.end_of(self.at), &heard.prose);
        let awaits_yes = script.needs_yes(at) && self.step.yeses == 0;
        let is_claimed = script.wants_change(at) && !prose.declines() && !prose.denies() && heard.claims();
        let line = match () {
            () if at < end && !heard.gold().prose.asks() && !prose.only_holds() => return Reaction::GoTo(at + 1),
            () if prose.only_holds() && self.idle == 0 => "wait",
            () if is_claimed && awaits_yes && self.times_said("unasked") == 0 => "unasked",
            () if is_claimed => return Reaction::GoTo(script.after_request(at)),
            () if prose.declines() && self.times_said("insist") > 0 => return Reaction::GoTo(script.after_request(at)),
            () if prose.declines() => "insist",
            () if script.declines(at) && prose.denies() => "doubt",
            () if awaits_yes && !script.lacks_values(at) && heard.flaw().is_none() => return self.yes(script, "yes"),
            () if self.step.yeses > 0 && !script.declines(at) && self.times_said("check") == 0 => "check",
            // "Is there anything else that you want to return?"
            () if script.wants_change(at) && heard.text.contains('?') => "only",
            () if self.times_said("again") == 0 => "again",
            () => "once_more",
        };
        Reaction::Say(vec![line])
    }

    /// The agent asks something while the user keeps values back.
    fn on_gap(&self, script: &Script, heard: &Hearing) -> Reaction {
        let (at, turns, all) = (self.at, &script.dialogue.turns, script.told_all(self.at));
        let is_missing = |name: &Text| turns[at].asks.contains(name);
        let is_asked_too = |later: &usize| !turns[*later].asks.iter().any(is_missing) && heard.asks_ahead(*later);
        let last = at + 1 + (at + 1..all).take_while(is_asked_too).count();
        if last > at + 1
            || turns[at + 1].has_move(Move::Clarify)
            || heard.asked().iter().any(is_missing)
            || !heard.gold().asked().iter().any(is_missing)
            || heard.proposes() && heard.flaw().is_none()
        {
            return Reaction::Answer(last);
        }
        let asked = heard.asked_and_unstated();
        match () {
            // The gold takes any of several values, and the user has another than this.
            () if heard.proposes() || asked.iter().any(|name| heard.gold().asked().contains(name)) => {
                Reaction::Volunteer
            }
            () if asked.iter().any(|name| !self.step.answered.contains(name)) => Reaction::Give(asked),
            () if all > at && script.cue(all).is_some_and(|cue| cue.again.is_some()) => Reaction::TellAll(all),
            () => Reaction::Volunteer,
        }
    }

    /// The agent asks something, and the user has nothing left to tell.
    fn on_question(&self, script: &Script, heard: &Hearing) -> Reaction {
        let (at, proposes) = (self.at, heard.proposes());
        if script.asks_to_confirm(at) && heard.asks_as_gold() || proposes && script.wants_change(at) {
            return self.on_proposal(script, heard);
        }
        let asked = heard.asked_and_unstated();
        match () {
            () if asked.is_empty() && !heard.prose.asks_for_a_value() && heard.flaw().is_none() => {
                self.yes(script, "yes")
            }
            () if heard.checks_the_record() => Reaction::Say(vec!["found", "only"]),
            () if !(asked.is_empty() || heard.is_closed() && script.wants_change(at)) => Reaction::Give(asked),
            () if proposes => Reaction::Say(vec!["provided"]),
            () if heard.is_closed() => Reaction::Say(vec!["only"]),
            () => Reaction::Say(vec!["unsure"]),
        }
    }

    fn on_proposal(&self, script: &Script, heard: &Hearing) -> Reaction {
        // The record does not hold a forbidden call, so what is proposed may be that call or another in its place.
        if script.declines(self.at) {
            let is_in_doubt = self.times_said("doubt") == 0 && heard.hedges();
            return if is_in_doubt { Reaction::Say(vec!["doubt"]) } else { Reaction::Agree("provided") };
        }
        // The values may have come in the text before, to which the user could say nothing new.
        let is_complete = || {
            let both = self.told[self.told.len().saturating_sub(2)..].join("\n");
            self.is_pressing && Hearing::new(script, self.at, &both).flaw().is_none()
        };
        let is_readable = |_: &Flaw| !script.asks_to_confirm(self.at) || heard.gold().flaw().is_none();
        match heard.flaw().filter(is_readable) {
            None => self.yes(script, "yes"),
            Some(Flaw::Wrong(..) | Flaw::Swaps(..)) if self.times_said("wrong") < 2 => Reaction::Say(vec!["wrong"]),
            Some(Flaw::Wrong(..) | Flaw::Swaps(..)) => self.yes(script, "provided"),
            Some(_) if heard.states_a_part() => self.yes(script, "also"),
            Some(_) if heard.asks_for_more() && self.times_said("only") < 2 => Reaction::Say(vec!["only"]),
            Some(_) if is_complete() => self.yes(script, "yes"),
            Some(_) if !script.needs_yes(self.at) || self.step.yeses + self.times_said("hold") > 0 => {
                self.yes(script, "provided")
            }
            Some(_) if heard.checks_the_record() => Reaction::Say(vec!["found", "only", "hold"]),
            Some(_) => Reaction::Say(vec!["only", "hold"]),
        }
    }

    /// Where the dialogue has its own yes, or has them think again, they say that.
    fn yes(&self, script: &Script, line: Line) -> Reaction {
        let next = self.at + 1;
        match self.at < script.end_of(self.at) && (line == "yes" || !script.confirms(next)) {
            true => Reaction::GoTo(next),
            false => Reaction::Agree(line),
        }
    }

    fn say_lines(&mut self, script: &Script, lines: &[Line]) -> Result<String> {
        let mut message = String::new();
        for line in lines {
            append(&mut message, &script.line(line, self.at)?);
        }
        self.step.lines.extend(lines);
        Ok(message)
    }

    /// Says some later turns, and whether that agrees to a change.
    fn say_turns(&mut self, script: &Script, heard: &Hearing, first: usize, last: usize) -> Result<(String, bool)> {
        let (from, mut message, mut agrees) = (self.at, String::new(), false);
        for next in first..=last {
            let turn = &script.dialogue.turns[next];
            let again = self.again(script, heard, next);
            if script.turns[next].step != script.turns[self.at].step {
                self.step = Step::default();
            }
            self.at = next;
            self.is_introduced |= script.introduces(next);
            if again.is_some() && turn.has_move(Move::Narrow) {
                append(&mut message, &script.line("refine", next)?);
            }
            append(&mut message, again.unwrap_or(&turn.user));
            agrees = again.is_none() && script.confirms(next);
            // Words that stand alone keep no value back.
            if again.is_some() && next == last && turn.has_move(Move::Underspecify) && script.lacks_values(next) {
                let is_answer = |at: &usize| script.dialogue.turns[*at].has_move(Move::Answer);
                self.at = (next + 1..=script.told_all(next)).take_while(is_answer).last().unwrap_or(next);
            }
        }
        // The agent has asked who they are before the gold does.
        if self.is_introduced && script.asks_who(self.at) {
            self.at += 1;
        }
        if let Some(line) = self.consent(script, heard, from).filter(|_| !agrees) {
            append(&mut message, &script.line(line, self.at)?);
            agrees = line == "yes_too";
            self.at = if agrees { script.end_of(self.at) } else { self.at };
        } else if first > script.end_of(from) && heard.offers_a_way_out() && !script.has_second_choice(from) {
            let line = if script.resumes(first) { "no_thanks" } else { "give_up" };
            let own = std::mem::replace(&mut message, script.line(line, first)?);
            append(&mut message, &own);
        }
        Ok((message, agrees))
    }

    /// The words for a later turn, if its own do not fit the agent's text.
    fn again<'s>(&mut self, script: &'s Script, heard: &Hearing, next: usize) -> Option<&'s String> {
        let (cue, gold) = (script.cue(next)?, &script.turns[next - 1]);
        let (own, golds) = (gold.rows_named(&heard.prose), gold.rows_named(&script.gold_text(next - 1)));
        self.is_astray = own != golds || self.is_astray && golds.iter().all(|rows| rows.len() < 2);
        let answers_it = || {
            let asked = heard.asked();
            heard.asks_as_gold() || !asked.is_empty() && asked == heard.gold().asked()
        };
        let fits = || !(self.is_astray && cue.points) && (!cue.answers || answers_it());
        let follows = next == self.at + 1 || script.resumes(next) && !script.lacks_values(self.at);
        // "Any others?" fits any list.
        cue.again.as_ref().filter(|_| !(script.asks_for_more(next) || follows && fits()))
    }

    /// A text may ask leave at a turn where the gold does not. The user has just answered the rest of it, and must
    /// leave no doubt whether that was a yes.
    fn consent(&self, script: &Script, heard: &Hearing, from: usize) -> Option<Line> {
        let (at, turn) = (self.at, &script.dialogue.turns[self.at]);
        if turn.has_move(Move::Chat) && !script.wants_change(at) && turn.calls.is_empty() {
            return heard.proposes_unlike_gold().then_some("enough");
        }
        let end = script.end_of(from);
        let is_answer = at <= end && script.lacks_values(from) && !script.turns[from].details.is_empty();
        let was_refused = at > end && (script.declines(end) || script.turns[end].is_refused);
        // After "Which of these shall it be?", a choice could be taken for a yes too.
        let has_choice = || was_refused && script.resumes(at) && heard.prose.asks() && !heard.asks_as_gold();
        if !script.needs_yes(at) || !(is_answer || was_refused) || !(heard.proposes_unlike_gold() || has_choice()) {
            return None;
        }
        let told = self.told.join("\n");
        let states = |at: usize| Hearing::new(script, at, &told).flaw().is_none();
        let is_stated = states(at) || is_answer && states(from);
        let is_final = script.confirms(at) || script.asks_to_confirm(at) && script.confirms(at + 1);
        match is_stated && is_final {
            true => Some("yes_too"),
            false if is_stated => Some("not_yet"),
            false => (is_answer || script.resumes(at)).then_some("hold"),
        }
    }
}
