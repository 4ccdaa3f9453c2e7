//! The bearer token of EKS: a signed request to STS that the cluster sends on, to learn who is calling.

use std::error::Error;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use eksctl_engine::Fault;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Aws, faults};

/// EKS honours a token for 15 minutes, whatever it says of itself.
const LIFETIME: Duration = Duration::from_secs(14 * 60);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

impl Aws {
    /// A token for the cluster's Kubernetes API, and when it expires. Only fetching credentials may need a call.
    pub async fn cluster_token(&self, cluster: &str) -> Result<(String, Timestamp), Fault> {
        let credentials = match self.config().credentials_provider() {
            Some(provider) => provider.provide_credentials().await,
            None => Err(CredentialsError::not_loaded_no_source()),
        };
        let credentials = credentials.map_err(|error| faults::of_silence("signing a token".into(), &error, true))?;
        let token = mint(credentials, self.region(), cluster, SystemTime::now()).await;
        token.map_err(|error| Fault::refused(format!("cannot sign a token for {cluster}: {error}")))
    }
}

async fn mint(
    credentials: Credentials,
    region: &str,
    cluster: &str,
    now: SystemTime,
) -> Result<(String, Timestamp), Box<dyn Error + Send + Sync>> {
    let expires = credentials.expiry().map_or(now + LIFETIME, |expiry| expiry.min(now + LIFETIME));
    // Never a custom endpoint: the cluster accepts only STS's own host.
    let place = Params::builder().region(region).build()?;
    let endpoint = DefaultResolver::new().resolve_endpoint(&place).await?;
    let mut url = format!("{}/?Action=GetCallerIdentity&Version=2011-06-15", endpoint.url().trim_end_matches('/'));

    let mut settings = SigningSettings::default();
    (settings.signature_location, settings.expires_in) =
        (SignatureLocation::QueryParams, Some(Duration::from_secs(60)));
    let identity = credentials.into();
    let signer = SigningParams::builder().identity(&identity).region(region).name("sts").time(now).settings(settings);
    let request = SignableRequest::new("GET", &url, [("x-k8s-aws-id", cluster)].into_iter(), SignableBody::Bytes(&[]))?;
    let (signature, _) = sign(request, &signer.build()?.into())?.into_parts();
    url.extend(
        signature.params().iter().map(|(key, value)| format!("&{key}={}", utf8_percent_encode(value, RESERVED))),
    );
    Ok((format!("k8s-aws-v1.{}", BASE64_URL_SAFE_NO_PAD.encode(url)), expires.try_into()?))
}
