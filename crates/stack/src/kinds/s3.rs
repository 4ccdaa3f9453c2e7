//! Buckets and their policies.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A bucket with all its settings but the policy. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bucket<I = String> {
    pub name: String,
    /// `None` for S3's own key.
    pub key_arn: Option<I>,
    pub versioning: bool,
    /// `None` while only some of S3's four blocks are on.
    pub block_public_access: Option<bool>,
    pub lifecycle: Vec<LifecycleRule>,
    pub cors: Vec<CorsRule>,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LifecycleRule {
    pub name: String,
    pub enabled: bool,
    /// `None` for a rule that picks its objects in another way.
    pub prefix: Option<String>,
    pub expire_after_days: Option<u32>,
    pub expire_old_versions_after_days: Option<u32>,
    pub abort_uploads_after_days: Option<u32>,
    /// Days, by storage class.
    pub transitions: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CorsRule {
    pub origins: BTreeSet<String>,
    pub methods: BTreeSet<String>,
    pub headers: BTreeSet<String>,
    pub expose_headers: BTreeSet<String>,
    pub max_age_seconds: Option<u32>,
}

impl Bucket {
    pub const ARN: Output<Self> = Output::new("arn");
    /// Its host name in its region.
    pub const HOST: Output<Self> = Output::new("host");
    pub const MAX_NAME: usize = 63;
}

kind!(
    Bucket<I>,
    "s3.bucket",
    Rules::new().tagged().claims(&["name"]).unordered(&["lifecycle"]).guard(Guard::Data).takes(3, 2, 2)
);

/// A bucket's policy. It stands apart so that it can name the bucket, and things that the bucket must outlive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BucketPolicy<I = String> {
    pub bucket: I,
    pub document: Value,
}

impl BucketPolicy {
    pub const MAX_SIZE: usize = 20 * 1024;
}

kind!(
    BucketPolicy<I>,
    "s3.bucket-policy",
    Rules::new().claims(&["bucket"]).normalised("document", policy::normalise).accessory().takes(1, 1, 1)
);
