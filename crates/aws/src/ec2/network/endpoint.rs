use aws_sdk_ec2::operation::create_vpc_endpoint::builders::CreateVpcEndpointFluentBuilder;
use aws_sdk_ec2::types::{DnsOptionsSpecification, Filter, ResourceType, VpcEndpoint, VpcEndpointType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Tags, Target, Update};
use eksctl_stack::kinds::network::{GatewayEndpoint, InterfaceEndpoint};

use super::{FILTER_VALUES, by_tags, id_filter, tags};
use crate::Aws;
use crate::changes::{non_empty, only_in};
use crate::reading::{required, text};

pub struct GatewayEndpoints(pub Aws);
pub struct InterfaceEndpoints(pub Aws);

/// `None` once it is gone. AWS sends states in lower case, and the SDK expects capitals.
pub fn status(endpoint: &VpcEndpoint) -> Option<Status> {
    let state = endpoint.state()?.as_str().to_lowercase();
    Some(match state.as_str() {
        "available" => Status::Ready,
        "deleting" => Status::Deleting,
        "deleted" => return None,
        "failed" | "rejected" | "expired" => {
            let reason = endpoint.failure_reason().or(endpoint.last_error().and_then(|error| error.message()));
            Status::Failed { reason: reason.map_or(state, str::to_owned), retry: false }
        }
        _ => Status::Pending(state),
    })
}

async fn describe<K>(
    aws: &Aws,
    filters: Vec<Filter>,
    kind: VpcEndpointType,
    spec: fn(&VpcEndpoint) -> K,
) -> Result<Vec<Live<K>>, Fault> {
    let endpoints = describe!(aws, describe_vpc_endpoints, filters).await?;
    let live = |one: &VpcEndpoint| Some(Live::new(one.vpc_endpoint_id()?, spec(one)).status(status(one)?));
    Ok(endpoints.iter().filter(|one| one.vpc_endpoint_type() == Some(&kind)).filter_map(live).collect())
}

async fn find(aws: &Aws, search: &Search, kind: VpcEndpointType) -> Result<Vec<String>, Fault> {
    Ok(describe(aws, by_tags(search), kind, |_| ()).await?.into_iter().map(|endpoint| endpoint.id).collect())
}

async fn create(aws: &Aws, request: CreateVpcEndpointFluentBuilder, tags: &Tags, token: &str) -> Result<String, Fault> {
    let request = request.client_token(token).tag_specifications(tags::on_create(ResourceType::VpcEndpoint, tags));
    required(aws.call(request.send()).await?.vpc_endpoint.and_then(|endpoint| endpoint.vpc_endpoint_id), "endpoint id")
}

/// AWS reports a failure to delete inside a success.
pub async fn delete(aws: &Aws, id: &str) -> Result<(), Fault> {
    let answer = aws.call(aws.ec2().delete_vpc_endpoints().vpc_endpoint_ids(id).send()).await?;
    match answer.unsuccessful().first().and_then(|item| item.error()) {
        Some(error) if !error.code().is_some_and(|code| code.contains("NotFound")) => Err(Fault {
            call: Some("ec2:DeleteVpcEndpoints".to_owned()),
            code: error.code.clone(),
            ..Fault::refused(text(error.message())).hint("mend what AWS names, then run the command again")
        }),
        _ => Ok(()),
    }
}

impl Driver for GatewayEndpoints {
    type Kind = GatewayEndpoint;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<GatewayEndpoint>]) -> Result<Vec<Live<GatewayEndpoint>>, Fault> {
        let spec = |endpoint: &VpcEndpoint| GatewayEndpoint {
            vpc_id: text(endpoint.vpc_id()),
            service: text(endpoint.service_name()),
            route_table_ids: endpoint.route_table_ids().to_vec(),
            tags: tags::read(endpoint.tags()),
        };
        describe(&self.0, vec![id_filter("vpc-endpoint-id", targets)], VpcEndpointType::Gateway, spec).await
    }

    async fn find(&self, _: &GatewayEndpoint, search: &Search) -> Result<Vec<String>, Fault> {
        find(&self.0, search, VpcEndpointType::Gateway).await
    }

    async fn create(&self, endpoint: &GatewayEndpoint, token: &str) -> Result<String, Fault> {
        let request = self.0.ec2().create_vpc_endpoint().vpc_endpoint_type(VpcEndpointType::Gateway);
        let request = request.vpc_id(&endpoint.vpc_id).service_name(&endpoint.service);
        create(&self.0, request.set_route_table_ids(Some(endpoint.route_table_ids.clone())), &endpoint.tags, token)
            .await
    }

    async fn update(&self, update: &Update<GatewayEndpoint>) -> Result<(), Fault> {
        let Update { id, want, live, .. } = update;
        if update.changed(&["routeTableIds"]) {
            let request = (self.0.ec2().modify_vpc_endpoint().vpc_endpoint_id(id))
                .set_add_route_table_ids(non_empty(only_in(&want.route_table_ids, &live.route_table_ids)))
                .set_remove_route_table_ids(non_empty(only_in(&live.route_table_ids, &want.route_table_ids)));
            self.0.call(request.send()).await?;
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<GatewayEndpoint>, _: &Deletion) -> Result<(), Fault> {
        delete(&self.0, &target.id).await
    }
}

/// Left to itself, S3's private name would serve only callers outside the VPC, and need a gateway endpoint too.
fn dns_options(endpoint: &InterfaceEndpoint) -> Option<DnsOptionsSpecification> {
    let options = DnsOptionsSpecification::builder().private_dns_only_for_inbound_resolver_endpoint(false);
    (endpoint.private_dns && endpoint.service.ends_with(".s3")).then(|| options.build())
}

impl Driver for InterfaceEndpoints {
    type Kind = InterfaceEndpoint;
    const BATCH: usize = FILTER_VALUES;

    async fn read(&self, targets: &[Target<InterfaceEndpoint>]) -> Result<Vec<Live<InterfaceEndpoint>>, Fault> {
        let spec = |endpoint: &VpcEndpoint| InterfaceEndpoint {
            vpc_id: text(endpoint.vpc_id()),
            service: text(endpoint.service_name()),
            subnet_ids: endpoint.subnet_ids().to_vec(),
            security_group_ids: endpoint.groups().iter().map(|group| text(group.group_id())).collect(),
            private_dns: endpoint.private_dns_enabled == Some(true),
            tags: tags::read(endpoint.tags()),
        };
        describe(&self.0, vec![id_filter("vpc-endpoint-id", targets)], VpcEndpointType::Interface, spec).await
    }

    async fn find(&self, _: &InterfaceEndpoint, search: &Search) -> Result<Vec<String>, Fault> {
        find(&self.0, search, VpcEndpointType::Interface).await
    }

    async fn create(&self, endpoint: &InterfaceEndpoint, token: &str) -> Result<String, Fault> {
        let request = (self.0.ec2().create_vpc_endpoint().vpc_endpoint_type(VpcEndpointType::Interface))
            .vpc_id(&endpoint.vpc_id)
            .service_name(&endpoint.service)
            .set_subnet_ids(Some(endpoint.subnet_ids.clone()))
            .set_security_group_ids(Some(endpoint.security_group_ids.clone()))
            .private_dns_enabled(endpoint.private_dns)
            .set_dns_options(dns_options(endpoint));
        create(&self.0, request, &endpoint.tags, token).await
    }

    async fn update(&self, update: &Update<InterfaceEndpoint>) -> Result<(), Fault> {
        let Update { id, want, live, .. } = update;
        if update.changed(&["subnetIds", "securityGroupIds", "privateDns"]) {
            let dns = update.changed(&["privateDns"]);
            let request = (self.0.ec2().modify_vpc_endpoint().vpc_endpoint_id(id))
                .set_add_subnet_ids(non_empty(only_in(&want.subnet_ids, &live.subnet_ids)))
                .set_remove_subnet_ids(non_empty(only_in(&live.subnet_ids, &want.subnet_ids)))
                .set_add_security_group_ids(non_empty(only_in(&want.security_group_ids, &live.security_group_ids)))
                .set_remove_security_group_ids(non_empty(only_in(&live.security_group_ids, &want.security_group_ids)))
                .set_private_dns_enabled(dns.then_some(want.private_dns))
                .set_dns_options(dns_options(want).filter(|_| dns));
            self.0.call(request.send()).await?;
        }
        tags::update(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<InterfaceEndpoint>, _: &Deletion) -> Result<(), Fault> {
        delete(&self.0, &target.id).await
    }
}
