//! Roles and policies.

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case_blind;
use crate::policy;

/// A role. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Role<I = String> {
    pub name: String,
    pub path: String,
    pub description: String,
    pub trust: Value,
    pub boundary: Option<I>,
    /// Unset for IAM's default.
    pub max_session_seconds: Option<u32>,
    pub tags: Tags,
}

impl Role {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const UNIQUE_ID: Output<Self> = Output::new("uniqueId");
    pub const MAX_NAME: usize = 64;
    pub const DEFAULT_SESSION_SECONDS: u32 = 3600;
}

kind!(
    Role<I>,
    "iam.role",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .normalised("name", case_blind)
        .replaces(&["path"])
        .normalised("trust", policy::normalise)
        .takes(1, 1, 1)
);

/// A managed policy on a role.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attachment<I = String> {
    pub role: I,
    pub policy_arn: I,
}

kind!(Attachment<I>, "iam.attachment", Rules::new().claims(&["role", "policyArn"]).takes(1, 1, 1));

/// A policy inside a role.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlinePolicy<I = String> {
    pub role: I,
    pub name: String,
    pub document: Value,
}

kind!(
    InlinePolicy<I>,
    "iam.inline-policy",
    Rules::new().claims(&["role", "name"]).normalised("document", policy::normalise).takes(1, 1, 1)
);

/// A managed policy of ours. Its id is its ARN.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedPolicy {
    pub arn: String,
    pub description: String,
    pub document: Value,
    pub tags: Tags,
}

impl ManagedPolicy {
    pub const MAX_NAME: usize = 128;
    /// In characters other than white space.
    pub const MAX_SIZE: usize = 6144;
}

kind!(
    ManagedPolicy,
    "iam.policy",
    Rules::new()
        .tagged()
        .claims(&["arn"])
        .replaces(&["description"])
        .normalised("document", policy::normalise)
        .takes(1, 1, 1)
);

/// An issuer of tokens that roles can trust. Its id is its ARN.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OidcProvider<I = String> {
    /// With `https://`.
    pub url: I,
    pub audiences: Vec<String>,
    pub tags: Tags,
}

kind!(
    OidcProvider<I>,
    "iam.oidc-provider",
    Rules::new().tagged().claims(&["url"]).unordered(&["audiences"]).takes(2, 1, 1)
);

/// The role through which a service acts in the whole account. Its id is its name, which AWS chooses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceLinkedRole {
    pub service: String,
    pub name: String,
}

kind!(
    ServiceLinkedRole,
    "iam.service-linked-role",
    Rules::new().claims(&["name"]).replaces(&["service"]).permanent().takes(2, 1, 1)
);
