//! Draws one argument. A search's comes from a witness row, so that the result is not empty.

use chrono::{NaiveDate, TimeDelta};

use super::acts::{How, Stated};
use super::calendar::{DAY_PHRASES, PERIODS, Period};
use super::state::assign;
use super::turn_context::TurnContext;
use crate::base::random::{Draw, Random};
use crate::base::value::{Value, time};
use crate::engine::pack::{
    ColumnId, Comparison, Kind, KindId, Parameter, ParameterId, RangeForm, Required, ToolId, Type,
};
use crate::engine::world::{Arguments, Row, argument};

/// How often a date that follows another is given as a count of days ("for three nights").
const SPAN_SHARE: f64 = 0.5;

fn wrapped(parameter: &Parameter, value: Value) -> Value {
    if parameter.list && !matches!(value, Value::List(_)) { Value::List([value].into()) } else { value }
}

impl TurnContext<'_> {
    /// The first and last date that a parameter may be.
    pub fn window(&self, tool: ToolId, parameter: ParameterId, arguments: &Arguments) -> Option<[NaiveDate; 2]> {
        let parameter = self.parameter(tool, parameter);
        let base = match parameter.after {
            Some(after) => argument(arguments, after)?.items().last()?.as_date()?,
            None => self.today(),
        };
        Some([time::add_days(base, parameter.days[0])?, time::add_days(base, parameter.days[1])?])
    }

    /// A date in a window, drawn so that every kind of date phrase gets its share.
    pub fn date(&self, random: &mut Random, window: [NaiveDate; 2]) -> Option<NaiveDate> {
        let today = self.today();
        let [first, last] = window.map(|date| (date - today).num_days());
        let reaches = DAY_PHRASES.iter().zip(&self.recipe.day_weights).filter_map(|(phrase, weight)| {
            let (from, to, step) = phrase.0.reach(today)?;
            let steps = (-(-from.max(first)).div_euclid(step), to.min(last).div_euclid(step));
            (steps.0 <= steps.1).then_some(((steps, step), *weight))
        });
        let ((from, to), step) = random.weighted(reaches).unwrap_or(((first, last), 1));
        time::add_days(today, random.between(from, to) * step).filter(|_| first <= last)
    }

    /// A period within the parameter's window, of which `holds` is true.
    fn period(
        &self,
        random: &mut Random,
        tool: ToolId,
        start: ParameterId,
        holds: impl Fn([NaiveDate; 2]) -> bool,
    ) -> Option<Stated> {
        let today = self.today();
        let [first, last] = self.window(tool, start, &Vec::new())?;
        let from = first
            + TimeDelta::days(
                random.between(0, (last - first).num_days()).max(random.between(0, (last - first).num_days())),
            );
        let explicit = [from, last.min(from + TimeDelta::days(random.between(4, 45)))];
        let periods = PERIODS.iter().zip(&self.recipe.period_weights).filter_map(|((period, ..), weight)| {
            let days = if *period == Period::Explicit { explicit } else { period.days(today) };
            let long_enough = days[0] < days[1] || *period == Period::Yesterday;
            let fair = period.is_clear(today) && long_enough && first <= days[0] && days[1] <= last;
            (fair && holds(days)).then_some(((*period, days), *weight))
        });
        let (period, [from, to]) = random.weighted(periods)?;
        Some(Stated::new(start, Value::Date(from), How::Period(period, Value::Date(to))))
    }

    /// An argument that some of `rows` meet; for a parameter that tests no column, any that a user might give.
    pub fn constrain(
        &self,
        random: &mut Random,
        tool: ToolId,
        at: ParameterId,
        arguments: &Arguments,
        rows: &[Row],
    ) -> Option<Stated> {
        let parameter = self.parameter(tool, at);
        if self.pack.tools[tool].period.is_some_and(|[start, _]| start == at) {
            let column = parameter.comparison.column();
            let dates: Vec<NaiveDate> = rows.iter().filter_map(|row| self.world.cell(row, column?).as_date()).collect();
            return self.period(random, tool, at, |[from, to]| {
                column.is_none() || dates.iter().any(|date| (from..=to).contains(date))
            });
        }
        let mut value = self.one_value(random, tool, at, arguments, rows)?;
        if let Some([fewest, most]) = parameter.items {
            for _ in 1..random.between(fewest as i64, most as i64) {
                value = (0..12).find_map(|_| self.with_alternative(random, tool, at, arguments, rows, &value))?;
            }
        } else if parameter.list
            && !parameter.is_range()
            && parameter.choices.is_empty()
            && random.chance(parameter.several)
        {
            value = self.with_alternative(random, tool, at, arguments, rows, &value).unwrap_or(value);
        }
        let ends = |column: ColumnId| self.pack.ends(self.pack.tools[tool].entity, column);
        let excludes_nothing = match parameter.comparison {
            Comparison::AtLeast(column) => ends(column).is_some_and(|[least, _]| value <= least),
            Comparison::AtMost(column) => ends(column).is_some_and(|[_, most]| value >= most),
            _ => false,
        };
        if !self.allows(parameter.kind, &value)
            || excludes_nothing && !parameter.is_required()
            || parameter.default.as_ref() == Some(&value) && *parameter.need() != Required::Yes
        {
            return None;
        }
        let span = parameter.after.filter(|_| parameter.is_required() && random.chance(SPAN_SHARE)).and_then(|after| {
            let ([from], [to]) = (argument(arguments, after)?.items(), value.items()) else { return None };
            Some((to.as_date()? - from.as_date()?).num_days()).filter(|days| *days > 0)
        });
        let strict = self.bound_columns(parameter, arguments).is_some_and(|columns| {
            rows.iter().all(|row| columns.iter().all(|column| !value.items().contains(&self.world.cell(row, *column))))
        });
        Some(Stated { strict, ..Stated::new(at, value, span.map_or(How::Plain, How::Span)) })
    }

    /// A list with one more item.
    pub fn with_alternative(
        &self,
        random: &mut Random,
        tool: ToolId,
        at: ParameterId,
        arguments: &Arguments,
        rows: &[Row],
        list: &Value,
    ) -> Option<Value> {
        let other = match list.items().last()?.as_date() {
            Some(date) => Value::Date(date.succ_opt()?),
            None => self.one_value(random, tool, at, arguments, rows)?.items().first()?.clone(),
        };
        // A list of every value tests nothing, so the gold would leave it out.
        let parameter = self.parameter(tool, at);
        let kind = &self.pack.kinds[parameter.kind];
        if self.searches(tool) && kind.listed && parameter.items.is_none() && list.items().len() + 1 >= kind.pool.len()
        {
            return None;
        }
        // Two objects in one list have no name in common.
        let is_namesake = |item: &Value| match &other {
            Value::Object(fields) if self.pack.style.keeps_values_distinct => {
                fields.iter().any(|(name, value)| value.as_str().is_some() && item.field(name) == Some(value))
            }
            _ => *item == other,
        };
        let fresh = !list.items().iter().any(is_namesake) && self.allows(self.parameter(tool, at).kind, &other);
        fresh.then(|| list.items().iter().cloned().chain([other]).collect())
    }

    /// The columns that a limit is set on.
    fn bound_columns(&self, parameter: &Parameter, arguments: &Arguments) -> Option<Vec<ColumnId>> {
        match &parameter.comparison {
            Comparison::AtMost(column) | Comparison::AtLeast(column) | Comparison::Between(column) => {
                Some(vec![*column])
            }
            Comparison::AtMostBy { by, columns } => {
                let chosen = |name: &Value| argument(arguments, *by).is_none_or(|by| by.items().contains(name));
                Some(columns.iter().filter(|(name, _)| chosen(name)).map(|(_, column)| *column).collect())
            }
            _ => None,
        }
    }

    fn one_value(
        &self,
        random: &mut Random,
        tool: ToolId,
        at: ParameterId,
        arguments: &Arguments,
        rows: &[Row],
    ) -> Option<Value> {
        let parameter = self.parameter(tool, at);
        let kind = &self.pack.kinds[parameter.kind];
        if parameter.comparison == Comparison::None {
            return self.free_value(random, tool, at, arguments);
        }
        let witness = random.pick(rows)?;
        if !parameter.choices.is_empty() && (parameter.forms.is_empty() || random.chance(0.5)) {
            let met = |choice: &&Value| self.world.meets(witness, &self.test(tool, at, choice, arguments));
            return random.choose(parameter.choices.iter().filter(met)).cloned();
        }
        let cell = |column: ColumnId| Some(self.world.cell(witness, column)).filter(|cell| !cell.is_null());
        let value = match &parameter.comparison {
            Comparison::Equal(column) => self.said_of(random, tool, at, arguments, &cell(*column)?)?,
            Comparison::AtMost(_) | Comparison::AtMostBy { .. } => rounded(
                random,
                kind,
                &self.bound_columns(parameter, arguments)?.into_iter().filter_map(cell).min()?,
                1,
            )?,
            Comparison::AtLeast(column) => rounded(random, kind, &cell(*column)?, -1)?,
            Comparison::Between(column) => self.range(random, tool, parameter, *column, &cell(*column)?)?,
            Comparison::Contains(column) => {
                let cell = cell(*column)?;
                let text = random.pick(cell.items())?.as_str()?;
                let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 4);
                let is_in_text = |term: &&str| text.to_lowercase().contains(&term.to_lowercase());
                let terms = kind.pool.iter().filter_map(Value::as_str).filter(|term| kind.free && is_in_text(term));
                let term = random.choose(terms).or_else(|| random.choose(words)).unwrap_or(text);
                kind.convert(&term.into(), &self.pack.kinds).ok()?
            }
            Comparison::Within(from, to) => {
                let [first, last] = self.window(tool, at, arguments)?;
                let window = [first.max(cell(*from)?.as_date()?), last.min(cell(*to)?.as_date()?)];
                Value::Date(self.date(random, window)?)
            }
            Comparison::Any(columns) => random
                .choose(columns.iter().filter(|(_, column)| self.world.cell(witness, *column).is_true()))?
                .0
                .clone(),
            Comparison::None => return None,
        };
        Some(wrapped(parameter, value))
    }

    /// A row's cell as an argument, if a user of this split could say it today.
    pub fn said_of(
        &self,
        random: &mut Random,
        tool: ToolId,
        at: ParameterId,
        arguments: &Arguments,
        cell: &Value,
    ) -> Option<Value> {
        let parameter = self.parameter(tool, at);
        let value = random.pick(cell.items()).filter(|value| !value.is_null() && self.allows(parameter.kind, value))?;
        if let Value::Date(date) = value {
            self.window(tool, at, arguments).filter(|[first, last]| (first..=last).contains(&date))?;
        }
        Some(wrapped(parameter, value.clone()))
    }

    fn range(
        &self,
        random: &mut Random,
        tool: ToolId,
        parameter: &Parameter,
        column: ColumnId,
        cell: &Value,
    ) -> Option<Value> {
        let kind = &self.pack.kinds[parameter.kind];
        let ends = self.pack.ends(self.pack.tools[tool].entity, column);
        let pair = match (random.pick(&parameter.forms)?, ends) {
            (RangeForm::AtLeast, Some([_, most])) => [rounded(random, kind, cell, -1)?, most],
            (RangeForm::AtMost, Some([least, _])) => [least, rounded(random, kind, cell, 1)?],
            (RangeForm::Exactly, _) => return Some([cell.clone(), cell.clone()].into_iter().collect()),
            _ => [rounded(random, kind, cell, -1)?, rounded(random, kind, cell, 1)?],
        };
        (pair[0] < pair[1]).then(|| pair.into_iter().collect())
    }

    /// An argument that no row constrains.
    pub fn free_value(
        &self,
        random: &mut Random,
        tool: ToolId,
        at: ParameterId,
        arguments: &Arguments,
    ) -> Option<Value> {
        let parameter = self.parameter(tool, at);
        let kind = &self.pack.kinds[parameter.kind];
        let value = match &parameter.draw {
            Some(draw) => match self.world.evaluate_on(draw, &self.world.locals(tool, arguments), random.bits()) {
                Value::Float(number) if kind.is_numeric() => kind.number(number),
                value => value,
            },
            None if !parameter.choices.is_empty() => random.pick(&parameter.choices)?.clone(),
            None if kind.ty == Type::Date => Value::Date(self.date(random, self.window(tool, at, arguments)?)?),
            None if kind.ty == Type::Datetime => {
                let (date, half_hours) =
                    (self.date(random, self.window(tool, at, arguments)?)?, random.between(16, 36) as u32);
                Value::Moment(date.and_hms_opt(half_hours / 2, half_hours % 2 * 30, 0)?)
            }
            None => self.any_value(random, parameter.kind)?,
        };
        // Nobody sends money from an account to itself.
        let repeats = |(other, given): &(ParameterId, Value)| {
            let is_alike = self.parameter(tool, *other).kind == parameter.kind || self.pack.style.keeps_values_distinct;
            *other != at && is_alike && *given == value
        };
        if value.is_null() || kind.ty == Type::Text && arguments.iter().any(repeats) {
            return None;
        }
        parameter.convert(&wrapped(parameter, value), &self.pack.kinds).ok()
    }

    /// Any value of a kind that this split may use. Free text is in the dialogue's language.
    pub fn any_value(&self, random: &mut Random, kind: KindId) -> Option<Value> {
        self.recipe.any_value(self.world, random, kind, self.dialogue.split)
    }

    /// The arguments with one more.
    pub fn with(&self, tool: ToolId, arguments: &Arguments, stated: &Stated) -> Arguments {
        let mut arguments = arguments.clone();
        assign(&mut arguments, &self.pack.tools[tool], stated);
        arguments
    }
}

/// A round value that people say, at or just above (`direction` 1) or below (-1) a cell.
pub fn rounded(random: &mut Random, kind: &Kind, cell: &Value, direction: i64) -> Option<Value> {
    let round = |steps: f64| if direction > 0 { (steps - 1e-9).ceil() } else { (steps + 1e-9).floor() };
    match cell {
        Value::Date(date) => time::add_days(*date, direction * random.between(0, 9)).map(Value::Date),
        Value::Moment(moment) => {
            Some(Value::Moment(time::add_days(moment.date(), direction.max(0))?.and_time(Default::default())))
        }
        Value::Time(seconds) => {
            let step = if random.chance(0.75) { 3600.0 } else { 1800.0 };
            let seconds = round(f64::from(*seconds) / step) * step + (direction * random.between(0, 1) * 3600) as f64;
            (5.0 * 3600.0..=23.0 * 3600.0).contains(&seconds).then_some(Value::Time(seconds as u32))
        }
        _ => {
            let number = cell.as_f64()?;
            // The larger a number, the fewer of its digits people say.
            let mut step = kind.step;
            while number.abs() / step > 40.0 && kind.ty != Type::Minutes || number.abs() / step > 400.0 {
                step = [100.0, 50.0, 10.0, 5.0, 2.0]
                    .iter()
                    .rev()
                    .map(|factor| kind.step * factor)
                    .find(|coarser| *coarser > step && is_round(*coarser))
                    .unwrap_or(step * 10.0);
            }
            let said = round(number / step) * step;
            let [least, most] =
                kind.range.map_or([f64::MIN, f64::MAX], |range| kind.steps(range).map(|end| end * kind.step));
            let said = if direction > 0 { said.max(least) } else { said.min(most) };
            // A negative cell of a kind that has none, such as -1 for no layover, is no witness.
            ((least - 1e-9..=most + 1e-9).contains(&said) && (number >= 0.0 || least < 0.0)).then(|| kind.number(said))
        }
    }
}

/// Whether a number is 1 or 5 times a power of ten.
fn is_round(mut number: f64) -> bool {
    while number < 1.0 {
        number *= 10.0;
    }
    while number >= 10.0 {
        number /= 10.0;
    }
    [1.0, 5.0].iter().any(|digit| (number - digit).abs() < 1e-6)
}
