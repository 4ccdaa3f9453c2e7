//! The requests that make and change an instance.

use aws_sdk_rds::Client;
use aws_sdk_rds::operation::create_db_instance::builders::CreateDBInstanceFluentBuilder;
use aws_sdk_rds::operation::modify_db_instance::builders::ModifyDBInstanceFluentBuilder;
use aws_sdk_rds::operation::restore_db_instance_from_db_snapshot::builders::RestoreDBInstanceFromDBSnapshotFluentBuilder;
use eksctl_engine::Update;
use eksctl_stack::kinds::database::Database;

use super::tag_list;
use crate::numbers::signed;

/// The fields that a create and a restore share, on builders that share no trait.
macro_rules! new_instance {
    ($request:expr, $database:ident) => {
        $request
            .db_instance_identifier(&$database.name)
            .db_instance_class(&$database.instance_class)
            .storage_type("gp3")
            .port($database.port.into())
            .publicly_accessible($database.public)
            .multi_az($database.multi_az)
            .auto_minor_version_upgrade($database.minor_upgrades)
            .enable_iam_database_authentication($database.iam_authentication)
            .copy_tags_to_snapshot($database.tags_on_snapshots)
            .deletion_protection($database.deletion_protection)
            .db_subnet_group_name(&$database.subnet_group)
            .db_parameter_group_name(&$database.parameter_group)
            .set_vpc_security_group_ids(Some($database.security_group_ids.clone()))
            .set_tags(tag_list(&$database.tags))
    };
}

pub fn create(rds: &Client, database: &Database) -> CreateDBInstanceFluentBuilder {
    new_instance!(rds.create_db_instance(), database)
        .engine(&database.engine)
        .engine_version(&database.version)
        .allocated_storage(signed(database.storage_gib))
        .set_max_allocated_storage(database.max_storage_gib.map(signed))
        .set_db_name(database.database.clone())
        .master_username(&database.username)
        .manage_master_user_password(database.managed_password)
        .backup_retention_period(signed(database.backup_retention_days))
        .storage_encrypted(true)
        .set_kms_key_id(database.key_arn.clone())
}

/// The version, storage, backups and password are the snapshot's until an update has set them.
pub fn restore(rds: &Client, database: &Database, snapshot: &str) -> RestoreDBInstanceFromDBSnapshotFluentBuilder {
    new_instance!(rds.restore_db_instance_from_db_snapshot(), database).db_snapshot_identifier(snapshot)
}

/// The next step, or `None` if only tags differ. RDS refuses to mix some kinds of change, and reads lag on others.
pub fn modify(rds: &Client, update: &Update<Database>) -> Option<ModifyDBInstanceFluentBuilder> {
    let Update { id, want, live, .. } = update;
    let request = rds.modify_db_instance().db_instance_identifier(id).apply_immediately(true);
    let changed = |field| update.changed(&[field]);
    let upgrades = changed("version");
    let moves_parameters = changed("parameterGroup") && !upgrades;
    if moves_parameters || update.changed(&SETTINGS) {
        // Growth is turned off by a limit that equals the size.
        let limit = want.max_storage_gib.unwrap_or(want.storage_gib.max(live.storage_gib));
        let request = request
            .set_db_instance_class(changed("instanceClass").then(|| want.instance_class.clone()))
            .set_allocated_storage((want.storage_gib > live.storage_gib).then(|| signed(want.storage_gib)))
            .set_max_allocated_storage(changed("maxStorageGiB").then(|| signed(limit)))
            .set_auto_minor_version_upgrade(changed("minorUpgrades").then_some(want.minor_upgrades))
            .set_enable_iam_database_authentication(changed("iamAuthentication").then_some(want.iam_authentication))
            .set_db_port_number(changed("port").then_some(want.port.into()))
            .set_publicly_accessible(changed("public").then_some(want.public))
            .set_multi_az(changed("multiAZ").then_some(want.multi_az))
            .set_backup_retention_period(changed("backupRetentionDays").then(|| signed(want.backup_retention_days)))
            .set_copy_tags_to_snapshot(changed("tagsOnSnapshots").then_some(want.tags_on_snapshots))
            .set_deletion_protection(changed("deletionProtection").then_some(want.deletion_protection))
            .set_vpc_security_group_ids(changed("securityGroupIds").then(|| want.security_group_ids.clone()))
            .set_db_parameter_group_name(moves_parameters.then(|| want.parameter_group.clone()));
        Some(request)
    } else if changed("managedPassword") {
        Some(request.manage_master_user_password(want.managed_password))
    } else {
        let request = request.engine_version(&want.version).allow_major_version_upgrade(true);
        upgrades.then(|| request.db_parameter_group_name(&want.parameter_group))
    }
}

const SETTINGS: [&str; 12] = [
    "instanceClass",
    "storageGiB",
    "maxStorageGiB",
    "minorUpgrades",
    "iamAuthentication",
    "port",
    "public",
    "multiAZ",
    "backupRetentionDays",
    "tagsOnSnapshots",
    "deletionProtection",
    "securityGroupIds",
];
