//! Failure logs and latency matrices, as people save them.

use std::{collections::BTreeMap, path::PathBuf};

use shakedown_faults::{
    Fault, InputError, LatencyMatrix, Roster, Seed,
    failure_log::{FailureLog, LogFormat, Outage},
};

fn with_file<T>(content: impl AsRef<[u8]>, read: impl Fn(&std::path::Path) -> T) -> T {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    read(file.path())
}

fn log(content: impl AsRef<[u8]>) -> Result<FailureLog, InputError> {
    read_log(content, "")
}

/// `keys` are those of a trace fault, in TOML.
fn read_log(content: impl AsRef<[u8]>, keys: &str) -> Result<FailureLog, InputError> {
    let fault: Fault = toml::from_str(&format!("kind = 'trace'\n{keys}")).unwrap();
    with_file(content, |path| FailureLog::read(path, &LogFormat::from(&fault)))
}

/// The downtime in seconds of a log with one outage, whose start and end are `cells`.
fn measure_downtime(cells: &str, keys: &str) -> Result<u64, InputError> {
    read_log(format!("node;start;end\na;{cells}\n"), keys).map(|log| sum_downtime(&log) / 1000)
}

fn sum_downtime(log: &FailureLog) -> u64 {
    log.nodes.values().flatten().map(|outage| outage.end.unwrap() - outage.start).sum()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, InputError>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

const HOUR: u64 = 3_600_000;

fn expected() -> FailureLog {
    let outage = |start: u64, end: Option<u64>| Outage {
        start: start * HOUR,
        end: end.map(|end| end * HOUR),
    };
    FailureLog {
        nodes: [("a".into(), vec![outage(0, Some(3))]), ("b".into(), vec![outage(24, None)])]
            .into(),
        rows_without_node: 0,
    }
}

const CLEAN: &str = "node,start,end\n\
    b,2024-03-13 09:00,\n\
    a,2024-03-12 09:00,2024-03-12 11:00\n\
    a,2024-03-12 10:00,2024-03-12 12:00\n";

#[test]
fn every_spelling_of_a_log_gives_the_same_outages() {
    let dated = |twelfth: &str, thirteenth: &str| {
        CLEAN.replace("2024-03-12", twelfth).replace("2024-03-13", thirteenth)
    };
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(log(utf16).unwrap(), expected());
    for text in [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , ").replace("node", "Node"),
        format!("Outages, by node\n,,\n\n{CLEAN},,\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(":00", ":00:00+01:00"),
        CLEAN.replace(" 09:00", "T09:00:00Z"),
        CLEAN.replace("09:00,\n", "09:00,NA\n"),
        dated("3/12/2024", "3/13/2024"),
        dated("12/03/24", "13/03/24"),
        dated("12.03.2024", "13.03.2024"),
        dated("12 Mar 2024", "13 Mar 2024"),
        dated("12-Mar-24", "13-Mar-24"),
        dated("12-03-24", "13-03-24"),
        dated("03.12.2024", "03.13.2024"),
        dated("12. 3. 2024", "13. 3. 2024"),
        dated("2024/3/12", "2024/3/13"),
        dated("2024.03.12", "2024.03.13"),
        CLEAN.replace(',', ";").replace("2024-03-12", "March 12, 2024,"),
        "node;start;end\na;0,5;10800,5\nb;86400,5;\n".to_owned(),
        "node,start,end\na,0,10800\nb,86400,\nTotal,,\n".to_owned(),
        "node;start;end\na;1,250;10801,25\nb;86401,250;\n".to_owned(),
        "node,start,end\na,5E-01,1.08005E+04\nb,86400.5,\n".to_owned(),
        CLEAN.replace("09:00,\n", "09:00,Unknown\n"),
        CLEAN.replace("\na,2024-03-12 10", "\nA,2024-03-12 10"),
        dated("3/12/2024", "3/13/2024").replace("11:00", "11:00\u{202f}AM"),
        "node,start,end\na,1.250,3.250\na,2.250,10801.25\nb,86401.25,\n".to_owned(),
        "node;start;end\na;1.250;10801.250\nb;86401.250;\n".to_owned(),
        "node,start,end,note\na,0,10800,\"2 \"\"disks\"\",\n3 fans, 1 board, 2 cables, 1 rack\"\n\
         b,86400,,3.5\" disk\n"
            .to_owned(),
        "note,node,start,end\n\"disk\r\ndied\",a,0,10800\n\"\",b,86400,\n".to_owned(),
        "end,node,start\n3h,a,0s\n,b,1d\n".to_owned(),
    ] {
        assert_eq!(log(&text), Ok(expected()), "{text}");
    }
}

#[test]
fn what_is_unclear_in_a_log_is_refused_with_its_line() {
    let unclear_dates = "node,start,end\na,01/02/2024,02/02/2024\n";
    for (text, parts) in [
        (unclear_dates, [":2:", "dates = \"day-first\""]),
        ("node,start,end\na,13/02/2024,02/14/2024\n", [":2:", "another order"]),
        ("node,start,end\n\na,5,soon\n", [":3:", "end: `soon` is not a time"]),
        ("node,start,end\r\ra,5,soon\r", [":3:", "not a time"]),
        ("node,start,end\na,1,2\n,3,4\n", [":3:", "the node is missing"]),
        ("node,start,end\na,30/02/2024,\n", [":2:", "not a time"]),
        ("node,start,end\na,31/02/24,\n", [":2:", "year-first"]),
        ("node,start,end\na,1710234000000,\n", [":2:", "unit = \"ms\""]),
        ("node,start_ms,end\na,1000,5000\n", [":2:", "`unit`"]),
        ("node,start,end\na,5,4\n", [":2:", "ends before it starts"]),
        ("node,start,end\na,5,2024-01-01\n", [":2:", "mixes"]),
        ("node,start,end\na,1,5,2,5\n", [":2:", "more cells"]),
        ("node;start;end\na;1,000;2000\n", [":2:", "ambiguous"]),
        ("node;start;end\na;500;900\nb;1.000;2.500\n", [":3:", "write 2500 or 2.5000"]),
        ("node\tstart\tend\na\t500\t900\nb\t1.000\t2.500\n", [":3:", "ambiguous"]),
        ("node,start,end\na,\"0,5\",1.000\n", [":2:", "ambiguous"]),
        ("node,start,end\na,24/03/14 10:00,24/03/15 10:00\n", [":2:", "year-first"]),
        ("node,start,end\na,24.03.31,24.04.01\n", [":2:", "year-first"]),
        ("node,start,end\na,24-03-14,24-03-15\n", [":2:", "year-first"]),
        ("node,start,end\na,10/03/14,10/03/15\n", [":2:", "year-first"]),
        ("node,start,end\na,45363.375,45363.5\n", [":2:", "day numbers"]),
        ("node,start,end\na,20240312,20240313\n", [":2:", "dates without separators"]),
        ("node;start;end\na;5;1,250,000\n", [":2:", "thousands separators"]),
        (r#"{"events": []}"#, ["not a JSON array", ""]),
        ("node,start,end\na,1,2\nb,5", [":3:", "cut short"]),
        ("node,start,end\n", ["no failure", ""]),
        ("machine,down,up\na,1,2\n", ["columns =", "machine, down, up"]),
        (
            r#"[{"node_id": "a", "event_time": 1, "event_type": "fault_end"}]"#,
            ["no `fault_start`", ""],
        ),
    ] {
        let error = log(text).unwrap_err().to_string();
        assert!(parts.iter().all(|part| error.contains(part)), "{text}: {error}");
    }
    let latin = log(b"node,start,end\nZ\xfcrich,1,2\nZ\xf6rich,3,4\n").unwrap_err();
    assert!(latin.message.contains("save the file as UTF-8"));
    assert!(log(b"node,start,end,cause\na,1,2,caf\xe9\n").is_ok());
    let settled = read_log(unclear_dates, "dates = 'day-first'");
    assert_eq!(settled.unwrap().nodes["a"][0].end, Some(24 * HOUR));
}

#[test]
fn a_stray_quote_is_refused_with_the_line_where_it_opens() {
    for (notes, why) in [
        (["\"died", "ok", "ok"], "is not closed"),
        (["\"died", "ok", "\"fine\""], "is not closed"),
        (["\"died", "ok", "3.5\""], "down to line 5"),
        (["\"", "\"", "ok"], "down to line 4"),
    ] {
        let rows = notes.map(|note| format!("b,0,100,{note}\r\n")).concat();
        let error = log(format!("node,start,end,note\r\na,0,1,\"x\"\r\n{rows}")).unwrap_err();
        assert!(
            error.message.contains("opens on line 3") && error.message.contains(why),
            "{error}"
        );
    }
}

#[test]
fn stray_quotes_in_the_first_column_do_not_hide_a_row() {
    assert_refused(log("note,node,start,end\n\"died,a,0,1\n3.5\",b,0,1\n"), "down to line 3");
    let matrix = ",a,b,note\na,0,100,\"x\nb,120,0,3.5\"\n";
    assert_refused(with_file(matrix, LatencyMatrix::read), "`b` has no row");
}

#[test]
fn a_note_may_list_numbered_things_on_a_line_of_its_own() {
    let log = log("node,start,end,note\na,1,2,\"errors on\nsda1,sdb1,sdc1,sdd1\"\nb,3,4,\n");
    assert_eq!(log.unwrap().nodes.len(), 2);
}

#[test]
fn three_places_are_decimals_where_nothing_says_otherwise() {
    for separator in [",", "\t", "|"] {
        let log = log("node,start,end\na,1.000,2.500\n".replace(',', separator)).unwrap();
        assert_eq!(log.nodes["a"][0].end, Some(1500));
    }
}

#[test]
fn a_year_of_two_digits_may_come_first() {
    for month in ["24/03/", "24-03-", "24.03.", "24-Mar-"] {
        let log = read_log(CLEAN.replace("2024-03-", month), "dates = 'year-first'");
        assert_eq!(log, Ok(expected()), "{month}");
    }
}

#[test]
fn an_explicit_date_order_applies_to_every_separator_and_year_length() {
    let cases = [
        ("month-first", ["03/04/2024", "03/05/2024"]),
        ("month-first", ["03/04/24", "03/05/24"]),
        ("day-first", ["04/03/2024", "05/03/2024"]),
        ("day-first", ["04/03/24", "05/03/24"]),
        ("year-first", ["2024/03/04", "2024/03/05"]),
        ("year-first", ["11/03/04", "11/03/05"]),
    ];
    for (order, dates) in cases {
        for (separator, time) in
            [("/", ""), ("-", " 9:00"), (".", " 1:00:05 PM"), (" ", ""), ("", "")]
        {
            let cells = dates.map(|date| date.replace('/', separator) + time).join(";");
            let downtime = measure_downtime(&cells, &format!("dates = '{order}'"));
            assert_eq!(downtime, Ok(86_400), "{order}: {cells}");
        }
        for cells in ["2024-03-04;2024-03-05", "4 Mar 2024;Mar 5, 2024"] {
            assert_eq!(measure_downtime(cells, &format!("dates = '{order}'")), Ok(86_400));
        }
    }
    assert_eq!(measure_downtime("20240304090000;20240304090130", "dates = 'year-first'"), Ok(90));
    assert_eq!(measure_downtime("11-Mar-04;11-Mar-05", "dates = 'year-first'"), Ok(86_400));
    assert_eq!(measure_downtime("04.03.2024;05.03.2024", ""), Ok(86_400));
    for cells in ["13.03.2024;", "13/03/2024;", "13-03-24;"] {
        assert_refused(measure_downtime(cells, "dates = 'month-first'"), "another order");
    }
}

#[test]
fn time_zones_apply_across_daylight_saving_changes() {
    let (berlin, denver) = ("time_zone = 'Europe/Berlin'", "time_zone = 'America/Denver'");
    for (cells, keys, minutes) in [
        ("2024-03-31 01:00;2024-03-31 04:00", "", 180),
        ("2024-03-31 01:00;2024-03-31 04:00", berlin, 120),
        ("31.03.2024 01:00;31.03.2024 04:00", berlin, 120),
        ("2024-03-31 01:00 CET;2024-03-31 04:00 CEST", berlin, 120),
        ("2024-03-31T01:00[Europe/Berlin];2024-03-31T04:00[Europe/Berlin]", "", 120),
        ("2024-03-10 01:00 America/Denver;2024-03-10 04:00 America/Denver", berlin, 120),
        ("2024-03-31T01:00+01:00;2024-03-31T04:00+02:00", denver, 120),
        ("31/03/2024 1:00 AM +0100;31 Mar 2024 04:00:00 +02:00", "", 120),
        ("2024-03-31 01:00 GMT;2024-03-31 04:00 +02", "", 60),
        ("2024-03-12T10:00+01:00;2024-03-12 11:00", "time_zone = 'UTC'", 120),
        ("2024-03-12T10:00+01:00;2024-03-12 11:00", "time_zone = '+01:00'", 60),
        // The hour from 02:00 repeats.
        ("2024-10-27 02:10;2024-10-27 02:40", berlin, 30),
        ("2024-10-27 02:40;2024-10-27 02:10", berlin, 30),
        ("2024-10-27 02:10 CEST;2024-10-27 02:40 CET", berlin, 90),
    ] {
        assert_eq!(measure_downtime(cells, keys), Ok(minutes * 60), "{cells} {keys}");
    }
    for (cells, keys, cause) in [
        ("2024-03-12T10:00+01:00;2024-03-12 11:00", "", "set the fault's `time_zone`"),
        ("2024-03-12 10:00 CST;", "", "set the fault's `time_zone`"),
        ("2024-07-12 10:00 CET;", berlin, "`CET` is not the abbreviation of Europe/Berlin"),
        ("2024-03-31 02:30;", berlin, "does not exist in Europe/Berlin"),
        ("2024-03-12T10:00[Europe/Bonn];", "", "is not a time"),
        ("2024-03-12;", "time_zone = 'Berlin'", "time_zone: unknown time zone `Berlin`"),
    ] {
        assert_refused(measure_downtime(cells, keys), cause);
    }
}

#[test]
fn plain_numbers_take_the_unit_of_the_column_or_the_fault() {
    let named = "columns = { node = 'node', start = 'ms_down', end = 'ms_up' }";
    for (header, keys, expected_millis) in [
        ("start,end", "", 4_000_000),
        ("start_ms,end_ms", "", 4000),
        ("startMs,endMs", "", 4000),
        ("Start (µs),End (µs)", "", 4),
        ("start [min],end [min]", "", 240_000_000),
        ("start_ms,end_s", "", 4_999_000),
        ("ms_down,ms_up", named, 4000),
        ("startms,endms", "columns = { node = 'node', start = 'startms', end = 'endms' }", 4000),
        ("start,end", "unit = 'ms'", 4000),
        ("start,end", "unit = 'hours'", 4000 * HOUR),
        ("start_ms,end", "unit = 's'", 4_000_000),
    ] {
        let log = read_log(format!("node,{header}\na,1000,5000\n"), keys).unwrap();
        assert_eq!(sum_downtime(&log), expected_millis, "{header} {keys}");
    }
    for (cells, unit, seconds) in [
        ("1710234000000;1710234004000", "ms", 4),
        ("1710234000000000000;1710234004000000000", "ns", 4),
        ("45363.375;45363.5", "d", 10_800),
        ("45000;45100", "s", 100),
        ("20240312;20240313", "s", 1),
        ("1000;5s", "ms", 4),
    ] {
        assert_eq!(measure_downtime(cells, &format!("unit = '{unit}'")), Ok(seconds), "{cells}");
    }
    let events = r#"[{"node_id": 1, "event_time": 1, "event_type": "fault_start"},
        {"node_id": 1, "event_time": 3, "event_type": "fault_end"}]"#;
    assert_eq!(sum_downtime(&read_log(events, "unit = 'h'").unwrap()), 2 * HOUR);
    let error = toml::from_str::<Fault>("kind = 'trace'\nunit = 'month'").unwrap_err();
    assert!(error.message().contains("unknown unit `month`"), "{error}");
}

#[test]
fn lanl_nodes_are_per_system_and_rows_without_one_are_counted() {
    let one_system = "System,nodenumz,Prob Started,Prob Fixed\n\
        16,0,3/6/2001 6:00,3/6/2001 8:00\n\
        17,,3/1/2001 6:00,3/9/2001 8:00\n\
        17,NA,3/1/2001 6:00,3/9/2001 8:00\n";
    let single = log(one_system).unwrap();
    assert!(single.nodes.keys().eq(["0"]));
    let whole = log(format!("{one_system}20,0,3/6/2001 6:00,3/6/2001 7:00\n")).unwrap();
    assert!(whole.nodes.keys().eq(["16/0", "20/0"]));
    assert_eq!((sum_downtime(&whole), whole.rows_without_node), (3 * HOUR, 2));
    // In other logs, `system` may be the component that failed.
    assert_eq!(log("system,node,start,end\ndisk,a,0,2\nfan,a,1,3\n").unwrap().nodes.len(), 1);
}

#[test]
fn columns_can_be_named() {
    let read = |node| {
        let keys = format!("columns = {{ node = '{node}', start = 'went_down', end = 'came up' }}");
        read_log(CLEAN.replace("node,start,end", "Machine,Went down,Came up"), &keys)
    };
    assert_eq!(read("machine"), Ok(expected()));
    assert!(read("machin").unwrap_err().message.ends_with("did you mean `Machine`?"));
}

#[test]
fn events_are_paired_by_node_and_type() {
    let event = |node, day, edge, kind| {
        format!(
            r#"{{"node_id":"{node}","event_time":{day},"event_type":"fault_{edge}","fault_type":"{kind}"}}"#
        )
    };
    let events = [
        event("a", 5.125, "end", "gpu"),
        event("a", 5.0, "start", "gpu"),
        event("a", 5.05, "end", "fan"),
        event("a", 5.05, "start", "fan"),
        event("b", 6.0, "start", "gpu"),
    ];
    assert_eq!(log(format!("[{}]", events.join(","))), Ok(expected()));
    let numbered = log(format!("[{}]", events[1].replace(r#""a""#, "17"))).unwrap();
    assert!(numbered.nodes.keys().eq(["17"]));
}

#[test]
fn nodes_map_to_hosts_by_map_by_name_or_by_a_draw() {
    let struck = |fault: &Fault, hosts: &[&str], seed| {
        let replay = expected().replay(
            fault,
            hosts,
            &[hosts, if hosts == ["z"] { &["a"] } else { &[] }].concat(),
            Seed::new(seed),
        )?;
        let crashes = replay.transitions.iter().filter(|transition| transition.down);
        Ok::<_, InputError>((
            crashes.map(|crash| crash.unit).collect::<Vec<_>>(),
            replay.nodes_left_out,
        ))
    };
    let plain = Fault::trace("*", "log");
    let mapped = |node: &str| Fault {
        map: Some(BTreeMap::from([(node.into(), "y".into())])),
        ..plain.clone()
    };
    assert_eq!(struck(&plain, &["x", "b", "a"], 0), Ok((vec![2, 1], 0)));
    assert_eq!(struck(&plain, &["x", "B", "a"], 0), Ok((vec![2, 1], 0)));
    assert!(struck(&plain, &["a", "A"], 0).unwrap_err().message.contains("cannot tell"));
    assert_eq!(struck(&mapped("B"), &["x", "y"], 0), Ok((vec![1], 1)));
    assert_eq!(struck(&plain, &["z"], 0), Ok((vec![], 2)), "`a` is a host that the fault spares");
    assert_eq!(struck(&mapped("b"), &["x", "y"], 0), Ok((vec![1], 1)));
    assert!(
        struck(&mapped("c"), &["x", "y"], 0).is_err()
            && struck(&plain.clone().nodes(1), &["x"], 0).is_err()
    );
    let in_ten = plain.nodes(10);
    let crashes: usize =
        (0..1000).map(|seed| struck(&in_ten, &["x", "y"], seed).unwrap().0.len()).sum();
    assert!(
        (350..450).contains(&crashes),
        "two hosts in ten meet a fifth of the failures, not {crashes} of 2000"
    );
}

#[test]
fn every_layout_of_a_matrix_gives_the_same_round_trips() {
    for text in [
        "from,us-east,zürich\nus-east,0,61.125\nzürich,80.5,0\n",
        "ZÜRICH,US East,from\n0,80.5,zürich\n61.125,0,us-east\n",
        ",us-east,remarks,zürich\nus-east,-,checked,61.125 ms\nzürich,80.5ms,,\n",
        "from,us-east,zürich\nus-east,0,61.125\nzu\u{308}rich,80.5,0\n",
        "\"us-east\",\"zürich\"\n\"us-east\",0,61.125\n\"zürich\",80.5,0\n",
        ",us-east,zürich,Average\nus-east,0,61.125,31\nzürich,80.5,0,40\nAverage,40,31,35\n",
        "stat,from,us-east,zürich\nmedian,us-east,0,61.125\nmedian,zürich,80.5,0\n",
        "from;us-east;zürich\nus-east;0;61.125\nzürich;80.5;0\n",
        "from;us-east;zürich\nus-east;0;61,125\nzürich;80,5;0\n",
    ] {
        let matrix = with_file(text, LatencyMatrix::read).unwrap();
        let round_trips = [(0, 0), (0, 1), (1, 0)].map(|(from, to)| matrix.round_trip(from, to));
        assert_eq!((matrix.regions().len(), round_trips), (2, [0.0, 61.125, 80.5]), "{text}");
    }
}

#[test]
fn a_matrix_is_read_by_name_and_a_gap_is_refused() {
    let read = |text: &str| with_file(text, LatencyMatrix::read);
    let matrix = read("Round trips\n;east;West\nwest;80,4;0,2\neast;0,2;61\n").unwrap();
    assert_eq!([matrix.one_way(0, 1).millis(), matrix.one_way(1, 0).millis()], [31, 40]);
    for (text, why) in [
        ("from,a,b\na,1,2\n", "`b` has no row"),
        ("from,a,b\nb,1,2\na,1\n", ":3: b: `` is not a number"),
        ("from,a,b\na,1,2\nc,1,2\n", "unknown region `c`"),
        ("from,a,b\na,1,n/a\nb,1,\n", ":2: b: `n/a` is not a number"),
        ("from;a;b\na;1;1,250\nb;1;2\n", "ambiguous"),
        ("from;a;b\na;0;1.200 ms\nb;1.200 ms;0\n", "ambiguous"),
        (",a,b,note\na,0,100,\"x\nb,120,0,y\n", "opens on line 2"),
        ("from,to,rtt\na,b,100\nb,a,120\n", "a row for each"),
        ("from,a,A\na,1,2\n", "heads two columns"),
        ("from,a,b\na,1,-2\nb,1,2\n", "from 0 ms"),
    ] {
        assert!(read(text).unwrap_err().to_string().contains(why), "{text}");
    }
}

#[test]
fn groups_place_hosts_in_regions_and_a_near_miss_is_refused() {
    let text = ",eu-west-1,us-east-1\neu-west-1,0,100\nus-east-1,120,0\n";
    let matrix = with_file(text, LatencyMatrix::read).unwrap();
    let place = |groups: &[(&str, &str)]| {
        let mut roster = Roster::default();
        ["a", "b"].into_iter().for_each(|host| roster.add_host(host).unwrap());
        groups.iter().for_each(|&(name, hosts)| roster.add_group(name, &hosts.into()).unwrap());
        matrix.place(&roster)
    };
    assert_eq!(place(&[("rack-1", "*"), ("e", "*")]), Ok(vec![0, 1]));
    assert_eq!(place(&[("US_East_1", "*"), ("us", "*")]), Ok(vec![1, 1]));
    for name in ["eu-west", "eu", "eu-wset-1", "eu-west-1a"] {
        assert!(place(&[(name, "*")]).unwrap_err().message.contains("mean `eu-west-1`"), "{name}");
    }
    let twice = place(&[("eu-west-1", "*"), ("us-east-1", "b")]).unwrap_err();
    assert!(twice.message.contains("`b` is in two regions"));
}

/// Each row of a public data set's `facts.tsv`, with the path of its file.
fn facts(folder: &str) -> Vec<(PathBuf, BTreeMap<String, f64>)> {
    let folder =
        PathBuf::from(std::env::var_os("SHAKEDOWN_DATA").expect("SHAKEDOWN_DATA")).join(folder);
    let text = std::fs::read_to_string(folder.join("facts.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split('\t').collect()).collect();
    let numbers = |row: &[&str]| {
        rows[0]
            .iter()
            .zip(row)
            .filter_map(|(name, cell)| Some((name.to_string(), cell.parse().ok()?)))
            .collect()
    };
    rows[1..].iter().map(|row| (folder.join(row[0]), numbers(row))).collect()
}

#[test]
#[ignore = "public data"]
fn the_public_logs_and_matrices_match_their_facts() {
    let (logs, matrices) = (facts("failures"), facts("latency"));
    assert_eq!((logs.len(), matrices.len()), (3, 2));
    for (file, facts) in logs {
        let log = FailureLog::read(&file, &LogFormat::default()).unwrap();
        let outages = || log.nodes.values().flatten();
        let downtime = sum_downtime(&log);
        assert_eq!(log.nodes.len() as f64, facts["distinct_nodes"]);
        assert_eq!(outages().count() as f64, facts["merged_outages"]);
        assert_eq!(downtime as f64 / 1000.0, facts["union_downtime_s"]);
        assert_eq!(
            outages().filter_map(|outage| outage.end).max().unwrap() as f64 / 1000.0,
            facts["span_s"]
        );
    }
    for (file, facts) in matrices {
        let matrix = LatencyMatrix::read(&file).unwrap();
        let size = matrix.regions().len();
        let sum: f64 =
            (0..size * size).map(|cell| matrix.round_trip(cell / size, cell % size)).sum();
        assert_eq!(size as f64, facts["regions"]);
        assert!((sum - facts["sum_all_ms"]).abs() < 1e-6);
    }
}

#[test]
#[ignore = "public data"]
fn the_public_lanl_systems_in_one_file_keep_their_own_nodes() {
    let mut systems = facts("failures");
    systems.retain(|(file, _)| file.extension().is_some_and(|extension| extension == "csv"));
    let sum_facts = |name| systems.iter().map(|(_, facts)| facts[name]).sum::<f64>();
    let text: String =
        systems.iter().map(|(file, _)| std::fs::read_to_string(file).unwrap()).collect();
    let log = log(text).unwrap();
    assert_eq!((systems.len(), log.nodes.len() as f64), (2, sum_facts("distinct_nodes")));
    assert_eq!(sum_downtime(&log) as f64 / 1000.0, sum_facts("union_downtime_s"));
}

#[test]
fn ambiguous_unit_in_a_column_name_is_refused_only_for_plain_numbers() {
    let read = |suffix: &str, cells: &str| {
        let keys =
            format!("columns = {{ node = 'n', start = 'down{suffix}', end = 'up{suffix}' }}");
        read_log(format!("n,down{suffix},up{suffix}\na,{cells}\n"), &keys)
    };
    for suffix in ["_us_east", " (US)", "_sec_of_day", " (seconds since day 0)"] {
        assert_refused(read(suffix, "1000,5000"), "is ambiguous; set the fault's `unit`");
        assert_eq!(sum_downtime(&read(suffix, "1h,2h").unwrap()), HOUR);
    }
    assert_eq!(sum_downtime(&read(" (ms since boot)", "1000,5000").unwrap()), 4000);
}

#[test]
fn dates_without_separators_are_never_read_as_seconds() {
    for cells in ["13032024;14032024", "03122024;03132024", "240312;240313"] {
        assert_refused(measure_downtime(cells, ""), "dates without separators");
    }
    assert_refused(measure_downtime("13032024;14032024", "dates = 'month-first'"), "`dates`");
    assert_eq!(measure_downtime("13032024;14032024", "dates = 'day-first'"), Ok(86_400));
    assert_eq!(measure_downtime("100000;200000", ""), Ok(100_000));
}
