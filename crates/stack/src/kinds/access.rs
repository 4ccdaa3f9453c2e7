//! Who may call the Kubernetes API, and which roles pods take.

use std::collections::BTreeMap;

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// One IAM principal's access to a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessEntry<I = String> {
    pub cluster: I,
    pub principal_arn: I,
    #[serde(rename = "type")]
    pub entry_type: String,
    /// Empty for nodes, whose groups EKS chooses.
    pub groups: Vec<String>,
    /// Unset for the name that EKS chooses.
    pub username: Option<String>,
    pub tags: Tags,
}

impl AccessEntry {
    pub const ARN: Output<Self> = Output::new("arn");
    /// The type of an entry for a person or a program.
    pub const STANDARD: &str = "STANDARD";
}

kind!(
    AccessEntry<I>,
    "eks.access-entry",
    Rules::new()
        .tagged()
        .claims(&["cluster", "principalArn"])
        .replaces(&["type"])
        .unordered(&["groups"])
        .duty("access")
        .takes(2, 1, 1)
);

/// One of EKS's access policies on an entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessPolicy<I = String> {
    /// The entry's id.
    pub entry: I,
    pub policy_arn: String,
    /// Empty for the whole cluster.
    pub namespaces: Vec<String>,
}

kind!(
    AccessPolicy<I>,
    "eks.access-policy",
    Rules::new().claims(&["entry", "policyArn"]).unordered(&["namespaces"]).duty("access").takes(1, 1, 1)
);

/// An OpenID Connect provider whose users may call the API.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IdentityProvider<I = String> {
    pub cluster: I,
    pub name: String,
    pub issuer_url: String,
    pub client_id: String,
    pub username_claim: Option<String>,
    pub username_prefix: Option<String>,
    pub groups_claim: Option<String>,
    pub groups_prefix: Option<String>,
    pub required_claims: BTreeMap<String, String>,
    pub tags: Tags,
}

impl IdentityProvider {
    pub const ARN: Output<Self> = Output::new("arn");
}

// A cluster takes one provider, so the old one goes before the new one comes, whatever their names.
kind!(
    IdentityProvider<I>,
    "eks.identity-provider",
    Rules::new()
        .tagged()
        .claims(&["cluster"])
        .replaces(&["name", "issuerUrl", "clientId", "requiredClaims"])
        .replaces(&["usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"])
        .takes(600, 1, 600)
);

/// The role that a service account takes through EKS Pod Identity.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodIdentity<I = String> {
    pub cluster: I,
    pub namespace: String,
    pub service_account: String,
    pub role_arn: I,
    pub target_role_arn: Option<String>,
    pub disable_session_tags: bool,
    /// As JSON text.
    pub session_policy: Option<String>,
    pub tags: Tags,
}

impl PodIdentity {
    pub const ARN: Output<Self> = Output::new("arn");
}

kind!(
    PodIdentity<I>,
    "eks.pod-identity",
    Rules::new()
        .tagged()
        .claims(&["cluster", "namespace", "serviceAccount"])
        .normalised("sessionPolicy", session_policy)
        .takes(2, 1, 1)
);

fn session_policy(text: &Value) -> Value {
    let document = text.as_str().and_then(|text| serde_json::from_str(text).ok());
    document.as_ref().map_or_else(|| text.clone(), policy::normalise)
}
