//! Writing the seed of a slow test to stderr, where it remains if the test runner kills the test.

use std::{
    io::{self, Write},
    sync::{
        Arc, LazyLock, Weak,
        mpsc::{self, Sender},
    },
    thread,
    time::{Duration, Instant},
};

/// A simulation that ends sooner than this prints nothing.
const REPORT_DELAY: Duration = Duration::from_millis(500);

/// Takes each line with the time at which it is printed, unless its `SeedReport` has been dropped.
static QUEUE: LazyLock<Sender<(Instant, Weak<str>)>> = LazyLock::new(|| {
    let (sender, receiver) = mpsc::channel::<(Instant, Weak<str>)>();
    thread::spawn(move || {
        for (deadline, line) in receiver {
            thread::sleep(deadline.saturating_duration_since(Instant::now()));
            if let Some(line) = line.upgrade() {
                // `eprintln!` would go to the test runner's buffer, which a kill discards.
                _ = io::stderr().write_all(line.as_bytes());
            }
        }
    });
    sender
});

/// Prints the running test's name and seed if it still exists after `REPORT_DELAY`.
pub(crate) struct SeedReport {
    _line: Arc<str>,
}

impl SeedReport {
    pub fn schedule(seed: u64) -> Self {
        let test = super::test_name().map_or(String::new(), |name| format!(" {name}"));
        let line: Arc<str> = format!("simulation{test}: running with seed {seed}\n").into();
        _ = QUEUE.send((Instant::now() + REPORT_DELAY, Arc::downgrade(&line)));
        Self { _line: line }
    }
}
