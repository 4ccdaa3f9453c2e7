//! A managed node group, to and from the SDK's types.

use aws_sdk_eks::types::{
    self, NodeRepairConfig, NodeRepairConfigOverrides, Nodegroup, NodegroupIssueCode, NodegroupScalingConfig,
    NodegroupStatus, NodegroupUpdateConfig,
};
use eksctl_engine::{Live, Status};
use eksctl_stack::kinds::nodes::{NodeGroup, Repair, RepairOverride, Sizes, Taint};

use super::read_map;
use crate::changes::non_empty;
use crate::numbers::{signed, unsigned};
use crate::reading::text;

pub fn live(id: &str, group: &Nodegroup) -> Live<NodeGroup> {
    let (scaling, template, pace) = (group.scaling_config(), group.launch_template(), group.update_config());
    let taint = |taint: &types::Taint| Taint {
        key: text(taint.key()),
        value: text(taint.value()),
        effect: text(taint.effect().map(|effect| effect.as_str())),
    };
    let spec = NodeGroup {
        cluster: text(group.cluster_name()),
        name: text(group.nodegroup_name()),
        role_arn: text(group.node_role()),
        subnet_ids: group.subnets().to_vec(),
        instance_types: group.instance_types().to_vec(),
        capacity_type: text(group.capacity_type().map(|name| name.as_str())),
        ami_type: text(group.ami_type().map(|name| name.as_str())),
        version: group.version.clone(),
        release: group.release_version.clone(),
        template_id: text(template.and_then(|template| template.id())),
        template_version: text(template.and_then(|template| template.version())),
        sizes: Sizes {
            min_size: scaling.and_then(|scaling| scaling.min_size).map_or(0, unsigned),
            max_size: scaling.and_then(|scaling| scaling.max_size).map_or(0, unsigned),
            desired_size: scaling.and_then(|scaling| scaling.desired_size).map(unsigned),
            inherited_size: None,
        },
        labels: read_map(group.labels()),
        taints: group.taints().iter().map(taint).collect(),
        max_unavailable: pace.and_then(|pace| pace.max_unavailable).map(unsigned),
        max_unavailable_percentage: pace.and_then(|pace| pace.max_unavailable_percentage).map(unsigned),
        repair: group.node_repair_config().filter(|repair| repair.enabled == Some(true)).map(read_repair),
        tags: read_map(group.tags()),
    };
    Live::new(id, spec)
        .status(status(group))
        .output(NodeGroup::ARN, group.nodegroup_arn())
        .output(NodeGroup::SCALING_GROUP, scaling_group(group))
        .incarnation(group.nodegroup_arn())
}

pub fn scaling_group(group: &Nodegroup) -> Option<&str> {
    group.resources()?.auto_scaling_groups().first()?.name()
}

fn status(group: &Nodegroup) -> Status {
    let issues = group.health().map(|health| health.issues()).unwrap_or_default();
    let name = text(group.status().map(NodegroupStatus::as_str));
    let describe = |issue: &types::Issue| {
        let about = non_empty(issue.resource_ids().to_vec()).map(|ids| format!(" ({})", ids.join(", ")));
        let code = text(issue.code().map(NodegroupIssueCode::as_str));
        format!("{code}: {}{}", text(issue.message()), about.unwrap_or_default())
    };
    let reason = non_empty(issues.iter().map(describe).collect()).map_or(name.clone(), |issues| issues.join("; "));
    match group.status() {
        Some(NodegroupStatus::Active) => Status::Ready,
        Some(NodegroupStatus::Degraded) => Status::Degraded(reason),
        Some(NodegroupStatus::Deleting) => Status::Deleting,
        Some(NodegroupStatus::CreateFailed | NodegroupStatus::DeleteFailed) => {
            Status::Failed { reason, retry: issues.iter().any(passes) }
        }
        _ => Status::Pending(name),
    }
}

/// An account's first group can outrun the role that EKS makes for it. A second try would meet any other cause again.
fn passes(issue: &types::Issue) -> bool {
    match issue.code() {
        Some(NodegroupIssueCode::AccessDenied) => text(issue.message()).contains("assume the service-linked role"),
        code => code == Some(&NodegroupIssueCode::InternalFailure),
    }
}

fn read_repair(repair: &NodeRepairConfig) -> Repair {
    let read_override = |rule: &NodeRepairConfigOverrides| RepairOverride {
        condition: text(rule.node_monitoring_condition()),
        reason: text(rule.node_unhealthy_reason()),
        wait_minutes: rule.min_repair_wait_time_mins.map(unsigned),
        action: text(rule.repair_action().map(|action| action.as_str())),
    };
    Repair {
        max_unhealthy: repair.max_unhealthy_node_threshold_count.map(unsigned),
        max_unhealthy_percentage: repair.max_unhealthy_node_threshold_percentage.map(unsigned),
        max_parallel: repair.max_parallel_nodes_repaired_count.map(unsigned),
        max_parallel_percentage: repair.max_parallel_nodes_repaired_percentage.map(unsigned),
        overrides: repair.node_repair_config_overrides().iter().map(read_override).collect(),
    }
}

pub fn repair(repair: Option<&Repair>) -> NodeRepairConfig {
    let config = NodeRepairConfig::builder().enabled(repair.is_some());
    let Some(repair) = repair else { return config.build() };
    let send_override = |rule: &RepairOverride| {
        NodeRepairConfigOverrides::builder()
            .node_monitoring_condition(&rule.condition)
            .node_unhealthy_reason(&rule.reason)
            .set_min_repair_wait_time_mins(rule.wait_minutes.map(signed))
            .repair_action(rule.action.as_str().into())
            .build()
    };
    config
        .set_max_unhealthy_node_threshold_count(repair.max_unhealthy.map(signed))
        .set_max_unhealthy_node_threshold_percentage(repair.max_unhealthy_percentage.map(signed))
        .set_max_parallel_nodes_repaired_count(repair.max_parallel.map(signed))
        .set_max_parallel_nodes_repaired_percentage(repair.max_parallel_percentage.map(signed))
        .set_node_repair_config_overrides(non_empty(repair.overrides.iter().map(send_override).collect()))
        .build()
}

pub fn scaling(sizes: Sizes, desired: u32) -> NodegroupScalingConfig {
    let bounds = NodegroupScalingConfig::builder().min_size(signed(sizes.min_size)).max_size(signed(sizes.max_size));
    bounds.desired_size(signed(desired)).build()
}

pub fn update_config(group: &NodeGroup) -> NodegroupUpdateConfig {
    NodegroupUpdateConfig::builder()
        .set_max_unavailable(group.max_unavailable.map(signed))
        .set_max_unavailable_percentage(group.max_unavailable_percentage.map(signed))
        .build()
}

pub fn taints(taints: &[Taint]) -> Option<Vec<types::Taint>> {
    let send = |taint: &Taint| {
        let value = Some(taint.value.clone()).filter(|value| !value.is_empty());
        types::Taint::builder().key(&taint.key).set_value(value).effect(taint.effect.as_str().into()).build()
    };
    non_empty(taints.iter().map(send).collect())
}
