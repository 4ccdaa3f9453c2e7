//! S3.

/// Begins a request about a bucket, which S3 refuses if the name has passed to another account.
macro_rules! about {
    ($aws:expr, $operation:ident, $bucket:expr) => {
        $aws.s3().$operation().bucket($bucket).expected_bucket_owner($aws.account().await?.id)
    };
}

mod bucket;
mod policy;
mod rules;

use eksctl_engine::Registry;
use eksctl_stack::Lookups;

use crate::Aws;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, _: &mut Lookups) {
    kinds.add(bucket::Buckets(aws.clone())).add(policy::Policies(aws.clone()));
}
