//! Results in the shape that their tool declares, and the pages of a search.

use compact_str::format_compact;

use super::result::{ToolResult, argument};
use super::rows::World;
use crate::base::random::mix;
use crate::base::value::{Text, Value};
use crate::engine::pack::{Action, Paging, Parameter, ParameterId, Tool};

/// The refusal for a cursor that no result gave.
pub const INVALID_CURSOR: &str = "invalid_cursor";

/// It ends in a check, so that a model cannot make one up.
fn cursor(skip: usize) -> Text {
    format_compact!("{skip:x}{:06x}", mix(0, skip as u64) & 0xff_ffff)
}

fn first_page(parameter: &Parameter) -> i64 {
    parameter.default.as_ref().and_then(Value::as_i64).map_or(1, |first| first.clamp(0, 1))
}

/// How many rows come before the page that a call asks for. A cursor that means nothing gives its parameter.
pub(super) fn skipped(tool: &Tool, arguments: &[(ParameterId, Value)], size: usize) -> Result<usize, ParameterId> {
    let mut skip = 0usize;
    for (at, parameter) in tool.parameters.iter_enumerated() {
        let (Some(paging), Some(value)) = (parameter.paging, argument(arguments, at)) else { continue };
        let number = || value.as_i64().or_else(|| value.as_str()?.trim().parse().ok()).unwrap_or(0).max(0);
        skip = skip.saturating_add(match paging {
            Paging::Page => ((number() - first_page(parameter)).max(0) as usize).saturating_mul(size),
            Paging::Offset => number() as usize,
            Paging::Cursor if value.as_str() == Some("") => 0,
            Paging::Cursor => {
                let text = value.as_str().unwrap_or_default();
                let read = text.get(..text.len().saturating_sub(6)).and_then(|hex| usize::from_str_radix(hex, 16).ok());
                read.filter(|skip| cursor(*skip) == text).ok_or(at)?
            }
        });
    }
    Ok(skip)
}

/// What to pass for the page after this one, if there is one.
fn next_page(tool: &Tool, result: &ToolResult) -> Option<Value> {
    let skip = result.query.skip.saturating_add(result.rows.len());
    let parameter = tool.parameters.iter().find(|parameter| parameter.paging.is_some());
    (skip < result.total).then(|| match parameter.and_then(|parameter| Some((parameter.paging?, parameter))) {
        Some((Paging::Page, parameter)) => Value::Int((skip / result.rows.len().max(1)) as i64 + first_page(parameter)),
        Some((Paging::Offset, _)) => Value::Int(skip as i64),
        Some((Paging::Cursor, _)) | None => Value::Text(cursor(skip)),
    })
}

impl World<'_> {
    /// What the `shape` of a result's tool sees, in the order of `Tool::resolve_shape`. It is taken before a write's
    /// effects, and starts with the call's `own` locals. `None` if the result has no shape.
    pub fn shape_locals(&self, result: &ToolResult, own: &[Value]) -> Option<Vec<Value>> {
        let tool = &self.pack.tools[result.tool()];
        let declared = Some(tool).filter(|tool| tool.shape.is_some() && result.refusal.is_none())?;
        let mut locals = Vec::with_capacity(own.len() + 4);
        locals.extend_from_slice(own);
        let rows: Vec<Value> = result.objects(self).collect();
        locals.push(rows.first().cloned().unwrap_or_default());
        if let Action::Make { .. } = declared.action {
            let columns = self.pack.entities[result.entity].columns.keys();
            locals.extend(columns.map(|column| self.cell(&result.rows[0], column)));
        } else {
            let next = next_page(declared, result).unwrap_or_default();
            locals.extend([Value::List(rows.into()), Value::Int(result.total as i64), next]);
        }
        Some(locals)
    }

    /// Gives a result its shape, from the world as it is now.
    pub fn shape(&self, result: &mut ToolResult, locals: &[Value]) {
        let tool = &self.pack.tools[result.tool()];
        result.value = tool.shape.as_ref().map(|shape| self.evaluate_on(shape, locals, self.seed_of(tool, locals)));
    }
}
