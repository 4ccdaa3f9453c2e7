use aws_sdk_ec2::types::{EgressOnlyInternetGateway, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::network::EgressOnlyGateway;

use super::{by_tags, tags};
use crate::Aws;
use crate::reading::{each, required, text};

pub struct EgressOnlyGateways(pub Aws);

fn live(gateway: &EgressOnlyInternetGateway) -> Live<EgressOnlyGateway> {
    let vpc_id = text(gateway.attachments().first().and_then(|attachment| attachment.vpc_id()));
    let spec = EgressOnlyGateway { vpc_id, tags: tags::read(gateway.tags()) };
    Live::new(text(gateway.egress_only_internet_gateway_id()), spec)
}

impl Driver for EgressOnlyGateways {
    type Kind = EgressOnlyGateway;

    /// Its only filters are tags, which may have drifted.
    async fn read(&self, targets: &[Target<EgressOnlyGateway>]) -> Result<Vec<Live<EgressOnlyGateway>>, Fault> {
        each(targets, |target| async {
            let request =
                self.0.ec2().describe_egress_only_internet_gateways().egress_only_internet_gateway_ids(&target.id);
            Ok(self.0.call(request.send()).await?.egress_only_internet_gateways().first().map(live))
        })
        .await
    }

    async fn find(&self, _: &EgressOnlyGateway, search: &Search) -> Result<Vec<String>, Fault> {
        let gateways = describe!(self.0, describe_egress_only_internet_gateways, by_tags(search)).await?;
        Ok(gateways.into_iter().filter_map(|gateway| gateway.egress_only_internet_gateway_id).collect())
    }

    async fn create(&self, gateway: &EgressOnlyGateway, token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_egress_only_internet_gateway().client_token(token).vpc_id(&gateway.vpc_id);
        let request =
            request.tag_specifications(tags::on_create(ResourceType::EgressOnlyInternetGateway, &gateway.tags));
        let created = self.0.call(request.send()).await?.egress_only_internet_gateway;
        required(created.and_then(|gateway| gateway.egress_only_internet_gateway_id), "gateway id")
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<EgressOnlyGateway>) -> Result<(), Fault> {
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<EgressOnlyGateway>, _: &Deletion) -> Result<(), Fault> {
        let request = self.0.ec2().delete_egress_only_internet_gateway().egress_only_internet_gateway_id(&target.id);
        self.0.call(request.send()).await.map(drop)
    }
}
