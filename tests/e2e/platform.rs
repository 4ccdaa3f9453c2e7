//! A whole cluster, as a user meets it.

use std::time::Duration;

use eksctl_rs::{Action, Goal};
use eksctl_sandbox::{Call, Options, Timing};

use crate::support::{Lab, cluster};

const SHOP: &str = include_str!("../../examples/cluster.yaml");

fn first<'a>(calls: &'a [Call], action: &str) -> &'a Call {
    calls.iter().find(|call| call.action == action && call.error.is_none()).unwrap_or_else(|| panic!("no {action}"))
}

#[test]
fn the_cluster_does_not_wait_for_nat_and_nodes_wait_for_their_routes_and_the_cni() {
    let lab = Lab::with(Options {
        timing: Timing::instant().with("CreateNatGateway", Duration::from_secs(3600)),
        ..Options::default()
    });
    let made = |action: &str| lab.sandbox.calls().iter().any(|call| call.action == action && call.error.is_none());
    std::thread::scope(|scope| {
        let apply = scope.spawn(|| lab.apply(SHOP));
        // The cluster is up and takes its add-ons while the gateways are held pending.
        while !(made("CreateAddon") && made("CreateNatGateway") || apply.is_finished()) {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(!made("CreateNodegroup"));
        lab.sandbox.set_timing(Timing::instant());
        lab.sandbox.finish_pending();
    });
    let calls = lab.sandbox.calls();
    let nodes = first(&calls, "CreateNodegroup").start;
    let is_needed = |call: &&Call| {
        call.params["NatGatewayId"].is_string() && call.action == "CreateRoute"
            || call.params["addonName"] == "vpc-cni" && call.action == "CreateAddon"
    };
    let needed: Vec<_> = calls.iter().filter(is_needed).collect();
    assert!(needed.len() >= 2 && needed.iter().all(|call| call.end < nodes), "{needed:#?}");
    assert!(
        calls
            .iter()
            .any(|call| call.params["addonName"] == "coredns" && call.action == "CreateAddon" && call.start > nodes)
    );
}

#[test]
fn the_cluster_is_replaced_only_when_named_and_nodes_get_their_successor_first() {
    let lab = Lab::new();
    lab.apply(SHOP);
    let moved = format!("{SHOP}\n---\nkubernetesNetworkConfig: {{serviceIPv4CIDR: 172.29.0.0/16}}");
    lab.sandbox.clear_calls();
    let error = lab.try_run(&moved, Goal::Apply, &[]).unwrap_err();
    assert!(error.hint().unwrap().contains("--allow-destroy cluster"), "{error}");
    assert!(!lab.sandbox.calls().iter().any(Call::changes));

    lab.apply(&format!("{SHOP}\n---\nmanagedNodeGroups: [{{name: system, instanceType: m5.xlarge}}]"));
    let calls = lab.sandbox.calls();
    assert!(first(&calls, "CreateNodegroup").end < first(&calls, "DeleteNodegroup").start);

    lab.run(&moved, Goal::Apply, &["cluster"]);
    lab.assert_empty_plan(&moved);
    lab.run(&moved, Goal::Destroy { delete_data: false }, &[]);
    assert_eq!(lab.inventory(), Vec::<String>::new());
}

#[test]
fn logs_outlive_a_destroy_and_the_next_apply_takes_them_up() {
    let (lab, yaml) =
        (Lab::new(), cluster("vpc: {nat: {gateway: Disable}}\ncloudWatch: {clusterLogging: {enableTypes: [audit]}}"));
    lab.apply(&yaml);
    lab.python("boto3.client('logs').create_log_stream(logGroupName='/aws/eks/shop/cluster', logStreamName='audit')");
    let plan = lab.run(&yaml, Goal::Destroy { delete_data: false }, &[]);
    assert_eq!((plan.kept[0].address.as_str(), lab.inventory().len()), ("cloudWatch.logGroup", 1));
    lab.apply(&yaml);
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), Vec::<String>::new());
}

#[test]
fn a_protected_cluster_stops_a_destroy_before_anything_goes() {
    let (lab, yaml) = (Lab::new(), cluster("vpc: {nat: {gateway: Disable}}\ndeletionProtection: true"));
    lab.apply(&yaml);
    lab.sandbox.clear_calls();
    let error = lab.try_run(&yaml, Goal::Destroy { delete_data: true }, &[]).unwrap_err();
    assert!(error.to_string().contains("deletion protection"), "{error}");
    assert!(!lab.sandbox.calls().iter().any(Call::changes));
}

#[test]
fn a_renamed_node_group_is_not_rebuilt() {
    let lab = Lab::new();
    lab.apply(SHOP);
    let renamed = SHOP.replace("name: system", "name: core")
        + "\nrenamed: [{from: managedNodeGroups.system, to: managedNodeGroups.core}]";
    lab.sandbox.clear_calls();
    assert!(lab.apply(&renamed).changes.iter().all(|change| change.action == Action::Update));
    let changing: Vec<_> = lab.sandbox.calls().into_iter().filter(Call::changes).map(|call| call.action).collect();
    assert!(changing.iter().all(|action| action.contains("Tag")), "{changing:?}");
    lab.assert_empty_plan(&renamed);
    lab.lose_and_recover_state(&renamed);
    lab.assert_empty_plan(&renamed);
}

#[test]
fn an_upgrade_over_two_minors_is_one_apply_that_resumes_after_a_kill() {
    let groups = "managedNodeGroups: [{name: a, privateNetworking: true}, {name: b, instanceType: m7g.large}]";
    let (lab, old) = (Lab::new(), cluster(groups));
    lab.apply(&old);
    let new = old.replace("1.35", "1.37");
    assert_eq!(lab.plan(&new).later_rounds.len(), 1);
    lab.write("cluster.yaml", &new);
    for action in ["UpdateClusterVersion", "UpdateNodegroupVersion"] {
        assert!(lab.kill_after("apply -f cluster.yaml --yes", action));
    }
    lab.cli("apply -f cluster.yaml --yes").success();
    lab.assert_empty_plan(&new);
    let calls = lab.sandbox.calls();
    let steps = calls.iter().filter(|call| call.action == "UpdateClusterVersion").map(|call| &call.params["version"]);
    assert_eq!(steps.collect::<Vec<_>>(), ["1.36", "1.37"]);
    let seen = lab.python(
        "eks = boto3.client('eks')
groups = [eks.describe_nodegroup(clusterName='shop', nodegroupName=n)['nodegroup']['version'] for n in 'ab']
addons = {n: eks.describe_addon(clusterName='shop', addonName=n)['addon']['addonVersion'] for n in eks.list_addons(clusterName='shop')['addons']}
fit = lambda n: [v['addonVersion'] for v in eks.describe_addon_versions(addonName=n, kubernetesVersion='1.37')['addons'][0]['addonVersions']]
print(eks.describe_cluster(name='shop')['cluster']['version'], *groups, len(addons), all(v in fit(n) for n, v in addons.items()), addons['kube-proxy'][:5])",
    );
    assert_eq!(seen, "1.37 1.37 1.37 4 True v1.37");
}

#[test]
fn a_version_that_eks_does_not_offer_and_a_name_that_is_taken_fail_at_plan_time() {
    let lab = Lab::new();
    assert!(lab.refusal(&cluster("").replace("1.35", "1.29")).contains("EKS does not offer Kubernetes 1.29"));
    lab.python("boto3.client('logs').create_log_group(logGroupName='/aws/eks/shop/cluster')");
    let refusal = lab.refusal(&cluster("cloudWatch: {clusterLogging: {enableTypes: [api]}}"));
    assert!(refusal.contains("does not belong to this stack"), "{refusal}");
}

#[test]
fn a_file_that_is_behind_its_cluster_never_rolls_it_back_even_after_a_recovery() {
    let (lab, yaml) =
        (Lab::new(), cluster("vpc: {nat: {gateway: Disable}}\naddonsConfig: {disableDefaultAddons: true}"));
    lab.apply(&yaml);
    lab.python("boto3.client('eks').update_cluster_version(name='shop', version='1.36')");
    assert!(lab.refusal(&yaml).contains("upgraded to 1.36 outside this file"));
    lab.lose_and_recover_state(&yaml);
    assert!(lab.refusal(&yaml).contains("upgraded to 1.36 outside this file"));
}

#[test]
fn a_destroy_that_fails_keeps_the_outputs() {
    let (lab, yaml) =
        (Lab::new(), cluster("vpc: {nat: {gateway: Disable}}\naddonsConfig: {disableDefaultAddons: true}"));
    lab.apply(&yaml);
    lab.sandbox.fail("DeleteCluster", eksctl_sandbox::AwsError::new("AccessDeniedException", "No."), 1);
    let (_, report) = lab.try_run(&yaml, Goal::Destroy { delete_data: false }, &[]).unwrap();
    assert_eq!((report.failed.len(), report.outputs["clusterName"].as_str()), (1, Some("shop")));
}

#[test]
fn nodes_behind_nat_wait_for_the_gateways_own_way_out() {
    let lab = Lab::new();
    let denied = eksctl_sandbox::AwsError::new("UnauthorizedOperation", "No.").with_status(403);
    lab.sandbox.set_hook(move |call, _| match call.action == "CreateRoute" && call.params["GatewayId"].is_string() {
        true => eksctl_sandbox::Verdict::Fail(denied.clone()),
        false => eksctl_sandbox::Verdict::Proceed,
    });
    let (_, report) = lab.try_run(SHOP, Goal::Apply, &[]).unwrap();
    assert!(report.skipped.iter().any(|step| step.address.as_str() == "managedNodeGroups.system"), "{report:#?}");
}
