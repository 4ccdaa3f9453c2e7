//! Databases and caches.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::StoreNetwork;

/// An RDS instance. RDS keeps the master password in Secrets Manager.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "engine", "instanceClass"], "x-identity" = ["name"]))]
pub struct Database {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its identifier in RDS. Default: derived from the cluster's name and `name`.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// The engine.
    pub engine: DatabaseEngine,
    /// A major version, such as `17` or `8.4`, whose minor upgrades RDS applies; or a full one, which stays. Default:
    /// RDS's default, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub version: Option<String>,
    /// Its size, such as `db.t4g.medium`.
    #[schemars(extend("x-format" = "identifier"))]
    pub instance_class: String,
    /// Its gp3 storage, which never shrinks. Default: 20.
    #[serde(rename = "storageGiB")]
    #[schemars(range(min = 20, max = 65536))]
    pub storage_gib: Option<u32>,
    /// Lets RDS grow the storage up to this size. Default: it does not grow by itself.
    #[serde(rename = "maxStorageGiB")]
    #[schemars(range(min = 22, max = 65536))]
    pub max_storage_gib: Option<u32>,
    /// A database to create in it.
    #[schemars(extend("x-format" = "identifier"))]
    pub database: Option<String>,
    /// The master user. Default: `postgres` for PostgreSQL, else `admin`.
    #[schemars(extend("x-format" = "identifier"))]
    pub username: Option<String>,
    /// Keeps a standby in another zone. Default: false.
    #[serde(rename = "multiAZ")]
    pub multi_az: Option<bool>,
    /// How long automated backups are kept; 0 turns them off. Default: 7.
    #[schemars(range(min = 0, max = 35))]
    pub backup_retention_days: Option<u32>,
    /// Refuses connections without TLS. Default: true.
    pub tls: Option<bool>,
    /// Lets database users sign in with IAM. Default: false.
    pub iam_authentication: Option<bool>,
    /// Makes RDS refuse to delete it. Default: false.
    pub deletion_protection: Option<bool>,
    /// The engine's parameters.
    pub parameters: BTreeMap<String, String>,
    /// The name of one of `keys`, or a key's ARN. Default: the key that AWS manages for RDS.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// The identifier or ARN of an encrypted snapshot to create it from.
    #[schemars(extend("x-format" = "identifier"))]
    pub restore_from: Option<String>,
    /// Where it is, and who may connect.
    pub network: StoreNetwork,
    /// Its tags.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

impl Database {
    /// The storage of a database that names none.
    pub const DEFAULT_STORAGE_GIB: u32 = 20;
}

/// The engine of a database.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DatabaseEngine {
    /// PostgreSQL.
    #[default]
    Postgres,
    /// MySQL.
    Mysql,
    /// MariaDB.
    Mariadb,
}

impl DatabaseEngine {
    /// The port that it listens on.
    pub fn port(self) -> u16 {
        if self == Self::Postgres { 5432 } else { 3306 }
    }

    /// The parameter that makes it refuse connections without TLS.
    pub fn tls_parameter(self) -> &'static str {
        if self == Self::Postgres { "rds.force_ssl" } else { "require_secure_transport" }
    }

    /// The major part of a version: `17` of PostgreSQL `17.4`, `8.4` of MySQL `8.4.5`.
    pub fn major(self, version: &str) -> &str {
        let mut dots = version.match_indices('.').map(|(position, _)| position);
        &version[..dots.nth(usize::from(self != Self::Postgres)).unwrap_or(version.len())]
    }
}

/// An ElastiCache replication group with one shard.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name", "engine", "nodeType"], "x-identity" = ["name"]))]
pub struct Cache {
    /// Its name in this file.
    #[schemars(extend("x-format" = "name"))]
    pub name: String,
    /// Its id in ElastiCache. Default: derived from the cluster's name and `name`.
    #[schemars(extend("x-format" = "identifier"))]
    pub aws_name: Option<String>,
    /// The engine.
    pub engine: CacheEngine,
    /// A version, such as `8.1`, or a major one. Default: ElastiCache's default, pinned.
    #[schemars(extend("x-format" = "identifier"))]
    pub version: Option<String>,
    /// Its size, such as `cache.t4g.small`.
    #[schemars(extend("x-format" = "identifier"))]
    pub node_type: String,
    /// Nodes beside the primary. With any, failover is automatic. Default: 0.
    #[schemars(range(min = 0, max = 5))]
    pub replicas: Option<u32>,
    /// Refuses connections without TLS. Default: true.
    pub tls: Option<bool>,
    /// Demands a token, which is generated into Secrets Manager. Default: as `tls`.
    pub auth: Option<bool>,
    /// How long daily snapshots are kept; 0 turns them off. Default: 7.
    #[schemars(range(min = 0, max = 35))]
    pub backup_retention_days: Option<u32>,
    /// The name of one of `keys`, or a key's ARN, for its disks, snapshots and token. Default: keys that AWS manages.
    #[schemars(extend("x-format" = "key", "x-references" = true))]
    pub key: Option<String>,
    /// The name of a snapshot to create it from.
    #[schemars(extend("x-format" = "identifier"))]
    pub restore_from: Option<String>,
    /// Where it is, and who may connect.
    pub network: StoreNetwork,
    /// Its tags.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

impl Cache {
    /// Whether clients need a token.
    pub fn has_auth(&self) -> bool {
        self.auth.or(self.tls).unwrap_or(true)
    }
}

/// The engine of a cache.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CacheEngine {
    /// Valkey.
    #[default]
    Valkey,
    /// Redis OSS.
    Redis,
}
