//! The add-ons on offer. Names, accounts and policies are AWS's; the version numbers are made up in AWS's pattern.
//!
//! Each Kubernetes version has a default release of each add-on and a newer one. A release also runs one Kubernetes
//! version earlier and later (kube-proxy: never earlier), so an upgrade over two versions must move its add-ons.

use serde_json::{Value, json};

use super::versions::{SUPPORTED_MINORS, minor};
use super::{Cloud, INVALID, PAGING};
use crate::error::{Answer, Result};
use crate::json::Fields;

pub(super) struct Addon {
    name: &'static str,
    kind: &'static str,
    /// The major and minor number of its release for the oldest Kubernetes version.
    first_release: (u32, u32),
    pub namespace: &'static str,
    /// Whether it has a Deployment, and so is degraded while nothing can run that.
    pub needs_nodes: bool,
    /// The service account that calls AWS, and the policy recommended for it.
    pub identity: Option<(&'static str, &'static str)>,
}

const fn addon(name: &'static str, kind: &'static str, first_release: (u32, u32), needs_nodes: bool) -> Addon {
    Addon { name, kind, first_release, namespace: "kube-system", needs_nodes, identity: None }
}

impl Addon {
    const fn calling_as(self, account: &'static str, policy: &'static str) -> Self {
        Self { identity: Some((account, policy)), ..self }
    }

    const fn within(self, namespace: &'static str) -> Self {
        Self { namespace, ..self }
    }

    /// Newest first: each version, the Kubernetes version it was made for, and whether it is the default there.
    fn releases(&self) -> impl Iterator<Item = (String, u32, bool)> {
        let (major, first) = self.first_release;
        SUPPORTED_MINORS.rev().flat_map(move |home| {
            let minor = first + home - SUPPORTED_MINORS.start();
            [
                (format!("v{major}.{minor}.1-eksbuild.1"), home, false),
                (format!("v{major}.{minor}.0-eksbuild.2"), home, true),
            ]
        })
    }

    fn runs_on(&self, home: u32, kubernetes: u32) -> bool {
        home.abs_diff(kubernetes) <= 1 && (self.name != "kube-proxy" || home <= kubernetes)
    }

    pub(super) fn default_version(&self, kubernetes: u32) -> String {
        self.releases().find(|release| release.1 == kubernetes && release.2).unwrap_or_default().0
    }
}

const ADDONS: &[Addon] = &[
    addon("adot", "observability", (0, 120), true).within("opentelemetry-operator-system"),
    addon("amazon-cloudwatch-observability", "observability", (5, 1), true)
        .within("amazon-cloudwatch")
        .calling_as("cloudwatch-agent", "CloudWatchAgentServerPolicy"),
    addon("aws-ebs-csi-driver", "storage", (1, 55), true)
        .calling_as("ebs-csi-controller-sa", "service-role/AmazonEBSCSIDriverPolicy"),
    addon("aws-efs-csi-driver", "storage", (2, 1), true)
        .calling_as("efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"),
    addon("aws-fsx-csi-driver", "storage", (1, 5), true).calling_as("fsx-csi-controller-sa", "AmazonFSxFullAccess"),
    addon("aws-guardduty-agent", "security", (1, 10), false).within("amazon-guardduty"),
    addon("aws-mountpoint-s3-csi-driver", "storage", (2, 1), true).calling_as("s3-csi-driver-sa", "AmazonS3FullAccess"),
    addon("aws-network-flow-monitoring-agent", "observability", (1, 1), false)
        .within("amazon-network-flow-monitor")
        .calling_as("aws-network-flow-monitor-agent-service-account", "CloudWatchNetworkFlowMonitorAgentPublishPolicy"),
    addon("aws-secrets-store-csi-driver-provider", "security", (2, 1), false).within("aws-secrets-manager"),
    addon("cert-manager", "security", (1, 16), true).within("cert-manager"),
    addon("coredns", "networking", (1, 10), true),
    addon("eks-node-monitoring-agent", "observability", (1, 2), false),
    addon("eks-pod-identity-agent", "security", (1, 3), false),
    addon("external-dns", "networking", (0, 16), true)
        .within("external-dns")
        .calling_as("external-dns", "AmazonRoute53FullAccess"),
    addon("fluent-bit", "observability", (4, 0), false).within("fluent-bit"),
    addon("kube-proxy", "networking", (1, 32), false),
    addon("kube-state-metrics", "observability", (2, 14), true).within("kube-state-metrics"),
    addon("metrics-server", "observability", (0, 5), true),
    addon("prometheus-node-exporter", "observability", (1, 7), false).within("prometheus-node-exporter"),
    addon("snapshot-controller", "storage", (8, 1), true),
    addon("vpc-cni", "networking", (1, 18), false).calling_as("aws-node", "AmazonEKS_CNI_Policy"),
];

pub(super) fn find(name: &str) -> Result<&'static Addon> {
    match ADDONS.iter().find(|addon| addon.name == name) {
        Some(addon) => Ok(addon),
        None => refuse!(INVALID, "Addon {name} specified is not supported"),
    }
}

pub(super) fn check(name: &str, version: &str, kubernetes: u32) -> Result {
    let addon = find(name)?;
    let runs = addon.releases().any(|(known, home, _)| known == version && addon.runs_on(home, kubernetes));
    require!(runs, INVALID, "Addon version specified is not supported: {name} {version} on Kubernetes 1.{kubernetes}");
    Ok(())
}

pub(super) fn describe_versions(params: &Value) -> Answer {
    let clusters = || {
        SUPPORTED_MINORS
            .rev()
            .filter(|known| params.get_text("kubernetesVersion").is_none_or(|wanted| minor(wanted) == *known))
    };
    let describe = |addon: &Addon| {
        let versions = addon.releases().map(|(version, home, is_default)| {
            let compatibility = |cluster| json!({"clusterVersion": format!("1.{cluster}"), "platformVersions": ["*"], "defaultVersion": is_default && cluster == home});
            json!({
                "addonVersion": version, "architecture": ["amd64", "arm64"], "computeTypes": ["ec2", "auto", "hybrid"],
                "compatibilities": clusters().filter(|cluster| addon.runs_on(home, *cluster)).map(compatibility).collect::<Value>(),
                "requiresConfiguration": false, "requiresIamPermissions": addon.identity.is_some(),
            })
        });
        json!({
            "addonName": addon.name, "type": addon.kind, "publisher": "eks", "owner": "aws", "defaultNamespace": addon.namespace,
            "addonVersions": versions.filter(|version| !version.list("compatibilities").is_empty()).collect::<Value>(),
        })
    };
    let is_wanted = |addon: &Value| {
        let lists = [("types", "type"), ("publishers", "publisher"), ("owners", "owner")];
        !addon.list("addonVersions").is_empty()
            && lists.iter().all(|(list, field)| !params.has(list) || params.list(list).contains(&addon[field]))
    };
    let named = ADDONS.iter().filter(|addon| params.get_text("addonName").is_none_or(|name| name == addon.name));
    PAGING.page(params, "addons", named.map(describe).filter(is_wanted))
}

pub(super) fn describe_configuration(cloud: &Cloud, params: &Value) -> Answer {
    let (addon, version) = (find(params.text("addonName"))?, params.text("addonVersion"));
    require!(addon.releases().any(|release| release.0 == version), INVALID, "Addon version specified is not supported");
    let identities = addon.identity.iter().map(|(account, policy)| {
        json!({"serviceAccount": account, "recommendedManagedPolicies": [format!("arn:{}:iam::aws:policy/{policy}", cloud.partition())]})
    });
    Ok(json!({
        "addonName": addon.name, "addonVersion": version, "podIdentityConfiguration": identities.collect::<Value>(),
        "configurationSchema": r#"{"$schema":"http://json-schema.org/draft-06/schema#","type":"object"}"#,
    }))
}
