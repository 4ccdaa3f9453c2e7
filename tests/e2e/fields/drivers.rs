//! From a spec to a request.
//!
//! A driver that dropped a compared field would never give an empty plan, so the lifecycle covers those. Left are the
//! settings and the create-only fields.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Lab, cluster};

/// Those that are not meant for their driver, each with who reads it.
const FOR_OTHERS: [(&str, &str); 4] = [
    ("autoscaling.group.inheritedSize", "`Sizes`, for the size to start with"),
    ("eks.addon.steps", "`Addon`, for the version that its driver goes to next"),
    ("eks.cluster.creatorArn", "the builder, to know the creator's access entry"),
    ("eks.node-group.inheritedSize", "`Sizes`, for the size to start with"),
];

/// The text of the Rust files in `folder` and in each folder below it, by folder.
fn modules(folder: &Path) -> Vec<Vec<String>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let (folders, files): (Vec<_>, Vec<_>) = paths.partition(|path| path.is_dir());
    let texts = files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    folders.iter().flat_map(|folder| modules(folder)).chain([texts]).collect()
}

/// This reads source text, so it finds a field that was forgotten, and not one that is used wrongly.
#[test]
fn every_field_that_is_never_compared_is_read_by_its_driver() {
    let source = |folder| modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").join(folder));
    let modules = ["aws/src", "kube/src"].map(source).concat();
    let declarations = source("stack/src/kinds").concat().concat();
    let (stack, capital) = (Lab::new().stack(&cluster("")).unwrap(), Regex::new("[A-Z]").unwrap());
    let mut unread = BTreeSet::new();
    for (kind, rules, fields) in stack.engine.registry.kinds() {
        for field in fields.keys().filter(|field| !rules.compares(field)) {
            let declaration = Regex::new(&format!(r#"kind!\(\s*(\w+)(<I>)?,\s*"{kind}""#)).unwrap();
            let spec = &declaration.captures(&declarations).unwrap()[1];
            let is_driver = |file: &String| file.contains(&format!("type Kind = {spec};"));
            let module = modules.iter().find(|files| files.iter().any(is_driver)).unwrap();
            let name = capital.replace_all(field, "_$0").to_lowercase();
            // A field access, and not a call of the SDK's setter of the same name.
            let access = Regex::new(&format!(r"\w\.{name}[^\w(]")).unwrap();
            if !module.iter().any(|file| file.contains(spec) && access.is_match(file)) {
                unread.insert(format!("{kind}.{field}"));
            }
        }
    }
    assert_eq!(unread, FOR_OTHERS.iter().map(|(field, _)| field.to_string()).collect());
}

#[test]
fn settings_of_the_file_arrive_in_the_requests_that_they_steer() {
    let lab = Lab::new();
    let at = |version: &str, nodes: &str| {
        cluster(&format!(
            "
metadata: {{version: '{version}', forceUpdateVersion: true, rollbackConfig: {{timeoutMinutes: 200}}}}
availabilityZones: [us-west-2a, us-west-2b]
addonsConfig: {{disableDefaultAddons: true}}
addons: [{{name: vpc-cni, resolveConflicts: PRESERVE}}]
{nodes}"
        ))
    };
    let nodes = |disk: u32| {
        format!(
            "
nodeGroups:
  - {{name: count, desiredCapacity: 4, volumeSize: {disk}, updateConfig: {{maxUnavailable: 2}}}}
  - {{name: share, desiredCapacity: 4, volumeSize: {disk}, updateConfig: {{maxUnavailablePercentage: 75}}}}"
        )
    };
    for yaml in [at("1.35", ""), at("1.36", ""), at("1.35", &nodes(30)), at("1.35", &nodes(40))] {
        lab.apply(&yaml);
    }
    let calls = lab.sandbox.calls();
    let expected: [(&str, &str, Value); 5] = [
        ("UpdateClusterVersion", "/force", json!(true)),
        ("UpdateClusterVersion", "/rollbackConfig/timeoutMinutes", json!(200)),
        ("UpdateAddon", "/resolveConflicts", json!("PRESERVE")),
        ("StartInstanceRefresh", "/Preferences/MaxHealthyPercentage", json!(150)),
        ("StartInstanceRefresh", "/Preferences/MaxHealthyPercentage", json!(175)),
    ];
    for (action, parameter, value) in expected {
        let sent: Vec<_> = calls.iter().filter(|call| call.action == action).map(|call| &call.params).collect();
        assert!(
            sent.iter().any(|params| params.pointer(parameter) == Some(&value)),
            "{parameter}: {value} in {sent:#?}"
        );
    }
}
