//! Where a database, cache or file system is in the VPC, and who may connect to it.

use std::collections::BTreeSet;

use eksctl_config::{HostnameType, StoreNetwork, StoreSubnet};
use eksctl_engine::{Address, Input, Kind, Tags};
use ipnet::IpNet;

use crate::build::cluster::ControlPlane;
use crate::build::context::text_of;
use crate::build::network::{Network, Peer, Ports, ingress, security_group};
use crate::build::{Built, Context};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::Subnet;

/// The network and the cluster that the stores serve.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub network: &'a Network,
    pub cluster: &'a ControlPlane,
}

/// A subnet, and its zone.
pub struct Place {
    pub zone: String,
    pub subnet_id: Input,
}

impl Site<'_> {
    /// The subnets of the store at `address`, which must lie in at least `zones` zones.
    pub fn places(self, cx: &mut Context, address: &Address, wish: &StoreNetwork, zones: usize) -> Built<Vec<Place>> {
        let path = address.child("network");
        let mut places = cx.each(&wish.subnets, |cx, subnet| self.own_subnet(cx, address, subnet))?;
        places.extend(cx.each(&wish.subnet_ids, |cx, id| match self.network.subnet_zones.get(id) {
            Some(zone) => Ok(Place { zone: zone.clone(), subnet_id: id.into() }),
            None => {
                let message = format!("the cluster's VPC has no subnet {id}");
                Err(cx.reject(path.child("subnetIDs").as_str(), message, "name subnets of that VPC"))
            }
        })?);
        if places.is_empty() {
            let private = self.network.subnets.iter().filter(|subnet| subnet.private);
            places.extend(private.map(|subnet| Place { zone: subnet.zone.clone(), subnet_id: subnet.id.clone() }));
        }
        let found = places.iter().map(|place| &place.zone).collect::<BTreeSet<_>>().len();
        if found < zones {
            let message = format!("it needs private subnets in {zones} or more zones, and has them in {found}");
            return Err(cx.reject(path.as_str(), message, "name others in `network.subnetIDs` or `network.subnets`"));
        }
        Ok(places)
    }

    fn own_subnet(self, cx: &mut Context, store: &Address, StoreSubnet { az, cidr }: &StoreSubnet) -> Built<Place> {
        let address = store.child("network.subnets").child(az);
        let parse = |text: &str| text.parse::<IpNet>().ok();
        let (path, ranges) = (address.child("cidr"), &self.network.cidrs);
        if !ranges.iter().filter_map(|range| parse(range)).any(|range| range.contains(cidr)) {
            let message = format!("{cidr} is outside the VPC, which has {}", ranges.join(" and "));
            return Err(cx.reject(path.as_str(), message, "choose a free range of the VPC"));
        }
        let clash = cx.graph.nodes().filter(|(_, node)| node.kind() == Subnet::NAME).find_map(|(other, node)| {
            let range = parse(node.sketch().get("cidr")?.as_str()?)?;
            (range.contains(cidr) || cidr.contains(&range))
                .then(|| format!("{cidr} overlaps {range}, which is {other}"))
        });
        if let Some(message) = clash {
            return Err(cx.reject(path.as_str(), message, "choose a free range of the VPC"));
        }
        let spec = Subnet {
            vpc_id: self.network.vpc_id.clone(),
            zone: az.clone(),
            cidr: cidr.to_string(),
            hostname_type: text_of(HostnameType::IpName),
            tags: cx.named_tags(&format!("{store}-{az}")),
            ..Subnet::default()
        };
        Ok(Place { zone: az.clone(), subnet_id: cx.graph.add(address, spec).id() })
    }

    /// A group that admits the cluster on `port`. The store waits for none of the rules, and so not for the cluster.
    pub fn security_group(self, cx: &mut Context, store: &Address, wish: &StoreNetwork, port: u16) -> Input {
        let (address, purpose) = (store.child("securityGroup"), store.as_str());
        let description = format!("Who may connect to {store} of the cluster {}", cx.name());
        let group = security_group(cx, self.network, &address, purpose, &description, Tags::new()).id();
        let mut peers = vec![("cluster".to_owned(), Peer::Group(self.cluster.handle.get(Cluster::SECURITY_GROUP)))];
        peers.extend(self.network.shared_node_group.clone().map(|group| ("nodes".to_owned(), Peer::Group(group))));
        let is_new = |id: &&String| self.network.shared_node_group.as_ref().and_then(Input::known) != Some(id);
        let groups = wish.allow_security_group_ids.iter().filter(is_new);
        peers.extend(groups.map(|id| (id.clone(), Peer::Group(id.into()))));
        peers.extend(wish.allow_cidrs.iter().map(|cidr| (cidr.to_string(), Peer::Cidr(cidr.to_string()))));
        for (name, peer) in peers {
            ingress(cx, address.child(&name), group.clone(), peer, Ports::Tcp(port, port), &format!("From {name}"));
        }
        group
    }
}
