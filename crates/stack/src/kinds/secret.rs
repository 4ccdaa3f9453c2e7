//! Secrets. A spec says where a value comes from, and never holds one.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};

/// A secret in Secrets Manager. Its id is its ARN.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Secret<I = String> {
    pub name: String,
    pub description: String,
    /// Unset for the key that AWS manages.
    pub key_arn: Option<I>,
    /// False while it waits for deletion.
    pub active: bool,
    /// What can be said of its value: [`Source::state`], or else how it differs. Unset when it is someone else's.
    pub value: Option<String>,
    pub source: Option<Source>,
    /// Unset for the longest window.
    pub recovery_days: Option<u32>,
    pub tags: Tags,
}

/// Where a value comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// Made up once. Any value that the secret has will do.
    Random { length: u32, symbols: bool },
    /// The environment variable of this name.
    Environment(String),
}

impl Source {
    /// [`Secret::value`] of a secret whose value is as it should be.
    pub fn state(&self) -> String {
        match self {
            Self::Random { .. } => Secret::SET.to_owned(),
            Self::Environment(name) => format!("that of ${name}"),
        }
    }
}

impl Secret {
    pub const SET: &str = "set";
    pub const NAME_IN_AWS: Output<Self> = Output::new("name");
    /// The id of its current version. An empty secret has none.
    pub const VERSION: Output<Self> = Output::new("version");
}

kind!(
    Secret<I>,
    "secretsmanager.secret",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .optional(&["value"])
        .settings(&["source", "recoveryDays"])
        .revises(Secret::VERSION, &["value"])
        .guard(Guard::Data)
        .takes(1, 1, 1)
);
