use std::time::Duration;

use aws_sdk_ec2::types::{Address, DomainType, Filter, ResourceType};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::ElasticIp;

use super::{FILTER_VALUES, by_tags, id_filter, tags};
use crate::Aws;
use crate::reading::{required, text};

/// How long a NAT gateway that reads as deleted may keep its address.
const LETTING_GO: Duration = Duration::from_secs(300);

pub struct Addresses(pub Aws);

impl Addresses {
    async fn describe(&self, filters: Vec<Filter>) -> Result<Vec<Live<ElasticIp>>, Fault> {
        let answer = self.0.call(self.0.ec2().describe_addresses().set_filters(Some(filters)).send()).await?;
        let live = |address: &Address| {
            Live::new(text(address.allocation_id()), ElasticIp { tags: tags::read(address.tags()) })
                .output(ElasticIp::PUBLIC_IP, address.public_ip())
        };
        Ok(answer.addresses().iter().map(live).collect())
    }
}

impl Driver for Addresses {
    type Kind = ElasticIp;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<ElasticIp>]) -> Result<Vec<Live<ElasticIp>>, Fault> {
        self.describe(vec![id_filter("allocation-id", targets)]).await
    }

    async fn find(&self, _: &ElasticIp, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(self.describe(by_tags(search)).await?.into_iter().map(|address| address.id).collect())
    }

    async fn create(&self, address: &ElasticIp, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2_once().allocate_address().domain(DomainType::Vpc);
        let request = request.tag_specifications(tags::on_create(ResourceType::ElasticIp, &address.tags));
        required(self.0.call(request.send()).await?.allocation_id, "allocation id")
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<ElasticIp>) -> Result<(), Fault> {
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<ElasticIp>, _: &Deletion) -> Result<(), Fault> {
        match self.0.call(self.0.ec2().release_address().allocation_id(&target.id).send()).await {
            // EC2 says this while a deleted NAT gateway still holds it, and also once it is another account's.
            Err(fault) if fault.is("AuthFailure") && fault.class == Class::Refused => {
                let is_ours = !self.read(std::slice::from_ref(target)).await?.is_empty();
                let held = fault.class(Class::Passing(LETTING_GO));
                if is_ours { Err(held.hint("a NAT gateway may still hold it; run the command again")) } else { Ok(()) }
            }
            result => result.map(drop),
        }
    }
}
