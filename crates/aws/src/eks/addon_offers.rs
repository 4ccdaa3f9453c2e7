use std::collections::BTreeMap;

use eksctl_engine::Fault;
use eksctl_stack::queries::identity::{AddonOffer, AddonVersions, RecommendedIdentities};

use crate::Aws;
use crate::changes::non_empty;
use crate::reading::IfFound;

pub async fn versions(aws: Aws, query: AddonVersions) -> Result<AddonOffer, Fault> {
    let request = aws.eks().describe_addon_versions().addon_name(query.name).kubernetes_version(&query.kubernetes);
    let request = request.set_publishers(non_empty(query.publishers)).set_types(non_empty(query.types));
    let pages = request.set_owners(non_empty(query.owners)).into_paginator().items().send();
    let mut offer = AddonOffer::default();
    for addon in aws.call(pages.try_collect()).await.if_found()?.unwrap_or_default() {
        for info in addon.addon_versions() {
            let mut fits = info.compatibilities().iter().filter(|fit| fit.cluster_version() == Some(&query.kubernetes));
            if fits.any(|fit| fit.default_version) {
                offer.default_version.clone_from(&info.addon_version);
            }
            offer.versions.extend(info.addon_version.clone());
        }
        offer.default_namespace = addon.default_namespace;
    }
    Ok(offer)
}

pub async fn identities(aws: Aws, query: RecommendedIdentities) -> Result<BTreeMap<String, Vec<String>>, Fault> {
    let request = aws.eks().describe_addon_configuration().addon_name(query.name).addon_version(query.version);
    let accounts = aws.call(request.send()).await?.pod_identity_configuration.into_iter().flatten();
    Ok(accounts
        .filter_map(|one| Some((one.service_account?, one.recommended_managed_policies.unwrap_or_default())))
        .collect())
}
