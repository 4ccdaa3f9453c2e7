//! The network.

use std::collections::BTreeMap;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The cluster's VPC.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Vpc {
    /// An existing VPC. Default: a new one, unless the subnets are given by id.
    #[schemars(extend("x-format" = "vpc-id"))]
    pub id: Option<String>,
    /// The VPC's range; of an existing VPC, the range that it must have. Default: 192.168.0.0/16.
    #[schemars(with = "Option<String>", extend("x-format" = "cidr-v4"))]
    pub cidr: Option<Ipv4Net>,
    /// More IPv4 ranges that may reach the private API endpoint.
    #[serde(rename = "extraCIDRs")]
    #[schemars(with = "Vec<String>", extend("x-format" = "cidr-v4"))]
    pub extra_cidrs: Vec<Ipv4Net>,
    /// More IPv6 ranges that may reach the private API endpoint.
    #[serde(rename = "extraIPv6CIDRs")]
    #[schemars(with = "Vec<String>", extend("x-format" = "cidr-v6"))]
    pub extra_ipv6_cidrs: Vec<Ipv6Net>,
    /// The IPv6 range to take from `ipv6Pool`. Default: one from Amazon.
    #[schemars(with = "Option<String>", extend("x-format" = "cidr-v6"))]
    pub ipv6_cidr: Option<Ipv6Net>,
    /// The address pool that holds `ipv6Cidr`.
    #[schemars(extend("x-format" = "identifier"))]
    pub ipv6_pool: Option<String>,
    /// Gives the VPC of an IPv4 cluster an IPv6 range too. Default: false.
    #[serde(rename = "autoAllocateIPv6")]
    pub auto_allocate_ipv6: Option<bool>,
    /// The subnets. Default: one public and one private in each zone.
    pub subnets: Subnets,
    /// How instances in new subnets are named. Default: `ip-name`.
    pub hostname_type: Option<HostnameType>,
    /// How private subnets reach the internet.
    pub nat: Nat,
    /// Where the Kubernetes API can be reached from.
    pub cluster_endpoints: ClusterEndpoints,
    /// Who may reach the public API endpoint. Default: everyone.
    #[serde(rename = "publicAccessCIDRs")]
    #[schemars(with = "Vec<String>", length(max = 40), extend("x-format" = "cidr"))]
    pub public_access_cidrs: Vec<IpNet>,
    /// An existing group for the control plane. Default: a new one.
    #[schemars(extend("x-format" = "security-group-id"))]
    pub security_group: Option<String>,
    /// Existing groups for the control plane, in place of `securityGroup`.
    #[serde(rename = "controlPlaneSecurityGroupIDs")]
    #[schemars(length(max = 4), extend("x-format" = "security-group-id"))]
    pub control_plane_security_group_ids: Vec<String>,
    /// The subnets of the control plane's interfaces. Default: all of the cluster's.
    #[serde(rename = "controlPlaneSubnetIDs")]
    #[schemars(extend("x-format" = "subnet-id"))]
    pub control_plane_subnet_ids: Vec<String>,
    /// Keeps the control plane's interfaces to the private subnets. Default: false.
    pub control_plane_on_private_subnets: Option<bool>,
    /// How the control plane's outgoing traffic is routed. Default: EKS's.
    #[schemars(extend("x-format" = "identifier"))]
    pub control_plane_egress_mode: Option<String>,
    /// An existing group for all self-managed nodes. Default: a new one.
    #[schemars(extend("x-format" = "security-group-id"))]
    pub shared_node_security_group: Option<String>,
    /// Opens the shared node group and the cluster's group to each other. Default: true.
    pub manage_shared_node_security_group_rules: Option<bool>,
    /// Private paths to AWS services. Default: none.
    pub endpoints: VpcEndpoints,
    /// More traffic that may reach the nodes. Default: none.
    pub extra_node_rules: Vec<NodeRule>,
}

/// Subnets, each under its zone's name or under a name of your own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Subnets {
    /// Subnets with a route to an internet gateway.
    #[schemars(extend("x-format" = "subnet-keys"))]
    pub public: BTreeMap<String, Subnet>,
    /// Subnets without one.
    #[schemars(extend("x-format" = "subnet-keys"))]
    pub private: BTreeMap<String, Subnet>,
}

/// One subnet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Subnet {
    /// An existing subnet. Default: a new one, or in an existing VPC the one that matches `cidr` and the zone.
    #[schemars(extend("x-format" = "subnet-id"))]
    pub id: Option<String>,
    /// Its zone. Default: its key, when that is a zone's name.
    #[schemars(extend("x-format" = "zone"))]
    pub az: Option<String>,
    /// Its range; of an existing subnet, the range that it must have.
    #[schemars(with = "Option<String>", extend("x-format" = "cidr-v4"))]
    pub cidr: Option<Ipv4Net>,
}

/// How instances are named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum HostnameType {
    /// After the private address.
    #[serde(rename = "ip-name")]
    IpName,
    /// After the instance id.
    #[serde(rename = "resource-name")]
    ResourceName,
}

/// How private subnets reach the internet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Nat {
    /// How many NAT gateways a new VPC gets. Default: `Single`.
    pub gateway: Option<NatGateway>,
}

/// A layout of NAT gateways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum NatGateway {
    /// One for all zones.
    Single,
    /// One in each zone.
    HighlyAvailable,
    /// None.
    Disable,
}

/// Where the Kubernetes API can be reached from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterEndpoints {
    /// From the internet. Default: true.
    pub public_access: Option<bool>,
    /// From inside the VPC. Default: true in a new VPC, false in an existing one.
    pub private_access: Option<bool>,
}

/// Private paths to AWS services.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct VpcEndpoints {
    /// Services reached through the route tables.
    pub gateway: Vec<GatewayService>,
    /// Services reached through interfaces in the private subnets, such as `ecr.api` or `sts`.
    #[schemars(extend("x-format" = "identifier"))]
    pub interface: Vec<String>,
}

/// A service with a gateway endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum GatewayService {
    /// Amazon S3.
    #[serde(rename = "s3")]
    S3,
    /// Amazon DynamoDB.
    #[serde(rename = "dynamodb")]
    DynamoDb,
}

/// Traffic that may reach the nodes, from exactly one of `cidr` and `securityGroupID`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct NodeRule {
    /// The rule's name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Shown beside the rule in AWS. Default: the name.
    #[schemars(extend("x-format" = "rule-description"))]
    pub description: Option<String>,
    /// Default: `tcp`.
    pub protocol: Option<Protocol>,
    /// The port, or the first of a range. Needed for `tcp` and `udp`.
    pub from_port: Option<u16>,
    /// The last port of the range. Default: `fromPort`.
    pub to_port: Option<u16>,
    /// The addresses that the traffic comes from.
    #[schemars(with = "Option<String>", extend("x-format" = "cidr"))]
    pub cidr: Option<IpNet>,
    /// The group that the traffic comes from.
    #[serde(rename = "securityGroupID")]
    #[schemars(extend("x-format" = "security-group-id"))]
    pub security_group_id: Option<String>,
}

/// A protocol of a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-any-case" = true))]
pub enum Protocol {
    /// TCP.
    #[serde(rename = "tcp")]
    Tcp,
    /// UDP.
    #[serde(rename = "udp")]
    Udp,
    /// Every ICMP message.
    #[serde(rename = "icmp")]
    Icmp,
    /// Every protocol and port.
    #[serde(rename = "all")]
    All,
}

/// The addresses of pods and services.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KubernetesNetworkConfig {
    /// Default: `IPv4`.
    pub ip_family: Option<IpFamily>,
    /// The range of services: private, /12 to /24, outside the VPC. Default: EKS's choice.
    #[serde(rename = "serviceIPv4CIDR")]
    #[schemars(with = "Option<String>", extend("x-format" = "cidr-v4"))]
    pub service_ipv4_cidr: Option<Ipv4Net>,
}

/// An IP version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-any-case" = true))]
pub enum IpFamily {
    /// IPv4.
    #[serde(rename = "IPv4")]
    Ipv4,
    /// IPv6.
    #[serde(rename = "IPv6")]
    Ipv6,
}

/// A cluster with no path to the internet.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PrivateCluster {
    /// Makes only private subnets, and the endpoints that nodes need. Default: false.
    pub enabled: Option<bool>,
    /// Relies on endpoints that the VPC already has. Default: false.
    pub skip_endpoint_creation: Option<bool>,
    /// More services to make endpoints for, such as `autoscaling`.
    #[schemars(extend("x-format" = "identifier"))]
    pub additional_endpoint_services: Vec<String>,
}

impl Vpc {
    /// The range of a new VPC whose file gives none.
    pub const DEFAULT_CIDR: Ipv4Net = Ipv4Net::new_assert(std::net::Ipv4Addr::new(192, 168, 0, 0), 16);

    /// Whether the file points at a VPC that exists, by its id or by a subnet's.
    pub fn is_existing(&self) -> bool {
        let mut subnets = self.subnets.public.values().chain(self.subnets.private.values());
        self.id.is_some() || subnets.any(|subnet| subnet.id.is_some())
    }
}

impl Subnet {
    /// The zone that the file gives for the subnet under `key`: `az`, or else the key if it is a zone of `region`.
    pub fn zone<'a>(&'a self, key: &'a str, region: &str) -> Option<&'a str> {
        let key_is_zone = matches!(key.strip_prefix(region).map(str::as_bytes), Some([b'a'..=b'z']));
        self.az.as_deref().or(key_is_zone.then_some(key))
    }
}
