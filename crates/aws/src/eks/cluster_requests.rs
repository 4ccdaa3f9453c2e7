//! The parts of a cluster's spec as EKS takes them, in a create and in an update alike.

use aws_sdk_eks::types::builders::{KubernetesNetworkConfigRequestBuilder, VpcConfigRequestBuilder};
use aws_sdk_eks::types::*;
use eksctl_stack::kinds::cluster::Cluster;

use crate::changes::{non_empty, only_in};

const DEFAULT_NODE_PORTS: (u16, u16) = (30000, 32767);

pub fn endpoint_access(cluster: &Cluster) -> VpcConfigRequestBuilder {
    VpcConfigRequest::builder()
        .endpoint_public_access(cluster.public_access)
        .endpoint_private_access(cluster.private_access)
        .set_public_access_cidrs(cluster.public_access_cidrs.clone().filter(|_| cluster.public_access))
}

/// A log type is turned off only by naming it.
pub fn logging(on: &[String], before: &[String]) -> Option<Logging> {
    let setup = |(types, enabled): (Vec<String>, bool)| {
        let types = non_empty(types.iter().map(|name| name.as_str().into()).collect())?;
        Some(LogSetup::builder().set_types(Some(types)).enabled(enabled).build())
    };
    let setups = [(on.to_vec(), true), (only_in(before, on), false)].into_iter().filter_map(setup).collect();
    non_empty(setups).map(|setups| Logging::builder().set_cluster_logging(Some(setups)).build())
}

#[expect(deprecated, reason = "EKS still takes `resources`, and does not say that it can be left out")]
pub fn encryption(cluster: &Cluster) -> Option<Vec<EncryptionConfig>> {
    let provider = Provider::builder().key_arn(cluster.encryption_key_arn.as_ref()?).build();
    Some(vec![EncryptionConfig::builder().provider(provider).resources("secrets").build()])
}

pub fn upgrade_policy(cluster: &Cluster) -> Option<UpgradePolicyRequest> {
    Some(UpgradePolicyRequest::builder().support_type(cluster.support_type.as_deref()?.into()).build())
}

pub fn zonal_shift(cluster: &Cluster) -> ZonalShiftConfigRequest {
    ZonalShiftConfigRequest::builder().enabled(cluster.zonal_shift).build()
}

pub fn scaling(cluster: &Cluster) -> Option<ControlPlaneScalingConfig> {
    Some(ControlPlaneScalingConfig::builder().tier(cluster.scaling_tier.as_deref()?.into()).build())
}

/// Compute, storage and load balancing go on and off together.
pub fn auto_mode(
    cluster: &Cluster,
) -> (ComputeConfigRequest, StorageConfigRequest, KubernetesNetworkConfigRequestBuilder) {
    let on = cluster.auto_mode;
    let compute = ComputeConfigRequest::builder()
        .enabled(on)
        .set_node_pools(on.then(|| cluster.auto_mode_pools.clone()))
        .set_node_role_arn(cluster.auto_mode_role_arn.clone().filter(|_| !cluster.auto_mode_pools.is_empty()));
    let storage = StorageConfigRequest::builder().block_storage(BlockStorage::builder().enabled(on).build());
    let balancing = ElasticLoadBalancing::builder().enabled(on).build();
    (compute.build(), storage.build(), KubernetesNetworkConfigRequest::builder().elastic_load_balancing(balancing))
}

pub fn api_server(cluster: &Cluster) -> Option<KubeApiServerConfigRequest> {
    let ports = cluster.min_node_port.or(cluster.max_node_port).map(|_| {
        let min = cluster.min_node_port.unwrap_or(DEFAULT_NODE_PORTS.0);
        let max = cluster.max_node_port.unwrap_or(DEFAULT_NODE_PORTS.1);
        ServiceNodePortRange::builder().min_port(min.into()).max_port(max.into()).build()
    });
    let is_set = ports.is_some() || cluster.event_ttl.is_some();
    let request = KubeApiServerConfigRequest::builder().set_event_ttl(cluster.event_ttl.clone());
    is_set.then(|| request.set_service_node_port_range(ports).build())
}

pub fn controller_manager(cluster: &Cluster) -> Option<KubeControllerManagerConfigRequest> {
    let autoscaler = HorizontalPodAutoscalerControllerConfigRequest::builder()
        .horizontal_pod_autoscaler_sync_period(cluster.autoscaler_sync_period.as_ref()?);
    Some(
        KubeControllerManagerConfigRequest::builder()
            .horizontal_pod_autoscaler_controller_config(autoscaler.build())
            .build(),
    )
}

pub fn scheduler(cluster: &Cluster) -> Option<KubeSchedulerConfigRequest> {
    let weight = |(name, weight): (&String, &u32)| {
        ResourceWeight::builder().name(name).set_weight((*weight).try_into().ok()).build()
    };
    let weights = cluster.scoring_weights.as_ref().and_then(|weights| non_empty(weights.iter().map(weight).collect()));
    let is_set = weights.is_some() || cluster.scoring_strategy.is_some();
    let strategy = ScoringStrategy::builder().set_type(cluster.scoring_strategy.as_deref().map(Into::into));
    let fit = NodeResourcesFitConfig::builder().scoring_strategy(strategy.set_resources(weights).build());
    is_set.then(|| KubeSchedulerConfigRequest::builder().node_resources_fit(fit.build()).build())
}
