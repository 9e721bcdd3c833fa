//! Distinguishes a host's new reports from late, duplicated and reordered ones.
//!
//! A shared `ReplyFilter` would accept an incarnation only once it has answered a poll. A worker
//! reports as soon as it has orders, and waiting for a poll would delay its first task.

use shakedown_node::Node;

use super::messages::{Acknowledged, Stamp};
use crate::shared::{Freshness, ProbeCounter};

/// The messages sent to one host, and the newest reports received from it.
pub struct ReportFilter {
    polls: ProbeCounter,
    /// The latest poll and orders that were sent to the host.
    pub sent: Acknowledged,
    /// The highest stamp of the current incarnation, and `sent` when that was first heard from.
    current: Option<(Stamp, Acknowledged)>,
}

impl ReportFilter {
    pub fn new(node: &Node) -> Self {
        Self { polls: ProbeCounter::new(node), sent: Acknowledged::default(), current: None }
    }

    /// The round of the poll that is about to be sent.
    pub fn next_round(&mut self) -> u64 {
        self.sent.round = self.polls.next_probe();
        self.sent.round
    }

    /// Whether `acknowledged` answers a later poll than any report before it.
    pub fn accept_round(&mut self, acknowledged: Acknowledged) -> bool {
        self.polls.record_reply(acknowledged.round)
    }

    /// Incarnations are random numbers, and so have no order. Another incarnation is a later one
    /// only if it has received a message that was sent after the current one was heard from.
    pub fn classify_status(&mut self, stamp: Stamp, acknowledged: Acknowledged) -> Freshness {
        let (sent, is_new_round) = (self.sent, self.accept_round(acknowledged));
        let Some((highest, barrier)) = &mut self.current else {
            self.current = Some((stamp, sent));
            return Freshness::Fresh;
        };
        if highest.incarnation == stamp.incarnation {
            let is_newer = is_new_round || stamp.revision > highest.revision;
            highest.revision = highest.revision.max(stamp.revision);
            return if is_newer { Freshness::Fresh } else { Freshness::Repeated };
        }
        let has_later_poll = is_new_round && acknowledged.round > barrier.round;
        let has_later_orders = acknowledged.orders == sent.orders && sent.orders > barrier.orders;
        if !has_later_poll && !has_later_orders {
            return Freshness::Stale;
        }
        self.current = Some((stamp, sent));
        Freshness::Restarted
    }
}
