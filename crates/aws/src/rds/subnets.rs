use eksctl_engine::{Deletion, Driver, Fault, Live, Output, Search, Target, Update};
use eksctl_stack::kinds::database::DatabaseSubnets;

use super::{retag, tag_list, tags_of};
use crate::Aws;
use crate::reading::{each, required, text};

const ARN: Output<DatabaseSubnets> = Output::new("arn");

pub struct SubnetGroups(pub Aws);

impl SubnetGroups {
    async fn read_one(&self, id: &str) -> Result<Option<Live<DatabaseSubnets>>, Fault> {
        let answer = self.0.call(self.0.rds().describe_db_subnet_groups().db_subnet_group_name(id).send()).await?;
        let Some(group) = answer.db_subnet_groups().first() else { return Ok(None) };
        let arn = required(group.db_subnet_group_arn(), "ARN")?;
        let spec = DatabaseSubnets {
            name: id.to_owned(),
            vpc_id: text(group.vpc_id()),
            subnet_ids: group.subnets().iter().map(|subnet| text(subnet.subnet_identifier())).collect(),
            tags: tags_of(&self.0, arn).await?,
        };
        Ok(Some(Live::new(id, spec).output(ARN, Some(arn))))
    }
}

impl Driver for SubnetGroups {
    type Kind = DatabaseSubnets;

    async fn read(&self, targets: &[Target<DatabaseSubnets>]) -> Result<Vec<Live<DatabaseSubnets>>, Fault> {
        each(targets, |target| self.read_one(&target.id)).await
    }

    async fn find(&self, group: &DatabaseSubnets, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![group.name.clone()]);
        }
        let pages = self.0.rds().describe_db_subnet_groups().into_paginator().items().send();
        Ok(self.0.call(pages.try_collect()).await?.into_iter().filter_map(|group| group.db_subnet_group_name).collect())
    }

    async fn create(&self, group: &DatabaseSubnets, _token: &str) -> Result<String, Fault> {
        let request = (self.0.rds().create_db_subnet_group().db_subnet_group_name(&group.name))
            .db_subnet_group_description("Made by eksctl-rs")
            .set_subnet_ids(Some(group.subnet_ids.clone()))
            .set_tags(tag_list(&group.tags));
        self.0.call(request.send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<DatabaseSubnets>) -> Result<(), Fault> {
        if update.changed(&["subnetIds"]) {
            let request = self.0.rds().modify_db_subnet_group().db_subnet_group_name(&update.id);
            self.0.call(request.set_subnet_ids(Some(update.want.subnet_ids.clone())).send()).await?;
        }
        retag(&self.0, update, ARN, |group| &group.tags).await
    }

    async fn delete(&self, target: &Target<DatabaseSubnets>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.rds().delete_db_subnet_group().db_subnet_group_name(&target.id).send()).await.map(drop)
    }
}
