//! The techniques, and the choice among them.

use std::{fmt, ops::RangeInclusive};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_faults::Span;

use super::Ftm;
use crate::shared::Job;

/// A way to get a job past faults. They are ordered by cost: first in VMs, and then in writes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    /// One VM computes. After a fault, another starts from the beginning.
    Restart,
    /// One VM computes and saves checkpoints. After a fault, another resumes from the last.
    Checkpoint,
    /// One VM computes, and sends each step's state to a second, which is held ready to take over.
    Passive,
    /// Three VMs compute, and two equal results win. This masks one crash or one wrong value.
    Active,
}

impl Technique {
    /// From the cheapest.
    pub const ALL: [Self; 4] = [Self::Restart, Self::Checkpoint, Self::Passive, Self::Active];

    /// How many VMs it can do with if no more are up, and how many it wants.
    pub(super) fn team(self) -> RangeInclusive<usize> {
        match self {
            Self::Restart | Self::Checkpoint => 1..=1,
            Self::Passive => 1..=2,
            Self::Active => 2..=3,
        }
    }

    /// The most that a crash sets `job` back if a VM is free, in milliseconds.
    fn setback(self, job: &Job, params: &Ftm) -> u64 {
        let steps_lost = match self {
            Self::Restart => job.steps,
            Self::Checkpoint => params.checkpoint_steps,
            Self::Passive => 1,
            Self::Active => return 0,
        };
        params.detection_millis() + millis_of(steps_lost, job)
    }
}

impl fmt::Display for Technique {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Restart => "restart",
            Self::Checkpoint => "checkpointing",
            Self::Passive => "passive replication",
            Self::Active => "active replication",
        })
    }
}

/// How long this many steps of `job` take, and at most all of them.
pub(super) fn millis_of(steps: u32, job: &Job) -> u64 {
    job.work.millis() * u64::from(steps.min(job.steps)) / u64::from(job.steps.max(1))
}

/// What the client asks for, beside right results.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Requirement {
    /// One fault may set a job back by this long, and by `setback_share` of its work on top.
    pub setback: Span,
    /// The share of a job's work that is added to `setback`.
    pub setback_share: f64,
    /// Whether wrong values must be masked from the start, and not only once one has been seen.
    pub mask_wrong_values: bool,
}

impl Default for Requirement {
    fn default() -> Self {
        Self { setback: Span::from_secs(2), setback_share: 0.5, mask_wrong_values: false }
    }
}

impl Requirement {
    pub(super) fn allowed_millis(&self, job: &Job) -> u64 {
        self.setback.millis() + (job.work.millis() as f64 * self.setback_share) as u64
    }
}

/// What recent violations have taught the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Experience {
    /// By technique: how many milliseconds more than expected a recovery has taken.
    overruns: [u64; Technique::ALL.len()],
    pub wrong_values: bool,
}

impl Experience {
    /// The cheapest technique that is expected to meet the requirement.
    pub fn choose(&self, job: &Job, requirement: Requirement, params: &Ftm) -> Technique {
        let must_mask = requirement.mask_wrong_values || self.wrong_values;
        let suffices = |&technique: &Technique| {
            let expected =
                technique.setback(job, params).saturating_add(self.overruns[technique as usize]);
            !must_mask && expected <= requirement.allowed_millis(job)
        };
        let cheapest = Technique::ALL.into_iter().find(suffices).unwrap_or(Technique::Active);
        params.technique.unwrap_or(cheapest)
    }

    /// An overrun is mostly the wait for a free VM. It would have struck every cheaper technique
    /// too, and checkpointing as much as restart.
    pub fn learn(&mut self, job: &Job, technique: Technique, setback_millis: u64, params: &Ftm) {
        let overrun = setback_millis.saturating_sub(technique.setback(job, params));
        for known in &mut self.overruns[..=technique.max(Technique::Checkpoint) as usize] {
            *known = overrun.max(*known);
        }
    }
}
