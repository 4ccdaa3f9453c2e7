//! Security groups and their rules, for every part that needs one.

use eksctl_engine::{Address, Handle, Input, Tags};
use ipnet::IpNet;

use super::Network;
use crate::build::Context;
use crate::kinds::network::{Rule, SecurityGroup};

/// The other end of a rule.
#[derive(Clone)]
pub enum Peer {
    /// A range of either IP family.
    Cidr(String),
    /// A range that AWS chooses.
    Allocated(Input),
    Group(Input),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ports {
    All,
    Tcp(u16, u16),
    Udp(u16, u16),
    /// Every message of the peer's IP family.
    Icmp,
}

/// Adds a group that admits nothing and lets everything out. Its name derives from `purpose`, and then stays.
pub fn security_group(
    cx: &mut Context,
    network: &Network,
    address: impl Into<Address>,
    purpose: &str,
    description: &str,
    extra_tags: Tags,
) -> Handle<SecurityGroup> {
    let address = address.into();
    let pinned = cx.snapshot.pinned::<SecurityGroup>(&address).map(|group| group.name);
    let name = pinned.unwrap_or_else(|| {
        let name = cx.derived_name(purpose, SecurityGroup::MAX_NAME - 4);
        // AWS keeps this start for ids.
        if name.to_lowercase().starts_with("sg-") { format!("eks-{name}") } else { name }
    });
    let mut tags = cx.named_tags(purpose);
    tags.extend(extra_tags);
    let (description, vpc_id) = (allowed_text(description), network.vpc_id.clone());
    cx.graph.add(address, SecurityGroup { name, description, vpc_id, tags })
}

/// Lets traffic from `peer` into `group`.
pub fn ingress(
    cx: &mut Context,
    address: impl Into<Address>,
    group: Input,
    peer: Peer,
    ports: Ports,
    description: &str,
) -> Address {
    let spec = rule(cx, group, peer, ports, description);
    cx.graph.add(address, spec).address().clone()
}

/// Lets traffic out of `group` to `peer`, where the rule for all addresses is not enough, as with EFA.
pub fn egress(
    cx: &mut Context,
    address: impl Into<Address>,
    group: Input,
    peer: Peer,
    ports: Ports,
    description: &str,
) -> Address {
    let spec = Rule { egress: true, ..rule(cx, group, peer, ports, description) };
    cx.graph.add(address, spec).address().clone()
}

fn rule(cx: &Context, group_id: Input, peer: Peer, ports: Ports, description: &str) -> Rule<Input> {
    let (protocol, ports) = match (ports, &peer) {
        (Ports::All, _) => ("-1", None),
        (Ports::Tcp(from, to), _) => ("tcp", Some((from, to))),
        (Ports::Udp(from, to), _) => ("udp", Some((from, to))),
        (Ports::Icmp, Peer::Cidr(cidr)) if cidr.contains(':') => ("icmpv6", None),
        (Ports::Icmp, _) => ("icmp", None),
    };
    let (cidr, peer_group_id) = match peer {
        // AWS clears host bits.
        Peer::Cidr(cidr) => (Some(cidr.parse::<IpNet>().map_or(cidr, |net| net.trunc().to_string()).into()), None),
        Peer::Allocated(cidr) => (Some(cidr), None),
        Peer::Group(group) => (None, Some(group)),
    };
    let (protocol, description) = (protocol.to_owned(), allowed_text(description));
    let tags = cx.config.metadata.tags.clone();
    Rule { group_id, egress: false, protocol, ports, cidr, peer_group_id, description, tags }
}

/// What AWS accepts as the description of a group or a rule.
fn allowed_text(text: &str) -> String {
    let allowed = |c: &char| c.is_ascii_alphanumeric() || " ._-:/()#,@[]+=&;{}!$*".contains(*c);
    text.chars().filter(allowed).take(255).collect()
}
