//! Secrets. No field holds a value, since a config is copied into saved plans.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A secret in Secrets Manager. With neither `generate` nor `fromEnv` it is created empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"], "x-identity" = ["name"]))]
pub struct Secret {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its name in Secrets Manager. Default: `CLUSTER/NAME`.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// What it is for.
    pub description: Option<String>,
    /// Gives it a random value while it has none.
    pub generate: Option<SecretGeneration>,
    /// The name of an environment variable whose value it must have.
    pub from_env: Option<String>,
    /// The name of one of `keys`, or a key's ARN. Default: the key that AWS manages for Secrets Manager.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// How long it can be restored after its deletion. Default: 30.
    #[schemars(range(min = 7, max = 30))]
    pub recovery_days: Option<u32>,
    /// Its tags.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// The form of a random value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SecretGeneration {
    /// How many characters. Default: 32.
    #[schemars(range(min = 8, max = 4096))]
    pub length: Option<u32>,
    /// Uses punctuation beside letters and digits. Default: false.
    pub symbols: Option<bool>,
}
