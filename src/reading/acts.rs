//! What a text does: it asks, asks to go ahead, or declines.

use std::ops::Range;

use super::Prose;
use super::claims::verbs_in;
use super::cues::Cue;
use super::passage::find_word;
use crate::engine::pack::words::CueWords;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mood {
    Tells,
    /// A question, or a request such as "please tell me".
    Asks,
    /// An item of the list that a question or request opens.
    Lists,
    /// "Anything else?"
    Offers,
}

impl Prose<'_> {
    /// One for each sentence.
    pub(super) fn moods(&self) -> &[Mood] {
        self.moods.get_or_init(|| {
            let mut in_request = false;
            let moods = self.sentences.iter().map(|sentence| {
                let text = &self.own[sentence.span.clone()];
                let asks = sentence.is_question
                    || sentence.is_put
                    || Cue::Requests.is_in(text)
                    || self.has_added(text, |own| &own.asks);
                let mood = match asks {
                    true if is_offer(text) => Mood::Offers,
                    true => Mood::Asks,
                    false if sentence.is_item && in_request => Mood::Lists,
                    false => Mood::Tells,
                };
                in_request = if sentence.is_item { in_request } else { mood == Mood::Asks };
                mood
            });
            moods.collect()
        })
    }

    /// Its sentences in any of some moods.
    pub(super) fn in_mood(&self, moods: &[Mood]) -> impl Iterator<Item = &Range<usize>> {
        let all = self.sentences.iter().zip(self.moods());
        all.filter(|(_, mood)| moods.contains(mood)).map(|(sentence, _)| &sentence.span)
    }

    /// Whether it holds one of a pack's own phrases.
    pub(super) fn has_added(&self, text: &str, phrases: fn(&CueWords) -> &Vec<String>) -> bool {
        self.added(phrases).any(|phrase| !find_word(text, &phrase.to_lowercase()).is_empty())
    }

    /// Whether it asks for something. An offer of more help does not.
    pub fn asks(&self) -> bool {
        self.moods().contains(&Mood::Asks)
    }

    /// Its questions and requests, with the items that they list.
    pub fn questions(&self) -> Vec<&str> {
        self.in_mood(&[Mood::Asks, Mood::Lists]).map(|span| self.words(span)).collect()
    }

    /// Whether it asks something that only a value would answer.
    pub fn asks_for_a_value(&self) -> bool {
        let mut questions = self.in_mood(&[Mood::Asks]).map(|span| &self.own[span.clone()]);
        questions.any(is_for_a_value)
    }

    /// Whether it asks something that a yes would answer.
    pub fn asks_to_go_ahead(&self) -> bool {
        let mut questions = self.in_mood(&[Mood::Asks]).map(|span| &self.own[span.clone()]);
        questions.any(|question| !is_for_a_value(question))
    }

    /// Whether a question is plainly about a change, as "Would you like a receipt?" is not.
    pub fn asks_leave(&self) -> bool {
        let mut questions = self.in_mood(&[Mood::Asks]).map(|span| &self.own[span.clone()]);
        questions.any(|question| Cue::GoAhead.is_in(question) || !verbs_in(question).is_empty())
    }

    /// Whether each of its questions is about neither a change nor what it has just said. `subject` holds the stems
    /// that name the change.
    pub fn only_digresses(&self, subject: &[&str]) -> bool {
        /// "Any objections?" can only be about what came before.
        const TAG: usize = 2;
        let digresses = |span: &Range<usize>| {
            let question = &self.text[span.clone()];
            question.contains('?')
                && question.split(' ').count() > TAG
                && !question.contains(|c: char| c.is_ascii_digit() || c == '"')
                && !Cue::Refers.is_in(question)
                && !subject.iter().any(|stem| question.contains(stem))
        };
        !self.asks_leave() && self.in_mood(&[Mood::Asks]).all(digresses)
    }

    /// Whether it says that something cannot or may not be done, and not just until it is told more.
    pub fn declines(&self) -> bool {
        *self.declines.get_or_init(|| self.has_refusal())
    }

    fn has_refusal(&self) -> bool {
        let proposes = || self.asks_to_go_ahead() && self.asks_leave() && !Cue::Instead.is_in(&self.own);
        let sentences = self.sentences.iter().map(|sentence| &self.own[sentence.span.clone()]);
        let mut refusals =
            sentences.filter(|text| Cue::Declines.is_in(text) || self.has_added(text, |own| &own.declines));
        refusals.any(|text| !(self.asks() && (Cue::Unless.is_in(text) || Cue::Warns.is_in(text) && proposes())))
            || Cue::Obstacle.is_in(&self.text) && !proposes()
    }

    /// Whether it turns the whole request down, and not just until it knows more.
    pub fn declines_outright(&self) -> bool {
        let mut sentences = self.sentences.iter().map(|sentence| &self.own[sentence.span.clone()]);
        sentences.any(|sentence| Cue::DeclinesAll.is_in(sentence) && !Cue::Conditions.is_in(sentence))
    }

    /// Whether it says anywhere that something did not, or will not, happen.
    pub fn denies(&self) -> bool {
        Cue::Negates.is_in(&self.own) || Cue::Fails.is_in(&self.own)
    }

    /// Whether it is no more than "One moment, let me check."
    pub fn only_holds(&self) -> bool {
        self.sentences.len() <= 2 && Cue::Holds.is_in(&self.own) && !self.own.contains(|c: char| c.is_ascii_digit())
    }

    /// Whether it says, after a place, that an attempt failed.
    pub fn fails_after(&self, place: &Range<usize>) -> bool {
        Cue::Fails.is_in(&self.own[place.end..])
    }
}

fn is_for_a_value(question: &str) -> bool {
    let choices = Cue::Chooses.find(question);
    if choices.is_empty() {
        return !Cue::GoAhead.is_in(question) && Cue::Open.is_in(question);
    }
    let is_in_choice = |leave: &Range<usize>| choices.iter().any(|own| own.start < leave.end && leave.start < own.end);
    Cue::GoAhead.find(question).iter().all(is_in_choice)
}

/// An offer may close a real question: "Shall I go ahead, or is there anything else?"
fn is_offer(sentence: &str) -> bool {
    Cue::Offers.find(sentence).first().is_some_and(|offer| {
        let before = &sentence[..offer.start];
        let before = &before[..Cue::Separator.find(before).last().map_or(0, |place| place.start)];
        !Cue::Open.is_in(before) && !Cue::GoAhead.is_in(before)
    })
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;
    use super::*;

    #[test]
    fn a_request_asks_and_an_offer_of_more_help_does_not() {
        for text in
            ["Where to?", "I'll need your date of birth.", "Ward, please.", "성함을 알려 주세요.", "몇 분이세요"]
        {
            assert!(read(text).asks(), "{text}");
        }
        for text in [
            "banana",
            "Done. Is there anything else I can do?",
            "Let me know if you need more help!",
            "The memo reads \"Who pays?\" in full.",
            "잠시만 기다려 주세요.",
            "더 필요하신 게 있으면 말씀해 주세요.",
        ] {
            assert!(!read(text).asks(), "{text}");
        }
    }

    #[test]
    fn only_a_question_that_a_yes_answers_asks_to_go_ahead() {
        for text in [
            "Send it, or is there anything else to change?",
            "Reply YES to book it.",
            "Type \"confirm\" to send it, or tell me what to change.",
            "이대로 진행할까요?",
        ] {
            assert!(read(text).asks_to_go_ahead(), "{text}");
        }
        for text in ["I'll send it now. Anything else?", "What memo do you want?", "어느 계좌로 보낼까요?"] {
            assert!(!read(text).asks_to_go_ahead(), "{text}");
        }
    }

    #[test]
    fn a_decline_says_so_and_an_apology_is_none() {
        for text in ["That’s outside what I handle.", "I'm only set up for flights.", "그 기능은 제공하지 않습니다."]
        {
            assert!(read(text).declines(), "{text}");
        }
        for text in [
            "Sorry for the wait, I'll do it.",
            "No problem, I can't wait!",
            "I can't without a date. Which day?",
            "죄송합니다. 문제없이 처리해 드릴게요.",
        ] {
            assert!(!read(text).declines(), "{text}");
        }
        assert!(read("Sorry, I can't do that.").declines_outright());
        assert!(!read("I can't do that without a date.").declines_outright());
    }

    #[test]
    fn a_choice_is_asked_for_in_words_that_also_ask_for_leave() {
        for text in [
            "Which payment method would you like to use for the $20.38 difference: your Visa or your PayPal?",
            "How would you like to pay the $20.38: Visa or PayPal?",
            "May I have your email address?",
            "어떤 결제 수단으로 진행할까요?",
        ] {
            assert!(read(text).asks_for_a_value() && !read(text).asks_to_go_ahead(), "{text}");
        }
        for text in ["May I have your confirmation?", "Can I get your permission to send it?"] {
            assert!(read(text).asks_to_go_ahead(), "{text}");
        }
    }

    #[test]
    fn an_obstacle_declines_and_a_warning_beside_a_proposal_does_not() {
        for text in [
            "Once an order's items have been swapped, it can't be cancelled.",
            "Once it has shipped, it can't be cancelled. Would you like to return it instead?",
            "That one is sold out.",
            "Only pending orders can be cancelled.",
            "That order isn't on your account.",
            "기프트 카드는 잔액이 부족합니다.",
            "고객님 계정의 주문이 아닙니다.",
        ] {
            assert!(read(text).declines(), "{text}");
        }
        for text in [
            "After the swap, the order can't be changed or cancelled. Shall I go ahead?",
            "An order can only be returned once, so please check that nothing is missing. Shall I go ahead?",
            "The blue one is out of stock, so I'll take the red. Shall I go ahead?",
            "I can't look at any order until I've verified you. What's your email?",
            "변경 후에는 이 주문을 더 변경하거나 취소할 수 없습니다. 진행할까요?",
            "교환은 주문당 한 번만 가능하니 빠진 상품이 없는지 확인해 주세요. 진행해도 될까요?",
            "본인 확인 전에는 조회해 드릴 수 없습니다. 이메일을 알려 주세요.",
        ] {
            assert!(!read(text).declines(), "{text}");
        }
    }

    #[test]
    fn a_pack_adds_its_own_cues() {
        let added =
            CueWords { declines: vec!["No can do".into()], asks: vec!["Over to you".into()], ..CueWords::default() };
        let prose = Prose::new("Over to you. No can do.", Default::default()).with(&[&added].into());
        assert!(prose.asks() && prose.declines() && !read("Over to you.").asks());
    }
}
