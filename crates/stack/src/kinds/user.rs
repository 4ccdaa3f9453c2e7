//! IAM users.

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};

use super::case_blind;

/// A user. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct User {
    pub name: String,
    pub path: String,
    pub boundary: Option<String>,
    pub tags: Tags,
}

impl User {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const MAX_NAME: usize = 64;
}

kind!(
    User,
    "iam.user",
    Rules::new().tagged().claims(&["name"]).normalised("name", case_blind).replaces(&["path"]).takes(1, 1, 1)
);

/// A managed policy on a user.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UserAttachment<I = String> {
    pub user: I,
    pub policy_arn: I,
}

kind!(UserAttachment<I>, "iam.user-attachment", Rules::new().claims(&["user", "policyArn"]).takes(1, 1, 1));

/// An access key whose secret half is the current value of a secret, and exists nowhere else.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AccessKey<I = String> {
    pub user: I,
    /// Empty once the secret holds something else, which calls for a new key.
    pub secret_arn: I,
    pub active: bool,
    /// False until the keys that interrupted attempts made have been deleted.
    pub settled: bool,
}

impl AccessKey {
    pub const KEY_ID: Output<Self> = Output::new("keyId");
}

kind!(AccessKey<I>, "iam.access-key", Rules::new().claims(&["user", "secretArn"]).takes(2, 1, 1));
