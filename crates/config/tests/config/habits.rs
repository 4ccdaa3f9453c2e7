//! YAML as people write it.

use eksctl_config::{LogType, Options, ResolveConflicts, Source, TaintEffect, load, load_sources};

use crate::{HEADER, invalid, load_with, only, position, valid};

#[test]
fn scalars_take_the_type_of_their_field() {
    let config = valid(
        "iam: {withOIDC: yes}
managedNodeGroups:
  - {name: 007, spot: Off, minSize: '3', labels: {a: no, b: 1.30, c: 010, d: '', e: null}, tags: {day: 2012-10-17}}
addons: [{name: coredns, resolveConflicts: preserve}]
---
metadata: {version: 1.30}",
    );
    let group = &config.managed_node_groups[0];
    assert_eq!(config.metadata.version.as_deref(), Some("1.30"));
    assert_eq!((config.iam.with_oidc, group.spot, group.common.min_size), (Some(true), Some(false), Some(3)));
    assert_eq!(group.common.name, "007");
    assert_eq!(group.common.labels.values().collect::<Vec<_>>(), ["no", "1.30", "010", ""]);
    assert_eq!(group.common.tags["day"], "2012-10-17");
    assert_eq!(config.addons[0].resolve_conflicts, Some(ResolveConflicts::Preserve));
}

#[test]
fn null_and_empty_are_absent_even_for_refused_fields() {
    let body =
        "vpc:\naddons: ~\nmanagedNodeGroups: [null]\nnodeGroups: []\noutpost: {}\ndatabases:\navailabilityZones: ''";
    assert_eq!(valid(body), valid(""));
}

#[test]
fn a_bom_crlf_utf16_and_json_read_the_same() {
    let body = "addons:\n  - name: coredns\n    configurationValues: |\n      replicaCount: 3\n";
    let (expected, text) = (valid(body), format!("\u{feff}{HEADER}{body}").replace('\n', "\r\n"));
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    for bytes in [text.clone().into_bytes(), utf16, serde_json::to_vec(&expected).unwrap()] {
        let path = folder.path().join("cluster");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(load(&[path], &Options::default()).unwrap().config, expected);
    }
    assert_eq!(load_sources(vec![Source::new("a", text)], &Options::default()).unwrap().config, expected);
}

#[test]
fn unreadable_files_are_all_named() {
    let folder = tempfile::tempdir().unwrap();
    let (latin1, missing) = (folder.path().join("latin1.yaml"), folder.path().join("missing.yaml"));
    std::fs::write(&latin1, b"a: 1\nb: caf\xe9\n").unwrap();
    let report = load(&[latin1, missing], &Options::default()).unwrap_err().to_string();
    assert!(report.contains("latin1.yaml is not UTF-8 text, at line 2") && report.contains("missing.yaml"), "{report}");
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let config = valid(
        "x-small: &small {name: base, instanceType: t3.small, minSize: 1}
x-large: &large {instanceType: m7i.large, maxSize: 9}
managedNodeGroups:
  - {name: one, <<: [*small, *large]}
  - {<<: *small, name: two, minSize: 2}",
    );
    let groups = config.managed_node_groups.iter().map(|group| &group.common);
    let seen: Vec<_> =
        groups.map(|g| (&*g.name, g.instance_type.as_deref().unwrap(), g.min_size, g.max_size)).collect();
    assert_eq!(seen, [("one", "t3.small", Some(1), Some(9)), ("two", "t3.small", Some(2), None)]);
}

#[test]
fn a_true_duplicate_is_refused() {
    let error = only(invalid("vpc:\n  cidr: 10.0.0.0/16\n  'cidr': 10.1.0.0/16"));
    assert_eq!((&*error.message, &*position(&error)), ("duplicate key `cidr`", "cluster.yaml:6:3"));
}

#[test]
fn taints_may_be_a_map() {
    let map = valid("managedNodeGroups: [{name: a, taints: {gpu: 'true:NoSchedule', b: ':NoExecute', c: NoExecute}}]");
    let taints = map.managed_node_groups[0].common.taints.iter();
    let seen: Vec<_> = taints.map(|taint| (&*taint.key, taint.value.as_deref(), taint.effect)).collect();
    use TaintEffect::{NoExecute, NoSchedule};
    assert_eq!(seen, [("gpu", Some("true"), NoSchedule), ("b", None, NoExecute), ("c", None, NoExecute)]);
}

#[test]
fn subnets_are_keyed_by_zone_or_by_name() {
    let vpc =
        valid("vpc: {subnets: {private: {us-west-2a: {id: subnet-1}, db: {az: us-west-2b, cidr: 10.0.1.7/24}}}}").vpc;
    let zones: Vec<_> = vpc.subnets.private.iter().map(|(key, subnet)| subnet.zone(key, "us-west-2")).collect();
    assert_eq!(zones, [Some("us-west-2b"), Some("us-west-2a")]);
    assert_eq!(vpc.subnets.private["db"].cidr.unwrap().to_string(), "10.0.1.0/24");
    assert!(vpc.is_existing());
}

#[test]
fn a_wildcard_means_every_log() {
    let types =
        valid("cloudWatch: {clusterLogging: {enableTypes: [audit, '*']}}").cloud_watch.cluster_logging.enabled_types();
    assert_eq!((types.len(), types[0]), (5, LogType::Api));
}

#[test]
fn the_environment_is_substituted_once_and_stays_text() {
    let env = [("N", "3"), ("ENV", "prod"), ("ODD", "a: [b]\n${{ env.N }}")];
    let options = Options { env: env.map(|(name, value)| (name.into(), value.into())).into(), region: None };
    let body = "managedNodeGroups:
  - name: web-${{ env.ENV }}-${{env.N}}
    minSize: ${{ env.N }}
    tags: {'for/${{ env.ENV }}': x}
---
metadata: {annotations: {note: '${{ env.ODD }}'}}";
    let config = load_with(body, &options).unwrap().config;
    let group = &config.managed_node_groups[0].common;
    assert_eq!((&*group.name, group.min_size, &*group.tags["for/prod"]), ("web-prod-3", Some(3), "x"));
    assert_eq!(config.metadata.annotations["note"], env[2].1);
}

#[test]
fn references_that_cannot_be_resolved_are_errors() {
    for (value, message) in [
        ("${{ env.VPC }}", "the environment variable `VPC` is not set"),
        ("${{ buckets.main.name }}", "the reference `buckets.main.name` cannot be used in this field"),
        ("${{ env.VPC }", "`${{` is never closed"),
        ("${VPC}", "`${VPC}` holds a variable that was never filled in"),
        ("!Ref Vpc", "the YAML tag `!Ref` has no meaning here"),
    ] {
        let error = only(invalid(&format!("vpc:\n  id: {value}")));
        assert_eq!((&*error.message, error.location.unwrap().line), (message, 5));
    }
    assert_eq!(valid("---\nmetadata: {annotations: {a: '${VAR}'}}").metadata.annotations["a"], "${VAR}");
}
