//! A configuration's hosts, and what runs on each.

use std::{collections::BTreeMap, io, sync::Arc};

use shakedown_faults::InputError;
use shakedown_node::{Host, Node, Time};

use super::{
    Acft, Policy,
    checkpointer::Checkpointer,
    decider::Decider,
    detector::Detector,
    messages::SetId,
    operator::Operator,
    parameters::Times,
    provider::Provider,
    recovery::{Migrator, Restarter},
    replication::Replication,
    vm::Vm,
};
use crate::shared::{Client, Jobs};

/// The term in which the first master of each serving set starts.
pub(super) const FIRST_TERM: u64 = 1;

/// The hosts of one configuration. Simulations and real processes boot them alike.
///
/// ```
/// use shakedown_actors::acft::{Acft, Deployment};
/// use shakedown_faults::Seed;
///
/// let acft = Acft::default();
/// let deployment = Deployment::new(&acft, acft.stream.draw(Seed::new(0)), &[]).unwrap();
/// assert_eq!(deployment.hosts().len(), 20);
/// // On each host, with the node that its runtime gives: `deployment.boot(&node)`.
/// ```
#[derive(Clone)]
pub struct Deployment {
    pub(super) plan: Arc<Plan>,
    jobs: Jobs,
    /// From when arrivals count, if not from the client's first start.
    pub(super) origin: Option<Time>,
}

/// The configuration that every host is given. It never changes.
pub(super) struct Plan {
    pub parameters: Acft,
    pub times: Times,
    pub policy: Arc<dyn Policy>,
    /// Each set's VMs, its first master first.
    pub sets: Vec<Vec<Host>>,
    /// Each VM's set, and its place in it.
    pub seats: BTreeMap<Host, (SetId, usize)>,
    pub client: Host,
    pub provider: Host,
    pub detector: Host,
    pub decider: Host,
    pub checkpointer: Host,
    pub migrator: Host,
    pub restarter: Host,
    pub replication: Host,
}

impl Deployment {
    /// Checks the parameters, and forms the sets. `racks` matter only with `spread`.
    pub fn new(acft: &Acft, jobs: Jobs, racks: &[Vec<Host>]) -> Result<Self, InputError> {
        acft.validate()?;
        let sets = if acft.spread { spread(acft, racks) } else { by_name(acft) };
        let seats = sets.iter().enumerate().flat_map(|(set, members)| {
            members.iter().enumerate().map(move |(place, &vm)| (vm, (SetId(set), place)))
        });
        let host = |own, server| Host::new(if acft.two_servers { server } else { own });
        let plan = Plan {
            parameters: acft.clone(),
            times: acft.times(),
            policy: acft.policy.find()?,
            seats: seats.collect(),
            sets,
            client: Host::new("client"),
            provider: host("provider", "fault-server"),
            detector: host("detector", "fault-server"),
            decider: host("decider", "fault-server"),
            checkpointer: host("checkpointer", "fault-server"),
            migrator: host("migrator", "fault-server"),
            restarter: host("restarter", "fault-server"),
            replication: host("replication", "replication-server"),
        };
        Ok(Self { plan: Arc::new(plan), jobs, origin: None })
    }

    /// Every host: the client, the managers and the VMs.
    pub fn hosts(&self) -> Vec<Host> {
        let mut hosts = Vec::from(self.plan.services().map(|(host, _)| host));
        hosts.dedup();
        hosts.extend(self.workers());
        hosts
    }

    /// The VMs, from `vm-0-0` on.
    pub fn workers(&self) -> Vec<Host> {
        by_name(&self.plan.parameters).concat()
    }

    /// Starts the actors that belong on the host of `node`, from what its disk holds. A host that
    /// is not among [`hosts`](Self::hosts) gets none.
    pub fn boot(&self, node: &Node) {
        let (plan, here) = (&self.plan, node.host());
        if let Some(&(set, place)) = plan.seats.get(&here) {
            return Vm::boot(node, plan.clone(), set, place);
        }
        if here == plan.client {
            Client::boot(node, self.jobs.clone(), plan.provider, plan.times.retry, self.origin);
        }
        for (_, boot) in plan.services().into_iter().filter(|(host, _)| *host == here) {
            boot(node, plan.clone());
        }
    }
}

type Boot = fn(&Node, Arc<Plan>);

impl Plan {
    fn services(&self) -> [(Host, Boot); 8] {
        [
            (self.client, Operator::boot),
            (self.provider, Provider::boot),
            (self.detector, Detector::boot),
            (self.decider, Decider::boot),
            (self.checkpointer, Checkpointer::boot),
            (self.migrator, Migrator::boot),
            (self.restarter, Restarter::boot),
            (self.replication, Replication::boot),
        ]
    }

    pub fn set_ids(&self) -> impl Iterator<Item = SetId> + use<> {
        (0..self.sets.len()).map(SetId)
    }

    pub fn serves_first(&self, set: SetId) -> bool {
        set.0 < self.parameters.replica_sets
    }

    /// Each set's record on a manager's disk, or `first` for one that has never changed.
    pub fn recall<T: serde::de::DeserializeOwned>(
        &self,
        node: &Node,
        manager: &str,
        first: impl Fn(SetId) -> T,
    ) -> io::Result<Vec<T>> {
        let read =
            |set: SetId| Ok(node.disk().read(&set.key(manager))?.unwrap_or_else(|| first(set)));
        self.set_ids().map(read).collect()
    }

    /// Refuses `records` from the disk of `manager` if `is_valid` rejects one, given its set and
    /// that set's number of VMs.
    pub fn validate_records<T>(
        &self,
        manager: &str,
        records: &[T],
        is_valid: impl Fn(&T, SetId, usize) -> bool,
    ) -> io::Result<()> {
        let is_damaged = |set: &SetId| !is_valid(&records[set.0], *set, self.sets[set.0].len());
        self.set_ids().find(is_damaged).map_or(Ok(()), |set| {
            let message = format!("`{}` does not match the configured set", set.key(manager));
            Err(io::Error::new(io::ErrorKind::InvalidData, message))
        })
    }
}

fn by_name(acft: &Acft) -> Vec<Vec<Host>> {
    let sets = 0..acft.replica_sets + acft.spare_sets;
    sets.map(|set| Host::numbered(&format!("vm-{set}"), acft.backups + 1)).collect()
}

/// Deals the VMs out to the sets rack by rack, so that no set has more of a rack than it must.
fn spread(acft: &Acft, racks: &[Vec<Host>]) -> Vec<Vec<Host>> {
    let mut racks_of = BTreeMap::<Host, Vec<usize>>::new();
    for (rack, members) in racks.iter().enumerate() {
        members.iter().for_each(|&vm| racks_of.entry(vm).or_default().push(rack));
    }
    let mut vms = by_name(acft).concat();
    vms.sort_by_key(|vm| racks_of.get(vm));
    let count = acft.replica_sets + acft.spare_sets;
    let deal = |set| {
        let mut members: Vec<Host> = vms[set..].iter().copied().step_by(count).collect();
        // Otherwise the first rack would hold every master.
        members.rotate_left(set % (acft.backups + 1));
        members
    };
    (0..count).map(deal).collect()
}
