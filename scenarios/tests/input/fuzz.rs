//! No damage to its input makes a reader panic, or accept what it cannot then use.

use std::{
    fmt::{Debug, Display},
    fs,
    str::FromStr,
};

use shakedown::{
    Distribution, Fault, Options, Scenario, Seed, Shard, Span,
    faults::{Bandwidth, LatencyMatrix, Offset, Roster, Size, failure_log::FailureLog},
};
use shakedown_actors::{placement::Topology, shared::dag::Dag, sla::swf};

use crate::{FAILING_SEARCH, mutation::fuzz, scratch::Scratch};

/// How many times more cases the long tests try. `SHAKEDOWN_FUZZ` sets it.
fn long_rounds() -> u32 {
    std::env::var("SHAKEDOWN_FUZZ").map_or(15, |rounds| rounds.parse().unwrap())
}

macro_rules! targets {
    ($($target:ident: $cases:literal,)*) => {
        mod quick {
            $(#[test] fn $target() { super::$target($cases) })*
        }
        mod long {
            $(#[test] #[ignore = "many cases"] fn $target() { super::$target($cases * super::long_rounds()) })*
        }
    };
}

targets! {
    values: 300,
    selectors: 300,
    failure_logs: 200,
    matrices: 200,
    job_logs: 300,
    topologies: 200,
    workflows: 200,
    scenarios: 60,
    settings: 60,
    histories: 10,
    varied_values: 10,
    sweep_folders: 4,
    search_manifests: 4,
}

/// A value that is accepted must be written so that it reads back the same.
fn reads_back<T: FromStr + Display + PartialEq + Debug>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().ok().as_ref(), Some(&value));
    Some(value)
}

fn values(cases: u32) {
    fuzz(cases, &["250ms", "1h 30m", "1.5s", "349d"], |text| reads_back::<Span>(text).is_some());
    fuzz(cases, &["-2s", "+10ms"], |text| reads_back::<Offset>(text).is_some());
    fuzz(cases, &["512B", "1.5 GiB", "10 MB"], |text| reads_back::<Size>(text).is_some());
    fuzz(cases, &["3/16"], |text| reads_back::<Shard>(text).is_some());
    fuzz(cases, &["10 MB/s", "80 Mbps", "1 Gbit/s"], |text| {
        reads_back::<Bandwidth>(text).inspect(|rate| assert!(rate.micros_for(1) > 0)).is_some()
    });
    let samples = ["1ms..9ms", "weibull(10s, 0.7)", "lognormal(1m, 1.5)", "samples(1s, 2 s, 8s)"];
    fuzz(cases, &samples, |text| {
        let Some(times) = reads_back::<Distribution>(text) else { return false };
        let drawn = [times.draw(Seed::new(1)), times.mean()];
        assert!(drawn.iter().all(|time| (times.least()..=Span::MAX).contains(time)));
        true
    });
}

fn selectors(cases: u32) {
    let mut roster = Roster::default();
    ["vm-0-0", "vm-0-1", "vm-1-0"].into_iter().for_each(|host| roster.add_host(host).unwrap());
    roster.add_group("rack-a", &"vm-0-*".into()).unwrap();
    fuzz(cases, &["vm-?-0 rack-a", "vm-0-1 @master *"], |text| {
        let Ok(mut hosts) = roster.select(&text.split(' ').collect(), &|_| vec![1]) else {
            return false;
        };
        hosts.sort_unstable();
        assert!(hosts.is_sorted_by(|a, b| a < b));
        true
    });
}

fn failure_logs(cases: u32) {
    let samples = [
        "node,start,end\na,0.5,1200\nb,3e3,\na,100,2000\n",
        "Outages\nnode;start;end\na;13/03/2024 09:00;14/03/2024 1:00:05 PM\n\"b\";1 Apr 2024;NA\n",
        "end\tnode\tstart\n2024-03-12T10:00:00+01:00\ta\t2024-03-12 08:00 UTC\n",
        "node|start|end\na|1h|2d\n",
        "node,start_ms,end_ms,note\na,1000,5000,\"two\nlines\"\n",
        "System,nodenumz,Prob Started,Prob Fixed\n2,0,3/6/01 6:00 Asia/Tokyo,\n3,,3/6/01,\n",
        r#"[{"node_id": "a", "event_time": 1.5, "event_type": "fault_start", "fault_type": {"x": 1}},
            {"node_id": "a", "event_time": 2, "event_type": "fault_end", "fault_type": {"x": 1}}]"#,
    ];
    let (scratch, hosts) = (Scratch::new(), ["x", "y"]);
    fuzz(cases, &samples, |text| {
        scratch.write("log", text);
        let Ok(log) = FailureLog::read(&scratch.path("log"), &Default::default()) else {
            return false;
        };
        let mut outages = log.nodes.values().flatten();
        assert!(outages.all(|outage| outage.end.is_none_or(|end| end >= outage.start)));
        log.replay(&Fault::trace("*", "log"), &hosts, &hosts, Seed::new(1)).is_ok()
    });
}

fn matrices(cases: u32) {
    let samples = ["from,a,b\na,0.2,61\nb,80.5,-\n", "Title\nb;a;;note\n0,2;61,125;b;x\n8;1;a;\n"];
    let scratch = Scratch::new();
    fuzz(cases, &samples, |text| {
        scratch.write("rtt.csv", text);
        let Ok(matrix) = LatencyMatrix::read(&scratch.path("rtt.csv")) else { return false };
        let last = matrix.regions().len() - 1;
        assert!(matrix.one_way(0, last).max(matrix.one_way(last, 0)) <= "12h".into());
        true
    });
}

fn job_logs(cases: u32) {
    let sample = "; Comment\n1 0 0 2 1 -1 -1 1 -1 -1 1 1 1 1 1 1 -1 -1\n\
                  2 10 0 3.5 -1 -1 -1 4 -1 -1 1 1 1 1 1 1 -1 -1\n";
    fuzz(cases, &[sample], |text| {
        let Ok(log) = swf::Log::parse(text) else { return false };
        assert!(log.records.iter().all(|job| job.run_time > Span::ZERO && job.processors > 0));
        true
    });
}

fn topologies(cases: u32) {
    let sample = r#"<graphml><key id="c" for="node" attr.name="cpu"><default>2</default></key>
        <key id="f" attr.name="failure"/><graph>
        <node id="a"><data key="c">4</data></node>
        <node id="b"/>
        <edge source="a" target="b"><data key="f">0.1</data></edge>
        </graph></graphml>"#;
    fuzz(cases, &[sample], |text| {
        let Ok(Topology { nodes, links }) = Topology::parse(text) else { return false };
        assert!(links.keys().all(|&[low, high]| low < high && high < nodes.len()));
        true
    });
}

fn workflows(cases: u32) {
    let sample = r#"{"schemaVersion":"1.5","workflow":{"specification":{"tasks":[
        {"id":"a","parents":[],"children":["b"],"outputFiles":["f"]},
        {"id":"b","parents":["a"],"inputFiles":["f"]}],
        "files":[{"id":"f","sizeInBytes":5000}]},
        "execution":{"tasks":[{"id":"a","runtimeInSeconds":2.5},{"id":"b","runtimeInSeconds":3}]}}}"#;
    fuzz(cases, &[sample], |text| Dag::parse(text).is_ok());
}

const SCENARIO: &str = r#"system = "heartbeat"
seed = 7
groups.rack = ["node-0", "node-1"]
network = { latency = "1ms..9ms", bandwidth = "10 MB/s", link = [{ hosts = "rack", latency = "5ms" }] }
disk.sync = "2ms"
chaos = { kinds = ["crash", "loss"], faults = 2 }
expect.acks = ">= 0 and < 4000"
fault = [
{ kind = "crash", name = "down", hosts = "rack", count = 1, at = "50ms", for = "10ms..20ms" },
{ kind = "churn", mtbf = "weibull(90ms, 0.7)", mttr = "5ms", per = "link", max_down = 1 },
{ kind = "delay", by = "3ms", rate = 0.5, nth = [1, 2], to = "@workers", until = "150ms" },
{ kind = "clock", offset = "-2s", drift = 0.1 },
{ kind = "slow", factor = 2, hosts = "@sender", when = { message = "Ping", nth = 2, after = "1ms" } },
{ kind = "partition", shape = "bridge", at = "100ms" },
{ kind = "byzantine", mode = "lie", message = "Ack" },
]"#;

/// Reads a scenario, and runs it for a moment on a few hosts.
fn run_briefly(cases: u32, samples: &[&str], split: impl Fn(&str) -> [&str; 2]) {
    let (scratch, catalog) = (Scratch::new(), shakedown_scenarios::catalog());
    let file = scratch.path("fuzzed.toml");
    fuzz(cases, samples, |text| {
        let [scenario, setting] = split(text);
        fs::write(&file, scenario).unwrap();
        let settings = [setting, "duration=200ms", "params.hosts=3"].map(String::from);
        let scenario = Scenario::load(file.to_str().unwrap(), &catalog, &settings);
        let Ok(report) = scenario.and_then(|it| it.run(&catalog, Options::bare(it.seed))) else {
            return false;
        };
        assert!(!report.to_string().contains("panicked"), "{report}");
        true
    });
}

fn scenarios(cases: u32) {
    run_briefly(cases, &[SCENARIO], |text| [text, "claim=x"]);
}

fn settings(cases: u32) {
    let samples = [
        "fault.down.for=exponential(5 ms)",
        "fault.2.rate=0.25",
        "fault.3.offset=-1s",
        "fault.4.when={event='Restart', nth=1}",
        "params.heartbeat.fanout=2",
        "network.link.0.latency=['1ms', '2 s']",
    ];
    run_briefly(cases, &samples, |text| [SCENARIO, text]);
}

/// Whether the binary takes these words and this last argument, which it must do without a panic.
fn accepts(scratch: &Scratch, words: &str, last: &str) -> bool {
    _ = fs::remove_dir_all(scratch.path("out"));
    let output = scratch.command(words).arg(last.replace('\0', "")).output().unwrap();
    let status = output.status.code();
    assert!(matches!(status, Some(0..=3)), "{}", String::from_utf8_lossy(&output.stderr));
    status != Some(2)
}

fn histories(cases: u32) {
    let register = "INFO  jepsen.util - 0\t:invoke\t:cas\t[nil 1]\n1 :invoke :read nil\n\
                    0 :ok :cas [nil 1]\n1 :info :read :timed-out\n:nemesis :info :start nil\n";
    let store = "{:process 0, :type :invoke, :f :append, :key \"k\", :value \"a\\n\"}\n\
                 #op{:process 0, :type :ok, :f :append, :key \"k\", :value \"a\\n\"} ; done\n";
    let scratch = Scratch::new();
    for (model, sample) in [("cas-register", register), ("kv", store)] {
        fuzz(cases, &[sample], |text| {
            scratch.write("history", text);
            accepts(&scratch, "check history --model", model)
        });
    }
}

fn varied_values(cases: u32) {
    let samples = [
        "fault.churn.mtbf=2s,weibull(4s, 0.7),['1s', \"2s\"]",
        "fault.churn.for=1 s,20 s",
        "disk={sync='1ms'},{sync='2ms'}",
        "seed=1,20",
    ];
    let scratch = Scratch::new();
    let sweep = "sweep churn.toml --set duration=1s --seeds 2 --jobs 1 --out out --vary";
    fuzz(cases, &samples, |text| accepts(&scratch, sweep, text));
}

/// Merges the folder `whole`, with damage to its file `name`.
fn merge_damaged(cases: u32, scratch: &Scratch, name: &str) {
    let (name, sound) = (format!("whole/{name}"), scratch.read(&format!("whole/{name}")));
    // Without indentation, fewer edits fall on blanks.
    fuzz(cases, &[&sound.replace("  ", "")], |text| {
        scratch.write(&name, text);
        accepts(scratch, "merge whole --out", "out")
    });
    scratch.write(&name, sound);
}

fn sweep_folders(cases: u32) {
    let scratch = Scratch::new();
    scratch.run(0, "sweep churn.toml --seeds 2 --vary fault.churn.mtbf=2s,4s --out whole");
    merge_damaged(cases, &scratch, "manifest.json");
    merge_damaged(cases, &scratch, "journal.jsonl");
}

fn search_manifests(cases: u32) {
    let scratch = Scratch::new();
    scratch.run(1, &format!("{FAILING_SEARCH} --shard 0/1 --out whole"));
    merge_damaged(cases, &scratch, "manifest.json");
}
