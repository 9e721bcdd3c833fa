//! The paper's policy, its baselines, and the names by which scenarios choose a policy.

use std::sync::{Arc, LazyLock};

use super::{Class, Failure, Policy, Profile, Protection, Recovery};
use crate::shared::{Registry, policy_name};

static POLICIES: LazyLock<Registry<dyn Policy>> = LazyLock::new(|| {
    Registry::of([
        ("sla", Arc::new(ByServiceLevel) as Arc<dyn Policy>),
        ("replicate", Arc::new(Always(Protection::REPLICATED))),
        ("buffer", Arc::new(Always(Protection::BUFFERED))),
        ("checkpoint", Arc::new(Always(Protection::CHECKPOINTED))),
        ("none", Arc::new(NoTolerance)),
    ])
});

struct ByServiceLevel;

impl Policy for ByServiceLevel {
    fn protect(&self, job: &Profile) -> Protection {
        match job.class {
            Class::Gold => Protection::REPLICATED,
            Class::Silver if !job.is_data_intensive() => Protection::REPLICATED,
            Class::Silver | Class::Bronze => Protection::BUFFERED,
        }
    }
}

struct Always(Protection);

impl Policy for Always {
    fn protect(&self, _: &Profile) -> Protection {
        self.0
    }
}

struct NoTolerance;

impl Policy for NoTolerance {
    fn protect(&self, _: &Profile) -> Protection {
        Protection::NONE
    }

    fn recover(&self, _: &Failure) -> Recovery {
        Recovery::GiveUp
    }
}

/// Makes `name` a value of the parameter `policy` throughout this program, in place of any policy
/// with that name. Call it before you make a catalog, so that `describe` lists it.
pub fn register_policy(name: &str, policy: impl Policy) {
    POLICIES.insert(name, Arc::new(policy));
}

policy_name! {
    /// `sla`, `replicate`, `buffer`, `checkpoint`, `none`, or a name given to [`register_policy`].
    POLICIES
}
