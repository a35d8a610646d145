//! One request of an errand, with the way in which the user puts each of its finds.

use std::rc::Rc;

use typed_index_collections::{TiVec, ti_vec};

use super::move_of;
use super::truth::{Drawer, Truth};
use crate::base::random::{Draw as _, Random};
use crate::base::value::Value;
use crate::engine::pack::{Column, ErrandId, FindId, Pack, Retry, RuleId, Way};
use crate::engine::record::Move;

type Puts = TiVec<FindId, Option<Rc<Put>>>;

#[derive(Debug, Clone)]
pub struct Request {
    pub errand: ErrandId,
    /// The rule that it was drawn to test.
    pub rule: Option<RuleId>,
    pub truth: Truth,
    pub(super) memory: Value,
    /// How the user puts each find that the request needs.
    pub put: Puts,
    /// The same for the finds that each of its parts has of its own.
    pub(super) parts: Vec<Puts>,
    /// It stands for one part of a request.
    pub is_part: bool,
    /// The finds that the user has said earlier, and those that they keep back.
    pub known: Vec<FindId>,
    pub withheld: Vec<FindId>,
    /// The rules that an earlier turn has found it to keep.
    pub(super) cleared: Vec<RuleId>,
    /// What an earlier turn has worked out and named.
    pub(super) named: Vec<(FindId, Value)>,
    /// What the assistant has worked out in each turn before the request, by find.
    pub(super) heard: Vec<Rc<[Value]>>,
    /// Of a change, the user asks for what the errand `tells` too.
    pub is_curious: bool,
    /// It comes in place of a yes to the request before it.
    pub has_turned: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Put {
    pub way: usize,
    /// A value for each of the way's `says`.
    pub values: Vec<Value>,
}

impl Drawer<'_> {
    /// `aim` is a rule, with whether the request is to break it. `earlier` has the finds that hold for the dialogue.
    pub fn request(
        &self,
        random: &mut Random,
        errand: ErrandId,
        aim: Option<(RuleId, bool)>,
        user: &[Value],
        earlier: &[(FindId, Rc<Put>)],
    ) -> Option<Request> {
        let (errands, mut truth) = (&self.recipe.pack.errands, self.truth(random, errand, aim, user));
        self.holds(random, &mut truth, &errands.all[errand].when).then_some(())?;
        let mut put = ti_vec![None; errands.finds.len()];
        for (find, said) in earlier {
            put[*find] = Some(said.clone());
        }
        let mut request = Request {
            errand,
            rule: aim.map(|(rule, _)| rule),
            memory: self.memory(&mut truth),
            truth,
            put,
            parts: Vec::new(),
            is_part: false,
            known: earlier.iter().map(|(find, _)| *find).collect(),
            withheld: Vec::new(),
            cleared: Vec::new(),
            named: Vec::new(),
            heard: Vec::new(),
            is_curious: false,
            has_turned: false,
        };
        for find in errands.needs(errand) {
            self.put(random, &mut request, find, aim.filter(|(_, breaks)| *breaks).map(|(rule, _)| rule))?;
        }
        Some(request)
    }

    /// Chooses a way for a find and for all that it needs, where they have none yet.
    fn put(&self, random: &mut Random, request: &mut Request, find: FindId, breaks: Option<RuleId>) -> Option<()> {
        if request.put[find].is_some() {
            return Some(());
        }
        let finds = &self.recipe.pack.errands.finds;
        let ways = &finds[find].ways;
        let breaks_here = breaks.filter(|rule| ways.iter().any(|way| way.breaks == Some(*rule)));
        let mut weights = Vec::new();
        for (place, way) in ways.iter().enumerate().filter(|(_, way)| way.breaks == breaks_here) {
            if self.holds(random, &mut request.truth, &way.when) {
                let factor = move_of(way.r#move.as_ref()).map_or(1.0, |kind| self.recipe.factor(kind));
                weights.push((place, way.weight * factor));
            }
        }
        let way = random.weighted(weights)?;
        request.put[find] = Some(Rc::new(Put { way, values: self.stated(random, &mut request.truth, &ways[way])? }));
        if let Some((count, each)) = &ways[way].parts {
            for place in 0..self.evaluate(&mut request.truth, count, random.bits()).as_i64()? {
                let mut part = Request { truth: self.of_part(&request.truth, place as usize), ..request.clone() };
                self.put(random, &mut part, *each, breaks)?;
                for (shared, _) in finds.iter_enumerated().filter(|(_, find)| !find.part) {
                    request.put[shared] = part.put[shared].take();
                }
                request.parts.push(part.put);
            }
        }
        ways[way].code.needs.iter().try_for_each(|need| self.put(random, request, *need, breaks))
    }

    /// The finds that this user would keep back until asked.
    pub fn withheld(&self, random: &mut Random, request: &Request) -> Vec<FindId> {
        let (finds, mut truth) = (self.recipe.pack.errands.finds.iter_enumerated(), request.truth.clone());
        let open = finds.filter(|(at, _)| request.put[*at].is_some() && !request.known.contains(at));
        let tests = open.filter_map(|(at, find)| Some((at, &find.withheld.as_ref()?.0)));
        let kept = tests.filter(|(_, test)| {
            self.evaluate(&mut truth, test, random.bits()).is_true()
                && random.chance(self.recipe.share(Move::Underspecify, 0.45))
        });
        kept.map(|(at, _)| at).collect()
    }

    /// The request after one of these second wishes, and the finds that the user puts anew for it.
    pub fn retried(
        &self,
        random: &mut Random,
        request: &Request,
        present: &Value,
        retries: &[Retry],
    ) -> Option<(Request, Vec<FindId>)> {
        let (pack, (truth, retry)) = (self.recipe.pack, self.rethought(random, &request.truth, present, retries)?);
        let mut other = Request { truth, ..request.clone() };
        retry.finds.iter().for_each(|find| other.put[*find] = None);
        other.prune(pack);
        let unput: Vec<FindId> = other.put.keys().filter(|find| other.put[*find].is_none()).collect();
        retry.finds.iter().try_for_each(|find| self.put(random, &mut other, *find, None))?;
        let anew = unput.into_iter().filter(|find| other.put[*find].is_some()).collect();
        Some((other, anew))
    }
}

impl Request {
    pub fn way<'p>(&self, pack: &'p Pack, find: FindId) -> Option<&'p Way> {
        Some(&pack.errands.finds[find].ways[self.put[find].as_ref()?.way])
    }

    /// The request as each of its parts sees it.
    pub fn each_part(&self) -> impl Iterator<Item = Self> {
        self.parts.iter().map(|own| {
            let put = own.iter().zip(&self.put).map(|(own, shared)| own.as_ref().or(shared.as_ref()).cloned());
            Self { put: put.collect(), parts: Vec::new(), is_part: true, ..self.clone() }
        })
    }

    /// Drops the finds that nothing needs any more.
    fn prune(&mut self, pack: &Pack) {
        let (mut needs, mut has_parts) = ([pack.errands.needs(self.errand), self.known.clone()].concat(), false);
        for find in self.put.keys().rev() {
            match self.way(pack, find).filter(|_| needs.contains(&find)) {
                Some(way) => {
                    needs.extend(&way.code.needs);
                    for part in self.parts.iter().filter(|_| way.parts.is_some()) {
                        let own = part.iter().zip(&pack.errands.finds);
                        needs.extend(
                            own.filter_map(|(put, find)| Some(&find.ways[put.as_ref()?.way].code.needs)).flatten(),
                        );
                        has_parts = true;
                    }
                }
                None => self.put[find] = None,
            }
        }
        self.parts.retain(|_| has_parts);
    }

    /// The find in whose way the user has stated a value.
    pub fn stating(&self, pack: &Pack, name: &str) -> Option<FindId> {
        let mut said = self.put.keys().filter(|find| !self.withheld.contains(find));
        said.find(|find| self.way(pack, *find).is_some_and(|way| way.says.iter().any(|said| said.name == name)))
    }

    /// A value that the user has stated, with its declaration.
    pub fn said<'p>(&self, pack: &'p Pack, name: &str) -> Option<(&'p Column, &Value)> {
        let find = self.stating(pack, name)?;
        let mut said = self.way(pack, find)?.says.iter().zip(&self.put[find].as_ref()?.values);
        said.find(|(column, _)| column.name == name)
    }

    /// The ways of what the user says in the request itself.
    pub fn ways<'p>(&self, pack: &'p Pack) -> Vec<(FindId, &'p Way)> {
        let said = self.put.keys().filter(|find| !self.known.contains(find) && !self.withheld.contains(find));
        said.filter_map(|find| Some((find, self.way(pack, find)?))).collect()
    }

    /// The moves that those ways count as.
    pub fn moves(&self, pack: &Pack) -> Vec<Move> {
        let ways = self.ways(pack).into_iter().chain(self.each_part().flat_map(|part| part.ways(pack)));
        ways.filter_map(|(_, way)| move_of(way.r#move.as_ref())).collect()
    }

    /// Whether it is put in a way that cannot break this rule.
    pub fn keeps(&self, pack: &Pack, rule: RuleId) -> bool {
        self.ways(pack).iter().any(|(_, way)| way.keeps.contains(&rule))
            || !self.parts.is_empty() && self.each_part().all(|part| part.keeps(pack, rule))
    }

    /// Whether its very words break a rule, so that it can be refused with no lookup.
    pub fn is_plainly_forbidden(&self, pack: &Pack) -> bool {
        self.ways(pack).iter().any(|(_, way)| way.breaks.is_some())
    }

    /// The request without the last item of each list that grows, and with nothing else, if it has such a list. Its
    /// parts go with the items.
    pub fn in_two(&self, pack: &Pack) -> Option<[Self; 2]> {
        let (mut halves, mut has_grown) = ([self.clone(), self.clone()], false);
        for (find, way) in self.ways(pack) {
            for (place, _) in
                way.says.iter().enumerate().filter(|(_, said)| pack.errands.all[self.errand].grows.contains(&said.name))
            {
                let items = self.put[find].as_ref()?.values[place].items();
                let (first, last) = items.split_at(items.len().checked_sub(1).filter(|kept| *kept > 0)?);
                for (half, items) in halves.iter_mut().zip([first, last]) {
                    Rc::make_mut(half.put[find].as_mut()?).values[place] = Value::List(items.into());
                }
                has_grown = true;
            }
        }
        halves[1].parts = halves[0].parts.pop().into_iter().collect();
        has_grown.then_some(halves)
    }
}
