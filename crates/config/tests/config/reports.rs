//! What an error looks like.

use eksctl_config::{Config, Loaded, ManagedNodeGroup};
use serde_json::json;

use crate::{invalid, only, position, valid};

#[test]
fn every_stage_reports_into_one_list_in_the_order_of_the_file() {
    let report = invalid(
        "managedNodeGroups:
  - name: web
    instancetype: m5.large
    minSize: 5
    maxSize: 2
  - name: web
    volumeSize: 80GB
    spot: true
    spot: false
outpost: {controlPlaneInstanceType: m5.large}
vpc:
  cidr: ${CIDR}
  nat: {gateway: Singel}",
    );
    let seen: Vec<_> = report
        .diagnostics
        .iter()
        .map(|error| format!("{} {}", position(error), error.hint.as_ref().unwrap()))
        .collect();
    assert_eq!(
        seen,
        [
            "cluster.yaml:6:5 case matters: write `instanceType`",
            "cluster.yaml:7:14 keep minSize <= desiredCapacity <= maxSize",
            "cluster.yaml:9:11 `managedNodeGroups[0].name` has it too; keep one",
            "cluster.yaml:10:17 write digits only, with no unit or leading zero",
            "cluster.yaml:12:5 it is first given on line 11; keep one",
            "cluster.yaml:13:1 AWS Outposts are not supported; remove the field to run in the region",
            "cluster.yaml:15:9 to read the environment, write `${{ env.CIDR }}`",
            "cluster.yaml:16:18 did you mean `Single`?",
        ]
    );
}

#[test]
fn an_error_quotes_its_line_and_serialises() {
    let report = invalid("iam:\r\n  withOidc: true\r\n");
    let expected = "\
error: iam: unknown field `withOidc`
 --> cluster.yaml:5:3
  |
5 |   withOidc: true
  |   ^^^^^^^^
  |
  = hint: case matters: write `withOIDC`";
    assert_eq!(report.to_string(), expected);
    assert!(report.render(true).contains("\u{1b}["));
    let expected = json!({
        "message": "unknown field `withOidc`", "path": "iam", "hint": "case matters: write `withOIDC`",
        "file": "cluster.yaml", "line": 5, "column": 3,
    });
    assert_eq!(json!(report), json!({"diagnostics": [expected], "omitted": 0}));
}

#[test]
fn a_very_long_line_is_not_quoted_and_terminal_codes_are_not_passed_on() {
    let text = invalid(&format!("iam: {{{}oops: 1}}", " ".repeat(5000))).to_string();
    assert!(text.contains("cluster.yaml:4:5007") && text.len() < 1000, "{text}");
    assert!(!invalid("---\nmetadata: {tags: {\"\\e[2J\": x}, name: \"\\e[2J\"}").to_string().contains('\u{1b}'));
}

#[test]
fn a_mistake_in_an_anchor_is_reported_once() {
    let error = only(invalid("x-a: &a {minsize: 1}\nmanagedNodeGroups: [{<<: *a, name: a}, {<<: *a, name: b}]"));
    assert_eq!(position(&error), "cluster.yaml:4:10");
}

#[test]
fn a_syntax_error_has_a_position() {
    let error = only(invalid("vpc:\n  cidr: a: b\n"));
    assert!(error.message.starts_with("invalid YAML") && error.location.unwrap().line == 5);
}

#[test]
fn a_config_built_in_code_meets_the_same_rules() {
    let mut config =
        valid("managedNodeGroups: [{name: web, taints: {a: NoExecute}}]\nsecretsEncryption: {create: true}");
    assert_eq!(Loaded::from_config(&config).unwrap().config, config);

    let mut group = ManagedNodeGroup::default();
    (group.common.name, group.common.min_size, group.common.max_size) = ("no good".into(), Some(3), Some(2));
    config.managed_node_groups.push(group);
    let paths =
        |config| Loaded::from_config(config).unwrap_err().diagnostics.into_iter().map(|error| error.path.unwrap());
    assert_eq!(paths(&config).collect::<Vec<_>>(), ["managedNodeGroups[1].minSize", "managedNodeGroups[1].name"]);
    assert_eq!(paths(&Config::default()).collect::<Vec<_>>(), ["metadata", "metadata"]);
}
