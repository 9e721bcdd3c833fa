//! Setting a crew up in a simulation.

use shakedown::{Sim, Span};
use shakedown_node::Node;

use super::Crew;
use crate::shared::{
    DetectorEvent, Docket, Jobs, Ledger, Progress, add_client, forbid_false_restarts,
    sim::add_front_and_vms,
};

impl Crew {
    /// Adds the client, and the manager and `@workers`, which `boot` starts.
    pub fn set_up(&self, sim: &mut Sim, jobs: Jobs, boot: impl Fn(&Node) + 'static) -> Ledger {
        let manager = self.manager;
        add_client(sim, &jobs, manager, Span::from_millis(self.timeout.as_millis() as u64));
        add_front_and_vms(sim, manager, &self.vms, boot);
        sim.default_duration(|_| Span::from_secs(60));
        forbid_false_restarts(sim, DetectorEvent::get_restarted_host);
        Docket::<Progress>::ledger(sim, jobs, manager)
    }
}
