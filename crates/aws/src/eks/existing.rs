//! A cluster that is someone else's.

use aws_sdk_eks::types::ClusterStatus;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target};
use eksctl_stack::kinds::cluster::ExistingCluster;
use eksctl_stack::queries::cluster::{ClusterFacts, FindCluster};
use futures::future::try_join;

use super::cluster_spec;
use crate::Aws;
use crate::reading::{IfFound, each, required};

pub struct ExistingClusters(pub Aws);

async fn describe(aws: &Aws, name: &str) -> Result<aws_sdk_eks::types::Cluster, Fault> {
    required(aws.call(aws.eks().describe_cluster().name(name).send()).await?.cluster, "cluster")
}

impl ExistingClusters {
    /// Its owner's updates are nothing to wait for.
    async fn read_one(
        &self,
        Target { id, .. }: &Target<ExistingCluster>,
    ) -> Result<Option<Live<ExistingCluster>>, Fault> {
        let live = cluster_spec::live(&describe(&self.0, id).await?);
        Ok(Some(live.with_spec(ExistingCluster { name: id.clone() }).status(Status::Ready)))
    }
}

impl Driver for ExistingClusters {
    type Kind = ExistingCluster;

    async fn read(&self, targets: &[Target<ExistingCluster>]) -> Result<Vec<Live<ExistingCluster>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, cluster: &ExistingCluster, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(vec![cluster.name.clone()])
    }

    async fn create(&self, cluster: &ExistingCluster, _token: &str) -> Result<String, Fault> {
        Err(Fault::only_read(&cluster.name))
    }

    async fn delete(&self, target: &Target<ExistingCluster>, _: &Deletion) -> Result<(), Fault> {
        Err(Fault::only_read(&target.id))
    }
}

pub async fn find(aws: Aws, FindCluster(name): FindCluster) -> Result<Option<ClusterFacts>, Fault> {
    let addons = aws.call(aws.eks().list_addons().cluster_name(&name).into_paginator().items().send().try_collect());
    let Some((cluster, addons)) = try_join(describe(&aws, &name), addons).await.if_found()? else { return Ok(None) };
    let issuer = cluster.identity().and_then(|identity| identity.oidc()?.issuer()).unwrap_or_default();
    let mut oidc_provider = None;
    if let Some(host) = issuer.strip_prefix("https://") {
        let arn = aws.account().await?.iam_arn(&format!("oidc-provider/{host}"));
        let request = aws.iam().get_open_id_connect_provider().open_id_connect_provider_arn(&arn);
        oidc_provider = aws.call(request.send()).await.if_found()?.map(|_| arn);
    }
    Ok(Some(ClusterFacts {
        is_usable: matches!(cluster.status, Some(ClusterStatus::Active | ClusterStatus::Updating)),
        cluster: cluster_spec::live(&cluster).spec,
        oidc_provider,
        addons: addons.into_iter().collect(),
    }))
}
