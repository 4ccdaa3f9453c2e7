//! The top of the file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    AccessConfig, Addon, AddonsConfig, AutoModeConfig, Cache, CloudWatch, ControlPlaneScalingConfig, Database,
    FargateProfile, FileSystem, Iam, IamIdentityMapping, IdentityProvider, KubeApiServerConfig,
    KubeControllerManagerConfig, KubeSchedulerConfig, KubernetesNetworkConfig, ManagedNodeGroup, NodeGroup,
    PrivateCluster, Secret, SecretsEncryption, UpgradePolicy, Vpc, ZonalShiftConfig,
};

/// A cluster and everything around it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["metadata"]))]
pub struct Config {
    /// The format's version. Only the first document needs it.
    pub api_version: ApiVersion,
    /// The kind of document. Only the first document needs it.
    pub kind: Kind,
    /// The cluster's name, region, version and tags.
    pub metadata: Metadata,
    /// Where the record of what was built is kept.
    pub state: State,
    /// The zones of a new VPC, at least two. Default: chosen at the first apply and pinned.
    #[schemars(extend("x-format" = "zone"))]
    pub availability_zones: Vec<String>,
    /// The network: a new VPC, or an existing one by id.
    pub vpc: Vpc,
    /// The addresses of pods and services.
    pub kubernetes_network_config: KubernetesNetworkConfig,
    /// A cluster with no path to the internet.
    pub private_cluster: PrivateCluster,
    /// The cluster's roles, and the identities of pods.
    pub iam: Iam,
    /// Who may call the Kubernetes API.
    pub access_config: AccessConfig,
    /// Entries of the `aws-auth` ConfigMap.
    pub iam_identity_mappings: Vec<IamIdentityMapping>,
    /// Outside providers whose users may call the Kubernetes API.
    pub identity_providers: Vec<IdentityProvider>,
    /// Node groups that EKS runs. Default: none.
    pub managed_node_groups: Vec<ManagedNodeGroup>,
    /// Self-managed node groups, each an Auto Scaling group. Default: none.
    pub node_groups: Vec<NodeGroup>,
    /// Which pods run on Fargate.
    pub fargate_profiles: Vec<FargateProfile>,
    /// Nodes, storage and load balancing run by EKS.
    pub auto_mode_config: AutoModeConfig,
    /// EKS add-ons, beside or in place of the default ones.
    pub addons: Vec<Addon>,
    /// Settings for all add-ons.
    pub addons_config: AddonsConfig,
    /// Control plane logs.
    pub cloud_watch: CloudWatch,
    /// A customer key for Kubernetes Secrets. Default: a key that AWS owns.
    pub secrets_encryption: Option<SecretsEncryption>,
    /// What happens when standard support for the version ends.
    pub upgrade_policy: UpgradePolicy,
    /// Moving traffic away from an impaired zone.
    pub zonal_shift_config: ZonalShiftConfig,
    /// Makes EKS refuse to delete the cluster. Default: false.
    pub deletion_protection: Option<bool>,
    /// Provisioned control plane capacity.
    pub control_plane_scaling_config: ControlPlaneScalingConfig,
    /// Settings of the API server.
    #[serde(rename = "kubeAPIServerConfig")]
    pub kube_api_server_config: KubeApiServerConfig,
    /// Settings of the controller manager.
    pub kube_controller_manager_config: KubeControllerManagerConfig,
    /// Settings of the scheduler.
    pub kube_scheduler_config: KubeSchedulerConfig,
    /// Looks the cluster, its VPC and its OIDC provider up, and manages only the rest. Default: false.
    pub existing_cluster: Option<bool>,
    /// KMS keys.
    pub keys: Vec<super::Key>,
    /// S3 buckets.
    pub buckets: Vec<super::Bucket>,
    /// SQS queues.
    pub queues: Vec<super::Queue>,
    /// ECR repositories.
    pub registries: Vec<super::Registry>,
    /// Route 53 hosted zones.
    pub dns_zones: Vec<super::DnsZone>,
    /// Values for `output` to print, beside the built-in ones.
    #[schemars(extend("x-format" = "outputs", "x-references" = true))]
    pub outputs: BTreeMap<String, String>,
    /// RDS databases.
    pub databases: Vec<Database>,
    /// ElastiCache caches.
    pub caches: Vec<Cache>,
    /// EFS file systems.
    pub file_systems: Vec<FileSystem>,
    /// Secrets in Secrets Manager.
    pub secrets: Vec<Secret>,
    /// What Karpenter needs of AWS. Default: none of it.
    pub karpenter: Option<super::Karpenter>,
    /// Things whose address in the file changed, so that they are kept instead of made again.
    pub renamed: Vec<Rename>,
}

/// The format's version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum ApiVersion {
    /// The only version.
    #[default]
    #[serde(rename = "eksctl.io/v1alpha5")]
    V1Alpha5,
}

/// The kind of document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Kind {
    /// The only kind.
    #[default]
    ClusterConfig,
}

/// What identifies the cluster.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "region"]))]
pub struct Metadata {
    /// The cluster's name, up to 100 characters.
    #[schemars(extend("x-format" = "cluster-name"))]
    pub name: String,
    /// The AWS region, such as `us-west-2`. `--region` can supply it.
    #[schemars(extend("x-format" = "region"))]
    pub region: String,
    /// The Kubernetes version, such as `1.35`, or `latest` or `auto`. Default: EKS's default, pinned.
    #[schemars(extend("x-format" = "kubernetes-version"))]
    pub version: Option<String>,
    /// Tags for every AWS resource that takes them.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
    /// Notes for people and other tools; never sent to AWS.
    pub annotations: BTreeMap<String, String>,
    /// Upgrades even when EKS's insights object. Default: false.
    pub force_update_version: Option<bool>,
    /// Limits on rolling a version back.
    pub rollback_config: RollbackConfig,
}

/// Limits on rolling a version back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RollbackConfig {
    /// Minutes after which the update is cancelled. Default: EKS's.
    #[schemars(range(min = 120, max = 10080))]
    pub timeout_minutes: Option<u32>,
}

/// Where state is kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    /// A folder, relative to this file, or `s3://bucket/prefix`. Default: `state/` in the working folder.
    #[schemars(extend("x-format" = "state-location"))]
    pub location: Option<String>,
}

/// One change of address.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["from", "to"], "x-identity" = ["from"]))]
pub struct Rename {
    /// The old address, such as `managedNodeGroups.system`.
    #[schemars(extend("x-format" = "address"))]
    pub from: String,
    /// The new address.
    #[schemars(extend("x-format" = "address"))]
    pub to: String,
}
