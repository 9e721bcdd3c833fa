//! Networks from GraphML files, such as those of the Internet Topology Zoo.

use std::{collections::BTreeMap, ops::RangeInclusive, path::Path};

use roxmltree::{Document, Node, ParsingOptions};
use shakedown_faults::{InputError, table};

use crate::parameter::within;

pub(super) const MOST_NODES: usize = 2000;
pub(super) const MOST_LINKS: usize = 10_000;
pub(super) const FAILURE: RangeInclusive<f64> = 0.0..=0.99;
const CAPACITY: RangeInclusive<f64> = 0.0..=1e9;

/// What a file says of a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatedNode {
    /// Its attribute `cpu`.
    pub cpu: Option<f64>,
    /// Its attribute `memory`.
    pub memory: Option<f64>,
    /// Its attribute `failure`: the share of the time that it is down.
    pub failure: Option<f64>,
}

/// What a file says of the edges between two nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatedLink {
    /// The sum of their attributes `bandwidth`.
    pub bandwidth: Option<f64>,
    /// The greatest of their attributes `failure`.
    pub failure: Option<f64>,
}

/// An undirected network without self-loops, in which parallel edges are one link.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Topology {
    /// In the order of the file.
    pub nodes: Vec<StatedNode>,
    /// By the numbers of their ends, the lower first.
    pub links: BTreeMap<[usize; 2], StatedLink>,
}

impl Topology {
    /// Reads a GraphML file in its declared encoding.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::parse(&table::read_xml(path)?).map_err(|mut error| {
            if error.message.contains(char::REPLACEMENT_CHARACTER) {
                error.message +=
                    "; the file's encoding is undeclared or unsupported, so save it as UTF-8";
            }
            error.at(path.display())
        })
    }

    /// Reads the text of a GraphML file.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        // A small file can expand its entities to any size.
        if text.contains("<!DOCTYPE") && text.contains("<!ENTITY") {
            return Err(InputError::new("XML entity declarations are not read; write their text"));
        }
        let options =
            ParsingOptions { allow_dtd: true, nodes_limit: 5_000_000, ..Default::default() };
        let document = Document::parse_with_options(text.trim_start(), options)
            .map_err(|error| InputError::new(format!("cannot be read as XML: {error}")))?;
        let root = document.root_element();
        if !root.has_tag_name("graphml") {
            let found = root.tag_name().name();
            return Err(mistake(root, format!("expected <graphml>, and found <{found}>")));
        }
        if let Some(second) = elements(root, "graph").nth(1) {
            return Err(mistake(
                second,
                "a second or nested <graph>; the network must be one graph",
            ));
        }
        if let Some(hyperedge) = elements(root, "hyperedge").next() {
            return Err(mistake(
                hyperedge,
                "a <hyperedge>; write it as a node with an edge to each end",
            ));
        }
        let mut topology = Self::default();
        let numbers = topology.read_nodes(root)?;
        topology.read_links(root, &numbers)?;
        Ok(topology)
    }

    /// Gives each node's number by its id.
    fn read_nodes<'a>(
        &mut self,
        root: Node<'a, '_>,
    ) -> Result<BTreeMap<&'a str, usize>, InputError> {
        within("nodes", elements(root, "node").count(), 1..=MOST_NODES)?;
        let [cpu, memory, failure] =
            ["cpu", "memory", "failure"].map(|name| Key::find(root, "node", name));
        let mut numbers = BTreeMap::new();
        for node in elements(root, "node") {
            let id = required(node, "id")?;
            if numbers.insert(id, self.nodes.len()).is_some() {
                return Err(mistake(node, format!("two nodes have the id `{id}`")));
            }
            self.nodes.push(StatedNode {
                cpu: cpu.of(node, CAPACITY)?,
                memory: memory.of(node, CAPACITY)?,
                failure: failure.of(node, FAILURE)?,
            });
        }
        Ok(numbers)
    }

    fn read_links(
        &mut self,
        root: Node<'_, '_>,
        numbers: &BTreeMap<&str, usize>,
    ) -> Result<(), InputError> {
        let [bandwidth, failure] =
            ["bandwidth", "failure"].map(|name| Key::find(root, "edge", name));
        for edge in elements(root, "edge") {
            let end = |name| {
                let id = required(edge, name)?;
                let unknown = || mistake(edge, format!("the edge's {name} `{id}` is no node's id"));
                numbers.get(id).copied().ok_or_else(unknown)
            };
            let (source, target) = (end("source")?, end("target")?);
            if source != target {
                let link = self.links.entry([source.min(target), source.max(target)]).or_default();
                let bandwidths = link.bandwidth.into_iter().chain(bandwidth.of(edge, CAPACITY)?);
                link.bandwidth = bandwidths.reduce(|sum, more| sum + more);
                link.failure =
                    link.failure.into_iter().chain(failure.of(edge, FAILURE)?).reduce(f64::max);
            }
        }
        within("links", self.links.len(), 0..=MOST_LINKS)
    }
}

/// The declarations of an attribute. Their ids differ between files, and there may be one for each
/// type of number.
struct Key<'a, 'text> {
    name: &'static str,
    declarations: Vec<Node<'a, 'text>>,
}

impl<'a, 'text> Key<'a, 'text> {
    fn find(root: Node<'a, 'text>, owner: &str, name: &'static str) -> Self {
        let declarations = elements(root, "key").filter(|key| {
            key.attribute("attr.name").is_some_and(|found| found.trim().eq_ignore_ascii_case(name))
                && key.attribute("for").is_none_or(|found| found == owner || found == "all")
        });
        Self { name, declarations: declarations.collect() }
    }

    fn of(
        &self,
        element: Node<'a, 'text>,
        range: RangeInclusive<f64>,
    ) -> Result<Option<f64>, InputError> {
        let keys = || self.declarations.iter();
        // The data of a `<port>` within a node is not the node's.
        let own = element
            .children()
            .filter(|child| child.has_tag_name("data"))
            .filter(|data| keys().any(|key| key.attribute("id") == data.attribute("key")));
        let mut stated = own.chain(keys().flat_map(|key| elements(*key, "default")));
        let value = stated.find_map(|data| {
            let text = data.children().filter(Node::is_text).filter_map(|part| part.text());
            let text: String = text.collect();
            let value = (!text.trim().is_empty()).then(|| table::number(text.trim()))?;
            let value = value.map_err(|error| error.under(self.name));
            let value =
                value.and_then(|value| within(self.name, value, range.clone()).map(|()| value));
            Some(value.map_err(|error| mistake(data, error)))
        });
        value.transpose()
    }
}

fn elements<'a, 'text>(
    parent: Node<'a, 'text>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'text>> {
    parent.descendants().filter(move |node| node.has_tag_name(name))
}

fn required<'a>(element: Node<'a, '_>, attribute: &str) -> Result<&'a str, InputError> {
    let missing =
        || mistake(element, format!("<{}> has no `{attribute}`", element.tag_name().name()));
    element.attribute(attribute).ok_or_else(missing)
}

fn mistake(element: Node<'_, '_>, why: impl std::fmt::Display) -> InputError {
    let line = element.document().text_pos_at(element.range().start).row;
    InputError::new(why).at(format!("line {line}"))
}
