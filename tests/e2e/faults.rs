//! Passing faults are ridden out, and lasting ones are reported with AWS's reason.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use eksctl_rs::Goal;
use eksctl_sandbox::{ALWAYS, AwsError, Faults, Moment, Options, Scripted, Verdict};

use crate::support::{Lab, Scenario, cluster, each_case, is_whole};

fn with_faults(scenario: &Scenario, faults: Faults, stages: usize) -> Lab {
    let (mut lab, before) = scenario.lab(Options::default());
    lab.connection.settings.timing.settle += faults.read_lag * 2;
    lab.sandbox.set_faults(faults);
    for stage in 0..stages {
        scenario.apply(&lab, stage);
    }
    lab.assert_empty_plan(&scenario.stages[stages - 1]);
    lab.destroy(&scenario.stages[stages - 1]);
    assert_eq!(lab.inventory(), before);
    lab
}

/// CI takes a few seeds; `WHOLE=1 cargo test --test e2e faults` takes 200.
#[test]
fn with_a_tenth_of_calls_faulted_nothing_is_doubled_or_orphaned() {
    let scenarios = Scenario::all();
    let runs = (0..if is_whole() { 200 } else { 4 }).map(|seed: usize| (seed, &scenarios[seed * 7 % scenarios.len()]));
    let runs =
        each_case(runs.map(|(seed, s)| (format!("{} with seed {seed}", s.name), (seed, s))), |(seed, scenario)| {
            let lag = Duration::from_millis(seed as u64 % 2 * 150);
            let faults = Faults { read_lag: lag, iam_lag: lag, ..Faults::random(seed as u64, 0.1) };
            // Each scenario goes through all its stages once. The other runs are an apply and a destroy.
            with_faults(scenario, faults, if seed < scenarios.len() { scenario.stages.len() } else { 1 });
        });
    println!("{} runs", runs.len());
}

#[test]
fn throttling_at_the_rates_of_aws_and_a_nat_gateway_that_fails_once_are_ridden_out() {
    with_faults(
        &Scenario::named("base"),
        Faults { aws_rate_limits: true, failing_nat_gateways: 1, ..Faults::default() },
        1,
    );
}

#[test]
fn a_fresh_account_a_busy_cluster_and_late_reads_are_ridden_out() {
    let busy = AwsError::new("InvalidRequestException", "Cluster 'shop' is not in ACTIVE status");
    let held = AwsError::new("AuthFailure", "You do not have permission to access the specified resource.");
    let once = |(action, error): (&str, _)| Scripted { action: action.to_owned(), error, times: 1 };
    let scripted = [("CreateNodegroup", busy), ("ReleaseAddress", held)].map(once).into();
    let lag = Duration::from_secs(1);
    let faults = Faults { read_lag: lag, iam_lag: lag, scripted, ..Faults::default() };
    let calls = with_faults(&Scenario::named("base"), faults, 1).sandbox.calls();
    // The first is refused, and the second fails for want of EKS's own role.
    assert_eq!(calls.iter().filter(|call| call.action == "CreateNodegroup").count(), 3);
    assert!(calls.iter().any(|call| call.error.as_deref() == Some("AuthFailure")));
}

/// The failures of an apply, as text.
fn failures(lab: &Lab, yaml: &str) -> String {
    let (_, report) = lab.try_run(yaml, Goal::Apply, &[]).unwrap();
    let hint = |fault: &eksctl_rs::engine::Fault| fault.hint.clone().unwrap_or_default();
    report
        .failed
        .iter()
        .map(|failed| format!("{}: {} ({})\n", failed.step.address, failed.fault, hint(&failed.fault)))
        .collect()
}

#[test]
fn lasting_faults_are_reported_and_the_next_run_goes_on() {
    let scenario = Scenario::named("base");
    let ((lab, before), yaml) = (scenario.lab(Options::default()), &scenario.stages[0]);
    let expect = |parts: &[&str]| {
        let text = failures(&lab, yaml);
        assert!(parts.iter().all(|part| text.contains(part)), "{text}");
    };

    lab.sandbox.set_faults(Faults { failing_nat_gateways: ALWAYS, ..Faults::default() });
    lab.sandbox.fail("CreateCluster", AwsError::new("AccessDeniedException", "Not you.").with_status(403), ALWAYS);
    expect(&[
        "cluster: eks:CreateCluster failed with AccessDeniedException: Not you.",
        "permission for eks:CreateCluster",
        "vpc.nat",
    ]);

    lab.sandbox.set_faults(Faults { failing_node_groups: 1, ..Faults::default() });
    expect(&["managedNodeGroups.system", "NodeCreationFailure"]);
    lab.apply(yaml);
    lab.assert_empty_plan(yaml);
    lab.destroy(yaml);
    assert_eq!(lab.inventory(), before);
}

#[test]
fn credentials_that_expire_midway_stop_the_run_and_lose_nothing() {
    let scenario = Scenario::named("base");
    let ((lab, before), yaml) = (scenario.lab(Options::default()), &scenario.stages[0]);
    let stack = lab.stack(yaml).unwrap();
    let plan = lab.block_on(stack.plan(Goal::Apply)).unwrap();
    lab.sandbox.set_faults(Faults { credentials_expire_after: Some(25), ..Faults::default() });
    let report = lab.block_on(stack.apply(&plan, &Default::default())).unwrap();
    assert!(report.failed.iter().all(|failed| failed.fault.hint.as_ref().unwrap().contains("sign in")), "{report:#?}");
    assert!(!report.failed.is_empty() && !report.skipped.is_empty());

    lab.sandbox.set_faults(Faults::default());
    lab.apply(yaml);
    lab.assert_empty_plan(yaml);
    lab.destroy(yaml);
    assert_eq!(lab.inventory(), before);
}

#[test]
fn a_repeat_that_is_refused_because_the_first_try_went_through_is_no_failure() {
    let (lab, lost) = (Lab::new(), AtomicBool::new(false));
    lab.sandbox.set_hook(move |call, moment| {
        let is_first =
            call.action == "AddRoleToInstanceProfile" && moment == Moment::After && !lost.swap(true, Ordering::SeqCst);
        if is_first { Verdict::Drop } else { Verdict::Proceed }
    });
    lab.apply(&cluster("nodeGroups: [{name: web}]"));
    assert!(lab.sandbox.calls().iter().any(|call| call.error.as_deref() == Some("LimitExceeded")));
}
