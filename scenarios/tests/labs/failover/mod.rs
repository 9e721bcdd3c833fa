#[path = "../../../labs/failover/environment.rs"]
mod environment;
#[path = "../../../labs/failover/messages.rs"]
pub mod messages;
#[path = "../../../labs/failover/actor.rs"]
mod starter;
#[path = "../../../labs/failover/tests.rs"]
mod tests;

mod mistakes;
mod short_lease;
mod solution;

lab! {
    "failover",
    starter => t2_primary_cut_off violates "one-primary",
    ignores_denials: IgnoresDenials => t1_primary_crashes violates "one-primary",
    counts_ticks: CountsTicks => t3_primary_freezes violates "one-primary",
    counts_from_arrival: CountsFromArrival(750) => t4_late_answers violates "one-primary",
    counts_50_ms_from_arrival: CountsFromArrival(50) => t6_expired_grants violates "one-primary",
    counts_from_the_latest_request: IgnoresTag => t6_expired_grants violates "one-primary",
    trusts_its_clock: UsesLease(990) => t5_slow_clock violates "one-primary",
    has_too_small_a_margin: UsesLease(815) => t5_slow_clock violates "within-lease",
    assumes_the_lease_at_boot: AssumesLeaseAtBoot => t7_primary_restarts violates "one-primary",
    restarts_its_tags_after_a_crash: TagsFromCounter => t8_grants_from_before_a_crash violates "one-primary",
    stops_asking_once_deposed: StopsOnceDeposed => t9_failback violates "writes-continue",
}

#[test]
fn a_short_lease_from_the_grants_arrival_fails() {
    LAB.assert_fails(short_lease::boot, "t6_expired_grants", "one-primary", &SEEDS);
}
