//! Zones and subnets: the cluster's, and a node group's choice among them.

use std::collections::HashSet;

use ipnet::Ipv4Net;

use super::network::vpc_range;
use super::{Check, each, on};
use crate::path::Path;
use crate::problem::quote;
use crate::{NodeGroupCommon, Subnet, Subnets};

/// A VPC's range is cut into at most sixteen subnets.
const MAX_ZONES: usize = 8;

pub fn check(check: &mut Check) {
    zones(check);
    let config = check.config;
    let all: Vec<_> =
        [("vpc.subnets.public", &config.vpc.subnets.public), ("vpc.subnets.private", &config.vpc.subnets.private)]
            .into_iter()
            .flat_map(|(side, subnets)| {
                subnets.iter().map(move |(key, subnet)| (Path::new(side).key(key), key, subnet))
            })
            .collect();
    let (existing, range) = (check.has_existing_vpc(), vpc_range(check));
    for (at, key, subnet) in &all {
        one_subnet(check, at, key, subnet, existing, range);
    }
    check.unique("subnet", all.iter().filter_map(|(at, _, subnet)| Some((at.key("id"), subnet.id.as_ref()?))));
    overlaps(check, all.iter().filter_map(|(at, _, subnet)| Some((subnet.cidr?, at.key("cidr")))).collect());

    let (at, hint) = (Path::new("vpc.subnets"), "add a subnet in another zone");
    let every_subnet = all.iter().map(|(_, key, subnet)| (*key, *subnet));
    if !all.is_empty() && !may_span_zones(every_subnet, &config.metadata.region) {
        check.fail(&at, "EKS needs subnets in two zones", hint);
    } else if !all.is_empty()
        && on(config.vpc.control_plane_on_private_subnets)
        && !may_span_zones(config.vpc.subnets.private.iter(), &config.metadata.region)
    {
        check.fail(&at.key("private"), "`controlPlaneOnPrivateSubnets` needs private subnets in two zones", hint);
    }
}

fn is_empty(subnets: &Subnets) -> bool {
    subnets.public.is_empty() && subnets.private.is_empty()
}

fn zones(check: &mut Check) {
    let (at, zones, vpc) = (Path::new("availabilityZones"), &check.config.availability_zones, &check.config.vpc);
    if zones.is_empty() {
        return;
    }
    if !is_empty(&vpc.subnets) {
        check.fail(&at, "`vpc.subnets` already decides the zones", "remove `availabilityZones`");
    } else if !(2..=MAX_ZONES).contains(&zones.len()) {
        let message = format!("a cluster needs 2 to {MAX_ZONES} zones, not {}", zones.len());
        check.fail(
            &at,
            message,
            "change the list; to keep nodes in one zone, set the node group's `availabilityZones`",
        );
    }
    each(&at, zones).for_each(|(at, zone)| check.zone_in_region(&at, zone));
    check.unique("zone", each(&at, zones));
}

fn one_subnet(check: &mut Check, at: &Path, key: &str, subnet: &Subnet, existing: bool, range: Option<Ipv4Net>) {
    let region = &check.config.metadata.region;
    if let Some(zone) = &subnet.az {
        check.zone_in_region(&at.key("az"), zone);
        if Subnet::default().zone(key, region).is_some_and(|named| named != zone) {
            check.fail(&at.key("az"), format!("the subnet's key names another zone, {key}"), "make them agree");
        }
    }
    let zone = ("az", subnet.zone(key, region).is_some() || !check.has_region());
    let cidr = ("cidr", subnet.cidr.is_some());
    if existing {
        check.at_least_one(at, &[("id", subnet.id.is_some()), cidr, zone]);
    } else {
        check.at_least_one(at, &[zone]);
        check.at_least_one(at, &[cidr]);
    }
    let Some(cidr) = subnet.cidr else { return };
    if !(16..=28).contains(&cidr.prefix_len()) {
        check.fail(&at.key("cidr"), format!("a subnet cannot be a /{}", cidr.prefix_len()), "use /16 to /28");
    }
    // An existing VPC may have ranges that the file does not name.
    if let Some(range) = range.filter(|range| !existing && !range.contains(&cidr)) {
        check.fail(&at.key("cidr"), format!("{cidr} is outside the VPC's {range}"), "change it, or `vpc.cidr`");
    }
}

/// Two CIDRs overlap only if one holds the other, and sorting puts the wider one first.
fn overlaps(check: &mut Check, mut ranges: Vec<(Ipv4Net, Path)>) {
    ranges.sort_by_key(|(cidr, _)| *cidr);
    let mut widest: Option<&(Ipv4Net, Path)> = None;
    for range @ (cidr, at) in &ranges {
        match widest.filter(|(wide, _)| wide.contains(cidr)) {
            Some((wide, other)) => {
                check.fail(
                    at,
                    format!("{cidr} overlaps {wide}"),
                    format!("`{other}` has that range; move one of them"),
                );
            }
            None => widest = Some(range),
        }
    }
}

/// A subnet whose zone only AWS knows may be in any.
fn may_span_zones<'a>(subnets: impl Iterator<Item = (&'a String, &'a Subnet)>, region: &str) -> bool {
    let mut known = HashSet::new();
    subnets.filter(|(key, subnet)| subnet.zone(key, region).is_none_or(|zone| known.insert(zone))).count() >= 2
}

pub fn placement(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let config = check.config;
    let (zones, subnets) = (&group.availability_zones, &group.subnets);
    check.at_most_one(at, &[("subnets", !subnets.is_empty()), ("availabilityZones", !zones.is_empty())]);
    if on(group.efa_enabled) && zones.len().max(subnets.len()) > 1 {
        check.fail(&at.key("efaEnabled"), "EFA nodes must share one subnet", "give the group one zone or one subnet");
    }
    let cluster_zones = &config.availability_zones;
    for (at, zone) in each(&at.key("availabilityZones"), zones) {
        if (1..=MAX_ZONES).contains(&cluster_zones.len()) && !cluster_zones.contains(zone) {
            check.fail(
                &at,
                format!("the cluster is not in {}", quote(zone)),
                "use one of the cluster's `availabilityZones`",
            );
        } else {
            check.zone_in_region(&at, zone);
        }
    }
    check.unique("zone", each(&at.key("availabilityZones"), zones));
    check.unique("subnet", each(&at.key("subnets"), subnets));

    let private_at = at.key("privateNetworking");
    if check.is_broken(&private_at) {
        return;
    }
    let (declared, private) = (&config.vpc.subnets, on(group.private_networking));
    let (side, choices) = if private { ("private", &declared.private) } else { ("public", &declared.public) };
    let flip = format!("set `privateNetworking: {}`", !private);
    if on(config.private_cluster.enabled) && !private {
        check.fail(&private_at, "a private cluster has no public nodes", flip);
    } else if subnets.is_empty() && choices.is_empty() && !is_empty(declared) {
        check.fail(
            &private_at,
            format!("`vpc.subnets` has no {side} subnet for this group"),
            format!("add one, or {flip}"),
        );
    } else {
        for (at, name) in each(&at.key("subnets"), subnets) {
            let is_default_key = is_empty(declared) && Subnet::default().zone(name, &config.metadata.region).is_some();
            if !name.starts_with("subnet-") && !choices.contains_key(name) && !is_default_key {
                let hint = format!("use a subnet's id or a key of `vpc.subnets.{side}`, or {flip}");
                check.fail(&at, format!("there is no {side} subnet {}", quote(name)), hint);
            }
        }
    }
}
