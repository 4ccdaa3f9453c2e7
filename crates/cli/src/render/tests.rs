use std::time::Duration;

use anstream::adapter::strip_str;
use eksctl_engine::{Action, Failure, Fault, Preview, Report, StepInfo};
use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{markdown, plan, report};

/// `base`, with the fields of `over`.
fn with(mut base: Value, over: Value) -> Value {
    base.as_object_mut().unwrap().extend(over.as_object().unwrap().clone());
    base
}

fn preview(fields: Value) -> Preview {
    let empty = json!({
        "stack": { "id": "1", "name": "shop", "region": "us-west-2", "account": "111122223333" },
        "goal": "apply", "changes": [], "renamed": [], "kept": [], "unchecked": [], "notices": [], "laterRounds": [],
        "unchanged": 0, "estimatedSeconds": 750,
    });
    serde_json::from_value(with(empty, fields)).unwrap()
}

fn change(action: &str, address: &str, kind: &str, fields: impl serde::Serialize) -> Value {
    json!({ "address": address, "kind": kind, "action": action, "fields": fields, "drift": false, "deleteFirst": false })
}

fn field(name: &str, before: impl Into<Value>, after: impl Into<Value>) -> Value {
    let (before, after) = (before.into(), after.into());
    json!({ "name": name, "before": before, "after": { "value": after }, "drift": false, "forcesReplacement": false })
}

fn plain(preview: &Preview) -> String {
    strip_str(&plan::text(preview, false)).to_string()
}

fn day_two() -> Preview {
    let policy = |actions: Value| {
        let logs = json!({ "Effect": "Allow", "Action": "logs:PutLogEvents", "Resource": "*" });
        json!({ "Version": "2012-10-17", "Statement": [logs, { "Effect": "Allow", "Action": actions, "Resource": "*" }] })
    };
    let document = field("document", policy(json!(["s3:GetObject"])), policy(json!(["s3:GetObject", "s3:PutObject"])));
    let data = |size: u32, word: &str| json!({ "disks": [{ "size": size, "type": "gp3" }], "userData": format!("{0}{word}{0}", "x".repeat(200)) });
    let tags =
        [with(field("tags.team", "ops", "web"), json!({ "drift": true })), field("tags.eksctl-rs:address", "a", "b")];
    let types = with(field("instanceTypes", ["m5.large"], ["m6i.large"]), json!({ "forcesReplacement": true }));
    let unknown = with(field("role", (), ()), json!({ "after": { "unknownUntil": ["iam.roles.ci"] } }));
    let consent = json!({ "id": "shop-assets", "needsConsent": "this s3.bucket would be deleted, and its data lost" });
    preview(json!({
        "changes": [
            with(change("delete", "buckets.assets", "s3.bucket", json!([])), consent),
            with(change("update", "vpc", "ec2.vpc", tags), json!({ "drift": true })),
            with(change("replace", "managedNodeGroups.web", "eks.nodegroup", [types]), json!({ "id": "web" })),
            change("update", "managedNodeGroups.web.template", "ec2.launch-template", [field("data", data(80, "old"), data(100, "new"))]),
            change("update", "iam.roles.app.policy", "iam.inline-policy", [document]),
            change("create", "iam.roles.ci.policy", "iam.inline-policy", [unknown, field("name", (), "deploy")]),
            change("update", "addons.coredns", "eks.addon", [field("values", "a: 1\nb: 2\nc: 3", "a: 1\nb: 5\nc: 3")]),
        ],
        "renamed": [["queues.old", "queues.new"]],
        "notices": [{ "address": "addons.vpc-cni", "message": "a newer version is offered" }],
        "unchecked": [{ "address": "a.b", "message": "no route" }, { "address": "a.c", "message": "no route" }],
        "laterRounds": ["upgrade to 1.37"],
        "unchanged": 42,
    }))
}

#[test]
fn a_plan_shows_the_parts_that_differ_and_the_dangerous_changes_last() {
    assert_snapshot!(plain(&day_two()));
}

#[test]
fn a_plan_in_markdown() {
    assert_snapshot!(markdown::plan(&day_two(), false));
}

fn subnets(count: usize) -> Vec<Value> {
    let fields =
        |n| [field("cidr", (), format!("10.0.{n}.0/24")), field("mapPublicIp", (), true), field("tags.a", (), "b")];
    (0..count).map(|n| change("create", &format!("vpc.subnets.s{n}"), "ec2.subnet", fields(n))).collect()
}

#[test]
fn a_large_first_plan_has_one_line_for_each_resource_unless_all_is_asked_for() {
    let preview = preview(json!({ "changes": subnets(11) }));
    assert_snapshot!(plain(&preview));
    assert_eq!(plan::text(&preview, true).matches("mapPublicIp: true").count(), 11);
}

#[test]
fn a_destroy_lists_what_it_keeps() {
    assert_snapshot!(plain(&preview(json!({
        "goal": { "destroy": { "deleteData": false } },
        "changes": [with(change("delete", "cluster", "eks.cluster", json!([])), json!({ "id": "shop" }))],
        "kept": [{ "address": "buckets.assets", "message": "s3.bucket shop-assets holds data" }],
    }))));
}

#[test]
fn a_plan_that_could_not_check_everything_is_not_called_empty() {
    assert_eq!(plan::summary(&preview(json!({ "unchanged": 3 }))), "No changes. 3 unchanged.");
    let blind = preview(json!({ "unchanged": 3, "unchecked": [{ "address": "a", "message": "no route" }] }));
    assert_eq!(plan::summary(&blind), "No changes in what could be checked. 1 not checked, 2 unchanged.");
}

#[test]
fn a_change_of_order_alone_still_shows() {
    let changes = [change("update", "a", "kind", [field("args", ["x", "y"], ["y", "x"])])];
    assert!(plain(&preview(json!({ "changes": changes }))).contains(r#"args: ["x","y"] -> ["y","x"]"#));
}

#[test]
fn users_text_stays_text() {
    let text = "\u{1b}[2J\r\u{9b}\u{202e}\n````\n# @all <img src=x>";
    let changes = [with(change("update", text, "kind", [field(text, text, "é")]), json!({ "reason": text }))];
    let preview = preview(json!({ "changes": changes, "notices": [{ "address": text, "message": text }] }));
    let (terminal, page) = (plan::text(&preview, false), markdown::plan(&preview, false));
    for shown in [&terminal, &page] {
        assert!(!shown.contains("\u{1b}[2J") && !shown.contains(['\r', '\u{9b}', '\u{202e}']), "{shown}");
        assert!(!shown.contains("\n# @all") && shown.contains('é'), "{shown}");
    }
    let parts: Vec<_> = page.split("\n`````").collect();
    assert_eq!(parts.iter().map(|part| part.contains("@all")).collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn markdown_fits_in_a_comment_and_keeps_the_dangerous_changes() {
    let mut changes = subnets(3000);
    changes.insert(0, change("delete", "buckets.assets", "s3.bucket", json!([])));
    let page = markdown::plan(&preview(json!({ "changes": changes })), false);
    assert!(page.len() < 65_536 && page.contains("- buckets.assets") && page.contains("did not fit"));
}

#[test]
fn a_failure_names_the_resource_the_call_and_what_to_do() {
    let step = |address: &str| StepInfo {
        number: 0,
        address: address.into(),
        kind: "iam.role".into(),
        action: Action::Create,
        typical: Duration::ZERO,
        then: Duration::ZERO,
    };
    let denied = Fault::refused("Not you.").hint("grant it");
    let denied = Fault { call: Some("iam:CreateRole".into()), code: Some("AccessDenied".into()), ..denied };
    let expired = Fault::refused("the credentials have expired").hint("sign in");
    let failed = [("cluster.role", denied), ("a", expired.clone()), ("b", expired)];
    let report = Report {
        done: vec![step("vpc")],
        failed: failed.map(|(address, fault)| Failure { step: step(address), fault }).into(),
        interrupted: vec![step("vpc.nat")],
        skipped: vec![step("cluster")],
        ..Report::default()
    };
    let text = report::faults(&report) + &report::unfinished(&report, false, "run it again").render();
    assert_snapshot!(strip_str(&text));
}
