use std::collections::BTreeMap;

use aws_sdk_eks::types::{AddonNamespaceConfigRequest, AddonPodIdentityAssociations, AddonStatus};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, TAG_PREFIX, Tags, Target, Update};
use eksctl_stack::kinds::addon::Addon;
use futures::future::try_join_all;

use super::updates::{self, Subject};
use super::{pod_identity, read_map, send_map, update_tags};
use crate::Aws;
use crate::changes::non_empty;
use crate::reading::{IfFound, each, invalid, join_id, required, split_id, text};

pub struct Addons(pub Aws);

fn chosen_for_key() -> String {
    format!("{TAG_PREFIX}chosen-for")
}

fn all_tags(addon: &Addon) -> Tags {
    addon.tags.clone().into_iter().chain(addon.chosen_for.clone().map(|mark| (chosen_for_key(), mark))).collect()
}

fn pod_identities(addon: &Addon) -> Result<Vec<AddonPodIdentityAssociations>, Fault> {
    let one = |(account, role)| AddonPodIdentityAssociations::builder().service_account(account).role_arn(role).build();
    addon.pod_identities.iter().map(one).collect::<Result<_, _>>().map_err(invalid)
}

fn status(addon: &aws_sdk_eks::types::Addon, unschedulable: bool) -> Status {
    let name = text(addon.status().map(AddonStatus::as_str));
    let issues = addon.health().map(|health| health.issues()).unwrap_or_default().iter();
    let issues = issues.map(|issue| format!("{}: {}", text(issue.code().map(|c| c.as_str())), text(issue.message())));
    let reason = non_empty(issues.collect()).map_or_else(|| name.clone(), |issues: Vec<_>| issues.join("; "));
    match addon.status() {
        Some(AddonStatus::Active) => Status::Ready,
        Some(AddonStatus::Creating | AddonStatus::Degraded) if unschedulable => Status::Ready,
        Some(AddonStatus::Degraded | AddonStatus::UpdateFailed) => Status::Degraded(reason),
        Some(AddonStatus::CreateFailed | AddonStatus::DeleteFailed) => Status::Failed { reason, retry: false },
        Some(AddonStatus::Deleting) => Status::Deleting,
        _ => Status::Pending(name),
    }
}

impl Addons {
    async fn read_one(&self, target: &Target<Addon>) -> Result<Option<Live<Addon>>, Fault> {
        let [cluster, name] = split_id(&target.id);
        let answer = self.0.call(self.0.eks().describe_addon().cluster_name(cluster).addon_name(name).send()).await?;
        let addon = required(answer.addon, "add-on")?;
        let mut tags = read_map(addon.tags());
        let spec = Addon {
            cluster: cluster.to_owned(),
            name: name.to_owned(),
            version: text(addon.addon_version()),
            chosen_for: tags.remove(&chosen_for_key()),
            namespace: addon.namespace_config().and_then(|config| config.namespace.clone()),
            configuration: addon.configuration_values.clone(),
            role_arn: addon.service_account_role_arn.clone().filter(|arn| !arn.is_empty()),
            pod_identities: self.roles_of(cluster, addon.pod_identity_associations()).await?,
            tags,
            ..Addon::default()
        };
        let live = Live::new(&target.id, spec).status(status(&addon, target.spec.unschedulable));
        Ok(Some(live.output(Addon::ARN, addon.addon_arn).incarnation(addon.created_at.map(|time| time.as_nanos()))))
    }

    async fn roles_of(&self, cluster: &str, association_arns: &[String]) -> Result<BTreeMap<String, String>, Fault> {
        let ids = association_arns.iter().filter_map(|arn| arn.rsplit('/').next());
        let reads: Vec<_> =
            ids.map(|id| async { pod_identity::describe(&self.0, cluster, id).await.if_found() }).collect();
        let associations = try_join_all(reads).await?.into_iter().flatten();
        Ok(associations.filter_map(|association| association.service_account.zip(association.role_arn)).collect())
    }
}

impl Driver for Addons {
    type Kind = Addon;

    async fn read(&self, targets: &[Target<Addon>]) -> Result<Vec<Live<Addon>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, addon: &Addon, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![join_id([&addon.cluster, &addon.name])]);
        }
        let pages = self.0.eks().list_addons().cluster_name(&search.stack).into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await.if_found()?.unwrap_or_default();
        Ok(names.iter().map(|name| join_id([&search.stack, name])).collect())
    }

    async fn create(&self, addon: &Addon, token: &str) -> Result<String, Fault> {
        let namespace = |name| AddonNamespaceConfigRequest::builder().namespace(name).build();
        let request = self
            .0
            .eks()
            .create_addon()
            .client_request_token(token)
            .cluster_name(&addon.cluster)
            .addon_name(&addon.name)
            .addon_version(&addon.version)
            .resolve_conflicts(addon.resolve_conflicts.as_str().into())
            .set_namespace_config(addon.namespace.as_ref().map(namespace))
            .set_configuration_values(addon.configuration.clone())
            .set_service_account_role_arn(addon.role_arn.clone())
            .set_pod_identity_associations(non_empty(pod_identities(addon)?))
            .set_tags(send_map(&all_tags(addon)));
        self.0.call(request.send()).await?;
        Ok(join_id([&addon.cluster, &addon.name]))
    }

    async fn update(&self, update: &Update<Addon>) -> Result<(), Fault> {
        let (Update { want, live, pace, .. }, aws) = (update, &self.0);
        if !update.changed(&["version", "configuration", "roleArn", "podIdentities"]) {
            return update_tags(aws, update.output(Addon::ARN)?, &all_tags(live), &all_tags(want)).await;
        }
        // Left out, the role is taken off, while the configuration and the pod identities stay.
        let cleared = update.changed(&["configuration"]).then(|| "{}".to_owned());
        let request = aws
            .eks()
            .update_addon()
            .cluster_name(&want.cluster)
            .addon_name(&want.name)
            .addon_version(want.next_version(&live.version))
            .resolve_conflicts(want.resolve_conflicts.as_str().into())
            .set_configuration_values(want.configuration.clone().or(cleared))
            .set_service_account_role_arn(want.role_arn.clone())
            .set_pod_identity_associations(update.changed(&["podIdentities"]).then_some(pod_identities(want)?));
        let started = aws.call(request.send()).await?.update;
        updates::wait(aws, &want.cluster, Subject::Addon(&want.name), started, pace).await
    }

    async fn delete(&self, target: &Target<Addon>, _: &Deletion) -> Result<(), Fault> {
        let [cluster, name] = split_id(&target.id);
        self.0.call(self.0.eks().delete_addon().cluster_name(cluster).addon_name(name).send()).await.map(drop)
    }
}
