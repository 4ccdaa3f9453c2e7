use aws_sdk_ec2::types::{self, AttachmentStatus, ResourceType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::InternetGateway;

use super::{FILTER_VALUES, by_tags, id_filter, leftovers, tags};
use crate::Aws;
use crate::reading::{IfFound, required, text};

pub struct InternetGateways(pub Aws);

fn live(gateway: &types::InternetGateway) -> Live<InternetGateway> {
    // AWS calls an attachment that works `available`, which the SDK does not know.
    let attachment = gateway.attachments().iter().find(|one| one.state() != Some(&AttachmentStatus::Detached));
    let spec =
        InternetGateway { vpc_id: text(attachment.and_then(|one| one.vpc_id())), tags: tags::read(gateway.tags()) };
    Live::new(text(gateway.internet_gateway_id()), spec).status(match attachment.and_then(|one| one.state()) {
        Some(state @ (AttachmentStatus::Attaching | AttachmentStatus::Detaching)) => Status::Pending(state.to_string()),
        _ => Status::Ready,
    })
}

impl Driver for InternetGateways {
    type Kind = InternetGateway;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<InternetGateway>]) -> Result<Vec<Live<InternetGateway>>, Fault> {
        let filters = vec![id_filter("internet-gateway-id", targets)];
        Ok(describe!(self.0, describe_internet_gateways, filters).await?.iter().map(live).collect())
    }

    async fn find(&self, _: &InternetGateway, search: &Search) -> Result<Vec<String>, Fault> {
        let gateways = describe!(self.0, describe_internet_gateways, by_tags(search)).await?;
        Ok(gateways.into_iter().filter_map(|gateway| gateway.internet_gateway_id).collect())
    }

    async fn create(&self, gateway: &InternetGateway, _token: &str) -> Result<String, Fault> {
        let tags = tags::on_create(ResourceType::InternetGateway, &gateway.tags);
        let answer = self.0.call(self.0.ec2_once().create_internet_gateway().tag_specifications(tags).send()).await?;
        required(answer.internet_gateway.and_then(|gateway| gateway.internet_gateway_id), "gateway id")
    }

    async fn update(&self, update: &Update<InternetGateway>) -> Result<(), Fault> {
        let Update { id, want, live, .. } = update;
        if update.changed(&["vpcId"]) {
            self.0
                .call(self.0.ec2().attach_internet_gateway().internet_gateway_id(id).vpc_id(&want.vpc_id).send())
                .await?;
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<InternetGateway>, _: &Deletion) -> Result<(), Fault> {
        if !spec.vpc_id.is_empty() {
            let detach = self.0.ec2().detach_internet_gateway().internet_gateway_id(id).vpc_id(&spec.vpc_id);
            if let Err(fault) = self.0.call(detach.send()).await.if_found() {
                return Err(leftovers::name_public_interfaces(&self.0, &spec.vpc_id, fault).await);
            }
        }
        self.0.call(self.0.ec2().delete_internet_gateway().internet_gateway_id(id).send()).await.map(drop)
    }
}
