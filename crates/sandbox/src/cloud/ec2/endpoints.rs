//! VPC endpoints, which the front keeps whole.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::kinds::{ENDPOINT, GROUP, Kind, SUBNET, is_live};
use super::{Cloud, filter, network, new_id, offers};
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, now};

const INVALID: &str = "InvalidParameter";
const GATEWAY_SERVICES: [&str; 2] = ["s3", "dynamodb"];
const INTERFACE_SERVICES: &str = "acm-pca aps-workspaces autoscaling cloudformation dynamodb ebs ec2 ec2messages ecr.api \
    ecr.dkr eks eks-auth elasticache elasticfilesystem elasticloadbalancing events guardduty-data kms lambda logs \
    monitoring rds route53 s3 secretsmanager sns sqs ssm ssmmessages sts xray";
const ALLOW_ALL: &str =
    r#"{"Version":"2008-10-17","Statement":[{"Effect":"Allow","Principal":"*","Action":"*","Resource":"*"}]}"#;
const MEMBERS: [&str; 3] = ["RouteTableIds", "SubnetIds", "SecurityGroupIds"];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    match action {
        "CreateVpcEndpoint" => create(cloud, params),
        "ModifyVpcEndpoint" => modify(cloud, params),
        "DeleteVpcEndpoints" => delete(cloud, params),
        "DescribeVpcEndpointServices" => describe_services(cloud, params),
        _ => Err(AwsError::not_implemented(format!("ec2:{action}"))),
    }
}

pub(super) fn prefix_list(service: &str) -> &'static str {
    if service.ends_with(".s3") { "pl-68a54001" } else { "pl-00a54069" }
}

/// Each service's full name and endpoint type. In China most interface services have a prefix of their own.
fn services(cloud: &Cloud) -> Vec<(String, &'static str)> {
    let name = |service: &str| format!("com.amazonaws.{}.{service}", cloud.region);
    let has_prefix = |service: &str| {
        cloud.partition() == "aws-cn"
            && !["logs", "monitoring", "kms", "ssm", "ssmmessages", "ec2messages"].contains(&service)
    };
    let interface =
        |service| (format!("{}{}", if has_prefix(service) { "cn." } else { "" }, name(service)), "Interface");
    GATEWAY_SERVICES
        .map(|service| (name(service), "Gateway"))
        .into_iter()
        .chain(INTERFACE_SERVICES.split(' ').map(interface))
        .collect()
}

fn describe_services(cloud: &mut Cloud, params: &Value) -> Answer {
    let (wanted, services) = (params.texts("ServiceNames"), services(cloud));
    if let Some(name) = wanted.iter().find(|name| !services.iter().any(|service| service.0 == **name)) {
        refuse!("InvalidServiceName", "The Vpc Endpoint Service '{name}' does not exist");
    }
    let zones = offers::zones(cloud)?;
    let zones: Vec<&str> = zones.iter().map(|zone| zone.text("ZoneName")).collect();
    let types: Vec<&str> = params
        .list("Filters")
        .iter()
        .filter(|filter| filter["Name"] == "service-type")
        .flat_map(|filter| filter.texts("Values"))
        .collect();
    let details = (services.iter())
        .filter(|(name, kind)| (wanted.is_empty() || wanted.contains(&name.as_str())) && (types.is_empty() || types.contains(kind)))
        .map(|(name, kind)| {
            let mut detail = json!({"ServiceName": name, "ServiceType": [{"ServiceType": kind}], "AvailabilityZones": zones, "Owner": "amazon"});
            if *kind == "Interface" && !name.ends_with(".dynamodb") {
                detail["PrivateDnsName"] = name.rsplit('.').collect::<Vec<_>>().join(".").into();
            }
            detail
        });
    let mut params = params.clone();
    params["Filters"]
        .as_array_mut()
        .into_iter()
        .for_each(|filters| filters.retain(|filter| filter["Name"] != "service-type"));
    let mut answer = filter::select("DescribeVpcEndpointServices", &params, "ServiceDetails", details.collect())?;
    answer["ServiceNames"] = answer.list("ServiceDetails").iter().map(|detail| detail["ServiceName"].clone()).collect();
    Ok(answer)
}

fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let (service, kind) = (params.text("ServiceName"), params.get_text("VpcEndpointType").unwrap_or("Gateway"));
    let offered: Vec<&str> =
        services(cloud).into_iter().filter(|offer| offer.0 == service).map(|offer| offer.1).collect();
    require!(!offered.is_empty(), "InvalidServiceName", "The Vpc Endpoint Service '{service}' does not exist");
    require!(
        offered.contains(&kind),
        INVALID,
        "Endpoint type ({kind}) does not match available service types ({offered:?})."
    );
    let id = new_id(ENDPOINT);
    let mut endpoint = json!({
        "VpcEndpointId": id, "VpcEndpointType": kind, "State": "pending", "OwnerId": cloud.account, "CreationTimestamp": now(),
        "PolicyDocument": ALLOW_ALL, "PrivateDnsEnabled": kind == "Interface", "RequesterManaged": false, "IpAddressType": "ipv4",
        "RouteTableIds": [], "SubnetIds": [], "SecurityGroupIds": [], "DnsEntries": [], "NetworkInterfaceIds": [],
    });
    endpoint
        .copy(params, &["VpcId", "ServiceName", "PolicyDocument", "PrivateDnsEnabled", "IpAddressType", "DnsOptions"]);
    endpoint.copy(params, &MEMBERS);
    if kind == "Interface" && !params.has("SecurityGroupIds") {
        let groups = cloud.all(GROUP)?;
        let default = groups.iter().filter(|group| group["VpcId"] == params["VpcId"] && network::comes_with_vpc(group));
        endpoint["SecurityGroupIds"] = default.map(|group| group["GroupId"].clone()).collect();
    }
    let endpoint = store(cloud, endpoint)?;
    cloud.after(if kind == "Gateway" { "CreateGatewayVpcEndpoint" } else { "CreateVpcEndpoint" }, move |cloud| {
        let mut pending = cloud.here.ec2.own.get_mut(&id).filter(|endpoint| endpoint["State"] == "pending");
        pending.iter_mut().for_each(|endpoint| endpoint["State"] = "available".into());
        Ok(())
    });
    Ok(json!({"VpcEndpoint": endpoint, "ClientToken": params["ClientToken"]}))
}

fn modify(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text("VpcEndpointId");
    let mut endpoint = cloud.one(ENDPOINT, id)?;
    require!(endpoint["State"] == "available", "InvalidState", "The endpoint {id} is {}.", endpoint.text("State"));
    for field in MEMBERS {
        let mut ids: BTreeSet<&str> =
            endpoint.texts(field).into_iter().chain(params.texts(&format!("Add{field}"))).collect();
        ids.retain(|id| !params[format!("Remove{field}")].mentions(id));
        endpoint[field] = json!(ids);
    }
    endpoint.copy(params, &["PolicyDocument", "PrivateDnsEnabled", "IpAddressType", "DnsOptions"]);
    if params.is("ResetPolicy") {
        endpoint["PolicyDocument"] = ALLOW_ALL.into();
    }
    store(cloud, endpoint)?;
    Ok(json!({"Return": true}))
}

fn store(cloud: &mut Cloud, mut endpoint: Value) -> Answer {
    check(cloud, &endpoint)?;
    endpoint["Groups"] = endpoint.texts("SecurityGroupIds").iter().map(|id| json!({"GroupId": id})).collect();
    *cloud.own_mut(endpoint.text("VpcEndpointId")) = endpoint.clone();
    Ok(endpoint)
}

fn check(cloud: &mut Cloud, endpoint: &Value) -> Result {
    let (vpc, service) = (endpoint.text("VpcId"), endpoint.text("ServiceName"));
    let is_gateway = endpoint["VpcEndpointType"] == "Gateway";
    let mut zones = BTreeSet::new();
    for (field, id) in
        MEMBERS.into_iter().flat_map(|field| endpoint.texts(field).into_iter().map(move |id| (field, id)))
    {
        require!(
            is_gateway == (field == "RouteTableIds"),
            INVALID,
            "{field} are not supported for this endpoint type."
        );
        let member = cloud.one(Kind::of(id).unwrap_or(SUBNET), id)?;
        require!(member["VpcId"] == vpc, INVALID, "{id} does not belong to {vpc}.");
        let is_alone = field != "SubnetIds" || zones.insert(member.text("AvailabilityZone").to_owned());
        require!(
            is_alone,
            "DuplicateSubnetsInSameZone",
            "Found another VPC endpoint subnet in the availability zone of {id}."
        );
    }
    let has_dns = endpoint.is("PrivateDnsEnabled");
    require!(!is_gateway || !has_dns, INVALID, "Private DNS is not supported for gateway endpoints.");
    require!(
        !has_dns || cloud.dns_attributes(vpc)? == (true, true),
        INVALID,
        "Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for {vpc}"
    );
    let is_rival = |other: &&Value| is_live(other) && other["VpcId"] == vpc && other["ServiceName"] == service;
    for other in
        cloud.own(ENDPOINT).filter(is_rival).filter(|other| other["VpcEndpointId"] != endpoint["VpcEndpointId"])
    {
        require!(
            !has_dns || !other.is("PrivateDnsEnabled"),
            INVALID,
            "private-dns-enabled cannot be set because there is already a conflicting DNS domain for {service} in the VPC {vpc}"
        );
        if let Some(table) =
            endpoint.texts("RouteTableIds").into_iter().find(|table| other["RouteTableIds"].mentions(table))
        {
            refuse!(
                "RouteAlreadyExists",
                "route table {table} already has a route with destination-prefix-list-id {}",
                prefix_list(service)
            );
        }
    }
    Ok(())
}

fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let mut unsuccessful = Vec::new();
    for id in params.texts("VpcEndpointIds").into_iter().map(String::from) {
        let Ok(endpoint) = cloud.one(ENDPOINT, &id) else {
            let error = json!({"Code": "InvalidVpcEndpoint.NotFound", "Message": format!("The Vpc Endpoint Id '{id}' does not exist")});
            unsuccessful.push(json!({"ResourceId": id, "Error": error}));
            continue;
        };
        cloud.own_mut(&id)["State"] = "deleting".into();
        let wait =
            if endpoint["VpcEndpointType"] == "Gateway" { "CreateGatewayVpcEndpoint" } else { "DeleteVpcEndpoints" };
        cloud.after(wait, move |cloud| {
            cloud.own_mut(&id)["State"] = "deleted".into();
            Ok(())
        });
    }
    Ok(json!({"Unsuccessful": unsuccessful}))
}

/// A route table that is deleted leaves its endpoints.
pub(super) fn drop_table(cloud: &mut Cloud, table: &str) {
    let lists = cloud.here.ec2.own.values_mut().filter_map(|item| item.get_mut("RouteTableIds")?.as_array_mut());
    lists.for_each(|tables| tables.retain(|id| id != table));
}
