//! What a load balancer controller would do. A balancer is a network interface that blocks its subnet's deletion.

use serde_json::{Value, json};

use super::ControlPlane;
use super::api::{Api, is_deleted, path_of};
use crate::error::Result;
use crate::json::Fields;

const FINALIZER: &str = "service.k8s.aws/resources";
const SOURCES: [(&str, &str, &str); 2] =
    [("/api/v1/services", "type", "LoadBalancer"), ("/apis/networking.k8s.io/v1/ingresses", "ingressClassName", "alb")];

/// The controller is a pod, so nothing happens in a cluster without nodes.
pub(super) fn act(plane: &ControlPlane, api: Api, has_nodes: bool) -> Result {
    for (list, field, value) in SOURCES.into_iter().filter(|_| has_nodes) {
        for object in api.list(list)? {
            let (path, metadata) = (path_of(list, &object), &object["metadata"]);
            let name = format!("k8s-{}", metadata.text("uid").replace('-', ""));
            let is_wanted = object["spec"][field] == value && !is_deleted(&object);
            let mut finalizers = metadata.texts("finalizers");
            if is_wanted != finalizers.contains(&FINALIZER) {
                finalizers.retain(|finalizer| *finalizer != FINALIZER);
                finalizers.extend(is_wanted.then_some(FINALIZER));
                if !is_wanted {
                    plane.in_cloud(|cloud, cluster| cloud.set_balancer(cluster, &name, false))?;
                }
                api.patch(
                    &path,
                    &json!({"metadata": {"finalizers": finalizers, "resourceVersion": metadata["resourceVersion"]}}),
                )?;
            }
            if is_wanted && object["status"]["loadBalancer"]["ingress"] == Value::Null {
                plane.in_cloud(|cloud, cluster| cloud.set_balancer(cluster, &name, true))?;
                let status = json!({"loadBalancer": {"ingress": [{"hostname": format!("{name}.elb.{}.amazonaws.com", plane.region)}]}});
                api.patch(&format!("{path}/status"), &json!({"status": status}))?;
            }
        }
    }
    Ok(())
}
