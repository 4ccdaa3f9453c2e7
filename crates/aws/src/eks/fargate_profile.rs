use aws_sdk_eks::types::{self, FargateProfileSelector, FargateProfileStatus};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::nodes::{FargateProfile, Selector};

use super::{read_map, send_map, update_tags};
use crate::Aws;
use crate::changes::non_empty;
use crate::reading::{IfFound, each, join_id, split_id, text};

pub struct FargateProfiles(pub Aws);

impl FargateProfiles {
    async fn read_one(&self, target: &Target<FargateProfile>) -> Result<Option<Live<FargateProfile>>, Fault> {
        let [cluster, name] = split_id(&target.id);
        let request = self.0.eks().describe_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
        let selector = |selector: &FargateProfileSelector| Selector {
            namespace: text(selector.namespace()),
            labels: read_map(selector.labels()),
        };
        Ok(self.0.call(request.send()).await?.fargate_profile().map(|profile| {
            let spec = FargateProfile {
                cluster: cluster.to_owned(),
                name: name.to_owned(),
                role_arn: text(profile.pod_execution_role_arn()),
                subnet_ids: profile.subnets().to_vec(),
                selectors: profile.selectors().iter().map(selector).collect(),
                tags: read_map(profile.tags()),
            };
            let arn = profile.fargate_profile_arn();
            Live::new(&target.id, spec).status(status(profile)).output(FargateProfile::ARN, arn).incarnation(arn)
        }))
    }
}

fn status(profile: &types::FargateProfile) -> Status {
    let name = text(profile.status().map(FargateProfileStatus::as_str));
    match profile.status() {
        Some(FargateProfileStatus::Active) => Status::Ready,
        Some(FargateProfileStatus::Deleting) => Status::Deleting,
        Some(FargateProfileStatus::CreateFailed | FargateProfileStatus::DeleteFailed) => {
            let issues = profile.health().map(|health| health.issues()).unwrap_or_default();
            let messages = non_empty(issues.iter().map(|issue| text(issue.message())).collect());
            Status::Failed { reason: messages.map_or(name, |messages| messages.join("; ")), retry: false }
        }
        _ => Status::Pending(name),
    }
}

impl Driver for FargateProfiles {
    type Kind = FargateProfile;

    async fn read(&self, targets: &[Target<FargateProfile>]) -> Result<Vec<Live<FargateProfile>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, profile: &FargateProfile, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![join_id([&profile.cluster, &profile.name])]);
        }
        let pages = self.0.eks().list_fargate_profiles().cluster_name(&search.stack).into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        Ok(names.iter().map(|name| join_id([&search.stack, name])).collect())
    }

    async fn create(&self, profile: &FargateProfile, token: &str) -> Result<String, Fault> {
        let selector = |Selector { namespace, labels }: &Selector| {
            FargateProfileSelector::builder().namespace(namespace).set_labels(send_map(labels)).build()
        };
        let request = self
            .0
            .eks()
            .create_fargate_profile()
            .client_request_token(token)
            .cluster_name(&profile.cluster)
            .fargate_profile_name(&profile.name)
            .pod_execution_role_arn(&profile.role_arn)
            .set_subnets(Some(profile.subnet_ids.clone()))
            .set_selectors(Some(profile.selectors.iter().map(selector).collect()))
            .set_tags(send_map(&profile.tags));
        self.0.call(request.send()).await?;
        Ok(join_id([&profile.cluster, &profile.name]))
    }

    async fn update(&self, update: &Update<FargateProfile>) -> Result<(), Fault> {
        update_tags(&self.0, update.output(FargateProfile::ARN)?, &update.live.tags, &update.want.tags).await
    }

    async fn delete(&self, target: &Target<FargateProfile>, _: &Deletion) -> Result<(), Fault> {
        let [cluster, name] = split_id(&target.id);
        let request = self.0.eks().delete_fargate_profile().cluster_name(cluster).fargate_profile_name(name);
        self.0.call(request.send()).await.map(drop)
    }
}
