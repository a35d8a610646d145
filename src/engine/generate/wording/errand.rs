//! The user's words in an errand, which the pack's own phrases make up, and the turn that holds them.

use super::errand_phrases::{ErrandPhrases, FindPhrases, WITH_COMMAS};
use super::template::{Key, Name, Rule};
use super::values::is_written;
use super::writer::{Said, Scope, Writer};
use crate::base::error::Result;
use crate::base::random::Draw;
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::errand::{Exchange, Reply, Request, Says, move_of};
use crate::engine::pack::{Column, FindId, KindId};
use crate::engine::record::{MentionForm, Move, Role, Turn};

/// Why a user puts a find in a sentence of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Request,
    Asked,
    Instead,
}

impl<'a> Writer<'a> {
    pub fn exchange(&mut self, exchange: &Exchange, before: Option<&Exchange>) -> Result<Turn> {
        let mut turn = exchange.turn.clone();
        (self.today, self.is_user) = (turn.now.date(), true);
        self.mentions.clear();
        let earlier_frames = self.frames.len();
        let name = &self.pack.errands.all[exchange.request.errand].name;
        self.compose(format_args!("the user of the errand `{name}`"), |w| {
            let Some(speech) = w.capture(|w| w.speech(exchange, before)) else { return false };
            w.say(name!("turn.whole"), scope!(|w| "speech" => w.put_back(speech), "first" => before.is_none()))
        })?;
        self.mistype_at_times();
        let said = self.utterance(earlier_frames);
        (turn.user, turn.mentions, turn.frames, self.is_user) = (said.text, said.mentions, said.frames, false);
        self.errand_answer(exchange, turn)
    }

    /// The requests of a dialogue, in a few words each.
    pub fn errand_summary(&mut self, exchanges: &[Exchange]) -> Result<String> {
        self.is_user = false;
        let requests = exchanges.iter().filter(|exchange| matches!(exchange.says, Says::Request { .. }));
        let summary = self.compose("the goal", |w| {
            requests
                .map(|exchange| w.phrases_of(&exchange.request))
                .collect::<Vec<_>>()
                .iter()
                .all(|phrases| w.expand(&phrases.summary, &|_, _| None) && w.raw(" "))
        });
        Ok(summary?.into())
    }

    pub(super) fn phrases_of(&self, request: &Request) -> &'a ErrandPhrases {
        &self.lexicon.errands[request.errand]
    }

    pub(super) fn find_phrases(&self, find: FindId) -> &'a FindPhrases {
        &self.lexicon.finds[find]
    }

    fn speech(&mut self, Exchange { request, says, .. }: &Exchange, before: Option<&Exchange>) -> bool {
        let phrases = self.phrases_of(request);
        match says {
            Says::Request { claim } => {
                let (errand, slots): (_, Scope) =
                    (&self.pack.errands.all[request.errand], &|w, key| w.put_slot(request, key));
                let opens_with_name = before.is_none() && self.random.chance(0.45);
                let frame = scope!(|w|
                    "do" => w.expand(&phrases.verbs, slots),
                    "say" => w.expand(&phrases.say, slots),
                    "first" => before.is_none() && !opens_with_name,
                );
                let mut questions = errand.tells.iter().filter(|_| request.is_curious);
                before.is_none_or(|before| errand.after_refusal || errand.is_sequel() || self.move_on(before))
                    && (!opens_with_name || self.left_out(request, true))
                    && self.say(name!("user.errand"), frame)
                    && self.raw(" ")
                    && self.left_out(request, false)
                    && claim.is_none_or(|rule| self.claim(rule) && self.raw(" "))
                    && questions.all(|find| self.expand(&self.find_phrases(*find).question, slots) && self.raw(" "))
                    && self.left_out(request, true)
            }
            Says::Answer(find) => self.alone(request, *find, Occasion::Asked),
            Says::Instead(finds) => {
                self.say(name!("user.instead"), scope!(|w| "wish" => w.in_sentences(request, finds, Occasion::Instead)))
            }
            Says::Rethink(finds) => {
                self.say(name!("user.rethink"), scope!(|w| "say" => w.in_sentences(request, finds, Occasion::Instead)))
            }
            Says::Forgo(less) => {
                let slots: Scope = &|w, key| w.put_slot(less, key);
                self.say(name!("user.instead"), scope!(|w| "wish" => w.expand(&phrases.drop, slots)))
            }
            Says::Add(more) => {
                let slots: Scope = &|w, key| w.put_slot(more, key);
                self.say(name!("user.amend"), scope!(|w| "say" => w.expand(&phrases.add, slots)))
            }
            Says::Drop(less) => {
                let slots: Scope = &|w, key| w.put_slot(less, key);
                self.say(name!("user.rethink"), scope!(|w| "say" => w.expand(&phrases.drop, slots)))
            }
            Says::Insist => self.say(name!("user.insist"), scope!(|w| "errand" => true)),
            Says::Confirm => self.word(name!("user.confirm")),
            Says::Withdraw => self.word(name!("turn.withdrawal")) || self.word(name!("user.withdraw")),
            Says::Close => {
                let refused = before.is_some_and(|before| self.is_refusal(before));
                self.say(name!("user.leave"), scope!(|w| "refused" => refused))
            }
        }
    }

    pub(super) fn is_declined(&self, request: &Request) -> bool {
        move_of(self.pack.errands.all[request.errand].r#move.as_ref()) == Some(Move::Decline)
    }

    fn is_refusal(&self, exchange: &Exchange) -> bool {
        matches!(exchange.reply, Reply::Refuse(_)) || self.is_declined(&exchange.request)
    }

    /// What leads from one request to the next.
    fn move_on(&mut self, before: &Exchange) -> bool {
        let (refused, served) = (self.is_refusal(before), before.reply == Reply::Done);
        self.say(name!("turn.next_errand"), scope!(|w| "refused" => refused, "served" => served && !refused))
            && self.raw(" ")
    }

    /// What the request's own phrase has left out.
    fn left_out(&mut self, request: &Request, once: bool) -> bool {
        let finds = request.ways(self.pack).into_iter().map(|(find, _)| find);
        let finds: Vec<FindId> = finds.filter(|find| self.pack.errands.finds[*find].once == once).collect();
        self.in_sentences(request, &finds, Occasion::Request)
    }

    /// Those of the finds that have words, each in a sentence of its own or as part of a later one.
    fn in_sentences(&mut self, request: &Request, finds: &[FindId], occasion: Occasion) -> bool {
        let is_due = |find: &FindId| {
            request.put[*find].as_ref().zip(request.way(self.pack, *find)).is_some_and(|(put, way)| {
                let own = &self.find_phrases(*find).ways[put.way];
                let states = way.says.iter().any(|said| !said.name.starts_with('_'));
                !own.say.is_empty() || !own.alone.is_empty() || states || way.parts.is_some()
            })
        };
        let due: Vec<FindId> = finds.iter().copied().filter(is_due).collect();
        for find in &due {
            if !self.is_said(Said::Find(*find)) {
                self.alone(request, *find, occasion);
            }
        }
        due.iter().all(|find| self.is_said(Said::Find(*find)))
    }

    fn has_parts(&self, request: &Request, find: FindId) -> bool {
        request.way(self.pack, find).is_some_and(|way| way.parts.is_some())
    }

    fn alone(&mut self, request: &Request, find: FindId, occasion: Occasion) -> bool {
        let Some(put) = &request.put[find] else { return false };
        if self.has_parts(request, find) {
            let finds = &self.pack.errands.finds;
            let own: Vec<FindId> = finds.keys().filter(|find| finds[*find].part).collect();
            let says_all =
                |w: &mut Self| request.each_part().all(|part| w.apart(|w| w.in_sentences(&part, &own, occasion)));
            return self.attempt(says_all) && self.note(Said::Find(find));
        }
        let (shared, own) = (self.find_phrases(find), &self.find_phrases(find).ways[put.way]);
        let slots: Scope = scope!(|w, key|
            "value" => w.in_way(request, find, &own.say),
            "asked" => occasion == Occasion::Asked,
            "instead" => occasion == Occasion::Instead
            ; else w.said_slot(request, find, key));
        self.putting(request, find, |w| w.expand(&own.alone, slots) || w.expand(&shared.alone, slots)) && self.raw(" ")
    }

    fn in_way(&mut self, request: &Request, find: FindId, rule: &'a Rule) -> bool {
        self.putting(request, find, |w| w.expand(rule, &|w, key| w.said_slot(request, find, key)))
    }

    /// Writes a find. Words that have no slot for their way's only value stand for it as a whole.
    fn putting(&mut self, request: &Request, find: FindId, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let (start, mentions) = (self.draft.len(), self.mentions.len());
        let Some((way, put)) = request.way(self.pack, find).zip(request.put[find].as_ref()) else { return false };
        write(self)
            && self.note(Said::Find(find))
            && match &way.says[..] {
                [only] if self.mentions.len() == mentions => {
                    self.mention(start, &only.name, &put.values[0], Role::Used, Some(MentionForm::Implied))
                }
                _ => true,
            }
    }

    /// A value that the user states in the way of this find, or else another find.
    fn said_slot(&mut self, request: &Request, find: FindId, key: &Key) -> Option<bool> {
        let (way, put) = (request.way(self.pack, find)?, request.put[find].as_ref()?);
        let name = key.text.strip_suffix(WITH_COMMAS).unwrap_or(&key.text);
        let Some(place) = way.says.iter().position(|said| said.name == name) else {
            return self.put_slot(request, key);
        };
        let (said, value, start) = (&way.says[place], &put.values[place], self.draft.len());
        if key.is_tag {
            return Some(key.equals.as_ref().map_or(value.items().len() > 1, |wanted| is_written(value, wanted)));
        }
        let form = value.as_str().is_none().then_some(MentionForm::Implied);
        Some(self.stated(said.kind, value, key) && self.mention(start, &said.name, value, Role::Used, form))
    }

    /// A slot's value, whose items may have only commas between them.
    pub(super) fn stated(&mut self, kind: KindId, value: &Value, key: &Key) -> bool {
        match key.text.ends_with(WITH_COMMAS) {
            true => self.join(value.items(), name!("join.comma"), |w, item| w.value(kind, item)),
            false => self.value(kind, value),
        }
    }

    /// A find, as the user puts it. As a tag it holds where they say it, or put it in the way that is named.
    fn put_slot(&mut self, request: &Request, key: &Key) -> Option<bool> {
        let names = &self.lexicon.errand_names;
        let Some(find) = names.found.get(&key.name).and_then(|(place, _)| self.pack.errands.finds.keys().nth(*place))
        else {
            let name = key.text.strip_suffix(WITH_COMMAS).unwrap_or(&key.text);
            return self.request_tag(request, key).or_else(|| {
                let name = Some(name).filter(|name| names.stated.contains(&Name::of(name)))?;
                self.said_slot(request, request.stating(self.pack, name)?, key)
            });
        };
        let Some((put, way)) =
            request.put[find].as_ref().zip(request.way(self.pack, find)).filter(|_| !request.withheld.contains(&find))
        else {
            return Some(false);
        };
        Some(match &key.equals {
            Some(wanted) => way.name == wanted,
            None if way.parts.is_some() => self.alone(request, find, Occasion::Request),
            None => self.in_way(request, find, &self.find_phrases(find).ways[put.way].say),
        })
    }

    /// The value of this name, if the user has stated one.
    pub(super) fn said_value<'r>(&self, request: &'r Request, name: &str) -> Option<(&'a Column, &'r Value)> {
        self.lexicon.errand_names.stated.contains(&Name::of(name)).then(|| request.said(self.pack, name))?
    }

    /// The tags that the phrases of both speakers have.
    pub(super) fn request_tag(&self, request: &Request, key: &Key) -> Option<bool> {
        let errands = &self.pack.errands;
        Some(match (key.text.as_str(), key.equals.as_deref()) {
            ("errand", Some(name)) => errands.all[request.errand].name == name,
            ("many", Some(name)) => self.said_value(request, name).is_some_and(|(_, value)| value.items().len() > 1),
            ("unsaid", Some(name)) => request.withheld.iter().any(|find| errands.finds[*find].name == name),
            ("breaks", name @ Some(_)) => self.is_user && request.truth.breaks() == name,
            ("several", None) if key.is_tag => request.is_part,
            ("turned", None) if key.is_tag => request.has_turned,
            // A tag cannot start as the name of a value that only words use does.
            (name, Some(wanted)) => is_written(self.said_value(request, &(Text::const_new("_") + name))?.1, wanted),
            _ => return None,
        })
    }
}
