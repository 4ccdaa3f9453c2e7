//! Changes to a replication group, and the rules that hold for every one.

use serde_json::{Value, json};

use super::cache::{GROUPS, check_not_older, parameter_group, versions};
use super::{COMBINATION, Cloud, INVALID};
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, now};

/// What both a create and a modify take.
pub(super) const SETTINGS: [&str; 9] = [
    "Engine",
    "EngineVersion",
    "CacheNodeType",
    "AutomaticFailoverEnabled",
    "MultiAZEnabled",
    "SnapshotRetentionLimit",
    "SecurityGroupIds",
    "TransitEncryptionEnabled",
    "TransitEncryptionMode",
];

/// Also notes what the group occupies.
pub(super) fn check(cloud: &mut Cloud, group: &mut Value) -> Result {
    let (engine, version) = (group.text("Engine"), group.text("EngineVersion"));
    require!(versions(engine).contains(&version), COMBINATION, "Cannot find version {version} for {engine}");
    require!(group.text("CacheNodeType").starts_with("cache."), INVALID, "Invalid cache node type.");
    let nodes = group["NumCacheClusters"].as_u64().unwrap_or(1);
    require!((1..=6).contains(&nodes), INVALID, "A group has from 1 to 6 nodes.");
    let fails_over = group.is("AutomaticFailoverEnabled");
    require!(!fails_over || nodes > 1, COMBINATION, "Automatic failover needs at least two nodes.");
    require!(fails_over || !group.is("MultiAZEnabled"), COMBINATION, "Multi-AZ needs automatic failover.");
    for token in group.texts("Tokens") {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "!&#$^<>-".contains(c);
        require!(
            (16..=128).contains(&token.len()) && token.chars().all(is_allowed),
            INVALID,
            "Invalid AuthToken provided."
        );
        require!(
            group["TransitEncryptionMode"] == "required",
            COMBINATION,
            "An AUTH token needs encryption in transit."
        );
    }
    let (groups, subnets) = (&group["SecurityGroupIds"], &group["CacheSubnetGroup"]);
    super::check_groups(cloud, groups, &subnets["VpcId"], INVALID)?;
    group["Occupies"] = json!([groups, subnets["Subnets"][0]["SubnetIdentifier"]]);
    Ok(())
}

fn available(cloud: &mut Cloud, params: &Value) -> Answer {
    if !params.is("ApplyImmediately") {
        return Err(AwsError::not_implemented("changes to a cache in its maintenance window"));
    }
    GROUPS.available(cloud, params.text(GROUPS.id))
}

pub(super) fn modify(cloud: &mut Cloud, params: &Value) -> Answer {
    let before = available(cloud, params)?;
    let mut after = before.clone();
    after.copy(params, &SETTINGS);
    after.merge(&json!({"Description": params["ReplicationGroupDescription"]}));
    check_not_older(&before, &after)?;
    // Only a change of engine brings the new default group by itself.
    let kept = parameter_group(if before["Engine"] == after["Engine"] { &before } else { &after });
    let (given, fitting) = (params.get_text("CacheParameterGroupName").unwrap_or(&kept), parameter_group(&after));
    require!(given == fitting, COMBINATION, "The parameter group {given} does not fit this version; {fitting} does.");
    let starts_backups = before["SnapshotRetentionLimit"] == 0 && after["SnapshotRetentionLimit"] != 0;
    require!(
        !starts_backups || params.has("SnapshottingClusterId"),
        COMBINATION,
        "Name the node to take snapshots from."
    );
    if !after.is("TransitEncryptionEnabled") {
        after["TransitEncryptionMode"] = Value::Null;
    }
    let modes = [&before, &after].map(|group| &group["TransitEncryptionMode"]);
    let is_one_step =
        before["TransitEncryptionEnabled"] == after["TransitEncryptionEnabled"] || modes.contains(&&json!("preferred"));
    require!(is_one_step, COMBINATION, "Encryption in transit is turned on and off by way of the mode 'preferred'.");
    if let Some(token) = params.get_text("AuthToken") {
        after["Tokens"] = match params.get_text("AuthTokenUpdateStrategy").unwrap_or("ROTATE") {
            "ROTATE" => before.texts("Tokens").last().into_iter().chain([&token]).copied().collect(),
            "SET" if before["Tokens"].mentions(token) => json!([token]),
            _ => refuse!(INVALID, "A token can be set only after it has been rotated in."),
        };
        after["AuthTokenLastModifiedDate"] = now().into();
    }
    require!(after != before, COMBINATION, "No modifications were requested");
    change(cloud, after)
}

pub(super) fn scale(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let mut group = available(cloud, params)?;
    let (old, new) = (group["NumCacheClusters"].as_u64(), params["NewReplicaCount"].as_u64().map(|count| count + 1));
    require!(old != new, "NoOperationFault", "The group already has this many replicas.");
    require!((new > old) == action.starts_with("Increase"), INVALID, "{action} cannot lead to this many replicas.");
    group["NumCacheClusters"] = new.into();
    change(cloud, group)
}

fn change(cloud: &mut Cloud, mut group: Value) -> Answer {
    check(cloud, &mut group)?;
    let id = group.text(GROUPS.id).to_owned();
    GROUPS.begin(cloud, &id, "modifying", "ModifyReplicationGroup", group)
}
