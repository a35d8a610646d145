//! Arithmetic that arrives as text, worked out as Python would.

use ruff_python_ast::{Expr, Number, Operator, Stmt, UnaryOp};

use crate::base::value::python;

/// Nothing for a text that holds more than numbers, operators and brackets, or that has no finite value.
pub fn calculate(text: &str, digits: Option<usize>) -> Option<f64> {
    if !text.chars().all(|letter| letter.is_ascii_digit() || "+-*/(). ".contains(letter)) {
        return None;
    }
    let statements = python::parse(text.trim()).ok()?;
    let [Stmt::Expr(statement)] = statements.as_slice() else { return None };
    let number = value(&statement.value)?;
    // Printing rounds the exact value, and a tie to the even digit. Scaling first would do neither.
    let rounded: f64 = digits.map_or(Some(number), |digits| format!("{number:.*}", digits.min(17)).parse().ok())?;
    Some(rounded + 0.0)
}

fn value(expr: &Expr) -> Option<f64> {
    let number = match expr {
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(whole) => whole.to_string().parse().ok()?,
            Number::Float(number) => *number,
            Number::Complex { .. } => return None,
        },
        Expr::UnaryOp(unary) if unary.op == UnaryOp::USub => -value(&unary.operand)?,
        Expr::UnaryOp(unary) if unary.op == UnaryOp::UAdd => value(&unary.operand)?,
        Expr::BinOp(binary) => {
            let (a, b) = (value(&binary.left)?, value(&binary.right)?);
            match binary.op {
                Operator::Add => a + b,
                Operator::Sub => a - b,
                Operator::Mult => a * b,
                Operator::Div => a / b,
                Operator::FloorDiv => {
                    let rest = a % b;
                    ((a - rest) / b).round() - f64::from(u8::from(rest != 0.0 && (rest < 0.0) != (b < 0.0)))
                }
                Operator::Pow => libm::pow(a, b),
                _ => return None,
            }
        }
        _ => return None,
    };
    number.is_finite().then_some(number)
}
