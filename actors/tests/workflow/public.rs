//! Real workflows from WfCommons' WfInstances, in `$SHAKEDOWN_DATA/workflows`.

use std::{collections::BTreeMap, env, path::PathBuf};

use serde_json::Value;
use shakedown::{Fault, Span, faults::table};
use shakedown_actors::{shared::dag::Dag, workflow::Workflow};

use crate::{
    failed,
    oracle::{Oracle, Parents},
    run,
};

/// Each file, with the numbers in its row of `facts.tsv`.
fn workflows() -> Vec<(PathBuf, BTreeMap<String, f64>)> {
    let data = env::var_os("SHAKEDOWN_DATA").expect("set SHAKEDOWN_DATA to the public data");
    let folder = PathBuf::from(data).join("workflows");
    let facts = table::read_text(&folder.join("facts.tsv")).unwrap();
    let rows: Vec<_> = table::Table::new(&facts).unwrap().rows().collect();
    let (header, rows) = rows.split_first().unwrap();
    assert_eq!(rows.len(), 7);
    let workflow = |row: &table::Row| {
        let cells = header.cells.iter().zip(&row.cells);
        let facts = cells.filter_map(|(name, cell)| Some((name.clone(), cell.parse().ok()?)));
        (folder.join(row.cell(0)), facts.collect())
    };
    rows.iter().map(workflow).collect()
}

#[test]
#[ignore = "public data"]
fn with_enough_workers_the_makespan_is_the_critical_path() {
    /// Four messages of up to 10 ms, a sync of up to 5 ms that may wait for another, and the
    /// engine's own messages.
    const DELAYS_PER_LEVEL_S: f64 = 0.055;
    for (file, facts) in workflows() {
        let dag = Dag::read(&file).unwrap();
        let edges: usize = dag.tasks().iter().map(|task| task.inputs.len()).sum();
        assert_eq!((dag.tasks().len() as f64, edges as f64), (facts["tasks"], facts["edges"]));

        let (workers, name) = (dag.tasks().len(), file.file_name().unwrap().to_owned());
        let report = run(0, &Workflow { file: Some(file), workers, ..Workflow::default() }, |_| {});
        let (makespan, critical_path) = (report.metrics["makespan_s"], facts["critical_path_s"]);
        println!("{name:?}: {makespan} s against {critical_path} s");
        assert!(failed(&report).is_empty() && report.metrics["tasks_rerun"] == 0.0, "{report}");
        let most = critical_path + facts["levels"] * DELAYS_PER_LEVEL_S;
        assert!((critical_path..=most).contains(&makespan), "{name:?}");
    }
}

#[test]
#[ignore = "public data"]
fn version_1_6_of_a_workflow_gives_the_same_graph_as_version_1_5() {
    let name = "srasearch-chameleon-10a-001.json";
    let (file, facts) = workflows().into_iter().find(|(file, _)| file.ends_with(name)).unwrap();
    let directory = file.parent().unwrap().with_file_name("workflows-1.6");
    let dag = Dag::read(&directory.join(name)).unwrap();
    assert_eq!(dag, Dag::read(&file).unwrap());
    assert_eq!(dag.critical_path().seconds(), facts["critical_path_s"]);
}

#[test]
#[ignore = "public data"]
fn under_late_errors_and_crashes_outputs_are_right_and_just_the_affected_are_redone() {
    for (file, facts) in workflows() {
        let json: Value = serde_json::from_str(&table::read_text(&file).unwrap()).unwrap();
        let tasks = json["workflow"]["specification"]["tasks"].as_array().unwrap();
        let entry = |task: &Value| {
            serde_json::from_value(vec![task["id"].clone(), task["parents"].clone()].into())
        };
        let parents: Parents = tasks.iter().map(|task| entry(task).unwrap()).collect();

        let (workers, name) = (16, file.file_name().unwrap().to_owned());
        let length = facts["critical_path_s"].max(facts["total_runtime_s"] / workers as f64);
        let span = |share: f64| Span::from_millis((length * share * 1000.0) as u64);
        let workflow =
            Workflow { file: Some(file), workers, error_rate: 0.05, ..Workflow::default() };
        let (mut for_errors, mut for_crashes) = (0, 0);
        for seed in 0..5 {
            let oracle = Oracle::default();
            let report = run(seed, &workflow, |sim| {
                sim.inject(Fault::churn("@workers", span(2.0), span(0.1)));
                sim.inject(Fault::crash("engine").at(span(0.5)).lasting("3s"));
                oracle.watch(sim, parents.clone());
            });
            assert!(failed(&report).is_empty(), "{name:?}: {report}");
            let metrics = ["outputs_released", "wrong_results"].map(|name| report.metrics[name]);
            assert_eq!(metrics, [facts["sinks"], 0.0], "{name:?}, seed {seed}");
            let redone =
                oracle.judge().unwrap_or_else(|why| panic!("{name:?}, seed {seed}: {why}"));
            assert_eq!(report.metrics["tasks_rerun"], (redone.0 + redone.1) as f64);
            (for_errors, for_crashes) = (for_errors + redone.0, for_crashes + redone.1);
        }
        println!("{name:?}: {for_errors} redone for errors, and {for_crashes} for crashes");
        assert!(for_errors > 0 && for_crashes > 0, "{name:?} met too few faults");
    }
}
