//! Opens the objects among a tool's arguments, so that each field is a parameter: said, asked for, linked and tested
//! like any other.

use rustc_hash::FxHashSet;

use super::shape::{Member, Shape, Ty};
use super::{english, fields};
use crate::engine::pack::identifier;

/// An optional object stays whole, and unsaid, if it lies deeper or has more members than this.
const OPTIONAL_DEPTH: usize = 2;
const OPTIONAL_MEMBERS: usize = 12;
/// The most objects that users put in a list, and that a call may have in it.
const ITEMS_SAID: usize = 2;
const ITEMS_TAKEN: usize = 10;

/// What holds for all that is inside a member.
#[derive(Clone, Default)]
struct Trail {
    at: Vec<String>,
    prefix: String,
    /// Tells the items of a list apart, where users state several.
    suffix: String,
    is_optional: bool,
    is_unsaid: bool,
    one_of: Option<String>,
    is_item: bool,
}

/// `noun` is the tool's.
pub fn flatten(input: &mut Shape, noun: &str) {
    let mut taken: FxHashSet<String> = input.members.iter().map(|member| identifier(&member.name).into()).collect();
    let (mut flat, is_alone) = (Vec::new(), input.members.iter().all(|member| !member.required));
    for member in std::mem::take(&mut input.members) {
        // A body may be optional by mistake, but a call with nothing at all is no request.
        let one_of = (is_alone && member.name == "body").then(|| member.name.clone());
        open(member, &Trail { one_of, ..Trail::default() }, noun, &mut flat);
    }
    for member in &mut flat {
        if member.at.len() == 1 {
            member.at.clear();
            continue;
        }
        let whole =
            member.at.iter().filter(|step| step.parse::<usize>().is_err()).cloned().collect::<Vec<_>>().join("_");
        let numbered = (2..).map(|number| format!("{whole}_{number}"));
        let mut names = [member.name.clone(), whole.clone()].into_iter().chain(numbered).enumerate();
        let (place, name) = names.find(|(_, name)| taken.insert(identifier(name).into())).unwrap_or_default();
        // Its namesake outside says which record is meant, and nobody would know what this one is for.
        member.shape.unsaid |= place > 0 && !member.required && member.at[0].ends_with("body");
        member.name = identifier(&name).into();
    }
    input.members = flat;
}

fn open(member: Member, outer: &Trail, noun: &str, flat: &mut Vec<Member>) {
    let (inner, is_list) = (member.shape.single(), member.shape.ty == Ty::List);
    let required = member.required && !outer.is_optional;
    let at = [outer.at.clone(), vec![member.name.clone()]].concat();
    let needed = inner.members.iter().filter(|member| member.required).count();
    let items = if is_list { member.shape.shortest.unwrap_or(0).max(1) } else { 1 };
    let is_simple = needed < 2 && !is_list && at.len() <= OPTIONAL_DEPTH && inner.members.len() <= OPTIONAL_MEMBERS;
    let opens = inner.ty == Ty::Object
        && !inner.members.is_empty()
        && inner.members.iter().all(|member| !member.name.is_empty() && member.name.parse::<usize>().is_err())
        && member.shape.obstacle().is_none()
        && items <= ITEMS_SAID
        && (required || outer.one_of.is_some() && at.len() == 1 || is_simple && !member.shape.unsaid);
    let is_unsaid = outer.is_unsaid || member.shape.unsaid;
    if !opens {
        let name = fields::joined(&outer.prefix, &member.name) + &outer.suffix;
        let one_of = outer.one_of.clone().filter(|_| !required && at.len() > 1);
        return flat.push(Member { name, required, shape: Shape { unsaid: is_unsaid, ..member.shape }, at, one_of });
    }
    let is_whole = required || outer.one_of.is_some() && at.len() == 1;
    let is_line =
        is_list && pattern!(r"\b(line|item|entry|row)$").is_match(&english::singular(&english::label(&member.name)));
    for place in 0..items {
        let at = [at.clone(), Vec::from_iter(is_list.then(|| place.to_string()))].concat();
        let trail = Trail {
            prefix: if is_line { outer.prefix.clone() } else { fields::prefix(&outer.prefix, &member.name, noun) },
            suffix: if items > 1 { format!("_{}", place + 1) } else { outer.suffix.clone() },
            is_optional: !is_whole,
            is_unsaid,
            one_of: match (is_whole, needed) {
                (true, 0) => Some(at.join("_")),
                (true, _) => None,
                (false, _) => outer.one_of.clone(),
            },
            is_item: outer.is_item || is_list,
            at,
        };
        for own in &inner.members {
            // An optional object is given by its one required member, and an item of a list by its required ones.
            let is_extra = !own.required && needed > 0 && (!is_whole || trail.is_item);
            let mut trail = Trail { is_unsaid: trail.is_unsaid || is_extra, ..trail.clone() };
            if is_line && ["id", "name"].contains(&own.name.as_str()) {
                trail.prefix = english::singular(&english::words(&member.name).join("_"));
            }
            open(own.clone(), &trail, noun, flat);
        }
    }
    // No user asks for more items, but a call with more is sound.
    for place in (items..member.shape.longest.unwrap_or(usize::MAX).min(ITEMS_TAKEN)).filter(|_| is_list) {
        let (name, at) = (format!("{}_{}", member.name, place + 1), [at.clone(), vec![place.to_string()]].concat());
        flat.push(Member {
            name,
            at,
            shape: Shape { ty: Ty::Object, unsaid: true, ..Shape::default() },
            ..Member::default()
        });
    }
}
