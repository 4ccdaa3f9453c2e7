//! Answers about zones, and about networks that are someone else's.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{
    self, AvailabilityZone, AvailabilityZoneOptInStatus, AvailabilityZoneState, LocationType, RouteTable,
    ServiceDetail, ServiceType, VpcCidrBlockStateCode, VpcEndpoint,
};
use eksctl_engine::{Fault, STACK_TAG, Status};
use eksctl_stack::queries::network::{
    EndpointFacts, EndpointService, ExistingVpc, ForeignEndpoints, GroupVpcs, ServiceFacts, SubnetFacts, VpcFacts,
    Zone, Zones, ZonesOffering,
};
use futures::future::{try_join_all, try_join4};

use super::{FILTER_VALUES, association, endpoint, filter, ipv6_range, tags, vpc};
use crate::Aws;
use crate::reading::{IfFound, text};

pub async fn zones(aws: Aws, _: Zones) -> Result<Vec<Zone>, Fault> {
    let answer = aws.call(aws.ec2().describe_availability_zones().send()).await?;
    let is_own = |zone: &&AvailabilityZone| {
        zone.zone_type().is_none_or(|kind| kind == "availability-zone")
            && zone.opt_in_status().is_none_or(|status| *status == AvailabilityZoneOptInStatus::OptInNotRequired)
    };
    let zone = |zone: &AvailabilityZone| Zone {
        name: text(zone.zone_name()),
        id: text(zone.zone_id()),
        available: zone.state() == Some(&AvailabilityZoneState::Available),
    };
    Ok(answer.availability_zones().iter().filter(is_own).map(zone).collect())
}

pub async fn zones_offering(aws: Aws, query: ZonesOffering) -> Result<BTreeMap<String, BTreeSet<String>>, Fault> {
    let types: Vec<_> = query.0.into_iter().collect();
    let listing = |types: &[String]| {
        let request = aws.ec2().describe_instance_type_offerings().location_type(LocationType::AvailabilityZone);
        aws.call(request.filters(filter("instance-type", types)).into_paginator().items().send().try_collect())
    };
    let mut zones = BTreeMap::<_, BTreeSet<_>>::new();
    for offering in try_join_all(types.chunks(FILTER_VALUES).map(listing).collect::<Vec<_>>()).await?.iter().flatten() {
        zones
            .entry(text(offering.instance_type().map(|name| name.as_str())))
            .or_default()
            .insert(text(offering.location()));
    }
    Ok(zones)
}

pub async fn existing_vpc(aws: Aws, query: ExistingVpc) -> Result<Option<VpcFacts>, Fault> {
    let id = match query {
        ExistingVpc::WithId(id) => Some(id),
        ExistingVpc::OfSubnet(id) => {
            describe!(aws, describe_subnets, vec![filter("subnet-id", [id])]).await?.pop().and_then(|one| one.vpc_id)
        }
    };
    let Some(id) = id else { return Ok(None) };
    let inside = || vec![filter("vpc-id", [&id])];
    let (vpcs, subnets) = (describe!(aws, describe_vpcs, inside()), describe!(aws, describe_subnets, inside()));
    let answers = try_join4(vpcs, subnets, describe!(aws, describe_route_tables, inside()), vpc::dns(&aws, &id)).await;
    let Some((vpcs, subnets, tables, (support, hostnames))) = answers.if_found()? else { return Ok(None) };
    let Some(vpc) = vpcs.first() else { return Ok(None) };
    let associated = vpc.cidr_block_association_set().iter().filter(|range| {
        range.cidr_block_state().and_then(|state| state.state()) == Some(&VpcCidrBlockStateCode::Associated)
    });
    let secondary = associated.map(|range| range.cidr_block()).filter(|cidr| *cidr != vpc.cidr_block());
    let ipv6 = ipv6_range::of_vpc(vpc).filter(|range| range.status == Status::Ready);
    let mut subnets: Vec<_> = subnets.iter().map(|subnet| subnet_facts(subnet, &tables)).collect();
    subnets.sort_by(|a, b| (&a.zone, &a.id).cmp(&(&b.zone, &b.id)));
    Ok(Some(VpcFacts {
        id,
        cidrs: [vpc.cidr_block()].into_iter().chain(secondary).map(text).collect(),
        ipv6_cidrs: ipv6.filter_map(|range| range.spec.cidr).collect(),
        dns: support && hostnames,
        subnets,
    }))
}

fn subnet_facts(subnet: &types::Subnet, tables: &[RouteTable]) -> SubnetFacts {
    let own = association::current(tables).find(|(_, association)| association.subnet_id() == subnet.subnet_id());
    let main = || association::current(tables).find(|(_, association)| association.main == Some(true));
    let table = own.or_else(main).map(|(table, _)| table);
    let mut gateways = table.into_iter().flat_map(RouteTable::routes).filter_map(|route| route.gateway_id());
    SubnetFacts {
        id: text(subnet.subnet_id()),
        zone: text(subnet.availability_zone()),
        zone_id: text(subnet.availability_zone_id()),
        cidr: text(subnet.cidr_block()),
        free_addresses: subnet.available_ip_address_count.unwrap_or_default().unsigned_abs(),
        public_addresses: subnet.map_public_ip_on_launch == Some(true),
        ipv6_addresses: subnet.assign_ipv6_address_on_creation == Some(true),
        route_table_id: table.and_then(|table| table.route_table_id.clone()),
        public: gateways.any(|id| id.starts_with("igw-")),
        tag_keys: tags::read(subnet.tags()).into_keys().collect(),
    }
}

pub async fn group_vpcs(aws: Aws, GroupVpcs(ids): GroupVpcs) -> Result<BTreeMap<String, String>, Fault> {
    let groups = describe!(aws, describe_security_groups, vec![filter("group-id", ids)]).await?;
    Ok(groups.into_iter().filter_map(|group| group.group_id.zip(group.vpc_id)).collect())
}

pub async fn endpoint_service(aws: Aws, query: EndpointService) -> Result<Option<ServiceFacts>, Fault> {
    let (mut services, mut token) = (Vec::new(), None);
    // The SDK has no paginator for it.
    loop {
        let request = aws.ec2().describe_vpc_endpoint_services().filters(filter("service-name", &query.names));
        let page = aws.call(request.set_next_token(token).send()).await?;
        services.extend(page.service_details.unwrap_or_default());
        token = page.next_token.filter(|token| !token.is_empty());
        if token.is_none() {
            break;
        }
    }
    let kind = if query.gateway { ServiceType::Gateway } else { ServiceType::Interface };
    let offers = |service: &ServiceDetail| service.service_type().iter().any(|one| one.service_type() == Some(&kind));
    let named = |name: &String| services.iter().find(|service| service.service_name() == Some(name) && offers(service));
    Ok(query.names.iter().find_map(named).map(|service| ServiceFacts {
        name: text(service.service_name()),
        zones: service.availability_zones().iter().cloned().collect(),
        private_dns: service.private_dns_name().is_some(),
    }))
}

pub async fn foreign_endpoints(aws: Aws, query: ForeignEndpoints) -> Result<Vec<EndpointFacts>, Fault> {
    let endpoints = describe!(aws, describe_vpc_endpoints, vec![filter("vpc-id", [&query.vpc_id])]).await?;
    let counts = |endpoint: &&VpcEndpoint| {
        matches!(endpoint::status(endpoint), Some(Status::Ready | Status::Pending(_)))
            && tags::read(endpoint.tags()).get(STACK_TAG) != Some(&query.stack)
    };
    let facts = |endpoint: &VpcEndpoint| EndpointFacts {
        id: text(endpoint.vpc_endpoint_id()),
        service: text(endpoint.service_name()),
        private_dns: endpoint.private_dns_enabled == Some(true),
        route_table_ids: endpoint.route_table_ids().to_vec(),
    };
    Ok(endpoints.iter().filter(counts).map(facts).collect())
}
