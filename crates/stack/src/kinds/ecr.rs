//! Repositories of container images.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A repository. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Repository<I = String> {
    pub name: String,
    /// `None` for ECR's own key.
    pub key_arn: Option<I>,
    pub scan_on_push: bool,
    pub immutable_tags: bool,
    /// Null for none.
    pub lifecycle: Value,
    /// Null for none.
    pub policy: Value,
    pub tags: Tags,
}

impl Repository {
    pub const ARN: Output<Self> = Output::new("arn");
    /// What an image's name starts with.
    pub const URL: Output<Self> = Output::new("url");
    pub const MAX_POLICY: usize = 10_240;
}

kind!(
    Repository<I>,
    "ecr.repository",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .replaces(&["keyArn"])
        .normalised("policy", policy::normalise)
        .guard(Guard::Data)
        .takes(1, 1, 1)
);
