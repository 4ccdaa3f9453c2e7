//! Questions about zones, and about a network that is someone else's.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Query;

/// The region's own zones: no Local Zone, and none that an account must opt in to.
#[derive(Serialize, Deserialize)]
pub struct Zones;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Zone {
    /// Differs from one account to the next.
    pub name: String,
    pub id: String,
    pub available: bool,
}

impl Query for Zones {
    type Answer = Vec<Zone>;
}

/// The names of the zones that offer each of these instance types. A type that none offers is left out.
#[derive(Serialize, Deserialize)]
pub struct ZonesOffering(pub BTreeSet<String>);

impl Query for ZonesOffering {
    type Answer = BTreeMap<String, BTreeSet<String>>;
}

/// A VPC with its subnets.
#[derive(Serialize, Deserialize)]
pub enum ExistingVpc {
    WithId(String),
    OfSubnet(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VpcFacts {
    pub id: String,
    /// The primary one first.
    pub cidrs: Vec<String>,
    pub ipv6_cidrs: Vec<String>,
    /// Whether both DNS support and DNS host names are on.
    pub dns: bool,
    pub subnets: Vec<SubnetFacts>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubnetFacts {
    pub id: String,
    pub zone: String,
    pub zone_id: String,
    pub cidr: String,
    pub free_addresses: u32,
    pub public_addresses: bool,
    pub ipv6_addresses: bool,
    /// Its own table, or else the VPC's main one. A subnet that another account shares shows none.
    pub route_table_id: Option<String>,
    /// Whether that table leads to an internet gateway.
    pub public: bool,
    pub tag_keys: BTreeSet<String>,
}

impl Query for ExistingVpc {
    type Answer = Option<VpcFacts>;
}

/// The VPC of each of these security groups that exists.
#[derive(Serialize, Deserialize)]
pub struct GroupVpcs(pub BTreeSet<String>);

impl Query for GroupVpcs {
    type Answer = BTreeMap<String, String>;
}

/// The first of these full names under which the region offers a service through this type of endpoint.
#[derive(Serialize, Deserialize)]
pub struct EndpointService {
    pub names: Vec<String>,
    pub gateway: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServiceFacts {
    pub name: String,
    pub zones: BTreeSet<String>,
    pub private_dns: bool,
}

impl Query for EndpointService {
    type Answer = Option<ServiceFacts>;
}

/// The endpoints in a VPC that no stack of this name made.
#[derive(Serialize, Deserialize)]
pub struct ForeignEndpoints {
    pub vpc_id: String,
    pub stack: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndpointFacts {
    pub id: String,
    pub service: String,
    pub private_dns: bool,
    pub route_table_ids: Vec<String>,
}

impl Query for ForeignEndpoints {
    type Answer = Vec<EndpointFacts>;
}
