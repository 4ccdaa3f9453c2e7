//! Refuses a plan after which nobody could administer the cluster.
//!
//! Entries that others have put in `aws-auth`, and RBAC bindings, do not count: only some callers can read them, and a
//! plan must be the same for all.

use std::collections::BTreeSet;

use eksctl_config::{AccessScopeType, AuthenticationMode};

use super::access::{self, ENTRIES};
use super::principal::Principal;
use crate::build::cluster::ControlPlane;
use crate::build::{Built, Context};
use crate::kinds::access::{AccessEntry, AccessPolicy};
use crate::kinds::kube::IdentityMapping;
use crate::queries::identity::PolicyHolders;

const POLICY: &str = "cluster-access-policy/AmazonEKSClusterAdminPolicy";
const MASTERS: &str = "system:masters";

pub fn is_administrator(entry: &eksctl_config::AccessEntry) -> bool {
    let mut policies = entry.access_policies.iter();
    policies.any(|own| own.policy_arn.ends_with(POLICY) && own.access_scope.scope_type == AccessScopeType::Cluster)
}

pub fn check(cx: &mut Context, cluster: &ControlPlane, listed: &[eksctl_config::AccessEntry]) -> Built {
    let policy_arn = format!("arn:{}:eks::aws:{POLICY}", cx.account.partition);
    let has_one = if listed.iter().any(is_administrator) {
        true
    } else if cx.snapshot.id(cluster.handle.address()).is_none() {
        // Nobody else could write the mappings of a new cluster.
        cluster.creator_is_admin
    } else {
        // Without access entries, the creator's rights cannot be taken away.
        cluster.authentication_mode == AuthenticationMode::ConfigMap
            || maps_one(cx, listed)
            || keeps_one(cx, listed, &policy_arn)?
    };
    if has_one {
        return Ok(());
    }
    let hint = format!("give a role an access entry with {policy_arn} and `accessScope: {{type: cluster}}`");
    Err(cx.reject("accessConfig", "this would leave the cluster with no administrator", hint))
}

/// A principal's access entry hides its mapping.
fn maps_one(cx: &Context, listed: &[eksctl_config::AccessEntry]) -> bool {
    let hidden: BTreeSet<_> = listed.iter().map(|entry| Principal::of(&entry.principal_arn).identity()).collect();
    let masters = cx.config.iam_identity_mappings.iter().filter(|mapping| mapping.groups.iter().any(|g| g == MASTERS));
    masters.filter_map(|mapping| mapping.arn.as_ref()).any(|arn| !hidden.contains(&Principal::of(arn).identity()))
}

/// The file names no administrator: says whether the plan leaves one all the same, or takes none away.
fn keeps_one(cx: &mut Context, listed: &[eksctl_config::AccessEntry], policy_arn: &str) -> Built<bool> {
    let snapshot = cx.snapshot;
    let listed: BTreeSet<_> = listed.iter().map(|e| access::address(cx, e)).collect();
    let policies = snapshot.all::<AccessPolicy>().into_values();
    let demoted: BTreeSet<_> = policies.filter(|policy| policy.policy_arn == policy_arn).map(|p| p.entry).collect();
    let entries = snapshot.all::<AccessEntry>().into_iter().filter(|(at, _)| at.is_within(&ENTRIES.into()));
    let going =
        entries.filter(|(at, _)| !listed.contains(at) || snapshot.id(at).is_some_and(|id| demoted.contains(id)));
    let going: BTreeSet<_> = going.map(|(_, entry)| entry.principal_arn).collect();
    let unmaps_one = snapshot.all::<IdentityMapping>().values().any(|own| own.groups.iter().any(|g| g == MASTERS));
    if going.is_empty() && !unmaps_one {
        return Ok(true);
    }
    let mut holders = cx.ask(PolicyHolders { cluster: cx.name().to_owned(), policy_arn: policy_arn.to_owned() })?;
    // No person can take a service-linked role.
    holders.retain(|arn| !arn.contains(":role/aws-service-role/"));
    Ok(holders.iter().any(|arn| !going.contains(arn)) || holders.is_empty() && !unmaps_one)
}
