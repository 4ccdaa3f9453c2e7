//! The one lifecycle that every kind goes through, by way of the scenarios.

use std::collections::BTreeSet;

use eksctl_rs::{Action, Preview};
use eksctl_sandbox::{Emulator, EmulatorKind, Options};

use crate::support::{Lab, Scenario, cluster, each_case};

/// Fields that change in place and that no scenario can move, each with the reason.
const UNMOVED: &[(&str, &str)] =
    &[("kubernetes.object.content", "no section of the file sets it; kubernetes.rs changes it through the library")];

fn lifecycle(scenario: Scenario) -> Vec<Preview> {
    let ((lab, before), mut plans) = (scenario.lab(Options::default()), Vec::new());
    for (stage, yaml) in scenario.stages.iter().enumerate() {
        let check = || {
            lab.assert_empty_plan(yaml);
            scenario.call(&lab, &format!("check_{}", stage + 1));
        };
        eprintln!("{}: stage {}", scenario.name, stage + 1);
        plans.push(scenario.apply(&lab, stage));
        check();
        if stage == 0 && scenario.call(&lab, "drift").is_some() {
            eprintln!("{}: drift", scenario.name);
            let repair = scenario.apply(&lab, stage);
            assert!(repair.changes.iter().any(|change| change.drift), "no drift was seen: {repair:#?}");
            plans.push(repair);
            check();
        }
    }

    eprintln!("{}: tags", scenario.name);
    let tagged = format!("{}\n---\nmetadata: {{tags: {{lifecycle: Größe 1}}}}\n", scenario.last());
    for yaml in [&tagged, scenario.last()] {
        let plan = lab.apply(yaml);
        assert!(
            plan.changes.iter().all(|change| change.action != Action::Replace),
            "a tag replaced something: {plan:#?}"
        );
        plans.push(plan);
        lab.assert_empty_plan(yaml);
    }

    eprintln!("{}: recovery", scenario.name);
    lab.lose_and_recover_state(scenario.last());
    lab.assert_empty_plan(scenario.last());
    eprintln!("{}: destroy", scenario.name);
    plans.push(lab.destroy(scenario.last()));
    assert_eq!(lab.inventory(), before);
    plans
}

#[test]
fn every_kind_is_created_updated_repaired_recovered_and_deleted() {
    let plans = each_case(Scenario::all().into_iter().map(|scenario| (scenario.name.clone(), scenario)), lifecycle);
    if std::env::var_os("SCENARIO").is_some() || Emulator::shared().kind() != EmulatorKind::Moto {
        return;
    }
    let mut seen = BTreeSet::new();
    for change in plans.iter().flatten().flat_map(|plan| &plan.changes) {
        let updated = change.fields.iter().filter(|_| change.action == Action::Update);
        seen.extend(updated.map(|field| format!("{}.{}", change.kind, field.name.split('.').next().unwrap())));
        seen.insert(change.kind.clone());
    }
    let (stack, mut wanted) = (Lab::new().stack(&cluster("")).unwrap(), BTreeSet::new());
    for (kind, rules, fields) in stack.engine.registry.kinds() {
        wanted.extend((!rules.is_looked_up()).then(|| kind.to_owned()));
        wanted
            .extend(fields.keys().filter(|field| rules.updates_in_place(field)).map(|field| format!("{kind}.{field}")));
    }
    let excused = UNMOVED.iter().map(|(field, _)| field.to_string()).collect();
    assert_eq!(&wanted - &seen, excused, "the kinds and fields that no scenario covers");
}

#[test]
fn rules_name_only_fields_that_exist() {
    let stack = Lab::new().stack(&cluster("")).unwrap();
    for (kind, rules, fields) in stack.engine.registry.kinds() {
        assert_eq!(rules.named_fields().find(|field| !fields.contains_key(*field)), None, "in {kind}");
    }
}

#[test]
fn a_duration_spelt_another_way_is_no_change() {
    let yaml = |ttl: &str, period: &str| {
        crate::support::cluster(&format!(
            "vpc: {{nat: {{gateway: Disable}}}}
addonsConfig: {{disableDefaultAddons: true}}
kubeAPIServerConfig: {{eventTTL: {ttl}}}
kubeControllerManagerConfig: {{horizontalPodAutoscalerControllerConfig: {{horizontalPodAutoscalerSyncPeriod: {period}}}}}"
        ))
    };
    let lab = Lab::new();
    lab.apply(&yaml("60m", "10s"));
    lab.assert_empty_plan(&yaml("1h", "10000ms"));
    lab.assert_empty_plan(&yaml("1h0m0s", "0m10s"));
    assert_eq!(lab.plan(&yaml("59m", "10s")).changes.len(), 1);
}
