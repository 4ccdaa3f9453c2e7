use eksctl_engine::{Deletion, Driver, Fault, Live, Output, Search, Target, Update};
use eksctl_stack::kinds::cache::CacheSubnets;

use super::{retag, tag_list, tags_of};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{each, required, text};

const ARN: Output<CacheSubnets> = Output::new("arn");

pub struct SubnetGroups(pub Aws);

impl SubnetGroups {
    async fn read_one(&self, id: &str) -> Result<Option<Live<CacheSubnets>>, Fault> {
        let request = self.0.elasticache().describe_cache_subnet_groups().cache_subnet_group_name(id);
        let answer = self.0.call(request.send()).await?;
        let Some(group) = answer.cache_subnet_groups().first() else { return Ok(None) };
        let arn = required(group.arn(), "ARN")?;
        let spec = CacheSubnets {
            name: id.to_owned(),
            vpc_id: text(group.vpc_id()),
            subnet_ids: group.subnets().iter().map(|subnet| text(subnet.subnet_identifier())).collect(),
            tags: tags_of(&self.0, arn).await?,
        };
        Ok(Some(Live::new(id, spec).output(ARN, Some(arn))))
    }
}

impl Driver for SubnetGroups {
    type Kind = CacheSubnets;

    async fn read(&self, targets: &[Target<CacheSubnets>]) -> Result<Vec<Live<CacheSubnets>>, Fault> {
        each(targets, |target| self.read_one(&target.id)).await
    }

    async fn find(&self, group: &CacheSubnets, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![group.name.clone()]);
        }
        let pages = self.0.elasticache().describe_cache_subnet_groups().into_paginator().items().send();
        Ok(self.0.call(pages.try_collect()).await?.into_iter().filter_map(|g| g.cache_subnet_group_name).collect())
    }

    async fn create(&self, group: &CacheSubnets, _token: &str) -> Result<String, Fault> {
        let request = (self.0.elasticache().create_cache_subnet_group().cache_subnet_group_name(&group.name))
            .cache_subnet_group_description("Made by eksctl-rs")
            .set_subnet_ids(Some(group.subnet_ids.clone()))
            .set_tags(tag_list(&group.tags));
        self.0.call(request.send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<CacheSubnets>) -> Result<(), Fault> {
        if update.changed(&["subnetIds"]) {
            let request = self.0.elasticache().modify_cache_subnet_group().cache_subnet_group_name(&update.id);
            self.0.call(request.set_subnet_ids(Some(update.want.subnet_ids.clone())).send()).await?;
        }
        retag(&self.0, update.output(ARN)?, MapChanges::between(&update.live.tags, &update.want.tags)).await
    }

    async fn delete(&self, target: &Target<CacheSubnets>, _: &Deletion) -> Result<(), Fault> {
        let request = self.0.elasticache().delete_cache_subnet_group().cache_subnet_group_name(&target.id);
        self.0.call(request.send()).await.map(drop)
    }
}
