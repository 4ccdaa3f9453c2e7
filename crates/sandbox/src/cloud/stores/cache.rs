//! ElastiCache replication groups with one shard, their nodes and their snapshots.

use serde_json::{Value, json};

use super::{COMBINATION, Cloud, INVALID, PAGING, Table, cache_changes, numbers, subnet_groups};
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, now};

pub(super) const GROUPS: &Table = &Table {
    kind: "elasticache:replication-group",
    id: "ReplicationGroupId",
    arn: "ARN",
    resource: "replicationgroup:",
    status: "Status",
    list: "ReplicationGroups",
    not_found: "ReplicationGroupNotFoundFault",
    exists: "ReplicationGroupAlreadyExists",
    busy: "InvalidReplicationGroupState",
};
const SNAPSHOTS: &Table = &Table {
    kind: "elasticache:snapshot",
    id: "SnapshotName",
    arn: "ARN",
    resource: "snapshot:",
    status: "SnapshotStatus",
    list: "Snapshots",
    not_found: "SnapshotNotFoundFault",
    exists: "SnapshotAlreadyExistsFault",
    busy: "InvalidSnapshotState",
};
const SUBNET_GROUPS: &Table = &Table {
    kind: "elasticache:subnet-group",
    id: "CacheSubnetGroupName",
    arn: "ARN",
    resource: "subnetgroup:",
    status: "",
    list: "CacheSubnetGroups",
    not_found: "CacheSubnetGroupNotFoundFault",
    exists: "CacheSubnetGroupAlreadyExists",
    busy: "CacheSubnetGroupInUse",
};

/// From the oldest. The last is the default.
pub(super) fn versions(engine: &str) -> &'static [&'static str] {
    match engine {
        "redis" => &["5.0.6", "6.0", "6.2", "7.0", "7.1"],
        "valkey" => &["7.2", "8.0", "8.1", "8.2"],
        _ => &[],
    }
}

fn family(engine: &str, version: &str) -> String {
    match version.split('.').next().unwrap_or_default() {
        "5" => format!("{engine}5.0"),
        "6" => format!("{engine}6.x"),
        major => format!("{engine}{major}"),
    }
}

/// Always the default one of its version.
pub(super) fn parameter_group(group: &Value) -> String {
    format!("default.{}", family(group.text("Engine"), group.text("EngineVersion")))
}

pub(in crate::cloud) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let group = |group| Ok(json!({"ReplicationGroup": show(&group)}));
    match action {
        "CreateReplicationGroup" => group(create(cloud, params)?),
        "ModifyReplicationGroup" => group(cache_changes::modify(cloud, params)?),
        "IncreaseReplicaCount" | "DecreaseReplicaCount" => group(cache_changes::scale(cloud, action, params)?),
        "DeleteReplicationGroup" => group(delete(cloud, params)?),
        "DescribeReplicationGroups" => GROUPS.describe(cloud, params, show),
        "DescribeCacheClusters" => {
            let id = params.get_text("CacheClusterId");
            let all = GROUPS.all(cloud).flat_map(nodes);
            let nodes: Vec<_> = all.filter(|node| id.is_none_or(|id| node["CacheClusterId"] == id)).collect();
            require!(id.is_none() || !nodes.is_empty(), "CacheClusterNotFound", "The cache cluster was not found.");
            PAGING.page(params, "CacheClusters", nodes)
        }
        "DescribeCacheEngineVersions" => {
            let (engine, all) = (params.text("Engine"), versions(params.text("Engine")));
            let offered = all.iter().filter(|version| !params.is("DefaultOnly") || all.last() == Some(version));
            let asked = offered.filter(|version| params.get_text("EngineVersion").is_none_or(|one| one == **version));
            let show = |version: &&str| json!({"Engine": engine, "EngineVersion": version, "CacheParameterGroupFamily": family(engine, version)});
            PAGING.page(params, "CacheEngineVersions", asked.map(show))
        }
        "CreateSnapshot" => {
            let source = params.get_text("CacheClusterId").and_then(|node| Some(node.rsplit_once('-')?.0));
            let source = GROUPS.available(cloud, source.unwrap_or(params.text(GROUPS.id)))?;
            Ok(json!({"Snapshot": take_snapshot(cloud, &source, params.text(SNAPSHOTS.id), &params["Tags"])?}))
        }
        "DescribeSnapshots" => SNAPSHOTS.describe(cloud, params, Value::clone),
        "DeleteSnapshot" => {
            SNAPSHOTS.available(cloud, params.text(SNAPSHOTS.id))?;
            Ok(json!({"Snapshot": SNAPSHOTS.begin_deletion(cloud, params.text(SNAPSHOTS.id), "DeleteSnapshot")?}))
        }
        _ if action.contains("Tags") => super::tagging(cloud, &[GROUPS, SNAPSHOTS, SUBNET_GROUPS], params, true),
        _ if action.contains("CacheSubnetGroup") => subnet_groups::answer(cloud, SUBNET_GROUPS, GROUPS, action, params),
        _ => Err(AwsError::not_implemented(format!("elasticache:{action}"))),
    }
}

fn nodes(group: &Value) -> Vec<Value> {
    let groups: Value =
        group.texts("SecurityGroupIds").iter().map(|id| json!({"SecurityGroupId": id, "Status": "active"})).collect();
    let node = |number: u64| {
        let mut node = json!({
            "CacheClusterId": format!("{}-{number:03}", group.text(GROUPS.id)), "CacheClusterStatus": group[GROUPS.status],
            "EngineVersion": format!("{}.0", group.text("EngineVersion")), "SecurityGroups": groups, "NumCacheNodes": 1,
            "CacheParameterGroup": {"CacheParameterGroupName": parameter_group(group)},
        });
        node.copy(group, &[GROUPS.id, SUBNET_GROUPS.id, "Engine", "CacheNodeType", "TransitEncryptionEnabled"]);
        node
    };
    (1..=group["NumCacheClusters"].as_u64().unwrap_or(1)).map(node).collect()
}

fn show(group: &Value) -> Value {
    let state = |flag| if group.is(flag) { "enabled" } else { "disabled" };
    // Turning TLS on gives a group other names.
    let endpoint = |role: &str| {
        let (id, zone) = (group.text(GROUPS.id), group.text("Zone"));
        let address = match group.is("TransitEncryptionEnabled") {
            true => format!("{role}.{id}.{zone}"),
            false => format!("{id}{}.ng.0001.{zone}", if role == "master" { "" } else { "-ro" }),
        };
        group.has("Zone").then(|| json!({"Address": address, "Port": group["Port"]}))
    };
    let mut shown = json!({
        "MemberClusters": nodes(group).iter().map(|node| &node["CacheClusterId"]).collect::<Vec<_>>(),
        "NodeGroups": [{"NodeGroupId": "0001", "PrimaryEndpoint": endpoint("master"), "ReaderEndpoint": endpoint("replica")}],
        "AutomaticFailover": state("AutomaticFailoverEnabled"), "MultiAZ": state("MultiAZEnabled"),
        "AuthTokenEnabled": group.has("Tokens"), "ClusterEnabled": false,
    });
    shown.merge(group);
    shown
}

fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text(GROUPS.id);
    super::check_identifier(id, 40)?;
    GROUPS.check_free(cloud, id)?;
    if !params.has(SUBNET_GROUPS.id) || params["NumNodeGroups"].as_u64() > Some(1) {
        return Err(AwsError::not_implemented("sharded caches, and caches in the default VPC"));
    }
    let subnets = SUBNET_GROUPS.get(cloud, params.text(SUBNET_GROUPS.id))?.clone();
    let engine = params.get_text("Engine").unwrap_or("redis");
    let mut group = json!({
        "Engine": engine, "EngineVersion": versions(engine).last(), "Description": params["ReplicationGroupDescription"],
        "NumCacheClusters": 1, "Port": 6379, "SnapshotRetentionLimit": 0, "AtRestEncryptionEnabled": engine == "valkey",
        "TransitEncryptionEnabled": false, "CacheSubnetGroup": subnets, "ReplicationGroupCreateTime": now(),
        "TransitEncryptionMode": params.is("TransitEncryptionEnabled").then_some("required"),
        "Tokens": params.get_text("AuthToken").map(|token| [token]),
        "KmsKeyId": super::key_arn(cloud, params, INVALID)?,
    });
    group.copy(params, &cache_changes::SETTINGS);
    group.copy(params, &[SUBNET_GROUPS.id, "NumCacheClusters", "Port", "AtRestEncryptionEnabled", "Tags"]);
    require!(
        group.is("AtRestEncryptionEnabled") || !group.has("KmsKeyId"),
        COMBINATION,
        "A key needs encryption at rest."
    );
    if let Some(name) = params.get_text(SNAPSHOTS.id) {
        let snapshot = SNAPSHOTS.available(cloud, name)?;
        super::key_arn(cloud, &snapshot, INVALID)?;
        check_not_older(&snapshot, &group)?;
    }
    cache_changes::check(cloud, &mut group)?;
    GROUPS.add(cloud, id, group)?;
    let zone = format!("c{}.{}.cache.amazonaws.com", cloud.account, cloud.region);
    GROUPS.begin(cloud, id, "creating", "CreateReplicationGroup", json!({"Zone": zone}))
}

/// Valkey's numbers go on from Redis's.
pub(super) fn check_not_older(before: &Value, after: &Value) -> Result {
    let (old, new) = (before.text("EngineVersion"), after.text("EngineVersion"));
    require!(numbers(new) >= numbers(old), COMBINATION, "Cannot move from version {old} to {new}.");
    Ok(())
}

fn take_snapshot(cloud: &mut Cloud, source: &Value, name: &str, tags: &Value) -> Answer {
    super::check_identifier(name, 255)?;
    let mut snapshot = json!({"SnapshotSource": "manual", "Tags": if tags.is_null() { &source["Tags"] } else { tags }});
    snapshot.copy(source, &[GROUPS.id, "Engine", "EngineVersion", "CacheNodeType", "KmsKeyId"]);
    SNAPSHOTS.add(cloud, name, snapshot)?;
    let taken = json!({"NodeSnapshots": [{"CacheNodeId": "0001", "SnapshotCreateTime": now()}]});
    SNAPSHOTS.begin(cloud, name, "creating", "CreateSnapshot", taken)
}

fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let id = params.text(GROUPS.id);
    let group = GROUPS.available(cloud, id)?;
    if let Some(name) = params.get_text("FinalSnapshotIdentifier") {
        take_snapshot(cloud, &group, name, &Value::Null)?;
    }
    GROUPS.begin_deletion(cloud, id, "DeleteReplicationGroup")
}
