//! EKS.

mod cluster;
mod cluster_requests;
mod cluster_spec;
mod updates;
mod versions;

use std::collections::HashMap;

use eksctl_engine::{Fault, Registry, Tags};
use eksctl_stack::Lookups;

use crate::Aws;
use crate::changes::MapChanges;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(cluster::Clusters(aws.clone()));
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
