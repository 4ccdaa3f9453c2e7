//! Differences that a service wants as things to add and things to remove.

use eksctl_engine::Tags;

/// The way from one map to another.
pub(crate) struct MapChanges {
    pub set: Tags,
    pub remove: Vec<String>,
}

impl MapChanges {
    pub fn between(live: &Tags, want: &Tags) -> Self {
        let differing = want.iter().filter(|(key, value)| live.get(*key) != Some(value));
        let set = differing.map(|(key, value)| (key.clone(), value.clone())).collect();
        Self { set, remove: live.keys().filter(|key| !want.contains_key(*key)).cloned().collect() }
    }
}

/// The items of `these` that `those` lacks.
pub(crate) fn only_in<T: Clone + PartialEq>(these: &[T], those: &[T]) -> Vec<T> {
    these.iter().filter(|item| !those.contains(item)).cloned().collect()
}

/// `None` for an empty list, which most calls refuse.
pub(crate) fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
