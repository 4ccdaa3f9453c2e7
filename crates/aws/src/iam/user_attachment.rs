use std::collections::BTreeSet;

use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target};
use eksctl_stack::kinds::user::UserAttachment;
use futures::future::try_join_all;

use crate::Aws;
use crate::reading::{IfFound, join_id, split_id};

pub struct UserAttachments(pub Aws);

impl UserAttachments {
    async fn on_user(&self, user: &str) -> Result<Vec<Live<UserAttachment>>, Fault> {
        let pages = self.0.iam().list_attached_user_policies().user_name(user).into_paginator().items().send();
        let policies = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        let live = |policy_arn: String| {
            Live::new(join_id([user, &policy_arn]), UserAttachment { user: user.to_owned(), policy_arn })
        };
        Ok(policies.into_iter().filter_map(|policy| policy.policy_arn).map(live).collect())
    }
}

impl Driver for UserAttachments {
    type Kind = UserAttachment;
    const BATCH: usize = 1000;

    async fn read(&self, targets: &[Target<UserAttachment>]) -> Result<Vec<Live<UserAttachment>>, Fault> {
        let users: BTreeSet<_> = targets.iter().map(|target| split_id::<2>(&target.id)[0]).collect();
        let listings: Vec<_> = users.into_iter().map(|user| self.on_user(user)).collect();
        Ok(try_join_all(listings).await?.into_iter().flatten().collect())
    }

    async fn find(&self, attachment: &UserAttachment, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![join_id([&attachment.user, &attachment.policy_arn])])
    }

    async fn create(
        &self,
        UserAttachment { user, policy_arn }: &UserAttachment,
        _token: &str,
    ) -> Result<String, Fault> {
        self.0.call(self.0.iam().attach_user_policy().user_name(user).policy_arn(policy_arn).send()).await?;
        Ok(join_id([user, policy_arn]))
    }

    async fn delete(&self, target: &Target<UserAttachment>, _: &Deletion) -> Result<(), Fault> {
        let [user, policy_arn] = split_id(&target.id);
        self.0.call(self.0.iam().detach_user_policy().user_name(user).policy_arn(policy_arn).send()).await.map(drop)
    }
}
