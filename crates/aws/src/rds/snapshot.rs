use aws_sdk_rds::types::DbSnapshot;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Target, is_remnant};
use eksctl_stack::kinds::database::DatabaseSnapshot;
use eksctl_stack::queries::stores::GivenDatabaseSnapshot;

use super::tag_map;
use crate::Aws;
use crate::numbers::unsigned;
use crate::reading::{IfFound, each, text};

pub struct Snapshots(pub Aws);

async fn read(aws: &Aws, id: &str) -> Result<Option<Live<DatabaseSnapshot>>, Fault> {
    let request = aws.rds().describe_db_snapshots().db_snapshot_identifier(id);
    let request = request.set_include_shared(id.starts_with("arn:").then_some(true));
    Ok(aws.call(request.send()).await?.db_snapshots().first().map(|snapshot| live(id, snapshot)))
}

fn live(id: &str, snapshot: &DbSnapshot) -> Live<DatabaseSnapshot> {
    let spec = DatabaseSnapshot {
        taken: snapshot.snapshot_create_time.map(|time| time.as_secs_f64()),
        engine: text(snapshot.engine()),
        version: text(snapshot.engine_version()),
        storage_gib: unsigned(snapshot.allocated_storage.unwrap_or_default()),
        username: text(snapshot.master_username()),
        key_arn: snapshot.kms_key_id.clone().filter(|_| snapshot.encrypted == Some(true)),
        tags: tag_map(snapshot.tag_list()),
    };
    Live::new(id, spec).status(match snapshot.status().unwrap_or_default() {
        "available" => Status::Ready,
        "deleting" | "deleted" => Status::Deleting,
        "failed" => Status::Failed { reason: "RDS could not take it".to_owned(), retry: false },
        state => Status::Pending(state.to_owned()),
    })
}

impl Driver for Snapshots {
    type Kind = DatabaseSnapshot;

    async fn read(&self, targets: &[Target<DatabaseSnapshot>]) -> Result<Vec<Live<DatabaseSnapshot>>, Fault> {
        each(targets, |target| read(&self.0, &target.id)).await
    }

    async fn find(&self, _: &DatabaseSnapshot, search: &Search) -> Result<Vec<String>, Fault> {
        let pages = self.0.rds().describe_db_snapshots().snapshot_type("manual").into_paginator().items().send();
        let snapshots = self.0.call(pages.try_collect()).await?;
        let ours = snapshots.iter().filter_map(|snapshot| {
            let (id, tags) = (snapshot.db_snapshot_identifier()?, tag_map(snapshot.tag_list()));
            (search.matches(&tags) && is_remnant(id, &tags)).then(|| id.to_owned())
        });
        Ok(ours.collect())
    }

    async fn create(&self, _: &DatabaseSnapshot, _token: &str) -> Result<String, Fault> {
        Err(Fault::refused("a final snapshot is made only by deleting its database"))
    }

    async fn delete(&self, target: &Target<DatabaseSnapshot>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.rds().delete_db_snapshot().db_snapshot_identifier(&target.id).send()).await.map(drop)
    }
}

pub async fn given(
    aws: Aws,
    GivenDatabaseSnapshot(id): GivenDatabaseSnapshot,
) -> Result<Option<DatabaseSnapshot>, Fault> {
    Ok(read(&aws, &id).await.if_found()?.flatten().map(|live| live.spec))
}
