//! RDS instances and what they need.

use std::collections::BTreeMap;

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};

/// An instance, always encrypted. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Database<I = String> {
    pub name: String,
    pub engine: String,
    /// In full.
    pub version: String,
    pub minor_upgrades: bool,
    pub instance_class: String,
    #[serde(rename = "storageGiB")]
    pub storage_gib: u32,
    #[serde(rename = "maxStorageGiB")]
    pub max_storage_gib: Option<u32>,
    pub database: Option<String>,
    pub username: String,
    /// RDS keeps the master password in Secrets Manager.
    pub managed_password: bool,
    pub iam_authentication: bool,
    pub port: u16,
    pub public: bool,
    #[serde(rename = "multiAZ")]
    pub multi_az: bool,
    pub backup_retention_days: u32,
    /// Its snapshots get its tags, which is what proves the final one to be ours.
    pub tags_on_snapshots: bool,
    pub deletion_protection: bool,
    pub key_arn: Option<I>,
    pub subnet_group: I,
    pub parameter_group: I,
    pub security_group_ids: Vec<I>,
    pub restore_from: Option<String>,
    pub tags: Tags,
}

impl Database {
    pub const MAX_NAME: usize = 63;
    pub const ARN: Output<Self> = Output::new("arn");
    pub const HOST: Output<Self> = Output::new("host");
    pub const PORT: Output<Self> = Output::new("port");
    pub const DATABASE: Output<Self> = Output::new("database");
    pub const USERNAME: Output<Self> = Output::new("username");
    /// What IAM policies know it by.
    pub const RESOURCE_ID: Output<Self> = Output::new("resourceId");
    /// The secret that holds the master user's name and password.
    pub const SECRET_ARN: Output<Self> = Output::new("secretArn");
}

kind!(
    Database<I>,
    "rds.instance",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .replaces(&["engine", "username", "keyArn", "subnetGroup"])
        .optional(&["keyArn"])
        .unordered(&["securityGroupIds"])
        .create_only(&["database", "restoreFrom"])
        .revises(Database::SECRET_ARN, &["managedPassword"])
        .guard(Guard::Data)
        .leaves::<DatabaseSnapshot>()
        .takes(420, 300, 210)
);

/// The snapshot that is taken as an instance is deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DatabaseSnapshot {
    /// Seconds since 1970. Unset until it has been taken.
    pub taken: Option<f64>,
    pub engine: String,
    pub version: String,
    #[serde(rename = "storageGiB")]
    pub storage_gib: u32,
    pub username: String,
    /// Unset if it is not encrypted.
    pub key_arn: Option<String>,
    pub tags: Tags,
}

kind!(DatabaseSnapshot, "rds.snapshot", Rules::new().remnant().takes(0, 0, 5));

/// The subnets that an instance may be in. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DatabaseSubnets<I = String> {
    pub name: String,
    pub vpc_id: I,
    pub subnet_ids: Vec<I>,
    pub tags: Tags,
}

kind!(DatabaseSubnets<I>, "rds.subnet-group", subnet_group_rules());

pub(super) fn subnet_group_rules() -> Rules {
    Rules::new().tagged().claims(&["name"]).replaces(&["vpcId"]).unordered(&["subnetIds"]).takes(2, 1, 1)
}

/// The parameters of one major version. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DatabaseParameters {
    pub name: String,
    pub family: String,
    pub parameters: BTreeMap<String, String>,
    pub tags: Tags,
}

kind!(
    DatabaseParameters,
    "rds.parameter-group",
    Rules::new().tagged().claims(&["name"]).replaces(&["family"]).keyed(&["parameters"]).takes(3, 2, 1)
);
