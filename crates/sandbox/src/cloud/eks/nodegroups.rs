//! Managed node groups. Each has an Auto Scaling group, which holds its size and its instances.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};

use super::versions::minor;
use super::{
    CLUSTER, Cloud, IN_USE, INVALID, LIMIT, NODEGROUP, Place, access, assumable_role, existing, nodes, subnets,
};
use crate::cloud::autoscaling;
use crate::cloud::ec2::kinds::{GROUP, KEY_PAIR, TEMPLATE};
use crate::cloud::ec2::templates;
use crate::error::{Answer, AwsError, Result};
use crate::faults;
use crate::json::{Fields, uuid};

/// How often nodes that cannot join yet try again.
const JOIN_RETRY: Duration = Duration::from_millis(250);
const SERVICE_ROLE: &str = "AWSServiceRoleForAmazonEKSNodegroup";
const SIZES: [(&str, &str); 3] = [("minSize", "MinSize"), ("maxSize", "MaxSize"), ("desiredSize", "DesiredCapacity")];

pub(super) fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(NODEGROUP, params);
    let (cluster, name) = (cloud.steady_cluster(&place)?, &place.key);
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
    require!(
        is_valid && name.len() <= 63,
        INVALID,
        "The nodegroup name must match ^[0-9A-Za-z][A-Za-z0-9-_]* and have at most 63 characters."
    );
    require!(
        cloud.part(&place).is_err(),
        IN_USE,
        "NodeGroup already exists with name {name} and cluster name {}",
        place.cluster
    );
    require!(
        cloud.parts(&place.cluster, NODEGROUP)?.len() < 30,
        LIMIT,
        "A cluster can have at most 30 managed node groups."
    );
    let role = params.text("nodeRole");
    let refusal = format!(
        "The role with name {role} cannot be found or does not exist, or its trust relationships lack the service principal ec2.amazonaws.com"
    );
    assumable_role(cloud, role, "ec2.amazonaws.com", &refusal)?;
    require!(!params.list("subnets").is_empty(), INVALID, "At least one subnet is required.");
    subnets(cloud, &params.texts("subnets"), cluster["resourcesVpcConfig"].get_text("vpcId"))?;
    check_remote_access(cloud, &params["remoteAccess"])?;

    let id = uuid();
    let mut group = cloud.new_part(&place, params, &format!("{name}/{id}"));
    group.merge(&json!({
        "version": cluster["version"], "capacityType": "ON_DEMAND", "labels": {}, "updateConfig": {"maxUnavailable": 1},
        "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2}, "scalingGroup": format!("eks-{name}-{id}"),
    }));
    group["scalingConfig"].merge(&params["scalingConfig"]);
    group.copy(
        params,
        &["nodeRole", "subnets", "capacityType", "labels", "taints", "instanceTypes", "amiType", "diskSize"],
    );
    group.copy(params, &["remoteAccess", "updateConfig", "nodeRepairConfig", "warmPoolConfig"]);
    check_settings(&group)?;
    if params.has("launchTemplate") {
        use_template(cloud, &mut group, &params["launchTemplate"])?;
    } else {
        group["diskSize"] = params.or("diskSize", if params.text("amiType").starts_with("WINDOWS") { 50 } else { 20 });
    }
    if group.list("instanceTypes").is_empty() && !group["data"].has("InstanceType") {
        group["instanceTypes"] = json!(["t3.medium"]);
    }
    let default_type = if group["data"].has("ImageId") { "CUSTOM" } else { "AL2023_x86_64_STANDARD" };
    group["amiType"] = params.or("amiType", default_type);
    choose_image(cloud, &cluster, &mut group, params)?;

    access::add_automatic_entry(cloud, &place, role, access::node_type(&group), None)?;
    group["willFail"] = cloud.faults(|faults| faults::take(&mut faults.failing_node_groups)).into();
    // Where IAM lags, an account's first group outruns the role that EKS makes for it.
    let is_first = !cloud.births.contains_key(SERVICE_ROLE);
    cloud.note_birth(SERVICE_ROLE);
    group["lacksServiceRole"] = (is_first && !cloud.faults(|faults| faults.iam_lag).is_zero()).into();
    let deadline = Instant::now() + cloud.timing.of("NodegroupTimeout");
    let answer = cloud.put_part(&place, group);
    cloud.after("CreateNodegroup", move |cloud| try_to_join(cloud, place, deadline));
    answer
}

fn check_remote_access(cloud: &mut Cloud, access: &Value) -> Result {
    if !access.is_null() {
        let key = access.text("ec2SshKey");
        require!(cloud.all(KEY_PAIR)?.iter().any(|pair| pair["KeyName"] == key), INVALID, "KeyPair {key} not found");
    }
    access.texts("sourceSecurityGroups").into_iter().try_for_each(|id| existing(cloud, GROUP, id).map(drop))
}

/// The settings that `UpdateNodegroupConfig` can change.
pub(super) fn check_settings(group: &Value) -> Result {
    let [min, max, desired] = SIZES.map(|(field, _)| group["scalingConfig"][field].as_u64().unwrap_or_default());
    require!(min <= desired, INVALID, "Minimum capacity {min} can't be greater than desired size {desired}");
    require!(desired <= max, INVALID, "Desired capacity {desired} can't be greater than max size {max}");
    require!(max <= 450, LIMIT, "A managed node group can have at most 450 nodes.");
    require!(group.list("taints").len() <= 50, INVALID, "A node group can have at most 50 taints.");
    require!(group.list("instanceTypes").len() <= 20, INVALID, "A node group can have at most 20 instance types.");
    let config = &group["updateConfig"];
    require!(
        !config.has("maxUnavailable") || !config.has("maxUnavailablePercentage"),
        INVALID,
        "Only one of maxUnavailable and maxUnavailablePercentage can be given."
    );
    for key in crate::json::tags_of(&group["labels"]).keys() {
        let is_reserved =
            ["kubernetes.io/", "k8s.io/", "eks.amazonaws.com/"].iter().any(|prefix| key.starts_with(prefix));
        require!(
            !is_reserved,
            INVALID,
            "Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]: {key}"
        );
    }
    Ok(())
}

/// Checks a launch template version against a group, and notes it and its data there.
pub(super) fn use_template(cloud: &mut Cloud, group: &mut Value, wanted: &Value) -> Result {
    let invalid = |error: AwsError| AwsError::new(INVALID, error.message);
    let template = templates::find(cloud, wanted.get_text("id"), wanted.get_text("name")).map_err(invalid)?;
    existing(cloud, TEMPLATE, template.text("LaunchTemplateId"))?;
    let version = templates::version(&template, wanted.get_text("version").unwrap_or("$Default")).map_err(invalid)?;
    let data = &version["LaunchTemplateData"];
    let names_subnet = data.list("NetworkInterfaces").iter().any(|interface| interface.has("SubnetId"));
    require!(!names_subnet, INVALID, "Launch template should not specify a subnet.");
    for field in ["IamInstanceProfile", "InstanceInitiatedShutdownBehavior", "HibernationOptions"] {
        require!(!data.has(field), INVALID, "Launch template should not specify {field}.");
    }
    require!(!group.has("diskSize"), INVALID, "Disk size must be specified within the launch template.");
    require!(
        !group.has("remoteAccess"),
        INVALID,
        "Remote access configuration cannot be specified with a launch template."
    );
    require!(
        !data.has("InstanceType") || group.list("instanceTypes").is_empty(),
        INVALID,
        "Cannot specify instance types in launch template and API request."
    );
    autoscaling::check_launch_data(cloud, data).map_err(invalid)?;
    let number = version["VersionNumber"].to_string();
    group["launchTemplate"] =
        json!({"id": template["LaunchTemplateId"], "name": template["LaunchTemplateName"], "version": number});
    group["data"] = data.clone();
    Ok(())
}

pub(super) fn is_arm(instance_type: &str) -> bool {
    static GRAVITON: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(a1|[a-z]+[0-9]+g[a-z-]*)\.").expect("a valid pattern"));
    GRAVITON.is_match(instance_type)
}

/// Sets a group's version, release and image from a create or update request.
pub(super) fn choose_image(cloud: &Cloud, cluster: &Value, group: &mut Value, params: &Value) -> Result {
    let ami_type = group.text("amiType").to_owned();
    let custom = group["data"].get_text("ImageId").map(String::from);
    require!(
        custom.is_some() == (ami_type == "CUSTOM"),
        INVALID,
        "You cannot specify an AMI Type other than CUSTOM when specifying an image id in your Launch template, nor CUSTOM without one."
    );
    if let Some(image) = custom {
        require!(
            !params.has("version") && !params.has("releaseVersion"),
            INVALID,
            "You cannot specify the field kubernetesVersion or releaseVersion when specifying an image id in your Launch Template."
        );
        let version = cloud.image_minor(&image).map_or(cluster["version"].clone(), |minor| format!("1.{minor}").into());
        group.merge(&json!({"releaseVersion": image, "imageId": image, "version": version}));
        return Ok(());
    }
    for instance_type in group.texts("instanceTypes").into_iter().chain(group["data"].get_text("InstanceType")) {
        require!(
            is_arm(instance_type) == ami_type.contains("ARM_64"),
            INVALID,
            "[{instance_type}] is not a valid instance type for requested amiType {ami_type}"
        );
    }
    let version = params.get_text("version").unwrap_or(cluster.text("version"));
    let is_allowed = version == cluster["version"] || version == group["version"];
    require!(
        is_allowed,
        INVALID,
        "Nodegroup Kubernetes version {version} should be equal to Cluster Kubernetes version {}",
        cluster.text("version")
    );
    let releases = cloud.releases(&ami_type, minor(version));
    require!(!releases.is_empty(), INVALID, "AMI Type {ami_type} is not supported for Kubernetes version {version}");
    let wanted = params.get_text("releaseVersion");
    let Some(image) = releases.iter().rfind(|image| wanted.is_none_or(|wanted| image.release_version == wanted)) else {
        refuse!(
            INVALID,
            "Requested Nodegroup release version {} is invalid for Kubernetes version {version}",
            params.text("releaseVersion")
        );
    };
    group.merge(&json!({"releaseVersion": image.release_version, "imageId": image.id, "version": version}));
    Ok(())
}

fn try_to_join(cloud: &mut Cloud, place: Place, deadline: Instant) -> Result {
    let group = cloud.part(&place)?.clone();
    if group["status"] != "CREATING" {
        return Ok(());
    }
    let problem = match group.is("willFail") {
        true => Some(nodes::join_failure("the sandbox was told to fail this node group")),
        false if group.is("lacksServiceRole") => Some(AwsError::new(
            "AccessDenied",
            "Amazon EKS Nodegroups was unable to assume the service-linked role in your account",
        )),
        false => nodes::managed_problem(cloud, &group)?,
    };
    match problem {
        Some(problem) if problem.code == nodes::JOIN_FAILURE && Instant::now() < deadline => {
            cloud.after_delay(JOIN_RETRY, move |cloud| try_to_join(cloud, place, deadline));
        }
        Some(problem) => {
            let issue =
                json!({"code": problem.code, "message": problem.message, "resourceIds": [group["scalingGroup"]]});
            cloud.part(&place)?.merge(&json!({"status": "CREATE_FAILED", "health": {"issues": [issue]}}));
        }
        None => {
            cloud.part(&place)?.merge(
                &json!({"status": "ACTIVE", "resources": {"autoScalingGroups": [{"name": group["scalingGroup"]}]}}),
            );
            sync_instances(cloud, &place, true)?;
        }
    }
    Ok(())
}

/// Hands a group's size and launch data to its Auto Scaling group.
pub(super) fn sync_instances(cloud: &mut Cloud, place: &Place, replace_all: bool) -> Result {
    let (cluster, group) = (cloud.part(&place.at(CLUSTER, ""))?.clone(), cloud.part(place)?.clone());
    let mut data = group.or("data", json!({}));
    data.merge(&json!({"ImageId": group["imageId"], "InstanceType": group["instanceTypes"][0]}));
    if templates::security_groups(&data).is_empty() {
        data["SecurityGroupIds"] = json!([cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]]);
    }
    let tags = [
        ("eks:cluster-name".into(), place.cluster.as_str()),
        ("eks:nodegroup-name".into(), &place.key),
        (format!("kubernetes.io/cluster/{}", place.cluster), "owned"),
        (format!("k8s.io/cluster-autoscaler/{}", place.cluster), "owned"),
        ("k8s.io/cluster-autoscaler/enabled".into(), "true"),
    ];
    let mut settings = json!({
        "AutoScalingGroupName": group["scalingGroup"], "VPCZoneIdentifier": group.texts("subnets").join(","), "ManagedData": data,
        "Tags": tags.map(|(key, value)| json!({"Key": key, "Value": value, "PropagateAtLaunch": true})),
    });
    SIZES.iter().for_each(|(field, theirs)| settings[theirs] = group["scalingConfig"][field].clone());
    autoscaling::manage(cloud, &settings, replace_all)
}

/// A group with the size that its Auto Scaling group has now, which an autoscaler may have moved.
pub(super) fn current(cloud: &mut Cloud, place: &Place) -> Answer {
    let mut group = cloud.part(place)?.clone();
    if let Some(scaling) = cloud.here.groups.get(group.text("scalingGroup")) {
        SIZES.iter().for_each(|(field, theirs)| group["scalingConfig"][field] = scaling[theirs].clone());
    }
    cloud.put_part(place, group.clone())?;
    Ok(group)
}

pub(super) fn describe(cloud: &mut Cloud, params: &Value) -> Answer {
    Ok(json!({"nodegroup": current(cloud, &Place::named(NODEGROUP, params))?}))
}

pub(super) fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(NODEGROUP, params);
    require!(cloud.update_in_progress(&place)?.is_none(), IN_USE, "Nodegroup {} has an update in progress", place.key);
    cloud.delete_after("DeleteNodegroup", place, |cloud, place, group| {
        cloud.here.groups.remove(group.text("scalingGroup"));
        access::remove_automatic_entry(cloud, place, group.text("nodeRole"))
    })
}
