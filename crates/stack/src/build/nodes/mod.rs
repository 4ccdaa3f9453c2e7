//! What pods run on.

use eksctl_engine::Address;

use super::cluster::{ControlPlane, Minor};
use super::identity::NodeNeeds;
use super::network::Network;
use super::{Built, Context};

/// What the other parts need to know of the nodes.
#[derive(Default)]
pub struct Compute {
    /// What a Deployment such as CoreDNS waits for: the node groups and Fargate profiles.
    pub ready: Vec<Address>,
    /// Whether an ordinary pod of `kube-system` can run once those are ready.
    pub runs_system_pods: bool,
    /// Whether such pods can run only on Fargate.
    pub only_fargate: bool,
}

pub fn build(_cx: &mut Context, _network: &Network, _cluster: &ControlPlane, _needs: &NodeNeeds) -> Built<Compute> {
    Ok(Compute::default())
}

/// The Kubernetes versions of the groups that exist, are still wanted and follow the cluster.
pub fn versions(_cx: &Context) -> Vec<Minor> {
    Vec::new()
}
