use aws_sdk_ec2::types::{self, Filter, PlacementGroupState, PlacementStrategy, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::nodes_launch::PlacementGroup;

use super::{FILTER_VALUES, id_filter, tags};
use crate::Aws;
use crate::reading::text;

pub struct PlacementGroups(pub Aws);

impl PlacementGroups {
    async fn describe(&self, filters: Option<Vec<Filter>>) -> Result<Vec<types::PlacementGroup>, Fault> {
        let answer = self.0.call(self.0.ec2().describe_placement_groups().set_filters(filters).send()).await?;
        Ok(answer.placement_groups.unwrap_or_default())
    }
}

fn live(group: &types::PlacementGroup) -> Option<Live<PlacementGroup>> {
    let status = match group.state() {
        Some(PlacementGroupState::Available) => Status::Ready,
        Some(PlacementGroupState::Deleting) => Status::Deleting,
        Some(PlacementGroupState::Deleted) => return None,
        other => Status::Pending(text(other.map(PlacementGroupState::as_str))),
    };
    let spec = PlacementGroup { name: text(group.group_name()), tags: tags::read(group.tags()) };
    let live = Live::new(spec.name.clone(), spec).status(status);
    Some(live.incarnation(group.group_id()).output(PlacementGroup::EC2_ID, group.group_id()))
}

impl Driver for PlacementGroups {
    type Kind = PlacementGroup;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<PlacementGroup>]) -> Result<Vec<Live<PlacementGroup>>, Fault> {
        Ok(self.describe(Some(vec![id_filter("group-name", targets)])).await?.iter().filter_map(live).collect())
    }

    async fn find(&self, group: &PlacementGroup, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![group.name.clone()]);
        }
        Ok(self.describe(tags::filters(search)).await?.into_iter().filter_map(|group| group.group_name).collect())
    }

    async fn create(&self, group: &PlacementGroup, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_placement_group().group_name(&group.name);
        let tags = tags::on_create(ResourceType::PlacementGroup, &group.tags);
        self.0.call(request.strategy(PlacementStrategy::Cluster).tag_specifications(tags).send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<PlacementGroup>) -> Result<(), Fault> {
        tags::update(&self.0, update.output(PlacementGroup::EC2_ID)?, &update.live.tags, &update.want.tags).await
    }

    async fn delete(&self, target: &Target<PlacementGroup>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_placement_group().group_name(&target.id).send()).await.map(drop)
    }
}
