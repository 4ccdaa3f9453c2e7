//! NAT gateways, which are accepted first and checked later.

use serde_json::{Value, json};

use super::kinds::{ADDRESS, GATEWAY, INTERFACE, NAT, SUBNET, is_live};
use super::{Cloud, network};
use crate::error::{Answer, AwsError, Result, found};
use crate::faults;
use crate::json::{Fields, now, random_hex};

pub(super) fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    if params["AvailabilityMode"] == "regional" {
        return Err(AwsError::not_implemented("regional NAT gateways"));
    }
    let is_public = params["ConnectivityType"] != "private";
    require!(
        params.has("AllocationId") == is_public,
        "MissingParameter",
        "A public NAT gateway, and only that, takes an AllocationId."
    );
    let subnet = cloud.one(SUBNET, params.text("SubnetId"))?;
    let address = params.get_text("AllocationId").map(|id| cloud.one(ADDRESS, id)).transpose()?.unwrap_or_default();
    let failure = failure(cloud, &subnet, &address)?;
    // Emulators never give the address back, so the front does the associating.
    let request = json!({"SubnetId": params["SubnetId"], "ConnectivityType": "private", "TagSpecifications": params["TagSpecifications"]});
    let emulated = cloud.ask_ec2("CreateNatGateway", &request)?["NatGateway"].take();
    let id = emulated.text("NatGatewayId").to_owned();
    let mut link = json!({"IsPrimary": true, "AllocationId": params["AllocationId"]});
    link.copy(&emulated["NatGatewayAddresses"][0], &["NetworkInterfaceId", "PrivateIp"]);
    if failure.is_none() && is_public {
        link.merge(&json!({"PublicIp": address["PublicIp"], "AssociationId": format!("eipassoc-0{}", random_hex(16))}));
    }
    let gateway = json!({
        "NatGatewayId": id, "SubnetId": subnet["SubnetId"], "VpcId": subnet["VpcId"], "State": "pending", "CreateTime": now(),
        "ConnectivityType": params.or("ConnectivityType", "public"), "AvailabilityMode": "zonal", "NatGatewayAddresses": [link],
    });
    *cloud.own_mut(&id) = gateway.clone();
    cloud.after("CreateNatGateway", move |cloud| match (cloud.own_mut(&id), failure) {
        (gateway, _) if gateway["State"] != "pending" => Ok(()),
        (gateway, None) => {
            gateway["State"] = "available".into();
            Ok(())
        }
        (gateway, Some((code, message))) => {
            gateway.merge(&json!({"FailureCode": code, "FailureMessage": message}));
            remove(cloud, &id, "failed")
        }
    });
    Ok(json!({"NatGateway": gateway, "ClientToken": params["ClientToken"]}))
}

fn failure(cloud: &mut Cloud, subnet: &Value, address: &Value) -> Result<Option<(&'static str, String)>> {
    let (vpc, subnet, allocation) = (subnet.text("VpcId"), subnet.text("SubnetId"), address.text("AllocationId"));
    Ok(if cloud.is_unreadable(subnet) {
        Some((
            "InvalidSubnetID.NotFound",
            format!("The specified subnet {subnet} does not exist or could not be found."),
        ))
    } else if cloud.is_unreadable(allocation) {
        Some((
            "InvalidAllocationID.NotFound",
            format!("Elastic IP address {allocation} could not be associated with this NAT gateway"),
        ))
    } else if !address.text("AssociationId").is_empty() {
        Some(("Resource.AlreadyAssociated", format!("Elastic IP address {allocation} is already associated")))
    } else if !address.is_null() && !network::names(cloud, &[GATEWAY], vpc)? {
        Some(("Gateway.NotAttached", format!("Network {vpc} has no Internet gateway attached")))
    } else if cloud.faults(|faults| faults::take(&mut faults.failing_nat_gateways)) {
        Some(("InternalError", "An internal error prevented the NAT gateway's creation. Try again.".into()))
    } else {
        None
    })
}

pub(super) fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text("NatGatewayId").to_owned();
    let answer = json!({"NatGatewayId": id});
    match cloud.one(NAT, &id)?.text("State") {
        "deleted" | "deleting" => {}
        "failed" => cloud.own_mut(&id)["State"] = "deleted".into(),
        _ => {
            cloud.own_mut(&id)["State"] = "deleting".into();
            cloud.after("DeleteNatGateway", move |cloud| remove(cloud, &id, "deleted"));
        }
    }
    Ok(answer)
}

fn remove(cloud: &mut Cloud, id: &str, state: &str) -> Result {
    let gateway = cloud.own_mut(id);
    gateway.merge(&json!({"State": state, "DeleteTime": now()}));
    let interface = gateway["NatGatewayAddresses"][0].text("NetworkInterfaceId").to_owned();
    let freed = freeing(&gateway["NatGatewayAddresses"][0]);
    cloud.note_birth(&freed);
    cloud.ask_ec2("DeleteNatGateway", &json!({"NatGatewayId": id}))?;
    if found(cloud.one(INTERFACE, &interface))?.is_some() {
        cloud.ask_ec2("DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface}))?;
    }
    Ok(())
}

fn freeing(address: &Value) -> String {
    format!("{} is free", address.text("AllocationId"))
}

/// A gateway keeps its address for a moment after it reads as deleted.
pub(super) fn holds(cloud: &Cloud, address: &Value) -> bool {
    let has_it = |gateway: &Value| gateway["NatGatewayAddresses"][0]["AllocationId"] == address["AllocationId"];
    cloud.own(NAT).any(|gateway| is_live(gateway) && has_it(gateway)) || cloud.is_unreadable(&freeing(address))
}

pub(super) fn complete_address(cloud: &Cloud, address: &mut Value) {
    for link in cloud.own(NAT).filter(|gateway| is_live(gateway)).map(|gateway| &gateway["NatGatewayAddresses"][0]) {
        if link["AllocationId"] == address["AllocationId"] && link.has("AssociationId") {
            address.copy(link, &["AssociationId", "NetworkInterfaceId"]);
        }
    }
    // Emulators write empty elements where AWS writes none.
    address.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| value != ""));
}
