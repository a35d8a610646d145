//! Counts what stands at each place in a tool's arguments or results, in bounded memory, and makes a shape of it.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;

use super::privacy::Censor;
use crate::base::value::Text;
use crate::import::english;
use crate::import::lexicon::LEXICON;
use crate::import::shape::{Member, Shape, Ty};

/// How many different values are kept for one place, and how long each may be.
pub(super) const SAMPLES: usize = 32;
const SAMPLE_BYTES: usize = 80;
/// How many places are counted in all, how deep, and in one object.
const PLACES: usize = 100_000;
const DEPTH: usize = 8;
const MEMBERS: usize = 200;
/// How many items of one list are looked at.
const ITEMS: usize = 50;

#[derive(Default)]
pub(super) struct Tally {
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Node {
    /// The node above it, and its name there. The item of a list or a map has none.
    parent: Option<usize>,
    name: Option<Text>,
    /// Its name says that it is a name or an address.
    pub is_personal: bool,
    pub is_id: bool,
    /// How often it was there, and what it was.
    pub count: u32,
    nulls: u32,
    flags: u32,
    objects: u32,
    lists: u32,
    maps: u32,
    pub texts: u32,
    pub numbers: u32,
    pub samples: IndexMap<Text, u32, FxBuildHasher>,
    /// It had values that are not among the samples.
    pub overflows: bool,
    pub width: usize,
    pub range: Option<[f64; 2]>,
    pub has_fractions: bool,
    members: IndexMap<Text, usize, FxBuildHasher>,
    item: Option<usize>,
    /// In a map, the member of each item that repeats its key.
    keyed_by: Option<Text>,
}

/// Whether an object's keys are data, such as ids or names, and not the names of its fields.
fn is_map(members: &serde_json::Map<String, Json>) -> bool {
    let is_data = |key: &&String| {
        let is_title = key.starts_with(char::is_uppercase) && key.contains(' ');
        is_title || key.len() > 48 || key.contains(['@', '#']) || key.bytes().filter(u8::is_ascii_digit).count() > 2
    };
    members.keys().filter(is_data).count() * 5 > members.len()
}

impl Tally {
    pub fn root(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    /// The node of a member, or with no name, of an item.
    fn child(&mut self, parent: usize, name: Option<&str>) -> Option<usize> {
        let (next, node) = (self.nodes.len(), &mut self.nodes[parent]);
        let known = name.map_or(node.item, |name| node.members.get(name).copied());
        if known.is_some() || next >= PLACES || node.members.len() >= MEMBERS {
            return known;
        }
        let (is_personal, is_id) = match name {
            Some(name) => {
                node.members.insert(name.into(), next);
                let label = english::label(name);
                (LEXICON.privacy.identifying.matches(&label), LEXICON.privacy.id.matches(&label))
            }
            None => {
                node.item = Some(next);
                (node.is_personal, node.is_id)
            }
        };
        self.nodes.push(Node {
            parent: Some(parent),
            name: name.map(Text::from),
            is_personal,
            is_id,
            ..Node::default()
        });
        Some(next)
    }

    /// `visit` gets each scalar with its node.
    pub fn add(&mut self, at: usize, value: &Json, depth: usize, visit: &mut impl FnMut(usize, &Node, &Json)) {
        let node = &mut self.nodes[at];
        node.count += 1;
        let mut inner: Vec<(Option<&str>, &Json)> = Vec::new();
        match value {
            Json::Null => node.nulls += 1,
            Json::Bool(_) => node.flags += 1,
            Json::Number(number) => {
                let number = number.as_f64().unwrap_or_default();
                let [low, high] = node.range.unwrap_or([number; 2]);
                (node.numbers, node.range) = (node.numbers + 1, Some([low.min(number), high.max(number)]));
                node.has_fractions |= value.is_f64();
                visit(at, node, value);
            }
            Json::String(text) => {
                (node.texts, node.width) = (node.texts + 1, node.width.max(text.chars().count()));
                let is_full = node.samples.len() == SAMPLES;
                match node.samples.get_mut(text.as_str()) {
                    Some(count) => *count += 1,
                    None if is_full || text.len() > SAMPLE_BYTES => node.overflows = true,
                    None => node.samples.extend((!text.trim().is_empty()).then(|| (text.into(), 1))),
                }
                visit(at, node, value);
            }
            Json::Array(items) => {
                node.lists += 1;
                inner.extend(items.iter().take(ITEMS).map(|item| (None, item)));
            }
            Json::Object(members) if !members.is_empty() && (node.maps > node.objects || is_map(members)) => {
                node.maps += 1;
                let mut items = members.iter().filter_map(|(key, item)| Some((key, item.as_object()?)));
                if let (None, Some((key, item))) = (&node.keyed_by, items.next()) {
                    let repeats = |own: &Json| own.as_str().map_or_else(|| own.to_string(), String::from) == *key;
                    node.keyed_by = item.iter().find(|(_, own)| repeats(own)).map(|(name, _)| name.into());
                }
                inner.extend(members.values().take(ITEMS).map(|item| (None, item)));
            }
            Json::Object(members) => {
                node.objects += u32::from(!members.is_empty() || node.maps == 0);
                inner.extend(members.iter().map(|(name, member)| (Some(name.as_str()), member)));
            }
        }
        for (name, value) in inner.into_iter().filter(|_| depth < DEPTH) {
            if let Some(child) = self.child(at, name) {
                self.add(child, value, depth + 1, visit);
            }
        }
    }

    /// Like `add`, for a value that has been counted before.
    pub fn visit(&self, at: usize, value: &Json, visit: &mut impl FnMut(usize, &Node, &Json)) {
        let node = &self.nodes[at];
        let inner: Vec<(Option<usize>, &Json)> = match value {
            Json::Array(items) => items.iter().map(|item| (node.item, item)).collect(),
            Json::Object(members) => members
                .iter()
                .map(|(name, member)| (node.members.get(name.as_str()).copied().or(node.item), member))
                .collect(),
            scalar => return visit(at, node, scalar),
        };
        inner
            .into_iter()
            .filter_map(|(at, value)| Some((at?, value)))
            .for_each(|(at, value)| self.visit(at, value, visit));
    }

    /// The root that a node is under, and the names that lead to it.
    pub fn path(&self, node: usize) -> (usize, Vec<String>) {
        let chain: Vec<usize> = std::iter::successors(Some(node), |node| self.nodes[*node].parent).collect();
        let names = chain.iter().rev().filter_map(|node| Some(self.nodes[*node].name.as_ref()?.to_string()));
        (chain[chain.len() - 1], names.collect())
    }

    /// Lays a node's evidence on a shape. With `grows`, an object whose schema names no members gains them. `labels`
    /// are those of what it is a member of, and its own.
    pub fn inform(&self, at: usize, shape: &mut Shape, labels: [&str; 2], grows: bool, censor: &Censor) {
        let node = &self.nodes[at];
        let counts = [
            (node.flags, Ty::Boolean),
            (node.numbers, if node.has_fractions { Ty::Number } else { Ty::Integer }),
            (node.texts, Ty::Text),
            (node.lists, Ty::List),
            (node.objects + node.maps, Ty::Object),
        ];
        let seen = counts.into_iter().filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count);
        if shape.ty == Ty::Any {
            (shape.ty, shape.nullable) = (seen.map_or(Ty::Any, |(_, ty)| ty), shape.nullable || node.nulls > 0);
        }
        let is_map = shape.ty == Ty::Object && node.maps > 0 && node.maps >= node.objects && shape.members.is_empty();
        match shape.ty {
            Ty::List | Ty::Object if shape.ty == Ty::List || is_map => {
                let grows = grows || shape.item.is_none() && shape.ty == Ty::List;
                let item = shape.item.get_or_insert_default();
                node.item.into_iter().for_each(|at| self.inform(at, item, labels, grows, censor));
                shape.keyed_by = node.keyed_by.as_deref().unwrap_or_default().to_owned();
            }
            Ty::Object => {
                let is_open = grows && shape.members.is_empty();
                let commonest = node.members.values().map(|at| self.nodes[*at].count).max().unwrap_or(0);
                for (name, &child) in &node.members {
                    // A member that few results have, as a cancelled order has its reason, would be false of most.
                    let count = self.nodes[child].count;
                    if is_open && censor.may_name_a_field(name) && count * 2 > commonest {
                        let required = count * 2 > node.objects;
                        shape.members.push(Member { name: name.to_string(), required, ..Member::default() });
                    }
                    if let Some(member) = shape.members.iter_mut().find(|member| member.name == name) {
                        self.inform(child, &mut member.shape, [labels[1], &english::label(name)], grows, censor);
                    }
                }
            }
            Ty::Text | Ty::Integer | Ty::Number => censor.describe(node, shape, labels),
            _ => {}
        }
    }
}

/// Takes examples that a person wrote as evidence of a tool's result. Nothing in them is private.
pub fn learn_from_examples(output: &mut Option<Shape>, examples: &[Json]) {
    let mut tally = Tally::default();
    let root = tally.root();
    examples.iter().for_each(|example| tally.add(root, example, 0, &mut |_, _, _| {}));
    tally.inform(root, output.get_or_insert_default(), ["", ""], true, &Censor::Nobody);
}
