//! Who may do what: the OIDC provider, access entries, pod identities, and the add-ons with their roles.

mod access;
pub mod policies;

pub use access::node_entry;
use eksctl_engine::Address;

use super::cluster::{ControlPlane, Minor};
use super::nodes::Compute;
use super::{Built, Context};

/// What the nodes need to know of the add-ons.
#[derive(Default)]
pub struct NodeNeeds {
    /// The CNI, kube-proxy and the Pod Identity agent.
    pub ready: Vec<Address>,
    /// The CNI has an identity of its own, so node roles go without its policy.
    pub cni_has_role: bool,
}

pub fn before_nodes(_cx: &mut Context, _cluster: &ControlPlane) -> Built<NodeNeeds> {
    Ok(NodeNeeds::default())
}

pub fn after_nodes(_cx: &mut Context, _cluster: &ControlPlane, _compute: &Compute) -> Built {
    Ok(())
}

/// The Kubernetes versions that the add-ons which exist and are still wanted were chosen for.
pub fn versions(_cx: &Context) -> Vec<Minor> {
    Vec::new()
}
