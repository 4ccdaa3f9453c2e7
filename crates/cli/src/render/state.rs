//! Records and outputs as text.

use std::collections::BTreeMap;

use eksctl_engine::state::{Phase, Record};
use serde_json::Value;

use super::style::{STRONG, bare, inert, paint, table};

pub fn list<'a>(records: impl IntoIterator<Item = &'a Record>) -> String {
    let row = |r: &Record| [r.address.to_string(), r.kind.clone(), r.id.clone().unwrap_or_default(), condition(r)];
    table(records.into_iter().map(row))
}

/// Empty for a resource that is simply there.
fn condition(record: &Record) -> String {
    let flags = [
        (record.phase == Phase::Creating, "(being created)"),
        (record.phase == Phase::Updating, "(being updated)"),
        (record.phase == Phase::Deleting, "(being deleted)"),
        (record.retired, "(replaced, and to be deleted)"),
        (record.borrowed, "(not ours to delete)"),
    ];
    flags.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect::<Vec<_>>().join(" ")
}

pub fn show(record: &Record) -> String {
    let mut rows = vec![("kind".to_owned(), record.kind.clone())];
    rows.extend(record.id.clone().map(|id| ("id".to_owned(), id)));
    rows.push(("since".to_owned(), format!("{:.0} {}", record.since, condition(record))));
    let spec = record.spec.iter().filter(|(_, value)| !value.is_null());
    rows.extend(spec.map(|(name, value)| (format!("spec.{name}"), bare(value))));
    rows.extend(record.outputs.iter().map(|(name, value)| (format!("outputs.{name}"), value.clone())));
    rows.extend(record.depends_on.iter().map(|other| ("depends on".to_owned(), other.address.to_string())));
    let rows = table(rows.into_iter().map(|(name, value)| [format!("  {name}"), value]));
    format!("{}\n{rows}", paint(STRONG, &record.address))
}

pub fn outputs(outputs: &BTreeMap<String, Value>) -> String {
    outputs.iter().map(|(name, value)| format!("{} = {}\n", inert(name), inert(bare(value)))).collect()
}
