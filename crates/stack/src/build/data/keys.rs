//! `keys`.

use eksctl_engine::{Address, Input};
use serde_json::{Value, json};

use super::{key_arn, resource_policy};
use crate::build::{Built, Context};
use crate::kinds::kms::{Alias, Key};
use crate::queries::cluster::ExistingKey;

const MAX_POLICY: usize = 32 * 1024;

const MANAGE: &[&str] = &[
    "kms:CancelKeyDeletion",
    "kms:Create*",
    "kms:Delete*",
    "kms:Describe*",
    "kms:Disable*",
    "kms:Enable*",
    "kms:Get*",
    "kms:List*",
    "kms:Put*",
    "kms:Revoke*",
    "kms:RotateKeyOnDemand",
    "kms:ScheduleKeyDeletion",
    "kms:TagResource",
    "kms:UntagResource",
    "kms:Update*",
];
const USE: &[&str] = &["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"];
const LEND: &[&str] = &["kms:CreateGrant", "kms:ListGrants", "kms:RevokeGrant"];

pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.keys, key).map(drop)
}

fn key(cx: &mut Context, key: &eksctl_config::Key) -> Built {
    let address = Address::from("keys").child(&key.name);
    let description = || format!("The key {} of the EKS cluster {}", key.name, cx.name());
    let spec = Key {
        description: key.description.clone().unwrap_or_else(description),
        policy: resource_policy::document(cx, &address, statements(cx, key), MAX_POLICY)?,
        rotation: key.rotation != Some(false),
        enabled: true,
        // Nobody can tell what it has encrypted.
        keep: true,
        tags: cx.tags(&key.tags),
    };
    let (handle, at) = (cx.graph.add(&address, spec), address.child("alias"));
    let name = match (&key.aws_name, cx.snapshot.pinned::<Alias>(&at)) {
        (Some(name), _) => format!("alias/{name}"),
        (None, Some(pinned)) => pinned.name,
        (None, None) => format!("alias/eks/{}/keys/{}", cx.name(), key.name),
    };
    cx.graph.add(at, Alias { name, key_id: handle.id() });
    Ok(())
}

/// The ARN for the `key` of the item at `address`. S3 and SQS would take one that is wrong and fail at the first write,
/// so a key from outside the file is looked up until it is `in_use`, if the caller may see it.
pub fn of_item(cx: &mut Context, address: &Address, key: Option<&str>, in_use: Option<String>) -> Built<Option<Input>> {
    let arn = key.map(|key| key_arn(cx, key));
    let Some(given) = arn.as_ref().and_then(Input::known).filter(|arn| in_use.as_deref() != Some(arn)) else {
        return Ok(arn);
    };
    let (message, hint) = match cx.wonder(ExistingKey(given.to_owned())) {
        Some(None) => ("there is no such key in this region", "check its region, account and id"),
        Some(Some(key)) if !key.symmetric => ("this key is not a symmetric one", "name a symmetric encryption key"),
        Some(Some(key)) if !key.enabled => ("this key is not enabled", "enable it, or cancel its deletion"),
        _ => return Ok(arn),
    };
    Err(cx.reject(address.child("key").as_str(), message, hint))
}

fn statements(cx: &Context, key: &eksctl_config::Key) -> Vec<Value> {
    let allow = |sid: &str, principals: &[String], actions: &[&str]| {
        let principals: Vec<_> = principals.iter().map(|principal| cx.text(principal)).collect();
        (!principals.is_empty()).then(|| {
            json!({"Sid": sid, "Effect": "Allow", "Principal": {"AWS": principals}, "Action": actions, "Resource": "*"})
        })
    };
    let to_services = |mut statement: Value| {
        statement["Condition"] = json!({"Bool": {"kms:GrantIsForAWSResource": "true"}});
        statement
    };
    let ours = [
        // Without this no IAM policy would count, and a deleted owner would lock the key for good.
        allow("Account", &[cx.account.iam_arn("root")], &["kms:*"]),
        allow("Owners", &key.owners, &["kms:*"]),
        allow("Administrators", &key.administrators, MANAGE),
        allow("Users", &key.users, USE),
        allow("UsersThroughServices", &key.users, LEND).map(to_services),
        crate::build::karpenter::key_statement(cx, &key.name),
    ];
    ours.into_iter().flatten().chain(resource_policy::statements(cx, &key.policy_statements, &json!("*"))).collect()
}
