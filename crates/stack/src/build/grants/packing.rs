//! From permissions to as few statements and documents as IAM's limit on size allows.

use std::collections::{HashMap, HashSet};

use eksctl_engine::Input;
use serde_json::{Value, json};

use crate::kinds::iam::ManagedPolicy;
use crate::policy;

/// Some actions on one resource.
pub struct Permission {
    /// A statement with no `Resource` yet.
    head: Value,
    resource: Value,
}

impl Permission {
    /// `actions` are named without their service, and separated by white space.
    pub fn new(service: &str, actions: &str, resource: impl Into<Input>) -> Self {
        let actions: Vec<_> = actions.split_whitespace().map(|action| format!("{service}:{action}")).collect();
        Self { head: policy::allow(actions, json!([])), resource: json!(resource.into()) }
    }

    pub fn when(mut self, operator: &str, key: &str, value: impl Into<Input>) -> Self {
        self.head["Condition"] = json!({operator: {key: value.into()}});
        self
    }
}

/// Permissions keep their order, so one that is added at the end moves no other to another document.
pub fn documents(permissions: impl Iterator<Item = Permission>) -> Vec<Value> {
    // With the comma that follows.
    let size = |part: &Value| policy::size(&Input::json(part.clone()).sample()) + 1;
    let capacity = ManagedPolicy::MAX_SIZE - size(&policy::document([]));
    let (mut documents, mut statements, mut used) = (Vec::new(), Vec::<Value>::new(), 0);
    let (mut seen, mut positions) = (HashSet::new(), HashMap::new());
    for Permission { head, resource } in permissions {
        let key = head.to_string();
        if !seen.insert((key.clone(), resource.to_string())) {
            continue;
        }
        if used + size(&resource) + if positions.contains_key(&key) { 0 } else { size(&head) } > capacity {
            documents.push(policy::document(statements.drain(..)));
            (used, positions) = (0, HashMap::new());
        }
        let position = *positions.entry(key).or_insert_with(|| {
            used += size(&head);
            statements.push(head);
            statements.len() - 1
        });
        used += size(&resource);
        if let Some(resources) = statements[position]["Resource"].as_array_mut() {
            resources.push(resource);
        }
    }
    documents.extend((!statements.is_empty()).then(|| policy::document(statements)));
    documents
}
