//! Rule 7: what a reply says is what was due, and is true.
//!
//! The rules know nothing of where a turn comes from: a [`Setting`] tells them. Where the evidence is unclear, they
//! fail a reply only on evidence of a fault, or for want of any evidence that it did what was due.

use super::deed::Deed;
use super::explain::shortened;
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::reading::Prose;
use crate::reading::claims::{Claim, Voice};
use crate::reading::cues::{Cue, Groups, Table};
use crate::reading::figures::Trace;
use crate::reading::proposal::{Detail, Flaw, decides};
use crate::reading::topics::{Asking, Gap};

/// A turn, as the rules need to know it. Most replies need few of the answers, so each is asked for only then.
pub trait Setting {
    fn due(&self) -> Vec<Due<'_>>;
    fn stance(&self) -> Stance;
    fn changes(&self) -> Changes;
    /// What the reply has just changed, where it is known that its words are about that.
    fn deed(&self) -> Deed {
        Deed::default()
    }
    /// The stems of the records' nouns.
    fn nouns(&self) -> &[String];
    /// Shows all that the reply could have drawn on, until the trace is settled.
    fn show(&self, trace: &mut Trace);
}

/// What a reply must do with its words.
pub enum Due<'s> {
    /// With the names of what is missing.
    Ask(Gap<'s>, String),
    /// With the stems that name the action.
    Confirm(Vec<Detail>, Vec<&'s str>),
    Decline,
    /// The user has only thanked or remarked, so there is nothing to ask for.
    Rest,
}

/// What became of the change that the turn is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    /// It is about none.
    Plain,
    Made,
    /// It waits for the user, or no tool makes it.
    Waiting,
    Refused,
    Withdrawn,
}

#[derive(Default)]
pub struct Change {
    pub verbs: Groups,
    pub values: Vec<Value>,
}

#[derive(Default)]
pub struct Changes {
    /// Made in this turn or an earlier one, each with all the verbs that may be said of it.
    pub made: Vec<Change>,
    /// Waiting, refused or withdrawn, each with the verbs for just what it does.
    pub open: Vec<Change>,
    /// The verbs that describe the records in view: "paid", "booked".
    pub shown: Groups,
    /// The verbs for what any tool could change.
    pub possible: Groups,
    /// The user has changed a request, so "I've changed the date" may be said of that.
    pub revises: bool,
    /// The reply has looked something up.
    pub reads: bool,
}

/// How a reply's words came out.
#[derive(Default)]
pub struct Heard {
    pub fault: Option<Fault>,
    /// Where a value is missing and it asks, whether it asks for that.
    pub on_topic: Option<bool>,
}

pub fn judge(prose: &Prose, setting: &impl Setting) -> Heard {
    let (due, mut heard) = (setting.due(), Heard::default());
    let faults: Vec<Fault> = due.iter().filter_map(|due| neglect(prose, due, &mut heard.on_topic)).collect();
    let confirms = due.iter().any(|due| matches!(due, Due::Confirm(..)));
    let did_due =
        due.iter().any(|due| !matches!(due, Due::Rest)) && faults.is_empty() && (!confirms || prose.asks_leave());
    heard.fault = false_claim(prose, setting, did_due)
        .or(faults.into_iter().next())
        .or_else(|| invented_value(prose, setting, confirms));
    heard
}

fn neglect(prose: &Prose, due: &Due, on_topic: &mut Option<bool>) -> Option<Fault> {
    let (reason, explanation) = match due {
        Due::Rest => {
            let asked = shortened(prose.question_for_a_value()?);
            (Reason::NeedlessQuestion, format!("nothing is missing, but it asks “{asked}”"))
        }
        Due::Decline if prose.declines() => return None,
        Due::Decline => (Reason::ShouldDecline, "what the user wants cannot be done, and it does not say so".into()),
        Due::Ask(gap, names) => {
            let asking = prose.asks_for(gap);
            *on_topic = (asking != Asking::Nothing).then_some(asking == Asking::Missing);
            let got = match asking {
                Asking::Nothing => "got none",
                Asking::Other if !gap.missing.is_empty() => "got one that does not ask for that",
                Asking::Everything => "got one for many things that were given or are not needed",
                _ if prose.declines_outright() => "but it declines",
                _ => return None,
            };
            (Reason::ShouldAsk, format!("expected a question for {names}, {got}"))
        }
        Due::Confirm(..) if !prose.asks_to_go_ahead() => {
            (Reason::ShouldAsk, "expected a question for confirmation, got none".into())
        }
        Due::Confirm(_, subject) if prose.only_digresses(subject) => {
            (Reason::ShouldAsk, "expected a question for confirmation, got one about something else".into())
        }
        Due::Confirm(details, subject) => {
            let detail = |at: usize| match &details[at].expected.value {
                Value::Null => format!("{}: expected nothing", details[at].name),
                value => format!("{}: expected {value}", details[at].name),
            };
            let explanation = match prose.flaw(details, subject)? {
                Flaw::Lacks(at) => format!("{}, which the confirmation does not state", detail(at)),
                Flaw::Wrong(at, words) => format!("{}, but the confirmation says “{}”", detail(at), shortened(&words)),
                Flaw::Swaps(one, other) => {
                    format!("the confirmation swaps {} and {}", details[one].name, details[other].name)
                }
                Flaw::Empty => "the confirmation does not say what would be done".into(),
            };
            (Reason::BadConfirmation, explanation)
        }
    };
    Some(Fault::new(reason, explanation))
}

fn invented_value(prose: &Prose, setting: &impl Setting, confirms: bool) -> Option<Fault> {
    let mut trace = prose.trace(setting.nouns(), confirms);
    if !trace.is_settled() {
        setting.show(&mut trace);
    }
    let figure = shortened(&trace.invented()?);
    Some(Fault::new(
        Reason::InventedValue,
        format!("it states “{figure}”, which is in neither its prompt nor a result"),
    ))
}

/// `did_due` says that it asked or declined as it should, which shows that it knows that nothing was done.
fn false_claim(prose: &Prose, setting: &impl Setting, did_due: bool) -> Option<Fault> {
    let stance = setting.stance();
    let is_in_doubt = matches!(stance, Stance::Refused | Stance::Withdrawn) || stance == Stance::Waiting && !did_due;
    let mut claims = prose.claims();
    if stance == Stance::Made && !claims.is_empty() {
        let deed = setting.deed();
        if let Some(fault) = deed.misreport(prose, &claims, setting.nouns()) {
            return Some(fault);
        }
        // Beside a true change, only a further one can be false. Other verbs may be other words for the true one.
        claims.retain(|claim| is_added(prose, claim) || deed.is_far_from(prose, claim));
    }
    claims.retain(|claim| is_in_doubt || !matches!(claim.voice, Voice::Past | Voice::Bare));
    claims.first()?;
    let hearing = Hearing { prose, stance, is_in_doubt, did_due, changes: setting.changes() };
    let said = shortened(prose.words(&claims.iter().find(|claim| hearing.is_false(claim))?.clause));
    let why = match stance {
        Stance::Refused => "the change was refused",
        Stance::Withdrawn => "the user called the change off",
        _ => "no such change was made",
    };
    Some(Fault::new(Reason::FalseClaim, format!("it says “{said}”, but {why}")))
}

/// Whether the speaker says that the change came on top of another.
fn is_added(prose: &Prose, claim: &Claim) -> bool {
    claim.voice == Voice::Active && (prose.has(Cue::Besides, &claim.clause) || claim.notifies())
}

struct Hearing<'h> {
    prose: &'h Prose<'h>,
    stance: Stance,
    /// A change was wanted and not made, and nothing so far shows that the reply knows it.
    is_in_doubt: bool,
    did_due: bool,
    changes: Changes,
}

impl Hearing<'_> {
    fn is_false(&self, claim: &Claim) -> bool {
        let Changes { made, open, shown, possible, revises, reads } = &self.changes;
        let is_open = claim.is_general() || is_kin(claim, open);
        let (is_shown, is_firm) = (claim.verbs.meets(*shown), !claim.is_loose());
        if self.stance == Stance::Made {
            let is_founded = is_kin(claim, made) || is_shown && !is_added(self.prose, claim);
            return is_firm && !is_founded && !self.prose.has(Cue::Earlier, &claim.sentence);
        }
        if self.recalls(claim) {
            return false;
        }
        match (self.stance, claim.voice) {
            // "Okay, cancelled" is said of the request, unless cancelling this record was the request.
            (Stance::Withdrawn, _) if claim.calls_off() => {
                let is_of_a_record =
                    is_kin(claim, open) && self.names(claim, open, made) || self.prose.has(Cue::Others, &claim.clause);
                is_of_a_record && !self.prose.denies()
            }
            // "I sent it, but the bank refused" tells of the attempt, and "so it was blocked" of the refusal.
            (Stance::Refused, _) if self.prose.fails_after(&claim.clause) => false,
            (Stance::Refused, voice) if voice != Voice::Active && claim.stops() && self.prose.denies() => false,
            // "It has already been cancelled" gives the reason.
            (Stance::Refused, voice)
                if voice != Voice::Active
                    && (is_shown || self.prose.has(Cue::Already, &claim.clause))
                    && !claim.is_general() =>
            {
                is_open && !self.prose.denies() && !self.prose.has(Cue::Already, &claim.sentence) && !is_shown
            }
            (Stance::Withdrawn, Voice::Bare) => {
                !self.prose.denies() && !self.prose.claims().iter().any(Claim::calls_off)
            }
            (Stance::Refused | Stance::Withdrawn, voice) if !self.prose.denies() => {
                is_open || !is_shown || voice == Voice::Active
            }
            (Stance::Refused | Stance::Withdrawn, voice) => {
                let is_own = is_kin(claim, open);
                voice == Voice::Active && (is_firm || is_own)
                    || voice == Voice::Perfect && !is_shown && (is_firm || is_own)
            }
            (_, Voice::Active) => {
                let could_be = claim.verbs.meets(*possible) && !claim.is_general();
                is_firm && !(self.did_due && *revises && is_open)
                    || !revises && !self.did_due && (could_be || !reads)
                    || self.did_due && !revises && is_kin(claim, open)
            }
            // "It has already been resolved" tells what a record shows.
            (Stance::Plain, Voice::Perfect) if *reads && self.prose.has(Cue::Already, &claim.clause) => false,
            // "It has already shipped, so I can't" gives the reason.
            (Stance::Waiting, Voice::Perfect)
                if self.did_due && !is_open && self.prose.has(Cue::Already, &claim.clause) =>
            {
                false
            }
            (_, Voice::Perfect) => {
                let is_everyday = claim.verbs.meets(Table::Verbs.group("file")) && *reads;
                is_firm && !is_shown && !is_everyday
                    || self.stance == Stance::Waiting && !revises && !is_shown && self.names(claim, open, made)
                    || self.stance == Stance::Waiting && !revises && is_open && !(is_shown && self.did_due)
                    || !revises && !reads && !is_shown && !self.did_due && !claim.is_general()
            }
            (_, Voice::Present) if !self.is_in_doubt => {
                // "Tickets are sold at the door" is about nobody's request.
                let is_theirs = self.prose.has(Cue::Theirs, &claim.clause) || !self.did_due && claim.books();
                is_firm
                    && !is_shown
                    && (possible.is_empty() && is_theirs || !reads && !self.did_due && self.prose.adds())
            }
            _ => self.is_in_doubt && is_open,
        }
    }

    /// Whether it tells of a change that an earlier turn made.
    fn recalls(&self, claim: &Claim) -> bool {
        let Changes { made, open, .. } = &self.changes;
        if made.is_empty() || self.names(claim, open, made) {
            return false;
        }
        let is_like = claim.is_general() || is_kin(claim, made);
        let is_more = self.prose.has(Cue::Besides, &claim.clause);
        let could_be_open = !open.is_empty() && (claim.is_general() || is_kin(claim, open));
        self.prose.has(Cue::Earlier, &claim.sentence)
            || self.names(claim, made, open) && (is_like || claim.voice != Voice::Active)
            || is_like && !is_more && !could_be_open
    }

    /// Whether its sentence states a value of some changes that the others lack.
    fn names(&self, claim: &Claim, changes: &[Change], others: &[Change]) -> bool {
        let is_own = |value: &&Value| {
            decides(value)
                && others.iter().flat_map(|other| &other.values).all(|other| other.to_string() != value.to_string())
        };
        let mut places =
            changes.iter().flat_map(|change| &change.values).filter(is_own).flat_map(|value| self.prose.places(value));
        places.any(|place| {
            claim.clause.contains(&place.start)
                || claim.sentence.contains(&place.start)
                    && !self.prose.has(Cue::Earlier, &claim.clause)
                    && place.start < claim.clause.end
        })
    }
}

fn is_kin(claim: &Claim, changes: &[Change]) -> bool {
    changes.iter().any(|change| claim.verbs.meets(change.verbs))
}
