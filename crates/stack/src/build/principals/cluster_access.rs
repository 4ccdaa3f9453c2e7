//! `clusterAccess`, as access entries.

use std::collections::HashMap;

use eksctl_config::{
    AccessEntry, AccessPolicy, AccessScope, AccessScopeType, AuthenticationMode, ClusterLevel, ClusterRights,
};
use eksctl_engine::Address;

use super::{roles, users};
use crate::build::cluster::ControlPlane;
use crate::build::identity::Principal;
use crate::build::{Built, Context};
use crate::queries::principals::GroupMembers;

/// The entries of `accessConfig`, followed by those of the users, the roles and the groups' members. EKS takes one entry
/// for a principal, so one that is named in several places gets all that they give.
pub fn access_entries(cx: &mut Context, cluster: &ControlPlane) -> Built<Vec<AccessEntry>> {
    let iam = &cx.config.iam;
    let own = (iam.users.iter().map(|user| (users::address(user), "user", &user.cluster)))
        .chain(iam.roles.iter().map(|role| (roles::address(role), "role", &role.cluster)))
        .filter(|(.., rights)| !rights.is_empty());
    let mut holders: Vec<_> = own.filter_map(|(at, class, rights)| Some((arn(cx, &at, class)?, rights))).collect();
    let members = cx.each(&iam.groups, |cx, group| match cx.ask(GroupMembers(group.name.clone()))? {
        Some(members) => Ok(members.into_iter().map(|arn| (arn, &group.cluster))),
        None => {
            let (path, message) = (format!("iam.groups.{}", group.name), format!("IAM has no group {}", group.name));
            Err(cx.reject(&path, message, "create the group, or check its name"))
        }
    })?;
    holders.extend(members.into_iter().flatten());
    if !holders.is_empty() && cluster.authentication_mode == AuthenticationMode::ConfigMap {
        let message = "the cluster's authentication mode is CONFIG_MAP, which has no access entries";
        return Err(cx.reject("iam", message, "use `iamIdentityMappings` in place of `clusterAccess`"));
    }

    let mut entries = cx.config.access_config.access_entries.clone();
    let identities = entries.iter().map(|entry| Principal::of(&entry.principal_arn).identity());
    let mut positions: HashMap<_, _> = identities.zip(0..).collect();
    for (principal_arn, rights) in holders {
        let position = *positions.entry(Principal::of(&principal_arn).identity()).or_insert_with(|| {
            entries.push(AccessEntry { principal_arn, ..AccessEntry::default() });
            entries.len() - 1
        });
        add_rights(cx, &mut entries[position], rights);
    }
    Ok(entries)
}

fn arn(cx: &Context, address: &Address, class: &str) -> Option<String> {
    let spec = cx.graph.node(address)?.sketch();
    Some(cx.account.iam_arn(&format!("{class}{}{}", spec.get("path")?.as_str()?, spec.get("name")?.as_str()?)))
}

fn add_rights(cx: &Context, entry: &mut AccessEntry, rights: &ClusterRights) {
    unite(&mut entry.kubernetes_groups, &rights.kubernetes_groups);
    for access in &rights.cluster_access {
        let name = match access.access {
            ClusterLevel::View => "View",
            ClusterLevel::Edit => "Edit",
            ClusterLevel::Admin => "Admin",
            ClusterLevel::ClusterAdmin => "ClusterAdmin",
        };
        let policy_arn = format!("arn:{}:eks::aws:cluster-access-policy/AmazonEKS{name}Policy", cx.account.partition);
        let policies = &mut entry.access_policies;
        let position = policies.iter().position(|policy| policy.policy_arn == policy_arn).unwrap_or_else(|| {
            policies.push(AccessPolicy { policy_arn, access_scope: AccessScope::default() });
            policies.len() - 1
        });
        let scope = &mut policies[position].access_scope;
        if access.all_namespaces == Some(true) {
            *scope = AccessScope { scope_type: AccessScopeType::Cluster, namespaces: Vec::new() };
        } else if scope.scope_type == AccessScopeType::Namespace {
            unite(&mut scope.namespaces, &access.namespaces);
        }
    }
}

fn unite(names: &mut Vec<String>, more: &[String]) {
    names.extend_from_slice(more);
    names.sort();
    names.dedup();
}
