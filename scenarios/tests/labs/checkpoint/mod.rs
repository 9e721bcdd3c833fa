#[path = "../../../labs/checkpoint/environment.rs"]
mod environment;
#[path = "../../../labs/checkpoint/messages.rs"]
pub mod messages;
#[path = "../../../labs/checkpoint/actor.rs"]
mod starter;
#[path = "../../../labs/checkpoint/tests.rs"]
mod tests;

mod mistakes;
mod solution;

lab! {
    "checkpoint",
    starter => t2_one_crash violates "little-work-lost",
    never_syncs: NeverSyncs => t2_one_crash violates "little-work-lost",
    saves_only_the_position: OmitsSum => t2_one_crash violates "right-total",
    saves_the_position_of_the_last_item: RepeatsLastItem => t3_many_crashes violates "right-total",
    overwrites_its_only_checkpoint: UsesOneSlot => t4_torn_write violates "little-work-lost",
    unwraps_a_torn_checkpoint: UnwrapsRead => t4_torn_write violates "panic",
    checkpoints_every_22_items: UsesInterval(22) => t5_early_crash violates "little-work-lost",
    checkpoints_every_50_items: UsesInterval(50) => t5_early_crash violates "little-work-lost",
    runs_ahead_of_the_sync: RunsAheadOfSync => t5_early_crash violates "little-work-lost",
    adds_an_item_from_before_the_crash: AcceptsAnyItem => t6_quick_restart violates "right-total",
    forgets_the_next_slot_in_a_crash: SlotFromCounter => t7_repeated_torn_writes violates "little-work-lost",
    deletes_its_checkpoints_when_done: DeletesWhenDone => t8_crash_after_the_total violates "little-work-lost",
}
