//! The user says which of several look-alikes they mean.

use std::rc::Rc;

use crate::base::random::Random;
use crate::engine::generate::scenario::acts::{How, Naming, Pick, Reference, Stated, UserAct};
use crate::engine::generate::scenario::state::{Change, Intent, Status, Want};
use crate::engine::generate::scenario::turn_context::TurnContext;
use crate::engine::record::Move;
use crate::engine::world::{Row, World};

pub fn say(turn: &TurnContext, random: &mut Random) -> Option<Change> {
    let ((index, unclear), lookup) = (turn.waiting(Status::Unclear)?, turn.state.focus?);
    let (witness, mut intent) = (turn.goal.witness(lookup)?, unclear.clone());
    let key = turn.pack.entities[witness.entity()].key;
    let mut reference = turn.cell_of(random, lookup, witness, key)?;
    // They know their record by something about it, more than by its place in a list.
    if let (Reference { pick: Some(Pick::Shown { naming, .. }), .. }, Some(column)) =
        (&mut reference, turn.shown(lookup)?.naming.filter(|column| Some(*column) != key))
    {
        *naming = Naming::Cell(column, turn.world.cell(witness, column));
    }
    let stated = intent.stated.iter_mut().find(|stated| matches!(stated.how, How::Described(_)))?;
    stated.how = How::Reference(Rc::new(reference));
    let act = UserAct::Clarify(unclear.tool, Stated::clone(stated));
    intent.status = Status::ready(&turn.pack.tools[intent.tool]);
    Some(Change::says(Move::Clarify, act).edits(index, intent, Want::Result))
}

impl Intent {
    /// The row of this lookup that an unclear request is about.
    pub fn meant(&self, world: &World, unclear: &Self) -> Option<&Row> {
        let described = unclear.stated.iter().find(|stated| matches!(stated.how, How::Described(_)))?;
        let key = world.pack.entities[world.pack.tools[self.tool].entity].key?;
        self.rows.iter().find(|row| described.value.items().contains(&world.cell(row, key)))
    }
}
