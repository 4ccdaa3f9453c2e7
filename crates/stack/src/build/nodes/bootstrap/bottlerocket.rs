//! Bottlerocket: its settings, as TOML.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::super::ssh;
use super::{Node, Unfit, lay_over};

const FIELD: &str = "bottlerocket.settings";
const FOR_JOINING: [&str; 3] = ["cluster-name", "api-server", "cluster-certificate"];

pub fn render(node: &Node) -> Result<String, Unfit> {
    let config = node.group.config;
    let wanted = config.bottlerocket.clone().unwrap_or_default();
    let own = wanted.settings.unwrap_or_else(|| json!({}));
    if let Some(name) = FOR_JOINING.iter().find(|name| own["kubernetes"].get(name).is_some()) {
        return Err(Unfit {
            field: FIELD,
            message: format!("kubernetes.{name} comes from the cluster"),
            hint: "remove it",
        });
    }
    let mut settings = node.join.as_ref().map_or(Value::Null, |join| {
        let mut taints = BTreeMap::<_, Vec<_>>::new();
        node.group.taints().for_each(|(key, rest)| taints.entry(key).or_default().push(rest));
        json!({"kubernetes": {
            "cluster-name": join.name,
            "api-server": join.endpoint,
            "cluster-certificate": join.certificate,
            "cluster-dns-ip": join.dns_ip,
            "node-labels": node.labels,
            "node-taints": taints,
        }})
    });
    if let Some(count) = config.max_pods_per_node {
        lay_over(&mut settings, &json!({"kubernetes": {"max-pods": count}}));
    }
    // The SSH server is in the admin container.
    if let Some(enabled) = wanted.enable_admin_container.or(ssh::is_allowed(node.group).then_some(true)) {
        lay_over(&mut settings, &json!({"host-containers": {"admin": {"enabled": enabled}}}));
    }
    lay_over(&mut settings, &own);
    if settings == json!({}) {
        return Ok(String::new());
    }
    toml::to_string(&json!({"settings": settings})).map_err(|error| Unfit {
        field: FIELD,
        message: format!("the settings cannot be written as TOML: {error}"),
        hint: "give every setting a value",
    })
}
