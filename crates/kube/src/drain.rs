//! Emptying nodes within the disruption budgets of their pods.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eksctl_engine::{Fault, Pace};
use futures::future::try_join_all;
use http::Method;
use k8s_openapi::List;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::json;
use tokio::sync::Mutex;

use crate::Clusters;
use crate::api::{Api, escaped, if_found};

/// The cause that the API gives when a budget forbids an eviction.
pub(crate) const BUDGET: &str = "DisruptionBudget";
/// A pod that is still listed this long after its grace period is on a node that no longer reports.
const OVERDUE: SignedDuration = SignedDuration::from_secs(30);

/// Which nodes to drain.
#[derive(Clone, Debug)]
pub enum Nodes {
    /// Those with this label and value.
    Label(String, String),
    /// Those on these EC2 instances.
    Instances(Vec<String>),
}

impl Nodes {
    async fn list(&self, api: &Api) -> Result<Vec<Node>, Fault> {
        let ids = match self {
            Self::Instances(ids) => ids,
            Self::Label(key, value) => {
                let path = format!("/api/v1/nodes?labelSelector={}", escaped(&format!("{key}={value}")));
                return Ok(api.get::<List<Node>>(&path).await?.items);
            }
        };
        let is_meant = |node: &Node| ids.iter().any(|id| id == instance_of(node));
        Ok(api.get::<List<Node>>("/api/v1/nodes").await?.items.into_iter().filter(is_meant).collect())
    }
}

fn instance_of(node: &Node) -> &str {
    let provider = node.spec.as_ref().and_then(|spec| spec.provider_id.as_deref());
    provider.and_then(|provider| provider.rsplit('/').next()).unwrap_or_default()
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| &status.conditions).flatten();
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

struct Drain<'a> {
    nodes: &'a Nodes,
    /// The pods that each node held once it was cordoned. A later one tolerates the cordon, and would only come back.
    residents: Mutex<HashMap<String, HashSet<Option<String>>>>,
}

impl Clusters {
    /// The EC2 instances of those of `nodes` that are Ready. A cluster that is gone has none.
    pub async fn ready_instances(&self, cluster: &str, nodes: &Nodes) -> Result<HashSet<String>, Fault> {
        let found = if_found(self.change(cluster, |api| async move { nodes.list(&api).await }).await)?;
        Ok(found.iter().flatten().filter(|node| is_ready(node)).map(|node| instance_of(node).to_owned()).collect())
    }

    /// Cordons the nodes, evicts their pods and waits until those have gone. DaemonSet and mirror pods stay.
    pub async fn drain(&self, cluster: &str, nodes: &Nodes, deadline: Duration, pace: &Pace) -> Result<(), Fault> {
        let (drain, start) = (Drain { nodes, residents: Mutex::default() }, Instant::now());
        pace.until(|| async {
            let Some(holdups) = if_found(self.change(cluster, |api| drain.pass(api)).await)? else {
                return Ok(Some(()));
            };
            if holdups.is_empty() {
                return Ok(Some(()));
            }
            let holdups = holdups.into_iter().take(3).collect::<Vec<_>>().join("; ");
            if start.elapsed() >= deadline {
                let hint =
                    "the nodes stay cordoned; make room for the pods or relax the budget, then run the command again";
                return Err(
                    Fault::refused(format!("the nodes were not empty after {deadline:?}: {holdups}")).hint(hint)
                );
            }
            pace.report(&format!("draining: {holdups}"));
            Ok(None)
        })
        .await
    }
}

impl Drain<'_> {
    /// Does all that can be done now, and returns what there is to wait for, budgets first.
    async fn pass(&self, api: Arc<Api>) -> Result<BTreeSet<String>, Fault> {
        let nodes = self.nodes.list(&api).await?;
        // All are cordoned first, or pods would move from one of them to the next.
        try_join_all(nodes.iter().map(|node| cordon(&api, node)).collect::<Vec<_>>()).await?;
        let pods = try_join_all(nodes.iter().map(|node| self.pods(&api, node)).collect::<Vec<_>>()).await?;
        let evictions: Vec<_> = pods.iter().flatten().map(|pod| evict(&api, pod)).collect();
        Ok(try_join_all(evictions).await?.into_iter().collect())
    }

    async fn pods(&self, api: &Api, node: &Node) -> Result<Vec<Pod>, Fault> {
        let path = format!("/api/v1/pods?fieldSelector={}", escaped(&format!("spec.nodeName={}", node.name_any())));
        let mut pods = api.get::<List<Pod>>(&path).await?.items;
        let mut residents = self.residents.lock().await;
        let residents = residents.entry(node.name_any()).or_insert_with(|| pods.iter().map(Pod::uid).collect());
        pods.retain(|pod| residents.contains(&pod.uid()) && must_leave(pod));
        Ok(pods)
    }
}

fn must_leave(pod: &Pod) -> bool {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
    let ends = pod.metadata.deletion_timestamp.as_ref();
    !(pod.annotations().contains_key("kubernetes.io/config.mirror")
        || pod.owner_references().iter().any(|owner| owner.controller == Some(true) && owner.kind == "DaemonSet")
        || matches!(phase, Some("Succeeded" | "Failed"))
        || ends.is_some_and(|ends| Timestamp::now().duration_since(ends.0) > OVERDUE))
}

async fn cordon(api: &Api, node: &Node) -> Result<(), Fault> {
    if node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true)) {
        return Ok(());
    }
    let path = format!("/api/v1/nodes/{}", escaped(&node.name_any()));
    if_found(api.send(Method::PATCH, &path, &json!({ "spec": { "unschedulable": true } })).await).map(drop)
}

/// Asks for the pod to go, and says what there is to wait for.
async fn evict(api: &Api, pod: &Pod) -> Result<String, Fault> {
    let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
    if pod.metadata.deletion_timestamp.is_none() {
        let path = format!("/api/v1/namespaces/{}/pods/{}/eviction", escaped(&namespace), escaped(&name));
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": { "name": name, "namespace": namespace },
            // A StatefulSet's next pod has the same name, on another node.
            "deleteOptions": { "preconditions": { "uid": pod.uid() } },
        });
        match if_found(api.send(Method::POST, &path, &eviction).await) {
            Err(fault) if fault.is(BUDGET) => {
                return Ok(format!("a budget holds {namespace}/{name}: {}", fault.message));
            }
            result => result?,
        };
    }
    Ok(format!("pod {namespace}/{name} is stopping"))
}
