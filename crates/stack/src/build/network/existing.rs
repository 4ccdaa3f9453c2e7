//! A VPC that is someone else's: looked up and checked at every plan, and never changed.

use std::collections::BTreeMap;

use eksctl_config::{NatGateway, Subnet};
use eksctl_engine::Input;

use super::{Network, SubnetRef, VPC, is_ipv6, private_access, role_tag, subnet_address, zones};
use crate::build::{Built, Context, cluster};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::Vpc;
use crate::queries::network::{ExistingVpc, SubnetFacts, VpcFacts};

/// What EKS wants free in each subnet of a new cluster.
const FREE_ADDRESSES: u32 = 6;

/// How the file names an existing VPC, and the path at which it does.
pub fn named(cx: &Context) -> Option<(String, ExistingVpc)> {
    let vpc = &cx.config.vpc;
    let by_id = vpc.id.clone().map(|id| ("vpc.id".to_owned(), ExistingVpc::WithId(id)));
    let by_subnet = declared(cx).find_map(|(private, key, subnet)| {
        Some((format!("{}.id", subnet_address(key, private)), ExistingVpc::OfSubnet(subnet.id.clone()?)))
    });
    // Once the stack has a VPC, these ids choose among its subnets.
    let first = vpc.control_plane_subnet_ids.first().filter(|_| cx.snapshot.pinned::<Vpc>(&VPC.into()).is_none());
    let by_control_plane =
        first.map(|id| ("vpc.controlPlaneSubnetIDs[0]".to_owned(), ExistingVpc::OfSubnet(id.clone())));
    by_id.or(by_subnet).or(by_control_plane)
}

fn declared<'a>(cx: &Context<'a>) -> impl Iterator<Item = (bool, &'a String, &'a Subnet)> + use<'a> {
    let subnets = &cx.config.vpc.subnets;
    let sides = [(false, &subnets.public), (true, &subnets.private)].into_iter();
    sides.flat_map(|(private, side)| side.iter().map(move |(key, subnet)| (private, key, subnet)))
}

pub fn build(cx: &mut Context, path: &str, query: ExistingVpc) -> Built<Network> {
    let (ExistingVpc::WithId(name) | ExistingVpc::OfSubnet(name)) = &query;
    let missing = format!("account {} has no {name} in {}", cx.account.id, cx.account.region);
    let vpc = cx.ask(query)?.ok_or_else(|| cx.reject(path, missing, "check the id, the region and the profile"))?;
    check_vpc(cx, path, &vpc)?;
    let listed = declared(cx);
    let mut subnets = cx.each(listed, |cx, (private, key, subnet)| {
        let facts = find(cx, &vpc, subnet_address(key, private).as_str(), key, subnet)?;
        Ok(subnet_ref(cx, key, private, facts))
    })?;
    let mut keys = BTreeMap::new();
    for subnet in &subnets {
        if let Some(other) = keys.insert(&subnet.known_id, &subnet.key) {
            let (path, message) =
                (subnet_address(&subnet.key, subnet.private), format!("this is the subnet {other} again"));
            return Err(cx.reject(path.as_str(), message, "list each subnet once"));
        }
    }
    if subnets.is_empty() {
        subnets =
            unlisted(cx, &vpc)?.into_iter().map(|facts| subnet_ref(cx, &facts.zone, !facts.public, facts)).collect();
    }
    Ok(Network {
        vpc_id: (&vpc.id).into(),
        subnet_zones: vpc.subnets.iter().map(|subnet| (subnet.id.clone(), subnet.zone.clone())).collect(),
        ipv6_cidrs: vpc.ipv6_cidrs.iter().map(Input::from).collect(),
        known_vpc_id: Some(vpc.id),
        cidrs: vpc.cidrs,
        subnets,
        ..Network::default()
    })
}

fn check_vpc(cx: &mut Context, path: &str, vpc: &VpcFacts) -> Built {
    let (config, id) = (cx.config, &vpc.id);
    if cx.snapshot.id(&VPC.into()) == Some(id) {
        let message = format!("{id} is this stack's own VPC, and naming it as an existing one would delete it");
        return Err(cx.reject(path, message, "remove the id"));
    }
    if let Some(cidr) = config.vpc.cidr.filter(|cidr| !vpc.cidrs.contains(&cidr.trunc().to_string())) {
        let message = format!("{id} has {}, not {cidr}", vpc.cidrs.join(" and "));
        return Err(cx.reject("vpc.cidr", message, "correct the range or the id, or leave the range out"));
    }
    // Validation refuses these too, but cannot know of a VPC that only the control plane's subnets name.
    let for_new_only = [
        ("vpc.nat.gateway", config.vpc.nat.gateway.is_some_and(|layout| layout != NatGateway::Disable)),
        ("vpc.hostnameType", config.vpc.hostname_type.is_some()),
        ("vpc.autoAllocateIPv6", config.vpc.auto_allocate_ipv6 == Some(true)),
        ("vpc.ipv6Cidr", config.vpc.ipv6_cidr.is_some()),
    ];
    if let Some((field, _)) = for_new_only.iter().find(|(_, given)| *given) {
        return Err(cx.reject(field, format!("this is for a new VPC, and `{path}` names {id}"), "remove one of them"));
    }
    let has_nodes = !config.managed_node_groups.is_empty() || !config.node_groups.is_empty();
    if !vpc.dns && (has_nodes || private_access(cx) || !config.vpc.endpoints.interface.is_empty()) {
        let message = format!("{id} lacks DNS support or DNS host names, which nodes and private endpoints need");
        return Err(cx.reject(path, message, "turn on the VPC's enableDnsSupport and enableDnsHostnames"));
    }
    Ok(())
}

/// The one subnet that fits all that the file says of it.
fn find<'v>(cx: &mut Context, vpc: &'v VpcFacts, path: &str, key: &str, wanted: &Subnet) -> Built<&'v SubnetFacts> {
    let (zone, cidr) = (wanted.zone(key, &cx.account.region), wanted.cidr.map(|cidr| cidr.trunc().to_string()));
    let (id, cidr) = (wanted.id.as_deref(), cidr.as_deref());
    let fits = |subnet: &&SubnetFacts| {
        [(id, &subnet.id), (zone, &subnet.zone), (cidr, &subnet.cidr)]
            .iter()
            .all(|(w, has)| w.is_none_or(|w| w == *has))
    };
    let found: Vec<_> = vpc.subnets.iter().filter(fits).collect();
    let (message, hint) = match (&found[..], vpc.subnets.iter().find(|subnet| Some(&*subnet.id) == id)) {
        ([subnet], _) => return Ok(subnet),
        ([], Some(SubnetFacts { id, zone, cidr, .. })) => (
            format!("{id} is {cidr} in {zone}, which is not what the file says"),
            "correct the id, the zone or the range",
        ),
        ([], None) => {
            let said = [id, cidr, zone].into_iter().flatten().collect::<Vec<_>>().join(" in ");
            (format!("{} has no subnet for {said}", vpc.id), "name a subnet of that VPC")
        }
        (several, _) => {
            let ids: Vec<_> = several.iter().map(|subnet| subnet.id.as_str()).collect();
            (format!("this could be any of {}", ids.join(", ")), "give its `id`")
        }
    };
    Err(cx.reject(path, message, hint))
}

/// The subnets of a file that lists none: those marked for Kubernetes's load balancers, or else all.
fn unlisted<'v>(cx: &mut Context, vpc: &'v VpcFacts) -> Built<Vec<&'v SubnetFacts>> {
    let (config, region) = (cx.config, &cx.account.region);
    let (given, ids) = (&config.availability_zones, &config.vpc.control_plane_subnet_ids);
    if let Some(zone) = given.iter().find(|zone| !vpc.subnets.iter().any(|subnet| subnet.zone == **zone)) {
        return Err(cx.reject(
            "availabilityZones",
            format!("{} has no subnet in {zone}", vpc.id),
            "leave the zone out",
        ));
    }
    let in_zone = |subnet: &SubnetFacts| match &given[..] {
        [] => Subnet::default().zone(&subnet.zone, region).is_some(),
        given => given.contains(&subnet.zone),
    };
    let is_named = |subnet: &SubnetFacts| config.vpc.id.is_some() || cx.existing.is_some() || ids.contains(&subnet.id);
    let usable: Vec<_> = vpc.subnets.iter().filter(|subnet| in_zone(subnet) && is_named(subnet)).collect();
    let is_marked = |subnet: &SubnetFacts| subnet.tag_keys.contains(role_tag(!subnet.public));
    let side_has_marks = |public| usable.iter().any(|other| other.public == public && is_marked(other));
    Ok(usable.iter().copied().filter(|subnet| is_marked(subnet) || !side_has_marks(subnet.public)).collect())
}

fn subnet_ref(cx: &Context, key: &str, private: bool, facts: &SubnetFacts) -> SubnetRef {
    let SubnetFacts { id, zone, zone_id, .. } = facts;
    let no_ipv6 = (is_ipv6(cx) && !facts.ipv6_addresses).then(|| format!("{id} does not assign IPv6 addresses"));
    let no_public = (!private && !facts.public_addresses).then(|| format!("{id} does not assign public addresses"));
    let no_eks = (!zones::has_eks(zone_id)).then(|| format!("{id} is in {zone_id}, where EKS does not run"));
    let is_new = cx.snapshot.live::<Cluster>(&cluster::ADDRESS.into()).is_none();
    let is_full = is_new && facts.free_addresses < FREE_ADDRESSES;
    let no_room = is_full.then(|| format!("{id} has fewer than {FREE_ADDRESSES} free addresses"));
    SubnetRef {
        key: key.to_owned(),
        id: id.into(),
        known_id: Some(id.clone()),
        zone: zone.clone(),
        private,
        node_needs: Vec::new(),
        route_table: facts.route_table_id.as_ref().map(Input::from),
        unfit_for_control_plane: no_eks.or(no_room).or(no_ipv6.clone()),
        unfit_for_nodes: no_ipv6.or(no_public),
    }
}
