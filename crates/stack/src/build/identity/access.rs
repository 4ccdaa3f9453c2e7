//! Access entries, and the identity provider.

use std::collections::HashMap;

use eksctl_config::AccessScopeType;
use eksctl_engine::{Address, Handle, Input, Kind, Node, Tags};

use super::principal::Principal;
use crate::build::cluster::ControlPlane;
use crate::build::context::text_of;
use crate::build::nodes::Compute;
use crate::build::{Built, Context};
use crate::kinds::access::{AccessEntry, AccessPolicy, IdentityProvider};
use crate::kinds::addon::Addon;
use crate::kinds::iam::Role;
use crate::kinds::user::User;
use crate::queries::cluster::RoleArn;

type Listed = eksctl_config::AccessEntry;

pub const ENTRIES: &str = "accessConfig.accessEntries";

/// Lets the nodes of a role join. `entry_type` is `EC2_LINUX` or `EC2_WINDOWS`. EKS takes one entry for each role, and
/// binds it to the role's hidden id: for a role of ours, pass a reference to `Role::ARN`.
pub fn node_entry(
    cx: &mut Context,
    cluster: &ControlPlane,
    address: Address,
    role_arn: Input,
    entry_type: &str,
) -> Address {
    let (cluster, entry_type, tags) = (cluster.handle.id(), entry_type.to_owned(), cx.tags(Tags::new()));
    cx.graph.add(&address, AccessEntry { cluster, principal_arn: role_arn, entry_type, tags, ..Default::default() });
    address
}

/// Comes after every role and Kubernetes object of ours is in the graph.
pub fn entries(cx: &mut Context, cluster: &ControlPlane, listed: &[Listed]) -> Built {
    let (roles, mut seen) = (own_principals(cx), HashMap::new());
    let policies = cx.each(listed.iter().enumerate(), |cx, (index, listed)| {
        let (arn, field) = (&listed.principal_arn, format!("{ENTRIES}[{index}].principalARN"));
        if let Some(other) = seen.insert(Principal::of(arn).identity(), arn) {
            return Err(cx.reject(&field, format!("this is the same principal as {other}"), "merge the two entries"));
        }
        entry(cx, cluster, listed, &field, &roles)
    })?;
    // The caller's own way into Kubernetes may be one of these.
    let policies: Vec<_> = policies.into_iter().flatten().collect();
    let objects = cx.graph.nodes().filter(|(_, node)| node.kind().starts_with("kubernetes."));
    for object in objects.map(|(address, _)| address.clone()).collect::<Vec<_>>() {
        cx.graph.after(object, &policies);
    }
    Ok(())
}

pub fn address(cx: &Context, listed: &Listed) -> Address {
    Address::from(ENTRIES).child(Principal::of(&listed.principal_arn).key(&cx.account.id))
}

/// The roles and users in the graph, by their [`Principal::key`] in lower case.
fn own_principals(cx: &Context) -> HashMap<String, Address> {
    let key = |node: &Node| {
        let (_, class) = [(Role::NAME, "role"), (User::NAME, "user")].into_iter().find(|(of, _)| *of == node.kind())?;
        Some(format!("{class}/{}", node.sketch().get("name")?.as_str()?.to_lowercase()))
    };
    cx.graph.nodes().filter_map(|(at, node)| Some((key(node)?, at.clone()))).collect()
}

/// Adds an entry with its policies, and returns those that hold in the whole cluster.
fn entry(
    cx: &mut Context,
    cluster: &ControlPlane,
    listed: &Listed,
    field: &str,
    roles: &HashMap<String, Address>,
) -> Built<Vec<Address>> {
    let (at, principal) = (address(cx, listed), Principal::of(&listed.principal_arn));
    let own = roles.get(&principal.key(&cx.account.id).to_lowercase());
    let principal_arn = match own {
        Some(role) if is_of_nodes(cx, role) => {
            return Err(cx.reject(field, format!("this is {role}, which has an entry already"), "remove this entry"));
        }
        Some(user) if !principal.is_role_of(&cx.account.id) => Handle::at(user).get(User::ARN),
        Some(role) => Handle::at(role).get(Role::ARN),
        None => with_path(cx, &at, &listed.principal_arn, field)?.into(),
    };
    let spec = AccessEntry {
        cluster: cluster.handle.id(),
        principal_arn,
        entry_type: listed.entry_type.map_or_else(|| AccessEntry::STANDARD.to_owned(), text_of),
        groups: listed.kubernetes_groups.clone(),
        username: listed.kubernetes_username.clone(),
        tags: cx.tags(Tags::new()),
    };
    let entry = cx.graph.add(&at, spec);
    let is_creator =
        cluster.creator_arn.as_ref().is_some_and(|arn| Principal::of(arn).identity() == principal.identity());
    if is_creator && cluster.creator_is_admin {
        cx.graph.adopt(&entry);
        if cx.snapshot.id(&at).is_none() && !super::administrators::is_administrator(listed) {
            cx.graph
                .notice(&at, "as the cluster's creator, it also keeps the administrator's policy that EKS gives it");
        }
    }
    let mut cluster_wide = Vec::new();
    for policy in &listed.access_policies {
        let (policy_arn, scope) = (policy.policy_arn.clone(), &policy.access_scope);
        let at = at.child("accessPolicies").child(policy_arn.rsplit('/').next().unwrap_or_default());
        cx.graph.add(&at, AccessPolicy { entry: entry.id(), policy_arn, namespaces: scope.namespaces.clone() });
        cluster_wide.extend((scope.scope_type == AccessScopeType::Cluster).then_some(at));
    }
    Ok(cluster_wide)
}

fn is_of_nodes(cx: &Context, role: &Address) -> bool {
    matches!(role.section(), "managedNodeGroups" | "nodeGroups" | "fargateProfiles")
        || role.as_str() == "karpenter.nodes" && cx.graph.node(&"karpenter.accessEntry".into()).is_some()
}

/// An entry needs a role's path, which STS and `aws-auth` leave out, and which every SSO role has.
fn with_path(cx: &mut Context, at: &Address, arn: &str, field: &str) -> Built<String> {
    let principal = Principal::of(arn);
    if principal.has_path || !principal.is_role_of(&cx.account.id) {
        return Ok(arn.to_owned());
    }
    if let Some(entry) = cx.snapshot.live::<AccessEntry>(at) {
        return Ok(entry.principal_arn);
    }
    match cx.ask(RoleArn(principal.name.to_owned()))? {
        Some(arn) => Ok(arn),
        None => Err(cx.reject(field, format!("the account has no role {}", principal.name), "check its name")),
    }
}

/// EKS holds the cluster for many minutes over this, so it comes after the nodes and the add-ons.
pub fn identity_provider(cx: &mut Context, cluster: &ControlPlane, compute: &Compute) {
    for listed in &cx.config.identity_providers {
        let spec = IdentityProvider {
            cluster: cluster.handle.id(),
            name: listed.name.clone(),
            issuer_url: listed.issuer_url.clone(),
            client_id: listed.client_id.clone(),
            username_claim: listed.username_claim.clone(),
            username_prefix: listed.username_prefix.clone(),
            groups_claim: listed.groups_claim.clone(),
            groups_prefix: listed.groups_prefix.clone(),
            required_claims: listed.required_claims.clone(),
            tags: cx.tags(&listed.tags),
        };
        let addons = cx.graph.nodes().filter(|(_, node)| node.kind() == Addon::NAME).map(|(at, _)| at);
        let earlier: Vec<_> = addons.chain(&compute.ready).cloned().collect();
        let provider = cx.graph.add(Address::from("identityProviders").child(&listed.name), spec);
        cx.graph.after(provider, earlier);
    }
}
