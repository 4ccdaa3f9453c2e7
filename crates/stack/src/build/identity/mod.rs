//! Who may do what: the OIDC provider, access entries, pod identities, and the add-ons with their roles.

mod access;
mod addons;
mod administrators;
mod irsa;
mod mappings;
mod pod_identity;
pub mod policies;
mod principal;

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
        access::entries(cx, cluster),
        administrators::check(cx, cluster),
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
