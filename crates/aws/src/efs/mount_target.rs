use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::file_system::MountTarget;

use super::status;
use crate::Aws;
use crate::reading::{IfFound, each, text};

pub struct MountTargets(pub Aws);

impl MountTargets {
    async fn read_one(
        &self,
        Target { id, spec, .. }: &Target<MountTarget>,
    ) -> Result<Option<Live<MountTarget>>, Fault> {
        let (aws, efs) = (&self.0, self.0.efs());
        let answer = aws.call(efs.describe_mount_targets().mount_target_id(id).send()).await?;
        let Some(found) = answer.mount_targets().first() else { return Ok(None) };
        let Some(status) = status(&found.life_cycle_state) else { return Ok(None) };
        let security_group_ids = match status {
            Status::Ready => {
                aws.call(efs.describe_mount_target_security_groups().mount_target_id(id).send()).await?.security_groups
            }
            _ => spec.security_group_ids.clone(),
        };
        let spec = MountTarget {
            file_system_id: found.file_system_id.clone(),
            zone: text(found.availability_zone_name()),
            subnet_id: found.subnet_id.clone(),
            security_group_ids,
        };
        Ok(Some(Live::new(id, spec).status(status)))
    }
}

impl Driver for MountTargets {
    type Kind = MountTarget;

    async fn read(&self, targets: &[Target<MountTarget>]) -> Result<Vec<Live<MountTarget>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, target: &MountTarget, _: &Search) -> Result<Vec<String>, Fault> {
        let pages = self.0.efs().describe_mount_targets().file_system_id(&target.file_system_id).into_paginator();
        let all = self.0.call(pages.items().send().try_collect()).await.if_found()?.unwrap_or_default();
        let here = all.into_iter().filter(|found| found.availability_zone_name() == Some(&target.zone));
        Ok(here.map(|found| found.mount_target_id).collect())
    }

    async fn create(&self, target: &MountTarget, _token: &str) -> Result<String, Fault> {
        let request = self.0.efs().create_mount_target().file_system_id(&target.file_system_id);
        let request = request.subnet_id(&target.subnet_id).set_security_groups(Some(target.security_group_ids.clone()));
        Ok(self.0.call(request.send()).await?.mount_target_id)
    }

    async fn update(&self, Update { id, want, .. }: &Update<MountTarget>) -> Result<(), Fault> {
        let request = self.0.efs().modify_mount_target_security_groups().mount_target_id(id);
        self.0.call(request.set_security_groups(Some(want.security_group_ids.clone())).send()).await.map(drop)
    }

    async fn delete(&self, target: &Target<MountTarget>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.efs().delete_mount_target().mount_target_id(&target.id).send()).await.map(drop)
    }
}
