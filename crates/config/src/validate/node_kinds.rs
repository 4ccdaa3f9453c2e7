//! What holds for managed node groups only, or for self-managed ones only.

use super::{Check, each, on};
use crate::path::Path;
use crate::problem::quote;
use crate::{InstancesDistribution, ManagedNodeGroup, NodeGroup, NodeGroupCommon, NodeRepairConfig};

/// For the whole key of a label or taint, domain included.
const MAX_MANAGED_KEY: usize = 63;
const KUBELET_FIELDS_FOR_JOINING: [&str; 7] =
    ["address", "apiVersion", "authentication", "authorization", "clusterDomain", "kind", "serverTLSBootstrap"];

pub fn has_custom_image(group: &NodeGroupCommon) -> bool {
    group.ami.as_ref().is_some_and(|ami| ami.starts_with("ami-"))
}

pub fn is_family(group: &NodeGroupCommon, prefix: &str) -> bool {
    group.ami_family.as_ref().is_some_and(|family| family.starts_with(prefix))
}

pub fn managed(check: &mut Check, at: &Path, group: &ManagedNodeGroup) {
    let common = &group.common;
    let self_managed_only = [
        ("iam.instanceProfileARN", common.iam.instance_profile_arn.is_some()),
        ("securityGroups.withShared", on(common.security_groups.with_shared)),
        ("securityGroups.withLocal", on(common.security_groups.with_local)),
    ];
    check.forbid(at, &self_managed_only, "in a managed node group");
    let instance_type = ("instanceType", common.instance_type.is_some());
    check.at_most_one(at, &[instance_type, ("instanceTypes", !group.instance_types.is_empty())]);
    check.at_most_one(at, &[instance_type, ("instanceSelector", common.instance_selector.is_some())]);
    check.at_most_one(at, &[("ami", has_custom_image(common)), ("releaseVersion", group.release_version.is_some())]);
    check.unique("instance type", each(&at.key("instanceTypes"), &group.instance_types));
    if common.max_size == Some(0) {
        check.fail(&at.key("maxSize"), "EKS needs a `maxSize` of 1 or more", "for no nodes, set `desiredCapacity: 0`");
    }
    managed_keys(check, at, common);
    if group.launch_template.is_some() {
        own_template(check, at, common);
    } else {
        managed_bootstrap(check, at, common);
    }
    if let Some(config) = &group.node_repair_config {
        repair(check, &at.key("nodeRepairConfig"), config);
    }
}

fn managed_keys(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let labels = || group.labels.keys().map(|key| (at.key("labels").key(key), key));
    let taints = each(&at.key("taints"), &group.taints).map(|(at, taint)| (at.key("key"), &taint.key));
    for (at, key) in labels().chain(taints).filter(|(_, key)| key.len() > MAX_MANAGED_KEY) {
        let hint = format!("EKS takes up to {MAX_MANAGED_KEY} characters in a managed group, domain included");
        check.fail(&at, format!("{} is too long", quote(key)), hint);
    }
    for (at, _) in labels().filter(|(_, key)| key.starts_with("eks.amazonaws.com/")) {
        check.fail(&at, "EKS sets the `eks.amazonaws.com/` labels itself", "use a domain of your own");
    }
}

/// Everything that would go into a template of ours.
fn own_template(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let (volume, ssh) = (&group.volume, &group.ssh);
    let has_key = ssh.public_key.is_some() || ssh.public_key_name.is_some() || ssh.public_key_path.is_some();
    let in_template = [
        ("additionalVolumes", !group.additional_volumes.is_empty()),
        ("ami", has_custom_image(group)),
        ("bottlerocket", group.bottlerocket.is_some()),
        ("capacityReservation", group.capacity_reservation.is_some()),
        ("disableIMDSv1", group.disable_imdsv1 == Some(false)),
        ("disablePodIMDS", on(group.disable_pod_imds)),
        ("ebsOptimized", group.ebs_optimized.is_some()),
        ("efaEnabled", on(group.efa_enabled)),
        ("enableDetailedMonitoring", on(group.enable_detailed_monitoring)),
        ("instanceName", group.instance_name.is_some()),
        ("instancePrefix", group.instance_prefix.is_some()),
        ("instanceType", group.instance_type.is_some()),
        ("maxPodsPerNode", group.max_pods_per_node.is_some()),
        ("overrideBootstrapCommand", group.override_bootstrap_command.is_some()),
        ("placement", group.placement.is_some()),
        ("preBootstrapCommands", !group.pre_bootstrap_commands.is_empty()),
        ("securityGroups.attachIDs", !group.security_groups.attach_ids.is_empty()),
        ("ssh", ssh.allow.unwrap_or(has_key) || ssh.public_key_name.is_some()),
        ("volumeEncrypted", volume.encrypted.is_some()),
        ("volumeIOPS", volume.iops.is_some()),
        ("volumeKmsKeyID", volume.kms_key_id.is_some()),
        ("volumeName", volume.name.is_some()),
        ("volumeSize", volume.size.is_some()),
        ("volumeThroughput", volume.throughput.is_some()),
        ("volumeType", volume.volume_type.is_some()),
    ];
    check.forbid(at, &in_template, "together with `launchTemplate`, which decides it");
}

/// Families with a configuration file join by themselves; the others run a script, which EKS writes for its own images.
fn managed_bootstrap(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    if group.ami_family.is_none() || is_family(group, "AmazonLinux2023") || is_family(group, "Bottlerocket") {
        return;
    }
    let command = ("overrideBootstrapCommand", group.override_bootstrap_command.is_some());
    if !has_custom_image(group) {
        check.forbid(at, &[command], "in this family without a custom `ami`");
    } else if is_family(group, "Windows") {
        check.forbid(at, &[("ami", true)], "for Windows in a managed node group");
    } else {
        check.at_least_one(at, &[command]);
    }
}

fn repair(check: &mut Check, at: &Path, repair: &NodeRepairConfig) {
    let threshold = [
        ("maxUnhealthyNodeThresholdCount", repair.max_unhealthy_node_threshold_count.is_some()),
        ("maxUnhealthyNodeThresholdPercentage", repair.max_unhealthy_node_threshold_percentage.is_some()),
    ];
    let parallel = [
        ("maxParallelNodesRepairedCount", repair.max_parallel_nodes_repaired_count.is_some()),
        ("maxParallelNodesRepairedPercentage", repair.max_parallel_nodes_repaired_percentage.is_some()),
    ];
    check.at_most_one(at, &threshold);
    check.at_most_one(at, &parallel);
}

pub fn self_managed(check: &mut Check, at: &Path, group: &NodeGroup) {
    let common = &group.common;
    let selector = ("instanceSelector", common.instance_selector.is_some());
    // eksctl writes `mixed` here for a group of several types.
    let instance_type = ("instanceType", common.instance_type.as_ref().is_some_and(|name| name != "mixed"));
    check.at_most_one(at, &[instance_type, selector]);
    check.at_most_one(at, &[instance_type, ("instancesDistribution", group.instances_distribution.is_some())]);
    if let Some(mix) = &group.instances_distribution {
        distribution(check, &at.key("instancesDistribution"), mix, selector.1);
    }
    let mixed = group.instances_distribution.iter().flat_map(|mix| &mix.instance_types);
    if !selector.1 && !mixed.chain(&common.instance_type).any(|name| name.starts_with('t')) {
        check.forbid(at, &[("cpuCredits", group.cpu_credits.is_some())], "without a burstable instance type");
    }
    let Some(kubelet) = &group.kubelet_extra_config else { return };
    let no_kubelet_file = is_family(common, "Bottlerocket") || is_family(common, "Windows");
    check.forbid(at, &[("kubeletExtraConfig", no_kubelet_file)], "with this `amiFamily`");
    for field in KUBELET_FIELDS_FOR_JOINING.iter().filter(|field| kubelet.get(field).is_some()) {
        let message = format!("the node needs its own `{field}` to join the cluster");
        check.fail(&at.key("kubeletExtraConfig").key(field), message, "remove it");
    }
}

fn distribution(check: &mut Check, at: &Path, mix: &InstancesDistribution, has_selector: bool) {
    check.at_least_one(at, &[("instanceTypes", has_selector || !mix.instance_types.is_empty())]);
    check.unique("instance type", each(&at.key("instanceTypes"), &mix.instance_types));
    if mix.max_price.is_some_and(|price| price <= 0.0) {
        check.fail(&at.key("maxPrice"), "the price must be above 0", "leave it out to pay up to the On-Demand price");
    }
    if mix.spot_allocation_strategy.as_ref().is_some_and(|strategy| strategy != "lowest-price") {
        check.forbid(
            at,
            &[("spotInstancePools", mix.spot_instance_pools.is_some())],
            "with a strategy other than `lowest-price`",
        );
    }
}
