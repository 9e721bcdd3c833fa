//! Varied keys that would change nothing.

use crate::scratch::{CHURN, Scratch};

const SWEEP: &str =
    "sweep keys.toml --seeds 1 --set duration=3s --set fault.0.optional=true --out o";

fn scratch() -> Scratch {
    let (scratch, scenario) = (Scratch::new(), CHURN.replace("params =", "params.heartbeat ="));
    let profiles = "profile = 'calm'\nprofiles = { calm = [], rough = [{ kind = 'crash' }] }";
    scratch.write("keys.toml", format!("{profiles}{scenario}"));
    scratch
}

#[test]
fn a_key_whose_values_no_run_would_have_is_refused() {
    let scratch = scratch();
    for (keys, cause) in [
        ("params.raft.servers=3,5", "no cell has the system `raft`"),
        ("params.raft={servers=3}", "no cell has the system `raft`"),
        ("profiles.rough.0.at=1s,2s", "no cell has the profile `rough`"),
        ("params.hosts=4,8 params.heartbeat.hosts=5,6", "`params.heartbeat.hosts` takes its"),
        ("params.heartbeat.hosts=5,6 params.hosts=4", "`params.hosts` takes its"),
        ("params.fanout=1,2 params.heartbeat.fanout=1", "`params.heartbeat.fanout` takes its"),
        ("params.fanout=1,2 params.heartbeat={fanout=1}", "`params.heartbeat` takes its"),
        ("fault.churn.mttr=1s,2s fault.0.mttr=3s,4s", "`fault.0.mttr` takes its"),
    ] {
        scratch.refuses(&format!("{SWEEP} --vary {}", keys.replace(' ', " --vary ")), cause);
    }
    assert!(!scratch.path("o").exists());
}

#[test]
fn a_key_may_count_in_only_some_cells() {
    for keys in [
        "--vary params.raft.servers=3 --vary system=heartbeat,raft",
        "--vary profiles.rough.0.at=1s,2s --vary profile=calm,rough",
        "--set params.heartbeat.hosts=3 --vary params.hosts=2,3",
    ] {
        scratch().run(0, &format!("{SWEEP} {keys}"));
    }
}
