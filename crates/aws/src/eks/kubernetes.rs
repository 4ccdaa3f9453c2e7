//! The way from EKS into a cluster's Kubernetes API.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::ClusterStatus;
use eksctl_engine::{Fault, Pace};
pub use eksctl_kube::Nodes;
use eksctl_kube::{Access, Clusters, Endpoint};
use jiff::Timestamp;

use crate::Aws;
use crate::reading::{IfFound, required};

/// What EKS allows its own drains.
const DRAIN_DEADLINE: Duration = Duration::from_secs(15 * 60);

#[async_trait]
impl Access for Aws {
    async fn endpoint(&self, cluster: &str) -> Result<Option<Endpoint>, Fault> {
        let answer = self.call(self.eks().describe_cluster().name(cluster).send()).await.if_found()?;
        let Some(cluster) = answer.and_then(|answer| answer.cluster) else { return Ok(None) };
        if let Some(ClusterStatus::Creating | ClusterStatus::Deleting | ClusterStatus::Failed) = cluster.status {
            return Ok(None);
        }
        let authority = cluster.certificate_authority.and_then(|authority| authority.data);
        let url = required(cluster.endpoint, "endpoint")?;
        Ok(Some(Endpoint { url, certificate_authority: required(authority, "certificate authority")? }))
    }

    async fn token(&self, cluster: &str) -> Result<(String, Timestamp), Fault> {
        self.cluster_token(cluster).await
    }
}

impl Aws {
    /// Cordons the nodes and evicts their pods within their disruption budgets. At its deadline it fails, and names the
    /// budget that held it. A cluster that is gone has nothing to drain.
    pub(crate) async fn drain(&self, cluster: &str, nodes: &Nodes, pace: &Pace) -> Result<(), Fault> {
        Clusters::new(self.clone()).drain(cluster, nodes, DRAIN_DEADLINE, pace).await
    }
}
