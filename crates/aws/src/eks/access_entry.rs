use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::access::AccessEntry;

use super::{read_map, send_map, update_tags};
use crate::Aws;
use crate::changes::non_empty;
use crate::reading::{IfFound, each, join_id, required, split_id, text};

pub struct AccessEntries(pub Aws);

/// The name that EKS gives a person's or a program's entry when it is given none.
fn generated_username(principal_arn: &str) -> String {
    match principal_arn.split_once(":role/") {
        Some((account, path)) => {
            let role = path.rsplit('/').next().unwrap_or(path);
            format!("{}:assumed-role/{role}/{{{{SessionName}}}}", account.replacen(":iam:", ":sts:", 1))
        }
        None => principal_arn.to_owned(),
    }
}

impl AccessEntries {
    async fn read_one(&self, target: &Target<AccessEntry>) -> Result<Option<Live<AccessEntry>>, Fault> {
        let [cluster, principal] = split_id(&target.id);
        let request = self.0.eks().describe_access_entry().cluster_name(cluster).principal_arn(principal);
        let entry = required(self.0.call(request.send()).await?.access_entry, "access entry")?;
        let is_standard = entry.r#type() == Some(AccessEntry::STANDARD);
        let is_chosen =
            |name: &String| *name != generated_username(principal) || target.spec.username.as_ref() == Some(name);
        let spec = AccessEntry {
            cluster: cluster.to_owned(),
            principal_arn: principal.to_owned(),
            entry_type: text(entry.r#type()),
            groups: entry.kubernetes_groups.clone().filter(|_| is_standard).unwrap_or_default(),
            username: entry.username.clone().filter(|name| is_standard && is_chosen(name)),
            tags: read_map(entry.tags()),
        };
        let live = Live::new(&target.id, spec).output(AccessEntry::ARN, entry.access_entry_arn.clone());
        // The ARN ends in a random id.
        Ok(Some(live.incarnation(entry.access_entry_arn)))
    }
}

impl Driver for AccessEntries {
    type Kind = AccessEntry;

    async fn read(&self, targets: &[Target<AccessEntry>]) -> Result<Vec<Live<AccessEntry>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, entry: &AccessEntry, search: &Search) -> Result<Vec<String>, Fault> {
        let cluster = if search.whole_stack { &search.stack } else { &entry.cluster };
        let pages = self.0.eks().list_access_entries().cluster_name(cluster).into_paginator().items().send();
        let principals = match self.0.call(pages.try_collect()).await.if_found() {
            // A cluster that knows only aws-auth has no entries, and refuses to list them.
            Err(fault) if fault.is("InvalidRequestException") && fault.message.contains("authentication mode") => None,
            result => result?,
        };
        let principals =
            principals.into_iter().flatten().filter(|arn| search.whole_stack || *arn == entry.principal_arn);
        Ok(principals.map(|arn| join_id([cluster, &arn])).collect())
    }

    async fn create(&self, entry: &AccessEntry, token: &str) -> Result<String, Fault> {
        let request = self
            .0
            .eks()
            .create_access_entry()
            .client_request_token(token)
            .cluster_name(&entry.cluster)
            .principal_arn(&entry.principal_arn)
            .r#type(&entry.entry_type)
            .set_kubernetes_groups(non_empty(entry.groups.clone()))
            .set_username(entry.username.clone())
            .set_tags(send_map(&entry.tags));
        self.0.call(request.send()).await?;
        Ok(join_id([&entry.cluster, &entry.principal_arn]))
    }

    async fn update(&self, update: &Update<AccessEntry>) -> Result<(), Fault> {
        let (Update { want, live, .. }, aws) = (update, &self.0);
        if update.changed(&["groups", "username"]) {
            let request =
                aws.eks().update_access_entry().cluster_name(&want.cluster).principal_arn(&want.principal_arn);
            let username = want.username.clone().unwrap_or_else(|| generated_username(&want.principal_arn));
            aws.call(request.set_kubernetes_groups(Some(want.groups.clone())).username(username).send()).await?;
        }
        update_tags(aws, update.output(AccessEntry::ARN)?, &live.tags, &want.tags).await
    }

    async fn delete(&self, target: &Target<AccessEntry>, _: &Deletion) -> Result<(), Fault> {
        let [cluster, principal] = split_id(&target.id);
        let request = self.0.eks().delete_access_entry().cluster_name(cluster).principal_arn(principal);
        self.0.call(request.send()).await.map(drop)
    }
}
