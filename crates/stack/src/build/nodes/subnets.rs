//! Which subnets a group's nodes are in.

use std::collections::BTreeSet;

use eksctl_engine::Address;

use super::group::{Group, Site};
use super::machines::Machines;
use crate::build::network::{Network, SubnetRef};
use crate::build::{Built, Context};
use crate::queries::network::ZonesOffering;

/// Subnets that a group got by default stay its own, so that a new zone replaces nothing.
pub fn choose(cx: &mut Context, group: &Group, machines: &Machines, pinned: &[String]) -> Built<Vec<SubnetRef>> {
    let (config, network) = (group.config, group.site.network);
    let private = config.private_networking == Some(true);
    let side: Vec<_> = network.subnets.iter().filter(|subnet| subnet.private == private).cloned().collect();
    let (field, mut chosen) = if !config.subnets.is_empty() {
        let path = group.address.child("subnets");
        (Some("subnets"), cx.each(&config.subnets, |cx, name| named(cx, network, &path, name, private))?)
    } else if !config.availability_zones.is_empty() {
        let in_zone = |cx: &mut Context, zone: &String| {
            let there = side.iter().filter(|subnet| subnet.zone == *zone).min_by_key(|subnet| !subnet.is_among(pinned));
            let message = format!("the VPC has no {} subnet in {zone}", side_name(private));
            there.cloned().ok_or_else(|| group.reject(cx, "availabilityZones", message, "choose another zone"))
        };
        (Some("availabilityZones"), cx.each(&config.availability_zones, in_zone)?)
    } else {
        (None, still_there(&side, pinned).unwrap_or(side))
    };
    let is_unchanged = chosen.len() == pinned.len() && chosen.iter().all(|subnet| subnet.is_among(pinned));
    if !(is_unchanged && machines.settled) {
        chosen = with_offerings(cx, group, machines, field, chosen)?;
        if let Some(why) = chosen.iter().find_map(|subnet| subnet.unfit_for_nodes.clone()) {
            return Err(group.reject(cx, field.unwrap_or("subnets"), why, "mend the subnet, or name others"));
        }
    }
    // EFA does not cross subnets.
    if config.efa_enabled == Some(true) {
        chosen.truncate(1);
    }
    Ok(chosen)
}

/// The pinned subnets, if all of them are among `subnets`.
pub fn still_there(subnets: &[SubnetRef], pinned: &[String]) -> Option<Vec<SubnetRef>> {
    let kept: Vec<_> = subnets.iter().filter(|subnet| subnet.is_among(pinned)).cloned().collect();
    (!kept.is_empty() && kept.len() == pinned.len()).then_some(kept)
}

/// Leaves out default subnets whose zone offers none of the types, and refuses such a subnet if the file names it.
fn with_offerings(
    cx: &mut Context,
    group: &Group,
    machines: &Machines,
    named_at: Option<&str>,
    subnets: Vec<SubnetRef>,
) -> Built<Vec<SubnetRef>> {
    if subnets.is_empty() {
        let private = group.config.private_networking == Some(true);
        let message = format!("the VPC has no {} subnet for this group", side_name(private));
        return Err(group.reject(cx, "privateNetworking", message, format!("set `privateNetworking: {}`", !private)));
    }
    let offerings = cx.ask(ZonesOffering(machines.names.iter().cloned().collect()))?;
    let offering: BTreeSet<_> = offerings.into_values().flatten().collect();
    let (usable, lacking): (Vec<_>, Vec<_>) = subnets.into_iter().partition(|subnet| offering.contains(&subnet.zone));
    if lacking.is_empty() || named_at.is_none() && !usable.is_empty() {
        return Ok(usable);
    }
    let list = |zones: BTreeSet<String>| zones.into_iter().collect::<Vec<_>>().join(", ");
    let zones = list(lacking.into_iter().map(|subnet| subnet.zone).collect());
    let message = format!("{} is not offered in {zones}", machines.names.join(" or "));
    let hint = match offering.is_empty() {
        true => "use another instance type".to_owned(),
        false => format!("use another instance type, or put the group in {} with availabilityZones", list(offering)),
    };
    Err(group.reject(cx, named_at.unwrap_or(machines.field), message, hint))
}

/// The subnet with this key or id. An id may be any of the VPC's, listed in the file or not.
pub fn named(cx: &mut Context, network: &Network, path: &Address, name: &str, private: bool) -> Built<SubnetRef> {
    let has_id = |subnet: &&SubnetRef| subnet.known_id.as_deref() == Some(name);
    let has_key = |subnet: &&SubnetRef| subnet.key == name && subnet.private == private;
    let unlisted = || {
        let (zone, known_id) = (network.subnet_zones.get(name)?.clone(), Some(name.to_owned()));
        Some(SubnetRef { key: name.to_owned(), id: name.into(), known_id, zone, private, ..SubnetRef::default() })
    };
    let listed = network.subnets.iter().find(|subnet| has_id(subnet) || has_key(subnet));
    let message = match listed.cloned().or_else(unlisted) {
        Some(subnet) if subnet.private || !private => return Ok(subnet),
        Some(_) => format!("{name} is a public subnet"),
        None => format!("the cluster's VPC has no {} subnet {name}", side_name(private)),
    };
    Err(cx.reject(path.as_str(), message, format!("name one of the VPC's {} subnets", side_name(private))))
}

/// What nodes in these subnets wait for: their routes out, the rules and endpoints, and the CNI.
pub fn needs(site: Site, subnets: &[SubnetRef]) -> Vec<Address> {
    let routes = subnets.iter().flat_map(|subnet| &subnet.node_needs);
    let all = routes.chain(&site.network.node_needs).chain(&site.needs.ready);
    all.chain([site.cluster.handle.address()]).cloned().collect()
}

fn side_name(private: bool) -> &'static str {
    if private { "private" } else { "public" }
}
