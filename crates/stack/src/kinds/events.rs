//! EventBridge, on the default bus.

use eksctl_engine::{Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A rule. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventRule {
    pub name: String,
    pub description: String,
    pub pattern: Value,
    pub enabled: bool,
    pub tags: Tags,
}

impl EventRule {
    pub const ARN: Output<Self> = Output::new("arn");
    pub const MAX_NAME: usize = 64;
}

// A pattern's lists are sets, as a policy's are.
kind!(
    EventRule,
    "events.rule",
    Rules::new().tagged().claims(&["name"]).normalised("pattern", policy::normalise).takes(1, 1, 1)
);

/// Where a rule sends its events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EventTarget<I = String> {
    pub rule: I,
    pub name: String,
    pub arn: I,
}

kind!(EventTarget<I>, "events.target", Rules::new().claims(&["rule", "name"]).takes(1, 1, 1));
