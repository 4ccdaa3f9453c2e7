//! Questions about add-ons and access.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Query;

/// The versions of an add-on that EKS offers for a Kubernetes version.
#[derive(Serialize, Deserialize)]
pub struct AddonVersions {
    pub name: String,
    pub kubernetes: String,
    pub publishers: Vec<String>,
    pub types: Vec<String>,
    pub owners: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AddonOffer {
    pub versions: Vec<String>,
    pub default_version: Option<String>,
    pub default_namespace: Option<String>,
}

impl Query for AddonVersions {
    type Answer = AddonOffer;
}

/// The service accounts of an add-on that can take a pod identity, each with the policies that EKS recommends.
#[derive(Serialize, Deserialize)]
pub struct RecommendedIdentities {
    pub name: String,
    pub version: String,
}

impl Query for RecommendedIdentities {
    type Answer = BTreeMap<String, Vec<String>>;
}

/// The principals that hold an access policy over the whole of a cluster.
#[derive(Serialize, Deserialize)]
pub struct PolicyHolders {
    pub cluster: String,
    pub policy_arn: String,
}

impl Query for PolicyHolders {
    type Answer = Vec<String>;
}
