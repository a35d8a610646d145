//! The columns that a tool has, once its template is written, and what they tell.

use super::template::Template;
use super::{Fact, Role, in_code};
use crate::import::document::Entry;
use crate::import::records::KEY;

impl Template<'_, '_, '_> {
    pub(super) fn conclude(&mut self) {
        let (role, outcome) = (self.outcome.role.clone(), &mut *self.outcome);
        let ids = self.parameters.iter().filter(|known| known.is_certain() && known.is_spoken() && !known.typed.list);
        let subject = ids.clone().find(|known| known.key().is_some() && known.key() == role.entity());
        outcome.subject = subject.filter(|_| !matches!(role, Role::Lists(_) | Role::Makes(_))).map(in_code);
        if let Some(entity) = role.entity().map(|at| &mut self.records.entities[at]) {
            self.shown.extend(
                (self.shown.is_empty() && matches!(role, Role::Lists(_) | Role::Finds(_)))
                    .then(|| entity.columns.keys().next().cloned())
                    .flatten(),
            );
            for (essence, column) in self
                .shown
                .iter()
                .map(|essence| (essence, &entity.columns[essence]))
                .filter(|(_, column)| !column.name.starts_with('_'))
            {
                let is_given = self.parameters.iter().any(|known| {
                    let is_equal =
                        !known.typed.list && known.entry.keys.get("test").is_some_and(|test| test == "equal");
                    known.is_certain()
                        && is_equal
                        && known.entry.keys.get("column").is_some_and(|own| *own == column.name)
                });
                let is_argument = self.parameters.iter().any(|known| in_code(known) == column.name);
                match &role {
                    Role::Makes(_) if essence == KEY => outcome.made = outcome.returns.keys().next().cloned(),
                    Role::Makes(_) | Role::ActsOn(..) | Role::Acts => continue,
                    Role::Reads(..) if essence == KEY || is_argument => continue,
                    Role::Reads(_, id) => {
                        let entry =
                            Entry::default().with("kind", column.typed.kind.as_str()).with("list", column.typed.list);
                        let entry = entry
                            .with("nullable", column.nullable)
                            .with("draw", format!("{}[{id}].{}", entity.name, column.name));
                        outcome.returns.insert(column.name.clone(), entry);
                    }
                    Role::Lists(_) | Role::Finds(_) => {}
                }
                outcome.shows.push(column.name.clone());
                // The user has named each of the records that a filter keeps.
                let is_among = self
                    .parameters
                    .iter()
                    .any(|known| known.is_certain() && known.typed.list && known.key() == role.entity());
                outcome.gives.extend(
                    column.typed.key.filter(|_| !column.typed.list && !is_given && !is_among).map(|(key, _)| key),
                );
                outcome.news.extend((!is_given && !matches!(role, Role::Makes(_))).then(|| Fact::of(column)));
            }
            if let Role::Lists(_) = role {
                entity.listed.get_or_insert_with(|| outcome.shows.clone()).retain(|name| outcome.shows.contains(name));
            }
            // An id that no result shows is no column for a user to point at.
            if let (Role::Makes(_), None, Some((name, _))) = (&role, &outcome.made, outcome.returns.first())
                && !name.starts_with('_')
                && self.parameters.iter().all(|known| in_code(known) != *name)
            {
                let (name, entry) = outcome.returns.shift_remove_index(0).unwrap_or_default();
                outcome.shape = outcome.shape.take().map(|shape| {
                    shape
                        .replace(&format!("[{name}]"), &format!("[_{name}]"))
                        .replace(&format!("={name})"), &format!("=_{name})"))
                });
                outcome.returns.shift_insert(0, format!("_{name}"), entry);
            }
        }
        if !matches!(role, Role::Lists(_) | Role::Finds(_)) && outcome.returns.keys().all(|name| name.starts_with('_'))
        {
            let name = if self.parameters.iter().any(|known| known.name() == "ok") { "succeeded" } else { "ok" };
            outcome.returns.insert(name.into(), Entry::default().with("kind", "boolean").with("draw", "True"));
        }
        outcome.gives.sort_unstable();
        outcome.gives.dedup();
    }
}
