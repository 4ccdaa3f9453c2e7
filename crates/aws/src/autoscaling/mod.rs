//! Auto Scaling: the groups of self-managed nodes, and our settings on the groups that EKS makes.

mod group;
mod group_spec;
mod refresh;
mod settings;

use aws_sdk_autoscaling::types::{AutoScalingGroup, Filter, LifecycleState, Tag};
use eksctl_engine::{Fault, Registry, STACK_TAG, Search, TAG_PREFIX, Tags, Target};
use eksctl_stack::Lookups;

use crate::Aws;
use crate::changes::{MapChanges, non_empty, only_in};
use crate::eks::kubernetes::Nodes;
use crate::reading::text;

/// The most names that one describe takes.
const NAMES: usize = 50;
/// The most tags that one call sets.
const TAGS_PER_CALL: usize = 25;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _lookups: &mut Lookups) {
    kinds.add(group::Groups(aws.clone()));
    kinds.add(settings::Settings(aws.clone()));
}

/// The nodes on a group's instances, if it has any.
pub(crate) async fn nodes(aws: &Aws, group: &str) -> Result<Option<Nodes>, Fault> {
    let instances = named(aws, vec![group.to_owned()]).await?.into_iter().filter_map(|group| group.instances).flatten();
    Ok(non_empty(instances.filter_map(|instance| instance.instance_id).collect()).map(Nodes::Instances))
}

/// The self-managed groups of a cluster's stack that are not being deleted, each with its instances in service.
pub(crate) async fn serving(aws: &Aws, cluster: &str) -> Result<Vec<(String, Vec<String>)>, Fault> {
    let groups = with_tags(aws, &Tags::from([(STACK_TAG.to_owned(), cluster.to_owned())]), false).await?;
    let staying = groups.iter().filter(|group| group.status.is_none());
    Ok(staying.map(|group| (text(group.auto_scaling_group_name()), in_service(group))).collect())
}

fn in_service(group: &AutoScalingGroup) -> Vec<String> {
    let serving = group.instances().iter().filter(|one| one.lifecycle_state == Some(LifecycleState::InService));
    serving.map(|one| text(one.instance_id())).collect()
}

async fn describe<K>(aws: &Aws, targets: &[Target<K>]) -> Result<Vec<AutoScalingGroup>, Fault> {
    named(aws, targets.iter().map(|target| target.id.clone()).collect()).await
}

async fn named(aws: &Aws, names: Vec<String>) -> Result<Vec<AutoScalingGroup>, Fault> {
    let request = aws.autoscaling().describe_auto_scaling_groups().set_auto_scaling_group_names(Some(names));
    aws.call(request.into_paginator().items().send().try_collect()).await
}

async fn tagged(aws: &Aws, search: &Search, made_by_eks: bool) -> Result<Vec<String>, Fault> {
    let groups = with_tags(aws, &search.tags, made_by_eks).await?;
    Ok(groups.into_iter().filter_map(|group| group.auto_scaling_group_name).collect())
}

/// The groups with these tags: those that EKS made, or the others.
async fn with_tags(aws: &Aws, tags: &Tags, made_by_eks: bool) -> Result<Vec<AutoScalingGroup>, Fault> {
    let filter = |(key, value)| Filter::builder().name(format!("tag:{key}")).values(value).build();
    let request = aws.autoscaling().describe_auto_scaling_groups();
    let pages = request.set_filters(Some(tags.iter().map(filter).collect())).into_paginator().items().send();
    let groups = aws.call(pages.try_collect()).await?.into_iter();
    Ok(groups.filter(|group| read_tags(group).contains_key("eks:nodegroup-name") == made_by_eks).collect())
}

fn read_tags(group: &AutoScalingGroup) -> Tags {
    group.tags().iter().map(|tag| (text(tag.key()), text(tag.value()))).collect()
}

fn is_ownership_tag(key: &str) -> bool {
    key.starts_with(TAG_PREFIX)
}

/// Instances get their tags from the launch template, so none is passed on.
fn tag(group: &str, key: &str, value: Option<&str>) -> Tag {
    let tag = Tag::builder().resource_type("auto-scaling-group").resource_id(group).propagate_at_launch(false);
    tag.key(key).set_value(value.map(str::to_owned)).build()
}

/// As many tags as one call takes, those of ownership among them. An update sets the rest.
fn first_tags(group: &str, tags: &Tags) -> Option<Vec<Tag>> {
    let mut tags: Vec<_> = tags.iter().collect();
    tags.sort_by_key(|(key, _)| !is_ownership_tag(key));
    Some(tags.into_iter().take(TAGS_PER_CALL).map(|(key, value)| tag(group, key, Some(value))).collect())
}

async fn update_tags(aws: &Aws, group: &str, live: &Tags, want: &Tags) -> Result<(), Fault> {
    let MapChanges { set, remove } = MapChanges::between(live, want);
    if let Some(tags) = non_empty(remove.iter().map(|key| tag(group, key, None)).collect()) {
        aws.call(aws.autoscaling().delete_tags().set_tags(Some(tags)).send()).await?;
    }
    let set: Vec<_> = set.iter().map(|(key, value)| tag(group, key, Some(value))).collect();
    for tags in set.chunks(TAGS_PER_CALL) {
        aws.call(aws.autoscaling().create_or_update_tags().set_tags(Some(tags.to_vec())).send()).await?;
    }
    Ok(())
}

fn suspended(group: &AutoScalingGroup) -> Vec<String> {
    group.suspended_processes().iter().map(|process| text(process.process_name())).collect()
}

/// An empty list would mean every process.
async fn update_suspended(aws: &Aws, group: &str, live: &[String], want: &[String]) -> Result<(), Fault> {
    if let resumed @ Some(_) = non_empty(only_in(live, want)) {
        let request = aws.autoscaling().resume_processes().auto_scaling_group_name(group);
        aws.call(request.set_scaling_processes(resumed).send()).await?;
    }
    if let suspended @ Some(_) = non_empty(only_in(want, live)) {
        let request = aws.autoscaling().suspend_processes().auto_scaling_group_name(group);
        aws.call(request.set_scaling_processes(suspended).send()).await?;
    }
    Ok(())
}
