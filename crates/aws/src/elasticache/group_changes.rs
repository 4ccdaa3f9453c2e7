//! ElastiCache takes one kind of change at a time, and some only in a certain order.

use aws_sdk_elasticache::types::{AuthTokenUpdateStrategyType, TransitEncryptionMode};
use eksctl_engine::{Fault, Tags, Update};
use eksctl_stack::kinds::cache::{Cache, Tls};
use secrecy::ExposeSecret;

use super::group::{auth_token, auth_version_tag, describe, member};
use super::retag;
use crate::Aws;
use crate::changes::MapChanges;
use crate::numbers::signed;
use crate::reading::required;
use crate::secrets::without;

/// Makes the first of the changes that are left.
pub async fn next(aws: &Aws, update: &Update<Cache>) -> Result<(), Fault> {
    let (Update { id, want, live, .. }, client) = (update, aws.elasticache());
    let changed = |field| update.changed(&[field]);
    let modify = client.modify_replication_group().replication_group_id(id).apply_immediately(true);
    let replicas = signed(want.replicas);
    let request = if changed("tags") {
        return retag(aws, update.output(Cache::ARN)?, MapChanges::between(&live.tags, &want.tags)).await;
    } else if want.replicas > live.replicas {
        let request = client.increase_replica_count().replication_group_id(id).apply_immediately(true);
        return aws.call(request.new_replica_count(replicas).send()).await.map(drop);
    } else if update.changed(&["engine", "version"]) {
        (modify.set_engine(changed("engine").then(|| want.engine.clone())).engine_version(&want.version))
            .set_cache_parameter_group_name(next_parameter_group(aws, id, want).await?)
    } else if changed("nodeType") {
        modify.cache_node_type(&want.node_type)
    } else if update.changed(&["failover", "backupRetentionDays", "securityGroupIds"]) {
        // Turning snapshots on needs a node to take them from.
        let starts_backups = changed("backupRetentionDays") && live.backup_retention_days == 0;
        let node = if starts_backups { describe(aws, id).await?.member_clusters().first().cloned() } else { None };
        modify
            .set_automatic_failover_enabled(changed("failover").then_some(want.failover))
            .set_multi_az_enabled(changed("failover").then_some(want.failover))
            .set_snapshot_retention_limit(changed("backupRetentionDays").then(|| signed(want.backup_retention_days)))
            .set_snapshotting_cluster_id(node)
            .set_security_group_ids(changed("securityGroupIds").then(|| want.security_group_ids.clone()))
    } else if changed("tls") {
        match (live.tls, want.tls) {
            (Tls::Off, _) => {
                modify.transit_encryption_enabled(true).transit_encryption_mode(TransitEncryptionMode::Preferred)
            }
            (Tls::Required, _) => modify.transit_encryption_mode(TransitEncryptionMode::Preferred),
            (Tls::Preferred, Tls::Off) => modify.transit_encryption_enabled(false),
            (Tls::Preferred, _) => modify.transit_encryption_mode(TransitEncryptionMode::Required),
        }
    } else if update.changed(&["auth", "authVersion"]) {
        return set_token(aws, update).await;
    } else {
        let request = client.decrease_replica_count().replication_group_id(id).apply_immediately(true);
        return aws.call(request.new_replica_count(replicas).send()).await.map(drop);
    };
    aws.call(request.send()).await.map(drop)
}

/// The default group of the new version, if it is another. A group that somebody chose by hand is left to them.
async fn next_parameter_group(aws: &Aws, id: &str, want: &Cache) -> Result<Option<String>, Fault> {
    let node = member(aws, &describe(aws, id).await?).await?;
    let current = node.and_then(|node| node.cache_parameter_group?.cache_parameter_group_name);
    let Some(current) = current.filter(|name| name.starts_with("default.")) else { return Ok(None) };
    let request = aws.elasticache().describe_cache_engine_versions().engine(&want.engine).engine_version(&want.version);
    let versions = aws.call(request.send()).await?.cache_engine_versions.unwrap_or_default();
    let family = versions.into_iter().find_map(|version| version.cache_parameter_group_family);
    Ok(family.map(|family| format!("default.{family}")).filter(|next| *next != current))
}

/// A token is added beside the old one, and then made the only one. The tag comes last, so a crash repeats both.
async fn set_token(aws: &Aws, update: &Update<Cache>) -> Result<(), Fault> {
    let Update { id, want, pace, .. } = update;
    let token = required(auth_token(aws, want).await?, "token")?;
    for strategy in [AuthTokenUpdateStrategyType::Rotate, AuthTokenUpdateStrategyType::Set] {
        let request = aws.elasticache().modify_replication_group().replication_group_id(id).apply_immediately(true);
        let request = request.auth_token(token.expose_secret()).auth_token_update_strategy(strategy);
        let send = || async { aws.call(request.clone().send()).await.map_err(|fault| without(Some(&token), fault)) };
        pace.retry(send).await?;
        pace.report("changing its token");
        let is_done = || async {
            let group = describe(aws, id).await?;
            let waits = group.pending_modified_values().is_some_and(|values| values.auth_token_status.is_some());
            Ok((group.status() == Some("available") && !waits).then_some(()))
        };
        pace.until(is_done).await?;
    }
    let set: Tags = want.auth_version.clone().map(|version| (auth_version_tag(), version)).into_iter().collect();
    retag(aws, update.output(Cache::ARN)?, MapChanges { set, remove: Vec::new() }).await
}
