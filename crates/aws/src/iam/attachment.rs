use std::collections::BTreeSet;

use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target};
use eksctl_stack::kinds::iam::Attachment;
use futures::future::try_join_all;

use crate::Aws;
use crate::reading::{IfFound, join_id, split_id};

pub struct Attachments(pub Aws);

impl Attachments {
    async fn on_role(&self, role: &str) -> Result<Vec<Live<Attachment>>, Fault> {
        let pages = self.0.iam().list_attached_role_policies().role_name(role).into_paginator().items().send();
        let policies = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        let live = |policy_arn: String| {
            Live::new(join_id([role, &policy_arn]), Attachment { role: role.to_owned(), policy_arn })
        };
        Ok(policies.into_iter().filter_map(|policy| policy.policy_arn).map(live).collect())
    }
}

impl Driver for Attachments {
    type Kind = Attachment;
    const BATCH: usize = 1000;

    async fn read(&self, targets: &[Target<Attachment>]) -> Result<Vec<Live<Attachment>>, Fault> {
        let roles: BTreeSet<_> = targets.iter().map(|target| split_id::<2>(&target.id)[0]).collect();
        let listings: Vec<_> = roles.into_iter().map(|role| self.on_role(role)).collect();
        Ok(try_join_all(listings).await?.into_iter().flatten().collect())
    }

    async fn find(&self, attachment: &Attachment, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![join_id([&attachment.role, &attachment.policy_arn])])
    }

    async fn create(&self, Attachment { role, policy_arn }: &Attachment, _token: &str) -> Result<String, Fault> {
        self.0.call(self.0.iam().attach_role_policy().role_name(role).policy_arn(policy_arn).send()).await?;
        Ok(join_id([role, policy_arn]))
    }

    async fn delete(&self, target: &Target<Attachment>, _: &Deletion) -> Result<(), Fault> {
        let [role, policy_arn] = split_id(&target.id);
        self.0.call(self.0.iam().detach_role_policy().role_name(role).policy_arn(policy_arn).send()).await.map(drop)
    }
}
