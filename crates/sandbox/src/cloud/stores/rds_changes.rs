//! `ModifyDBInstance`, and the rules that hold for every instance.

use serde_json::{Value, json};

use super::rds::{INSTANCES, family, full_version};
use super::rds_parameters::PARAMETER_GROUPS;
use super::{COMBINATION, Cloud, INVALID, numbers};
use crate::error::{Answer, Result};
use crate::json::{Fields, random_hex, uuid};

/// What a create, a restore and a modify all take under the name that it is described by.
pub(super) const SETTINGS: [&str; 9] = [
    "DBInstanceClass",
    "StorageType",
    "MultiAZ",
    "PubliclyAccessible",
    "AutoMinorVersionUpgrade",
    "CopyTagsToSnapshot",
    "DeletionProtection",
    "DBParameterGroupName",
    "VpcSecurityGroupIds",
];
/// What waits for the maintenance window unless it is applied immediately.
const DEFERRED: [&str; 4] = ["DBInstanceClass", "AllocatedStorage", "MultiAZ", "EngineVersion"];

/// Only its ARN: RDS makes the secret for itself, and deletes it with the instance.
pub(super) fn master_secret(cloud: &Cloud) -> Value {
    let arn = cloud.arn("secretsmanager", &format!("secret:rds!db-{}-{}", uuid(), random_hex(6)));
    json!({"SecretArn": arn, "SecretStatus": "active"})
}

/// Also notes what the instance occupies.
pub(super) fn check(cloud: &mut Cloud, instance: &mut Value) -> Result {
    require!(instance.text("DBInstanceClass").starts_with("db."), INVALID, "Invalid DB instance class.");
    let storage = instance["AllocatedStorage"].as_u64().unwrap_or_default();
    require!((20..=65536).contains(&storage), COMBINATION, "Invalid storage size: {storage}");
    if instance["StorageType"] == "gp3" {
        instance["Iops"] = json!(if storage < 400 { 3000 } else { 12000 });
    }
    match instance["MaxAllocatedStorage"].as_u64() {
        Some(most) if most == storage => instance["MaxAllocatedStorage"] = Value::Null,
        Some(most) => require!(most > storage, COMBINATION, "Max storage size must be greater than storage size."),
        None => {}
    }
    if let Some(name) = instance.get_text(PARAMETER_GROUPS.id) {
        let wanted = family(instance.text("Engine"), instance.text("EngineVersion"));
        let fits = PARAMETER_GROUPS.get(cloud, name)?["DBParameterGroupFamily"] == *wanted;
        require!(fits, COMBINATION, "The parameter group {name} can't be used for this instance. Use one of {wanted}.");
    }
    let (groups, subnets) = (&instance["VpcSecurityGroupIds"], &instance["DBSubnetGroup"]);
    super::check_groups(cloud, groups, &subnets["VpcId"], INVALID)?;
    instance["Occupies"] = json!([groups, subnets["Subnets"][0]["SubnetIdentifier"]]);
    Ok(())
}

pub(super) fn modify(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text(INSTANCES.id);
    let before = INSTANCES.available(cloud, id)?;
    let asks =
        params.as_object().into_iter().flatten().any(|(key, _)| key != INSTANCES.id && key != "ApplyImmediately");
    require!(asks, COMBINATION, "No modifications were requested");
    let mut after = before.clone();
    after.merge(&before["PendingModifiedValues"]);
    after.copy(params, &SETTINGS);
    after.copy(params, &["AllocatedStorage", "MaxAllocatedStorage", "BackupRetentionPeriod"]);
    after.merge(&json!({
        "IAMDatabaseAuthenticationEnabled": params["EnableIAMDatabaseAuthentication"],
        "Endpoint": {"Port": params["DBPortNumber"]},
    }));
    let [old, new] = [&before, &after].map(|instance| instance["AllocatedStorage"].as_u64().unwrap_or_default());
    require!(new == old || new * 10 >= old * 11, COMBINATION, "Storage must grow by at least 10%, and cannot shrink.");
    require!(new >= 400 || !params.has("Iops"), COMBINATION, "IOPS cannot be chosen below 400 GiB.");
    let needs_iops = new != old && old >= 400 && before.has("Iops");
    require!(!needs_iops || params.has("Iops"), COMBINATION, "A new size must come with the IOPS.");
    if params.has("EngineVersion") {
        let (engine, old) = (before.text("Engine"), before.text("EngineVersion"));
        let new = full_version(engine, params.get_text("EngineVersion"))?;
        require!(numbers(new) >= numbers(old), COMBINATION, "Cannot upgrade {engine} from {old} to {new}");
        let is_allowed = family(engine, new) == family(engine, old) || params.is("AllowMajorVersionUpgrade");
        require!(is_allowed, COMBINATION, "The AllowMajorVersionUpgrade flag must be present for a new major version.");
        after["EngineVersion"] = new.into();
    }
    match (params["ManageMasterUserPassword"].as_bool(), before.has("MasterUserSecret")) {
        (Some(true), false) => after["MasterUserSecret"] = master_secret(cloud),
        (Some(false), true) => {
            require!(params.has("MasterUserPassword"), COMBINATION, "A password is required to stop managing it.");
            after["MasterUserSecret"] = Value::Null;
        }
        _ => {}
    }
    check(cloud, &mut after)?;

    let (mut pending, mut now) = (json!({}), after.clone());
    pending.copy(&after, &DEFERRED.into_iter().filter(|key| before[key] != after[key]).collect::<Vec<_>>());
    now.copy(&before, &DEFERRED);
    now["PendingModifiedValues"] = pending.clone();
    *INSTANCES.get(cloud, id)? = now.clone();
    if !params.is("ApplyImmediately") || pending == json!({}) {
        return Ok(now);
    }
    let status = if pending.has("EngineVersion") { "upgrading" } else { "modifying" };
    pending["PendingModifiedValues"] = json!({});
    INSTANCES.begin(cloud, id, status, "ModifyDBInstance", pending)
}
