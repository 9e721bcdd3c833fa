//! A recording keeps messages in brief, and gives back just what a trace file holds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shakedown::{Fault, Options, Prominence, Sim};

use crate::support::*;

#[derive(actix::Message, Serialize, Deserialize)]
#[rtype(result = "()")]
enum Note {
    Blank,
    Text(String),
    Table(std::collections::BTreeMap<i8, f32>),
}

impl actix::Handler<Note> for Script {
    type Result = ();

    fn handle(&mut self, _: Note, _: &mut actix::Context<Self>) {
        self.node.emit("noted");
    }
}

fn recorded_and_traced(record: usize) -> (Vec<Value>, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.jsonl");
    let mut sim = Sim::with(Options { record, trace: Some(path.clone()), ..options(0) });
    sim.duration("1s");
    mesh(&mut sim, 3, 50);
    sim.host("writer", |node| {
        let write = |actor: &mut Script, ctx: &mut _| {
            actor.node.every(ctx, ms(30), |Script { node, .. }, _| {
                node.send("writer", Note::Blank);
                node.send("writer", Note::Text("x".repeat(node.random_range(0..3000))));
                node.send("writer", Note::Table([(-1, 0.5)].into()));
            });
        };
        node.start(Script::new(&node, write)).accept::<Note>()
    });
    sim.inject(Fault::loss("n-0", 0.3));
    sim.inject(Fault::duplicate("n-1", 0.3));
    sim.run_for("500ms");
    sim.tell::<Ping>(Prominence::Routine);
    let recording = sim.run().recording.unwrap();

    let trace = std::fs::read_to_string(path).unwrap();
    let lines = Vec::from_iter(trace.lines().map(|line| serde_json::from_str(line).unwrap()));
    let window = &lines[1 + recording.dropped_before as usize..lines.len() - 1];
    (recording.records().map(|record| json!(record)).collect(), window.to_vec())
}

#[test]
fn a_recording_has_the_traces_events() {
    let (whole, traced) = recorded_and_traced(usize::MAX);
    assert_eq!(whole, traced);
    assert!(whole.iter().any(|record| record["payload"] == json!({ "Table": { "-1": 0.5 } })));
    assert!(whole.iter().any(|record| record["variant"] == "Blank"));

    let (end, traced) = recorded_and_traced(100);
    assert_eq!(end, traced);
    assert!((50..100).contains(&end.len()), "{} of {}", end.len(), whole.len());
}
