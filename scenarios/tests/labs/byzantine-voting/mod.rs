#[path = "../../../labs/byzantine-voting/environment.rs"]
mod environment;
#[path = "../../../labs/byzantine-voting/messages.rs"]
pub mod messages;
#[path = "../../../labs/byzantine-voting/actor.rs"]
mod starter;
#[path = "../../../labs/byzantine-voting/tests.rs"]
mod tests;

mod mistakes;
mod solution;

lab! {
    "byzantine-voting",
    starter => t2_quick_liar violates "right-answer",
    needs_four_matching_votes: UsesQuorum(4) => t1_silence violates "all-decided",
    asks_only_three_replicas: AsksThreeReplicas => t1_silence violates "all-decided",
    needs_two_matching_votes: UsesQuorum(2) => t3_collusion violates "right-answer",
    takes_the_majority_of_the_first_three: TakesFirstThree => t3_collusion violates "right-answer",
    counts_messages: CountsMessages => t4_ballot_stuffing violates "right-answer",
    never_retries: NeverRetries => t5_lost_votes violates "all-decided",
    counts_a_vote_for_the_latest_question: IgnoresVotesQuestion => t6_late_votes violates "right-answer",
    takes_the_plurality_after_a_timeout: DecidesOnTimeout => t7_only_traitors_answer violates "right-answer",
    expects_to_know_each_question: UnwrapsQuestion => t8_voter_restarts violates "panic",
    waits_for_question_1_after_a_crash: DecidesInSequence => t8_voter_restarts violates "all-decided",
}
