use aws_sdk_ec2::types::{self, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::SecurityGroup;

use super::leftovers::{self, Scope};
use super::{FILTER_VALUES, by_claim, id_filter, tags};
use crate::Aws;
use crate::reading::{required, text};

pub struct SecurityGroups(pub Aws);

fn live(group: &types::SecurityGroup) -> Live<SecurityGroup> {
    let spec = SecurityGroup {
        name: text(group.group_name()),
        description: text(group.description()),
        vpc_id: text(group.vpc_id()),
        tags: tags::read(group.tags()),
    };
    Live::new(text(group.group_id()), spec)
}

impl Driver for SecurityGroups {
    type Kind = SecurityGroup;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<SecurityGroup>]) -> Result<Vec<Live<SecurityGroup>>, Fault> {
        let groups = describe!(self.0, describe_security_groups, vec![id_filter("group-id", targets)]).await?;
        Ok(groups.iter().map(live).collect())
    }

    async fn find(&self, group: &SecurityGroup, search: &Search) -> Result<Vec<String>, Fault> {
        let filters = by_claim(search, [("vpc-id", &group.vpc_id), ("group-name", &group.name)]);
        let groups = describe!(self.0, describe_security_groups, filters).await?;
        Ok(groups.into_iter().filter_map(|group| group.group_id).collect())
    }

    async fn create(&self, group: &SecurityGroup, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_security_group().vpc_id(&group.vpc_id).group_name(&group.name);
        let request = request.description(&group.description);
        let request = request.tag_specifications(tags::on_create(ResourceType::SecurityGroup, &group.tags));
        required(self.0.call(request.send()).await?.group_id, "group id")
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<SecurityGroup>) -> Result<(), Fault> {
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<SecurityGroup>, _: &Deletion) -> Result<(), Fault> {
        let delete = || self.0.call(self.0.ec2().delete_security_group().group_id(id).send());
        leftovers::delete_past(&self.0, Scope::Group(id), &spec.tags, delete).await
    }
}
