#[path = "../../../labs/failure-detection/environment.rs"]
mod environment;
#[path = "../../../labs/failure-detection/messages.rs"]
pub mod messages;
#[path = "../../../labs/failure-detection/actor.rs"]
mod starter;
#[path = "../../../labs/failure-detection/tests.rs"]
mod tests;

mod mistakes;
mod solution;

lab! {
    "failure-detection",
    starter => t2_lost_answers violates "few-false-alarms",
    never_retracts_a_suspicion: NeverRetracts => t3_restart violates "living-trusted",
    stops_pinging_a_suspect: SkipsSuspects => t3_restart violates "living-trusted",
    keeps_a_fixed_timeout: GrowsBy(0) => t4_stutter violates "few-false-alarms",
    grows_its_timeout_too_slowly: GrowsBy(100) => t4_stutter violates "few-false-alarms",
    shares_one_timeout: SharesTimeout => t4_stutter violates "crash-detected",
    takes_the_deadline_as_its_timeout: StartsAtDeadline => t5_crash_after_a_pong violates "crash-detected",
    grows_its_timeout_too_fast: GrowsBy(2000) => t6_second_crash violates "crash-detected",
    watches_only_workers_that_have_answered: WaitsForFirstPong => t7_down_from_the_start violates "crash-detected",
    reports_only_the_latest_suspect: ReportsOneSuspect => t7_down_from_the_start violates "crash-detected",
    forgets_its_last_report_in_a_crash: ReportsOnlyChanges => t8_monitor_restarts violates "living-trusted",
}
