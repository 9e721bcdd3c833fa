//! Numbered work on several threads, whose results come in order.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    ops::{ControlFlow, Range},
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use shakedown_faults::InputError;

const MAX_JOBS: usize = 4096;
/// How far each thread may run ahead of a slow run. It bounds the results held in memory.
const LEAD_PER_JOB: u64 = 256;
/// What a main thread usually has, so that a run that works alone also works here.
const STACK_SIZE: usize = 8 << 20;

/// Asks a sweep to stop after the runs in hand, or a search to give up any that are long. Clones
/// share one flag.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(pub(crate) Arc<AtomicBool>);

impl Interrupt {
    /// Asks for the stop.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether a stop was asked for.
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// How many threads this process may keep busy.
pub(crate) fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

struct Queue<T, Take> {
    unstarted: Range<u64>,
    /// The first number whose result has not been taken.
    awaited: u64,
    early: BTreeMap<u64, Result<T, InputError>>,
    take: Take,
    /// Once set, nothing more is started or taken.
    ending: Option<Result<(), InputError>>,
    waiting_threads: usize,
}

/// Does `work` for each of `numbers` on `jobs` threads, and gives the results to `take` in order,
/// so that nothing depends on `jobs`. It ends early at the first error, when `take` breaks, or
/// after an interrupt. What has been taken is always an unbroken run from the first number.
pub(crate) fn run_in_order<T: Send>(
    numbers: Range<u64>,
    jobs: usize,
    interrupt: &Interrupt,
    work: impl Fn(u64) -> Result<T, InputError> + Sync,
    take: impl FnMut(u64, T) -> Result<ControlFlow<()>, InputError> + Send,
) -> Result<(), InputError> {
    if !(1..=MAX_JOBS).contains(&jobs) {
        return Err(InputError::new(format!("jobs: {jobs} is not from 1 to 4,096")));
    }
    let threads = numbers.end.saturating_sub(numbers.start).min(jobs as u64);
    let queue = Mutex::new(Queue {
        awaited: numbers.start,
        unstarted: numbers,
        early: BTreeMap::new(),
        take,
        ending: None,
        waiting_threads: 0,
    });
    let moved = Condvar::new();
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let end = |error: InputError| {
        lock().ending.get_or_insert(Err(error));
        moved.notify_all();
    };
    // The workers take results themselves: a collecting thread would compete with them for a core.
    let serve = || {
        let mut queue = lock();
        while queue.ending.is_none() && !interrupt.is_raised() {
            if queue.unstarted.start - queue.awaited >= LEAD_PER_JOB * threads {
                queue.waiting_threads += 1;
                queue = moved.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.waiting_threads -= 1;
                continue;
            }
            let Some(number) = queue.unstarted.next() else { break };
            drop(queue);
            let result = work(number);
            queue = lock();
            queue.early.insert(number, result);
            queue.hand_over();
            if queue.waiting_threads > 0 {
                moved.notify_all();
            }
        }
    };
    let guarded = || {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(serve))
            .inspect_err(|_| end(InputError::new("a run panicked")))
    };
    thread::scope(|scope| {
        let spawn = |_| {
            let spawned =
                thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, guarded);
            spawned
                .map_err(|error| end(InputError::new(format!("cannot start a job: {error}"))))
                .ok()
        };
        for worker in (0..threads).map_while(spawn).collect::<Vec<_>>() {
            worker.join().flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
    lock().ending.take().unwrap_or(Ok(()))
}

impl<T, Take: FnMut(u64, T) -> Result<ControlFlow<()>, InputError>> Queue<T, Take> {
    fn hand_over(&mut self) {
        while self.ending.is_none()
            && let Some(result) = self.early.remove(&self.awaited)
        {
            match result.and_then(|value| (self.take)(self.awaited, value)) {
                Ok(ControlFlow::Continue(())) => self.awaited += 1,
                stop => self.ending = Some(stop.map(drop)),
            }
        }
    }
}
