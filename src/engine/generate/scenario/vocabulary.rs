//! What a locale's words let users say about rows, so that no goal is drawn which could not be put.

use typed_index_collections::TiVec;

use crate::engine::pack::words::{EntityWords, Words};
use crate::engine::pack::{ColumnId, Comparison, EntityId, Order, Pack, Type, kind};

/// How many cells the assistant reads out where the pack has no sentence for a row.
pub const CELLS_READ_OUT: usize = 4;

pub struct Sayable {
    /// Users speak of its records as their own.
    pub is_own: bool,
    /// The columns that the assistant states whenever it names a row.
    pub stated: Vec<ColumnId>,
    /// The columns that a user may ask about. The assistant does not state them unasked.
    pub askable: Vec<ColumnId>,
    /// The columns by which a user may say which row is meant, with their weights.
    pub naming: Vec<(ColumnId, f64)>,
    /// The orders whose first row has a word, such as "cheapest".
    pub superlatives: Vec<Order>,
}

pub fn vocabulary(pack: &Pack, words: &Words) -> TiVec<EntityId, Sayable> {
    let unwritten = EntityWords::default();
    let written = |at: EntityId| words.entity.get(pack.entities[at].name.as_str()).unwrap_or(&unwritten);
    pack.entities.keys().map(|at| sayable(pack, words, at, written(at))).collect()
}

fn sayable(pack: &Pack, words: &Words, at: EntityId, written: &EntityWords) -> Sayable {
    let entity = &pack.entities[at];
    let tools = || pack.tools.iter().filter(move |tool| tool.entity == at);
    let done = tools().filter_map(|tool| words.tool.get(tool.name.as_str())).flat_map(|tool| &tool.done);
    let phrases: Vec<&String> = written.row.iter().chain(done).collect();
    let is_in =
        |phrase: &str, name: &str| phrase.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let read_out = if phrases.is_empty() && entity.label.is_none() { CELLS_READ_OUT } else { 0 };
    let is_tested = |column: ColumnId, by: fn(&Comparison) -> bool| {
        let mut parameters = tools().flat_map(|tool| &tool.parameters);
        parameters.any(|known| known.comparison.column() == Some(column) && by(&known.comparison) && known.weight > 0.0)
    };
    let (mut stated, mut askable, mut naming) = (Vec::new(), Vec::new(), Vec::new());
    for (place, (column, declared)) in entity.visible().enumerate().filter(|(_, (_, declared))| !declared.list) {
        let (fact, kind) = (written.facts.get(declared.name.as_str()), &pack.kinds[declared.kind]);
        let is_name = [entity.key, entity.label].contains(&Some(column));
        let is_stated = is_name || place < read_out || phrases.iter().any(|phrase| is_in(phrase, &declared.name));
        let can_ask = match fact {
            Some(fact) if kind.ty == Type::Boolean => !fact.thing.is_empty() || !fact.ask.is_empty(),
            Some(fact) => !fact.names.is_empty() || !fact.ask.is_empty(),
            // With no words at all, a column's own name has to serve, and a coordinate or a code is nothing to ask for.
            None => {
                let has_meaning = declared.kind >= kind::DECLARED || matches!(kind.ty, Type::Date | Type::Time);
                let is_plain = !matches!(kind.ty, Type::Boolean | Type::Object) && !kind.free && kind.owner.is_none();
                written.facts.is_empty() && has_meaning && is_plain && declared.traits.varies
            }
        };
        stated.extend(is_stated.then_some(column));
        askable.extend((can_ask && !is_stated).then_some(column));
        let is_taken = || pack.tools.iter().flat_map(|tool| &tool.parameters).any(|known| known.kind == declared.kind);
        let weight = match fact {
            // An id that no tool takes and no phrase shows is the system's own.
            _ if is_name
                && entity.label.is_some_and(|label| label != column)
                && !phrases.iter().any(|phrase| is_in(phrase, &declared.name))
                && !is_taken() =>
            {
                continue;
            }
            _ if is_name && entity.key == Some(column) => 0.15,
            _ if is_name => 2.0,
            Some(fact) if !fact.which.is_empty() => 1.0,
            // Of things on offer that have names, nobody picks one by its category unless there are words for that.
            _ if pack.goals.entities[at].on_offer && entity.label.is_some() => continue,
            _ if kind.listed && is_tested(column, |test| matches!(test, Comparison::Equal(_))) => 1.0,
            _ => continue,
        };
        naming.push((column, weight));
    }
    let has_word = |order: &Order| {
        let key = format!("{}{}", if order.ascending { "" } else { "-" }, entity.columns[order.column].name);
        written.order.get(&key).is_some_and(|words| !words.best.is_empty())
    };
    let is_own = words.rule.get("list.own_records").is_some_and(|own| own.iter().any(|name| *name == entity.name));
    Sayable { is_own, stated, askable, naming, superlatives: entity.orders.iter().copied().filter(has_word).collect() }
}
