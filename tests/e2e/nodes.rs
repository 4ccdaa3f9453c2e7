//! Node groups on day two, and what the lifecycle cannot show of them.

mod bootstrap;
mod refusals;

use eksctl_rs::{Action, Goal, Preview};
use eksctl_sandbox::Call;
use serde_json::{Value, json};

use crate::support::{Lab, Ran, cluster};

const BARE: &str = "availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons: [{name: vpc-cni}]";

/// The least cluster that nodes can join, with `sections` laid over it.
fn with(sections: &str) -> String {
    cluster(&format!("{BARE}\n---\n{sections}"))
}

fn calls(lab: &Lab, action: &str) -> Vec<Call> {
    lab.sandbox.calls().into_iter().filter(|call| call.action == action && call.error.is_none()).collect()
}

/// The parameters of the last call of `action`.
#[track_caller]
fn sent(lab: &Lab, action: &str) -> Value {
    calls(lab, action).pop().unwrap_or_else(|| panic!("no {action}")).params
}

/// Scales every group as the Cluster Autoscaler does.
fn autoscale(lab: &Lab, size: u32) {
    lab.python(&format!(
        "scaling = boto3.client('autoscaling')
for group in scaling.describe_auto_scaling_groups()['AutoScalingGroups']:
    scaling.set_desired_capacity(AutoScalingGroupName=group['AutoScalingGroupName'], DesiredCapacity={size})"
    ));
}

/// The desired size of each Auto Scaling group, managed or not.
fn sizes(lab: &Lab) -> String {
    lab.python("print(*(g['DesiredCapacity'] for g in boto3.client('autoscaling').describe_auto_scaling_groups()['AutoScalingGroups']))")
}

fn changed(plan: &Preview) -> Vec<(&str, Action)> {
    plan.changes.iter().map(|change| (change.address.as_str(), change.action)).collect()
}

fn both(fields: &str) -> String {
    with(&format!("managedNodeGroups: [{{name: a, {fields}}}]\nnodeGroups: [{{name: b, {fields}}}]"))
}

#[test]
fn the_autoscalers_size_is_not_drift_an_edit_is_applied_and_bounds_clamp_it() {
    let (lab, yaml) = (Lab::new(), both("minSize: 1, desiredCapacity: 2, maxSize: 8"));
    lab.apply(&yaml);
    autoscale(&lab, 6);
    lab.assert_empty_plan(&yaml);
    for (fields, size) in [
        ("minSize: 2, desiredCapacity: 2, maxSize: 8", "6 6"),
        ("minSize: 2, desiredCapacity: 2, maxSize: 5", "5 5"),
        ("minSize: 2, desiredCapacity: 3, maxSize: 5", "3 3"),
        ("minSize: 4, maxSize: 5", "4 4"),
        ("minSize: 1, maxSize: 5", "4 4"),
    ] {
        lab.sandbox.clear_calls();
        lab.apply(&both(fields));
        assert_eq!((sizes(&lab).as_str(), calls(&lab, "UpdateNodegroupConfig").len()), (size, 1), "{fields}");
        lab.assert_empty_plan(&both(fields));
    }
}

#[test]
fn a_successor_starts_at_the_live_size_and_the_old_group_is_drained_before_it_goes() {
    let (lab, bounds) = (Lab::new(), "minSize: 1, desiredCapacity: 1, maxSize: 5");
    lab.write("cluster.yaml", &both(bounds));
    lab.apply(&both(bounds));
    autoscale(&lab, 3);
    lab.cli("kubeconfig -f cluster.yaml").success();
    let mut kubectl = lab.program("kubectl");
    kubectl.args(["get", "nodes", "--field-selector", "spec.unschedulable=true", "-o", "json"]);
    let cordoned = std::sync::Arc::new(std::sync::Mutex::new((kubectl, Vec::new())));
    let seen = cordoned.clone();
    lab.sandbox.set_hook(move |call, moment| {
        let name = match call.action {
            "DeleteNodegroup" => "a",
            "DeleteAutoScalingGroup" => "b",
            _ => "",
        };
        if moment == eksctl_sandbox::Moment::Before && !name.is_empty() {
            let (kubectl, counts) = &mut *seen.lock().unwrap();
            let nodes: Value = serde_json::from_str(&Ran::of(kubectl).success().stdout).unwrap();
            let is_its = |node: &&Value| node["metadata"]["labels"]["alpha.eksctl.io/nodegroup-name"] == name;
            counts.push(nodes["items"].as_array().unwrap().iter().filter(is_its).count());
        }
        eksctl_sandbox::Verdict::Proceed
    });

    let moved = both(&format!("{bounds}, availabilityZones: [us-west-2b]"));
    lab.sandbox.clear_calls();
    let plan = lab.apply(&moved);
    lab.sandbox.clear_hook();
    assert_eq!(changed(&plan), [("managedNodeGroups.a", Action::Replace), ("nodeGroups.b", Action::Replace)]);
    assert_eq!(sent(&lab, "CreateNodegroup")["scalingConfig"]["desiredSize"], 3);
    assert_eq!(sent(&lab, "CreateAutoScalingGroup")["DesiredCapacity"], 3);
    for kind in ["Nodegroup", "AutoScalingGroup"] {
        assert!(calls(&lab, &format!("Create{kind}"))[0].end < calls(&lab, &format!("Delete{kind}"))[0].start);
    }
    assert_eq!((sizes(&lab).as_str(), &cordoned.lock().unwrap().1[..]), ("3 3", &[3, 3][..]));
    lab.assert_empty_plan(&moved);
}

#[test]
fn no_group_is_drained_for_a_successor_that_has_not_joined() {
    let (lab, yaml) = (Lab::new(), both("desiredCapacity: 1"));
    lab.write("cluster.yaml", &yaml);
    lab.apply(&yaml);
    lab.cli("kubeconfig -f cluster.yaml").success();
    let open_nodes = || {
        let arguments = ["get", "nodes", "--field-selector", "spec.unschedulable=false", "-o", "name"];
        Ran::of(lab.program("kubectl").args(arguments)).success().stdout.lines().count()
    };
    assert!((0..100).any(|_| open_nodes() == 2));

    // In a private subnet with no NAT gateway, an instance runs and never joins.
    let moved = both("desiredCapacity: 1, availabilityZones: [us-west-2b]");
    let cut_off = format!("{moved}\n---\nnodeGroups: [{{name: b, privateNetworking: true}}]");
    lab.sandbox.clear_calls();
    let (_, report) = lab.try_run(&cut_off, Goal::Apply, &[]).unwrap();
    let successor = sent(&lab, "CreateAutoScalingGroup")["AutoScalingGroupName"].clone();
    let expected = format!("instances of {} are not Ready nodes", successor.as_str().unwrap());
    assert!(report.failed.iter().any(|failure| failure.step.address.as_str() == "nodeGroups.b"), "{report:?}");
    assert!(report.failed.iter().all(|failure| failure.fault.message.contains(&expected)), "{:?}", report.failed);
    assert!(calls(&lab, "DeleteAutoScalingGroup").is_empty() && open_nodes() >= 2);

    lab.apply(&moved);
    assert_eq!(sizes(&lab), "1 1");
    lab.assert_empty_plan(&moved);
}

#[test]
fn replacing_the_cluster_evicts_nothing() {
    let (lab, yaml) = (Lab::new(), both("desiredCapacity: 1"));
    lab.apply(&yaml);
    let moved = both("desiredCapacity: 1, availabilityZones: [us-west-2b]");
    lab.write("cluster.yaml", &format!("{moved}\n---\nkubernetesNetworkConfig: {{serviceIPv4CIDR: 172.21.0.0/16}}"));
    let log = lab.cli("apply -f cluster.yaml --yes -vv --allow-destroy cluster").success().stderr;
    for call in ["eks:DeleteNodegroup", "DeleteAutoScalingGroup", "eks:DeleteCluster"] {
        assert!(log.contains(call), "{call}: {log}");
    }
    assert!(!log.contains("/api/v1/nodes"), "{log}");
}

#[test]
fn removing_a_group_needs_consent_and_a_destroy_evicts_nothing() {
    let (lab, yaml) = (Lab::new(), both("desiredCapacity: 1"));
    lab.apply(&yaml);
    let hint = lab.try_run(&with("nodeGroups: []"), Goal::Apply, &[]).unwrap_err().hint().unwrap();
    assert!(hint.contains("managedNodeGroups.a") && hint.contains("nodeGroups.b"), "{hint}");

    lab.write("cluster.yaml", &yaml);
    let log = lab.cli("destroy -f cluster.yaml --yes -vv").success().stderr;
    assert!(log.contains("eks:DeleteNodegroup") && !log.contains("/api/v1/nodes"), "{log}");
    assert_eq!(lab.inventory(), Vec::<String>::new());
}

#[test]
fn images_stay_pinned_and_are_mentioned_until_the_pins_are_updated() {
    let groups = "managedNodeGroups: [{name: a}, {name: b}, {name: u, amiFamily: Ubuntu2404}]\nnodeGroups: [{name: c}]";
    let (mut lab, yaml) = (Lab::new(), with(groups));
    lab.apply(&yaml);
    lab.sandbox.publish_images();
    lab.lose_and_recover_state(&yaml);
    lab.sandbox.clear_calls();
    let plan = lab.plan(&yaml);
    assert_eq!(changed(&plan), []);
    assert_eq!(plan.notices.iter().filter(|notice| notice.message.contains("a newer image")).count(), 4);
    assert_eq!((calls(&lab, "GetParameter").len(), calls(&lab, "DescribeInstanceTypes").len()), (3, 0));

    // A new template version alone must not move the release.
    let larger = format!("{yaml}\n---\nmanagedNodeGroups: [{{name: a, volumeSize: 90}}]");
    lab.apply(&larger);
    assert_eq!(sent(&lab, "UpdateNodegroupVersion")["releaseVersion"], "1.35.0-20261211");

    lab.connection.settings.update_pins = true;
    lab.sandbox.clear_calls();
    lab.apply(&larger);
    let mut releases: Vec<_> =
        calls(&lab, "UpdateNodegroupVersion").iter().map(|call| call.params["releaseVersion"].to_string()).collect();
    releases.sort();
    assert_eq!(releases, ["\"1.35.0-20261212\"", "\"1.35.0-20261212\"", "null"]);
    assert_eq!(calls(&lab, "StartInstanceRefresh").len(), 1);
    lab.connection.settings.update_pins = false;
    assert!(lab.plan(&larger).notices.is_empty());
}

#[test]
fn nodes_follow_each_round_of_an_upgrade_and_a_named_release_waits_for_the_last() {
    let groups = "managedNodeGroups: [{name: a}, {name: w, amiFamily: WindowsServer2022CoreContainer}]
nodeGroups: [{name: b, amiFamily: Bottlerocket}]";
    let (lab, old) = (Lab::new(), with(groups));
    lab.apply(&old);
    let new = old.replace("1.35", "1.37").replace("{name: a}", "{name: a, releaseVersion: 1.37.0-20261210}");
    lab.write("cluster.yaml", &new);
    lab.sandbox.clear_calls();
    assert!(lab.kill_after("apply -f cluster.yaml --yes", "ModifyLaunchTemplate"));
    lab.cli("apply -f cluster.yaml --yes").success();
    lab.assert_empty_plan(&new);

    let of_group = |name: &str| {
        let updates = calls(&lab, "UpdateNodegroupVersion").into_iter();
        updates.filter(|call| call.params["nodegroupName"] == name).collect::<Vec<_>>()
    };
    let releases: Vec<_> = of_group("a").iter().map(|call| call.params["releaseVersion"].clone()).collect();
    assert_eq!(releases, ["1.36.0-20261211", "1.37.0-20261210"]);
    let control_plane = calls(&lab, "UpdateClusterVersion");
    for rolls in [of_group("a"), of_group("w"), calls(&lab, "StartInstanceRefresh")] {
        let order = [&control_plane[0], &rolls[0], &control_plane[1], &rolls[1]].map(|call| call.start);
        assert!(order.is_sorted() && rolls.len() == 2, "{rolls:#?}");
    }
}

#[test]
fn selected_types_and_default_subnets_stay_until_the_file_moves_them() {
    let (lab, yaml) =
        (Lab::new(), both("desiredCapacity: 0, instanceSelector: {vCPUs: 2, memory: 4GiB, allow: '^c[56]'}"));
    lab.apply(&yaml);
    let types = sent(&lab, "CreateNodegroup")["instanceTypes"].clone();
    let facts = lab.python(&format!(
        "found = boto3.client('ec2').describe_instance_types(InstanceTypes={types})['InstanceTypes']
print(len(found) > 1, {{(t['VCpuInfo']['DefaultVCpus'], t['MemoryInfo']['SizeInMiB'], *t['ProcessorInfo']['SupportedArchitectures']) for t in found}})"
    ));
    assert_eq!(facts, "True {(2, 4096, 'x86_64')}");
    lab.lose_and_recover_state(&yaml);
    lab.sandbox.clear_calls();
    let wider = yaml.replace("us-west-2b]", "us-west-2b, us-west-2c]");
    let plan = lab.apply(&wider);
    assert!(plan.changes.iter().all(|change| change.address.section() == "vpc"), "{:?}", changed(&plan));
    assert!(calls(&lab, "DescribeInstanceTypes").is_empty());

    let narrower = wider.replace("^c[56]", "^c5[.]");
    lab.apply(&narrower);
    assert_eq!(sent(&lab, "CreateNodegroup")["instanceTypes"], json!(["c5.large"]));
    let mix = &sent(&lab, "StartInstanceRefresh")["DesiredConfiguration"]["MixedInstancesPolicy"];
    assert_eq!(mix["LaunchTemplate"]["Overrides"], json!([{"InstanceType": "c5.large"}]));
    lab.assert_empty_plan(&narrower);
}

#[test]
fn a_policy_or_a_new_name_rolls_no_node() {
    let (lab, yaml) = (Lab::new(), both("desiredCapacity: 1"));
    lab.apply(&yaml);
    lab.sandbox.clear_calls();
    let granted = both("desiredCapacity: 1, iam: {withAddonPolicies: {cloudWatch: true}}");
    let renamed = granted.replace("name: b", "name: c") + "renamed: [{from: nodeGroups.b, to: nodeGroups.c}]";
    lab.apply(&renamed);
    let changing: Vec<_> = lab.sandbox.calls().into_iter().filter(Call::changes).map(|call| call.action).collect();
    assert!(changing.iter().all(|action| action.contains("Tag") || *action == "AttachRolePolicy"), "{changing:?}");
    assert_eq!(calls(&lab, "AttachRolePolicy").len(), 2);
    lab.assert_empty_plan(&renamed);

    let reused = granted.replace("name: b", "name: c") + "---\nnodeGroups: [{name: b}]";
    assert!(lab.refusal(&reused).contains("nodeGroups.c was created as b"));
}

#[test]
fn a_users_launch_template_stays_at_its_version_until_one_is_named() {
    let lab = Lab::new();
    let id = lab.python(
        "made = boto3.client('ec2').create_launch_template(LaunchTemplateName='own', LaunchTemplateData={'InstanceType': 'c7g.large'})
print(made['LaunchTemplate']['LaunchTemplateId'])",
    );
    let yaml =
        |version: &str| with(&format!("managedNodeGroups: [{{name: a, launchTemplate: {{id: {id}{version}}}}}]"));
    lab.apply(&yaml(""));
    let created = sent(&lab, "CreateNodegroup");
    assert_eq!(created["launchTemplate"], json!({"id": id, "version": "1"}));
    assert_eq!((&created["amiType"], &created["instanceTypes"]), (&json!("AL2023_ARM_64_STANDARD"), &Value::Null));
    lab.python(&format!(
        "ec2 = boto3.client('ec2')
ec2.create_launch_template_version(LaunchTemplateId='{id}', LaunchTemplateData={{'InstanceType': 'c7g.xlarge'}})
ec2.modify_launch_template(LaunchTemplateId='{id}', DefaultVersion='2')"
    ));
    lab.assert_empty_plan(&yaml(""));
    assert!(lab.refusal(&yaml(", version: 3")).contains("no such version"));
    assert_eq!(changed(&lab.apply(&yaml(", version: 2"))), [("managedNodeGroups.a", Action::Update)]);
    assert_eq!(sent(&lab, "UpdateNodegroupVersion")["launchTemplate"]["version"], "2");
    lab.destroy(&yaml(""));
    assert_eq!(lab.inventory().len(), 1);
}

#[test]
fn without_access_entries_self_managed_nodes_are_let_in_through_aws_auth() {
    let (lab, yaml) = (Lab::new(), with("accessConfig: {authenticationMode: CONFIG_MAP}\nnodeGroups: [{name: a}]"));
    lab.write("cluster.yaml", &yaml);
    lab.apply(&yaml);
    lab.cli("kubeconfig -f cluster.yaml").success();
    let arguments = ["get", "configmap", "aws-auth", "-n", "kube-system", "-o", "jsonpath={.data.mapRoles}"];
    let roles = Ran::of(lab.program("kubectl").args(arguments)).success().stdout;
    for part in ["own-node-a", "system:node:{{EC2PrivateDNSName}}", "system:bootstrappers", "system:nodes"] {
        assert!(roles.contains(part), "{roles}");
    }
    lab.assert_empty_plan(&yaml);
}
