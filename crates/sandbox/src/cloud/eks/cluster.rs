//! Creating and deleting clusters.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::{BAD_REQUEST, CLUSTER, Cloud, Cluster, IN_USE, INVALID, NODEGROUP, PROFILE, Place};
use super::{access, assumable_role, existing, subnets, versions};
use crate::cloud::ec2::kinds::{GROUP, VPC};
use crate::cloud::ec2::{self, blocks};
use crate::cloud::{iam, kms, logs};
use crate::error::{Answer, AwsError, Result, found};
use crate::json::{Fields, now, random_hex};
use crate::kubernetes;

const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];
const UNSUPPORTED_ZONES: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];
/// Settings that are stored as they are sent.
pub(super) const PLAIN_SETTINGS: [&str; 8] = [
    "upgradePolicy",
    "zonalShiftConfig",
    "remoteNetworkConfig",
    "deletionProtection",
    "controlPlaneScalingConfig",
    "kubeApiServerConfig",
    "kubeSchedulerConfig",
    "kubeControllerManagerConfig",
];

pub(super) fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(CLUSTER, params);
    let name = params.text("name");
    require!(!cloud.here.clusters.contains_key(name), IN_USE, "Cluster already exists with name: {name}");
    if params.has("outpostConfig") {
        return Err(AwsError::not_implemented("clusters on Outposts"));
    }
    let issuer_domain = if cloud.partition() == "aws-cn" { "amazonaws.com.cn" } else { "amazonaws.com" };
    let mut cluster = json!({
        "name": name, "arn": cloud.arn("eks", &format!("cluster/{name}")), "createdAt": now(), "status": "CREATING",
        "version": versions::DEFAULT_VERSION, "platformVersion": "eks.1", "tags": {}, "health": {"issues": []},
        "resourcesVpcConfig": {"securityGroupIds": [], "endpointPublicAccess": true, "endpointPrivateAccess": false, "publicAccessCidrs": ["0.0.0.0/0"]},
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "elasticLoadBalancing": {"enabled": false}},
        "accessConfig": {"authenticationMode": "CONFIG_MAP"}, "upgradePolicy": {"supportType": "EXTENDED"},
        "deletionProtection": false, "controlPlaneScalingConfig": {"tier": "standard"}, "bootstrapSelfManagedAddons": true,
        "certificateAuthority": {},
    });
    cluster.merge(params);
    cluster["clientRequestToken"].take();
    cluster["logging"] = logging(&Value::Null, &params["logging"])?;
    let is_creator_admin = cluster["accessConfig"]["bootstrapClusterCreatorAdminPermissions"].take() != false;
    require!(
        is_creator_admin || access::has_entries(&cluster),
        INVALID,
        "bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP"
    );
    cluster["creator"] = is_creator_admin.then(|| cloud.caller.principal_arn.clone()).into();
    versions::check_supported(cluster.text("version"), &cluster["upgradePolicy"]["supportType"])?;
    check_role(cloud, params.text("roleArn"))?;
    check_network(cloud, &mut cluster["resourcesVpcConfig"])?;
    choose_service_cidr(cloud, &mut cluster)?;
    check_auto_mode(cloud, params, &cluster)?;
    if params.list("encryptionConfig").is_empty() {
        cluster["encryptionConfig"].take();
    } else {
        cluster["encryptionConfig"] = encryption(cloud, params)?;
    }

    let server = kubernetes::Server::listen(cloud.shared.clone(), &cloud.region, name).map_err(AwsError::broken)?;
    let up = json!({
        "status": "ACTIVE", "endpoint": server.url(), "certificateAuthority": {"data": kubernetes::authority()?},
        "identity": {"oidc": {"issuer": format!("https://oidc.eks.{}.{issuer_domain}/id/{}", cloud.region, random_hex(32).to_uppercase())}},
    });
    cloud
        .here
        .clusters
        .insert(name.into(), Cluster { parts: Default::default(), updates: Vec::new(), _server: server });
    let answer = cloud.put_part(&place, cluster);
    cloud.after("CreateCluster", move |cloud| come_up(cloud, &place, &up));
    answer
}

fn come_up(cloud: &mut Cloud, place: &Place, up: &Value) -> Result {
    let (name, vpc) = (&place.cluster, cloud.part(place)?["resourcesVpcConfig"]["vpcId"].clone());
    let group_name = format!("eks-cluster-sg-{name}-{}", fastrand::u32(100_000_000..2_000_000_000));
    let tags = [
        ("Name".into(), group_name.as_str()),
        (format!("kubernetes.io/cluster/{name}"), "owned"),
        ("aws:eks:cluster-name".into(), name),
    ];
    let request = json!({"GroupName": group_name, "VpcId": vpc, "Description": "EKS created security group for the control plane and managed workloads."});
    let group = ec2::perform(cloud, "CreateSecurityGroup", &request)?["GroupId"].take();
    cloud.set_tags(
        group.as_str().unwrap_or_default(),
        tags.into_iter().map(|(key, value)| (key, value.to_owned())).collect(),
    );
    let rule =
        json!({"GroupId": group, "IpPermissions": [{"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": group}]}]});
    ec2::perform(cloud, "AuthorizeSecurityGroupIngress", &rule)?;
    let cluster = cloud.part(place)?;
    cluster.merge(up);
    cluster["resourcesVpcConfig"]["clusterSecurityGroupId"] = group;
    follow_settings(cloud, place)
}

/// What EKS does by itself once a cluster has its settings.
pub(super) fn follow_settings(cloud: &mut Cloud, place: &Place) -> Result {
    let cluster = cloud.part(place)?.clone();
    access::add_automatic_entries(cloud, place)?;
    write_logs(cloud, &cluster)
}

fn write_logs(cloud: &mut Cloud, cluster: &Value) -> Result {
    if enabled_logs(&cluster["logging"]).is_empty() {
        return Ok(());
    }
    logs::ensure_group(cloud, &format!("/aws/eks/{}/cluster", cluster.text("name")))
}

pub(super) fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(CLUSTER, params);
    if cloud.part(&place)?["status"] == "DELETING" {
        return cloud.set_status(&place, "DELETING");
    }
    let cluster = cloud.idle_part(&place)?;
    require!(
        !cluster.is("deletionProtection"),
        BAD_REQUEST,
        "Cluster {} has deletion protection enabled and cannot be deleted.",
        place.key
    );
    require!(cloud.parts(&place.cluster, NODEGROUP)?.is_empty(), IN_USE, "Cluster has nodegroups attached");
    require!(cloud.parts(&place.cluster, PROFILE)?.is_empty(), IN_USE, "Cluster has Fargate profiles attached");
    cloud.delete_after("DeleteCluster", place, |cloud, place, cluster| {
        cloud.here.clusters.remove(&place.cluster);
        // EKS leaves its group behind if something still uses it.
        let group = json!({"GroupId": cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]});
        match ec2::perform(cloud, "DeleteSecurityGroup", &group) {
            Err(error) if error.code != "DependencyViolation" => Err(error),
            _ => write_logs(cloud, cluster),
        }
    })
}

fn check_role(cloud: &mut Cloud, arn: &str) -> Result {
    require!(
        cloud.role(arn)?.is_some(),
        INVALID,
        "Role with arn: {arn}, could not be assumed because it does not exist or the trusted entity is not correct"
    );
    let role = assumable_role(
        cloud,
        arn,
        "eks.amazonaws.com",
        "Role could not be assumed because the trusted entity is not correct",
    )?;
    require!(
        cloud.may_have_rights(&role, &["AmazonEKSClusterPolicy"]),
        INVALID,
        "The provided role doesn't have the Amazon EKS Managed Policies associated with it. Please ensure the following policy is attached: AmazonEKSClusterPolicy"
    );
    Ok(())
}

/// Checks a cluster's VPC settings, fills in the VPC, and returns the subnets' zones.
pub(super) fn check_network(cloud: &mut Cloud, config: &mut Value) -> Result<BTreeSet<String>> {
    let subnets = subnets(cloud, &config.texts("subnetIds"), config.get_text("vpcId"))?;
    let zones: BTreeSet<String> = subnets.iter().map(|subnet| subnet.text("AvailabilityZone").into()).collect();
    require!(zones.len() >= 2, INVALID, "Subnets specified must be in at least two different AZs");
    if let Some(subnet) = subnets.iter().find(|subnet| UNSUPPORTED_ZONES.contains(&subnet.text("AvailabilityZoneId"))) {
        refuse!(
            "UnsupportedAvailabilityZoneException",
            "Cannot create cluster because EKS does not support creating control plane instances in {}",
            subnet.text("AvailabilityZone")
        );
    }
    config["vpcId"] = subnets[0]["VpcId"].clone();
    require!(config.list("securityGroupIds").len() <= 4, INVALID, "A cluster can have at most 4 security groups");
    for id in config.texts("securityGroupIds") {
        require!(
            existing(cloud, GROUP, id)?["VpcId"] == config["vpcId"],
            INVALID,
            "Security group {id} is not in the same VPC as the subnets"
        );
    }
    require!(
        config.is("endpointPublicAccess") || config.is("endpointPrivateAccess"),
        INVALID,
        "Private and public endpoint access cannot be false"
    );
    if config.list("publicAccessCidrs").is_empty() {
        config["publicAccessCidrs"] = json!(["0.0.0.0/0"]);
    }
    require!(config.list("publicAccessCidrs").len() <= 40, INVALID, "publicAccessCidrs can have at most 40 entries");
    for text in config.texts("publicAccessCidrs") {
        let is_public = text.parse().is_ok_and(|block| !is_private(&block));
        require!(is_public, INVALID, "The following CIDRs are not allowed in publicAccessCidrs: [{text}]");
    }
    Ok(zones)
}

fn is_private(block: &IpNet) -> bool {
    ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]
        .into_iter()
        .flat_map(str::parse)
        .any(|range: IpNet| range.contains(block))
}

fn choose_service_cidr(cloud: &mut Cloud, cluster: &mut Value) -> Result {
    let vpc_blocks = blocks::of(&cloud.one(VPC, cluster["resourcesVpcConfig"].text("vpcId"))?);
    let subnets = subnets(cloud, &cluster["resourcesVpcConfig"].texts("subnetIds"), None)?;
    let config = &mut cluster["kubernetesNetworkConfig"];
    if config["ipFamily"] == "ipv6" {
        require!(!config.has("serviceIpv4Cidr"), INVALID, "serviceIpv4Cidr cannot be set for an IPv6 cluster");

        require!(
            subnets.iter().all(blocks::has_ipv6),
            INVALID,
            "The subnets of an IPv6 cluster must have IPv6 CIDR blocks"
        );
        config["serviceIpv6Cidr"] = format!("fd{}:1{}:1{}::/108", random_hex(2), random_hex(3), random_hex(3)).into();
    } else if let Some(text) = config.get_text("serviceIpv4Cidr") {
        let is_free = |block: &IpNet| !vpc_blocks.iter().any(|other| blocks::overlap(other, block));
        let is_valid = text
            .parse()
            .is_ok_and(|block: IpNet| (12..=24).contains(&block.prefix_len()) && is_private(&block) && is_free(&block));
        require!(
            is_valid,
            INVALID,
            "serviceIpv4Cidr {text} must be a private block of /12 to /24 that does not overlap the VPC"
        );
    } else {
        let is_in_ten = vpc_blocks.iter().any(|block| block.to_string().starts_with("10."));
        config["serviceIpv4Cidr"] = if is_in_ten { "172.20.0.0/16" } else { "10.100.0.0/16" }.into();
    }
    Ok(())
}

/// Checks the Auto Mode settings of a request, given the cluster as it will be.
pub(super) fn check_auto_mode(cloud: &mut Cloud, params: &Value, cluster: &Value) -> Result {
    let compute = &params["computeConfig"];
    let switches =
        [compute, &params["kubernetesNetworkConfig"]["elasticLoadBalancing"], &params["storageConfig"]["blockStorage"]];
    let is_on = compute.is("enabled");
    require!(
        switches.iter().all(|switch| switch.is("enabled") == is_on),
        INVALID,
        "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled."
    );
    if !is_on {
        return Ok(());
    }
    require!(
        access::has_entries(cluster),
        INVALID,
        "EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP."
    );
    let pools = compute.texts("nodePools");
    require!(
        pools.iter().all(|pool| ["general-purpose", "system"].contains(pool)),
        INVALID,
        "The node pools are general-purpose and system."
    );
    require!(
        pools.is_empty() != compute.has("nodeRoleArn"),
        INVALID,
        "When Compute Config nodeRoleArn is not null or empty, nodePool value(s) must be provided, and the reverse."
    );
    if let Some(arn) = compute.get_text("nodeRoleArn") {
        assumable_role(
            cloud,
            arn,
            "ec2.amazonaws.com",
            &format!("The node role {arn} does not exist or cannot be assumed by EC2"),
        )?;
    }
    let role = cloud.role(cluster.text("roleArn"))?.unwrap_or_default();
    require!(
        iam::trusts(&role, "eks.amazonaws.com", "sts:TagSession"),
        INVALID,
        "For EKS Auto Mode the cluster role's trust policy must include sts:TagSession"
    );
    Ok(())
}

pub(super) fn encryption(cloud: &mut Cloud, params: &Value) -> Answer {
    let config = &params["encryptionConfig"][0];
    let named = config["provider"].text("keyArn");
    require!(
        config["resources"] == json!(["secrets"]) || config.list("resources").is_empty(),
        INVALID,
        "Only secrets can be encrypted."
    );
    let key = if named.starts_with("arn:") { found(kms::describe(cloud, named))? } else { None };
    let Some(key) = key.filter(|key| !cloud.is_unreadable(key.text("KeyId"))) else {
        refuse!(INVALID, "The KMS key {named} in encryptionConfig provider does not exist");
    };
    require!(key["KeyState"] == "Enabled", INVALID, "The KMS key {named} in encryptionConfig provider is not enabled");
    Ok(json!([{"resources": ["secrets"], "provider": {"keyArn": key["Arn"]}}]))
}

fn enabled_logs(logging: &Value) -> Vec<&str> {
    logging
        .list("clusterLogging")
        .iter()
        .filter(|setup| setup.is("enabled"))
        .flat_map(|setup| setup.texts("types"))
        .collect()
}

/// The on and off lists after a change; a type that the change does not name keeps its setting.
pub(super) fn logging(old: &Value, change: &Value) -> Answer {
    let setups = change.list("clusterLogging");
    let is_clear = |kind: &&str| setups.iter().filter(|setup| setup.mentions(kind)).count() <= 1;
    require!(LOG_TYPES.iter().all(is_clear), INVALID, "A log type may be named only once.");
    let is_on = |kind: &&str| enabled_logs(if change.mentions(kind) { change } else { old }).contains(kind);
    let (on, off): (Vec<&str>, Vec<&str>) = LOG_TYPES.into_iter().partition(is_on);
    let lists = [(on, true), (off, false)].into_iter().filter(|(types, _)| !types.is_empty());
    Ok(
        json!({"clusterLogging": lists.map(|(types, enabled)| json!({"types": types, "enabled": enabled})).collect::<Value>()}),
    )
}
