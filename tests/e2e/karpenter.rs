//! Karpenter's AWS side: what the lifecycle cannot show.

use eksctl_rs::{Goal, Preview};
use eksctl_sandbox::Faults;

use crate::databases::small;
use crate::grants::{evaluate, published_actions};
use crate::support::{Lab, Ran, shared};

fn config(fields: &str) -> String {
    small(&format!("karpenter: {{version: 1.14.1, createServiceAccount: true}}\n---\nkarpenter: {{{fields}}}"))
}

fn notices(plan: &Preview) -> String {
    plan.notices.iter().map(|notice| notice.message.clone()).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_policies_are_scoped_and_fit_with_the_longest_cluster_name() {
    let lab = Lab::new();
    let controller =
        "awsName: scaler, amiParameterARNs: ['arn:aws:ssm:us-west-2:${{ env.ACCOUNT }}:parameter/images/*']";
    let yaml = config(&format!("withSpotInterruptionQueue: true, controller: {{{controller}}}"));
    let yaml = format!("{yaml}\n---\nmetadata: {{name: {}}}", "n".repeat(100));
    lab.apply(&yaml);
    evaluate(&lab, include_str!("grants/karpenter.py"));
    assert!(published_actions(&lab) > 30);
}

#[test]
fn the_version_chooses_the_permissions_and_the_plan_says_what_is_left_out() {
    let lab = Lab::new();
    let plan = |version: &str| {
        let yaml =
            config(&format!("version: {version}, withSpotInterruptionQueue: true, controller: {{awsName: scaler}}"));
        format!("{yaml}\n---\niam: {{withOIDC: true}}")
    };
    let steps = [
        ("v0.20.0", "karpenter.sh/provisioner-name"),
        ("0.25.0", "eks:DescribeCluster"),
        ("0.32.0", "iam:CreateInstanceProfile"),
        ("1.0.0", "\"aws:RequestTag/eks:eks-cluster-name\":\"shop\",\"aws:RequestTag/k"),
        ("1.3.0", "ec2:DescribeCapacityReservations"),
        ("1.7.0", "iam:ListInstanceProfiles"),
        ("1.11.0", "ec2:DescribePlacementGroups"),
        ("1.12.0", "arc-zonal-shift:GetManagedResource"),
    ];
    let mut earlier = String::new();
    for (version, permission) in steps {
        lab.sandbox.clear_calls();
        let said = notices(&lab.apply(&plan(version)));
        assert!(said.contains("the chart is not installed"), "{said}");
        assert_eq!(said.contains("needs Karpenter 1.9 or later"), !version.starts_with("1.1"), "{version}: {said}");
        let calls = lab.sandbox.calls();
        let sent: String = calls.iter().filter_map(|call| call.params["PolicyDocument"].as_str()).collect();
        assert!(sent.contains(permission) && !earlier.contains(permission), "{version}: {sent}");
        earlier += &sent;
    }
    assert!(notices(&lab.plan(&plan("1.99.0"))).contains("it gets the permissions of 1.14"));
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let lab = Lab::new();
    for (fields, expected) in [
        ("nodePools: [{name: general}]", "`nodePools` is not supported yet"),
        ("version: '1.14'", "all three numbers"),
        ("version: 0.19.0", "too old"),
        ("version: 0.32.0", "cannot use Pod Identity"),
        ("identity: irsa", "withOIDC"),
        ("interruptionQueue: {awsName: a}", "without `withSpotInterruptionQueue: true`"),
        ("nodes: {nodeGroup: system}", "there is no node group"),
        ("nodes: {roleARN: 'arn:aws:iam::${{ env.ACCOUNT }}:role/a', path: /a/}", "together with `roleARN`"),
        ("nodes: {roleARN: 'arn:aws:iam::${{ env.ACCOUNT }}:role/a'}", "there is no role"),
    ] {
        let refusal = lab.refusal(&config(fields));
        assert!(refusal.contains(expected), "{fields}: {refusal}");
    }
}

#[test]
fn a_strangers_rule_is_never_overwritten() {
    let (lab, yaml) =
        (Lab::new(), config("withSpotInterruptionQueue: true, interruptionQueue: {ruleNamePrefix: warn}"));
    let (stack, events) = (lab.stack(&yaml).unwrap(), "boto3.client('events')");
    let plan = lab.block_on(stack.plan(Goal::Apply)).unwrap();
    lab.python(&format!("{events}.put_rule(Name='warn-health', ScheduleExpression='rate(1 day)')"));
    let report = lab.block_on(stack.apply(&plan, &Default::default())).unwrap();
    assert_eq!(
        report.failed.iter().map(|one| one.step.address.as_str()).collect::<Vec<_>>(),
        ["karpenter.rules.health"]
    );
    assert!(lab.refusal(&yaml).contains("karpenter.rules.health"));
    lab.destroy(&yaml);
    assert_eq!(
        lab.python(&format!("print({events}.describe_rule(Name='warn-health')['ScheduleExpression'])")),
        "rate(1 day)"
    );
}

#[test]
fn a_target_that_fails_inside_a_200_is_sent_again_and_the_spot_role_outlives_the_stack() {
    let (lab, yaml) = (Lab::new(), config("withSpotInterruptionQueue: true"));
    lab.sandbox.set_faults(Faults { failing_targets: 3, ..Faults::default() });
    lab.apply(&yaml);
    assert_eq!(lab.sandbox.calls().iter().filter(|call| call.action == "PutTargets").count(), 5 + 3);
    lab.assert_empty_plan(&yaml);

    let plan = lab.run(&yaml, Goal::Destroy { delete_data: false }, &[]);
    assert!(plan.changes.iter().all(|change| change.kind != "iam.service-linked-role"), "{plan:#?}");
    assert_eq!(lab.inventory(), [""; 0]);
    lab.python("boto3.client('iam').get_role(RoleName='AWSServiceRoleForEC2Spot')");
    lab.apply(&yaml);
    assert_eq!(lab.sandbox.calls().iter().filter(|call| call.action == "CreateServiceLinkedRole").count(), 1);
}

#[test]
fn a_node_group_lends_its_role_and_the_service_account_is_made() {
    let lab = Lab::new();
    let yaml = format!(
        "{}\n---\niam: {{withOIDC: true}}\naddonsConfig: {{disableDefaultAddons: false}}
managedNodeGroups: [{{name: system, iam: {{instanceRoleName: lent}}}}]",
        config(
            "createServiceAccount: false, nodes: {nodeGroup: system}, defaultInstanceProfile: fleet, controller: {awsName: scaler}"
        )
    );
    let plan = lab.apply(&yaml);
    assert!(plan.changes.iter().all(|change| change.kind != "eks.access-entry"));
    let profile = "boto3.client('iam').get_instance_profile(InstanceProfileName='fleet')['InstanceProfile']";
    assert_eq!(lab.python(&format!("print({profile}['Roles'][0]['RoleName'])")), "lent");
    lab.write("cluster.yaml", &yaml);
    lab.cli("kubeconfig -f cluster.yaml").success();
    let account = Ran::of(lab.program("kubectl").args(["get", "sa", "karpenter", "-n", "karpenter", "-o", "yaml"]));
    assert!(account.success().stdout.contains(":role/scaler"));
    assert!(lab.cli("output -f cluster.yaml karpenter.nodeRoleARN").success().stdout.contains(":role/lent"));
}

/// The example names Kubernetes 1.22, which EKS no longer offers.
#[test]
fn eksctls_example_applies() {
    let Some(path) = shared("eksctl-examples/29-cluster-with-karpenter.yaml") else { return };
    let (lab, example) = (Lab::new(), std::fs::read_to_string(path).unwrap());
    assert!(lab.refusal(&example).contains("1.22"));
    let yaml = format!("{example}\n---\nmetadata: {{version: '1.35'}}");
    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), [""; 0]);
}
