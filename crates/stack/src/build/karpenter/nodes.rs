//! The nodes' role, its instance profile and its way into the cluster.

use eksctl_config::{AuthenticationMode, Karpenter};
use eksctl_engine::{Address, Handle, Input};

use super::{address, publish, role_wish};
use crate::build::cluster::ControlPlane;
use crate::build::identity::policies;
use crate::build::nodes::permissions::{DEFAULT_POLICIES, admit_role, check_role, foreign_role_entry, last_part};
use crate::build::role::role;
use crate::build::{Built, Context};
use crate::kinds::access::AccessEntry;
use crate::kinds::iam::Role;
use crate::kinds::nodes_launch::InstanceProfile;
use crate::policy;

/// Returns the role's ARN.
pub fn build(cx: &mut Context, cluster: &ControlPlane, wish: &Karpenter) -> Built<Input> {
    let (nodes, config) = (&wish.nodes, cx.config);
    let (arn, name, entry): (Input, Input, _) = match (&nodes.role_arn, &nodes.node_group) {
        (Some(arn), _) => {
            let in_use = cx.snapshot.live::<InstanceProfile>(&profile_address(wish)).and_then(|profile| profile.role);
            if in_use.as_deref() != Some(last_part(arn)) {
                check_role(cx, &address("nodes.roleARN"), arn)?;
            }
            (arn.into(), last_part(arn).into(), Some(foreign_role_entry(arn)).filter(|at| !is_admitted(cx, arn, at)))
        }
        (None, lender) => {
            let role = match lender {
                Some(group) if config.node_groups.iter().any(|own| own.common.name == *group) => {
                    Handle::at(format!("nodeGroups.{group}.role"))
                }
                Some(group) => Handle::at(format!("managedNodeGroups.{group}.role")),
                None => own_role(cx, cluster, wish)?,
            };
            publish(cx, [("nodeRoleID", role.get(Role::UNIQUE_ID))]);
            (role.get(Role::ARN), role.id(), lender.is_none().then(|| address("accessEntry")))
        }
    };
    publish(cx, [("nodeRoleARN", arn.clone()), ("nodeRoleName", name.clone())]);
    if let Some(at) = entry.filter(|_| nodes.access_entry != Some(false)) {
        let windows = nodes.windows == Some(true);
        if cluster.authentication_mode == AuthenticationMode::ConfigMap {
            let without_path = Input::concat([cx.account.iam_arn("role/").into(), name.clone()]);
            admit_role(cx, cluster, at, without_path, windows);
        } else {
            let at = admit_role(cx, cluster, at, arn.clone(), windows);
            publish(cx, [("nodeAccessEntryARN", Handle::at(at).get(AccessEntry::ARN))]);
        }
    }
    if nodes.instance_profile != Some(false) {
        instance_profile(cx, wish, name);
    }
    Ok(arn)
}

/// Whether a node group or `accessConfig` lets the role in already.
fn is_admitted(cx: &Context, arn: &str, entry: &Address) -> bool {
    let config = cx.config;
    cx.graph.node(entry).is_some()
        || config.managed_node_groups.iter().any(|group| group.common.iam.instance_role_arn.as_deref() == Some(arn))
        || config.access_config.access_entries.iter().any(|listed| listed.principal_arn == arn)
}

fn own_role(cx: &mut Context, cluster: &ControlPlane, wish: &Karpenter) -> Built<Handle<Role>> {
    let mut rights = role_wish(cx, wish, "nodes", &wish.nodes.settings);
    rights.trust = policy::trust_service(&cx.account.principal("ec2"), &["sts:AssumeRole"]);
    // As with eksctl.
    rights.boundary = rights.boundary.or(cx.config.iam.service_role_permissions_boundary.clone());
    rights.policy_arns.extend(DEFAULT_POLICIES.map(|name| cx.account.aws_policy(name)));
    if wish.nodes.attach_cni_policy != Some(false) {
        policies::for_cni(cx.account, cluster.ipv6, &mut rights);
    }
    Ok(role(cx, address("nodes"), rights)?.handle)
}

/// A profile keeps its name for life, so one of another name is another resource.
fn profile_address(wish: &Karpenter) -> Address {
    let at = address("instanceProfile");
    wish.default_instance_profile.as_ref().map_or_else(|| at.clone(), |name| at.child(name))
}

fn instance_profile(cx: &mut Context, wish: &Karpenter, role: Input) {
    let derived = || cx.global_name("karpenter-nodes", InstanceProfile::MAX_NAME);
    let name = wish.default_instance_profile.clone().unwrap_or_else(derived);
    let spec = InstanceProfile { name, role: Some(role), tags: cx.tags(&wish.tags) };
    let profile = cx.graph.add(profile_address(wish), spec);
    let outputs = [
        ("instanceProfileName", profile.id()),
        ("instanceProfileARN", profile.get(InstanceProfile::ARN)),
        ("instanceProfileID", profile.get(InstanceProfile::UNIQUE_ID)),
    ];
    publish(cx, outputs);
}
