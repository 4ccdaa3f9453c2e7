use aws_sdk_ec2::types::TagDescription;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Tags, Target, Update};
use eksctl_stack::kinds::network::ForeignTag;

use super::{FILTER_VALUES, by_parent, tags};
use crate::Aws;
use crate::reading::{join_id, split_id, text};

pub struct ForeignTags(pub Aws);

fn live(tag: &TagDescription) -> Live<ForeignTag> {
    let spec = ForeignTag { resource_id: text(tag.resource_id()), key: text(tag.key()), value: text(tag.value()) };
    Live::new(id(&spec), spec)
}

fn id(tag: &ForeignTag) -> String {
    join_id([&tag.resource_id, &tag.key])
}

impl ForeignTags {
    async fn put(&self, ForeignTag { resource_id, key, value }: &ForeignTag) -> Result<(), Fault> {
        tags::update(&self.0, resource_id, &Tags::new(), &Tags::from([(key.clone(), value.clone())])).await
    }
}

impl Driver for ForeignTags {
    type Kind = ForeignTag;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<ForeignTag>]) -> Result<Vec<Live<ForeignTag>>, Fault> {
        Ok(describe!(self.0, describe_tags, by_parent("resource-id", targets)).await?.iter().map(live).collect())
    }

    async fn find(&self, tag: &ForeignTag, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![id(tag)])
    }

    async fn create(&self, tag: &ForeignTag, _token: &str) -> Result<String, Fault> {
        self.put(tag).await.map(|()| id(tag))
    }

    async fn update(&self, update: &Update<ForeignTag>) -> Result<(), Fault> {
        self.put(&update.want).await
    }

    async fn delete(&self, target: &Target<ForeignTag>, _: &Deletion) -> Result<(), Fault> {
        let [resource, key] = split_id(&target.id);
        tags::update(&self.0, resource, &Tags::from([(key.to_owned(), String::new())]), &Tags::new()).await
    }
}
