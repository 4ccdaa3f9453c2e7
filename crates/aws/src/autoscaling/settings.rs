use aws_sdk_autoscaling::types::AutoScalingGroup;
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Tags, Target, Update};
use eksctl_stack::kinds::nodes::ScalingSettings;

use super::{
    NAMES, describe, first_tags, is_ownership_tag, read_tags, suspended, tagged, update_suspended, update_tags,
};
use crate::Aws;
use crate::reading::text;

pub struct Settings(pub Aws);

fn live(group: &AutoScalingGroup) -> Option<Live<ScalingSettings>> {
    let (name, tags) = (text(group.auto_scaling_group_name()), read_tags(group));
    let is_set = tags.keys().any(|key| is_ownership_tag(key));
    is_set
        .then(|| Live::new(name.clone(), ScalingSettings { group: name, suspended_processes: suspended(group), tags }))
}

/// EKS needs these, although a recovered record lists them with ours.
fn is_of_eks(key: &str) -> bool {
    let is_discovery = key.strip_prefix("k8s.io/cluster-autoscaler/").is_some_and(|rest| !rest.contains('/'));
    is_discovery || ["aws:", "eks:", "kubernetes.io/cluster/"].iter().any(|prefix| key.starts_with(prefix))
}

impl Driver for Settings {
    type Kind = ScalingSettings;
    const BATCH: usize = NAMES;

    async fn read(&self, targets: &[Target<ScalingSettings>]) -> Result<Vec<Live<ScalingSettings>>, Fault> {
        Ok(describe(&self.0, targets).await?.iter().filter_map(live).collect())
    }

    async fn find(&self, settings: &ScalingSettings, search: &Search) -> Result<Vec<String>, Fault> {
        if search.whole_stack { tagged(&self.0, search, true).await } else { Ok(vec![settings.group.clone()]) }
    }

    async fn create(&self, ScalingSettings { group, tags, .. }: &ScalingSettings, _: &str) -> Result<String, Fault> {
        self.0.call(self.0.autoscaling().create_or_update_tags().set_tags(first_tags(group, tags)).send()).await?;
        Ok(group.clone())
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<ScalingSettings>) -> Result<(), Fault> {
        update_suspended(&self.0, id, &live.suspended_processes, &want.suspended_processes).await?;
        update_tags(&self.0, id, &live.tags, &want.tags).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<ScalingSettings>, _: &Deletion) -> Result<(), Fault> {
        update_suspended(&self.0, id, &spec.suspended_processes, &[]).await?;
        let ours = spec.tags.clone().into_iter().filter(|(key, _)| !is_of_eks(key)).collect();
        update_tags(&self.0, id, &ours, &Tags::new()).await
    }
}
