use aws_sdk_ec2::types::{
    self, HostnameType, ResourceType, SubnetCidrBlockStateCode, SubnetIpv6CidrBlockAssociation, SubnetState,
};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::network::Subnet;

use super::leftovers::{self, Scope};
use super::{FILTER_VALUES, by_claim, filter, flag, guard_duty, id_filter, tags};
use crate::Aws;
use crate::reading::{required, text};

pub struct Subnets(pub Aws);

fn state(range: &SubnetIpv6CidrBlockAssociation) -> Option<&SubnetCidrBlockStateCode> {
    range.ipv6_cidr_block_state()?.state()
}

/// The list also holds the ranges that it once had.
fn ipv6_range(subnet: &types::Subnet) -> Option<&SubnetIpv6CidrBlockAssociation> {
    let ranges = subnet.ipv6_cidr_block_association_set();
    ranges.iter().find(|range| state(range) == Some(&SubnetCidrBlockStateCode::Associated))
}

fn live(subnet: &types::Subnet) -> Live<Subnet> {
    let hostname_type = subnet.private_dns_name_options_on_launch().and_then(|options| options.hostname_type());
    let spec = Subnet {
        vpc_id: text(subnet.vpc_id()),
        zone: text(subnet.availability_zone()),
        cidr: text(subnet.cidr_block()),
        ipv6_cidr: ipv6_range(subnet).and_then(|range| range.ipv6_cidr_block.clone()),
        public_addresses: subnet.map_public_ip_on_launch == Some(true),
        ipv6_addresses: subnet.assign_ipv6_address_on_creation == Some(true),
        hostname_type: hostname_type.unwrap_or(&HostnameType::IpName).as_str().to_owned(),
        tags: tags::read(subnet.tags()),
    };
    let moving = subnet.ipv6_cidr_block_association_set().iter().filter_map(state).find(|state| {
        matches!(state, SubnetCidrBlockStateCode::Associating | SubnetCidrBlockStateCode::Disassociating)
    });
    Live::new(text(subnet.subnet_id()), spec).status(match (subnet.state(), moving) {
        (Some(SubnetState::Available), None) => Status::Ready,
        (Some(SubnetState::Available), Some(state)) => Status::Pending(format!("{state} its IPv6 range")),
        (Some(state), _) if state.as_str().starts_with("failed") => {
            Status::Failed { reason: state.to_string(), retry: false }
        }
        (other, _) => Status::Pending(text(other.map(SubnetState::as_str))),
    })
}

impl Subnets {
    /// Takes the first step that is due; the engine comes back for the rest.
    async fn update_ipv6(&self, update: &Update<Subnet>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, ec2) = (update, self.0.ec2());
        // A subnet can assign addresses only while it has a range, and keeps its range while it assigns them.
        let moves = update.changed(&["ipv6Cidr"]);
        let assigns = want.ipv6_addresses && !moves;
        if assigns != live.ipv6_addresses {
            let request = ec2.modify_subnet_attribute().subnet_id(id).assign_ipv6_address_on_creation(flag(assigns));
            self.0.call(request.send()).await?;
        } else if moves && live.ipv6_cidr.is_some() {
            let subnets = describe!(self.0, describe_subnets, vec![filter("subnet-id", [id])]).await?;
            if let Some(association) = subnets.first().and_then(ipv6_range).and_then(|range| range.association_id()) {
                self.0.call(ec2.disassociate_subnet_cidr_block().association_id(association).send()).await?;
            }
        } else if moves {
            let request = ec2.associate_subnet_cidr_block().subnet_id(id).set_ipv6_cidr_block(want.ipv6_cidr.clone());
            self.0.call(request.send()).await?;
        }
        Ok(())
    }
}

impl Driver for Subnets {
    type Kind = Subnet;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<Subnet>]) -> Result<Vec<Live<Subnet>>, Fault> {
        Ok(describe!(self.0, describe_subnets, vec![id_filter("subnet-id", targets)]).await?.iter().map(live).collect())
    }

    async fn find(&self, subnet: &Subnet, search: &Search) -> Result<Vec<String>, Fault> {
        let filters = by_claim(search, [("vpc-id", &subnet.vpc_id), ("cidr-block", &subnet.cidr)]);
        Ok(describe!(self.0, describe_subnets, filters)
            .await?
            .into_iter()
            .filter_map(|found| found.subnet_id)
            .collect())
    }

    async fn create(&self, subnet: &Subnet, _token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_subnet().vpc_id(&subnet.vpc_id).availability_zone(&subnet.zone);
        let request = request.cidr_block(&subnet.cidr).set_ipv6_cidr_block(subnet.ipv6_cidr.clone());
        let request = request.tag_specifications(tags::on_create(ResourceType::Subnet, &subnet.tags));
        required(self.0.call(request.send()).await?.subnet.and_then(|subnet| subnet.subnet_id), "subnet id")
    }

    async fn update(&self, update: &Update<Subnet>) -> Result<(), Fault> {
        let Update { id, want, live, .. } = update;
        // One attribute a call.
        let modify = || self.0.ec2().modify_subnet_attribute().subnet_id(id);
        if update.changed(&["publicAddresses"]) {
            self.0.call(modify().map_public_ip_on_launch(flag(want.public_addresses)).send()).await?;
        }
        if update.changed(&["hostnameType"]) {
            self.0
                .call(modify().private_dns_hostname_type_on_launch(want.hostname_type.as_str().into()).send())
                .await?;
        }
        self.update_ipv6(update).await?;
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<Subnet>, deletion: &Deletion) -> Result<(), Fault> {
        guard_duty::vacate(&self.0, &spec.vpc_id, id, deletion.whole_stack).await?;
        let delete = || self.0.call(self.0.ec2().delete_subnet().subnet_id(id).send());
        leftovers::delete_past(&self.0, Scope::Subnet { id, vpc_id: &spec.vpc_id }, &spec.tags, delete).await
    }
}
