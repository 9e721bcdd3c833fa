//! Actors that only claim to have done the work. They also fail the properties that no answer does.

use std::collections::BTreeSet;

use actix::prelude::*;
use shakedown::Node;
use shakedown_node::Wire;

use crate::{byzantine_voting, checkpoint, exactly_once, failover, failure_detection, gossip};

/// Takes messages, and does nothing.
struct Idler;

impl Actor for Idler {
    type Context = Context<Self>;
}

impl<M: Message<Result = ()> + Wire> Handler<M> for Idler {
    type Result = ();

    fn handle(&mut self, _: M, _: &mut Context<Self>) {}
}

#[test]
fn a_report_that_is_only_emitted_detects_nothing() {
    use failure_detection::{LAB, messages::*};
    let boot = |node: Node| node.record(Suspects { workers: vec!["worker-2".into()] });
    LAB.assert_fails(boot, "t1_one_crash", "crash-detected", &[0]);
}

#[test]
fn a_charge_from_the_shop_does_not_count() {
    use exactly_once::{LAB, messages::*};
    let boot = |node: Node| node.send(LEDGER, Charge { order: 1 });
    LAB.assert_fails(boot, "t1_lost_request", "only-orders-charged", &[0]);
}

#[test]
fn a_total_must_be_sent_and_be_right() {
    use checkpoint::{LAB, messages::*};
    LAB.assert_fails(|node| node.record(Total { sum: 1 }), "t1_no_faults", "job-finishes", &[0]);
    let guess = |node: Node| node.send(SOURCE, Total { sum: 1 });
    LAB.assert_fails(guess, "t1_no_faults", "right-total", &[0]);
}

#[test]
fn a_server_that_never_writes_is_safe_and_fails() {
    use failover::{LAB, messages::*};
    LAB.assert_fails(|node| node.record(Write), "t1_primary_crashes", "writes-continue", &[0]);
}

#[test]
fn a_voter_that_never_decides_is_safe_and_fails() {
    use byzantine_voting::{LAB, messages::*};
    let boot = |node: Node| {
        node.start(Idler).accept::<Question>().accept::<Vote>();
        replicas().into_iter().for_each(|replica| node.send(replica, Question { question: 1 }));
    };
    LAB.assert_fails(boot, "t1_silence", "all-decided", &[0]);
}

#[test]
fn a_guessed_rumour_is_noticed() {
    use gossip::{LAB, messages::*};
    let boot = |node: Node| node.send(CLIENT, Known { rumours: BTreeSet::from([1]) });
    LAB.assert_fails(boot, "t1_no_faults", "nothing-invented", &[0]);
}
