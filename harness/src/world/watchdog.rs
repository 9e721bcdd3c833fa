//! A thread outside the simulation, for an actor that never returns from its poll.
//!
//! Nothing can unwind such a thread, so the watchdog names the actor and ends the process.

use std::{
    io::Write,
    sync::{
        Arc, Mutex, Once,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use shakedown_node::Host;

use super::wake::ActorName;

const DEFAULT_PATIENCE_SECONDS: u64 = 30;

/// What a run shows of its progress.
#[derive(Default)]
pub(crate) struct Vigil {
    beats: AtomicU64,
    host: AtomicUsize,
    actor: AtomicUsize,
    actors: Mutex<Vec<ActorName>>,
    /// The run's seed and hosts.
    identity: std::sync::OnceLock<(u64, Vec<Host>)>,
}

impl Vigil {
    pub fn identify(&self, seed: u64, hosts: &[Host]) {
        self.identity.get_or_init(|| (seed, hosts.to_vec()));
    }

    #[inline]
    pub fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed) + 1, Relaxed);
    }

    /// How many milliseconds have been run, and how many times an actor has been woken.
    pub fn beats(&self) -> u64 {
        self.beats.load(Relaxed)
    }

    #[inline]
    pub(super) fn enter_host(&self, host: usize) {
        self.host.store(host, Relaxed);
        self.beat();
    }

    #[inline]
    pub(super) fn enter_actor(&self, number: usize) {
        self.actor.store(number, Relaxed);
    }

    pub(super) fn number_of(&self, name: ActorName) -> usize {
        let mut actors = self.actors.lock().expect("nothing panics under this lock");
        actors.iter().position(|&known| std::ptr::fn_addr_eq(known, name)).unwrap_or_else(|| {
            actors.push(name);
            actors.len() - 1
        })
    }

    fn accuse(&self, seconds: u64) -> String {
        let actors = self.actors.lock().expect("nothing panics under this lock");
        let actor = actors.get(self.actor.load(Relaxed)).map_or("a task".into(), |name| name());
        let (seed, hosts) = self.identity.get_or_init(Default::default);
        let host = hosts.get(self.host.load(Relaxed)).map_or("a host", |host| host.name());
        format!(
            "FAIL  livelock: {actor} on {host} has not let time pass for {seconds} s (seed {seed}).\n\
             It loops or blocks. To wait longer, set SHAKEDOWN_WATCHDOG to a number of seconds, or to 0 for ever."
        )
    }
}

struct Watched {
    vigil: Arc<Vigil>,
    beats: u64,
    quiet_seconds: u64,
}

static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());

fn watched() -> std::sync::MutexGuard<'static, Vec<Watched>> {
    WATCHED.lock().expect("nothing panics under this lock")
}

/// Keeps a run under watch until it is dropped.
pub(crate) struct Watch(Arc<Vigil>);

impl Watch {
    pub fn start(vigil: &Arc<Vigil>) -> Self {
        static THREAD: Once = Once::new();
        THREAD.call_once(|| {
            let patience =
                std::env::var("SHAKEDOWN_WATCHDOG").ok().and_then(|text| text.parse().ok());
            if let patience @ 1.. = patience.unwrap_or(DEFAULT_PATIENCE_SECONDS) {
                std::thread::spawn(move || keep_watch(patience));
            }
        });
        watched().push(Watched { vigil: vigil.clone(), beats: 0, quiet_seconds: 0 });
        Self(vigil.clone())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        watched().retain(|run| !Arc::ptr_eq(&run.vigil, &self.0));
    }
}

/// Counts its own rounds rather than reading a clock, so that a suspended process is not accused.
fn keep_watch(patience: u64) {
    loop {
        std::thread::sleep(Duration::from_secs(1));
        for run in watched().iter_mut() {
            let beats = run.vigil.beats();
            run.quiet_seconds = if beats == run.beats { run.quiet_seconds + 1 } else { 0 };
            run.beats = beats;
            if run.quiet_seconds >= patience {
                // `eprintln!` would go to the test runner's buffer, which is never shown.
                _ = writeln!(std::io::stderr(), "\n{}", run.vigil.accuse(patience));
                crate::output::exit_without_drafts(1);
            }
        }
    }
}
