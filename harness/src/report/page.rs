//! The trace viewer: one offline page that holds a run's events.

use std::{io, path::Path};

use serde::Serialize;
use shakedown_faults::InputError;
use shakedown_node::Host;

use super::{Report, Verdict, Violation};
use crate::{Record, output::WholeFile};

macro_rules! source {
    ($($file:literal),*) => {
        concat!($(include_str!(concat!("../../viewer/src/", $file))),*)
    };
}

const PAGE: &str = source!("page.html");
const STYLE: &str = source!("style.css");
const SCRIPT: &str = source!(
    "model.js",
    "words.js",
    "paint.js",
    "view.js",
    "labels.js",
    "diagram.js",
    "topology.js",
    "panel.js",
    "controls.js"
);

#[derive(Serialize)]
struct Trace<'a> {
    system: &'a str,
    /// As text, since JavaScript would round it.
    seed: String,
    verdict: Verdict,
    claim: Option<&'a str>,
    violations: &'a [Violation],
    hosts: &'a [Host],
    end_ms: u64,
    dropped_before: u64,
    dropped_after: u64,
    standing: &'a [Record],
    records: Vec<Record>,
}

/// JSON that is safe inside a `script` element, and whose numbers JavaScript reads exactly.
struct Embedded;

impl serde_json::ser::Formatter for Embedded {
    fn write_string_fragment<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }

    fn write_u64<W: io::Write + ?Sized>(&mut self, out: &mut W, number: u64) -> io::Result<()> {
        write_integer(out, number.into())
    }

    fn write_i64<W: io::Write + ?Sized>(&mut self, out: &mut W, number: i64) -> io::Result<()> {
        write_integer(out, number.into())
    }
}

fn write_integer<W: io::Write + ?Sized>(out: &mut W, number: i128) -> io::Result<()> {
    if number.abs() < 1 << 53 { write!(out, "{number}") } else { write!(out, "\"{number}\"") }
}

impl Report {
    /// Writes the run as a page to open in a browser. It shows the events that
    /// [`Options::record`](crate::Options::record) kept.
    pub fn write_html(&self, path: impl AsRef<Path>) -> Result<(), InputError> {
        let no_events = || InputError::new("a page needs the run's events; set `Options::record`");
        let recording = self.recording.as_ref().ok_or_else(no_events)?;
        let trace = Trace {
            system: &self.system,
            seed: self.seed.to_string(),
            verdict: self.verdict,
            claim: self.claim.as_deref(),
            violations: &self.violations,
            hosts: &self.hosts,
            end_ms: self.sim_time.millis(),
            dropped_before: recording.dropped_before,
            dropped_after: recording.dropped_after,
            standing: &recording.standing,
            records: recording.records().collect(),
        };
        let page = PAGE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT);
        let (head, tail) =
            page.split_once("/*TRACE*/").expect("the page has a place for the trace");
        let mut file = WholeFile::create(path.as_ref())?;
        file.write_with(|out| {
            out.write_all(head.as_bytes())?;
            trace.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Embedded))?;
            out.write_all(tail.as_bytes())
        });
        file.finish()
    }
}
