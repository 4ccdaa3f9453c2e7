//! EFS.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy;

/// A regional file system, always encrypted. It knows nothing of the VPC, so it can outlive it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FileSystem<I = String> {
    pub throughput_mode: String,
    pub infrequent_access_after_days: Option<u32>,
    pub backups: bool,
    /// Null for none. Its statements name no resource, which stands for the file system itself.
    pub policy: Value,
    pub key_arn: Option<I>,
    pub tags: Tags,
}

impl FileSystem {
    pub const TCP_PORT: u16 = 2049;
    pub const HOST: Output<Self> = Output::new("host");
    pub const ARN: Output<Self> = Output::new("arn");
}

kind!(
    FileSystem<I>,
    "efs.file-system",
    Rules::new()
        .tagged()
        .replaces(&["keyArn"])
        .optional(&["keyArn"])
        .normalised("policy", policy::normalise)
        .guard(Guard::Data)
        .takes(6, 3, 5)
);

/// A file system's address in one zone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MountTarget<I = String> {
    pub file_system_id: I,
    pub zone: String,
    pub subnet_id: I,
    pub security_group_ids: Vec<I>,
}

kind!(
    MountTarget<I>,
    "efs.mount-target",
    Rules::new()
        .claims(&["fileSystemId", "zone"])
        .replaces(&["subnetId"])
        .unordered(&["securityGroupIds"])
        .takes(90, 2, 20)
);
