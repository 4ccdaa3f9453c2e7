//! Who may call the Kubernetes API.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who may call the Kubernetes API.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessConfig {
    /// Where EKS looks callers up. Default: `API_AND_CONFIG_MAP`.
    pub authentication_mode: Option<AuthenticationMode>,
    /// Makes whoever creates the cluster an administrator. Default: true.
    pub bootstrap_cluster_creator_admin_permissions: Option<bool>,
    /// IAM principals and what they may do.
    #[schemars(length(max = 3000))]
    pub access_entries: Vec<AccessEntry>,
}

/// Where EKS looks callers up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum AuthenticationMode {
    /// In the `aws-auth` ConfigMap.
    #[serde(rename = "CONFIG_MAP")]
    ConfigMap,
    /// In access entries, then in the ConfigMap.
    #[serde(rename = "API_AND_CONFIG_MAP")]
    ApiAndConfigMap,
    /// In access entries.
    #[serde(rename = "API")]
    Api,
}

/// One IAM principal's access.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["principalARN"], "x-identity" = ["principalARN"]))]
pub struct AccessEntry {
    /// The role or user.
    #[serde(rename = "principalARN")]
    #[schemars(extend("x-format" = "principal-arn"))]
    pub principal_arn: String,
    /// What the principal is for. Default: `STANDARD`.
    #[serde(rename = "type")]
    pub entry_type: Option<AccessEntryType>,
    /// The groups that it has in RBAC.
    #[schemars(extend("x-format" = "identifier"))]
    pub kubernetes_groups: Vec<String>,
    /// The name that it has in RBAC. Default: EKS's choice.
    #[schemars(extend("x-format" = "identifier"))]
    pub kubernetes_username: Option<String>,
    /// EKS's ready-made permissions.
    pub access_policies: Vec<AccessPolicy>,
}

/// What a principal is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum AccessEntryType {
    /// A person or a program.
    #[serde(rename = "STANDARD")]
    Standard,
    /// Auto Mode nodes.
    #[serde(rename = "EC2")]
    Ec2,
    /// Linux nodes.
    #[serde(rename = "EC2_LINUX")]
    Ec2Linux,
    /// Windows nodes.
    #[serde(rename = "EC2_WINDOWS")]
    Ec2Windows,
    /// Fargate pods.
    #[serde(rename = "FARGATE_LINUX")]
    FargateLinux,
    /// Nodes outside AWS.
    #[serde(rename = "HYBRID_LINUX")]
    HybridLinux,
}

/// One of EKS's access policies, and where it holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["policyARN", "accessScope"]))]
pub struct AccessPolicy {
    /// Such as `arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy`.
    #[serde(rename = "policyARN")]
    #[schemars(extend("x-format" = "access-policy-arn"))]
    pub policy_arn: String,
    /// Where it holds.
    pub access_scope: AccessScope,
}

/// Where an access policy holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["type"]))]
pub struct AccessScope {
    /// The whole cluster, or some namespaces.
    #[serde(rename = "type")]
    pub scope_type: AccessScopeType,
    /// The namespaces; a final `*` matches any ending.
    #[schemars(extend("x-format" = "identifier"))]
    pub namespaces: Vec<String>,
}

/// How far an access policy reaches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum AccessScopeType {
    /// The listed namespaces.
    #[default]
    #[serde(rename = "namespace")]
    Namespace,
    /// The whole cluster.
    #[serde(rename = "cluster")]
    Cluster,
}

/// An entry of the `aws-auth` ConfigMap: exactly one of `arn`, `account` and `serviceName`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct IamIdentityMapping {
    /// A role or user.
    #[schemars(extend("x-format" = "arn"))]
    pub arn: Option<String>,
    /// The name that it has in RBAC.
    #[schemars(extend("x-format" = "identifier"))]
    pub username: Option<String>,
    /// The groups that it has in RBAC.
    #[schemars(extend("x-format" = "identifier"))]
    pub groups: Vec<String>,
    /// Refuses to shadow another entry for the same ARN. Default: false.
    #[serde(rename = "noDuplicateARNs")]
    pub no_duplicate_arns: Option<bool>,
    /// An account whose principals are all mapped.
    #[schemars(extend("x-format" = "account-id"))]
    pub account: Option<String>,
    /// An AWS service that needs access, such as `emr-containers`.
    #[schemars(extend("x-format" = "identifier"))]
    pub service_name: Option<String>,
    /// The namespace that the service works in.
    #[schemars(extend("x-format" = "namespace"))]
    pub namespace: Option<String>,
}

/// An OpenID Connect provider whose users may call the API.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["type", "name", "issuerURL", "clientID"], "x-identity" = ["name"]))]
pub struct IdentityProvider {
    /// The protocol.
    #[serde(rename = "type")]
    pub provider_type: IdentityProviderType,
    /// The provider's name in EKS.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Where the provider publishes its keys.
    #[serde(rename = "issuerURL")]
    #[schemars(extend("x-format" = "https-url"))]
    pub issuer_url: String,
    /// The audience of its tokens.
    #[serde(rename = "clientID")]
    #[schemars(extend("x-format" = "identifier"))]
    pub client_id: String,
    /// The claim that holds the user's name. Default: `sub`.
    pub username_claim: Option<String>,
    /// Goes in front of each user's name.
    pub username_prefix: Option<String>,
    /// The claim that holds the user's groups.
    pub groups_claim: Option<String>,
    /// Goes in front of each group's name.
    pub groups_prefix: Option<String>,
    /// Claims that every token must have.
    pub required_claims: BTreeMap<String, String>,
    /// Tags of the provider's configuration.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// The protocol of an identity provider.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum IdentityProviderType {
    /// OpenID Connect.
    #[default]
    #[serde(rename = "oidc")]
    Oidc,
}
