//! The `eksctl-rs` program: the command line on top of the library.

use std::process::ExitCode;
use std::sync::Arc;

use eksctl_rs::config::{Config, Loaded};
use eksctl_rs::engine::state::Store;
use eksctl_rs::{Connection, Error, Settings, Stack, StateLocation};

struct Library;

fn connection(settings: &Settings) -> Connection {
    Connection { settings: settings.clone(), ..Connection::default() }
}

#[async_trait::async_trait]
impl eksctl_cli::Backend for Library {
    async fn connect(&self, loaded: Loaded, settings: &Settings) -> Result<Stack, Error> {
        connection(settings).open(loaded).await
    }

    async fn store(
        &self,
        config: &Config,
        location: &StateLocation,
        settings: &Settings,
    ) -> Result<Arc<dyn Store>, Error> {
        Ok(connection(settings).store_at(config, location).await)
    }

    async fn create_bucket(&self, region: &str, bucket: &str, settings: &Settings) -> Result<(), Error> {
        Ok(connection(settings).aws(region).await.create_state_bucket(bucket).await?)
    }

    async fn token(
        &self,
        cluster: &str,
        region: &str,
        settings: &Settings,
    ) -> Result<(String, jiff::Timestamp), Error> {
        Ok(connection(settings).aws(region).await.cluster_token(cluster).await?)
    }
}

fn main() -> ExitCode {
    eksctl_cli::main(Library)
}
