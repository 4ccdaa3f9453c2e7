use aws_sdk_ec2::types::{VpcCidrBlockStateCode, VpcIpv6CidrBlockAssociation};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target};
use eksctl_stack::kinds::network::Ipv6Range;

use super::{FILTER_VALUES, by_parent, filter};
use crate::Aws;
use crate::reading::{join_id, required, split_id, text};

pub struct Ipv6Ranges(pub Aws);

fn live(vpc_id: &str, range: &VpcIpv6CidrBlockAssociation) -> Option<Live<Ipv6Range>> {
    let state = range.ipv6_cidr_block_state()?;
    let status = match state.state()? {
        VpcCidrBlockStateCode::Associated => Status::Ready,
        VpcCidrBlockStateCode::Disassociating => Status::Deleting,
        VpcCidrBlockStateCode::Disassociated => return None,
        VpcCidrBlockStateCode::Failed => Status::Failed { reason: text(state.status_message()), retry: false },
        other => Status::Pending(other.as_str().to_owned()),
    };
    // It is empty until Amazon has chosen.
    let cidr = range.ipv6_cidr_block().filter(|cidr| !cidr.is_empty());
    let start = cidr.and_then(|cidr| cidr.split('/').next()?.parse::<std::net::Ipv6Addr>().ok());
    let prefix =
        start.map(|start| start.segments()).map(|[a, b, c, d, ..]| format!("{a:x}:{b:x}:{c:x}:{:02x}", d >> 8));
    let pool = range.ipv6_pool().filter(|pool| *pool != "Amazon").map(str::to_owned);
    let spec = Ipv6Range { vpc_id: vpc_id.to_owned(), pool, cidr: cidr.map(str::to_owned) };
    let live = Live::new(join_id([vpc_id, range.association_id()?]), spec).status(status);
    Some(live.output(Ipv6Range::CIDR, cidr).output(Ipv6Range::PREFIX, prefix))
}

pub fn of_vpc(vpc: &aws_sdk_ec2::types::Vpc) -> impl Iterator<Item = Live<Ipv6Range>> {
    vpc.ipv6_cidr_block_association_set().iter().filter_map(|range| live(vpc.vpc_id()?, range))
}

fn has_failed(range: &Live<Ipv6Range>) -> bool {
    matches!(range.status, Status::Failed { .. })
}

impl Driver for Ipv6Ranges {
    type Kind = Ipv6Range;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<Ipv6Range>]) -> Result<Vec<Live<Ipv6Range>>, Fault> {
        let vpcs = describe!(self.0, describe_vpcs, by_parent("vpc-id", targets)).await?;
        // One that failed stays in the list, and has nothing to delete.
        let is_gone = |range: &Live<_>| has_failed(range) && targets.iter().any(|t| t.id == range.id && t.deleting);
        Ok(vpcs.iter().flat_map(of_vpc).filter(|range| !is_gone(range)).collect())
    }

    async fn find(&self, range: &Ipv6Range, _: &Search) -> Result<Vec<String>, Fault> {
        let vpcs = describe!(self.0, describe_vpcs, vec![filter("vpc-id", [&range.vpc_id])]).await?;
        let is_it = |other: &Live<Ipv6Range>| other.spec.pool == range.pool && !has_failed(other);
        Ok(vpcs.iter().flat_map(of_vpc).filter(is_it).map(|range| range.id).collect())
    }

    async fn create(&self, Ipv6Range { vpc_id, pool, cidr }: &Ipv6Range, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2_once().associate_vpc_cidr_block().vpc_id(vpc_id);
        let request = match pool {
            Some(pool) => request.ipv6_pool(pool).set_ipv6_cidr_block(cidr.clone()),
            None => request.amazon_provided_ipv6_cidr_block(true),
        };
        let association = self.0.call(request.send()).await?.ipv6_cidr_block_association;
        Ok(join_id([vpc_id, &required(association.and_then(|range| range.association_id), "association id")?]))
    }

    async fn delete(&self, target: &Target<Ipv6Range>, _: &Deletion) -> Result<(), Fault> {
        let [_, association] = split_id(&target.id);
        self.0.call(self.0.ec2().disassociate_vpc_cidr_block().association_id(association).send()).await.map(drop)
    }
}
