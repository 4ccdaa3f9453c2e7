//! What each form of grant allows. `docs/grants.md` has the same as a table.
//!
//! An ARN that follows from a name is written out, so that the policy does not wait for the store.

use eksctl_config::{Access, Grant, Store};
use eksctl_engine::Input;

use super::Permission;
use crate::build::Context;
use crate::build::data::key_arn;

pub fn permissions(cx: &Context, grant: &Grant) -> Vec<Permission> {
    let Some((store, name)) = grant.store() else { return Vec::new() };
    let access = grant.access;
    match store {
        Store::Bucket => bucket(cx, name, access, grant.prefix.as_deref()),
        Store::Queue => queue(cx, name, access),
        Store::Secret => secret(cx, name, access),
        Store::SecretPrefix => secrets_under(cx, name, access),
        Store::Registry => registry(cx, name, access),
        Store::Zone => zone(cx, name, access),
        Store::Key => vec![key(cx, name, access)],
        Store::Database => vec![database(cx, name, grant.user.as_deref())],
        Store::FileSystem => vec![file_system(cx, name, access)],
    }
}

/// The name in AWS of the store at `address`. It is missing only while its section has halted, and then this graph is
/// never used.
fn aws_name(cx: &Context, address: String) -> String {
    let spec = cx.graph.node(&address.into()).map(|node| node.sketch()).unwrap_or_default();
    spec.get("name").and_then(|name| name.as_str()).unwrap_or_default().to_owned()
}

/// The use of a store's key, through that store's service alone.
fn through(cx: &Context, service: &str, key: Option<&String>, writes: bool) -> Option<Permission> {
    let actions = if writes { "Decrypt GenerateDataKey" } else { "Decrypt" };
    // This name ends the same in every partition.
    let via = format!("{service}.{}.amazonaws.com", cx.account.region);
    Some(Permission::new("kms", actions, key_arn(cx, key?)).when("StringEquals", "kms:ViaService", via))
}

fn bucket(cx: &Context, name: &str, access: Access, prefix: Option<&str>) -> Vec<Permission> {
    let arn = format!("arn:{}:s3:::{}", cx.account.partition, aws_name(cx, format!("buckets.{name}")));
    let (writes, keys) = (access == Access::Write, format!("{}*", prefix.unwrap_or_default()));
    let on_objects = match writes {
        true => "AbortMultipartUpload DeleteObject GetObject ListMultipartUploadParts PutObject",
        false => "GetObject",
    };
    let mut permissions = vec![Permission::new("s3", on_objects, format!("{arn}/{keys}"))];
    match prefix {
        None => permissions.push(Permission::new("s3", "GetBucketLocation ListBucket", &arn)),
        Some(_) => permissions.extend([
            Permission::new("s3", "GetBucketLocation", &arn),
            Permission::new("s3", "ListBucket", &arn).when("StringLike", "s3:prefix", keys),
        ]),
    }
    let key = cx.config.buckets.iter().find(|bucket| bucket.name == name).and_then(|bucket| bucket.key.as_ref());
    permissions.extend(through(cx, "s3", key, writes));
    permissions
}

fn queue(cx: &Context, name: &str, access: Access) -> Vec<Permission> {
    let (sends, arn) = (access == Access::Send, cx.account.arn("sqs", &aws_name(cx, format!("queues.{name}"))));
    let actions = match sends {
        true => "GetQueueAttributes GetQueueUrl SendMessage",
        false => "ChangeMessageVisibility DeleteMessage GetQueueAttributes GetQueueUrl ReceiveMessage",
    };
    let key = cx.config.queues.iter().find(|queue| queue.name == name).and_then(|queue| queue.key.as_ref());
    [Permission::new("sqs", actions, arn)].into_iter().chain(through(cx, "sqs", key, sends)).collect()
}

const READ_SECRET: &str = "DescribeSecret GetSecretValue";
const WRITE_SECRET: &str = "DescribeSecret GetSecretValue PutSecretValue UpdateSecretVersionStage";

fn secret(cx: &Context, name: &str, access: Access) -> Vec<Permission> {
    let (writes, arn) = (access == Access::Write, cx.reference(&format!("secrets.{name}.arn")));
    let own = Permission::new("secretsmanager", if writes { WRITE_SECRET } else { READ_SECRET }, arn);
    let key = cx.config.secrets.iter().find(|secret| secret.name == name).and_then(|secret| secret.key.as_ref());
    [own].into_iter().chain(through(cx, "secretsmanager", key, writes)).collect()
}

fn secrets_under(cx: &Context, prefix: &str, access: Access) -> Vec<Permission> {
    let (config, writes) = (cx.config, access == Access::Write);
    let actions = if writes { &format!("CreateSecret TagResource {WRITE_SECRET}") } else { READ_SECRET };
    let own =
        Permission::new("secretsmanager", actions, cx.account.arn("secretsmanager", &format!("secret:{prefix}*")));
    let ours = (config.secrets.iter().map(|secret| (format!("secrets.{}", secret.name), &secret.key)))
        .chain(config.caches.iter().map(|cache| (format!("caches.{}.authToken", cache.name), &cache.key)))
        .chain(config.iam.users.iter().map(|user| (format!("iam.users.{}.secret", user.name), &user.access_key.key)));
    let covered = ours.filter(|(address, key)| key.is_some() && aws_name(cx, address.clone()).starts_with(prefix));
    [own]
        .into_iter()
        .chain(covered.filter_map(|(_, key)| through(cx, "secretsmanager", key.as_ref(), writes)))
        .collect()
}

/// ECR uses a repository's key under a grant of its own.
fn registry(cx: &Context, name: &str, access: Access) -> Vec<Permission> {
    let arn = cx.account.arn("ecr", &format!("repository/{}", aws_name(cx, format!("registries.{name}"))));
    let pull = "BatchCheckLayerAvailability BatchGetImage DescribeImages GetDownloadUrlForLayer ListImages";
    let push =
        if access == Access::Push { "CompleteLayerUpload InitiateLayerUpload PutImage UploadLayerPart" } else { "" };
    vec![Permission::new("ecr", &format!("{pull} {push}"), arn), Permission::new("ecr", "GetAuthorizationToken", "*")]
}

fn zone(cx: &Context, name: &str, access: Access) -> Vec<Permission> {
    let arn = cx.reference(&format!("dnsZones.{name}.arn"));
    let mut permissions = vec![
        Permission::new("route53", "GetHostedZone ListResourceRecordSets", arn.clone()),
        Permission::new("route53", "ListHostedZones ListHostedZonesByName", "*"),
    ];
    if access == Access::Write {
        let changes = format!("arn:{}:route53:::change/*", cx.account.partition);
        permissions.push(Permission::new("route53", "ChangeResourceRecordSets", arn));
        permissions.push(Permission::new("route53", "GetChange", changes));
    }
    permissions
}

fn key(cx: &Context, name: &str, access: Access) -> Permission {
    let actions = match access {
        Access::Encrypt => "DescribeKey Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext",
        Access::Decrypt => "Decrypt DescribeKey",
        _ => "Decrypt DescribeKey Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo",
    };
    Permission::new("kms", actions, key_arn(cx, name))
}

/// A login as `user`, or else the master password.
fn database(cx: &Context, name: &str, user: Option<&str>) -> Permission {
    if let Some(user) = user {
        let (start, id) = (cx.account.arn("rds-db", "dbuser:"), cx.reference(&format!("databases.{name}.resourceID")));
        return Permission::new("rds-db", "connect", Input::concat([start.into(), id, format!("/{user}").into()]));
    }
    // RDS names the secret at random, and gives it a tag that nobody else can set.
    let instance = cx.account.arn("rds", &format!("db:{}", aws_name(cx, format!("databases.{name}")).to_lowercase()));
    Permission::new("secretsmanager", READ_SECRET, cx.account.arn("secretsmanager", "secret:rds!db-*")).when(
        "StringEquals",
        "secretsmanager:ResourceTag/aws:rds:primaryDBInstanceArn",
        instance,
    )
}

fn file_system(cx: &Context, name: &str, access: Access) -> Permission {
    let actions = match access {
        Access::Admin => "ClientMount ClientRootAccess ClientWrite",
        Access::Write => "ClientMount ClientWrite",
        _ => "ClientMount",
    };
    Permission::new("elasticfilesystem", actions, cx.reference(&format!("fileSystems.{name}.arn")))
}
