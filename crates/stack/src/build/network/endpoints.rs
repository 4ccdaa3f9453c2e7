//! Private paths to AWS's services.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_engine::{Address, Input, Tags};

use super::access::HTTPS;
use super::{Network, Peer, SubnetRef, ingress, security_group};
use crate::build::context::text_of;
use crate::build::{Built, Context, identity};
use crate::kinds::network::{GatewayEndpoint, InterfaceEndpoint};
use crate::queries::network::{EndpointFacts, EndpointService, ForeignEndpoints, ServiceFacts};

/// What a node with no way to the internet calls, beside S3.
const FOR_NODES: [&str; 4] = ["ec2", "ecr.api", "ecr.dkr", "sts"];

/// Short names of services, each with the path of the field that asks for it.
type Services = BTreeMap<String, String>;

/// Adds the endpoints, and gives what nodes wait for.
pub fn build(cx: &mut Context, network: &Network) -> Built<Vec<Address>> {
    let (gateways, interfaces) = wanted(cx);
    let gateways = cx.each(gateways, |cx, (service, path)| gateway(cx, network, &service, &path));
    if interfaces.is_empty() {
        return gateways;
    }
    let group = security_group(cx, network, "vpc.endpoints.securityGroup", "endpoints", "VPC endpoints", Tags::new());
    let mut needs = cx.each(interfaces, |cx, (service, path)| interface(cx, network, &service, &path, group.id()))?;
    for cidr in &network.cidrs {
        let address = group.address().child("rules").child(cidr);
        needs.push(ingress(cx, address, group.id(), Peer::Cidr(cidr.clone()), HTTPS, "The VPC"));
    }
    needs.extend(gateways?);
    Ok(needs)
}

fn wanted(cx: &Context) -> (Services, Services) {
    let (config, mut gateways, mut interfaces) = (cx.config, Services::new(), Services::new());
    let (private, given) = (&config.private_cluster, &config.vpc.endpoints);
    let listed = |path: &str, names: Vec<String>| {
        names.into_iter().enumerate().map(|(index, name)| (name, format!("{path}[{index}]"))).collect::<Services>()
    };
    if private.enabled == Some(true) && private.skip_endpoint_creation != Some(true) {
        let logs = !config.cloud_watch.cluster_logging.enabled_types().is_empty();
        let also = [("logs", logs), ("eks-auth", identity::runs_pod_identity_agent(config))]
            .into_iter()
            .filter(|(_, needed)| *needed);
        let implied = |name: &str| (name.to_owned(), "privateCluster.enabled".to_owned());
        gateways.extend([implied("s3")]);
        interfaces.extend(FOR_NODES.into_iter().chain(also.map(|(name, _)| name)).map(implied));
        interfaces
            .extend(listed("privateCluster.additionalEndpointServices", private.additional_endpoint_services.clone()));
    }
    gateways.extend(listed("vpc.endpoints.gateway", given.gateway.iter().map(text_of).collect()));
    interfaces.extend(listed("vpc.endpoints.interface", given.interface.clone()));
    (gateways, interfaces)
}

/// Outside the commercial regions some names begin with the partition's domain and others do not, so AWS is asked.
fn service(cx: &mut Context, short: &str, path: &str, gateway: bool) -> Built<ServiceFacts> {
    let region = &cx.account.region;
    let mut prefixes = vec![cx.account.domain().rsplit('.').collect::<Vec<_>>().join("."), "com.amazonaws".to_owned()];
    prefixes.dedup();
    let names = prefixes.iter().map(|prefix| format!("{prefix}.{region}.{short}")).collect();
    cx.ask(EndpointService { names, gateway })?.ok_or_else(|| {
        let message = format!("{region} has no {} endpoint for {short}", if gateway { "gateway" } else { "interface" });
        cx.reject(path, message, "`aws ec2 describe-vpc-endpoint-services` lists them; write what follows the region")
    })
}

/// AWS refuses a second endpoint for one route table, or for one DNS name.
fn check_no_rival(cx: &mut Context, network: &Network, path: &str, is_rival: impl Fn(&EndpointFacts) -> bool) -> Built {
    let Some(vpc_id) = network.known_vpc_id.clone() else { return Ok(()) };
    let others = cx.ask(ForeignEndpoints { vpc_id, stack: cx.name().to_owned() })?;
    let Some(rival) = others.into_iter().find(is_rival) else { return Ok(()) };
    let hint = match path {
        "privateCluster.enabled" => {
            "set `skipEndpointCreation: true`, and list what the VPC lacks under `vpc.endpoints`"
        }
        _ => "leave it out: the cluster will use that one",
    };
    Err(cx.reject(path, format!("the VPC already has {} for {}", rival.id, rival.service), hint))
}

fn gateway(cx: &mut Context, network: &Network, short: &str, path: &str) -> Built<Address> {
    let address = Address::from("vpc.endpoints.gateway").child(short);
    let mut route_table_ids: Vec<Input> = Vec::new();
    // Public subnets that are someone else's are no part of a private cluster.
    let private_only = cx.config.private_cluster.enabled == Some(true);
    for subnet in network.subnets.iter().filter(|subnet| subnet.private || !private_only) {
        let Some(table) = &subnet.route_table else {
            let message = format!("the route table of the subnet {} belongs to another account", subnet.key);
            return Err(cx.reject(path, message, "let the VPC's owner make the endpoint"));
        };
        if !route_table_ids.contains(table) {
            route_table_ids.push(table.clone());
        }
    }
    let service = match cx.snapshot.pinned::<GatewayEndpoint>(&address) {
        Some(pinned) => pinned.service,
        None => {
            let name = service(cx, short, path, true)?.name;
            let shares_a_table = |ids: &[String]| ids.iter().any(|id| route_table_ids.contains(&id.into()));
            check_no_rival(cx, network, path, |other| other.service == name && shares_a_table(&other.route_table_ids))?;
            name
        }
    };
    let (vpc_id, tags) = (network.vpc_id.clone(), cx.named_tags(&format!("endpoint-{short}")));
    cx.graph.add(&address, GatewayEndpoint { vpc_id, service, route_table_ids, tags });
    Ok(address)
}

fn interface(cx: &mut Context, network: &Network, short: &str, path: &str, group: Input) -> Built<Address> {
    let address = Address::from("vpc.endpoints.interface").child(short);
    let pinned = cx.snapshot.applied::<InterfaceEndpoint>(&address);
    let in_use = cx.snapshot.pinned::<InterfaceEndpoint>(&address).unwrap_or_default().subnet_ids;
    // It takes one subnet in each zone.
    let has_private = network.subnets.iter().any(|subnet| subnet.private);
    let mut choices: Vec<_> = network.subnets.iter().filter(|subnet| subnet.private == has_private).collect();
    choices.sort_by_key(|subnet| (&subnet.zone, !subnet.is_among(&in_use)));
    choices.dedup_by_key(|subnet| &subnet.zone);
    let facts = match &pinned {
        Some(pinned) if choices.iter().all(|subnet| subnet.is_among(&in_use)) => {
            let zones: BTreeSet<_> = choices.iter().map(|subnet| subnet.zone.clone()).collect();
            ServiceFacts { name: pinned.service.clone(), zones, private_dns: pinned.private_dns }
        }
        _ => service(cx, short, path, false)?,
    };
    if pinned.is_none() && facts.private_dns {
        check_no_rival(cx, network, path, |other| other.service == facts.name && other.private_dns)?;
    }
    let is_served = |subnet: &&SubnetRef| facts.zones.contains(&subnet.zone);
    let subnet_ids: Vec<_> = choices.into_iter().filter(is_served).map(|subnet| subnet.id.clone()).collect();
    if subnet_ids.is_empty() {
        let zones = facts.zones.into_iter().collect::<Vec<_>>().join(", ");
        return Err(cx.reject(path, format!("{short} has endpoints only in {zones}"), "add a subnet in one of them"));
    }
    let spec = InterfaceEndpoint {
        vpc_id: network.vpc_id.clone(),
        service: facts.name,
        subnet_ids,
        security_group_ids: vec![group],
        private_dns: facts.private_dns,
        tags: cx.named_tags(&format!("endpoint-{short}")),
    };
    cx.graph.add(&address, spec);
    Ok(address)
}
