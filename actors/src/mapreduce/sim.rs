//! The system's hosts, properties and metrics.

use shakedown::{InputError, Sim, Span, System};

use super::{
    Count, MapReduce,
    MapReduceEvent::{BackedUp, Interrupted, OutputsLost, Started},
    WordsCounted,
    tasks::Finished,
    text::digest,
};
use crate::shared::{Cluster, DetectorEvent, Docket, count_events, forbid_false_restarts};

impl System for MapReduce {
    const NAME: &str = "mapreduce";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        self.validate()?;
        let jobs = self.stream.for_run(sim)?;
        let cluster = Cluster::new(self.clone(), "master", self.staffing.vms);
        let cluster = cluster.simulate(sim, &jobs, self.staffing.heartbeat, Cluster::<Self>::boot);

        let (params, staffing) = (self.clone(), self.staffing);
        let settling = 3 * (staffing.dead_time.millis() + staffing.heartbeat.millis()) + 5000;
        // At worst one worker does all of a job, and each task waits for a ping.
        let pings = u64::from(self.stream.job_steps + self.reduces) / staffing.vms as u64;
        let waits = settling.saturating_add(pings.saturating_mul(staffing.heartbeat.millis()));
        Docket::<Finished>::ledger(sim, jobs, cluster.front)
            .judging_by(move |job| digest(&params.count_serially(job)))
            .expect_progress(sim, move |job| {
                Span::from_millis(job.work.millis().saturating_add(waits))
            });
        let params = self.clone();
        forbid_false_restarts(sim, DetectorEvent::get_restarted_host);
        sim.declare_event::<WordsCounted>();
        sim.always("exact-word-count", move |counted: &WordsCounted, _| params.check(counted));

        sim.sometimes("task-interrupted", |event, _| matches!(event, Interrupted { .. }));
        sim.sometimes("finished-map-redone", |event, _| matches!(event, OutputsLost { .. }));
        sim.sometimes("master-resumes", |event, _| matches!(event, Started { finished: 1.., .. }));
        if self.backup_tasks && self.staffing.vms > 1 {
            sim.sometimes("backup-task", |event, _| matches!(event, BackedUp { .. }));
        }
        count_events(sim, "backups", |event| matches!(event, BackedUp { .. }));
        let redone = sim.tally(0, |redone, event, _| {
            if let OutputsLost { splits, .. } = event {
                *redone += splits.len();
            }
        });
        sim.metric("maps_redone", move |_| *redone.borrow() as f64);
        Ok(())
    }
}

impl MapReduce {
    /// Unlike `no-wrong-result`, this sees a count that the acceptance test goes on to catch.
    fn check(&self, WordsCounted { job, counts }: &WordsCounted) -> Result<(), String> {
        let right = self.count_serially(job);
        if job.poisoned || *counts == right {
            return Ok(());
        }
        let times = |counts: &[Count], word: &str| {
            counts.iter().find(|count| count.word == word).map_or(0, |count| count.value)
        };
        let mut words = right.iter().chain(counts).map(|count| count.word.as_str());
        let word = words.find(|word| times(counts, word) != times(&right, word)).unwrap_or("");
        let (found, right) = (times(counts, word), times(&right, word));
        Err(format!("{} counts `{word}` {found} times, and its text has it {right} times", job.id))
    }
}
