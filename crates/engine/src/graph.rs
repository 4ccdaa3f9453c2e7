//! The wanted resources and the references between them.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use indexmap::IndexMap;
use petgraph::algo::{tarjan_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::{Expr, Reference};
use crate::{Address, Draft, Error, Input, Kind, Notice, Output};

/// The output that every resource has.
pub(crate) const ID: &str = "id";

/// The wanted resources, in the order in which plans show them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    pub(crate) nodes: IndexMap<Address, Node>,
    pub(crate) outputs: BTreeMap<String, Expr>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) later_rounds: Vec<String>,
    /// The first misuse, reported when the graph is planned, so that building needs no error handling.
    #[serde(skip)]
    flaw: Option<String>,
}

/// One wanted resource.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub(crate) kind: String,
    pub(crate) fields: BTreeMap<String, Expr>,
    pub(crate) after: BTreeSet<Address>,
    pub(crate) adopts: bool,
}

/// A resource in the graph, from which references are made.
pub struct Handle<K> {
    address: Address,
    kind: PhantomData<fn() -> K>,
}

impl Graph {
    /// Adds a resource. It comes after every resource that its spec refers to.
    pub fn add<D: Draft>(&mut self, address: impl Into<Address>, spec: D) -> Handle<D::Kind> {
        let address = address.into();
        let fields = match serde_json::to_value(spec) {
            Ok(Value::Object(fields)) => fields.into_iter().map(|(name, v)| (name, Expr::from_json(v))).collect(),
            _ => {
                self.flaw.get_or_insert(format!("the spec of {address} is not a struct of JSON values"));
                BTreeMap::new()
            }
        };
        let node = Node { kind: D::Kind::NAME.to_owned(), fields, after: BTreeSet::new(), adopts: false };
        if self.nodes.insert(address.clone(), node).is_some() {
            self.flaw.get_or_insert(format!("two resources have the address {address}"));
        }
        Handle::at(address)
    }

    /// Orders `resource` after `others`, for what no id shows.
    pub fn after<A: AsRef<Address>>(&mut self, resource: impl AsRef<Address>, others: impl IntoIterator<Item = A>) {
        if let Some(node) = self.node_mut(resource.as_ref()) {
            node.after.extend(others.into_iter().map(|other| other.as_ref().clone()));
        }
    }

    /// Says that `resource` may already exist without our tags and is ours all the same, because creating another
    /// resource of ours made it.
    pub fn adopt(&mut self, resource: impl AsRef<Address>) {
        if let Some(node) = self.node_mut(resource.as_ref()) {
            node.adopts = true;
        }
    }

    /// Publishes a value of the stack.
    pub fn output(&mut self, name: impl Into<String>, value: Input) {
        self.outputs.insert(name.into(), value.0);
    }

    /// Whether a value has been published under `name`.
    pub fn has_output(&self, name: &str) -> bool {
        self.outputs.contains_key(name)
    }

    /// Adds a remark to the plan.
    pub fn notice(&mut self, address: impl Into<Address>, message: impl Into<String>) {
        self.notices.push(Notice { address: address.into(), message: message.into() });
    }

    /// Says that this graph is a stage on the way, and what one more plan and apply will do after it.
    pub fn later_round(&mut self, description: impl Into<String>) {
        self.later_rounds.push(description.into());
    }

    /// Every resource.
    pub fn nodes(&self) -> impl Iterator<Item = (&Address, &Node)> {
        self.nodes.iter()
    }

    /// The resource at `address`.
    pub fn node(&self, address: &Address) -> Option<&Node> {
        self.nodes.get(address)
    }

    /// The outputs that can be worked out.
    pub(crate) fn evaluate(&self, output: impl Fn(&Reference) -> Option<String>) -> BTreeMap<String, Value> {
        self.outputs.iter().filter_map(|(name, expr)| Some((name.clone(), expr.resolve(&output)?))).collect()
    }

    fn node_mut(&mut self, address: &Address) -> Option<&mut Node> {
        let node = self.nodes.get_mut(address);
        if node.is_none() {
            self.flaw.get_or_insert(format!("no resource has the address {address}"));
        }
        node
    }

    /// The positions of the nodes, each after all that it depends on.
    pub(crate) fn order(&self) -> Result<Vec<usize>, Error> {
        if let Some(flaw) = &self.flaw {
            return Err(Error::Graph(flaw.clone()));
        }
        let mut edges = DiGraph::<&Address, ()>::new();
        self.nodes.keys().for_each(|address| _ = edges.add_node(address));
        for (position, (address, node)) in self.nodes.iter().enumerate() {
            for dependency in node.dependencies() {
                let missing = || Error::Graph(format!("{address} refers to {dependency}, which does not exist"));
                let from = self.nodes.get_index_of(dependency).ok_or_else(missing)?;
                edges.add_edge(NodeIndex::new(from), NodeIndex::new(position), ());
            }
        }
        let order = toposort(&edges, None).map_err(|cycle| {
            let ring = tarjan_scc(&edges).into_iter().find(|ring| ring.contains(&cycle.node_id())).unwrap_or_default();
            let names: Vec<&str> = ring.iter().map(|index| edges[*index].as_str()).collect();
            Error::Graph(format!("these depend on each other in a circle: {}", names.join(", ")))
        })?;
        Ok(order.into_iter().map(NodeIndex::index).collect())
    }
}

impl Node {
    /// The name of its kind.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Everything that it refers to or comes after.
    pub fn dependencies(&self) -> BTreeSet<&Address> {
        let referred = self.fields.values().flat_map(Expr::references).map(|reference| &reference.address);
        referred.chain(&self.after).collect()
    }

    /// Its spec, with `${{ address.output }}` standing for each reference.
    pub fn sketch(&self) -> crate::Fields {
        let sketch = |expr: &Expr| expr.resolve(&|r| Some(format!("${{{{ {}.{} }}}}", r.address, r.output)));
        self.fields.iter().map(|(name, expr)| (name.clone(), sketch(expr).unwrap_or_default())).collect()
    }
}

impl<K> Handle<K> {
    /// A handle on a resource that is added elsewhere, earlier or later.
    pub fn at(address: impl Into<Address>) -> Self {
        Self { address: address.into(), kind: PhantomData }
    }

    /// Its address.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// A reference to its id.
    pub fn id(&self) -> Input {
        self.get(Output::new(ID))
    }

    /// A reference to one of its outputs.
    pub fn get(&self, output: Output<K>) -> Input {
        Input(Expr::Output(Reference { address: self.address.clone(), output: output.name.to_owned() }))
    }
}

impl<K> Clone for Handle<K> {
    fn clone(&self) -> Self {
        Self::at(&self.address)
    }
}

impl<K> AsRef<Address> for Handle<K> {
    fn as_ref(&self) -> &Address {
        &self.address
    }
}

impl AsRef<Address> for Address {
    fn as_ref(&self) -> &Address {
        self
    }
}
