//! How the assistant tells of a write, a single record, a refusal or a pairing.

use super::finish::finish;
use super::lexicon::in_words;
use super::rows::Shown;
use super::values::with_wire;
use super::writer::Writer;
use crate::engine::generate::scenario::acts::{AssistantAct, Found, PlannedTurn};
use crate::engine::pack::NOT_FOUND;
use crate::engine::session::FIRST_ROWS;
use crate::engine::world::{Origin, Refusal, Row, ToolResult, argument};

/// Whether no brackets are within others, and none hold words that stand elsewhere too.
fn adds_news(draft: &str) -> bool {
    !draft.contains('(') || {
        let text = finish(draft);
        let mut insides = text.split('(').skip(1).map(|rest| rest.split_once(')'));
        insides.all(|inside| inside.is_some_and(|(words, _)| text.matches(words).count() == 1))
    }
}

impl Writer<'_> {
    /// Results that stand side by side are put `alike`.
    pub(super) fn done(&mut self, shown: Shown, alike: bool) -> bool {
        let slots = scope!(|w|
            "row" => !w.lexicon.entities[w.pack.tools[shown.tool].entity].row.is_empty() && w.row(shown, None, &[]),
            "cells" => shown.row.is_some_and(|row| w.cells(row)),
            "writes" => w.pack.tools[shown.tool].writes(),
        );
        let own = |w: &mut Self| {
            w.search(&w.lexicon.tools[shown.tool].done, alike.then_some(w.persona.habits), &|w, phrase| {
                w.fill(phrase, &|w, key| w.shown_slot(shown, key))
            })
        };
        let named = self.capture(|w| !alike && w.with_names(own)).filter(|draft| adds_news(self.text_of(*draft)));
        named.is_some_and(|draft| self.put_back(draft)) || own(self) || self.say(name!("assistant.done"), slots)
    }

    /// Several writes that differ only in their record are told once, and the other records named.
    pub(super) fn all_alike(&mut self, planned: &PlannedTurn) -> bool {
        let mut told = Vec::new();
        for act in &planned.assistant_acts {
            let AssistantAct::Result { found, .. } = act else { return false };
            let at = self.pack.goals.tools[found.tool].each.filter(|_| self.pack.tools[found.tool].writes());
            let Some((at, id)) = at.and_then(|at| Some((at, argument(&found.arguments, at)?))) else { return false };
            let Some(result) = self.capture(|w| w.done(Shown::of(found, 0), true)) else { return false };
            told.push((result, self.parameter(found.tool, at).0.kind, id));
        }
        let Some(((first, _, own), others)) = told.split_first() else { return false };
        let slots = scope!(|w|
            "result" => w.put_back(*first),
            "others" => w.join(others, name!("join.and"), |w, (_, kind, id)| w.value(*kind, id)),
        );
        let (own, model) = (own.to_string(), self.text_of(*first));
        others.iter().all(|(result, _, id)| {
            model.contains(&own) && self.text_of(*result).replace(&id.to_string(), &own) == model
        }) && self.say(name!("assistant.all_alike"), slots)
    }

    /// One result of several calls of one tool. It starts with its record, unless it names that anyway.
    pub(super) fn one_of_each(&mut self, planned: &PlannedTurn, found: &Found) -> bool {
        let Some(result) = self.capture(|w| w.capitalised(|w| w.done(Shown::of(found, 0), true))) else { return false };
        let id = self.pack.goals.tools[found.tool].each.and_then(|at| Some((at, argument(&found.arguments, at)?)));
        let id = id.filter(|(_, id)| !with_wire(id, |id| self.text_of(result).contains(id)));
        let slots = scope!(|w|
            "result" => w.put_back(result),
            "record" => id.is_some_and(|(at, id)| w.capitalised(|w| w.value(w.parameter(found.tool, at).0.kind, id))),
            "opens" => planned.answers.first().is_some_and(|first| first.key == found.key),
            "writes" => w.pack.tools[found.tool].writes(),
        );
        self.say(name!("assistant.of_each"), slots)
    }

    pub(super) fn refusal(&mut self, shown: Shown, refusal: &Refusal) -> bool {
        let own = self.lexicon.tools[shown.tool].refusals.iter().find(|(name, _)| *name == refusal.name);
        let blamed = refusal.parameter.and_then(|at| Some((at, argument(shown.arguments, at)?)));
        let slots = scope!(|w|
            "value" => blamed.is_some_and(|(at, value)| w.value(w.parameter(shown.tool, at).0.kind, value)),
            "writes" => w.pack.tools[shown.tool].writes(),
            "reason" => w.verbatim(&in_words(&refusal.name)),
        );
        own.is_some_and(|(_, rule)| self.expand(rule, &|w, key| w.shown_slot(shown, key)))
            || self.say(
                if refusal.name == NOT_FOUND { name!("assistant.not_found") } else { name!("assistant.refused") },
                slots,
            )
    }

    /// Tells of the pairs that a model is shown, which are those of the first row that they are grouped by.
    pub(super) fn pairs(&mut self, result: &ToolResult) -> bool {
        if result.partners.is_empty() {
            return self.word(name!("assistant.no_pairs"));
        }
        let is_swapped = matches!(result.origin, Origin::Paired { group: 1, .. });
        let label = |w: &mut Self, row: &Row| {
            let entity = &w.pack.entities[row.entity()];
            entity.label.is_some_and(|label| w.value(entity.columns[label].kind, &w.world.cell(row, label)))
        };
        let pairs = result.rows.iter().zip(&result.partners).map(|(row, partner)| {
            let [each, other] = if is_swapped { [&partner.row, row] } else { [row, &partner.row] };
            (each, other, (partner.miles * 10.0).round().max(1.0) / 10.0)
        });
        let pairs: Vec<(&Row, &Row, f64)> = pairs.collect();
        let own: Vec<_> = pairs.iter().take(FIRST_ROWS).take_while(|pair| pair.0 == pairs[0].0).collect();
        let distant = |w: &mut Self, (_, other, miles): &&(&Row, &Row, f64)| {
            let slots = scope!(|w| "second" => label(w, other), "miles" => w.verbatim(&format!("{miles:.1}")));
            w.say(name!("assistant.distant"), slots)
        };
        let slots = scope!(|w|
            "first" => label(w, pairs[0].0),
            "nearest" => distant(w, &own[0]),
            "further" => w.join(&own[1..], name!("join.and"), distant),
            "several" => pairs.iter().any(|pair| pair.0 != pairs[0].0),
        );
        self.say(name!("assistant.pairs"), slots)
    }
}
