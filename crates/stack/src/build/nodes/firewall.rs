//! The security groups of a group's nodes.

use eksctl_engine::{Address, Input, Tags};

use super::group::{Group, cluster_tag};
use super::ssh;
use crate::build::network::{Peer, Ports, egress, ingress, security_group};
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::queries::network::GroupVpcs;

#[derive(Default)]
pub struct Firewall {
    pub groups: Vec<Input>,
    pub rules: Vec<Address>,
}

pub fn build(cx: &mut Context, group: &Group) -> Built<Firewall> {
    let wanted = &group.config.security_groups;
    check_attached(cx, group)?;
    let mut firewall = Firewall { groups: wanted.attach_ids.iter().map(Into::into).collect(), rules: Vec::new() };
    if !group.managed {
        firewall
            .groups
            .extend(group.site.network.shared_node_group.clone().filter(|_| wanted.with_shared != Some(false)));
        if wanted.with_local != Some(false) {
            firewall.add_local(cx, group);
        }
        if firewall.groups.is_empty() {
            let message = "with neither the shared nor a local group, the nodes cannot reach the cluster";
            return Err(group.reject(cx, "securityGroups", message, "name groups of your own in attachIDs"));
        }
    }
    if ssh::is_allowed(group) {
        firewall.add_ssh(cx, group);
    }
    if group.config.efa_enabled == Some(true) {
        firewall.add_efa(cx, group);
    }
    // EKS adds the cluster's group only to a template that has none.
    if group.managed && !firewall.groups.is_empty() {
        firewall.groups.push(group.site.cluster.handle.get(Cluster::SECURITY_GROUP));
    }
    Ok(firewall)
}

fn check_attached(cx: &mut Context, group: &Group) -> Built {
    let in_use = |id: &&String| group.template.as_ref().is_some_and(|t| t.security_group_ids.contains(id));
    let new: Vec<_> = group.config.security_groups.attach_ids.iter().filter(|id| !in_use(id)).cloned().collect();
    if new.is_empty() {
        return Ok(());
    }
    let vpcs = cx.ask(GroupVpcs(new.iter().cloned().collect()))?;
    let vpc = group.site.network.known_vpc_id.as_ref();
    match new.iter().find(|id| vpc.is_none() || vpcs.get(*id) != vpc) {
        None => Ok(()),
        Some(id) => {
            let message = format!("the cluster's VPC has no security group {id}");
            Err(group.reject(
                cx,
                "securityGroups.attachIDs",
                message,
                "a group works only in the VPC that it was made in",
            ))
        }
    }
}

impl Firewall {
    /// The new group's id, and the address that its rules go below.
    fn add(&mut self, cx: &mut Context, group: &Group, (field, part): (&str, &str), tags: Tags) -> (Input, Address) {
        let (address, purpose) = (group.address.child(field), format!("{}-{part}", group.purpose()));
        let description = format!("Nodes of the EKS cluster {}: {part}", cx.name());
        let id = security_group(cx, group.site.network, &address, &purpose, &description, tags).id();
        self.groups.push(id.clone());
        (id, address.child("rules"))
    }

    fn add_local(&mut self, cx: &mut Context, group: &Group) {
        let (id, at) = self.add(cx, group, ("securityGroup", "local"), Tags::from([cluster_tag(cx)]));
        let cluster = group.site.cluster.handle.get(Cluster::SECURITY_GROUP);
        let rules = [
            ("kubelet", &id, &cluster, Ports::Tcp(1025, 65535), "Control plane to kubelets and workloads"),
            ("https", &id, &cluster, Ports::Tcp(443, 443), "Control plane to webhooks and extension API servers"),
            ("api", &cluster, &id, Ports::Tcp(443, 443), "Self-managed nodes to the API"),
        ];
        for (name, to, from, ports, description) in rules {
            self.rules.push(ingress(cx, at.child(name), to.clone(), Peer::Group(from.clone()), ports, description));
        }
    }

    fn add_ssh(&mut self, cx: &mut Context, group: &Group) {
        let (id, at) = self.add(cx, group, ("sshSecurityGroup", "ssh"), Tags::new());
        let ssh = &group.config.ssh;
        let given = ssh.source_cidrs.iter().map(|cidr| cidr.trunc().to_string());
        let ranges = group.site.network.cidrs.iter().cloned().chain(given).map(|cidr| (cidr.clone(), Peer::Cidr(cidr)));
        let groups = ssh.source_security_group_ids.iter().map(|id| (id.clone(), Peer::Group(id.into())));
        for (name, peer) in ranges.chain(groups).collect::<std::collections::BTreeMap<_, _>>() {
            ingress(cx, at.child(name), id.clone(), peer, Ports::Tcp(22, 22), "SSH");
        }
        let is_closed = ssh.source_cidrs.is_empty() && ssh.source_security_group_ids.is_empty();
        if is_closed && group.config.private_networking != Some(true) {
            let remark =
                "SSH is open to the VPC only, where eksctl would open it to the internet; ssh.sourceCIDRs admits more";
            cx.graph.notice(&group.address, remark);
        }
    }

    /// EFA's traffic is not IP, so only a rule that names the group itself lets it out.
    fn add_efa(&mut self, cx: &mut Context, group: &Group) {
        let (id, at) = self.add(cx, group, ("efaSecurityGroup", "efa"), Tags::new());
        let peer = Peer::Group(id.clone());
        self.rules.push(ingress(cx, at.child("in"), id.clone(), peer.clone(), Ports::All, "EFA"));
        self.rules.push(egress(cx, at.child("out"), id, peer, Ports::All, "EFA"));
    }
}
