//! The VPC, new or existing, and the ways in and out of it.

mod groups;

use eksctl_engine::{Address, Input};
pub use groups::{Peer, Ports, egress, ingress, security_group};

use super::cluster::ControlPlane;
use super::{Built, Context};
use crate::kinds::network::Vpc;

/// What the other parts need to know of the network.
#[derive(Default)]
pub struct Network {
    pub vpc_id: Input,
    /// The VPC's IPv4 ranges, the primary one first.
    pub cidrs: Vec<String>,
    pub subnets: Vec<SubnetRef>,
    /// The subnets of the cluster. Those that it got by default are pinned.
    pub control_plane_subnets: Vec<Input>,
    /// The cluster's groups, beside the one that EKS makes.
    pub control_plane_groups: Vec<Input>,
    /// The group that self-managed nodes share, if there is one.
    pub shared_node_group: Option<Input>,
    /// What every node waits for, wherever it is: rules and endpoints.
    pub node_needs: Vec<Address>,
}

#[derive(Clone)]
pub struct SubnetRef {
    /// Its key under `vpc.subnets`, or its zone.
    pub key: String,
    pub id: Input,
    /// Its id, if it exists already.
    pub known_id: Option<String>,
    pub zone: String,
    pub private: bool,
    /// What a node in it waits for: its association and its routes out.
    pub node_needs: Vec<Address>,
}

pub fn build(cx: &mut Context) -> Built<Network> {
    let cidr = cx.config.vpc.cidr.unwrap_or(eksctl_config::Vpc::DEFAULT_CIDR).to_string();
    let spec = Vpc { cidr: cidr.clone(), dns_support: true, dns_hostnames: true, tags: cx.named_tags("vpc") };
    Ok(Network { vpc_id: cx.graph.add("vpc", spec).id(), cidrs: vec![cidr], ..Network::default() })
}

/// The rules and tags that involve the security group that EKS makes.
pub fn connect(_cx: &mut Context, _network: &Network, _cluster: &ControlPlane) -> Built {
    Ok(())
}
