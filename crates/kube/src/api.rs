//! Calls to one cluster's API, and what their failures mean.

use std::collections::HashMap;
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use eksctl_engine::{Class, Fault};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Method, Request, StatusCode};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use kube::config::KubeConfigOptions;
use kube::core::Status;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};

use crate::{Access, Endpoint};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// A new cluster's name takes a moment to resolve, and a new access entry to count.
const WARM_UP: Duration = Duration::from_secs(20);
const CALLS_AT_ONCE: usize = 32;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) struct Api {
    pub cluster: String,
    pub endpoint: Endpoint,
    client: kube::Client,
    access: Arc<dyn Access>,
    /// The token, and when to renew it.
    token: Mutex<Option<(String, Timestamp)>>,
    /// What each version of each group serves, by its path.
    served: Mutex<HashMap<String, APIResourceList>>,
    gate: Semaphore,
    has_answered: AtomicBool,
    first_change: OnceLock<Instant>,
}

/// A user's text as one part of a URL.
pub(crate) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Turns "not found", and no other failure, into `None`.
pub(crate) fn if_found<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if fault.class == Class::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl Api {
    pub async fn new(cluster: &str, endpoint: Endpoint, access: Arc<dyn Access>) -> Result<Self, Fault> {
        let unusable = |error| Fault::refused(format!("cannot use the endpoint {}: {error}", endpoint.url));
        let client = client(&endpoint).await.map_err(unusable)?;
        let (token, served, has_answered, first_change) = Default::default();
        let (cluster, gate) = (cluster.to_owned(), Semaphore::new(CALLS_AT_ONCE));
        Ok(Self { cluster, endpoint, client, access, token, served, gate, has_answered, first_change })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Fault> {
        let (_, body) = self.call(Method::GET, path, "application/json", Vec::new()).await?;
        let unreadable = |error| Fault::refused(format!("Kubernetes gave an unreadable answer for {path}: {error}"));
        serde_json::from_slice(&body).map_err(unreadable)
    }

    /// A POST, a PUT, a DELETE, or a PATCH that merges.
    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Result<(), Fault> {
        let form = if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        self.call(method, path, form, body.to_string().into_bytes()).await.map(drop)
    }

    /// Applies on the server, taking over fields that others have changed. Says whether that made the object.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<bool, Fault> {
        let path = format!("{path}?fieldManager=eksctl-rs&force=true&fieldValidation=Strict");
        let body = object.to_string().into_bytes();
        Ok(self.call(Method::PATCH, &path, "application/apply-patch+yaml", body).await?.0 == StatusCode::CREATED)
    }

    /// The plural that names `kind` in paths below `base`, and whether it has a namespace. `None` if it is not served.
    pub async fn resource(&self, base: &str, kind: &str) -> Result<Option<(String, bool)>, Fault> {
        let find = |list: &APIResourceList| {
            let found = list.resources.iter().find(|resource| resource.kind == kind && !resource.name.contains('/'));
            found.map(|resource| (resource.name.clone(), resource.namespaced))
        };
        if let Some(found) = self.served.lock().await.get(base).and_then(find) {
            return Ok(Some(found));
        }
        let Some(list) = if_found(self.get(base).await)? else { return Ok(None) };
        let found = find(&list);
        self.served.lock().await.insert(base.to_owned(), list);
        Ok(found)
    }

    /// For the result of a change. A plan names an API that it cannot reach at once; an apply gives it a moment.
    pub fn patiently<T>(&self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| match fault.class {
            Class::Unreachable if self.first_change.get_or_init(Instant::now).elapsed() < WARM_UP => {
                fault.class(Class::Passing(2 * WARM_UP))
            }
            _ => fault,
        })
    }

    async fn bearer(&self) -> Result<String, Fault> {
        let (mut cached, now) = (self.token.lock().await, Timestamp::now());
        if let Some((token, _)) = cached.as_ref().filter(|(_, renewal)| now < *renewal) {
            return Ok(token.clone());
        }
        let (token, expires) = self.access.token(&self.cluster).await?;
        *cached = Some((token.clone(), now + expires.duration_since(now) * 2 / 3));
        Ok(token)
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        form: &str,
        body: Vec<u8>,
    ) -> Result<(StatusCode, Vec<u8>), Fault> {
        let _admitted = self.gate.acquire().await;
        let call = format!("Kubernetes {method} {}", path.split('?').next().unwrap_or(path));
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, form);
        let request = request.header(AUTHORIZATION, format!("Bearer {}", self.bearer().await?)).body(body.into());
        let request = request.map_err(|error| Fault::refused(format!("{call}: {error}")))?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok::<_, kube::Error>((head.status, body.collect_bytes().await?.to_vec()))
        };
        let start = Instant::now();
        let (status, body) = match tokio::time::timeout(CALL_TIMEOUT, exchange).await {
            Ok(answer) => answer.map_err(|error| self.silence(&error))?,
            Err(elapsed) => return Err(self.silence(&elapsed)),
        };
        tracing::debug!(elapsed = ?start.elapsed(), status = status.as_u16(), "{call}");
        self.has_answered.store(true, Ordering::Relaxed);
        if status == StatusCode::UNAUTHORIZED {
            *self.token.lock().await = None;
        }
        if status.is_success() { Ok((status, body)) } else { Err(refusal(call, status, &body)) }
    }

    /// An API that has answered before is likely to do so again.
    fn silence(&self, error: &(dyn Error + 'static)) -> Fault {
        let cause = std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error);
        let class = if self.has_answered.load(Ordering::Relaxed) { Class::Unsure } else { Class::Unreachable };
        Fault::new(class, format!("the Kubernetes API at {} cannot be reached: {cause}", self.endpoint.url)).hint(
            "run the command again from inside the VPC, or from an address in vpc.publicAccessCIDRs with the public endpoint on",
        )
    }
}

async fn client(endpoint: &Endpoint) -> Result<kube::Client, Box<dyn Error + Send + Sync>> {
    let cluster = json!({ "server": endpoint.url, "certificate-authority-data": endpoint.certificate_authority });
    let only_this = serde_json::from_value(json!({
        "current-context": "eks",
        "contexts": [{ "name": "eks", "context": { "cluster": "eks" } }],
        "clusters": [{ "name": "eks", "cluster": cluster }],
    }))?;
    let mut config = kube::Config::from_custom_kubeconfig(only_this, &KubeConfigOptions::default()).await?;
    // The engine does the retrying, and a refused eviction must not be taken for throttling.
    (config.connect_timeout, config.default_retry, config.proxy_url) = (Some(CONNECT_TIMEOUT), false, None);
    Ok(config.try_into()?)
}

fn refusal(call: String, code: StatusCode, body: &[u8]) -> Fault {
    let Status { mut message, reason, details, .. } = serde_json::from_slice(body).unwrap_or_default();
    let causes = details.into_iter().flat_map(|details| details.causes).collect::<Vec<_>>();
    let budget = causes.iter().find(|cause| cause.reason == crate::drain::BUDGET);
    let passing = Class::Passing(Duration::from_secs(120));
    let (class, hint) = match code.as_u16() {
        401 => {
            let hint =
                "give the caller an entry in accessConfig.accessEntries, or run as an administrator of the cluster";
            return Fault::new(Class::Unreachable, "the cluster's Kubernetes API does not know this caller").hint(hint);
        }
        403 if causes.iter().any(|cause| cause.reason == "NamespaceTerminating") => (passing, "wait until it has gone"),
        403 => (Class::Unreachable, "grant the caller what Kubernetes names, then run the command again"),
        404 => (Class::NotFound, "check that what Kubernetes names exists"),
        409 | 429 => (passing, "run the command again"),
        500.. => (Class::Unsure, "this is a fault in the cluster; run the command again"),
        _ => (Class::Refused, "mend what Kubernetes names, then run the command again"),
    };
    if message.is_empty() {
        message = format!("HTTP status {code}");
    }
    let (code, message) = budget.map_or((reason, message), |cause| (cause.reason.clone(), cause.message.clone()));
    Fault {
        class,
        call: Some(call),
        code: Some(code).filter(|code| !code.is_empty()),
        message,
        hint: Some(hint.into()),
    }
}
