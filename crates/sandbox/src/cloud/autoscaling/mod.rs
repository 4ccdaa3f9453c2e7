//! Auto Scaling groups, which the front keeps whole: their instances become a cluster's nodes.

mod instances;

use serde_json::{Value, json};

pub(super) use self::instances::{check_launch_data, gets_public_address};
use self::instances::{launch, launch_data, role_of, scale, subnets, template_path, terminate};
use super::Cloud;
use super::page::Paging;
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, now, uuid};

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
