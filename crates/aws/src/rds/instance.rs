use aws_sdk_rds::types::{DbInstance, Filter, PendingModifiedValues};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::database::Database;

use super::{instance_requests as requests, retag, tag_map};
use crate::Aws;
use crate::numbers::unsigned;
use crate::reading::{IfFound, required, text};

/// The states in which RDS takes no snapshot, and which do not pass by themselves.
const BEYOND_SNAPSHOTS: [&str; 4] = ["failed", "incompatible-create", "incompatible-restore", "incompatible-network"];
/// The size from which a gp3 volume's IOPS can be chosen.
const LARGE_GP3_GIB: i32 = 400;

pub struct Instances(pub Aws);

impl Instances {
    async fn list(&self, filter: Option<Filter>) -> Result<Vec<DbInstance>, Fault> {
        let request = self.0.rds().describe_db_instances().set_filters(filter.map(|filter| vec![filter]));
        self.0.call(request.into_paginator().items().send().try_collect()).await
    }

    async fn describe(&self, id: &str) -> Result<DbInstance, Fault> {
        let answer = self.0.call(self.0.rds().describe_db_instances().db_instance_identifier(id).send()).await?;
        required(answer.db_instances.into_iter().flatten().next(), "instance")
    }

    async fn is_beyond_snapshots(&self, id: &str) -> Result<bool, Fault> {
        let instance = self.describe(id).await.if_found()?;
        Ok(instance
            .is_some_and(|instance| BEYOND_SNAPSHOTS.contains(&instance.db_instance_status().unwrap_or_default())))
    }
}

fn status(instance: &DbInstance) -> Status {
    match instance.db_instance_status().unwrap_or_default() {
        "available" | "storage-optimization" | "storage-initialization" => Status::Ready,
        "deleting" | "delete-precheck" => Status::Deleting,
        // A network can be mended, so that state is no reason to replace an instance.
        state @ ("failed" | "incompatible-create" | "incompatible-restore") => {
            Status::Failed { reason: format!("its state is {state}"), retry: false }
        }
        state if ["stopped", "storage-full", "incompatible-", "inaccessible-"].iter().any(|s| state.starts_with(s)) => {
            Status::Degraded(format!("its state is {state}"))
        }
        state => Status::Pending(state.to_owned()),
    }
}

fn live(instance: &DbInstance) -> Live<Database> {
    let storage_gib = unsigned(instance.allocated_storage.unwrap_or_default());
    let (endpoint, secret) =
        (instance.endpoint(), instance.master_user_secret().and_then(|secret| secret.secret_arn()));
    let port = endpoint.and_then(|endpoint| endpoint.port);
    let groups = instance.vpc_security_groups().iter().filter(|group| group.status() != Some("removing"));
    let spec = Database {
        name: text(instance.db_instance_identifier()),
        engine: text(instance.engine()),
        version: text(instance.engine_version()),
        minor_upgrades: instance.auto_minor_version_upgrade == Some(true),
        instance_class: text(instance.db_instance_class()),
        storage_gib,
        max_storage_gib: instance.max_allocated_storage.map(unsigned).filter(|most| *most > storage_gib),
        database: instance.db_name.clone(),
        username: text(instance.master_username()),
        managed_password: secret.is_some(),
        iam_authentication: instance.iam_database_authentication_enabled == Some(true),
        port: port.and_then(|port| port.try_into().ok()).unwrap_or_default(),
        public: instance.publicly_accessible == Some(true),
        multi_az: instance.multi_az == Some(true),
        backup_retention_days: unsigned(instance.backup_retention_period.unwrap_or_default()),
        tags_on_snapshots: instance.copy_tags_to_snapshot == Some(true),
        deletion_protection: instance.deletion_protection == Some(true),
        key_arn: instance.kms_key_id.clone(),
        subnet_group: text(instance.db_subnet_group().and_then(|group| group.db_subnet_group_name())),
        parameter_group: text(instance.db_parameter_groups().first().and_then(|g| g.db_parameter_group_name())),
        security_group_ids: groups.map(|group| text(group.vpc_security_group_id())).collect(),
        restore_from: None,
        tags: tag_map(instance.tag_list()),
    };
    Live::new(spec.name.clone(), spec)
        .status(status(instance))
        .incarnation(instance.dbi_resource_id())
        .output(Database::ARN, instance.db_instance_arn())
        .output(Database::HOST, endpoint.and_then(|endpoint| endpoint.address()))
        .output(Database::PORT, port.map(|port| port.to_string()))
        .output(Database::DATABASE, instance.db_name())
        .output(Database::USERNAME, instance.master_username())
        .output(Database::RESOURCE_ID, instance.dbi_resource_id())
        .output(Database::SECRET_ARN, secret)
}

/// RDS wants these repeated with a new size. A small gp3 volume reports some too, but refuses to be given any.
fn provisioned_iops(instance: &DbInstance) -> Option<i32> {
    let is_fixed = instance.storage_type() == Some("gp3") && instance.allocated_storage < Some(LARGE_GP3_GIB);
    instance.iops.filter(|_| !is_fixed)
}

/// An instance stays `available` for a while after a change is accepted, with the change listed as pending.
fn has_waiting_changes(instance: &DbInstance) -> bool {
    let waits = |values: &PendingModifiedValues| {
        [&values.db_instance_class, &values.engine_version, &values.master_user_password].iter().any(|v| v.is_some())
            || [values.allocated_storage, values.backup_retention_period, values.port].iter().any(Option::is_some)
            || [values.multi_az, values.iam_database_authentication_enabled].iter().any(Option::is_some)
    };
    instance.pending_modified_values().is_some_and(waits)
}

impl Driver for Instances {
    type Kind = Database;
    const BATCH: usize = 40;

    async fn read(&self, targets: &[Target<Database>]) -> Result<Vec<Live<Database>>, Fault> {
        let ids = targets.iter().map(|target| target.id.clone()).collect();
        let filter = Filter::builder().name("db-instance-id").set_values(Some(ids)).build();
        Ok(self.list(Some(filter)).await?.iter().map(live).collect())
    }

    async fn find(&self, database: &Database, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![database.name.clone()]);
        }
        // A read replica that someone made can carry its source's tags.
        let sources =
            self.list(None).await?.into_iter().filter(|i| i.read_replica_source_db_instance_identifier.is_none());
        Ok(sources.filter_map(|instance| instance.db_instance_identifier).collect())
    }

    async fn create(&self, database: &Database, _token: &str) -> Result<String, Fault> {
        let (aws, rds) = (&self.0, self.0.rds());
        match &database.restore_from {
            Some(snapshot) => _ = aws.call(requests::restore(rds, database, snapshot).send()).await?,
            None => _ = aws.call(requests::create(rds, database).send()).await?,
        }
        Ok(database.name.clone())
    }

    async fn update(&self, update: &Update<Database>) -> Result<(), Fault> {
        retag(&self.0, update, Database::ARN, |database| &database.tags).await?;
        let Some(request) = requests::modify(self.0.rds(), update) else { return Ok(()) };
        let iops = match request.get_allocated_storage() {
            Some(_) => provisioned_iops(&self.describe(&update.id).await?),
            None => None,
        };
        self.0.call(request.set_iops(iops).send()).await?;
        update.pace.report("waiting for the change to begin");
        let has_begun = || async {
            let instance = self.describe(&update.id).await?;
            Ok((status(&instance) != Status::Ready || !has_waiting_changes(&instance)).then_some(()))
        };
        update.pace.until(has_begun).await
    }

    async fn delete(&self, target: &Target<Database>, deletion: &Deletion) -> Result<(), Fault> {
        let mut snapshot = deletion.remnant.clone();
        if snapshot.is_some() && self.is_beyond_snapshots(&target.id).await? {
            snapshot = None;
        }
        let request = (self.0.rds().delete_db_instance().db_instance_identifier(&target.id))
            .skip_final_snapshot(snapshot.is_none())
            .delete_automated_backups(snapshot.is_some() || !deletion.keep_data)
            .set_final_db_snapshot_identifier(snapshot);
        self.0.call(request.send()).await.map(drop)
    }

    async fn holds_data(&self, target: &Target<Database>) -> Result<bool, Fault> {
        self.is_beyond_snapshots(&target.id).await
    }
}
