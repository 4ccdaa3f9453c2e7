//! Launching and terminating a group's instances.

use serde_json::{Value, json};

use super::{Cloud, INVALID, NAME, change_list};
use crate::cloud::ec2::kinds::{GROUP, KEY_PAIR, PLACEMENT, SUBNET};
use crate::cloud::ec2::{blocks, templates};
use crate::error::{Answer, AwsError, Result, found};
use crate::json::{Fields, now, random_hex, tag_list, tags_of, uuid};

pub(super) fn subnets(cloud: &mut Cloud, group: &Value) -> Result<Vec<Value>> {
    let subnet = |id: &str| match found(cloud.one(SUBNET, id.trim()))? {
        Some(subnet) => Ok(subnet),
        None => refuse!(INVALID, "The subnet ID '{id}' does not exist"),
    };
    group.text("VPCZoneIdentifier").split(',').map(subnet).collect()
}

pub(super) fn template_path(group: &Value) -> &'static str {
    if group.has("MixedInstancesPolicy") {
        "/MixedInstancesPolicy/LaunchTemplate/LaunchTemplateSpecification"
    } else {
        "/LaunchTemplate"
    }
}

/// The template version that a new instance gets, and its data.
pub(super) fn launch_data(cloud: &Cloud, group: &Value) -> Result<(Value, Value)> {
    if group.has("ManagedData") {
        return Ok((Value::Null, group["ManagedData"].clone()));
    }
    let wanted = group.pointer(template_path(group)).unwrap_or(&Value::Null);
    let id = wanted.get_text("LaunchTemplateId");
    let version = templates::find(cloud, id, wanted.get_text("LaunchTemplateName").filter(|_| id.is_none()))
        .and_then(|template| templates::version(&template, wanted.get_text("Version").unwrap_or("$Default")));
    let mut version = version.map_err(|error| {
        AwsError::new(INVALID, format!("You must use a valid fully-formed launch template. {}", error.message))
    })?;
    let (mut data, first) =
        (version["LaunchTemplateData"].take(), &group["MixedInstancesPolicy"]["LaunchTemplate"]["Overrides"][0]);
    data.copy(first, &["InstanceType"]);
    if !data.has("InstanceType") && (first.has("InstanceRequirements") || data.has("InstanceRequirements")) {
        data["InstanceType"] = "m5.large".into();
    }
    let specification = json!({
        "LaunchTemplateId": version["LaunchTemplateId"], "LaunchTemplateName": version["LaunchTemplateName"],
        "Version": version["VersionNumber"].to_string(),
    });
    Ok((specification, data))
}

/// What EC2 checks when instances are about to be launched, but not when a template is stored.
pub(in crate::cloud) fn check_launch_data(cloud: &mut Cloud, data: &Value) -> Result {
    let is_doubled = !data.list("NetworkInterfaces").is_empty() && !data.list("SecurityGroupIds").is_empty();
    require!(
        !is_doubled,
        INVALID,
        "Network interfaces and an instance-level security groups may not be specified on the same request"
    );
    for id in templates::security_groups(data) {
        require!(
            found(cloud.one(GROUP, id))?.is_some() && !cloud.is_unreadable(id),
            INVALID,
            "The security group '{id}' does not exist"
        );
    }
    for (kind, field, name) in [
        (KEY_PAIR, "KeyName", data.get_text("KeyName")),
        (PLACEMENT, "GroupName", data["Placement"].get_text("GroupName")),
    ] {
        if let Some(name) = name {
            require!(
                cloud.all(kind)?.iter().any(|item| item[field] == name),
                INVALID,
                "The {} '{name}' does not exist",
                kind.resource_type
            );
        }
    }
    Ok(())
}

pub(super) fn role_of(cloud: &mut Cloud, data: &Value) -> Answer {
    let Some(name) = data["IamInstanceProfile"].strings().pop() else { return Ok(Value::Null) };
    match cloud.instance_profile(name)? {
        Some(profile) => Ok(profile["Roles"][0]["Arn"].clone()),
        None => refuse!(
            INVALID,
            "You must use a valid fully-formed launch template. Value ({name}) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile"
        ),
    }
}

pub(in crate::cloud) fn gets_public_address(data: &Value, subnet: &Value) -> bool {
    data["NetworkInterfaces"][0].or("AssociatePublicIpAddress", subnet.is("MapPublicIpOnLaunch")) == true
}

/// Launches or terminates instances until a group has its desired capacity.
pub(super) fn scale(cloud: &mut Cloud, name: &str) -> Result {
    let group = cloud.scaling_group(name)?.clone();
    let (desired, mut instances) =
        (group["DesiredCapacity"].as_u64().unwrap_or_default() as usize, group.list("Instances").to_vec());
    if !group["SuspendedProcesses"].mentions("Terminate") {
        instances.drain(..instances.len().saturating_sub(desired));
    }
    while instances.len() < desired && !group["SuspendedProcesses"].mentions("Launch") {
        instances.push(launch(cloud, &group, instances.len())?);
    }
    cloud.scaling_group(name)?["Instances"] = instances.into();
    let name = name.to_owned();
    cloud.after("LaunchInstances", move |cloud| {
        let instances = cloud.here.groups.get_mut(&name).and_then(|group| group["Instances"].as_array_mut());
        instances.into_iter().flatten().for_each(|instance| instance["LifecycleState"] = "InService".into());
        Ok(())
    });
    Ok(())
}

pub(super) fn launch(cloud: &mut Cloud, group: &Value, index: usize) -> Answer {
    let ((specification, data), subnets) = (launch_data(cloud, group)?, subnets(cloud, group)?);
    let subnet = &subnets[index % subnets.len()];
    cloud.here.launches += 1;
    // Counted from the subnet's start and never reused, even past its end, so that node names stay unique.
    let start =
        blocks::cidr(subnet.text("CidrBlock"))?.addr().to_string().parse().map_or(0, std::net::Ipv4Addr::to_bits);
    let address = std::net::Ipv4Addr::from_bits(start.wrapping_add(9 + cloud.here.launches));
    let domain = if cloud.region == "us-east-1" { "ec2".into() } else { format!("{}.compute", cloud.region) };
    let mut tags: Vec<Value> = group.list("Tags").iter().filter(|tag| tag.is("PropagateAtLaunch")).cloned().collect();
    let for_instances =
        data.list("TagSpecifications").iter().filter(|specification| specification["ResourceType"] == "instance");
    tags.extend(for_instances.flat_map(|specification| specification.list("Tags")).cloned());
    tags.push(json!({"Key": "aws:autoscaling:groupName", "Value": group[NAME]}));
    Ok(json!({
        "Tags": tag_list(&tags_of(&tags.into())), "State": {"Code": 16, "Name": "running"},
        "Placement": {"AvailabilityZone": subnet["AvailabilityZone"]},
        "InstanceId": format!("i-0{}", random_hex(16)), NAME: group[NAME], "InstanceType": data["InstanceType"], "ImageId": data["ImageId"],
        "LifecycleState": if group.has("ManagedData") { "InService" } else { "Pending" }, "HealthStatus": "Healthy",
        "ProtectedFromScaleIn": false, "LaunchTemplate": specification, "AvailabilityZone": subnet["AvailabilityZone"],
        "SubnetId": subnet["SubnetId"], "VpcId": subnet["VpcId"], "HasPublicAddress": gets_public_address(&data, subnet),
        "PrivateIpAddress": address.to_string(), "PrivateDnsName": format!("ip-{}.{domain}.internal", address.to_string().replace('.', "-")),
        "RoleArn": role_of(cloud, &data)?, "Data": data,
    }))
}

pub(super) fn terminate(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text("InstanceId");
    let Some(instance) = cloud.instances().find(|instance| instance["InstanceId"] == id).cloned() else {
        refuse!(INVALID, "Instance Id not found - No managed instance found for instance ID: {id}");
    };
    let group = cloud.scaling_group(instance.text(NAME))?;
    if params.is("ShouldDecrementDesiredCapacity") {
        let desired = group["DesiredCapacity"].as_u64().unwrap_or_default();
        require!(
            Some(desired) > group["MinSize"].as_u64(),
            INVALID,
            "Terminating instance without replacement will violate group's min size constraint."
        );
        group["DesiredCapacity"] = (desired - 1).into();
    }
    let activity = json!({"ActivityId": uuid(), NAME: group[NAME], "Cause": format!("Terminating EC2 instance: {id}"), "StartTime": now(), "StatusCode": "Successful"});
    change_list(&mut group["Activities"], vec![activity.clone()], true);
    change_list(&mut group["Instances"], vec![instance.clone()], false);
    scale(cloud, instance.text(NAME))?;
    Ok(json!({"Activity": activity}))
}
