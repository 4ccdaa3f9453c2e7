//! Several files and documents, and the region from the command line.

use std::path::Path;

use eksctl_config::{Loaded, Options, Report, Source, load_sources};

use crate::{HEADER, invalid, load_with, only, position, valid};

const BASE: &str = "availabilityZones: [us-west-2a, us-west-2b, us-west-2c]
managedNodeGroups:
  - name: system
    instanceType: m7i.large
    maxSize: 4
    labels: {role: system, tier: dev}
  - name: batch
";

fn lay(overlay: &str) -> Result<Loaded, Report> {
    let sources = vec![Source::new("base.yaml", format!("{HEADER}{BASE}")), Source::new("envs/prod.yaml", overlay)];
    load_sources(sources, &Options::default())
}

#[test]
fn maps_merge_named_items_merge_and_other_values_replace() {
    let loaded = lay("metadata: {name: prod}
availabilityZones: [us-west-2d, us-west-2a]
managedNodeGroups: [{name: gpu}, {name: system, maxSize: 9, instanceType: null, labels: {tier: prod}}]")
    .unwrap();
    let config = &loaded.config;
    assert_eq!((&*config.metadata.name, &*config.metadata.region), ("prod", "us-west-2"));
    assert_eq!(config.availability_zones, ["us-west-2d", "us-west-2a"]);
    let names: Vec<_> = config.managed_node_groups.iter().map(|group| &group.common.name).collect();
    assert_eq!(names, ["system", "batch", "gpu"]);
    let system = &config.managed_node_groups[0].common;
    assert_eq!((system.max_size, system.instance_type.as_deref()), (Some(9), Some("m7i.large")));
    assert_eq!(system.labels.values().collect::<Vec<_>>(), ["system", "prod"]);
    assert_eq!(loaded.files(), [Path::new("base.yaml"), Path::new("envs/prod.yaml")]);
}

#[test]
fn an_empty_overlay_or_an_empty_list_of_named_items_removes_nothing() {
    for overlay in ["", "# nothing\n---\n", "managedNodeGroups: []"] {
        assert_eq!(lay(overlay).unwrap().config, valid(BASE));
    }
}

#[test]
fn a_name_given_twice_in_an_overlay_is_a_duplicate() {
    let error = only(lay("managedNodeGroups:\n  - name: system\n  - name: system").unwrap_err());
    assert_eq!((&*error.message, &*position(&error)), ("duplicate node group name `system`", "envs/prod.yaml:3:11"));
}

#[test]
fn later_stages_can_point_at_the_file_that_set_a_field() {
    let loaded = lay("managedNodeGroups:\n  - name: system\n    maxSize: 9\n    labels: {a.io/b.c: d}").unwrap();
    for (path, expected) in [
        ("managedNodeGroups.system.instanceType", "base.yaml:7:19"),
        ("managedNodeGroups.system.maxSize", "envs/prod.yaml:3:14"),
        ("managedNodeGroups[0].labels.a.io/b.c", "envs/prod.yaml:4:24"),
        ("managedNodeGroups.batch.instanceType", "base.yaml:10:5"),
        ("availabilityZones[1]", "base.yaml:4:33"),
        ("no[such.field", "base.yaml:1:1"),
    ] {
        assert_eq!(position(&loaded.diagnostic(path, "not offered")), expected, "{path}");
    }
}

#[test]
fn a_state_folder_is_relative_to_the_file_that_names_it() {
    for (given, expected) in [("state", "envs/state"), ("/var/state", "/var/state"), ("s3://shop/a", "s3://shop/a")] {
        assert_eq!(lay(&format!("state: {{location: '{given}'}}")).unwrap().config.state.location.unwrap(), expected);
    }
}

#[test]
fn only_the_first_document_needs_a_header_and_no_document_may_have_another() {
    let sources = vec![Source::new("a.yaml", "metadata: {name: a}"), Source::new("b.yaml", HEADER)];
    assert_eq!(load_sources(sources, &Options::default()).unwrap_err().diagnostics.len(), 2);
    assert_eq!(only(invalid("---\nkind: Deployment")).path.as_deref(), Some("kind"));
    assert_eq!(
        only(load_sources(vec![Source::new("a", "")], &Options::default()).unwrap_err()).message,
        "the config is empty"
    );
}

#[test]
fn the_region_option_supplies_the_region_or_must_agree() {
    let region = |region: &str| Options { region: Some(region.into()), ..Options::default() };
    let without = || vec![Source::new("a.yaml", HEADER.replace(", region: us-west-2", ""))];
    assert_eq!(load_sources(without(), &region("eu-west-1")).unwrap().config.metadata.region, "eu-west-1");
    assert_eq!(only(load_sources(without(), &Options::default()).unwrap_err()).message, "`region` is missing");
    assert_eq!(only(load_sources(without(), &region("Oregon")).unwrap_err()).message, "`Oregon` is not a valid region");
    assert!(load_with("", &region("us-west-2")).is_ok());
    assert_eq!(position(&only(load_with("", &region("eu-west-1")).unwrap_err())), "cluster.yaml:3:32");
}
