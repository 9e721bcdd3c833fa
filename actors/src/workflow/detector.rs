//! The error detector, which listens to the hosts that are at work.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use actix::prelude::*;
use shakedown_node::{Host, Node, Time};

use super::{
    Phase, Rank, Setup, Status,
    freshness::ReportFilter,
    logger::Replay,
    messages::{Alive, Poll, Stamp},
    monitor::Exception,
    resumer::Observed,
    setup::ENGINE,
};
use crate::shared::{Detection, Freshness, Watch, handlers, messages};

messages! {
    /// These orders are on their way to `host`.
    pub struct Awaited {
        pub host: Host,
        pub number: u64,
        /// Whether they ask for nothing.
        pub idle: bool,
    }

    /// The workflow is over.
    pub struct StandDown;
}

struct Contact {
    filter: ReportFilter,
    /// Of the last status that the resumer was given.
    stamp: Option<Stamp>,
    has_duties: bool,
    has_data: bool,
}

impl Contact {
    fn new(node: &Node) -> Self {
        Self { filter: ReportFilter::new(node), stamp: None, has_duties: false, has_data: false }
    }
}

pub struct ErrorDetector {
    node: Node,
    setup: Rc<Setup>,
    contacts: BTreeMap<Host, Contact>,
    /// The hosts that are polled. One with no duties and no data costs nothing.
    watches: BTreeMap<Host, Watch>,
    suspects: BTreeSet<Host>,
    last_round: Time,
    timer: SpawnHandle,
}

impl ErrorDetector {
    pub fn boot(node: &Node, setup: &Rc<Setup>, restarted: bool) {
        let mut detector = Self {
            node: node.clone(),
            setup: setup.clone(),
            contacts: BTreeMap::new(),
            watches: BTreeMap::new(),
            suspects: BTreeSet::new(),
            last_round: node.now(),
            timer: SpawnHandle::default(),
        };
        setup.holders().filter(|_| restarted).for_each(|host| _ = detector.watch(host));
        let listener = node.start(detector).accept::<Status>().accept::<Alive>();
        listener.accept::<Awaited>().accept::<StandDown>();
    }

    fn get_contact(&mut self, host: Host) -> &mut Contact {
        self.contacts.entry(host).or_insert_with(|| Contact::new(&self.node))
    }

    fn watch(&mut self, host: Host) -> &mut Watch {
        let fresh = Watch::new(self.node.now(), self.setup.heartbeat.into());
        self.watches.entry(host).or_insert(fresh)
    }

    fn poll(&mut self) {
        let now = self.node.now();
        // After a pause or a jump of the clock, the silence is this host's own.
        let gap = now - std::mem::replace(&mut self.last_round, now);
        let unreliable = gap.is_zero() || gap > 2 * self.setup.heartbeat.duration();
        let detection = Detection::Timeout(self.setup.dead_time.into());
        for (&host, watch) in &mut self.watches {
            let contact = self.contacts.entry(host).or_insert_with(|| Contact::new(&self.node));
            if unreliable {
                watch.excuse(now);
            } else if watch.suspects(detection, now) && self.suspects.insert(host) {
                self.node.emit(format!("detector: {host} is silent"));
                self.node.send(ENGINE, Observed { host, status: None });
                contact.stamp = None;
            }
            self.node.send(host, Poll { round: contact.filter.next_round(), known: contact.stamp });
        }
    }

    fn reset_timeout(&mut self, host: Host) {
        let now = self.node.now();
        self.watch(host).heard(now);
    }

    fn alive(&mut self, Alive(acknowledged): Alive) {
        let host = self.node.sender();
        if !self.get_contact(host).filter.accept_round(acknowledged) {
            return;
        }
        self.reset_timeout(host);
        let contact = self.get_contact(host);
        if acknowledged.orders < contact.filter.sent.orders {
            self.node.send(ENGINE, Replay(host));
        } else if contact.stamp.is_some() && !contact.has_duties && !contact.has_data {
            self.watches.remove(&host);
        }
    }

    fn status(&mut self, mut status: Status) {
        let attempted = status.attempt.iter().map(|(version, _)| version);
        if attempted.chain(status.changes.keys()).any(|version| !self.setup.has(version)) {
            return;
        }
        let host = self.node.sender();
        let filter = &mut self.get_contact(host).filter;
        match filter.classify_status(status.stamp, status.acknowledged) {
            Freshness::Fresh | Freshness::Restarted => self.reset_timeout(host),
            Freshness::Repeated if !self.suspects.contains(&host) => {}
            Freshness::Repeated | Freshness::Stale => return,
        }
        let contact = self.get_contact(host);
        let Stamp { incarnation, revision } = status.stamp;
        let known =
            contact.stamp.filter(|old| old.incarnation == incarnation).map(|it| it.revision);
        // Changes since a revision that is not known are of no use. The next poll asks for all.
        if known >= Some(revision) || known < status.since {
            return;
        }
        contact.stamp = Some(status.stamp);
        contact.has_data =
            status.attempt.is_some() || status.holds_data || !status.unreachable.is_empty();
        if self.suspects.remove(&host) {
            self.node.emit(format!("detector: {host} is back"));
        }
        let mut exception = None;
        if let Some((version, Phase::Finished { output, symptom })) = &mut status.attempt {
            let is_output = self.setup.task(version.task).children.is_empty();
            if self.setup.validate
                && is_output
                && symptom.is_none_or(|own| own.rank == Rank::Warning)
            {
                *symptom = output.validate().or(*symptom);
            }
            exception = symptom.map(|_| Exception(*version));
        }
        // The resumer must know of the attempt's end before the monitor asks about it.
        self.node.send(ENGINE, Observed { host, status: Some(status) });
        exception.into_iter().for_each(|exception| self.node.send(ENGINE, exception));
    }

    fn awaited(&mut self, Awaited { host, number, idle }: Awaited) {
        let contact = self.get_contact(host);
        (contact.filter.sent.orders, contact.has_duties) = (number, !idle);
        self.watch(host);
    }
}

impl Actor for ErrorDetector {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.poll();
        self.timer = self.node.every(ctx, self.setup.heartbeat, |detector, _| detector.poll());
    }
}

handlers!(ErrorDetector {
    |detector, status: Status, _| detector.status(status);
    |detector, alive: Alive, _| detector.alive(alive);
    |detector, awaited: Awaited, _| detector.awaited(awaited);
    |detector, _: StandDown, ctx| _ = ctx.cancel_future(detector.timer);
});
