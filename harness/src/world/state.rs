//! All of a run that is not inside an actor.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shakedown_faults::{Distribution, InputError, Roster, Seed, Span, Trigger};
use shakedown_node::{
    Host,
    backend::{Data, Fingerprint},
};

use super::{
    Vigil,
    calendar::Calendar,
    faults::Faults,
    host::{Change, HostState, Machine},
    network::{LinkState, Parcel, RateLimiter, Strays, Topology},
};
use crate::{
    Event, EventKind, Message, MessageCounts, Moment,
    stream::{Passage, Stream, Types},
};

pub(crate) struct State {
    pub seed: Seed,
    /// The millisecond that is running, or ran last.
    pub now: u64,
    /// The first millisecond that has not run.
    pub floor: u64,
    /// Set when the run cannot go on.
    pub halted: bool,

    pub roster: Roster,
    pub names: Vec<Host>,
    pub numbers: FxHashMap<Host, u32>,
    pub hosts: Vec<HostState>,
    /// One for each host, under the same number, and then the twins.
    pub machines: Vec<Machine>,
    /// The machine whose code is running.
    pub running: Option<usize>,
    /// Set when a timer of no length is, so that the host's turn ends with a look at its timers.
    pub has_instant_timer: bool,
    pub has_socket_hosts: bool,
    /// The world's, for when a socket host begins to run.
    pub vigil: Arc<Vigil>,
    /// The roles that some host has taken, or that the system declares.
    pub roles_met: Vec<String>,

    pub topology: Topology,
    pub links: Vec<LinkState>,
    pub sync_time: Distribution,
    pub faults: Faults,
    pub types: Types,
    pub stream: Stream,
    pub counts: MessageCounts,
    pub strays: Strays,
    pub rate_limiter: RateLimiter,

    /// For the engine: parcels to carry, by the time when they are due.
    pub outbox: Calendar,
    /// For the engine: set when a timer is.
    pub has_new_timer: bool,
    /// For the engine: hosts that need a turn in the next millisecond to run.
    pub stirred: Vec<u32>,
    /// For the engine: machines that lost or regained power.
    pub changes: Vec<(usize, Change)>,
}

impl State {
    pub fn new(seed: u64) -> Self {
        Self {
            seed: Seed::new(seed),
            now: 0,
            floor: 0,
            halted: false,
            roster: Roster::default(),
            names: Vec::new(),
            numbers: FxHashMap::default(),
            hosts: Vec::new(),
            machines: Vec::new(),
            running: None,
            has_instant_timer: false,
            has_socket_hosts: false,
            vigil: Arc::default(),
            roles_met: Vec::new(),
            topology: Topology::default(),
            links: Vec::new(),
            sync_time: Distribution::Uniform(Span::from_millis(1), Span::from_millis(5)),
            faults: Faults::default(),
            types: Types::default(),
            stream: Stream::default(),
            counts: MessageCounts::default(),
            strays: Strays::default(),
            rate_limiter: RateLimiter::default(),
            outbox: Calendar::new(),
            has_new_timer: false,
            stirred: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub fn add_host(&mut self, name: Host, uses_sockets: bool) -> Result<(), InputError> {
        self.roster.add_host(name.name())?;
        let host = self.names.len();
        self.names.push(name);
        self.numbers.insert(name, host as u32);
        self.hosts.push(HostState::new(uses_sockets));
        self.machines.push(Machine::new(host, self.seed.named("host").named(name.name())));
        self.stirred.push(host as u32);
        self.has_socket_hosts |= uses_sockets;
        Ok(())
    }

    pub fn find_host(&self, name: Host) -> Result<usize, InputError> {
        let unknown = || InputError::unknown("host", name.name(), self.roster.names());
        self.numbers.get(&name).map(|&host| host as usize).ok_or_else(unknown)
    }

    #[inline]
    pub fn at(&self) -> Span {
        Span::from_millis(self.now)
    }

    /// Publishes an event of a whole host, or of none.
    pub fn publish(&mut self, host: Option<usize>, kind: EventKind<'_>) {
        let host = host.map(|host| self.names[host]);
        self.stream.publish(&Event { at: self.at(), host, twin: false, kind });
    }

    pub fn publish_on(&mut self, machine: usize, kind: EventKind<'_>) {
        let host = self.machines[machine].host;
        let (host, twin) = (Some(self.names[host]), host != machine);
        self.stream.publish(&Event { at: self.at(), host, twin, kind });
    }

    /// Publishes the sending or the delivery of a message, which are most of all events.
    #[inline(always)]
    pub fn publish_passage(&mut self, parcel: &Parcel, passage: Passage) {
        if self.stream.is_watched() {
            match passage {
                Passage::Sent => {
                    self.publish_message(parcel.from, parcel, |message, _| EventKind::Sent(message))
                }
                Passage::Delivered => self
                    .publish_message(parcel.to, parcel, |message, _| EventKind::Delivered(message)),
            }
        } else {
            self.stream.digest_passage(self.now, passage, parcel.mark);
        }
    }

    #[inline(never)]
    pub fn publish_message<'a>(
        &'a mut self,
        host: u32,
        parcel: &'a Parcel,
        kind: impl FnOnce(Message<'a>, &'a Faults) -> EventKind<'a>,
    ) {
        let at = self.at();
        let message = Message { parcel, hosts: &self.names, types: &self.types };
        let (host, kind) = (Some(self.names[host as usize]), kind(message, &self.faults));
        self.stream.publish(&Event { at, host, twin: false, kind });
    }

    /// Shows an event or a message to the properties that follow its type.
    #[inline(always)]
    pub fn check(&mut self, type_number: u32, data: &dyn Data, host: usize, from: Option<u32>) {
        let (at, names, faults) = (self.at(), &self.names, &self.faults);
        self.stream.check(type_number, data, || Moment {
            at,
            host: names[host],
            from: from.map(|from| names[from as usize]),
            under_faults: faults.any_active(),
        });
    }

    pub fn emit(&mut self, machine: usize, data: &dyn Data, text: Option<&dyn std::fmt::Display>) {
        let Fingerprint { variant, .. } = data.fingerprint();
        let type_number = self.types.meet_event(data, variant);
        let name = self.types.get(type_number).name.clone();
        self.publish_on(machine, EventKind::Emitted { name: &name, data, text });
        let host = self.machines[machine].host;
        self.check(type_number, data, host, None);
        self.trigger_on_event(&name, variant, host);
    }

    pub fn set_role(&mut self, machine: usize, role: &str, held: bool) {
        if !self.roles_met.iter().any(|met| met == role) {
            self.roles_met.push(role.to_owned());
        }
        let roles = &mut self.machines[machine].roles;
        if held == roles.iter().any(|own| own == role) {
            return;
        }
        roles.retain(|own| own != role);
        roles.extend(held.then(|| role.to_owned()));
        self.publish_on(machine, EventKind::Role { role, held });
        if held {
            self.faults.role_taken(self.now);
            self.trigger_on_event(Trigger::ROLE_TAKEN, None, self.machines[machine].host);
        }
    }

    /// The hosts that have taken `role`, in order.
    pub fn holders(&self, role: &str) -> Vec<usize> {
        let holds = |machine: usize| self.machines[machine].roles.iter().any(|own| own == role);
        let holds_or_twin =
            |&host: &usize| holds(host) || self.hosts[host].twin().is_some_and(holds);
        (0..self.hosts.len()).filter(holds_or_twin).collect()
    }

    /// Fails the run, and stops it at the end of this millisecond.
    pub fn halt(&mut self, property: &str, host: Option<usize>, detail: String) {
        self.halted = true;
        self.stream.violate(property, self.at(), host.map(|host| self.names[host]), detail);
    }
}
