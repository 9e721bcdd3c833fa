//! Reading networks.

use std::{env, fs, path::PathBuf};

use shakedown::faults::table;
use shakedown_actors::placement::{StatedLink, Topology};

const SAMPLE: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d7" for="node" attr.name="CPU" attr.type="double"><default>2</default></key>
  <key id="d1" for="all" attr.name="failure" attr.type="double"/>
  <key id="d2" for="edge" attr.name="bandwidth" attr.type="double"/>
  <graph edgedefault="undirected">
    <edge source="b" target="a"><data key="d2">1.5</data><data key="d1">0.1</data></edge>
    <node id="a"><data key="d7"> 4 </data></node>
    <node id="b"><data key="d1">0.05</data></node>
    <node id="island"><port name="p"><data key="d7">9</data></port></node>
    <edge source="a" target="b"><data key="d2">1</data></edge>
    <edge source="a" target="a"/>
  </graph>
</graphml>"#;

pub fn public_topology(file: &str) -> PathBuf {
    PathBuf::from(env::var("SHAKEDOWN_DATA").expect("SHAKEDOWN_DATA")).join("topologies").join(file)
}

#[test]
fn parallel_edges_merge_and_loops_are_dropped() {
    let Topology { nodes, links } = Topology::parse(SAMPLE).unwrap();
    let stated: Vec<_> = nodes.iter().map(|node| (node.cpu, node.failure)).collect();
    assert_eq!(stated, [(Some(4.0), None), (Some(2.0), Some(0.05)), (Some(2.0), None)]);
    assert_eq!(links, [([0, 1], StatedLink { bandwidth: Some(2.5), failure: Some(0.1) })].into());
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let text = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace("utf-8", "utf-16"));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(Topology::read(file.path()).unwrap(), Topology::parse(SAMPLE).unwrap());
}

#[test]
fn a_file_is_decoded_in_its_declared_encoding() {
    // The first two nodes get `ids`, which differ only outside ASCII.
    let read = |encoding: &str, ids: [&[u8]; 2]| {
        let text = SAMPLE.replace("utf-8", encoding);
        let parts = text.split('"').map(|part| match part {
            "a" => ids[0],
            "b" => ids[1],
            _ => part.as_bytes(),
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, parts.collect::<Vec<_>>().join(&b'"')).unwrap();
        Topology::read(file.path())
    };
    let expected = Topology::parse(SAMPLE);
    assert_eq!(read("ISO-8859-1", [b"Z\xfcrich", b"Z\xf6rich"]), expected);
    assert_eq!(read("Shift_JIS", [b"\x93\x8c", b"\x8b\x9e"]), expected);
    for mislabelled in ["utf-16", "cp850"] {
        assert_eq!(read(mislabelled, ["ü", "ö"].map(str::as_bytes)), expected);
    }
    let error = read("utf-8", [b"Z\xfcrich", b"Z\xf6rich"]).unwrap_err();
    assert!(error.message.contains("save it as UTF-8"), "{error}");

    let file = tempfile::NamedTempFile::new().unwrap();
    let text = SAMPLE.replace("utf-8", "UTF-16BE");
    fs::write(&file, text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(Topology::read(file.path()), expected);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (right, wrong, message) in [
        (r#"target="b""#, r#"target="c""#, "line 11: the edge's target `c` is no node's id"),
        (r#"id="island""#, r#"id="a""#, "line 10: two nodes have the id `a`"),
        (r#" id="island""#, "", "line 10: <node> has no `id`"),
        ("0.05", "5", "line 9: failure: 5 is not from 0 to 0.99"),
        (" 4 ", "four", "line 8: cpu: `four` is not a number"),
        ("</graph>", "</graph><graph/>", "line 13: a second or nested <graph>"),
        ("</graph>", "<hyperedge/></graph>", "line 13: a <hyperedge>"),
        ("graphml", "gexf", "line 2: expected <graphml>, and found <gexf>"),
        ("</graphml>", "", "cannot be read as XML"),
    ] {
        let error = Topology::parse(&SAMPLE.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
#[ignore = "public data"]
fn the_topology_zoo_has_its_known_sizes() {
    let facts = fs::read_to_string(public_topology("facts.tsv")).unwrap();
    let rows: Vec<_> = table::Table::new(&facts).unwrap().rows().collect();
    let column = |name| rows[0].cells.iter().position(|cell| cell == name).unwrap();
    assert!(rows.len() > 5);
    for row in &rows[1..] {
        let Topology { nodes, links } = Topology::read(&public_topology(row.cell(0))).unwrap();
        let known =
            ["nodes", "simple_edges"].map(|name| row.cell(column(name)).parse::<usize>().unwrap());
        assert_eq!([nodes.len(), links.len()], known, "{}", row.cell(0));
    }
}
