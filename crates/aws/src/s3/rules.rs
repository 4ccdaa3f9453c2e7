//! A bucket's lifecycle and CORS rules, to and from the SDK's types.

use std::collections::BTreeSet;

use aws_sdk_s3::types::{
    self as sdk, AbortIncompleteMultipartUpload, BucketLifecycleConfiguration, CorsConfiguration, ExpirationStatus,
    LifecycleExpiration, LifecycleRuleFilter, NoncurrentVersionExpiration, Transition,
};
use eksctl_engine::Fault;
use eksctl_stack::kinds::s3::{CorsRule, LifecycleRule};

use crate::changes::non_empty;
use crate::numbers::{signed, unsigned};
use crate::reading::{invalid, text};

pub fn lifecycle_of(rule: &sdk::LifecycleRule) -> LifecycleRule {
    let by_prefix_alone = |filter: &&LifecycleRuleFilter| {
        **filter == LifecycleRuleFilter::builder().set_prefix(filter.prefix.clone()).build()
    };
    let step = |step: &Transition| Some((step.storage_class()?.as_str().to_owned(), unsigned(step.days()?)));
    LifecycleRule {
        name: text(rule.id()),
        enabled: rule.status == ExpirationStatus::Enabled,
        prefix: rule.filter().filter(by_prefix_alone).map(|filter| text(filter.prefix())),
        expire_after_days: rule.expiration().and_then(|expiry| expiry.days).map(unsigned),
        expire_old_versions_after_days: rule
            .noncurrent_version_expiration()
            .and_then(|e| e.noncurrent_days)
            .map(unsigned),
        abort_uploads_after_days: (rule.abort_incomplete_multipart_upload())
            .and_then(|abort| abort.days_after_initiation)
            .map(unsigned),
        transitions: rule.transitions().iter().filter_map(step).collect(),
    }
}

pub fn lifecycle(rules: &[LifecycleRule]) -> Result<BucketLifecycleConfiguration, Fault> {
    let rules = rules.iter().map(lifecycle_rule).collect::<Result<_, _>>()?;
    BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build().map_err(invalid)
}

fn lifecycle_rule(rule: &LifecycleRule) -> Result<sdk::LifecycleRule, Fault> {
    let expiry = |days| LifecycleExpiration::builder().days(signed(days)).build();
    let old_expiry = |days| NoncurrentVersionExpiration::builder().noncurrent_days(signed(days)).build();
    let abort = |days| AbortIncompleteMultipartUpload::builder().days_after_initiation(signed(days)).build();
    let step = |(class, days): (&String, &u32)| {
        Transition::builder().storage_class(class.as_str().into()).days(signed(*days)).build()
    };
    sdk::LifecycleRule::builder()
        .id(&rule.name)
        .status(if rule.enabled { ExpirationStatus::Enabled } else { ExpirationStatus::Disabled })
        .filter(LifecycleRuleFilter::builder().set_prefix(rule.prefix.clone()).build())
        .set_expiration(rule.expire_after_days.map(expiry))
        .set_noncurrent_version_expiration(rule.expire_old_versions_after_days.map(old_expiry))
        .set_abort_incomplete_multipart_upload(rule.abort_uploads_after_days.map(abort))
        .set_transitions(non_empty(rule.transitions.iter().map(step).collect()))
        .build()
        .map_err(invalid)
}

pub fn cors_of(rule: &sdk::CorsRule) -> CorsRule {
    let set = |texts: &[String]| texts.iter().cloned().collect();
    CorsRule {
        origins: set(rule.allowed_origins()),
        methods: set(rule.allowed_methods()),
        headers: set(rule.allowed_headers()),
        expose_headers: set(rule.expose_headers()),
        max_age_seconds: rule.max_age_seconds.map(unsigned),
    }
}

pub fn cors(rules: &[CorsRule]) -> Result<CorsConfiguration, Fault> {
    let list = |texts: &BTreeSet<String>| non_empty(texts.iter().cloned().collect());
    let rule = |rule: &CorsRule| {
        sdk::CorsRule::builder()
            .set_allowed_origins(list(&rule.origins))
            .set_allowed_methods(list(&rule.methods))
            .set_allowed_headers(list(&rule.headers))
            .set_expose_headers(list(&rule.expose_headers))
            .set_max_age_seconds(rule.max_age_seconds.map(signed))
            .build()
    };
    let rules = rules.iter().map(rule).collect::<Result<_, _>>().map_err(invalid)?;
    CorsConfiguration::builder().set_cors_rules(Some(rules)).build().map_err(invalid)
}
