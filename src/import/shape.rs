//! A JSON Schema as the importer needs it: references followed, alternatives settled, and of bounded size.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::evidence::Evidence;
use super::schema::{standard_type, target};

/// How deep optional members of an input are read, and those of an output.
const OPTIONAL_DEPTH: usize = 3;
/// How many references, alternatives and members may lead to one schema.
const STEP_LIMIT: usize = 40;
/// How many schemas are read for one tool. References can make a small file stand for billions.
const SCHEMA_LIMIT: usize = 4_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Ty {
    #[default]
    Any,
    Text,
    Integer,
    Number,
    Boolean,
    Object,
    List,
}

#[derive(Debug, Clone, Default)]
pub struct Shape {
    pub ty: Ty,
    /// The name of the definition that it refers to.
    pub title: String,
    pub description: String,
    pub format: String,
    pub pattern: String,
    pub values: Vec<Json>,
    /// What each of `values` stands for, where the description says.
    pub meanings: Vec<String>,
    pub examples: Vec<Json>,
    pub default: Option<Json>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub multiple: Option<f64>,
    /// The least and the most characters of a text, or items of a list.
    pub shortest: Option<usize>,
    pub longest: Option<usize>,
    pub members: Vec<Member>,
    /// A list's items, or the values of an object that takes any key.
    pub item: Option<Box<Shape>>,
    /// A call may hold it, but no user should ask for it.
    pub unsaid: bool,
    pub nullable: bool,
    /// It tells alternatives apart, so users state it even where only one of them is drawn.
    pub is_tag: bool,
    /// In a map, the member of each item that repeats its key.
    pub keyed_by: String,
    pub evidence: Option<Box<Evidence>>,
    /// Why it could not be read.
    pub unreadable: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Member {
    pub name: String,
    pub required: bool,
    pub shape: Shape,
    /// For an argument that stands inside another: the names and places that lead to it.
    pub at: Vec<String>,
    /// The required object that it is in, if that requires none of its members.
    pub one_of: Option<String>,
}

impl Member {
    fn new(name: &str, required: bool, shape: Shape) -> Self {
        Self { name: name.to_owned(), required, shape, ..Self::default() }
    }

    /// The names that lead to an argument.
    pub fn path(&self) -> Vec<String> {
        let steps = self.at.iter().filter(|step| step.parse::<usize>().is_err());
        if self.at.is_empty() { vec![self.name.clone()] } else { steps.cloned().collect() }
    }
}

impl Shape {
    pub fn of_input(schema: &Json) -> Self {
        Reader { document: schema, open: Vec::new(), left: SCHEMA_LIMIT }.read(schema, 0, 0)
    }

    /// Nothing, if the schema does not say what the result holds.
    pub fn of_output(schema: &Json, document: &Json) -> Option<Self> {
        let shape = Reader { document, open: Vec::new(), left: SCHEMA_LIMIT }.read(schema, 0, 0);
        let vague = |shape: &Shape| matches!(shape.ty, Ty::Any | Ty::Object) && shape.members.is_empty();
        (!vague(&shape) || shape.item.is_some()).then_some(shape)
    }

    /// A list's item, or else itself.
    pub fn single(&self) -> &Shape {
        self.item.as_deref().filter(|_| self.ty == Ty::List).unwrap_or(self)
    }

    pub fn single_mut(&mut self) -> &mut Shape {
        if self.ty == Ty::List { self.item.get_or_insert_default() } else { self }
    }

    /// Whether it is an object that takes any key.
    pub fn is_map(&self) -> bool {
        self.ty == Ty::Object && self.members.is_empty() && self.item.is_some()
    }

    /// The item of a list or a map, or else itself.
    pub fn element(&self) -> &Shape {
        self.item.as_deref().filter(|_| self.ty == Ty::List || self.is_map()).unwrap_or(self)
    }

    pub fn element_mut(&mut self) -> &mut Shape {
        if self.ty == Ty::List || self.is_map() { self.item.get_or_insert_default() } else { self }
    }

    /// The shortest way to a member that ends in these names.
    pub fn path_ending_in(&self, end: &[String]) -> Option<Vec<String>> {
        let mut open = std::collections::VecDeque::from([(Vec::new(), self)]);
        while let Some((path, shape)) = open.pop_front() {
            if path.ends_with(end) && shape.element().is_scalar() {
                return Some(path);
            }
            let members = shape.element().members.iter();
            open.extend(
                members.map(|member| ([&path[..], std::slice::from_ref(&member.name)].concat(), &member.shape)),
            );
        }
        None
    }

    pub fn evidence(&self) -> &Evidence {
        static NONE: LazyLock<Evidence> = LazyLock::new(Evidence::default);
        self.evidence.as_deref().unwrap_or(&NONE)
    }

    pub fn evidence_mut(&mut self) -> &mut Evidence {
        self.evidence.get_or_insert_default()
    }

    /// Adds what is known of the same member elsewhere. A note outweighs any recorded call.
    pub fn pool_evidence(&mut self, other: &Shape) {
        let (theirs, is_alike) = (other.evidence(), self.ty == other.ty);
        if !is_alike || !theirs.has_values() || theirs.witness < self.evidence().witness || !self.values.is_empty() {
            return;
        }
        let own = self.evidence_mut();
        if theirs.witness > own.witness || !own.has_values() {
            *own = Evidence { id_of: None, called: None, phrases: Vec::new(), ..theirs.clone() };
        } else if own.spoken.is_empty() {
            let more: Vec<Json> = theirs.values.iter().filter(|value| !own.values.contains(value)).cloned().collect();
            own.values.extend(more);
            let span = |a: [f64; 3], b: [f64; 3]| [a[0].min(b[0]), a[1].max(b[1]), a[2].min(b[2])];
            own.range = own.range.into_iter().chain(theirs.range).reduce(span);
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self.ty, Ty::Object | Ty::List) && self.unreadable.is_none()
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    /// Keeps some of its values, each with its meaning.
    pub fn keep_values(&mut self, keeps: impl Fn(&Json) -> bool) {
        let mut kept = self.values.iter().map(&keeps);
        self.meanings.retain(|_| kept.next().unwrap_or(false));
        self.values.retain(keeps);
    }

    /// Why no value of it can be drawn, if none can.
    pub fn obstacle(&self) -> Option<String> {
        let nested = (self.single().ty == Ty::List).then(|| "it is a list of lists".to_owned());
        let in_member = || {
            let mut required = self.single().members.iter().filter(|member| member.required);
            required.find_map(|member| Some(format!("it requires `{}`, and {}", member.name, member.shape.obstacle()?)))
        };
        self.unreadable.clone().or_else(|| self.single().unreadable.clone()).or(nested).or_else(in_member)
    }

    /// Becomes a shape whose values meet `other` too. Where both have words, its own stay.
    fn absorb(&mut self, other: Shape) {
        if self.ty == Ty::Any || (self.ty, other.ty) == (Ty::Number, Ty::Integer) {
            self.ty = other.ty;
        }
        let texts = [&mut self.title, &mut self.description, &mut self.format, &mut self.pattern];
        for (own, others) in texts.into_iter().zip([other.title, other.description, other.format, other.pattern]) {
            if own.is_empty() {
                *own = others;
            }
        }
        if self.values.is_empty() {
            (self.values, self.meanings) = (other.values, other.meanings);
        } else if !other.values.is_empty() {
            self.keep_values(|value| other.values.contains(value));
        }
        self.examples.extend(other.examples);
        self.default = self.default.take().or(other.default);
        self.minimum = self.minimum.into_iter().chain(other.minimum).reduce(f64::max);
        self.maximum = self.maximum.into_iter().chain(other.maximum).reduce(f64::min);
        self.shortest = self.shortest.max(other.shortest);
        self.longest = self.longest.into_iter().chain(other.longest).min();
        let common = |a: f64, b: f64| if a.max(b) % a.min(b) == 0.0 { a.max(b) } else { a * b };
        self.multiple = self.multiple.into_iter().chain(other.multiple).reduce(common);
        match (&mut self.item, other.item) {
            (Some(own), Some(item)) => own.absorb(*item),
            (own, item) => *own = own.take().or(item),
        }
        (self.nullable, self.is_tag) = (self.nullable || other.nullable, self.is_tag || other.is_tag);
        (self.unsaid, self.unreadable) = (self.unsaid || other.unsaid, self.unreadable.take().or(other.unreadable));
        for member in other.members {
            match self.members.iter_mut().find(|own| own.name == member.name) {
                Some(own) => {
                    own.required |= member.required;
                    own.shape.absorb(member.shape);
                }
                None => self.members.push(member),
            }
        }
    }
}

struct Reader<'j> {
    document: &'j Json,
    /// The references that are being followed.
    open: Vec<&'j str>,
    left: usize,
}

impl<'j> Reader<'j> {
    fn read(&mut self, schema: &'j Json, depth: usize, steps: usize) -> Shape {
        let unreadable = |why: String| Shape { unreadable: Some(why), ..Shape::default() };
        if self.left == 0 || steps > STEP_LIMIT {
            return unreadable("its schema is too large or too deep".into());
        }
        self.left -= 1;
        let mut shape = own_keys(schema);
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let required: rustc_hash::FxHashSet<&str> = required.collect();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let required = required.contains(name.as_str()) || property["required"] == true;
            // Half of the allowance is kept for what is required.
            let inner = match required || depth == 0 || depth <= OPTIONAL_DEPTH && self.left > SCHEMA_LIMIT / 2 {
                true => self.read(property, depth + 1, steps + 1),
                false => unreadable("it lies too deep".into()),
            };
            shape.members.push(Member::new(name, required, inner));
        }
        let item = [&schema["items"], &schema["items"][0], &schema["prefixItems"][0], &schema["additionalProperties"]];
        shape.item =
            item.into_iter().find(|item| item.is_object()).map(|item| self.read(item, depth, steps + 1).into());
        if let Some(reference) = schema["$ref"].as_str() {
            let inner = match target(self.document, reference) {
                None => unreadable(format!("`{reference}` is not in the file, nor in one near it")),
                Some(_) if self.open.contains(&reference) => unreadable("it holds itself".into()),
                Some(inner) => {
                    self.open.push(reference);
                    let shape = self.read(inner, depth, steps + 1);
                    self.open.pop();
                    Shape { title: reference.rsplit('/').next().unwrap_or_default().to_owned(), ..shape }
                }
            };
            shape.absorb(inner);
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            shape.absorb(self.read(part, depth, steps + 1));
        }
        for branches in ["oneOf", "anyOf"].iter().filter_map(|key| schema[key].as_array()) {
            shape.nullable |= branches.iter().any(|branch| branch["type"] == "null");
            let branches = branches.iter().filter(|branch| branch["type"] != "null");
            settle(&mut shape, branches.map(|branch| self.read(branch, depth, steps + 1)).collect());
        }
        for name in schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str) {
            shape.absorb(Shape { members: vec![Member::new(name, true, Shape::default())], ..Shape::default() });
        }
        match shape.ty {
            Ty::Any if !shape.members.is_empty() => shape.ty = Ty::Object,
            Ty::Any if schema.get("items").is_some() => shape.ty = Ty::List,
            Ty::Any if shape.item.is_some() => shape.ty = Ty::Object,
            Ty::List if shape.item.is_none() => shape.item = Some(Box::default()),
            _ => {}
        }
        shape
    }
}

/// Goes by the first alternative that can be drawn. Alternatives that are constants add up to one enum, and so do the
/// tags of those that require the same.
fn settle(shape: &mut Shape, mut branches: Vec<Shape>) {
    if branches.is_empty() {
        return;
    }
    let mut chosen = branches.remove(branches.iter().position(|branch| branch.obstacle().is_none()).unwrap_or(0));
    let tag = tag(&chosen, &branches);
    let needs = |branch: &Shape| -> Vec<(String, Ty)> {
        let required = branch.members.iter().filter(|member| member.required && Some(&member.name) != tag.as_ref());
        required.map(|member| (member.name.clone(), member.shape.ty)).collect()
    };
    let needed = needs(&chosen);
    for mut other in branches {
        if !chosen.values.is_empty() && other.ty == chosen.ty {
            chosen.values.append(&mut other.values);
            chosen.meanings.append(&mut other.meanings);
        }
        let is_alike = tag.is_some() && needs(&other) == needed;
        for own in shape.members.iter_mut().chain(&mut chosen.members) {
            match other.member(&own.name) {
                theirs if Some(&own.name) == tag.as_ref() => {
                    (own.required, own.shape.is_tag, own.shape.default) = (true, true, None);
                    let more = theirs.filter(|_| is_alike && !own.shape.values.is_empty());
                    own.shape.values.extend(more.into_iter().flat_map(|theirs| theirs.shape.values.clone()));
                }
                // Giving what another alternative requires might meet both, which `oneOf` forbids.
                Some(theirs) => own.shape.unsaid |= theirs.required && tag.is_none() && !own.required,
                None => own.shape.unsaid |= is_alike,
            }
        }
        // A call may follow another alternative, though no user asks for that.
        other.members.retain(|theirs| chosen.ty == Ty::Object && chosen.member(&theirs.name).is_none());
        for Member { name, shape, .. } in other.members {
            chosen.members.push(Member::new(&name, false, Shape { unsaid: true, ..shape }));
        }
    }
    shape.absorb(chosen);
}

/// The member that has one value in each alternative, and another in each.
fn tag(chosen: &Shape, others: &[Shape]) -> Option<String> {
    let tells_apart = |own: &&Member| {
        let differs = |theirs: &Member| theirs.shape.values.len() == 1 && theirs.shape.values != own.shape.values;
        own.shape.values.len() == 1 && others.iter().all(|other| other.member(&own.name).is_some_and(differs))
    };
    chosen.members.iter().find(tells_apart).filter(|_| !others.is_empty()).map(|own| own.name.clone())
}

fn own_keys(schema: &Json) -> Shape {
    let text = |key: &str| schema[key].as_str().unwrap_or_default().to_owned();
    let listed = |many: &str, one: &str| -> Vec<Json> {
        let all = schema[many].as_array().into_iter().flatten().chain(schema.get(one));
        all.filter(|value| !value.is_null()).cloned().collect()
    };
    let count = |keys: [&str; 2]| keys.iter().find_map(|key| schema[key].as_u64()).map(|count| count as usize);
    let names = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let values = listed("enum", "const");
    let ty = match (
        names.iter().filter_map(|name| standard_type(name.as_str()?)).find(|name| *name != "null"),
        values.first(),
    ) {
        (Some("string"), _) | (None, Some(Json::String(_))) => Ty::Text,
        (Some("integer"), _) => Ty::Integer,
        (None, Some(Json::Number(_))) if values.iter().all(Json::is_i64) => Ty::Integer,
        (Some("number"), _) | (None, Some(Json::Number(_))) => Ty::Number,
        (Some("boolean"), _) | (None, Some(Json::Bool(_))) => Ty::Boolean,
        (Some("object"), _) => Ty::Object,
        (Some("array"), _) => Ty::List,
        _ => Ty::Any,
    };
    let margin = if ty == Ty::Integer { 1.0 } else { 0.01 };
    Shape {
        ty,
        description: text("description"),
        format: text("format"),
        pattern: text("pattern"),
        values,
        examples: listed("examples", "example"),
        default: schema.get("default").filter(|value| !value.is_null() && *value != "None" && *value != "").cloned(),
        minimum: schema["exclusiveMinimum"].as_f64().map(|bound| bound + margin).or(schema["minimum"].as_f64()),
        maximum: schema["exclusiveMaximum"].as_f64().map(|bound| bound - margin).or(schema["maximum"].as_f64()),
        multiple: schema["multipleOf"].as_f64().filter(|step| *step > 0.0),
        shortest: count(["minLength", "minItems"]),
        longest: count(["maxLength", "maxItems"]),
        unsaid: schema["readOnly"] == true || schema["deprecated"] == true,
        nullable: schema["nullable"] == true || names.contains(&json!("null")),
        meanings: meanings(schema),
        ..Shape::default()
    }
}

/// What each value stands for, as a titled constant or a generator's extension says.
fn meanings(schema: &Json) -> Vec<String> {
    let titled = schema.get("const").and_then(|_| schema.get("title").or(schema.get("description")));
    let listed = ["x-enum-descriptions", "x-enumNames", "enumNames"].iter().find_map(|key| schema[key].as_array());
    listed.into_iter().flatten().chain(titled).filter_map(|meaning| Some(meaning.as_str()?.to_owned())).collect()
}
