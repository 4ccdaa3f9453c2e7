//! A node group that EKS runs.

use eksctl_config::{ManagedNodeGroup, TaintEffect};
use eksctl_engine::{Handle, Tags};

use super::group::{Group, MAX_TAGS};
use super::image::{self, Release};
use super::machines::{Machines, selector_tag};
use super::template::{self, Extras, Launch};
use super::{permissions, subnets};
use crate::build::{Built, Context};
use crate::kinds::nodes::{NodeGroup, Repair, RepairOverride, ScalingSettings, Taint};
use crate::queries::nodes::{ExistingTemplate, TemplateFacts};

const CAPACITY_BLOCK: &str = "CAPACITY_BLOCK";
/// The tags that EKS puts on a group's Auto Scaling group.
const TAGS_OF_EKS: usize = 5;

/// How the group's instances are made.
struct Instances {
    machines: Machines,
    type_in_template: bool,
    release: Release,
    launch: Launch,
}

pub fn build(cx: &mut Context, group: &Group, config: &ManagedNodeGroup) -> Built {
    let (address, common) = (&group.address, group.config);
    let pinned = cx.snapshot.pinned::<NodeGroup>(address);
    let role_in_use = pinned.as_ref().is_some_and(|old| common.iam.instance_role_arn.as_ref() == Some(&old.role_arn));
    let (role, repair) = (permissions::node_role(cx, group, role_in_use), repair(cx, group, config));
    let capacity_type = capacity_type(cx, group, config)?;
    let Instances { machines, type_in_template, release, launch } = match &config.launch_template {
        Some(named) => with_existing_template(cx, group, config, named, pinned.as_ref())?,
        None => with_own_template(cx, group, config, capacity_type, pinned.as_ref())?,
    };
    if config.release_version.is_some() && release.version.is_none() {
        let message = "releaseVersion is for the images that EKS chooses, and this group has its own";
        return Err(group.reject(cx, "releaseVersion", message, "remove it"));
    }
    let subnets = subnets::choose(cx, group, &machines, pinned.as_ref().map_or(&[], |old| &old.subnet_ids))?;
    let (role, pace) = (role?, common.update_config.clone().unwrap_or_default());
    let mut tags = group.tags(cx);
    tags.extend(selector_tag(group));
    group.check_tags(cx, &tags, MAX_TAGS)?;
    let sizes = |old: Option<NodeGroup>| old.map(|old| old.sizes);
    let spec = NodeGroup {
        cluster: group.site.cluster.handle.id(),
        name: common.name.clone(),
        role_arn: role.arn,
        subnet_ids: subnets.iter().map(|subnet| subnet.id.clone()).collect(),
        instance_types: if type_in_template { Vec::new() } else { machines.names },
        capacity_type: capacity_type.to_owned(),
        ami_type: release.ami_type,
        version: release.version,
        release: release.name,
        template_id: launch.id,
        template_version: launch.version,
        sizes: group.sizes(sizes(cx.snapshot.applied(address)), sizes(cx.snapshot.live(address))),
        labels: group.labels(cx),
        taints: common.taints.iter().map(taint).collect(),
        max_unavailable: pace.max_unavailable.or(pace.max_unavailable_percentage.is_none().then_some(1)),
        max_unavailable_percentage: pace.max_unavailable_percentage,
        repair: repair?,
        tags,
    };
    let handle = cx.graph.add(address, spec);
    cx.graph.after(&handle, [role.ready, launch.needs, subnets::needs(group.site, &subnets)].concat());
    scaling_settings(cx, group, &handle)
}

fn with_own_template(
    cx: &mut Context,
    group: &Group,
    config: &ManagedNodeGroup,
    capacity_type: &str,
    pinned: Option<&NodeGroup>,
) -> Built<Instances> {
    let in_template = group.template.iter().filter_map(|template| template.instance_type.clone());
    let before: Vec<_> = pinned.iter().flat_map(|old| old.instance_types.clone()).chain(in_template).collect();
    let machines = Machines::choose(cx, group, ("instanceTypes", &config.instance_types), &before)?;
    // EKS wants a Capacity Block's type beside its reservation.
    let type_in_template = capacity_type == CAPACITY_BLOCK;
    if type_in_template && machines.names.len() > 1 {
        return Err(group.reject(cx, machines.field, "a Capacity Block has one instance type", "use instanceType"));
    }
    let release = match group.eks_bootstraps() {
        true => image::release(cx, group, &machines, config.release_version.as_deref(), pinned),
        false => Ok(Release::custom()),
    };
    let instance_type = machines.names.first().filter(|_| type_in_template).cloned();
    let launch = template::build(cx, group, &machines, Extras { instance_type, ..Extras::default() })?;
    Ok(Instances { machines, type_in_template, release: release?, launch })
}

fn with_existing_template(
    cx: &mut Context,
    group: &Group,
    config: &ManagedNodeGroup,
    named: &eksctl_config::LaunchTemplate,
    pinned: Option<&NodeGroup>,
) -> Built<Instances> {
    let in_use = pinned.filter(|old| old.template_id == named.id);
    let kept = in_use.filter(|_| !cx.update_pins).map(|old| old.template_version.clone());
    let query = ExistingTemplate { id: named.id.clone(), version: named.version.clone().or(kept) };
    let lists_types = !config.instance_types.is_empty() || config.common.instance_selector.is_some();
    let TemplateFacts { version, has_image, instance_type, .. } = match cx.ask(query)? {
        Some(facts) if facts.has_instance_profile => {
            Err(("EKS refuses a template with an instance profile", "remove it there, and use iam.instanceRoleARN"))
        }
        Some(facts) if facts.instance_type.is_some() && lists_types => {
            Err(("both the template and the group name instance types", "name them in one place"))
        }
        Some(facts) if facts.has_image && group.family.is_windows() => Err((
            "EKS would admit the nodes of a template's own image as Linux, so Windows cannot use one",
            "remove the image from the template, or move the group to nodeGroups and set `ami`",
        )),
        Some(facts) => Ok(facts),
        None => Err(("there is no such launch template, or no such version of it", "check its id and region")),
    }
    .map_err(|(message, hint)| group.reject(cx, "launchTemplate", message, hint))?;

    let type_in_template = instance_type.is_some();
    let machines = match instance_type {
        Some(name) => {
            let settled = in_use.is_some_and(|old| old.template_version == version);
            Machines { names: vec![name], settled, field: "launchTemplate" }
        }
        None => {
            let before = pinned.map_or(&[][..], |old| &old.instance_types);
            Machines::choose(cx, group, ("instanceTypes", &config.instance_types), before)?
        }
    };
    let release = match has_image {
        true => Release::custom(),
        false => image::release(cx, group, &machines, config.release_version.as_deref(), pinned)?,
    };
    let launch = Launch { id: named.id.as_str().into(), version: version.into(), needs: Vec::new() };
    Ok(Instances { machines, type_in_template, release, launch })
}

fn capacity_type(cx: &mut Context, group: &Group, config: &ManagedNodeGroup) -> Built<&'static str> {
    let is_block = config.common.instance_market_options.as_ref().is_some_and(|market| market.market_type.is_some());
    match (config.spot == Some(true), is_block) {
        (true, true) => Err(group.reject(cx, "spot", "a Capacity Block is not Spot capacity", "remove one of the two")),
        (true, false) => Ok("SPOT"),
        (false, true) => Ok(CAPACITY_BLOCK),
        (false, false) => Ok("ON_DEMAND"),
    }
}

fn taint(taint: &eksctl_config::Taint) -> Taint {
    let effect = match taint.effect {
        TaintEffect::NoSchedule => "NO_SCHEDULE",
        TaintEffect::PreferNoSchedule => "PREFER_NO_SCHEDULE",
        TaintEffect::NoExecute => "NO_EXECUTE",
    };
    Taint { key: taint.key.clone(), value: taint.value.clone().unwrap_or_default(), effect: effect.to_owned() }
}

fn repair(cx: &mut Context, group: &Group, config: &ManagedNodeGroup) -> Built<Option<Repair>> {
    let Some(wanted) = config.node_repair_config.as_ref().filter(|wanted| **wanted != Default::default()) else {
        return Ok(None);
    };
    if wanted.enabled.is_none() {
        let message = "these settings count only while repair is on";
        return Err(group.reject(cx, "nodeRepairConfig", message, "add `enabled: true`"));
    }
    let rule = |rule: &eksctl_config::NodeRepairOverride| RepairOverride {
        condition: rule.node_monitoring_condition.clone(),
        reason: rule.node_unhealthy_reason.clone(),
        wait_minutes: rule.min_repair_wait_time_mins,
        action: rule.repair_action.clone(),
    };
    Ok((wanted.enabled == Some(true)).then(|| Repair {
        max_unhealthy: wanted.max_unhealthy_node_threshold_count,
        max_unhealthy_percentage: wanted.max_unhealthy_node_threshold_percentage,
        max_parallel: wanted.max_parallel_nodes_repaired_count,
        max_parallel_percentage: wanted.max_parallel_nodes_repaired_percentage,
        overrides: wanted.overrides.iter().map(rule).collect(),
    }))
}

/// What EKS has no field for goes straight onto its Auto Scaling group.
fn scaling_settings(cx: &mut Context, group: &Group, handle: &Handle<NodeGroup>) -> Built {
    let (propagates, suspended) = (group.config.propagate_asg_tags == Some(true), &group.config.asg_suspend_processes);
    if !propagates && suspended.is_empty() {
        return Ok(());
    }
    let mut tags = Tags::new();
    if propagates {
        tags = cx.tags(&group.config.tags);
        tags.extend(group.node_template_tags(cx));
    }
    group.check_tags(cx, &tags, MAX_TAGS - TAGS_OF_EKS)?;
    let (scaling_group, suspended_processes) = (handle.get(NodeGroup::SCALING_GROUP), suspended.clone());
    cx.graph
        .add(group.address.child("autoScaling"), ScalingSettings { group: scaling_group, suspended_processes, tags });
    Ok(())
}
