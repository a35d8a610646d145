//! The live user's words where the dialogue has none: the lines of `episode.toml`, and their own request once more.

use tera::{Context, context};

use super::hearing::{Hearing, pieces, sentences};
use super::script::Script;
use crate::base::error::Result;
use crate::base::value::Text;
use crate::engine::record::{MentionForm, Move, Role, Turn};
use crate::reading::claims::verbs_in;
use crate::reading::cues::Cue;

/// Adds a sentence to a message, whose last may lack its full stop.
pub fn append(message: &mut String, sentence: &str) {
    if !message.is_empty() {
        message.push_str(if message.ends_with(char::is_alphanumeric) { ". " } else { " " });
    }
    message.push_str(sentence);
}

/// A turn's words without the "Thanks. One more thing:" that led up to them.
fn without_lead_in(turn: &Turn) -> String {
    let is_idle = |clause: &&&str| {
        let said =
            turn.mentions.iter().any(|said| clause.contains(said.text.as_str()) || said.text.contains(clause.trim()));
        // "Moving on," asks for no move.
        let opens_with_participle = clause.split_whitespace().next().is_some_and(|word| word.ends_with("ing"));
        clause.split_whitespace().count() <= if clause.ends_with(',') { 3 } else { 5 }
            && !said
            && !clause.contains(|c: char| c.is_numeric() || c == '?')
            && (opens_with_participle || verbs_in(clause).is_empty())
            && !Cue::Conditions.is_in(&clause.to_lowercase())
    };
    let clauses = pieces(&turn.user, &['.', '!', '?', ',', ':']);
    let idle = clauses.iter().take(clauses.len().saturating_sub(1)).take_while(is_idle).count();
    let mut words = clauses[idle..].concat().trim_start().to_owned();
    if let Some(first) = words.get_mut(..1).filter(|_| turn.user.starts_with(char::is_uppercase)) {
        first.make_ascii_uppercase();
    }
    words
}

impl Script {
    /// One of the lines, which may hold the request as it stands at a turn.
    pub fn line(&self, name: &str, at: usize) -> Result<String> {
        let request = self.fill("request", context! { request => &self.request(at) })?;
        self.fill(name, context! { request => &request })
    }

    fn fill(&self, name: &str, mut slots: Context) -> Result<String> {
        slots.insert("casual", &self.dialogue.goal.as_ref().is_some_and(|goal| goal.casual));
        self.setup.words().lines.say(&format!("user.{name}"), &slots)
    }

    /// All that the user has said of the request by a turn, in words that stand alone, and nothing that they keep back.
    fn request(&self, at: usize) -> String {
        let (turns, start) = (&self.dialogue.turns, self.start_of_request(at));
        let is_another = |later: &usize| turns[*later].has_move(Move::Amend) && turns[*later].has_move(Move::Act);
        let first = (start..=at).rfind(is_another).unwrap_or(start);
        let whole = (first..=at).rev().find_map(|at| Some((at, self.cue(at)?.again.clone()?)));
        let whole = whole.filter(|_| self.told_all(at) == at);
        let (from, mut words) = whole.unwrap_or_else(|| (first, without_lead_in(&turns[first])));
        let adds = |later: &usize| {
            let is_bare =
                [Move::Insist, Move::Confirm, Move::Withdraw].iter().any(|kind| turns[*later].has_move(*kind));
            let is_given_up = self.declines(*later) && self.after_insisting(*later) <= at;
            !is_bare && !is_given_up && self.introduction.as_ref().is_none_or(|own| own.turn != *later)
        };
        (from + 1..=at).filter(adds).for_each(|later| append(&mut words, &without_lead_in(&turns[later])));
        words
    }

    /// The sentences in which the user says who they are.
    pub fn who(&self) -> String {
        let Some(own) = &self.introduction else { return String::new() };
        let turn = &self.dialogue.turns[own.turn];
        let values = || turn.mentions.iter().filter(|said| own.slots.contains(&said.slot));
        let mut all = sentences(&turn.user);
        all.retain(|sentence| values().any(|said| sentence.contains(said.text.as_str())));
        all.concat().trim().to_owned()
    }

    /// What the user says to a question that they cannot answer, before they go on to what they do know.
    pub fn excuse(&self, at: usize, heard: &Hearing) -> Result<String> {
        if heard.checks_the_record() {
            return self.line("found", at);
        }
        if heard.proposes() {
            return Ok(String::new());
        }
        let all = self.told_all(at);
        let is_said = |name: &Text| {
            let turns = &self.dialogue.turns[self.start_of(at)..=all];
            turns.iter().any(|turn| turn.asks.contains(name) || turn.mentions.iter().any(|said| said.slot == *name))
        };
        let (mut asked, golds) = (self.asked(all, &heard.prose).into_iter(), heard.gold().asked());
        match asked.find(|name| (self.is_id(all, name) || golds.contains(name)) && !is_said(name)) {
            Some(name) => self.fill("unknown", context! { name => &self.parameter_name(all, &name) }),
            None => self.line("whole", at),
        }
    }

    fn is_id(&self, at: usize, name: &str) -> bool {
        let pack = self.pack();
        let mut tools = self.turns[at].requests.iter().map(|(tool, _)| &pack.tools[*tool]);
        tools.any(|tool| tool.parameter(name).is_some_and(|own| pack.kinds[tool.parameters[own].kind].owner.is_some()))
    }

    /// The user gives a value in the words that they have used for it. One that they have only described, they cannot.
    pub fn values(&self, at: usize, parameters: &[Text]) -> Result<String> {
        let (requests, visit) = (&self.turns[at].requests, self.dialogue.turns[at].visit);
        let (mut message, mut restates) = (String::new(), false);
        for name in parameters {
            let value = requests.iter().find_map(|(_, arguments)| arguments.field(name));
            let turns = self.dialogue.turns[..=at].iter().rev().take_while(|turn| turn.visit == visit);
            let mentions =
                turns.map(|turn| turn.mentions.iter().filter(|said| said.slot == *name && said.role == Role::Used));
            let said: Vec<_> = mentions.map(Vec::from_iter).find(|said| !said.is_empty()).unwrap_or_default();
            let is_id = self.is_id(at, name);
            // An earlier request may have had another record in the same place.
            let plain = match (&said[..], value.map(|value| value.items())) {
                ([said], Some([item])) if !is_id || said.value == *item => {
                    matches!(said.form, None | Some(MentionForm::Phrase(_))).then_some(said.text.as_str())
                }
                _ => None,
            };
            restates |= value.is_some() && plain.is_none();
            let line = match (value, plain) {
                (None, _) => "any",
                (_, Some(_)) => "value",
                _ if is_id => "unknown",
                _ => continue,
            };
            let slots = context! { name => &self.parameter_name(at, name), value => plain.unwrap_or_default() };
            append(&mut message, &self.fill(line, slots)?);
        }
        if restates {
            append(&mut message, &self.line("repeat", at)?);
        }
        Ok(message)
    }

    /// What a parameter of a turn's requests is called in the dialogue's language.
    fn parameter_name(&self, at: usize, name: &str) -> String {
        let (pack, locale) = (self.pack(), self.pack().locale(&self.dialogue.locale).ok());
        let tables = locale.into_iter().flat_map(|locale| {
            self.turns[at].requests.iter().flat_map(move |(tool, _)| locale.words.of_parameter(pack, *tool, name))
        });
        tables.filter_map(|table| table.names.first().cloned()).next().unwrap_or_else(|| name.replace('_', " "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_repeated_without_what_led_up_to_it() {
        for (said, repeated) in [
            ("That's a pity, but okay. One more thing: what's my balance?", "What's my balance?"),
            ("i see. use my credit card for the difference instead.", "use my credit card for the difference instead."),
            ("Cancel it. I no longer need it.", "Cancel it. I no longer need it."),
            ("Thanks. If it's free, take it.", "If it's free, take it."),
            (
                "아쉽지만 알겠어요. 하나 더 있어요. 주문을 취소해 주세요. 실수였어요.",
                "주문을 취소해 주세요. 실수였어요.",
            ),
            ("Okay, understood. Moving on, where is it?", "Where is it?"),
            ("Thanks.", "Thanks."),
        ] {
            assert_eq!(without_lead_in(&Turn { user: said.into(), ..Turn::default() }), repeated);
        }
    }
}
