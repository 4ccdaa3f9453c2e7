//! Log groups.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};

/// A log group. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LogGroup {
    pub name: String,
    /// `None` keeps events for ever.
    pub retention_days: Option<u32>,
    pub tags: Tags,
}

impl LogGroup {
    pub const ARN: Output<Self> = Output::new("arn");
}

kind!(LogGroup, "logs.group", Rules::new().tagged().claims(&["name"]).guard(Guard::Data).takes(1, 1, 1));
