//! A real Kubernetes control plane for each cluster, started when its endpoint is first used.

mod api;
mod balancers;
mod kubelet;
pub(crate) mod token;
mod webhook;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tokio::net::TcpStream;

use self::api::Api;
use crate::cloud::{Cloud, WeakCloud};
use crate::error::{AwsError, Result};
use crate::front::lock;
use crate::http::Listener;
use crate::json::Tags;
use crate::tools::{self, Supervisor};

const TICK: Duration = Duration::from_millis(200);

/// An instance that has joined a cluster.
pub(crate) struct Node {
    pub name: String,
    pub provider_id: String,
    pub minor: u32,
    pub labels: Tags,
    pub taints: Vec<Value>,
}

/// A cluster's endpoint. TLS ends at the API server; the port only waits for the first connection and passes bytes on.
pub(crate) struct Server {
    listener: Listener,
    plane: Arc<ControlPlane>,
}

struct ControlPlane {
    cloud: WeakCloud,
    region: String,
    cluster: String,
    /// The API server's port, and the front's own way in.
    ports: OnceLock<Option<(u16, Api)>>,
    processes: Mutex<Option<(Supervisor, Listener)>>,
}

impl Server {
    pub(crate) fn listen(cloud: WeakCloud, region: &str, cluster: &str) -> io::Result<Self> {
        let (region, cluster) = (region.into(), cluster.into());
        let plane =
            Arc::new(ControlPlane { cloud, region, cluster, ports: OnceLock::new(), processes: Mutex::default() });
        let served = plane.clone();
        Ok(Self { listener: Listener::start(move |stream| pass_on(served.clone(), stream))?, plane })
    }

    pub(crate) fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.listener.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        lock(&self.plane.processes).take();
    }
}

async fn pass_on(plane: Arc<ControlPlane>, mut client: TcpStream) {
    let report = |error: &io::Error| eprintln!("sandbox: Kubernetes did not start: {error}");
    let started =
        tokio::task::spawn_blocking(move || *plane.ports.get_or_init(|| plane.start().inspect_err(report).ok()));
    if let Ok(Some((port, _))) = started.await
        && let Ok(mut server) = TcpStream::connect(("127.0.0.1", port)).await
    {
        let _ = server.set_nodelay(true);
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    }
}

impl ControlPlane {
    fn start(self: &Arc<Self>) -> io::Result<(u16, Api)> {
        tools::install(&["kubernetes"])?;
        let plane = Arc::downgrade(self);
        let webhook = Listener::serve(move |request| webhook::answer(plane.clone(), request))?;
        let mut supervisor = Supervisor::start("control_plane.py", &webhook.port.to_string())?;
        let [port, proxy] = supervisor.ports()?;
        *lock(&self.processes) = Some((supervisor, webhook));
        let api = Api(proxy);
        self.act(api).map_err(io::Error::other)?;
        let plane = Arc::downgrade(self);
        std::thread::spawn(move || {
            while let Some(plane) = plane.upgrade() {
                // A conflict with a client's change, or the cluster's end: the next tick tries again or stops.
                let _ = plane.act(api);
                drop(plane);
                std::thread::sleep(TICK);
            }
        });
        Ok((port, api))
    }

    /// Does once what the parts of a cluster that the sandbox lacks would do.
    fn act(&self, api: Api) -> Result {
        let (nodes, roles) =
            self.in_cloud(|cloud, cluster| Ok((cloud.nodes(cluster)?, cloud.roles_for_aws_auth(cluster)?)))?;
        webhook::seed_aws_auth(api, &roles)?;
        kubelet::act(api, &nodes)?;
        balancers::act(self, api, !nodes.is_empty())
    }

    fn in_cloud<T: Send>(&self, work: impl FnOnce(&mut Cloud, &str) -> Result<T> + Send) -> Result<T> {
        self.cloud.upgrade()?.run_blocking(|cloud| {
            cloud.catch_up(&self.region);
            work(cloud, &self.cluster)
        })
    }
}

/// The certificate authority of every cluster, as `DescribeCluster` gives it.
pub(crate) fn authority() -> Result<String> {
    Ok(BASE64_STANDARD.encode(std::fs::read(tools::path("client/pki/ca.crt")).map_err(AwsError::broken)?))
}
