use aws_sdk_efs::types::{BackupPolicy, LifecyclePolicy, Status as BackupStatus, Tag};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Tags, Target, Update};
use eksctl_stack::Account;
use eksctl_stack::kinds::file_system::FileSystem;
use futures::future::try_join3;
use serde_json::Value;

use super::status;
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, invalid, required, text};

/// EFS reports sizes hours late, so none can be shown to be empty, and `destroy` keeps them all.
pub struct FileSystems(pub Aws);

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map(Some).map_err(invalid)).collect()
}

fn tag_map(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()
}

impl FileSystems {
    /// Without what EFS fills in: the ids of the policy and its statements, and the file system's own ARN.
    async fn policy(&self, id: &str, arn: &str) -> Result<Value, Fault> {
        let answer = self.0.call(self.0.efs().describe_file_system_policy().file_system_id(id).send()).await;
        let policy = answer.if_found()?.and_then(|answer| answer.policy).unwrap_or_default();
        let Ok(Value::Object(mut policy)) = serde_json::from_str(&policy) else { return Ok(Value::Null) };
        policy.remove("Id");
        for statement in policy.get_mut("Statement").and_then(Value::as_array_mut).into_iter().flatten() {
            statement
                .as_object_mut()
                .into_iter()
                .for_each(|s| s.retain(|key, value| key != "Sid" && (key != "Resource" || value != arn)));
        }
        Ok(policy.into())
    }

    async fn backups(&self, id: &str) -> Result<bool, Fault> {
        let answer = self.0.call(self.0.efs().describe_backup_policy().file_system_id(id).send()).await.if_found()?;
        let status = answer.and_then(|answer| answer.backup_policy).map(|policy| policy.status);
        Ok(matches!(status, Some(BackupStatus::Enabled | BackupStatus::Enabling)))
    }

    async fn lifecycle(&self, id: &str) -> Result<Option<u32>, Fault> {
        let answer = self.0.call(self.0.efs().describe_lifecycle_configuration().file_system_id(id).send()).await?;
        let rule = answer.lifecycle_policies().iter().find_map(LifecyclePolicy::transition_to_ia);
        Ok(rule.and_then(|rule| rule.as_str().split('_').nth(1)?.parse().ok()))
    }

    async fn read_one(&self, Target { id, spec, .. }: &Target<FileSystem>) -> Result<Option<Live<FileSystem>>, Fault> {
        let answer = self.0.call(self.0.efs().describe_file_systems().file_system_id(id).send()).await?;
        let Some(found) = answer.file_systems().first() else { return Ok(None) };
        let Some(status) = status(&found.life_cycle_state) else { return Ok(None) };
        let arn = required(found.file_system_arn(), "ARN")?;
        let (policy, backups, infrequent_access_after_days) = match status {
            Status::Ready => try_join3(self.policy(id, arn), self.backups(id), self.lifecycle(id)).await?,
            _ => (spec.policy.clone(), spec.backups, spec.infrequent_access_after_days),
        };
        let spec = FileSystem {
            throughput_mode: text(found.throughput_mode().map(|mode| mode.as_str())),
            infrequent_access_after_days,
            backups,
            policy,
            key_arn: found.kms_key_id.clone(),
            tags: tag_map(&found.tags),
        };
        let domain = Account::domain_of(arn.split(':').nth(1).unwrap_or_default());
        let host = format!("{id}.efs.{}.{domain}", self.0.region());
        Ok(Some(
            Live::new(id, spec).status(status).output(FileSystem::ARN, Some(arn)).output(FileSystem::HOST, Some(host)),
        ))
    }
}

impl Driver for FileSystems {
    type Kind = FileSystem;

    async fn read(&self, targets: &[Target<FileSystem>]) -> Result<Vec<Live<FileSystem>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, _: &FileSystem, search: &Search) -> Result<Vec<String>, Fault> {
        let all =
            self.0.call(self.0.efs().describe_file_systems().into_paginator().items().send().try_collect()).await?;
        Ok(all
            .into_iter()
            .filter(|found| search.matches(&tag_map(&found.tags)))
            .map(|found| found.file_system_id)
            .collect())
    }

    async fn create(&self, file_system: &FileSystem, token: &str) -> Result<String, Fault> {
        let request = (self.0.efs().create_file_system().creation_token(token))
            .encrypted(true)
            .set_kms_key_id(file_system.key_arn.clone())
            .throughput_mode(file_system.throughput_mode.as_str().into())
            .backup(file_system.backups)
            .set_tags(tag_list(&file_system.tags)?);
        Ok(self.0.call(request.send()).await?.file_system_id)
    }

    async fn update(&self, update: &Update<FileSystem>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, efs) = (update, &self.0, self.0.efs());
        match &want.policy {
            _ if !update.changed(&["policy"]) => {}
            Value::Null => _ = aws.call(efs.delete_file_system_policy().file_system_id(id).send()).await?,
            policy => {
                _ = aws.call(efs.put_file_system_policy().file_system_id(id).policy(policy.to_string()).send()).await?
            }
        }
        if update.changed(&["backups"]) {
            let status = if want.backups { BackupStatus::Enabled } else { BackupStatus::Disabled };
            let policy = BackupPolicy::builder().status(status).build().map_err(invalid)?;
            aws.call(efs.put_backup_policy().file_system_id(id).backup_policy(policy).send()).await?;
        }
        if update.changed(&["infrequentAccessAfterDays"]) {
            let rules = want.infrequent_access_after_days.map(|days| {
                let rule = format!("AFTER_{days}_DAY{}", if days == 1 { "" } else { "S" });
                LifecyclePolicy::builder().transition_to_ia(rule.as_str().into()).build()
            });
            let request = efs.put_lifecycle_configuration().file_system_id(id);
            aws.call(request.set_lifecycle_policies(Some(rules.into_iter().collect())).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(efs.untag_resource().resource_id(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(efs.tag_resource().resource_id(id).set_tags(tag_list(&set)?).send()).await?;
        }
        // Last, since it makes the file system busy.
        if update.changed(&["throughputMode"]) {
            let request = efs.update_file_system().file_system_id(id);
            aws.call(request.throughput_mode(want.throughput_mode.as_str().into()).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<FileSystem>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.efs().delete_file_system().file_system_id(&target.id).send()).await.map(drop)
    }
}
