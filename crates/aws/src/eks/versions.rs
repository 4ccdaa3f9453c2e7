use aws_sdk_eks::types::{InsightStatusValue, InsightsFilter, VersionStatus};
use eksctl_engine::Fault;
use eksctl_stack::queries::cluster::{ClusterVersion, ClusterVersions, Support, UpgradeBlockers};

use crate::Aws;
use crate::reading::text;

pub async fn offered(aws: Aws, _: ClusterVersions) -> Result<Vec<ClusterVersion>, Fault> {
    let versions =
        aws.call(aws.eks().describe_cluster_versions().into_paginator().items().send().try_collect()).await?;
    let version = |info: aws_sdk_eks::types::ClusterVersionInformation| ClusterVersion {
        version: text(info.cluster_version()),
        is_default: info.default_version,
        support: match info.version_status() {
            Some(VersionStatus::ExtendedSupport) => Support::Extended,
            Some(VersionStatus::Unsupported) => Support::Ended,
            _ => Support::Standard,
        },
    };
    Ok(versions.into_iter().map(version).collect())
}

pub async fn blockers(aws: Aws, query: UpgradeBlockers) -> Result<Vec<String>, Fault> {
    let filter = InsightsFilter::builder().categories("UPGRADE_READINESS".into()).kubernetes_versions(query.version);
    let request = aws.eks().list_insights().cluster_name(query.cluster);
    let pages = request.filter(filter.statuses(InsightStatusValue::Error).build()).into_paginator().items().send();
    let reason = |insight: aws_sdk_eks::types::InsightSummary| {
        format!("{} ({})", text(insight.name()), text(insight.insight_status().and_then(|status| status.reason())))
    };
    Ok(aws.call(pages.try_collect()).await?.into_iter().map(reason).collect())
}
