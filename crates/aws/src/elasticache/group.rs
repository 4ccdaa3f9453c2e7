use std::time::Duration;

use aws_sdk_elasticache::types::{
    AutomaticFailoverStatus, CacheCluster, MultiAzStatus, ReplicationGroup, TransitEncryptionMode,
};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Status, TAG_PREFIX, Tags, Target, Update};
use eksctl_stack::kinds::cache::{Cache, Tls};
use secrecy::{ExposeSecret, SecretString};

use super::{group_changes, minor, tag_list, tags_of};
use crate::Aws;
use crate::numbers::{signed, unsigned};
use crate::reading::{IfFound, each, required, text};
use crate::secrets;

/// Tags cannot be read while a group is busy, so its description repeats the token of its creation.
const DESCRIPTION: &str = "Made by eksctl-rs ";
const BUSY: Duration = Duration::from_secs(30 * 60);

pub struct Groups(pub Aws);

/// The tag that says which version of its secret the cache accepts, since the token itself cannot be read back.
pub(super) fn auth_version_tag() -> String {
    format!("{TAG_PREFIX}auth-version")
}

pub(super) async fn describe(aws: &Aws, id: &str) -> Result<ReplicationGroup, Fault> {
    let answer = aws.call(aws.elasticache().describe_replication_groups().replication_group_id(id).send()).await?;
    required(answer.replication_groups.into_iter().flatten().next(), "replication group")
}

pub(super) async fn auth_token(aws: &Aws, cache: &Cache) -> Result<Option<SecretString>, Fault> {
    let Some(arn) = &cache.auth_secret_arn else { return Ok(None) };
    let binary = || Fault::refused(format!("{arn} holds bytes, and a cache's token is text")).hint("put a text in it");
    secrets::value(aws, arn, cache.auth_version.as_deref()).await?.ok_or_else(binary).map(Some)
}

fn status(group: &ReplicationGroup) -> Status {
    match group.status().unwrap_or_default() {
        "available" => Status::Ready,
        "deleting" => Status::Deleting,
        "create-failed" => Status::Failed { reason: "its events in ElastiCache say why".to_owned(), retry: false },
        state => Status::Pending(state.to_owned()),
    }
}

/// The version and the subnet, parameter and security groups are on the nodes.
pub(super) async fn member(aws: &Aws, group: &ReplicationGroup) -> Result<Option<CacheCluster>, Fault> {
    let Some(id) = group.member_clusters().first() else { return Ok(None) };
    let answer = aws.call(aws.elasticache().describe_cache_clusters().cache_cluster_id(id).send()).await;
    Ok(answer.if_found()?.and_then(|answer| answer.cache_clusters?.into_iter().next()))
}

impl Groups {
    /// `None` when they cannot be read now and the target's own can stand in for them.
    async fn tags(&self, group: &ReplicationGroup, target: &Target<Cache>) -> Result<Option<Tags>, Fault> {
        let fault = match tags_of(&self.0, required(group.arn(), "ARN")?).await {
            Err(fault) if fault.is("InvalidReplicationGroupState") || fault.class == Class::NotFound => fault,
            tags => return tags.map(Some),
        };
        let Some(token) = group.description().and_then(|text| text.strip_prefix(DESCRIPTION)) else {
            return Ok(Some(Tags::new()));
        };
        match status(group) {
            _ if target.deleting || target.spec.tags.values().any(|value| value == token) => Ok(None),
            Status::Deleting | Status::Failed { .. } => Ok(Some(Tags::new())),
            _ => Err(fault.class(Class::Passing(BUSY))),
        }
    }

    async fn read_one(&self, target: &Target<Cache>) -> Result<Option<Live<Cache>>, Fault> {
        let group = describe(&self.0, &target.id).await?;
        let (member, tags) = futures::future::try_join(member(&self.0, &group), self.tags(&group, target)).await?;
        let auth = group.auth_token_enabled == Some(true);
        // What cannot be read while it is being made or deleted is taken to be as it was asked for.
        let mut spec = Cache {
            name: target.id.clone(),
            node_type: text(group.cache_node_type()),
            replicas: u32::try_from(group.member_clusters().len()).unwrap_or_default().saturating_sub(1),
            failover: group.automatic_failover == Some(AutomaticFailoverStatus::Enabled)
                && group.multi_az == Some(MultiAzStatus::Enabled),
            tls: match (group.transit_encryption_enabled, &group.transit_encryption_mode) {
                (Some(true), Some(TransitEncryptionMode::Preferred)) => Tls::Preferred,
                (Some(true), _) => Tls::Required,
                _ => Tls::Off,
            },
            auth,
            backup_retention_days: unsigned(group.snapshot_retention_limit.unwrap_or_default()),
            key_arn: group.kms_key_id.clone(),
            ..target.spec.clone()
        };
        if let Some(mut tags) = tags {
            (spec.auth_version, spec.tags) = (tags.remove(&auth_version_tag()).filter(|_| auth), tags);
        }
        if let Some(member) = member {
            let groups = member.security_groups().iter().filter(|group| group.status() != Some("removing"));
            spec.security_group_ids = groups.map(|group| text(group.security_group_id())).collect();
            (spec.engine, spec.version) = (text(member.engine()), minor(member.engine_version().unwrap_or_default()));
            spec.subnet_group = text(member.cache_subnet_group_name());
        }
        let shard = group.node_groups().first();
        let (primary, reader) = (shard.and_then(|s| s.primary_endpoint()), shard.and_then(|s| s.reader_endpoint()));
        let live = Live::new(&target.id, spec)
            .status(status(&group))
            .incarnation(group.description().and_then(|text| text.strip_prefix(DESCRIPTION)))
            .output(Cache::ARN, group.arn())
            .output(Cache::HOST, primary.and_then(|endpoint| endpoint.address()))
            .output(Cache::READER_HOST, reader.and_then(|endpoint| endpoint.address()))
            .output(Cache::PORT, primary.and_then(|endpoint| endpoint.port).map(|port| port.to_string()));
        Ok(Some(live))
    }
}

impl Driver for Groups {
    type Kind = Cache;

    async fn read(&self, targets: &[Target<Cache>]) -> Result<Vec<Live<Cache>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, cache: &Cache, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![cache.name.clone()]);
        }
        let pages = self.0.elasticache().describe_replication_groups().into_paginator().items().send();
        Ok(self.0.call(pages.try_collect()).await?.into_iter().filter_map(|group| group.replication_group_id).collect())
    }

    async fn create(&self, cache: &Cache, token: &str) -> Result<String, Fault> {
        let auth_token = auth_token(&self.0, cache).await?;
        let mut tags = cache.tags.clone();
        tags.extend(cache.auth_version.clone().map(|version| (auth_version_tag(), version)));
        let request = (self.0.elasticache().create_replication_group().replication_group_id(&cache.name))
            .replication_group_description(format!("{DESCRIPTION}{token}"))
            .engine(&cache.engine)
            .engine_version(&cache.version)
            .cache_node_type(&cache.node_type)
            .num_cache_clusters(signed(cache.replicas + 1))
            .automatic_failover_enabled(cache.failover)
            .multi_az_enabled(cache.failover)
            .port(Cache::TCP_PORT.into())
            .transit_encryption_enabled(cache.tls != Tls::Off)
            .set_auth_token(auth_token.as_ref().map(|token| token.expose_secret().to_owned()))
            .at_rest_encryption_enabled(true)
            .set_kms_key_id(cache.key_arn.clone())
            .snapshot_retention_limit(signed(cache.backup_retention_days))
            .cache_subnet_group_name(&cache.subnet_group)
            .set_security_group_ids(Some(cache.security_group_ids.clone()))
            .set_snapshot_name(cache.restore_from.clone())
            .set_tags(tag_list(&tags));
        self.0.call(request.send()).await.map_err(|fault| secrets::without(auth_token.as_ref(), fault))?;
        Ok(cache.name.clone())
    }

    async fn update(&self, update: &Update<Cache>) -> Result<(), Fault> {
        group_changes::next(&self.0, update).await
    }

    async fn delete(&self, target: &Target<Cache>, deletion: &Deletion) -> Result<(), Fault> {
        let never_worked = matches!(status(&describe(&self.0, &target.id).await?), Status::Failed { .. });
        let request = self.0.elasticache().delete_replication_group().replication_group_id(&target.id);
        let snapshot = deletion.remnant.clone().filter(|_| !never_worked);
        self.0.call(request.set_final_snapshot_identifier(snapshot).send()).await.map(drop)
    }

    /// Its final snapshot keeps the data.
    async fn holds_data(&self, _: &Target<Cache>) -> Result<bool, Fault> {
        Ok(false)
    }
}
