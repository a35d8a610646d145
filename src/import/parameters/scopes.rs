//! The parameters that say where a tool works: in which record, account or workspace.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::Parameter;
use crate::engine::pack::identifier;
use crate::import::Tool;
use crate::import::kinds::Kinds;
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::values::Draft;

/// The pairs of records of which the second lies in the first, going by the path or by the noun.
pub fn parents(tool: &Tool, parameters: &[Parameter], kinds: &Kinds) -> Vec<(usize, usize)> {
    let ids = || parameters.iter().filter(|known| known.member.required && known.is_spoken());
    let ids = || ids().filter_map(|known| Some((known, known.key()?)));
    let place = |known: &Parameter| tool.definition.route.as_ref()?.1.find(&format!("{{{}}}", known.name()));
    let holds = |key: usize| LEXICON.labels.container.matches(&kinds.keys.all[key].noun);
    let pairs = ids().flat_map(|outer| ids().map(move |inner| (outer, inner)));
    let nested = pairs.filter(|(outer, inner)| match (place(outer.0), place(inner.0)) {
        (Some(first), Some(second)) => first < second,
        _ => holds(outer.1) && LEXICON.labels.written.matches(&kinds.keys.all[inner.1].noun) && !holds(inner.1),
    });
    nested.map(|(outer, inner)| (outer.1, inner.1)).collect()
}

/// Whether the schema leaves a required parameter one value, which nobody need say.
fn is_fixed(parameter: &Parameter, kind: &Draft) -> bool {
    let shape = &parameter.member.shape;
    let is_given = shape.values.len() == 1 && !shape.is_tag
        || shape.default.is_some() && shape.default.as_ref() == kind.pool().first();
    parameter.member.required && shape.is_scalar() && kind.pool().len() == 1 && is_given
}

/// Marks where tools work, and returns the facts of a dialogue by name and kind: what most tools require and none can
/// find, a credential, and under a hidden name, each value that a schema fixes.
pub fn share_scopes(
    tools: &[&Tool],
    parameters: &mut [Vec<Parameter>],
    given: &FxHashSet<usize>,
    kinds: &Kinds,
) -> IndexMap<String, String> {
    let is_plain = |known: &Parameter| !known.typed.list && !known.typed.is_unknown && known.typed.new_key.is_none();
    let is_setting = |known: &Parameter| {
        is_plain(known)
            && LEXICON.labels.scope.matches(&known.label)
            && ["text", "integer"].contains(&known.ty.as_str())
    };
    let mut uses: FxHashMap<(usize, String, String), usize> = FxHashMap::default();
    let mut sizes: FxHashMap<usize, usize> = FxHashMap::default();
    for (tool, parameters) in tools.iter().zip(&*parameters) {
        *sizes.entry(tool.definition.source).or_default() += 1;
        for parameter in parameters.iter().filter(|known| known.member.required && is_setting(known)) {
            *uses
                .entry((tool.definition.source, parameter.label.clone(), parameter.typed.kind.clone()))
                .or_default() += 1;
        }
    }
    let mut context = IndexMap::new();
    for (tool, parameters) in tools.iter().zip(parameters) {
        let source = tool.definition.source;
        let ids = parameters.iter().filter(|known| known.key().is_some() && known.is_certain()).count();
        for parameter in parameters.iter_mut() {
            let kind = parameter.typed.kind.clone();
            let count = uses.get(&(source, parameter.label.clone(), kind.clone())).copied().unwrap_or(0);
            let is_common =
                count >= (sizes[&source] / 5).max(4) && parameter.key().is_none_or(|key| !given.contains(&key));
            let is_unsaid = parameter.member.shape.unsaid
                || LEXICON.labels.secret.matches(&parameter.label) && tool.purpose.deed != Deed::Login;
            let fact = match is_fixed(parameter, &kinds.all[&kind]) {
                true => Some(format!("_{kind}")),
                false => (parameter.member.required && is_plain(parameter) && (is_common || is_unsaid))
                    .then(|| identifier(parameter.name()).to_string()),
            };
            if let Some(fact) = fact.filter(|fact| context.get(fact).is_none_or(|known| *known == kind)) {
                parameter.entry.set("context", fact.as_str());
                parameter
                    .entry
                    .keys
                    .extend(parameter.label.contains("idempotency").then(|| ("compared".to_owned(), json!(false))));
                context.insert(fact, kind);
            } else if is_setting(parameter) || ids > 1 && parameter.key().is_some() && parameter.is_certain() {
                parameter.entry.set("scope", true);
            }
        }
    }
    context
}
