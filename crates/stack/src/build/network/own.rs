//! A VPC of the stack's own, with its subnets.

use eksctl_config::HostnameType;
use eksctl_engine::{Address, Input};
use ipnet::{Ipv4Net, Ipv6Net};

use super::layout::{self, Slot};
use super::{Network, SubnetRef, VPC, is_ipv6, role_tag, routing, side};
use crate::build::context::text_of;
use crate::build::{Built, Context, cluster};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::{Ipv6Range, Subnet, Vpc};

const IPV6_RANGE: &str = "vpc.ipv6Range";

pub fn build(cx: &mut Context) -> Built<Network> {
    let (config, address) = (&cx.config.vpc, Address::from(VPC));
    let range = config.cidr.unwrap_or(eksctl_config::Vpc::DEFAULT_CIDR).trunc();
    let slots = layout::slots(cx, range)?;
    let cidr = range.to_string();
    let stays = cx.snapshot.live::<Vpc>(&address).is_some_and(|live| live.cidr == cidr);
    let spec = Vpc { cidr: cidr.clone(), dns_support: true, dns_hostnames: true, tags: cx.named_tags("vpc") };
    let mut network = Network {
        vpc_id: cx.graph.add(&address, spec).id(),
        known_vpc_id: cx.snapshot.id(&address).filter(|_| stays).map(str::to_owned),
        cidrs: vec![cidr],
        own: true,
        ..Network::default()
    };
    let mut ipv6_cidrs = Vec::new();
    if is_ipv6(cx) || config.auto_allocate_ipv6 == Some(true) {
        ipv6_cidrs = ipv6(cx, &mut network, &slots, range)?;
    }
    for (index, slot) in slots.iter().enumerate() {
        let subnet = subnet(cx, &network, slot, ipv6_cidrs.get(index).cloned());
        network.subnets.push(subnet);
    }
    // The cluster may be in subnets that the file no longer has.
    let existing = cx.snapshot.all::<Subnet>().into_iter();
    let zones = existing.filter_map(|(address, subnet)| Some((cx.snapshot.id(&address)?.to_owned(), subnet.zone)));
    network.subnet_zones.extend(zones);
    routing::build(cx, &mut network)?;
    Ok(network)
}

/// Adds the VPC's IPv6 range, and gives each slot's part of it.
fn ipv6(cx: &mut Context, network: &mut Network, slots: &[Slot], ipv4: Ipv4Net) -> Built<Vec<Input>> {
    let (pool, given) = (cx.config.vpc.ipv6_pool.clone(), cx.config.vpc.ipv6_cidr.map(|cidr| cidr.trunc()));
    if let Some(given) = given.filter(|cidr| !(44..=60).step_by(4).any(|length| length == cidr.prefix_len())) {
        let message = format!("a VPC's IPv6 range cannot be a /{}", given.prefix_len());
        return Err(cx.reject("vpc.ipv6Cidr", message, "use a /44, /48, /52, /56 or /60"));
    }
    let spec = Ipv6Range { vpc_id: network.vpc_id.clone(), pool, cidr: given.map(|cidr| cidr.to_string()) };
    let moves = |live: Ipv6Range| live.pool != spec.pool || spec.cidr.is_some() && live.cidr != spec.cidr;
    let cluster_stays = |live: Cluster| live.ip_family == "ipv6" && Some(live.vpc_id) == network.known_vpc_id;
    if is_ipv6(cx)
        && cx.snapshot.live(&IPV6_RANGE.into()).is_some_and(moves)
        && cx.snapshot.live(&cluster::ADDRESS.into()).is_some_and(cluster_stays)
    {
        let message = "the cluster uses the VPC's IPv6 range, so that range cannot change";
        return Err(cx.reject(
            "vpc.ipv6Cidr",
            message,
            "undo the edit, or change `vpc.cidr` too for a new VPC and cluster",
        ));
    }
    let range = cx.graph.add(IPV6_RANGE, spec);
    network.ipv6_cidrs = vec![range.get(Ipv6Range::CIDR)];
    let numbers = layout::ipv6_numbers(cx, slots, ipv4, 1 << (64 - given.map_or(56, |cidr| cidr.prefix_len())))?;
    let part = |number: u32| match given {
        Some(cidr) => {
            let start = cidr.network().to_bits() + (u128::from(number) << 64);
            Ipv6Net::new_assert(start.into(), 64).to_string().into()
        }
        None => Input::concat([range.get(Ipv6Range::PREFIX), format!("{number:02x}::/64").into()]),
    };
    Ok(numbers.into_iter().map(part).collect())
}

fn subnet(cx: &mut Context, network: &Network, slot: &Slot, ipv6_cidr: Option<Input>) -> SubnetRef {
    let (address, Slot { key, private, zone, cidr, .. }) = (slot.address(), slot);
    let mut tags = cx.named_tags(&format!("{}-{key}", side(*private)));
    tags.insert(role_tag(*private).to_owned(), "1".to_owned());
    tags.extend(crate::build::karpenter::discovery_tag(cx).into_iter().filter(|_| *private));
    let ipv6_range = ipv6_cidr.is_some().then(|| Address::from(IPV6_RANGE));
    let spec = Subnet {
        vpc_id: network.vpc_id.clone(),
        zone: zone.clone(),
        cidr: cidr.to_string(),
        ipv6_cidr,
        public_addresses: !private,
        ipv6_addresses: is_ipv6(cx),
        hostname_type: text_of(cx.config.vpc.hostname_type.unwrap_or(HostnameType::IpName)),
        tags,
    };
    let handle = cx.graph.add(&address, spec);
    cx.graph.after(&handle, ipv6_range);
    SubnetRef {
        key: key.clone(),
        id: handle.id(),
        known_id: cx.snapshot.id(&address).map(str::to_owned),
        zone: zone.clone(),
        private: *private,
        ..SubnetRef::default()
    }
}
