//! Access entries and their policies.

use serde_json::{Value, json};

use super::{BAD_REQUEST, CLUSTER, Cloud, ENTRY, IN_USE, INVALID, NODEGROUP, NOT_FOUND, PAGING, PROFILE, Place};
use crate::error::{Answer, Result};
use crate::json::{Fields, now, uuid};

const POLICIES: &str = "AmazonAIOpsAssistantPolicy AmazonARCRegionSwitchScalingPolicy AmazonEKSAdminPolicy \
    AmazonEKSAdminViewPolicy AmazonEKSAutoNodePolicy AmazonEKSBlockStorageClusterPolicy AmazonEKSBlockStoragePolicy \
    AmazonEKSClusterAdminPolicy AmazonEKSComputeClusterPolicy AmazonEKSComputePolicy AmazonEKSEditPolicy \
    AmazonEKSHybridPolicy AmazonEKSLoadBalancingClusterPolicy AmazonEKSLoadBalancingPolicy \
    AmazonEKSNetworkingClusterPolicy AmazonEKSNetworkingPolicy AmazonEKSSecretAdminPolicy AmazonEKSSecretReaderPolicy \
    AmazonEKSViewPolicy AmazonEMRJobPolicy AmazonSagemakerHyperpodClusterPolicy";
/// The types other than `STANDARD`, with the user name and groups that EKS gives them.
const NODE_TYPES: [(&str, &str, &[&str]); 5] = [
    ("EC2_LINUX", "system:node:{{EC2PrivateDNSName}}", &["system:nodes"]),
    ("EC2_WINDOWS", "system:node:{{EC2PrivateDNSName}}", &["system:nodes", "eks:kube-proxy-windows"]),
    ("FARGATE_LINUX", "system:node:{{SessionName}}", &["system:node-proxier", "system:nodes"]),
    ("HYBRID_LINUX", "system:node:{{SessionName}}", &["system:nodes"]),
    ("EC2", "system:node:{{SessionName}}", &["system:nodes"]),
];

pub(super) fn has_entries(cluster: &Value) -> bool {
    cluster["accessConfig"]["authenticationMode"] != "CONFIG_MAP"
}

fn policy_arn(cloud: &Cloud, name: &str) -> String {
    format!("arn:{}:eks::aws:cluster-access-policy/{name}", cloud.partition())
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    if action == "ListAccessPolicies" {
        return PAGING.page(
            params,
            "accessPolicies",
            POLICIES.split(' ').map(|name| json!({"name": name, "arn": policy_arn(cloud, name)})),
        );
    }
    let place = Place::named(ENTRY, params);
    let cluster = if crate::call::changes(action) {
        cloud.running_cluster(&place)?
    } else {
        cloud.part(&place.at(CLUSTER, ""))?.clone()
    };
    require!(
        has_entries(&cluster),
        BAD_REQUEST,
        "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation."
    );
    let policy = params.text("policyArn");
    let mut answer = match action {
        "CreateAccessEntry" => return create(cloud, &place, params),
        "DeleteAccessEntry" => return cloud.remove_part(&place),
        "UpdateAccessEntry" => {
            let (kind, default_name) =
                (cloud.part(&place)?.text("type").to_owned(), default_username(cloud, &place.key));
            check_names(&kind, params)?;
            let entry = cloud.part(&place)?;
            if kind == "STANDARD" {
                // Whatever is left out goes back to its default.
                entry.merge(&json!({"kubernetesGroups": params.or("kubernetesGroups", json!([])), "username": params.or("username", default_name)}));
            }
            json!({"accessEntry": entry})
        }
        "ListAccessEntries" => {
            let has_policy =
                |entry: &&Value| params.get_text("associatedPolicyArn").is_none_or(|arn| entry["policies"].has(arn));
            let entries = cloud.cluster(&place.cluster)?.all(ENTRY).filter(has_policy);
            PAGING.page(params, "accessEntries", entries.map(|entry| entry["principalArn"].clone()))?
        }
        "ListAssociatedAccessPolicies" => {
            let policies = cloud.part(&place)?["policies"].as_object().into_iter().flatten();
            PAGING.page(params, "associatedAccessPolicies", policies.map(|(_, policy)| policy.clone()))?
        }
        "AssociateAccessPolicy" => {
            json!({"associatedAccessPolicy": associate(cloud, &place, policy, &params["accessScope"])?})
        }
        _ => {
            let removed = cloud.part(&place)?["policies"].as_object_mut().and_then(|policies| policies.remove(policy));
            require!(removed.is_some(), NOT_FOUND, "The specified policyArn could not be found on the access entry.");
            json!({})
        }
    };
    answer.copy(params, &["clusterName", "principalArn"]);
    Ok(answer)
}

fn default_username(cloud: &Cloud, arn: &str) -> String {
    match (arn.split(':').nth(4), arn.rsplit('/').next()) {
        (Some(account), Some(name)) if arn.contains(":role/") => {
            format!("arn:{}:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}", cloud.partition())
        }
        _ => arn.into(),
    }
}

fn check_names(kind: &str, params: &Value) -> Result {
    let (username, groups) = (params.text("username"), params.texts("kubernetesGroups"));
    require!(
        kind == "STANDARD" || (username.is_empty() && groups.is_empty()),
        INVALID,
        "Setting kubernetesGroups or a username is not allowed when the type is \"{kind}\""
    );
    for prefix in ["system:", "eks:", "aws:", "amazon:", "iam:"] {
        require!(!username.starts_with(prefix), INVALID, "The username must not begin with {prefix}");
    }
    if let Some(group) = groups.iter().find(|group| group.starts_with("system:")) {
        refuse!(INVALID, "The kubernetes group name {group} is invalid, it cannot start with system:");
    }
    Ok(())
}

fn create(cloud: &mut Cloud, place: &Place, params: &Value) -> Answer {
    let (arn, kind) = (&place.key, params.get_text("type").unwrap_or("STANDARD"));
    require!(
        kind == "STANDARD" || NODE_TYPES.iter().any(|known| known.0 == kind),
        INVALID,
        "The access entry type {kind} is not valid"
    );
    check_names(kind, params)?;
    let is_own_role = arn.starts_with(&cloud.arn("iam", "role/"));
    let is_allowed = !arn.contains(":role/aws-service-role/") && (kind == "STANDARD" || is_own_role);
    let Some(id) = cloud.principal_id(arn)?.filter(|_| is_allowed) else {
        refuse!(INVALID, "The specified principalArn is invalid: invalid principal.");
    };
    require!(
        cloud.part(place).is_err(),
        IN_USE,
        "The specified access entry resource is already in use on this cluster."
    );
    let entry = new_entry(cloud, place, kind, &id, params);
    cloud.put_part(place, entry)
}

fn new_entry(cloud: &mut Cloud, place: &Place, kind: &str, principal_id: &str, params: &Value) -> Value {
    let arn = &place.key;
    let (class, account) =
        (if arn.contains(":role/") { "role" } else { "user" }, arn.split(':').nth(4).unwrap_or_default());
    let tail = format!("{class}/{account}/{}/{}", arn.rsplit('/').next().unwrap_or_default(), uuid());
    let mut entry = cloud.new_part(place, params, &tail);
    entry.merge(&json!({"type": kind, "principalId": principal_id, "policies": {}, "kubernetesGroups": [], "username": default_username(cloud, arn)}));
    match NODE_TYPES.iter().find(|known| known.0 == kind) {
        Some((_, username, groups)) => entry.merge(&json!({"username": username, "kubernetesGroups": groups})),
        None => entry.copy(params, &["username", "kubernetesGroups"]),
    }
    entry
}

fn associate(cloud: &mut Cloud, place: &Place, policy: &str, scope: &Value) -> Answer {
    let is_known = POLICIES.split(' ').any(|name| policy_arn(cloud, name) == policy);
    let entry = cloud.part(place)?;
    require!(is_known, NOT_FOUND, "The specified policyArn could not be found.");
    require!(
        ["STANDARD", "EC2"].contains(&entry.text("type")),
        INVALID,
        "This operation can only be performed on Access Entries with a type of \"STANDARD\"."
    );
    let is_sound = scope.has("type") && (scope["type"] == "cluster") == scope.list("namespaces").is_empty();
    require!(is_sound, INVALID, "An access scope of type namespace, and only that, must list namespaces.");
    let scope = json!({"type": scope["type"], "namespaces": scope.list("namespaces")});
    let association = json!({"policyArn": policy, "accessScope": scope, "associatedAt": now(), "modifiedAt": now()});
    entry["policies"][policy] = association.clone();
    Ok(association)
}

/// The entry that EKS makes for a principal that has none.
pub(super) fn add_automatic_entry(
    cloud: &mut Cloud,
    place: &Place,
    arn: &str,
    kind: &str,
    policy: Option<&str>,
) -> Result {
    let (cluster, place) = (cloud.part(&place.at(CLUSTER, ""))?.clone(), place.at(ENTRY, arn));
    if !has_entries(&cluster) || cloud.part(&place).is_ok() {
        return Ok(());
    }
    let id = cloud.principal_id(arn)?.unwrap_or_default();
    let mut entry = new_entry(cloud, &place, kind, &id, &Value::Null);
    entry["isAutomatic"] = true.into();
    cloud.put_part(&place, entry)?;
    policy
        .iter()
        .try_for_each(|name| associate(cloud, &place, &policy_arn(cloud, name), &json!({"type": "cluster"})).map(drop))
}

/// The entries that a cluster gets when it starts to use them, or to use Auto Mode.
pub(super) fn add_automatic_entries(cloud: &mut Cloud, place: &Place) -> Result {
    let cluster = cloud.part(place)?.clone();
    if has_entries(&cluster) && !cluster.is("hasFirstEntries") {
        cloud.part(place)?["hasFirstEntries"] = true.into();
        if let Some(creator) = cluster.get_text("creator") {
            add_automatic_entry(cloud, place, creator, "STANDARD", Some("AmazonEKSClusterAdminPolicy"))?;
        }
        add_automatic_entry(
            cloud,
            place,
            &cloud.arn("iam", "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS"),
            "STANDARD",
            None,
        )?;
        for group in cloud.parts(&place.cluster, NODEGROUP)? {
            add_automatic_entry(cloud, place, group.text("nodeRole"), node_type(&group), None)?;
        }
        for profile in cloud.parts(&place.cluster, PROFILE)? {
            add_automatic_entry(cloud, place, profile.text("podExecutionRoleArn"), "FARGATE_LINUX", None)?;
        }
    }
    let role = cluster["computeConfig"].get_text("nodeRoleArn");
    role.iter().try_for_each(|role| add_automatic_entry(cloud, place, role, "EC2", Some("AmazonEKSAutoNodePolicy")))
}

pub(super) fn node_type(group: &Value) -> &'static str {
    if group.text("amiType").starts_with("WINDOWS") { "EC2_WINDOWS" } else { "EC2_LINUX" }
}

/// EKS removes the entry that it made for a role once no node group or Fargate profile uses that role.
pub(super) fn remove_automatic_entry(cloud: &mut Cloud, place: &Place, role: &str) -> Result {
    let cluster = cloud.cluster(&place.cluster)?;
    let is_used = cluster.all(NODEGROUP).chain(cluster.all(PROFILE)).any(|user| user.mentions(role));
    let place = place.at(ENTRY, role);
    if !is_used && cloud.part(&place).is_ok_and(|entry| entry.is("isAutomatic")) {
        cloud.remove_part(&place)?;
    }
    Ok(())
}

/// A principal's entry, unless the principal was made anew since: an entry is bound to the hidden id.
pub(super) fn working_entry(cloud: &mut Cloud, cluster: &str, arn: &str) -> Result<Option<Value>> {
    let id = cloud.principal_id(arn)?;
    let entry = cloud.part(&Place::of_cluster(cluster).at(ENTRY, arn)).ok();
    Ok(entry.filter(|entry| entry.get_text("principalId") == id.as_deref()).cloned())
}
