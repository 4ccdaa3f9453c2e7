//! The roles of an add-on: those that the file gives it, else those that it is known to need.

use std::collections::BTreeMap;

use eksctl_config::WellKnownPolicies;
use eksctl_engine::{Address, Input};

use super::version::Choice;
use super::{CNI, Listed, address};
use crate::build::cluster::ControlPlane;
use crate::build::identity::{irsa, on, pod_identity, policies};
use crate::build::role::{RoleWish, role};
use crate::build::{Built, Context};
use crate::kinds::addon::Addon;
use crate::queries::identity::RecommendedIdentities;

const EBS: &str = "aws-ebs-csi-driver";
const EFS: &str = "aws-efs-csi-driver";

#[derive(Default)]
pub struct Rights {
    pub role_arn: Option<Input>,
    pub pod_identities: BTreeMap<String, Input>,
    /// The roles and their policies.
    pub ready: Vec<Address>,
}

pub fn build(cx: &mut Context, cluster: &ControlPlane, listed: &Listed, choice: &Choice) -> Built<Rights> {
    let rights = choose(cx, cluster, listed, choice)?;
    let (at, own_pods) = (address(listed), !listed.pod_identity_associations.is_empty());
    if listed.permissions_boundary.is_some() && (own_pods || !rights.ready.iter().any(|role| role.is_within(&at))) {
        let hint = "remove it; a pod identity's role takes `permissionsBoundaryARN`";
        return Err(cx.reject(at.child("permissionsBoundary").as_str(), "no role is made that this would bound", hint));
    }
    Ok(rights)
}

fn choose(cx: &mut Context, cluster: &ControlPlane, listed: &Listed, choice: &Choice) -> Built<Rights> {
    let (at, with_oidc) = (address(listed), cx.with_oidc());
    if let Some(arn) = &listed.service_account_role_arn {
        return Ok(Rights { role_arn: Some(arn.into()), ..Rights::default() });
    }
    if !listed.pod_identity_associations.is_empty() {
        return listed_pod_identities(cx, listed, choice);
    }
    let mut wish = new_role(listed);
    policies::given(cx.account, &listed.attach_policy_arns, &listed.well_known_policies, &mut wish);
    wish.inline.extend(listed.attach_policy.iter().map(|document| (policies::OWN.to_owned(), cx.document(document))));
    if wish.has_policies() && !with_oidc {
        let hint = "set `iam.withOIDC: true`, or use `podIdentityAssociations`";
        return Err(cx.reject(at.as_str(), "its role needs the cluster's OIDC provider", hint));
    }
    let namespace = listed.namespace_config.namespace.as_deref().unwrap_or("kube-system");
    let account = service_account(listed);
    if !wish.has_policies() {
        if let Some((arn, ready)) = account.and_then(|name| irsa::listed_role(cx, namespace, name)) {
            return Ok(Rights { role_arn: Some(arn), ready, ..Rights::default() });
        }
        let asked = on(listed.use_default_pod_identity_associations);
        if asked || on(cx.config.addons_config.auto_apply_pod_identity_associations) {
            let rights = recommended_pod_identities(cx, cluster, listed, choice)?;
            if !rights.pod_identities.is_empty() {
                return Ok(rights);
            } else if asked {
                cx.graph.notice(&at, "EKS recommends no pod identity for this add-on");
            }
        }
        known_needs(cx, cluster, listed, &mut wish);
    }
    if !wish.has_policies() || !with_oidc {
        if wish.has_policies() && listed.name != CNI && cx.snapshot.id(&at).is_none() {
            let remark =
                "it will have only the node role's rights; `useDefaultPodIdentityAssociations` gives it its own";
            cx.graph.notice(&at, remark);
        }
        return Ok(Rights::default());
    }
    // The EFS driver's controller and its node pods share the role.
    let pattern = if listed.name == EFS { Some("efs-csi-*") } else { account };
    wish.trust = irsa::trust(cluster, pattern.map(|name| (namespace, name)));
    let role = role(cx, at.child("role"), wish)?;
    Ok(Rights { role_arn: Some(role.arn.into()), ready: role.ready, ..Rights::default() })
}

fn new_role(listed: &Listed) -> RoleWish {
    let (purpose, boundary) = (format!("addon-{}", listed.name), listed.permissions_boundary.clone());
    RoleWish { purpose, boundary, ..RoleWish::default() }
}

fn service_account(listed: &Listed) -> Option<&'static str> {
    match listed.name.as_str() {
        CNI => Some("aws-node"),
        EBS => Some("ebs-csi-controller-sa"),
        EFS => Some("efs-csi-controller-sa"),
        _ => None,
    }
}

fn known_needs(cx: &Context, cluster: &ControlPlane, listed: &Listed, wish: &mut RoleWish) {
    if listed.name == CNI {
        policies::for_cni(cx.account, cluster.ipv6, wish);
    }
    let (ebs_csi_controller, efs_csi_controller) = (Some(listed.name == EBS), Some(listed.name == EFS));
    let drivers = WellKnownPolicies { ebs_csi_controller, efs_csi_controller, ..WellKnownPolicies::default() };
    policies::given(cx.account, &[], &drivers, wish);
}

fn recommended(cx: &mut Context, listed: &Listed, choice: &Choice) -> Built<BTreeMap<String, Vec<String>>> {
    cx.ask(RecommendedIdentities { name: listed.name.clone(), version: choice.version.clone() })
}

fn role_address(listed: &Listed, service_account: &str) -> Address {
    address(listed).child("podIdentityAssociations").child(service_account).child("role")
}

fn recommended_pod_identities(
    cx: &mut Context,
    cluster: &ControlPlane,
    listed: &Listed,
    choice: &Choice,
) -> Built<Rights> {
    let mut rights = Rights::default();
    for (account, policy_arns) in recommended(cx, listed, choice)? {
        let purpose = format!("addon-{}-{account}", listed.name);
        let mut wish = RoleWish { purpose, trust: pod_identity::trust(), ..new_role(listed) };
        // EKS recommends the policy for IPv4, whatever the cluster.
        if listed.name == CNI && cluster.ipv6 {
            policies::for_cni(cx.account, true, &mut wish);
        } else {
            wish.policy_arns.extend(policy_arns);
        }
        let role = role(cx, role_address(listed, &account), wish)?;
        rights.pod_identities.insert(account, role.arn.into());
        rights.ready.extend(role.ready);
    }
    Ok(rights)
}

fn listed_pod_identities(cx: &mut Context, listed: &Listed, choice: &Choice) -> Built<Rights> {
    let (at, mut rights) = (address(listed).child("podIdentityAssociations"), Rights::default());
    let live = cx.snapshot.live::<Addon>(&address(listed)).unwrap_or_default();
    if live.pod_identities.is_empty() && recommended(cx, listed, choice)?.is_empty() {
        let message = format!("{} {} cannot take a pod identity", listed.name, choice.version);
        return Err(cx.reject(at.as_str(), message, "use a newer version, or `iam.withOIDC` with `attachPolicyARNs`"));
    }
    let namespace = listed.namespace_config.namespace.clone().or(live.namespace).or(choice.default_namespace.clone());
    for (index, identity) in listed.pod_identity_associations.iter().enumerate() {
        if let Some(namespace) = namespace.as_ref().filter(|namespace| **namespace != identity.namespace) {
            let message = format!("the add-on runs in {namespace}, not in {}", identity.namespace);
            return Err(cx.reject(
                &format!("{at}[{index}].namespace"),
                message,
                format!("write `namespace: {namespace}`"),
            ));
        }
        let account = &identity.service_account_name;
        let purpose = format!("addon-{}-{account}", listed.name);
        let (arn, ready) = pod_identity::role_of(cx, role_address(listed, account), purpose, identity)?;
        rights.pod_identities.insert(account.clone(), arn.into());
        rights.ready.extend(ready);
    }
    Ok(rights)
}
