use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::FORMAT_VERSION;
use crate::owner::new_token;
use crate::{Address, Error, Fields, Target};

/// Everything that is known about one stack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct State {
    pub(crate) format_version: u32,
    /// Grows with every write. It is 0 before the first.
    pub serial: u64,
    /// Whose state it is.
    pub stack: Identity,
    /// Set when the state now lives at another location.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// The names of the files of the last apply.
    pub files: Vec<String>,
    /// The stack's outputs as of the last apply.
    pub outputs: BTreeMap<String, Value>,
    /// The resources, by the token of their creation. During a replacement two share an address.
    pub resources: BTreeMap<String, Record>,
}

/// A stack, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    /// Random, chosen at the first apply.
    pub id: String,
    /// The cluster's name.
    pub name: String,
    /// The region.
    pub region: String,
    /// The account.
    pub account: String,
}

/// One resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Record {
    /// Where it stands in the file.
    pub address: Address,
    /// The name of its kind.
    pub kind: String,
    /// Its id. Unset from the intent to create it until the service has answered.
    pub id: Option<String>,
    /// What was last begun or finished.
    pub phase: Phase,
    /// When that was.
    pub since: Timestamp,
    /// A successor has its address, and it waits to be deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    /// It was there before we wanted it, so it is never changed or deleted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
    /// Its create call was sent again after one whose fate was unknown, so a twin may yet show up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeated: bool,
    /// Fields that only an edit changes, and that an unfinished update may or may not have set.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub editing: BTreeSet<String>,
    /// Tells it from a later resource of the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incarnation: Option<String>,
    /// The spec as last applied.
    pub spec: Fields,
    /// Its outputs as last read.
    pub outputs: BTreeMap<String, String>,
    /// What must outlive it.
    pub depends_on: Vec<Dependency>,
}

/// What was last begun or finished on a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    /// It has never been seen ready.
    Creating,
    /// An update was begun.
    Updating,
    /// Nothing is under way.
    Ready,
    /// Its deletion was begun.
    Deleting,
}

/// The very resource that another one was applied against.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// Its address.
    pub address: Address,
    /// Its key in [`State::resources`].
    pub token: String,
}

/// One change to state, as the journal holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Edit {
    Put(String, Box<Record>),
    Retire(String),
    Remove(String),
    Files(Vec<String>),
    Outputs(BTreeMap<String, Value>),
}

impl Identity {
    /// A new stack.
    pub fn new(name: impl Into<String>, region: impl Into<String>, account: impl Into<String>) -> Self {
        Self { id: new_token(), name: name.into(), region: region.into(), account: account.into() }
    }

    pub(crate) fn same_place(&self, other: &Self) -> bool {
        (&self.name, &self.region, &self.account) == (&other.name, &other.region, &other.account)
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in account {}, region {}", self.name, self.account, self.region)
    }
}

impl Record {
    pub(crate) fn new(address: Address, kind: &str, spec: Fields) -> Self {
        Self {
            address,
            kind: kind.to_owned(),
            id: None,
            phase: Phase::Creating,
            since: Timestamp::now(),
            retired: false,
            borrowed: false,
            repeated: false,
            editing: BTreeSet::new(),
            incarnation: None,
            spec,
            outputs: BTreeMap::new(),
            depends_on: Vec::new(),
        }
    }

    pub(crate) fn enter(&mut self, phase: Phase) {
        (self.phase, self.since) = (phase, Timestamp::now());
    }

    /// How long it has been in its phase. Another machine's clock may have written the time, so it can be ahead.
    pub(crate) fn age(&self) -> std::time::Duration {
        Timestamp::now().duration_since(self.since).try_into().unwrap_or_default()
    }

    /// The spec to tell an edit by. Any value of a field that was being edited counts as one, the earlier value too.
    pub(crate) fn baseline(&self) -> Cow<'_, Fields> {
        let mut spec = Cow::Borrowed(&self.spec);
        self.editing.iter().for_each(|field| _ = spec.to_mut().remove(field));
        spec
    }

    pub(crate) fn target(&self) -> Option<Target<Fields>> {
        Some(Target { id: self.id.clone()?, spec: self.spec.clone(), deleting: self.phase == Phase::Deleting })
    }

    pub(crate) fn output(&self, name: &str) -> Option<String> {
        if name == crate::graph::ID { self.id.clone() } else { self.outputs.get(name).cloned() }
    }
}

impl State {
    /// The state of a stack that has no resources.
    pub fn new(stack: Identity) -> Self {
        let (files, outputs, resources) = Default::default();
        Self { format_version: FORMAT_VERSION, serial: 0, stack, moved_to: None, files, outputs, resources }
    }

    /// The records at or below `prefix`, by address.
    pub fn within(&self, prefix: Option<&Address>) -> Vec<&Record> {
        let covered = |record: &&Record| prefix.is_none_or(|prefix| record.address.is_within(prefix));
        let mut records: Vec<_> = self.resources.values().filter(covered).collect();
        records.sort_by_key(|record| (&record.address, record.retired));
        records
    }

    /// Moves everything at or below `from` to `to`, and returns the new addresses.
    pub fn rename(&mut self, from: &Address, to: &Address) -> Result<Vec<Address>, Error> {
        let (moving, staying): (Vec<_>, Vec<_>) =
            self.resources.values().map(|record| &record.address).partition(|address| address.is_within(from));
        let staying: HashSet<_> = staying.into_iter().collect();
        let moved: Vec<_> = moving.into_iter().filter_map(|address| address.moved(from, to)).collect();
        if let Some(occupied) = moved.iter().find(|address| staying.contains(address)) {
            return Err(Error::Occupied { from: from.clone(), to: to.clone(), occupied: occupied.clone() });
        }
        if moved.is_empty() {
            return Err(Error::NoSuchAddress(from.clone()));
        }
        for record in self.resources.values_mut() {
            for address in record.depends_on.iter_mut().map(|d| &mut d.address).chain([&mut record.address]) {
                if let Some(new) = address.moved(from, to) {
                    *address = new;
                }
            }
            record.depends_on.sort();
        }
        Ok(moved)
    }

    /// Forgets everything at or below `prefix`, and returns it. The resources themselves stay as they are.
    pub fn forget(&mut self, prefix: &Address) -> Result<Vec<Record>, Error> {
        let gone: BTreeMap<_, _> = self.resources.extract_if(.., |_, r| r.address.is_within(prefix)).collect();
        if gone.is_empty() {
            return Err(Error::NoSuchAddress(prefix.clone()));
        }
        Ok(gone.into_values().collect())
    }

    /// Goes back to `earlier`, but forgets no resource that was made since: it would be in nobody's state.
    pub fn restore(&mut self, earlier: State) {
        let mut newer = std::mem::replace(&mut self.resources, earlier.resources);
        let current = self.resources.iter().filter(|(_, record)| !record.retired);
        let mut holders: HashMap<_, _> = current.map(|(token, r)| (r.address.clone(), token.clone())).collect();
        let mut staying: Vec<_> = newer.extract_if(.., |t, r| r.retired || !self.resources.contains_key(t)).collect();
        let mut stayed = Vec::new();
        while let Some((token, record)) = staying.pop() {
            // One that cannot go back, since its address has been taken, stays where it is now.
            if let Some(displaced) = (!record.retired).then(|| holders.remove(&record.address)).flatten() {
                self.resources.remove(&displaced);
                staying.extend(newer.remove_entry(&displaced));
            }
            stayed.push((token, record));
        }
        self.resources.extend(stayed);
        (self.stack, self.files, self.outputs) = (earlier.stack, earlier.files, earlier.outputs);
    }

    pub(crate) fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Put(token, record) => _ = self.resources.insert(token, *record),
            Edit::Retire(token) => _ = self.resources.entry(token).and_modify(|record| record.retired = true),
            Edit::Remove(token) => _ = self.resources.remove(&token),
            Edit::Files(files) => self.files = files,
            Edit::Outputs(outputs) => self.outputs = outputs,
        }
    }
}
