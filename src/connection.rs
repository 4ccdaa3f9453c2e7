use std::sync::Arc;

use eksctl_aws::{Aws, S3Store, SdkConfig};
use eksctl_config::{Config, Loaded, Report};
use eksctl_engine::Engine;
use eksctl_engine::state::{FolderStore, Store};
use eksctl_stack::{Error, Platform, Settings, Stack, StateLocation, state_name};

/// Joins a config to AWS and to its state.
#[derive(Clone, Default)]
pub struct Connection {
    /// The profile, the place of the state, and how long to wait.
    pub settings: Settings,
    /// Credentials, endpoints and HTTP client of your own, in place of the SDK's usual ones.
    pub sdk_config: Option<SdkConfig>,
    /// A state store of your own, in place of a folder or S3.
    pub store: Option<Arc<dyn Store>>,
}

impl Connection {
    /// Checks the credentials and returns the stack. It reads no state yet.
    pub async fn open(&self, loaded: Loaded) -> Result<Stack, Error> {
        let aws = self.aws(&loaded.config.metadata.region).await;
        let location = StateLocation::of(&loaded.config, self.settings.state.as_ref())
            .map_err(|message| Report::from(vec![loaded.diagnostic("state.location", message)]))?;
        let store = match &self.store {
            Some(store) => store.clone(),
            None => store_at(&loaded.config, &location, async { aws.clone() }).await,
        };
        let (account, (registry, lookups)) = (aws.account().await?, aws.catalogue());
        let Settings { timing, lock_timeout, update_pins, .. } = self.settings;
        let platform = Platform { loaded: Arc::new(loaded), account, lookups, extensions: Vec::new(), update_pins };
        Ok(Stack { engine: Engine { registry, timing }, platform, store, lock_timeout })
    }

    /// The store of a config's state at `location`. For a folder, AWS is not involved at all.
    pub async fn store_at(&self, config: &Config, location: &StateLocation) -> Arc<dyn Store> {
        store_at(config, location, self.aws(&config.metadata.region)).await
    }

    /// The connection to one region.
    pub async fn aws(&self, region: &str) -> Aws {
        match &self.sdk_config {
            Some(config) => Aws::new(config, region),
            None => Aws::new(&eksctl_aws::load_config(region, self.settings.profile.as_deref()).await, region),
        }
    }
}

async fn store_at(config: &Config, location: &StateLocation, aws: impl Future<Output = Aws>) -> Arc<dyn Store> {
    let name = state_name(&config.metadata.name, &config.metadata.region);
    match location {
        StateLocation::Folder(folder) => Arc::new(FolderStore::new(folder, name)),
        StateLocation::S3 { bucket, prefix } => Arc::new(S3Store::new(&aws.await, bucket, prefix, &name)),
    }
}
