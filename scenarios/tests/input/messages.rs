//! Messages that must name the true cause.

use crate::scratch::Scratch;

#[test]
fn a_slip_in_a_fault_is_bad_input() {
    let scratch = Scratch::new();
    for (line, cause) in [
        ("until = '5s'", "starts at 10s, so it cannot end by 5s"),
        ("seed = 4", "own `seed` goes above the first heading"),
    ] {
        let scenario =
            format!("system = 'heartbeat'\n[[fault]]\nkind = 'crash'\nat = '10s'\n{line}");
        scratch.write("slip.toml", scenario);
        scratch.refuses("run slip.toml", cause);
    }
}

#[test]
fn a_search_says_why_it_has_no_verdict() {
    let text = Scratch::new().run(3, "search raft --set duration=10ms --seeds 3");
    assert!(text.contains("no client invoked") && !text.contains("budget"), "{text}");
}

#[test]
fn a_saved_failure_is_headed_by_the_first_line_of_its_witness() {
    let scratch = Scratch::new();
    scratch.run(1, "search raft-stale-read --set chaos.faults=0 --seeds 1 --no-shrink --out o");
    let files = scratch.files("o");
    let (_, saved) = files.iter().find(|(path, _)| path.ends_with("scenario.toml")).unwrap();
    let claim = shakedown::Scenario::parse(saved).unwrap().claim.unwrap();
    assert!(claim.contains("no order of operations") && !claim.contains(['\\', '\n']), "{claim}");
}
