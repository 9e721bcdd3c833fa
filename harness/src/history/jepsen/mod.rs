//! Histories as Jepsen, Knossos and Maelstrom write them: EDN, JSON, columns or logs.

mod columns;
mod edn;
mod event;
mod form;
mod json;
mod log;
mod models;
mod parser;

use std::collections::BTreeMap;

use shakedown_faults::InputError;

pub(crate) use self::{
    event::Value,
    models::{FileModel, KeyedRegister, parse_initial_value},
};
use self::{
    event::{Event, EventType},
    parser::Parser,
};
use super::{History, Place};

/// Parses a whole history. Errors name `file_name` and the line.
pub(crate) fn parse_history<M: FileModel>(
    file_name: &str,
    text: &str,
) -> Result<History<M::Operation>, InputError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut parser = Parser::new(&text);
    let mut builder = HistoryBuilder::<M> { history: History::new(), pending: BTreeMap::new() };
    builder.add_events(&mut parser).map_err(|cause| {
        InputError::new(cause).at(format!("{file_name}:{}", parser.line_number))
    })?;
    Ok(builder.history)
}

/// Pairs each completion with the pending invocation of its process.
struct HistoryBuilder<M: FileModel> {
    history: History<M::Operation>,
    pending: BTreeMap<i64, Invocation>,
}

struct Invocation {
    entry_index: usize,
    line_number: usize,
    function: Value,
}

impl<M: FileModel> HistoryBuilder<M> {
    fn add_events(&mut self, parser: &mut Parser<'_>) -> Result<(), String> {
        while let Some(event) = parser.parse_next_event()? {
            match event.event_type {
                EventType::Invoke => self.add_invocation(event, parser.line_number)?,
                _ => self.add_completion(&event, parser.line_number)?,
            }
        }
        Ok(())
    }

    fn add_invocation(&mut self, event: Event, line_number: usize) -> Result<(), String> {
        let process = event.process;
        if let Some(Invocation { line_number, .. }) = self.pending.get(&process) {
            return Err(format!(
                "process {process} has not completed its invocation on line {line_number}"
            ));
        }
        let operation = M::parse_operation(&event)?;
        if let Some(first) = self.history.entries.first()
            && M::key(&first.operation).is_some() != M::key(&operation).is_some()
        {
            return Err(
                "ambiguous history: only some of its values are `[key value]` tuples".into()
            );
        }
        let client = format!("process {process}");
        let entry_index = self.history.invoke(client, operation, Place::Line(line_number));
        self.pending
            .insert(process, Invocation { entry_index, line_number, function: event.function });
        Ok(())
    }

    fn add_completion(&mut self, event: &Event, line_number: usize) -> Result<(), String> {
        let invocation = (self.pending.remove(&event.process))
            .ok_or_else(|| format!("process {} has no pending invocation", event.process))?;
        let operation = &self.history.entries[invocation.entry_index].operation;
        if invocation.function.as_keyword() != event.function.as_keyword()
            || (event.event_type == EventType::Ok && M::parse_operation(event)? != *operation)
        {
            return Err(format!(
                "the function, key or value does not match the invocation on line {}",
                invocation.line_number
            ));
        }
        match event.event_type {
            EventType::Ok => {
                let output = M::parse_output(operation, event)?;
                self.history.complete(invocation.entry_index, output, Place::Line(line_number));
            }
            EventType::Fail => self.history.fail(invocation.entry_index),
            EventType::Info | EventType::Invoke => {}
        }
        Ok(())
    }
}
