//! What lives inside the cluster.

use std::collections::BTreeMap;

use eksctl_engine::Rules;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cluster::Cluster;

/// Any Kubernetes object, kept by server-side apply. Only the fields that are set here are compared.
///
/// An object that was already there gets these fields. When it leaves the file it loses them, and is not deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Object<I = String> {
    /// The cluster's name.
    pub cluster: I,
    /// Empty for the core group.
    pub group: String,
    /// The version of the API in which `content` is written.
    pub version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    pub labels: BTreeMap<String, I>,
    pub annotations: BTreeMap<String, I>,
    /// Everything beside `apiVersion`, `kind` and `metadata`.
    pub content: BTreeMap<String, Value>,
    /// Make its namespace if that is missing. Such a namespace is never deleted.
    pub create_namespace: bool,
}

kind!(
    Object<I>,
    "kubernetes.object",
    Rules::new()
        .claims(&["cluster", "group", "kind", "namespace", "name"])
        .keyed(&["labels", "annotations", "content"])
        .settings(&["version", "createNamespace"])
        .inside::<Cluster>()
        .takes(1, 1, 1)
);

/// One entry of the `aws-auth` ConfigMap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IdentityMapping<I = String> {
    /// The cluster's name.
    pub cluster: I,
    /// The ARN of a role or a user, or the id of an account.
    pub principal: I,
    pub username: Option<String>,
    pub groups: Vec<String>,
}

kind!(
    IdentityMapping<I>,
    "kubernetes.identity-mapping",
    Rules::new()
        .claims(&["cluster", "principal"])
        .unordered(&["groups"])
        .among_others_in("cluster")
        .duty("access")
        .serial_by(&["cluster"])
        .inside::<Cluster>()
        .takes(1, 1, 1)
);
