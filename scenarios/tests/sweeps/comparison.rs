//! `compare`.

use std::collections::BTreeSet;

use crate::scratch::Scratch;

#[test]
fn it_has_every_system_that_executes_jobs_each_on_12_vms() {
    let catalog = shakedown_scenarios::catalog();
    let scratch = Scratch::new();
    let stop_all = "profiles.none=[{kind='crash',hosts='@workers',for='1s'}]";
    let others = "--set profiles.crashes=[] --set profiles.partitions=[] --set profiles.lies=[]";
    scratch
        .run(0, &format!("compare --seeds 1 --set duration=1s --set {stop_all} {others} --out o"));
    let rows = scratch.table("o/runs.csv");
    let stopped = rows.iter().filter(|row| row["profile"] == "none");
    let compared: BTreeSet<&str> = stopped
        .inspect(|row| assert_eq!(row["host_downtime_s"], "12", "{}", row["system"]))
        .map(|row| row["system"].as_str())
        .collect();
    let takes_jobs =
        |system: &&str| scratch.run(0, &format!("describe {system}")).contains("job_work");
    assert_eq!(compared, catalog.systems().map(|(name, _)| name).filter(takes_jobs).collect());
}

#[test]
fn it_prints_a_table_for_each_profile_and_plots_them() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "node,start,end\na,0,400000\nb,800000,1600000\n");
    let command =
        "compare --systems haproxy,aftrc --seeds 2 --set params.jobs=5 --set duration=90s";
    let command = format!("{command} --set profiles.partitions=[]");
    let text = scratch.run(0, &format!("{command} --log log.csv --out o"));
    for profile in ["NONE", "CRASHES", "PARTITIONS", "LIES", "LOG"] {
        assert!(text.contains(&format!("{profile:12}availability")), "{text}");
    }
    let logged = scratch.table("o/runs.csv").into_iter().filter(|row| row["profile"] == "log");
    assert_eq!(logged.map(|row| row["host_downtime_s"].clone()).collect::<Vec<_>>(), ["30"; 4]);
    assert!(scratch.read("o/plots/availability-mean.svg").contains("haproxy"));
    assert!(
        scratch
            .run(0, &format!("{command} --jobs 1 --out without"))
            .contains("Name one with --log")
    );
}

#[test]
#[ignore = "needs the public data"]
fn on_a_real_log_only_lies_break_a_property_and_only_voting_stops_them() {
    let scratch = Scratch::new();
    let data = std::path::PathBuf::from(std::env::var_os("SHAKEDOWN_DATA").unwrap());
    std::fs::copy(data.join("failures/infinitehbd_fault_trace.json"), scratch.path("log.json"))
        .unwrap();
    scratch.run(0, "compare --log log.json --seeds 10 --out o");
    let rows = scratch.table("o/runs.csv");
    assert_eq!(rows.len(), 13 * 5 * 10);
    for row in &rows {
        let votes = ["bft", "gossip"].contains(&row["system"].as_str());
        match row["verdict"].as_str() {
            "fail" => assert!(row["profile"] == "lies" && !votes, "{row:?}"),
            // These profiles can end while a VM is down.
            "unknown" => assert!(["crashes", "log"].contains(&&*row["profile"]), "{row:?}"),
            verdict => assert_eq!(verdict, "pass"),
        }
        assert!(row["profile"] != "none" || row["availability"] == "1", "{row:?}");
    }
    let fooled = |system: &str| {
        rows.iter().any(|row| row["system"] == system && row["wrong_results"] != "0")
    };
    assert!(["acft", "cow", "haproxy", "mapreduce"].into_iter().all(fooled));
}
