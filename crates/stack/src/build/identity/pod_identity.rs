//! Roles that service accounts take through EKS Pod Identity. They do not wait for the cluster.

use eksctl_config::PodIdentityAssociation;
use eksctl_engine::Address;
use serde_json::Value;

use super::{on, policies};
use crate::build::cluster::ControlPlane;
use crate::build::kube::{self, ServiceAccountWish};
use crate::build::role::RoleWish;
use crate::build::{Built, Context, grants};
use crate::kinds::access::PodIdentity;
use crate::policy;

const ASSUME: [&str; 2] = ["sts:AssumeRole", "sts:TagSession"];

pub fn build(cx: &mut Context, cluster: &ControlPlane) -> Built {
    cx.each(&cx.config.iam.pod_identity_associations, |cx, identity| association(cx, cluster, identity)).map(drop)
}

pub fn trust() -> Value {
    policy::trust_service("pods.eks.amazonaws.com", &ASSUME)
}

/// The ARN of an identity's role, given or added at `address`, and what must be ready before it is used.
pub fn role_of(
    cx: &mut Context,
    address: Address,
    purpose: String,
    identity: &PodIdentityAssociation,
) -> Built<(String, Vec<Address>)> {
    if let Some(arn) = &identity.role_arn {
        return Ok((arn.clone(), Vec::new()));
    }
    let mut wish = RoleWish {
        purpose,
        name: identity.role_name.clone(),
        trust: trust(),
        boundary: identity.permissions_boundary_arn.clone(),
        tags: identity.tags.clone(),
        ..RoleWish::default()
    };
    policies::given(cx.account, &identity.permission_policy_arns, &identity.well_known_policies, &mut wish);
    if let Some(target) = &identity.target_role_arn {
        wish.inline.insert("target-role".to_owned(), policy::document([policy::allow(ASSUME, target)]));
    }
    if let Some(document) = &identity.permission_policy {
        let name = identity.permission_policy_name.as_deref().unwrap_or(policies::OWN);
        if wish.inline.insert(name.to_owned(), cx.document(document)).is_some() {
            let message = format!("the role already has a policy named {name}");
            return Err(cx.reject(address.as_str(), message, "choose another `permissionPolicyName`"));
        }
    }
    grants::role(cx, address, wish, &identity.grants).map(|role| (role.arn, role.ready))
}

fn association(cx: &mut Context, cluster: &ControlPlane, identity: &PodIdentityAssociation) -> Built {
    let (namespace, name) = (identity.namespace.clone(), identity.service_account_name.clone());
    let at = Address::from(format!("iam.podIdentityAssociations.{namespace}/{name}"));
    let (role_arn, ready) = role_of(cx, at.child("role"), format!("pod-{namespace}/{name}"), identity)?;
    let spec = PodIdentity {
        cluster: cluster.handle.id(),
        namespace: namespace.clone(),
        service_account: name.clone(),
        role_arn: role_arn.into(),
        target_role_arn: identity.target_role_arn.clone(),
        disable_session_tags: on(identity.disable_session_tags),
        session_policy: identity.policy.clone(),
        tags: cx.tags(&identity.tags),
    };
    cx.graph.add(&at, spec);
    cx.graph.after(&at, ready);
    if on(identity.create_service_account) && !super::irsa::makes_account(cx, &namespace, &name) {
        let wish = ServiceAccountWish { namespace, name, ..ServiceAccountWish::default() };
        kube::service_account(cx, cluster, at.child("serviceAccount"), wish)?;
    }
    Ok(())
}
