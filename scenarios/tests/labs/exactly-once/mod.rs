#[path = "../../../labs/exactly-once/environment.rs"]
mod environment;
#[path = "../../../labs/exactly-once/messages.rs"]
pub mod messages;
#[path = "../../../labs/exactly-once/actor.rs"]
mod starter;
#[path = "../../../labs/exactly-once/tests.rs"]
mod tests;

mod mistakes;
mod solution;

lab! {
    "exactly-once",
    starter => t2_lost_answer violates "charged-once",
    never_retries: LimitsAttempts(1) => t1_lost_request violates "all-confirmed",
    gives_up_after_ten_attempts: LimitsAttempts(10) => t4_outage violates "all-confirmed",
    confirms_before_the_answer: ConfirmsAtOnce => t1_lost_request violates "charged-before-receipt",
    remembers_only_the_highest_order: KeepsHighestKey => t1_lost_request violates "charged-before-receipt",
    does_not_answer_a_repeat: IgnoresRepeats => t2_lost_answer violates "all-confirmed",
    gives_each_retry_a_new_key: KeyPerAttempt => t2_lost_answer violates "charged-once",
    remembers_only_the_last_order: KeepsRecentKeys(1) => t3_duplicates violates "charged-once",
    remembers_only_16_orders: KeepsRecentKeys(16) => t5_late_duplicates violates "charged-once",
    forgets_an_order_after_3_seconds: ExpiresKeys => t5_late_duplicates violates "charged-once",
    takes_any_answer_for_the_oldest_order: IgnoresAnswersOrder => t6_repeated_answers violates "charged-before-receipt",
    restarts_its_keys_after_a_crash: KeysFromCounter => t7_shop_restarts violates "charged-before-receipt",
}
