//! Other keys for the entries that a turn finds in the cache. A model that only ever sees `hotel_1` writes that key by
//! heart, and fails on a cache that someone else filled.

use crate::base::random::hash;
use crate::base::text::find_word;
use crate::base::value::Text;
use crate::eval::chat::{Message, PromptTurn};

/// What stands before and after a key's noun. The noun alone could be a tool's name.
const FORMS: [(&str, &str); 6] =
    [("", "s"), ("", "_results"), ("", "_list"), ("found_", "s"), ("matching_", "s"), ("saved_", "")];

/// Each key with the one that takes its place.
#[derive(Default)]
pub struct OtherKeys(Vec<(Text, String)>);

impl OtherKeys {
    /// Half of the dialogues keep their keys, which are those that the gold teaches a model to choose.
    pub fn new(asked: &dyn PromptTurn, gold: &[Message]) -> Self {
        let (seed, mut others) = (hash(0, asked.id()), Self::default());
        for key in asked.cache_keys().into_iter().filter(|_| seed.is_multiple_of(2)) {
            let noun = key.rsplit_once('_').map_or(key.as_str(), |(noun, _)| noun);
            let is_free = |other: &String| {
                others.0.iter().all(|(_, taken)| taken != other)
                    && gold.iter().all(|message| find_word(message.content(), other).is_none())
            };
            let forms = FORMS.map(|(before, after)| format!("{before}{noun}{after}"));
            let other = forms.into_iter().filter(is_free).min_by_key(|other| hash(seed, other));
            others.0.extend(other.map(|other| (key, other)));
        }
        others
    }

    pub fn put_in(&self, message: &mut Message) {
        let (Message::User(text) | Message::Assistant { content: text, .. }) = message else { return };
        for (key, other) in &self.0 {
            while let Some(at) = find_word(text, key) {
                text.replace_range(at..at + key.len(), other);
            }
        }
    }
}
