//! Identities that are not pods: `iam.users`, `iam.roles` and `iam.groups`.

mod cluster_access;
mod roles;
mod users;

pub use cluster_access::access_entries;
use eksctl_config::{ClusterRights, RoleSettings};

use super::grants::Permission;
use super::identity::policies::OWN;
use super::role::RoleWish;
use super::{Built, Context};

/// Comes before any other holder of grants, whose prefixes may cover the users' secrets.
pub fn build(cx: &mut Context) -> Built {
    users::build(cx).and(roles::build(cx))
}

/// A role as the file describes it, which nobody may take yet.
pub fn role_wish(cx: &Context, purpose: String, settings: &RoleSettings) -> RoleWish {
    let common = &settings.common;
    RoleWish {
        purpose,
        name: common.aws_name.clone(),
        path: common.path.clone(),
        description: settings.description.clone(),
        max_session_seconds: settings.max_session_seconds,
        boundary: common.permissions_boundary.clone(),
        policy_arns: common.attach_policy_arns.iter().cloned().collect(),
        inline: common.attach_policy.iter().map(|document| (OWN.to_owned(), cx.document(document))).collect(),
        tags: common.tags.clone(),
        ..RoleWish::default()
    }
}

/// What it takes to write a kubeconfig.
fn finding_the_cluster(cx: &Context, rights: &ClusterRights) -> Option<Permission> {
    let arn = cx.account.arn("eks", &format!("cluster/{}", cx.name()));
    (!rights.is_empty()).then(|| Permission::new("eks", "DescribeCluster", arn))
}
