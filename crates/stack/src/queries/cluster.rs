//! Questions about the control plane.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Query;
use crate::kinds::cluster::Cluster;

/// The Kubernetes versions that EKS knows.
#[derive(Serialize, Deserialize)]
pub struct ClusterVersions;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterVersion {
    pub version: String,
    pub is_default: bool,
    pub support: Support,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Support {
    Standard,
    Extended,
    Ended,
}

impl Query for ClusterVersions {
    type Answer = Vec<ClusterVersion>;
}

/// What EKS's insights hold against moving a cluster to a version.
#[derive(Serialize, Deserialize)]
pub struct UpgradeBlockers {
    pub cluster: String,
    pub version: String,
}

impl Query for UpgradeBlockers {
    type Answer = Vec<String>;
}

/// The ARN, with its path, of the role with this name.
#[derive(Serialize, Deserialize)]
pub struct RoleArn(pub String);

impl Query for RoleArn {
    type Answer = Option<String>;
}

/// The key that an ARN, id or alias stands for.
#[derive(Serialize, Deserialize)]
pub struct ExistingKey(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyFacts {
    pub arn: String,
    pub enabled: bool,
    pub symmetric: bool,
}

impl Query for ExistingKey {
    type Answer = Option<KeyFacts>;
}

/// The cluster with this name, whoever made it.
#[derive(Serialize, Deserialize)]
pub struct FindCluster(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterFacts {
    pub cluster: Cluster,
    /// Whether it is active, or only being updated.
    pub is_usable: bool,
    /// The ARN of IAM's provider for its issuer.
    pub oidc_provider: Option<String>,
    /// The names of its add-ons.
    pub addons: BTreeSet<String>,
}

impl Query for FindCluster {
    type Answer = Option<ClusterFacts>;
}
