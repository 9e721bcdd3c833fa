//! The property `no-false-restart`, which compares a system's restart reports with the real crashes.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use serde::Serialize;
use shakedown::{Host, Kind, Power, Sim, property::ensure};

#[derive(Default)]
struct RestartLog {
    restart_counts: BTreeMap<Host, u64>,
    /// By detector, the restarts of each host that it has reported since its own last crash.
    report_counts: BTreeMap<Host, BTreeMap<Host, u64>>,
    /// The hosts whose messages or stored state have been under a fault, which can imitate a restart.
    exempt_hosts: BTreeSet<Host>,
}

/// Declares `no-false-restart`: no detector reports more restarts of a host than that host has had.
/// `get_restarted_host` gives the host that an event reports, or recovers, as restarted.
///
/// A timeout is no such report. A detector cannot tell a crash from lost or slow messages, so a
/// timeout of a running host is a false suspicion, and not a violation.
pub(crate) fn forbid_false_restarts<E: Serialize + 'static>(
    sim: &mut Sim,
    get_restarted_host: fn(&E) -> Option<Host>,
) {
    let log: Rc<RefCell<RestartLog>> =
        sim.tally(RestartLog::default(), |log, power: &Power, moment| match power {
            Power::Lost => _ = log.report_counts.remove(&moment.host),
            Power::Restored => *log.restart_counts.entry(moment.host).or_default() += 1,
        });
    let shared_log = log.clone();
    sim.on(move |kind: &Kind, moment| {
        if matches!(kind, Kind::Byzantine | Kind::Corrupt | Kind::Disk) {
            shared_log.borrow_mut().exempt_hosts.insert(moment.host);
        }
    });
    sim.declare_event::<E>();
    sim.always("no-false-restart", move |event: &E, moment| {
        let (log, detector) = (&mut *log.borrow_mut(), moment.host);
        let host = get_restarted_host(event).filter(|host| !log.exempt_hosts.contains(host));
        let Some(host) = host else { return Ok(()) };
        let restart_count = log.restart_counts.get(&host).copied().unwrap_or(0);
        let report_count = log.report_counts.entry(detector).or_default().entry(host).or_default();
        *report_count += 1;
        ensure(*report_count <= restart_count, || {
            format!(
                "{detector} reports restart {report_count} of {host}, \
                 whose restart count is {restart_count}"
            )
        })
    });
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use actix::prelude::*;
    use shakedown::{Fault, Mode, Options};
    use shakedown_node::Node;

    use super::*;
    use crate::shared::{DetectorEvent, Echo, Freshness, ReplyFilter, handlers, messages};

    messages! {
        struct Probe(u64);
        struct Answer(Echo);
    }

    struct Responder(Node, Echo);

    impl Actor for Responder {
        type Context = Context<Self>;
    }

    handlers!(Responder {
        |this, Probe(probe): Probe, _| this.0.send("detector", Answer(Echo { probe, ..this.1 }));
    });

    struct Detector {
        node: Node,
        filter: ReplyFilter,
        /// If `false`, every change of incarnation counts as a restart.
        uses_filter: bool,
        last_incarnation: Option<u64>,
    }

    impl Actor for Detector {
        type Context = Context<Self>;

        fn started(&mut self, ctx: &mut Context<Self>) {
            self.node.every(ctx, Duration::from_millis(100), |this, _| {
                this.node.send("vm", Probe(this.filter.next_probe()));
            });
        }
    }

    handlers!(Detector {
        |this, Answer(echo): Answer, _| {
            let previous = this.last_incarnation.replace(echo.incarnation);
            let has_restarted = match this.uses_filter {
                true => this.filter.classify_reply(echo) == Freshness::Restarted,
                false => previous.is_some_and(|previous| previous != echo.incarnation),
            };
            if has_restarted {
                this.node.emit(DetectorEvent::RestartDetected { vm: Host::new("vm") });
            }
        };
    });

    /// The number of reported restarts and the violated properties, after one crash and `fault`.
    fn run_detector(uses_filter: bool, fault: Fault) -> (u64, Vec<String>) {
        let mut sim = Sim::with(Options::bare(0));
        sim.host("vm", |node| {
            _ = node.start(Responder(node.clone(), Echo::new(&node))).accept::<Probe>()
        });
        sim.host("detector", move |node| {
            let filter = ReplyFilter::new(&node);
            let detector =
                Detector { node: node.clone(), filter, uses_filter, last_incarnation: None };
            node.start(detector).accept::<Answer>();
        });
        forbid_false_restarts(&mut sim, DetectorEvent::get_restarted_host);
        let report_count = sim.tally(0, |count, _: &DetectorEvent, _| *count += 1);
        sim.inject(Fault::crash("vm").at("2s").lasting("200ms"));
        sim.inject(fault);
        let violations = sim.try_run().unwrap().violations;
        (report_count.take(), violations.into_iter().map(|it| it.property).collect())
    }

    #[test]
    fn a_detector_that_takes_a_late_duplicate_for_a_restart_violates_the_property() {
        let duplicates = || Fault::new(Kind::Duplicate, "*").by("1s..2s");
        assert_eq!(run_detector(false, duplicates()).1, ["no-false-restart"]);
        assert_eq!(run_detector(true, duplicates()), (1, vec![]));
    }

    #[test]
    fn a_host_that_lies_about_its_incarnation_is_exempt() {
        let lie = Fault::byzantine("vm", Mode::Lie).field("incarnation").at("4s").lasting("1s");
        assert_eq!(run_detector(true, lie), (3, vec![]));
    }
}
