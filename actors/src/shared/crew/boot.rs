//! Starting the hosts of a crew.

use std::{io, rc::Rc};

use actix::Recipient;
use shakedown_node::Node;

use super::{Bugs, Crew, Dispatcher, Resume, keeper::Keeper, vm::Vm};
use crate::shared::{Docket, boot_from_disk};

impl Crew {
    /// Starts a VM with these `bugs`, or the manager. There, `start` reads what else the disk has,
    /// opens the dispatcher, starts the system's own actors, and gives the one that takes jobs.
    pub fn boot(
        &self,
        node: &Node,
        bugs: Option<Rc<Bugs>>,
        start: impl Fn(&Node, Dispatcher) -> io::Result<Recipient<Resume>> + 'static,
    ) {
        if node.host() != self.manager {
            return Vm::boot(node, self.manager, bugs);
        }
        let crew = self.clone();
        boot_from_disk(node, move |node| {
            let docket = Docket::read(node, crew.client, crew.timeout)?;
            Keeper::open(node, docket, start(node, Dispatcher::read(node, &crew)?)?);
            Ok(())
        });
    }
}
