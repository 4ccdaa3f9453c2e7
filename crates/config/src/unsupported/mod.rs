//! Refusing, by name, the fields that are known but would have no effect.

mod table;

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use crate::path::Path;
use crate::problem::{Flaw, Problems};
use crate::tree::{Content, Node};

/// A known field that is refused by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Unsupported {
    /// The field, with `[]` for every item of a list: `managedNodeGroups[].ssh`.
    pub pattern: &'static str,
    /// Why it is refused.
    pub refusal: Refusal,
    /// What the user is told to do.
    pub reason: &'static str,
}

/// Why a known field is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Refusal {
    /// It is not planned.
    NotSupported,
    /// It is planned, and not in the schema yet.
    NotModelled,
}

/// Every field that this version refuses by name.
pub fn unsupported_fields() -> impl Iterator<Item = Unsupported> {
    let later = "this version of eksctl-rs would not act on it; remove it for now";
    let never = table::NOT_SUPPORTED.iter().map(|&(pattern, reason)| (pattern, Refusal::NotSupported, reason));
    let not_yet = table::NOT_MODELLED.iter().map(move |&pattern| (pattern, Refusal::NotModelled, later));
    never.chain(not_yet).map(|(pattern, refusal, reason)| Unsupported { pattern, refusal, reason })
}

/// Takes the fields out of the tree, and reports those that hold something.
pub(crate) fn refuse(tree: &mut Node, problems: &mut Problems, broken: &mut HashSet<Path>) {
    for field in unsupported_fields() {
        let steps: Vec<_> = field.pattern.split('.').collect();
        let Some((name, parents)) = steps.split_last() else { continue };
        for_each_match(tree, parents, &Path::ROOT, &mut |parent, path| {
            let Some(entry) = parent.entries_mut().and_then(|entries| entries.shift_remove(*name)) else { return };
            if !is_empty(&entry.value) {
                let yet = if field.refusal == Refusal::NotSupported { "" } else { " yet" };
                let flaw = Flaw::new(format!("`{name}` is not supported{yet}"), field.reason);
                problems.add(entry.key_span, &path.key(name), flaw);
                broken.insert(path.key(name));
            }
        });
    }
}

fn for_each_match(node: &mut Node, steps: &[&str], path: &Path, visit: &mut impl FnMut(&mut Node, &Path)) {
    let Some((step, rest)) = steps.split_first() else { return visit(node, path) };
    let key = step.trim_end_matches("[]");
    let Some(entry) = node.entries_mut().and_then(|entries| entries.get_mut(key)) else { return };
    let path = path.key(key);
    if key == *step {
        for_each_match(&mut entry.value, rest, &path, visit);
    } else if let Content::List(items) = &mut entry.value.content {
        for (index, item) in Arc::make_mut(items).iter_mut().filter(|item| !item.is_null()).enumerate() {
            for_each_match(item, rest, &path.index(index), visit);
        }
    }
}

/// A section of empty sections, such as `components: {certManager: {}}`, is not empty.
fn is_empty(node: &Node) -> bool {
    match &node.content {
        Content::List(items) => items.iter().all(Node::is_null),
        Content::Map(entries) => entries.is_empty(),
        _ => node.is_absent(),
    }
}
