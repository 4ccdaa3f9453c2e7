//! From a cluster's name to its API. The user's own kubeconfig is never read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use eksctl_engine::Fault;
use jiff::Timestamp;
use tokio::sync::Mutex;

use crate::api::Api;

/// Where a cluster's API is.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    /// With `https://`.
    pub url: String,
    /// PEM, in base64.
    pub certificate_authority: String,
}

/// The way into clusters.
#[async_trait]
pub trait Access: Send + Sync {
    /// `None` for a cluster that is gone, going or not made yet, and so holds no objects.
    async fn endpoint(&self, cluster: &str) -> Result<Option<Endpoint>, Fault>;

    /// A bearer token, and when it expires.
    async fn token(&self, cluster: &str) -> Result<(String, Timestamp), Fault>;
}

/// Clients for clusters, each built at its first use. Clones share them.
#[derive(Clone)]
pub struct Clusters {
    access: Arc<dyn Access>,
    known: Arc<Mutex<HashMap<String, Known>>>,
}

struct Known {
    api: Option<Arc<Api>>,
    as_of: Instant,
}

impl Clusters {
    /// Makes no call.
    pub fn new(access: impl Access + 'static) -> Self {
        Self { access: Arc::new(access), known: Arc::default() }
    }

    /// Looks the endpoint up every time, since a cluster can be replaced during a run. Callers at once share an answer.
    pub(crate) async fn find(&self, cluster: &str) -> Result<Option<Arc<Api>>, Fault> {
        let asked = Instant::now();
        let mut known = self.known.lock().await;
        let last = known.get(cluster);
        if let Some(fresh) = last.filter(|last| last.as_of > asked) {
            return Ok(fresh.api.clone());
        }
        let api = match (self.access.endpoint(cluster).await?, last.and_then(|last| last.api.clone())) {
            (None, _) => None,
            (Some(endpoint), Some(api)) if api.endpoint == endpoint => Some(api),
            (Some(endpoint), _) => Some(Arc::new(Api::new(cluster, endpoint, self.access.clone()).await?)),
        };
        known.insert(cluster.to_owned(), Known { api: api.clone(), as_of: Instant::now() });
        Ok(api)
    }

    /// Makes a change in a cluster that must exist.
    pub(crate) async fn change<T, F>(&self, cluster: &str, work: impl FnOnce(Arc<Api>) -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let missing = || Fault::new(eksctl_engine::Class::NotFound, format!("the cluster {cluster} is not running"));
        let api = self.find(cluster).await?.ok_or_else(missing)?;
        api.patiently(work(api.clone()).await)
    }
}
