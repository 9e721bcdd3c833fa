//! The JSON Lines trace: a header, a line for each event, and the verdict.

use std::path::Path;

use serde::Serialize;
use serde_json::json;
use shakedown_faults::InputError;
use shakedown_node::Host;

use crate::{Report, output::WholeFile};

/// The version in a trace's first line.
const FORMAT: u32 = 1;

pub(crate) struct TraceFile {
    file: WholeFile,
    /// Many small writes cost less here than in the file's buffer.
    line: Vec<u8>,
}

impl TraceFile {
    pub fn create(
        path: &Path,
        system: &str,
        seed: u64,
        hosts: &[Host],
    ) -> Result<Self, InputError> {
        let mut trace = Self { file: WholeFile::create(path)?, line: Vec::new() };
        trace.write(&json!({
            "at_ms": 0, "event": "start", "format": FORMAT, "system": system, "seed": seed, "hosts": hosts,
        }));
        Ok(trace)
    }

    pub fn write(&mut self, line: &impl Serialize) {
        self.file.write_with(|file| {
            self.line.clear();
            serde_json::to_writer(&mut self.line, line)?;
            self.line.push(b'\n');
            file.write_all(&self.line)
        });
    }

    pub fn finish(mut self, report: &Report, events_left_out: u64) -> Result<(), InputError> {
        self.write(&json!({
            "at_ms": report.sim_time.millis(), "event": "end", "verdict": report.verdict, "digest": report.digest,
            "events_left_out": events_left_out,
        }));
        self.file.finish()
    }
}
