//! Questions about databases, caches and secrets.

use serde::{Deserialize, Serialize};

use crate::Query;
use crate::kinds::cache::CacheSnapshot;
use crate::kinds::database::DatabaseSnapshot;

/// The versions of an engine that a new instance can have.
#[derive(Serialize, Deserialize)]
pub struct DatabaseVersions {
    pub engine: String,
}

/// The versions of an engine that a new cache can have.
#[derive(Serialize, Deserialize)]
pub struct CacheVersions {
    pub engine: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    pub versions: Vec<String>,
    pub default: Option<String>,
}

impl Query for DatabaseVersions {
    type Answer = Offer;
}

impl Query for CacheVersions {
    type Answer = Offer;
}

/// The versions that an instance can move to in one step.
#[derive(Serialize, Deserialize)]
pub struct DatabaseUpgrades {
    pub engine: String,
    pub version: String,
}

impl Query for DatabaseUpgrades {
    type Answer = Vec<String>;
}

/// The snapshot with this identifier or ARN.
#[derive(Serialize, Deserialize)]
pub struct GivenDatabaseSnapshot(pub String);

impl Query for GivenDatabaseSnapshot {
    type Answer = Option<DatabaseSnapshot>;
}

/// The snapshot with this name.
#[derive(Serialize, Deserialize)]
pub struct GivenCacheSnapshot(pub String);

impl Query for GivenCacheSnapshot {
    type Answer = Option<CacheSnapshot>;
}

/// The length in bytes of an environment variable, if it is set. The builder never sees its value.
#[derive(Serialize, Deserialize)]
pub struct VariableLength(pub String);

impl Query for VariableLength {
    type Answer = Option<usize>;
}
