//! Auto Scaling groups, which the front keeps whole: their instances become a cluster's nodes.

use serde_json::{Value, json};

use super::Cloud;
use super::ec2::kinds::{GROUP, KEY_PAIR, PLACEMENT, SUBNET};
use super::ec2::{blocks, templates};
use super::page::Paging;
use crate::error::{Answer, AwsError, Result, found};
use crate::json::{Fields, now, random_hex, uuid};

const INVALID: &str = "ValidationError";
const NAME: &str = "AutoScalingGroupName";
const PAGING: Paging = Paging { token: "NextToken", size: "MaxRecords", default_size: 50, invalid: "InvalidNextToken" };
const ALL_METRICS: [&str; 8] = [
    "GroupMinSize",
    "GroupMaxSize",
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
];
const ALL_PROCESSES: [&str; 9] = [
    "Launch",
    "Terminate",
    "AddToLoadBalancer",
    "AlarmNotification",
    "AZRebalance",
    "HealthCheck",
    "InstanceRefresh",
    "ReplaceUnhealthy",
    "ScheduledActions",
];

impl Cloud {
    pub(super) fn instances(&self) -> impl Iterator<Item = &Value> {
        self.here.groups.values().flat_map(|group| group.list("Instances"))
    }

    fn scaling_group(&mut self, name: &str) -> Result<&mut Value> {
        let missing =
            || AwsError::new(INVALID, format!("AutoScalingGroup name not found - AutoScalingGroup '{name}' not found"));
        self.here.groups.get_mut(name).ok_or_else(missing)
    }
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.text(NAME);
    let is_adding = ["Attach", "Enable", "Suspend"].iter().any(|verb| action.starts_with(verb));
    match action {
        "DescribeAutoScalingGroups" => return describe(cloud, params),
        "DescribeAutoScalingInstances" => {
            let is_wanted = |instance: &&Value| {
                !params.has("InstanceIds") || params["InstanceIds"].mentions(instance.text("InstanceId"))
            };
            return PAGING.page(params, "AutoScalingInstances", cloud.instances().filter(is_wanted).cloned());
        }
        "DescribeTags" => {
            let tags = cloud.here.groups.values().flat_map(|group| group.list("Tags"));
            return PAGING.page(
                params,
                "Tags",
                tags.filter(|tag| params.list("Filters").iter().all(|filter| tag_matches(tag, filter))).cloned(),
            );
        }
        "DescribeScalingActivities" => {
            return PAGING.page(
                params,
                "Activities",
                cloud.scaling_group(name)?.list("Activities").iter().rev().cloned(),
            );
        }
        "DescribeInstanceRefreshes" => {
            let is_wanted = |refresh: &&Value| {
                !params.has("InstanceRefreshIds")
                    || params["InstanceRefreshIds"].mentions(refresh.text("InstanceRefreshId"))
            };
            return PAGING.page(
                params,
                "InstanceRefreshes",
                cloud.scaling_group(name)?.list("Refreshes").iter().rev().filter(is_wanted).cloned(),
            );
        }
        "StartInstanceRefresh" => return start_refresh(cloud, params),
        "CancelInstanceRefresh" => return end_refresh(cloud.scaling_group(name)?, "Cancelled"),
        "TerminateInstanceInAutoScalingGroup" => return terminate(cloud, params),
        "CreateAutoScalingGroup" => {
            require!(
                !cloud.here.groups.contains_key(name),
                "AlreadyExists",
                "AutoScalingGroup by this name already exists - A group with the name {name} already exists"
            );
            let group = new_group(cloud, name);
            configure(cloud, group, params)?;
        }
        "UpdateAutoScalingGroup" | "SetDesiredCapacity" => {
            let group = cloud.scaling_group(name)?.clone();
            require!(!group.has("Status"), INVALID, "AutoScalingGroup {name} is pending delete.");
            configure(cloud, group, params)?;
        }
        "DeleteAutoScalingGroup" => delete(cloud, params)?,
        "CreateOrUpdateTags" | "DeleteTags" => {
            for tag in params.list("Tags") {
                set_tag(cloud.scaling_group(tag.text("ResourceId"))?, tag, action != "DeleteTags");
            }
        }
        "AttachLoadBalancerTargetGroups"
        | "DetachLoadBalancerTargetGroups"
        | "AttachLoadBalancers"
        | "DetachLoadBalancers" => {
            let field = if action.ends_with("Groups") { "TargetGroupARNs" } else { "LoadBalancerNames" };
            change_list(&mut cloud.scaling_group(name)?[field], params.list(field).to_vec(), is_adding);
        }
        "EnableMetricsCollection" | "DisableMetricsCollection" => {
            let metrics =
                if params.list("Metrics").is_empty() { ALL_METRICS.to_vec() } else { params.texts("Metrics") };
            let metrics = metrics.iter().map(|metric| json!({"Metric": metric, "Granularity": "1Minute"})).collect();
            change_list(&mut cloud.scaling_group(name)?["EnabledMetrics"], metrics, is_adding);
        }
        "SuspendProcesses" | "ResumeProcesses" => {
            let processes = if params.list("ScalingProcesses").is_empty() {
                ALL_PROCESSES.to_vec()
            } else {
                params.texts("ScalingProcesses")
            };
            let processes = processes
                .iter()
                .map(|process| json!({"ProcessName": process, "SuspensionReason": "User suspended"}))
                .collect();
            change_list(&mut cloud.scaling_group(name)?["SuspendedProcesses"], processes, is_adding);
            scale(cloud, name)?;
        }
        _ => return Err(AwsError::not_implemented(format!("autoscaling:{action}"))),
    }
    Ok(json!({}))
}

fn change_list(list: &mut Value, items: Vec<Value>, is_adding: bool) {
    let kept = list.as_array().into_iter().flatten().filter(|item| !items.contains(item));
    *list = kept.chain(items.iter().filter(|_| is_adding)).cloned().collect();
}

fn set_tag(group: &mut Value, tag: &Value, is_adding: bool) {
    let mut tags: Vec<Value> = group.list("Tags").iter().filter(|other| other["Key"] != tag["Key"]).cloned().collect();
    let mut new = json!({"ResourceId": group[NAME], "ResourceType": "auto-scaling-group", "Value": "", "PropagateAtLaunch": true});
    new.merge(tag);
    tags.extend(is_adding.then_some(new));
    group["Tags"] = tags.into();
}

fn tag_matches(tag: &Value, filter: &Value) -> bool {
    let has = |field: &str| filter.list("Values").contains(&tag[field]);
    match filter.text("Name") {
        "auto-scaling-group" => has("ResourceId"),
        "key" | "tag-key" => has("Key"),
        "value" | "tag-value" => has("Value"),
        name => name.strip_prefix("tag:") == tag.get_text("Key") && has("Value"),
    }
}

fn describe(cloud: &Cloud, params: &Value) -> Answer {
    let names = params.texts("AutoScalingGroupNames");
    let is_wanted = |group: &&Value| {
        (names.is_empty() || names.contains(&group.text(NAME)))
            && params.list("Filters").iter().all(|filter| group.list("Tags").iter().any(|tag| tag_matches(tag, filter)))
    };
    PAGING.page(params, "AutoScalingGroups", cloud.here.groups.values().filter(is_wanted).cloned())
}

fn new_group(cloud: &Cloud, name: &str) -> Value {
    json!({
        NAME: name, "AutoScalingGroupARN": cloud.arn("autoscaling", &format!("autoScalingGroup:{}:autoScalingGroupName/{name}", uuid())),
        "CreatedTime": now(), "DefaultCooldown": 300, "HealthCheckType": "EC2", "HealthCheckGracePeriod": 0, "Instances": [], "Tags": [],
        "LoadBalancerNames": [], "TargetGroupARNs": [], "SuspendedProcesses": [], "EnabledMetrics": [],
        "TerminationPolicies": ["Default"], "NewInstancesProtectedFromScaleIn": false,
    })
}

/// Creates or updates the group of a managed node group.
pub(super) fn manage(cloud: &mut Cloud, settings: &Value, replace_all: bool) -> Result {
    let name = settings.text(NAME);
    let mut group = cloud.here.groups.get(name).cloned().unwrap_or_else(|| new_group(cloud, name));
    if replace_all {
        group["Instances"] = json!([]);
    }
    configure(cloud, group, settings)
}

fn configure(cloud: &mut Cloud, mut group: Value, params: &Value) -> Result {
    require!(
        !params.has("LaunchTemplate") || !params.has("MixedInstancesPolicy"),
        INVALID,
        "Valid requests must contain either LaunchTemplate or MixedInstancesPolicy, not both."
    );
    for (key, value) in params.as_object().into_iter().flatten() {
        match key.as_str() {
            "Tags" => params.list("Tags").iter().for_each(|tag| set_tag(&mut group, tag, true)),
            "LaunchTemplate" => (group[key], group["MixedInstancesPolicy"]) = (value.clone(), Value::Null),
            "MixedInstancesPolicy" => {
                group["LaunchTemplate"].take();
                group[key] = mixed_policy(&group[key], value);
            }
            _ => group[key] = value.clone(),
        }
    }
    let [min, max] = ["MinSize", "MaxSize"].map(|field| group[field].as_u64().unwrap_or_default());
    require!(min <= max, INVALID, "Max bound, {max}, must be greater than or equal to min bound, {min}");
    let desired = group["DesiredCapacity"].as_u64().unwrap_or(min);
    require!(
        !params.has("DesiredCapacity") || (min..=max).contains(&desired),
        INVALID,
        "Desired capacity:{desired} must be between the specified min size:{min} and max size:{max}"
    );
    group["DesiredCapacity"] = desired.clamp(min, max).into();
    group["AvailabilityZones"] =
        subnets(cloud, &group)?.iter().map(|subnet| subnet["AvailabilityZone"].clone()).collect();
    if !group.has("ManagedData")
        && ["MinSize", "LaunchTemplate", "MixedInstancesPolicy"].iter().any(|key| params.has(key))
    {
        let (specification, data) = launch_data(cloud, &group)?;
        check_launch_data(cloud, &data)?;
        require!(
            data.has("ImageId") && data.has("InstanceType"),
            INVALID,
            "You must use a valid fully-formed launch template. The request must contain an image and an instance type."
        );
        role_of(cloud, &data)?;
        let named = json!({"LaunchTemplateId": specification["LaunchTemplateId"], "LaunchTemplateName": specification["LaunchTemplateName"]});
        group.pointer_mut(template_path(&group)).into_iter().for_each(|specification| specification.merge(&named));
    }
    let name = group.text(NAME).to_owned();
    cloud.here.groups.insert(name.clone(), group);
    scale(cloud, &name)
}

fn mixed_policy(old: &Value, change: &Value) -> Value {
    let mut policy = json!({"InstancesDistribution": {
        "OnDemandAllocationStrategy": "prioritized", "OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100,
        "SpotAllocationStrategy": "lowest-price",
    }});
    policy.merge(old);
    policy.merge(change);
    if let Some(specification) = change["LaunchTemplate"].get("LaunchTemplateSpecification") {
        policy["LaunchTemplate"]["LaunchTemplateSpecification"] = specification.clone();
    }
    let distribution = &mut policy["InstancesDistribution"];
    let uses_pools = distribution["SpotAllocationStrategy"] == "lowest-price";
    distribution["SpotInstancePools"] = uses_pools.then(|| distribution.or("SpotInstancePools", 2)).into();
    distribution["SpotMaxPrice"] = distribution.get_text("SpotMaxPrice").filter(|price| !price.is_empty()).into();
    policy
}

fn subnets(cloud: &mut Cloud, group: &Value) -> Result<Vec<Value>> {
    let subnet = |id: &str| match found(cloud.one(SUBNET, id.trim()))? {
        Some(subnet) => Ok(subnet),
        None => refuse!(INVALID, "The subnet ID '{id}' does not exist"),
    };
    group.text("VPCZoneIdentifier").split(',').map(subnet).collect()
}

fn template_path(group: &Value) -> &'static str {
    if group.has("MixedInstancesPolicy") {
        "/MixedInstancesPolicy/LaunchTemplate/LaunchTemplateSpecification"
    } else {
        "/LaunchTemplate"
    }
}

/// The template version that a new instance gets, and its data.
fn launch_data(cloud: &Cloud, group: &Value) -> Result<(Value, Value)> {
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
pub(super) fn check_launch_data(cloud: &mut Cloud, data: &Value) -> Result {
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

fn role_of(cloud: &mut Cloud, data: &Value) -> Answer {
    let Some(name) = data["IamInstanceProfile"].strings().pop() else { return Ok(Value::Null) };
    match cloud.instance_profile(name)? {
        Some(profile) => Ok(profile["Roles"][0]["Arn"].clone()),
        None => refuse!(
            INVALID,
            "You must use a valid fully-formed launch template. Value ({name}) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile"
        ),
    }
}

pub(super) fn gets_public_address(data: &Value, subnet: &Value) -> bool {
    data["NetworkInterfaces"][0].or("AssociatePublicIpAddress", subnet.is("MapPublicIpOnLaunch")) == true
}

/// Launches or terminates instances until a group has its desired capacity.
fn scale(cloud: &mut Cloud, name: &str) -> Result {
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

fn launch(cloud: &mut Cloud, group: &Value, index: usize) -> Answer {
    let ((specification, data), subnets) = (launch_data(cloud, group)?, subnets(cloud, group)?);
    let subnet = &subnets[index % subnets.len()];
    cloud.here.launches += 1;
    // Counted from the subnet's start and never reused, even past its end, so that node names stay unique.
    let start =
        blocks::cidr(subnet.text("CidrBlock"))?.addr().to_string().parse().map_or(0, std::net::Ipv4Addr::to_bits);
    let address = std::net::Ipv4Addr::from_bits(start.wrapping_add(9 + cloud.here.launches));
    let domain = if cloud.region == "us-east-1" { "ec2".into() } else { format!("{}.compute", cloud.region) };
    Ok(json!({
        "InstanceId": format!("i-0{}", random_hex(16)), NAME: group[NAME], "InstanceType": data["InstanceType"], "ImageId": data["ImageId"],
        "LifecycleState": if group.has("ManagedData") { "InService" } else { "Pending" }, "HealthStatus": "Healthy",
        "ProtectedFromScaleIn": false, "LaunchTemplate": specification, "AvailabilityZone": subnet["AvailabilityZone"],
        "SubnetId": subnet["SubnetId"], "VpcId": subnet["VpcId"], "HasPublicAddress": gets_public_address(&data, subnet),
        "PrivateIpAddress": address.to_string(), "PrivateDnsName": format!("ip-{}.{domain}.internal", address.to_string().replace('.', "-")),
        "RoleArn": role_of(cloud, &data)?, "Data": data,
    }))
}

fn terminate(cloud: &mut Cloud, params: &Value) -> Answer {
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

fn delete(cloud: &mut Cloud, params: &Value) -> Result {
    let name = params.text(NAME).to_owned();
    let group = cloud.scaling_group(&name)?;
    let is_empty = group.list("Instances").is_empty();
    require!(
        is_empty || params.is("ForceDelete"),
        "ResourceInUse",
        "You cannot delete an AutoScalingGroup while there are instances still in the group."
    );
    group.merge(&json!({"Status": "Delete in progress", "MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0}));
    cloud.after("DeleteAutoScalingGroup", move |cloud| {
        cloud.here.groups.retain(|other, group| *other != name || !group.has("Status"));
        Ok(())
    });
    Ok(())
}

fn start_refresh(cloud: &mut Cloud, params: &Value) -> Answer {
    let (name, id) = (params.text(NAME).to_owned(), uuid());
    let group = cloud.scaling_group(&name)?;
    require!(
        !group["Refreshes"].mentions("InProgress"),
        "InstanceRefreshInProgress",
        "An Instance Refresh is already in progress and blocks the execution of this Instance Refresh."
    );
    let mut refresh = json!({"InstanceRefreshId": id, "Status": "InProgress", "StartTime": now(), "PercentageComplete": 0, "InstancesToUpdate": group.list("Instances").len()});
    refresh.merge(params);
    change_list(&mut group["Refreshes"], vec![refresh.clone()], true);
    cloud.after("StartInstanceRefresh", move |cloud| {
        let Some(group) =
            cloud.here.groups.get(&name).filter(|group| group.list("Refreshes").contains(&refresh)).cloned()
        else {
            return Ok(());
        };
        let outcome = replace_instances(cloud, group, &refresh);
        let group = cloud.scaling_group(&name)?;
        end_refresh(group, if outcome.is_ok() { "Successful" } else { "Failed" }).map(drop)
    });
    Ok(json!({"InstanceRefreshId": id}))
}

fn replace_instances(cloud: &mut Cloud, group: Value, refresh: &Value) -> Result {
    configure(cloud, group, &refresh["DesiredConfiguration"])?;
    let mut group = cloud.scaling_group(refresh.text(NAME))?.clone();
    let (specification, _) = launch_data(cloud, &group)?;
    for index in 0..group.list("Instances").len() {
        if !refresh["Preferences"].is("SkipMatching") || group["Instances"][index]["LaunchTemplate"] != specification {
            group["Instances"][index] = launch(cloud, &group, index)?;
            group["Instances"][index]["LifecycleState"] = "InService".into();
        }
    }
    *cloud.scaling_group(refresh.text(NAME))? = group;
    Ok(())
}

fn end_refresh(group: &mut Value, status: &str) -> Answer {
    let Some(refresh) =
        group["Refreshes"].as_array_mut().into_iter().flatten().find(|refresh| refresh["Status"] == "InProgress")
    else {
        refuse!("ActiveInstanceRefreshNotFound", "No in progress or pending Instance Refresh found.");
    };
    refresh.merge(&json!({"Status": status, "EndTime": now()}));
    if status == "Successful" {
        refresh.merge(&json!({"PercentageComplete": 100, "InstancesToUpdate": 0}));
    }
    Ok(refresh.clone())
}
