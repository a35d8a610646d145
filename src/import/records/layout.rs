//! Where in a result its records stand: at the top, or inside an envelope.

use crate::import::lexicon::{Deed, LEXICON};
use crate::import::shape::{Member, Shape, Ty};
use crate::import::{Tool, english};

/// How many objects may stand around a list of records.
const ENVELOPES: usize = 2;

/// The members that lead to a list or a record, and one such record. With no output schema there is no `item`.
#[derive(Default)]
pub struct Layout<'t> {
    pub path: Vec<&'t str>,
    pub item: Option<&'t Shape>,
}

fn is_many(shape: &Shape) -> bool {
    shape.ty == Ty::List || shape.is_map()
}

fn is_named_for(member: &Member, noun: &str) -> bool {
    let words: Vec<String> = english::words(&member.name).iter().map(|word| english::singular(word)).collect();
    words.iter().any(|word| word == noun) || LEXICON.labels.wrapper.matches(&english::label(&member.name))
}

/// What a tool lists, if it lists anything.
pub fn listed(tool: &Tool) -> Option<Layout<'_>> {
    let purpose = &tool.purpose;
    let lists = purpose.deed == Deed::List && !purpose.finds_one || purpose.deed == Deed::Get && purpose.plural;
    let Some(output) = &tool.definition.output else {
        return (lists && !purpose.object.is_empty()).then(Layout::default);
    };
    if purpose.writes || purpose.deed == Deed::Compute {
        return None;
    }
    if output.ty == Ty::List || output.is_map() && purpose.deed == Deed::List {
        return Some(Layout { path: Vec::new(), item: Some(output.element()) });
    }
    // BFCL describes one item of some lists.
    let is_item = lists && purpose.plural && output.members.len() > 2 && output.member("id").is_some();
    list_in(output, purpose.noun(), lists, 0)
        .filter(|_| !is_item)
        .or(is_item.then(|| Layout { path: Vec::new(), item: Some(output) }))
}

fn list_in<'s>(shape: &'s Shape, noun: &str, lists: bool, depth: usize) -> Option<Layout<'s>> {
    let inside = |member: &'s Member| {
        let mut layout = match is_many(&member.shape) {
            true => Layout { path: Vec::new(), item: Some(member.shape.element()) },
            false => list_in(&member.shape, noun, lists, depth + 1)
                .filter(|_| depth < ENVELOPES && member.shape.member("id").is_none())?,
        };
        layout.path.insert(0, &member.name);
        Some(layout)
    };
    let members = || shape.members.iter().filter(|member| !LEXICON.labels.noise.matches(&english::label(&member.name)));
    let is_alone = depth == 0 && shape.members.len() == 1 && is_many(&shape.members[0].shape);
    let named = members().filter(|member| is_alone || lists && is_named_for(member, noun)).find_map(inside);
    let is_record = shape.member("id").is_some();
    named.or_else(|| {
        members().filter(|member| lists && !is_record && !member.shape.element().members.is_empty()).find_map(inside)
    })
}

/// The one record that a tool returns.
pub fn single(tool: &Tool) -> Layout<'_> {
    let mut layout = Layout { path: Vec::new(), item: tool.definition.output.as_ref() };
    while let Some(shape) = layout.item.filter(|shape| shape.member("id").is_none() && layout.path.len() < ENVELOPES) {
        let holds_it = |member: &&Member| {
            let label = english::singular(&english::label(&member.name));
            let is_named = tool.purpose.object.first() == Some(&label)
                || label == tool.purpose.noun() && tool.purpose.object.len() == 1;
            !member.shape.members.is_empty() && (is_named || LEXICON.labels.wrapper.matches(&label))
        };
        let Some(member) = shape.members.iter().find(holds_it) else { break };
        layout.path.push(&member.name);
        layout.item = Some(&member.shape);
    }
    layout
}
