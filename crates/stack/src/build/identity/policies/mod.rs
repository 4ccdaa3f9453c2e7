//! Ready-made policies for common controllers.

mod controllers;
mod load_balancer;

use eksctl_config::{AddonPolicies, WellKnownPolicies};
use eksctl_engine::Address;
use serde_json::Value;

use super::on;
use crate::build::role::RoleWish;
use crate::{Account, policy};

/// The name of an inline policy that the file gives.
pub const OWN: &str = "permissions";

const CNI_IPV4: &str = "AmazonEKS_CNI_Policy";
const CNI_IPV6: &str = "cni-ipv6";

/// Adds the managed and the well-known policies that the file lists for a role.
pub fn given(account: &Account, arns: &[String], known: &WellKnownPolicies, wish: &mut RoleWish) {
    wish.policy_arns.extend(arns.iter().cloned());
    let of_aws = [
        (known.ebs_csi_controller, "service-role/AmazonEBSCSIDriverPolicy"),
        (known.efs_csi_controller, "service-role/AmazonEFSCSIDriverPolicy"),
        (known.image_builder, "AmazonEC2ContainerRegistryPowerUser"),
    ];
    wish.policy_arns.extend(of_aws.into_iter().filter(|(is, _)| on(*is)).map(|(_, name)| account.aws_policy(name)));
    inline(
        account,
        wish,
        &[
            (known.auto_scaler, "cluster-autoscaler", controllers::autoscaler),
            (known.cert_manager, "cert-manager", controllers::cert_manager),
            (known.external_dns, "external-dns", controllers::external_dns),
        ],
    );
    // It would take half of what a role's inline policies may hold together.
    if on(known.aws_load_balancer_controller) {
        wish.managed
            .insert("load-balancer-controller".to_owned(), policy::document(load_balancer::statements(account)));
    }
}

/// Adds what `withAddonPolicies` asks for to a node role. With all of it, the role stays within the ten attached policies
/// that IAM allows by default.
pub fn for_nodes(account: &Account, wanted: &AddonPolicies, wish: &mut RoleWish) {
    let known = WellKnownPolicies {
        auto_scaler: wanted.auto_scaler,
        aws_load_balancer_controller: Some(on(wanted.aws_load_balancer_controller) || on(wanted.alb_ingress)),
        cert_manager: wanted.cert_manager,
        ebs_csi_controller: wanted.ebs,
        efs_csi_controller: wanted.efs,
        external_dns: wanted.external_dns,
        image_builder: wanted.image_builder,
    };
    let agent = on(wanted.cloud_watch).then(|| account.aws_policy("CloudWatchAgentServerPolicy"));
    given(account, agent.as_slice(), &known, wish);
    inline(
        account,
        wish,
        &[
            (wanted.app_mesh, "app-mesh", |_| controllers::mesh("appmesh:*")),
            (wanted.app_mesh_preview, "app-mesh-preview", |_| controllers::mesh("appmesh-preview:*")),
            (wanted.efs, "efs-client", controllers::efs_client),
            (wanted.fsx, "fsx", controllers::fsx),
            (wanted.x_ray, "x-ray", controllers::x_ray),
        ],
    );
}

/// Adds the VPC CNI's rights, to its own role or to the nodes'. AWS manages no policy for IPv6.
pub fn for_cni(account: &Account, ipv6: bool, wish: &mut RoleWish) {
    wish.policy_arns.extend((!ipv6).then(|| account.aws_policy(CNI_IPV4)));
    inline(account, wish, &[(Some(ipv6), CNI_IPV6, controllers::cni_ipv6)]);
}

/// Whether this is the address of something that [`for_cni`] adds.
pub fn is_for_cni(address: &Address) -> bool {
    let mut parts = address.as_str().rsplit('.');
    matches!(
        (parts.next(), parts.next()),
        (Some(CNI_IPV4), Some("policies")) | (Some(CNI_IPV6), Some("inlinePolicies"))
    )
}

type Statements = fn(&Account) -> Vec<Value>;

fn inline(account: &Account, wish: &mut RoleWish, choices: &[(Option<bool>, &str, Statements)]) {
    for (_, name, statements) in choices.iter().filter(|(is, ..)| on(*is)) {
        wish.inline.insert((*name).to_owned(), policy::document(statements(account)));
    }
}

/// Allows actions of one service, named without it and separated by white space.
pub fn allow(service: &str, actions: &str, resources: impl serde::Serialize) -> Value {
    policy::allow(actions.split_whitespace().map(|action| format!("{service}:{action}")).collect::<Vec<_>>(), resources)
}

pub fn when(mut statement: Value, condition: Value) -> Value {
    statement["Condition"] = condition;
    statement
}
