//! Identities that are not pods: users, roles, and the members of groups.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Grant;

/// An IAM user, with an access key that is kept in Secrets Manager.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct User {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// What users and roles have in common.
    #[serde(flatten)]
    pub settings: PrincipalSettings,
    /// Where its access key is kept.
    pub access_key: AccessKey,
    /// The stores that it may use.
    pub grants: Vec<Grant>,
    /// What it may do in Kubernetes.
    #[serde(flatten)]
    pub cluster: ClusterRights,
}

/// The secret that holds a user's access key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessKey {
    /// Its name in Secrets Manager. Default: `CLUSTER/users/NAME`.
    #[schemars(extend("x-format" = "identifier"))]
    pub secret_name: Option<String>,
    /// The name of one of `keys`, or a key's ARN. Default: the key that AWS manages for Secrets Manager.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
}

/// An IAM role for something outside the cluster, such as CI.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "trust"], "x-identity" = ["name"]))]
pub struct Role {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Who may take it.
    pub trust: Trust,
    /// What all roles have in common.
    #[serde(flatten)]
    pub settings: RoleSettings,
    /// The stores that it may use.
    pub grants: Vec<Grant>,
    /// What it may do in Kubernetes.
    #[serde(flatten)]
    pub cluster: ClusterRights,
}

/// Who may take a role: `oidc`, `principals`, or both.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Trust {
    /// Holders of a token from an OpenID Connect issuer.
    pub oidc: Option<OidcTrust>,
    /// The ARNs of users, of roles, or of an account's root.
    #[schemars(extend("x-format" = "principal-arn", "x-references" = true))]
    pub principals: Vec<String>,
    /// What `principals` must pass as the external id. Default: nothing.
    #[serde(rename = "externalID")]
    #[schemars(extend("x-format" = "identifier"))]
    pub external_id: Option<String>,
}

/// The tokens that a role accepts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["issuer", "subjects"]))]
pub struct OidcTrust {
    /// Such as `https://token.actions.githubusercontent.com`. It is registered with IAM unless the account has it.
    #[schemars(extend("x-format" = "https-url"))]
    pub issuer: String,
    /// The token's `aud`. Default: `sts.amazonaws.com`.
    #[schemars(extend("x-format" = "identifier"))]
    pub audience: Option<String>,
    /// The token's `sub`, such as `repo:acme/shop:ref:refs/heads/main`; `*` matches any text.
    #[schemars(extend("x-format" = "identifier"))]
    pub subjects: Vec<String>,
}

/// An IAM group that exists. Its members are looked up at every plan.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Group {
    /// Its name in IAM.
    #[schemars(extend("x-format" = "policy-name"))]
    pub name: String,
    /// What each member may do in Kubernetes.
    #[serde(flatten)]
    pub cluster: ClusterRights,
}

/// The settings of a new user or role.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PrincipalSettings {
    /// Its name in IAM. Default: generated.
    #[schemars(extend("x-format" = "role-name"))]
    pub aws_name: Option<String>,
    /// Its path in IAM. Default: `/`.
    pub path: Option<String>,
    /// Its boundary. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub permissions_boundary: Option<String>,
    /// More managed policies.
    #[serde(rename = "attachPolicyARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub attach_policy_arns: Vec<String>,
    /// A policy document with more statements.
    #[schemars(with = "Option<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub attach_policy: Option<Value>,
    /// Its tags.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// The settings of a new role.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RoleSettings {
    /// What users and roles have in common.
    #[serde(flatten)]
    pub common: PrincipalSettings,
    /// What it is for. Default: names the cluster.
    pub description: Option<String>,
    /// The longest that a session may last. Default: 3600.
    #[schemars(range(min = 3600, max = 43200))]
    pub max_session_seconds: Option<u32>,
}

/// What a principal may do in Kubernetes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterRights {
    /// EKS's ready-made permissions, by namespace.
    pub cluster_access: Vec<ClusterAccess>,
    /// The groups that it has in RBAC.
    #[schemars(extend("x-format" = "identifier"))]
    pub kubernetes_groups: Vec<String>,
}

impl ClusterRights {
    /// Whether it needs no access entry.
    pub fn is_empty(&self) -> bool {
        self.cluster_access.is_empty() && self.kubernetes_groups.is_empty()
    }
}

/// One level of access, in `namespaces` or in `allNamespaces`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["access"]))]
pub struct ClusterAccess {
    /// What it may do.
    pub access: ClusterLevel,
    /// Where; a final `*` matches any ending.
    #[schemars(extend("x-format" = "identifier"))]
    pub namespaces: Vec<String>,
    /// In the whole cluster. Default: false.
    pub all_namespaces: Option<bool>,
}

/// One of EKS's access policies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ClusterLevel {
    /// Read most objects, but no Secrets.
    #[default]
    View,
    /// Change most objects.
    Edit,
    /// Change roles and their bindings too.
    Admin,
    /// Do anything.
    ClusterAdmin,
}
