//! A VPC and what is in it.

/// Every item that a `Describe…` call gives for some filters, as a future.
macro_rules! describe {
    ($aws:expr, $call:ident, $filters:expr) => {
        $aws.call($aws.ec2().$call().set_filters(Some($filters)).into_paginator().items().send().try_collect())
    };
}

mod address;
mod association;
mod egress_only_gateway;
mod endpoint;
mod foreign_tag;
mod guard_duty;
mod internet_gateway;
mod ipv6_range;
pub(crate) mod leftovers;
mod lookups;
mod nat_gateway;
mod route;
mod route_table;
mod rule;
mod security_group;
mod subnet;
mod vpc;

use aws_sdk_ec2::types::{AttributeBooleanValue, Filter};
use eksctl_engine::{Registry, Search, Target};
use eksctl_stack::Lookups;

use super::{FILTER_VALUES, filter, id_filter, tags};
use crate::Aws;
use crate::reading::split_id;

pub(super) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds
        .add(vpc::Vpcs(aws.clone()))
        .add(ipv6_range::Ipv6Ranges(aws.clone()))
        .add(subnet::Subnets(aws.clone()))
        .add(internet_gateway::InternetGateways(aws.clone()))
        .add(egress_only_gateway::EgressOnlyGateways(aws.clone()))
        .add(address::Addresses(aws.clone()))
        .add(nat_gateway::NatGateways(aws.clone()))
        .add(route_table::RouteTables(aws.clone()))
        .add(route::Routes(aws.clone()))
        .add(association::Associations(aws.clone()))
        .add(security_group::SecurityGroups(aws.clone()))
        .add(rule::Rules(aws.clone()))
        .add(foreign_tag::ForeignTags(aws.clone()))
        .add(endpoint::GatewayEndpoints(aws.clone()))
        .add(endpoint::InterfaceEndpoints(aws.clone()));
    lookups.add(aws, lookups::zones).add(aws, lookups::zones_offering).add(aws, lookups::existing_vpc);
    lookups.add(aws, lookups::group_vpcs).add(aws, lookups::endpoint_service).add(aws, lookups::foreign_endpoints);
}

/// The filters for what carries the search's tags.
fn by_tags(search: &Search) -> Vec<Filter> {
    tags::filters(search).unwrap_or_default()
}

/// The filters for whatever holds a claim, ours or not; or when state is lost, for all that is the stack's.
fn by_claim<const N: usize>(search: &Search, claim: [(&str, &str); N]) -> Vec<Filter> {
    if search.whole_stack { by_tags(search) } else { claim.map(|(name, value)| filter(name, [value])).into() }
}

/// The filter for the resources that the targets are parts of.
fn by_parent<K>(name: &str, targets: &[Target<K>]) -> Vec<Filter> {
    let parents = targets.iter().map(|target| split_id::<2>(&target.id)[0]);
    vec![filter(name, parents.collect::<std::collections::BTreeSet<_>>())]
}

fn flag(value: bool) -> AttributeBooleanValue {
    AttributeBooleanValue::builder().value(value).build()
}
