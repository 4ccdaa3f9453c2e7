//! File systems, and the network settings that they share with databases and caches.

use std::collections::BTreeMap;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An EFS file system, with a mount target in each zone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct FileSystem {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its `Name` tag. Default: derived from the cluster's name and `name`.
    #[schemars(extend("x-format" = "tag-value"))]
    pub aws_name: Option<String>,
    /// How its throughput scales. Default: `elastic`.
    pub throughput_mode: Option<ThroughputMode>,
    /// Moves files that were not read for 1, 7, 14, 30, 60, 90, 180, 270 or 365 days to cheaper storage. Default: never.
    pub infrequent_access_after_days: Option<u32>,
    /// Daily backups by AWS Backup. Default: true.
    pub backups: Option<bool>,
    /// Refuses mounts without TLS. Default: true.
    pub tls: Option<bool>,
    /// The name of one of `keys`, or a key's ARN. Default: the key that AWS manages for EFS.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// Where its mount targets are, and who may connect.
    pub network: StoreNetwork,
    /// Its tags.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// How a file system's throughput scales.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ThroughputMode {
    /// With use, and paid by use.
    #[default]
    Elastic,
    /// With the amount stored.
    Bursting,
}

/// The place of a database, cache or file system in the VPC. The cluster's nodes and pods may always connect.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StoreNetwork {
    /// Existing subnets of the VPC. Default: the private subnets.
    #[serde(rename = "subnetIDs")]
    #[schemars(extend("x-format" = "subnet-id"))]
    pub subnet_ids: Vec<String>,
    /// Subnets of its own to create.
    pub subnets: Vec<StoreSubnet>,
    /// More security groups that may connect.
    #[serde(rename = "allowSecurityGroupIDs")]
    #[schemars(extend("x-format" = "security-group-id"))]
    pub allow_security_group_ids: Vec<String>,
    /// Ranges that may connect.
    #[serde(rename = "allowCIDRs")]
    #[schemars(with = "Vec<String>", extend("x-format" = "cidr-v4"))]
    pub allow_cidrs: Vec<IpNet>,
}

/// A subnet that only one store uses.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["az", "cidr"], "x-identity" = ["az"]))]
pub struct StoreSubnet {
    /// Its zone.
    #[schemars(extend("x-format" = "zone"))]
    pub az: String,
    /// A free range of the VPC, from /16 to /28.
    #[schemars(with = "String", extend("x-format" = "cidr-v4"))]
    pub cidr: IpNet,
}
