//! Queues.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A queue. Its id is its URL. The default has SQS's own settings, and is encrypted with SQS's own key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Queue<I = String> {
    /// That of a FIFO queue ends in `.fifo`.
    pub name: String,
    pub content_based_deduplication: bool,
    pub visibility_timeout_seconds: u32,
    pub retention_seconds: u32,
    pub delay_seconds: u32,
    pub receive_wait_seconds: u32,
    /// Encrypted with SQS's own key. It must be false when there is a `key_arn`.
    pub managed_encryption: bool,
    pub key_arn: Option<I>,
    /// Only with a `key_arn`.
    pub data_key_reuse_seconds: Option<u32>,
    pub dead_letter_arn: Option<I>,
    /// Set together with `dead_letter_arn`.
    pub max_receives: Option<u32>,
    /// Null for none.
    pub policy: Value,
    /// Its messages mean nothing without the cluster, so `destroy` does not keep it for them.
    pub disposable: bool,
    pub tags: Tags,
}

impl<I> Default for Queue<I> {
    fn default() -> Self {
        Self {
            name: String::new(),
            content_based_deduplication: false,
            visibility_timeout_seconds: 30,
            retention_seconds: 4 * 24 * 60 * 60,
            delay_seconds: 0,
            receive_wait_seconds: 0,
            managed_encryption: true,
            key_arn: None,
            data_key_reuse_seconds: None,
            dead_letter_arn: None,
            max_receives: None,
            policy: Value::Null,
            disposable: false,
            tags: Tags::new(),
        }
    }
}

impl Queue {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const QUEUE_NAME: Output<Self> = Output::new("name");
    pub const MAX_NAME: usize = 80;
    pub const FIFO_SUFFIX: &str = ".fifo";
}

kind!(
    Queue<I>,
    "sqs.queue",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .optional(&["dataKeyReuseSeconds"])
        .normalised("policy", policy::normalise)
        .settings(&["disposable"])
        .guard(Guard::Data)
        .takes(1, 2, 2)
);
