use std::sync::Arc;

use async_trait::async_trait;
use eksctl_config::{Config, Loaded};
use eksctl_engine::state::Store;
use eksctl_stack::{Error, Settings, Stack, StateLocation};

/// What the commands need of AWS.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Finds out who is calling, and opens the config's stack.
    async fn connect(&self, loaded: Loaded, settings: &Settings) -> Result<Stack, Error>;

    /// Opens a store without calling STS. A folder needs no credentials.
    async fn store(
        &self,
        config: &Config,
        location: &StateLocation,
        settings: &Settings,
    ) -> Result<Arc<dyn Store>, Error>;

    /// Makes a private, versioned bucket for state.
    async fn create_bucket(&self, region: &str, bucket: &str, settings: &Settings) -> Result<(), Error>;

    /// A bearer token for the cluster's Kubernetes API, and when it expires.
    async fn token(&self, cluster: &str, region: &str, settings: &Settings)
    -> Result<(String, jiff::Timestamp), Error>;
}
