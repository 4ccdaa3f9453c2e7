//! Keys and their aliases.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A symmetric key. Deleting it schedules its deletion, 30 days ahead.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Key {
    pub description: String,
    pub policy: Value,
    pub rotation: bool,
    /// False for a key that is disabled or waits for deletion.
    pub enabled: bool,
    /// It protects something that outlives the cluster, so `destroy` keeps it.
    pub keep: bool,
    pub tags: Tags,
}

impl Key {
    pub const ARN: Output<Self> = Output::new("arn");
}

kind!(
    Key,
    "kms.key",
    Rules::new().tagged().normalised("policy", policy::normalise).settings(&["keep"]).guard(Guard::Data).takes(5, 2, 1)
);

/// A name for a key. Its id is that name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Alias<I = String> {
    /// It begins with `alias/`.
    pub name: String,
    pub key_id: I,
}

kind!(Alias<I>, "kms.alias", Rules::new().claims(&["name"]).accessory().takes(1, 1, 1));
