//! VPCs, subnets, internet gateways, addresses and key pairs.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::kinds::{
    ADDRESS, EGRESS_GATEWAY, ENDPOINT, GATEWAY, GROUP, INTERFACE, KEY_PAIR, Kind, NAT, SUBNET, TABLE, VPC, is_live,
};
use super::{Cloud, INVALID, rules};
use crate::error::{Answer, AwsError, Result};
use crate::json::Fields;

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let mut params = params.clone();
    if let Some(text) = params.get_text("CidrBlock") {
        let block = cidr(text)?;
        let code = if action == "CreateSubnet" { "InvalidSubnet.Range" } else { "InvalidVpc.Range" };
        require!((16..=28).contains(&block.prefix_len()), code, "The CIDR '{text}' is invalid.");
        params["CidrBlock"] = block.to_string().into();
    }
    let params = &params;
    let (vpc, subnet) = (params.text("VpcId"), params.text("SubnetId"));
    match action {
        "DescribeVpcAttribute" if params.text("Attribute").starts_with("enableDns") => {
            let (support, hostnames) = cloud.dns_attributes(vpc)?;
            return Ok(match params.text("Attribute") {
                "enableDnsSupport" => json!({"VpcId": vpc, "EnableDnsSupport": {"Value": support}}),
                _ => json!({"VpcId": vpc, "EnableDnsHostnames": {"Value": hostnames}}),
            });
        }
        "ModifyVpcAttribute" | "ModifySubnetAttribute" => return modify_attribute(cloud, action, params),
        "AssociateVpcCidrBlock" if params.has("CidrBlock") => {
            let block = cidr(params.text("CidrBlock"))?;
            require!(
                !blocks(&cloud.one(VPC, vpc)?).iter().any(|other| overlap(other, &block)),
                "CidrConflict",
                "The CIDR {block} conflicts with another."
            );
        }
        "DisassociateVpcCidrBlock" => check_block_unused(cloud, params.text("AssociationId"))?,
        "CreateSubnet" => check_new_subnet(cloud, params)?,
        "DeleteSubnet" => {
            let is_used = names(cloud, &[NAT, ENDPOINT, INTERFACE], subnet)? || cloud.is_held(subnet);
            require!(!is_used, "DependencyViolation", "The subnet '{subnet}' has dependencies and cannot be deleted.");
            // AWS ends a subnet's association with it; emulators keep it.
            for table in cloud.all(TABLE)? {
                for link in table.list("Associations").iter().filter(|link| link["SubnetId"] == subnet) {
                    cloud.ask_ec2(
                        "DisassociateRouteTable",
                        &json!({"AssociationId": link["RouteTableAssociationId"]}),
                    )?;
                }
            }
        }
        "DeleteVpc" => return delete_vpc(cloud, params),
        "AttachInternetGateway" => {
            let id = params.text("InternetGatewayId");
            let is_free = cloud.one(GATEWAY, id)?.list("Attachments").is_empty();
            require!(is_free, "Resource.AlreadyAssociated", "resource {id} is already attached to a network");
            require!(
                !names(cloud, &[GATEWAY], vpc)?,
                INVALID,
                "Network {vpc} already has an internet gateway attached"
            );
            cloud.own_mut(id)["IsDetached"] = false.into();
        }
        "DetachInternetGateway" => {
            let id = params.text("InternetGatewayId");
            require!(
                cloud.one(GATEWAY, id)?["Attachments"].mentions(vpc),
                "Gateway.NotAttached",
                "resource {id} is not attached to network {vpc}"
            );
            let has_nat =
                cloud.own(NAT).any(|nat| is_live(nat) && nat["VpcId"] == vpc && nat["ConnectivityType"] == "public");
            let has_node =
                cloud.instances().any(|instance| instance["VpcId"] == vpc && instance.is("HasPublicAddress"));
            require!(
                !has_nat && !has_node,
                "DependencyViolation",
                "Network {vpc} has some mapped public address(es). Please unmap those public address(es) before detaching the gateway."
            );
            cloud.own_mut(id)["IsDetached"] = true.into();
        }
        "DeleteInternetGateway" => {
            let id = params.text("InternetGatewayId");
            let is_free = cloud.one(GATEWAY, id)?.list("Attachments").is_empty();
            require!(
                is_free,
                "DependencyViolation",
                "The internetGateway '{id}' has dependencies and cannot be deleted."
            );
        }
        "CreateEgressOnlyInternetGateway" => {
            require!(
                !names(cloud, &[EGRESS_GATEWAY], vpc)?,
                "ResourceLimitExceeded",
                "{vpc} already has an egress-only internet gateway."
            );
        }
        "ReleaseAddress" if params.has("AllocationId") => {
            let address = cloud.one(ADDRESS, params.text("AllocationId"))?;
            require!(
                address.text("AssociationId").is_empty(),
                "InvalidIPAddress.InUse",
                "Address {} is in use.",
                address.text("PublicIp")
            );
        }
        "DeleteKeyPair" => return delete_key_pair(cloud, params),
        _ => {}
    }
    cloud.ask_ec2(action, params)
}

pub(in crate::cloud) fn cidr(text: &str) -> Result<IpNet> {
    let invalid = |_| AwsError::new(INVALID, format!("Value ({text}) is invalid. This is not a valid CIDR block."));
    text.parse::<IpNet>().map(|block| block.trunc()).map_err(invalid)
}

pub(in crate::cloud) fn overlap(one: &IpNet, other: &IpNet) -> bool {
    one.contains(other) || other.contains(one)
}

/// The IPv4 and IPv6 blocks of a VPC or subnet.
pub(in crate::cloud) fn blocks(item: &Value) -> Vec<IpNet> {
    let links = item.list("CidrBlockAssociationSet").iter().chain(item.list("Ipv6CidrBlockAssociationSet"));
    let links = links.filter(|link| !link.mentions("disassociated") && !link.mentions("disassociating"));
    links
        .chain([item])
        .flat_map(|link| [link.text("CidrBlock"), link.text("Ipv6CidrBlock")])
        .flat_map(str::parse)
        .collect()
}

/// Whether a live resource of one of these kinds refers to `id`.
pub(super) fn names(cloud: &mut Cloud, kinds: &[&Kind], id: &str) -> Result<bool> {
    for kind in kinds {
        let refers = |item: &Value| {
            item.as_object().into_iter().flatten().any(|(key, value)| key != kind.tags_field() && value.mentions(id))
        };
        if cloud.all(kind)?.iter().any(|item| is_live(item) && refers(item)) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Cloud {
    /// Whether DNS support and DNS hostnames are on.
    pub(in crate::cloud) fn dns_attributes(&mut self, vpc: &str) -> Result<(bool, bool)> {
        let vpc = self.one(VPC, vpc)?;
        Ok((vpc["EnableDnsSupport"] != false, vpc.or("EnableDnsHostnames", vpc.is("IsDefault")) == true))
    }

    /// Whether a cluster or an instance has a network interface in this subnet or security group.
    pub(super) fn is_held(&self, id: &str) -> bool {
        self.here.clusters.values().any(|cluster| cluster.holds(id))
            || self.instances().any(|instance| instance.mentions(id))
    }
}

fn modify_attribute(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.get_text("VpcId").unwrap_or(params.text("SubnetId"));
    let attributes: Vec<_> = params.as_object().into_iter().flatten().filter(|(_, value)| *value != id).collect();
    let [(name, value)] = attributes[..] else {
        refuse!("InvalidParameterCombination", "Exactly one attribute must be specified.");
    };
    let value = value.get("Value").unwrap_or(value);
    match name.as_str() {
        "EnableDnsHostnames" if value == true => {
            require!(cloud.dns_attributes(id)?.0, INVALID, "DNS hostnames cannot be enabled while DNS support is off.");
        }
        "AssignIpv6AddressOnCreation" if value == true => {
            let has_block = blocks(&cloud.one(SUBNET, id)?).iter().any(|block| block.addr().is_ipv6());
            require!(has_block, INVALID, "Subnet {id} does not contain an IPv6 CIDR block.");
        }
        _ => {}
    }
    if ["EnableDnsSupport", "EnableDnsHostnames", "MapPublicIpOnLaunch"].contains(&name.as_str()) {
        cloud.ask("ec2", action, params)?;
    }
    let own = cloud.own_mut(id);
    match name.strip_suffix("OnLaunch").filter(|name| name.contains("Dns")) {
        Some(name) => own["PrivateDnsNameOptionsOnLaunch"][name.trim_start_matches("PrivateDns")] = value.clone(),
        None => own[name] = value.clone(),
    }
    Ok(json!({}))
}

fn check_new_subnet(cloud: &mut Cloud, params: &Value) -> Result {
    let vpc = cloud.one(VPC, params.text("VpcId"))?;
    let siblings: Vec<IpNet> =
        cloud.all(SUBNET)?.iter().filter(|subnet| subnet["VpcId"] == vpc["VpcId"]).flat_map(blocks).collect();
    for block in blocks(params) {
        let is_sized = block.addr().is_ipv4() || [44, 48, 52, 56, 60, 64].contains(&block.prefix_len());
        require!(
            is_sized && blocks(&vpc).iter().any(|outer| outer.contains(&block)),
            "InvalidSubnet.Range",
            "The CIDR '{block}' is invalid."
        );
        require!(
            !siblings.iter().any(|other| overlap(other, &block)),
            "InvalidSubnet.Conflict",
            "The CIDR '{block}' conflicts with another subnet"
        );
    }
    Ok(())
}

fn check_block_unused(cloud: &mut Cloud, association: &str) -> Result {
    for vpc in cloud.all(VPC)? {
        let links = vpc.list("CidrBlockAssociationSet").iter().chain(vpc.list("Ipv6CidrBlockAssociationSet"));
        for block in links.filter(|link| link["AssociationId"] == association).flat_map(blocks) {
            let subnets = cloud.all(SUBNET)?;
            let mut used = subnets.iter().filter(|subnet| subnet["VpcId"] == vpc["VpcId"]).flat_map(blocks);
            require!(
                !used.any(|inner| block.contains(&inner)),
                "InvalidCidrBlock.InUse",
                "The vpc has a subnet in the block {block}"
            );
        }
    }
    Ok(())
}

fn delete_vpc(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text("VpcId");
    let mut members = cloud.all(TABLE)?;
    members.extend(cloud.all(GROUP)?);
    members.retain(|member| member["VpcId"] == id);
    let is_used =
        !members.iter().all(comes_with_vpc) || names(cloud, &[SUBNET, GATEWAY, EGRESS_GATEWAY, ENDPOINT], id)?;
    require!(!is_used, "DependencyViolation", "The vpc '{id}' has dependencies and cannot be deleted.");
    let answer = cloud.ask_ec2("DeleteVpc", params)?;
    for member in members {
        rules::remove_all(cloud, member.text("GroupId"));
        cloud.forget(member.get_text("GroupId").unwrap_or(member.text("RouteTableId")));
    }
    Ok(answer)
}

/// Whether this is a VPC's default group or main route table.
pub(in crate::cloud) fn comes_with_vpc(item: &Value) -> bool {
    item["GroupName"] == "default" && item.has("VpcId") || item.list("Associations").iter().any(|link| link.is("Main"))
}

fn delete_key_pair(cloud: &mut Cloud, params: &Value) -> Answer {
    let is_named = |pair: &&Value| pair["KeyName"] == params["KeyName"] || pair["KeyPairId"] == params["KeyPairId"];
    let Some(pair) = cloud.all(KEY_PAIR)?.iter().find(is_named).cloned() else { return Ok(json!({"Return": true})) };
    cloud.ask_ec2("DeleteKeyPair", &json!({"KeyName": pair["KeyName"]}))?;
    cloud.forget(pair.text("KeyPairId"));
    Ok(json!({"Return": true, "KeyPairId": pair["KeyPairId"]}))
}
