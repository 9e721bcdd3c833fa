//! Published file formats, damaged and oversized input, and output that cannot be finished.

mod formats;
mod fuzz;
mod limits;
mod messages;
mod mutation;
mod names;
mod output;
#[expect(dead_code, reason = "the sweeps' tests use the rest")]
#[path = "../sweeps/scratch.rs"]
mod scratch;

const FAILING_SEARCH: &str =
    "search heartbeat --set network.latency=1h --set duration=12s --set params.hosts=2 --seeds 1";
