//! The role of a group's nodes, and how self-managed nodes come by it and are let into the cluster.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_config::AuthenticationMode;
use eksctl_engine::{Address, Input};

use super::group::Group;
use crate::build::cluster::ControlPlane;
use crate::build::identity::{node_entry, policies};
use crate::build::kube::{Mapping, identity_mapping};
use crate::build::role::{RoleWish, role};
use crate::build::{Built, Context};
use crate::kinds::iam::Role;
use crate::kinds::nodes_launch::InstanceProfile;
use crate::policy;
use crate::queries::cluster::RoleArn;
use crate::queries::nodes::ProfileRole;

pub const DEFAULT_POLICIES: [&str; 3] =
    ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonSSMManagedInstanceCore"];

pub struct NodeRole {
    /// For a role of ours a reference, so that what is bound to a role that was made again is made again too.
    pub arn: Input,
    pub name: Input,
    pub ready: Vec<Address>,
}

/// The roles of others that have been let into the cluster: each one's address there, and whether it is for Windows.
pub type Admitted = BTreeMap<String, (Address, bool)>;

pub fn last_part(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or(arn)
}

/// Checks a role that the file names at `path`.
pub fn check_role(cx: &mut Context, path: &Address, arn: &str) -> Built {
    let (message, hint) = match cx.ask(RoleArn(last_part(arn).to_owned()))? {
        Some(real) if real == arn => return Ok(()),
        Some(real) => (format!("there is no role {arn}"), format!("the role of that name is {real}")),
        None => (format!("there is no role {arn}"), "create it, or remove the field to get a new one".to_owned()),
    };
    Err(cx.reject(path.as_str(), message, hint))
}

/// `in_use` says that the group runs with the role that the file names.
pub fn node_role(cx: &mut Context, group: &Group, in_use: bool) -> Built<NodeRole> {
    let iam = &group.config.iam;
    if let Some(arn) = &iam.instance_role_arn {
        if !in_use {
            check_role(cx, &group.address.child("iam.instanceRoleARN"), arn)?;
        }
        return Ok(NodeRole { arn: arn.into(), name: last_part(arn).into(), ready: Vec::new() });
    }
    let mut wish = RoleWish {
        purpose: group.purpose(),
        name: iam.instance_role_name.clone(),
        trust: policy::trust_service(&cx.account.principal("ec2"), &["sts:AssumeRole"]),
        boundary: iam.instance_role_permissions_boundary.clone(),
        policy_arns: iam.attach_policy_arns.iter().cloned().collect(),
        inline: iam.attach_policy.iter().map(|document| ("attachPolicy".to_owned(), cx.document(document))).collect(),
        tags: group.config.tags.clone(),
        ..RoleWish::default()
    };
    let mut names = BTreeSet::from_iter((!group.managed).then_some("AmazonEC2ContainerRegistryPullOnly"));
    if iam.attach_policy_arns.is_empty() {
        names.extend(DEFAULT_POLICIES);
        if !group.site.needs.cni_has_role {
            policies::for_cni(cx.account, group.site.cluster.ipv6, &mut wish);
        }
    }
    wish.policy_arns.extend(names.into_iter().map(|name| cx.account.aws_policy(name)));
    policies::for_nodes(cx.account, &iam.with_addon_policies, &mut wish);
    let built = role(cx, group.address.child("role"), wish)?;
    Ok(NodeRole { arn: built.handle.get(Role::ARN), name: built.handle.id(), ready: built.ready })
}

/// The ARN of a self-managed group's instance profile, and what its nodes wait for.
pub fn instance_profile(cx: &mut Context, group: &Group, admitted: &mut Admitted) -> Built<(Input, Vec<Address>)> {
    let (iam, address) = (&group.config.iam, group.address.child("instanceProfile"));
    if let Some(arn) = &iam.instance_profile_arn {
        let (message, hint) = match (cx.ask(ProfileRole(last_part(arn).to_owned()))?, &iam.instance_role_arn) {
            (None, _) => (format!("{arn} does not exist or holds no role"), "name a profile with the nodes' role"),
            (Some(held), Some(named)) if held != *named => {
                (format!("the profile holds {held}, not {named}"), "remove instanceRoleARN")
            }
            (Some(held), _) => return Ok((arn.into(), admit(cx, group, held.into(), admitted)?)),
        };
        return Err(group.reject(cx, "iam.instanceProfileARN", message, hint));
    }
    let pinned = cx.snapshot.pinned::<InstanceProfile>(&address).and_then(|profile| profile.role);
    let in_use = pinned.is_some() && pinned.as_deref() == iam.instance_role_arn.as_deref().map(last_part);
    let NodeRole { arn, name: role, mut ready } = node_role(cx, group, in_use)?;
    let (name, tags) = (cx.global_name(&group.purpose(), InstanceProfile::MAX_NAME), cx.tags(&group.config.tags));
    let profile = cx.graph.add(address, InstanceProfile { name, role: Some(role), tags });
    ready.extend(admit(cx, group, arn, admitted)?);
    Ok((profile.get(InstanceProfile::ARN), ready))
}

/// Lets the role's nodes join. A role has one entry, however many groups share it.
fn admit(cx: &mut Context, group: &Group, role: Input, admitted: &mut Admitted) -> Built<Vec<Address>> {
    let (windows, cluster) = (group.family.is_windows(), group.site.cluster);
    let mut address = group.address.child("accessEntry");
    if let Some(arn) = role.known() {
        if let Some((address, for_windows)) = admitted.get(arn) {
            let message = format!("Linux and Windows nodes cannot share the role {arn}");
            return match *for_windows == windows {
                true => Ok(vec![address.clone()]),
                false => Err(group.reject(cx, "iam", message, "give each its own role")),
            };
        }
        if cx.config.access_config.access_entries.iter().any(|entry| entry.principal_arn == arn) {
            return Ok(Vec::new());
        }
        address = foreign_role_entry(arn);
        admitted.insert(arn.to_owned(), (address.clone(), windows));
    }
    Ok(vec![admit_role(cx, cluster, address, role, windows)])
}

/// Where a role of someone else's is let in, whoever uses it.
pub fn foreign_role_entry(arn: &str) -> Address {
    Address::from("accessConfig.nodeRoles").child(last_part(arn))
}

/// Adds an access entry or, if the cluster has none, a mapping.
pub fn admit_role(cx: &mut Context, cluster: &ControlPlane, address: Address, role: Input, windows: bool) -> Address {
    if cluster.authentication_mode != AuthenticationMode::ConfigMap {
        return node_entry(cx, cluster, address, role, if windows { "EC2_WINDOWS" } else { "EC2_LINUX" });
    }
    // aws-auth knows a role without its path.
    let arn = role.known().map(|arn| cx.account.iam_arn(&format!("role/{}", last_part(arn)))).map_or(role, Input::from);
    let groups =
        ["system:bootstrappers", "system:nodes"].into_iter().chain(windows.then_some("eks:kube-proxy-windows"));
    let username = Some("system:node:{{EC2PrivateDNSName}}".to_owned());
    identity_mapping(cx, cluster, address, Mapping { arn, username, groups: groups.map(Into::into).collect() })
}
