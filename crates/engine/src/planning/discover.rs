//! Looking, before a create, for what is already there.
//!
//! It keeps a second stack from being built beside one whose state is lost, fails at plan time on a name that is taken,
//! and takes up resources that are provably ours but that state does not know.

use std::collections::{HashMap, HashSet};

use futures::future::try_join_all;
use serde_json::Value;

use super::diff::{Diff, claim};
use super::{Decision, Snapshot, Work};
use crate::kind::Mode;
use crate::owner::{self, new_token};
use crate::registry::Registered;
use crate::state::Record;
use crate::{Address, Class, Error, Fault, Fields, Graph, Live, Node, Notice, Pace, Registry, Rules, Status};

/// Remembers its searches, since a plan is made again after each find.
#[derive(Default)]
pub(crate) struct Discovery {
    found: HashMap<(Address, Vec<String>), Vec<Live<Fields>>>,
    remnants_sought: HashSet<Address>,
}

struct Wanted<'a> {
    address: &'a Address,
    node: &'a Node,
    decision: &'a Decision,
    kind: &'a Registered,
}

enum Verdict {
    Unrelated,
    Ours,
    Borrowed,
    Obstacle(Error),
}

impl Discovery {
    /// Adds what it finds to the snapshot, and says whether there was anything.
    pub async fn run(
        &mut self,
        registry: &Registry,
        (graph, decisions): (&Graph, &[Decision]),
        snapshot: &mut Snapshot,
        pace: &Pace,
    ) -> Result<bool, Error> {
        let mut wanted = Vec::new();
        for ((address, node), decision) in graph.nodes.iter().zip(decisions) {
            let kind = &**registry.get(&node.kind)?;
            let searchable = match kind.rules.claim {
                [] => decision.unknown.is_empty(),
                _ => decision.claim_is_known(&kind.rules),
            };
            if searchable && matches!(decision.work, Work::Create { .. }) {
                wanted.push(Wanted { address, node, decision, kind });
            }
        }
        if wanted.is_empty() {
            return Ok(false);
        }
        let unsearched = wanted.iter().filter(|wanted| !self.found.contains_key(&wanted.key()));
        let searches: Vec<_> = unsearched.map(|wanted| wanted.search(snapshot, pace)).collect();
        for (wanted, result) in try_join_all(searches).await? {
            let unchecked = |fault: Fault| Notice { address: wanted.address.clone(), message: fault.to_string() };
            let found = result.map_err(|fault| snapshot.unchecked.push(unchecked(fault))).unwrap_or_default();
            self.found.insert(wanted.key(), found);
        }

        // What is only borrowed at one address must be judged again for another, or the create would take it for ours.
        let holding = |r: &Record| Some((r.kind.clone(), r.id.clone()?, r.borrowed.then(|| r.address.clone())));
        let held: HashSet<_> = snapshot.state.resources.values().filter_map(holding).collect();
        let (mut obstacles, mut adopted) = (Vec::new(), false);
        for wanted in &wanted {
            adopted |= self.take_remnants(registry, wanted, snapshot, pace).await?;
            let Some(found) = self.found.get_mut(&wanted.key()) else { continue };
            let is_held = |live: &Live<Fields>, at| held.contains(&(wanted.node.kind.clone(), live.id.clone(), at));
            found.retain(|live| !is_held(live, None) && !is_held(live, Some(wanted.address.clone())));
            for live in found.iter() {
                match wanted.judge(live, snapshot) {
                    Verdict::Unrelated => {}
                    Verdict::Obstacle(error) => obstacles.push(error),
                    verdict => {
                        adopt(snapshot, wanted, live.clone(), matches!(verdict, Verdict::Borrowed));
                        adopted = true;
                        break;
                    }
                }
            }
        }
        // A find can make references known, and so turn an obstacle into something of ours.
        match obstacles.into_iter().min_by_key(|error| !matches!(error, Error::Namesake { .. })) {
            Some(error) if !adopted => Err(error),
            _ => Ok(adopted),
        }
    }

    /// Data that an earlier resource at this address left must not be passed over because state has lost it.
    async fn take_remnants(
        &mut self,
        registry: &Registry,
        wanted: &Wanted<'_>,
        snapshot: &mut Snapshot,
        pace: &Pace,
    ) -> Result<bool, Error> {
        let Some(kind) = wanted.kind.rules.leaves.filter(|_| self.remnants_sought.insert(wanted.address.clone()))
        else {
            return Ok(false);
        };
        let (kind, stack, holders) = (registry.get(kind)?, snapshot.stack().clone(), snapshot.holders());
        let search = owner::search(&stack, Some(wanted.address));
        let found = kind.candidates(&kind.defaults, &search, pace).await;
        let mut found = found.map_err(|fault| Error::read(wanted.address, fault))?;
        found.retain(|live| {
            search.tags.iter().all(|(key, value)| owner::tag(&live.spec, key) == Some(value))
                && live.status != Status::Deleting
                && !holders.contains_key(&(kind.name.to_owned(), live.id.clone()))
        });
        for live in &found {
            if owner::tag(&live.spec, owner::STACK_ID) != Some(&stack.id) {
                let (kind, id) = (kind.name.to_owned(), live.id.clone());
                return Err(Error::Namesake { name: stack.name, region: stack.region, kind, id });
            }
            let record = found_record(wanted.address.clone(), kind, live);
            snapshot.insert(new_token(), record, live.clone(), &kind.rules);
        }
        Ok(!found.is_empty())
    }
}

impl<'a> Wanted<'a> {
    fn key(&self) -> (Address, Vec<String>) {
        (self.address.clone(), claim(&self.kind.rules, &self.decision.want))
    }

    async fn search(
        &self,
        snapshot: &Snapshot,
        pace: &Pace,
    ) -> Result<(&Self, Result<Vec<Live<Fields>>, Fault>), Error> {
        let search = owner::search(snapshot.stack(), Some(self.address));
        match self.kind.candidates(&self.decision.want, &search, pace).await {
            Err(fault) if fault.class != Class::Unreachable => Err(Error::read(self.address, fault)),
            result => Ok((self, result)),
        }
    }

    fn judge(&self, live: &Live<Fields>, snapshot: &Snapshot) -> Verdict {
        let (rules, stack, want) = (&self.kind.rules, snapshot.stack(), &self.decision.want);
        let holds_name = !rules.claim.is_empty() && claim(rules, &live.spec) == claim(rules, want);
        let (kind, id) = (self.node.kind.clone(), live.id.clone());
        let taken = Error::Taken { address: self.address.clone(), kind: kind.clone(), id: id.clone() };
        let dead = matches!(live.status, Status::Failed { .. } | Status::Deleting);
        if !rules.tagged {
            // With no tags to go by, it is ours if it is tied to a resource of ours.
            let diff = Diff { rules, want, applied: want, live: &live.spec };
            let is_borrowed = |address| snapshot.at(address).is_some_and(|(_, record, _)| record.borrowed);
            let refers = |name: &String| {
                self.node
                    .fields
                    .get(name)
                    .is_some_and(|expr| expr.references().iter().any(|r| !is_borrowed(&r.address)))
            };
            let known = |name: &String| !self.decision.unknown.contains_key(name);
            let mut proofs = diff.fields().filter(|(name, _)| rules.shared != Some(name.as_str()));
            let tied = proofs.any(|(name, s)| refers(name) && known(name) && s.is_compared() && !s.differs());
            return match (holds_name, tied || self.node.adopts) {
                (false, _) => Verdict::Unrelated,
                (true, true) => Verdict::Ours,
                _ if self.decision.unknown.is_empty() && diff.changed().is_empty() => Verdict::Borrowed,
                _ => Verdict::Obstacle(taken),
            };
        }
        let is_ours = owner::tag(&live.spec, owner::STACK_ID) == Some(&stack.id);
        let is_here = owner::tag(&live.spec, owner::ADDRESS) == Some(&owner::label(self.address));
        if is_ours && is_here && (holds_name || !dead) || holds_name && self.node.adopts {
            Verdict::Ours
        } else if !is_ours && owner::is_namesake(&live.spec, stack) && !dead && live.status != Status::Restorable {
            Verdict::Obstacle(Error::Namesake { name: stack.name.clone(), region: stack.region.clone(), kind, id })
        } else if holds_name && live.status != Status::Deleting {
            Verdict::Obstacle(taken)
        } else {
            Verdict::Unrelated
        }
    }
}

fn adopt(snapshot: &mut Snapshot, wanted: &Wanted, live: Live<Fields>, borrowed: bool) {
    let rules = &wanted.kind.rules;
    let mut record = found_record(wanted.address.clone(), wanted.kind, &live);
    // What cannot be read is taken to be as the config has it; a name of ours can be read.
    let unread = |name: &String| matches!(rules.field(name).mode, Mode::CreateOnly | Mode::Setting);
    let is_name = |name: &String| rules.successor.is_some_and(|(field, _)| field == name);
    record.spec.extend(wanted.decision.want.clone().into_iter().filter(|(name, _)| unread(name) && !is_name(name)));
    record.borrowed = borrowed;
    let token = found_token(snapshot, &live);
    snapshot.insert(token, record, live, rules);
}

/// The record of a resource that state did not know. No key of its maps is known to be ours.
fn found_record(address: Address, kind: &Registered, live: &Live<Fields>) -> Record {
    let rules: &Rules = &kind.rules;
    let mut spec = live.spec.clone();
    for (_, map) in spec.iter_mut().filter(|(name, _)| rules.field(name).mode == Mode::Keyed) {
        *map = Value::Object(Fields::new());
    }
    Record::new(address, kind.name, spec)
}

/// The token that it was created with, unless another record has that.
pub(super) fn found_token(snapshot: &Snapshot, live: &Live<Fields>) -> String {
    let is_free = |token: &&str| !snapshot.state.resources.contains_key(*token) && !snapshot.gone.contains_key(*token);
    owner::tag(&live.spec, owner::TOKEN).filter(is_free).map_or_else(new_token, str::to_owned)
}
