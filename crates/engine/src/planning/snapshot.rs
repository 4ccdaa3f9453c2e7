use std::collections::{BTreeMap, HashMap};

use crate::kind::Mode;
use crate::registry::typed;
use crate::state::{Identity, Record};
use crate::{Address, Fields, Kind, Live, Notice, Output, Rules, State};

/// State as it stands after reading every resource in it.
///
/// A [`Blueprint`](crate::Blueprint) takes its pins from here: a zone, a version or a name that was chosen once is read
/// back from the resource that has it. So pins need no table of their own, and survive the loss of state.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(crate) state: State,
    /// By token, for every record in `state`.
    pub(crate) live: HashMap<String, Live<Fields>>,
    /// The token of the resource that holds each address.
    pub(crate) current: BTreeMap<Address, String>,
    /// Resources that no longer exist, by token. They still order the deletion of their neighbours.
    pub(crate) gone: BTreeMap<String, Record>,
    /// The tokens of those among them that held their address.
    pub(crate) vacated: BTreeMap<Address, String>,
    /// Those of `gone` that were not read and will only vanish with their container, by its token.
    pub(crate) contents: HashMap<String, Vec<String>>,
    /// Intents that made nothing, with their tokens.
    pub(crate) abandoned: HashMap<Address, (String, Record)>,
    pub(crate) unchecked: Vec<Notice>,
}

impl Snapshot {
    /// The snapshot of a stack that has no resources.
    pub fn empty(stack: Identity) -> Self {
        Self::of(State::new(stack))
    }

    /// `state` must hold no resources: they come in through `insert`.
    pub(crate) fn of(state: State) -> Self {
        let (live, current, gone, vacated, contents, abandoned, unchecked) = Default::default();
        Self { state, live, current, gone, vacated, contents, abandoned, unchecked }
    }

    /// The stack.
    pub fn stack(&self) -> &Identity {
        &self.state.stack
    }

    /// The spec that was last applied at `address`, even if the resource has since vanished.
    pub fn applied<K: Kind>(&self, address: &Address) -> Option<K> {
        typed(&self.last(address).filter(|record| record.kind == K::NAME)?.spec).ok()
    }

    /// The live spec at `address`, with the fields that cannot be read as they were applied.
    pub fn live<K: Kind>(&self, address: &Address) -> Option<K> {
        let (_, record, live) = self.at(address)?;
        typed(&live.spec).ok().filter(|_| record.kind == K::NAME)
    }

    /// What to keep of an earlier choice: the live spec or, if the resource has vanished, the last applied one.
    pub fn pinned<K: Kind>(&self, address: &Address) -> Option<K> {
        self.live(address).or_else(|| self.applied(address))
    }

    /// Every resource of one kind, as [`Snapshot::pinned`] gives it.
    pub fn all<K: Kind>(&self) -> BTreeMap<Address, K> {
        let addresses = self.current.keys().chain(self.vacated.keys());
        addresses.filter_map(|address| Some((address.clone(), self.pinned(address)?))).collect()
    }

    /// The id of the resource at `address`.
    pub fn id(&self, address: &Address) -> Option<&str> {
        self.at(address)?.1.id.as_deref()
    }

    /// An output of the resource at `address`.
    pub fn output<K>(&self, address: &Address, output: Output<K>) -> Option<String> {
        self.at(address)?.1.output(output.name)
    }

    pub(crate) fn at(&self, address: &Address) -> Option<(&String, &Record, &Live<Fields>)> {
        let token = self.current.get(address)?;
        Some((token, self.state.resources.get(token)?, self.live.get(token)?))
    }

    pub(crate) fn last(&self, address: &Address) -> Option<&Record> {
        self.at(address).map(|(_, record, _)| record).or_else(|| self.gone.get(self.vacated.get(address)?))
    }

    /// Adds a resource that exists. Unless it is retired, it takes its address from any other.
    pub(crate) fn insert(&mut self, token: String, mut record: Record, mut live: Live<Fields>, rules: &Rules) {
        for (name, rule) in &rules.fields {
            if let (Mode::CreateOnly | Mode::Setting, Some(applied)) = (rule.mode, record.spec.get(*name)) {
                live.spec.insert((*name).to_owned(), applied.clone());
            }
        }
        record.observe(&live);
        record.retired |= rules.remnant;
        if !record.retired
            && let Some(other) = self.current.insert(record.address.clone(), token.clone()).filter(|t| *t != token)
        {
            self.state.resources.entry(other).and_modify(|other| other.retired = true);
        }
        self.state.resources.insert(token.clone(), record);
        self.live.insert(token, live);
    }

    pub(crate) fn remove(&mut self, token: &str) -> Option<(Record, Live<Fields>)> {
        let record = self.state.resources.remove(token)?;
        if !record.retired {
            self.current.remove(&record.address);
        }
        Some((record, self.live.remove(token)?))
    }

    pub(crate) fn insert_gone(&mut self, token: String, record: Record) {
        if !record.retired {
            self.vacated.insert(record.address.clone(), token.clone());
        }
        self.gone.insert(token, record);
    }

    /// What to store: until a container has gone, its contents still exist.
    pub(crate) fn to_store(&self) -> State {
        let mut state = self.state.clone();
        let standing = self.contents.iter().filter(|(container, _)| self.state.resources.contains_key(*container));
        let tokens = standing.flat_map(|(_, tokens)| tokens);
        state.resources.extend(tokens.filter_map(|token| Some((token.clone(), self.gone.get(token)?.clone()))));
        state
    }

    /// The token of each record, by kind and id.
    pub(crate) fn holders(&self) -> HashMap<(String, String), String> {
        let records = self.state.resources.iter();
        records.filter_map(|(token, r)| Some(((r.kind.clone(), r.id.clone()?), token.clone()))).collect()
    }
}

impl Record {
    pub(crate) fn observe(&mut self, live: &Live<Fields>) {
        self.id = Some(live.id.clone());
        self.outputs.extend(live.outputs.clone());
        self.incarnation = live.incarnation.clone().or(self.incarnation.take());
    }
}
