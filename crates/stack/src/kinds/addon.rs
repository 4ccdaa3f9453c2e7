//! EKS add-ons.

use std::collections::BTreeMap;

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// An add-on of a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Addon<I = String> {
    pub cluster: I,
    pub name: String,
    pub version: String,
    /// The Kubernetes version that `version` was chosen for, such as `1.35` or `1.35 latest`. It is kept in a tag that is
    /// written once the version is in place, so an unfinished upgrade shows even when state is lost.
    pub chosen_for: Option<String>,
    /// The versions to pass through on the way to `version`.
    pub steps: Vec<String>,
    pub namespace: Option<String>,
    /// JSON or YAML.
    pub configuration: Option<String>,
    /// The role that it takes through OIDC.
    pub role_arn: Option<I>,
    /// The roles that it takes through EKS Pod Identity, by service account.
    pub pod_identities: BTreeMap<String, I>,
    pub resolve_conflicts: String,
    /// Nothing can run its pods, so it will not become healthy.
    pub unschedulable: bool,
    pub tags: Tags,
}

impl Addon {
    pub const ARN: Output<Self> = Output::new("arn");

    /// The version that follows `live`.
    pub fn next_version(&self, live: &str) -> &str {
        let taken = self.steps.iter().position(|step| step == live).map_or(0, |position| position + 1);
        self.steps.get(taken).filter(|_| live != self.version).unwrap_or(&self.version)
    }

    /// The settings in a configuration, if it is a map. No configuration is an empty one.
    pub fn settings(configuration: Option<&str>) -> Option<Map<String, Value>> {
        serde_saphyr::from_str::<Option<_>>(configuration.unwrap_or_default()).ok().map(Option::unwrap_or_default)
    }
}

kind!(
    Addon<I>,
    "eks.addon",
    Rules::new()
        .tagged()
        .claims(&["cluster", "name"])
        .replaces(&["namespace"])
        .optional(&["namespace"])
        .normalised("configuration", |text| Addon::settings(text.as_str()).map_or_else(|| text.clone(), Value::Object))
        .settings(&["steps", "resolveConflicts", "unschedulable"])
        .takes(30, 45, 10)
);
