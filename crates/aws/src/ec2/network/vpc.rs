use aws_sdk_ec2::types::{ResourceType, VpcAttributeName, VpcState};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::Vpc;
use futures::future::try_join;

use super::leftovers::{self, Scope};
use super::{by_tags, filter, flag, guard_duty, tags};
use crate::Aws;
use crate::reading::{each, required, text};

pub struct Vpcs(pub Aws);

/// Whether DNS support and DNS host names are on.
pub async fn dns(aws: &Aws, id: &str) -> Result<(bool, bool), Fault> {
    let attribute = |name| aws.call(aws.ec2().describe_vpc_attribute().vpc_id(id).attribute(name).send());
    let (support, hostnames) =
        try_join(attribute(VpcAttributeName::EnableDnsSupport), attribute(VpcAttributeName::EnableDnsHostnames))
            .await?;
    Ok((support.enable_dns_support == Some(flag(true)), hostnames.enable_dns_hostnames == Some(flag(true))))
}

impl Vpcs {
    async fn read_one(&self, id: &str) -> Result<Option<Live<Vpc>>, Fault> {
        let described = describe!(self.0, describe_vpcs, vec![filter("vpc-id", [id])]);
        let (vpcs, (dns_support, dns_hostnames)) = try_join(described, dns(&self.0, id)).await?;
        Ok(vpcs.first().map(|vpc| {
            let spec = Vpc { cidr: text(vpc.cidr_block()), dns_support, dns_hostnames, tags: tags::read(vpc.tags()) };
            Live::new(id, spec).status(match vpc.state() {
                Some(VpcState::Available) => Status::Ready,
                other => Status::Pending(text(other.map(VpcState::as_str))),
            })
        }))
    }
}

impl Driver for Vpcs {
    type Kind = Vpc;

    async fn read(&self, targets: &[Target<Vpc>]) -> Result<Vec<Live<Vpc>>, Fault> {
        each(targets, |target| self.read_one(&target.id)).await
    }

    async fn find(&self, _: &Vpc, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(describe!(self.0, describe_vpcs, by_tags(search)).await?.into_iter().filter_map(|vpc| vpc.vpc_id).collect())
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
        // One attribute a call, and host names need DNS support first.
        if update.changed(&["dnsSupport"]) {
            self.0.call(modify().enable_dns_support(flag(want.dns_support)).send()).await?;
        }
        if update.changed(&["dnsHostnames"]) {
            self.0.call(modify().enable_dns_hostnames(flag(want.dns_hostnames)).send()).await?;
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<Vpc>, _: &Deletion) -> Result<(), Fault> {
        guard_duty::remove_all(&self.0, id).await?;
        let delete = || self.0.call(self.0.ec2().delete_vpc().vpc_id(id).send());
        leftovers::delete_past(&self.0, Scope::Vpc(id), &spec.tags, delete).await
    }

    async fn collateral(&self, target: &Target<Vpc>) -> Result<Vec<String>, Fault> {
        guard_duty::list(&self.0, &target.id).await
    }
}
