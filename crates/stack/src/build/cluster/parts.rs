//! What must be there before the cluster.

use eksctl_engine::{Address, Input, Tags};
use serde_json::json;

use super::ADDRESS;
use crate::build::role::{RoleWish, role};
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::kinds::kms::{Alias, Key};
use crate::kinds::logs::LogGroup;
use crate::policy;
use crate::queries::cluster::{ExistingKey, RoleArn};

/// A role's ARN, and what must be ready before it is used.
type ReadyRole = (String, Vec<Address>);

const AUTO_MODE_POLICIES: [&str; 4] = [
    "AmazonEKSComputePolicy",
    "AmazonEKSBlockStoragePolicy",
    "AmazonEKSLoadBalancingPolicy",
    "AmazonEKSNetworkingPolicy",
];

pub fn service_role(cx: &mut Context, auto_mode: bool) -> Built<ReadyRole> {
    let iam = &cx.config.iam;
    if let Some(arn) = &iam.service_role_arn {
        return Ok((arn.clone(), Vec::new()));
    }
    let mut policies = vec!["AmazonEKSClusterPolicy"];
    policies.extend((iam.vpc_resource_controller_policy != Some(false)).then_some("AmazonEKSVPCResourceController"));
    policies.extend(AUTO_MODE_POLICIES.into_iter().filter(|_| auto_mode));
    let wish = RoleWish {
        purpose: "cluster".to_owned(),
        trust: policy::trust_service(&cx.account.principal("eks"), &["sts:AssumeRole", "sts:TagSession"]),
        boundary: iam.service_role_permissions_boundary.clone(),
        policy_arns: policies.into_iter().map(|name| cx.account.aws_policy(name)).collect(),
        ..RoleWish::default()
    };
    role(cx, Address::from(ADDRESS).child("role"), wish).map(|role| (role.arn, role.ready))
}

/// The built-in pools, and the role of their nodes.
pub fn auto_mode(cx: &mut Context) -> Built<(Vec<String>, Option<ReadyRole>)> {
    let config = &cx.config.auto_mode_config;
    let pools = config.node_pools.clone().unwrap_or_else(|| vec!["general-purpose".to_owned(), "system".to_owned()]);
    if config.enabled != Some(true) || pools.is_empty() {
        return Ok((Vec::new(), None));
    }
    if let Some(arn) = &config.node_role_arn {
        return Ok((pools, Some((arn.clone(), Vec::new()))));
    }
    let policies = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
    let wish = RoleWish {
        purpose: "auto-mode-node".to_owned(),
        trust: policy::trust_service(&cx.account.principal("ec2"), &["sts:AssumeRole"]),
        boundary: config.permissions_boundary_arn.clone(),
        policy_arns: policies.into_iter().map(|name| cx.account.aws_policy(name)).collect(),
        ..RoleWish::default()
    };
    let role = role(cx, "autoModeConfig.role".into(), wish)?;
    Ok((pools, Some((role.arn, role.ready))))
}

/// The group is made before the cluster, or EKS would make one that is not ours. It stays when logging is turned off.
pub fn log_group(cx: &mut Context, logs: bool) -> Option<Address> {
    let address = Address::from("cloudWatch.logGroup");
    if !logs && cx.snapshot.id(&address).is_none() {
        return None;
    }
    let name = format!("/aws/eks/{}/cluster", cx.name());
    let retention_days = cx.config.cloud_watch.cluster_logging.log_retention_in_days;
    cx.graph.add(&address, LogGroup { name, retention_days, tags: cx.tags(Tags::new()) });
    // A cluster of ours that logs makes the group again by itself if someone deletes it.
    if cx.snapshot.live::<Cluster>(&ADDRESS.into()).is_some_and(|cluster| !cluster.log_types.is_empty()) {
        cx.graph.adopt(&address);
    }
    Some(address)
}

pub fn key(cx: &mut Context) -> Built<Option<Input>> {
    let Some(encryption) = &cx.config.secrets_encryption else { return Ok(None) };
    if let Some(given) = &encryption.key_arn {
        return given_key(cx, given).map(|arn| Some(arn.into()));
    }
    let root = json!({"Effect": "Allow", "Principal": {"AWS": cx.account.iam_arn("root")}, "Action": "kms:*", "Resource": "*"});
    let spec = Key {
        description: format!("Kubernetes Secrets of the EKS cluster {}", cx.name()),
        policy: policy::document([root]),
        rotation: true,
        enabled: true,
        keep: false,
        tags: cx.tags(Tags::new()),
    };
    let key = cx.graph.add("secretsEncryption.key", spec);
    let name = format!("alias/eks/{}/secrets", cx.name());
    cx.graph.add(key.address().child("alias"), Alias { name, key_id: key.id() });
    Ok(Some(key.get(Key::ARN)))
}

/// EKS reports a key by its ARN, whatever it was given.
fn given_key(cx: &mut Context, given: &str) -> Built<String> {
    let live = cx.snapshot.live::<Cluster>(&ADDRESS.into()).and_then(|cluster| cluster.encryption_key_arn);
    if live.as_deref() == Some(given) {
        return Ok(given.to_owned());
    }
    let (message, hint) = match cx.ask(ExistingKey(given.to_owned()))? {
        Some(key) if key.enabled && key.symmetric => return Ok(key.arn),
        Some(key) if key.symmetric => ("this key is not enabled", "enable it, or cancel its deletion"),
        Some(_) => ("this key is not a symmetric one", "EKS takes only symmetric encryption keys"),
        None => ("there is no such key", "check its region and account, or write `create: true`"),
    };
    Err(cx.reject("secretsEncryption.keyARN", message, hint))
}

/// The caller, resolved once. STS leaves the path out of a role's ARN, and EKS does not.
pub fn creator(cx: &mut Context, live: Option<&Cluster>) -> Built<Option<String>> {
    if let Some(live) = live {
        return Ok(live.creator_arn.clone());
    }
    let caller = &cx.account.caller;
    match caller.split_once(":assumed-role/").and_then(|(_, rest)| rest.split('/').next()) {
        Some(role) => Ok(cx.try_ask(RoleArn(role.to_owned()))?.ok().flatten()),
        None => Ok(Some(caller.clone())),
    }
}
