//! The parts of a node group.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An EBS disk.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    /// Its size in GiB. Default: 80.
    #[serde(rename = "volumeSize")]
    #[schemars(range(min = 1))]
    pub size: Option<u32>,
    /// Its EBS type. Default: `gp3`.
    #[schemars(extend("x-format" = "identifier"))]
    pub volume_type: Option<String>,
    /// Its device, such as `/dev/xvda`. Default for the main disk: the image's.
    #[serde(rename = "volumeName")]
    #[schemars(extend("x-format" = "identifier"))]
    pub name: Option<String>,
    /// Encrypts it. Default: true.
    #[serde(rename = "volumeEncrypted")]
    pub encrypted: Option<bool>,
    /// The key that encrypts it. Default: the account's EBS key.
    #[serde(rename = "volumeKmsKeyID")]
    #[schemars(extend("x-format" = "identifier"))]
    pub kms_key_id: Option<String>,
    /// Operations a second, for `gp3`, `io1` and `io2`. Default: 3000 for `gp3`.
    #[serde(rename = "volumeIOPS")]
    #[schemars(range(min = 1))]
    pub iops: Option<u32>,
    /// MiB a second, for `gp3`. Default: 125.
    #[serde(rename = "volumeThroughput")]
    #[schemars(range(min = 125))]
    pub throughput: Option<u32>,
}

/// A Kubernetes taint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["key", "effect"]))]
pub struct Taint {
    /// Its key.
    #[schemars(extend("x-format" = "label-key"))]
    pub key: String,
    /// Its value. Default: none.
    #[schemars(extend("x-format" = "label-value"))]
    pub value: Option<String>,
    /// What happens to pods that do not tolerate it.
    pub effect: TaintEffect,
}

/// What happens to pods that do not tolerate a taint.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum TaintEffect {
    /// They are not placed on the node.
    #[default]
    NoSchedule,
    /// They are placed elsewhere if possible.
    PreferNoSchedule,
    /// They are not placed on the node, and are evicted from it.
    NoExecute,
}

/// Logging in to nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Ssh {
    /// Installs the key and opens port 22 to the VPC. Default: true when a key is named.
    pub allow: Option<bool>,
    /// A public key file, relative to this file. Default: `~/.ssh/id_rsa.pub`.
    #[schemars(extend("x-format" = "path"))]
    pub public_key_path: Option<PathBuf>,
    /// A public key, as text.
    pub public_key: Option<String>,
    /// An existing EC2 key pair. It is installed even with `allow: false`.
    #[schemars(extend("x-format" = "identifier"))]
    pub public_key_name: Option<String>,
    /// Groups that may reach port 22.
    #[schemars(extend("x-format" = "security-group-id"))]
    pub source_security_group_ids: Vec<String>,
    /// Addresses that may reach port 22.
    #[serde(rename = "sourceCIDRs")]
    #[schemars(with = "Vec<String>", extend("x-format" = "cidr"))]
    pub source_cidrs: Vec<IpNet>,
    /// Session Manager access, which is always on: only `true` is valid.
    pub enable_ssm: Option<bool>,
}

/// The security groups of nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSecurityGroups {
    /// Existing groups to add.
    #[serde(rename = "attachIDs")]
    #[schemars(extend("x-format" = "security-group-id"))]
    pub attach_ids: Vec<String>,
    /// Adds the group that all self-managed nodes share. Default: true.
    pub with_shared: Option<bool>,
    /// Adds a group for this self-managed node group alone. Default: true.
    pub with_local: Option<bool>,
}

/// Settings of Bottlerocket nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Bottlerocket {
    /// Runs the admin container. Default: true when SSH is allowed.
    pub enable_admin_container: Option<bool>,
    /// Laid over Bottlerocket's `settings` table.
    #[schemars(with = "Option<BTreeMap<String, Value>>")]
    pub settings: Option<Value>,
}

/// Picks instance types by their resources.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InstanceSelector {
    /// The number of virtual CPUs.
    #[serde(rename = "vCPUs")]
    pub vcpus: Option<u32>,
    /// The memory, such as `4` or `4GiB`.
    #[schemars(extend("x-format" = "memory"))]
    pub memory: Option<String>,
    /// The number of GPUs; 0 leaves GPU types out. Default: any.
    pub gpus: Option<u32>,
    /// The number of Neuron devices; 0 leaves such types out. Default: any.
    #[serde(rename = "neuron_devices")]
    pub neuron_devices: Option<u32>,
    /// Default: `x86_64`.
    pub cpu_architecture: Option<CpuArchitecture>,
    /// A regular expression that a type must match.
    #[schemars(extend("x-format" = "regex"))]
    pub allow: Option<String>,
    /// A regular expression that a type must not match.
    #[schemars(extend("x-format" = "regex"))]
    pub deny: Option<String>,
}

/// A processor family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum CpuArchitecture {
    /// Intel and AMD.
    #[serde(rename = "x86_64")]
    X86_64,
    /// The same as `x86_64`.
    #[serde(rename = "amd64")]
    Amd64,
    /// Graviton.
    #[serde(rename = "arm64")]
    Arm64,
}

/// Where instances sit relative to each other.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["groupName"]))]
pub struct Placement {
    /// An existing placement group.
    #[schemars(extend("x-format" = "identifier"))]
    pub group_name: String,
}

/// Reserved capacity: a preference or a target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CapacityReservation {
    /// `open` uses any matching reservation, `none` uses none.
    #[serde(rename = "capacityReservationPreference")]
    #[schemars(extend("x-format" = "identifier"))]
    pub preference: Option<String>,
    /// One reservation, or a group of them.
    #[serde(rename = "capacityReservationTarget")]
    pub target: Option<CapacityReservationTarget>,
}

/// One reservation, or a group of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CapacityReservationTarget {
    /// The reservation.
    #[serde(rename = "capacityReservationID")]
    #[schemars(extend("x-format" = "identifier"))]
    pub id: Option<String>,
    /// The group.
    #[serde(rename = "capacityReservationResourceGroupARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub resource_group_arn: Option<String>,
}

/// How instances are bought.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InstanceMarketOptions {
    /// The market. Default: On-Demand.
    pub market_type: Option<MarketType>,
}

/// A market for instances.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum MarketType {
    /// A Capacity Block, named in `capacityReservation`.
    #[serde(rename = "capacity-block")]
    CapacityBlock,
}

/// How many nodes an update may take away at once: a number or a share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct UpdateConfig {
    /// The number of nodes.
    #[schemars(range(min = 1, max = 100))]
    pub max_unavailable: Option<u32>,
    /// The share of nodes.
    #[schemars(range(min = 1, max = 100))]
    pub max_unavailable_percentage: Option<u32>,
}

/// An existing launch template.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["id"]))]
pub struct LaunchTemplate {
    /// Its id.
    #[schemars(extend("x-format" = "launch-template-id"))]
    pub id: String,
    /// A version number. Default: its default version.
    #[schemars(extend("x-format" = "launch-template-version"))]
    pub version: Option<String>,
}

/// Replacing unhealthy nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeRepairConfig {
    /// Turns repair on. Default: false.
    pub enabled: Option<bool>,
    /// Repair stops above this many unhealthy nodes.
    #[schemars(range(min = 1))]
    pub max_unhealthy_node_threshold_count: Option<u32>,
    /// Repair stops above this share of unhealthy nodes.
    #[schemars(range(min = 1, max = 100))]
    pub max_unhealthy_node_threshold_percentage: Option<u32>,
    /// The most nodes repaired at once.
    #[schemars(range(min = 1))]
    pub max_parallel_nodes_repaired_count: Option<u32>,
    /// The largest share of nodes repaired at once.
    #[schemars(range(min = 1, max = 100))]
    pub max_parallel_nodes_repaired_percentage: Option<u32>,
    /// Other handling for particular faults.
    #[serde(rename = "nodeRepairConfigOverrides")]
    pub overrides: Vec<NodeRepairOverride>,
}

/// The handling of one fault.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["nodeMonitoringCondition", "nodeUnhealthyReason", "minRepairWaitTimeMins", "repairAction"]))]
pub struct NodeRepairOverride {
    /// The node condition.
    #[schemars(extend("x-format" = "identifier"))]
    pub node_monitoring_condition: String,
    /// The reason reported with it.
    #[schemars(extend("x-format" = "identifier"))]
    pub node_unhealthy_reason: String,
    /// Minutes to wait before acting.
    #[schemars(range(min = 1))]
    pub min_repair_wait_time_mins: Option<u32>,
    /// What to do, such as `Replace`.
    #[schemars(extend("x-format" = "identifier"))]
    pub repair_action: String,
}

/// A mix of instance types, and of Spot and On-Demand.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InstancesDistribution {
    /// The types. Needed unless `instanceSelector` picks them.
    #[schemars(length(max = 20), extend("x-format" = "identifier"))]
    pub instance_types: Vec<String>,
    /// The most to pay for a Spot instance, in dollars an hour. Default: the On-Demand price.
    pub max_price: Option<f64>,
    /// How many of the first nodes are On-Demand. Default: 0.
    pub on_demand_base_capacity: Option<u32>,
    /// The On-Demand share of the rest. Default: 100.
    #[schemars(range(max = 100))]
    pub on_demand_percentage_above_base_capacity: Option<u32>,
    /// How many of the cheapest pools `lowest-price` spreads over. Default: 2.
    #[schemars(range(min = 1, max = 20))]
    pub spot_instance_pools: Option<u32>,
    /// How Spot pools are chosen, such as `capacity-optimized`. Default: `lowest-price`.
    #[schemars(extend("x-format" = "identifier"))]
    pub spot_allocation_strategy: Option<String>,
    /// Replaces Spot nodes that are likely to be interrupted. Default: false.
    pub capacity_rebalance: Option<bool>,
}

/// Metrics of an Auto Scaling group.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["granularity"]))]
pub struct MetricsCollection {
    /// How often they are taken: `1Minute`.
    #[schemars(extend("x-format" = "identifier"))]
    pub granularity: String,
    /// Their names. Default: all.
    #[schemars(extend("x-format" = "identifier"))]
    pub metrics: Vec<String>,
}
