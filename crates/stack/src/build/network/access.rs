//! Who may reach the control plane and the nodes.

use std::collections::{BTreeSet, HashMap};

use eksctl_config::{NodeRule, Protocol};
use eksctl_engine::{Address, Input, Tags};

use super::{Network, Peer, Ports, ingress, is_ipv6, private_access, security_group};
use crate::build::cluster::{self, ControlPlane};
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::{ForeignTag, Rule};
use crate::queries::network::GroupVpcs;

const CONTROL_PLANE: &str = "vpc.securityGroup";
const SHARED: &str = "vpc.sharedNodeSecurityGroup";
const MAX_CONTROL_PLANE_GROUPS: usize = 4;
pub const HTTPS: Ports = Ports::Tcp(443, 443);

/// The groups of the control plane: those that the file names, and one of ours unless that would admit nobody.
pub fn control_plane_groups(cx: &mut Context, network: &Network) -> Built<Vec<Input>> {
    let vpc = &cx.config.vpc;
    let mut groups: Vec<_> =
        vpc.security_group.iter().chain(&vpc.control_plane_security_group_ids).map(Input::from).collect();
    let ipv4 = vpc.extra_cidrs.iter().map(|cidr| cidr.trunc().to_string());
    let mut cidrs: BTreeSet<_> = ipv4.chain(vpc.extra_ipv6_cidrs.iter().map(|cidr| cidr.trunc().to_string())).collect();
    if !groups.is_empty() && cidrs.is_empty() {
        return Ok(groups);
    }
    if groups.len() >= MAX_CONTROL_PLANE_GROUPS {
        let message = format!("the extra ranges need a group too, and EKS takes {MAX_CONTROL_PLANE_GROUPS} in all");
        let hint = "admit the ranges in one of your own groups";
        return Err(cx.reject("vpc.controlPlaneSecurityGroupIDs", message, hint));
    }
    let admits_vpc = groups.is_empty() && network.own && private_access(cx);
    let group = security_group(cx, network, CONTROL_PLANE, "control-plane", "The private Kubernetes API", Tags::new());
    let rules = group.address().child("rules");
    cidrs.extend(network.cidrs.iter().filter(|_| admits_vpc).cloned());
    for cidr in cidrs {
        ingress(cx, rules.child(&cidr), group.id(), Peer::Cidr(cidr), HTTPS, "Kubernetes API");
    }
    if let Some(cidr) = network.ipv6_cidrs.first().filter(|_| admits_vpc && is_ipv6(cx)) {
        ingress(cx, rules.child("ipv6"), group.id(), Peer::Allocated(cidr.clone()), HTTPS, "Kubernetes API");
    }
    groups.push(group.id());
    Ok(groups)
}

/// Sets the group that self-managed nodes share, and makes nodes wait for its rules.
pub fn share_node_group(cx: &mut Context, network: &mut Network) {
    network.shared_node_group = match &cx.config.vpc.shared_node_security_group {
        Some(id) => Some(id.into()),
        None if cx.config.node_groups.is_empty() => return,
        None => {
            let id = security_group(cx, network, SHARED, "shared-nodes", "All self-managed nodes", Tags::new()).id();
            let peer = Peer::Group(id.clone());
            network.node_needs.push(ingress(cx, shared_rule("fromNodes"), id.clone(), peer, Ports::All, "Other nodes"));
            Some(id)
        }
    };
    if manages_shared_rules(cx) {
        network.node_needs.extend(["fromCluster", "toCluster"].map(shared_rule));
    }
}

fn shared_rule(name: &str) -> Address {
    Address::from(SHARED).child("rules").child(name)
}

fn manages_shared_rules(cx: &Context) -> bool {
    cx.config.vpc.manage_shared_node_security_group_rules != Some(false)
}

/// Checks the groups that the file names and that the stack does not use yet.
pub fn check_given_groups(cx: &mut Context, network: &Network) -> Built {
    let vpc = &cx.config.vpc;
    let single = [(CONTROL_PLANE, &vpc.security_group), (SHARED, &vpc.shared_node_security_group)];
    let mut given: Vec<_> =
        single.into_iter().filter_map(|(path, id)| Some((path.to_owned(), id.as_ref()?, true))).collect();
    let listed = vpc.control_plane_security_group_ids.iter().enumerate();
    given.extend(listed.map(|(index, id)| (format!("vpc.controlPlaneSecurityGroupIDs[{index}]"), id, true)));
    // The source of a rule may be in a peered VPC.
    let sources = vpc.extra_node_rules.iter().filter_map(|rule| Some((&rule.name, rule.security_group_id.as_ref()?)));
    given.extend(sources.map(|(name, id)| (format!("vpc.extraNodeRules.{name}.securityGroupID"), id, false)));

    let live = cx.snapshot.live::<Cluster>(&cluster::ADDRESS.into());
    if let Some(live) = live.filter(|live| Some(&live.vpc_id) == network.known_vpc_id.as_ref()) {
        let peers = cx.snapshot.all::<Rule>().into_values().filter_map(|rule| rule.peer_group_id);
        let in_use: BTreeSet<_> = peers.chain(live.security_group_ids).collect();
        given.retain(|(_, id, _)| !in_use.contains(*id));
    }
    if given.is_empty() {
        return Ok(());
    }
    let homes = cx.ask(GroupVpcs(given.iter().map(|(_, id, _)| (*id).clone()).collect()))?;
    let checked = cx.each(given, |cx, (path, id, inside)| {
        let (message, hint) = match (homes.get(id), &network.known_vpc_id) {
            (None, _) => (format!("account {} has no {id} in {}", cx.account.id, cx.account.region), "check the id"),
            (Some(home), None) => {
                (format!("{id} is in {home}, and the cluster gets a new VPC"), "set `vpc.id`, or add the group later")
            }
            (Some(home), Some(vpc)) if inside && home != vpc => {
                (format!("{id} is in {home}, not in {vpc}"), "name a group of the cluster's VPC")
            }
            _ => return Ok(()),
        };
        Err(cx.reject(&path, message, hint))
    });
    checked.map(drop)
}

/// The rules and tags that involve the security group that EKS makes.
pub fn connect(cx: &mut Context, network: &Network, cluster: &ControlPlane) -> Built {
    let group = cluster.handle.get(Cluster::SECURITY_GROUP);
    let is_ours = cx.existing.is_none();
    // EKS puts its own values back under these keys at each update.
    let of_eks = ["Name".to_owned(), format!("kubernetes.io/cluster/{}", cx.name())];
    for (key, value) in cx.config.metadata.tags.iter().filter(|(key, _)| is_ours && !of_eks.contains(key)) {
        let spec = ForeignTag { resource_id: group.clone(), key: key.clone(), value: value.clone() };
        cx.graph.add(format!("vpc.clusterSecurityGroup.tags.{key}"), spec);
    }
    if let Some(shared) = network.shared_node_group.as_ref().filter(|_| manages_shared_rules(cx)) {
        let (from_cluster, from_nodes) = (Peer::Group(group.clone()), Peer::Group(shared.clone()));
        ingress(
            cx,
            shared_rule("fromCluster"),
            shared.clone(),
            from_cluster,
            Ports::All,
            "Control plane and managed nodes",
        );
        ingress(cx, shared_rule("toCluster"), group.clone(), from_nodes, Ports::All, "Self-managed nodes");
    }
    let mut seen = HashMap::new();
    let rules = cx.each(&cx.config.vpc.extra_node_rules, |cx, rule| {
        let address = Address::from("vpc.extraNodeRules").child(&rule.name);
        let (cidr, ports) = (rule.cidr.map(|cidr| cidr.trunc().to_string()), ports(rule));
        if let Some(other) = seen.insert((cidr.clone(), &rule.security_group_id, ports), &rule.name) {
            return Err(cx.reject(address.as_str(), format!("the rule {other} admits the same traffic"), "remove one"));
        }
        let peer =
            cidr.map_or_else(|| Peer::Group(rule.security_group_id.clone().unwrap_or_default().into()), Peer::Cidr);
        let description = rule.description.as_ref().unwrap_or(&rule.name);
        ingress(cx, &address, group.clone(), peer.clone(), ports, description);
        if let Some(shared) = &network.shared_node_group {
            ingress(cx, address.child("selfManaged"), shared.clone(), peer, ports, description);
        }
        Ok(())
    });
    rules.map(drop)
}

fn ports(rule: &NodeRule) -> Ports {
    let from = rule.from_port.unwrap_or_default();
    match rule.protocol.unwrap_or(Protocol::Tcp) {
        Protocol::Tcp => Ports::Tcp(from, rule.to_port.unwrap_or(from)),
        Protocol::Udp => Ports::Udp(from, rule.to_port.unwrap_or(from)),
        Protocol::Icmp => Ports::Icmp,
        Protocol::All => Ports::All,
    }
}
