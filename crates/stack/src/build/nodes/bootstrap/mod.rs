//! User data: how a node of each family joins the cluster.

mod amazon_linux;
mod bottlerocket;
mod ubuntu;
mod windows;

use std::collections::BTreeMap;

use eksctl_config::NodeGroup;
use eksctl_engine::Input;
use serde_json::Value;

use super::family::Family;
use super::group::Group;
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;

const MAX_USER_DATA: usize = 16 * 1024;
/// For the cluster's certificate, which is not known yet. EKS needs as much for the part that it adds.
const ROOM_TO_JOIN: usize = 2 * 1024;

/// What a node is to be.
struct Node<'a> {
    group: &'a Group<'a>,
    labels: BTreeMap<String, String>,
    kubelet_config: Option<&'a Value>,
    /// Unset where EKS adds what joins the node.
    join: Option<Join<'a>>,
}

/// The cluster. All but the name are stand-ins for its outputs.
struct Join<'a> {
    name: &'a str,
    endpoint: String,
    certificate: String,
    service_cidr: String,
    dns_ip: String,
}

/// A field that cannot go into the family's user data.
struct Unfit {
    field: &'static str,
    message: String,
    hint: &'static str,
}

pub fn user_data(cx: &mut Context, group: &Group, self_managed: Option<&NodeGroup>) -> Built<Option<Input>> {
    if let Some(runtime) = self_managed.and_then(|own| own.container_runtime.as_ref()).filter(|r| *r != "containerd") {
        let message = format!("EKS's images no longer run {runtime}");
        return Err(group.reject(cx, "containerRuntime", message, "use containerd"));
    }
    let output = |output| group.site.cluster.handle.get(output);
    let dns_ip = self_managed.and_then(|own| own.cluster_dns.as_ref()).map_or(output(Cluster::DNS_IP), Input::from);
    let inputs =
        [output(Cluster::ENDPOINT), output(Cluster::CERTIFICATE_AUTHORITY), output(Cluster::SERVICE_CIDR), dns_ip];
    let rendered = Input::template(inputs, |[endpoint, certificate, service_cidr, dns_ip]| {
        let join = Join { name: cx.name(), endpoint, certificate, service_cidr, dns_ip };
        let kubelet_config = self_managed.and_then(|own| own.kubelet_extra_config.as_ref());
        let join = Some(join).filter(|_| !group.eks_bootstraps());
        let node = Node { group, labels: group.labels(cx), kubelet_config, join };
        match group.family {
            Family::AmazonLinux2023 => amazon_linux::render(&node),
            Family::Bottlerocket { .. } => bottlerocket::render(&node),
            Family::Ubuntu { .. } => Ok(ubuntu::render(&node)),
            Family::Windows { .. } => windows::render(&node),
        }
    });
    let data = rendered.map_err(|Unfit { field, message, hint }| group.reject(cx, field, message, hint))?;
    let size = data.sample().as_str().map_or(0, str::len) + ROOM_TO_JOIN;
    if size > MAX_USER_DATA {
        let message = format!("the user data would take about {size} bytes, and EC2 allows {MAX_USER_DATA}");
        return Err(group.reject(cx, "preBootstrapCommands", message, "have the nodes download a long script instead"));
    }
    Ok(Some(data).filter(|data| data.known() != Some("")))
}

impl Node<'_> {
    fn label_list(&self) -> String {
        self.labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
    }

    fn taint_list(&self) -> String {
        self.group.taints().map(|(key, rest)| format!("{key}={rest}")).collect::<Vec<_>>().join(",")
    }

    /// The kubelet's flags for labels and taints, by name.
    fn registration(&self) -> Vec<(&'static str, String)> {
        let flags = [("node-labels", self.label_list()), ("register-with-taints", self.taint_list())];
        flags.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }
}

fn flag((name, value): &(&str, String)) -> String {
    format!("--{name}={value}")
}

/// Lays `over` on `base`, map by map.
fn lay_over(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| lay_over(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over.clone(),
    }
}
