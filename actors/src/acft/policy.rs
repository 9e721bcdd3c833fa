//! Choosing the steps of a recovery.

use std::{
    fmt,
    sync::{Arc, LazyLock},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shared::{Registry, policy_name};

/// A way to recover a set whose master has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// The master resumes from the last checkpoint.
    Checkpoint,
    /// A backup becomes master, and resumes from the last checkpoint.
    Migration,
    /// The job starts from its beginning, on the master if it answers and otherwise on a backup.
    Restart,
    /// The set is retired, and its job is queued for another.
    Replace,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The kind of a fault, as the managers see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The master does not answer.
    Silent,
    /// The master answers, but has forgotten its office.
    Rebooted,
    /// The master answers, but the provider has waited too long for its result.
    Overdue,
}

/// What the decision maker knows of a recovery.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Incident<'a> {
    /// What began it.
    pub cause: Cause,
    /// The steps that have failed so far, in order.
    pub tried: &'a [Step],
    /// Whether the master answers heartbeats now.
    pub master_answers: bool,
    /// How many backups could take over.
    pub backups: usize,
    /// The parameter `ladder`.
    pub ladder: &'a [Step],
}

impl Incident<'_> {
    /// The first of `steps` that has not been tried, or else [`Step::Replace`].
    pub fn first_untried(&self, steps: &[Step]) -> Step {
        steps.iter().copied().find(|step| !self.tried.contains(step)).unwrap_or(Step::Replace)
    }
}

/// Picks the steps of a recovery. Add your own with [`register_policy`].
///
/// Runs on several threads share one policy, so its answers must depend on its arguments alone.
pub trait Policy: Send + Sync + 'static {
    /// The step to try next. A migration fails at once if there is no backup, and so does
    /// a step that would leave an overdue job on its master. After 16 failed steps the set is
    /// replaced without asking.
    fn next_step(&self, incident: &Incident<'_>) -> Step;

    /// Whether a former master may be a backup once repaired, when `rejoin` is unset.
    fn lets_rejoin(&self) -> bool {
        false
    }
}

/// The paper's policy: one step after the other.
struct Ladder;

impl Policy for Ladder {
    fn next_step(&self, incident: &Incident<'_>) -> Step {
        incident.first_untried(incident.ladder)
    }
}

/// The paper's future work: no time is spent on a VM that does not answer.
struct Direct;

impl Policy for Direct {
    fn next_step(&self, incident: &Incident<'_>) -> Step {
        incident.first_untried(match (incident.master_answers, incident.backups) {
            (true, _) => &[Step::Checkpoint, Step::Migration, Step::Restart],
            (false, 1..) => &[Step::Migration, Step::Restart],
            (false, 0) => &[],
        })
    }

    fn lets_rejoin(&self) -> bool {
        true
    }
}

static POLICIES: LazyLock<Registry<dyn Policy>> = LazyLock::new(|| {
    Registry::of([("ladder", Arc::new(Ladder) as Arc<dyn Policy>), ("direct", Arc::new(Direct))])
});

/// Makes `name` a value of the parameter `policy` throughout this program, in place of any policy
/// with that name. Call it before you make a catalog, so that `describe` lists it.
///
/// ```
/// use shakedown_actors::acft::{Incident, Policy, Step, register_policy};
///
/// struct Eager;
///
/// impl Policy for Eager {
///     fn next_step(&self, incident: &Incident<'_>) -> Step {
///         incident.first_untried(&[Step::Migration])
///     }
/// }
///
/// register_policy("eager", Eager);
/// ```
pub fn register_policy(name: &str, policy: impl Policy) {
    POLICIES.insert(name, Arc::new(policy));
}

policy_name! {
    /// `ladder`, `direct`, or a name given to [`register_policy`].
    POLICIES
}

impl Default for PolicyName {
    fn default() -> Self {
        "ladder".into()
    }
}
