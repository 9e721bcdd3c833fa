use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Evaluation, Host, InputError, MAX_HOSTS, Prominence, Sim, Span, System, View};

use super::{Ack, Ping, Pinger};
use crate::parameter::{positive, within};

/// Hosts in a ring ping the next few, and each ping is acknowledged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Heartbeat {
    /// How many hosts, named `node-0` and so on.
    pub hosts: usize,
    /// How many of the following hosts each one pings, and at most all others.
    pub fanout: usize,
    /// The time between a host's pings. The hosts' first pings are spread over one period.
    pub period: Span,
}

impl Default for Heartbeat {
    fn default() -> Self {
        Self { hosts: 5, fanout: 3, period: Span::from_millis(100) }
    }
}

impl System for Heartbeat {
    const NAME: &str = "heartbeat";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        within("hosts", self.hosts, 1..=MAX_HOSTS)?;
        within("fanout", self.fanout, 0..=10_000)?;
        positive("period", self.period)?;
        let hosts: std::rc::Rc<[Host]> = Host::numbered("node", self.hosts).into();
        let (fanout, period) = (self.fanout.min(self.hosts - 1), self.period);
        for index in 0..self.hosts {
            let first_ping = Span::from_millis(
                (period.millis() as u128 * index as u128 / self.hosts as u128) as u64,
            );
            let ring = hosts.clone();
            sim.host(hosts[index], move |node| {
                let peers = (1..=fanout).map(|step| ring[(index + step) % ring.len()]);
                Pinger::boot(&node, peers, first_ping.into(), period.into());
            });
        }
        sim.role("workers", "node-*");
        sim.keep_tokio_clock(false);
        sim.shrinkable("hosts", 2);
        sim.tell_others(Prominence::Routine);
        if fanout > 0 {
            sim.eventually("peers-heard", move |view| evaluate_peers_heard(view, &hosts, period));
        }
        sim.metric("pings", |view| view.count::<Ping>() as f64);
        sim.metric("acks", |view| view.count::<Ack>() as f64);
        Ok(())
    }
}

/// Every host has heard from its peers within the settling time, or since the last fault ended.
/// What it heard before the latest fault began does not count.
fn evaluate_peers_heard(view: View<'_>, hosts: &[Host], period: Span) -> Evaluation {
    // It must outlast a few rounds, and any round trip that the network may need.
    let settling_time = Span::from_millis(4 * period.millis()).max(Span::from_secs(5));
    let since_last_fault = (view.get_last_fault_start())
        .map_or(Span::MAX, |start| Span::from_millis(view.now().millis() - start.millis()));
    let window = view.calm_for().max(settling_time).min(since_last_fault);
    let round_count = (window.millis() / period.millis()).saturating_sub(1);
    let goal = hosts.iter().try_for_each(|&host| {
        match view.actor(host, |pinger: &Pinger| pinger.silent_peers(round_count).next()) {
            _ if view.is_paused(host) => Err(format!("{host} is paused")),
            Some(None) => Ok(()),
            Some(Some(peer)) => {
                Err(format!("{host} has not heard from {peer} in the last {window}"))
            }
            None => Err(format!("{host} is down")),
        }
    });
    view.evaluate_liveness(goal, settling_time)
}
