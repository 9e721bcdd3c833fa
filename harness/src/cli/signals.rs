//! Ctrl-C, and the SIGTERM of a scheduler or a CI runner.
//!
//! A signal's handler may do little more than set a flag, so a thread looks after the rest.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use shakedown_faults::InputError;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{Interrupt, output::exit_without_drafts};

const POLL: Duration = Duration::from_millis(20);
/// How long a command gets to stop by itself after SIGTERM, since nobody will ask twice.
const GRACE: Duration = Duration::from_secs(2);

/// Ends the process with the status that shells give to one that was interrupted.
pub(super) fn exit_interrupted() -> ! {
    exit_without_drafts(130)
}

/// Makes either signal end the process at once.
pub(super) fn exit_on_signal() {
    let signalled = set_by(&[SIGINT, SIGTERM]);
    thread::spawn(move || {
        wait_until(|| signalled.load(Relaxed));
        exit_interrupted()
    });
}

/// An interrupt that either signal raises. If the command does not stop for it, a second signal
/// ends the process, and so does the end of SIGTERM's grace.
pub(super) fn interrupt_on_signal() -> Interrupt {
    let signalled = set_by(&[SIGINT, SIGTERM]);
    let terminated = set_by(&[SIGTERM]);
    let interrupt = Interrupt(set_by(&[SIGINT, SIGTERM]));
    thread::spawn(move || {
        wait_until(|| signalled.swap(false, Relaxed));
        let asked = Instant::now();
        wait_until(|| signalled.load(Relaxed) || asked.elapsed() >= GRACE);
        if !signalled.load(Relaxed) && !terminated.load(Relaxed) {
            _ = writeln!(io::stderr(), "Still stopping. Press Ctrl-C again to end at once.");
            wait_until(|| signalled.load(Relaxed));
        }
        exit_interrupted()
    });
    interrupt
}

/// Gives `work` an interrupt that either signal raises. It should then fail, and so drop what it
/// has not finished, and the process ends as one that was interrupted.
pub fn interruptible<T>(
    work: impl FnOnce(&Interrupt) -> Result<T, InputError>,
) -> Result<T, InputError> {
    let interrupt = interrupt_on_signal();
    match work(&interrupt) {
        Err(_) if interrupt.is_raised() => exit_interrupted(),
        outcome => outcome,
    }
}

fn set_by(signals: &[i32]) -> Arc<AtomicBool> {
    let flag = Arc::<AtomicBool>::default();
    for &signal in signals {
        signal_hook::flag::register(signal, flag.clone()).expect("these signals can be handled");
    }
    flag
}

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::sleep(POLL);
    }
}
