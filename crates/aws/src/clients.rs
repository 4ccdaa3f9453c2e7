//! One client per service, built at its first use, and the one way to call it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use aws_sdk_sts::config::retry::{RetryPartition, TokenBucket};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::SdkConfig;
use aws_types::region::Region;
use eksctl_engine::Fault;
use eksctl_stack::Account;
use tokio::sync::{OnceCell, Semaphore};

use crate::{faults, session};

/// The connection to AWS in one region. Clones share their clients and limits.
#[derive(Clone)]
pub struct Aws(Arc<Shared>);

struct Shared {
    config: SdkConfig,
    region: String,
    account: OnceCell<Account>,
    clients: Clients,
    limits: Mutex<HashMap<&'static str, Arc<Semaphore>>>,
}

/// How many calls to a service may be in flight.
fn limit(service: &str) -> usize {
    match service {
        "iam" | "route53" => 16,
        _ => 32,
    }
}

macro_rules! clients {
    ($($(#[$doc:meta])* $name:ident: $sdk:ident $(=> $tune:expr)?;)*) => {
        #[derive(Default)]
        struct Clients {
            $($name: OnceLock<$sdk::Client>,)*
        }

        impl Aws {
            $($(#[$doc])* pub(crate) fn $name(&self) -> &$sdk::Client {
                self.0.clients.$name.get_or_init(|| {
                    // The SDK's own budget of retries would run out in a large stack under throttling.
                    let retries = RetryPartition::custom("eksctl-rs").token_bucket(TokenBucket::unlimited()).build();
                    let builder = $sdk::config::Builder::from(&self.0.config).retry_partition(retries);
                    let builder = builder.interceptor(crate::repeats::MarkRepeats);
                    $(let builder = ($tune as fn($sdk::config::Builder, &SdkConfig) -> _)(builder, &self.0.config);)?
                    $sdk::Client::from_conf(builder.build())
                })
            })*
        }
    };
}

clients! {
    autoscaling: aws_sdk_autoscaling;
    ec2: aws_sdk_ec2;
    /// For a create with no token and no unique name, which a blind retry would make twice.
    ec2_once: aws_sdk_ec2 => |client, _| client.retry_config(RetryConfig::disabled());
    ecr: aws_sdk_ecr;
    efs: aws_sdk_efs;
    eks: aws_sdk_eks;
    elasticache: aws_sdk_elasticache;
    events: aws_sdk_eventbridge;
    iam: aws_sdk_iam;
    /// As `ec2_once`.
    iam_once: aws_sdk_iam => |client, _| client.retry_config(RetryConfig::disabled());
    kms: aws_sdk_kms;
    /// As `ec2_once`.
    kms_once: aws_sdk_kms => |client, _| client.retry_config(RetryConfig::disabled());
    logs: aws_sdk_cloudwatchlogs;
    rds: aws_sdk_rds;
    route53: aws_sdk_route53;
    /// A custom endpoint has no host name for each bucket.
    s3: aws_sdk_s3 => |client, config| client.force_path_style(has_custom_s3_endpoint(config));
    secrets: aws_sdk_secretsmanager;
    sqs: aws_sdk_sqs;
    ssm: aws_sdk_ssm;
    sts: aws_sdk_sts;
}

fn has_custom_s3_endpoint(config: &SdkConfig) -> bool {
    let key = aws_types::service_config::ServiceConfigKey::builder();
    let key = key.service_id("S3").env("AWS_ENDPOINT_URL").profile("endpoint_url").build().ok();
    config.endpoint_url().is_some()
        || config.service_config().zip(key).and_then(|(c, key)| c.load_config(key)).is_some()
}

impl Aws {
    /// Takes credentials, endpoints and the HTTP client from `config`. Retries and time-outs are our own.
    pub fn new(config: &SdkConfig, region: &str) -> Self {
        let retries = RetryConfig::standard()
            .with_max_attempts(6)
            .with_initial_backoff(Duration::from_millis(100))
            .with_max_backoff(Duration::from_secs(5));
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(Duration::from_secs(5))
            .operation_attempt_timeout(Duration::from_secs(60))
            .build();
        let config = config
            .to_builder()
            .region(Region::new(region.to_owned()))
            .behavior_version(session::behaviour())
            .http_client(config.http_client().unwrap_or_else(session::http_client))
            .retry_config(retries)
            .timeout_config(timeouts)
            .build();
        Self(Arc::new(Shared {
            config,
            region: region.to_owned(),
            account: OnceCell::new(),
            clients: Clients::default(),
            limits: Mutex::default(),
        }))
    }

    /// The region.
    pub fn region(&self) -> &str {
        &self.0.region
    }

    /// The account and the caller. STS is asked once.
    pub async fn account(&self) -> Result<Account, Fault> {
        self.0.account.get_or_try_init(|| self.identify()).await.cloned()
    }

    pub(crate) fn config(&self) -> &SdkConfig {
        &self.0.config
    }

    /// Sends a request, or drains a paginator, within its service's limit, and classes a failure.
    pub(crate) fn call<T, E>(
        &self,
        request: impl Future<Output = Result<T, SdkError<E, HttpResponse>>> + Send,
    ) -> impl Future<Output = Result<T, Fault>> + Send
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        // The SDK's futures are large: boxing keeps every driver's own future small.
        let request = Box::pin(request);
        let (service, operation) = faults::operation::<E>();
        let mut limits = self.0.limits.lock().unwrap_or_else(PoisonError::into_inner);
        let limit = limits.entry(service).or_insert_with(|| Arc::new(Semaphore::new(limit(service)))).clone();
        async move {
            let _permit = limit.acquire().await;
            let start = std::time::Instant::now();
            let result = request.await.map_err(|error| faults::classify(service, operation, &error));
            let error = result.as_ref().err().map(|fault| fault.code.as_deref().unwrap_or("no answer"));
            tracing::debug!(elapsed = ?start.elapsed(), error, "{service}:{operation}");
            result
        }
    }
}
