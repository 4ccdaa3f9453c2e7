//! Reading everything in state, and settling what a crash left open.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::Instant;

use super::Snapshot;
use super::diff::Diff;
use crate::owner::{self, new_token};
use crate::registry::Registered;
use crate::state::{Identity, Phase, Record};
use crate::{Class, Error, Fault, Fields, Live, Notice, Pace, Registry, State, Status};

/// How long after a repeated create its twin is looked for.
const TWIN_WATCH: Duration = Duration::from_secs(15 * 60);

pub(crate) async fn refresh(registry: &Registry, mut state: State, pace: &Pace) -> Result<Snapshot, Error> {
    let mut by_kind = BTreeMap::<String, Vec<(String, Record)>>::new();
    // A call may have been sent at any time up to the run's end, which its last write marks.
    let idle = state.resources.values().map(Record::age).min().unwrap_or_default();
    let settled = Instant::now() + pace.timing.settle.saturating_sub(idle);
    for (token, mut record) in std::mem::take(&mut state.resources) {
        for (name, default) in &registry.get(&record.kind)?.defaults {
            record.spec.entry(name).or_insert_with(|| default.clone());
        }
        by_kind.entry(record.kind.clone()).or_default().push((token, record));
    }
    let stack = state.stack.clone();
    let readings = by_kind.into_iter().map(|(kind, records)| read_kind(registry, kind, records, &stack, pace, settled));
    let readings = try_join_all(readings.collect::<Vec<_>>()).await?.into_iter().flatten();

    let mut snapshot = Snapshot::of(state);
    // Intents last: one that made something takes over its address.
    let (recorded, intents): (Vec<_>, Vec<_>) = readings.partition(|r| r.record.id.is_some());
    let with_twins = recorded.iter().chain(&intents).filter(|reading| !reading.twins.is_empty());
    let twins: Vec<_> = with_twins.map(|reading| (reading.record.clone(), reading.twins.clone())).collect();
    for reading in recorded {
        let kind = registry.get(&reading.record.kind)?;
        take_recorded(&mut snapshot, kind, reading);
    }
    let holders = snapshot.holders();
    for reading in intents {
        let kind = registry.get(&reading.record.kind)?;
        take_intent(&mut snapshot, kind, reading, &holders);
    }
    for (record, twins) in twins {
        take_twins(&mut snapshot, registry.get(&record.kind)?, &record, twins);
    }
    Ok(snapshot)
}

struct Reading {
    token: String,
    record: Record,
    live: Option<Live<Fields>>,
    /// Others that carry the same token.
    twins: Vec<Live<Fields>>,
    unreachable: Option<Fault>,
}

async fn read_kind(
    registry: &Registry,
    kind: String,
    records: Vec<(String, Record)>,
    stack: &Identity,
    pace: &Pace,
    settled: Instant,
) -> Result<Vec<Reading>, Error> {
    let kind = registry.get(&kind)?;
    let targets: Vec<_> = records.iter().filter_map(|(_, record)| record.target()).collect();
    let (mut found, mut unreachable) = (HashMap::new(), HashMap::new());
    let batches = targets.chunks(kind.batch.max(1)).map(|batch| async move { (batch, kind.read(batch, pace).await) });
    for (batch, result) in futures::future::join_all(batches).await {
        match result {
            Ok(lives) => found.extend(lives),
            Err(fault) if fault.class == Class::Unreachable => {
                unreachable.extend(batch.iter().map(|target| (target.id.clone(), fault.clone())));
            }
            Err(fault) => {
                let first = records.iter().find(|(_, r)| r.id.as_ref() == batch.first().map(|target| &target.id));
                return Err(Error::read(&first.map_or(kind.name.into(), |(_, r)| r.address.clone()), fault));
            }
        }
    }
    let readings = records.into_iter().map(|(token, record)| {
        let live = record.id.as_ref().and_then(|id| found.get(id).cloned());
        let unreachable = record.id.as_ref().and_then(|id| unreachable.get(id).cloned());
        let reading = Reading { token, record, live, twins: Vec::new(), unreachable };
        look_closer(kind, reading, stack, pace, settled)
    });
    try_join_all(readings.collect::<Vec<_>>()).await
}

/// For a resource that was being created, not found means "not yet" until reads have had time to catch up.
async fn look_closer(
    kind: &Registered,
    mut reading: Reading,
    stack: &Identity,
    pace: &Pace,
    settled: Instant,
) -> Result<Reading, Error> {
    confirm_absence(kind, &mut reading, stack, pace).await?;
    let (record, start) = (&reading.record, Instant::now());
    let unseen = |live: &Option<_>| live.is_none() && record.phase == Phase::Creating;
    let mut look = reading.unreachable.is_none() && (unseen(&reading.live) || record.repeated);
    while look {
        let last = Instant::now() >= settled;
        let mut made = match Box::pin(made_by(kind, &reading.token, record, stack, pace)).await {
            Err(fault) if fault.class == Class::Unreachable => {
                reading.unreachable = Some(fault);
                break;
            }
            result => result.map_err(|fault| Error::read(&record.address, fault))?,
        };
        let own = made.iter().position(|live| record.id.as_ref().is_none_or(|id| *id == live.id));
        reading.live = own.map(|index| made.remove(index)).or(reading.live);
        reading.twins = made;
        look = unseen(&reading.live) && !last;
        if look {
            _ = tokio::time::timeout_at(settled, pace.pause(start)).await;
        }
    }
    Ok(reading)
}

/// Soon after a write, a read can still miss the resource or show its predecessor, even if an earlier one did not.
async fn confirm_absence(kind: &Registered, reading: &mut Reading, stack: &Identity, pace: &Pace) -> Result<(), Error> {
    let (Reading { token, record, live, unreachable, .. }, start) = (reading, Instant::now());
    let settled = start + pace.timing.settle.saturating_sub(record.age());
    while record.phase != Phase::Deleting
        && unreachable.is_none()
        && Instant::now() < settled
        && !live.as_ref().is_some_and(|live| is_same(token, record, live, stack))
        && let Some(target) = record.target()
    {
        _ = tokio::time::timeout_at(settled, pace.pause(start)).await;
        let found = Box::pin(kind.read(std::slice::from_ref(&target), pace)).await;
        *live = found.map_err(|fault| Error::read(&record.address, fault))?.remove(&target.id);
    }
    Ok(())
}

/// Whether what has the record's id is the recorded resource, and not another of the same name.
fn is_same(token: &str, record: &Record, live: &Live<Fields>, stack: &Identity) -> bool {
    let differs = |key, ours: &str| owner::tag(&live.spec, key).is_some_and(|theirs| theirs != ours);
    match (&record.incarnation, &live.incarnation) {
        (Some(recorded), Some(now)) => recorded == now,
        _ => !(differs(owner::STACK_ID, &stack.id) && differs(owner::TOKEN, token)),
    }
}

/// The resources that the create call with this token made.
async fn made_by(
    kind: &Registered,
    token: &str,
    record: &Record,
    stack: &Identity,
    pace: &Pace,
) -> Result<Vec<Live<Fields>>, Fault> {
    // The tag holds the address as it was at the call, which a rename since then does not change.
    let address = owner::tag(&record.spec, owner::ADDRESS).map_or(record.address.clone(), Into::into);
    let mut found = kind.candidates(&record.spec, &owner::search(stack, Some(&address)), pace).await?;
    found.retain(|live| !kind.rules.tagged || owner::tag(&live.spec, owner::TOKEN) == Some(token));
    // Among other people's, one that is not what was sent is theirs.
    let (rules, want) = (&kind.rules, &record.spec);
    let is_as_sent = |live: &Live<Fields>| Diff { rules, want, applied: want, live: &live.spec }.changed().is_empty();
    found.retain(|live| rules.shared.is_none() || is_as_sent(live));
    Ok(found)
}

fn take_recorded(snapshot: &mut Snapshot, kind: &Registered, reading: Reading) {
    let Reading { token, mut record, mut live, unreachable, .. } = reading;
    record.repeated &= record.age() < TWIN_WATCH;
    if let Some(fault) = unreachable {
        snapshot.unchecked.push(Notice { address: record.address.clone(), message: fault.to_string() });
        live = record.id.clone().map(|id| Live::new(id, record.spec.clone()));
    }
    let deleted = |live: &Live<Fields>| record.phase == Phase::Deleting && live.status == Status::Restorable;
    match live.filter(|live| is_same(&token, &record, live, snapshot.stack()) && !deleted(live)) {
        Some(live) => snapshot.insert(token, record, live, &kind.rules),
        None => snapshot.insert_gone(token, record),
    }
}

fn take_intent(
    snapshot: &mut Snapshot,
    kind: &Registered,
    reading: Reading,
    holders: &HashMap<(String, String), String>,
) {
    let Reading { token, record, live, unreachable, .. } = reading;
    if let Some(fault) = unreachable {
        snapshot.unchecked.push(Notice { address: record.address.clone(), message: fault.to_string() });
    }
    let holder = live.as_ref().and_then(|live| holders.get(&(record.kind.clone(), live.id.clone())));
    match (live, holder) {
        (Some(live), None) => snapshot.insert(token, record, live, &kind.rules),
        // The token proves that the name has passed to the new resource.
        (Some(live), Some(holder)) if kind.rules.tagged => {
            snapshot.remove(holder);
            snapshot.insert(token, record, live, &kind.rules);
        }
        _ => _ = snapshot.abandoned.insert(record.address.clone(), (token, record)),
    }
}

fn take_twins(snapshot: &mut Snapshot, kind: &Registered, record: &Record, twins: Vec<Live<Fields>>) {
    for twin in twins.into_iter().filter(|twin| !matches!(twin.status, Status::Restorable | Status::Deleting)) {
        let id = Some(&twin.id);
        if !snapshot.state.resources.values().any(|other| other.kind == record.kind && other.id.as_ref() == id) {
            let (outputs, incarnation) = Default::default();
            let record = Record { retired: true, repeated: false, outputs, incarnation, ..record.clone() };
            snapshot.insert(new_token(), record, twin, &kind.rules);
        }
    }
}
