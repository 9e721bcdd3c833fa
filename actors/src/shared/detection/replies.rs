//! Classifying the replies to a detector's probes, which may be late, duplicated or reordered.
//!
//! Incarnations are random, so they have no order of their own. The detector orders them by the
//! probe that a reply echoes: only a later incarnation can answer a probe that was sent after the
//! detector had heard the known one.

use serde::{Deserialize, Serialize};
use shakedown_node::Node;

use super::new_incarnation;

/// The part of a reply that identifies its sender's incarnation and the probe that it answers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Echo {
    /// Differs after each crash of the sender.
    pub incarnation: u64,
    /// The number of the last probe that this incarnation received, or 0 before the first.
    pub probe: u64,
}

impl Echo {
    /// The echo of a host that has just started.
    pub fn new(node: &Node) -> Self {
        Self { incarnation: new_incarnation(node), probe: 0 }
    }
}

/// What a reply shows about its sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// It answers a later probe than any reply before, so the sender was alive.
    Fresh,
    /// As `Fresh`, and the sender has restarted since its previous reply.
    Restarted,
    /// It is from the known incarnation, and answers no later probe: an unsolicited update, a
    /// duplicate, or an overtaken reply. Its content may be new, but it does not show that the sender
    /// is still alive.
    Repeated,
    /// It is from another incarnation, which may be an earlier one.
    Stale,
}

/// The numbers of the probes to one host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProbeCounter {
    last_sent: u64,
    last_answered: u64,
}

impl ProbeCounter {
    /// Starts at a random number, so that no reply to an earlier incarnation of `node` matches.
    pub fn new(node: &Node) -> Self {
        Self::starting_after(new_incarnation(node))
    }

    fn starting_after(number: u64) -> Self {
        Self { last_sent: number, last_answered: number }
    }

    /// The number for the probe that is about to be sent.
    pub fn next_probe(&mut self) -> u64 {
        self.last_sent += 1;
        self.last_sent
    }

    /// Records a reply to `probe`. Returns `true` if that probe was sent, and is later than every
    /// probe that was answered before.
    pub fn record_reply(&mut self, probe: u64) -> bool {
        let is_fresh = self.last_answered < probe && probe <= self.last_sent;
        if is_fresh {
            self.last_answered = probe;
        }
        is_fresh
    }
}

/// A detector's record of one host's replies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReplyFilter {
    probes: ProbeCounter,
    incarnation: Option<u64>,
    /// The last probe that had been sent when `incarnation` was first heard. An earlier incarnation
    /// had crashed by then, and so cannot echo a later probe.
    barrier: u64,
}

impl ReplyFilter {
    pub fn new(node: &Node) -> Self {
        Self::with_probes(ProbeCounter::new(node))
    }

    fn with_probes(probes: ProbeCounter) -> Self {
        Self { probes, incarnation: None, barrier: probes.last_sent }
    }

    /// The number for the probe that is about to be sent.
    pub fn next_probe(&mut self) -> u64 {
        self.probes.next_probe()
    }

    pub fn get_last_probe(&self) -> u64 {
        self.probes.last_sent
    }

    pub fn has_accepted_reply(&self) -> bool {
        self.incarnation.is_some()
    }

    /// Classifies a reply, and records it unless it is stale.
    pub fn classify_reply(&mut self, Echo { incarnation, probe }: Echo) -> Freshness {
        if self.incarnation == Some(incarnation) {
            return match self.probes.record_reply(probe) {
                true => Freshness::Fresh,
                false => Freshness::Repeated,
            };
        }
        if probe <= self.barrier || !self.probes.record_reply(probe) {
            return Freshness::Stale;
        }
        self.barrier = self.probes.last_sent;
        self.incarnation.replace(incarnation).map_or(Freshness::Fresh, |_| Freshness::Restarted)
    }
}

#[cfg(test)]
mod tests {
    use super::{Freshness::*, *};

    /// Each step sends that many probes, and then classifies a reply `(incarnation, probe)`.
    /// Probes are numbered from 101.
    fn classify_replies<const N: usize>(steps: [(usize, u64, u64); N]) -> [Freshness; N] {
        let mut filter = ReplyFilter::with_probes(ProbeCounter::starting_after(100));
        steps.map(|(probe_count, incarnation, probe)| {
            (0..probe_count).for_each(|_| _ = filter.next_probe());
            filter.classify_reply(Echo { incarnation, probe })
        })
    }

    #[test]
    fn a_duplicated_or_overtaken_reply_is_not_fresh() {
        let steps = [(1, 7, 101), (2, 7, 103), (0, 7, 103), (0, 7, 102), (1, 7, 104)];
        assert_eq!(classify_replies(steps), [Fresh, Fresh, Repeated, Repeated, Fresh]);
    }

    #[test]
    fn a_restart_is_reported_once_even_if_the_old_incarnation_answered_a_later_probe() {
        let steps = [(1, 7, 101), (2, 8, 102), (0, 7, 103), (1, 8, 104), (0, 7, 101), (1, 9, 105)];
        assert_eq!(classify_replies(steps), [Fresh, Restarted, Stale, Fresh, Stale, Restarted]);
    }

    #[test]
    fn a_reply_to_a_probe_that_was_not_sent_is_not_fresh() {
        let steps = [(1, 7, 0), (0, 7, 100), (0, 7, 102), (0, 7, 101), (0, 7, 5000), (1, 7, 102)];
        assert_eq!(classify_replies(steps), [Stale, Stale, Stale, Fresh, Repeated, Fresh]);
    }
}
