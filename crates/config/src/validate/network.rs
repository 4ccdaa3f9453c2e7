//! The VPC, the API endpoints and the address ranges.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::{Check, each, on};
use crate::path::Path;
use crate::{IpFamily, NatGateway, NodeRule, Protocol, Vpc};

const PRIVATE_RANGES: [Ipv4Net; 4] = [
    Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 8),
    Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10),
    Ipv4Net::new_assert(Ipv4Addr::new(172, 16, 0, 0), 12),
    Ipv4Net::new_assert(Ipv4Addr::new(192, 168, 0, 0), 16),
];

pub fn check(check: &mut Check) {
    let at = Path::new("vpc");
    vpc(check, &at);
    api_endpoints(check, &at);
    ip_family(check, &at);
    service_range(check);
    private_cluster(check);
    let (rules_at, rules) = (at.key("extraNodeRules"), &check.config.vpc.extra_node_rules);
    check.unique("rule name", each(&rules_at, rules).map(|(at, rule)| (at.key("name"), &rule.name)));
    each(&rules_at, rules).for_each(|(at, rule)| node_rule(check, &at, rule));
}

/// The VPC's range, when the file alone tells it.
pub fn vpc_range(check: &Check) -> Option<Ipv4Net> {
    let is_default = !check.has_existing_vpc() && !check.is_broken(&Path::new("vpc.cidr"));
    check.config.vpc.cidr.or(is_default.then_some(Vpc::DEFAULT_CIDR))
}

fn has_nat(vpc: &Vpc) -> bool {
    vpc.nat.gateway.is_some_and(|gateway| gateway != NatGateway::Disable)
}

fn vpc(check: &mut Check, at: &Path) {
    let vpc = &check.config.vpc;
    if vpc.is_existing() {
        let new_only = [
            ("nat.gateway", has_nat(vpc)),
            ("hostnameType", vpc.hostname_type.is_some()),
            ("autoAllocateIPv6", on(vpc.auto_allocate_ipv6)),
            ("ipv6Cidr", vpc.ipv6_cidr.is_some()),
        ];
        check.forbid(at, &new_only, "with an existing VPC");
    } else if let Some(cidr) =
        vpc.cidr.filter(|cidr| !check.has_existing_vpc() && !(16..=24).contains(&cidr.prefix_len()))
    {
        check.fail(&at.key("cidr"), format!("a new VPC cannot be a /{}", cidr.prefix_len()), "use /16 to /24");
    }
    let groups = !vpc.control_plane_security_group_ids.is_empty();
    check.at_most_one(at, &[("securityGroup", vpc.security_group.is_some()), ("controlPlaneSecurityGroupIDs", groups)]);
    let subnets = vpc.control_plane_subnet_ids.len();
    let private = on(vpc.control_plane_on_private_subnets);
    check.at_most_one(at, &[("controlPlaneSubnetIDs", subnets > 0), ("controlPlaneOnPrivateSubnets", private)]);
    if subnets == 1 {
        check.fail(&at.key("controlPlaneSubnetIDs"), "EKS needs subnets in two zones", "add another");
    }
    let unmanaged =
        vpc.manage_shared_node_security_group_rules == Some(false) && vpc.shared_node_security_group.is_none();
    check.forbid(at, &[("manageSharedNodeSecurityGroupRules", unmanaged)], "without `sharedNodeSecurityGroup`");
    check.unique("subnet", each(&at.key("controlPlaneSubnetIDs"), &vpc.control_plane_subnet_ids));
    check.unique("service", each(&at.key("endpoints.interface"), &vpc.endpoints.interface));
    let gateways = each(&at.key("endpoints.gateway"), &vpc.endpoints.gateway);
    check.unique("service", gateways.map(|(at, service)| (at, format!("{service:?}").to_lowercase())));
}

fn api_endpoints(check: &mut Check, at: &Path) {
    let vpc = &check.config.vpc;
    let private_at = at.key("clusterEndpoints.privateAccess");
    let by_default = !vpc.is_existing() || on(check.config.private_cluster.enabled) || check.is_broken(&private_at);
    let private = vpc.cluster_endpoints.private_access.unwrap_or(by_default);
    let limited = !vpc.public_access_cidrs.is_empty() && vpc.public_access_cidrs.iter().all(|net| net.prefix_len() > 0);
    let hint = "set `vpc.clusterEndpoints.privateAccess: true`";
    if !vpc.cluster_endpoints.public_access.unwrap_or(!on(check.config.private_cluster.enabled)) {
        check.forbid(at, &[("publicAccessCIDRs", limited)], "without `publicAccess: true`");
        if !private {
            check.fail(&at.key("clusterEndpoints.publicAccess"), "nothing could reach the Kubernetes API", hint);
        }
    } else if limited && !private {
        let message = "with the private endpoint off, this list locks the nodes out of the Kubernetes API";
        check.fail(&at.key("publicAccessCIDRs"), message, hint);
    }
}

fn ip_family(check: &mut Check, at: &Path) {
    let (vpc, network) = (&check.config.vpc, &check.config.kubernetes_network_config);
    let network_at = Path::new("kubernetesNetworkConfig");
    let pool = [("ipv6Cidr", vpc.ipv6_cidr.is_some()), ("ipv6Pool", vpc.ipv6_pool.is_some())];
    if network.ip_family == Some(IpFamily::Ipv6) {
        let why = "with `ipFamily: IPv6`";
        check.forbid(
            at,
            &[("autoAllocateIPv6", on(vpc.auto_allocate_ipv6)), ("nat.gateway", vpc.nat.gateway.is_some())],
            why,
        );
        check.forbid(&network_at, &[("serviceIPv4CIDR", network.service_ipv4_cidr.is_some())], why);
        if pool.iter().any(|(_, given)| *given) {
            pool.iter().for_each(|field| check.at_least_one(at, &[*field]));
        }
    } else if !check.is_broken(&network_at.key("ipFamily")) {
        let extra = ("extraIPv6CIDRs", !vpc.extra_ipv6_cidrs.is_empty());
        check.forbid(at, &[pool[0], pool[1], extra], "without `ipFamily: IPv6`");
    }
}

fn service_range(check: &mut Check) {
    let Some(services) = check.config.kubernetes_network_config.service_ipv4_cidr else { return };
    let at = Path::new("kubernetesNetworkConfig.serviceIPv4CIDR");
    if !(12..=24).contains(&services.prefix_len()) || !PRIVATE_RANGES.iter().any(|range| range.contains(&services)) {
        let hint = "use a /12 to /24 inside 10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12 or 192.168.0.0/16";
        check.fail(&at, format!("EKS does not take {services} for services"), hint);
    }
    if let Some(vpc) = vpc_range(check).filter(|vpc| vpc.contains(&services) || services.contains(vpc)) {
        check.fail(&at, format!("{services} overlaps the VPC's {vpc}"), "choose a range outside the VPC");
    }
}

fn private_cluster(check: &mut Check) {
    let (at, private, vpc) = (Path::new("privateCluster"), &check.config.private_cluster, &check.config.vpc);
    let settings = [
        ("skipEndpointCreation", on(private.skip_endpoint_creation)),
        ("additionalEndpointServices", !private.additional_endpoint_services.is_empty()),
    ];
    if !on(private.enabled) {
        return check.forbid(&at, &settings, "without `enabled: true`");
    }
    check.at_most_one(&at, &settings);
    let closed = vpc.cluster_endpoints.private_access == Some(false);
    let conflicts = [("nat.gateway", has_nat(vpc)), ("clusterEndpoints.privateAccess", closed)];
    check.forbid(&Path::new("vpc"), &conflicts, "like this in a private cluster");
    if vpc.is_existing() {
        check.at_least_one(&Path::new("vpc"), &[("subnets.private", !vpc.subnets.private.is_empty())]);
    }
}

fn node_rule(check: &mut Check, at: &Path, rule: &NodeRule) {
    check.exactly_one(at, &[("cidr", rule.cidr.is_some()), ("securityGroupID", rule.security_group_id.is_some())]);
    let ports = [("fromPort", rule.from_port.is_some()), ("toPort", rule.to_port.is_some())];
    match rule.protocol {
        Some(Protocol::Icmp | Protocol::All) => check.forbid(at, &ports, "with this protocol"),
        _ => check.at_least_one(at, &ports[..1]),
    }
    if let (Some(from), Some(to)) = (rule.from_port, rule.to_port)
        && from > to
    {
        check.fail(&at.key("fromPort"), format!("`fromPort` {from} is above `toPort` {to}"), "swap them");
    }
}
