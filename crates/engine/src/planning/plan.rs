//! A plan with all that applying it needs.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::schedule::{Schedule, Task, rank, schedule};
use super::{Action, Change, Decision, Fate, Notice, Preview, Removal, Snapshot, kept_with, removals};
use crate::state::Record;
use crate::{Address, Error, Goal, Graph, Guard, Registry, Status, remnant};

/// The steps that lead from the live resources to a graph.
#[derive(Debug)]
pub struct Plan {
    pub(crate) preview: Preview,
    pub(crate) graph: Graph,
    pub(crate) snapshot: Snapshot,
    pub(crate) decisions: Vec<Decision>,
    pub(crate) removals: Vec<Removal>,
    pub(crate) schedule: Schedule,
    pub(crate) files: Vec<String>,
}

/// A plan to apply later, on this machine or another. It holds no more than state does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedPlan {
    pub(crate) release: String,
    pub(crate) serial: u64,
    pub(crate) preview: Preview,
    pub(crate) graph: Graph,
    pub(crate) files: Vec<String>,
}

pub(crate) const RELEASE: &str = env!("CARGO_PKG_VERSION");

impl SavedPlan {
    /// What it will do.
    pub fn preview(&self) -> &Preview {
        &self.preview
    }
}

impl Plan {
    /// `holders` are the resources that a destroy keeps for their data.
    pub(crate) fn new(
        registry: &Registry,
        goal: Goal,
        (graph, mut decisions): (Graph, Vec<Decision>),
        snapshot: Snapshot,
        holders: &BTreeSet<String>,
        files: Vec<String>,
    ) -> Result<Self, Error> {
        let wanted: BTreeSet<_> = decisions.iter().filter_map(Decision::token).collect();
        let keeps_data = goal != Goal::Destroy { delete_data: true };
        let (remnants, needs) =
            if keeps_data { snapshot.remnants_and_needs(registry, &wanted) } else { Default::default() };
        let mut kept = kept_with(registry, &snapshot, &(holders | &needs));
        kept.retain(|token| !wanted.contains(token));
        let removals = removals(&snapshot, &decisions, &(&kept | &remnants));
        let schedule = schedule(registry, (&graph, &mut decisions), &removals, &snapshot)?;
        let replaced: HashSet<_> = decisions.iter().filter_map(Decision::replaces).collect();
        let (missing, has_fewer_files) =
            (missing(&snapshot.state.files, &files), files.len() < snapshot.state.files.len());
        let consent =
            Consent { registry, graph: &graph, snapshot: &snapshot, replaced: &replaced, missing, has_fewer_files };

        let mut changes = Vec::new();
        for decision in &decisions {
            let Some(mut change) = decision.change.clone() else { continue };
            change.needs_consent = decision.replaces().and_then(|token| consent.needed(token, &change));
            changes.push(change);
        }
        let unchanged = decisions.len() - changes.len();
        for Removal { token, record, .. } in
            removals.iter().filter(|r| r.fate == Fate::Delete && !replaced.contains(&r.token))
        {
            let mut change = Change::new(&record.address, &record.kind, Action::Delete, record.id.as_ref());
            change.reason = (record.retired && !registry.get(&record.kind)?.rules.remnant)
                .then(|| "another resource has taken its place".to_owned());
            change.needs_consent = consent.needed(token, &change).filter(|_| goal == Goal::Apply);
            changes.push(change);
        }

        let kept = kept.iter().filter_map(|token| Some((token, snapshot.state.resources.get(token)?)));
        let why = |token| if holders.contains(token) { "holds data" } else { "belongs with data that is kept" };
        let mut kept: Vec<_> = kept.map(|(token, record)| about(record, why(token))).collect();
        for Removal { token, record, .. } in removals.iter().filter(|r| keeps_data && r.fate == Fate::Delete) {
            if let Some((kind, id)) = registry.get(&record.kind)?.rules.leaves.zip(record.id.as_deref()) {
                let message = format!("{kind} {} will hold its data", remnant::id(id, token, goal != Goal::Apply));
                kept.push(Notice { address: record.address.clone(), message });
            }
        }
        kept.sort_by(|a, b| a.address.cmp(&b.address));
        let mut notices = graph.notices.clone();
        for (record, live) in graph.nodes.keys().filter_map(|address| snapshot.at(address)).map(|(_, r, l)| (r, l)) {
            if let Status::Degraded(reason) = &live.status {
                notices.push(about(record, &format!("is degraded: {reason}")));
            }
        }
        let preview = Preview {
            stack: snapshot.stack().clone(),
            goal,
            changes,
            renamed: Vec::new(),
            kept,
            unchecked: snapshot.unchecked.clone(),
            notices,
            later_rounds: graph.later_rounds.clone(),
            unchanged,
            estimated_seconds: estimate(&schedule),
        };
        Ok(Self { preview, graph, snapshot, decisions, removals, schedule, files })
    }

    /// What it will do.
    pub fn preview(&self) -> &Preview {
        &self.preview
    }

    /// The wanted resources.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What exists now.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// A copy that can be written to a file.
    pub fn save(&self) -> SavedPlan {
        let (preview, graph, files) = (self.preview.clone(), self.graph.clone(), self.files.clone());
        SavedPlan { release: RELEASE.to_owned(), serial: self.snapshot.state.serial, preview, graph, files }
    }

    /// Narrows a fresh plan to the changes that were approved, which must all be in it exactly.
    pub(crate) fn narrow(mut self, approved: &Preview) -> Result<Self, Error> {
        let named: HashSet<&Address> = approved.changes.iter().map(|change| &change.address).collect();
        let (same, other): (Vec<_>, Vec<_>) = self.preview.changes.drain(..).partition(|c| named.contains(&c.address));
        let moved = approved.changes.iter().enumerate().find(|(position, change)| same.get(*position) != Some(change));
        if let Some(change) = moved.map(|(_, change)| change).or(same.get(approved.changes.len())) {
            return Err(Error::StalePlan(format!("{} has changed since it was made", change.address)));
        }
        let unapproved: HashSet<&Address> = other.iter().map(|change| &change.address).collect();
        for step in self.schedule.node_weights_mut() {
            let address = match step.task {
                Task::Provide(position) => self.graph.nodes.get_index(position).map(|(address, _)| address),
                Task::Remove(position) => self.removals.get(position).map(|removal| &removal.record.address),
                Task::Skip => None,
            };
            if address.is_some_and(|address| unapproved.contains(address)) {
                (step.task, step.typical) = (Task::Skip, Duration::ZERO);
            }
        }
        rank(&mut self.schedule)?;
        let message = "has changed since the plan was made, and is left for the next one";
        self.preview
            .notices
            .extend(other.iter().map(|c| Notice { address: c.address.clone(), message: message.into() }));
        (self.preview.changes, self.preview.estimated_seconds) = (same, estimate(&self.schedule));
        Ok(self)
    }
}

fn about(record: &Record, remark: &str) -> Notice {
    let id = record.id.as_deref().unwrap_or_default();
    Notice { address: record.address.clone(), message: format!("{} {id} {remark}", record.kind) }
}

fn estimate(schedule: &Schedule) -> u64 {
    schedule.node_weights().map(|step| step.remaining.as_secs()).max().unwrap_or(0)
}

/// The names in `before` that `now` lacks. Two files may share a name.
pub(crate) fn missing(before: &[String], now: &[String]) -> Vec<String> {
    let mut missing = before.to_vec();
    for name in now {
        if let Some(position) = missing.iter().position(|other| other == name) {
            missing.remove(position);
        }
    }
    missing
}

struct Consent<'a> {
    registry: &'a Registry,
    graph: &'a Graph,
    snapshot: &'a Snapshot,
    replaced: &'a HashSet<&'a String>,
    /// The files of the last apply that this one lacks.
    missing: Vec<String>,
    has_fewer_files: bool,
}

impl Consent<'_> {
    fn is_replaced_whole(&self, token: &String) -> bool {
        let record = self.snapshot.state.resources.get(token).filter(|_| self.replaced.contains(token));
        record
            .and_then(|record| self.registry.get(&record.kind).ok())
            .is_some_and(|kind| kind.rules.guard == Guard::Identity)
    }

    /// Why deleting the resource with this token needs consent, if it does.
    fn needed(&self, token: &str, change: &Change) -> Option<String> {
        let (record, live) = (self.snapshot.state.resources.get(token)?, self.snapshot.live.get(token)?);
        if record.borrowed || matches!(live.status, Status::Deleting | Status::Restorable) {
            return None;
        }
        let verb = if change.action == Action::Replace { "replaced" } else { "deleted" };
        let has_successor = self.graph.nodes.contains_key(&record.address) && !change.delete_first;
        // Naming a cluster for replacement covers the nodes that are made again with it.
        let follows =
            change.action == Action::Replace && record.depends_on.iter().any(|d| self.is_replaced_whole(&d.token));
        let reason = match self.registry.get(&record.kind).ok()?.rules.guard {
            Guard::Data => format!("this {} would be {verb}, and its data lost", record.kind),
            Guard::Identity => format!("this {} would be {verb}, with everything in it", record.kind),
            Guard::Capacity if !has_successor && !follows && !matches!(live.status, Status::Failed { .. }) => {
                format!("this {} would be deleted with no successor running", record.kind)
            }
            _ if self.missing.is_empty() => return None,
            // As many files under other names are an edit of the same config, in which a successor loses nothing.
            _ if change.action == Action::Replace && !self.has_fewer_files => return None,
            _ => format!("it would be {verb}, and the last apply also had {}", self.missing.join(", ")),
        };
        Some(reason)
    }
}
