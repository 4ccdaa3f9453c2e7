//! Access, roles for pods, and add-ons: what the lifecycle cannot show.

use eksctl_rs::{Action, Goal, Preview};
use eksctl_sandbox::{AwsError, Call, Identity, Moment, Verdict};

use crate::support::{Lab, Ran, cluster};

const NODES: &str = "managedNodeGroups: [{name: system, instanceType: m5.large}]";
const NO_ADDONS: &str = "addonsConfig: {disableDefaultAddons: true}";
const OIDC: &str = "iam: {withOIDC: true}";
const ADMIN: &str = "accessPolicies: [{policyARN: 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy', \
    accessScope: {type: cluster}}]";

/// A small cluster, with each of `layers` laid over it.
fn config(layers: &[&str]) -> String {
    let network = "availabilityZones: [us-west-2a, us-west-2b]\nvpc: {nat: {gateway: Disable}}";
    cluster(&[&[network], layers].concat().join("\n---\n"))
}

fn eks(lab: &Lab, expression: &str) -> String {
    lab.python(&format!("eks = boto3.client('eks')\nprint({expression})"))
}

fn addon(lab: &Lab, name: &str, field: &str) -> String {
    eks(lab, &format!("eks.describe_addon(clusterName='shop', addonName='{name}')['addon'].get('{field}')"))
}

fn make_user(lab: &Lab, name: &str) -> String {
    lab.python(&format!("print(boto3.client('iam').create_user(UserName='{name}')['User']['Arn'])"))
}

/// The calls of `action` that went through and whose parameters hold `text`.
fn calls(lab: &Lab, action: &str, text: &str) -> Vec<Call> {
    let matches = |call: &Call| call.action == action && call.error.is_none() && call.params.to_string().contains(text);
    lab.sandbox.calls().into_iter().filter(matches).collect()
}

#[track_caller]
fn assert_order(lab: &Lab, first: (&str, &str), then: (&str, &str)) {
    let [earlier, later] = [first, then].map(|(action, text)| calls(lab, action, text));
    assert!(!earlier.is_empty() && !later.is_empty(), "{first:?} or {then:?} was never called");
    assert!(earlier.iter().all(|a| later.iter().all(|b| a.end <= b.start)), "{then:?} did not wait for {first:?}");
}

fn addons_in(plan: &Preview) -> Vec<&str> {
    let addons = plan.changes.iter().filter(|change| change.kind == "eks.addon");
    let mut names: Vec<_> = addons.map(|change| change.address.as_str().trim_start_matches("addons.")).collect();
    names.sort_unstable();
    names
}

fn versions_sent(lab: &Lab, name: &str) -> Vec<String> {
    calls(lab, "UpdateAddon", name).iter().map(|call| call.params["addonVersion"].as_str().unwrap().into()).collect()
}

#[test]
fn default_addons_follow_the_kind_of_cluster() {
    let (lab, auto_mode) = (Lab::new(), "autoModeConfig: {enabled: true}");
    let pods = "iam: {podIdentityAssociations: [{namespace: a, serviceAccountName: b, wellKnownPolicies: {autoScaler: true}}]}";
    let all = ["coredns", "kube-proxy", "metrics-server", "vpc-cni"];
    let cases: [(&[&str], &[&str]); 6] = [
        (&[], &all),
        (&[NO_ADDONS], &[]),
        (&[NO_ADDONS, pods], &["eks-pod-identity-agent"]),
        (&[auto_mode, pods], &["metrics-server"]),
        (&[auto_mode, NODES], &all),
        (&[NO_ADDONS, "addons: [{name: CoreDNS}]"], &["coredns"]),
    ];
    for (layers, expected) in cases {
        assert_eq!(addons_in(&lab.plan(&config(layers))), expected, "{layers:?}");
    }
    let china = lab.plan(&cluster("metadata: {region: cn-north-1}"));
    assert_eq!(addons_in(&china), ["coredns", "kube-proxy", "vpc-cni"]);
}

#[test]
fn nodes_wait_for_the_cni_and_the_cni_never_lacks_rights() {
    let lab = Lab::new();
    lab.apply(&config(&[NODES]));
    assert_order(&lab, ("CreateAddon", "vpc-cni"), ("CreateNodegroup", ""));
    assert_order(&lab, ("CreateNodegroup", ""), ("CreateAddon", "coredns"));
    assert_eq!(addon(&lab, "coredns", "status"), "ACTIVE");

    for layers in [&[NODES, OIDC][..], &[NODES]] {
        lab.sandbox.clear_calls();
        let plan = lab.apply(&config(layers));
        assert!(plan.changes.iter().all(|change| change.address.as_str() != "managedNodeGroups.system"), "{plan:#?}");
        assert_order(&lab, ("AttachRolePolicy", "AmazonEKS_CNI_Policy"), ("UpdateAddon", "vpc-cni"));
        assert_order(&lab, ("DescribeUpdate", "vpc-cni"), ("DetachRolePolicy", "AmazonEKS_CNI_Policy"));
    }
}

#[test]
fn addon_versions_stay_pinned_and_a_console_upgrade_is_not_undone() {
    let mut lab = Lab::new();
    let with = |addon: &str| config(&[NO_ADDONS, &format!("addons: [{{name: coredns, {addon}}}]")]);
    lab.apply(&with("version: v1.13.0-eksbuild.2, configurationValues: 'replicaCount: 3'"));
    assert_eq!(addon(&lab, "coredns", "status"), "DEGRADED", "with no nodes, it is not waited for");

    let partial = with(r#"version: '1.13', configurationValues: '{"replicaCount": 3}'"#);
    let plan = lab.plan(&partial);
    assert!(plan.is_empty() && plan.notices.iter().any(|n| n.message.contains("v1.13.1-eksbuild.1")), "{plan:#?}");
    lab.connection.settings.update_pins = true;
    lab.apply(&partial);
    assert_eq!(addon(&lab, "coredns", "addonVersion"), "v1.13.1-eksbuild.1");

    eks(&lab, "eks.update_addon(clusterName='shop', addonName='coredns', addonVersion='v1.14.1-eksbuild.1')");
    for update_pins in [true, false] {
        lab.connection.settings.update_pins = update_pins;
        lab.assert_empty_plan(&with("configurationValues: 'replicaCount: 3'"));
    }
    assert!(lab.apply(&partial).changes[0].drift);
    assert_eq!(addon(&lab, "coredns", "addonVersion"), "v1.13.1-eksbuild.1");
}

#[test]
fn the_cni_moves_one_minor_at_a_time() {
    let lab = Lab::new();
    let at = |version: &str| config(&[NO_ADDONS, &format!("addons: [{{name: vpc-cni, version: {version}}}]")]);
    lab.apply(&at("v1.20"));
    lab.apply(&at("v1.22"));
    assert_eq!(versions_sent(&lab, "vpc-cni"), ["v1.21.1-eksbuild.1", "v1.22.1-eksbuild.1"]);
}

#[test]
fn an_upgrade_stopped_before_the_addons_resumes_even_without_state() {
    let lab = Lab::new();
    lab.apply(&config(&[NO_ADDONS, "addons: [{name: kube-proxy}, {name: coredns}]"]));
    let addons = "addons: [{name: kube-proxy}, {name: coredns, version: v1.15.1}]";
    let upgraded = config(&[NO_ADDONS, addons, "metadata: {version: '1.37'}"]);
    lab.sandbox.set_hook(|call, moment| match (call.action, moment) {
        ("UpdateAddon", Moment::Before) => {
            Verdict::Fail(AwsError::new("AccessDeniedException", "No.").with_status(403))
        }
        _ => Verdict::Proceed,
    });
    assert!(!lab.try_run(&upgraded, Goal::Apply, &[]).unwrap().1.is_complete());
    lab.sandbox.clear_hook();
    assert_eq!(eks(&lab, "eks.describe_cluster(name='shop')['cluster']['version']"), "1.36");

    lab.lose_and_recover_state(&upgraded);
    lab.apply(&upgraded);
    assert_eq!(versions_sent(&lab, "kube-proxy"), ["v1.36.0-eksbuild.2", "v1.37.0-eksbuild.2"]);
    assert_eq!(versions_sent(&lab, "coredns"), ["v1.14.0-eksbuild.2", "v1.15.1-eksbuild.1"]);
    assert_order(&lab, ("UpdateAddon", "v1.36.0"), ("UpdateClusterVersion", "1.37"));
    assert_order(&lab, ("UpdateClusterVersion", "1.37"), ("UpdateAddon", "v1.37.0"));
    lab.assert_empty_plan(&upgraded);
}

#[test]
fn addons_are_set_up_for_windows_ipv6_and_fargate() {
    let lab = Lab::new();
    let planned = |layers: &[&str], address: &str| {
        let plan = lab.plan(&cluster(&layers.join("\n---\n")));
        format!("{:?}", plan.changes.iter().find(|change| change.address.as_str() == address).unwrap().fields)
    };
    let windows = "managedNodeGroups: [{name: win, amiFamily: WindowsServer2022CoreContainer}]";
    let own = "addons: [{name: vpc-cni, configurationValues: 'enableNetworkPolicy: \"true\"'}]";
    let cni = planned(&[NODES, windows, own], "addons.vpc-cni");
    assert!(cni.contains("enableWindowsIpam") && cni.contains("enableNetworkPolicy"), "{cni}");

    let fargate = "fargateProfiles: [{name: all, selectors: [{namespace: kube-system}]}]";
    assert!(planned(&[fargate], "addons.coredns").contains("computeType"));
    assert!(!planned(&[fargate, NODES], "addons.coredns").contains("computeType"));

    let ipv6 = "kubernetesNetworkConfig: {ipFamily: IPv6}";
    let policy = planned(&[ipv6, OIDC], "addons.vpc-cni.role.inlinePolicies.cni-ipv6");
    assert!(policy.contains("ec2:AssignIpv6Addresses"), "{policy}");
}

#[test]
fn what_cannot_work_is_refused_by_the_plan() {
    let lab = Lab::new();
    let pod = |addon: &str, namespace: &str| {
        let identity =
            format!("{{namespace: {namespace}, serviceAccountName: a, wellKnownPolicies: {{autoScaler: true}}}}");
        format!("addons: [{{name: {addon}, podIdentityAssociations: [{identity}]}}]")
    };
    let role = "arn:aws:iam::${{ env.ACCOUNT }}:role";
    let entries = |list: String| format!("accessConfig: {{accessEntries: [{list}]}}");
    let cases = [
        ("addons: [{name: no-such}]".to_owned(), "no add-on no-such"),
        ("addons: [{name: coredns, owners: [aws-marketplace]}]".to_owned(), "no add-on coredns"),
        ("addons: [{name: coredns, version: v1.1}]".to_owned(), "no version v1.1 of coredns"),
        ("addons: [{name: vpc-cni, wellKnownPolicies: {autoScaler: true}}]".to_owned(), "iam.withOIDC"),
        ("addons: [{name: coredns, permissionsBoundary: 'arn:aws:iam::aws:policy/x'}]".to_owned(), "no role is made"),
        (pod("coredns", "kube-system"), "cannot take a pod identity"),
        (pod("vpc-cni", "default"), "runs in kube-system"),
        ("accessConfig: {bootstrapClusterCreatorAdminPermissions: false}".to_owned(), "no administrator"),
        (entries(format!("{{principalARN: '{role}/absent'}}")), "no role absent"),
        (entries(format!("{{principalARN: '{role}/a/x'}}, {{principalARN: '{role}/b/X'}}")), "same principal"),
        ("iamIdentityMappings: [{serviceName: other, namespace: a}]".to_owned(), "not a known service"),
        ("iamIdentityMappings: [{account: '111122223333'}, {account: '111122223333'}]".to_owned(), "mapped twice"),
    ];
    for (layer, expected) in cases {
        let refusal = lab.refusal(&config(&[&layer]));
        assert!(refusal.contains(expected), "{layer}: {refusal}");
    }
    assert!(lab.sandbox.calls().iter().all(|call| !call.changes()));
}

#[test]
fn the_last_administrator_cannot_be_dropped_whoever_plans() {
    let mut lab = Lab::new();
    let (first, second) = (make_user(&lab, "first"), make_user(&lab, "second"));
    let with = |entries: &str| {
        let access =
            format!("accessConfig: {{bootstrapClusterCreatorAdminPermissions: false, accessEntries: [{entries}]}}");
        config(&[NO_ADDONS, &access])
    };
    let administered = with(&format!("{{principalARN: '{first}', {ADMIN}}}"));
    lab.apply(&administered);
    for caller in [Identity::ReadOnly, Identity::Admin] {
        lab.act_as(caller);
        lab.assert_empty_plan(&administered);
        assert!(lab.refusal(&with("")).contains("no administrator"));
        assert!(lab.refusal(&with(&format!("{{principalARN: '{first}'}}"))).contains("no administrator"));
    }

    let entry = format!("clusterName='shop', principalArn='{second}'");
    let policy = "policyArn='arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy'";
    eks(
        &lab,
        &format!(
            "eks.create_access_entry({entry}), eks.associate_access_policy({entry}, {policy}, accessScope={{'type': 'cluster'}})"
        ),
    );
    lab.apply(&with(""));
    let left = eks(&lab, "eks.list_access_entries(clusterName='shop')['accessEntries']");
    assert!(left.contains(&second) && !left.contains(&first), "{left}");
}

#[test]
fn an_entry_is_made_again_with_its_role_and_pod_roles_do_not_wait_for_the_cluster() {
    let lab = Lab::new();
    let pods = "iam: {podIdentityAssociations: [{namespace: ci, serviceAccountName: deploy, roleName: deploy, \
        wellKnownPolicies: {imageBuilder: true}}]}";
    let access = "accessConfig: {accessEntries: [{principalARN: 'arn:aws:iam::${{ env.ACCOUNT }}:role/deploy'}]}";
    let yaml = config(&[NO_ADDONS, pods, access]);
    lab.sandbox.fail("CreateCluster", AwsError::new("AccessDeniedException", "No.").with_status(403), 1);
    assert!(!lab.try_run(&yaml, Goal::Apply, &[]).unwrap().1.is_complete());
    assert_eq!(calls(&lab, "CreateRole", "pods.eks.amazonaws.com").len(), 1);
    lab.apply(&yaml);

    lab.python(
        "iam = boto3.client('iam')\n\
        iam.detach_role_policy(RoleName='deploy', PolicyArn='arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryPowerUser')\n\
        iam.delete_role(RoleName='deploy')",
    );
    let repair = lab.apply(&yaml);
    let entry = repair.changes.iter().find(|change| change.kind == "eks.access-entry").unwrap();
    assert_eq!((entry.address.as_str(), entry.action), ("accessConfig.accessEntries.role/deploy", Action::Replace));
    assert_eq!(calls(&lab, "CreateAccessEntry", "role/deploy").len(), 2);
}

#[test]
fn service_accounts_and_mappings_reach_kubernetes_and_are_repaired() {
    let lab = Lab::new();
    let yaml = config(&[NO_ADDONS, include_str!("identity/in_cluster.yaml")]);
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    lab.write("cluster.yaml", &yaml);
    lab.cli("kubeconfig -f cluster.yaml").success();
    let kubectl = |arguments: &str| Ran::of(lab.program("kubectl").args(arguments.split_whitespace())).success().stdout;
    let role = format!("arn:aws:iam::{}:role", lab.sandbox.account());
    let account = || kubectl("get serviceaccount dns -n edge -o yaml");
    assert!(account().contains(&format!("eks.amazonaws.com/role-arn: {role}/dns")) && account().contains("team: edge"));
    assert!(kubectl("get serviceaccount given -o yaml").contains(&format!("role-arn: {role}/existing")));
    kubectl("get serviceaccount api -n web");
    kubectl("get role,rolebinding emr-containers -n jobs");
    let mappings = kubectl("get configmap aws-auth -n kube-system -o yaml");
    for expected in [&format!("{role}/operators"), "AWSServiceRoleForAmazonEMRContainers", "444455556666"] {
        assert!(mappings.contains(expected), "{expected}: {mappings}");
    }

    kubectl("delete serviceaccount dns -n edge");
    assert_eq!(lab.apply(&yaml).changes.len(), 1);
    assert!(account().contains("role-arn"));
}

#[test]
fn ready_made_policies_name_only_actions_that_aws_publishes() {
    let lab = Lab::new();
    let all = "appMesh appMeshPreview autoScaler awsLoadBalancerController certManager cloudWatch ebs efs externalDNS fsx \
        imageBuilder xRay";
    let all: Vec<_> = all.split_whitespace().map(|name| format!("{name}: true")).collect();
    let nodes = format!("managedNodeGroups: [{{name: system, iam: {{withAddonPolicies: {{{}}}}}}}]", all.join(", "));
    lab.apply(&cluster(&format!("kubernetesNetworkConfig: {{ipFamily: IPv6}}\n{OIDC}\n{nodes}")));
    let checked: usize = lab.python(include_str!("identity/check_actions.py")).parse().unwrap();
    assert!(checked > 100, "only {checked} actions were found");
}
