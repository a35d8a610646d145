//! A turn's request once more, in words that need nothing of what the assistant has said. The live user falls back on them.

use super::user::Setting;
use super::writer::Writer;
use crate::base::value::Value;
use crate::engine::generate::scenario::Want;
use crate::engine::generate::scenario::acts::{
    AssistantAct, Hint, How, Naming, Need, Pick, PlannedTurn, Reference, Stated, Topic, UserAct, restate,
};
use crate::engine::record::{Cue, Move};

/// What the user has called records so far, and so knows them by.
pub type Descriptions = Vec<(Value, How)>;

fn apart(topic: &Topic) -> Topic {
    Topic { in_focus: false, ..topic.clone() }
}

/// A row by its name, in place of its number or "it".
fn named(reference: &Reference) -> Reference {
    let mut reference = Reference { topic: apart(&reference.topic), ..reference.clone() };
    if let Some(Pick::Shown {
        naming: naming @ (Naming::Subject | Naming::Place), name: Some((column, cell)), ..
    }) = &mut reference.pick
    {
        *naming = Naming::Cell(*column, cell.clone());
    }
    reference
}

fn with_names(need: &Need) -> Need {
    let rename = |stated: &Stated| match stated.reference() {
        Some(reference) => Stated { how: How::Reference(named(reference).into()), ..stated.clone() },
        None => Stated { slip: None, ..stated.clone() },
    };
    Need { stated: need.stated.iter().map(rename).collect(), ..need.clone() }
}

/// Whether it means what it does only after the gold's own list or offer.
fn points(act: &UserAct) -> bool {
    let leans = |reference: &Reference| {
        matches!(reference.pick, Some(Pick::Shown { naming: Naming::Subject | Naming::Place, .. }))
    };
    match act {
        UserAct::Request { need, .. } => need.stated.iter().filter_map(Stated::reference).any(leans),
        UserAct::Inquire { row, .. } | UserAct::Accept(row) | UserAct::Provided { cell: row, .. } => leans(row),
        UserAct::Clarify(_, stated) => stated.reference().is_some_and(leans),
        UserAct::Alternative { .. } => true,
        _ => false,
    }
}

impl Writer<'_> {
    /// `last` is the turn before, and `earlier` its cue.
    pub fn cue(&mut self, planned: &PlannedTurn, last: Option<(&PlannedTurn, &Cue)>, known: &mut Descriptions) -> Cue {
        let needs = planned.user_acts.iter().filter_map(|act| match act {
            UserAct::Request { need, .. } | UserAct::Answer(need) => Some(&need.stated),
            _ => None,
        });
        let described = needs.flatten().filter(|stated| matches!(stated.how, How::Described(_)));
        known.extend(described.map(|stated| (stated.value.clone(), stated.how.clone())));
        let is_prompted = |stated: &[Stated]| {
            let hint = last.and_then(|(last, _)| last.assistant_acts.last());
            matches!(hint, Some(AssistantAct::Suggestion { hint: Hint::Narrow(at), .. }) if stated.first().is_some_and(|first| first.parameter == *at))
        };
        let answers = planned.user_acts.iter().any(|act| match act {
            UserAct::Narrow { stated, .. } => is_prompted(stated),
            act => matches!(act, UserAct::Agree(..) | UserAct::Indifferent(..)),
        });
        let mut again = self.whole_request(planned, known);
        if let Some(UserAct::Clarify(_, stated)) = planned.user_acts.last() {
            // From now on the name alone would be unclear again.
            known.retain(|(value, _)| *value != stated.value);
            again = last.and_then(|(_, earlier)| Some(format!("{} {}", earlier.again.as_ref()?, again?)));
        }
        Cue { again, points: planned.user_acts.iter().any(points), answers }
    }

    fn whole_request(&mut self, planned: &PlannedTurn, known: &Descriptions) -> Option<String> {
        let pack = self.pack;
        let whole = || {
            planned.wants.iter().map(|(tool, arguments, want)| {
                let mut stated = restate(&pack.tools[*tool], arguments);
                for stated in &mut stated {
                    if let Some((_, how)) = known.iter().rfind(|(value, _)| *value == stated.value) {
                        stated.how = how.clone();
                    }
                }
                let want = if matches!(want, Want::More) { Want::Result } else { *want };
                UserAct::Request { need: Need { tool: *tool, stated, link: None }, want }
            })
        };
        let is_each = |need: &Need| need.stated.iter().any(|stated| matches!(stated.pick(), Some(Pick::Every(_))));
        let accepted = planned
            .user_acts
            .iter()
            .filter_map(|act| if let UserAct::Accept(row) = act { Some(UserAct::Accept(named(row))) } else { None });
        let acts: Vec<UserAct> = match planned.user_acts.last()? {
            _ if planned.wants.is_empty() && planned.intents.is_empty() && planned.user_acts.len() == 1 => return None,
            UserAct::Request { need, want } if is_each(need) => {
                vec![UserAct::Request { need: with_names(need), want: *want }]
            }
            UserAct::Inquire { row, .. } => vec![UserAct::Inquire { row: named(row), again: false }],
            UserAct::Clarify(tool, stated) => {
                let need = with_names(&Need { tool: *tool, stated: vec![stated.clone()], link: None });
                need.stated.into_iter().map(|stated| UserAct::Clarify(*tool, stated)).collect()
            }
            UserAct::Provided { cell, bound, need, otherwise, holds } => {
                let (cell, need) = (named(cell), with_names(need));
                whole()
                    .chain([UserAct::Provided {
                        cell,
                        bound: bound.clone(),
                        need,
                        otherwise: *otherwise,
                        holds: *holds,
                    }])
                    .collect()
            }
            UserAct::Fallback { topic, first, second, is_needed } => {
                vec![UserAct::Fallback {
                    topic: apart(topic),
                    first: first.clone(),
                    second: second.clone(),
                    is_needed: *is_needed,
                }]
            }
            UserAct::Chat { closing } => accepted.chain([UserAct::Chat { closing: *closing }]).collect(),
            UserAct::Alternative { order: Some(_), .. } => return self.next_after(planned),
            UserAct::Request { .. }
            | UserAct::Answer(_)
            | UserAct::Narrow { .. }
            | UserAct::Agree(..)
            | UserAct::Revise { .. }
            | UserAct::Relax { .. }
            | UserAct::Revert { .. }
            | UserAct::Shift { .. }
            | UserAct::Sort { .. }
            | UserAct::Best { .. }
            | UserAct::Retry { .. }
            | UserAct::Alternative { .. } => whole().collect(),
            _ => return None,
        };
        // Only a request that gives up a wish has to stand apart from the one that had it.
        let loosens = planned.moves.iter().any(|kind| matches!(kind, Move::Relax | Move::Revert | Move::Revise));
        let requested = if loosens { self.requested.clone() } else { std::mem::take(&mut self.requested) };
        let said = self.speak(planned, &acts, &Setting::again());
        self.requested = requested;
        (said.is_ok() && !self.finished.text.is_empty()).then(|| self.finished.text.clone())
    }

    /// The next in an order, after a row that is named.
    fn next_after(&mut self, planned: &PlannedTurn) -> Option<String> {
        let AssistantAct::Offer { found, order, place } = planned.assistant_acts.first()? else { return None };
        let entity = &self.pack.entities[found.result.entity];
        let (label, before) = (entity.label?, found.result.rows.get(place.checked_sub(1)?)?);
        let slots = scope!(|w|
            "it" => w.value(entity.columns[label].kind, &w.world.cell(before, label)),
            "best" => w.order(found.tool, *order, true),
        );
        self.is_user = true;
        self.compose("a request", |w| w.say(name!("turn.next_after"), slots)).ok().map(String::from)
    }
}
