//! The system's hosts, properties and metrics.

use std::collections::{BTreeMap, BTreeSet};

use shakedown::{Host, InputError, Moment, Power, Sim, Span, System, View, property::ensure};

use super::{
    Applied, Cluster, Llft, LlftEvent,
    replica::{LEADER, Replica},
};
use crate::shared::{ClientEvent, Docket, count_events};

/// How many of a group's latest states are kept for comparison.
const STATES_KEPT: usize = 16;

impl System for Llft {
    const NAME: &str = "llft";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let jobs = self.stream.for_run(sim)?;
        let cluster = Cluster::new(self.clone(), "gateway", self.vms);
        let cluster = cluster.simulate(sim, &jobs, self.timeout, Cluster::boot);
        sim.declare_role(LEADER);

        // A replica that is no member waits behind all members, and then behind its neighbours.
        let turns = 2 * self.vms.div_ceil(self.groups()) as u64 + 3;
        let settling = turns * self.timeout_beats() * self.heartbeat.millis() + 1000;
        // A group may have to finish a job that has ended elsewhere.
        let longest = sim.tally(0, |longest: &mut u64, event: &ClientEvent, _| {
            if let ClientEvent::Submitted(job) = event {
                *longest = job.work.millis().max(*longest);
            }
        });
        Docket::<()>::ledger(sim, jobs, cluster.front).expect_progress(sim, move |job| {
            Span::from_millis(*longest.borrow() + job.work.millis() + settling)
        });
        sim.declare_event::<LlftEvent>();
        sim.declare_event::<Applied>();
        expect_one_leader(sim, self.groups());
        expect_equal_states(sim, self.groups());
        sim.eventually("groups-reform", move |view| {
            let goal =
                (0..cluster.params.groups()).try_for_each(|group| is_whole(view, &cluster, group));
            view.evaluate_liveness(goal, Span::from_millis(settling))
        });

        use LlftEvent::{Admits, Leads, StepsDown, Transferred, Withdrawn};
        measure_failovers(sim);
        count_events(sim, "failovers", |event| matches!(event, Leads { view: 2.., .. }));
        count_events(sim, "state_transfers", |event| matches!(event, Transferred { .. }));
        sim.metric("orders_applied", |view| view.count::<Applied>() as f64);
        sim.sometimes("failover-mid-job", |event, _| {
            matches!(event, Leads { percent: Some(1..100), .. })
        });
        sim.sometimes("leader-steps-down", |event, _| matches!(event, StepsDown { .. }));
        sim.sometimes("member-rejoins", |event, _| matches!(event, Admits { .. }));
        sim.sometimes("job-changes-group", |event, _| matches!(event, Withdrawn { .. }));
        Ok(())
    }
}

/// The gateway takes no reply from a leader once another has begun to lead in its place.
fn expect_one_leader(sim: &mut Sim, groups: usize) {
    let mut latest: Vec<Option<(u64, Host)>> = vec![None; groups];
    sim.always("one-leader", move |event: &LlftEvent, moment: &Moment| match *event {
        LlftEvent::Leads { group, view, .. } => {
            latest[group] = latest[group].filter(|it| it.0 > view).or(Some((view, moment.host)));
            Ok(())
        }
        LlftEvent::Answered { group, leader, .. } => {
            let successor = latest[group].map_or(leader, |(_, host)| host);
            ensure(successor == leader, || {
                format!("{leader} answers for group {group}, which {successor} leads too")
            })
        }
        _ => Ok(()),
    });
}

/// Replicas that have applied as many orders are in the same state.
fn expect_equal_states(sim: &mut Sim, groups: usize) {
    let mut histories = vec![BTreeMap::new(); groups];
    sim.always("replicas-agree", move |&Applied { group, state }: &Applied, moment: &Moment| {
        let history = &mut histories[group];
        let (first, known) = *history.entry(state.sequence).or_insert((moment.host, state));
        if history.len() > STATES_KEPT {
            history.pop_first();
        }
        ensure(known == state, || {
            format!("{first} and {} differ after number {}", moment.host, state.sequence)
        })
    });
}

fn is_whole(view: View<'_>, cluster: &Cluster, group: usize) -> Result<(), String> {
    let hosts = cluster.group(group);
    let led = |&host: &Host| view.actor(host, Replica::members_led).flatten();
    let sizes = Vec::from_iter(hosts.iter().filter_map(led));
    ensure(sizes == [hosts.len()], || {
        format!("group {group} has {} VMs, and its leaders count {sizes:?} members", hosts.len())
    })
}

#[derive(Default)]
struct Failovers {
    /// The group and the view of each replica that leads.
    leaders: BTreeMap<Host, (usize, u64)>,
    /// The groups that have had a leader.
    started_groups: BTreeSet<usize>,
    /// Since when each group's leader has been crashed.
    orphaned: BTreeMap<usize, Span>,
    /// Of the failovers after a crash.
    count: u64,
    total_s: f64,
    /// Of the failovers from a leader that had not crashed.
    false_count: u64,
}

fn measure_failovers(sim: &mut Sim) {
    let failovers = sim.tally(Failovers::default(), |it, event: &LlftEvent, moment| match *event {
        LlftEvent::Leads { group, view, .. } => {
            it.leaders.insert(moment.host, (group, view));
            let is_first_leader = it.started_groups.insert(group);
            match it.orphaned.remove(&group) {
                Some(since) => {
                    it.count += 1;
                    it.total_s += moment.at.seconds() - since.seconds();
                }
                None => it.false_count += u64::from(!is_first_leader && view > 1),
            }
        }
        LlftEvent::StepsDown { .. } => _ = it.leaders.remove(&moment.host),
        _ => {}
    });
    let shared = failovers.clone();
    sim.on(move |power: &Power, moment| {
        let it = &mut *shared.borrow_mut();
        // A replica that still leads in an earlier view is no successor.
        if *power == Power::Lost
            && let Some((group, view)) = it.leaders.remove(&moment.host)
            && !it.leaders.values().any(|other| other.0 == group && other.1 >= view)
        {
            it.orphaned.entry(group).or_insert(moment.at);
        }
    });
    let shared = failovers.clone();
    sim.metric("failover_s", move |_| shared.borrow().total_s / shared.borrow().count as f64);
    let shared = failovers.clone();
    sim.metric("false_failovers", move |_| shared.borrow().false_count as f64);
    sim.note(move |_| {
        let Failovers { orphaned, count, .. } = &*failovers.borrow();
        (!orphaned.is_empty()).then(|| {
            let (omitted_count, crash_count) = (orphaned.len(), orphaned.len() as u64 + count);
            format!(
                "of {crash_count} crashes of leaders, `failover_s` omits {omitted_count} that had \
                 no successor at the end"
            )
        })
    });
}
