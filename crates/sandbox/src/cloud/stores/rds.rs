//! RDS instances, snapshots and versions.

use serde_json::{Value, json};

use super::rds_parameters::{self, PARAMETER_GROUPS};
use super::{COMBINATION, Cloud, INVALID, PAGING, Table, rds_changes, subnet_groups};
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, now, random_hex};

pub(super) const INSTANCES: &Table = &Table {
    kind: "rds:instance",
    id: "DBInstanceIdentifier",
    arn: "DBInstanceArn",
    resource: "db:",
    status: "DBInstanceStatus",
    list: "DBInstances",
    not_found: "DBInstanceNotFound",
    exists: "DBInstanceAlreadyExists",
    busy: "InvalidDBInstanceState",
};
const SNAPSHOTS: &Table = &Table {
    kind: "rds:snapshot",
    id: "DBSnapshotIdentifier",
    arn: "DBSnapshotArn",
    resource: "snapshot:",
    status: "Status",
    list: "DBSnapshots",
    not_found: "DBSnapshotNotFound",
    exists: "DBSnapshotAlreadyExists",
    busy: "InvalidDBSnapshotState",
};
const SUBNET_GROUPS: &Table = &Table {
    kind: "rds:subnet-group",
    id: "DBSubnetGroupName",
    arn: "DBSubnetGroupArn",
    resource: "subgrp:",
    status: "",
    list: "DBSubnetGroups",
    not_found: "DBSubnetGroupNotFoundFault",
    exists: "DBSubnetGroupAlreadyExists",
    busy: "InvalidDBSubnetGroupStateFault",
};

/// Each engine's default version, and all of them from the oldest.
const VERSIONS: [(&str, &str, &[&str]); 3] = [
    ("postgres", "17.6", &["14.19", "15.13", "15.14", "16.9", "16.10", "17.5", "17.6", "17.7", "18.1"]),
    ("mysql", "8.4.6", &["8.0.42", "8.0.43", "8.4.5", "8.4.6", "8.4.7"]),
    ("mariadb", "11.4.8", &["10.6.23", "10.11.14", "11.4.7", "11.4.8", "11.8.3"]),
];
/// What an instance and its snapshots have in common.
const DATA: [&str; 8] = [
    "Engine",
    "EngineVersion",
    "AllocatedStorage",
    "MasterUsername",
    "DBName",
    "KmsKeyId",
    "StorageType",
    "BackupRetentionPeriod",
];

pub(in crate::cloud) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let instance = |instance| Ok(json!({"DBInstance": show(&instance)}));
    match action {
        "CreateDBInstance" => instance(create(cloud, params)?),
        "RestoreDBInstanceFromDBSnapshot" => instance(restore(cloud, params)?),
        "ModifyDBInstance" => instance(rds_changes::modify(cloud, params)?),
        "DeleteDBInstance" => instance(delete(cloud, params)?),
        "DescribeDBInstances" => {
            let filters = params.list("Filters");
            if filters.iter().any(|filter| filter["Name"] != "db-instance-id") {
                return Err(AwsError::not_implemented("this filter of DescribeDBInstances"));
            }
            let is_wanted =
                |one: &Value| filters.iter().all(|filter| filter["Values"].mentions(one.text(INSTANCES.id)));
            INSTANCES.describe(cloud, params, |one| if is_wanted(one) { show(one) } else { Value::Null })
        }
        "CreateDBSnapshot" => {
            let source = INSTANCES.available(cloud, params.text(INSTANCES.id))?;
            Ok(json!({"DBSnapshot": take_snapshot(cloud, &source, params.text(SNAPSHOTS.id), &params["Tags"])?}))
        }
        "DescribeDBSnapshots" => SNAPSHOTS.describe(cloud, params, |one| {
            let is_wanted =
                ["SnapshotType", INSTANCES.id].iter().all(|key| !params.has(key) || params[key] == one[key]);
            if is_wanted { show(one) } else { Value::Null }
        }),
        "DeleteDBSnapshot" => {
            let snapshot = SNAPSHOTS.available(cloud, params.text(SNAPSHOTS.id))?;
            SNAPSHOTS.remove(cloud, snapshot.text(SNAPSHOTS.id));
            Ok(json!({"DBSnapshot": snapshot}))
        }
        "DescribeDBEngineVersions" => describe_versions(params),
        _ if action.contains("Tags") => {
            super::tagging(cloud, &[INSTANCES, SNAPSHOTS, SUBNET_GROUPS, PARAMETER_GROUPS], params, false)
        }
        _ if action.contains("DBSubnetGroup") => subnet_groups::answer(cloud, SUBNET_GROUPS, INSTANCES, action, params),
        _ if action.contains("DBParameter") => rds_parameters::answer(cloud, action, params),
        _ => Err(AwsError::not_implemented(format!("rds:{action}"))),
    }
}

fn show(item: &Value) -> Value {
    let groups =
        item.texts("VpcSecurityGroupIds").into_iter().map(|id| json!({"VpcSecurityGroupId": id, "Status": "active"}));
    let mut shown = json!({
        "TagList": item["Tags"],
        "VpcSecurityGroups": groups.collect::<Value>(),
        "DBParameterGroups": [{"DBParameterGroupName": item["DBParameterGroupName"], "ParameterApplyStatus": "in-sync"}],
    });
    shown.merge(item);
    shown
}

pub(super) fn versions(engine: &str) -> &'static [&'static str] {
    VERSIONS.iter().find(|known| known.0 == engine).map_or(&[], |known| known.2)
}

pub(super) fn family(engine: &str, version: &str) -> String {
    let major: Vec<_> = version.split('.').take(if engine == "postgres" { 1 } else { 2 }).collect();
    format!("{engine}{}", major.join("."))
}

/// A major version stands for the default, or else the newest, of its minor ones.
pub(super) fn full_version(engine: &str, given: Option<&str>) -> Result<&'static str> {
    let default = VERSIONS.iter().filter(|known| known.0 == engine).map(|known| &known.1);
    let fits = |known: &&&str| {
        given.is_none_or(|given| **known == given || family(engine, known) == format!("{engine}{given}"))
    };
    let missing =
        || AwsError::new(COMBINATION, format!("Cannot find version {} for {engine}", given.unwrap_or_default()));
    default.chain(versions(engine).iter().rev()).find(fits).copied().ok_or_else(missing)
}

fn describe_versions(params: &Value) -> Answer {
    let mut offers = Vec::new();
    for (engine, default, all) in VERSIONS.iter().filter(|known| !params.has("Engine") || params["Engine"] == known.0) {
        for (position, version) in all.iter().enumerate() {
            let is_wanted = params.get_text("EngineVersion").is_none_or(|wanted| wanted == *version);
            if is_wanted && (version == default || !params.is("DefaultOnly")) {
                let targets: Value =
                    all[position + 1..].iter().map(|to| json!({"Engine": engine, "EngineVersion": to})).collect();
                offers.push(json!({
                    "Engine": engine, "EngineVersion": version, "Status": "available",
                    "DBParameterGroupFamily": family(engine, version), "ValidUpgradeTarget": targets,
                }));
            }
        }
    }
    PAGING.page(params, "DBEngineVersions", offers)
}

fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let mut instance = json!({"BackupRetentionPeriod": 1, "StorageEncrypted": params.is("StorageEncrypted")});
    instance.copy(params, &DATA);
    instance.copy(params, &["MaxAllocatedStorage"]);
    instance["EngineVersion"] = full_version(params.text("Engine"), params.get_text("EngineVersion"))?.into();
    require!(
        params.has("MasterUsername") && params.has("AllocatedStorage"),
        INVALID,
        "A master user and a size are required."
    );
    let is_reserved = ["rdsadmin", "admin"].contains(&params.text("MasterUsername")) && params["Engine"] == "postgres";
    require!(!is_reserved, INVALID, "The master user's name is a reserved word of the engine.");
    let is_managed = params.is("ManageMasterUserPassword");
    require!(is_managed != params.has("MasterUserPassword"), INVALID, "Give a master password, or let RDS manage it.");
    require!(params.is("StorageEncrypted") || !params.has("KmsKeyId"), COMBINATION, "A key needs encrypted storage.");
    if params.is("StorageEncrypted") {
        instance["KmsKeyId"] =
            super::key_arn(cloud, params, "KMSKeyNotAccessibleFault")?.unwrap_or(super::managed_key(cloud));
    }
    if is_managed {
        instance["MasterUserSecret"] = rds_changes::master_secret(cloud);
    }
    launch(cloud, instance, params)
}

fn restore(cloud: &mut Cloud, params: &Value) -> Answer {
    let snapshot = SNAPSHOTS.available(cloud, params.text(SNAPSHOTS.id))?;
    require!(
        !params.has("ManageMasterUserPassword") && !params.has("DBName"),
        COMBINATION,
        "This applies to Oracle only."
    );
    if snapshot.has("KmsKeyId") && snapshot["KmsKeyId"] != super::managed_key(cloud) {
        super::key_arn(cloud, &snapshot, "KMSKeyNotAccessibleFault")?;
    }
    let mut instance = json!({"StorageEncrypted": snapshot["Encrypted"], "Tags": snapshot["Tags"]});
    instance.copy(&snapshot, &DATA);
    launch(cloud, instance, params)
}

fn launch(cloud: &mut Cloud, mut instance: Value, params: &Value) -> Answer {
    let id = params.text(INSTANCES.id);
    super::check_identifier(id, 63)?;
    INSTANCES.check_free(cloud, id)?;
    let Some(subnets) = params.get_text(SUBNET_GROUPS.id) else {
        return Err(AwsError::not_implemented("instances in the default VPC"));
    };
    let subnets = SUBNET_GROUPS.get(cloud, subnets)?.clone();
    instance.merge(&json!({
        "DBSubnetGroup": subnets, "DBSubnetGroupName": subnets[SUBNET_GROUPS.id], "PendingModifiedValues": {},
        "DbiResourceId": format!("db-{}", random_hex(26).to_uppercase()), "AutoMinorVersionUpgrade": true,
        "MultiAZ": false, "PubliclyAccessible": false, "DeletionProtection": false, "CopyTagsToSnapshot": false,
        "IAMDatabaseAuthenticationEnabled": params.is("EnableIAMDatabaseAuthentication"),
    }));
    instance.copy(params, &rds_changes::SETTINGS);
    instance.copy(params, &["Tags"]);
    rds_changes::check(cloud, &mut instance)?;
    let port = params.or("Port", if instance["Engine"] == "postgres" { 5432 } else { 3306 });
    let address = format!("{}.c{}.{}.rds.amazonaws.com", id.to_lowercase(), cloud.account, cloud.region);
    INSTANCES.add(cloud, id, instance)?;
    let ready = json!({"Endpoint": {"Address": address, "Port": port}, "InstanceCreateTime": now()});
    INSTANCES.begin(cloud, id, "creating", "CreateDBInstance", ready)
}

fn take_snapshot(cloud: &mut Cloud, source: &Value, id: &str, tags: &Value) -> Answer {
    super::check_identifier(id, 255)?;
    let tags = if tags.is_null() && source.is("CopyTagsToSnapshot") { &source["Tags"] } else { tags };
    let mut snapshot = json!({"SnapshotType": "manual", "Encrypted": source["StorageEncrypted"], "Tags": tags});
    snapshot.copy(source, &DATA);
    snapshot.copy(source, &[INSTANCES.id, "DbiResourceId"]);
    SNAPSHOTS.add(cloud, id, snapshot)?;
    SNAPSHOTS.begin(cloud, id, "creating", "CreateDBSnapshot", json!({"SnapshotCreateTime": now()}))
}

fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text(INSTANCES.id);
    let (instance, snapshot) = (INSTANCES.get(cloud, id)?.clone(), params.get_text("FinalDBSnapshotIdentifier"));
    require!(instance[INSTANCES.status] != "deleting", INSTANCES.busy, "Instance {id} is already being deleted.");
    require!(!instance.is("DeletionProtection"), COMBINATION, "Cannot delete a protected instance.");
    require!(snapshot.is_some() != params.is("SkipFinalSnapshot"), COMBINATION, "Name a final snapshot, or skip it.");
    if let Some(snapshot) = snapshot {
        INSTANCES.available(cloud, id)?;
        take_snapshot(cloud, &instance, snapshot, &Value::Null)?;
    }
    INSTANCES.begin_deletion(cloud, id, "DeleteDBInstance")
}
