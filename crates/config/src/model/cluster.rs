//! Settings of the control plane.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What goes to CloudWatch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CloudWatch {
    /// The control plane's logs.
    pub cluster_logging: ClusterLogging,
}

/// The control plane's logs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterLogging {
    /// The logs to send. Default: none.
    pub enable_types: Vec<LogType>,
    /// Days to keep them, one of the values that CloudWatch offers. Default: for ever.
    pub log_retention_in_days: Option<u32>,
}

/// A control plane log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum LogType {
    /// The API server.
    #[serde(rename = "api")]
    Api,
    /// Who did what.
    #[serde(rename = "audit")]
    Audit,
    /// IAM authentication.
    #[serde(rename = "authenticator")]
    Authenticator,
    /// The built-in controllers.
    #[serde(rename = "controllerManager")]
    ControllerManager,
    /// Pod placement.
    #[serde(rename = "scheduler")]
    Scheduler,
    /// Every log.
    #[serde(rename = "all")]
    All,
    /// Every log.
    #[serde(rename = "*")]
    Wildcard,
}

/// The key for Kubernetes Secrets: exactly one of `keyARN` and `create: true`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SecretsEncryption {
    /// An existing KMS key.
    #[serde(rename = "keyARN")]
    #[schemars(extend("x-format" = "key-arn"))]
    pub key_arn: Option<String>,
    /// Makes a key for this cluster. Default: false.
    pub create: Option<bool>,
}

/// What happens when standard support ends.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct UpgradePolicy {
    /// Default: `EXTENDED`.
    pub support_type: Option<SupportType>,
}

/// A kind of version support.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum SupportType {
    /// EKS upgrades the cluster when standard support ends.
    #[serde(rename = "STANDARD")]
    Standard,
    /// The cluster stays on its version, at a higher price.
    #[serde(rename = "EXTENDED")]
    Extended,
}

/// Moving traffic away from an impaired zone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ZonalShiftConfig {
    /// Registers the cluster for zonal shift. Default: false.
    pub enabled: Option<bool>,
}

/// Provisioned control plane capacity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ControlPlaneScalingConfig {
    /// The tier, such as `tier-xl`. Default: `standard`.
    #[schemars(extend("x-format" = "identifier"))]
    pub tier: Option<String>,
}

/// EKS Auto Mode.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AutoModeConfig {
    /// Turns Auto Mode on. Default: false.
    pub enabled: Option<bool>,
    /// The built-in pools; an empty list means none. Default: `general-purpose` and `system`.
    #[schemars(extend("x-format" = "identifier"))]
    pub node_pools: Option<Vec<String>>,
    /// An existing role for the nodes. Default: a new role.
    #[serde(rename = "nodeRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub node_role_arn: Option<String>,
    /// The boundary of the new node role. Default: none.
    #[serde(rename = "permissionsBoundaryARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub permissions_boundary_arn: Option<String>,
}

/// Settings of the API server.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeApiServerConfig {
    /// How long events are kept, such as `30m`. Default: EKS's.
    #[serde(rename = "eventTTL")]
    #[schemars(extend("x-format" = "duration"))]
    pub event_ttl: Option<String>,
    /// The ports of NodePort services. Default: EKS's.
    pub service_node_port_range: Option<ServiceNodePortRange>,
}

/// The ports of NodePort services.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceNodePortRange {
    /// The lowest port.
    #[schemars(range(min = 1))]
    pub min_port: Option<u16>,
    /// The highest port.
    #[schemars(range(min = 1))]
    pub max_port: Option<u16>,
}

/// Settings of the controller manager.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeControllerManagerConfig {
    /// Settings of the horizontal pod autoscaler.
    pub horizontal_pod_autoscaler_controller_config: HorizontalPodAutoscalerControllerConfig,
}

/// Settings of the horizontal pod autoscaler.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HorizontalPodAutoscalerControllerConfig {
    /// The time between its runs, such as `15s`. Default: EKS's.
    #[schemars(extend("x-format" = "duration"))]
    pub horizontal_pod_autoscaler_sync_period: Option<String>,
}

/// Settings of the scheduler.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeSchedulerConfig {
    /// How free resources steer placement.
    pub node_resources_fit: NodeResourcesFit,
}

/// How free resources steer placement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeResourcesFit {
    /// How nodes are ranked. Default: EKS's.
    pub scoring_strategy: Option<ScoringStrategy>,
}

/// How nodes are ranked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ScoringStrategy {
    /// The strategy, such as `LeastAllocated` or `MostAllocated`.
    #[serde(rename = "type")]
    #[schemars(extend("x-format" = "identifier"))]
    pub strategy_type: Option<String>,
    /// What each resource counts for.
    pub resources: Vec<ResourceWeight>,
}

/// What one resource counts for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct ResourceWeight {
    /// The resource, such as `cpu`.
    #[schemars(extend("x-format" = "identifier"))]
    pub name: String,
    /// Its weight. Default: EKS's.
    #[schemars(range(min = 1, max = 100))]
    pub weight: Option<u32>,
}

impl ClusterLogging {
    /// The logs to send, in a fixed order and once each, with `all` and `*` spelled out.
    pub fn enabled_types(&self) -> Vec<LogType> {
        use LogType::{All, Api, Audit, Authenticator, ControllerManager, Scheduler, Wildcard};
        [Api, Audit, Authenticator, ControllerManager, Scheduler]
            .into_iter()
            .filter(|log| self.enable_types.iter().any(|given| given == log || matches!(given, All | Wildcard)))
            .collect()
    }
}
