//! ElastiCache replication groups and what they need.

use eksctl_engine::{Guard, Output, Rules, Tags};
use serde::{Deserialize, Serialize};

/// A replication group with one shard, always encrypted at rest. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cache<I = String> {
    pub name: String,
    pub engine: String,
    /// Major and minor.
    pub version: String,
    pub node_type: String,
    pub replicas: u32,
    /// Automatic failover, across zones.
    pub failover: bool,
    pub tls: Tls,
    pub auth: bool,
    /// The secret that holds the token.
    pub auth_secret_arn: Option<I>,
    /// The version of that secret which the cache accepts.
    pub auth_version: Option<I>,
    pub backup_retention_days: u32,
    pub key_arn: Option<I>,
    pub subnet_group: I,
    pub security_group_ids: Vec<I>,
    pub restore_from: Option<String>,
    pub tags: Tags,
}

/// A cache passes through `Preferred` on its way between the other two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Tls {
    #[default]
    Off,
    Preferred,
    Required,
}

impl Cache {
    pub const MAX_NAME: usize = 40;
    pub const TCP_PORT: u16 = 6379;
    pub const PORT: Output<Self> = Output::new("port");
    pub const ARN: Output<Self> = Output::new("arn");
    pub const HOST: Output<Self> = Output::new("host");
    pub const READER_HOST: Output<Self> = Output::new("readerHost");
}

kind!(
    Cache<I>,
    "elasticache.replication-group",
    Rules::new()
        .tagged()
        .claims(&["name"])
        .replaces(&["keyArn", "subnetGroup"])
        .replaces_if("engine", |live, _| live != "redis")
        .replaces_if("auth", |live, _| live == true)
        .optional(&["keyArn"])
        .unordered(&["securityGroupIds"])
        .settings(&["authSecretArn"])
        .create_only(&["restoreFrom"])
        .revises(Cache::HOST, &["tls"])
        .revises(Cache::READER_HOST, &["tls"])
        .guard(Guard::Data)
        .leaves::<CacheSnapshot>()
        .takes(450, 300, 360)
);

/// The snapshot that is taken as a cache is deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CacheSnapshot {
    /// Seconds since 1970. Unset until it has been taken.
    pub taken: Option<f64>,
    pub engine: String,
    pub version: String,
    pub key_arn: Option<String>,
    pub tags: Tags,
}

kind!(CacheSnapshot, "elasticache.snapshot", Rules::new().remnant().takes(0, 0, 10));

/// The subnets that a cache may be in. Its id is its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CacheSubnets<I = String> {
    pub name: String,
    pub vpc_id: I,
    pub subnet_ids: Vec<I>,
    pub tags: Tags,
}

kind!(CacheSubnets<I>, "elasticache.subnet-group", super::database::subnet_group_rules());
