//! Node groups and Fargate profiles.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Bottlerocket, CapacityReservation, InstanceMarketOptions, InstanceSelector, InstancesDistribution, LaunchTemplate,
    MetricsCollection, NodeGroupIam, NodeRepairConfig, NodeSecurityGroups, Placement, Ssh, Taint, UpdateConfig, Volume,
};

/// The fields that managed and self-managed groups share.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeGroupCommon {
    /// The group's name, up to 63 characters and unique among all groups.
    #[schemars(extend("x-format" = "node-group-name"))]
    pub name: String,
    /// The operating system. Default: `AmazonLinux2023`.
    #[schemars(extend("x-format" = "ami-family"))]
    pub ami_family: Option<String>,
    /// An image id, or `auto` or `auto-ssm` to look one up. Default: the family's recommended image, pinned.
    #[schemars(extend("x-format" = "ami"))]
    pub ami: Option<String>,
    /// The EC2 instance type. Default: `m5.large`.
    #[schemars(extend("x-format" = "identifier"))]
    pub instance_type: Option<String>,
    /// Picks instance types by their resources.
    pub instance_selector: Option<InstanceSelector>,
    /// The zones of the nodes. Default: the cluster's.
    #[schemars(extend("x-format" = "zone"))]
    pub availability_zones: Vec<String>,
    /// The subnets of the nodes, by id or by key in `vpc.subnets`. Default: by `privateNetworking`.
    #[schemars(extend("x-format" = "identifier"))]
    pub subnets: Vec<String>,
    /// Puts the nodes in the private subnets. Default: false.
    pub private_networking: Option<bool>,
    /// The number of nodes. Default: `minSize`, or else 2.
    pub desired_capacity: Option<u32>,
    /// The fewest nodes. Default: `desiredCapacity`, or else 2.
    pub min_size: Option<u32>,
    /// The most nodes. Default: `desiredCapacity`, or else `minSize`, and at least 1.
    pub max_size: Option<u32>,
    /// The main disk.
    #[serde(flatten)]
    pub volume: Volume,
    /// More disks.
    pub additional_volumes: Vec<AdditionalVolume>,
    /// Kubernetes labels of the nodes.
    #[schemars(extend("x-format" = "node-labels"))]
    pub labels: BTreeMap<String, String>,
    /// Kubernetes taints of the nodes: a list, or a map of key to `value:Effect`.
    #[schemars(length(max = 50), extend("x-format" = "taints"))]
    pub taints: Vec<Taint>,
    /// Tags of the group and its instances.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
    /// Copies labels and taints to the Auto Scaling group's tags, for the autoscaler. Default: false.
    #[serde(rename = "propagateASGTags")]
    pub propagate_asg_tags: Option<bool>,
    /// The instances' `Name` tag. Default: made from the cluster's and the group's names.
    #[schemars(extend("x-format" = "identifier"))]
    pub instance_name: Option<String>,
    /// Goes in front of the instances' `Name` tag.
    #[schemars(extend("x-format" = "identifier"))]
    pub instance_prefix: Option<String>,
    /// The nodes' role.
    pub iam: NodeGroupIam,
    /// Logging in to the nodes.
    pub ssh: Ssh,
    /// The nodes' security groups.
    pub security_groups: NodeSecurityGroups,
    /// The most pods on a node. Default: what the instance type has addresses for.
    pub max_pods_per_node: Option<u32>,
    /// Commands that run before a node joins.
    pub pre_bootstrap_commands: Vec<String>,
    /// Runs in place of the command that joins a node.
    pub override_bootstrap_command: Option<String>,
    /// Settings of Bottlerocket nodes.
    pub bottlerocket: Option<Bottlerocket>,
    /// Makes the instance metadata service ask for a token. Default: true.
    #[serde(rename = "disableIMDSv1")]
    pub disable_imdsv1: Option<bool>,
    /// Keeps pods off the instance metadata service, unless they use the host's network. Default: false.
    #[serde(rename = "disablePodIMDS")]
    pub disable_pod_imds: Option<bool>,
    /// Gives disks bandwidth of their own. Default: the instance type's.
    pub ebs_optimized: Option<bool>,
    /// Attaches Elastic Fabric Adapters. Default: false.
    pub efa_enabled: Option<bool>,
    /// Sends EC2 metrics every minute. Default: false.
    pub enable_detailed_monitoring: Option<bool>,
    /// The placement group.
    pub placement: Option<Placement>,
    /// The reserved capacity to use.
    pub capacity_reservation: Option<CapacityReservation>,
    /// How the instances are bought.
    pub instance_market_options: Option<InstanceMarketOptions>,
    /// Auto Scaling processes to suspend, such as `AZRebalance`.
    #[schemars(extend("x-format" = "scaling-process"))]
    pub asg_suspend_processes: Vec<String>,
    /// How many nodes an update may take away at once. Default: one.
    pub update_config: Option<UpdateConfig>,
}

/// A disk beside the main one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["volumeName"]))]
pub struct AdditionalVolume {
    /// Its device, size and type.
    #[serde(flatten)]
    pub volume: Volume,
    /// The snapshot that it starts from. Default: empty.
    #[serde(rename = "snapshotID")]
    #[schemars(extend("x-format" = "snapshot-id"))]
    pub snapshot_id: Option<String>,
}

/// A node group that EKS runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct ManagedNodeGroup {
    /// The fields that all node groups have.
    #[serde(flatten)]
    pub common: NodeGroupCommon,
    /// Several instance types, in place of `instanceType`.
    #[schemars(length(max = 20), extend("x-format" = "identifier"))]
    pub instance_types: Vec<String>,
    /// Uses Spot instances. Default: false.
    pub spot: Option<bool>,
    /// The release of the EKS image. Default: the newest, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub release_version: Option<String>,
    /// An existing launch template. Default: a new one.
    pub launch_template: Option<LaunchTemplate>,
    /// Replacing unhealthy nodes.
    pub node_repair_config: Option<NodeRepairConfig>,
}

/// A self-managed node group.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct NodeGroup {
    /// The fields that all node groups have.
    #[serde(flatten)]
    pub common: NodeGroupCommon,
    /// A mix of instance types, and of Spot and On-Demand.
    pub instances_distribution: Option<InstancesDistribution>,
    /// The Auto Scaling group's metrics. Default: none.
    pub asg_metrics_collection: Vec<MetricsCollection>,
    /// How burstable instances pay for CPU. Default: the instance type's.
    pub cpu_credits: Option<CpuCredits>,
    /// Classic load balancers to register the nodes with.
    #[schemars(extend("x-format" = "identifier"))]
    pub classic_load_balancer_names: Vec<String>,
    /// Target groups to register the nodes with.
    #[serde(rename = "targetGroupARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub target_group_arns: Vec<String>,
    /// The DNS server that pods use. Default: the cluster's.
    #[serde(rename = "clusterDNS")]
    #[schemars(extend("x-format" = "ip-address"))]
    pub cluster_dns: Option<String>,
    /// Laid over the kubelet's configuration.
    #[schemars(with = "Option<BTreeMap<String, Value>>")]
    pub kubelet_extra_config: Option<Value>,
    /// The container runtime. Default: `containerd`.
    #[schemars(extend("x-format" = "identifier"))]
    pub container_runtime: Option<String>,
    /// Seconds after which a node is replaced, a day or more. Default: never.
    #[schemars(range(min = 86400))]
    pub max_instance_lifetime: Option<u32>,
    /// Turns Nitro Enclaves on. Default: false.
    pub enclave_enabled: Option<bool>,
}

/// How burstable instances pay for CPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-any-case" = true))]
pub enum CpuCredits {
    /// They slow down when credits run out.
    #[serde(rename = "standard")]
    Standard,
    /// They are billed for more.
    #[serde(rename = "unlimited")]
    Unlimited,
}

/// Which pods run on Fargate.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "selectors"], "x-identity" = ["name"]))]
pub struct FargateProfile {
    /// The profile's name, not starting with `eks-`.
    #[schemars(extend("x-format" = "node-group-name"))]
    pub name: String,
    /// A pod that matches any of these runs on Fargate.
    #[schemars(length(max = 5))]
    pub selectors: Vec<FargateSelector>,
    /// An existing role for pulling images. Default: the cluster's Fargate role.
    #[serde(rename = "podExecutionRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub pod_execution_role_arn: Option<String>,
    /// The pods' subnets. Default: the private ones.
    #[schemars(extend("x-format" = "subnet-id"))]
    pub subnets: Vec<String>,
    /// Tags of the profile.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// A set of pods.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["namespace"]))]
pub struct FargateSelector {
    /// Their namespace; `*` and `?` are wildcards.
    #[schemars(extend("x-format" = "identifier"))]
    pub namespace: String,
    /// Labels that they all have; `*` and `?` are wildcards.
    pub labels: BTreeMap<String, String>,
}
