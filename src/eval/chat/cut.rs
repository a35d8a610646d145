//! What a training row leaves out of its prompt: tools and parameters that it does not need, and earlier turns.

use crate::base::random::mix;
use crate::base::text::find_word;
use crate::base::value::Text;
use crate::engine::pack::{Action, Pack, ToolId};
use crate::engine::record::{Dialogue, Turn};

#[derive(Debug, Clone, Default)]
pub struct Cut {
    /// How many tools are offered besides those that the gold needs.
    pub spare_tools: usize,
    /// Spare tools do not raise the number of tools over this.
    pub most_tools: Option<usize>,
    /// Tools lack most of the optional parameters that the dialogue does not use.
    pub is_lean: bool,
    /// Tools and parameters that stay in any case, by the pack's own names.
    pub kept: Vec<Text>,
    /// In the calls dialect, where the row starts, if that is not with its visit.
    pub start: Option<Retold>,
}

/// A turn as one message, with the cache and the visit so far as text.
#[derive(Debug, Clone)]
pub struct Retold {
    pub turn: usize,
    pub text: String,
}

impl Cut {
    /// Keeps the tools that `turns` need, and some others.
    pub(super) fn trim(&self, offered: &mut Vec<ToolId>, pack: &Pack, dialogue: &Dialogue, turns: &[Turn], seed: u64) {
        let called = turns.iter().flat_map(|turn| {
            turn.calls.iter().map(|call| &call.name).chain(turn.pending.iter().map(|pending| &pending.name))
        });
        let called = called.chain(&self.kept);
        let mut needed: Vec<ToolId> = called.filter_map(|name| pack.tool(name)).collect();
        // Reasoning may name a tool in order to say why it is not called.
        let thoughts = || turns.iter().flat_map(|turn| turn.thoughts.iter().chain([&turn.think]));
        needed.extend(
            offered.iter().filter(|&&tool| thoughts().any(|text| find_word(text, &pack.tools[tool].name).is_some())),
        );
        // A search and its filter are kept together first, or the offer itself would say which of them is right.
        let family = |tool: ToolId| if let Action::Filter { search } = pack.tools[tool].action { search } else { tool };
        let own = pack.mixes.iter().find(|mix| mix.name == dialogue.mix);
        let mut ranked = offered.clone();
        ranked.sort_by_key(|&tool| {
            let related = needed.iter().any(|&other| family(other) == family(tool));
            // Look-alikes teach the most, so they are the likeliest of the rest.
            let is_near =
                own.is_some_and(|mix| mix.similar.iter().chain(&mix.intents).any(|near| *near == family(tool)));
            (!needed.contains(&tool), !related, mix(seed, family(tool).number() as u64) >> (2 * u32::from(is_near)))
        });
        let fewest = offered.iter().filter(|tool| needed.contains(tool)).count();
        ranked.truncate(fewest.saturating_add(self.spare_tools).min(self.most_tools.unwrap_or(usize::MAX)).max(fewest));
        offered.retain(|tool| ranked.contains(tool));
    }
}
