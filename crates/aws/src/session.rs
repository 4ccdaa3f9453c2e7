//! Credentials, the region, and who is calling.

use std::time::Duration;

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use aws_smithy_http_client::{Builder, ConnectorBuilder};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use eksctl_engine::{Class, Fault, Pace, Timing};
use eksctl_stack::Account;

use crate::Aws;

/// Named, because `latest()` changes retries and time-outs from one SDK release to the next.
pub(crate) fn behaviour() -> BehaviorVersion {
    BehaviorVersion::v2026_12_14()
}

/// The SDK's usual configuration, from its environment variables and files.
pub async fn load_config(region: &str, profile: Option<&str>) -> SdkConfig {
    let loader = aws_config::defaults(behaviour()).region(Region::new(region.to_owned())).http_client(http_client());
    match profile {
        // The SDK would prefer keys in the environment, which may be another account's, to a profile asked for by name.
        Some(name) => {
            let context = aws_config::provider_config::ProviderConfig::without_region();
            let context =
                context.with_region(Some(Region::new(region.to_owned()))).with_behavior_version(Some(behaviour()));
            let provider = aws_config::profile::ProfileFileCredentialsProvider::builder().configure(&context);
            loader.profile_name(name).credentials_provider(provider.profile_name(name).build()).load().await
        }
        None => loader.load().await,
    }
}

/// One pool of connections for every service.
pub(crate) fn http_client() -> SharedHttpClient {
    Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = ConnectorBuilder::default().tls_provider(Provider::Rustls(CryptoMode::AwsLc));
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        connector.proxy_config(ProxyConfig::from_env()).enable_tcp_nodelay(true).build()
    })
}

impl Aws {
    /// Asks STS who is calling. As the first call it fails at once on bad credentials, and soon with no network.
    pub(crate) async fn identify(&self) -> Result<Account, Fault> {
        let pace = Pace::quiet(Timing { retry_limit: Duration::from_secs(3), ..Timing::default() });
        let identity = pace.retry(|| self.call(self.sts().get_caller_identity().send())).await?;
        let (id, caller) = (identity.account.unwrap_or_default(), identity.arn.unwrap_or_default());
        let unknown =
            || Fault::new(Class::Credentials, format!("STS named the caller `{caller}`, which is not an ARN"));
        let partition = caller.split(':').nth(1).ok_or_else(unknown)?.to_owned();
        Ok(Account { id, partition, region: self.region().to_owned(), caller })
    }
}
