//! A template that is left to Tera. Its text depends on its variables alone, which seldom differ, so it is remembered.

use std::borrow::Cow;
use std::io;
use std::sync::OnceLock;

use tera::Tera;

use super::marks::{NEXT_VARIABLE, TRUE};
use super::template::Key;
use crate::base::error::{Error, Result};
use crate::base::random::hash;
use crate::base::value::Text;

/// The most that one render may give, in bytes.
pub const SIZE_LIMIT: usize = 64 << 10;
const NAME: &str = "phrase";
/// How many renders a script remembers, and how many bytes each may take.
const REMEMBERED: usize = 256;
const REMEMBERED_SIZE: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum Rendered {
    Text(Text),
    Unfit,
    TooLong,
}

pub struct Script {
    tera: Tera,
    /// The places of their keys.
    pub variables: Vec<u32>,
    /// By the hash of their values. The first render to come keeps its place, so threads share them without a lock.
    renders: Vec<OnceLock<(Text, Rendered)>>,
}

/// Takes bytes up to the limit.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(SIZE_LIMIT - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Script {
    /// `key` gives the place of a variable's key.
    pub fn compile(source: &str, key: impl FnMut(&str) -> u32) -> Result<Self> {
        let mut tera = Tera::new();
        let failed = |error: tera::Error| Error::new(format!("bad template: {error}"));
        tera.add_raw_template(NAME, source).map_err(failed)?;
        let mut names: Vec<&str> = tera.get_template_variables(NAME).map_err(failed)?.into_iter().collect();
        names.sort_unstable();
        let variables = names.into_iter().map(key).collect();
        Ok(Self { tera, variables, renders: std::iter::repeat_with(OnceLock::new).take(REMEMBERED).collect() })
    }

    /// In `values`, each variable has its text, [`TRUE`] or nothing, and then [`NEXT_VARIABLE`].
    pub fn render(&self, keys: &[Key], values: &str) -> Cow<'_, Rendered> {
        let place = &self.renders[hash(0, values) as usize % REMEMBERED];
        if let Some(known) = place.get().filter(|known| known.0 == values) {
            return Cow::Borrowed(&known.1);
        }
        let rendered = self.run(keys, values);
        if !matches!(&rendered, Rendered::Text(text) if text.len() > REMEMBERED_SIZE) && values.len() <= REMEMBERED_SIZE
        {
            place.get_or_init(|| (values.into(), rendered.clone()));
        }
        Cow::Owned(rendered)
    }

    fn run(&self, keys: &[Key], values: &str) -> Rendered {
        let mut context = tera::Context::new();
        for (key, value) in self.variables.iter().zip(values.split(NEXT_VARIABLE)).filter(|pair| !pair.1.is_empty()) {
            let value = if value.starts_with(TRUE) { tera::Value::from(true) } else { tera::Value::from(value) };
            context.insert_value(keys[*key as usize].text.to_string(), value);
        }
        let mut output = Capped(Vec::with_capacity(values.len() + 32));
        match self.tera.render_to(NAME, &context, &mut output) {
            _ if output.0.len() == SIZE_LIMIT => Rendered::TooLong,
            Ok(()) => String::from_utf8(output.0).map_or(Rendered::Unfit, |text| Rendered::Text(text.into())),
            Err(_) => Rendered::Unfit,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse::Parser;
    use super::*;

    #[test]
    fn a_remembered_render_serves_only_its_own_values() {
        let mut parser = Parser::default();
        parser.parse("{% if a == true %}yes{% else %}{{ a }}{% endif %}").unwrap();
        let (script, keys) = (&parser.templates.scripts[0], &parser.templates.keys);
        let render = |value: &str| script.render(keys, &format!("{value}{NEXT_VARIABLE}")).into_owned();
        for number in (0..2 * REMEMBERED).chain(0..2 * REMEMBERED) {
            assert_eq!(render(&number.to_string()), Rendered::Text(number.to_string().into()));
        }
        assert_eq!(render(&TRUE.to_string()), Rendered::Text("yes".into()));
        assert_eq!([render(""), render(&"x".repeat(SIZE_LIMIT))], [Rendered::Unfit, Rendered::TooLong]);
    }
}
