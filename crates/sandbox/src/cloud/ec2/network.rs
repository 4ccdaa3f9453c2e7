//! VPCs, subnets, internet gateways, addresses and key pairs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::kinds::{
    ADDRESS, EGRESS_GATEWAY, ENDPOINT, GATEWAY, GROUP, INTERFACE, KEY_PAIR, Kind, NAT, SUBNET, TABLE, VPC, is_live,
};
use super::{Cloud, INVALID, blocks, rules};
use crate::error::{Answer, Result};
use crate::json::Fields;

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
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
                !has_nat && !has_node && !cloud.own(INTERFACE).any(|balancer| balancer["VpcId"] == vpc),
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
                !super::nat::holds(cloud, &address),
                "AuthFailure",
                "You do not have permission to access the specified resource."
            );
            require!(
                address.text("AssociationId").is_empty(),
                "InvalidIPAddress.InUse",
                "Address {} is in use.",
                address.text("PublicIp")
            );
        }
        "DeleteKeyPair" => return delete_key_pair(cloud, params),
        "ImportKeyPair" => return import_key_pair(cloud, params),
        "DeleteNetworkInterface" => {
            let id = params.text("NetworkInterfaceId");
            let is_used = cloud.one(INTERFACE, id)?["Status"] == "in-use"
                && cloud.own(INTERFACE).any(|own| own.mentions(id))
                || cloud.own(NAT).any(|gateway| is_live(gateway) && gateway.mentions(id));
            require!(!is_used, "InvalidNetworkInterface.InUse", "Interface: [{id}] in use.");
        }
        _ => {}
    }
    cloud.ask_ec2(action, params)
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

    /// Whether a cluster, a data store or an instance has a network interface in this subnet or security group.
    pub(super) fn is_held(&self, id: &str) -> bool {
        self.here.clusters.values().any(|cluster| cluster.holds(id))
            || self.here.data_services.holds(id)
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
            let has_block = blocks::has_ipv6(&cloud.one(SUBNET, id)?);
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

fn import_key_pair(cloud: &mut Cloud, params: &Value) -> Answer {
    let (name, material) =
        (params.text("KeyName"), BASE64_STANDARD.decode(params.text("PublicKeyMaterial")).unwrap_or_default());
    let material = String::from_utf8_lossy(&material);
    let [algorithm @ ("ssh-rsa" | "ssh-ed25519"), key, ..] = material.split_whitespace().collect::<Vec<_>>()[..] else {
        refuse!("InvalidKey.Format", "Key is not in valid OpenSSH public key format");
    };
    require!(
        !cloud.all(KEY_PAIR)?.iter().any(|pair| pair["KeyName"] == name),
        "InvalidKeyPair.Duplicate",
        "The keypair already exists"
    );
    let answer = cloud.ask_ec2("ImportKeyPair", params)?;
    // AWS puts the pair's name in place of the key's comment.
    let own =
        json!({"PublicKey": format!("{algorithm} {key} {name}\n"), "KeyType": algorithm.trim_start_matches("ssh-")});
    *cloud.own_mut(answer.text("KeyPairId")) = own;
    Ok(answer)
}

fn delete_key_pair(cloud: &mut Cloud, params: &Value) -> Answer {
    let is_named = |pair: &&Value| pair["KeyName"] == params["KeyName"] || pair["KeyPairId"] == params["KeyPairId"];
    let Some(pair) = cloud.all(KEY_PAIR)?.iter().find(is_named).cloned() else { return Ok(json!({"Return": true})) };
    cloud.ask_ec2("DeleteKeyPair", &json!({"KeyName": pair["KeyName"]}))?;
    cloud.forget(pair.text("KeyPairId"));
    Ok(json!({"Return": true, "KeyPairId": pair["KeyPairId"]}))
}
