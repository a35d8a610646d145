//! The other values that could stand in the place of one. A kind may have hundreds, so they are indexed once.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Prose;
use super::passage::squeeze;
use crate::base::value::Value;

#[derive(Debug, Clone, Default)]
pub struct Rivals {
    pool: Option<Arc<Pool>>,
    /// The values of the pool that are no rivals.
    own: Vec<Value>,
    /// A text whose words are none either.
    pub spared: String,
}

#[derive(Debug, Default)]
struct Pool {
    forms: Vec<Form>,
    /// The places of the forms, by their first two letters.
    by_opening: FxHashMap<[Option<char>; 2], Vec<usize>>,
}

#[derive(Debug)]
struct Form {
    value: Value,
    words: String,
    letters: String,
}

impl Rivals {
    /// From each way to say each value.
    pub fn new(forms: impl IntoIterator<Item = (Value, String)>) -> Self {
        let mut pool = Pool::default();
        for (value, words) in forms {
            let letters = squeeze(&words);
            pool.by_opening.entry(opening(&letters)).or_default().push(pool.forms.len());
            pool.forms.push(Form { value, words, letters });
        }
        Self { pool: (!pool.forms.is_empty()).then(|| Arc::new(pool)), ..Self::default() }
    }

    pub fn of_words(forms: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(forms.into_iter().map(|words| (Value::Null, words.into())))
    }

    pub fn without(&self, own: &[Value]) -> Self {
        Self { own: own.to_vec(), ..self.clone() }
    }
}

fn opening(letters: &str) -> [Option<char>; 2] {
    let mut letters = letters.chars();
    [letters.next(), letters.next()]
}

impl Prose<'_> {
    /// Where it names any of them, in the order of their forms.
    pub(super) fn named_rivals(&self, Rivals { pool, own, spared }: &Rivals) -> Vec<Range<usize>> {
        let Some(pool) = pool else { return Vec::new() };
        let mut found: Vec<usize> = Vec::new();
        for rest in self.letters().char_indices().map(|(at, _)| &self.letters()[at..]) {
            let [first, second] = opening(rest);
            for alike in [[first, second], [first, None]].iter().filter_map(|key| pool.by_opening.get(key)) {
                found.extend(alike.iter().filter(|form| rest.starts_with(&pool.forms[**form].letters)));
            }
        }
        found.sort_unstable();
        found.dedup();
        let forms = found.into_iter().map(|form| &pool.forms[form]);
        let forms = forms.filter(|form| !own.contains(&form.value) && !spared.contains(&form.words));
        forms.flat_map(|form| self.places_of_words(&form.words)).collect()
    }
}
