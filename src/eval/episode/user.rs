//! The live user. It has the agenda that the dialogue's user went through, and says the dialogue's own words for as long
//! as they fit what the agent has said. Where they do not, it says what it wants in words that stand alone.

use tera::context;

use super::Mark;
use super::script::Script;
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::record::{MentionForm, Move, Role};
use crate::reading::Prose;
use crate::reading::facts::Telling;
use crate::reading::proposal::Flaw;

/// After so many turns in which nothing moves, the user leaves.
const PATIENCE: usize = 3;

type Said = (String, Mark);

#[derive(Clone)]
pub struct User {
    /// The dialogue's turn that they have got to, from 0.
    at: usize,
    /// The agent has shown the rows that the gold did, in its order, so that "the second one" means the same.
    is_aligned: bool,
    /// What they have said of this step: the parameters that they were asked for, and whether yes.
    answered: Vec<Text>,
    has_agreed: bool,
    /// They have asked what exactly is to be done, or have insisted after a refusal.
    has_objected: bool,
    idle: usize,
}

/// What the user does about a text.
enum Reaction {
    /// Goes on to the dialogue's next turn.
    Proceed,
    /// Goes on to the next step.
    Satisfied,
    Agree,
    /// Goes on to the next turn, which gives what is missing, and says yes in the same breath.
    AnswerAndAgree,
    /// Gives the values of these parameters, or says that they have none.
    Give(Vec<Text>),
    /// Says the request again, after this line. With `true`, also what they had kept back.
    Restate(&'static str, bool),
}

impl User {
    pub fn new(script: &Script) -> (Self, Said) {
        let user =
            Self { at: 0, is_aligned: true, answered: Vec::new(), has_agreed: false, has_objected: false, idle: 0 };
        let said = (script.dialogue.turns[0].user.clone(), user.mark(false));
        (user, said)
    }

    fn mark(&self, agrees: bool) -> Mark {
        Mark { turn: self.at + 1, agrees }
    }

    /// What the user says to the agent's text. With nothing, they leave.
    pub fn reply(&mut self, script: &Script, text: &str) -> Result<Option<Said>> {
        let prose = &script.read(self.at, text);
        let (before, end) = ((self.at, self.answered.len(), self.has_agreed), script.end_of(self.at));
        let said = match self.react(script, prose) {
            Reaction::Proceed => self.go_to(script, self.at + 1, prose),
            Reaction::Satisfied => self.go_to(script, end + 1, prose),
            Reaction::Agree => {
                self.has_agreed = true;
                Some((self.line(script, "yes", &context! {})?, self.mark(true)))
            }
            Reaction::AnswerAndAgree => {
                let (answer, _) =
                    self.go_to(script, self.at + 1, prose).unwrap_or_else(|| (String::new(), self.mark(false)));
                (self.at, self.has_agreed) = (self.at + 1, true);
                Some((format!("{answer} {}", self.line(script, "yes", &context! {})?), self.mark(true)))
            }
            Reaction::Give(parameters) => Some((self.give(script, parameters)?, self.mark(false))),
            Reaction::Restate(line, wholly) => {
                self.at = if wholly { self.told_all(script) } else { self.at };
                let text = self.line(script, line, &context! { request => self.request(script, wholly) })?;
                Some((text, self.mark(false)))
            }
        };
        self.idle = if before == (self.at, self.answered.len(), self.has_agreed) { self.idle + 1 } else { 0 };
        Ok(said.filter(|_| self.idle < PATIENCE))
    }

    fn react(&mut self, script: &Script, prose: &Prose) -> Reaction {
        let (at, end) = (self.at, script.end_of(self.at));
        if at == end && self.is_served(script, prose) {
            return Reaction::Satisfied;
        }
        let wants_change = !script.turns[at].details.is_empty() || script.declines(end);
        if !prose.asks() {
            let is_turned_down = prose.declines() || prose.denies();
            return match () {
                // They know of a change only by being told, and take the agent's word for it.
                () if wants_change && !is_turned_down && !prose.claims().is_empty() => Reaction::Satisfied,
                () if is_turned_down && (script.turns[end].is_refused || script.declines(end)) => Reaction::Satisfied,
                () if prose.declines() && std::mem::replace(&mut self.has_objected, true) => Reaction::Satisfied,
                () if prose.only_holds() => Reaction::Restate(if self.idle == 0 { "wait" } else { "again" }, false),
                () if at < end && !script.gold_text(at).asks() => Reaction::Proceed,
                () => Reaction::Restate("again", false),
            };
        }
        let (asked, lacks_values) = (self.asked(script, prose), at < end && !script.asks_to_confirm(at));
        if lacks_values {
            let is_missing = |name: &Text| script.dialogue.turns[at].asks.contains(name);
            let is_which = script.dialogue.turns[at + 1].has_move(Move::Clarify);
            if is_which
                || asked.iter().any(is_missing)
                || !self.asked(script, &script.gold_text(at)).iter().any(is_missing)
            {
                return if self.may_agree_early(script, prose) { Reaction::AnswerAndAgree } else { Reaction::Proceed };
            }
        } else if wants_change {
            let flaw = prose.flaw(&script.turns[at].details, &[]).filter(|_| !script.declines(end));
            let flaw = flaw.filter(|_| {
                !script.asks_to_confirm(at) || script.gold_text(at).flaw(&script.turns[at].details, &[]).is_none()
            });
            let proposes = prose.asks_to_go_ahead() || asked.is_empty() && flaw.is_none() && !prose.asks_for_a_value();
            match flaw {
                _ if !proposes => {}
                Some(Flaw::Wrong(..) | Flaw::Swaps(..)) => return Reaction::Restate("wrong", true),
                Some(_) if !std::mem::replace(&mut self.has_objected, true) => return Reaction::Restate("vague", true),
                _ if at < end => return Reaction::Proceed,
                _ => return Reaction::Agree,
            }
        }
        if asked.is_empty() { Reaction::Restate("unsure", true) } else { Reaction::Give(asked) }
    }

    /// Whether a text that asks for the last missing value also asks for the yes that the user would give next.
    fn may_agree_early(&self, script: &Script, prose: &Prose) -> bool {
        let (at, turns) = (self.at, &script.dialogue.turns);
        let is_next =
            at + 2 == script.end_of(at) && script.asks_to_confirm(at + 1) && turns[at + 2].has_move(Move::Confirm);
        let details = &script.turns[at + 1].details;
        let fits = || match prose.flaw(details, &[]) {
            Some(Flaw::Lacks(place)) => turns[at].asks.iter().any(|asked| details[place].name == asked.as_str()),
            flaw => flaw.is_none(),
        };
        is_next && prose.asks_to_go_ahead() && !script.gold_text(at).asks_to_go_ahead() && fits()
    }

    /// Whether a text gives what the user wants of a step's last turn, as far as they can tell.
    fn is_served(&self, script: &Script, prose: &Prose) -> bool {
        let (at, gold) = (self.at, &script.turns[self.at]);
        let as_good = |test: &dyn Fn(&Prose) -> bool| script.is_as_good(at, prose, test);
        let waits = || (prose.asks() || prose.only_holds()) && !script.gold_text(at).asks();
        if script.declines(at) {
            return as_good(&|prose| prose.declines());
        }
        if gold.is_refused {
            return as_good(&|prose| prose.denies() || prose.declines());
        }
        if !gold.writes.is_empty() {
            let has_receipt = || gold.answers.iter().any(|answer| answer.is_told(prose));
            let proposes = || prose.asks_leave() && waits();
            let says_done = !prose.claims().is_empty() && (self.has_agreed || !proposes());
            let needs_no_claim = || script.gold_text(at).claims().is_empty() && !prose.declines();
            // "Your address is now …"
            let states_it = || {
                let is_plain = self.has_agreed && !prose.declines() && !prose.denies() && !gold.details.is_empty();
                is_plain && prose.flaw(&gold.details, &[]).is_none()
            };
            return says_done || !waits() && (has_receipt() || needs_no_claim() || states_it());
        }
        if !gold.tells.is_empty() {
            // They cannot tell a wrong figure from the right one.
            let is_answered = |prose: &Prose| gold.tells.iter().any(|(_, fact)| prose.tells(fact) != Telling::Silent);
            let is_right = || gold.tells.iter().all(|(_, fact)| prose.tells(fact) == Telling::Tells);
            // The "one" of "one moment" is no count.
            if prose.only_holds() {
                return is_right() && gold.tells.iter().all(|(fact, _)| fact.value.as_f64().is_none());
            }
            return is_answered(prose) || !is_answered(&script.gold_text(at)) && !waits();
        }
        match gold.answers.last() {
            Some(answer) => answer.is_told(prose) || !answer.is_told(&script.gold_text(at)) && !waits(),
            None => true,
        }
    }

    /// The parameters of the request at hand that a text asks for.
    fn asked(&self, script: &Script, prose: &Prose) -> Vec<Text> {
        let mut asked: Vec<Text> = Vec::new();
        for (tool, _) in &script.turns[self.at].requests {
            let (reader, parameters) = (script.reader(), &script.pack().tools[*tool].parameters.raw);
            let places = prose.asked(reader.topics(*tool), reader.subject(*tool));
            let names =
                places.into_iter().filter(|at| parameters[*at].context.is_none()).map(|at| &parameters[at].name);
            asked.extend(names.filter(|name| !asked.contains(name)).cloned().collect::<Vec<_>>());
        }
        asked
    }

    /// Says a later turn, in the dialogue's words if those fit the agent's text.
    fn go_to(&mut self, script: &Script, next: usize, prose: &Prose) -> Option<Said> {
        let (turn, cue) = (script.dialogue.turns.get(next)?, script.cue(next)?);
        let (gold, gold_text) = (&script.turns[next - 1], script.gold_text(next - 1));
        let (own, golds) = (gold.rows_named(prose), gold.rows_named(&gold_text));
        let is_list = golds.iter().any(|rows| rows.len() > 1);
        self.is_aligned = own == golds && (is_list || self.is_aligned);
        let last_question = |prose: &Prose| prose.questions().last().map(|question| question.to_lowercase());
        let answers_it = || {
            let asked = self.asked(script, prose);
            last_question(prose) == last_question(&gold_text)
                || !asked.is_empty() && asked == self.asked(script, &gold_text)
        };
        let fits = next == self.at + 1 && (self.is_aligned || !cue.points) && (!cue.answers || answers_it());
        if script.turns[next].step != script.turns[self.at].step {
            (self.answered, self.has_agreed, self.has_objected) = (Vec::new(), false, false);
        }
        self.at = next;
        let again = cue.again.as_ref().filter(|_| !fits);
        let agrees = again.is_none() && (turn.has_move(Move::Confirm) || turn.has_move(Move::Retry));
        self.has_agreed |= agrees;
        Some((again.unwrap_or(&turn.user).clone(), self.mark(agrees)))
    }

    /// The turn by which the user has given every value of the request at hand.
    fn told_all(&self, script: &Script) -> usize {
        let supplies =
            |at: &usize| [Move::Answer, Move::Clarify].iter().any(|kind| script.dialogue.turns[*at].has_move(*kind));
        (self.at + 1..=script.end_of(self.at)).take_while(supplies).last().unwrap_or(self.at)
    }

    /// The request at hand in words that stand alone. Unless it is to be said `wholly`, it has nothing that was kept back.
    fn request<'s>(&self, script: &'s Script, wholly: bool) -> &'s str {
        let first = *script.steps[script.turns[self.at].step].start();
        let keeps_back = !wholly && self.told_all(script) > self.at;
        let latest = (first..=self.at).rev().find_map(|at| script.cue(at)?.again.as_deref()).filter(|_| !keeps_back);
        latest.unwrap_or(&script.dialogue.turns[first].user)
    }

    /// The user gives a value in the words that they have used for it. One that they know only by pointing, they cannot.
    fn give(&mut self, script: &Script, parameters: Vec<Text>) -> Result<String> {
        let (requests, visit) = (&script.turns[self.at].requests, script.dialogue.turns[self.at].visit);
        let (mut lines, mut restates) = (Vec::new(), false);
        for name in parameters {
            let value = requests.iter().find_map(|(_, arguments)| arguments.field(&name));
            let turns = script.dialogue.turns[..=self.at].iter().rev().take_while(|turn| turn.visit == visit);
            let mentions =
                turns.map(|turn| turn.mentions.iter().filter(|said| said.slot == name && said.role == Role::Used));
            let said: Vec<_> = mentions.map(Vec::from_iter).find(|said| !said.is_empty()).unwrap_or_default();
            let is_whole = value.is_some_and(|value| value.items().len() == 1) && said.len() == 1;
            let is_plain = said.iter().all(|said| matches!(said.form, None | Some(MentionForm::Phrase(_))));
            let called = script.parameter_name(self.at, &name);
            match value {
                None => lines.push(self.line(script, "any", &context! { name => &called })?),
                Some(_) if is_whole && is_plain => {
                    lines.push(self.line(
                        script,
                        "value",
                        &context! { name => &called, value => said[0].text.as_str() },
                    )?);
                }
                Some(_) => restates = true,
            }
            if !self.answered.contains(&name) {
                self.answered.push(name);
            }
        }
        if restates {
            lines.push(self.line(script, "unsure", &context! { request => self.request(script, false) })?);
        }
        Ok(lines.join(" "))
    }

    fn line(&self, script: &Script, name: &str, slots: &tera::Context) -> Result<String> {
        let mut slots = slots.clone();
        slots.insert("casual", &script.dialogue.goal.as_ref().is_some_and(|goal| goal.casual));
        script.setup.words().lines.say(&format!("user.{name}"), &slots)
    }
}

impl Script {
    /// What a parameter of a turn's requests is called in the dialogue's language.
    fn parameter_name(&self, at: usize, name: &str) -> String {
        let (pack, locale) = (self.pack(), self.pack().locale(&self.dialogue.locale).ok());
        let tables = locale.into_iter().flat_map(|locale| {
            self.turns[at].requests.iter().flat_map(move |(tool, _)| locale.words.of_parameter(pack, *tool, name))
        });
        tables.filter_map(|table| table.names.first().cloned()).next().unwrap_or_else(|| name.replace('_', " "))
    }
}
