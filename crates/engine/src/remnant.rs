//! What a deletion leaves behind so that no data is lost, such as a final snapshot.
//!
//! A remnant stands in state as a retired record at the address of its origin. No graph holds it: it stays, with the
//! data that it depends on, until a destroy deletes data.

use std::collections::BTreeSet;

use crate::owner::{self, new_token, short_hash};
use crate::registry::typed;
use crate::state::{Phase, Record};
use crate::{Address, Fields, Guard, Kind, Live, Registry, Snapshot, Status, Tags};

/// A remnant, as a [`Blueprint`](crate::Blueprint) sees it.
#[derive(Clone, Debug)]
pub struct Remnant<K> {
    /// Its id.
    pub id: String,
    /// Its live spec.
    pub spec: K,
    /// A destroy left it, as opposed to a removal or replacement that the user consented to.
    pub of_destroy: bool,
}

fn suffix(token: &str, of_destroy: bool) -> String {
    format!("-{}-{}", if of_destroy { "final" } else { "removed" }, short_hash(token))
}

/// The id of the remnant of the resource with this id and token.
pub(crate) fn id(origin: &str, token: &str, of_destroy: bool) -> String {
    format!("{origin}{}", suffix(token, of_destroy))
}

/// Whether the id has the form of a remnant's, for a service that must be asked for each one's tags.
pub fn may_be_remnant(id: &str) -> bool {
    matches!(id.rsplit('-').nth(1), Some("final" | "removed"))
}

/// Whether this is a remnant. Copies that people make inherit the same tags, and are theirs.
pub fn is_remnant(id: &str, tags: &Tags) -> bool {
    tags.get(owner::TOKEN).is_some_and(|token| [true, false].iter().any(|&of| id.ends_with(&suffix(token, of))))
}

fn is_sound(live: &Live<Fields>) -> bool {
    !matches!(live.status, Status::Failed { .. } | Status::Deleting)
}

impl Snapshot {
    /// The remnants of resources that were at `address`.
    pub fn remnants<K: Kind>(&self, address: &Address) -> Vec<Remnant<K>> {
        let here = self.state.resources.iter().filter(|(_, r)| r.kind == K::NAME && r.address == *address);
        let live = here.filter_map(|(token, _)| self.live.get(token)).filter(|live| is_sound(live));
        let remnants = live.filter_map(|live| {
            let of_destroy = live.id.rsplit('-').nth(1) == Some("final");
            Some(Remnant { id: live.id.clone(), spec: typed(&live.spec).ok()?, of_destroy })
        });
        remnants.collect()
    }

    /// Whether a resource is at `address` that has neither failed nor begun to go.
    pub fn is_sound(&self, address: &Address) -> bool {
        self.at(address).is_some_and(|(.., live)| is_sound(live))
    }

    /// The token and record for the remnant of `origin`, written before the deletion is asked for.
    pub(crate) fn remnant_record(
        &self,
        registry: &Registry,
        origin: &Record,
        kind: &str,
        id: String,
    ) -> (String, Record) {
        let token = self.holders().remove(&(kind.to_owned(), id.clone())).unwrap_or_else(new_token);
        let mut record = Record::new(origin.address.clone(), kind, Fields::new());
        (record.id, record.retired, record.phase) = (Some(id), true, Phase::Ready);
        record.depends_on = origin.depends_on.iter().filter(|d| self.is_data(registry, &d.token)).cloned().collect();
        (token, record)
    }

    fn is_data(&self, registry: &Registry, token: &str) -> bool {
        let kind = self.state.resources.get(token).and_then(|record| registry.get(&record.kind).ok());
        kind.is_some_and(|kind| kind.rules.guard == Guard::Data)
    }

    /// The remnants, and apart from them the data that they and those still to come need beyond what is `wanted`.
    pub(crate) fn remnants_and_needs(
        &self,
        registry: &Registry,
        wanted: &BTreeSet<&String>,
    ) -> (BTreeSet<String>, BTreeSet<String>) {
        let unwanted = || self.state.resources.iter().filter(|(token, _)| !wanted.contains(token));
        let (mut remnants, mut needs) = (BTreeSet::new(), BTreeSet::new());
        for (token, record) in unwanted() {
            let Ok(kind) = registry.get(&record.kind) else { continue };
            remnants.extend(kind.rules.remnant.then(|| token.clone()));
            if kind.rules.remnant || kind.rules.leaves.is_some() {
                let needed = unwanted().filter(|other| self.needs((token, record), *other)).map(|(token, _)| token);
                needs.extend(needed.filter(|token| self.is_data(registry, token)).cloned());
            }
        }
        (remnants, needs)
    }

    /// A record that was rebuilt from tags has no dependencies, so its place and the ARNs in its spec count too.
    fn needs(&self, (token, record): (&String, &Record), (other_token, other): (&String, &Record)) -> bool {
        let names =
            |arn: &String| self.live.get(token).is_some_and(|live| live.spec.values().any(|value| value == arn));
        record.depends_on.iter().any(|dependency| dependency.token == *other_token)
            || other.address != record.address && other.address.is_within(&record.address)
            || other_token != token && other.outputs.get("arn").is_some_and(names)
    }
}
