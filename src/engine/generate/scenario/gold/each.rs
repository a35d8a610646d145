//! Gold that loops: one call for each row of a list.

use compact_str::format_compact;

use super::calls::Held;
use super::{Gold, tell};
use crate::base::fault::{Fault, Reason};
use crate::base::value::{Text, Value};
use crate::engine::generate::scenario::acts::{Found, Step};
use crate::engine::generate::scenario::state::{Each, Edit};
use crate::engine::pack::SAVE_TO_CACHE;
use crate::engine::record::Answer;
use crate::engine::session::{LOOP_NUMBER, Plan, Statement, Term, nest_terms, nest_values};

/// The variable that holds each call's result in turn.
const RESULT: &str = "result";

impl Gold<'_, '_> {
    /// Reads the ids, for a question to state them.
    pub(super) fn read_each(&mut self, each: &Each) -> Result<(), Fault> {
        let list = self.rows_of(each.source)?;
        let cells: Vec<_> = (0..list.result.rows.len()).map(|row| self.read_cell(&list, row, each.column)).collect();
        self.planned.cells.extend(cells);
        Ok(())
    }

    pub(super) fn do_for_each(&mut self, edit: &Edit, each: &Each) -> Result<(), Fault> {
        let (pack, intent, list) = (self.pack, &edit.intent, self.rows_of(each.source)?);
        let (tool, ids) = (&pack.tools[intent.tool], (0..list.result.rows.len()));
        if !ids.map(|row| self.read_cell(&list, row, each.column).value).eq(each.values.iter().cloned()) {
            return Err(Fault::new(Reason::Error, "the list has changed"));
        }
        self.think(Step::Each { tool: intent.tool, key: list.key.clone() }, list.step);
        let passed = self.pass(intent.tool, &intent.arguments, &[])?.into_iter().map(|(at, one)| {
            (
                one.identifier,
                if at == each.parameter { Term::LoopCell(self.column(&list, each.column)) } else { one.term },
            )
        });
        let call = Term::call(&tool.identifier, nest_terms(tool, passed.collect()));
        let entity = &pack.entities[tool.entity].name;
        let (prefix, first) = (format_compact!("{entity}_"), self.session.cache.next_number(entity));
        let key = Term::Format(vec![Term::Literal(Value::Text(prefix.clone())), Term::Variable(LOOP_NUMBER.into())]);
        let save =
            Term::call(SAVE_TO_CACHE, vec![("key".into(), key), ("value".into(), Term::Variable(RESULT.into()))]);
        let body =
            vec![Statement::Do { target: Some(RESULT.into()), term: call }, Statement::Do { target: None, term: save }];
        let statement = Statement::For { result: list.variable(), first: first as i64, body: Plan(body) };
        self.variables.run(&statement, self.session)?;
        self.planned.plan.0.push(statement);

        for (number, arguments) in (first..).zip(intent.calls()) {
            let key: Text = format_compact!("{prefix}{number}");
            let result = self.session.cache.get(&key).map(|entry| entry.result.clone());
            let result = result.filter(|result| result.rows.len() == 1);
            let result = result.ok_or_else(|| Fault::new(Reason::Error, format!("`{}` refuses a row", tool.name)))?;
            let given = self.pass(intent.tool, &arguments, &[])?.into_iter().map(|(_, one)| (one.name, one.value));
            let held = Held {
                step: self.record_call(&tool.name, &key, nest_values(tool, given.collect()), list.step),
                key,
                result,
            };
            pack.goals.tools[intent.tool].tells.iter().for_each(|column| self.state_cell(&held, 0, *column));
            self.planned.assistant_acts.push(tell::listing(
                self.pack,
                Found { arguments, ..tell::found(edit, &held) },
                None,
            ));
            self.planned.answers.push(Answer {
                key: held.key,
                ordered: false,
                empty: false,
                in_view: false,
                row: None,
            });
        }
        Ok(())
    }
}
