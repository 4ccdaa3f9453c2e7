//! EKS add-ons.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{PodIdentityAssociation, WellKnownPolicies};

/// An EKS add-on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Addon {
    /// Its name, such as `vpc-cni`.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// A version, the start of one, or `latest`. Default: EKS's default for the cluster, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub version: Option<String>,
    /// Its settings, as JSON or YAML text.
    #[schemars(extend("x-format" = "configuration-text"))]
    pub configuration_values: Option<String>,
    /// What happens to settings that were changed in the cluster. Default: `OVERWRITE`.
    pub resolve_conflicts: Option<ResolveConflicts>,
    /// Where it is installed.
    pub namespace_config: AddonNamespaceConfig,
    /// Tags of the add-on.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
    /// An existing role that it takes through OIDC.
    #[serde(rename = "serviceAccountRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub service_account_role_arn: Option<String>,
    /// Managed policies for a new role.
    #[serde(rename = "attachPolicyARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub attach_policy_arns: Vec<String>,
    /// An inline policy for a new role.
    #[schemars(with = "Option<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub attach_policy: Option<Value>,
    /// Ready-made policies for a new role.
    pub well_known_policies: WellKnownPolicies,
    /// The new role's boundary. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub permissions_boundary: Option<String>,
    /// Roles that it takes through EKS Pod Identity.
    pub pod_identity_associations: Vec<PodIdentityAssociation>,
    /// Gives it the pod identities that EKS recommends. Default: false.
    pub use_default_pod_identity_associations: Option<bool>,
    /// Looks for its versions among these publishers only.
    #[schemars(extend("x-format" = "identifier"))]
    pub publishers: Vec<String>,
    /// Looks for its versions among these types only.
    #[schemars(extend("x-format" = "identifier"))]
    pub types: Vec<String>,
    /// Looks for its versions among these owners only.
    #[schemars(extend("x-format" = "identifier"))]
    pub owners: Vec<String>,
}

/// What happens to an add-on's settings that were changed in the cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-any-case" = true))]
pub enum ResolveConflicts {
    /// The update fails.
    #[serde(rename = "NONE")]
    None,
    /// EKS's values win.
    #[serde(rename = "OVERWRITE")]
    Overwrite,
    /// The cluster's values win.
    #[serde(rename = "PRESERVE")]
    Preserve,
}

/// Where an add-on is installed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AddonNamespaceConfig {
    /// The namespace. Default: the add-on's own.
    #[schemars(extend("x-format" = "namespace"))]
    pub namespace: Option<String>,
}

/// Settings for all add-ons.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AddonsConfig {
    /// Installs only the add-ons in the file. Default: false.
    pub disable_default_addons: Option<bool>,
    /// Gives every add-on the pod identities that EKS recommends. Default: false.
    pub auto_apply_pod_identity_associations: Option<bool>,
}
