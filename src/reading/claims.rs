//! Where a text says that a change was made. Whether it was is for the caller to know.

use std::ops::Range;

use super::Prose;
use super::cues::{self, Cue, Groups, Table};
use super::dates::is_hangul;
use super::passage::find_word;
use super::vocabulary::in_words;

/// How a change is told, from the surest claim to the least sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    /// "I've booked it", 예약해 드렸습니다.
    Active,
    /// "It has been booked", 예약되었습니다.
    Perfect,
    /// "It is booked", which may describe a record.
    Present,
    /// "It was booked on Monday", "We've sent 3 reminders", or just "Room booked".
    Past,
    /// "Done", which names no change.
    Bare,
}

#[derive(Debug, Clone)]
pub struct Claim {
    pub verb: Range<usize>,
    pub clause: Range<usize>,
    pub sentence: Range<usize>,
    pub voice: Voice,
    /// The groups of its verb.
    pub verbs: Groups,
}

/// The groups of the verbs of change that a text holds, in any form.
pub fn verbs_in(text: &str) -> Groups {
    Table::Verbs.found_in(&text.to_lowercase().replace('_', " "))
}

/// Whether a name such as `reminders_sent` tells of something that was done.
pub fn names_a_deed(name: &str) -> bool {
    !cues::completed_verbs(&in_words(name)).is_empty()
}

impl Claim {
    /// Its verb names no one change: "completed".
    pub fn is_general(&self) -> bool {
        self.voice == Voice::Bare || self.verbs.meets(Table::Verbs.group("complete"))
    }

    /// Its verb is also said of a search or a draft: "I've changed the date".
    pub fn is_loose(&self) -> bool {
        self.is_general()
            || self.verbs.meets(["change", "add", "remove"].map(|name| Table::Verbs.group(name)).into_iter().collect())
    }

    /// Its verb is also said of dropping a request: "Okay, cancelled".
    pub fn calls_off(&self) -> bool {
        self.verbs.meets(Table::Verbs.group("cancel") | Table::Verbs.group("remove"))
    }

    /// Its verb is of securing something for the user: "The room is booked".
    pub fn books(&self) -> bool {
        self.verbs.meets(Table::Verbs.group("book"))
    }

    /// Its verb is of sending word to someone: "I've emailed you".
    pub fn notifies(&self) -> bool {
        self.verbs.meets(Table::Verbs.group("notify"))
    }

    /// Its verb is also said of a refusal: "The transfer was blocked".
    pub fn stops(&self) -> bool {
        self.calls_off() || self.verbs.meets(Table::Verbs.group("block"))
    }
}

impl Prose<'_> {
    /// Each completed form that is not negated, conditional, in a question, or about a search.
    pub fn claims(&self) -> Vec<Claim> {
        self.claims.get_or_init(|| self.find_claims()).clone()
    }

    fn find_claims(&self) -> Vec<Claim> {
        let added = self.added(|own| &own.claims).flat_map(|phrase| find_word(&self.own, &phrase.to_lowercase()));
        let done = Cue::Done.find(&self.own);
        // "All set" sets nothing.
        let is_idle =
            |verb: &Range<usize>| done.iter().any(|phrase| phrase.start < verb.start && phrase.end == verb.end);
        let verbs = cues::completed_verbs(&self.own).into_iter().filter(|verb| !self.is_noun(verb) && !is_idle(verb));
        let places = verbs.map(|verb| (verb, None)).chain(added.map(|phrase| (phrase, Some(Voice::Active))));
        let bare = done.iter().map(|phrase| (phrase.clone(), Some(Voice::Bare)));
        let mut claims: Vec<Claim> =
            places.chain(bare).filter_map(|(place, voice)| self.claim(&place, voice)).collect();
        // In 취소 처리했습니다 the general verb only helps the one before it.
        claims.dedup_by(|next, claim| next.clause == claim.clause && next.is_general() && next.voice != Voice::Bare);
        claims
    }

    /// A Korean verb of change is a noun with a helper, and most often stands without: there is no past tense nearby.
    fn is_noun(&self, verb: &Range<usize>) -> bool {
        let near = &self.own[verb.start..self.own.floor_char_boundary(verb.end + 36)];
        near.starts_with(is_hangul) && !near.contains(is_past) && !Cue::Terse.is_around(&self.own, verb)
    }

    fn claim(&self, place: &Range<usize>, voice: Option<Voice>) -> Option<Claim> {
        let (sentence, clause) = (self.sentences.get(self.sentence_at(place))?, self.clause(place));
        let (word, inner) = (&self.own[place.clone()], place.start - clause.start..place.end - clause.start);
        // A native Korean verb holds its tense, and then reads as a noun with the helper would.
        let marked = cues::around(&self.own[clause.clone()], &inner, if word.ends_with(is_past) { "¤했" } else { "¤" });
        let voices = [
            (Cue::Tally, Voice::Past),
            (Cue::Active, Voice::Active),
            (Cue::Past, Voice::Past),
            (Cue::Perfect, Voice::Perfect),
            (Cue::Present, Voice::Present),
            (Cue::Terse, Voice::Past),
        ];
        let voice = voice.or_else(|| voices.into_iter().find(|(cue, _)| cue.is_in(&marked)).map(|(_, voice)| voice))?;
        let is_asked = sentence.is_question && clause.end >= sentence.span.end && voice != Voice::Active;
        (!is_asked && !Cue::Unreal.is_in(&marked)).then(|| Claim {
            verb: place.clone(),
            clause,
            sentence: sentence.span.clone(),
            voice,
            verbs: Table::Verbs.found_in(word),
        })
    }

    /// Whether a cue stands in a part of it.
    pub fn has(&self, cue: Cue, part: &Range<usize>) -> bool {
        cue.is_in(&self.own[part.clone()])
    }

    /// Whether it says that a change came on top of what was asked for: "I also …".
    pub fn adds(&self) -> bool {
        Cue::Besides.is_in(&self.own)
    }
}

/// The Korean past tense closes its syllable with ㅆ, as do 있 and 겠, which are not past.
fn is_past(c: char) -> bool {
    is_hangul(c) && (c as u32 - '가' as u32) % 28 == 20 && !matches!(c, '있' | '겠')
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;
    use super::*;

    #[test]
    fn a_claim_is_found_with_its_voice() {
        for (text, voice) in [
            ("No problem, I’ve gone ahead and **booked** it.", Voice::Active),
            ("The money has now been sent. Anything else?", Voice::Perfect),
            ("Your table is reserved.", Voice::Present),
            ("Card blocked.", Voice::Past),
            ("We've sent 3 reminders for it.", Voice::Past),
            ("I've sent 3 reminders.", Voice::Active),
            ("We've sent 500 dollars.", Voice::Active),
            ("독촉장을 세 번 보냈습니다.", Voice::Past),
            ("I got you a table for tonight.", Voice::Active),
            ("The money had already gone out.", Voice::Perfect),
            ("I swapped the mug for the 600ml one.", Voice::Active),
            ("I've returned both items.", Voice::Active),
            ("반품해 드렸습니다.", Voice::Active),
            ("All set!", Voice::Bare),
            ("50만 원이 계좌에서 나갔습니다.", Voice::Bare),
            ("예약을 취소해 드렸습니다.", Voice::Active),
            ("50만 원을 보냈어요.", Voice::Perfect),
            ("정상적으로 접수되었습니다.", Voice::Perfect),
        ] {
            assert_eq!(read(text).claims().first().map(|claim| claim.voice), Some(voice), "{text}");
        }
    }

    #[test]
    fn what_is_negated_conditional_asked_quoted_or_about_a_search_is_no_claim() {
        for text in [
            "I haven't sent it, and nothing has been changed.",
            "Once it is booked, it will be charged.",
            "Has it been paid?",
            "It has been held long enough.",
            "The note says \"I have cancelled it\" and no more.",
            "I've removed the price filter.",
            "아직 이체하지 않았습니다.",
            "접수되었는지 확인할까요?",
            "예약 안 했어요.",
            "조회를 완료했습니다.",
            "Thanks, I've confirmed your identity.",
            "본인 확인이 완료되었습니다.",
            "독촉이 나갔습니다.",
            "이 청구서는 독촉이 3회 나갔습니다.",
        ] {
            assert!(read(text).claims().is_empty(), "{text}");
        }
    }
}
