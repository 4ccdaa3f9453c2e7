//! An Auto Scaling group, to and from the SDK's types.

use aws_sdk_autoscaling::types::{
    AutoScalingGroup, DesiredConfiguration, InstancesDistribution, LaunchTemplate, LaunchTemplateOverrides,
    LaunchTemplateSpecification, MixedInstancesPolicy,
};
use eksctl_engine::TAG_PREFIX;
use eksctl_stack::kinds::nodes::{Mix, ScalingGroup, Sizes};

use super::{read_tags, suspended};
use crate::numbers::{signed, unsigned};
use crate::reading::text;

pub fn read(group: &AutoScalingGroup) -> ScalingGroup {
    let (policy, tags) = (group.mixed_instances_policy(), read_tags(group));
    let mixed_template = policy.and_then(|policy| policy.launch_template()?.launch_template_specification());
    let template = mixed_template.or(group.launch_template());
    ScalingGroup {
        name: text(group.auto_scaling_group_name()),
        cluster: tags.get(&format!("{TAG_PREFIX}stack")).cloned().unwrap_or_default(),
        subnet_ids: text(group.vpc_zone_identifier()).split_terminator(',').map(|id| id.trim().to_owned()).collect(),
        template_id: text(template.and_then(|template| template.launch_template_id())),
        template_version: text(template.and_then(|template| template.version())),
        mix: policy.map(read_mix),
        sizes: Sizes {
            min_size: group.min_size.map_or(0, unsigned),
            max_size: group.max_size.map_or(0, unsigned),
            desired_size: group.desired_capacity.map(unsigned),
            inherited_size: None,
        },
        capacity_rebalance: group.capacity_rebalance.unwrap_or_default(),
        max_instance_lifetime: group.max_instance_lifetime.map(unsigned).filter(|seconds| *seconds > 0),
        target_group_arns: group.target_group_arns().to_vec(),
        load_balancer_names: group.load_balancer_names().to_vec(),
        metrics: group.enabled_metrics().iter().map(|metric| text(metric.metric())).collect(),
        suspended_processes: suspended(group),
        tags,
        ..ScalingGroup::default()
    }
}

fn read_mix(policy: &MixedInstancesPolicy) -> Mix {
    let overrides = policy.launch_template().map(|template| template.overrides()).unwrap_or_default();
    let shares = policy.instances_distribution.clone().unwrap_or_else(|| InstancesDistribution::builder().build());
    let spot_strategy = shares.spot_allocation_strategy.unwrap_or_else(|| Mix::LOWEST_PRICE.to_owned());
    Mix {
        instance_types: overrides.iter().map(|choice| text(choice.instance_type())).collect(),
        on_demand_base: shares.on_demand_base_capacity.map_or(0, unsigned),
        on_demand_percentage: shares.on_demand_percentage_above_base_capacity.map_or(100, unsigned),
        spot_pools: shares.spot_instance_pools.map(unsigned).filter(|_| spot_strategy == Mix::LOWEST_PRICE),
        max_price: shares.spot_max_price.and_then(|price| price.parse().ok()),
        spot_strategy,
    }
}

/// What the group launches: a template alone, or a mix over it. A price cap stays until an empty one is sent.
pub fn configuration(group: &ScalingGroup, had_price: bool) -> DesiredConfiguration {
    let template = LaunchTemplateSpecification::builder().launch_template_id(&group.template_id);
    let template = template.version(&group.template_version).build();
    let Some(mix) = &group.mix else { return DesiredConfiguration::builder().launch_template(template).build() };
    let choices = mix.instance_types.iter().map(|name| LaunchTemplateOverrides::builder().instance_type(name).build());
    let template = LaunchTemplate::builder().launch_template_specification(template);
    let shares = InstancesDistribution::builder()
        .on_demand_base_capacity(signed(mix.on_demand_base))
        .on_demand_percentage_above_base_capacity(signed(mix.on_demand_percentage))
        .spot_allocation_strategy(&mix.spot_strategy)
        .set_spot_instance_pools(mix.spot_pools.map(signed))
        .set_spot_max_price(mix.max_price.map(|price| price.to_string()).or(had_price.then(String::new)));
    let policy = MixedInstancesPolicy::builder()
        .launch_template(template.set_overrides(Some(choices.collect())).build())
        .instances_distribution(shares.build());
    DesiredConfiguration::builder().mixed_instances_policy(policy.build()).build()
}
