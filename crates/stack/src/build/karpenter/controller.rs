//! The controller's role, and how its service account takes it.

use eksctl_config::{Karpenter, KarpenterIdentity};
use eksctl_engine::{Address, Input};

use super::permissions::{self, Scope};
use super::{address, publish, role_wish};
use crate::build::cluster::ControlPlane;
use crate::build::identity::{irsa, pod_identity};
use crate::build::kube::{self, ServiceAccountWish};
use crate::build::role::{PolicyStyle, RoleWish, role};
use crate::build::{Built, Context};
use crate::kinds::access::PodIdentity;
use crate::kinds::iam::Role;

pub fn build(cx: &mut Context, cluster: &ControlPlane, wish: &Karpenter, scope: &Scope) -> Built {
    let by_irsa = cx.config.karpenter_identity() == Some(KarpenterIdentity::Irsa);
    if by_irsa && !cx.with_oidc() {
        let message = format!("IAM has no OIDC provider for {}", cx.name());
        return Err(cx.reject("karpenter.identity", message, "set `iam.withOIDC: true` to have one made"));
    }
    let (role_arn, ready) = match &wish.controller.role_arn {
        Some(arn) => (arn.into(), Vec::new()),
        None => own_role(cx, cluster, wish, scope, by_irsa)?,
    };
    let (namespace, name) = wish.service_account();
    let outputs = [("namespace", namespace.into()), ("serviceAccountName", name.into())];
    publish(cx, outputs);
    publish(cx, [("controllerRoleARN", role_arn.clone())]);

    let (namespace, name) = (namespace.to_owned(), name.to_owned());
    let mut account = ServiceAccountWish { namespace: namespace.clone(), name: name.clone(), ..Default::default() };
    if by_irsa {
        account.annotations.insert(irsa::ROLE_ANNOTATION.to_owned(), role_arn);
    } else {
        let (cluster, tags) = (cluster.handle.id(), cx.tags(&wish.tags));
        let spec = PodIdentity { cluster, namespace, service_account: name, role_arn, tags, ..Default::default() };
        let association = cx.graph.add(address("podIdentity"), spec);
        cx.graph.after(association, &ready);
    }
    if wish.create_service_account != Some(true) {
        let object = kube::service_account(cx, cluster, address("serviceAccount"), account)?;
        cx.graph.after(object, ready);
    }
    Ok(())
}

fn own_role(
    cx: &mut Context,
    cluster: &ControlPlane,
    wish: &Karpenter,
    scope: &Scope,
    by_irsa: bool,
) -> Built<(Input, Vec<Address>)> {
    let (controller, (namespace, name)) = (&wish.controller, wish.service_account());
    let subject = (namespace, controller.subject_pattern.as_deref().unwrap_or(name));
    let rights = RoleWish {
        trust: if by_irsa { irsa::trust(cluster, Some(subject)) } else { pod_identity::trust() },
        managed: permissions::policies(cx, scope, &controller.ami_parameter_arns),
        policy_style: PolicyStyle {
            prefix: controller.policy_name.clone(),
            path: controller.policy_path.clone(),
            description: controller.policy_description.clone().unwrap_or_default(),
            tags: wish.tags.clone(),
        },
        ..role_wish(cx, wish, "controller", &controller.settings)
    };
    let built = role(cx, address("controller"), rights)?;
    publish(cx, [("controllerRoleName", built.handle.id()), ("controllerRoleID", built.handle.get(Role::UNIQUE_ID))]);
    Ok((built.handle.get(Role::ARN), built.ready))
}
