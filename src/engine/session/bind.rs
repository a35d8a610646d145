//! Checks a call's arguments against its tool's signature. A malformed call raises `invalid_call`.

use super::{Datum, ResultId, flatten};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::pack::kind::wanted_message;
use crate::engine::pack::{Pack, ParameterId, Tool};
use crate::engine::world::{Arguments, argument};

/// A call's named arguments, taken one by one.
pub struct Given<'n> {
    tool: &'n str,
    named: Vec<(Text, Datum)>,
}

impl<'n> Given<'n> {
    /// `None` stands for an argument that is left out.
    pub fn new(tool: &'n str, mut named: Vec<(Text, Datum)>) -> Self {
        named.retain(|(_, datum)| !matches!(datum, Datum::Value(Value::Null)));
        Self { tool, named }
    }

    pub fn invalid(&self, message: impl AsRef<str>) -> Fault {
        Fault::new(Reason::InvalidCall, format!("{}: {}", self.tool, message.as_ref()))
    }

    fn take(&mut self, name: &str) -> Option<Datum> {
        let place = self.named.iter().position(|(given, _)| given == name)?;
        Some(self.named.remove(place).1)
    }

    pub fn optional_result(&mut self, name: &str) -> Result<Option<ResultId>, Fault> {
        match self.take(name) {
            None => Ok(None),
            Some(Datum::Result(id)) => Ok(Some(id)),
            Some(Datum::Value(value)) => Err(self.invalid(format!("{name}: {}", wanted_message(&value, "a result")))),
        }
    }

    pub fn result(&mut self, name: &str) -> Result<ResultId, Fault> {
        self.optional_result(name)?.ok_or_else(|| self.invalid(format!("`{name}` is required, and must be a result")))
    }

    /// `read` gives the value's meaning, if it is what was `wanted`.
    pub fn optional<T>(
        &mut self,
        name: &str,
        wanted: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        match self.take(name) {
            None => Ok(None),
            Some(Datum::Result(_)) => Err(self.invalid(format!("{name}: expected {wanted}, got a result"))),
            Some(Datum::Value(value)) => read(&value)
                .map(Some)
                .ok_or_else(|| self.invalid(format!("{name}: {}", wanted_message(&value, wanted)))),
        }
    }

    pub fn required<T>(
        &mut self,
        name: &str,
        wanted: &str,
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T, Fault> {
        self.optional(name, wanted, read)?.ok_or_else(|| self.invalid(format!("`{name}` is required")))
    }

    pub fn text(&mut self, name: &str) -> Result<Text, Fault> {
        self.required(name, "a string", |value| value.as_str().map(Text::from))
    }

    /// Refuses whatever has not been taken.
    pub fn finish(self) -> Result<(), Fault> {
        self.named.first().map_or(Ok(()), |(name, _)| Err(self.invalid(format!("there is no parameter `{name}`"))))
    }

    /// Takes the rest as the arguments of one of the pack's tools.
    pub fn arguments(mut self, tool: &Tool, pack: &Pack) -> Result<Arguments, Fault> {
        for (_, datum) in &mut self.named {
            if let Datum::Value(value) = datum {
                pack.form.apply(value);
            }
        }
        let mut arguments = Arguments::with_capacity(self.named.len());
        for (name, datum) in &self.named {
            let plain = tool.parameter(name).filter(|index| tool.parameters[*index].at.is_empty());
            match (datum, plain) {
                (Datum::Value(value), Some(index)) => self.add(tool, pack, (index, name), value, &mut arguments)?,
                (Datum::Value(value), None) => {
                    for (index, value) in flatten(tool, name, value).map_err(|message| self.invalid(message))? {
                        self.add(tool, pack, (index, &tool.parameters[index].place()), value, &mut arguments)?;
                    }
                }
                (Datum::Result(_), Some(_)) => {
                    return Err(self.invalid(format!("{name}: expected a value, got a result")));
                }
                (Datum::Result(_), None) => return Err(self.invalid(format!("there is no parameter `{name}`"))),
            }
        }
        for group in &tool.required {
            if group.iter().all(|at| argument(&arguments, *at).is_none()) {
                let names: Vec<String> = group.iter().map(|at| format!("`{}`", tool.parameters[*at].place())).collect();
                return Err(self.invalid(format!("{} is required", names.join(" or "))));
            }
        }
        Ok(arguments)
    }

    fn add(
        &self,
        tool: &Tool,
        pack: &Pack,
        (index, name): (ParameterId, &str),
        value: &Value,
        arguments: &mut Arguments,
    ) -> Result<(), Fault> {
        let index = tool.parameters[index].same_as.unwrap_or(index);
        let parameter = &tool.parameters[index];
        let value = match argument(arguments, index) {
            Some(_) => Err("it is given twice".into()),
            None => parameter.convert(value, &pack.kinds),
        };
        let value = value.map_err(|message| self.invalid(format!("{name}: {message}")))?;
        // An empty list tests nothing, and others' tools often take an empty text for no value.
        let blank = tool.original.is_some() && !parameter.is_required() && matches!(value.as_str(), Some("" | "None"));
        let counts = parameter.takes_empty || !value.items().is_empty();
        if counts && (!blank || pack.kinds[parameter.kind].pool.contains(&value)) {
            arguments.push((index, value));
        }
        Ok(())
    }
}
