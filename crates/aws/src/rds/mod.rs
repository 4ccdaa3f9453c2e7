//! RDS.

mod instance;
mod instance_requests;
mod parameters;
mod snapshot;
mod subnets;
mod versions;

use aws_sdk_rds::types::Tag;
use eksctl_engine::{Fault, Output, Registry, Tags, Update};
use eksctl_stack::Lookups;

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::text;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(instance::Instances(aws.clone())).add(snapshot::Snapshots(aws.clone()));
    kinds.add(subnets::SubnetGroups(aws.clone())).add(parameters::ParameterGroups(aws.clone()));
    lookups.add(aws, versions::offered).add(aws, versions::upgrades).add(aws, snapshot::given);
}

fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    Some(tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect())
}

fn tag_map(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (text(tag.key()), text(tag.value()))).collect()
}

async fn tags_of(aws: &Aws, arn: &str) -> Result<Tags, Fault> {
    Ok(tag_map(aws.call(aws.rds().list_tags_for_resource().resource_name(arn).send()).await?.tag_list()))
}

async fn retag<K>(aws: &Aws, update: &Update<K>, arn: Output<K>, tags: fn(&K) -> &Tags) -> Result<(), Fault> {
    let (arn, MapChanges { set, remove }) =
        (update.output(arn)?, MapChanges::between(tags(&update.live), tags(&update.want)));
    if !remove.is_empty() {
        aws.call(aws.rds().remove_tags_from_resource().resource_name(arn).set_tag_keys(Some(remove)).send()).await?;
    }
    if !set.is_empty() {
        aws.call(aws.rds().add_tags_to_resource().resource_name(arn).set_tags(tag_list(&set)).send()).await?;
    }
    Ok(())
}
