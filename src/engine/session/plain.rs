//! Reads the commonest code straight into a plan: calls whose arguments are literals, names or cells. A syntax tree
//! costs more to build than such a plan does to run. Any other code, valid or not, is left to the Python parser.

use super::{Plan, Statement, Term};
use crate::base::value::python::CODE_LIMIT;
use crate::base::value::{Text, Value};

/// How deep a literal may nest here.
const DEPTH_LIMIT: usize = 8;

/// Lines of `f(…)` or `name = f(…)`. The plan may use names that nothing defines: see [`Plan::suits`].
pub fn plan(code: &str) -> Option<Plan> {
    let (mut reader, mut statements) = (Reader::new(code)?, Vec::new());
    while !reader.rest.is_empty() {
        if let Some(first) = reader.name() {
            let (target, name) = if reader.eat(b'=') { (Some(first), reader.name()?) } else { (None, first) };
            statements.push(Statement::Do { target: target.map(Text::from), term: reader.call(name.into())? });
        }
        reader.end_line()?;
    }
    Some(Plan(statements))
}

/// `[f(…), g.h(…)]`
pub fn call_list(code: &str) -> Option<Vec<Term>> {
    let (mut reader, mut calls) = (Reader::new(code)?, Vec::new());
    reader.each([b'[', b']'], |reader| {
        let mut name = Text::from(reader.name()?);
        while reader.eat(b'.') {
            name.extend([".", reader.name()?]);
        }
        reader.call(name).map(|call| calls.push(call))
    })?;
    reader.rest.is_empty().then_some(calls)
}

#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "False" | "None" | "True" | "and" | "as" | "assert" | "async" | "await" | "break" | "class" | "continue" | "def"
            | "del" | "elif" | "else" | "except" | "finally" | "for" | "from" | "global" | "if" | "import" | "in" | "is"
            | "lambda" | "nonlocal" | "not" | "or" | "pass" | "raise" | "return" | "try" | "while" | "with" | "yield"
    )
}

/// Each token is taken with the space after it.
#[derive(Clone, Copy)]
struct Reader<'c> {
    rest: &'c str,
    /// How many brackets are open. Within one, the end of a line is space.
    depth: usize,
}

impl<'c> Reader<'c> {
    fn new(code: &'c str) -> Option<Self> {
        (code.len() <= CODE_LIMIT).then_some(Self { rest: code, depth: 0 })
    }

    /// The length of the run of such bytes that starts so far ahead.
    fn run(&self, from: usize, is_in: impl Fn(u8) -> bool) -> usize {
        self.rest.as_bytes()[from..].iter().take_while(|byte| is_in(**byte)).count()
    }

    fn take(&mut self, length: usize) -> &'c str {
        let space = self.run(length, |byte| byte == b' ' || byte == b'\n' && self.depth > 0);
        let token = &self.rest[..length];
        self.rest = &self.rest[length + space..];
        token
    }

    fn next(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    fn eat(&mut self, sign: u8) -> bool {
        (self.next() == Some(sign)).then(|| self.take(1)).is_some()
    }

    fn expect(&mut self, sign: u8) -> Option<()> {
        self.eat(sign).then_some(())
    }

    fn end_line(&mut self) -> Option<()> {
        let comment = if self.next() == Some(b'#') { self.run(0, |byte| byte >= b' ') } else { 0 };
        self.rest = match &self.rest[comment..] {
            "" => "",
            rest => rest.strip_prefix('\n')?,
        };
        Some(())
    }

    fn word(&self) -> &'c str {
        &self.rest[..self.run(0, |byte| byte.is_ascii_alphanumeric() || byte == b'_')]
    }

    /// Takes nothing unless there is one.
    fn name(&mut self) -> Option<&'c str> {
        let word = self.word();
        (!word.bytes().next()?.is_ascii_digit() && !is_keyword(word)).then(|| self.take(word.len()))
    }

    /// Items between brackets, parted by commas.
    fn each(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        self.expect(open).filter(|()| self.depth <= DEPTH_LIMIT)?;
        while self.next() != Some(close) {
            item(self)?;
            if !self.eat(b',') {
                break;
            }
        }
        self.depth -= 1;
        self.expect(close)
    }

    fn call(&mut self, name: Text) -> Option<Term> {
        let (mut positional, mut named) = (Vec::new(), Vec::<(Text, Term)>::new());
        self.each([b'(', b')'], |reader| {
            let mut ahead = *reader;
            match ahead.name().filter(|_| ahead.eat(b'=')) {
                Some(keyword) if named.iter().all(|(earlier, _)| earlier != keyword) => {
                    *reader = ahead;
                    named.push((keyword.into(), reader.argument()?));
                }
                None if named.is_empty() => positional.push(reader.argument()?),
                _ => return None,
            }
            Some(())
        })?;
        Some(Term::Call { name, positional, named })
    }

    fn argument(&mut self) -> Option<Term> {
        let Some(name) = self.name() else { return self.literal().map(Term::Literal) };
        let variable = Term::Variable(name.into());
        if !self.eat(b'.') {
            return Some(variable);
        }
        self.name().filter(|attribute| *attribute == "search_results")?;
        match (self.index()?, self.index()?) {
            (Value::Int(row), Value::Text(column)) => Some(Term::Cell { result: Box::new(variable), row, column }),
            _ => None,
        }
    }

    /// One that Python prints back as it stands here, but for its quotes.
    fn index(&mut self) -> Option<Value> {
        self.expect(b'[')?;
        let index = self.literal().filter(|index| match index {
            Value::Text(text) => text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            other => other.as_i64().is_some_and(|row| row >= 0),
        });
        self.expect(b']').and(index)
    }

    fn literal(&mut self) -> Option<Value> {
        match self.next()? {
            quote @ (b'"' | b'\'') => {
                let end = 1 + self.run(1, |byte| byte != quote && byte != b'\\' && byte >= b' ');
                (self.rest.as_bytes().get(end) == Some(&quote)).then(|| self.take(end + 1)[1..end].into())
            }
            b'[' => {
                let mut items = Vec::new();
                self.each([b'[', b']'], |reader| reader.literal().map(|item| items.push(item)))?;
                Some(Value::List(items.into()))
            }
            b'{' => {
                let mut fields: Vec<(Text, Value)> = Vec::new();
                self.each([b'{', b'}'], |reader| {
                    let Value::Text(name) = reader.literal()? else { return None };
                    reader.expect(b':').filter(|()| fields.iter().all(|(earlier, _)| *earlier != name))?;
                    reader.literal().map(|value| fields.push((name, value)))
                })?;
                Some(Value::Object(fields.into()))
            }
            b'-' | b'0'..=b'9' => self.number(),
            _ => match self.take(self.word().len()) {
                "True" => Some(Value::Bool(true)),
                "False" => Some(Value::Bool(false)),
                "None" => Some(Value::Null),
                _ => None,
            },
        }
    }

    /// In decimal, with no exponent.
    fn number(&mut self) -> Option<Value> {
        let sign = if self.eat(b'-') { -1 } else { 1 };
        let digits = self.take(self.run(0, |byte| byte.is_ascii_digit() || byte == b'.'));
        match digits.as_bytes() {
            [b'0', b'0'..=b'9', ..] => None,
            _ if digits.contains('.') => Some(Value::Float(f64::from(sign) * digits.parse::<f64>().ok()?)),
            _ => Some(Value::Int(i64::from(sign) * digits.parse::<i64>().ok()?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::value::python;
    use crate::engine::pack::Pack;
    use crate::engine::session::Executor;
    use crate::engine::world::Domain;

    const PLANS: [&str; 3] = [
        "# Look.\na = search_hotels(city='Reno', stars=[3, 4.5],\n  pool=True,)  # All\n\nprint(a, -10, None)\n",
        "a = f_g()\nf_g(a.search_results[0][\"x\"], type={'k': [{}], \"é\": ''}, b=0.5)",
        "sum = f_g(a)\nprint(x=1)",
    ];

    #[test]
    fn whatever_it_reads_the_python_parser_reads_alike() {
        let domain = Domain::new(Pack::open("travel").unwrap(), 1, &[]).unwrap();
        let executor = Executor::new(&domain);
        let slips = " |\n|\r|\t|\\|#|'|\"|=|,|.|-|0|e|_|(|)|[|]|{|:|*|é|\0|if|None|b=1,|'k':1,|9999999999999999999|";
        for code in PLANS {
            assert!(plan(code).is_some(), "{code}");
            for (at, letter) in code.char_indices() {
                for (slip, end) in slips.split('|').flat_map(|slip| [(slip, at), (slip, at + letter.len_utf8())]) {
                    let code = [&code[..at], slip, &code[end..]].concat();
                    let Some(plan) = plan(&code) else { continue };
                    let parsed = python::parse(&code).map(|tree| Plan::of_statements(&tree, &executor));
                    assert_eq!(Ok(plan.suits(&executor).then_some(plan)), parsed, "{code}");
                }
            }
        }
    }
}
