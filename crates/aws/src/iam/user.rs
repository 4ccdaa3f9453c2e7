use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::user::User;
use eksctl_stack::queries::principals::GroupMembers;

use super::{access_key, read_tags, tag_list};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each};

/// The least of the cluster's name that a derived name starts with, however long that name is.
const SURE_PREFIX: usize = 32;

pub struct Users(pub Aws);

impl Users {
    async fn read_one(&self, Target { id, .. }: &Target<User>) -> Result<Option<Live<User>>, Fault> {
        Ok(self.0.call(self.0.iam().get_user().user_name(id).send()).await?.user.map(|user| {
            let spec = User {
                boundary: user.permissions_boundary().and_then(|boundary| boundary.permissions_boundary_arn.clone()),
                tags: read_tags(user.tags()),
                name: user.user_name,
                path: user.path,
            };
            Live::new(id, spec).output(User::ARN, Some(user.arn)).incarnation(Some(user.user_id))
        }))
    }
}

impl Driver for Users {
    type Kind = User;

    async fn read(&self, targets: &[Target<User>]) -> Result<Vec<Live<User>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, user: &User, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![user.name.clone()]);
        }
        let prefix: String = search.stack.chars().take(SURE_PREFIX).collect();
        let users = self.0.call(self.0.iam().list_users().into_paginator().items().send().try_collect()).await?;
        Ok(users.into_iter().map(|user| user.user_name).filter(|name| name.starts_with(&prefix)).collect())
    }

    async fn create(&self, user: &User, _token: &str) -> Result<String, Fault> {
        let request = self.0.iam().create_user().user_name(&user.name).path(&user.path);
        let request = request.set_permissions_boundary(user.boundary.clone()).set_tags(tag_list(&user.tags)?);
        self.0.call(request.send()).await?;
        Ok(user.name.clone())
    }

    async fn update(&self, update: &Update<User>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, iam) = (update, &self.0, self.0.iam());
        match want.boundary.as_ref() {
            _ if !update.changed(&["boundary"]) => {}
            Some(arn) => {
                aws.call(iam.put_user_permissions_boundary().user_name(id).permissions_boundary(arn).send()).await?;
            }
            None => _ = aws.call(iam.delete_user_permissions_boundary().user_name(id).send()).await?,
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(iam.untag_user().user_name(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(iam.tag_user().user_name(id).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<User>, _: &Deletion) -> Result<(), Fault> {
        let (aws, iam, name) = (&self.0, self.0.iam(), &target.id);
        let conflict = match aws.call(iam.delete_user().user_name(name).send()).await {
            Err(fault) if fault.is("DeleteConflict") => fault,
            result => return result.map(drop),
        };
        // The keys, policies and memberships that others gave our user go with it.
        for key in access_key::list(aws, name).await? {
            access_key::delete(aws, name, key.access_key_id().unwrap_or_default()).await?;
        }
        let attached = iam.list_attached_user_policies().user_name(name).into_paginator().items().send();
        for policy in aws.call(attached.try_collect()).await? {
            let request = iam.detach_user_policy().user_name(name).set_policy_arn(policy.policy_arn);
            aws.call(request.send()).await.if_found()?;
        }
        let inline = iam.list_user_policies().user_name(name).into_paginator().items().send();
        for policy in aws.call(inline.try_collect()).await? {
            aws.call(iam.delete_user_policy().user_name(name).policy_name(policy).send()).await.if_found()?;
        }
        let groups = iam.list_groups_for_user().user_name(name).into_paginator().items().send();
        for group in aws.call(groups.try_collect()).await? {
            let request = iam.remove_user_from_group().user_name(name).group_name(group.group_name);
            aws.call(request.send()).await.if_found()?;
        }
        Err(conflict)
    }
}

pub async fn group_members(aws: Aws, GroupMembers(name): GroupMembers) -> Result<Option<Vec<String>>, Fault> {
    let pages = aws.iam().get_group().group_name(name).into_paginator().items().send();
    Ok(aws.call(pages.try_collect()).await.if_found()?.map(|users| users.into_iter().map(|user| user.arn).collect()))
}
