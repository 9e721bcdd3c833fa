//! The latency and bandwidth of each link.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use shakedown_faults::{
    Bandwidth, Distribution, InputError, LatencyMatrix, Roster, Seed, Selector, Span,
};

use crate::files::Files;

/// The network when it is healthy. This is `[network]` in a scenario file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Each message's time on its way, and at least 1 ms. The default is `"1ms..10ms"`, or with a
    /// `matrix` nothing, since it is added to the matrix's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<Distribution>,
    /// A CSV file of round trips between regions. A group with a region's name places its hosts
    /// there, and the other hosts are dealt out over the regions in turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<PathBuf>,
    /// What each link carries in each direction. The default is unlimited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<Bandwidth>,
    /// Links that differ. Of several that match, the last counts.
    #[serde(default, rename = "link", skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

/// The links between two sets of hosts, in both directions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// One end.
    pub hosts: Selector,
    /// The other end. The default is every host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Selector>,
    /// Replaces the network's latency and matrix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<Distribution>,
    /// Replaces the network's bandwidth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<Bandwidth>,
}

impl Network {
    /// A network with this latency, as in `Network::with_latency("5ms..50ms")`.
    #[track_caller]
    pub fn with_latency(latency: impl Into<Distribution>) -> Self {
        Self { latency: Some(latency.into()), ..Self::default() }
    }

    /// Takes over the keys that `other` sets.
    pub(crate) fn overlay(&mut self, other: Self) {
        self.latency = other.latency.or(self.latency.take());
        self.matrix = other.matrix.or(self.matrix.take());
        self.bandwidth = other.bandwidth.or(self.bandwidth);
        self.links.extend(other.links);
    }
}

/// What a link needs to know of the topology.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    class: u32,
    /// The matrix's part of the latency.
    distance: u32,
}

struct Class {
    latency: Distribution,
    bandwidth: Option<Bandwidth>,
    follows_matrix: bool,
    /// Sorted, for each end.
    ends: [Vec<usize>; 2],
}

#[derive(Default)]
pub(crate) struct Topology {
    /// The network's own first, and then one for each of its links.
    classes: Vec<Class>,
    /// With each host's region.
    matrix: Option<(Arc<LatencyMatrix>, Vec<usize>)>,
}

impl Topology {
    pub fn new(network: &Network, roster: &Roster, files: &Files) -> Result<Self, InputError> {
        let matrix = network.matrix.as_ref().map(|file| {
            let matrix = files.read(file, String::new(), LatencyMatrix::read)?;
            matrix.place(roster).map(|regions| (matrix, regions))
        });
        let matrix = matrix.transpose().map_err(|error| error.under("matrix"))?;
        let latency = network.latency.clone().unwrap_or(match matrix {
            Some(_) => Distribution::Plain(Span::ZERO),
            None => Distribution::Uniform(Span::from_millis(1), Span::from_millis(10)),
        });
        let class = |own: Option<&Distribution>, bandwidth: Option<Bandwidth>, ends| Class {
            latency: own.unwrap_or(&latency).clone(),
            bandwidth: bandwidth.or(network.bandwidth),
            follows_matrix: own.is_none(),
            ends,
        };
        let mut classes = vec![class(None, None, Default::default())];
        for (index, link) in network.links.iter().enumerate() {
            let end = |key: &str, selector: &Selector| {
                let mut hosts = roster
                    .select_fixed(selector)
                    .map_err(|error| error.under(key).under(index).under("link"))?;
                hosts.sort_unstable();
                Ok(hosts)
            };
            let to = link.to.clone().unwrap_or_else(Selector::all);
            let ends = [end("hosts", &link.hosts)?, end("to", &to)?];
            classes.push(class(link.latency.as_ref(), link.bandwidth, ends));
        }
        Ok(Self { classes, matrix })
    }

    pub fn route(&self, from: usize, to: usize) -> Route {
        let class = self.classes.iter().rposition(|Class { ends: [a, b], .. }| {
            let joins = |x, y| a.binary_search(&x).is_ok() && b.binary_search(&y).is_ok();
            joins(from, to) || joins(to, from)
        });
        let class = class.unwrap_or(0);
        let matrix = self.matrix.as_ref().filter(|_| self.classes[class].follows_matrix);
        let distance = matrix
            .map_or(Span::ZERO, |(matrix, regions)| matrix.one_way(regions[from], regions[to]));
        Route { class: class as u32, distance: distance.millis() as u32 }
    }

    #[inline]
    pub fn latency(&self, route: Route, draw: Seed) -> u64 {
        let drawn = self.classes[route.class as usize].latency.draw(draw).millis();
        (drawn + u64::from(route.distance)).max(1)
    }

    #[inline]
    pub fn bandwidth(&self, route: Route) -> Option<Bandwidth> {
        self.classes[route.class as usize].bandwidth
    }
}
