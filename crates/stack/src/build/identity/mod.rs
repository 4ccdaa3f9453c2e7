//! Who may do what: the OIDC provider, access entries, pod identities, and the add-ons with their roles.

mod access;
mod addons;
mod administrators;
pub mod irsa;
mod mappings;
pub mod pod_identity;
pub mod policies;
mod principal;

pub use access::node_entry;
pub use addons::runs_pod_identity_agent;
use eksctl_engine::Address;
pub use principal::Principal;

use super::cluster::{ControlPlane, Minor};
use super::nodes::Compute;
use super::{Built, Context};

/// What the nodes need to know of the add-ons.
#[derive(Default)]
pub struct NodeNeeds {
    /// The CNI, kube-proxy and the Pod Identity agent.
    pub ready: Vec<Address>,
    /// The CNI has an identity of its own, so node roles go without its policy ([`policies::for_cni`]).
    pub cni_has_role: bool,
}

pub fn before_nodes(cx: &mut Context, cluster: &ControlPlane) -> Built<NodeNeeds> {
    let (accounts, pods) = (irsa::build(cx, cluster), pod_identity::build(cx, cluster));
    accounts.and(pods).and(addons::before_nodes(cx, cluster))
}

pub fn after_nodes(cx: &mut Context, cluster: &ControlPlane, compute: &Compute) -> Built {
    let parts = [
        addons::after_nodes(cx, cluster, compute),
        mappings::build(cx, cluster),
        super::principals::access_entries(cx, cluster)
            .and_then(|listed| access::entries(cx, cluster, &listed).and(administrators::check(cx, cluster, &listed))),
    ];
    access::identity_provider(cx, cluster, compute);
    parts.into_iter().collect()
}

/// The Kubernetes versions that the add-ons which exist and are still wanted were chosen for.
pub fn versions(cx: &Context) -> Vec<Minor> {
    addons::versions(cx)
}

fn on(flag: Option<bool>) -> bool {
    flag == Some(true)
}
