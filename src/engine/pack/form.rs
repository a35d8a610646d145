//! Text that looks the same is the same: a pack, its tables and every argument are brought to one Unicode form.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use crate::base::text::composed;
use crate::base::value::{Text, Value};

/// How a pack's files and the user's tables are read.
#[derive(Default)]
pub enum Form {
    /// In NFC, with moments on the pack's clock.
    #[default]
    Canonical,
    /// Letter for letter, with moments in UTC. The world of a stored dataset may have been drawn from cells read so.
    /// This holds its texts beyond ASCII, and an argument takes the form that it has there.
    Verbatim(FxHashSet<Text>),
}

impl Form {
    pub fn is_canonical(&self) -> bool {
        matches!(self, Self::Canonical)
    }

    /// Takes note of values that the world holds.
    pub fn learn<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        if let Self::Verbatim(known) = self {
            let texts = values.into_iter().flat_map(Value::items).filter_map(Value::as_str);
            known.extend(texts.filter(|text| !text.is_ascii()).map(Text::from));
        }
    }

    /// Respells the texts in a value as the world spells them.
    pub fn apply(&self, value: &mut Value) {
        match (value, self) {
            (Value::Text(text), _) if text.is_ascii() => {}
            (Value::Text(text), Self::Canonical) => *text = Text::from(&*composed(text)),
            (Value::Text(text), Self::Verbatim(known)) if !known.contains(&*text) => {
                let forms: [Text; 2] = [text.nfc().collect(), text.nfd().collect()];
                if let Some(form) = forms.into_iter().find(|form| known.contains(form)) {
                    *text = form;
                }
            }
            (Value::List(items), _) if items.iter().all(|item| item.as_str().is_some_and(str::is_ascii)) => {}
            (Value::List(items), _) => Arc::make_mut(items).iter_mut().for_each(|item| self.apply(item)),
            (Value::Object(fields), _) => Arc::make_mut(fields).iter_mut().for_each(|(_, field)| self.apply(field)),
            _ => {}
        }
    }
}
