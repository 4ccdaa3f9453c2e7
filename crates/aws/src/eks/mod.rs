//! EKS.

mod access_entry;
mod access_policy;
mod addon;
mod addon_offers;
mod cluster;
mod cluster_requests;
mod cluster_spec;
mod existing;
mod fargate_profile;
mod identity_provider;
pub(crate) mod kubernetes;
mod node_group;
mod node_group_spec;
mod pod_identity;
mod token;
mod updates;
mod versions;

use std::collections::HashMap;

use eksctl_engine::{Fault, Registry, Tags};
use eksctl_stack::Lookups;

use crate::Aws;
use crate::changes::MapChanges;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    eksctl_kube::Clusters::new(aws.clone()).register(kinds);
    kinds.add(cluster::Clusters(aws.clone()));
    kinds.add(existing::ExistingClusters(aws.clone()));
    lookups.add(aws, existing::find);
    kinds.add(node_group::NodeGroups(aws.clone()));
    kinds.add(fargate_profile::FargateProfiles(aws.clone()));
    kinds.add(addon::Addons(aws.clone()));
    kinds.add(access_entry::AccessEntries(aws.clone()));
    kinds.add(access_policy::AccessPolicies(aws.clone()));
    kinds.add(pod_identity::PodIdentities(aws.clone()));
    kinds.add(identity_provider::IdentityProviders(aws.clone()));
    lookups.add(aws, addon_offers::versions).add(aws, addon_offers::identities).add(aws, access_policy::holders);
    lookups.add(aws, versions::offered).add(aws, versions::blockers);
}

fn read_map(map: Option<&HashMap<String, String>>) -> Tags {
    map.into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// EKS refuses an empty map.
fn send_map(map: &Tags) -> Option<HashMap<String, String>> {
    (!map.is_empty()).then(|| map.clone().into_iter().collect())
}

async fn update_tags(aws: &Aws, arn: &str, live: &Tags, want: &Tags) -> Result<(), Fault> {
    let MapChanges { set, remove } = MapChanges::between(live, want);
    if !remove.is_empty() {
        aws.call(aws.eks().untag_resource().resource_arn(arn).set_tag_keys(Some(remove)).send()).await?;
    }
    if !set.is_empty() {
        aws.call(aws.eks().tag_resource().resource_arn(arn).set_tags(send_map(&set)).send()).await?;
    }
    Ok(())
}
