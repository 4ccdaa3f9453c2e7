//! Amazon Linux 2023: MIME parts, of which nodeadm merges the `NodeConfig`s in order and cloud-init runs the scripts.

use eksctl_engine::short_hash;
use serde_json::{Value, json};

use super::{Node, Unfit, flag, lay_over};

const NODE_CONFIG: &str = "application/node.eks.aws";
const SCRIPT: &str = "text/x-shellscript; charset=\"utf-8\"";

pub fn render(node: &Node) -> Result<String, Unfit> {
    let config = node.group.config;
    let scripts = config.pre_bootstrap_commands.iter().map(|command| (SCRIPT, format!("#!/bin/bash\n{command}")));
    let own = config.override_bootstrap_command.as_deref().map(checked).transpose()?;
    let configs = node_config(node).into_iter().chain(own).map(|text| (NODE_CONFIG, text));
    let parts: Vec<_> = configs.chain(scripts).collect();
    if parts.is_empty() {
        return Ok(String::new());
    }
    // A text does not hold its own hash, so no script can end its part early.
    let free_text = config.pre_bootstrap_commands.iter().chain(&config.override_bootstrap_command);
    let boundary = format!("part-{}", short_hash(&free_text.map(String::as_str).collect::<String>()));
    let parts: String =
        parts.iter().map(|(kind, text)| format!("--{boundary}\nContent-Type: {kind}\n\n{text}\n")).collect();
    Ok(format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"{boundary}\"\n\n{parts}--{boundary}--\n"))
}

fn node_config(node: &Node) -> Option<String> {
    let mut spec = match &node.join {
        Some(join) => json!({
            "cluster": {
                "name": join.name,
                "apiServerEndpoint": join.endpoint,
                "certificateAuthority": join.certificate,
                "cidr": join.service_cidr,
            },
            "kubelet": {
                "config": {"clusterDNS": [join.dns_ip]},
                "flags": node.registration().iter().map(flag).collect::<Vec<_>>(),
            },
        }),
        None => Value::Null,
    };
    let max_pods = node.group.config.max_pods_per_node.map(|count| json!({"maxPods": count}));
    for config in node.kubelet_config.into_iter().chain(&max_pods) {
        lay_over(&mut spec, &json!({"kubelet": {"config": config}}));
    }
    (!spec.is_null())
        .then(|| format!("{:#}", json!({"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec})))
}

fn checked(text: &str) -> Result<String, Unfit> {
    match serde_saphyr::from_str::<Value>(text) {
        Ok(document) if document["kind"] == "NodeConfig" => Ok(text.to_owned()),
        _ => Err(Unfit {
            field: "overrideBootstrapCommand",
            message: "on AmazonLinux2023 this must be a NodeConfig document".to_owned(),
            hint: "write YAML with `kind: NodeConfig`, and put shell commands in preBootstrapCommands",
        }),
    }
}
