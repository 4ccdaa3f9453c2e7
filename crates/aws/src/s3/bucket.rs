use aws_sdk_s3::types::{
    BucketVersioningStatus, CreateBucketConfiguration, Delete, ObjectIdentifier, PublicAccessBlockConfiguration,
    ServerSideEncryption, ServerSideEncryptionByDefault, ServerSideEncryptionConfiguration, ServerSideEncryptionRule,
    Tag, Tagging, VersioningConfiguration,
};
use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, TOKEN_TAG, Tags, Target, Update};
use eksctl_stack::kinds::s3::Bucket;

use super::rules;
use crate::reading::{IfFound, each, invalid, text};
use crate::{Aws, tagged};

/// The most keys that one listing gives and one deletion takes.
const PAGE: i32 = 1000;

pub struct Buckets(pub Aws);

/// A setting that was never made is "not found" too, and must not pass for a bucket that is gone.
async fn setting<T>(read: impl Future<Output = Result<T, Fault>>) -> Result<Option<T>, Fault> {
    match read.await {
        Err(fault) if fault.is("NoSuchBucket") => Err(fault),
        other => other.if_found(),
    }
}

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map(Some).map_err(invalid)).collect()
}

fn all_or_none(block: &PublicAccessBlockConfiguration) -> Option<bool> {
    let blocks =
        [block.block_public_acls, block.ignore_public_acls, block.block_public_policy, block.restrict_public_buckets];
    let on = blocks.iter().filter(|block| **block == Some(true)).count();
    (on == 0 || on == blocks.len()).then_some(on > 0)
}

fn encryption(key_arn: Option<&String>) -> Result<ServerSideEncryptionConfiguration, Fault> {
    let algorithm = key_arn.map_or(ServerSideEncryption::Aes256, |_| ServerSideEncryption::AwsKms);
    let default =
        ServerSideEncryptionByDefault::builder().sse_algorithm(algorithm).set_kms_master_key_id(key_arn.cloned());
    let rule = ServerSideEncryptionRule::builder()
        .apply_server_side_encryption_by_default(default.build().map_err(invalid)?)
        // It spares a call to KMS for every object.
        .bucket_key_enabled(key_arn.is_some());
    ServerSideEncryptionConfiguration::builder().rules(rule.build()).build().map_err(invalid)
}

impl Buckets {
    async fn tags(&self, name: String) -> Result<Tags, Fault> {
        let answer = setting(self.0.call(about!(self.0, get_bucket_tagging, name).send())).await?;
        Ok(answer.into_iter().flat_map(|answer| answer.tag_set).map(|tag| (tag.key, tag.value)).collect())
    }

    async fn read_one(&self, Target { id, .. }: &Target<Bucket>) -> Result<Option<Live<Bucket>>, Fault> {
        let aws = &self.0;
        let encryption = setting(aws.call(about!(aws, get_bucket_encryption, id).send()));
        let versioning = aws.call(about!(aws, get_bucket_versioning, id).send());
        let block = setting(aws.call(about!(aws, get_public_access_block, id).send()));
        let lifecycle = setting(aws.call(about!(aws, get_bucket_lifecycle_configuration, id).send()));
        let cors = setting(aws.call(about!(aws, get_bucket_cors, id).send()));
        let (encryption, versioning, block, lifecycle, cors, tags) =
            futures::try_join!(encryption, versioning, block, lifecycle, cors, self.tags(id.clone()))?;
        let key_arn = encryption
            .and_then(|answer| answer.server_side_encryption_configuration?.rules.pop())
            .and_then(|rule| rule.apply_server_side_encryption_by_default)
            .filter(|default| default.sse_algorithm != ServerSideEncryption::Aes256)
            .map(|default| default.kms_master_key_id.unwrap_or_else(|| "alias/aws/s3".to_owned()));
        // A bucket's date of creation moves with its settings, so only its tags can tell it from a namesake.
        let token = tags.get(TOKEN_TAG).cloned();
        let spec = Bucket {
            name: id.clone(),
            key_arn,
            versioning: versioning.status == Some(BucketVersioningStatus::Enabled),
            block_public_access: (block.and_then(|answer| answer.public_access_block_configuration).as_ref())
                .map_or(Some(false), all_or_none),
            lifecycle: lifecycle.iter().flat_map(|answer| answer.rules()).map(rules::lifecycle_of).collect(),
            cors: cors.iter().flat_map(|answer| answer.cors_rules()).map(rules::cors_of).collect(),
            tags,
        };
        let account = aws.account().await?;
        let live = Live::new(id, spec)
            .output(Bucket::ARN, Some(format!("arn:{}:s3:::{id}", account.partition)))
            .output(Bucket::HOST, Some(format!("{id}.s3.{}.{}", account.region, account.domain())));
        Ok(Some(live.incarnation(token)))
    }

    /// S3 takes only the whole set, so other people's tags are read and sent along.
    async fn retag(&self, Update { id, want, live, .. }: &Update<Bucket>) -> Result<(), Fault> {
        let mut tags = self.tags(id.clone()).await?;
        tags.retain(|key, _| !live.tags.contains_key(key));
        tags.extend(want.tags.clone());
        let tagging = Tagging::builder().set_tag_set(tag_list(&tags)?).build().map_err(invalid)?;
        self.0.call(about!(self.0, put_bucket_tagging, id).tagging(tagging).send()).await.map(drop)
    }

    /// The first versions and delete markers in it.
    async fn contents(&self, name: &str, most: i32) -> Result<Vec<ObjectIdentifier>, Fault> {
        let (mut key, mut version) = (None, None);
        loop {
            let request = about!(self.0, list_object_versions, name).max_keys(most);
            let page = self.0.call(request.set_key_marker(key).set_version_id_marker(version).send()).await?;
            let versions = page.versions().iter().map(|item| (&item.key, &item.version_id));
            let markers = page.delete_markers().iter().map(|item| (&item.key, &item.version_id));
            let identify = |(key, version): (&Option<String>, &Option<String>)| {
                ObjectIdentifier::builder()
                    .set_key(key.clone())
                    .set_version_id(version.clone())
                    .build()
                    .map_err(invalid)
            };
            let found = versions.chain(markers).map(identify).collect::<Result<Vec<_>, _>>()?;
            // A page can be empty and still not the last.
            if !found.is_empty() || page.is_truncated != Some(true) {
                return Ok(found);
            }
            (key, version) = (page.next_key_marker, page.next_version_id_marker);
        }
    }

    async fn empty(&self, name: &str, deletion: &Deletion) -> Result<(), Fault> {
        let mut count = 0;
        loop {
            let objects = self.contents(name, PAGE).await?;
            if objects.is_empty() {
                return Ok(());
            }
            count += objects.len();
            let batch = Delete::builder().set_objects(Some(objects)).quiet(true).build().map_err(invalid)?;
            let answer = self.0.call(about!(self.0, delete_objects, name).delete(batch).send()).await?;
            if let Some(error) = answer.errors().first() {
                let message = format!("{:?} in {name} cannot be deleted: {}", text(error.key()), text(error.message()));
                return Err(
                    Fault::refused(message).hint("lift the lock or policy that protects it, then run this again")
                );
            }
            deletion.pace.report(&format!("deleted {count} objects"));
        }
    }
}

impl Driver for Buckets {
    type Kind = Bucket;

    async fn read(&self, targets: &[Target<Bucket>]) -> Result<Vec<Live<Bucket>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, bucket: &Bucket, search: &Search) -> Result<Vec<String>, Fault> {
        let aws = &self.0;
        if search.whole_stack {
            let pages = aws.s3().list_buckets().bucket_region(aws.region()).max_buckets(PAGE).into_paginator();
            let names = aws.call(pages.items().send().try_collect()).await?.into_iter().filter_map(|found| found.name);
            return tagged::matching(names, search, |name| self.tags(name)).await;
        }
        match aws.call(about!(aws, head_bucket, &bucket.name).send()).await.if_found() {
            Err(fault) if fault.class == Class::Refused => Err(fault.hint(format!(
                "{} is a bucket of another account or region, unless the caller lacks s3:ListBucket; set another `awsName`",
                bucket.name
            ))),
            found => Ok(found?.map(|_| bucket.name.clone()).into_iter().collect()),
        }
    }

    async fn create(&self, bucket: &Bucket, _token: &str) -> Result<String, Fault> {
        // S3 refuses to have its first region named.
        let region = Some(self.0.region()).filter(|region| *region != "us-east-1").map(Into::into);
        let settings =
            CreateBucketConfiguration::builder().set_location_constraint(region).set_tags(tag_list(&bucket.tags)?);
        let request = self.0.s3().create_bucket().bucket(&bucket.name).create_bucket_configuration(settings.build());
        self.0.call(request.send()).await.map(|_| bucket.name.clone())
    }

    /// One after another, since S3 refuses settings in parallel.
    async fn update(&self, update: &Update<Bucket>) -> Result<(), Fault> {
        let (Update { id, want, .. }, aws) = (update, &self.0);
        if update.changed(&["tags"]) {
            self.retag(update).await?;
        }
        if update.changed(&["blockPublicAccess"]) {
            let on = want.block_public_access != Some(false);
            let block = PublicAccessBlockConfiguration::builder().block_public_acls(on).ignore_public_acls(on);
            let block = block.block_public_policy(on).restrict_public_buckets(on).build();
            aws.call(about!(aws, put_public_access_block, id).public_access_block_configuration(block).send()).await?;
        }
        if update.changed(&["keyArn"]) {
            let request = about!(aws, put_bucket_encryption, id);
            aws.call(request.server_side_encryption_configuration(encryption(want.key_arn.as_ref())?).send()).await?;
        }
        if update.changed(&["versioning"]) {
            let status =
                if want.versioning { BucketVersioningStatus::Enabled } else { BucketVersioningStatus::Suspended };
            let versioning = VersioningConfiguration::builder().status(status).build();
            aws.call(about!(aws, put_bucket_versioning, id).versioning_configuration(versioning).send()).await?;
        }
        if update.changed(&["lifecycle"]) && want.lifecycle.is_empty() {
            aws.call(about!(aws, delete_bucket_lifecycle, id).send()).await?;
        } else if update.changed(&["lifecycle"]) {
            let request = about!(aws, put_bucket_lifecycle_configuration, id);
            aws.call(request.lifecycle_configuration(rules::lifecycle(&want.lifecycle)?).send()).await?;
        }
        if update.changed(&["cors"]) && want.cors.is_empty() {
            aws.call(about!(aws, delete_bucket_cors, id).send()).await?;
        } else if update.changed(&["cors"]) {
            aws.call(about!(aws, put_bucket_cors, id).cors_configuration(rules::cors(&want.cors)?).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, Target { id, .. }: &Target<Bucket>, deletion: &Deletion) -> Result<(), Fault> {
        if deletion.may_empty() {
            self.empty(id, deletion).await?;
        }
        self.0.call(about!(self.0, delete_bucket, id).send()).await.map(drop)
    }

    async fn holds_data(&self, target: &Target<Bucket>) -> Result<bool, Fault> {
        Ok(self.contents(&target.id, 1).await.if_found()?.is_some_and(|found| !found.is_empty()))
    }
}
