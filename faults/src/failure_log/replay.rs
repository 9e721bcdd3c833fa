//! Laying a log's nodes and times over a run's hosts.

use std::collections::BTreeMap;

use super::FailureLog;
use crate::{Fault, InputError, Seed, Span, Transition};

/// A log's outages as they strike the hosts of a trace fault.
pub struct Replay {
    /// In time order. A unit is a position among the fault's hosts.
    pub transitions: Vec<Transition>,
    /// The nodes that failed in the log and have no host.
    pub nodes_left_out: usize,
}

impl FailureLog {
    /// Maps nodes one to one to `hosts`, which are among the run's `cluster`, and applies the fault's `skip` and `speedup`.
    pub fn replay(
        &self,
        fault: &Fault,
        hosts: &[&str],
        cluster: &[&str],
        seed: Seed,
    ) -> Result<Replay, InputError> {
        let units = self.assign(fault, hosts, cluster, seed)?;
        let skip = fault.skip.unwrap_or_default().millis();
        let scaled = |millis: u64| {
            let after = millis.saturating_sub(skip) as f64 / fault.speedup.unwrap_or(1.0);
            Span::from_millis((libm::round(after) as u64).min(Span::MAX.millis()))
        };
        let mut transitions = Vec::new();
        for (outages, unit) in self.nodes.values().zip(&units) {
            let Some(unit) = *unit else { continue };
            for outage in outages {
                if outage.start < skip && outage.end.is_some_and(|end| end <= skip) {
                    continue;
                }
                transitions.push(Transition { after: scaled(outage.start), down: true, unit });
                let repair = |end| Transition { after: scaled(end), down: false, unit };
                transitions.extend(outage.end.map(repair));
            }
        }
        // A stable sort, since an outage that lasts no time must still start first.
        transitions.sort_by_key(|transition| transition.after);
        let nodes_left_out = units.iter().filter(|unit| unit.is_none()).count();
        Ok(Replay { transitions, nodes_left_out })
    }

    /// The position among `hosts` of each node that failed.
    fn assign(
        &self,
        fault: &Fault,
        hosts: &[&str],
        cluster: &[&str],
        seed: Seed,
    ) -> Result<Vec<Option<usize>>, InputError> {
        let positions: BTreeMap<&str, usize> = hosts.iter().copied().zip(0..).collect();
        let names = match &fault.map {
            Some(map) => self.mapped(map, &positions).map_err(|error| error.under("map"))?,
            None => self.namesakes(cluster)?,
        };
        if fault.map.is_some() || !names.is_empty() {
            let position = |node| positions.get(names.get(node)?).copied();
            return Ok(self.nodes.keys().map(position).collect());
        }
        let (failed, cluster) = (self.nodes.len(), fault.nodes.unwrap_or(self.nodes.len()));
        if cluster < failed {
            let why = format!("{failed} nodes fail in the log, which is more than {cluster}");
            return Err(InputError::new(why).under("nodes"));
        }
        let mut units = vec![None; failed];
        for (unit, node) in seed.shuffled(0..cluster).into_iter().take(hosts.len()).enumerate() {
            if node < failed {
                units[node] = Some(unit);
            }
        }
        Ok(units)
    }

    /// The host of each node that has one of its name.
    fn namesakes<'a>(&self, cluster: &[&'a str]) -> Result<BTreeMap<String, &'a str>, InputError> {
        let mut names = BTreeMap::new();
        for &host in cluster {
            let node = host.to_lowercase();
            if self.nodes.contains_key(&node)
                && let Some(other) = names.insert(node, host)
            {
                let why = format!("a log cannot tell `{other}` from `{host}`; rename a host");
                return Err(InputError::new(why).under("file"));
            }
        }
        Ok(names)
    }

    /// The host of each node that `map` names.
    fn mapped<'a>(
        &self,
        map: &'a BTreeMap<String, String>,
        hosts: &BTreeMap<&str, usize>,
    ) -> Result<BTreeMap<String, &'a str>, InputError> {
        let (mut names, mut taken) = (BTreeMap::new(), BTreeMap::new());
        for (node, host) in map {
            let error = if !self.nodes.contains_key(&node.to_lowercase()) {
                InputError::unknown("node", node, self.nodes.keys())
            } else if !hosts.contains_key(host.as_str()) {
                InputError::unknown("host", host, hosts.keys())
            } else if let Some(other) = taken.insert(host, node) {
                InputError::new(format!("`{host}` stands for node `{other}` already"))
            } else if let Some(other) = names.insert(node.to_lowercase(), host.as_str()) {
                InputError::new(format!("`{other}` stands for this node already"))
            } else {
                continue;
            };
            return Err(error.under(node));
        }
        Ok(names)
    }
}
