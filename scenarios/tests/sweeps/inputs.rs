//! A sweep or a search parses each file once, and the next one parses it again.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown::{Catalog, InputError, Scenario, Search, Sim, Sweep, System};

use crate::scratch::Scratch;

static READS: AtomicUsize = AtomicUsize::new(0);

fn length(path: &Path) -> Result<usize, InputError> {
    READS.fetch_add(1, Relaxed);
    fs::read(path).map(|bytes| bytes.len()).map_err(InputError::new)
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Reader {}

impl System for Reader {
    const NAME: &str = "reader";

    fn build(&self, sim: &mut Sim) -> Result<(), InputError> {
        let length = sim.read("data", length)?;
        assert_eq!(sim.read("data", |_| Ok(0_usize))?, 0, "another reader has its own result");
        sim.host("node-0", |_| ());
        sim.metric("length", move |_| length as f64);
        Ok(())
    }
}

#[test]
fn a_system_reads_its_file_once_for_each_sweep_or_search() {
    let (scratch, catalog) = (Scratch::new(), Catalog::new().system::<Reader>());
    scratch.write("reader.toml", "system = 'reader'");
    let file = scratch.path("reader.toml");
    let scenario = Scenario::load(file.to_str().unwrap(), &catalog, &[]).unwrap();
    let sweep = Sweep::new(scenario.clone(), 5).vary("duration", ["1s", "2s"]);
    for data in ["a", "abc"] {
        scratch.write("data", data);
        let results = sweep.run(&catalog, scratch.path(data)).unwrap();
        assert_eq!(results.cells[1].metrics["length"].estimate.mean, data.len() as f64);
        assert_eq!(READS.swap(0, Relaxed), 1);
        Search::new().seeds(5).run(&scenario, &catalog).unwrap();
        assert_eq!(READS.swap(0, Relaxed), 1);
    }
}

#[test]
fn cells_that_read_one_log_by_other_columns_have_their_own_outages() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "node,start,seen,fixed\nnode-0,0,1,2\n");
    let fault = "kind = 'trace', file = 'log.csv', columns = { node = 'node', start = 'start', end = 'seen' }";
    scratch.write(
        "log.toml",
        format!("system = 'heartbeat'\nduration = '3s'\nfault = [{{ {fault} }}]"),
    );
    scratch.run(0, "sweep log.toml --seeds 2 --vary fault.0.columns.end=seen,fixed --out o");
    let rows = scratch.table("o/runs.csv");
    assert!(rows.iter().map(|row| &row["host_downtime_s"]).eq(["1", "1", "2", "2"]));
}
