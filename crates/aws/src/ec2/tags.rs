use aws_sdk_ec2::types::{Filter, ResourceType, Tag, TagSpecification};
use eksctl_engine::{Fault, Search, Tags};

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::text;

pub fn read(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (text(tag.key()), text(tag.value()))).collect()
}

pub fn list(tags: &Tags) -> Vec<Tag> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect()
}

pub fn on_create(resource: ResourceType, tags: &Tags) -> TagSpecification {
    TagSpecification::builder().resource_type(resource).set_tags(Some(list(tags))).build()
}

pub fn filters(search: &Search) -> Option<Vec<Filter>> {
    Some(search.tags.iter().map(|(key, value)| super::filter(&format!("tag:{key}"), [value])).collect())
}

pub async fn update(aws: &Aws, id: &str, live: &Tags, want: &Tags) -> Result<(), Fault> {
    let MapChanges { set, remove } = MapChanges::between(live, want);
    if !remove.is_empty() {
        let keys = remove.into_iter().map(|key| Tag::builder().key(key).build()).collect();
        aws.call(aws.ec2().delete_tags().resources(id).set_tags(Some(keys)).send()).await?;
    }
    if !set.is_empty() {
        aws.call(aws.ec2().create_tags().resources(id).set_tags(Some(list(&set))).send()).await?;
    }
    Ok(())
}
