//! The shortest routes between nodes.

use std::{
    collections::{BTreeMap, hash_map::Entry},
    iter, mem,
    sync::Arc,
};

use petgraph::{
    graph::{NodeIndex, UnGraph},
    visit::{Bfs, Walker},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Substrate;

/// A path through the network that visits no node twice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    /// Its nodes in order, with both ends.
    pub nodes: Vec<usize>,
    /// The links between them.
    pub links: Vec<usize>,
}

/// Finds the few shortest routes between two nodes when they are first asked for. Components that
/// are never up are avoided.
pub struct Routes {
    /// An edge's weight is its link's number.
    graph: UnGraph<(), usize>,
    per_pair: usize,
    known: BTreeMap<[usize; 2], Arc<[Arc<Route>]>>,
}

impl Routes {
    /// Keeps up to `per_pair` routes for each pair of nodes.
    pub fn new(substrate: &Substrate, per_pair: usize) -> Self {
        let mut graph = UnGraph::default();
        let nodes: Vec<NodeIndex> = substrate.nodes.iter().map(|_| graph.add_node(())).collect();
        for (number, link) in substrate.links.iter().enumerate() {
            let has_ends = link.ends.iter().all(|&end| substrate.nodes[end].availability > 0.0);
            if has_ends && link.availability > 0.0 {
                graph.add_edge(nodes[link.ends[0]], nodes[link.ends[1]], number);
            }
        }
        Self { graph, per_pair, known: BTreeMap::new() }
    }

    /// The routes with the fewest hops, shortest first. A node reaches itself with no link.
    pub fn between(&mut self, from: usize, to: usize) -> Arc<[Arc<Route>]> {
        if let Some(routes) = self.known.get(&[from, to]) {
            return routes.clone();
        }
        let mut paths = self.shortest_paths(from.min(to), from.max(to));
        if from > to {
            paths.iter_mut().for_each(|path| path.reverse());
        }
        let routes: Arc<[_]> = paths.iter().map(|path| Arc::new(self.route(path))).collect();
        self.known.insert([from, to], routes.clone());
        routes
    }

    /// The nodes that `node` can reach, nearest first, starting with itself.
    pub(super) fn around(&self, node: usize) -> impl Iterator<Item = usize> {
        Bfs::new(&self.graph, NodeIndex::new(node)).iter(&self.graph).map(NodeIndex::index)
    }

    fn route(&self, path: &[NodeIndex]) -> Route {
        let edges = path.windows(2).filter_map(|hop| self.graph.find_edge(hop[0], hop[1]));
        let links = edges.map(|edge| self.graph[edge]).collect();
        Route { nodes: path.iter().map(|node| node.index()).collect(), links }
    }

    /// Yen's algorithm: each further path leaves an earlier one at some node, by an untried edge.
    fn shortest_paths(&self, from: usize, to: usize) -> Vec<Vec<NodeIndex>> {
        let to = NodeIndex::new(to);
        let mut found = Vec::new();
        let mut waiting = Vec::from_iter(self.detour(&[NodeIndex::new(from)], to, &found));
        while let Some(path) = waiting.pop() {
            found.push(path.clone());
            if found.len() >= self.per_pair {
                break;
            }
            waiting.extend((1..path.len()).filter_map(|end| self.detour(&path[..end], to, &found)));
            waiting.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
            waiting.dedup();
        }
        found
    }

    /// The shortest path that starts with `root`, and then goes on as none of `found` does.
    fn detour(
        &self,
        root: &[NodeIndex],
        to: NodeIndex,
        found: &[Vec<NodeIndex>],
    ) -> Option<Vec<NodeIndex>> {
        let (&fork, behind) = root.split_last()?;
        let alike = found.iter().filter(|path| path.starts_with(root));
        let tried: Vec<NodeIndex> = alike.map(|path| path[root.len()]).collect();
        let is_open = |from, to| {
            let was_tried = from == fork && tried.contains(&to);
            !was_tried && !behind.contains(&from) && !behind.contains(&to)
        };
        Some([behind, &self.shortest_path(fork, to, is_open)?].concat())
    }

    /// Searches from both ends, and always on from the one with less to look at. A search from one
    /// end would cover most of a well-linked network, and all of it if there is no path.
    fn shortest_path(
        &self,
        from: NodeIndex,
        to: NodeIndex,
        is_open: impl Fn(NodeIndex, NodeIndex) -> bool,
    ) -> Option<Vec<NodeIndex>> {
        let (mut forth, mut back) = (Search::at(from), Search::at(to));
        let mut meeting = (from == to).then_some(from);
        while meeting.is_none() && !forth.rim.is_empty() && !back.rim.is_empty() {
            meeting = match forth.rim.len() <= back.rim.len() {
                true => forth.widen(&self.graph, &back, &is_open),
                false => back.widen(&self.graph, &forth, |node, next| is_open(next, node)),
            };
        }
        let mut path = Vec::from_iter(forth.way_home(meeting?));
        path.reverse();
        path.extend(back.way_home(meeting?).skip(1));
        Some(path)
    }
}

/// A breadth-first search from one node.
struct Search {
    came_from: FxHashMap<NodeIndex, Option<NodeIndex>>,
    /// The furthest nodes that it has reached.
    rim: Vec<NodeIndex>,
}

impl Search {
    fn at(home: NodeIndex) -> Self {
        Self { came_from: FxHashMap::from_iter([(home, None)]), rim: vec![home] }
    }

    /// Goes one hop further, unless it first meets `other`, and then says where.
    fn widen(
        &mut self,
        graph: &UnGraph<(), usize>,
        other: &Self,
        is_open: impl Fn(NodeIndex, NodeIndex) -> bool,
    ) -> Option<NodeIndex> {
        for node in mem::take(&mut self.rim) {
            for next in graph.neighbors(node).filter(|&next| is_open(node, next)) {
                let Entry::Vacant(unseen) = self.came_from.entry(next) else { continue };
                unseen.insert(Some(node));
                if other.came_from.contains_key(&next) {
                    return Some(next);
                }
                self.rim.push(next);
            }
        }
        None
    }

    fn way_home(&self, from: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        iter::successors(Some(from), |node| self.came_from[node])
    }
}
