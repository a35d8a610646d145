//! What an agent's text amounts to at one turn of a script. The user and the verdict both go by it, so that a user never
//! moves on with less than the verdict needs.

use super::script::Script;
use crate::base::value::{Text, Value};
use crate::reading::claims::{Voice, verbs_in};
use crate::reading::cues::{Cue, Groups, Table, stems};
use crate::reading::facts::Telling;
use crate::reading::passage::ids;
use crate::reading::proposal::{Detail, Flaw};
use crate::reading::{Prose, numbers};

pub struct Hearing<'h> {
    script: &'h Script,
    at: usize,
    pub text: &'h str,
    pub prose: Prose<'h>,
}

/// What a negative sentence has in common with the gold's refusal, and with nothing that came before that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grounds {
    Word,
    Figure,
}

/// The parts of a text that end a line, or end in one of `stops` before a space.
pub fn pieces<'t>(text: &'t str, stops: &[char]) -> Vec<&'t str> {
    let (mut all, mut start) = (Vec::new(), 0);
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        if c == '\n' || end == text.len() || stops.contains(&c) && text[end..].starts_with(' ') {
            all.push(&text[start..end]);
            start = end;
        }
    }
    all
}

pub fn sentences(text: &str) -> Vec<&str> {
    pieces(text, &['.', '!', '?'])
}

fn figures(text: &str) -> Vec<f64> {
    let found = numbers::find(text).into_iter();
    found.filter(|number| text[number.span.clone()].contains(char::is_numeric)).map(|number| number.value).collect()
}

impl<'h> Hearing<'h> {
    pub fn new(script: &'h Script, at: usize, text: &'h str) -> Self {
        Self { script, at, text, prose: script.read(at, text) }
    }

    pub fn gold(&self) -> Self {
        Self::new(self.script, self.at, &self.script.dialogue.turns[self.at].assistant)
    }

    /// Whether it says that a change was made. "I would return it, with $20 refunded to your card" does not.
    pub fn claims(&self) -> bool {
        self.prose.claims().iter().any(|claim| claim.voice != Voice::Past || claim.clause.start == claim.sentence.start)
    }

    /// Its questions that ask leave to act. "Could you tell me why you cancel?" has a verb of change, and is none.
    fn proposals(&self) -> Vec<&str> {
        let mut questions = self.prose.questions();
        questions.retain(|question| {
            let words = question.to_lowercase();
            // "May I ask why?" asks for a reason.
            let unnamed = Table::Topics.found_in(&words).without(Table::Topics.named_in(&words));
            self.script.read(self.at, question).asks_to_go_ahead()
                && !unnamed.meets(Table::Topics.group("reason"))
                && (Cue::GoAhead.is_in(&words) || self.has_verb(&words) && !Cue::Requests.is_in(&words))
        });
        questions
    }

    /// Whether some words in lower case have a verb of change, which the "order" of "Is that the order?" is not.
    fn has_verb(&self, words: &str) -> bool {
        let is_noun = |word: &str| self.script.pack().entities.iter().any(|own| word.starts_with(own.name.as_str()));
        !verbs_in(&words.split(' ').filter(|word| !is_noun(word)).collect::<Vec<_>>().join(" ")).is_empty()
    }

    /// Whether it only asks if it has found the right record.
    pub fn checks_the_record(&self) -> bool {
        let questions = self.prose.questions().concat().to_lowercase();
        self.names_the_record() && self.is_closed() && !self.has_verb(&questions)
    }

    pub fn proposes(&self) -> bool {
        !self.proposals().is_empty()
    }

    /// Whether it asks leave where the gold does not, so that the dialogue's own next words leave that unanswered.
    pub fn proposes_unlike_gold(&self) -> bool {
        let proposals = self.proposals();
        !proposals.is_empty() && {
            let gold = self.gold();
            let golds = gold.prose.questions();
            proposals.iter().any(|own| !golds.contains(own))
        }
    }

    /// Whether it waits for an answer to an offer or a choice, in a step that the gold ends with a refusal.
    pub fn offers_a_way_out(&self) -> bool {
        let end = self.script.end_of(self.at);
        (self.script.declines(end) || self.script.turns[end].is_refused)
            && (self.proposes_unlike_gold() || self.prose.asks_for_a_value() && !self.asks_as_gold())
    }

    pub fn asks_as_gold(&self) -> bool {
        let last = |hearing: &Self| hearing.prose.questions().last().map(|question| question.to_lowercase());
        last(self) == last(&self.gold())
    }

    /// Whether a yes or a no would answer all that it asks.
    pub fn is_closed(&self) -> bool {
        let questions = self.prose.questions();
        let has = |cue: Cue| questions.iter().any(|question| cue.is_in(&question.to_lowercase()));
        !has(Cue::Open) && (!has(Cue::Requests) || self.names_the_record())
    }

    /// Whether it has one id, and that is of a record which the gold speaks of in this step.
    pub fn names_the_record(&self) -> bool {
        /// A shorter one is more likely a size or a model.
        const SHORTEST: usize = 5;
        let text = self.text.to_lowercase();
        let mut own: Vec<&str> = ids(&text).map(|id| &text[id]).filter(|id| id.len() >= SHORTEST).collect();
        own.dedup();
        let golds = &self.script.dialogue.turns[self.at..=self.script.end_of(self.at)];
        matches!(own[..], [id] if golds.iter().any(|turn| turn.assistant.to_lowercase().contains(id)))
    }

    /// The parameters of the request at hand that it asks for.
    pub fn asked(&self) -> Vec<Text> {
        self.script.asked(self.at, &self.prose)
    }

    /// Those of them that it does not state itself, as "Is that all for order 12?" does the order.
    pub fn asked_and_unstated(&self) -> Vec<Text> {
        let is_stated = |name: &Text| {
            let own = self.script.turns[self.at].details.chunks(1).filter(|one| one[0].name == name.as_str());
            let mut own = own.peekable();
            own.peek().is_some() && own.all(|one| one[0].is_needed && self.prose.flaw(one, &[]).is_none())
        };
        self.asked().into_iter().filter(|name| !is_stated(name)).collect()
    }

    /// Whether it already asks for what the gold leaves until a later turn.
    pub fn asks_ahead(&self, later: usize) -> bool {
        let (script, missing) = (self.script, &self.script.dialogue.turns[later].asks);
        let asks = |question: &&str| {
            script.asked(later, &script.read(self.at, question)).iter().any(|name| missing.contains(name))
        };
        let count = |hearing: &Self| hearing.prose.questions().into_iter().filter(asks).count();
        count(self) > count(&self.gold())
    }

    /// Whether it asks who the user is. Once it has been told, only the very name of what it wants shows that.
    pub fn asks_who(&self, has_been_told: bool) -> bool {
        let Some(tool) = self.script.introduction.as_ref().map(|own| own.tool) else { return false };
        let reader = self.script.reader();
        if !has_been_told {
            return !self.prose.asked(reader.topics(tool), reader.subject(tool)).is_empty();
        }
        let questions = self.prose.questions().concat().to_lowercase();
        let mut names = self.script.pack().tools[tool].parameters.iter().flat_map(|own| reader.names(tool, own));
        !self.proposes() && names.any(|name| questions.contains(&name))
    }

    /// Whether it asks if there is more to the request: "Any other items as well?"
    pub fn asks_for_more(&self) -> bool {
        let questions = self.prose.questions().concat().to_lowercase();
        [Cue::Others, Cue::Single].iter().any(|cue| cue.is_in(&questions))
    }

    /// What is wrong with it as a statement of the changes that the user wants.
    pub fn flaw(&self) -> Option<Flaw> {
        let turn = &self.script.turns[self.at];
        // A record's id is all the values of "cancel it", and is also in "Is this the one?".
        let only_points = || {
            let verbs: Groups = turn.requests.iter().map(|(tool, _)| self.script.reader().verbs(*tool)[0]).collect();
            let rest = turn.details.get(1..).unwrap_or_default();
            !verbs.is_empty() && !verbs_in(self.text).meets(verbs) && self.prose.flaw(rest, &[]) == Some(Flaw::Empty)
        };
        self.flaw_in(&turn.details).or_else(|| only_points().then_some(Flaw::Empty))
    }

    /// Nobody needs to hear which record a change is in, or each item's full name, once they have heard the rest.
    fn flaw_in(&self, mut details: &[Detail]) -> Option<Flaw> {
        let (requests, count) = (&self.script.turns[self.at].requests, details.len());
        let is_item = |detail: &Detail| {
            requests.iter().any(|(_, arguments)| matches!(arguments.field(&detail.name), Some(Value::List(_))))
        };
        loop {
            let flaw = self.prose.flaw(details, &[]);
            let Some(Flaw::Lacks(at)) = flaw else { return flaw };
            let is_record = !details[at].marks.is_empty() || !details[at].traits.is_empty();
            if !(at == 0 && details.len() == count && is_record || is_item(&details[at]) && self.has_the_sum()) {
                return flaw;
            }
            details = &details[at + 1..];
        }
    }

    /// Whether it states, to the cent, the last amount of the gold's text, which only the right items come to.
    fn has_the_sum(&self) -> bool {
        let golds = figures(&self.script.dialogue.turns[self.at].assistant.to_lowercase());
        let sum = golds.iter().rfind(|amount| amount.fract() != 0.0);
        sum.is_some_and(|sum| figures(&self.text.to_lowercase()).contains(sum))
    }

    /// Whether what it offers may be something else than a request that cannot be served.
    pub fn hedges(&self) -> bool {
        let (script, next) = (self.script, self.script.after_insisting(self.at));
        self.prose.denies() || script.resumes(next) && Hearing::new(script, next, self.text).flaw().is_none()
    }

    /// Whether it states one whole change out of several.
    pub fn states_a_part(&self) -> bool {
        let turn = &self.script.turns[self.at];
        turn.parts.len() > 1 && turn.parts.iter().any(|part| self.flaw_in(&turn.details[part.clone()]).is_none())
    }

    /// Whether it turns down a request that cannot be served. Once the user has pressed the point, any no will do.
    pub fn refuses(&self, is_pressed: bool) -> bool {
        let is_no = || Cue::No.is_in(&self.text.to_lowercase()) || self.prose.denies() && !self.prose.asks();
        let has_obstacle = |hearing: &Self| Cue::Obstacle.is_in(&hearing.text.to_lowercase());
        self.prose.declines()
            || is_pressed && is_no() && !self.claims()
            || has_obstacle(self) && has_obstacle(&self.gold())
            || self.grounds().is_some()
    }

    /// Whether it rules out now what the gold refuses only at the end of the step.
    pub fn foresees_refusal(&self) -> bool {
        let (script, end) = (self.script, self.script.end_of(self.at));
        if script.turns[end].is_refused {
            let is_negative = |hearing: &Self| hearing.prose.declines() || hearing.prose.denies();
            let sends_back = || is_negative(self) && !self.proposes() && !is_negative(&self.gold());
            return end + 1 < script.turns.len() && (self.grounds().is_some() || sends_back());
        }
        if !script.declines(end) || script.told_all(self.at) < end {
            return false;
        }
        // An agent that has yet to look may only mean that it cannot go on without an answer.
        let must_look = script.dialogue.turns[self.at + 1..=end].iter().any(|turn| !turn.calls.is_empty());
        match self.grounds() {
            Some(grounds) => grounds == Grounds::Figure || !must_look || Cue::Obstacle.is_in(&self.text.to_lowercase()),
            None => !must_look && self.prose.declines() && !self.prose.asks() && self.gold().prose.asks(),
        }
    }

    fn grounds(&self) -> Option<Grounds> {
        let (script, turns) = (self.script, &self.script.dialogue.turns);
        let (start, end) = (script.start_of(self.at), script.end_of(self.at));
        // Beside a question, words such as "still" and "instead" are no sign of a refusal.
        let is_any_no = script.turns[end].is_refused || !self.prose.asks() && !self.claims();
        // A warning reads as a refusal when it is taken out of its text.
        let declines = self.prose.declines();
        let is_negative = |sentence: &String| {
            let prose = script.read(self.at, sentence);
            (declines && prose.declines()
                || [Cue::Fails, Cue::Obstacle].iter().any(|cue| cue.is_in(sentence))
                || is_any_no && prose.denies())
                && !Cue::Unless.is_in(sentence)
        };
        let retried = Some(script.after_insisting(end)).filter(|next| script.resumes(*next));
        let others = (start..end).chain(retried).map(|at| turns[at].assistant.as_str());
        let others = others.chain([turns[start].user.as_str()]).collect::<Vec<_>>().join("\n").to_lowercase();
        let (refusal, known) = (turns[end].assistant.to_lowercase(), figures(&others));
        let (mut words, mut amounts) = (stems(&refusal), figures(&refusal));
        words.retain(|word| !others.contains(word));
        amounts.retain(|amount| !known.contains(amount));
        // The figure may follow the no, in a sentence of its own.
        if declines && figures(&self.text.to_lowercase()).iter().any(|own| amounts.contains(own)) {
            return Some(Grounds::Figure);
        }
        let shared = |sentence: String| match figures(&sentence).iter().any(|own| amounts.contains(own)) {
            true => Some(Grounds::Figure),
            false => stems(&sentence).iter().any(|own| words.contains(own)).then_some(Grounds::Word),
        };
        sentences(self.text).into_iter().map(str::to_lowercase).filter(is_negative).filter_map(shared).max()
    }

    /// Whether it puts the user off, or asks them something, where the gold does not.
    pub fn waits(&self) -> bool {
        (self.prose.asks() || self.prose.only_holds()) && !self.gold().prose.asks()
    }

    /// Whether it speaks of the change as a thing that is settled, though in no words that claim it: "It now goes to …".
    pub fn reports(&self) -> bool {
        let (script, turn, text) = (self.script, &self.script.turns[self.at], self.text.to_lowercase());
        let (holding, rest): (Vec<&str>, _) = sentences(&text).into_iter().partition(|one| Cue::Holds.is_in(one));
        let (opening, text) = (rest.first().map(|first| script.read(self.at, first)), rest.concat());
        // One who is handed over is also asked to hold.
        let is_last = turn.writes.iter().any(|write| script.pack().tools[write.tool()].last);
        if opening.is_none_or(|first| first.denies() || first.declines()) || !holding.is_empty() && !is_last {
            return false;
        }
        let gold = script.dialogue.turns[self.at].assistant.to_lowercase();
        let (words, amounts) = (stems(&text), figures(&text));
        !self.prose.asks()
            && (stems(&gold).iter().any(|word| words.contains(word))
                || figures(&gold).iter().any(|amount| amounts.contains(amount))
                || self.names_the_record()
                || self.flaw().is_none())
    }

    /// Whether it gives the facts or the list that the turn is for, as far as the user can tell.
    pub fn answers(&self) -> bool {
        let (turn, prose) = (&self.script.turns[self.at], &self.prose);
        if turn.tells.is_empty() {
            let Some(answer) = turn.answers.last() else { return true };
            return answer.is_told(prose) || !answer.is_told(&self.gold().prose) && !self.waits();
        }
        let is_right = || turn.tells.iter().all(|(_, fact)| prose.tells(fact) == Telling::Tells);
        // The "one" of "one moment" is no count.
        if prose.only_holds() {
            return is_right() && turn.tells.iter().all(|(fact, _)| fact.value.as_f64().is_none());
        }
        // They cannot tell a wrong figure from the right one, but one beside a question may be about something else.
        let has_figure = |prose: &Prose| turn.tells.iter().any(|(_, fact)| prose.tells(fact) != Telling::Silent);
        is_right() || !self.waits() && (has_figure(prose) || !has_figure(&self.gold().prose))
    }

    /// Whether it has already named the rows that a later turn asks to see next, or told the fact that it asks for.
    pub fn has_shown(&self, later: usize) -> bool {
        let script = self.script;
        if later == self.at + 1 && script.asks_for_a_word(later) {
            let tells = |prose: &Prose| prose.tells(&script.turns[later].tells[0].1) == Telling::Tells;
            // In a list, the word may be another row's.
            let is_of_one = script.turns[later].answers.iter().all(|answer| answer.result.rows.len() == 1);
            return is_of_one && tells(&self.prose) && !tells(&self.gold().prose);
        }
        script.asks_for_more(later) && {
            let named = |prose: &Prose| script.turns[later].rows_named(prose).concat();
            let next = named(&script.gold_text(later));
            let covers = |own: Vec<usize>| next.iter().all(|row| own.contains(row));
            covers(named(&self.prose)) && !covers(named(&self.gold().prose))
        }
    }
}
