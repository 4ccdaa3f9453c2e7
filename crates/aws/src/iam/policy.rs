use aws_sdk_iam::types::{PolicyScopeType, PolicyVersion};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::iam::ManagedPolicy;

use super::{decode, read_tags, tag_list};
use crate::Aws;
use crate::changes::MapChanges;
use crate::reading::{IfFound, each, required, text};

const MAX_VERSIONS: usize = 5;

pub struct Policies(pub Aws);

impl Policies {
    async fn read_one(&self, Target { id, .. }: &Target<ManagedPolicy>) -> Result<Option<Live<ManagedPolicy>>, Fault> {
        let (aws, iam) = (&self.0, self.0.iam());
        let policy = required(aws.call(iam.get_policy().policy_arn(id).send()).await?.policy, "policy")?;
        let request = iam.get_policy_version().policy_arn(id).set_version_id(policy.default_version_id.clone());
        let version = aws.call(request.send()).await?.policy_version;
        let document = decode(&required(version.and_then(|version| version.document), "document")?)?;
        let spec = ManagedPolicy {
            arn: id.clone(),
            description: text(policy.description()),
            document,
            tags: read_tags(policy.tags()),
        };
        Ok(Some(Live::new(id, spec).incarnation(policy.policy_id)))
    }

    /// Deletes versions that are not in force, oldest first, until `keep` of them are left.
    async fn prune(&self, arn: &str, keep: usize) -> Result<(), Fault> {
        let (aws, iam) = (&self.0, self.0.iam());
        let pages = iam.list_policy_versions().policy_arn(arn).into_paginator().items().send();
        let mut versions: Vec<PolicyVersion> = aws.call(pages.try_collect()).await?;
        versions.retain(|version| !version.is_default_version);
        versions.sort_by_key(|version| version.version_id().map(|id| (id.len(), id.to_owned())));
        versions.truncate(versions.len().saturating_sub(keep));
        for version in versions {
            let request = iam.delete_policy_version().policy_arn(arn).set_version_id(version.version_id);
            aws.call(request.send()).await.if_found()?;
        }
        Ok(())
    }
}

impl Driver for Policies {
    type Kind = ManagedPolicy;

    async fn read(&self, targets: &[Target<ManagedPolicy>]) -> Result<Vec<Live<ManagedPolicy>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, policy: &ManagedPolicy, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![policy.arn.clone()]);
        }
        let pages = self.0.iam().list_policies().scope(PolicyScopeType::Local).into_paginator().items().send();
        let arns = self.0.call(pages.try_collect()).await?.into_iter().filter_map(|policy| policy.arn);
        Ok(arns.filter(|arn| arn.contains(&search.stack)).collect())
    }

    async fn create(&self, policy: &ManagedPolicy, _token: &str) -> Result<String, Fault> {
        let (start, name) = policy.arn.rsplit_once('/').unwrap_or_default();
        let path = format!("{}/", start.split_once(":policy").unwrap_or_default().1);
        let request = self.0.iam().create_policy().policy_name(name).path(path).description(&policy.description);
        let request = request.policy_document(policy.document.to_string()).set_tags(tag_list(&policy.tags)?);
        required(self.0.call(request.send()).await?.policy.and_then(|policy| policy.arn), "ARN")
    }

    async fn update(&self, update: &Update<ManagedPolicy>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, iam) = (update, &self.0, self.0.iam());
        if update.changed(&["document"]) {
            // Room for the one in force and the new one.
            self.prune(id, MAX_VERSIONS - 2).await?;
            let request = iam.create_policy_version().policy_arn(id).set_as_default(true);
            aws.call(request.policy_document(want.document.to_string()).send()).await?;
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(iam.untag_policy().policy_arn(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(iam.tag_policy().policy_arn(id).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<ManagedPolicy>, _: &Deletion) -> Result<(), Fault> {
        self.prune(&target.id, 0).await?;
        self.0.call(self.0.iam().delete_policy().policy_arn(&target.id).send()).await.map(drop)
    }
}
