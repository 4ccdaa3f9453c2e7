//! `grants`: the least policies that let an identity use the stack's stores.

mod packing;
mod stores;

use std::collections::BTreeMap;

use eksctl_config::{Access, Grant};
use eksctl_engine::Address;
pub use packing::Permission;
use serde_json::Value;

use super::role::{self, BuiltRole, RoleWish};
use super::{Built, Context};

const POLICY: &str = "grants";
/// A login is granted by an id that RDS gives out only with the instance. It has a policy of its own, so that nothing
/// else waits for the database.
const LOGINS: &str = "database-logins";

/// Managed policies by name, which allow `grants` and `more`.
pub fn policies(cx: &Context, grants: &[Grant], more: Option<Permission>) -> BTreeMap<String, Value> {
    let permissions = |logins: bool| {
        let chosen = grants.iter().filter(move |grant| (grant.access == Access::Connect) == logins);
        chosen.flat_map(|grant| stores::permissions(cx, grant))
    };
    let named = |name: &'static str, documents: Vec<Value>| {
        (1..).zip(documents).map(move |(number, document)| match number {
            1 => (name.to_owned(), document),
            _ => (format!("{name}-{number}"), document),
        })
    };
    let ordinary = packing::documents(more.into_iter().chain(permissions(false)));
    named(POLICY, ordinary).chain(named(LOGINS, packing::documents(permissions(true)))).collect()
}

/// Adds a role that has `grants` beside what `wish` gives it.
pub fn role(cx: &mut Context, address: Address, mut wish: RoleWish, grants: &[Grant]) -> Built<BuiltRole> {
    wish.managed.extend(policies(cx, grants, None));
    let logins = role::policy_address(&address, LOGINS);
    let mut built = role::role(cx, address, wish)?;
    built.ready.retain(|part| !part.as_str().starts_with(logins.as_str()));
    Ok(built)
}
