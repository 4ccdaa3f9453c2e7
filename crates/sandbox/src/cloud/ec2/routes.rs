//! Route tables, routes and associations.

use serde_json::{Value, json};

use super::kinds::{ENDPOINT, Kind, NAT, SUBNET, TABLE, is_live};
use super::{Cloud, INVALID, blocks, endpoints, network};
use crate::error::{Answer, Result};
use crate::json::Fields;

const DESTINATIONS: [&str; 3] = ["DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"];
const TARGETS: [&str; 11] = [
    "GatewayId",
    "NatGatewayId",
    "EgressOnlyInternetGatewayId",
    "TransitGatewayId",
    "VpcPeeringConnectionId",
    "NetworkInterfaceId",
    "InstanceId",
    "VpcEndpointId",
    "LocalGatewayId",
    "CarrierGatewayId",
    "CoreNetworkArn",
];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.text("RouteTableId");
    match action {
        "CreateRoute" | "ReplaceRoute" | "DeleteRoute" => return change_route(cloud, action, params),
        "AssociateRouteTable" if params.has("SubnetId") => {
            let subnet = cloud.one(SUBNET, params.text("SubnetId"))?;
            require!(
                cloud.one(TABLE, id)?["VpcId"] == subnet["VpcId"],
                INVALID,
                "Route table {id} and the subnet belong to different networks"
            );
            if let Some((table, link)) = association(cloud, "SubnetId", params.text("SubnetId"))? {
                require!(
                    table == id,
                    "Resource.AlreadyAssociated",
                    "the specified association for route table {id} conflicts with an existing association"
                );
                return Ok(
                    json!({"AssociationId": link["RouteTableAssociationId"], "AssociationState": {"State": "associated"}}),
                );
            }
        }
        "DisassociateRouteTable" | "ReplaceRouteTableAssociation" => {
            let id = params.text("AssociationId");
            let Some((_, link)) = association(cloud, "RouteTableAssociationId", id)? else {
                refuse!("InvalidAssociationID.NotFound", "The association ID '{id}' does not exist");
            };
            require!(
                !link.is("Main") || params.has("RouteTableId"),
                INVALID,
                "cannot disassociate the main route table association {id}"
            );
        }
        "DeleteRouteTable" => {
            let is_free = cloud.one(TABLE, id)?.list("Associations").is_empty();
            require!(is_free, "DependencyViolation", "The routeTable '{id}' has dependencies and cannot be deleted.");
            endpoints::drop_table(cloud, id);
        }
        _ => {}
    }
    cloud.ask_ec2(action, params)
}

fn association(cloud: &mut Cloud, field: &str, id: &str) -> Result<Option<(String, Value)>> {
    Ok(cloud.all(TABLE)?.iter().find_map(|table| {
        let link = table.list("Associations").iter().find(|link| link[field] == id)?;
        Some((table.text("RouteTableId").into(), link.clone()))
    }))
}

pub(in crate::cloud) fn destination(route: &Value) -> &str {
    DESTINATIONS.iter().find_map(|field| route.get_text(field)).unwrap_or_default()
}

pub(in crate::cloud) fn target(route: &Value) -> &str {
    TARGETS.iter().find_map(|field| route.get_text(field)).unwrap_or_default()
}

fn change_route(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.text("RouteTableId");
    let table = cloud.one(TABLE, id)?;
    let count = |fields: &[&str]| fields.iter().filter(|field| params.has(field)).count();
    require!(count(&DESTINATIONS) == 1, "MissingParameter", "The request must contain exactly one destination.");
    let mut params = params.clone();
    for (field, is_ipv6) in [(DESTINATIONS[0], false), (DESTINATIONS[1], true)] {
        if let Some(block) = params.get_text(field).map(blocks::cidr).transpose()? {
            require!(block.addr().is_ipv6() == is_ipv6, INVALID, "Value ({block}) for parameter {field} is invalid.");
            params[field] = block.to_string().into();
        }
    }
    let to = destination(&params);
    match (action, table.list("Routes").iter().find(|route| destination(route) == to)) {
        ("CreateRoute", None) => {}
        ("CreateRoute", Some(_)) => refuse!("RouteAlreadyExists", "The route identified by {to} already exists."),
        ("DeleteRoute", None) => refuse!("InvalidRoute.NotFound", "no route with destination {to} in route table {id}"),
        (_, None) => {
            refuse!(INVALID, "There is no route defined for '{to}' in the route table. Use CreateRoute instead.")
        }
        (_, Some(route)) => {
            require!(route["GatewayId"] != "local", INVALID, "cannot remove local route {to} in route table {id}")
        }
    }
    if action != "DeleteRoute" {
        let targets = TARGETS.iter().filter(|field| params.has(field)).count();
        require!(targets == 1, "InvalidParameterCombination", "The request must contain exactly one target.");
        let via = target(&params);
        if let Some(kind) = Kind::of(via) {
            let item = cloud.one(kind, via)?;
            require!(
                is_live(&item) && item["State"] != "deleting",
                "InvalidNatGatewayID.NotFound",
                "The natGateway ID '{via}' does not exist"
            );
            require!(
                item.mentions(table.text("VpcId")),
                INVALID,
                "route table {id} and network gateway {via} belong to different networks"
            );
        }
    }
    // One emulator has IPv4 destinations only, so the front keeps the other routes.
    if !params.has(DESTINATIONS[0]) {
        let mut route = json!({});
        route.copy(&params, &[&DESTINATIONS[..], &TARGETS].concat());
        let own = cloud.own_mut(id);
        let others = own.list("OwnRoutes").iter().filter(|other| destination(other) != to);
        own["OwnRoutes"] = others.chain((action != "DeleteRoute").then_some(&route)).cloned().collect();
        return Ok(json!({"Return": true}));
    }
    // Emulators lose or keep parts of a route that is replaced in place.
    if action == "ReplaceRoute" {
        cloud.ask_ec2("DeleteRoute", &params)?;
        return cloud.ask_ec2("CreateRoute", &params);
    }
    cloud.ask_ec2(action, &params)
}

pub(super) fn complete_table(cloud: &Cloud, table: &mut Value) {
    let mut routes = [table.list("Routes"), table.list("OwnRoutes")].concat();
    for route in &mut routes {
        route.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| value != ""));
        let via = target(route);
        let is_lost = match Kind::of(via).map(|kind| kind.noun) {
            Some("NatGateway") => !cloud.own(NAT).any(|gateway| gateway["NatGatewayId"] == via && is_live(gateway)),
            Some("InternetGateway") => cloud.here.ec2.own.get(via).is_some_and(|gateway| gateway.is("IsDetached")),
            _ => false,
        };
        route["Origin"] = if via == "local" { "CreateRouteTable" } else { "CreateRoute" }.into();
        route["State"] = if is_lost { "blackhole" } else { "active" }.into();
    }
    for endpoint in cloud.own(ENDPOINT).filter(|endpoint| is_live(endpoint)) {
        if endpoint["RouteTableIds"].mentions(table.text("RouteTableId")) {
            let list = endpoints::prefix_list(endpoint.text("ServiceName"));
            routes.push(json!({"DestinationPrefixListId": list, "GatewayId": endpoint["VpcEndpointId"], "Origin": "CreateRoute", "State": "active"}));
        }
    }
    table["Routes"] = routes.into();
}

/// The target of a subnet's working IPv4 default route.
pub(in crate::cloud) fn way_out(cloud: &mut Cloud, subnet: &Value) -> Result<Option<String>> {
    let tables = cloud.all(TABLE)?;
    let own = tables.iter().find(|table| table["Associations"].mentions(subnet.text("SubnetId")));
    let main = || tables.iter().find(|table| table["VpcId"] == subnet["VpcId"] && network::comes_with_vpc(table));
    let mut routes = own.or_else(main).into_iter().flat_map(|table| table.list("Routes"));
    Ok(routes
        .find(|route| destination(route) == "0.0.0.0/0" && route["State"] == "active")
        .map(|route| target(route).into()))
}
