//! ElastiCache.

mod group;
mod group_changes;
mod snapshot;
mod subnets;

use aws_sdk_elasticache::types::Tag;
use eksctl_engine::{Fault, Registry, Tags};
use eksctl_stack::Lookups;
use eksctl_stack::queries::stores::{CacheVersions, Offer};
use futures::future::try_join;

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::text;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(group::Groups(aws.clone())).add(snapshot::Snapshots(aws.clone())).add(subnets::SubnetGroups(aws.clone()));
    lookups.add(aws, offered).add(aws, snapshot::given);
}

async fn offered(aws: Aws, CacheVersions { engine }: CacheVersions) -> Result<Offer, Fault> {
    let list = |default_only| {
        let request = aws.elasticache().describe_cache_engine_versions().engine(&engine).default_only(default_only);
        aws.call(request.into_paginator().items().send().try_collect())
    };
    let (all, default) = try_join(list(false), list(true)).await?;
    // Versions before 6 have three parts, and no TLS that can be changed in place.
    let versions = all.into_iter().filter_map(|one| one.engine_version).filter(|name| *name == minor(name));
    Ok(Offer { versions: versions.collect(), default: default.into_iter().find_map(|one| one.engine_version) })
}

/// What is asked for as `7.1` reads back as `7.1.0`.
fn minor(version: &str) -> String {
    version.split('.').take(2).collect::<Vec<_>>().join(".")
}

fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

async fn tags_of(aws: &Aws, arn: &str) -> Result<Tags, Fault> {
    let answer = aws.call(aws.elasticache().list_tags_for_resource().resource_name(arn).send()).await?;
    Ok(answer.tag_list().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect())
}

async fn retag(aws: &Aws, arn: &str, MapChanges { set, remove }: MapChanges) -> Result<(), Fault> {
    let client = aws.elasticache();
    if !remove.is_empty() {
        aws.call(client.remove_tags_from_resource().resource_name(arn).set_tag_keys(Some(remove)).send()).await?;
    }
    if !set.is_empty() {
        aws.call(client.add_tags_to_resource().resource_name(arn).set_tags(tag_list(&set)).send()).await?;
    }
    Ok(())
}
