//! CloudWatch Logs.

use eksctl_engine::{Deletion, Driver, Fault, Live, Registry, Search, Tags, Target, Update};
use eksctl_stack::Lookups;
use eksctl_stack::kinds::logs::LogGroup;

use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, required};

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(LogGroups(aws.clone()));
}

struct LogGroups(Aws);

impl LogGroups {
    async fn list(&self, prefix: &str) -> Result<Vec<aws_sdk_cloudwatchlogs::types::LogGroup>, Fault> {
        let request = self.0.logs().describe_log_groups().log_group_name_prefix(prefix);
        self.0.call(request.into_paginator().items().send().try_collect()).await
    }

    async fn read_one(&self, target: &Target<LogGroup>) -> Result<Option<Live<LogGroup>>, Fault> {
        let groups = self.list(&target.id).await?;
        let Some(group) = groups.iter().find(|group| group.log_group_name() == Some(&target.id)) else {
            return Ok(None);
        };
        let arn = required(group.arn(), "log group ARN")?.trim_end_matches(":*");
        let tags = self.0.call(self.0.logs().list_tags_for_resource().resource_arn(arn).send()).await?.tags;
        let retention_days = group.retention_in_days.and_then(|days| days.try_into().ok());
        let spec =
            LogGroup { name: target.id.clone(), retention_days, tags: Tags::from_iter(tags.unwrap_or_default()) };
        Ok(Some(Live::new(&target.id, spec).output(LogGroup::ARN, Some(arn)).incarnation(group.creation_time)))
    }
}

impl Driver for LogGroups {
    type Kind = LogGroup;

    async fn read(&self, targets: &[Target<LogGroup>]) -> Result<Vec<Live<LogGroup>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, group: &LogGroup, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![group.name.clone()]);
        }
        Ok(self
            .list(&format!("/aws/eks/{}/", search.stack))
            .await?
            .into_iter()
            .filter_map(|g| g.log_group_name)
            .collect())
    }

    async fn create(&self, group: &LogGroup, _token: &str) -> Result<String, Fault> {
        let request = self.0.logs().create_log_group().log_group_name(&group.name);
        self.0.call(request.set_tags(Some(group.tags.clone().into_iter().collect())).send()).await?;
        Ok(group.name.clone())
    }

    async fn update(&self, update: &Update<LogGroup>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, logs) = (update, &self.0, self.0.logs());
        if update.changed(&["retentionDays"]) {
            match want.retention_days.and_then(|days| days.try_into().ok()) {
                Some(days) => {
                    _ = aws.call(logs.put_retention_policy().log_group_name(id).retention_in_days(days).send()).await?
                }
                None => _ = aws.call(logs.delete_retention_policy().log_group_name(id).send()).await?,
            }
        }
        let (arn, MapChanges { set, remove }) =
            (update.output(LogGroup::ARN)?, MapChanges::between(&live.tags, &want.tags));
        if !remove.is_empty() {
            aws.call(logs.untag_resource().resource_arn(arn).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(logs.tag_resource().resource_arn(arn).set_tags(Some(set.into_iter().collect())).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<LogGroup>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.logs().delete_log_group().log_group_name(&target.id).send()).await.map(drop)
    }

    /// A group's byte count lags by hours, so it is judged by its streams.
    async fn holds_data(&self, target: &Target<LogGroup>) -> Result<bool, Fault> {
        let request = self.0.logs().describe_log_streams().log_group_name(&target.id).limit(1);
        Ok(self.0.call(request.send()).await.if_found()?.is_some_and(|answer| !answer.log_streams().is_empty()))
    }
}
