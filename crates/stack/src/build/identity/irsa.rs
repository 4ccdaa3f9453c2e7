//! Roles that service accounts take through the cluster's OIDC provider.

use eksctl_config::ServiceAccount;
use eksctl_engine::{Address, Handle, Input, Tags};
use serde_json::{Value, json};

use super::{on, policies};
use crate::build::cluster::ControlPlane;
use crate::build::context::OIDC_PROVIDER;
use crate::build::kube::{self, ServiceAccountWish};
use crate::build::role::RoleWish;
use crate::build::{Built, Context, grants};
use crate::kinds::cluster::Cluster;
use crate::kinds::iam::{OidcProvider, Role};
use crate::policy;

/// The same in every partition.
const AUDIENCE: &str = "sts.amazonaws.com";
pub const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

pub fn build(cx: &mut Context, cluster: &ControlPlane) -> Built {
    if !cx.with_oidc() {
        return Ok(());
    }
    if cluster.foreign_oidc_provider.is_none() {
        let (url, audiences) = (cluster.handle.get(Cluster::ISSUER), vec![AUDIENCE.to_owned()]);
        cx.graph.add(OIDC_PROVIDER, OidcProvider { url, audiences, tags: cx.tags(Tags::new()) });
    }
    cx.graph.output("oidcProviderARN", provider_arn(cluster));
    cx.each(&cx.config.iam.service_accounts, |cx, account| service_account(cx, cluster, account)).map(drop)
}

fn provider_arn(cluster: &ControlPlane) -> Input {
    cluster.foreign_oidc_provider.as_ref().map_or_else(|| Handle::<OidcProvider>::at(OIDC_PROVIDER).id(), Input::from)
}

/// Trusts the service accounts of a namespace that match a name or a pattern; with neither, all of the cluster's.
pub fn trust(cluster: &ControlPlane, subject: Option<(&str, &str)>) -> Value {
    let claim = |name: &str, value: String| {
        (Input::concat([cluster.handle.get(Cluster::ISSUER_HOST), format!(":{name}").into()]), value.into())
    };
    let (audience, is_pattern) =
        (claim("aud", AUDIENCE.to_owned()), subject.is_some_and(|(_, n)| n.contains(['*', '?'])));
    let subject = subject.map(|(namespace, name)| claim("sub", format!("system:serviceaccount:{namespace}:{name}")));
    let condition = match is_pattern {
        true => json!({"StringEquals": Input::object([audience]), "StringLike": Input::object(subject)}),
        false => json!({"StringEquals": Input::object([audience].into_iter().chain(subject))}),
    };
    policy::document([json!({
        "Effect": "Allow",
        "Principal": {"Federated": provider_arn(cluster)},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": condition,
    })])
}

/// The role that `iam.serviceAccounts` gives a service account, and what must be ready before it is used.
pub fn listed_role(cx: &Context, namespace: &str, name: &str) -> Option<(Input, Vec<Address>)> {
    let account = listed(cx, namespace, name)?;
    let at = address(account).child("role");
    let ready = cx.graph.nodes().map(|(other, _)| other).filter(|other| other.is_within(&at)).cloned().collect();
    Some((account.attach_role_arn.as_ref().map_or_else(|| Handle::at(at).get(Role::ARN), Into::into), ready))
}

/// Whether `iam.serviceAccounts` makes this Kubernetes object.
pub fn makes_account(cx: &Context, namespace: &str, name: &str) -> bool {
    listed(cx, namespace, name).is_some_and(|account| !on(account.role_only))
}

fn listed<'a>(cx: &Context<'a>, namespace: &str, name: &str) -> Option<&'a ServiceAccount> {
    let mut accounts = cx.config.iam.service_accounts.iter();
    accounts.find(|account| namespace_of(account) == namespace && account.metadata.name == name)
}

fn service_account(cx: &mut Context, cluster: &ControlPlane, account: &ServiceAccount) -> Built {
    let (at, namespace, metadata) = (address(account), namespace_of(account), &account.metadata);
    let (role_arn, ready) = match &account.attach_role_arn {
        Some(arn) => (arn.clone(), Vec::new()),
        None => {
            let mut wish = RoleWish {
                purpose: format!("sa-{namespace}/{}", metadata.name),
                name: account.role_name.clone(),
                trust: trust(cluster, Some((namespace, account.subject_pattern.as_ref().unwrap_or(&metadata.name)))),
                boundary: account.permissions_boundary.clone(),
                inline: account.attach_policy.iter().map(|own| (policies::OWN.to_owned(), cx.document(own))).collect(),
                tags: account.tags.clone(),
                ..RoleWish::default()
            };
            policies::given(cx.account, &account.attach_policy_arns, &account.well_known_policies, &mut wish);
            let role = grants::role(cx, at.child("role"), wish, &account.grants)?;
            cx.graph.output(at.child("roleARN").as_str(), role.handle.get(Role::ARN));
            (role.arn, role.ready)
        }
    };
    if on(account.role_only) {
        return Ok(());
    }
    let mut wish = ServiceAccountWish {
        namespace: namespace.to_owned(),
        name: metadata.name.clone(),
        labels: metadata.labels.clone(),
        annotations: metadata.annotations.iter().map(|(key, value)| (key.clone(), value.into())).collect(),
    };
    if metadata.annotations.get(ROLE_ANNOTATION).is_some_and(|given| *given != role_arn) {
        let message = format!("the annotation {ROLE_ANNOTATION} names another role");
        return Err(cx.reject(at.as_str(), message, "remove the annotation, or use `attachRoleARN`"));
    }
    wish.annotations.insert(ROLE_ANNOTATION.to_owned(), role_arn.into());
    let object = kube::service_account(cx, cluster, at, wish)?;
    cx.graph.after(object, ready);
    Ok(())
}

fn namespace_of(account: &ServiceAccount) -> &str {
    account.metadata.namespace.as_deref().unwrap_or("default")
}

fn address(account: &ServiceAccount) -> Address {
    format!("iam.serviceAccounts.{}/{}", namespace_of(account), account.metadata.name).into()
}
