//! The address blocks of VPCs and subnets. The front keeps all but the first, since one emulator has no others.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::kinds::{SUBNET, VPC};
use super::{Cloud, INVALID};
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, random_hex};

const IPV4_SET: &str = "CidrBlockAssociationSet";
const IPV6_SET: &str = "Ipv6CidrBlockAssociationSet";

pub(in crate::cloud) fn cidr(text: &str) -> Result<IpNet> {
    let invalid = |_| AwsError::new(INVALID, format!("Value ({text}) is invalid. This is not a valid CIDR block."));
    text.parse::<IpNet>().map(|block| block.trunc()).map_err(invalid)
}

pub(in crate::cloud) fn overlap(one: &IpNet, other: &IpNet) -> bool {
    one.contains(other) || other.contains(one)
}

/// The IPv4 and IPv6 blocks of a VPC, a subnet, an association or a request.
pub(in crate::cloud) fn of(item: &Value) -> Vec<IpNet> {
    let links = item.list(IPV4_SET).iter().chain(item.list(IPV6_SET)).chain([item]);
    links.flat_map(|link| [link.text("CidrBlock"), link.text("Ipv6CidrBlock")]).flat_map(str::parse).collect()
}

pub(in crate::cloud) fn has_ipv6(item: &Value) -> bool {
    of(item).iter().any(|block| block.addr().is_ipv6())
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let (mut params, is_subnet) = (params.clone(), action.contains("Subnet"));
    if let Some(text) = params.get_text("CidrBlock") {
        let (block, code) = (cidr(text)?, if is_subnet { "InvalidSubnet.Range" } else { "InvalidVpc.Range" });
        require!((16..=28).contains(&block.prefix_len()), code, "The CIDR '{text}' is invalid.");
        params["CidrBlock"] = block.to_string().into();
    }
    if params["AmazonProvidedIpv6CidrBlock"].take() == true {
        params["Ipv6CidrBlock"] = format!("2600:1f14:1{}:1{}00::/56", random_hex(3), random_hex(1)).into();
    }
    let (kind, vpc) = (if is_subnet { SUBNET } else { VPC }, params.text("VpcId").to_owned());
    match action {
        "CreateVpc" | "CreateSubnet" => {
            if is_subnet {
                let zone = params.get_text("AvailabilityZone").unwrap_or(&cloud.region);
                require!(
                    zone.starts_with(&cloud.region),
                    INVALID,
                    "Value ({zone}) for parameter availabilityZone is invalid."
                );
                check_subnet_blocks(cloud, &vpc, &params)?;
            }
            let ipv6 = params["Ipv6CidrBlock"].take();
            let id = cloud.ask_ec2(action, &params)?[kind.noun].text(kind.id_field).to_owned();
            let ipv4 = json!([link("vpc", "CidrBlock", &params["CidrBlock"])]);
            let ipv6: Value = ipv6.as_str().iter().map(|_| link(kind.resource_type, "Ipv6CidrBlock", &ipv6)).collect();
            cloud.own_mut(&id).merge(&json!({IPV4_SET: (!is_subnet).then_some(ipv4), IPV6_SET: ipv6}));
            if is_subnet {
                cloud.own_mut(&id)["AssignIpv6AddressOnCreation"] = false.into();
            }
            Ok(json!({kind.noun: cloud.one(kind, &id)?}))
        }
        "AssociateVpcCidrBlock" | "AssociateSubnetCidrBlock" => {
            let id = params.text(kind.id_field);
            let item = cloud.one(kind, id)?;
            if is_subnet {
                require!(!has_ipv6(&item), "InvalidSubnet.Conflict", "Subnet {id} already has an IPv6 CIDR block.");
                check_subnet_blocks(cloud, item.text("VpcId"), &params)?;
            }
            let [block] = of(&params)[..] else {
                refuse!("MissingParameter", "The request must contain one CIDR block.")
            };
            require!(
                !of(&item).iter().any(|other| overlap(other, &block)),
                "CidrConflict",
                "The CIDR {block} conflicts with another."
            );
            let (field, set) =
                if params.has("CidrBlock") { ("CidrBlock", IPV4_SET) } else { ("Ipv6CidrBlock", IPV6_SET) };
            let mut link = link(kind.resource_type, field, &params[field]);
            link.copy(&params, &["Ipv6Pool"]);
            // An emulator that has such blocks checks its subnets against them.
            if set == IPV4_SET
                && let Some(answer) = if_implemented(cloud.ask_ec2(action, &params))?
            {
                link["EmulatedId"] = answer["CidrBlockAssociation"]["AssociationId"].clone();
            }
            cloud.own_mut(id)[set] = item.list(set).iter().chain([&link]).cloned().collect();
            Ok(json!({kind.id_field: id, format!("{field}Association"): link}))
        }
        _ => disassociate(cloud, action, params.text("AssociationId")),
    }
}

fn if_implemented(answer: Answer) -> Result<Option<Value>> {
    match answer {
        Err(error) if error.is_not_implemented() => Ok(None),
        other => other.map(Some),
    }
}

fn link(owner_type: &str, field: &str, block: &Value) -> Value {
    let id = format!("{owner_type}-cidr-assoc-0{}", random_hex(16));
    json!({"AssociationId": id, field: block, format!("{field}State"): {"State": "associated"}, "Ipv6Pool": "Amazon"})
}

fn used_blocks(cloud: &mut Cloud, vpc: &str) -> Result<Vec<IpNet>> {
    Ok(cloud.all(SUBNET)?.iter().filter(|subnet| subnet["VpcId"] == vpc).flat_map(of).collect())
}

fn check_subnet_blocks(cloud: &mut Cloud, vpc: &str, params: &Value) -> Result {
    params.get_text("Ipv6CidrBlock").map(cidr).transpose()?;
    let (outer, used) = (of(&cloud.one(VPC, vpc)?), used_blocks(cloud, vpc)?);
    for block in of(params) {
        let is_sized = block.addr().is_ipv4() || [44, 48, 52, 56, 60, 64].contains(&block.prefix_len());
        require!(
            is_sized && outer.iter().any(|outer| outer.contains(&block)),
            "InvalidSubnet.Range",
            "The CIDR '{block}' is invalid."
        );
        require!(
            !used.iter().any(|other| overlap(other, &block)),
            "InvalidSubnet.Conflict",
            "The CIDR '{block}' conflicts with another subnet"
        );
    }
    Ok(())
}

fn disassociate(cloud: &mut Cloud, action: &str, association: &str) -> Answer {
    let kind = if action.contains("Subnet") { SUBNET } else { VPC };
    for (item, set) in cloud.all(kind)?.iter().flat_map(|item| [(item, IPV4_SET), (item, IPV6_SET)]) {
        let (named, rest): (Vec<&Value>, Vec<&Value>) =
            item.list(set).iter().partition(|link| link["AssociationId"] == association);
        let ([link], id) = (&named[..], item.text(kind.id_field)) else { continue };
        require!(
            link["CidrBlock"] != item["CidrBlock"],
            "OperationNotPermitted",
            "The primary CIDR block of {id} cannot be disassociated."
        );
        let is_used = used_blocks(cloud, id)?.iter().any(|inner| of(link).iter().any(|block| block.contains(inner)));
        require!(!is_used, "InvalidCidrBlock.InUse", "The vpc {id} has a subnet in the block {association}");
        if link.has("EmulatedId") {
            cloud.ask_ec2(action, &json!({"AssociationId": link["EmulatedId"]}))?;
        }
        cloud.own_mut(id)[set] = json!(rest);
        return Ok(json!({kind.id_field: id}));
    }
    refuse!(
        format!("Invalid{}CidrBlockAssociationID.NotFound", kind.noun),
        "The association ID '{association}' does not exist"
    )
}
