//! Finding what makes two runs with one seed differ.

use std::fmt;

use shakedown_faults::InputError;

use crate::{Options, Record, Sim};

/// A choice between two ways comes out alike half of the time, so two runs would often miss it.
const RUNS: usize = 12;

/// The first event in which two runs with one seed differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The seed of both.
    pub seed: u64,
    /// How many events they share.
    pub index: usize,
    /// The event in each run, unless that run had ended.
    pub events: [Option<Record>; 2],
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "FAIL  two runs with seed {} differ at event {}", self.seed, self.index + 1)?;
        for (run, event) in ["first: ", "second:"].iter().zip(&self.events) {
            let line = event.as_ref().and_then(|event| serde_json::to_string(event).ok());
            writeln!(f, "  {run} {}", line.as_deref().unwrap_or("the run has ended"))?;
        }
        f.write_str(
            "The usual causes, in the code of that host:\n  \
             iterating a HashMap or HashSet      use BTreeMap or BTreeSet\n  \
             the wall clock                      use Node::now\n  \
             the thread's random numbers, UUIDs  use Node::random\n  \
             select! with two ready branches     add `biased;`\n  \
             a static that outlives the run      keep state in actors",
        )
    }
}

/// Runs `test` several times with one seed, and gives the first event that differs. `test` sets
/// the simulation up and may drive it. It is then run to its end.
pub fn find_divergence(
    options: &Options,
    test: impl Fn(&mut Sim),
) -> Result<Option<Divergence>, InputError> {
    let run = || {
        let mut sim =
            Sim::with(Options { record: usize::MAX, stop_at_violation: false, ..options.clone() });
        test(&mut sim);
        let recording = sim.try_run()?.recording.expect("asked for");
        Ok(Vec::from_iter(recording.records().filter(|event| event.event != "log")))
    };
    let first = run()?;
    for _ in 1..RUNS {
        let other = run()?;
        let differs = |&index: &usize| first.get(index) != other.get(index);
        if let Some(index) = (0..first.len().max(other.len())).find(differs) {
            let events = [&first, &other].map(|run| run.get(index).cloned());
            return Ok(Some(Divergence { seed: options.seed, index, events }));
        }
    }
    Ok(None)
}

/// Panics with the first differing event if runs of `test` with one seed differ.
#[track_caller]
pub fn assert_deterministic(test: impl Fn(&mut Sim)) {
    let options = Options::bare(0).overridden_by_environment();
    if let Some(divergence) = find_divergence(&options, test).expect("bad set-up") {
        panic!("\n{divergence}\n");
    }
}
