//! The front's half of the exchange with the client.

use std::{collections::BTreeMap, io, mem, time::Duration};

use actix::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shakedown_node::{Host, Node};

use crate::shared::{
    Accepted, Backlog, Commit, Committed, Job, JobId, JobSet, Outcome, REPEAT_BATCH, read_all,
};
#[cfg(feature = "sim")]
use crate::shared::{ClientEvent, Jobs, Ledger};

const CASES: &str = "docket/case/";
const SEEN: &str = "docket/seen";

/// An actor that answers for jobs with a [`Docket`].
pub trait Front: Actor<Context = Context<Self>> {
    /// What it keeps on its disk beside each job.
    type Notes: Clone + Serialize + DeserializeOwned + 'static;

    /// The actor's docket.
    fn docket(&mut self) -> &mut Docket<Self::Notes>;

    /// A job has been admitted or has ended, or its notes have changed, and that is safe on disk.
    fn filed(&mut self, job: JobId, ctx: &mut Context<Self>);
}

/// The jobs that a system answers for, from their admission until the client has heard their
/// outcome. Each has notes of type `N`, such as a checkpoint.
///
/// Each message is repeated until its answer comes, so each may arrive twice:
///
/// ```text
/// client                      front
///   | -- Submit -------------> |   `admit` stores the job, and only then accepts it
///   | <----------- Accepted -- |   the client forgets it: the system alone holds it now
///   | <------------ Outcome -- |   `end` stores the outcome, and emits `Committed`
///   | -- OutcomeHeard -------> |   `heard` removes it
/// ```
///
/// A change takes effect once the actor has handled the messages that are waiting for it. All such
/// changes share one [`Commit`], so a front that is behind catches up with a single sync.
pub struct Docket<N> {
    node: Node,
    client: Host,
    retry: Duration,
    seen: JobSet,
    admitted: u64,
    changes: Backlog<Change<N>>,
    open: BTreeMap<JobId, (Job, N)>,
    unheard: BTreeMap<JobId, Outcome>,
    repeating: bool,
}

#[derive(Serialize, Deserialize)]
enum Case<N> {
    Open(Job, N),
    Ended(Outcome),
}

enum Change<N> {
    Admit(Job, N),
    /// A repeated submission, whose first may be in the same commit.
    AcceptAgain(JobId),
    Amend(JobId, N),
    End(Outcome),
    Forget(JobId),
}

impl<N: Clone + Serialize + DeserializeOwned + 'static> Docket<N> {
    /// Reads the docket. Call [`repeat_outcomes`](Self::repeat_outcomes) once the actor runs.
    pub fn read(node: &Node, client: Host, retry: Duration) -> io::Result<Self> {
        let (mut open, mut unheard) = (BTreeMap::new(), BTreeMap::new());
        for case in read_all(node, CASES)? {
            match case {
                Case::Open(job, notes) => _ = open.insert(job.id, (job, notes)),
                Case::Ended(outcome) => _ = unheard.insert(outcome.job, outcome),
            }
        }
        let seen: JobSet = node.disk().read(SEEN)?.unwrap_or_default();
        let (node, admitted, changes) = (node.clone(), seen.count(), Backlog::new());
        Ok(Self { node, client, retry, seen, admitted, changes, open, unheard, repeating: false })
    }

    /// The jobs that have not ended.
    pub fn open(&self) -> &BTreeMap<JobId, (Job, N)> {
        &self.open
    }

    /// How many jobs it has ever admitted. As a note, this keeps the order of admission.
    pub fn admitted(&self) -> u64 {
        self.admitted
    }

    /// Accepts a submission, which may be a repeat.
    pub fn admit<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>, job: Job, notes: N) {
        if self.seen.insert(job.id) {
            self.admitted += 1;
            self.stage(ctx, Change::Admit(job, notes));
        } else if self.changes.is_empty() {
            self.node.send(self.client, Accepted { job: job.id });
        } else {
            self.stage(ctx, Change::AcceptAgain(job.id));
        }
    }

    /// Replaces the notes on a job, unless it has ended.
    pub fn amend<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>, id: JobId, notes: N) {
        self.stage(ctx, Change::Amend(id, notes));
    }

    /// Replaces the notes on several open jobs in one commit. None of them is then `filed`.
    pub fn amend_all(&mut self, notes: impl IntoIterator<Item = (Job, N)>) -> Commit {
        let commit = Commit::on(&self.node);
        notes.into_iter().fold(commit, |commit, (job, notes)| self.add(commit, job, notes))
    }

    /// Ends a job, unless it has ended already.
    pub fn end<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>, outcome: Outcome) {
        self.stage(ctx, Change::End(outcome));
    }

    /// Forgets a job whose outcome the client has heard.
    pub fn heard<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>, job: JobId) {
        if self.unheard.remove(&job).is_some() {
            self.stage(ctx, Change::Forget(job));
        }
    }

    /// As [`heard`](Self::heard), but leaves the sync to the next commit. Until then, a crash only
    /// repeats the outcome.
    pub(super) fn heard_without_sync(&mut self, job: JobId) {
        if self.unheard.remove(&job).is_some() {
            _ = self.node.disk().remove(&key(job));
        }
    }

    /// Sends the unheard outcomes again from time to time, for as long as there are any.
    pub fn repeat_outcomes<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>) {
        if self.unheard.is_empty() || mem::replace(&mut self.repeating, true) {
            return;
        }
        self.node.after(ctx, self.retry, |front, ctx| {
            let docket = front.docket();
            for &outcome in docket.unheard.values().take(REPEAT_BATCH) {
                docket.node.send(docket.client, outcome);
            }
            docket.repeating = false;
            docket.repeat_outcomes(ctx);
        });
    }

    fn stage<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>, change: Change<N>) {
        self.changes.push(ctx, change, |front, ctx| front.docket().commit(ctx));
    }

    fn commit<F: Front<Notes = N>>(&mut self, ctx: &mut Context<F>) {
        let (mut commit, mut made) = (Commit::on(&self.node), Vec::new());
        for change in self.changes.take() {
            commit = match change {
                Change::Admit(job, ref notes) => self.add(commit, job, notes.clone()),
                Change::AcceptAgain(_) => commit,
                Change::Amend(id, ref notes) => {
                    let Some(&(job, _)) = self.open.get(&id) else { continue };
                    self.add(commit, job, notes.clone())
                }
                Change::End(outcome) => {
                    let Some(_) = self.open.remove(&outcome.job) else { continue };
                    self.unheard.insert(outcome.job, outcome);
                    commit.put(key(outcome.job), &Case::<N>::Ended(outcome))
                }
                Change::Forget(job) => commit.remove(key(job)),
            };
            made.push(change);
        }
        if made.iter().any(|change| matches!(change, Change::Admit(..))) {
            commit = commit.put(SEEN, &self.seen);
        }
        if !made.is_empty() {
            commit.then(ctx, |front, ctx| {
                for change in made {
                    if let Some(job) = front.docket().announce(ctx, change) {
                        front.filed(job, ctx);
                    }
                }
            });
        }
    }

    /// Tells the client of a change that is safe, and gives the job that is thereby filed.
    fn announce<F: Front<Notes = N>>(
        &mut self,
        ctx: &mut Context<F>,
        change: Change<N>,
    ) -> Option<JobId> {
        match change {
            Change::Admit(job, _) => {
                self.node.send(self.client, Accepted { job: job.id });
                Some(job.id)
            }
            Change::AcceptAgain(job) => {
                self.node.send(self.client, Accepted { job });
                None
            }
            Change::Amend(job, _) => Some(job),
            Change::End(outcome) => {
                self.node.emit(Committed(outcome));
                self.node.send(self.client, outcome);
                self.repeat_outcomes(ctx);
                Some(outcome.job)
            }
            Change::Forget(_) => None,
        }
    }

    fn add(&mut self, commit: Commit, job: Job, notes: N) -> Commit {
        self.open.insert(job.id, (job, notes.clone()));
        commit.put(key(job.id), &Case::Open(job, notes))
    }

    /// Opens the ledger of a system whose docket is on `front`.
    #[cfg(feature = "sim")]
    pub fn ledger(sim: &mut shakedown::Sim, jobs: Jobs, front: Host) -> Ledger {
        let submitted =
            sim.tally(std::collections::BTreeSet::new(), |jobs, event, _| match event {
                ClientEvent::HandedOver(job) => _ = jobs.insert(*job),
                ClientEvent::Heard(outcome) => _ = jobs.remove(&outcome.job),
                ClientEvent::Submitted(_) => {}
            });
        Ledger::open(sim, jobs, move |view| {
            let is_held = |job: &JobId| view.stored::<Case<N>>(front, &key(*job)).is_some();
            submitted.borrow().iter().copied().filter(is_held).collect::<Vec<_>>()
        })
    }
}

fn key(job: JobId) -> String {
    format!("{CASES}{job}")
}
