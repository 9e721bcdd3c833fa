//! The message logger, which makes each decision safe before any host hears of it.

use std::{cell::RefCell, collections::BTreeMap, io, mem, rc::Rc, time::Duration};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Setup, Symptom, Version,
    detector::Awaited,
    diagnosis::Trace,
    history::{Entry, History},
    messages::{Duties, Orders},
    setup::ENGINE,
};
use crate::shared::{Commit, handlers, messages};

const PREFIX: &str = "log/";

fn format_key(batch: u64) -> String {
    format!("{PREFIX}{batch:012}")
}

messages! {
    /// Entries to log, and the duties that follow from them.
    pub struct Append {
        pub entries: Vec<Entry>,
        pub duties: Vec<(Host, Duties)>,
    }

    /// This host has missed its orders.
    pub struct Replay(pub Host);

    /// Asks for the history behind an error to go to provenance.
    pub struct Recall {
        pub noticed_in: Version,
        pub symptom: Symptom,
    }
}

pub struct MessageLogger {
    node: Node,
    setup: Rc<Setup>,
    /// Provenance and the impact assessor read it in place.
    history: Rc<RefCell<History>>,
    /// How many batches are safe. It numbers the orders, which so keep rising across a crash.
    batches: u64,
    unwritten: Vec<Append>,
    /// Each host's latest. Those of old attempts are purged, and so never replayed.
    orders: BTreeMap<Host, Orders>,
}

impl MessageLogger {
    /// Replays the log. A missing batch or an inconsistent entry is an `InvalidData` error.
    pub fn open(node: &Node, setup: &Rc<Setup>) -> io::Result<Self> {
        let batches = node.disk().keys(PREFIX)?.len() as u64;
        let (mut history, mut unannounced) = (History::new(setup), Vec::new());
        for key in (0..batches).map(format_key) {
            let create_error = |problem| {
                io::Error::new(io::ErrorKind::InvalidData, format!("batch `{key}` {problem}"))
            };
            let batch: Option<Vec<Entry>> = node.disk().read(&key)?;
            for entry in batch.ok_or_else(|| create_error("is missing"))? {
                if !history.can_apply(&entry, setup) {
                    return Err(create_error("is inconsistent with the batches before it"));
                }
                history.apply(&entry);
                // The crash may have come between the sync and the announcement.
                if matches!(entry, Entry::Released { .. }) || history.over {
                    unannounced.push(entry);
                }
            }
        }
        unannounced.into_iter().for_each(|entry| node.record(entry));
        let (node, setup) = (node.clone(), setup.clone());
        let history = Rc::new(RefCell::new(history));
        Ok(Self { node, setup, history, batches, unwritten: Vec::new(), orders: BTreeMap::new() })
    }

    pub fn history(&self) -> &Rc<RefCell<History>> {
        &self.history
    }

    pub fn has_written(&self) -> bool {
        self.batches > 0
    }

    pub fn boot(self) {
        self.node.clone().start(self).accept::<Append>().accept::<Replay>().accept::<Recall>();
    }

    fn append(&mut self, append: Append, ctx: &mut Context<Self>) {
        append.entries.iter().for_each(|entry| self.history.borrow_mut().apply(entry));
        if self.unwritten.is_empty() {
            // All that came during the last sync shares the next.
            self.node.after(ctx, Duration::ZERO, Self::write);
        }
        self.unwritten.push(append);
    }

    fn write(&mut self, ctx: &mut Context<Self>) {
        let (mut entries, mut duties) = (Vec::new(), BTreeMap::new());
        for append in mem::take(&mut self.unwritten) {
            entries.extend(append.entries);
            duties.extend(append.duties);
        }
        Commit::on(&self.node).put(format_key(self.batches), &entries).then(ctx, |logger, _| {
            logger.batches += 1;
            entries.into_iter().for_each(|entry| logger.announce(entry));
            for (host, duties) in duties {
                let (number, idle) = (logger.batches, duties == Duties::default());
                logger.node.send(ENGINE, Awaited { host, number, idle });
                logger.orders.insert(host, Orders { number, duties });
                logger.replay(host);
            }
        });
    }

    fn announce(&self, entry: Entry) {
        match entry {
            Entry::Released { task, .. } => {
                self.node.emit(format!("releases {}", self.setup.task(task).name));
            }
            Entry::Completed => self.node.emit("the workflow is complete"),
            _ => {}
        }
        self.node.record(entry);
    }

    fn replay(&self, host: Host) {
        if let Some(orders) = self.orders.get(&host) {
            self.node.send(host, orders.clone());
        }
    }
}

impl Actor for MessageLogger {
    type Context = Context<Self>;
}

handlers!(MessageLogger {
    |logger, append: Append, ctx| logger.append(append, ctx);
    |logger, replay: Replay, _| logger.replay(replay.0);
    |logger, error: Recall, _| logger.node.send(ENGINE, Trace(error));
});
