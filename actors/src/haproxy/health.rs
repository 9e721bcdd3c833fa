//! Deciding from health checks whether a server is up.

use super::Haproxy;

/// The state of one server's health checks.
pub(super) struct HealthState {
    fall: u32,
    rise: u32,
    is_up: bool,
    /// How many more consecutive results must contradict `is_up` to change it.
    remaining_count: u32,
}

impl HealthState {
    /// A server starts up, but until it has passed a check, one failure marks it down.
    pub fn new(params: &Haproxy) -> Self {
        Self { fall: params.fall, rise: params.rise, is_up: true, remaining_count: 1 }
    }

    /// Records the result of a check. Returns `true` if the server's state changes to `passed`.
    pub fn record_result(&mut self, passed: bool) -> bool {
        if passed != self.is_up && self.remaining_count > 1 {
            self.remaining_count -= 1;
            return false;
        }
        self.remaining_count = if passed { self.fall } else { self.rise };
        std::mem::replace(&mut self.is_up, passed) != passed
    }
}
