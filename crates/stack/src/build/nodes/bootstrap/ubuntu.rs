//! Ubuntu: a cloud-config that runs the image's `bootstrap.sh`.

use serde_json::json;

use super::{Join, Node, flag};

/// Where eksctl keeps the variables, so that an `overrideBootstrapCommand` written for it finds them.
const VARIABLES: &str = "/var/lib/cloud/scripts/eksctl/bootstrap.helper.sh";
const EXTRA_CONFIG: &str = "/etc/eksctl/kubelet-extra.json";

const JOIN: &str = r#"/etc/eks/bootstrap.sh "$CLUSTER_NAME" --apiserver-endpoint "$API_SERVER_URL" --b64-cluster-ca "$B64_CLUSTER_CA" --dns-cluster-ip "$CLUSTER_DNS" --kubelet-extra-args "$KUBELET_EXTRA_ARGS""#;
const OVER_IPV6: &str = r#" --ip-family ipv6 --service-ipv6-cidr "$SERVICE_CIDR""#;
const CONFIGURE_KUBELET: &str = r#"merged=$(jq --slurp '.[0] * .[1]' "$KUBELET_CONFIG" "$KUBELET_EXTRA_CONFIG") && echo "$merged" > "$KUBELET_CONFIG" && snap restart kubelet-eks"#;

pub fn render(node: &Node) -> String {
    let config = node.group.config;
    let family = if node.group.site.cluster.ipv6 { OVER_IPV6 } else { "" };
    let join = config.override_bootstrap_command.clone().unwrap_or_else(|| format!("{JOIN}{family}"));
    let ours = [join].into_iter().chain(node.kubelet_config.map(|_| CONFIGURE_KUBELET.to_owned()));
    let commands =
        config.pre_bootstrap_commands.iter().cloned().chain(ours.map(|c| format!("source {VARIABLES}\n{c}")));
    let document = json!({
        "write_files": [
            {"path": VARIABLES, "content": node.join.as_ref().map(|join| variables(node, join))},
            {"path": EXTRA_CONFIG, "content": node.kubelet_config.unwrap_or(&json!({})).to_string()},
        ],
        "runcmd": commands.map(|command| json!(["/bin/bash", "-c", command])).collect::<Vec<_>>(),
    });
    format!("#cloud-config\n{document:#}\n")
}

fn variables(node: &Node, join: &Join) -> String {
    let max_pods = node.group.config.max_pods_per_node.map(|count| count.to_string());
    let flags = node.registration().into_iter().chain(max_pods.clone().map(|count| ("max-pods", count)));
    let values = [
        ("CLUSTER_NAME", join.name),
        ("API_SERVER_URL", &join.endpoint),
        ("B64_CLUSTER_CA", &join.certificate),
        ("CLUSTER_DNS", &join.dns_ip),
        ("SERVICE_CIDR", &join.service_cidr),
        ("NODE_LABELS", &node.label_list()),
        ("NODE_TAINTS", &node.taint_list()),
        ("MAX_PODS", &max_pods.unwrap_or_default()),
        ("KUBELET_EXTRA_ARGS", &flags.map(|pair| flag(&pair)).collect::<Vec<_>>().join(" ")),
        ("KUBELET_CONFIG", "/etc/kubernetes/kubelet/kubelet-config.json"),
        ("KUBELET_EXTRA_CONFIG", EXTRA_CONFIG),
    ];
    let lines: String =
        values.iter().map(|(name, value)| format!("{name}='{}'\n", value.replace('\'', r"'\''"))).collect();
    format!("{lines}{OF_INSTANCE}")
}

/// eksctl gives Ubuntu nodes two labels that only the instance knows. The kubelet merges a repeated flag.
const OF_INSTANCE: &str = r#"INSTANCE_ID=$(cloud-init query instance_id)
INSTANCE_LIFECYCLE=$(cloud-init query ds.meta_data.instance_life_cycle)
OWN_LABELS="node-lifecycle=$INSTANCE_LIFECYCLE,alpha.eksctl.io/instance-id=$INSTANCE_ID"
NODE_LABELS="$NODE_LABELS,$OWN_LABELS"
KUBELET_EXTRA_ARGS="$KUBELET_EXTRA_ARGS --node-labels=$OWN_LABELS"
"#;
