//! The VPC, new or existing, and the ways in and out of it.

mod access;
mod control_plane;
mod endpoints;
mod existing;
mod groups;
mod layout;
mod own;
mod routing;
mod zones;

use std::collections::{BTreeMap, BTreeSet};

pub use access::connect;
use eksctl_config::IpFamily;
use eksctl_engine::{Address, Input};
pub use groups::{Peer, Ports, egress, ingress, security_group};
use serde_json::json;

use super::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::queries::network::ExistingVpc;

const VPC: &str = "vpc";

/// What the other parts need to know of the network.
#[derive(Default)]
pub struct Network {
    pub vpc_id: Input,
    /// Its id, if it exists already and is not about to be replaced.
    pub known_vpc_id: Option<String>,
    /// Whether the VPC is the stack's own.
    pub own: bool,
    /// The VPC's IPv4 ranges, the primary one first.
    pub cidrs: Vec<String>,
    pub ipv6_cidrs: Vec<Input>,
    pub subnets: Vec<SubnetRef>,
    /// The zone of each subnet that exists, by id: all of an existing VPC's, or all that the stack made.
    pub subnet_zones: BTreeMap<String, String>,
    /// The subnets of the cluster. Those that it got by default are pinned.
    pub control_plane_subnets: Vec<Input>,
    /// The cluster's groups, beside the one that EKS makes.
    pub control_plane_groups: Vec<Input>,
    /// The group that self-managed nodes share, if there is one.
    pub shared_node_group: Option<Input>,
    /// What every node waits for, wherever it is: rules and endpoints.
    pub node_needs: Vec<Address>,
}

#[derive(Clone, Default)]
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
    pub route_table: Option<Input>,
    /// Why EKS would refuse it for a cluster.
    pub unfit_for_control_plane: Option<String>,
    /// Why a node in it could not join.
    pub unfit_for_nodes: Option<String>,
}

impl SubnetRef {
    /// Whether it exists under one of these ids.
    pub fn is_among(&self, ids: &[String]) -> bool {
        self.known_id.as_ref().is_some_and(|id| ids.contains(id))
    }
}

pub fn build(cx: &mut Context) -> Built<Network> {
    let mut network = match existing::named(cx) {
        Some((path, query)) => existing::build(cx, &path, query)?,
        None => own::build(cx)?,
    };
    let (subnets, checked) = (control_plane::subnets(cx, &network), access::check_given_groups(cx, &network));
    let groups = access::control_plane_groups(cx, &network);
    network.node_needs = endpoints::build(cx, &network)?;
    checked?;
    (network.control_plane_subnets, network.control_plane_groups) = (subnets?, groups?);
    access::share_node_group(cx, &mut network);
    publish(cx, &network);
    Ok(network)
}

/// The VPC that an existing cluster is in.
pub fn of_existing_cluster(cx: &mut Context, cluster: &Cluster) -> Built<Network> {
    if cx.config.vpc.id.as_ref().is_some_and(|id| *id != cluster.vpc_id) {
        return Err(cx.reject("vpc.id", format!("the cluster is in {}", cluster.vpc_id), "remove the id"));
    }
    let mut network = existing::build(cx, "existingCluster", ExistingVpc::WithId(cluster.vpc_id.clone()))?;
    access::check_given_groups(cx, &network)?;
    network.control_plane_subnets = cluster.subnet_ids.iter().map(Input::from).collect();
    network.control_plane_groups = cluster.security_group_ids.iter().map(Input::from).collect();
    access::share_node_group(cx, &mut network);
    publish(cx, &network);
    Ok(network)
}

fn publish(cx: &mut Context, network: &Network) {
    let subnets = |private| {
        let side = network.subnets.iter().filter(|subnet| subnet.private == private);
        json!(side.map(|subnet| &subnet.id).collect::<Vec<_>>())
    };
    let zones: BTreeSet<_> = network.subnets.iter().map(|subnet| &subnet.zone).collect();
    let outputs = [
        ("vpcID", Some(network.vpc_id.clone())),
        ("vpcCIDR", network.cidrs.first().map(Input::from)),
        ("vpcIPv6CIDR", network.ipv6_cidrs.first().cloned()),
        ("availabilityZones", Some(Input::json(json!(zones)))),
        ("publicSubnetIDs", Some(Input::json(subnets(false)))),
        ("privateSubnetIDs", Some(Input::json(subnets(true)))),
        ("controlPlaneSecurityGroupIDs", Some(Input::json(json!(network.control_plane_groups)))),
        ("sharedNodeSecurityGroupID", network.shared_node_group.clone()),
    ];
    for (name, value) in outputs {
        value.into_iter().for_each(|value| cx.graph.output(name, value));
    }
}

/// Whether the Kubernetes API can be reached from inside the VPC.
pub fn private_access(cx: &Context) -> bool {
    if let Some(existing) = &cx.existing {
        return existing.cluster.private_access;
    }
    let by_default = cx.config.private_cluster.enabled == Some(true) || !cx.config.vpc.is_existing();
    cx.config.vpc.cluster_endpoints.private_access.unwrap_or(by_default)
}

pub fn is_ipv6(cx: &Context) -> bool {
    cx.config.kubernetes_network_config.ip_family == Some(IpFamily::Ipv6)
        || cx.existing.as_ref().is_some_and(|existing| existing.cluster.ip_family == "ipv6")
}

fn side(private: bool) -> &'static str {
    if private { "private" } else { "public" }
}

fn subnet_address(key: &str, private: bool) -> Address {
    format!("vpc.subnets.{}.{key}", side(private)).into()
}

/// The tag by which Kubernetes finds the subnets for a load balancer.
fn role_tag(private: bool) -> &'static str {
    if private { "kubernetes.io/role/internal-elb" } else { "kubernetes.io/role/elb" }
}
