//! Databases, caches and file systems: their order, their refusals, and that their data is never lost by default.

use std::time::Duration;

use eksctl_rs::{Action, Goal};
use eksctl_sandbox::{ALWAYS, AwsError, Timing};
use serde_json::Value;

use crate::support::{Lab, cluster};

const KEEP_DATA: Goal = Goal::Destroy { delete_data: false };
const DATABASE: &str = "{name: main, engine: postgres, instanceClass: db.t4g.small";
const CACHE: &str = "{name: kv, engine: valkey, nodeType: cache.t4g.small";

pub fn small(sections: &str) -> String {
    let base = "availabilityZones: [us-west-2a, us-west-2b]\nvpc: {nat: {gateway: Disable}}";
    cluster(&format!("{base}\naddonsConfig: {{disableDefaultAddons: true}}\n{sections}"))
}

fn database(fields: &str) -> String {
    small(&format!("databases: [{DATABASE}, {fields}}}]"))
}

fn everything() -> String {
    let stores = format!("databases: [{DATABASE}, key: data}}]\ncaches: [{CACHE}, key: data}}]");
    small(&format!("keys: [{{name: data}}]\nfileSystems: [{{name: files, key: data}}]\n{stores}"))
}

fn kinds(lab: &Lab) -> Vec<String> {
    lab.sandbox.leftovers().into_iter().map(|leftover| leftover.kind).collect()
}

fn only(lab: &Lab, kind: &str) -> String {
    let found: Vec<_> = lab.sandbox.leftovers().into_iter().filter(|leftover| leftover.kind == kind).collect();
    assert_eq!(found.len(), 1, "{found:#?}");
    found[0].id.clone()
}

/// One parameter of the latest call that went through.
fn sent(lab: &Lab, action: &str, parameter: &str) -> Value {
    let call = lab.sandbox.calls().into_iter().rfind(|call| call.action == action && call.error.is_none());
    call.unwrap_or_else(|| panic!("no {action}")).params[parameter].clone()
}

#[test]
fn destroy_keeps_data_and_the_next_apply_takes_it_up() {
    let (lab, yaml) = (Lab::new(), everything());
    lab.apply(&yaml);
    let file_system = only(&lab, "efs:file-system");
    let plan = lab.run(&yaml, KEEP_DATA, &[]);
    let kept =
        ["efs:file-system", "elasticache:snapshot", "kms:alias", "kms:key", "rds:snapshot", "secretsmanager:secret"];
    assert_eq!(kinds(&lab), kept);
    let snapshots = [only(&lab, "rds:snapshot"), only(&lab, "elasticache:snapshot")];
    for id in snapshots.iter().chain([&file_system]) {
        assert!(plan.kept.iter().any(|notice| notice.message.contains(id)), "{id} is not in {:#?}", plan.kept);
    }

    lab.apply(&yaml);
    lab.assert_empty_plan(&yaml);
    assert_eq!(sent(&lab, "RestoreDBInstanceFromDBSnapshot", "DBSnapshotIdentifier"), snapshots[0]);
    assert_eq!(sent(&lab, "CreateReplicationGroup", "SnapshotName"), snapshots[1]);
    assert_eq!(only(&lab, "efs:file-system"), file_system);
    lab.python("assert boto3.client('rds').describe_db_instances()['DBInstances'][0]['MasterUserSecret']");

    lab.run(&yaml, KEEP_DATA, &[]);
    let newer = sent(&lab, "DeleteDBInstance", "FinalDBSnapshotIdentifier");
    lab.apply(&yaml);
    assert_ne!(newer, snapshots[0]);
    assert_eq!(sent(&lab, "RestoreDBInstanceFromDBSnapshot", "DBSnapshotIdentifier"), newer);
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), [""; 0]);
}

#[test]
fn delete_data_removes_the_snapshots_of_stores_that_are_gone_and_no_others() {
    let (lab, yaml) = (Lab::new(), small(&format!("databases: [{DATABASE}}}]\ncaches: [{CACHE}}}]")));
    lab.apply(&yaml);
    let id = only(&lab, "rds:instance");
    lab.python(&format!(
        "boto3.client('rds').create_db_snapshot(DBInstanceIdentifier='{id}', DBSnapshotIdentifier='mine')"
    ));
    lab.run(&yaml, KEEP_DATA, &[]);
    assert!(lab.run(&yaml, KEEP_DATA, &[]).changes.is_empty());
    lab.lose_and_recover_state(&yaml);
    lab.destroy(&yaml);
    assert_eq!(lab.inventory(), ["rds:snapshot mine"]);
}

#[test]
fn a_final_snapshot_is_not_passed_over_when_state_is_lost() {
    let (lab, yaml) = (Lab::new(), database("storageGiB: 30"));
    lab.apply(&yaml);
    lab.run(&yaml, KEEP_DATA, &[]);
    lab.write("cluster.yaml", &yaml);
    lab.cli("state rm -f cluster.yaml databases.main --yes").success();
    let restores = |lab: &Lab| lab.plan(&yaml).notices.iter().any(|n| n.message.contains(&only(lab, "rds:snapshot")));
    assert!(restores(&lab));

    let state = lab.folder.path().join("state");
    std::fs::remove_dir_all(&state).unwrap();
    assert!(lab.refusal(&yaml).contains("recover"));
    std::fs::create_dir_all(&state).unwrap();
    lab.lose_and_recover_state(&yaml);
    assert!(restores(&lab));
    for (fields, field) in [("engine: mysql", "engine"), ("version: '18'", "version"), ("username: other", "username")]
    {
        let changed = format!("{yaml}---\ndatabases: [{{name: main, {fields}}}]");
        assert!(lab.refusal(&changed).contains(&format!("whose {field} is")), "{fields}");
    }
}

#[test]
fn an_apply_after_an_interrupted_destroy_restores() {
    let (mut lab, yaml) = (Lab::new(), database("database: shop"));
    lab.apply(&yaml);
    let hour = Duration::from_secs(3600);
    lab.sandbox.set_timing(Timing::instant().with("DeleteDBInstance", hour).with("CreateDBSnapshot", hour));
    let patience = lab.connection.settings.timing.step_timeout.replace(Duration::from_secs(2));
    assert!(!lab.try_run(&yaml, KEEP_DATA, &[]).unwrap().1.is_complete());
    lab.connection.settings.timing.step_timeout = patience;
    let snapshot = only(&lab, "rds:snapshot");
    assert!(lab.plan(&yaml).notices.iter().any(|notice| notice.message.contains(&snapshot)));
    lab.sandbox.finish_pending();
    lab.apply(&yaml);
    assert_eq!(sent(&lab, "RestoreDBInstanceFromDBSnapshot", "DBSnapshotIdentifier"), snapshot);
}

#[test]
fn removing_a_store_needs_consent_and_keeps_its_snapshot_and_key() {
    let (lab, bare) = (Lab::new(), small(""));
    lab.apply(&everything());
    let guarded: Vec<_> = lab.plan(&bare).lacking_consent(&[]).iter().map(|c| c.address.to_string()).collect();
    assert_eq!(guarded, ["caches.kv", "databases.main", "fileSystems.files"]);
    assert!(lab.try_run(&bare, Goal::Apply, &[]).is_err());
    lab.run(&bare, Goal::Apply, &["caches", "databases", "fileSystems", "keys"]);
    lab.assert_empty_plan(&bare);
    for kind in ["kms:key", "rds:snapshot", "elasticache:snapshot"] {
        only(&lab, kind);
    }
    lab.destroy(&bare);
    assert_eq!(lab.inventory(), [""; 0]);
}

#[test]
fn stores_do_not_wait_for_the_control_plane() {
    let lab = Lab::new();
    lab.sandbox.fail("CreateCluster", AwsError::new("InvalidRequestException", "not today"), ALWAYS);
    let (_, report) = lab.try_run(&everything(), Goal::Apply, &[]).unwrap();
    let sections = ["databases", "caches", "fileSystems"];
    let waiting = report.skipped.iter().filter(|step| sections.contains(&step.address.section()));
    assert_eq!(waiting.map(|step| &*step.kind).collect::<Vec<_>>(), ["ec2.security-group-rule"; 3]);
    assert_eq!(report.failed.len(), 1, "{:#?}", report.failed);
}

#[test]
fn a_database_is_made_from_a_named_snapshot() {
    let (lab, first) = (Lab::new(), database("version: '16.9', username: owner, storageGiB: 40"));
    lab.apply(&first);
    let id = only(&lab, "rds:instance");
    lab.python(&format!(
        "boto3.client('rds').create_db_snapshot(DBInstanceIdentifier='{id}', DBSnapshotIdentifier='seed')"
    ));
    let copy = |fields: &str| {
        format!("{first}---\ndatabases: [{{name: copy, engine: postgres, instanceClass: db.t4g.small, {fields}}}]")
    };
    assert!(lab.refusal(&copy("restoreFrom: other")).contains("there is no snapshot other"));
    let both = copy("restoreFrom: seed, version: '16.10', awsName: copy");
    lab.apply(&both);
    lab.python(
        "db = boto3.client('rds').describe_db_instances(DBInstanceIdentifier='copy')['DBInstances'][0]\n\
         assert (db['EngineVersion'], db['MasterUsername'], db['AllocatedStorage']) == ('16.10', 'owner', 40), db\n\
         boto3.client('rds').delete_db_snapshot(DBSnapshotIdentifier='seed')",
    );
    lab.assert_empty_plan(&both);
}

#[test]
fn what_rds_moves_by_itself_is_no_change() {
    let (lab, yaml) = (Lab::new(), database("maxStorageGiB: 100"));
    lab.apply(&yaml);
    lab.python(&format!(
        "boto3.client('rds').modify_db_instance(DBInstanceIdentifier='{}', EngineVersion='17.7', AllocatedStorage=100, \
         ApplyImmediately=True)",
        only(&lab, "rds:instance")
    ));
    lab.sandbox.clear_calls();
    lab.assert_empty_plan(&yaml);
    assert!(lab.sandbox.calls().iter().all(|call| call.action != "DescribeDBEngineVersions"));
    lab.assert_empty_plan(&database("maxStorageGiB: 100, version: '17'"));
}

#[test]
fn a_large_volume_grows_with_its_iops_and_a_cache_upgrades_with_its_parameters() {
    let lab = Lab::new();
    let stores = |size: u32, version: &str| {
        format!("{}caches: [{CACHE}, version: '{version}'}}]", database(&format!("storageGiB: {size}")))
    };
    lab.apply(&stores(400, "7.2"));
    lab.apply(&stores(500, "8.0"));
    assert_eq!(sent(&lab, "ModifyDBInstance", "Iops"), 12000);
    assert_eq!(sent(&lab, "ModifyReplicationGroup", "CacheParameterGroupName"), "default.valkey8");
    lab.assert_empty_plan(&stores(500, "8.0"));
}

#[test]
fn a_cache_moves_both_ways_in_place() {
    let (lab, cache) = (Lab::new(), |fields: &str| small(&format!("caches: [{CACHE}, auth: false, {fields}}}]")));
    lab.apply(&cache("replicas: 2"));
    let plan = lab.apply(&cache("tls: false"));
    assert_eq!(plan.changes.iter().map(|change| change.action).collect::<Vec<_>>(), [Action::Update]);
    lab.python(
        "[g] = boto3.client('elasticache').describe_replication_groups()['ReplicationGroups']\n\
         assert (len(g['MemberClusters']), g['AutomaticFailover'], g['TransitEncryptionEnabled']) == (1, 'disabled', False)",
    );
    assert!(lab.refusal(&cache("version: '7.2'")).contains("that valkey 8.2 can move to"));
}

#[test]
fn a_cache_follows_the_token_in_its_secret() {
    let (lab, yaml) = (Lab::new(), small(&format!("caches: [{CACHE}}}]")));
    lab.apply(&yaml);
    let secret = "boto3.client('secretsmanager')";
    let token = lab.python(&format!("print({secret}.get_secret_value(SecretId='shop/caches/kv')['SecretString'])"));
    assert_eq!(sent(&lab, "CreateReplicationGroup", "AuthToken"), token);
    lab.python(&format!(
        "{secret}.put_secret_value(SecretId='shop/caches/kv', SecretString='another-token-0123456789')"
    ));
    lab.apply(&yaml);
    assert_eq!(sent(&lab, "ModifyReplicationGroup", "AuthToken"), "another-token-0123456789");
    assert_eq!(sent(&lab, "ModifyReplicationGroup", "AuthTokenUpdateStrategy"), "SET");
    lab.assert_empty_plan(&yaml);
}

#[test]
fn a_busy_cache_is_still_known_to_be_ours() {
    let (mut lab, yaml) = (Lab::new(), small(&format!("caches: [{CACHE}}}]")));
    lab.sandbox.set_timing(Timing::instant().with("CreateReplicationGroup", Duration::from_secs(3600)));
    lab.write("cluster.yaml", &yaml);
    assert!(lab.kill_after("apply -f cluster.yaml --yes", "CreateReplicationGroup"));
    lab.connection.settings.timing.settle = Duration::from_millis(50);
    let plan = lab.plan(&yaml);
    let change = plan.changes.iter().find(|change| change.address.as_str() == "caches.kv").unwrap();
    assert_eq!(change.id, Some(only(&lab, "elasticache:replication-group")));
}

#[test]
fn what_aws_would_refuse_fails_the_plan() {
    let lab = Lab::new();
    let subnets = |cidr: &str| format!("network: {{subnets: [{{az: us-west-2a, cidr: {cidr}}}]}}");
    for (fields, expected) in [
        ("version: '9'".to_owned(), "9 is not among the versions of postgres"),
        ("maxStorageGiB: 50, storageGiB: 50".to_owned(), "write 55 or more"),
        ("database: a-b".to_owned(), "does not accept the name"),
        ("awsName: a--b".to_owned(), "single `-`"),
        ("parameters: {rds.force_ssl: 0}".to_owned(), "use `tls`"),
        ("key: nowhere".to_owned(), "refers to nothing"),
        ("appUser: shop".to_owned(), "not supported yet"),
        ("network: {subnetIDs: [subnet-0123]}".to_owned(), "has no subnet subnet-0123"),
        (subnets("10.1.0.0/24"), "outside the VPC"),
        (subnets("192.168.0.0/24"), "overlaps"),
        (subnets("192.168.255.0/24"), "2 or more zones"),
    ] {
        let refusal = lab.refusal(&database(&fields));
        assert!(refusal.contains(expected), "{fields}: {refusal}");
    }

    let with = |fields: &str| format!("{}keys: [{{name: data}}]", database(fields));
    lab.apply(&with("key: data, deletionProtection: true"));
    assert!(lab.refusal(&with("key: data, version: '16'")).contains("that postgres 17.6 can move to"));
    assert!(lab.refusal(&with("tls: true")).contains("encrypted with keys.data"));
    let refusal = lab.try_run(&with("key: data"), KEEP_DATA, &[]).unwrap_err();
    assert!(refusal.to_string().contains("databases.main has deletion protection"), "{refusal}");
}
