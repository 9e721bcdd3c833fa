//! A report in words.

use std::fmt::{self, Write};

use super::{Report, Verdict};
use crate::stream::one_line;

const FAULTS_SHOWN: usize = 10;

impl Report {
    /// The system and the seed, as `acft, seed 7`.
    fn identity(&self) -> String {
        let system =
            if self.system.is_empty() { String::new() } else { format!("{}, ", self.system) };
        format!("{system}seed {}", self.seed)
    }

    /// The text of a snapshot: the claim, the seed, and the story.
    pub fn snapshot(&self) -> String {
        let claim = self.claim.as_ref().map_or(String::new(), |claim| format!("{} ", claim.trim()));
        let story = self.story.as_ref().expect("a snapshot needs `Options::story`");
        format!("{claim}({})\n\n{story}", self.identity())
    }

    fn write_failure(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(failure) = self.failure() else { return Ok(()) };
        writeln!(f, "FAIL  {} ({})", failure.property, self.identity())?;
        failure.detail.lines().try_for_each(|line| writeln!(f, "  {}", one_line(line.into())))?;
        write!(f, "  at {:.3}s", failure.at.seconds())?;
        failure.host.map_or(Ok(()), |host| write!(f, " on {host}"))?;
        // The evidence is of the first violation, or else of the end.
        let evidence = self.evidence.as_ref().filter(|_| !self.violations[0].expected);
        match evidence.map(|evidence| evidence.active_faults.join("; ")) {
            Some(active) if active.is_empty() => writeln!(f, ", with no fault active")?,
            Some(active) => writeln!(f, ", under: {active}")?,
            None => writeln!(f)?,
        }
        for later in self.violations.iter().filter(|other| !other.expected).skip(1) {
            let detail = one_line(later.detail.clone());
            writeln!(f, "  and at {:.3}s, {}: {detail}", later.at.seconds(), later.property)?;
        }
        self.write_faults(f)?;
        let Some(evidence) = evidence else { return Ok(()) };
        if let Some(lead_up) = evidence.lead_up.as_ref().filter(|story| !story.is_empty()) {
            write!(f, "\nWhat led to it\n{lead_up}")?;
        }
        writeln!(f, "\nHosts")?;
        let width = evidence.hosts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, state) in &evidence.hosts {
            writeln!(f, "  {name:width$}  {state}")?;
        }
        match evidence.hosts_left_out {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }

    fn write_faults(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.faults.is_empty() {
            writeln!(f, "\nFaults")?;
        }
        for fault in self.faults.iter().take(FAULTS_SHOWN) {
            let mut effects = plural(fault.effects, "effect");
            if let Some(left_out) = fault.nodes_left_out {
                write!(effects, "; {} of the log left out", plural(left_out as u64, "node"))?;
            }
            if let Some(row_count) = fault.rows_without_node {
                write!(effects, "; {} with no node ignored", plural(row_count as u64, "row"))?;
            }
            writeln!(f, "  {} ({effects})", fault.fault)?;
        }
        match self.faults.len().saturating_sub(FAULTS_SHOWN) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }

    fn write_summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.violations.first() {
            _ if self.verdict == Verdict::Unknown => "not every property was evaluated".into(),
            Some(shown) => format!("`{}` fails, as this scenario is there to show", shown.property),
            None => match self.properties.len() - self.undecided.len() {
                1 => "1 property holds".into(),
                count => format!("{count} properties hold"),
            },
        };
        writeln!(f, "{}  {what} ({})", self.verdict.to_string().to_uppercase(), self.identity())?;
        for (property, reason) in &self.undecided {
            writeln!(f, "  {property} was not evaluated: {}", one_line(reason.clone()))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  note: {note}"))?;
        let messages = self.messages;
        writeln!(
            f,
            "  {} on {}; {} sent and {} lost; digest {}",
            self.sim_time,
            plural(self.hosts.len() as u64, "host"),
            plural(messages.sent, "message"),
            messages.dropped,
            self.digest,
        )?;
        self.write_faults(f)?;
        if !self.metrics.is_empty() {
            writeln!(f, "\nMetrics")?;
        }
        let width = self.metrics.keys().map(String::len).max().unwrap_or(0);
        self.metrics.iter().try_for_each(|(name, value)| {
            let digits = format!("{value:.4}");
            writeln!(f, "  {name:width$}  {}", digits.trim_end_matches('0').trim_end_matches('.'))
        })
    }
}

/// The verdict: a summary of a pass, or the evidence for a failure.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.verdict == Verdict::Fail { self.write_failure(f) } else { self.write_summary(f) }
    }
}

pub(crate) fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
