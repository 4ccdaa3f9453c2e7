//! The way from EKS into a cluster's Kubernetes API.

use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_eks::types::ClusterStatus;
use eksctl_engine::{Class, Fault, Pace};
pub use eksctl_kube::Nodes;
use eksctl_kube::{Access, Clusters, Endpoint};
use jiff::Timestamp;

use crate::reading::{IfFound, required};
use crate::{Aws, autoscaling};

/// What EKS allows its own drains.
const DRAIN_DEADLINE: Duration = Duration::from_secs(15 * 60);
/// Instances that are still not nodes after this long will not become any.
const JOINING: Class = Class::Passing(Duration::from_secs(15 * 60));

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
    /// Waits for the other self-managed groups to join, then cordons the nodes and evicts their pods within their
    /// disruption budgets. At a deadline it fails, and names the group or budget that held it. A cluster that is gone has
    /// nothing to drain.
    pub(crate) async fn drain(&self, cluster: &str, nodes: &Nodes, pace: &Pace) -> Result<(), Fault> {
        let clusters = Clusters::new(self.clone());
        let joined = pace.retry(|| self.check_others_joined(&clusters, cluster, nodes)).await;
        joined.map_err(|fault| if fault.class == JOINING { fault.class(Class::Refused) } else { fault })?;
        clusters.drain(cluster, nodes, DRAIN_DEADLINE, pace).await
    }

    /// Auto Scaling calls an instance in service whether or not it joins, so only Kubernetes knows if pods can go there.
    async fn check_others_joined(&self, clusters: &Clusters, cluster: &str, leaving: &Nodes) -> Result<(), Fault> {
        let is_leaving = |id: &String| matches!(leaving, Nodes::Instances(ids) if ids.contains(id));
        let mut others = autoscaling::serving(self, cluster).await?;
        others.retain(|(_, ids)| !ids.is_empty() && !ids.iter().any(is_leaving));
        // A group with no working node has no capacity to lose, and two broken ones must not hold each other.
        if others.is_empty() || clusters.ready_instances(cluster, leaving).await?.is_empty() {
            return Ok(());
        }
        let instances = Nodes::Instances(others.iter().flat_map(|(_, ids)| ids).cloned().collect());
        let ready = clusters.ready_instances(cluster, &instances).await?;
        for (group, ids) in &others {
            let absent: Vec<_> = ids.iter().filter(|id| !ready.contains(*id)).collect();
            if let Some(first) = absent.first() {
                let (count, all) = (absent.len(), ids.len());
                let message = format!("{count} of {all} instances of {group} are not Ready nodes, such as {first}");
                let hint = "this group stays until they are: mend their bootstrap, role or route to the cluster, then \
                            run the command again";
                return Err(Fault::new(JOINING, message).hint(hint));
            }
        }
        Ok(())
    }
}
