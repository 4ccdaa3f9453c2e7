//! A plan as people and programs read it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::state::Identity;
use crate::{Address, Goal};

/// What an apply would do. It serializes as the JSON of `plan -o json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// The stack, its account and its region.
    pub stack: Identity,
    /// Whether this is an apply or a destroy.
    pub goal: Goal,
    /// The changes: in the order of the graph, then the deletions.
    pub changes: Vec<Change>,
    /// Addresses in state that take a new name, as `[from, to]`.
    pub renamed: Vec<(Address, Address)>,
    /// What a destroy leaves, and why.
    pub kept: Vec<Notice>,
    /// What this caller could not read. A plan with any is never empty.
    pub unchecked: Vec<Notice>,
    /// Remarks that stop nothing.
    pub notices: Vec<Notice>,
    /// What each further round of an upgrade will do once these changes are made.
    pub later_rounds: Vec<String>,
    /// How many resources stay as they are.
    pub unchanged: usize,
    /// The usual length of the longest chain of steps.
    pub estimated_seconds: u64,
}

/// A change to one resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Where it stands in the file.
    pub address: Address,
    /// The name of its kind.
    pub kind: String,
    /// What happens to it.
    pub action: Action,
    /// The id of the resource that exists now.
    pub id: Option<String>,
    /// The fields that differ; for a create, those that are set.
    pub fields: Vec<FieldChange>,
    /// Why, where the fields do not show it.
    pub reason: Option<String>,
    /// Some or all of it undoes a change that was made outside.
    pub drift: bool,
    /// In a replacement, the old resource goes before the new one is made.
    pub delete_first: bool,
    /// Why the user must name it before it is applied.
    pub needs_consent: Option<String>,
}

/// What happens to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// It is made, or its making is finished.
    Create,
    /// It is changed in place.
    Update,
    /// A new one is made and the old one deleted.
    Replace,
    /// It is deleted.
    Delete,
}

/// A change to one field, or to one key of a map, named like `tags.team`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldChange {
    /// The field.
    pub name: String,
    /// The live value, null if there is none.
    pub before: Value,
    /// The wanted value.
    pub after: After,
    /// The live value is not the one that was last applied.
    pub drift: bool,
    /// This field cannot change in place.
    pub forces_replacement: bool,
}

/// A wanted value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum After {
    /// It is known. Null removes it.
    Value(Value),
    /// It will be known once these resources have been applied.
    UnknownUntil(Vec<Address>),
}

/// A remark about one address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// What it is about.
    pub address: Address,
    /// The remark.
    pub message: String,
}

impl Preview {
    /// Whether everything was checked and nothing is to be done.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.unchecked.is_empty() && self.later_rounds.is_empty()
    }

    /// The changes that need consent and lie within none of `allowed`.
    pub fn lacking_consent(&self, allowed: &[Address]) -> Vec<Notice> {
        let unnamed = self.changes.iter().filter(|change| !allowed.iter().any(|a| change.address.is_within(a)));
        unnamed.filter_map(|c| Some(Notice { address: c.address.clone(), message: c.needs_consent.clone()? })).collect()
    }
}

impl Change {
    pub(crate) fn new(address: &Address, kind: &str, action: Action, id: Option<&String>) -> Self {
        Self {
            address: address.clone(),
            kind: kind.to_owned(),
            action,
            id: id.cloned(),
            fields: Vec::new(),
            reason: None,
            drift: false,
            delete_first: false,
            needs_consent: None,
        }
    }
}
