//! ECR.

use aws_sdk_ecr::types::{
    EncryptionConfiguration, EncryptionType, ImageScanningConfiguration, ImageTagMutability, Tag,
};
use eksctl_engine::{Deletion, Driver, Fault, Live, Registry, Search, Tags, Target, Update};
use eksctl_stack::Lookups;
use eksctl_stack::kinds::ecr::Repository;
use futures::FutureExt;
use futures::future::try_join4;

use crate::changes::MapChanges;
use crate::reading::{IfFound, each, invalid, json_text, required};
use crate::{Aws, tagged};

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(Repositories(aws.clone()));
}

struct Repositories(Aws);

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map(Some).map_err(invalid)).collect()
}

fn mutability(repository: &Repository) -> ImageTagMutability {
    if repository.immutable_tags { ImageTagMutability::Immutable } else { ImageTagMutability::Mutable }
}

fn scanning(repository: &Repository) -> ImageScanningConfiguration {
    ImageScanningConfiguration::builder().scan_on_push(repository.scan_on_push).build()
}

impl Repositories {
    async fn tags(&self, name: String) -> Result<Tags, Fault> {
        let arn = self.0.account().await?.arn("ecr", &format!("repository/{name}"));
        let answer = self.0.call(self.0.ecr().list_tags_for_resource().resource_arn(arn).send()).await?;
        Ok(answer.tags.into_iter().flatten().map(|tag| (tag.key, tag.value)).collect())
    }

    async fn read_one(&self, Target { id, .. }: &Target<Repository>) -> Result<Option<Live<Repository>>, Fault> {
        let (aws, ecr) = (&self.0, self.0.ecr());
        let described = aws.call(ecr.describe_repositories().repository_names(id).send());
        let lifecycle = aws.call(ecr.get_lifecycle_policy().repository_name(id).send()).map(IfFound::if_found);
        let policy = aws.call(ecr.get_repository_policy().repository_name(id).send()).map(IfFound::if_found);
        let (described, lifecycle, policy, tags) =
            try_join4(described, lifecycle, policy, self.tags(id.clone())).await?;
        let found = required(described.repositories().first(), "repository")?;
        let spec = Repository {
            name: id.clone(),
            key_arn: found.encryption_configuration().and_then(|encryption| encryption.kms_key.clone()),
            scan_on_push: found.image_scanning_configuration().is_some_and(|scanning| scanning.scan_on_push),
            immutable_tags: found.image_tag_mutability == Some(ImageTagMutability::Immutable),
            lifecycle: json_text(lifecycle.as_ref().and_then(|answer| answer.lifecycle_policy_text())),
            policy: json_text(policy.as_ref().and_then(|answer| answer.policy_text())),
            tags,
        };
        let live = Live::new(id, spec).output(Repository::ARN, found.repository_arn());
        Ok(Some(live.output(Repository::URL, found.repository_uri()).incarnation(found.created_at)))
    }

    async fn set_policies(&self, update: &Update<Repository>) -> Result<(), Fault> {
        let (Update { id, want, .. }, aws, ecr) = (update, &self.0, self.0.ecr());
        if update.changed(&["lifecycle"]) && want.lifecycle.is_null() {
            aws.call(ecr.delete_lifecycle_policy().repository_name(id).send()).await.if_found()?;
        } else if update.changed(&["lifecycle"]) {
            let request = ecr.put_lifecycle_policy().repository_name(id);
            aws.call(request.lifecycle_policy_text(want.lifecycle.to_string()).send()).await?;
        }
        if update.changed(&["policy"]) && want.policy.is_null() {
            aws.call(ecr.delete_repository_policy().repository_name(id).send()).await.if_found()?;
        } else if update.changed(&["policy"]) {
            aws.call(ecr.set_repository_policy().repository_name(id).policy_text(want.policy.to_string()).send())
                .await?;
        }
        Ok(())
    }
}

impl Driver for Repositories {
    type Kind = Repository;

    async fn read(&self, targets: &[Target<Repository>]) -> Result<Vec<Live<Repository>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, repository: &Repository, search: &Search) -> Result<Vec<String>, Fault> {
        if !search.whole_stack {
            return Ok(vec![repository.name.clone()]);
        }
        let pages = self.0.ecr().describe_repositories().max_results(1000).into_paginator().items().send();
        let names = self.0.call(pages.try_collect()).await?.into_iter().filter_map(|found| found.repository_name);
        tagged::matching(names, search, |name| self.tags(name)).await
    }

    async fn create(&self, repository: &Repository, _token: &str) -> Result<String, Fault> {
        let with_key =
            |arn| EncryptionConfiguration::builder().encryption_type(EncryptionType::Kms).kms_key(arn).build();
        let request = (self.0.ecr().create_repository().repository_name(&repository.name))
            .set_encryption_configuration(repository.key_arn.as_ref().map(with_key).transpose().map_err(invalid)?)
            .image_scanning_configuration(scanning(repository))
            .image_tag_mutability(mutability(repository))
            .set_tags(tag_list(&repository.tags)?);
        self.0.call(request.send()).await.map(|_| repository.name.clone())
    }

    async fn update(&self, update: &Update<Repository>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, ecr) = (update, &self.0, self.0.ecr());
        if update.changed(&["scanOnPush"]) {
            let request = ecr.put_image_scanning_configuration().repository_name(id);
            aws.call(request.image_scanning_configuration(scanning(want)).send()).await?;
        }
        if update.changed(&["immutableTags"]) {
            let request = ecr.put_image_tag_mutability().repository_name(id);
            aws.call(request.image_tag_mutability(mutability(want)).send()).await?;
        }
        self.set_policies(update).await?;
        let (arn, MapChanges { set, remove }) =
            (update.output(Repository::ARN)?, MapChanges::between(&live.tags, &want.tags));
        if !remove.is_empty() {
            aws.call(ecr.untag_resource().resource_arn(arn).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(ecr.tag_resource().resource_arn(arn).set_tags(tag_list(&set)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<Repository>, deletion: &Deletion) -> Result<(), Fault> {
        let request = self.0.ecr().delete_repository().repository_name(&target.id).force(deletion.may_empty());
        self.0.call(request.send()).await.map(drop)
    }

    async fn holds_data(&self, target: &Target<Repository>) -> Result<bool, Fault> {
        let request = self.0.ecr().list_images().repository_name(&target.id).max_results(1);
        let page = self.0.call(request.send()).await.if_found()?;
        Ok(page.is_some_and(|page| !page.image_ids().is_empty() || page.next_token.is_some()))
    }
}
