//! EFS file systems and mount targets.

use serde_json::{Value, json};

use super::{Cloud, Table};
use crate::cloud::page::Paging;
use crate::error::{Answer, AwsError};
use crate::json::{Fields, now, random_hex, uuid};

const INVALID: &str = "BadRequest";
const PAGING: Paging = Paging { token: "Marker", size: "MaxItems", default_size: 100, invalid: INVALID };
const FILE_SYSTEMS: &Table = &Table {
    kind: "efs:file-system",
    id: "FileSystemId",
    arn: "FileSystemArn",
    resource: "file-system/",
    status: "LifeCycleState",
    list: "FileSystems",
    not_found: "FileSystemNotFound",
    exists: "FileSystemAlreadyExists",
    busy: "IncorrectFileSystemLifeCycleState",
};
const MOUNT_TARGETS: &Table = &Table {
    kind: "efs:mount-target",
    id: "MountTargetId",
    arn: "MountTargetArn",
    resource: "mount-target/",
    status: "LifeCycleState",
    list: "MountTargets",
    not_found: "MountTargetNotFound",
    exists: "MountTargetConflict",
    busy: "IncorrectMountTargetState",
};

pub(in crate::cloud) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.get_text("ResourceId").unwrap_or(params.text(FILE_SYSTEMS.id));
    match action {
        "CreateFileSystem" => create(cloud, params),
        "DescribeFileSystems" => describe(cloud, FILE_SYSTEMS, params, &[FILE_SYSTEMS.id, "CreationToken"]),
        "UpdateFileSystem" => {
            let mode = &params["ThroughputMode"];
            require!(
                FILE_SYSTEMS.available(cloud, id)?["ThroughputMode"] != *mode,
                INVALID,
                "The throughput mode is unchanged."
            );
            FILE_SYSTEMS.begin(cloud, id, "updating", "UpdateFileSystem", json!({"ThroughputMode": mode}))
        }
        "DeleteFileSystem" => {
            FILE_SYSTEMS.get(cloud, id)?;
            let is_mounted = MOUNT_TARGETS.all(cloud).any(|target| target[FILE_SYSTEMS.id] == id);
            require!(!is_mounted, "FileSystemInUse", "File system '{id}' has mount targets created in it.");
            FILE_SYSTEMS.begin_deletion(cloud, id, "DeleteFileSystem")
        }
        "TagResource" | "UntagResource" | "ListTagsForResource" => {
            Ok(json!({"Tags": super::retag(FILE_SYSTEMS.get(cloud, id)?, params)}))
        }
        "DescribeFileSystemPolicy" | "DescribeBackupPolicy" => {
            let field = if action.contains("Backup") { "BackupPolicy" } else { "Policy" };
            let file_system = FILE_SYSTEMS.get(cloud, id)?;
            require!(file_system.has(field), "PolicyNotFound", "There is no such policy on {id}.");
            Ok(json!({"FileSystemId": id, field: file_system[field]}))
        }
        "DescribeLifecycleConfiguration" => {
            Ok(json!({"LifecyclePolicies": FILE_SYSTEMS.get(cloud, id)?.list("LifecyclePolicies")}))
        }
        "PutFileSystemPolicy" => {
            let policy = completed_policy(&FILE_SYSTEMS.available(cloud, id)?, params.text("Policy"))?;
            set(cloud, id, "Policy", policy)
        }
        "DeleteFileSystemPolicy" => set(cloud, id, "Policy", Value::Null),
        "PutBackupPolicy" => set(cloud, id, "BackupPolicy", params["BackupPolicy"].clone()),
        "PutLifecycleConfiguration" => set(cloud, id, "LifecyclePolicies", params["LifecyclePolicies"].clone()),
        _ if action.contains("MountTarget") => mount_target(cloud, action, params),
        _ => Err(AwsError::not_implemented(format!("efs:{action}"))),
    }
}

fn describe(cloud: &mut Cloud, table: &Table, params: &Value, keys: &[&str]) -> Answer {
    for named in [FILE_SYSTEMS, MOUNT_TARGETS].into_iter().filter(|named| params.has(named.id)) {
        named.get(cloud, params.text(named.id))?;
    }
    let wanted = table.all(cloud).filter(|item| keys.iter().all(|key| !params.has(key) || params[key] == item[key]));
    let mut page = PAGING.page(params, table.list, wanted.cloned())?;
    page["NextMarker"] = page["Marker"].take();
    Ok(page)
}

fn set(cloud: &mut Cloud, id: &str, field: &str, value: Value) -> Answer {
    FILE_SYSTEMS.available(cloud, id)?;
    FILE_SYSTEMS.get(cloud, id)?[field] = value.clone();
    Ok(json!({"FileSystemId": id, field: value}))
}

/// EFS writes its own ARN into statements that name no resource, and an id into those that have none.
fn completed_policy(file_system: &Value, text: &str) -> Answer {
    let mut policy: Value = serde_json::from_str(text).unwrap_or_default();
    let statements = policy.get_mut("Statement").and_then(Value::as_array_mut);
    for statement in statements.into_iter().flatten().filter(|statement| statement.is_object()) {
        statement["Resource"] = statement.or("Resource", file_system[FILE_SYSTEMS.arn].clone());
        statement["Sid"] = statement.or("Sid", format!("efs-statement-{}", uuid()));
    }
    require!(policy.has("Statement"), "InvalidPolicyException", "The policy is not valid.");
    policy["Id"] = policy.or("Id", uuid());
    Ok(policy.to_string().into())
}

fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    if let Some(twin) = FILE_SYSTEMS.all(cloud).find(|other| other["CreationToken"] == params["CreationToken"]) {
        refuse!(
            FILE_SYSTEMS.exists,
            "File system '{}' already exists with this creation token",
            twin.text(FILE_SYSTEMS.id)
        );
    }
    require!(params.is("Encrypted") || !params.has("KmsKeyId"), INVALID, "A key needs encryption.");
    let key = super::key_arn(cloud, params, INVALID)?.or(params.is("Encrypted").then(|| super::managed_key(cloud)));
    let mut file_system = json!({
        "OwnerId": cloud.account, "CreationTime": now(), "NumberOfMountTargets": 0, "SizeInBytes": {"Value": 6144},
        "PerformanceMode": "generalPurpose", "ThroughputMode": "bursting", "Encrypted": false, "KmsKeyId": key,
        "BackupPolicy": params.is("Backup").then(|| json!({"Status": "ENABLED"})),
    });
    file_system.copy(params, &["CreationToken", "PerformanceMode", "ThroughputMode", "Encrypted", "Tags"]);
    let id = format!("fs-0{}", random_hex(16));
    FILE_SYSTEMS.add(cloud, &id, file_system)?;
    FILE_SYSTEMS.begin(cloud, &id, "creating", "CreateFileSystem", json!({}))
}

fn mount_target(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.text(MOUNT_TARGETS.id);
    match action {
        "CreateMountTarget" => create_mount_target(cloud, params),
        "DescribeMountTargets" => {
            require!(
                params.has(FILE_SYSTEMS.id) != params.has(MOUNT_TARGETS.id),
                INVALID,
                "Name a file system or a mount target."
            );
            describe(cloud, MOUNT_TARGETS, params, &[FILE_SYSTEMS.id, MOUNT_TARGETS.id])
        }
        "DescribeMountTargetSecurityGroups" => {
            Ok(json!({"SecurityGroups": MOUNT_TARGETS.get(cloud, id)?["Occupies"][0]}))
        }
        "ModifyMountTargetSecurityGroups" => {
            let target = MOUNT_TARGETS.available(cloud, id)?;
            super::check_groups(cloud, &params["SecurityGroups"], &target["VpcId"], "SecurityGroupNotFound")?;
            MOUNT_TARGETS.get(cloud, id)?["Occupies"][0] = params.list("SecurityGroups").into();
            Ok(json!({}))
        }
        "DeleteMountTarget" => MOUNT_TARGETS.begin_deletion(cloud, id, "DeleteMountTarget"),
        _ => Err(AwsError::not_implemented(format!("efs:{action}"))),
    }
}

fn create_mount_target(cloud: &mut Cloud, params: &Value) -> Answer {
    let file_system = FILE_SYSTEMS.available(cloud, params.text(FILE_SYSTEMS.id))?;
    let subnet = super::subnet(cloud, params.text("SubnetId"), "SubnetNotFound")?;
    super::check_groups(cloud, &params["SecurityGroups"], &subnet["VpcId"], "SecurityGroupNotFound")?;
    for other in MOUNT_TARGETS.all(cloud).filter(|other| other[FILE_SYSTEMS.id] == file_system[FILE_SYSTEMS.id]) {
        require!(
            other["VpcId"] == subnet["VpcId"],
            MOUNT_TARGETS.exists,
            "The file system has mount targets in another VPC."
        );
        let is_elsewhere = other["AvailabilityZoneName"] != subnet["AvailabilityZone"];
        require!(is_elsewhere, MOUNT_TARGETS.exists, "mount target already exists in this AZ");
    }
    let mut target = json!({
        "AvailabilityZoneName": subnet["AvailabilityZone"], "Occupies": [params.list("SecurityGroups"), subnet["SubnetId"]],
    });
    target.copy(&subnet, &["SubnetId", "VpcId", "AvailabilityZoneId"]);
    target.copy(&file_system, &[FILE_SYSTEMS.id, "OwnerId"]);
    let id = format!("fsmt-0{}", random_hex(16));
    MOUNT_TARGETS.add(cloud, &id, target)?;
    MOUNT_TARGETS.begin(cloud, &id, "creating", "CreateMountTarget", json!({}))
}
