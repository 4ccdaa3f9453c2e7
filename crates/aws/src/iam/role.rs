use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::iam::Role;
use eksctl_stack::queries::cluster::RoleArn;

use super::{decode, read_tags, tag_list};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, required, text};

pub struct Roles(pub Aws);

/// For a moment, IAM can give a new role's id in place of its ARN. The read is then made again.
fn arn(role: &aws_sdk_iam::types::Role) -> Result<String, Fault> {
    required(role.arn.starts_with("arn:").then(|| role.arn.clone()), "ARN of the role")
}

impl Roles {
    async fn read_one(&self, target: &Target<Role>) -> Result<Option<Live<Role>>, Fault> {
        let Some(role) = self.0.call(self.0.iam().get_role().role_name(&target.id).send()).await?.role else {
            return Ok(None);
        };
        let spec = Role {
            name: role.role_name.clone(),
            path: role.path.clone(),
            description: text(role.description()),
            trust: decode(role.assume_role_policy_document().unwrap_or("null"))?,
            boundary: role.permissions_boundary().and_then(|boundary| boundary.permissions_boundary_arn.clone()),
            max_session_seconds: (role.max_session_duration.map(i32::unsigned_abs))
                .filter(|seconds| *seconds != Role::DEFAULT_SESSION_SECONDS),
            tags: read_tags(role.tags()),
        };
        let live = Live::new(&target.id, spec).output(Role::ARN, Some(arn(&role)?));
        Ok(Some(live.output(Role::UNIQUE_ID, Some(&role.role_id)).incarnation(Some(role.role_id))))
    }
}

impl Driver for Roles {
    type Kind = Role;

    async fn read(&self, targets: &[Target<Role>]) -> Result<Vec<Live<Role>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, role: &Role, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![role.name.clone()]);
        }
        // A listing has no tags, but it has the description, in which our roles name their cluster.
        let roles = self.0.call(self.0.iam().list_roles().into_paginator().items().send().try_collect()).await?;
        let names_stack = |text: &str| text.contains(&search.stack);
        let likely = roles
            .into_iter()
            .filter(|role| names_stack(&role.role_name) || role.description().is_some_and(names_stack));
        Ok(likely.map(|role| role.role_name).collect())
    }

    async fn create(&self, role: &Role, _token: &str) -> Result<String, Fault> {
        let request = self.0.iam().create_role().role_name(&role.name).path(&role.path).description(&role.description);
        let request = request.assume_role_policy_document(role.trust.to_string());
        let request = request.set_max_session_duration(role.max_session_seconds.map(u32::cast_signed));
        self.0
            .call(request.set_permissions_boundary(role.boundary.clone()).set_tags(tag_list(&role.tags)?).send())
            .await?;
        Ok(role.name.clone())
    }

    async fn update(&self, update: &Update<Role>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, iam) = (update, &self.0, self.0.iam());
        if update.changed(&["trust"]) {
            aws.call(iam.update_assume_role_policy().role_name(id).policy_document(want.trust.to_string()).send())
                .await?;
        }
        if update.changed(&["description", "maxSessionSeconds"]) {
            let seconds = want.max_session_seconds.unwrap_or(Role::DEFAULT_SESSION_SECONDS).cast_signed();
            let request = iam.update_role().role_name(id).description(&want.description);
            aws.call(request.max_session_duration(seconds).send()).await?;
        }
        if update.changed(&["boundary"]) {
            match &want.boundary {
                Some(arn) => {
                    aws.call(iam.put_role_permissions_boundary().role_name(id).permissions_boundary(arn).send())
                        .await?;
                }
                None => _ = aws.call(iam.delete_role_permissions_boundary().role_name(id).send()).await?,
            }
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(iam.untag_role().role_name(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(iam.tag_role().role_name(id).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<Role>, _: &Deletion) -> Result<(), Fault> {
        let (aws, iam, name) = (&self.0, self.0.iam(), &target.id);
        let conflict = match aws.call(iam.delete_role().role_name(name).send()).await {
            Err(fault) if fault.is("DeleteConflict") => fault,
            result => return result.map(drop),
        };
        // Whatever others have put on our role, such as a policy that a compliance rule attaches, goes with it.
        let attached = iam.list_attached_role_policies().role_name(name).into_paginator().items().send();
        for policy in aws.call(attached.try_collect()).await? {
            aws.call(iam.detach_role_policy().role_name(name).set_policy_arn(policy.policy_arn).send())
                .await
                .if_found()?;
        }
        let inline = iam.list_role_policies().role_name(name).into_paginator().items().send();
        for policy in aws.call(inline.try_collect()).await? {
            aws.call(iam.delete_role_policy().role_name(name).policy_name(policy).send()).await.if_found()?;
        }
        let profiles = iam.list_instance_profiles_for_role().role_name(name).into_paginator().items().send();
        for profile in aws.call(profiles.try_collect()).await? {
            let request = iam.remove_role_from_instance_profile().role_name(name);
            aws.call(request.instance_profile_name(profile.instance_profile_name).send()).await.if_found()?;
        }
        Err(conflict)
    }
}

pub async fn role_arn(aws: Aws, RoleArn(name): RoleArn) -> Result<Option<String>, Fault> {
    let answer = aws.call(aws.iam().get_role().role_name(name).send()).await.if_found()?;
    answer.and_then(|answer| answer.role).as_ref().map(arn).transpose()
}
