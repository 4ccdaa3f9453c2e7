//! Groups of nodes: those that EKS runs, Auto Scaling groups, and Fargate profiles.

use std::collections::BTreeMap;

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};

/// A managed node group. Its id is its cluster and its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeGroup<I = String> {
    pub cluster: I,
    pub name: String,
    pub role_arn: I,
    pub subnet_ids: Vec<I>,
    /// Empty when the launch template names the type.
    pub instance_types: Vec<String>,
    pub capacity_type: String,
    pub ami_type: String,
    /// Unset with a custom image, as is the release.
    pub version: Option<String>,
    pub release: Option<String>,
    pub template_id: I,
    pub template_version: I,
    #[serde(flatten)]
    pub sizes: Sizes,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub max_unavailable: Option<u32>,
    pub max_unavailable_percentage: Option<u32>,
    pub repair: Option<Repair>,
    pub tags: Tags,
}

impl NodeGroup {
    pub const ARN: Output<Self> = Output::new("arn");
    /// The name of the Auto Scaling group that EKS makes for it.
    pub const SCALING_GROUP: Output<Self> = Output::new("autoScalingGroup");
    /// The AMI type of a group whose launch template names the image.
    pub const CUSTOM_IMAGE: &str = "CUSTOM";
}

kind!(
    NodeGroup<I>,
    "eks.node-group",
    Sizes::rules()
        .tagged()
        .claims(&["cluster", "name"])
        .successors("name", 63)
        .replaces(&["roleArn", "subnetIds", "instanceTypes", "capacityType", "amiType", "templateId"])
        .optional(&["version", "release"])
        .unordered(&["subnetIds", "instanceTypes", "taints"])
        .keyed(&["labels"])
        .guard(Guard::Capacity)
        .takes(120, 300, 300)
);

/// How many nodes a group has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sizes {
    pub min_size: u32,
    pub max_size: u32,
    pub desired_size: Option<u32>,
    /// The size of the group that this one takes over from.
    pub inherited_size: Option<u32>,
}

impl Sizes {
    fn rules() -> Rules {
        Rules::new().edits_only(&["desiredSize"]).create_only(&["inheritedSize"])
    }

    /// The desired size within the bounds, which AWS wants in the same call as new bounds.
    pub fn clamped(self) -> u32 {
        self.desired_size.unwrap_or_default().max(self.min_size).min(self.max_size)
    }

    /// The size at which a new group starts.
    pub fn at_creation(self) -> u32 {
        Self { desired_size: self.desired_size.max(self.inherited_size), ..self }.clamped()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    pub value: String,
    /// As EKS spells it: `NO_SCHEDULE`.
    pub effect: String,
}

/// How EKS replaces unhealthy nodes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Repair {
    pub max_unhealthy: Option<u32>,
    pub max_unhealthy_percentage: Option<u32>,
    pub max_parallel: Option<u32>,
    pub max_parallel_percentage: Option<u32>,
    pub overrides: Vec<RepairOverride>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RepairOverride {
    pub condition: String,
    pub reason: String,
    pub wait_minutes: Option<u32>,
    pub action: String,
}

/// The Auto Scaling group of a self-managed node group. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScalingGroup<I = String> {
    pub name: String,
    /// Where its nodes are drained.
    pub cluster: String,
    pub subnet_ids: Vec<I>,
    pub template_id: I,
    pub template_version: I,
    /// Unset when the launch template names the one type.
    pub mix: Option<Mix>,
    #[serde(flatten)]
    pub sizes: Sizes,
    pub capacity_rebalance: bool,
    pub max_instance_lifetime: Option<u32>,
    pub target_group_arns: Vec<String>,
    pub load_balancer_names: Vec<String>,
    pub metrics: Vec<String>,
    pub suspended_processes: Vec<String>,
    /// How many nodes a refresh replaces at once, as a number or a share. With neither, one.
    pub refresh_count: Option<u32>,
    pub refresh_percentage: Option<u32>,
    pub tags: Tags,
}

kind!(
    ScalingGroup<I>,
    "autoscaling.group",
    Sizes::rules()
        .tagged()
        .claims(&["name"])
        .successors("name", 255)
        // AWS would take new subnets in place, but leave the running nodes in the old ones.
        .replaces(&["subnetIds"])
        .unordered(&["subnetIds", "targetGroupArns", "loadBalancerNames", "metrics", "suspendedProcesses"])
        .settings(&["cluster", "refreshCount", "refreshPercentage"])
        .guard(Guard::Capacity)
        .takes(60, 600, 180)
);

/// Several instance types, and the shares of On-Demand and Spot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mix {
    pub instance_types: Vec<String>,
    pub on_demand_base: u32,
    pub on_demand_percentage: u32,
    pub spot_strategy: String,
    /// Only with [`Mix::LOWEST_PRICE`].
    pub spot_pools: Option<u32>,
    pub max_price: Option<f64>,
}

impl Mix {
    pub const LOWEST_PRICE: &str = "lowest-price";
}

/// What we set on the Auto Scaling group that EKS makes for a managed node group. It exists while our tags are there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScalingSettings<I = String> {
    pub group: I,
    pub suspended_processes: Vec<String>,
    pub tags: Tags,
}

kind!(
    ScalingSettings<I>,
    "autoscaling.settings",
    Rules::new().tagged().claims(&["group"]).unordered(&["suspendedProcesses"]).takes(1, 1, 1)
);

/// A Fargate profile. Its id is its cluster and its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FargateProfile<I = String> {
    pub cluster: I,
    pub name: String,
    pub role_arn: I,
    pub subnet_ids: Vec<I>,
    pub selectors: Vec<Selector>,
    pub tags: Tags,
}

impl FargateProfile {
    pub const ARN: Output<Self> = Output::new("arn");
}

kind!(
    FargateProfile<I>,
    "eks.fargate-profile",
    Rules::new()
        .tagged()
        .claims(&["cluster", "name"])
        .successors("name", 63)
        .replaces(&["roleArn", "subnetIds", "selectors"])
        .unordered(&["subnetIds", "selectors"])
        .serial_by(&["cluster"])
        .takes(120, 1, 120)
);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selector {
    pub namespace: String,
    pub labels: BTreeMap<String, String>,
}
