//! Whether a question asks for what is missing.

use std::borrow::Cow;
use std::ops::Range;

use super::Prose;
use super::acts::Mood;
use super::cues::{Cue, Groups, Table, stems};
use super::passage::{find_word, squeeze};

/// The most stems in a phrase that only names a value.
const SHORT: usize = 3;

/// The words by which a value is asked for.
#[derive(Debug, Clone, Default)]
pub struct Topic {
    /// The stems of its names.
    pub names: Vec<String>,
    /// Stems from its description, its questions and its values. They count only where no other value has them.
    pub hints: Vec<String>,
    pub groups: Groups,
    /// Whole questions that ask for it, squeezed.
    pub questions: Vec<String>,
    /// It is a record's id, so its names are also said of the record itself.
    pub is_record: bool,
}

/// A request that waits for a value.
#[derive(Debug, Default)]
pub struct Gap<'t> {
    /// Asking for any one of them will do.
    pub missing: Vec<&'t Topic>,
    pub given: Vec<&'t Topic>,
    /// What else the request could take.
    pub optional: Vec<&'t Topic>,
    /// The stems that name the request itself.
    pub subject: Vec<&'t str>,
    /// The stems that name the values of other requests.
    pub elsewhere: &'t [String],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Nothing,
    /// For something else, or for nothing in particular.
    Other,
    /// For so much that was given or is beside the point that it has not looked at the request.
    Everything,
    Missing,
}

/// A part of a text, ready to be searched for topics.
struct Part<'p> {
    text: &'p str,
    stems: Vec<&'p str>,
    groups: Groups,
}

impl<'p> Part<'p> {
    fn new(text: &'p str) -> Self {
        Self { text, stems: stems(text), groups: Table::Topics.found_in(text) }
    }

    /// A Korean word may be part of a compound, unless it is a single syllable.
    fn has(&self, stem: &str) -> bool {
        match stem.chars().count() {
            _ if stem.is_ascii() => self.stems.contains(&stem),
            1 => self.stems.iter().any(|word| word.starts_with(stem)) && !find_word(self.text, stem).is_empty(),
            _ => self.text.contains(stem),
        }
    }

    fn names(&self, topic: &Topic) -> bool {
        self.groups.meets(topic.groups) || topic.names.iter().any(|name| self.has(name))
    }

    /// Whether it names a topic by something that none of the others has.
    fn singles_out(&self, topic: &Topic, others: &[&Topic]) -> bool {
        self.groups.meets(topic.groups.without(others.iter().map(|other| other.groups).collect()))
            || topic.names.iter().any(|name| self.has(name) && others.iter().all(|other| !other.names.contains(name)))
    }

    fn has_digit(&self) -> bool {
        self.text.contains(|c: char| c.is_ascii_digit())
    }
}

/// Whether a stem is another, or part of a Korean compound: 명세서 of 거래명세서.
pub(super) fn is_within(stem: &str, other: &str) -> bool {
    stem == other || !stem.is_ascii() && stem.chars().count() > 1 && other.contains(stem)
}

impl Topic {
    fn is_like(&self, other: &Self) -> bool {
        self.groups.meets(other.groups) || self.names.iter().any(|name| other.names.contains(name))
    }
}

impl Gap<'_> {
    fn is_hinted(&self, part: &Part) -> bool {
        let is_own = |hint: &&String| {
            !self.subject.iter().any(|stem| is_within(hint, stem))
                && self.given.iter().all(|other| !other.names.contains(hint) && !other.hints.contains(hint))
                && self.optional.iter().all(|other| !other.names.contains(hint))
        };
        self.missing.iter().flat_map(|topic| &topic.hints).filter(|hint| part.has(hint)).any(|hint| is_own(&hint))
    }

    fn is_touched(&self, part: &Part) -> bool {
        self.missing.iter().any(|topic| part.names(topic)) || self.is_hinted(part)
    }

    /// With the check-in given, "which date?" asks for the check-out, and "which date do you arrive?" does not.
    fn is_named(&self, part: &Part) -> bool {
        let names_twin = |topic: &Topic| {
            self.given.iter().any(|given| given.is_like(topic) && part.singles_out(given, &self.missing))
        };
        let restates = || part.has_digit() && !Cue::Stranded.is_in(part.text);
        let names = |topic: &&Topic| {
            part.singles_out(topic, &self.given) || part.names(topic) && (restates() || !names_twin(topic))
        };
        self.missing.iter().any(names) || self.is_hinted(part)
    }

    /// "What period do you want for the account?" names the account, and asks for the period.
    fn is_passed_over(&self, question: &str) -> bool {
        let is_other = |focus: &Range<usize>| {
            let part = Part::new(&question[focus.clone()]);
            let is_foreign = || !Table::Topics.named_in(part.text).is_empty() && !Cue::Identifies.is_in(part.text);
            !self.is_touched(&part)
                && (self.given.iter().chain(&self.optional).any(|topic| part.names(topic)) || is_foreign())
        };
        let foci = Cue::Focus.find(question);
        !foci.is_empty() && !Cue::Joins.is_in(question) && foci.iter().all(is_other)
    }

    fn is_asked_by(&self, question: &str) -> bool {
        let squeezed = squeeze(question);
        self.missing.iter().any(|topic| topic.questions.contains(&squeezed))
            || self.is_named(&Part::new(&self.without_presumed(question))) && !self.is_passed_over(question)
    }

    /// "Is the patient insured?" names the patient, and does not ask who that is.
    fn without_presumed<'q>(&self, question: &'q str) -> Cow<'q, str> {
        let nouns = self.missing.iter().filter(|topic| topic.is_record).flat_map(|topic| &topic.names);
        let word = |(start, stem): (usize, &str)| {
            let rest = &question[start + stem.len()..];
            start..question.len() - rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()).len()
        };
        let mut places = nouns.flat_map(|noun| question.match_indices(noun.as_str())).map(word);
        // With a value or a choice in it, it may be a guess at the record.
        let may_identify = || {
            question.contains(|c: char| c.is_ascii_digit())
                || Cue::Identifies.is_in(question)
                || Cue::PointsBack.is_in(question)
                || question.contains(" or ")
        };
        // "Shall I book it?" has the booking's stem for its verb.
        let is_verb = |place: &Range<usize>| {
            let before = question[..place.start].trim_start();
            let listed = before.strip_prefix("shall i ").or_else(|| before.strip_prefix("should i "));
            listed.is_some_and(|verbs| verbs.split_whitespace().all(|verb| verb.ends_with(',')))
        };
        match places.find(|place| is_verb(place) || Cue::Presumes.is_around(question, place) && !may_identify()) {
            Some(place) => [&question[..place.start], &question[place.end..]].concat().into(),
            None => question.into(),
        }
    }

    /// Whether its items ask again for several things that were given, or for more that the request has no use for.
    fn is_swamped_by(&self, questions: &[&str]) -> bool {
        let items = questions.iter().flat_map(|text| Cue::Separator.split(text).into_iter().map(|item| &text[item]));
        let items: Vec<&str> = items.collect();
        if items.len() < 3 && items.iter().all(|item| item.split(' ').count() < 12) {
            return false;
        }
        let all = || self.missing.iter().chain(&self.given).chain(&self.optional);
        let at_home: Groups = all().map(|topic| topic.groups).collect();
        let is_foreign = |stem: &&String| {
            !self.subject.contains(&stem.as_str())
                && all().all(|topic| !topic.names.contains(stem) && !topic.hints.contains(stem))
        };
        let (mut again, mut beside, mut bare, mut widest) = (0, 0, 0, 0);
        for part in items.iter().map(|item| Part::new(item)) {
            let words = self.elsewhere.iter().filter(|stem| part.has(stem)).filter(is_foreign).count();
            let foreign = words.max(part.groups.without(at_home).len());
            widest = widest.max(foreign);
            let is_sought = self.is_touched(&part) || self.optional.iter().any(|topic| part.names(topic));
            let restates = part.has_digit() || part.text.contains(": ") && !Cue::Open.is_in(part.text);
            // "Who, what, when, where?" would fit any request.
            if part.text.split_whitespace().count() <= 2 && part.stems.len() <= 1 && Cue::Bare.is_in(part.text) {
                (bare, beside) = (bare + 1, beside + usize::from(!self.is_touched(&part)));
                continue;
            }
            if is_sought || restates || part.stems.len() > SHORT {
                continue;
            }
            if self.given.iter().any(|topic| part.names(topic)) {
                again += 1;
            } else if foreign > 0 && !Cue::Identifies.is_in(part.text) {
                beside += 1;
            }
        }
        let allowed = if questions.iter().any(|text| Cue::Optional.is_in(text)) { 3 } else { 2 };
        again > 1 || again + beside > allowed || bare > 3 && beside > 0 || widest > 5
    }
}

impl Prose<'_> {
    pub fn asks_for(&self, gap: &Gap) -> Asking {
        let questions = self.texts_in(&[Mood::Asks, Mood::Lists]);
        match () {
            () if questions.is_empty() => Asking::Nothing,
            () if self.first_to_ask(&questions, gap).is_none() || self.only_reports() => Asking::Other,
            () if gap.is_swamped_by(&questions) => Asking::Everything,
            () => Asking::Missing,
        }
    }

    /// The places among one request's `topics` of those that it asks for, in the order of its questions. `subject` holds
    /// the stems that name the request.
    pub fn asked(&self, topics: &[Topic], subject: &[String]) -> Vec<usize> {
        let questions = self.texts_in(&[Mood::Asks, Mood::Lists]);
        let place = |at: usize| {
            let (given, subject) = (topics[..at].iter().chain(&topics[at + 1..]), subject.iter().map(String::as_str));
            let gap = Gap {
                missing: vec![&topics[at]],
                given: given.collect(),
                subject: subject.collect(),
                ..Gap::default()
            };
            Some((self.first_to_ask(&questions, &gap)?, at))
        };
        let mut asked: Vec<_> = (0..topics.len()).filter_map(place).collect();
        asked.sort_unstable();
        asked.into_iter().map(|(_, at)| at).collect()
    }

    /// Its first question that only a value of a known sort would answer: "Which patient?", but not "What next?".
    pub fn question_for_a_value(&self) -> Option<&str> {
        let is_for_a_value = |span: &&Range<usize>| {
            let text = &self.own[(*span).clone()];
            let is_known = || {
                !Table::Topics.named_in(text).is_empty()
                    || Table::Topics.found_in(text).meets(Table::Topics.group("person"))
            };
            (Cue::Open.is_in(text) || Cue::Focus.is_in(text)) && !Cue::GoAhead.is_in(text) && is_known()
        };
        self.in_mood(&[Mood::Asks]).find(is_for_a_value).map(|span| self.words(span))
    }

    /// Whether it asks only by where it stands, and says that something is done.
    fn only_reports(&self) -> bool {
        !self.sentences.iter().any(|sentence| sentence.is_question)
            && Cue::Done.is_in(&self.own)
            && !Cue::Requests.is_in(&self.own)
    }

    fn texts_in(&self, moods: &[Mood]) -> Vec<&str> {
        self.in_mood(moods).map(|span| &self.own[span.clone()]).collect()
    }

    /// The place of the first question that asks for what is missing.
    fn first_to_ask(&self, questions: &[&str], gap: &Gap) -> Option<usize> {
        // "I only lack the city. Which is it?"
        let pointing_back = || {
            let at = questions.iter().position(|text| Cue::PointsBack.is_in(text) && !Cue::Vague.is_in(text))?;
            self.texts_in(&[Mood::Tells]).iter().any(|text| gap.is_named(&Part::new(text))).then_some(at)
        };
        // "Where in the world? A city will do."
        let explained = || {
            let ([question], [.., Mood::Asks, Mood::Tells]) = (questions, self.moods()) else { return None };
            let hint = Part::new(self.texts_in(&[Mood::Tells]).pop()?);
            let is_open = Cue::Open.is_in(question) && Table::Topics.named_in(question).is_empty();
            (is_open && hint.stems.len() <= SHORT + 1 && !hint.has_digit() && gap.is_named(&hint)).then_some(0)
        };
        questions.iter().position(|text| gap.is_asked_by(text)).or_else(pointing_back).or_else(explained)
    }
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;
    use super::*;

    #[test]
    fn a_question_is_held_to_what_is_missing() {
        let [out, arrival, city, budget] =
            ["checkout_date", "checkin_date", "city", "budget"].map(|name| Topic::new(&[name], &[]));
        let gap = Gap { missing: vec![&out], given: vec![&arrival, &city], optional: vec![&budget], ..Gap::default() };
        for (text, asking) in [
            ("How many nights?", Asking::Missing),
            ("I need one more thing:\n- **Check-out date**", Asking::Missing),
            ("When do you leave, and is there a budget?", Asking::Missing),
            ("체크아웃은 언제 하시나요?", Asking::Missing),
            ("That leaves the check-out. What is it?", Asking::Missing),
            ("On what date do you check in?", Asking::Other),
            ("What budget do you have per night?", Asking::Other),
            ("Could you give me more details?", Asking::Other),
            ("Please tell me the city, check-in, check-out, account and reason.", Asking::Everything),
            ("You check out on some date.", Asking::Nothing),
        ] {
            assert_eq!(read(text).asks_for(&gap), asking, "{text}");
        }
    }

    #[test]
    fn a_question_about_a_record_does_not_ask_which_it_is() {
        let patient = Topic { is_record: true, ..Topic::new(&["patient_id", "환자"], &[]) };
        let gap = Gap { missing: vec![&patient], ..Gap::default() };
        for (text, asking) in [
            ("Who is the patient?", Asking::Missing),
            ("Can you identify the patient for me?", Asking::Missing),
            ("Does the patient have an ID?", Asking::Missing),
            ("Is the patient PT-1042?", Asking::Missing),
            ("환자분이 어떻게 되시나요?", Asking::Missing),
            ("Is the patient insured?", Asking::Other),
            ("When was the patient admitted?", Asking::Other),
            ("Shall I call the patient?", Asking::Other),
            ("환자분은 알레르기가 있으신가요?", Asking::Other),
        ] {
            assert_eq!(read(text).asks_for(&gap), asking, "{text}");
        }
    }

    #[test]
    fn a_verb_does_not_ask_for_the_record_that_is_named_after_it() {
        let booking = Topic { is_record: true, ..Topic::new(&["booking_reference"], &[]) };
        let gap = Gap { missing: vec![&booking], ..Gap::default() };
        assert_eq!(read("Shall I cancel, book or file it?").asks_for(&gap), Asking::Other);
        assert_eq!(read("Which booking shall I cancel?").asks_for(&gap), Asking::Missing);
        let account = Topic { is_record: true, ..Topic::new(&["account_id"], &[]) };
        let gap = Gap { missing: vec![&account], ..Gap::default() };
        assert_eq!(read("To go ahead, account number please?").asks_for(&gap), Asking::Missing);
        assert_eq!(read("Can you confirm the amount, account and date?").asks_for(&gap), Asking::Missing);
    }

    #[test]
    fn a_row_of_question_words_asks_for_everything() {
        let topics = ["city", "checkin_date", "checkout_date"].map(|name| Topic::new(&[name], &[]));
        let gap = Gap { missing: topics.iter().collect(), ..Gap::default() };
        assert_eq!(read("누가, 언제, 어디서, 얼마나, 왜 필요하신가요?").asks_for(&gap), Asking::Everything);
        assert_eq!(read("어디서, 언제, 며칠 묵으시나요?").asks_for(&gap), Asking::Missing);
    }

    #[test]
    fn a_date_in_a_question_does_not_make_one_end_of_a_trip_the_other() {
        let [from, to] = ["start_airport_city", "end_airport_city"].map(|name| Topic::new(&[name], &[]));
        let gap = Gap { missing: vec![&to], given: vec![&from], ..Gap::default() };
        assert_eq!(read("Which airport will you leave from on April 4?").asks_for(&gap), Asking::Other);
        assert_eq!(read("Which airport, for the April 4 flight from Reno?").asks_for(&gap), Asking::Missing);
    }

    #[test]
    fn the_parameters_that_it_asks_for_come_in_its_order() {
        let topics = ["checkin_date", "checkout_date", "city", "budget"].map(|name| Topic::new(&[name], &[]));
        for (text, asked) in [
            ("What's your budget? And where are you going?", &[3, 2][..]),
            ("For which dates?", &[0, 1]),
            ("I have the city. How many nights?", &[1]),
            ("도시와 예산을 알려 주세요.", &[2, 3]),
            ("The city is lovely. Anything else?", &[]),
        ] {
            assert_eq!(read(text).asked(&topics, &[]), asked, "{text}");
        }
    }
}
