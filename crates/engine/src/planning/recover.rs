//! Rebuilding lost state from ownership tags.

use std::collections::{HashMap, HashSet};

use futures::future::try_join_all;
use serde_json::Value;

use super::discover::found_token;
use super::{Decision, Snapshot, Work};
use crate::registry::Registered;
use crate::state::{Dependency, Phase, Record};
use crate::{Address, Error, Fields, Graph, Live, Pace, Registry, State, Status, owner};

/// Adds every tagged resource of the stack to the snapshot, under the address in its tags.
pub(crate) async fn sweep(registry: &Registry, snapshot: &mut Snapshot, pace: &Pace) -> Result<(), Error> {
    let stack = snapshot.stack().clone();
    let search = owner::search(&stack, None);
    let tagged = registry.all().filter(|kind| kind.rules.tagged);
    let searches: Vec<_> = tagged.map(|kind| sweep_kind(kind, &search, pace)).collect();
    let mut found: Vec<_> = try_join_all(searches).await?.into_iter().flatten().collect();
    found.retain(|(_, live)| owner::is_namesake(&live.spec, &stack) && live.status != Status::Restorable);
    // At one address the last one wins, so put the healthy ones last.
    found.sort_by_key(|(_, live)| live.status == Status::Ready);

    let mut ids: Vec<_> = found.iter().filter_map(|(_, live)| owner::tag(&live.spec, owner::STACK_ID)).collect();
    ids.sort_unstable();
    ids.dedup();
    snapshot.state.stack.id = match ids[..] {
        [] => return Err(Error::NothingToRecover { name: stack.name, region: stack.region }),
        [id] => id.to_owned(),
        _ => return Err(Error::SeveralStacks { name: stack.name, ids: ids.into_iter().map(Into::into).collect() }),
    };
    let holders = snapshot.holders();
    for (kind, live) in found {
        let is_new = !holders.contains_key(&(kind.name.to_owned(), live.id.clone()));
        if let Some(address) = owner::tag(&live.spec, owner::ADDRESS).filter(|_| is_new) {
            // Until `as_applied`, all that is live counts as applied, so that a blueprint finds its pins in either.
            let record = Record::new(address.into(), kind.name, live.spec.clone());
            snapshot.insert(found_token(snapshot, &live), record, live, &kind.rules);
        }
    }
    Ok(())
}

async fn sweep_kind<'a>(
    kind: &'a Registered,
    search: &crate::Search,
    pace: &Pace,
) -> Result<Vec<(&'a Registered, Live<Fields>)>, Error> {
    let found = kind.candidates(&kind.defaults, search, pace).await;
    Ok(found.map_err(|fault| Error::read(&kind.name.into(), fault))?.into_iter().map(|live| (kind, live)).collect())
}

/// Mends what tags cannot tell: an address that a tag could hold only in part, and which of two resources at one address
/// is the successor. Says whether anything moved.
pub(crate) fn realign(
    registry: &Registry,
    (graph, decisions): (&Graph, &[Decision]),
    snapshot: &mut Snapshot,
    tried: &mut HashSet<String>,
) -> Result<bool, Error> {
    let (mut moved, mut at) = (false, HashMap::<_, Vec<_>>::new());
    for (token, record) in &snapshot.state.resources {
        at.entry((record.kind.clone(), record.address.clone())).or_default().push(token.clone());
    }
    for ((address, node), decision) in graph.nodes.iter().zip(decisions) {
        let Work::Create { replaces, .. } = &decision.work else { continue };
        tried.extend(replaces.clone());
        let label = Address::from(owner::label(address));
        let here = [address.clone(), label].into_iter().filter_map(|address| at.get(&(node.kind.clone(), address)));
        if let Some(token) = here.flatten().find(|token| !tried.contains(*token)).cloned()
            && let Some((mut record, live)) = snapshot.remove(&token)
        {
            (record.address, record.retired, moved) = (address.clone(), false, true);
            tried.insert(token.clone());
            snapshot.insert(token, record, live, &registry.get(&node.kind)?.rules);
        }
    }
    Ok(moved)
}

/// The snapshot's state, as it would be if the graph had been applied to what was found.
pub(crate) fn as_applied(
    registry: &Registry,
    (graph, decisions): (&Graph, &[Decision]),
    snapshot: &Snapshot,
) -> Result<State, Error> {
    let mut state = snapshot.state.clone();
    let dependency = |address: &Address| {
        Some(Dependency { address: address.clone(), token: snapshot.current.get(address)?.clone() })
    };
    let decided: HashMap<_, _> =
        graph.nodes.iter().zip(decisions).filter_map(|((_, n), d)| Some((d.token()?, (n, d)))).collect();
    let mut known_as = HashMap::new();
    for (token, record) in &snapshot.state.resources {
        let dependency = Dependency { address: record.address.clone(), token: token.clone() };
        let names = record.id.iter().chain(record.outputs.get("arn"));
        known_as.extend(names.map(|name| (name.as_str(), dependency.clone())));
    }
    for (token, record) in state.resources.iter_mut().filter(|(_, record)| record.phase == Phase::Creating) {
        if snapshot.live.get(token).is_some_and(|live| matches!(live.status, Status::Ready | Status::Degraded(_))) {
            record.phase = Phase::Ready;
        }
        let rules = &registry.get(&record.kind)?.rules;
        let is_name = |name: &String| rules.successor.is_some_and(|(field, _)| field == name);
        if let Some((node, decision)) = decided.get(token) {
            let known =
                decision.want.iter().filter(|(name, _)| !decision.unknown.contains_key(*name) && !is_name(name));
            record.spec.extend(known.map(|(name, value)| (name.clone(), value.clone())));
            record.depends_on = node.dependencies().into_iter().filter_map(dependency).collect();
        } else {
            // It is no longer wanted. The ids in its spec show what must outlive it.
            let mut texts = Vec::new();
            record.spec.values().for_each(|value| collect_texts(value, &mut texts));
            let named = texts.into_iter().filter_map(|text| known_as.get(text));
            let mut depends_on: Vec<_> = named.filter(|other| other.token != *token).cloned().collect();
            let successor = graph.nodes.get(&record.address).filter(|_| !rules.remnant);
            depends_on.extend(successor.into_iter().flat_map(|node| &node.after).filter_map(dependency));
            depends_on.sort();
            depends_on.dedup();
            record.depends_on = depends_on;
        }
    }
    Ok(state)
}

fn collect_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(map) => map.values().for_each(|item| collect_texts(item, texts)),
        _ => {}
    }
}
