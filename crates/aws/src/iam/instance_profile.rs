use aws_sdk_iam::types;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::nodes_launch::InstanceProfile;
use eksctl_stack::queries::nodes::ProfileRole;

use super::{read_tags, tag_list};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each};

/// The least of the cluster's name that a profile's name starts with, however long that name is.
const SURE_PREFIX: usize = 64;

pub struct InstanceProfiles(pub Aws);

async fn get(aws: &Aws, name: &str) -> Result<Option<types::InstanceProfile>, Fault> {
    let answer = aws.call(aws.iam().get_instance_profile().instance_profile_name(name).send()).await.if_found()?;
    Ok(answer.and_then(|answer| answer.instance_profile))
}

impl InstanceProfiles {
    async fn read_one(&self, target: &Target<InstanceProfile>) -> Result<Option<Live<InstanceProfile>>, Fault> {
        Ok(get(&self.0, &target.id).await?.map(|profile| {
            let role = profile.roles().first().map(|role| role.role_name.clone());
            let spec = InstanceProfile { role, tags: read_tags(profile.tags()), name: profile.instance_profile_name };
            let live = Live::new(&target.id, spec).output(InstanceProfile::ARN, Some(profile.arn));
            live.output(InstanceProfile::UNIQUE_ID, Some(&profile.instance_profile_id))
                .incarnation(Some(profile.instance_profile_id))
        }))
    }
}

impl Driver for InstanceProfiles {
    type Kind = InstanceProfile;

    async fn read(&self, targets: &[Target<InstanceProfile>]) -> Result<Vec<Live<InstanceProfile>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, profile: &InstanceProfile, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![profile.name.clone()]);
        }
        let prefix: String = search.stack.chars().take(SURE_PREFIX).collect();
        let pages = self.0.iam().list_instance_profiles().into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await?.into_iter().map(|profile| profile.instance_profile_name);
        Ok(names.filter(|name| name.starts_with(&prefix)).collect())
    }

    async fn create(&self, profile: &InstanceProfile, _token: &str) -> Result<String, Fault> {
        let request = self.0.iam().create_instance_profile().instance_profile_name(&profile.name);
        self.0.call(request.set_tags(tag_list(&profile.tags)?).send()).await?;
        Ok(profile.name.clone())
    }

    async fn update(&self, update: &Update<InstanceProfile>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, iam) = (update, &self.0, self.0.iam());
        if update.changed(&["role"]) {
            let request = iam.add_role_to_instance_profile().instance_profile_name(id);
            aws.call(request.set_role_name(want.role.clone()).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(iam.untag_instance_profile().instance_profile_name(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(iam.tag_instance_profile().instance_profile_name(id).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<InstanceProfile>, _: &Deletion) -> Result<(), Fault> {
        let (aws, iam, name) = (&self.0, self.0.iam(), &target.id);
        for role in get(aws, name).await?.map(|profile| profile.roles).unwrap_or_default() {
            let request = iam.remove_role_from_instance_profile().instance_profile_name(name);
            aws.call(request.role_name(role.role_name).send()).await.if_found()?;
        }
        aws.call(iam.delete_instance_profile().instance_profile_name(name).send()).await.map(drop)
    }
}

pub async fn role(aws: Aws, ProfileRole(name): ProfileRole) -> Result<Option<String>, Fault> {
    Ok(get(&aws, &name).await?.and_then(|mut profile| profile.roles.pop()).map(|role| role.arn))
}
