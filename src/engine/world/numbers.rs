//! The parts of a pack's expressions that give only numbers. Most of drawing a cell is these, so they pass numbers to
//! each other and make no values. Trigonometry is `libm`'s, so every platform draws alike.

use ruff_python_ast::Operator;

use super::evaluate::{Bound, Frame};
use crate::base::random::{Draw, mix};
use crate::base::value::Value;
use crate::engine::pack::expression::{Expression, Function};

const EARTH_RADIUS_MILES: f64 = 3958.8;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(number) => Some(Self::Int(number)),
            Value::Float(number) => Some(Self::Float(number)),
            _ => None,
        }
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    /// Rounded as a float, which a very large integer notices.
    pub fn whole(self) -> i64 {
        (if let Self::Float(number) = self { number.round() } else { self.real() }) as i64
    }

    #[inline]
    pub fn combine(self, operator: Operator, other: Self) -> Option<Self> {
        use Operator::{Add, Div, FloorDiv, Mod, Mult, Sub};
        match (operator, self, other) {
            (Add, Self::Int(a), Self::Int(b)) => a.checked_add(b).map(Self::Int),
            (Sub, Self::Int(a), Self::Int(b)) => a.checked_sub(b).map(Self::Int),
            (Mult, Self::Int(a), Self::Int(b)) => a.checked_mul(b).map(Self::Int),
            (FloorDiv, Self::Int(a), Self::Int(b @ 1..)) => Some(Self::Int(a.div_euclid(b))),
            (Mod, Self::Int(a), Self::Int(b @ 1..)) => Some(Self::Int(a.rem_euclid(b))),
            _ => {
                let (a, b) = (self.real(), other.real());
                let number = match operator {
                    Add => a + b,
                    Sub => a - b,
                    Mult => a * b,
                    Div => a / b,
                    FloorDiv => (a / b).floor(),
                    Mod => a - (a / b).floor() * b,
                    _ => libm::pow(a, b),
                };
                number.is_finite().then_some(Self::Float(number))
            }
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(number) => Self::Int(number),
            Number::Float(number) => Self::Float(number),
        }
    }
}

/// Whether it takes numbers, and gives one.
pub(super) fn is_numeric(function: Function) -> bool {
    use Function::{Abs, Between, Floor, Hours, Miles, Round, RoundTo, Serial, Sqrt, Uniform};
    matches!(function, Between | Uniform | Serial | Round | RoundTo | Floor | Abs | Sqrt | Miles | Hours)
}

impl Frame<'_> {
    /// An expression's value, if that is a number.
    #[inline(always)]
    pub(super) fn number(&self, expression: &Expression, bound: Bound) -> Option<Number> {
        match expression {
            Expression::Constant(value) => Number::of(value),
            Expression::Local(index) => self.local_number(*index),
            _ => self.work_out(expression, bound),
        }
    }

    #[inline(never)]
    fn local_number(&self, index: usize) -> Option<Number> {
        Number::of(&self.local(index))
    }

    fn work_out(&self, expression: &Expression, bound: Bound) -> Option<Number> {
        match expression {
            // Only a difference, as of two dates, is a number where its sides are not.
            Expression::Arithmetic(operator, sides) if *operator != Operator::Sub => {
                let (left, right) = (self.number(&sides[0], bound), self.number(&sides[1], bound));
                left?.combine(*operator, right?)
            }
            Expression::Call(function, arguments) if is_numeric(*function) => self.apply(*function, arguments, bound),
            Expression::If(parts) => self.number(&parts[if self.is_true(&parts[0], bound) { 1 } else { 2 }], bound),
            Expression::Cell(rows, row, column) => Number::of(&self.cell(*rows, row, *column, bound)),
            _ => Number::of(&self.node(expression, bound)),
        }
    }

    #[inline(never)]
    fn apply(&self, function: Function, arguments: &[Expression], bound: Bound) -> Option<Number> {
        use Number::{Float, Int};
        let mut given = [None; 4];
        for (number, argument) in given.iter_mut().zip(arguments) {
            *number = self.number(argument, bound);
        }
        let (real, whole) = (|at: usize| given[at].map(Number::real), |at: usize| given[at].map(Number::whole));
        Some(match (function, given[0]?, given[1]) {
            (Function::Between, ..) => Int(self.dice.borrow_mut().between(whole(0)?, whole(1)?)),
            (Function::Uniform, ..) => Float(real(0)? + self.dice.borrow_mut().unit() * (real(1)? - real(0)?)),
            (Function::Serial, ..) => {
                let len = whole(1)?.checked_sub(whole(0)?).filter(|span| (0..1 << 60).contains(span))? + 1;
                let number = if arguments.len() == 3 { whole(2)?.unsigned_abs() } else { self.row.into() };
                Int(whole(0)? + shuffled(number, len as u64, self.deck) as i64)
            }
            (Function::Round, number, None) => Int(number.whole()),
            (Function::Round, number, Some(digits)) => {
                let scale = 10i64.checked_pow(u32::try_from(digits.whole()).ok()?)? as f64;
                Float((number.real() * scale).round() / scale)
            }
            (Function::RoundTo, number, Some(step)) => match (step, (number.real() / step.real()).round()) {
                (Int(step), steps) => Int((steps as i64).checked_mul(step)?),
                (Float(step), steps) => Float((steps * step * 1e6).round() / 1e6),
            },
            (Function::Floor, number, _) => Int(number.real().floor() as i64),
            (Function::Abs, Int(number), _) => Int(number.checked_abs()?),
            (Function::Abs, Float(number), _) => Float(number.abs()),
            (Function::Sqrt, number, _) if number.real() >= 0.0 => Float(number.real().sqrt()),
            (Function::Miles, ..) => Float(miles([real(0)?, real(1)?], [real(2)?, real(3)?])),
            (Function::Hours, days, _) => Float((days.real() * 24.0 * 1e6).round() / 1e6),
            _ => return None,
        })
    }
}

/// The row's place in a shuffle of `0..len` that the whole column shares: a Feistel network, walked until in range.
pub(super) fn dealt(len: u64, frame: &Frame) -> u64 {
    shuffled(frame.row.into(), len, frame.deck)
}

fn shuffled(number: u64, len: u64, deck: u64) -> u64 {
    let half = len.next_power_of_two().trailing_zeros().div_ceil(2).max(1);
    let mask = (1 << half) - 1;
    let mut place = number % len;
    loop {
        let (mut left, mut right) = (place >> half, place & mask);
        for round in 0..4 {
            (left, right) = (right, left ^ (mix(deck ^ len, right << 2 | round) & mask));
        }
        place = left << half | right;
        if place < len {
            return place;
        }
    }
}

/// The haversine distance between two latitude and longitude pairs.
pub(super) fn miles(from: [f64; 2], to: [f64; 2]) -> f64 {
    let haversine = |degrees: f64| {
        let sine = libm::sin(degrees.to_radians() / 2.0);
        sine * sine
    };
    let cosines = libm::cos(from[0].to_radians()) * libm::cos(to[0].to_radians());
    let chord = haversine(to[0] - from[0]) + cosines * haversine(to[1] - from[1]);
    2.0 * EARTH_RADIUS_MILES * libm::asin(chord.min(1.0).sqrt())
}
