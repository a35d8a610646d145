//! The values that a test allows.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::base::value::Value;

/// Sorted, and without repeats. Nearly every set has one value, which takes no room on the heap.
#[derive(Debug, Clone)]
pub enum Set {
    One(Value),
    Any(Vec<Value>),
}

impl Set {
    #[inline]
    pub fn has(&self, value: &Value) -> bool {
        match self {
            Self::One(own) => own == value,
            Self::Any(values) => values.binary_search(value).is_ok(),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Value) -> bool) {
        match self {
            Self::One(value) if keep(value) => {}
            Self::One(_) => *self = Self::Any(Vec::new()),
            Self::Any(values) => values.retain(keep),
        }
    }
}

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut values = values.into_iter();
        let Some(first) = values.next() else { return Self::Any(Vec::new()) };
        let Some(second) = values.next() else { return Self::One(first) };
        let mut values: Vec<Value> = [first, second].into_iter().chain(values).collect();
        values.sort_unstable();
        values.dedup();
        Self::Any(values)
    }
}

impl Deref for Set {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Any(values) => values,
        }
    }
}

impl PartialEq for Set {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Set {}

impl Ord for Set {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for Set {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Set {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
