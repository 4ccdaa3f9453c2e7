//! A bucket for state.

use aws_sdk_s3::types::{
    BucketLifecycleConfiguration, BucketVersioningStatus, CreateBucketConfiguration, ExpirationStatus,
    LifecycleExpiration, LifecycleRule, LifecycleRuleFilter, NoncurrentVersionExpiration,
    PublicAccessBlockConfiguration, Tag, VersioningConfiguration,
};
use eksctl_engine::{Class, Fault, Pace, Timing};
use eksctl_stack::policy;
use serde_json::json;

use crate::Aws;
use crate::reading::{IfFound, invalid};

/// How long the bucket keeps what was overwritten or removed.
const OLD_VERSION_DAYS: i32 = 90;
/// Marks a bucket that was made here.
const MARK: &str = "eksctl-rs:state-bucket";

impl Aws {
    /// Makes a private, versioned, TLS-only bucket in this region. One that exists already is left as it is, unless an
    /// earlier call made it and was cut short.
    pub async fn create_state_bucket(&self, bucket: &str) -> Result<(), Fault> {
        let (s3, pace, account) = (self.s3(), Pace::quiet(Timing::default()), self.account().await?);
        let head = s3.head_bucket().bucket(bucket).expected_bucket_owner(&account.id);
        let taken =
            |fault: Fault| fault.hint("a bucket of this name may be another account's or region's: choose another");
        if pace.retry(|| self.call(head.clone().send())).await.if_found().map_err(taken)?.is_none() {
            // S3 refuses to have its first region named.
            let region = Some(self.region()).filter(|region| *region != "us-east-1").map(Into::into);
            let mark = Tag::builder().key(MARK).value("true").build().map_err(invalid)?;
            let settings = CreateBucketConfiguration::builder().set_location_constraint(region).tags(mark);
            let create = s3.create_bucket().bucket(bucket).create_bucket_configuration(settings.build());
            match pace.retry(|| self.call(create.clone().send())).await {
                Err(fault) if !fault.is("BucketAlreadyOwnedByYou") => return Err(fault),
                _ => {}
            }
        } else if !pace.retry(|| self.is_unfinished(bucket)).await? {
            return Ok(());
        }

        let block = PublicAccessBlockConfiguration::builder().block_public_acls(true).ignore_public_acls(true);
        let block = block.block_public_policy(true).restrict_public_buckets(true).build();
        let versioning = VersioningConfiguration::builder().status(BucketVersioningStatus::Enabled).build();
        let arn = format!("arn:{}:s3:::{bucket}", account.partition);
        let tls_only = policy::document([json!({
            "Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": [arn, format!("{arn}/*")],
            "Condition": {"Bool": {"aws:SecureTransport": "false"}},
        })]);
        let expiry = LifecycleRule::builder()
            .id("old-versions")
            .status(ExpirationStatus::Enabled)
            .filter(LifecycleRuleFilter::builder().prefix("").build())
            .noncurrent_version_expiration(
                NoncurrentVersionExpiration::builder().noncurrent_days(OLD_VERSION_DAYS).build(),
            )
            .expiration(LifecycleExpiration::builder().expired_object_delete_marker(true).build());
        let lifecycle =
            BucketLifecycleConfiguration::builder().rules(expiry.build().map_err(invalid)?).build().map_err(invalid)?;
        // One after another, since S3 refuses settings in parallel; and the new bucket may not be visible yet.
        let configure = || async {
            self.call(s3.put_bucket_versioning().bucket(bucket).versioning_configuration(versioning.clone()).send())
                .await?;
            self.call(
                s3.put_public_access_block().bucket(bucket).public_access_block_configuration(block.clone()).send(),
            )
            .await?;
            self.call(
                s3.put_bucket_lifecycle_configuration()
                    .bucket(bucket)
                    .lifecycle_configuration(lifecycle.clone())
                    .send(),
            )
            .await?;
            self.call(s3.put_bucket_policy().bucket(bucket).policy(tls_only.to_string()).send()).await.map(drop)
        };
        let not_yet = |fault: Fault| if fault.class == Class::NotFound { fault.class(Class::Unsure) } else { fault };
        pace.retry(|| async { configure().await.map_err(not_yet) }).await
    }

    /// The policy is set last. A bucket that has one is finished, and its owners may have changed its settings since.
    async fn is_unfinished(&self, bucket: &str) -> Result<bool, Fault> {
        let tags = match self.call(self.s3().get_bucket_tagging().bucket(bucket).send()).await.if_found() {
            // Using someone else's bucket takes no right to read its tags.
            Err(fault) if fault.is("AccessDenied") => None,
            answer => answer?,
        };
        let is_marked = tags.is_some_and(|answer| answer.tag_set.iter().any(|tag| tag.key == MARK));
        Ok(is_marked && self.call(self.s3().get_bucket_policy().bucket(bucket).send()).await.if_found()?.is_none())
    }
}
