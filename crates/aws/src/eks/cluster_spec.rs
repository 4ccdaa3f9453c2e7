//! From EKS's description of a cluster to its spec and outputs.

use aws_sdk_eks::types::{self, ClusterStatus};
use eksctl_engine::{Live, Status};
use eksctl_stack::kinds::cluster::Cluster;
use ipnet::IpNet;

use super::read_map;
use crate::reading::text;

pub fn live(cluster: &types::Cluster) -> Live<Cluster> {
    let network = cluster.kubernetes_network_config();
    let service_cidr = network.and_then(|network| network.service_ipv6_cidr().or(network.service_ipv4_cidr()));
    let dns_ip = service_cidr.and_then(|cidr| cidr.parse::<IpNet>().ok()).and_then(|cidr| match cidr {
        IpNet::V4(cidr) => Some(std::net::Ipv4Addr::from_bits(cidr.network().to_bits().checked_add(10)?).to_string()),
        IpNet::V6(cidr) => Some(std::net::Ipv6Addr::from_bits(cidr.network().to_bits().checked_add(10)?).to_string()),
    });
    let issuer = cluster.identity().and_then(|identity| identity.oidc()).and_then(|oidc| oidc.issuer());
    Live::new(text(cluster.name()), spec(cluster))
        .status(status(cluster))
        .incarnation(cluster.created_at().map(|time| time.secs()))
        .output(Cluster::ARN, cluster.arn())
        .output(Cluster::VERSION, cluster.version())
        .output(Cluster::ENDPOINT, cluster.endpoint())
        .output(Cluster::CERTIFICATE_AUTHORITY, cluster.certificate_authority().and_then(|ca| ca.data()))
        .output(Cluster::ISSUER, issuer)
        .output(Cluster::ISSUER_HOST, issuer.map(|url| url.trim_start_matches("https://")))
        .output(Cluster::SECURITY_GROUP, cluster.resources_vpc_config().and_then(|vpc| vpc.cluster_security_group_id()))
        .output(Cluster::SERVICE_CIDR, service_cidr)
        .output(Cluster::DNS_IP, dns_ip)
}

fn status(cluster: &types::Cluster) -> Status {
    match cluster.status() {
        Some(ClusterStatus::Active) => Status::Ready,
        Some(ClusterStatus::Deleting) => Status::Deleting,
        Some(ClusterStatus::Failed) => {
            let issues = cluster.health().map(|health| health.issues()).unwrap_or_default();
            let reasons: Vec<_> = issues.iter().filter_map(|issue| issue.message()).collect();
            let reason = if reasons.is_empty() { "EKS gives no reason".to_owned() } else { reasons.join("; ") };
            Status::Failed { reason, retry: false }
        }
        other => Status::Pending(text(other.map(ClusterStatus::as_str))),
    }
}

fn spec(cluster: &types::Cluster) -> Cluster {
    let (vpc, network, compute) =
        (cluster.resources_vpc_config(), cluster.kubernetes_network_config(), cluster.compute_config());
    let logs = cluster.logging().map(|logging| logging.cluster_logging()).unwrap_or_default();
    let logs = logs.iter().filter(|setup| setup.enabled == Some(true)).flat_map(|setup| setup.types());
    let key = cluster.encryption_config().iter().find_map(|config| config.provider()?.key_arn());
    let mode = cluster.access_config().and_then(|access| access.authentication_mode());
    let api_server = cluster.kube_api_server_config();
    let ports = api_server.and_then(|config| config.service_node_port_range());
    let autoscaler =
        cluster.kube_controller_manager_config().and_then(|c| c.horizontal_pod_autoscaler_controller_config());
    let scoring = cluster.kube_scheduler_config().and_then(|config| config.node_resources_fit()?.scoring_strategy());
    let weight = |w: &types::ResourceWeight| Some((text(w.name()), w.weight.unwrap_or(1).try_into().ok()?));
    let auto_mode = compute.is_some_and(|compute| compute.enabled == Some(true));
    Cluster {
        name: text(cluster.name()),
        version: text(cluster.version()),
        role_arn: text(cluster.role_arn()),
        vpc_id: text(vpc.and_then(|vpc| vpc.vpc_id())),
        subnet_ids: vpc.map(|vpc| vpc.subnet_ids().to_vec()).unwrap_or_default(),
        security_group_ids: vpc.map(|vpc| vpc.security_group_ids().to_vec()).unwrap_or_default(),
        public_access: vpc.is_some_and(|vpc| vpc.endpoint_public_access),
        private_access: vpc.is_some_and(|vpc| vpc.endpoint_private_access),
        public_access_cidrs: vpc.map(|vpc| vpc.public_access_cidrs().to_vec()),
        egress_mode: vpc.and_then(|vpc| vpc.control_plane_egress_mode()).map(ToString::to_string),
        ip_family: network.and_then(|network| network.ip_family()).map_or("ipv4", |family| family.as_str()).to_owned(),
        service_cidr: network.and_then(|network| network.service_ipv4_cidr.clone()),
        authentication_mode: mode.map_or("CONFIG_MAP", |mode| mode.as_str()).to_owned(),
        log_types: logs.map(ToString::to_string).collect(),
        encryption_key_arn: key.map(str::to_owned),
        support_type: cluster.upgrade_policy().and_then(|policy| policy.support_type()).map(ToString::to_string),
        zonal_shift: cluster.zonal_shift_config().is_some_and(|config| config.enabled == Some(true)),
        deletion_protection: cluster.deletion_protection == Some(true),
        scaling_tier: cluster.control_plane_scaling_config().and_then(|config| config.tier()).map(ToString::to_string),
        auto_mode,
        auto_mode_pools: compute.filter(|_| auto_mode).map(|compute| compute.node_pools().to_vec()).unwrap_or_default(),
        auto_mode_role_arn: compute.and_then(|compute| compute.node_role_arn.clone()),
        event_ttl: api_server.and_then(|config| config.event_ttl.clone()),
        min_node_port: ports.and_then(|ports| ports.min_port.try_into().ok()),
        max_node_port: ports.and_then(|ports| ports.max_port.try_into().ok()),
        autoscaler_sync_period: autoscaler.and_then(|config| config.horizontal_pod_autoscaler_sync_period.clone()),
        scoring_strategy: scoring.and_then(|scoring| scoring.r#type()).map(ToString::to_string),
        scoring_weights: scoring.map(|scoring| scoring.resources().iter().filter_map(weight).collect()),
        tags: read_map(cluster.tags()),
        ..Cluster::default()
    }
}
