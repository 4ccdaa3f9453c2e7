use aws_sdk_ec2::types::{self, Filter, NatGatewayState, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::NatGateway;

use super::{FILTER_VALUES, by_tags, filter, id_filter, tags};
use crate::Aws;
use crate::reading::{required, text};

/// The failures of a gateway that was asked for before all of EC2 knew what it stands on.
const PASSING: [&str; 5] = [
    "Gateway.NotAttached",
    "InvalidAllocationID.NotFound",
    "InvalidSubnetID.NotFound",
    "Resource.AlreadyAssociated",
    "InternalError",
];

pub struct NatGateways(pub Aws);

fn live(gateway: &types::NatGateway, target: &Target<NatGateway>) -> Option<Live<NatGateway>> {
    let status = match gateway.state()? {
        NatGatewayState::Available => Status::Ready,
        NatGatewayState::Deleting => Status::Deleting,
        NatGatewayState::Deleted => return None,
        // It holds nothing, and stays in the list for an hour whatever is done.
        NatGatewayState::Failed if target.deleting => return None,
        NatGatewayState::Failed => {
            let code = gateway.failure_code().unwrap_or_default();
            let reason = format!("{code}: {}", gateway.failure_message().unwrap_or_default());
            Status::Failed { reason, retry: PASSING.contains(&code) }
        }
        other => Status::Pending(other.to_string()),
    };
    let primary = gateway.nat_gateway_addresses().iter().find(|address| address.is_primary != Some(false));
    let allocation_id = text(primary.and_then(|address| address.allocation_id()));
    let spec = NatGateway { subnet_id: text(gateway.subnet_id()), allocation_id, tags: tags::read(gateway.tags()) };
    Some(Live::new(&target.id, spec).status(status))
}

impl NatGateways {
    async fn describe(&self, filters: Vec<Filter>) -> Result<Vec<types::NatGateway>, Fault> {
        let request = self.0.ec2().describe_nat_gateways().set_filter(Some(filters));
        self.0.call(request.into_paginator().items().send().try_collect()).await
    }
}

impl Driver for NatGateways {
    type Kind = NatGateway;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<NatGateway>]) -> Result<Vec<Live<NatGateway>>, Fault> {
        let gateways = self.describe(vec![id_filter("nat-gateway-id", targets)]).await?;
        let of = |target: &Target<_>| gateways.iter().find(|gateway| gateway.nat_gateway_id() == Some(&target.id));
        Ok(targets.iter().filter_map(|target| live(of(target)?, target)).collect())
    }

    async fn find(&self, _: &NatGateway, search: &Search) -> Result<Vec<String>, Fault> {
        let mut filters = by_tags(search);
        filters.push(filter("state", ["pending", "available", "deleting"]));
        Ok(self.describe(filters).await?.into_iter().filter_map(|gateway| gateway.nat_gateway_id).collect())
    }

    async fn create(&self, gateway: &NatGateway, token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_nat_gateway().client_token(token).subnet_id(&gateway.subnet_id);
        let request = request.allocation_id(&gateway.allocation_id);
        let request = request.tag_specifications(tags::on_create(ResourceType::Natgateway, &gateway.tags));
        required(
            self.0.call(request.send()).await?.nat_gateway.and_then(|gateway| gateway.nat_gateway_id),
            "gateway id",
        )
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<NatGateway>) -> Result<(), Fault> {
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<NatGateway>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.ec2().delete_nat_gateway().nat_gateway_id(&target.id).send()).await.map(drop)
    }
}
