//! The ways out of a VPC of our own: gateways, route tables and routes.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_config::NatGateway as NatLayout;
use eksctl_engine::{Address, Handle, Input};
use serde_json::json;

use super::{Network, SubnetRef, is_ipv6, subnet_address};
use crate::build::{Built, Context};
use crate::kinds::network::{
    Association, EgressOnlyGateway, ElasticIp, InternetGateway, NatGateway, Route, RouteTable,
};

const INTERNET_GATEWAY: &str = "vpc.internetGateway";

/// A route table with its routes.
struct Table {
    id: Input,
    routes: Vec<Address>,
}

/// A NAT gateway.
struct Nat {
    id: Input,
    /// The association of its own subnet, without which nothing gets past it.
    association: Address,
}

pub fn build(cx: &mut Context, network: &mut Network) -> Built {
    let vpc_id = network.vpc_id.clone();
    let public = network.subnets.iter().any(|subnet| !subnet.private).then(|| {
        let spec = InternetGateway { vpc_id: vpc_id.clone(), tags: cx.named_tags("internet-gateway") };
        let gateway = cx.graph.add(INTERNET_GATEWAY, spec).id();
        let ipv6 = (!network.ipv6_cidrs.is_empty()).then(|| gateway.clone());
        table(cx, "vpc.publicRouteTable".into(), "public", &vpc_id, [Some(gateway), ipv6])
    });
    let nat = nat_gateways(cx, &network.subnets)?;
    let needs_egress = is_ipv6(cx) && cx.config.private_cluster.enabled != Some(true);
    let egress_only = (needs_egress && network.subnets.iter().any(|subnet| subnet.private)).then(|| {
        let spec = EgressOnlyGateway { vpc_id: vpc_id.clone(), tags: cx.named_tags("egress-only-gateway") };
        cx.graph.add("vpc.egressOnlyGateway", spec).id()
    });
    for subnet in &mut network.subnets {
        let address = subnet_address(&subnet.key, subnet.private);
        // A table for each private subnet lets the layout of NAT gateways change by routes alone.
        let private;
        let table = match public.as_ref().filter(|_| !subnet.private) {
            Some(public) => public,
            None => {
                let nat = nat.get(&subnet.zone).or(nat.values().next());
                let targets = [nat.map(|nat| nat.id.clone()), egress_only.clone()];
                private = table(cx, address.child("routeTable"), &format!("private-{}", subnet.key), &vpc_id, targets);
                if let (Some(nat), Some(route), Some(public)) = (nat, private.routes.first(), &public) {
                    cx.graph.after(route, public.routes.iter().chain([&nat.association]));
                }
                &private
            }
        };
        let association = address.child("association");
        cx.graph.add(&association, Association { subnet_id: subnet.id.clone(), route_table_id: table.id.clone() });
        subnet.node_needs = table.routes.iter().cloned().chain([association]).collect();
        subnet.route_table = Some(table.id.clone());
    }
    Ok(())
}

/// `targets` are where all IPv4 and all IPv6 traffic goes.
fn table(cx: &mut Context, address: Address, name: &str, vpc_id: &Input, targets: [Option<Input>; 2]) -> Table {
    let id = cx.graph.add(&address, RouteTable { vpc_id: vpc_id.clone(), tags: cx.named_tags(name) }).id();
    let mut routes = Vec::new();
    for ((family, destination), target) in [("ipv4", "0.0.0.0/0"), ("ipv6", "::/0")].into_iter().zip(targets) {
        let Some(target) = target else { continue };
        let at = address.child("routes").child(family);
        cx.graph.add(&at, Route { route_table_id: id.clone(), destination: destination.to_owned(), target });
        routes.push(at);
    }
    Table { id, routes }
}

/// A gateway is known by its zone, so one of them, and its public address, outlives a change of layout.
fn nat_address(zone: &str) -> Address {
    Address::from("vpc.nat").child(zone)
}

/// The gateway in each zone that has one.
fn nat_gateways(cx: &mut Context, subnets: &[SubnetRef]) -> Built<BTreeMap<String, Nat>> {
    let zones = |private| subnets.iter().filter(move |subnet| subnet.private == private).map(|subnet| &subnet.zone);
    let served: BTreeSet<_> = zones(true).collect();
    let layout = cx.config.vpc.nat.gateway.unwrap_or(NatLayout::Single);
    let hosts = match layout {
        _ if served.is_empty() || cx.config.private_cluster.enabled == Some(true) => return Ok(BTreeMap::new()),
        NatLayout::Disable => return Ok(BTreeMap::new()),
        NatLayout::HighlyAvailable => served,
        NatLayout::Single => {
            let has_address =
                |zone: &&String| cx.snapshot.pinned::<ElasticIp>(&nat_address(zone).child("address")).is_some();
            zones(false).find(has_address).or(zones(false).next()).or(served.first().copied()).into_iter().collect()
        }
    };
    let gateways = cx.each(hosts, |cx, zone| Ok((zone.clone(), nat_gateway(cx, zone, subnets)?)))?;
    let public_ip = |(zone, _): &(String, _)| Handle::at(nat_address(zone).child("address")).get(ElasticIp::PUBLIC_IP);
    cx.graph.output("natIPs", Input::json(json!(gateways.iter().map(public_ip).collect::<Vec<_>>())));
    Ok(gateways.into_iter().collect())
}

fn nat_gateway(cx: &mut Context, zone: &str, subnets: &[SubnetRef]) -> Built<Nat> {
    let address = nat_address(zone);
    let pinned = cx.snapshot.pinned::<NatGateway>(&address).map(|gateway| gateway.subnet_id);
    let hosts = subnets.iter().filter(|subnet| !subnet.private && subnet.zone == zone);
    let Some(host) = hosts.min_by_key(|subnet| !subnet.is_among(pinned.as_slice())) else {
        let message = format!("{zone} has no public subnet for its NAT gateway");
        return Err(cx.reject("vpc.subnets", message, "add one, or change `vpc.nat.gateway`; `Disable` needs none"));
    };
    let tags = cx.named_tags(&format!("nat-{zone}"));
    let allocation_id = cx.graph.add(address.child("address"), ElasticIp { tags: tags.clone() }).id();
    let gateway = cx.graph.add(address, NatGateway { subnet_id: host.id.clone(), allocation_id, tags });
    // AWS accepts a gateway in a VPC that has no internet gateway yet, and lets it fail minutes later.
    cx.graph.after(&gateway, [Address::from(INTERNET_GATEWAY)]);
    Ok(Nat { id: gateway.id(), association: subnet_address(&host.key, false).child("association") })
}
