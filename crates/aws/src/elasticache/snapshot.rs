use std::time::Duration;

use aws_sdk_elasticache::types::Snapshot;
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Status, Tags, Target, is_remnant, may_be_remnant};
use eksctl_stack::kinds::cache::CacheSnapshot;
use eksctl_stack::queries::stores::GivenCacheSnapshot;
use futures::future::try_join_all;

use super::{minor, tags_of};
use crate::Aws;
use crate::reading::{IfFound, each, required, text};

pub struct Snapshots(pub Aws);

async fn describe(aws: &Aws, name: &str) -> Result<Option<Snapshot>, Fault> {
    let answer = aws.call(aws.elasticache().describe_snapshots().snapshot_name(name).send()).await.if_found()?;
    Ok(answer.and_then(|answer| answer.snapshots?.into_iter().next()))
}

fn spec(snapshot: &Snapshot, tags: Tags) -> CacheSnapshot {
    let taken = snapshot.node_snapshots().iter().find_map(|node| node.snapshot_create_time);
    CacheSnapshot {
        taken: taken.map(|time| time.as_secs_f64()),
        engine: text(snapshot.engine()),
        version: minor(snapshot.engine_version().unwrap_or_default()),
        key_arn: snapshot.kms_key_id.clone(),
        tags,
    }
}

impl Snapshots {
    async fn tags(&self, snapshot: &Snapshot) -> Result<Tags, Fault> {
        tags_of(&self.0, required(snapshot.arn(), "ARN")?).await
    }

    async fn read_one(&self, id: &str) -> Result<Option<Live<CacheSnapshot>>, Fault> {
        let Some(snapshot) = describe(&self.0, id).await? else { return Ok(None) };
        let status = match snapshot.snapshot_status().unwrap_or_default() {
            "available" | "restoring" | "copying" | "exporting" => Status::Ready,
            "deleting" => Status::Deleting,
            "failed" => Status::Failed { reason: "ElastiCache could not take it".to_owned(), retry: false },
            state => Status::Pending(state.to_owned()),
        };
        let tags = match self.tags(&snapshot).await {
            Err(fault) if fault.is("InvalidSnapshotState") => Tags::new(),
            tags => tags?,
        };
        Ok(Some(Live::new(id, spec(&snapshot, tags)).status(status)))
    }

    async fn if_remnant(&self, snapshot: &Snapshot) -> Result<Option<String>, Fault> {
        let Some(name) = snapshot.snapshot_name().filter(|name| may_be_remnant(name)) else { return Ok(None) };
        match self.tags(snapshot).await.if_found() {
            Ok(tags) => Ok(tags.is_some_and(|tags| is_remnant(name, &tags)).then(|| name.to_owned())),
            // Whose it is shows only once it has been taken.
            Err(fault) if fault.is("InvalidSnapshotState") => match snapshot.snapshot_status() {
                Some("creating") => Err(fault.class(Class::Passing(Duration::from_secs(1800)))),
                _ => Ok(None),
            },
            Err(fault) => Err(fault),
        }
    }
}

impl Driver for Snapshots {
    type Kind = CacheSnapshot;

    async fn read(&self, targets: &[Target<CacheSnapshot>]) -> Result<Vec<Live<CacheSnapshot>>, Fault> {
        each(targets, |target| self.read_one(&target.id)).await
    }

    async fn find(&self, _: &CacheSnapshot, _: &Search) -> Result<Vec<String>, Fault> {
        let pages = self.0.elasticache().describe_snapshots().snapshot_source("user").into_paginator().items().send();
        let snapshots = self.0.call(pages.try_collect()).await?;
        let checks: Vec<_> = snapshots.iter().map(|snapshot| self.if_remnant(snapshot)).collect();
        Ok(try_join_all(checks).await?.into_iter().flatten().collect())
    }

    async fn create(&self, _: &CacheSnapshot, _token: &str) -> Result<String, Fault> {
        Err(Fault::refused("a final snapshot is made only by deleting its cache"))
    }

    async fn delete(&self, target: &Target<CacheSnapshot>, _: &Deletion) -> Result<(), Fault> {
        self.0.call(self.0.elasticache().delete_snapshot().snapshot_name(&target.id).send()).await.map(drop)
    }
}

pub async fn given(aws: Aws, GivenCacheSnapshot(name): GivenCacheSnapshot) -> Result<Option<CacheSnapshot>, Fault> {
    Ok(describe(&aws, &name).await?.map(|snapshot| spec(&snapshot, Tags::new())))
}
