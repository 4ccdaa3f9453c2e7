//! The order of the steps. `docs/architecture.md` has the rules as a table.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use petgraph::Direction;
use petgraph::algo::{has_path_connecting, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};

use super::diff::claim;
use super::{Action, Decision, Fate, Removal, Snapshot, Work};
use crate::{Error, Graph, Registry, Rules};

/// An edge leads from a step to one that waits for it.
pub(crate) type Schedule = DiGraph<Step, ()>;

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub task: Task,
    /// What it usually takes.
    pub typical: Duration,
    /// That, and the longest chain of steps that wait for it.
    pub remaining: Duration,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    /// The node and the decision at this position.
    Provide(usize),
    /// The removal at this position.
    Remove(usize),
    /// Nothing: a meeting point, or a change that a saved plan did not hold.
    Skip,
}

/// Orders the steps, and marks the replacements whose old resource has to go first.
pub(crate) fn schedule(
    registry: &Registry,
    (graph, decisions): (&Graph, &mut [Decision]),
    removals: &[Removal],
    snapshot: &Snapshot,
) -> Result<Schedule, Error> {
    let mut steps = Schedule::new();
    let mut add = |task, typical| steps.add_node(Step { task, typical, remaining: typical });
    let mut rules = Vec::new();
    for (position, (node, decision)) in graph.nodes.values().zip(&*decisions).enumerate() {
        let kind = &registry.get(&node.kind)?.rules;
        let typical = match decision.change.as_ref().map(|change| change.action) {
            None => Duration::ZERO,
            Some(Action::Update) if only_tags(decision) => Duration::ZERO,
            Some(Action::Update) => kind.typical.update,
            Some(_) => kind.typical.create,
        };
        add(Task::Provide(position), typical);
        rules.push(kind);
    }
    let (mut removing, mut claims, mut handing_over) = (HashMap::new(), HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (position, Removal { token, record, fate }) in removals.iter().enumerate() {
        let kind = &registry.get(&record.kind)?.rules;
        let deletes = *fate == Fate::Delete;
        let step = add(Task::Remove(position), if deletes { kind.typical.delete } else { Duration::ZERO });
        removing.insert(token, (step, *fate));
        if deletes && !kind.claim.is_empty() {
            claims.insert((&record.kind, claim(kind, &record.spec)), step);
        }
        if let Some(duty) = kind.duty.filter(|_| deletes && !graph.nodes.contains_key(&record.address)) {
            handing_over.entry(duty).or_default().push(step);
        }
    }

    // These edges must hold. None leads from a provision to a removal, so they make no circle.
    let provision = |address| graph.nodes.get_index_of(address).map(NodeIndex::new);
    let (mut early, mut preferred) = (Vec::new(), Vec::new());
    for (position, ((node, decision), rules)) in graph.nodes.values().zip(&*decisions).zip(&rules).enumerate() {
        let step = NodeIndex::new(position);
        node.dependencies().into_iter().filter_map(provision).for_each(|other| _ = steps.add_edge(other, step, ()));
        let Work::Create { replaces, .. } = &decision.work else { continue };
        let old =
            replaces.as_ref().and_then(|token| Some((removing.get(token)?, snapshot.state.resources.get(token)?)));
        let in_the_way = old.filter(|((_, fate), record)| {
            *fate == Fate::Delete && record.kind == node.kind && cannot_coexist(rules, decision, &record.spec)
        });
        let namesake =
            claims.get(&(&node.kind, claim(rules, &decision.want))).filter(|_| decision.claim_is_known(rules));
        for &removal in in_the_way.map(|((step, _), _)| step).into_iter().chain(namesake) {
            steps.add_edge(removal, step, ());
            early.push(removal);
        }
    }
    for (duty, leaving) in handing_over {
        // One step between those that come and those that go keeps the edges linear in number.
        let relieved = steps.add_node(Step { task: Task::Skip, typical: Duration::ZERO, remaining: Duration::ZERO });
        for position in (0..rules.len()).filter(|&at| rules[at].duty == Some(duty) && decisions[at].change.is_some()) {
            steps.add_edge(NodeIndex::new(position), relieved, ());
        }
        preferred.extend(leaving.into_iter().map(|removal| (relieved, removal)));
    }
    let mut moving = Vec::new();
    for (token, record) in snapshot.state.resources.iter().chain(&snapshot.gone) {
        let (own, successor) = (removing.get(token).map(|(step, _)| *step), provision(&record.address));
        preferred.extend(successor.zip(own));
        for (needed, _) in record.depends_on.iter().filter_map(|dependency| removing.get(&dependency.token)) {
            own.into_iter().for_each(|own| _ = steps.add_edge(own, *needed, ()));
            moving.extend(successor.map(|successor| (successor, *needed)));
        }
    }

    // These hold wherever they can: new before old, and dependents moved off a resource before it goes.
    let mut blocks_a_provision = Dfs::empty(Reversed(&steps));
    blocks_a_provision.stack = early;
    while blocks_a_provision.next(Reversed(&steps)).is_some() {}
    for (provision, removal) in preferred.into_iter().chain(moving) {
        let is_early = blocks_a_provision.discovered.contains(removal.index());
        if !is_early || !has_path_connecting(&steps, removal, provision, None) {
            steps.add_edge(provision, removal, ());
        }
    }
    for (position, decision) in decisions.iter_mut().enumerate() {
        if let (Work::Create { replaces: Some(token), .. }, Some(change)) = (&decision.work, &mut decision.change) {
            let waits = |(old, _): &(NodeIndex, Fate)| steps.contains_edge(NodeIndex::new(position), *old);
            change.delete_first = !removing.get(token).is_some_and(waits);
        }
    }
    rank(&mut steps)?;
    Ok(steps)
}

fn only_tags(decision: &Decision) -> bool {
    let fields = decision.change.as_ref().map_or(&[][..], |change| &change.fields);
    !fields.is_empty() && fields.iter().all(|field| field.name.starts_with("tags."))
}

/// A value that is still unknown may turn out to be the same.
fn cannot_coexist(rules: &Rules, decision: &Decision, old: &crate::Fields) -> bool {
    let mut pairs = rules.claim.iter().zip(claim(rules, &decision.want).into_iter().zip(claim(rules, old)));
    decision.change.as_ref().is_some_and(|change| change.delete_first)
        || !rules.claim.is_empty()
            && pairs.all(|(field, (new, old))| new == old || decision.unknown.contains_key(*field))
}

pub(crate) fn rank(steps: &mut Schedule) -> Result<(), Error> {
    let circle = |_| Error::Graph("the dependencies recorded in state run in a circle".to_owned());
    for step in toposort(&*steps, None).map_err(circle)?.into_iter().rev() {
        let after = steps.neighbors_directed(step, Direction::Outgoing).map(|next| steps[next].remaining).max();
        steps[step].remaining = steps[step].typical + after.unwrap_or_default();
    }
    Ok(())
}
