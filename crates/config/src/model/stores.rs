//! Keys, buckets, queues and registries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A KMS key that other items name in their `key`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Key {
    /// Its name inside the file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its alias, without `alias/`. Default: `eks/CLUSTER/keys/NAME`.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// What the console shows. Default: its name and the cluster's.
    pub description: Option<String>,
    /// New key material every year. Default: true.
    pub rotation: Option<bool>,
    /// Roles and users who may do anything with it, beside those whom the account's IAM policies allow.
    #[schemars(extend("x-format" = "principal-arn", "x-references" = true))]
    pub owners: Vec<String>,
    /// Roles and users who may manage it, but not encrypt or decrypt with it.
    #[schemars(extend("x-format" = "principal-arn", "x-references" = true))]
    pub administrators: Vec<String>,
    /// Roles and users who may encrypt and decrypt with it, and let AWS services do so for them.
    #[schemars(extend("x-format" = "principal-arn", "x-references" = true))]
    pub users: Vec<String>,
    /// More statements for its policy. One with no `Resource` is about this key.
    #[schemars(with = "Vec<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub policy_statements: Vec<Value>,
    /// Its tags, over those of `metadata`.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// An S3 bucket.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Bucket {
    /// Its name inside the file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its name in S3, which all accounts share. Default: `CLUSTER-NAME-SUFFIX`, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// The name of one of `keys`, or a key's ARN. Default: a key that S3 manages.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// Keeps what is overwritten or deleted as an older version. Default: true.
    pub versioning: Option<bool>,
    /// Refuses public policies and ACLs. Default: true.
    pub block_public_access: Option<bool>,
    /// Denies requests that are made without TLS. Default: true.
    #[serde(rename = "requireTLS")]
    pub require_tls: Option<bool>,
    /// When objects move to cheaper storage or expire. Default: never.
    #[schemars(length(max = 1000))]
    pub lifecycle: Vec<LifecycleRule>,
    /// Which other sites' pages may call it. Default: none.
    #[schemars(length(max = 100))]
    pub cors: Vec<CorsRule>,
    /// More statements for its policy. One with no `Resource` is about this bucket and its objects.
    #[schemars(with = "Vec<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub policy_statements: Vec<Value>,
    /// Its tags, over those of `metadata`.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// What happens to a bucket's objects as they age.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct LifecycleRule {
    /// The rule's name.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// The start of the keys that it applies to. Default: all objects.
    pub prefix: Option<String>,
    /// Deletes objects this many days after they were written.
    #[schemars(range(min = 1))]
    pub expire_after_days: Option<u32>,
    /// Deletes older versions this many days after they were superseded.
    #[schemars(range(min = 1))]
    pub expire_old_versions_after_days: Option<u32>,
    /// Deletes the parts of uploads that are unfinished after this many days.
    #[schemars(range(min = 1))]
    pub abort_uploads_after_days: Option<u32>,
    /// Moves to other storage classes.
    pub transitions: Vec<Transition>,
}

/// A move to another storage class.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["afterDays", "storageClass"]))]
pub struct Transition {
    /// Days after an object was written.
    pub after_days: u32,
    /// Where it goes.
    pub storage_class: BucketStorageClass,
}

/// The storage classes that objects can move to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BucketStorageClass {
    /// Moves between tiers by use.
    #[default]
    IntelligentTiering,
    /// Infrequent access.
    StandardIa,
    /// Infrequent access, in one zone.
    OnezoneIa,
    /// An archive that is read at once.
    GlacierIr,
    /// An archive that is read within hours.
    Glacier,
    /// An archive that is read within two days.
    DeepArchive,
}

/// Requests that browsers may make from other sites.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["origins", "methods"]))]
pub struct CorsRule {
    /// Such as `https://shop.example.com`, each with at most one `*`.
    #[schemars(extend("x-format" = "identifier"))]
    pub origins: Vec<String>,
    /// The methods that they may use.
    pub methods: Vec<CorsMethod>,
    /// The headers that they may send. Default: none.
    #[schemars(extend("x-format" = "identifier"))]
    pub headers: Vec<String>,
    /// The headers of an answer that they may read. Default: none.
    #[schemars(extend("x-format" = "identifier"))]
    pub expose_headers: Vec<String>,
    /// How long a browser may remember this. Default: the browser's choice.
    pub max_age_seconds: Option<u32>,
}

/// The methods that S3 allows across sites.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(extend("x-any-case" = true))]
pub enum CorsMethod {
    /// Reads an object.
    Get,
    /// Reads its headers.
    Head,
    /// Writes an object.
    Put,
    /// Writes one from a form.
    Post,
    /// Deletes one.
    Delete,
}

/// An SQS queue.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Queue {
    /// Its name inside the file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its name in SQS; `.fifo` is added where it is needed. Default: `CLUSTER-NAME-SUFFIX`, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// Delivers each message once and in order. Default: false.
    pub fifo: Option<bool>,
    /// In a FIFO queue, takes messages with the same body for repeats. Default: false.
    pub content_based_deduplication: Option<bool>,
    /// The name of one of `keys`, or a key's ARN. Default: a key that SQS manages.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// How long a received message is hidden from other consumers. Default: 30.
    #[schemars(range(max = 43200))]
    pub visibility_timeout_seconds: Option<u32>,
    /// How long a message is kept. Default: 345600, four days.
    #[schemars(range(min = 60, max = 1209600))]
    pub retention_seconds: Option<u32>,
    /// How long a new message is held back. Default: 0.
    #[schemars(range(max = 900))]
    pub delay_seconds: Option<u32>,
    /// How long a receive waits for a message. Default: 0.
    #[schemars(range(max = 20))]
    pub receive_wait_seconds: Option<u32>,
    /// A second queue for the messages that keep failing. Default: none.
    pub dead_letter: Option<DeadLetter>,
    /// Denies requests that are made without TLS. Default: true.
    #[serde(rename = "requireTLS")]
    pub require_tls: Option<bool>,
    /// More statements for its policy. One with no `Resource` is about this queue.
    #[schemars(with = "Vec<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub policy_statements: Vec<Value>,
    /// Its tags, over those of `metadata`.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// A queue's dead-letter queue.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DeadLetter {
    /// How often a message is received before it moves there. Default: 5.
    #[schemars(range(min = 1, max = 1000))]
    pub max_receives: Option<u32>,
    /// How long a message is kept there. Default: 1209600, fourteen days.
    #[schemars(range(min = 60, max = 1209600))]
    pub retention_seconds: Option<u32>,
}

impl DeadLetter {
    /// What its name in SQS has beyond its queue's.
    pub const SUFFIX: &str = "-dead";
}

/// An ECR repository of container images.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Registry {
    /// Its name inside the file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its name in ECR. Default: `CLUSTER/NAME`, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// The name of one of `keys`, or a key's ARN. Default: a key that ECR manages.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// Scans each image for known flaws when it is pushed. Default: true.
    pub scan_on_push: Option<bool>,
    /// Refuses to move a tag to another image. Default: false.
    pub immutable_tags: Option<bool>,
    /// Deletes all but this many of the newest images. Default: all are kept.
    #[schemars(range(min = 1))]
    pub keep_last: Option<u32>,
    /// Deletes images that have no tag this many days after they were pushed. Default: never.
    #[schemars(range(min = 1))]
    pub expire_untagged_after_days: Option<u32>,
    /// The statements of its policy, such as one that lets another account pull. Default: no policy.
    #[schemars(with = "Vec<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub policy_statements: Vec<Value>,
    /// Its tags, over those of `metadata`.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}
