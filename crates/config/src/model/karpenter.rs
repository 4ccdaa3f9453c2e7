//! What Karpenter needs of AWS.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, RoleSettings};

/// Karpenter's roles, queue and tags. Its chart is not installed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["version"]))]
pub struct Karpenter {
    /// The release that will run, such as `1.14.1`. It chooses the controller's permissions.
    pub version: String,
    /// The controller's namespace. Default: `karpenter`.
    #[schemars(extend("x-format" = "namespace"))]
    pub namespace: Option<String>,
    /// The controller's service account. Default: `karpenter`.
    #[schemars(extend("x-format" = "kubernetes-name"))]
    pub service_account_name: Option<String>,
    /// Leaves making the service account to the chart. Default: false, and it is made here.
    pub create_service_account: Option<bool>,
    /// How the controller takes its role. Default: `irsa` with `iam.withOIDC`, otherwise `podIdentity`.
    pub identity: Option<KarpenterIdentity>,
    /// The controller's role.
    pub controller: KarpenterController,
    /// The nodes' role.
    pub nodes: KarpenterNodes,
    /// The name of the nodes' new instance profile. Default: generated.
    #[schemars(extend("x-format" = "policy-name"))]
    pub default_instance_profile: Option<String>,
    /// Makes the queue that warns of interruptions, and its rules. Default: false.
    pub with_spot_interruption_queue: Option<bool>,
    /// Settings of that queue.
    pub interruption_queue: InterruptionQueue,
    /// Tags the private subnets and the cluster's security group with `karpenter.sh/discovery`. Default: true, but the
    /// subnets of an existing VPC are tagged only when this is written.
    pub discovery_tags: Option<bool>,
    /// Tags of all that is made for Karpenter.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// How Karpenter's controller takes its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum KarpenterIdentity {
    /// Through EKS Pod Identity.
    PodIdentity,
    /// Through the cluster's OIDC provider.
    Irsa,
}

/// The role of Karpenter's controller.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KarpenterController {
    /// An existing role, which gets no policies. Default: a new one.
    #[serde(rename = "roleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub role_arn: Option<String>,
    /// The settings of the new role.
    #[serde(flatten)]
    pub settings: RoleSettings,
    /// With `irsa`: trusts every service account of the namespace that matches this pattern. Default: its own alone.
    pub subject_pattern: Option<String>,
    /// The start of its policies' names. Default: generated.
    #[schemars(extend("x-format" = "role-name"))]
    pub policy_name: Option<String>,
    /// Its policies' path. Default: `/`.
    pub policy_path: Option<String>,
    /// Its policies' description. Default: none.
    pub policy_description: Option<String>,
    /// The SSM parameters that it may read images from, in place of AWS's public ones.
    #[serde(rename = "amiParameterARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub ami_parameter_arns: Vec<String>,
}

/// The role of Karpenter's nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct KarpenterNodes {
    /// An existing role. Default: a new one.
    #[serde(rename = "roleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub role_arn: Option<String>,
    /// A node group of this file, whose role they share.
    pub node_group: Option<String>,
    /// The settings of the new role.
    #[serde(flatten)]
    pub settings: RoleSettings,
    /// Gives the new role the VPC CNI's permissions. Default: true.
    #[serde(rename = "attachCNIPolicy")]
    pub attach_cni_policy: Option<bool>,
    /// Makes an instance profile for the role. Default: true.
    pub instance_profile: Option<bool>,
    /// Lets the role's nodes join the cluster. Default: true.
    pub access_entry: Option<bool>,
    /// Lets them join as Windows nodes. Default: false.
    pub windows: Option<bool>,
}

/// The queue that tells Karpenter of interruptions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct InterruptionQueue {
    /// Its name in SQS. Default: generated.
    pub aws_name: Option<String>,
    /// The name of one of `keys`, or a key's ARN. Default: SQS's own key.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// How long SQS uses a data key before it calls KMS again. Default: SQS's choice.
    #[schemars(range(min = 60, max = 86400))]
    pub data_key_reuse_seconds: Option<u32>,
    /// The start of the names of its EventBridge rules. Default: generated.
    pub rule_name_prefix: Option<String>,
}

/// The major and minor number of a release of Karpenter.
pub type KarpenterRelease = (u16, u16);

impl Karpenter {
    /// `None` unless `version` has three numbers.
    pub fn release(&self) -> Option<KarpenterRelease> {
        let numbers = self.version.strip_prefix('v').unwrap_or(&self.version).split('.');
        match numbers.map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?[..] {
            [major, minor, _] => Some((major, minor)),
            _ => None,
        }
    }

    /// The namespace and the name of the controller's service account.
    pub fn service_account(&self) -> (&str, &str) {
        let [namespace, name] =
            [&self.namespace, &self.service_account_name].map(|given| given.as_deref().unwrap_or("karpenter"));
        (namespace, name)
    }
}

impl Config {
    /// How Karpenter's controller takes its role, if the file has Karpenter.
    pub fn karpenter_identity(&self) -> Option<KarpenterIdentity> {
        let by_default = match self.iam.with_oidc {
            Some(true) => KarpenterIdentity::Irsa,
            _ => KarpenterIdentity::PodIdentity,
        };
        Some(self.karpenter.as_ref()?.identity.unwrap_or(by_default))
    }
}
