#[path = "../../../labs/gossip/environment.rs"]
mod environment;
#[path = "../../../labs/gossip/messages.rs"]
pub mod messages;
#[path = "../../../labs/gossip/actor.rs"]
mod starter;
#[path = "../../../labs/gossip/tests.rs"]
mod tests;

mod mistakes;
mod solution;

lab! {
    "gossip",
    starter => t2_loss violates "everyone-hears",
    sends_each_round_to_every_peer: SendsToAll => t1_no_faults violates "within-budget",
    floods_each_rumour_once: FloodsOnce => t3_partition violates "everyone-hears",
    keeps_the_larger_set: ReplacesSet => t3_partition violates "everyone-hears",
    sends_only_to_its_successor: UsesRing => t5_dead_members violates "everyone-hears",
    assumes_that_a_peer_never_forgets: TrustsAcknowledgements => t6_late_restart violates "everyone-hears",
    stops_when_nothing_is_new: StopsWhenIdle => t6_late_restart violates "everyone-hears",
    sends_only_to_a_hub: UsesHub => t7_origin_crashes violates "everyone-hears",
    never_relays_a_rumour: NeverRelays => t7_origin_crashes violates "everyone-hears",
}
