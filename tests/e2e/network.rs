//! What the lifecycle cannot show of the network: choices, pins, refusals, order, and what is in a deletion's way.

use std::collections::BTreeMap;
use std::time::Duration;

use eksctl_rs::engine::After;
use eksctl_rs::{Action, Goal, Preview};
use eksctl_sandbox::{Faults, Moment, Options, Verdict};

use crate::support::{Lab, Scenario, cluster};

/// A cluster with nothing in it.
fn bare(sections: &str) -> String {
    cluster(&format!("addonsConfig: {{disableDefaultAddons: true}}\n{sections}"))
}

fn in_two_zones(vpc: &str) -> String {
    bare(&format!("availabilityZones: [us-west-2a, us-west-2b]\nvpc: {{{vpc}}}"))
}

/// One field of every resource of a kind that the plan sets it on, by address.
fn planned(plan: &Preview, kind: &str, field: &str) -> BTreeMap<String, String> {
    let changes = plan.changes.iter().filter(|change| change.kind == kind);
    let fields = changes.flat_map(|change| change.fields.iter().map(move |one| (&change.address, one)));
    let value = |(address, one): (&eksctl_rs::Address, &eksctl_rs::engine::FieldChange)| match &one.after {
        After::Value(value) if one.name == field => Some((address.to_string(), value.as_str()?.to_owned())),
        _ => None,
    };
    fields.filter_map(value).collect()
}

fn zones(plan: &Preview) -> Vec<String> {
    let subnets = planned(plan, "ec2.subnet", "zone").into_iter();
    subnets.filter(|(address, _)| address.contains("private")).map(|(_, zone)| zone).collect()
}

fn addresses(plan: &Preview, action: Action) -> Vec<&str> {
    plan.changes.iter().filter(|change| change.action == action).map(|change| change.address.as_str()).collect()
}

#[track_caller]
fn assert_refused(lab: &Lab, yaml: &str, words: &str) {
    let refusal = lab.refusal(yaml);
    assert!(refusal.contains(words), "{refusal}");
}

/// A lab that has someone else's VPC, with the variables of that scenario.
fn with_existing_vpc() -> (Lab, Vec<String>) {
    Scenario::named("network-existing").lab(Options::default())
}

const EXISTING: &str = "vpc: {subnets: {private: {a: {id: '${{ env.SUBNET_A }}'}, b: {id: '${{ env.SUBNET_B }}'}}}}";

const PRELUDE: &str = "
ec2 = boto3.client('ec2')
network = boto3.client('eks').describe_cluster(name='shop')['cluster']['resourcesVpcConfig']
def interface(groups, description):
    made = ec2.create_network_interface(SubnetId=network['subnetIds'][0], Groups=groups, Description=description)
    return made['NetworkInterface']['NetworkInterfaceId']
";

#[test]
fn the_default_layout_is_eksctls() {
    let cidrs = planned(&Lab::new().plan(&bare("")), "ec2.subnet", "cidr");
    let wanted = [("public", [0, 32, 64]), ("private", [96, 128, 160])].into_iter().flat_map(|(side, starts)| {
        let subnet =
            move |(zone, start)| (format!("vpc.subnets.{side}.us-west-2{zone}"), format!("192.168.{start}.0/19"));
        ['a', 'b', 'c'].into_iter().zip(starts).map(subnet)
    });
    assert_eq!(cidrs, wanted.collect());
}

#[test]
fn zones_are_chosen_where_eks_and_the_instance_types_are() {
    let lab = Lab::new();
    let with_group = |more: &str| cluster(&format!("managedNodeGroups: [{{name: a, {more}}}]"));
    // The sandbox has no z1d in a region's first zone.
    assert_eq!(zones(&lab.plan(&with_group("instanceType: z1d.large"))), ["us-west-2b", "us-west-2c", "us-west-2d"]);
    let named = with_group("availabilityZones: [us-west-2d]");
    assert_eq!(zones(&lab.plan(&named)), ["us-west-2a", "us-west-2b", "us-west-2d"]);

    let east = |more: &str| bare(&format!("metadata: {{region: us-east-1}}\n{more}"));
    let closed = lab.python(
        "zones = boto3.client('ec2', 'us-east-1').describe_availability_zones()['AvailabilityZones']
print(next(zone['ZoneName'] for zone in zones if zone['ZoneId'] == 'use1-az3'))",
    );
    let chosen = zones(&lab.plan(&east("")));
    assert!(chosen.len() == 2 && !chosen.contains(&closed), "{chosen:?}");
    assert_refused(&lab, &east(&format!("availabilityZones: [{}, {closed}]", chosen[0])), "EKS does not run in");
    assert_refused(&lab, &bare("availabilityZones: [us-west-2a, us-west-2z]"), "not one of this account's zones");
}

#[test]
fn zones_and_ranges_stay_once_they_are_chosen() {
    let lab = Lab::new();
    let no_nat = |zones: &str| bare(&format!("vpc: {{nat: {{gateway: Disable}}}}\navailabilityZones: [{zones}]"));
    lab.apply(&no_nat("us-west-2d, us-west-2b"));
    lab.sandbox.clear_calls();
    lab.assert_empty_plan(&no_nat(""));
    lab.assert_empty_plan(&no_nat("us-west-2b, us-west-2d"));
    assert!(lab.sandbox.calls().iter().all(|call| call.action != "DescribeAvailabilityZones"));

    let plan = lab.plan(&no_nat("us-west-2a, us-west-2b, us-west-2d"));
    let is_new = |change: &eksctl_rs::Change| change.action == Action::Create && change.address.as_str().contains("2a");
    assert!(!plan.changes.is_empty() && plan.changes.iter().all(is_new), "{plan:#?}");
    assert_refused(&lab, &no_nat("us-west-2a, us-west-2b"), "EKS cannot change its zones");

    let moved = bare("vpc: {cidr: 10.1.0.0/16, nat: {gateway: Disable}}");
    let refusal = lab.try_run(&moved, Goal::Apply, &[]).map(drop).unwrap_err();
    assert!(format!("{refusal} {:?}", refusal.hint()).contains("--allow-destroy cluster"), "{refusal}");
    let vpc = lab.python(&format!("{PRELUDE}print(network['vpcId'])"));
    assert_refused(&lab, &bare(&format!("vpc: {{id: {vpc}}}")), "this stack's own VPC");
    let listed =
        "vpc: {subnets: {public: {x: {az: us-west-2d, cidr: 192.168.0.0/19}, us-west-2b: {cidr: 192.168.32.0/19}}}}";
    assert_refused(&lab, &bare(listed), "from: vpc.subnets.public.us-west-2d, to: vpc.subnets.public.x");
}

#[test]
fn an_interrupted_first_apply_ends_with_the_same_layout() {
    let (lab, yaml) = (Lab::new(), bare(""));
    let whole = planned(&lab.plan(&yaml), "ec2.subnet", "cidr");
    lab.sandbox.set_hook(|call, moment| {
        if call.action == "CreateSubnet" && call.params["CidrBlock"] != "192.168.128.0/19" && moment == Moment::Before {
            return Verdict::Fail(eksctl_sandbox::AwsError::new("SubnetLimitExceeded", "No more."));
        }
        Verdict::Proceed
    });
    assert!(!lab.try_run(&yaml, Goal::Apply, &[]).unwrap().1.is_complete());
    let mut rest = whole;
    rest.remove("vpc.subnets.private.us-west-2b");
    assert_eq!(planned(&lab.plan(&yaml), "ec2.subnet", "cidr"), rest);
}

#[test]
fn the_cluster_waits_for_no_gateway_and_nodes_wait_for_their_routes() {
    let lab = Lab::new();
    // No way out can be made until the cluster has been asked for.
    let asked = eksctl_rs::CancellationToken::new();
    lab.sandbox.set_hook(move |call, _| {
        match call.action {
            "CreateCluster" => asked.cancel(),
            "CreateInternetGateway" | "CreateRouteTable" | "AllocateAddress" => {
                futures::executor::block_on(asked.cancelled());
            }
            _ => {}
        }
        Verdict::Proceed
    });
    lab.sandbox.set_timing(eksctl_sandbox::Timing::instant().with("CreateNatGateway", Duration::from_secs(2)));
    let group = "managedNodeGroups: [{name: a, privateNetworking: true}]";
    lab.apply(&cluster(&format!("availabilityZones: [us-west-2a, us-west-2b]\n{group}")));
    let calls = lab.sandbox.calls();
    let nodes = calls.iter().position(|call| call.action == "CreateNodegroup").unwrap();
    let private_routes = calls[..nodes].iter().filter(|call| call.params["NatGatewayId"].is_string() && call.changes());
    assert_eq!(private_routes.filter(|call| call.action == "CreateRoute" && call.error.is_none()).count(), 2);
}

#[test]
fn a_nat_gateway_that_fails_is_made_again_and_its_address_outlives_a_change_of_layout() {
    let lab =
        Lab::with(Options { faults: Faults { failing_nat_gateways: 1, ..Faults::default() }, ..Options::default() });
    lab.apply(&in_two_zones(""));
    assert_eq!(lab.sandbox.calls().iter().filter(|call| call.action == "CreateNatGateway").count(), 2);

    let (route, second) = ("vpc.subnets.private.us-west-2b.routeTable.routes.ipv4", "vpc.nat.us-west-2b");
    let plan = lab.apply(&in_two_zones("nat: {gateway: HighlyAvailable}"));
    assert_eq!(addresses(&plan, Action::Create), [&format!("{second}.address"), second]);
    assert_eq!((addresses(&plan, Action::Update), plan.changes.len()), (vec![route], 3));

    lab.sandbox.clear_calls();
    assert_eq!(lab.apply(&in_two_zones("")).changes.len(), 3);
    let changes: Vec<_> = lab.sandbox.calls().iter().filter(|call| call.changes()).map(|call| call.action).collect();
    assert_eq!(changes, ["ReplaceRoute", "DeleteNatGateway", "ReleaseAddress"]);
}

#[test]
fn an_existing_vpc_is_checked_at_plan_time() {
    let (lab, _) = with_existing_vpc();
    let refused = |vpc: &str, words| {
        let vpc = ["VPC", "SUBNET_A", "SUBNET_B", "SPARE_B"]
            .iter()
            .fold(vpc.to_owned(), |text, name| text.replace(name, &lab.env[*name]));
        assert_refused(&lab, &bare(&format!("vpc: {{{vpc}}}")), words);
    };
    refused("id: vpc-0123456789abcdef0", "has no vpc-0123456789abcdef0 in us-west-2");
    refused("id: VPC, cidr: 10.8.0.0/16", "has 10.9.0.0/16, not 10.8.0.0/16");
    refused("id: VPC, subnets: {private: {us-west-2a: {}, us-west-2b: {}}}", "could be any of");
    refused("id: VPC, subnets: {private: {us-west-2a: {}, us-west-2c: {}}}", "has no subnet for us-west-2c");
    refused("subnets: {private: {us-west-2a: {id: SUBNET_B}, x: {id: SPARE_B}}}", "is 10.9.2.0/24 in us-west-2b");
    refused("subnets: {private: {x: {id: SUBNET_B}, y: {id: SPARE_B}}}", "two zones");
    refused("id: VPC, securityGroup: sg-0123456789abcdef0", "has no sg-0123456789abcdef0");
    refused("id: VPC, controlPlaneSubnetIDs: [SUBNET_A, subnet-0123456789abcdef0]", "is not one of the subnets");
    refused("controlPlaneSubnetIDs: [SUBNET_A, SUBNET_B], hostnameType: ip-name", "this is for a new VPC");
    refused("id: VPC, endpoints: {interface: [nothing]}", "no interface endpoint for nothing");
    assert_refused(&lab, &bare("vpc: {securityGroup: '${{ env.API_GROUP }}'}"), "the cluster gets a new VPC");
    let ipv6 = format!("kubernetesNetworkConfig: {{ipFamily: IPv6}}\n{EXISTING}");
    assert_refused(&lab, &bare(&ipv6), "does not assign IPv6 addresses");
    let public = format!("managedNodeGroups: [{{name: a}}]\n{}", EXISTING.replace("private", "public"));
    assert_refused(&lab, &cluster(&public), "does not assign public addresses");

    let private = bare(&format!("privateCluster: {{enabled: true}}\n{EXISTING}"));
    let prelude = "import os\nec2, vpc = boto3.client('ec2'), os.environ['VPC']\n";
    lab.python(&format!(
        "{prelude}ec2.create_vpc_endpoint(VpcId=vpc, VpcEndpointType='Interface', PrivateDnsEnabled=True,
            ServiceName='com.amazonaws.us-west-2.sts', SubnetIds=[os.environ['SUBNET_A']])"
    ));
    assert_refused(&lab, &private, "skipEndpointCreation");
    lab.python(&format!("{prelude}ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={{'Value': False}})"));
    assert_refused(&lab, &private, "enableDnsHostnames");
}

#[test]
fn an_existing_vpc_needs_no_list_of_subnets() {
    let (lab, _) = with_existing_vpc();
    let ids =
        |names: &[&str]| names.iter().map(|name| lab.env[*name].clone()).collect::<std::collections::BTreeSet<_>>();
    let of_cluster = |vpc: &str| {
        let plan = lab.plan(&bare(&format!("vpc: {{{vpc}}}")));
        let cluster = plan.changes.iter().find(|change| change.address.as_str() == "cluster").unwrap();
        let field = cluster.fields.iter().find(|field| field.name == "subnetIds").unwrap();
        let After::Value(value) = &field.after else { panic!("{field:?}") };
        serde_json::from_value::<std::collections::BTreeSet<String>>(value.clone()).unwrap()
    };
    let by_id = "id: '${{ env.VPC }}'";
    assert_eq!(of_cluster(by_id), ids(&["SUBNET_A", "SUBNET_B", "SPARE_B"]));
    let by_control_plane = "controlPlaneSubnetIDs: ['${{ env.SUBNET_A }}', '${{ env.SPARE_B }}']";
    assert_eq!(of_cluster(by_control_plane), ids(&["SUBNET_A", "SPARE_B"]));
    lab.python(
        "import os
boto3.client('ec2').create_tags(Resources=[os.environ['SUBNET_A'], os.environ['SUBNET_B']],
                                Tags=[{'Key': 'kubernetes.io/role/internal-elb', 'Value': '1'}])",
    );
    assert_eq!(of_cluster(by_id), ids(&["SUBNET_A", "SUBNET_B"]));
}

#[test]
fn a_private_cluster_has_no_way_out_and_its_nodes_join() {
    let lab = Lab::new();
    let group = "managedNodeGroups: [{name: a, privateNetworking: true}]";
    let plan = lab.apply(&cluster(&format!(
        "privateCluster: {{enabled: true, additionalEndpointServices: [autoscaling]}}\n{group}"
    )));
    let services: Vec<_> = planned(&plan, "ec2.interface-endpoint", "service").into_values().collect();
    assert_eq!(
        services,
        ["autoscaling", "ec2", "ecr.api", "ecr.dkr", "sts"].map(|name| format!("com.amazonaws.us-west-2.{name}"))
    );
    let ways_out = "ec2 = boto3.client('ec2')
print(ec2.describe_internet_gateways()['InternetGateways'], ec2.describe_nat_gateways()['NatGateways'])";
    assert_eq!(lab.python(ways_out), "[] []");

    let with_agent = bare("privateCluster: {enabled: true}\naddons: [{name: eks-pod-identity-agent}]");
    assert!(addresses(&lab.plan(&with_agent), Action::Create).contains(&"vpc.endpoints.interface.eks-auth"));
}

#[test]
fn a_running_cluster_keeps_its_ipv6_range() {
    let lab = Lab::new();
    let ipv6 = |vpc: &str| format!("{}kubernetesNetworkConfig: {{ipFamily: IPv6}}", in_two_zones(vpc));
    lab.apply(&ipv6(""));
    assert_refused(&lab, &ipv6("ipv6Cidr: '2001:db8::/56', ipv6Pool: ipv6pool-ec2-1"), "that range cannot change");
}

#[test]
fn endpoint_services_have_their_chinese_names() {
    let plan = Lab::new()
        .plan(&bare("metadata: {region: cn-north-1}\nvpc: {endpoints: {gateway: [s3], interface: [logs, sts]}}"));
    let names = |kind| planned(&plan, kind, "service").into_values().collect::<Vec<_>>();
    assert_eq!(names("ec2.gateway-endpoint"), ["com.amazonaws.cn-north-1.s3"]);
    assert_eq!(names("ec2.interface-endpoint"), ["com.amazonaws.cn-north-1.logs", "cn.com.amazonaws.cn-north-1.sts"]);
}

#[test]
fn leaked_interfaces_and_the_clusters_group_are_swept_even_after_a_crash() {
    let ((lab, before), yaml) = (with_existing_vpc(), bare(EXISTING));
    lab.apply(&yaml);
    lab.python(&format!(
        "{PRELUDE}interface([network['clusterSecurityGroupId']], 'aws-K8S-i-1')
interface(network['securityGroupIds'], 'aws-K8S-i-2')"
    ));
    lab.write("cluster.yaml", &yaml);
    assert!(lab.kill_after("destroy -f cluster.yaml --yes --delete-data", "DeleteCluster"));
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), before);
}

#[test]
fn what_is_not_ours_is_named_and_left_but_guardduty_goes_with_our_vpc() {
    let (mut lab, yaml) = (Lab::new(), in_two_zones("nat: {gateway: Disable}"));
    lab.apply(&yaml);
    let printed = lab.python(&format!(
        "{PRELUDE}vpc = network['vpcId']
managed = lambda kind: [{{'ResourceType': kind, 'Tags': [{{'Key': 'GuardDutyManaged', 'Value': 'true'}}]}}]
group = ec2.create_security_group(VpcId=vpc, GroupName='GuardDutyManagedSecurityGroup-' + vpc, Description='d',
                                  TagSpecifications=managed('security-group'))['GroupId']
ec2.create_vpc_endpoint(VpcId=vpc, VpcEndpointType='Interface', ServiceName='com.amazonaws.us-west-2.guardduty-data',
                        SubnetIds=network['subnetIds'][1:2], SecurityGroupIds=[group], TagSpecifications=managed('vpc-endpoint'))
interface([network['clusterSecurityGroupId']], 'aws-K8S-i-1')
print(interface([], 'the firewall'))
boto3.client('eks').delete_cluster(name='shop')"
    ));
    lab.connection.settings.timing.retry_limit = Duration::from_secs(1);
    let (plan, report) = lab.try_run(&yaml, Goal::Destroy { delete_data: true }, &[]).unwrap();
    assert_eq!(plan.notices.iter().filter(|notice| notice.message.starts_with("GuardDuty's")).count(), 2, "{plan:#?}");
    let [failure] = &report.failed[..] else { panic!("{:#?}", report.failed) };
    assert!(
        failure.fault.message.ends_with(&format!("in the way: {printed} (the firewall, available)")),
        "{failure:?}"
    );

    lab.python(&format!("boto3.client('ec2').delete_network_interface(NetworkInterfaceId='{printed}')"));
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), [""; 0]);
}
