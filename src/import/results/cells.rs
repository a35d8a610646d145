//! The members of a result that are no cells of its records: paging, arguments that come back, and what a tool works out.

use serde_json::{Map, Value as Json};

use super::template::{Piece, Place, Template, written};
use super::{Fact, Role, effects, in_code};
use crate::engine::pack::identifier;
use crate::import::document::{Entry, quoted};
use crate::import::keys::Owner;
use crate::import::kinds::Typed;
use crate::import::lexicon::{Deed, LEXICON};
use crate::import::parameters::Parameter;
use crate::import::records::{KEY, Leaf, paging};
use crate::import::shape::{Member, Shape, Ty};
use crate::import::{english, fields, matching};

impl Template<'_, '_, '_> {
    /// A member of the envelope around a list.
    pub(super) fn paging(&mut self, member: &Member, around: &Shape) -> Option<Piece> {
        let (label, shape) = (english::label(&member.name).to_lowercase(), &member.shape);
        let Role::Lists(_) = self.outcome.role else { return self.echo(&member.name, shape, None) };
        let has =
            |pattern: &regex::Regex| around.members.iter().any(|other| pattern.is_match(&english::label(&other.name)));
        let (how, size) = (self.parameters.iter().find_map(paging), self.outcome.narrowed.page_size);
        let limit =
            self.parameters.iter().find(|known| known.entry.keys.get("test").is_some_and(|test| test == "limit"));
        let size = size.map(|size| limit.map_or(size.to_string(), |limit| format!("({} or {size})", in_code(limit))));
        let is_next =
            pattern!("^next( page)?( cursor| token| offset| page)?$|^(end )?cursor$|^continuation").is_match(&label);
        let code = match shape.ty {
            Ty::Boolean if pattern!(r"more|has next|truncated").is_match(&label) => "next_page != None".to_owned(),
            Ty::Boolean if label == "is last" => "next_page == None".to_owned(),
            Ty::Text if is_next && how.is_some() && shape.format.is_empty() && !shape.description.contains("URL") => {
                return Some(Piece {
                    code: "(None if next_page == None else str(next_page))".into(),
                    may_be_none: true,
                });
            }
            Ty::Integer | Ty::Number if is_next && how.is_some_and(|how| how != "cursor") => {
                return Some(Piece { code: "next_page".into(), may_be_none: true });
            }
            Ty::Integer | Ty::Number => match label.as_str() {
                label if pattern!("^(total pages|pages|page count|last page)$").is_match(label) => {
                    size.map_or("1".to_owned(), |size| format!("max(1, (total + {size} - 1) // {size})"))
                }
                label if pattern!("^(count|size|returned|item count)$").is_match(label) && has(pattern!("total")) => {
                    "len(results)".to_owned()
                }
                label if pattern!("total|count$|^number of").is_match(label) => "total".to_owned(),
                label if LEXICON.labels.limit.matches(label) => size.unwrap_or("max(1, len(results))".into()),
                label if pattern!("^(current )?page( number)?$|^(offset|skip|start at)$").is_match(label) => {
                    let given = self.parameters.iter().find(|known| {
                        paging(known).is_some_and(|how| how != "cursor" && (how == "page") == label.contains("page"))
                    });
                    let first = u8::from(label.contains("page"));
                    given.map_or(first.to_string(), |given| format!("({} or {first})", in_code(given)))
                }
                _ => return self.echo(&member.name, shape, None),
            },
            _ => return self.echo(&member.name, shape, None),
        };
        Some(code.into())
    }

    /// A member that says that all went well.
    pub(super) fn acknowledgement(&self, name: &str, shape: &Shape) -> Option<Piece> {
        let label = english::label(name);
        let is_done = label == english::participle(&self.tool.purpose.verb);
        let good = shape
            .values
            .iter()
            .chain(&shape.evidence().values)
            .filter_map(Json::as_str)
            .find(|value| LEXICON.labels.success.matches(value));
        match shape.ty {
            Ty::Boolean if LEXICON.labels.success.matches(&label) || label == "status" || is_done => {
                Some("True".to_owned().into())
            }
            Ty::Text if LEXICON.labels.acknowledgement.matches(&label) => {
                let is_free = shape.values.is_empty() && !matching::allowed(shape, vec!["ok".into()]).is_empty();
                good.or(is_free.then_some("ok")).map(|word| quoted(word).into())
            }
            _ => None,
        }
    }

    /// A member that repeats an argument: by its name, or as the same id.
    pub(super) fn echo(&self, name: &str, shape: &Shape, key: Option<usize>) -> Option<Piece> {
        let essence = |name: &str| fields::essence(name, self.tool.purpose.noun());
        let is_new = |name: &str| english::words(name).contains(&"new".to_owned());
        let suits = |known: &&Parameter| {
            let is_allowed = known.key().is_some() && known.key() == key
                || matching::holds_all(shape.single(), &self.kinds.all[&known.typed.kind]);
            is_allowed && known.typed.list == (shape.ty == Ty::List)
        };
        let given = self.parameters.iter().filter(suits);
        let same_id = given
            .clone()
            .filter(|known| key.is_some() && known.key() == key && known.is_certain())
            .min_by_key(|known| is_new(known.name()) != is_new(name));
        let given = given
            .clone()
            .find(|known| known.name() == name)
            .or(same_id)
            .or(given.clone().find(|known| essence(known.name()) == essence(name) && known.key() == key))?;
        let code = written(in_code(given), &english::label(name), &given.ty, shape);
        Some(Piece { code, may_be_none: !given.member.required && !given.has("default") })
    }

    /// A member of a result that follows from the call, or that the tool works out.
    pub(super) fn returned(&mut self, name: &str, shape: &Shape, is_needed: bool, place: &Place) -> Option<Piece> {
        let (tool, label) = (self.tool, english::label(name));
        let typed = self.kinds.of(Owner { noun: &place.noun, ..tool.owner() }, name, shape, None);
        let (leaf, key) = (Leaf { name, shape, typed: &typed }, typed.key.map(|(key, _)| key));
        let kind = self.kinds.all[&typed.kind].clone();
        if let Some(piece) = self.state(&leaf).or_else(|| self.subset(&leaf)).or_else(|| self.echo(name, shape, key)) {
            return Some(piece);
        }
        if tool.purpose.writes {
            let status = self.changed_status(shape).filter(|_| fields::essence(name, &place.noun) == "status");
            return status.or_else(|| self.acknowledgement(name, shape));
        }
        if let Some(draw) =
            self.arithmetic().filter(|_| matches!(shape.ty, Ty::Integer | Ty::Number | Ty::Text) && is_needed)
        {
            let code = self
                .news(&Leaf { typed: &Typed { kind: "number".into(), ..Typed::default() }, ..leaf }, Some(draw))?
                .code;
            return Some(if shape.ty == Ty::Text { format!("str({code})") } else { code }.into());
        }
        if let Some((typed, draw)) = self.in_record(&leaf) {
            let is_wrapped = leaf.typed.list && !typed.list;
            let piece = self.news(&Leaf { typed: &typed, ..leaf }, Some(draw))?;
            return Some(if is_wrapped { format!("[{}]", piece.code).into() } else { piece });
        }
        let meaning = self.parameters.iter().find(|known| {
            let meanings = &known.member.shape.meanings;
            !typed.list && !meanings.is_empty() && meanings.iter().all(|meaning| kind.texts().any(|own| own == meaning))
        });
        if let Some(given) = meaning {
            let pairs = given.member.shape.values.iter().zip(&given.member.shape.meanings);
            let pairs: Vec<String> = pairs
                .filter_map(|(code, meaning)| Some(format!("{}: {}", quoted(code.as_str()?), quoted(meaning))))
                .collect();
            return Some(format!("{{{}}}[{}]", pairs.join(", "), in_code(given)).into());
        }
        let is_login = pattern!("(?i)login|logged|auth").is_match(tool.name()) && shape.ty == Ty::Boolean;
        match self.acknowledgement(name, shape).filter(|_| shape.ty == Ty::Boolean || !shape.values.is_empty()) {
            _ if is_login => self.news(&leaf, Some("True".into())),
            Some(Piece { code, .. }) if shape.ty == Ty::Text => self.news(&leaf, Some(code)),
            Some(piece) => Some(piece),
            None if typed.is_unknown
                || pattern!("(exit|error) code$").is_match(&label)
                || shape.shortest > Some(1) && typed.list =>
            {
                None
            }
            None if label == format!("{} ID", tool.purpose.noun()) => self.news(&leaf, None),
            None if (kind.is_vague || shape.ty == Ty::Boolean) && !is_needed => None,
            None => self.news(&leaf, None),
        }
    }

    /// Adds a column for what the user learns.
    fn news(&mut self, leaf: &Leaf, draw: Option<String>) -> Option<Piece> {
        let mut column = leaf.column();
        let wanted = identifier(&column.name).to_string();
        let mut names = [wanted.clone(), format!("{wanted}_found")].into_iter();
        let is_free = |name: &String| {
            !self.outcome.returns.contains_key(name) && self.parameters.iter().all(|known| in_code(known) != *name)
        };
        column.name = names.find(is_free)?;
        let (typed, ty) = (leaf.typed, self.kinds.all.get(&leaf.typed.kind).map_or("number", |kind| kind.ty()));
        self.outcome.improvises |= draw.is_none();
        let mut entry = Entry::default().with("kind", typed.kind.as_str()).with("list", typed.list).with("draw", draw);
        if let Some((key, evidence)) = typed.key.filter(|_| !typed.list) {
            entry.note = format!("link: by its {evidence}");
            self.outcome.gives.push(key);
        }
        self.outcome.returns.insert(column.name.clone(), entry);
        self.outcome.shows.push(column.name.clone());
        self.outcome.news.push(Fact::of(&column));
        Some(written(column.name, &column.label, ty, leaf.shape).into())
    }

    /// The cell of its record that a leaf shows. The lines of a file are its content, whichever tool shows them.
    fn in_record(&mut self, leaf: &Leaf) -> Option<(Typed, String)> {
        let Role::ActsOn(at, id) = &self.outcome.role else { return None };
        let is_content = self.kinds.all[&leaf.typed.kind].stock == "content";
        let (typed, adds) = (
            Typed { list: leaf.typed.list && !is_content, ..leaf.typed.clone() },
            is_content || self.tool.purpose.deed == Deed::Get,
        );
        let leaf =
            Leaf { name: if is_content { "content" } else { leaf.name }, shape: leaf.shape.single(), typed: &typed };
        let essence = self.records.column_for(*at, &leaf, adds, self.kinds)?;
        let entity = &self.records.entities[*at];
        let column = Some(&entity.columns[&essence]).filter(|column| is_content || !column.nullable)?;
        let cell = format!("{}[{id}].{}", entity.name, column.name);
        // Nobody reads an empty file, and a search of one finds what it looks for.
        let sought =
            self.parameters.iter().find(|known| is_content && known.member.required && known.label == "pattern");
        self.outcome.fits.extend(column.nullable.then(|| format!("{cell} != None")));
        self.outcome.fits.extend(sought.map(|known| format!("{} in {cell}", in_code(known))));
        Some((column.typed.clone(), if column.nullable && is_content { format!("{cell} or ''") } else { cell }))
    }

    /// The ids in a list such as the watchlist, as the call leaves it.
    fn subset(&self, leaf: &Leaf) -> Option<Piece> {
        let entity =
            &self.records.entities[self.parameters.iter().find_map(Parameter::key).filter(|_| leaf.typed.list)?];
        let flag = entity.columns.get(&format!("_in {}", fields::essence(leaf.name, "")))?;
        Some(
            format!("[held.{} for held in where({}, {}=True)]", entity.columns[KEY].name, entity.name, flag.name)
                .into(),
        )
    }

    fn changed_status(&self, shape: &Shape) -> Option<Piece> {
        let Role::ActsOn(at, _) = self.outcome.role else { return None };
        let state = effects::new_status(self.tool, &self.records.entities[at], self.kinds)?;
        matching::as_allowed(shape, &state.as_str().into()).map(|_| quoted(&state).into())
    }

    /// A balance or the current folder, which one tool changes and others report.
    fn state(&mut self, leaf: &Leaf) -> Option<Piece> {
        let (tool, label, kind) = (self.tool, english::label(leaf.name), &self.kinds.all[&leaf.typed.kind]);
        let name = match kind.ty() {
            _ if leaf.typed.list || leaf.typed.key.is_some() || leaf.typed.is_unknown => return None,
            "integer" | "number" if LEXICON.labels.balance.matches(&label) => "balance".to_owned(),
            "text" if label.starts_with("current ") => identifier(leaf.name).to_string(),
            _ => return None,
        };
        let named = self.parameters.iter().filter(|known| known.member.required && !known.typed.list);
        let own = named.clone().find_map(|known| {
            Some((known.key().filter(|key| self.records.entities[*key].columns.contains_key(&name))?, in_code(known)))
        });
        let shared = match tool.purpose.writes && own.is_none() {
            true => Some(self.records.state(tool, &name, leaf, self.kinds)),
            false => self.records.other(tool.definition.source, &format!("{name}_state")),
        };
        let (at, id) = own.or(shared.map(|at| (at, "1".to_owned())))?;
        let (entity, column) = (&self.records.entities[at], &self.records.entities[at].columns[&name]);
        let (typed, before) = (column.typed.clone(), format!("{}[{id}].{}", entity.name, column.name));
        if !tool.purpose.writes {
            return self.news(&Leaf { typed: &typed, ..*leaf }, Some(before));
        }
        let amount =
            named.clone().find(|known| known.label.ends_with("amount") && self.kinds.all[&known.typed.kind].is_money);
        let after = match amount.map(in_code).filter(|_| name == "balance") {
            Some(amount) if LEXICON.credit_verbs.has(&tool.purpose.verb) => format!("{before} + {amount}"),
            Some(amount) if LEXICON.debit_verbs.has(&tool.purpose.verb) => {
                self.outcome.fits.push(format!("{before} >= {amount}"));
                format!("{before} - {amount}")
            }
            _ => in_code(named.clone().find(|known| name != "balance" && known.ty == "text")?),
        };
        let values = Map::from_iter([(column.name.clone(), after.clone().into())]);
        let effect = Entry::default().with("set", entity.name.as_str()).with("key", id).with("values", values);
        self.outcome.effects.push(effect.noting(format!("guess: from its result's `{}`", leaf.name)));
        self.news(&Leaf { typed: &typed, ..*leaf }, Some(after))
    }

    /// The result of a tool that does plain arithmetic.
    fn arithmetic(&self) -> Option<String> {
        let is_number = |known: &Parameter| {
            ["integer", "number"].contains(&known.ty.as_str())
                && known.key().is_none()
                && known.member.required
                && !known.typed.list
        };
        match (self.parameters, self.tool.purpose.verb.as_str()) {
            ([only], "calculate" | "evaluate" | "compute") if only.label == "expression" => {
                Some(format!("calculate({}, 2)", in_code(only)))
            }
            ([first, second], verb) if is_number(first) && is_number(second) => {
                let sign = [("add", '+'), ("subtract", '-'), ("multiply", '*'), ("divide", '/')]
                    .into_iter()
                    .find(|(own, _)| *own == verb)?
                    .1;
                Some(format!("round({} {sign} {}, 4)", in_code(first), in_code(second)))
            }
            _ => None,
        }
    }

    /// "The inventory by status" is a count for each status.
    pub(super) fn counts(&mut self, shape: &Shape) -> Option<String> {
        let counts = shape.item.as_ref().is_none_or(|item| matches!(item.ty, Ty::Integer | Ty::Number));
        let groups = self
            .kinds
            .groups(self.tool.definition.source, self.tool.purpose.described.as_deref()?)
            .filter(|_| counts)?
            .to_vec();
        let record =
            self.tool.purpose.object.iter().chain(self.tool.purpose.described.iter().flatten()).find_map(|noun| {
                let entity = &self.records.entities
                    [self.kinds.keys.of_noun(self.tool.definition.source, &english::singular(noun))?];
                Some((entity.name.clone(), entity.status()?.name.clone()))
            });
        let (count, typed) =
            (Shape { ty: Ty::Integer, ..Shape::default() }, Typed { kind: "integer".into(), ..Typed::default() });
        let entries = groups.iter().filter_map(Json::as_str).take(8).filter_map(|group| {
            let draw = record.as_ref().map_or("between(2, 40)".to_owned(), |(entity, column)| {
                format!("count({entity}, {column}={})", quoted(group))
            });
            let piece =
                self.news(&Leaf { name: &format!("{group}_count"), shape: &count, typed: &typed }, Some(draw))?;
            Some(format!("{}: {}", quoted(group), piece.code))
        });
        Some(format!("{{{}}}", entries.collect::<Vec<_>>().join(", ")))
    }

    /// What a tool with no output schema returns, where that is no record.
    pub(super) fn bare_answer(&mut self) -> String {
        let (tool, text) = (self.tool, Shape { ty: Ty::Text, ..Shape::default() });
        let place = Place {
            holder: super::template::Holder::Call,
            prefix: String::new(),
            noun: tool.purpose.noun().to_owned(),
            depth: 0,
        };
        let (name, shape) = match &self.outcome.role {
            _ if tool.purpose.writes => {
                return format!(
                    "{{'ok': True{}}}",
                    self.changed_status(&text).map(|state| format!(", 'status': {}", state.code)).unwrap_or_default()
                );
            }
            _ if self.arithmetic().is_some() => ("result", Shape { ty: Ty::Number, ..text }),
            // "The status of an order" is one cell of it.
            Role::ActsOn(at, _) => (
                tool.purpose.noun(),
                if self.records.entities[*at]
                    .columns
                    .get(tool.purpose.noun())
                    .is_some_and(|column| self.kinds.all[&column.typed.kind].ty() != "text")
                {
                    Shape::default()
                } else {
                    text
                },
            ),
            _ => return self.counts(&Shape::default()).unwrap_or_else(|| "{'ok': True}".to_owned()),
        };
        let noun = self.outcome.role.entity().map_or(place.noun.clone(), |at| self.records.entities[at].noun.clone());
        let piece = self.returned(name, &shape, true, &Place { noun, ..place }).filter(|_| !name.is_empty());
        piece.map_or("{'ok': True}".to_owned(), |piece| format!("{{{}: {}}}", quoted(name), piece.code))
    }
}
