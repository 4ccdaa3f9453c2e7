//! The zones of a new VPC.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_config::{Config, NodeGroupCommon};

use crate::build::{Built, Context, cluster};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::Subnet;
use crate::queries::network::{Zone, Zones, ZonesOffering};

const WITHOUT_EKS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

/// Whether EKS can put a control plane in the zone with this id.
pub fn has_eks(zone_id: &str) -> bool {
    !WITHOUT_EKS.contains(&zone_id)
}

/// The zones of the default layout, in its order.
pub fn choose(cx: &mut Context) -> Built<Vec<String>> {
    let given = &cx.config.availability_zones;
    if !given.is_empty() {
        check(
            cx,
            given.iter().enumerate().map(|(index, zone)| (format!("availabilityZones[{index}]"), zone.as_str())),
        )?;
        return Ok(given.clone());
    }
    let named = named_by_groups(cx.config, &cx.account.region);
    let checked = check(cx, named.iter().cloned());
    let mut zones = pinned(cx);
    zones.extend(named.into_iter().map(|(_, zone)| zone.to_owned()));
    // Until there is a cluster, the subnets that exist may be only the first of an interrupted run.
    if cx.snapshot.pinned::<Cluster>(&cluster::ADDRESS.into()).is_none() || zones.len() < 2 {
        let types = instance_types(cx.config);
        let offerings = if types.is_empty() { Ok(BTreeMap::new()) } else { cx.ask(ZonesOffering(types)) };
        let usual = if cx.account.region == "us-east-1" { 2 } else { 3 };
        fill(&mut zones, cx.ask(Zones)?, &offerings?, usual);
    }
    checked?;
    if zones.len() < 2 {
        let message = format!("EKS needs two zones, and {} has {} to offer", cx.account.region, zones.len());
        return Err(cx.reject("metadata.region", message, "choose another region, or try again later"));
    }
    Ok(zones.into_iter().collect())
}

/// Checks the zones that the file names, each at its path, unless a subnet is there already.
pub fn check<'a>(cx: &mut Context, zones: impl Iterator<Item = (String, &'a str)>) -> Built {
    let pinned = pinned(cx);
    let new = zones.filter(|(_, zone)| !pinned.contains(*zone));
    let checked = cx.each(new, |cx, (path, name)| {
        let offered = cx.ask(Zones)?;
        let message = match offered.iter().find(|zone| zone.name == name) {
            Some(zone) if has_eks(&zone.id) => return Ok(()),
            Some(zone) => format!("EKS does not run in {name}, which is {} in this account", zone.id),
            None => format!("{name} is not one of this account's zones in {}", cx.account.region),
        };
        let usable: Vec<_> = offered.iter().filter(|zone| has_eks(&zone.id)).map(|zone| zone.name.as_str()).collect();
        Err(cx.reject(&path, message, format!("choose among {}", usable.join(", "))))
    });
    checked.map(drop)
}

fn pinned(cx: &Context) -> BTreeSet<String> {
    let own = cx.snapshot.all::<Subnet>().into_iter().filter(|(address, _)| address.section() == super::VPC);
    own.map(|(_, subnet)| subnet.zone).collect()
}

/// Adds zones that offer every instance type, up to `usual`; and if that makes fewer than two, those that lack least.
fn fill(
    zones: &mut BTreeSet<String>,
    offered: Vec<Zone>,
    offerings: &BTreeMap<String, BTreeSet<String>>,
    usual: usize,
) {
    let lacking = |zone: &Zone| offerings.values().filter(|zones| !zones.contains(&zone.name)).count();
    let usable = offered.into_iter().filter(|zone| zone.available && has_eks(&zone.id));
    for (lacking, name) in usable.map(|zone| (lacking(&zone), zone.name)).collect::<BTreeSet<_>>() {
        if zones.len() < if lacking == 0 { usual } else { 2 } {
            zones.insert(name);
        }
    }
}

/// The zones that node groups and Fargate profiles ask for, each with its path.
fn named_by_groups<'a>(config: &'a Config, region: &str) -> Vec<(String, &'a str)> {
    let managed = config.managed_node_groups.iter().map(|group| ("managedNodeGroups", &group.common));
    let groups = managed.chain(config.node_groups.iter().map(|group| ("nodeGroups", &group.common)));
    let lists = groups.flat_map(|(section, NodeGroupCommon { name, availability_zones, subnets, .. })| {
        [
            (format!("{section}.{name}.availabilityZones"), availability_zones),
            (format!("{section}.{name}.subnets"), subnets),
        ]
    });
    let profiles = config.fargate_profiles.iter().map(|p| (format!("fargateProfiles.{}.subnets", p.name), &p.subnets));
    let items =
        lists.chain(profiles).flat_map(|(path, list)| list.iter().map(move |item| (path.clone(), item.as_str())));
    items.filter(|(_, item)| item.starts_with(region)).collect()
}

/// The types of the groups that leave their zones to us.
fn instance_types(config: &Config) -> BTreeSet<String> {
    let managed = config.managed_node_groups.iter().map(|group| (&group.common, &group.instance_types[..]));
    let own = config
        .node_groups
        .iter()
        .map(|group| (&group.common, group.instances_distribution.as_ref().map_or(&[][..], |mix| &mix.instance_types)));
    let anywhere =
        managed.chain(own).filter(|(group, _)| group.availability_zones.is_empty() && group.subnets.is_empty());
    anywhere.flat_map(|(group, more)| group.instance_type.iter().chain(more)).cloned().collect()
}
