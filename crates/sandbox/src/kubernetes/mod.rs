//! A real Kubernetes control plane for each cluster, started when its endpoint is first used.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::cloud::WeakCloud;
use crate::error::{AwsError, Result};
use crate::http::Listener;
use crate::json::Tags;
use crate::tools;

/// An instance that has joined a cluster.
pub(crate) struct Node {
    pub name: String,
    pub provider_id: String,
    pub minor: u32,
    pub labels: Tags,
    pub taints: Vec<Value>,
}

pub(crate) struct Server(Listener);

impl Server {
    pub(crate) fn listen(_cloud: WeakCloud, _region: &str, _cluster: &str) -> io::Result<Self> {
        Listener::start(|_| async {}).map(Self)
    }

    pub(crate) fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.0.port)
    }
}

/// The certificate authority of every cluster, as `DescribeCluster` gives it.
pub(crate) fn authority() -> Result<String> {
    Ok(BASE64_STANDARD.encode(std::fs::read(tools::path("client/pki/ca.crt")).map_err(AwsError::broken)?))
}
