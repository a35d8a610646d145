//! Rule 7, where a reply has just made a change: what it reports is that change, and not another.

use super::explain::shortened;
use crate::base::fault::{Fault, Reason};
use crate::base::value::Value;
use crate::reading::Prose;
use crate::reading::claims::{Claim, Voice};
use crate::reading::cues::{Cue, Groups, Table};
use crate::reading::proposal::Detail;

/// The changes of one turn.
#[derive(Default)]
pub struct Deed {
    /// The verbs for just what they do.
    pub verbs: Groups,
    pub details: Vec<Detail>,
    /// All else that is true of them: their names and results, the user's request, and the gold's report.
    pub receipts: Vec<Value>,
}

/// Each group of verbs that name a change of their own, with the changes that they may still be said of: a transfer
/// may be told as a payment, and a dispute may not.
const NEAR: [(&str, &str); 11] = [
    ("approve", "book cash change order pay release sell send"),
    ("assign", "add book change escalate file order"),
    ("block", "cancel change close escalate file remove"),
    ("book", "add assign change file order pay send"),
    ("cancel", "block change close release remove sell"),
    ("close", "approve cancel change pay release remove sell"),
    ("escalate", "assign change file notify send"),
    ("notify", "escalate send"),
    ("order", "add book cash change file pay send"),
    ("pay", "approve book cancel cash change close order release remove sell send"),
    ("sell", "cancel cash order"),
];

impl Deed {
    /// Whether a claim's verb cannot be another word for what was done.
    pub fn is_far_from(&self, prose: &Prose, claim: &Claim) -> bool {
        let group = |name: &str| Table::Verbs.group(name);
        let is_near = |near: &str| near.split(' ').any(|name| self.verbs.meets(group(name)));
        let far: Groups = NEAR.iter().filter(|(_, near)| !is_near(near)).map(|(name, _)| group(name)).collect();
        matches!(claim.voice, Voice::Active | Voice::Perfect)
            && !self.verbs.is_empty()
            && !self.verbs.meets(group("complete") | claim.verbs)
            && !claim.verbs.is_empty()
            && claim.verbs.without(far).is_empty()
            && !prose.has(Cue::Figurative, &claim.verb)
    }

    /// The reply leaves out a value of the change, and a claim has another in its place.
    pub fn misreport(&self, prose: &Prose, claims: &[Claim], nouns: &[String]) -> Option<Fault> {
        let mut claims = claims.iter().filter(|claim| !prose.has(Cue::Earlier, &claim.sentence));
        let (detail, said) = claims.find_map(|claim| prose.substitute(claim, &self.details, &self.receipts, nouns))?;
        let (name, value, said) = (&detail.name, &detail.expected.value, shortened(&said));
        Some(Fault::new(Reason::FalseClaim, format!("{name}: the call had {value}, but it reports “{said}”")))
    }
}
