use aws_sdk_eks::types::PodIdentityAssociation;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::access::PodIdentity;

use super::{read_map, send_map, update_tags};
use crate::Aws;
use crate::reading::{IfFound, each, join_id, required, split_id, text};

pub struct PodIdentities(pub Aws);

pub async fn describe(aws: &Aws, cluster: &str, id: &str) -> Result<PodIdentityAssociation, Fault> {
    let request = aws.eks().describe_pod_identity_association().cluster_name(cluster).association_id(id);
    required(aws.call(request.send()).await?.association, "association")
}

impl PodIdentities {
    async fn read_one(&self, target: &Target<PodIdentity>) -> Result<Option<Live<PodIdentity>>, Fault> {
        let [cluster, id] = split_id(&target.id);
        let association = describe(&self.0, cluster, id).await?;
        let spec = PodIdentity {
            cluster: cluster.to_owned(),
            namespace: text(association.namespace()),
            service_account: text(association.service_account()),
            role_arn: text(association.role_arn()),
            tags: read_map(association.tags()),
            target_role_arn: association.target_role_arn.filter(|arn| !arn.is_empty()),
            disable_session_tags: association.disable_session_tags == Some(true),
            session_policy: association.policy.filter(|policy| !policy.is_empty()),
        };
        Ok(Some(Live::new(&target.id, spec).output(PodIdentity::ARN, association.association_arn)))
    }
}

impl Driver for PodIdentities {
    type Kind = PodIdentity;

    async fn read(&self, targets: &[Target<PodIdentity>]) -> Result<Vec<Live<PodIdentity>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, identity: &PodIdentity, search: &Search) -> Result<Vec<String>, Fault> {
        let request = self.0.eks().list_pod_identity_associations();
        let (cluster, request) = match search.whole_stack {
            true => (&search.stack, request),
            false => {
                (&identity.cluster, request.namespace(&identity.namespace).service_account(&identity.service_account))
            }
        };
        let pages = request.cluster_name(cluster).into_paginator().items().send();
        let summaries = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        Ok(summaries.iter().filter_map(|summary| Some(join_id([cluster, summary.association_id()?]))).collect())
    }

    async fn create(&self, identity: &PodIdentity, token: &str) -> Result<String, Fault> {
        let request = self
            .0
            .eks()
            .create_pod_identity_association()
            .client_request_token(token)
            .cluster_name(&identity.cluster)
            .namespace(&identity.namespace)
            .service_account(&identity.service_account)
            .role_arn(&identity.role_arn)
            .set_target_role_arn(identity.target_role_arn.clone())
            .disable_session_tags(identity.disable_session_tags)
            .set_policy(identity.session_policy.clone())
            .set_tags(send_map(&identity.tags));
        let id = self.0.call(request.send()).await?.association.and_then(|association| association.association_id);
        Ok(join_id([&identity.cluster, &required(id, "association id")?]))
    }

    async fn update(&self, update: &Update<PodIdentity>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws) = (update, &self.0);
        if update.changed(&["roleArn", "targetRoleArn", "disableSessionTags", "sessionPolicy"]) {
            // What is left out stays; empty text removes it.
            let cleared = |field| update.changed(&[field]).then(String::new);
            let [cluster, id] = split_id(id);
            let request = aws
                .eks()
                .update_pod_identity_association()
                .cluster_name(cluster)
                .association_id(id)
                .role_arn(&want.role_arn)
                .set_target_role_arn(want.target_role_arn.clone().or(cleared("targetRoleArn")))
                .disable_session_tags(want.disable_session_tags)
                .set_policy(want.session_policy.clone().or(cleared("sessionPolicy")));
            aws.call(request.send()).await?;
        }
        update_tags(aws, update.output(PodIdentity::ARN)?, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<PodIdentity>, _: &Deletion) -> Result<(), Fault> {
        let [cluster, id] = split_id(&target.id);
        let request = self.0.eks().delete_pod_identity_association().cluster_name(cluster).association_id(id);
        self.0.call(request.send()).await.map(drop)
    }
}
