//! Decides what happens to each wanted resource. It makes no calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::diff::{Diff, Sides};
use super::{Action, After, Change, FieldChange, Snapshot};
use crate::input::Reference;
use crate::kind::{Mode, TAGS};
use crate::owner::{self, short_hash};
use crate::state::{Phase, Record};
use crate::{Address, Error, Fields, Graph, Live, Node, Registry, Rules, Status, TAG_PREFIX};

/// What happens to one wanted resource.
#[derive(Clone, Debug)]
pub(crate) struct Decision {
    pub work: Work,
    pub change: Option<Change>,
    /// Its spec, with empty text for each reference that is unknown.
    pub want: Fields,
    /// The fields that hold such references, and the resources that they wait for.
    pub unknown: BTreeMap<String, Vec<Address>>,
    /// The outputs that an update will change.
    revised: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Work {
    /// No call. State takes in new dependencies and settings.
    Keep { token: String },
    /// Wait for the resource and bring it to its spec.
    Converge { token: String },
    /// Make a new resource, under `name` if its kind has successors and it is not the first.
    Create { replaces: Option<String>, name: Option<String> },
}

impl Decision {
    pub fn claim_is_known(&self, rules: &Rules) -> bool {
        rules.claim.iter().all(|field| !self.unknown.contains_key(*field))
    }

    /// The token of the resource that it replaces.
    pub fn replaces(&self) -> Option<&String> {
        match &self.work {
            Work::Create { replaces, .. } => replaces.as_ref(),
            Work::Keep { .. } | Work::Converge { .. } => None,
        }
    }

    /// The token of the resource that will hold the address, if it exists already.
    pub fn token(&self) -> Option<&String> {
        match &self.work {
            Work::Keep { token } | Work::Converge { token } => Some(token),
            Work::Create { .. } => None,
        }
    }
}

/// One decision for each node, in the graph's order.
pub(crate) fn decide(registry: &Registry, graph: &Graph, snapshot: &Snapshot) -> Result<Vec<Decision>, Error> {
    let mut planner = Planner { snapshot, decided: HashMap::with_capacity(graph.nodes.len()) };
    for (address, node) in graph.order()?.into_iter().filter_map(|position| graph.nodes.get_index(position)) {
        let decision = planner.decide(address, node, &registry.get(&node.kind)?.rules)?;
        planner.decided.insert(address, decision);
    }
    Ok(graph.nodes.keys().filter_map(|address| planner.decided.remove(address)).collect())
}

struct Planner<'a> {
    snapshot: &'a Snapshot,
    decided: HashMap<&'a Address, Decision>,
}

impl Planner<'_> {
    fn decide(&self, address: &Address, node: &Node, rules: &Rules) -> Result<Decision, Error> {
        let mut decision = self.resolve(address, node)?;
        match self.snapshot.at(address) {
            Some((token, record, live)) if record.kind == node.kind => {
                self.compare(&mut decision, node, rules, (token, record, live))?;
            }
            Some((token, record, _)) => {
                decision.work = Work::Create { replaces: Some(token.clone()), name: None };
                let change = Change::new(address, &node.kind, Action::Replace, record.id.as_ref());
                let (fields, reason) = (describe_new(&decision, rules), Some(format!("it was a {}", record.kind)));
                decision.change = Some(Change { fields, reason, ..change });
            }
            None => {
                let last = self.snapshot.last(address).filter(|record| record.kind == node.kind);
                decision.rename(rules, None, last.and_then(|record| name_of(rules, &record.spec)));
                let drift = last.is_some_and(|record| matches!(record.phase, Phase::Ready | Phase::Updating));
                let reason = drift.then(|| "it was deleted outside eksctl-rs".to_owned());
                let change = Change::new(address, &node.kind, Action::Create, None);
                decision.change = Some(Change { fields: describe_new(&decision, rules), reason, drift, ..change });
            }
        }
        Ok(decision)
    }

    fn resolve(&self, address: &Address, node: &Node) -> Result<Decision, Error> {
        let (mut want, mut unknown) = (Fields::new(), BTreeMap::new());
        for (name, expr) in &node.fields {
            let mut waits_for = BTreeSet::new();
            for reference in expr.references().into_iter().filter(|reference| self.output(reference).is_none()) {
                if self.decided.get(&reference.address).is_some_and(|other| other.change.is_none()) {
                    let Reference { address: other, output } = reference;
                    return Err(Error::Graph(format!("{address} needs the {output} of {other}, which has none")));
                }
                waits_for.insert(reference.address.clone());
            }
            let value = expr.resolve(&|reference| Some(self.output(reference).unwrap_or_default()));
            want.insert(name.clone(), value.unwrap_or_default());
            if !waits_for.is_empty() {
                unknown.insert(name.clone(), waits_for.into_iter().collect());
            }
        }
        let work = Work::Create { replaces: None, name: None };
        Ok(Decision { work, change: None, want, unknown, revised: Vec::new() })
    }

    fn output(&self, reference: &Reference) -> Option<String> {
        let decision = self.decided.get(&reference.address).filter(|d| !d.revised.contains(&&*reference.output))?;
        self.snapshot.state.resources.get(decision.token()?)?.output(&reference.output)
    }

    /// The resources behind a field that are not the ones it was applied against. A role that was made again has the
    /// same ARN, yet nothing that was bound to the old one works with it.
    fn reborn(&self, node: &Node, field: &str, record: &Record) -> Vec<Address> {
        let references = node.fields.get(field).map(|expr| expr.references()).unwrap_or_default();
        let is_reborn = |address: &&Address| {
            let now = self.decided.get(address).and_then(Decision::token);
            record.depends_on.iter().any(|then| then.address == **address && Some(&then.token) != now)
        };
        references.into_iter().map(|reference| &reference.address).filter(is_reborn).cloned().collect()
    }

    fn compare(
        &self,
        decision: &mut Decision,
        node: &Node,
        rules: &Rules,
        (token, record, live): (&String, &Record, &Live<Fields>),
    ) -> Result<(), Error> {
        if rules.tagged {
            owner::stamp(&mut decision.want, self.snapshot.stack(), &record.address, token);
        }
        let mut change = Change::new(&record.address, &node.kind, Action::Update, record.id.as_ref());
        let mut changed = Vec::new();
        let applied = record.baseline();
        let diff = Diff { rules, want: &decision.want, applied: &applied, live: &live.spec };
        for (name, sides) in diff.fields().filter(|(_, sides)| sides.is_compared()) {
            let reborn = || Some(self.reborn(node, name, record)).filter(|reborn| !reborn.is_empty());
            if let Some(waits_for) = decision.unknown.get(name) {
                change.fields.push(pending(name, sides, waits_for.clone()));
            } else if sides.differs() {
                change.fields.extend(sides.describe(name));
            } else if let Some(reborn) = reborn().filter(|_| sides.replaces()) {
                change.fields.push(pending(name, sides, reborn));
            } else {
                continue;
            }
            changed.push(name.as_str());
        }
        let revised = rules.revised.iter().filter(|(_, fields)| fields.iter().any(|field| changed.contains(field)));
        decision.revised = revised.map(|(output, _)| *output).collect();

        let unfinished = matches!(record.phase, Phase::Creating | Phase::Updating);
        // What an interrupted run had not yet set was never applied, so it has not drifted.
        change.fields.iter_mut().for_each(|field| field.drift &= !unfinished);
        change.drift = change.fields.iter().any(|field| field.drift);
        let broken = match &live.status {
            Status::Failed { reason, .. } => Some(format!("it has failed: {reason}")),
            Status::Deleting => Some("it is being deleted".to_owned()),
            _ => None,
        };
        decision.work = Work::Converge { token: token.clone() };
        let replaced = broken.is_some() || change.fields.iter().any(|field| field.forces_replacement);
        // What is borrowed is never deleted, so it would go on holding the name that its successor needs.
        let frees_name = live.status == Status::Deleting || rules.claim.iter().any(|field| changed.contains(field));
        if replaced && (!record.borrowed || frees_name) {
            let name = if broken.is_some() { name_of(rules, &record.spec) } else { successor(rules, decision, token) };
            decision.rename(rules, Some(token.clone()), name);
            change.fields.extend(name_change(rules, &decision.want, &record.spec));
            (change.action, change.delete_first, change.reason) = (Action::Replace, broken.is_some(), broken);
        } else if record.borrowed && (replaced || !change.fields.is_empty()) {
            return Err(Error::Taken { address: record.address.clone(), kind: node.kind.clone(), id: live.id.clone() });
        } else if record.phase == Phase::Creating && !rules.looked_up {
            change.action = Action::Create;
            change.reason = Some(match record.borrowed {
                true => "it is already there, and will be left as it is".to_owned(),
                false => "it exists, and will be taken up and finished".to_owned(),
            });
        } else if change.fields.is_empty() && unfinished && live.status != Status::Ready {
            change.reason = Some("an earlier update has not finished".to_owned());
        } else if change.fields.is_empty() {
            decision.work = Work::Keep { token: token.clone() };
            return Ok(());
        }
        decision.change = Some(change);
        Ok(())
    }
}

impl Decision {
    fn rename(&mut self, rules: &Rules, replaces: Option<String>, name: Option<String>) {
        if let (Some((field, _)), Some(name)) = (rules.successor, &name) {
            self.want.insert(field.to_owned(), name.as_str().into());
        }
        self.work = Work::Create { replaces, name };
    }
}

fn name_of(rules: &Rules, spec: &Fields) -> Option<String> {
    Some(spec.get(rules.successor?.0)?.as_str()?.to_owned())
}

/// The suffix follows from the predecessor, so every plan of one replacement shows the same name.
fn successor(rules: &Rules, decision: &Decision, predecessor: &str) -> Option<String> {
    let suffix = short_hash(predecessor);
    let room = rules.successor?.1.saturating_sub(suffix.len() + 1);
    Some(format!("{}-{suffix}", name_of(rules, &decision.want)?.chars().take(room).collect::<String>()))
}

fn name_change(rules: &Rules, want: &Fields, applied: &Fields) -> Option<FieldChange> {
    let (before, after) = (name_of(rules, applied)?, name_of(rules, want)?);
    (before != after)
        .then(|| FieldChange { before: before.into(), ..set(rules.successor.unwrap_or_default().0, after.into()) })
}

fn pending(name: &str, sides: Sides, waits_for: Vec<Address>) -> FieldChange {
    let forces_replacement = Sides { want: &Value::Null, ..sides }.replaces();
    let (before, after) = (sides.live.clone(), After::UnknownUntil(waits_for));
    FieldChange { name: name.to_owned(), before, after, drift: false, forces_replacement }
}

fn set(name: &str, value: Value) -> FieldChange {
    let after = After::Value(value);
    FieldChange { name: name.to_owned(), before: Value::Null, after, drift: false, forces_replacement: false }
}

/// The fields that are set, less our own tags and the settings, which say nothing about the resource.
fn describe_new(decision: &Decision, rules: &Rules) -> Vec<FieldChange> {
    let mut fields = Vec::new();
    for (name, value) in &decision.want {
        match (rules.field(name).mode, decision.unknown.get(name), value) {
            (Mode::Setting, ..) | (_, None, Value::Null) => {}
            (_, Some(waits_for), _) => {
                fields.push(FieldChange { after: After::UnknownUntil(waits_for.clone()), ..set(name, Value::Null) });
            }
            (Mode::Keyed, None, Value::Object(map)) => {
                let shown = map.iter().filter(|(key, _)| name != TAGS || !key.starts_with(TAG_PREFIX));
                fields.extend(shown.map(|(key, value)| set(&format!("{name}.{key}"), value.clone())));
            }
            (_, None, Value::Array(items)) if items.is_empty() => {}
            (_, None, Value::Object(map)) if map.is_empty() => {}
            (_, None, value) => fields.push(set(name, value.clone())),
        }
    }
    fields
}
