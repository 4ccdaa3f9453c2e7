//! A VPC and what is in it.

use eksctl_engine::{Output, Rules, Tags};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A VPC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Vpc {
    pub cidr: String,
    pub dns_support: bool,
    pub dns_hostnames: bool,
    pub tags: Tags,
}

kind!(Vpc, "ec2.vpc", Rules::new().tagged().replaces(&["cidr"]).takes(2, 1, 2));

/// The IPv6 range of a VPC.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ipv6Range<I = String> {
    pub vpc_id: I,
    /// Unset for a /56 from Amazon.
    pub pool: Option<String>,
    pub cidr: Option<String>,
}

impl Ipv6Range {
    pub const CIDR: Output<Self> = Output::new("cidr");
    /// The first 56 bits. Two hexadecimal digits and `::/64` make a subnet's range of them.
    pub const PREFIX: Output<Self> = Output::new("prefix");
}

kind!(
    Ipv6Range<I>,
    "ec2.ipv6-range",
    Rules::new().claims(&["vpcId", "pool"]).replaces(&["cidr"]).optional(&["cidr"]).takes(5, 1, 5)
);

/// A subnet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Subnet<I = String> {
    pub vpc_id: I,
    pub zone: String,
    pub cidr: String,
    pub ipv6_cidr: Option<I>,
    /// Whether an instance gets a public IPv4 address.
    pub public_addresses: bool,
    /// Whether an interface gets an IPv6 address.
    pub ipv6_addresses: bool,
    pub hostname_type: String,
    pub tags: Tags,
}

kind!(
    Subnet<I>,
    "ec2.subnet",
    Rules::new().tagged().claims(&["vpcId", "cidr"]).replaces(&["zone"]).normalised("ipv6Cidr", range).takes(2, 1, 2)
);

/// An IPv6 range can be spelt in many ways.
fn range(value: &Value) -> Value {
    let parsed = value.as_str().and_then(|text| text.parse::<IpNet>().ok());
    parsed.map_or_else(|| value.clone(), |net| net.to_string().into())
}

/// An internet gateway.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InternetGateway<I = String> {
    /// Empty while it is detached.
    pub vpc_id: I,
    pub tags: Tags,
}

kind!(
    InternetGateway<I>,
    "ec2.internet-gateway",
    // It cannot leave a VPC while that VPC's public addresses are in use.
    Rules::new().tagged().replaces_if("vpcId", |live, _| live != "").takes(2, 1, 2)
);

/// A way out for IPv6 that lets nothing in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EgressOnlyGateway<I = String> {
    pub vpc_id: I,
    pub tags: Tags,
}

kind!(EgressOnlyGateway<I>, "ec2.egress-only-gateway", Rules::new().tagged().claims(&["vpcId"]).takes(1, 1, 1));

/// A public IPv4 address. Its id is that of its allocation.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ElasticIp {
    pub tags: Tags,
}

impl ElasticIp {
    pub const PUBLIC_IP: Output<Self> = Output::new("publicIp");
}

kind!(ElasticIp, "ec2.address", Rules::new().tagged().takes(1, 1, 1));

/// A public NAT gateway.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NatGateway<I = String> {
    pub subnet_id: I,
    pub allocation_id: I,
    pub tags: Tags,
}

kind!(
    NatGateway<I>,
    "ec2.nat-gateway",
    Rules::new().tagged().claims(&["allocationId"]).replaces(&["subnetId"]).takes(105, 1, 60)
);

/// A route table. Its routes and associations are resources of their own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RouteTable<I = String> {
    pub vpc_id: I,
    pub tags: Tags,
}

kind!(RouteTable<I>, "ec2.route-table", Rules::new().tagged().replaces(&["vpcId"]).takes(1, 1, 1));

/// One route of a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Route<I = String> {
    pub route_table_id: I,
    /// A range of either IP family.
    pub destination: String,
    /// The id of an internet, egress-only or NAT gateway.
    pub target: I,
}

kind!(Route<I>, "ec2.route", Rules::new().claims(&["routeTableId", "destination"]).takes(1, 1, 1));

/// The table that a subnet uses. Its id is the subnet's, since AWS's own changes with the table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Association<I = String> {
    pub subnet_id: I,
    pub route_table_id: I,
}

kind!(Association<I>, "ec2.route-table-association", Rules::new().claims(&["subnetId"]).takes(1, 1, 1));

/// A private path to a service, through route tables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GatewayEndpoint<I = String> {
    pub vpc_id: I,
    /// In full, such as `com.amazonaws.us-west-2.s3`.
    pub service: String,
    pub route_table_ids: Vec<I>,
    pub tags: Tags,
}

kind!(
    GatewayEndpoint<I>,
    "ec2.gateway-endpoint",
    Rules::new().tagged().claims(&["vpcId", "service"]).unordered(&["routeTableIds"]).takes(6, 6, 6)
);

/// A private path to a service, through one interface in each zone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InterfaceEndpoint<I = String> {
    pub vpc_id: I,
    /// In full, such as `com.amazonaws.us-west-2.sts`.
    pub service: String,
    pub subnet_ids: Vec<I>,
    pub security_group_ids: Vec<I>,
    /// Whether the service's usual name leads to it.
    pub private_dns: bool,
    pub tags: Tags,
}

kind!(
    InterfaceEndpoint<I>,
    "ec2.interface-endpoint",
    Rules::new()
        .tagged()
        .claims(&["vpcId", "service"])
        .unordered(&["subnetIds", "securityGroupIds"])
        .takes(120, 120, 120)
);

/// A security group, with the rule that lets everything out which AWS gives it. Its other rules are [`Rule`]s.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityGroup<I = String> {
    pub name: String,
    pub description: String,
    pub vpc_id: I,
    pub tags: Tags,
}

impl SecurityGroup {
    pub const MAX_NAME: usize = 255;
}

kind!(
    SecurityGroup<I>,
    "ec2.security-group",
    Rules::new()
        .tagged()
        .claims(&["vpcId", "name"])
        .normalised("name", super::case_blind)
        // AWS cannot change it, and other words are no reason for a new group.
        .create_only(&["description"])
        .takes(2, 1, 2)
);

/// One rule of a security group, with either a range or a group as its peer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule<I = String> {
    pub group_id: I,
    pub egress: bool,
    /// `tcp`, `udp`, `icmp`, `icmpv6`, or `-1` for all.
    pub protocol: String,
    /// The first and the last port. Unset for all, and for ICMP.
    pub ports: Option<(u16, u16)>,
    /// Of either IP family, with no host bits.
    pub cidr: Option<I>,
    pub peer_group_id: Option<I>,
    pub description: String,
    pub tags: Tags,
}

kind!(
    Rule<I>,
    "ec2.security-group-rule",
    Rules::new().tagged().claims(&["groupId", "egress", "protocol", "ports", "cidr", "peerGroupId"]).takes(1, 1, 1)
);

/// One tag on an EC2 resource that is someone else's, such as the group that EKS makes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ForeignTag<I = String> {
    pub resource_id: I,
    pub key: String,
    pub value: String,
}

kind!(ForeignTag<I>, "ec2.tag", Rules::new().claims(&["resourceId", "key"]).takes(1, 1, 1));
