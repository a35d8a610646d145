//! Draws one request of an errand: what it is about, and the way in which the user puts each part.

use std::rc::Rc;

use typed_index_collections::{TiVec, ti_vec};

use super::move_of;
use crate::base::random::{Draw as _, Random};
use crate::base::value::Value;
use crate::engine::generate::scenario::RecipeContext;
use crate::engine::pack::expression::Expression;
use crate::engine::pack::{AIM, Column, Draw, ErrandId, FindId, Pack, RuleId, Way};
use crate::engine::record::{Move, Split};
use crate::engine::world::World;

/// How often a row is drawn before one of the split is given up.
const ROW_TRIES: usize = 60;

#[derive(Debug, Clone)]
pub struct Request {
    pub errand: ErrandId,
    /// The rule that it was drawn to test.
    pub rule: Option<RuleId>,
    /// The aim and every draw.
    pub(super) locals: Vec<Value>,
    /// How the user puts each find that the request needs.
    pub put: TiVec<FindId, Option<Rc<Put>>>,
    /// The finds that the user has said earlier, and those that they keep back.
    pub known: Vec<FindId>,
    pub withheld: Vec<FindId>,
    /// The rules that an earlier turn has found it to keep.
    pub(super) cleared: Vec<RuleId>,
    /// Of a change, the user asks for what the errand `tells` too.
    pub is_curious: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Put {
    pub way: usize,
    /// A value for each of the way's `says`.
    pub values: Vec<Value>,
}

/// What a draw may look at.
#[derive(Clone, Copy)]
pub struct Drawer<'a> {
    pub recipe: &'a RecipeContext<'a>,
    pub world: &'a World<'a>,
    pub split: Split,
}

impl Drawer<'_> {
    fn holds(&self, test: Option<&Expression>, locals: &[Value], random: &mut Random) -> bool {
        test.is_none_or(|test| self.world.evaluate_on(test, locals, random.bits()).is_true())
    }

    /// A row whose key is held out must be one of this split.
    fn value(&self, draw: &Draw, locals: &[Value], random: &mut Random) -> Value {
        let is_ours = |value: &Value| {
            let key = draw.row_of.zip(value.as_i64()).and_then(|(entity, number)| {
                let (declared, row) =
                    (&self.recipe.pack.entities[entity], self.world.row(entity, number as u32, true)?);
                Some((declared.columns[declared.key?].kind, self.world.cell(&row, declared.key?)))
            });
            key.is_none_or(|(kind, key)| self.recipe.allows(kind, &key, self.split))
        };
        (0..ROW_TRIES)
            .map(|_| self.world.evaluate_on(&draw.value, locals, random.bits()))
            .find(is_ours)
            .unwrap_or_default()
    }

    /// What holds for a whole dialogue, after room for the aim and an empty `past`.
    pub fn user(&self, random: &mut Random) -> Vec<Value> {
        let mut locals = vec![Value::Null; AIM];
        locals[AIM - 1] = Value::List(Default::default());
        for draw in &self.recipe.pack.errands.user {
            locals.push(self.value(draw, &locals, random));
        }
        locals
    }

    /// `aim` is a rule, with whether the request is to break it. `earlier` has the finds that hold for the dialogue.
    pub fn request(
        &self,
        random: &mut Random,
        errand: ErrandId,
        aim: Option<(RuleId, bool)>,
        user: &[Value],
        earlier: &[(FindId, Rc<Put>)],
    ) -> Option<Request> {
        let (pack, mut locals) = (self.recipe.pack, user.to_vec());
        let declared = &pack.errands.all[errand];
        let name = |aim: Option<(RuleId, bool)>| {
            aim.map_or(Value::Null, |(rule, _)| Value::Text(pack.policy.rules[rule].name.clone()))
        };
        let breaks = aim.filter(|(_, breaks)| *breaks);
        locals[..AIM - 1].clone_from_slice(&[Value::Text(declared.name.clone()), name(aim), name(breaks)]);
        for draw in &declared.draws {
            locals.push(self.value(draw, &locals, random));
        }
        self.holds(declared.when.as_ref(), &locals, random).then_some(())?;
        let mut put = ti_vec![None; pack.errands.finds.len()];
        for (find, said) in earlier {
            put[*find] = Some(said.clone());
        }
        let (known, rule) = (earlier.iter().map(|(find, _)| *find).collect(), aim.map(|(rule, _)| rule));
        let (withheld, cleared) = Default::default();
        let mut request = Request { errand, rule, locals, put, known, withheld, cleared, is_curious: false };
        for find in pack.errands.needs(errand) {
            self.put(random, &mut request, find, breaks.map(|(rule, _)| rule))?;
        }
        Some(request)
    }

    /// Chooses a way for a find and for all that it needs, where they have none yet.
    fn put(&self, random: &mut Random, request: &mut Request, find: FindId, breaks: Option<RuleId>) -> Option<()> {
        if request.put[find].is_some() {
            return Some(());
        }
        let ways = &self.recipe.pack.errands.finds[find].ways;
        let breaks_here = breaks.filter(|rule| ways.iter().any(|way| way.breaks == Some(*rule)));
        let mut weights = Vec::new();
        for (place, way) in ways.iter().enumerate().filter(|(_, way)| way.breaks == breaks_here) {
            if self.holds(way.when.as_ref(), &request.locals, random) {
                weights.push((
                    place,
                    way.weight * move_of(way.r#move.as_ref()).map_or(1.0, |kind| self.recipe.factor(kind)),
                ));
            }
        }
        let (way, mut locals) = (random.weighted(weights)?, request.locals.clone());
        for said in &ways[way].says {
            let value = self.world.evaluate_on(&said.draw, &locals, random.bits());
            locals.push(Some(value).filter(|value| !value.is_null() && !value.items().is_empty())?);
        }
        request.put[find] = Some(Rc::new(Put { way, values: locals.split_off(request.locals.len()) }));
        ways[way].code.needs.iter().try_for_each(|need| self.put(random, request, *need, breaks))
    }

    /// The finds that this user would keep back until asked.
    pub fn withheld(&self, random: &mut Random, request: &Request) -> Vec<FindId> {
        let finds = self.recipe.pack.errands.finds.iter_enumerated();
        let open = finds.filter(|(at, _)| request.put[*at].is_some() && !request.known.contains(at));
        let tests = open.filter_map(|(at, find)| Some((at, &find.withheld.as_ref()?.0)));
        let kept = tests.filter(|(_, test)| {
            self.holds(Some(*test), &request.locals, random)
                && random.chance(self.recipe.share(Move::Underspecify, 0.45))
        });
        kept.map(|(at, _)| at).collect()
    }

    /// The request with one draw made anew, to keep every rule, and one find put anew.
    pub fn retried(&self, random: &mut Random, request: &Request, (draw, find): (usize, FindId)) -> Option<Request> {
        let (errands, mut other) = (&self.recipe.pack.errands, request.clone());
        let place = AIM + errands.user.len() + draw;
        other.locals[1..AIM - 1].fill(Value::Null);
        other.locals[place] = self.value(&errands.all[request.errand].draws[draw], &other.locals[..place], random);
        other.put[find] = None;
        self.put(random, &mut other, find, None)?;
        Some(other).filter(|other| other.locals[place] != request.locals[place])
    }
}

impl Request {
    pub fn way<'p>(&self, pack: &'p Pack, find: FindId) -> Option<&'p Way> {
        Some(&pack.errands.finds[find].ways[self.put[find].as_ref()?.way])
    }

    /// A value that the user has stated, with its declaration.
    pub fn said<'p>(&self, pack: &'p Pack, name: &str) -> Option<(&'p Column, &Value)> {
        self.put.keys().filter(|find| !self.withheld.contains(find)).find_map(|find| {
            let mut said = self.way(pack, find)?.says.iter().zip(&self.put[find].as_ref()?.values);
            said.find(|(column, _)| column.name == name)
        })
    }

    /// Adds its draw `memory` to the `past` in a user's locals.
    pub(super) fn remember(&self, pack: &Pack, user: &mut [Value]) {
        let place = pack.errands.draws.iter().position(|draw| draw.name == "memory");
        let memory = place.map(|place| self.locals[user.len() + place].clone()).unwrap_or_default();
        user[AIM - 1] = user[AIM - 1].items().iter().cloned().chain([memory]).collect();
    }

    /// The ways of what the user says in the request itself.
    pub fn ways<'p>(&self, pack: &'p Pack) -> Vec<(FindId, &'p Way)> {
        let said = self.put.keys().filter(|find| !self.known.contains(find) && !self.withheld.contains(find));
        said.filter_map(|find| Some((find, self.way(pack, find)?))).collect()
    }

    /// Whether its very words break a rule, so that it can be refused with no lookup.
    pub fn is_plainly_forbidden(&self, pack: &Pack) -> bool {
        self.ways(pack).iter().any(|(_, way)| way.breaks.is_some())
    }

    /// The request without the last item of each list that grows, and with nothing else, if it has such a list.
    pub fn in_two(&self, pack: &Pack) -> Option<[Self; 2]> {
        let (mut parts, mut has_grown) = ([self.clone(), self.clone()], false);
        for (find, way) in self.ways(pack) {
            for (place, _) in
                way.says.iter().enumerate().filter(|(_, said)| pack.errands.all[self.errand].grows.contains(&said.name))
            {
                let items = self.put[find].as_ref()?.values[place].items();
                let (first, last) = items.split_at(items.len().checked_sub(1).filter(|kept| *kept > 0)?);
                for (part, items) in parts.iter_mut().zip([first, last]) {
                    Rc::make_mut(part.put[find].as_mut()?).values[place] = Value::List(items.into());
                }
                has_grown = true;
            }
        }
        has_grown.then_some(parts)
    }
}
