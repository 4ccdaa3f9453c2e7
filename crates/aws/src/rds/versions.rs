use aws_sdk_rds::operation::describe_db_engine_versions::builders::DescribeDBEngineVersionsFluentBuilder;
use aws_sdk_rds::types::DbEngineVersion;
use eksctl_engine::Fault;
use eksctl_stack::queries::stores::{DatabaseUpgrades, DatabaseVersions, Offer};
use futures::future::try_join;

use crate::Aws;

async fn list(aws: &Aws, request: DescribeDBEngineVersionsFluentBuilder) -> Result<Vec<DbEngineVersion>, Fault> {
    aws.call(request.into_paginator().items().send().try_collect()).await
}

pub async fn offered(aws: Aws, DatabaseVersions { engine }: DatabaseVersions) -> Result<Offer, Fault> {
    let request = aws.rds().describe_db_engine_versions().engine(engine);
    let (all, default) = try_join(list(&aws, request.clone()), list(&aws, request.default_only(true))).await?;
    let names = |versions: Vec<DbEngineVersion>| versions.into_iter().filter_map(|version| version.engine_version);
    Ok(Offer { versions: names(all).collect(), default: names(default).next() })
}

pub async fn upgrades(aws: Aws, DatabaseUpgrades { engine, version }: DatabaseUpgrades) -> Result<Vec<String>, Fault> {
    // A version that is no longer offered is listed only on request.
    let request = aws.rds().describe_db_engine_versions().engine(engine).engine_version(version).include_all(true);
    let targets = list(&aws, request).await?.into_iter().flat_map(|version| version.valid_upgrade_target).flatten();
    Ok(targets.filter_map(|target| target.engine_version).collect())
}
