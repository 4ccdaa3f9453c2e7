//! `buckets`.

use eksctl_engine::{Address, short_hash};
use serde_json::json;

use super::{keys, resource_policy, slug};
use crate::build::context::text_of;
use crate::build::{Built, Context};
use crate::kinds::s3::{Bucket, BucketPolicy, CorsRule, LifecycleRule};

pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.buckets, bucket).map(drop)
}

fn bucket(cx: &mut Context, bucket: &eksctl_config::Bucket) -> Built {
    let address = Address::from("buckets").child(&bucket.name);
    let pinned = cx.snapshot.pinned::<Bucket>(&address).map(|pinned| pinned.name);
    let name = bucket.aws_name.clone().or(pinned).unwrap_or_else(|| unique_name(cx, &bucket.name));
    let arn = format!("arn:{}:s3:::{name}", cx.account.partition);
    let key_in_use = cx.snapshot.live::<Bucket>(&address).and_then(|live| live.key_arn);
    let spec = Bucket {
        name,
        key_arn: keys::of_item(cx, &address, bucket.key.as_deref(), key_in_use)?,
        versioning: bucket.versioning != Some(false),
        block_public_access: Some(bucket.block_public_access != Some(false)),
        lifecycle: bucket.lifecycle.iter().map(lifecycle_rule).collect(),
        cors: bucket.cors.iter().map(cors_rule).collect(),
        tags: cx.tags(&bucket.tags),
    };
    let handle = cx.graph.add(&address, spec);

    let own = json!([arn, format!("{arn}/*")]);
    let mut statements = resource_policy::statements(cx, &bucket.policy_statements, &own);
    statements.extend((bucket.require_tls != Some(false)).then(|| resource_policy::require_tls("s3", &own)));
    let document = resource_policy::document(cx, &address, statements, BucketPolicy::MAX_SIZE)?;
    if !document.is_null() {
        cx.graph.add(address.child("policy"), BucketPolicy { bucket: handle.id(), document });
    }
    Ok(())
}

/// All accounts and regions share S3's names, so the suffix stands for those too.
fn unique_name(cx: &Context, name: &str) -> String {
    let suffix = short_hash(&format!("{}/{}/{}/{name}", cx.account.id, cx.account.region, cx.name()));
    let mut start = slug(&format!("{}-{name}", cx.name()));
    start.truncate(Bucket::MAX_NAME - suffix.len() - 1);
    format!("{}-{suffix}", start.trim_end_matches('-'))
}

fn lifecycle_rule(rule: &eksctl_config::LifecycleRule) -> LifecycleRule {
    LifecycleRule {
        name: rule.name.clone(),
        enabled: true,
        prefix: Some(rule.prefix.clone().unwrap_or_default()),
        expire_after_days: rule.expire_after_days,
        expire_old_versions_after_days: rule.expire_old_versions_after_days,
        abort_uploads_after_days: rule.abort_uploads_after_days,
        transitions: rule.transitions.iter().map(|step| (text_of(step.storage_class), step.after_days)).collect(),
    }
}

fn cors_rule(rule: &eksctl_config::CorsRule) -> CorsRule {
    CorsRule {
        origins: rule.origins.iter().cloned().collect(),
        methods: rule.methods.iter().map(text_of).collect(),
        headers: rule.headers.iter().cloned().collect(),
        expose_headers: rule.expose_headers.iter().cloned().collect(),
        max_age_seconds: rule.max_age_seconds,
    }
}
