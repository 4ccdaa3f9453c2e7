//! The endpoint and the security group that GuardDuty puts in every VPC that it watches, and never takes out.
//!
//! These calls are made only for a VPC of the stack's own.

use aws_sdk_ec2::types::{Filter, VpcEndpoint};
use eksctl_engine::{Fault, Status};
use futures::future::try_join;

use super::{endpoint, filter};
use crate::Aws;
use crate::reading::{IfFound, text};

fn managed_in(vpc_id: &str) -> Vec<Filter> {
    vec![filter("vpc-id", [vpc_id]), filter("tag:GuardDutyManaged", ["true"])]
}

async fn endpoints(aws: &Aws, vpc_id: &str) -> Result<Vec<VpcEndpoint>, Fault> {
    let mut found = describe!(aws, describe_vpc_endpoints, managed_in(vpc_id)).await?;
    found.retain(|one| {
        one.service_name().is_some_and(|name| name.contains(".guardduty-data"))
            && endpoint::status(one).is_some_and(|status| status != Status::Deleting)
    });
    Ok(found)
}

async fn groups(aws: &Aws, vpc_id: &str) -> Result<Vec<String>, Fault> {
    let mut found = describe!(aws, describe_security_groups, managed_in(vpc_id)).await?;
    found.retain(|group| group.group_name().is_some_and(|name| name.starts_with("GuardDutyManagedSecurityGroup")));
    Ok(found.into_iter().filter_map(|group| group.group_id).collect())
}

pub async fn list(aws: &Aws, vpc_id: &str) -> Result<Vec<String>, Fault> {
    let (endpoints, groups) = try_join(endpoints(aws, vpc_id), groups(aws, vpc_id)).await?;
    let endpoints = endpoints.iter().map(|one| format!("GuardDuty's endpoint {}", text(one.vpc_endpoint_id())));
    Ok(endpoints.chain(groups.iter().map(|id| format!("GuardDuty's security group {id}"))).collect())
}

/// Takes the endpoint out of a subnet. It goes altogether if the VPC does, or if it has no other subnet.
pub async fn vacate(aws: &Aws, vpc_id: &str, subnet_id: &String, vpc_goes: bool) -> Result<(), Fault> {
    for one in endpoints(aws, vpc_id).await?.iter().filter(|one| one.subnet_ids().contains(subnet_id)) {
        let id = text(one.vpc_endpoint_id());
        if vpc_goes || one.subnet_ids().len() == 1 {
            endpoint::delete(aws, &id).await?;
        } else if endpoint::status(one) == Some(Status::Ready) {
            aws.call(aws.ec2().modify_vpc_endpoint().vpc_endpoint_id(id).remove_subnet_ids(subnet_id).send()).await?;
        }
    }
    Ok(())
}

pub async fn remove_all(aws: &Aws, vpc_id: &str) -> Result<(), Fault> {
    let (endpoints, groups) = try_join(endpoints(aws, vpc_id), groups(aws, vpc_id)).await?;
    for one in endpoints {
        endpoint::delete(aws, &text(one.vpc_endpoint_id())).await?;
    }
    for id in groups {
        aws.call(aws.ec2().delete_security_group().group_id(id).send()).await.if_found()?;
    }
    Ok(())
}
