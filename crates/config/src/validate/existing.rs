//! `existingCluster`: nothing may configure the cluster itself, or build its network.

use super::{Check, on};
use crate::path::Path;
use crate::tree::{Content, Node};

const OF_THE_CLUSTER: &[&str] = &[
    "accessConfig.authenticationMode",
    "accessConfig.bootstrapClusterCreatorAdminPermissions",
    "addonsConfig.disableDefaultAddons",
    "autoModeConfig",
    "cloudWatch",
    "controlPlaneScalingConfig",
    "deletionProtection",
    "iam.serviceRoleARN",
    "iam.serviceRolePermissionsBoundary",
    "iam.vpcResourceControllerPolicy",
    "kubeAPIServerConfig",
    "kubeControllerManagerConfig",
    "kubeSchedulerConfig",
    "kubernetesNetworkConfig",
    "metadata.forceUpdateVersion",
    "metadata.rollbackConfig",
    "metadata.version",
    "privateCluster",
    "secretsEncryption",
    "upgradePolicy",
    "vpc.autoAllocateIPv6",
    "vpc.clusterEndpoints",
    "vpc.controlPlaneEgressMode",
    "vpc.controlPlaneOnPrivateSubnets",
    "vpc.controlPlaneSecurityGroupIDs",
    "vpc.controlPlaneSubnetIDs",
    "vpc.endpoints",
    "vpc.extraCIDRs",
    "vpc.extraIPv6CIDRs",
    "vpc.hostnameType",
    "vpc.ipv6Cidr",
    "vpc.ipv6Pool",
    "vpc.nat",
    "vpc.publicAccessCIDRs",
    "vpc.securityGroup",
    "zonalShiftConfig",
];

pub fn check(check: &mut Check) {
    if !on(check.config.existing_cluster) {
        return;
    }
    let tree = check.tree;
    let is_given = |field: &&&str| field.split('.').try_fold(tree, Node::get).is_some_and(says_something);
    for field in OF_THE_CLUSTER.iter().filter(is_given) {
        let message = format!("`{field}` cannot be used with `existingCluster: true`");
        check.fail(&Path::new(field), message, "the cluster and its network are only looked up; remove the field");
    }
}

fn says_something(node: &Node) -> bool {
    match &node.content {
        Content::List(items) => !items.is_empty(),
        Content::Map(entries) => entries.values().any(|entry| says_something(&entry.value)),
        _ => !node.is_absent(),
    }
}
