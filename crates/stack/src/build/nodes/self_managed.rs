//! A self-managed node group: an Auto Scaling group whose nodes we join to the cluster.

use std::collections::BTreeSet;

use eksctl_config::NodeGroup;
use eksctl_engine::Tags;

use super::group::{Group, MAX_TAGS};
use super::machines::{Machines, selector_tag};
use super::permissions::{self, Admitted};
use super::subnets;
use super::template::{self, Extras};
use crate::build::{Built, Context};
use crate::kinds::nodes::{Mix, ScalingGroup};

const MAX_NAME: usize = 200;
const SPOT_STRATEGIES: [&str; 4] =
    [Mix::LOWEST_PRICE, "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized"];
/// Those of a group with no warm pool.
const METRICS: [&str; 13] = [
    "GroupMinSize",
    "GroupMaxSize",
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
    "GroupInServiceCapacity",
    "GroupPendingCapacity",
    "GroupStandbyCapacity",
    "GroupTerminatingCapacity",
    "GroupTotalCapacity",
];

pub fn build(cx: &mut Context, group: &Group, config: &NodeGroup, admitted: &mut Admitted) -> Built {
    let (address, common) = (&group.address, group.config);
    let (applied, pinned) = (cx.snapshot.applied::<ScalingGroup>(address), cx.snapshot.pinned::<ScalingGroup>(address));
    let (profile, metrics) = (permissions::instance_profile(cx, group, admitted), metrics(cx, group, config));
    let before = match applied.as_ref().map(|old| &old.mix) {
        Some(Some(mix)) => mix.instance_types.clone(),
        Some(None) => group.template.iter().filter_map(|template| template.instance_type.clone()).collect(),
        None => Vec::new(),
    };
    let distribution = config.instances_distribution.as_ref();
    let listed = distribution.map_or(&[][..], |mix| &mix.instance_types);
    let machines = Machines::choose(cx, group, ("instancesDistribution.instanceTypes", listed), &before)?;
    let mix = mix(cx, group, config, &machines)?;
    let (instance_profile_arn, ready) = profile?;
    let extras = Extras {
        instance_type: machines.names.first().filter(|_| mix.is_none()).cloned(),
        instance_profile_arn: Some(instance_profile_arn),
        self_managed: Some(config),
    };
    let launch = template::build(cx, group, &machines, extras)?;
    let subnets = subnets::choose(cx, group, &machines, pinned.as_ref().map_or(&[], |old| &old.subnet_ids))?;
    let (pace, live) = (common.update_config.clone().unwrap_or_default(), cx.snapshot.live::<ScalingGroup>(address));
    let spec = ScalingGroup {
        name: cx.derived_name(&group.first_name, MAX_NAME),
        cluster: cx.name().to_owned(),
        subnet_ids: subnets.iter().map(|subnet| subnet.id.clone()).collect(),
        template_id: launch.id,
        template_version: launch.version,
        mix,
        sizes: group.sizes(applied.map(|old| old.sizes), live.map(|old| old.sizes)),
        capacity_rebalance: distribution.is_some_and(|mix| mix.capacity_rebalance == Some(true)),
        max_instance_lifetime: config.max_instance_lifetime,
        target_group_arns: config.target_group_arns.clone(),
        load_balancer_names: config.classic_load_balancer_names.clone(),
        metrics: metrics?,
        suspended_processes: common.asg_suspend_processes.clone(),
        refresh_count: pace.max_unavailable,
        refresh_percentage: pace.max_unavailable_percentage,
        tags: tags(cx, group)?,
    };
    let handle = cx.graph.add(address, spec);
    cx.graph.after(&handle, [ready, launch.needs, subnets::needs(group.site, &subnets)].concat());
    Ok(())
}

fn mix(cx: &mut Context, group: &Group, config: &NodeGroup, machines: &Machines) -> Built<Option<Mix>> {
    if config.instances_distribution.is_none() && config.common.instance_selector.is_none() {
        return Ok(None);
    }
    if config.common.instance_market_options.as_ref().is_some_and(|market| market.market_type.is_some()) {
        return Err(group.reject(cx, machines.field, "a Capacity Block has one instance type", "use instanceType"));
    }
    let wanted = config.instances_distribution.clone().unwrap_or_default();
    let spot_strategy = wanted.spot_allocation_strategy.unwrap_or_else(|| Mix::LOWEST_PRICE.to_owned());
    if !SPOT_STRATEGIES.contains(&spot_strategy.as_str()) {
        let message = format!("Auto Scaling has no strategy {spot_strategy}");
        let hint = format!("use one of {}", SPOT_STRATEGIES.join(", "));
        return Err(group.reject(cx, "instancesDistribution.spotAllocationStrategy", message, hint));
    }
    Ok(Some(Mix {
        instance_types: machines.names.clone(),
        on_demand_base: wanted.on_demand_base_capacity.unwrap_or(0),
        on_demand_percentage: wanted.on_demand_percentage_above_base_capacity.unwrap_or(100),
        spot_pools: (spot_strategy == Mix::LOWEST_PRICE).then_some(wanted.spot_instance_pools.unwrap_or(2)),
        max_price: wanted.max_price,
        spot_strategy,
    }))
}

fn metrics(cx: &mut Context, group: &Group, config: &NodeGroup) -> Built<Vec<String>> {
    let mut names = BTreeSet::new();
    for collection in &config.asg_metrics_collection {
        if collection.granularity != "1Minute" {
            let message = format!("Auto Scaling has no granularity {}", collection.granularity);
            return Err(group.reject(cx, "asgMetricsCollection", message, "write 1Minute"));
        }
        match &collection.metrics[..] {
            [] => names.extend(METRICS.map(str::to_owned)),
            given => names.extend(given.iter().cloned()),
        }
    }
    Ok(names.into_iter().collect())
}

fn tags(cx: &mut Context, group: &Group) -> Built<Tags> {
    let mut tags = group.instance_tags(cx);
    tags.extend(selector_tag(group));
    if group.config.iam.with_addon_policies.auto_scaler == Some(true) {
        let discovery = [("enabled", "true"), (cx.name(), "owned")];
        tags.extend(discovery.map(|(key, value)| (format!("k8s.io/cluster-autoscaler/{key}"), value.to_owned())));
    }
    if group.config.propagate_asg_tags == Some(true) {
        tags.extend(group.node_template_tags(cx));
    }
    group.check_tags(cx, &tags, MAX_TAGS)?;
    Ok(tags)
}
