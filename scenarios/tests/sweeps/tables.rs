//! What the tables and the report say.

use crate::scratch::{CHURN, GRID, Record, Scratch, number};

#[test]
fn a_row_is_what_run_reports_and_the_summary_follows_from_the_rows() {
    let scratch = Scratch::new();
    scratch.run(0, &format!("{GRID} --baseline fault.churn.mtbf=4s --out out"));
    assert!(
        scratch.read("out/runs.csv").starts_with("params.hosts,fault.churn.mtbf,seed,verdict,")
    );
    let runs = scratch.table("out/runs.csv");
    let downtimes = |mtbf: &str| -> Vec<f64> {
        let cell = |run: &&Record| run["params.hosts"] == "3" && run["fault.churn.mtbf"] == mtbf;
        runs.iter().filter(cell).map(|run| number(run, "host_downtime_s")).collect()
    };
    let alone = "run churn.toml --set params.hosts=3 --set fault.churn.mtbf=8s --seed 11 --json";
    let alone = scratch.command(alone).output().unwrap().stdout;
    let alone: serde_json::Value = serde_json::from_slice(&alone).unwrap();
    assert_eq!(alone["verdict"], runs[29]["verdict"]);
    assert_eq!(alone["host_downtime_s"], downtimes("8s")[4]);
    assert_eq!(alone["metrics"]["pings"], number(&runs[29], "pings"));

    let summary = scratch.table("out/summary.csv");
    let row = summary.iter().rfind(|row| row["metric"] == "host_downtime_s").unwrap();
    let differences = downtimes("8s").into_iter().zip(downtimes("4s")).map(|(a, b)| a - b);
    for (prefix, sample) in [("", downtimes("8s")), ("diff_", differences.collect())] {
        let mean = sample.iter().sum::<f64>() / 5.0;
        let variance = sample.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 4.0;
        let margin = 2.776_445_105 * (variance / 5.0).sqrt();
        let wanted =
            [("n", 5.0), ("mean", mean), ("ci95_low", mean - margin), ("ci95_high", mean + margin)];
        for (column, value) in wanted {
            assert!((number(row, &format!("{prefix}{column}")) - value).abs() < 1e-6, "{column}");
        }
    }
}

#[test]
fn a_failed_run_is_a_row() {
    let scratch = Scratch::new();
    scratch.write("strict.toml", format!("{CHURN}\n[expect]\nhost_downtime_s = '< 8'"));
    scratch.run(0, "sweep strict.toml --seeds 12 --out out");
    let (runs, failures) = (scratch.table("out/runs.csv"), scratch.table("out/failures.csv"));
    for run in &runs {
        assert_eq!(run["verdict"] != "fail", number(run, "host_downtime_s") < 8.0);
    }
    assert!(runs.len() == 12 && (1..12).contains(&failures.len()));
    assert_eq!(failures[0]["property"], "expect.host_downtime_s");
    assert_eq!(scratch.table("out/summary.csv")[0]["failed"], failures.len().to_string());
}

#[test]
fn fault_must_act_in_some_run_of_each_cell() {
    let scratch = Scratch::new();
    scratch.run(0, "sweep churn.toml --seeds 8 --vary fault.churn.mtbf=40s,300d --out some");
    let runs = scratch.table("some/runs.csv");
    assert!(runs[..8].iter().any(|run| number(run, "host_downtime_s") == 0.0));
    assert!(runs[..8].iter().all(|run| run["verdict"] != "fail"));
    assert!(runs[8..].iter().all(|run| run["verdict"] == "fail"));

    let never = "sweep churn.toml --seeds 3 --set fault.churn.mtbf=300d";
    assert!(
        scratch
            .run(0, &format!("{never} --out never"))
            .contains("fault.churn (churn) acted in no run")
    );
    assert!(scratch.table("never/runs.csv").iter().all(|run| run["verdict"] == "fail"));
    assert_eq!(scratch.table("never/failures.csv")[2]["property"], shakedown::property::IDLE_FAULT);
    assert_eq!(scratch.table("never/summary.csv")[0]["failed"], "3");
    scratch.run(0, &format!("{never} --set fault.churn.optional=true --out optional"));
    scratch.run(0, &format!("{never} --shard 0/2 --out s0"));
    scratch.run(0, &format!("{never} --shard 1/2 --out s1"));
    scratch.run(0, "merge s0 s1 --out merged");
    assert_eq!(scratch.read("merged/runs.csv"), scratch.read("never/runs.csv"));
    assert!(scratch.table("optional/failures.csv").is_empty());
}

#[test]
fn users_text_stays_text() {
    let scratch = Scratch::new();
    scratch.write("odd.toml", format!("# </pre><script>a()</script>\n{CHURN}"));
    let vary = "--vary claim==1+1,<img/src=x>&,\"a,b\" --vary fault.churn.hosts=@workers,node-0";
    scratch.run(0, &format!("sweep odd.toml --seeds 2 {vary} --out out"));
    let runs = scratch.table("out/runs.csv");
    assert_eq!([0, 4, 8].map(|row| &runs[row]["claim"]), ["'=1+1", "<img/src=x>&", "a,b"]);
    assert_eq!(runs[0]["fault.churn.hosts"], "'@workers");
    for page in ["out/report.html", "out/plots/pings-mean.svg"].map(|name| scratch.read(name)) {
        assert!(page.contains("&lt;img/src=x&gt;&amp;"));
        assert!(!page.contains("<img") && !page.contains("<script"));
    }
}

#[cfg(unix)]
#[test]
fn the_reports_command_reproduces_it() {
    let scratch = Scratch::new();
    let vary = "--vary fault.churn.mtbf=2s,weibull(4s,0.7) --set claim=it's";
    scratch.run(0, &format!("sweep churn.toml --seeds 2 {vary} --out out"));
    let page = scratch.read("out/report.html");
    let command = page.split("<pre>shakedown").nth(1).unwrap().split("</pre>").next().unwrap();
    scratch.shell(&format!("\"$0\" {command}"));
    assert_eq!(scratch.files("results"), scratch.files("out"));
}

/// The shares of `cells` intervals that cover churn's expected downtime, and that cover the
/// expected difference which a longer up time makes.
fn coverage(cells: u64, seeds: u64) -> (f64, f64) {
    // A host that starts up is down at time t with probability p (1 - exp(-t / memory)).
    let expected = |mtbf: f64| {
        let (hosts, duration, mttr) = (2.0, 60.0, 1.0);
        let (p, memory) = (mttr / (mtbf + mttr), mtbf * mttr / (mtbf + mttr));
        hosts * p * (duration - memory * (1.0 - (-duration / memory).exp()))
    };
    let scratch = Scratch::new();
    let scenario = shakedown::Scenario::parse(&CHURN.replace("20s", "60s").replace("10s", "1h"));
    let results = shakedown::Sweep::new(scenario.unwrap(), seeds)
        .vary("fault.churn.mtbf", ["4s", "8s"])
        .vary("seed", (0..cells).map(|cell| cell * seeds))
        .run(&shakedown_scenarios::catalog(), scratch.path("out"));
    let summary = scratch.table("out/summary.csv");
    assert_eq!(results.unwrap().runs, 2 * cells * seeds);
    let share = |mtbf: &str, prefix: &str, truth: f64| {
        let covers = |row: &&Record| {
            let [low, high] =
                ["low", "high"].map(|end| number(row, &format!("{prefix}ci95_{end}")));
            row["metric"] == "host_downtime_s"
                && row["fault.churn.mtbf"] == mtbf
                && (low..=high).contains(&truth)
        };
        summary.iter().filter(covers).count() as f64 / cells as f64
    };
    (share("4s", "", expected(4.0)), share("8s", "diff_", expected(8.0) - expected(4.0)))
}

#[test]
#[ignore = "many seeds"]
fn about_95_percent_of_intervals_cover_the_truth() {
    for seeds in [3, 10, 30] {
        let (means, differences) = coverage(2000, seeds);
        println!("{seeds} seeds: {means} of means, {differences} of differences");
        // Three standard errors of a share of 2,000.
        assert!((means - 0.95).abs() < 0.015 && (differences - 0.95).abs() < 0.015);
    }
}
