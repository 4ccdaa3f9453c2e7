//! What an identity may do with the stack's stores.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Access to one store. Exactly one field names the store.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["access"]))]
pub struct Grant {
    /// One of `buckets`: `read` or `write`.
    pub bucket: Option<String>,
    /// One of `queues`: `send` or `consume`.
    pub queue: Option<String>,
    /// One of `secrets`: `read` or `write`.
    pub secret: Option<String>,
    /// Every secret whose name in Secrets Manager starts with this: `read` or `write`.
    pub secret_prefix: Option<String>,
    /// One of `registries`: `pull` or `push`.
    pub registry: Option<String>,
    /// One of `dnsZones`: `read` or `write`.
    pub zone: Option<String>,
    /// One of `keys`: `encrypt`, `decrypt` or `use`.
    pub key: Option<String>,
    /// One of `databases`: `connect` or `admin`.
    pub database: Option<String>,
    /// One of `fileSystems`: `read`, `write` or `admin`.
    pub file_system: Option<String>,
    /// What it may do there.
    pub access: Access,
    /// For a bucket: only the objects whose keys start with this. Default: all.
    #[schemars(extend("x-format" = "identifier"))]
    pub prefix: Option<String>,
    /// For `connect`: the database user that it signs in as.
    pub user: Option<String>,
}

/// What a grant allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// List and read.
    #[default]
    Read,
    /// Read, add, change and delete what the store holds.
    Write,
    /// Send messages.
    Send,
    /// Receive and delete messages.
    Consume,
    /// Pull images.
    Pull,
    /// Pull and push images.
    Push,
    /// Encrypt with a key.
    Encrypt,
    /// Decrypt with a key.
    Decrypt,
    /// Encrypt and decrypt.
    Use,
    /// Sign in to a database with IAM.
    Connect,
    /// Read a database's master password, or mount a file system as root.
    Admin,
}

/// The sort of thing that a grant is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Store {
    /// One of `buckets`.
    Bucket,
    /// One of `queues`.
    Queue,
    /// One of `secrets`.
    Secret,
    /// The secrets under a prefix.
    SecretPrefix,
    /// One of `registries`.
    Registry,
    /// One of `dnsZones`.
    Zone,
    /// One of `keys`.
    Key,
    /// One of `databases`.
    Database,
    /// One of `fileSystems`.
    FileSystem,
}

impl Grant {
    /// Each field that can name the store, with its value.
    pub(crate) fn stores(&self) -> [(&'static str, Store, Option<&str>); 9] {
        [
            ("bucket", Store::Bucket, self.bucket.as_deref()),
            ("queue", Store::Queue, self.queue.as_deref()),
            ("secret", Store::Secret, self.secret.as_deref()),
            ("secretPrefix", Store::SecretPrefix, self.secret_prefix.as_deref()),
            ("registry", Store::Registry, self.registry.as_deref()),
            ("zone", Store::Zone, self.zone.as_deref()),
            ("key", Store::Key, self.key.as_deref()),
            ("database", Store::Database, self.database.as_deref()),
            ("fileSystem", Store::FileSystem, self.file_system.as_deref()),
        ]
    }

    /// What it is about, and that thing's name.
    pub fn store(&self) -> Option<(Store, &str)> {
        self.stores().into_iter().find_map(|(_, store, name)| Some((store, name?)))
    }
}
