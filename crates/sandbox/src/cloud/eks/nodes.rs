//! Which instances are nodes of a cluster, and why others cannot join it.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::versions::minor;
use super::{ADDON, Cloud, NODEGROUP, Place, access, nodegroups, subnets};
use crate::cloud::ec2::kinds::{ENDPOINT, NAT, SUBNET};
use crate::cloud::ec2::{routes, rules, templates};
use crate::error::{AwsError, Result};
use crate::json::{Fields, Tags, tags_of};
use crate::kubernetes::Node;

pub(super) const JOIN_FAILURE: &str = "NodeCreationFailure";
const ENDPOINTS_WITHOUT_NAT: [&str; 4] = [".ec2", ".ecr.api", ".ecr.dkr", ".s3"];

/// AWS gives no reason; the sandbox adds it, for whoever reads a failed test.
pub(super) fn join_failure(reason: &str) -> AwsError {
    AwsError::new(JOIN_FAILURE, format!("Instances failed to join the kubernetes cluster ({reason})"))
}

/// Why a managed group's nodes cannot come up, as a health issue.
pub(super) fn managed_problem(cloud: &mut Cloud, group: &Value) -> Result<Option<AwsError>> {
    let cluster = cloud.part(&Place::of_cluster(group.text("clusterName")))?.clone();
    let (data, user_data) = (&group["data"], templates::user_data(&group["data"]));
    if group.text("amiType").starts_with("AL2") && !user_data.is_empty() && !user_data.contains("multipart/mixed") {
        return Ok(Some(AwsError::new(
            "Ec2LaunchTemplateInvalidConfiguration",
            "User data was not in the MIME multipart format.",
        )));
    }
    for subnet in subnets(cloud, &group.texts("subnets"), None)? {
        let is_public = routes::way_out(cloud, &subnet)?.is_some_and(|target| target.starts_with("igw-"));
        if is_public && !crate::cloud::autoscaling::gets_public_address(data, &subnet) {
            let message = format!(
                "The subnet {} does not automatically assign public IP addresses to instances launched into it.",
                subnet.text("SubnetId")
            );
            return Ok(Some(AwsError::new("Ec2SubnetInvalidConfiguration", message)));
        }
    }
    if group["scalingConfig"]["desiredSize"] == 0 {
        return Ok(None);
    }
    let problem = if group["amiType"] == "CUSTOM" && !user_data.contains(cluster.text("name")) {
        Some("the user data of a custom image does not bootstrap it".into())
    } else {
        join_problem(cloud, &cluster, &group.texts("subnets"), group.text("nodeRole"), data)?
    };
    Ok(problem.as_deref().map(join_failure))
}

fn join_problem(
    cloud: &mut Cloud,
    cluster: &Value,
    subnet_ids: &[&str],
    role: &str,
    data: &Value,
) -> Result<Option<String>> {
    let (name, network) = (cluster.text("name"), &cluster["resourcesVpcConfig"]);
    for id in subnet_ids {
        if let Some(problem) = route_problem(cloud, network, id)? {
            return Ok(Some(format!("{id} {problem}")));
        }
    }
    let cni = cloud.part(&Place::of_cluster(name).at(ADDON, "vpc-cni")).ok().cloned();
    let has_cni = cluster.is("bootstrapSelfManagedAddons") || cni.is_some_and(|addon| addon["status"] != "CREATING");
    let is_admitted = cluster["accessConfig"]["authenticationMode"] != "API"
        || access::working_entry(cloud, name, role)?.is_some_and(|entry| entry.text("type").starts_with("EC2_"));
    let role = cloud.role(role)?.unwrap_or_default();
    let has_cni_rights = cloud.may_have_rights(&role, &[])
        || cloud.is_attached_anywhere("AmazonEKS_CNI_Policy")
        || cluster["kubernetesNetworkConfig"]["ipFamily"] == "ipv6";
    let registry = [
        "AmazonEC2ContainerRegistryReadOnly",
        "AmazonEC2ContainerRegistryPullOnly",
        "AmazonEC2ContainerRegistryPowerUser",
        "AmazonEC2ContainerRegistryFullAccess",
    ];
    let needs = [
        (cloud.dns_attributes(network.text("vpcId"))? == (true, true), "the VPC lacks DNS support or DNS hostnames"),
        (has_cni, "the cluster has no CNI"),
        (is_admitted, "the node role has no working access entry"),
        (
            cloud.may_have_rights(&role, &["AmazonEKSWorkerNodePolicy", "AmazonEKSWorkerNodeMinimalPolicy"]),
            "the node role lacks the worker node policy",
        ),
        (cloud.may_have_rights(&role, &registry), "the node role cannot pull from ECR"),
        (has_cni_rights, "no role has the CNI policy"),
        (
            reaches_control_plane(cloud, network, &templates::security_groups(data)),
            "no rule lets the nodes' security groups reach the control plane",
        ),
    ];
    Ok(needs.into_iter().find(|(is_met, _)| !is_met).map(|(_, problem)| problem.into()))
}

fn route_problem(cloud: &mut Cloud, network: &Value, subnet: &str) -> Result<Option<&'static str>> {
    let subnet = cloud.one(SUBNET, subnet)?;
    let is_private = network.is("endpointPrivateAccess");
    let Some(target) = routes::way_out(cloud, &subnet)? else {
        let endpoints = cloud.all(ENDPOINT)?;
        let usable = || {
            endpoints.iter().filter(|endpoint| endpoint["VpcId"] == subnet["VpcId"] && endpoint["State"] == "available")
        };
        let has_all = ENDPOINTS_WITHOUT_NAT
            .iter()
            .all(|service| usable().any(|endpoint| endpoint.text("ServiceName").ends_with(service)));
        return Ok((!has_all || !is_private)
            .then_some("has no route out, and no private cluster endpoint with VPC endpoints for ec2, ecr and s3"));
    };
    let mut source = None;
    if target.starts_with("nat-") {
        let gateway = cloud.one(NAT, &target)?;
        let home = cloud.one(SUBNET, gateway.text("SubnetId"))?;
        if gateway["State"] != "available" || routes::way_out(cloud, &home)?.is_none() {
            return Ok(Some("routes to a NAT gateway that is not available or has no route out"));
        }
        source = gateway["NatGatewayAddresses"][0].text("PublicIp").parse::<std::net::IpAddr>().ok();
    }
    let mut allowed = network.texts("publicAccessCidrs").into_iter().flat_map(str::parse::<IpNet>);
    let is_allowed =
        allowed.any(|block| block.prefix_len() == 0 || source.is_some_and(|source| block.contains(&source)));
    Ok((!is_private && !is_allowed).then_some("is outside publicAccessCidrs, and the private endpoint is off"))
}

fn reaches_control_plane(cloud: &Cloud, network: &Value, node_groups: &[&str]) -> bool {
    let own = network.text("clusterSecurityGroupId");
    let admits = |rule: &Value| {
        let has_port = rule["IpProtocol"] == "-1"
            || (rule["FromPort"].as_i64() <= Some(443) && rule["ToPort"].as_i64() >= Some(443));
        !rule.is("IsEgress")
            && has_port
            && rule.get_text("ReferencedGroupId").is_none_or(|peer| node_groups.contains(&peer))
    };
    let mut control_plane = network.texts("securityGroupIds").into_iter().chain([own]);
    node_groups.is_empty()
        || node_groups.contains(&own)
        || control_plane.any(|group| rules::of_group(cloud, group).any(admits))
}

pub(super) fn of_cluster(cloud: &mut Cloud, name: &str) -> Result<Vec<Node>> {
    let cluster = cloud.part(&Place::of_cluster(name))?.clone();
    let managed = cloud.parts(name, NODEGROUP)?;
    let mut nodes = Vec::new();
    for scaling in cloud.here.groups.clone().values() {
        let group = managed.iter().find(|group| group["scalingGroup"] == scaling["AutoScalingGroupName"]);
        for instance in scaling.list("Instances").iter().filter(|instance| instance["LifecycleState"] == "InService") {
            let mut node = node_of(cloud, &cluster, instance);
            match group {
                Some(group) => label_managed(&mut node, group, instance),
                None if !scaling.has("ManagedData") && joins(cloud, &cluster, instance)? => {
                    label_self_managed(&mut node, instance)
                }
                None => continue,
            }
            nodes.push(node);
        }
    }
    // Auto Mode starts nodes on demand; one for each built-in pool stands for that.
    for pool in cluster["computeConfig"].texts("nodePools") {
        let id = format!("i-0{:016x}", pool.len());
        let mut node = node_of(
            cloud,
            &cluster,
            &json!({"InstanceId": id, "PrivateDnsName": id, "InstanceType": "c6a.large", "AvailabilityZone": format!("{}a", cloud.region)}),
        );
        node.labels.extend([
            ("karpenter.sh/nodepool".into(), pool.into()),
            ("eks.amazonaws.com/compute-type".into(), "auto".into()),
        ]);
        node.taints.extend((pool == "system").then(|| json!({"key": "CriticalAddonsOnly", "effect": "NoSchedule"})));
        nodes.push(node);
    }
    Ok(nodes)
}

/// Whether a self-managed instance is told to join this cluster, and can.
fn joins(cloud: &mut Cloud, cluster: &Value, instance: &Value) -> Result<bool> {
    let data = &instance["Data"];
    if instance["VpcId"] != cluster["resourcesVpcConfig"]["vpcId"]
        || !templates::user_data(data).contains(cluster.text("name"))
    {
        return Ok(false);
    }
    Ok(join_problem(cloud, cluster, &[instance.text("SubnetId")], instance.text("RoleArn"), data)?.is_none())
}

fn node_of(cloud: &Cloud, cluster: &Value, instance: &Value) -> Node {
    let (name, zone, instance_type) =
        (instance.text("PrivateDnsName"), instance.text("AvailabilityZone"), instance.text("InstanceType"));
    let image = instance["Data"].text("ImageId");
    let is_windows = cloud.described_images(&[image]).iter().any(|image| image["Platform"] == "windows");
    let labels = [
        ("kubernetes.io/hostname", name),
        ("kubernetes.io/os", if is_windows { "windows" } else { "linux" }),
        ("kubernetes.io/arch", if nodegroups::is_arm(instance_type) { "arm64" } else { "amd64" }),
        ("node.kubernetes.io/instance-type", instance_type),
        ("topology.kubernetes.io/region", &cloud.region),
        ("topology.kubernetes.io/zone", zone),
    ];
    Node {
        name: name.into(),
        provider_id: format!("aws:///{zone}/{}", instance.text("InstanceId")),
        minor: cloud.image_minor(image).unwrap_or(minor(cluster.text("version"))),
        labels: labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect::<Tags>(),
        taints: Vec::new(),
    }
}

fn label_managed(node: &mut Node, group: &Value, instance: &Value) {
    let own = json!({
        "eks.amazonaws.com/nodegroup": group["nodegroupName"], "eks.amazonaws.com/nodegroup-image": instance["Data"]["ImageId"],
        "eks.amazonaws.com/capacityType": group["capacityType"],
    });
    node.labels.extend(tags_of(&group["labels"]).into_iter().chain(tags_of(&own)));
    if let Some(id) = group["launchTemplate"].get_text("id") {
        node.labels.insert("eks.amazonaws.com/sourceLaunchTemplateId".into(), id.into());
        node.labels.insert(
            "eks.amazonaws.com/sourceLaunchTemplateVersion".into(),
            group["launchTemplate"].text("version").into(),
        );
    }
    let pascal_case = |word: &str| word[..1].to_owned() + &word[1..].to_lowercase();
    let effect = |taint: &Value| {
        taint.get_text("effect").unwrap_or("NO_SCHEDULE").split('_').map(pascal_case).collect::<String>()
    };
    node.taints = group
        .list("taints")
        .iter()
        .map(|taint| json!({"key": taint["key"], "value": taint["value"], "effect": effect(taint)}))
        .collect();
}

/// Reads labels and taints from the kubelet flags in the user data, or from Bottlerocket's tables.
fn label_self_managed(node: &mut Node, instance: &Value) {
    let user_data = templates::user_data(&instance["Data"]);
    let unquoted = |text: &str| text.trim_matches([' ', '"', '\'', '[', ']']).to_owned();
    let entries = |flag: &str, table: &str| {
        let flags = user_data.split(flag).skip(1).filter_map(|rest| rest.split([' ', '\n', '\r', '"', '\'']).next());
        let tables = user_data.split(table).skip(1).filter_map(|rest| rest.split("\n[").next());
        let entries =
            flags.flat_map(|list| list.split(',')).chain(tables.flat_map(str::lines)).filter(|entry| !entry.is_empty());
        let split = |entry: &str| entry.split_once('=').map(|(key, value)| (unquoted(key), unquoted(value)));
        entries.filter_map(|entry| split(entry).or_else(|| split(&entry.replace(':', "=:")))).collect::<Vec<_>>()
    };
    node.labels.extend(entries("--node-labels=", "[settings.kubernetes.node-labels]"));
    for (key, rest) in entries("--register-with-taints=", "[settings.kubernetes.node-taints]") {
        node.taints
            .extend(rest.rsplit_once(':').map(|(value, effect)| json!({"key": key, "value": value, "effect": effect})));
    }
}
