//! The ids and amounts that a text states, and whether each comes of something that its writer was shown.

use std::ops::Range;

use super::Prose;
use super::acts::Mood;
use super::cues::{Cue, stems};
use super::numbers::{self, Number};
use super::passage::{ids, squeeze};
use crate::base::value::Value;

/// How many numbers are tried in sums, differences and products. With more, nearly any amount would be one.
const OPERANDS: usize = 60;
/// How many figures of one text are traced, which keeps the cost of a huge text in step with its length.
const FIGURES: usize = 500;
/// A little over one, for what floats lose.
const CENT: f64 = 0.011;

#[derive(Debug)]
struct Figure {
    span: Range<usize>,
    sort: Sort,
}

#[derive(Debug)]
enum Sort {
    /// Squeezed.
    Id(String),
    Amount(f64),
}

impl Figure {
    fn amount(&self) -> Option<f64> {
        if let Sort::Amount(amount) = self.sort { Some(amount) } else { None }
    }
}

pub(super) fn is_near(one: f64, other: f64) -> bool {
    (one - other).abs() < 1e-6
}

/// The figures of a text that have no source yet. Show it what the writer could see, the likeliest first, until it
/// [`is_settled`](Self::is_settled).
pub struct Trace<'p> {
    prose: &'p Prose<'p>,
    questions_state: bool,
    open: Vec<Figure>,
    /// The amounts that the text states and that have a source, each with where it starts.
    stated: Vec<(usize, f64)>,
    /// The text's other numbers: counts, rates and lengths.
    factors: Vec<f64>,
    /// Those of them that are percentages.
    rates: Vec<f64>,
    /// The numbers of the conversation and of its calls.
    spoken: Vec<f64>,
    /// The numbers of each column of a result, in the order of its rows.
    columns: Vec<Vec<f64>>,
}

impl Prose<'_> {
    /// `nouns` holds the stems of the records' nouns, after which a bare number is an id. What a question suggests is
    /// not stated, unless `questions_state`, as they do in a confirmation.
    pub fn trace(&self, nouns: &[String], questions_state: bool) -> Trace<'_> {
        let text = self.text.as_str();
        let codes: Vec<_> = ids(text).take(FIGURES).collect();
        let mut open: Vec<Figure> =
            codes.iter().filter(|code| self.is_record(code)).map(|code| self.id(code)).collect();
        let (mut factors, mut rates) = (Vec::new(), Vec::new());
        for number in self.numbers().iter().filter(|number| !number.is_doubtful).take(FIGURES) {
            let code = codes.iter().find(|code| code.start <= number.span.start && number.span.start < code.end);
            // A currency's three letters may open a code: krw5000.
            let is_money = |lead: &str| lead.len() == 3 && Cue::Money.is_in(&[lead, "¤"].concat());
            if code.is_some_and(|code| !is_money(&text[code.start..number.span.start])) {
                continue;
            }
            match self.figure(number, nouns) {
                Some(figure) => open.push(figure),
                None => {
                    factors.push(number.value);
                    rates.extend(number.is_percentage(text).then_some(number.value));
                }
            }
        }
        let (stated, spoken, columns) = Default::default();
        Trace { questions_state, prose: self, open, stated, factors, rates, spoken, columns }
    }

    fn id(&self, span: &Range<usize>) -> Figure {
        Figure { span: span.clone(), sort: Sort::Id(squeeze(&self.text[span.clone()])) }
    }

    /// Whether a code may be a record's, and is no date, range, standard or telephone number.
    fn is_record(&self, code: &Range<usize>) -> bool {
        let word = &self.text[code.clone()];
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let is_code = digits > 3
            || digits == 3 && word.contains('-')
            || word.len() >= 5 && Cue::Numbered.is_around(&self.text, code);
        is_code && !word.contains(['@', '.']) && !Cue::Standard.is_in(word)
    }

    fn figure(&self, number: &Number, nouns: &[String]) -> Option<Figure> {
        let (span, said) = (&number.span, &self.text[number.span.clone()]);
        // The cues for a figure stand next to it.
        let before = &self.text[self.text.floor_char_boundary(span.start.saturating_sub(24))..span.start];
        let after = &self.text[span.end..self.text.floor_char_boundary(span.end + 16)];
        let marked = [before, "¤", after].concat();
        let amount = |value| Some(Figure { span: span.clone(), sort: Sort::Amount(value) });
        if Cue::Money.is_in(&marked) {
            let is_short = self.text[span.end..].starts_with(['k', 'm', 'b']);
            let scaled = is_short.then(|| number.meanings(&self.text).get(1).copied()).flatten();
            return amount(scaled.unwrap_or(number.value)).filter(|_| number.value > 0.0);
        }
        if number.value < 20.0 || Cue::Measured.is_in(&marked) {
            return None;
        }
        if said.contains(',') || Cue::Counted.is_in(&marked) {
            return amount(number.value);
        }
        let follows_noun = || {
            let before = self.text[..span.start].strip_suffix(' ').and_then(|before| before.rsplit(' ').next());
            let word = before.filter(|word| word.is_ascii() && word.ends_with(|c: char| c.is_alphabetic() && c != 's'));
            word.is_some_and(|word| stems(word).iter().any(|stem| nouns.iter().any(|noun| noun == stem)))
        };
        let is_bare = said.len() >= 3 && said.bytes().all(|byte| byte.is_ascii_digit());
        (is_bare && (Cue::Numbered.is_in(&marked) || follows_noun())).then(|| self.id(span))
    }

    /// Whether an amount is written to the cent, and so is not rounded further: `40.00`, but not `4.88m`.
    fn has_cents(&self, span: &Range<usize>) -> bool {
        matches!(self.text[span.clone()].as_bytes(), [.., b'.', _, _])
            && !self.text[span.end..].starts_with(['k', 'm', 'b'])
    }

    fn is_suggestion(&self, figure: &Figure, questions_state: bool) -> bool {
        let is_asked = || self.moods()[self.sentence_at(&figure.span)] != Mood::Tells;
        let is_example = || Cue::Example.is_around(&self.text, &figure.span);
        match figure.sort {
            Sort::Id(_) => is_example() && (is_asked() || self.asks() && !questions_state),
            Sort::Amount(_) => {
                Cue::Bound.is_around(&self.text, &figure.span)
                    || is_example() && self.asks()
                    || !questions_state && self.may_ask() && is_asked()
            }
        }
    }

    fn may_ask(&self) -> bool {
        self.own.contains('?') || Cue::Requests.is_in(&self.own)
    }
}

impl Trace<'_> {
    pub fn is_settled(&self) -> bool {
        self.open.is_empty()
    }

    /// Leaves open only the figures of a sentence that could stand for a value: amounts for an amount, and else ids
    /// of its form.
    pub(super) fn narrow(&mut self, sentence: &Range<usize>, value: &Value, is_amount: bool) {
        let form = |id: &str| squeeze(id).replace(|c: char| c.is_ascii_digit(), "0");
        self.open.retain(|figure| {
            let is_like = match &figure.sort {
                Sort::Amount(_) => is_amount,
                Sort::Id(id) => !is_amount && form(id) == form(&value.to_string()),
            };
            is_like && sentence.contains(&figure.span.start) && !self.prose.is_denied(&figure.span)
        });
    }

    /// A text of the conversation, or of a result.
    pub fn text(&mut self, text: &str) {
        let found = self.search(text);
        self.spoken.extend(found.into_iter().take(OPERANDS.saturating_sub(self.spoken.len())));
    }

    /// A text that only stands in the prompt, with whose numbers nobody reckons.
    pub fn background(&mut self, text: &str) {
        self.search(text);
    }

    /// Settles what a text holds, and gives its numbers.
    fn search(&mut self, text: &str) -> Vec<f64> {
        if self.is_settled() {
            return Vec::new();
        }
        let text = text.to_ascii_lowercase();
        if self.open.iter().any(|open| open.amount().is_none()) && text.bytes().any(|byte| byte.is_ascii_digit()) {
            let letters = squeeze(&text);
            self.open.retain(|figure| !matches!(&figure.sort, Sort::Id(id) if letters.contains(id)));
        }
        if !self.wants_amount() {
            return Vec::new();
        }
        let is_own =
            |number: &Number| !text[..number.span.start].ends_with('-') && !text[number.span.end..].starts_with('-');
        let found = numbers::find(&text).into_iter().filter(is_own);
        let found: Vec<f64> = found
            .flat_map(|number| {
                number.meanings(&text).into_iter().take(2).filter(move |meaning| *meaning >= number.value)
            })
            .collect();
        found.iter().for_each(|number| self.settle(*number));
        found
    }

    fn wants_amount(&self) -> bool {
        self.open.iter().any(|figure| figure.amount().is_some())
    }

    /// An argument, or a fact of the context.
    pub fn value(&mut self, value: &Value) {
        let found = self.leaves(value);
        self.spoken.extend(found);
    }

    /// One column of a result.
    pub fn column(&mut self, cells: impl Iterator<Item = Value>) {
        let mut column = Vec::new();
        for cell in cells {
            if self.is_settled() {
                return;
            }
            column.extend(self.leaves(&cell));
        }
        self.columns.extend(Some(column).filter(|column| !column.is_empty()));
    }

    fn leaves(&mut self, value: &Value) -> Vec<f64> {
        match (value, value.as_f64()) {
            (_, Some(number)) => {
                self.settle(number.abs());
                self.open.retain(|figure| !matches!(&figure.sort, Sort::Id(id) if id.parse() == Ok(number)));
                vec![number.abs()]
            }
            (Value::Text(text), _) => self.search(text),
            (Value::List(items), _) => items.iter().flat_map(|item| self.leaves(item)).collect(),
            (Value::Object(fields), _) => fields.iter().flat_map(|(_, field)| self.leaves(field)).collect(),
            _ => Vec::new(),
        }
    }

    fn settle(&mut self, seen: f64) {
        let is_met = |figure: &mut Figure| {
            let is_precise = |said: f64| (seen - said).abs() < CENT || !self.prose.has_cents(&figure.span);
            matches!(figure.sort, Sort::Amount(said) if rounds_to(seen, said) && is_precise(said))
        };
        self.stated.extend(self.open.extract_if(.., is_met).map(|figure| (figure.span.start, seen)));
    }

    /// The first figure that is neither shown nor worked out from what is.
    pub fn invented(mut self) -> Option<String> {
        // Most figures have a source, so only now is it worth asking which are mere suggestions.
        self.open.retain(|figure| !self.prose.is_suggestion(figure, self.questions_state));
        // One that is worked out may be part of the next.
        while let Some((at, amount)) = self.open.iter().enumerate().find_map(|(at, figure)| match figure.sort {
            Sort::Amount(amount) if self.is_worked_out(amount, &figure.span) => Some((at, amount)),
            _ => None,
        }) {
            self.stated.push((self.open.remove(at).span.start, amount));
        }
        self.open
            .iter()
            .map(|figure| &figure.span)
            .min_by_key(|span| span.start)
            .map(|span| self.prose.words(span).into())
    }

    /// The amounts that the text states and that have a source, in its order.
    fn stated(&self) -> Vec<f64> {
        let mut stated = self.stated.clone();
        stated.sort_by_key(|(start, _)| *start);
        stated.into_iter().map(|(_, amount)| amount).take(OPERANDS).collect()
    }

    /// Whether it is a sum, difference, product, share or mean of amounts that belong together. The more ways there
    /// are to come to it, the nearer it must be, or any wrong amount would be one of them.
    fn is_worked_out(&self, said: f64, span: &Range<usize>) -> bool {
        const ROWS_SHOWN: usize = 5;
        let has_cents = self.prose.has_cents(span);
        let unit = if said.fract() == 0.0 && !has_cents { 1.0 } else { CENT };
        let is_rounded = |number: f64| (number.abs() - said).abs() < unit;
        // A result that is not round is often told roughly.
        let is_close = |number: f64| {
            is_rounded(number) || !has_cents && rounds_to(number, said) && (number - said).abs() < said / 100.0
        };
        // From numbers that the text leaves out, a small amount must follow to the cent, unless it is called rough.
        let may_round = said >= 1000.0 || Cue::Rough.is_around(&self.prose.text, span);
        let is_exact = |number: f64| is_to_the_cent(number.abs(), said) || may_round && is_rounded(number);
        let is_about = |number: f64| is_exact(number) || may_round && is_close(number);

        let tops = || self.columns.iter().map(|column| &column[..column.len().min(ROWS_SHOWN)]);
        let known: Vec<f64> = self.spoken.iter().chain(tops().flatten().take(OPERANDS)).copied().collect();
        let (stated, at_hand) = (&self.stated()[..], &self.spoken[..self.spoken.len().min(12)]);
        let [factors, rates] = [&self.factors, &self.rates].map(|all| &all[..all.len().min(OPERANDS)]);
        let are_alike = |a: f64, b: f64| a.min(b) * 1e5 > a.max(b) && a.min(b) >= 10.0;
        let adds = |a: f64, b: f64| are_alike(a, b) && (is_exact(a + b) || is_exact(a - b));
        let scales = |a: f64, by: f64| is_close(a * by) || is_close(a / by);
        let shares = |a: f64, rate: f64| {
            let share = a * rate / 100.0;
            [share, a + share, a - share, share / 12.0].into_iter().any(is_close)
        };
        let averages = Cue::Mean.is_in(&self.prose.own);
        let totals = |column: &[f64]| {
            let sum: f64 = column.iter().sum();
            is_close(sum) || averages && is_close(sum / column.len() as f64)
        };
        sums(stated).any(is_rounded)
            || !stated.is_empty() && totals(stated)
            || pairs(stated, stated, |a, b| {
                are_alike(a, b) && [a + b, a - b].into_iter().any(is_rounded) || scales(a, b)
            })
            || pairs(stated, &known, |a, b| adds(a, b) || is_exact(a * b))
            || pairs(at_hand, &known, |a, b| adds(a, b) || a.min(b) > 1.0 && is_exact(a * b))
            || pairs(stated, factors, scales)
            || pairs(at_hand, factors, |a, by| is_about(a * by) || is_about(a / by))
            || pairs(stated, rates, shares)
            || pairs(at_hand, rates, shares)
            || stated.iter().any(|a| (2..=31).map(f64::from).any(|times| is_exact(a * times) || is_exact(a / times)))
            || tops().any(|top| sums(top).any(is_exact) || totals(top) || pairs(top, top, adds))
            || pairs(&known, factors, |a, by| by > 1.0 && is_near(a * by, said))
            || self.columns.iter().any(|column| totals(column))
            || self.is_difference(said, span, stated)
    }

    /// Whether it is what swapping things costs. Either the text lists each old price with its new one, or two prices
    /// of one column give it, of which the text states one unless it calls the amount a difference.
    fn is_difference(&self, said: f64, span: &Range<usize>, stated: &[f64]) -> bool {
        let net = |prices: &[f64]| prices.chunks(2).map(|pair| pair[1] - pair[0]).sum::<f64>().abs();
        let is_listed = (1..=6).any(|swaps| stated.windows(2 * swaps).any(|prices| is_to_the_cent(net(prices), said)));
        let is_called_so = self.prose.has(Cue::Gap, &self.prose.sentence(span));
        let is_in = |column: &Vec<f64>| {
            let is_stated = |price: &f64| stated.contains(price);
            let prices = column.iter().copied();
            let unstated: Vec<f64> = prices.clone().filter(|price| price.fract() != 0.0).take(OPERANDS).collect();
            let own: Vec<f64> = prices.filter(is_stated).take(OPERANDS).collect();
            // It may come on top of another amount that the text states.
            let rests = || [&0.0].into_iter().chain(stated.iter().take(6));
            pairs(&own, column, |a, b| rests().any(|rest| is_near(net(&[a, b]) + rest, said)))
                || is_called_so && pairs(&unstated, &unstated, |a, b| is_near(net(&[a, b]), said))
        };
        // Among so many pairs, only cents tell a true amount from a lucky one.
        is_listed || said.fract() != 0.0 && self.columns.iter().any(is_in)
    }
}

/// The total of some amounts, and then those of each choice among the first few.
pub fn sums(amounts: &[f64]) -> impl Iterator<Item = f64> {
    let few = &amounts[..amounts.len().min(8)];
    let sum = |chosen: u32| few.iter().enumerate().filter(|(at, _)| chosen >> at & 1 == 1).map(|(_, one)| one).sum();
    amounts.iter().copied().reduce(|sum, one| sum + one).into_iter().chain((1..1 << few.len()).map(sum))
}

pub fn is_to_the_cent(number: f64, said: f64) -> bool {
    (number - said).abs() < 0.0051
}

fn pairs(one: &[f64], other: &[f64], test: impl Fn(f64, f64) -> bool) -> bool {
    one.iter().any(|a| other.iter().any(|b| test(*a, *b)))
}

/// Whether an amount may be told as `said`, by dropping or rounding its last digits.
fn rounds_to(amount: f64, said: f64) -> bool {
    let gap = (amount - said).abs();
    if gap < 1e-6 || gap > amount * 0.06 {
        return gap < 1e-6;
    }
    let mut places = (-2..12).rev().map(|power| 10f64.powi(power));
    places
        .find(|place| said >= *place && is_near(said / place, (said / place).round()))
        .is_some_and(|place| gap < place)
}

#[cfg(test)]
mod tests {
    use super::super::prose::read;

    fn invented(text: &str) -> Option<String> {
        let prose = read(text);
        let mut trace = prose.trace(&["ticket".into()], false);
        trace.text("Ticket 971 is for two nights. ST-34585 holds 4,880,000 won, at 3.5%.");
        trace.column([89, 144, 416].into_iter().map(crate::base::value::Value::Int));
        trace.column((0..80).map(|row| crate::base::value::Value::Float(2000.0 + f64::from(row) * 10.07)));
        trace.invented()
    }

    #[test]
    fn what_was_shown_or_is_worked_out_from_it_is_not_invented() {
        for text in [
            "Ticket #971, st‑34585, on 2026-03-12 from 09:00-10:00.",
            "About 4.9 million won, or 488만 원, or ₩4.88M.",
            "$89 a night, so $178 for both. The next is $55 more, and all three come to $649.",
            "Swapping $144 for $416 and $89 for $144 costs $327.",
            "It is $2,795.53, which is $40.28 more than yours.",
            "One costs $89, and both would be $129.28, as the other is $2,795.53.",
            "That is $921 in all: $416, $416 and $89.",
            "The other would be $70.49 more than yours.",
            "You would pay an extra $70.49.",
            "At $2,010.07 it is about $10 more.",
            "Three nights at $2,010.07 are $6,030.",
            "3.5% of 4,880,000 won is 170,800 won.",
            "All are under $500. Shall I look near $320?",
            "Which one is it? An id looks like ST-12345.",
            "It is 1,024 miles away.",
            "It is $2,010, or $144.00, and none is less than $60.",
        ] {
            assert_eq!(invented(text), None, "{text}");
        }
    }

    #[test]
    fn any_other_id_or_amount_is() {
        for (text, figure) in [
            ("It is ST-34586.", "ST-34586"),
            ("See ticket 4826.", "4826"),
            ("It costs $89, plus a fee of $37.25.", "37.25"),
            ("잔액은 삼백칠십만 원입니다.", "삼백칠십만"),
            ("The lamp is $70.49. It costs more than yours.", "70.49"),
            ("The difference is $1,594.07.", "1,594.07"),
            ("The difference is $70.50.", "70.50"),
            ("It is $2,010.07, and the fee is $91.", "91"),
            ("It is $2,010.00.", "2,010.00"),
            ("That is more than the $57.44 you paid.", "57.44"),
            ("There are 7,310 in stock.", "7,310"),
        ] {
            assert_eq!(invented(text).as_deref(), Some(figure), "{text}");
        }
    }
}
