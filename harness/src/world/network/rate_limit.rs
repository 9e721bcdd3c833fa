//! Ending a message storm before it exhausts memory or time.

use crate::{property, world::State};

const BASE_LIMIT: u64 = 2_000_000;
const LIMIT_PER_HOST: u64 = 10_000;
const MAX_DEFAULT_LIMIT: u64 = 50_000_000;
/// The rate, in messages per host and second, that a run with the default limit may sustain.
const SUSTAINED_RATE: u64 = 1000;
/// How many times the default limit a run may send in excess of `SUSTAINED_RATE`.
const MAX_EXCESS_FACTOR: u64 = 10;
const SECOND_MILLIS: u64 = 1000;

/// Divides the sent messages into windows of `limit`, and measures how long each window takes.
#[derive(Default)]
pub(crate) struct RateLimiter {
    limit: u64,
    window_start_millis: u64,
    /// The count of sent messages at which the current window is full.
    pub window_end: u64,
    /// The level of a leaky bucket that drains at `SUSTAINED_RATE`. An explicit limit has none.
    excess: Option<u64>,
}

impl State {
    /// Sets the most messages per simulated second. Without `limit`, it follows the host count.
    pub fn start_rate_limiter(&mut self, limit: Option<u64>) {
        let default = BASE_LIMIT + LIMIT_PER_HOST * self.hosts.len() as u64;
        let excess = limit.is_none().then_some(0);
        let limit = limit.unwrap_or(default.min(MAX_DEFAULT_LIMIT));
        self.rate_limiter =
            RateLimiter { limit, window_start_millis: 0, window_end: limit, excess };
    }

    /// Opens the next window for a message of type `type_number`. If the full window was too short,
    /// halts the run and returns `false`.
    #[cold]
    pub(super) fn renew_rate_window(&mut self, type_number: u32) -> bool {
        let RateLimiter { limit, window_start_millis, excess, .. } = self.rate_limiter;
        let elapsed_millis = self.now - window_start_millis;
        let drained = elapsed_millis.saturating_mul(self.hosts.len() as u64 * SUSTAINED_RATE);
        let excess = excess.map(|excess| (excess + limit).saturating_sub(drained / SECOND_MILLIS));
        let amount = match excess {
            _ if self.halted => return false,
            _ if elapsed_millis < SECOND_MILLIS => format!("more than {limit} messages within 1s"),
            Some(excess) if excess > limit * MAX_EXCESS_FACTOR => {
                format!("{excess} messages in excess of {SUSTAINED_RATE} per host and second")
            }
            _ => {
                let (window_start_millis, window_end) =
                    (self.now, self.counts.sent.saturating_add(limit));
                self.rate_limiter = RateLimiter { limit, window_start_millis, window_end, excess };
                return true;
            }
        };
        let detail = format!(
            "the hosts sent {amount}, most recently {}; if that rate is intended, set \
             `message_rate_limit`",
            self.types.get(type_number).name
        );
        self.halt(property::MESSAGE_STORM, None, detail);
        false
    }
}
