use aws_sdk_ec2::types::{self, AttributeBooleanValue, Filter, ResourceType, VpcAttributeName, VpcState};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::Vpc;
use futures::future::try_join;

use super::{id_filter, tags};
use crate::Aws;
use crate::reading::{each, required, text};

pub struct Vpcs(pub Aws);

impl Vpcs {
    async fn describe(&self, filters: Option<Vec<Filter>>) -> Result<Vec<types::Vpc>, Fault> {
        let request = self.0.ec2().describe_vpcs().set_filters(filters);
        self.0.call(request.into_paginator().items().send().try_collect()).await
    }

    async fn attribute(&self, id: &str, name: VpcAttributeName) -> Result<bool, Fault> {
        let answer =
            self.0.call(self.0.ec2().describe_vpc_attribute().vpc_id(id).attribute(name.clone()).send()).await?;
        let attribute = match name {
            VpcAttributeName::EnableDnsSupport => answer.enable_dns_support,
            _ => answer.enable_dns_hostnames,
        };
        Ok(attribute.and_then(|attribute| attribute.value).unwrap_or_default())
    }

    async fn read_one(&self, target: &Target<Vpc>) -> Result<Option<Live<Vpc>>, Fault> {
        let described = self.describe(Some(vec![id_filter("vpc-id", std::slice::from_ref(target))]));
        let dns = try_join(
            self.attribute(&target.id, VpcAttributeName::EnableDnsSupport),
            self.attribute(&target.id, VpcAttributeName::EnableDnsHostnames),
        );
        let (vpcs, (dns_support, dns_hostnames)) = try_join(described, dns).await?;
        Ok(vpcs.first().map(|vpc| {
            let spec = Vpc { cidr: text(vpc.cidr_block()), dns_support, dns_hostnames, tags: tags::read(vpc.tags()) };
            Live::new(&target.id, spec).status(match vpc.state() {
                Some(VpcState::Available) => Status::Ready,
                other => Status::Pending(text(other.map(VpcState::as_str))),
            })
        }))
    }
}

impl Driver for Vpcs {
    type Kind = Vpc;

    async fn read(&self, targets: &[Target<Vpc>]) -> Result<Vec<Live<Vpc>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, _: &Vpc, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(self.describe(tags::filters(search)).await?.into_iter().filter_map(|vpc| vpc.vpc_id).collect())
    }

    async fn create(&self, vpc: &Vpc, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2_once().create_vpc().cidr_block(&vpc.cidr);
        let answer =
            self.0.call(request.tag_specifications(tags::on_create(ResourceType::Vpc, &vpc.tags)).send()).await?;
        required(answer.vpc.and_then(|vpc| vpc.vpc_id), "VPC id")
    }

    async fn update(&self, update: &Update<Vpc>) -> Result<(), Fault> {
        let Update { id, want, live, .. } = update;
        let modify = || self.0.ec2().modify_vpc_attribute().vpc_id(id);
        let flag = |value| AttributeBooleanValue::builder().value(value).build();
        // One attribute a call, and host names need DNS support first.
        if update.changed(&["dnsSupport"]) {
            self.0.call(modify().enable_dns_support(flag(want.dns_support)).send()).await?;
        }
        if update.changed(&["dnsHostnames"]) {
            self.0.call(modify().enable_dns_hostnames(flag(want.dns_hostnames)).send()).await?;
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<Vpc>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_vpc().vpc_id(&target.id).send()).await.map(drop)
    }
}
