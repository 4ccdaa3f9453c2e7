//! Rules between fields. Rules for one value alone are attributes of the model.

mod access;
mod cluster;
mod data;
mod dns;
mod existing;
mod grants;
mod iam;
mod karpenter;
mod network;
mod node_kinds;
mod nodes;
mod principals;
mod references;
mod stores;
mod subnets;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use references::check as references;

use crate::Config;
use crate::path::Path;
use crate::problem::{Flaw, Problems, quote};
use crate::tree::Node;

/// AWS allows 50, and 6 are ours.
const MAX_TAGS: usize = 44;

pub fn config(config: &Config, tree: &Node, broken: &HashSet<Path>, problems: &mut Problems) {
    let check = &mut Check { config, tree, broken, problems };
    cluster::check(check);
    existing::check(check);
    network::check(check);
    subnets::check(check);
    nodes::check(check);
    iam::check(check);
    access::check(check);
    data::check(check);
    dns::check(check);
    stores::check(check);
    grants::check(check);
    principals::check(check);
    karpenter::check(check);
}

struct Check<'a> {
    config: &'a Config,
    tree: &'a Node,
    broken: &'a HashSet<Path>,
    problems: &'a mut Problems,
}

/// A field's name, and whether it is given.
type Given<'a> = (&'a str, bool);

impl Check<'_> {
    fn fail(&mut self, path: &Path, message: impl Into<String>, hint: impl Into<String>) {
        if !self.is_broken(path) {
            self.problems.add(path.locate(self.tree), path, Flaw::new(message, hint));
        }
    }

    /// Whether the field has been reported already. Its value in the config then means nothing.
    fn is_broken(&self, path: &Path) -> bool {
        self.broken.contains(path)
    }

    fn has_existing_vpc(&self) -> bool {
        self.config.vpc.is_existing() || on(self.config.existing_cluster)
    }

    fn has_region(&self) -> bool {
        !self.config.metadata.region.is_empty() && !self.is_broken(&Path::new("metadata.region"))
    }

    fn zone_in_region(&mut self, at: &Path, zone: &str) {
        let region = &self.config.metadata.region;
        if self.has_region() && zone.strip_prefix(region).is_none_or(|letter| letter.len() != 1) {
            self.fail(at, format!("{} is not a zone of {region}", quote(zone)), format!("use one like `{region}a`"));
        }
    }

    /// Refuses each of `fields` that is given. `why` continues "cannot be used".
    fn forbid(&mut self, at: &Path, fields: &[Given], why: &str) {
        for (name, _) in fields.iter().filter(|(_, given)| *given) {
            self.fail(
                &at.key(name),
                format!("`{name}` cannot be used {why}"),
                "remove it, or change the other setting",
            );
        }
    }

    fn at_most_one(&mut self, at: &Path, fields: &[Given]) {
        if let Some(first) = fields.iter().position(|(_, given)| *given) {
            self.forbid(at, &fields[first + 1..], &format!("together with `{}`", fields[first].0));
        }
    }

    fn at_least_one(&mut self, at: &Path, fields: &[Given]) {
        if !fields.iter().any(|(name, given)| *given || self.is_broken(&at.key(name))) {
            let names: Vec<_> = fields.iter().map(|(name, _)| format!("`{name}`")).collect();
            self.fail(at, format!("{} is missing", names.join(" or ")), "add it here");
        }
    }

    fn exactly_one(&mut self, at: &Path, fields: &[Given]) {
        self.at_least_one(at, fields);
        self.at_most_one(at, fields);
    }

    /// Refuses each name that came before. An empty name has been reported as missing.
    fn unique(&mut self, what: &str, names: impl IntoIterator<Item = (Path, impl AsRef<str>)>) {
        let mut seen = HashMap::new();
        for (path, name) in names {
            let name = name.as_ref();
            if let Some(first) = seen.get(name) {
                self.fail(
                    &path,
                    format!("duplicate {what} {}", quote(name)),
                    format!("`{first}` has it too; keep one"),
                );
            } else if !name.is_empty() {
                seen.insert(name.to_owned(), path);
            }
        }
    }

    /// The `tags` under `at`, which a resource gets on top of the cluster's.
    fn tags(&mut self, at: &Path, own: &BTreeMap<String, String>) {
        let shared = &self.config.metadata.tags;
        let is_shared = std::ptr::eq(own, shared);
        if own.is_empty() || !is_shared && shared.len() > MAX_TAGS {
            return;
        }
        let at = at.key("tags");
        let inherited = shared.keys().filter(|key| !own.contains_key(*key));
        let count = own.len() + inherited.clone().count();
        if count > MAX_TAGS {
            let counted = if is_shared { "" } else { ", with `metadata.tags`," };
            let hint = "AWS allows 50 on a resource and eksctl-rs needs 6; remove some";
            self.fail(&at, format!("{count} tags{counted} are more than the limit of {MAX_TAGS}"), hint);
        }
        let mut seen: HashMap<_, _> = inherited.map(|key| (key.to_lowercase(), key)).collect();
        for key in own.keys() {
            if let Some(other) = seen.insert(key.to_lowercase(), key) {
                let message = format!("the tag keys {} and {} differ only in case", quote(other), quote(key));
                self.fail(&at.key(key), message, "IAM takes them for the same key; keep one spelling");
            }
        }
    }
}

/// The items of the list at `path`, each with its own path.
fn each<'a, T>(path: &Path, items: &'a [T]) -> impl Iterator<Item = (Path, &'a T)> + use<'a, T> {
    let path = path.clone();
    items.iter().enumerate().map(move |(index, item)| (path.index(index), item))
}

fn on(flag: Option<bool>) -> bool {
    flag == Some(true)
}

/// Whether a section of flags has any that is true.
fn any_on(flags: &impl serde::Serialize) -> bool {
    serde_json::json!(flags).as_object().is_some_and(|flags| flags.values().any(|flag| flag == true))
}
