use aws_sdk_eks::types::{self, LaunchTemplateSpecification, UpdateLabelsPayload, UpdateTaintsPayload};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::nodes::{NodeGroup, Taint};

use super::kubernetes::Nodes;
use super::updates::{self, Subject};
use super::{node_group_spec as spec, send_map, update_tags};
use crate::changes::{MapChanges, non_empty, only_in};
use crate::reading::{IfFound, each, join_id, split_id};
use crate::{Aws, autoscaling};

const IMAGE: &[&str] = &["version", "release", "templateVersion"];
const SIZES: &[&str] = &["minSize", "maxSize", "desiredSize"];
const PACE: &[&str] = &["maxUnavailable", "maxUnavailablePercentage"];
const OTHER_CONFIG: &[&str] = &["labels", "taints", "repair"];

pub struct NodeGroups(pub Aws);

impl NodeGroups {
    async fn read_one(&self, target: &Target<NodeGroup>) -> Result<Option<Live<NodeGroup>>, Fault> {
        Ok(self.describe(&target.id).await?.map(|group| spec::live(&target.id, &group)))
    }

    async fn describe(&self, id: &str) -> Result<Option<types::Nodegroup>, Fault> {
        let [cluster, name] = split_id(id);
        let request = self.0.eks().describe_nodegroup().cluster_name(cluster).nodegroup_name(name);
        Ok(self.0.call(request.send()).await?.nodegroup)
    }

    /// Its nodes, if it has any. Only those that EKS bootstraps are sure to carry its label.
    async fn nodes(&self, target: &Target<NodeGroup>) -> Result<Option<Nodes>, Fault> {
        let has_nodes = |group: &types::Nodegroup| group.scaling_config().and_then(|size| size.desired_size) != Some(0);
        let Some(group) = self.describe(&target.id).await?.filter(has_nodes) else { return Ok(None) };
        match spec::scaling_group(&group).filter(|_| group.ami_type == Some(types::AmiTypes::Custom)) {
            Some(name) => autoscaling::nodes(&self.0, name).await,
            None => Ok(group.nodegroup_name.map(|name| Nodes::Label("eks.amazonaws.com/nodegroup".to_owned(), name))),
        }
    }

    /// Replaces the nodes.
    async fn update_image(&self, update: &Update<NodeGroup>) -> Result<Option<types::Update>, Fault> {
        let ([cluster, name], want) = (split_id(&update.id), &update.want);
        let request = self.0.eks().update_nodegroup_version().cluster_name(cluster).nodegroup_name(name);
        let mut request = request.launch_template(template(want));
        if want.ami_type != NodeGroup::CUSTOM_IMAGE {
            // Left out, the release moves to the newest. Windows has no other way to one of the new version.
            let is_stale =
                want.ami_type.starts_with("WINDOWS") && update.changed(&["version"]) && !update.changed(&["release"]);
            let release = want.release.clone().filter(|_| !is_stale);
            request = request.set_version(want.version.clone()).set_release_version(release);
        }
        Ok(self.0.call(request.send()).await?.update)
    }

    async fn update_config(&self, update: &Update<NodeGroup>) -> Result<Option<types::Update>, Fault> {
        let ([cluster, name], Update { want, live, .. }) = (split_id(&update.id), update);
        let MapChanges { set, remove } = MapChanges::between(&live.labels, &want.labels);
        let labels = UpdateLabelsPayload::builder()
            .set_add_or_update_labels(send_map(&set))
            .set_remove_labels(non_empty(remove));
        // A taint is known by its key and effect, and EKS refuses one that is both removed and set.
        let stays = |old: &Taint| want.taints.iter().any(|new| (&new.key, &new.effect) == (&old.key, &old.effect));
        let removed: Vec<_> = live.taints.iter().filter(|taint| !stays(taint)).cloned().collect();
        let taints = UpdateTaintsPayload::builder()
            .set_add_or_update_taints(spec::taints(&only_in(&want.taints, &live.taints)))
            .set_remove_taints(spec::taints(&removed));
        let request = self
            .0
            .eks()
            .update_nodegroup_config()
            .cluster_name(cluster)
            .nodegroup_name(name)
            .set_scaling_config(update.changed(SIZES).then(|| spec::scaling(want.sizes, want.sizes.clamped())))
            .set_labels(update.changed(&["labels"]).then(|| labels.build()))
            .set_taints(update.changed(&["taints"]).then(|| taints.build()))
            .set_update_config(update.changed(PACE).then(|| spec::update_config(want)))
            .set_node_repair_config(update.changed(&["repair"]).then(|| spec::repair(want.repair.as_ref())));
        Ok(self.0.call(request.send()).await?.update)
    }
}

fn template(group: &NodeGroup) -> LaunchTemplateSpecification {
    LaunchTemplateSpecification::builder().id(&group.template_id).version(&group.template_version).build()
}

impl Driver for NodeGroups {
    type Kind = NodeGroup;

    async fn read(&self, targets: &[Target<NodeGroup>]) -> Result<Vec<Live<NodeGroup>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, group: &NodeGroup, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![join_id([&group.cluster, &group.name])]);
        }
        let pages = self.0.eks().list_nodegroups().cluster_name(&search.stack).into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        Ok(names.iter().map(|name| join_id([&search.stack, name])).collect())
    }

    async fn create(&self, group: &NodeGroup, token: &str) -> Result<String, Fault> {
        let request = self
            .0
            .eks()
            .create_nodegroup()
            .client_request_token(token)
            .cluster_name(&group.cluster)
            .nodegroup_name(&group.name)
            .node_role(&group.role_arn)
            .set_subnets(Some(group.subnet_ids.clone()))
            .set_instance_types(non_empty(group.instance_types.clone()))
            .capacity_type(group.capacity_type.as_str().into())
            .set_ami_type((group.ami_type != NodeGroup::CUSTOM_IMAGE).then(|| group.ami_type.as_str().into()))
            .set_version(group.version.clone())
            .set_release_version(group.release.clone())
            .launch_template(template(group))
            .scaling_config(spec::scaling(group.sizes, group.sizes.at_creation()))
            .set_labels(send_map(&group.labels))
            .set_taints(spec::taints(&group.taints))
            .update_config(spec::update_config(group))
            .set_node_repair_config(group.repair.as_ref().map(|repair| spec::repair(Some(repair))))
            .set_tags(send_map(&group.tags));
        self.0.call(request.send()).await?;
        Ok(join_id([&group.cluster, &group.name]))
    }

    async fn update(&self, update: &Update<NodeGroup>) -> Result<(), Fault> {
        let ([cluster, name], Update { want, live, pace, .. }) = (split_id(&update.id), update);
        update_tags(&self.0, update.output(NodeGroup::ARN)?, &live.tags, &want.tags).await?;
        // One update at a time: the engine comes back for the rest.
        let started = if update.changed(IMAGE) {
            self.update_image(update).await?
        } else if update.changed(&[SIZES, PACE, OTHER_CONFIG].concat()) {
            self.update_config(update).await?
        } else {
            return Ok(());
        };
        updates::wait(&self.0, cluster, Subject::NodeGroup(name), started, pace).await
    }

    async fn delete(&self, target: &Target<NodeGroup>, deletion: &Deletion) -> Result<(), Fault> {
        let [cluster, name] = split_id(&target.id);
        // EKS would drain it too, but gives up on disruption budgets after a few minutes.
        if !deletion.whole_stack
            && let Some(nodes) = self.nodes(target).await?
        {
            self.0.drain(cluster, &nodes, &deletion.pace).await?;
        }
        self.0.call(self.0.eks().delete_nodegroup().cluster_name(cluster).nodegroup_name(name).send()).await.map(drop)
    }
}
