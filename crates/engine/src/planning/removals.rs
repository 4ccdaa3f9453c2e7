//! What goes, and what a destroy keeps.

use std::collections::{BTreeSet, HashSet};

use futures::future::try_join_all;

use super::{Decision, Snapshot};
use crate::state::Record;
use crate::{Class, Error, Guard, Notice, Pace, Registry, State, Status};

/// A resource that no node stands for.
#[derive(Clone, Debug)]
pub(crate) struct Removal {
    pub token: String,
    pub record: Record,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    /// Delete it, or wait for a deletion that has begun.
    Delete,
    /// It is not ours to delete, or is as deleted as it can be: take it out of state.
    Forget,
    /// It is gone, and stands here only for the order of its neighbours.
    Gone,
}

pub(crate) fn removals(snapshot: &Snapshot, decisions: &[Decision], kept: &BTreeSet<String>) -> Vec<Removal> {
    let staying: HashSet<_> = decisions.iter().filter_map(Decision::token).chain(kept).collect();
    let fate = |token: &String, record: &Record| match snapshot.live.get(token).map(|live| &live.status) {
        None => Fate::Gone,
        Some(Status::Restorable) => Fate::Forget,
        Some(_) if record.borrowed => Fate::Forget,
        Some(_) => Fate::Delete,
    };
    let going = snapshot.state.resources.iter().chain(&snapshot.gone).filter(|(token, _)| !staying.contains(token));
    let mut removals: Vec<_> =
        going.map(|(token, r)| Removal { token: token.clone(), record: r.clone(), fate: fate(token, r) }).collect();
    removals.sort_by(|a, b| a.record.address.cmp(&b.record.address));
    removals
}

/// Takes out of `state` what will vanish when a destroy deletes its container: each token and record, with the
/// container's token.
pub(crate) fn take_contained(registry: &Registry, state: &mut State) -> Vec<((String, Record), String)> {
    let with_container = |(token, record): (&String, &Record)| {
        let container = registry.get(&record.kind).ok().and_then(|kind| kind.rules.container);
        let mut around = record.depends_on.iter().filter_map(|d| state.resources.get_key_value(&d.token));
        let (container, _) = around.find(|(_, other)| Some(other.kind.as_str()) == container && !other.borrowed)?;
        Some((token.clone(), container.clone()))
    };
    let tokens: Vec<_> = state.resources.iter().filter_map(with_container).collect();
    tokens.into_iter().filter_map(|(token, around)| Some((state.resources.remove_entry(&token)?, around))).collect()
}

/// The tokens of the resources that hold data. One that cannot be asked counts as holding some.
pub(crate) async fn data_holders(
    registry: &Registry,
    snapshot: &Snapshot,
    pace: &Pace,
) -> Result<BTreeSet<String>, Error> {
    let mut questions = Vec::new();
    for (token, record) in &snapshot.state.resources {
        let kind = registry.get(&record.kind)?;
        let going = snapshot.live.get(token).is_some_and(|l| matches!(l.status, Status::Deleting | Status::Restorable));
        if let Some(target) = record.target().filter(|_| kind.rules.guard == Guard::Data && !going) {
            questions.push(async move {
                match pace.retry(|| kind.driver.holds_data(&target)).await {
                    Err(fault) if fault.class != Class::Unreachable => Err(Error::read(&record.address, fault)),
                    answer => Ok(answer.unwrap_or(true).then(|| token.clone())),
                }
            });
        }
    }
    Ok(try_join_all(questions).await?.into_iter().flatten().collect())
}

/// Remarks on what is not the stack's and goes with `removals` all the same.
pub(crate) async fn collateral(registry: &Registry, removals: &[Removal], pace: &Pace) -> Result<Vec<Notice>, Error> {
    let mut questions = Vec::new();
    for Removal { record, .. } in removals.iter().filter(|removal| removal.fate == Fate::Delete) {
        let (kind, Some(target)) = (registry.get(&record.kind)?, record.target()) else { continue };
        questions.push(async move {
            let found = pace.retry(|| kind.driver.collateral(&target)).await;
            let notice = |what| Notice { address: record.address.clone(), message: format!("{what} goes with it") };
            found
                .map(|found| found.into_iter().map(notice).collect::<Vec<_>>())
                .map_err(|f| Error::read(&record.address, f))
        });
    }
    Ok(try_join_all(questions).await?.into_iter().flatten().collect())
}

/// `holders`, all that they depend on, and the accessories of those.
pub(crate) fn kept_with(registry: &Registry, snapshot: &Snapshot, holders: &BTreeSet<String>) -> BTreeSet<String> {
    let records = &snapshot.state.resources;
    let (mut kept, mut next) = (BTreeSet::new(), holders.iter().collect::<Vec<_>>());
    while !next.is_empty() {
        while let Some(token) = next.pop() {
            if let Some(record) = records.get(token).filter(|_| kept.insert(token.clone()))
                && !registry.get(&record.kind).is_ok_and(|kind| kind.rules.self_sufficient)
            {
                next.extend(record.depends_on.iter().map(|dependency| &dependency.token));
            }
        }
        let belongs = |record: &Record| {
            registry.get(&record.kind).is_ok_and(|kind| kind.rules.accessory)
                && !record.depends_on.is_empty()
                && record.depends_on.iter().all(|dependency| kept.contains(&dependency.token))
        };
        next.extend(records.iter().filter(|(token, r)| !kept.contains(*token) && belongs(r)).map(|(token, _)| token));
    }
    kept
}
