//! Keys, buckets, queues and registries.

use std::net::Ipv4Addr;

use serde_json::Value;

use super::stores::section;
use super::{Check, each, on};
use crate::format::made_of;
use crate::path::Path;
use crate::problem::{quote, suggestion};
use crate::{Bucket, BucketStorageClass, DeadLetter, Key, LifecycleRule, Queue, Registry};

const STATEMENT_FIELDS: [&str; 9] =
    ["Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource", "Condition"];
const FIFO: &str = ".fifo";

pub fn check(check: &mut Check) {
    let config = check.config;
    section(check, "keys", &config.keys, |item| (&item.name, &item.aws_name), key);
    section(check, "buckets", &config.buckets, |item| (&item.name, &item.aws_name), bucket);
    section(check, "queues", &config.queues, |item| (&item.name, &item.aws_name), queue);
    section(check, "registries", &config.registries, |item| (&item.name, &item.aws_name), registry);
}

pub fn aws_name(check: &mut Check, at: &Path, name: &Option<String>, is_valid: impl Fn(&str) -> bool, hint: &str) {
    if let Some(name) = name.as_deref().filter(|name| !is_valid(name)) {
        check.fail(&at.key("awsName"), format!("AWS does not take the name {}", quote(name)), hint);
    }
}

fn statements(check: &mut Check, at: &Path, statements: &[Value]) {
    for (at, statement) in each(&at.key("policyStatements"), statements) {
        let given = |field| (field, statement.get(field).is_some());
        let mut fields = statement.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(field) = fields.find(|field| !STATEMENT_FIELDS.contains(&field.as_str())) {
            check.fail(
                &at.key(field),
                format!("a statement has no {}", quote(field)),
                suggestion(field, &STATEMENT_FIELDS),
            );
            continue;
        }
        if !matches!(statement["Effect"].as_str(), Some("Allow" | "Deny")) {
            check.fail(&at.key("Effect"), "a statement needs an `Effect`", "write `Allow` or `Deny`");
        }
        check.exactly_one(&at, &["Principal", "NotPrincipal"].map(given));
        check.exactly_one(&at, &["Action", "NotAction"].map(given));
    }
}

fn key(check: &mut Check, at: &Path, key: &Key) {
    let is_valid = |name: &str| {
        name.len() <= 250 && made_of(name, "/_-") && !name.starts_with("aws/") && !name.starts_with("alias/")
    };
    let hint = "use up to 250 letters, digits and `/_-`, starting with neither `alias/` nor `aws/`";
    aws_name(check, at, &key.aws_name, is_valid, hint);
    if key.description.as_ref().is_some_and(|text| text.chars().count() > 8192) {
        check.fail(&at.key("description"), "the description is too long", "shorten it to 8192 characters or fewer");
    }
    statements(check, at, &key.policy_statements);
    check.tags(at, &key.tags);
}

fn is_bucket_name(name: &str) -> bool {
    let is_label = |label: &str| made_of(label, "-") && label.trim_matches('-') == label;
    (3..=63).contains(&name.len())
        && name == name.to_ascii_lowercase()
        && name.split('.').all(is_label)
        && name.parse::<Ipv4Addr>().is_err()
        && !["xn--", "sthree-", "amzn-s3-demo-"].iter().any(|start| name.starts_with(start))
        && !["-s3alias", "--ol-s3", ".mrap", "--x-s3", "--table-s3"].iter().any(|end| name.ends_with(end))
}

fn bucket(check: &mut Check, at: &Path, bucket: &Bucket) {
    let hint =
        "use 3 to 63 of a-z, 0-9, `-` and `.`, with a letter or digit at each end and none of S3's reserved forms";
    aws_name(check, at, &bucket.aws_name, is_bucket_name, hint);
    let rules = || each(&at.key("lifecycle"), &bucket.lifecycle);
    check.unique("rule", rules().map(|(at, rule)| (at.key("name"), &rule.name)));
    rules().for_each(|(at, rule)| lifecycle_rule(check, &at, rule));
    for (at, rule) in each(&at.key("cors"), &bucket.cors) {
        let patterns = each(&at.key("origins"), &rule.origins).chain(each(&at.key("headers"), &rule.headers));
        for (at, pattern) in patterns.filter(|(_, pattern)| pattern.matches('*').count() > 1) {
            check.fail(&at, format!("{} has more than one `*`", quote(pattern)), "S3 allows one; list the others");
        }
    }
    statements(check, at, &bucket.policy_statements);
    for (at, statement) in each(&at.key("policyStatements"), &bucket.policy_statements) {
        let for_all = statement["Principal"] == "*" || statement["Principal"]["AWS"] == "*";
        let is_public = for_all && statement["Effect"] == "Allow" && statement.get("Condition").is_none();
        if is_public && bucket.block_public_access != Some(false) {
            let hint = "name the principals, or set `blockPublicAccess: false`";
            check.fail(&at.key("Principal"), "this statement would make the bucket public", hint);
        }
    }
    check.tags(at, &bucket.tags);
}

fn lifecycle_rule(check: &mut Check, at: &Path, rule: &LifecycleRule) {
    let actions = [
        ("expireAfterDays", rule.expire_after_days.is_some()),
        ("expireOldVersionsAfterDays", rule.expire_old_versions_after_days.is_some()),
        ("abortUploadsAfterDays", rule.abort_uploads_after_days.is_some()),
        ("transitions", !rule.transitions.is_empty()),
    ];
    check.at_least_one(at, &actions);
    let steps = || each(&at.key("transitions"), &rule.transitions);
    let class = |class: BucketStorageClass| serde_json::json!(class).as_str().map(str::to_owned);
    let classes = steps().filter_map(|(at, step)| Some((at.key("storageClass"), class(step.storage_class)?)));
    check.unique("storage class", classes);
    for (at, step) in steps() {
        let (at, days) = (at.key("afterDays"), step.after_days);
        if days < 30 && matches!(step.storage_class, BucketStorageClass::StandardIa | BucketStorageClass::OnezoneIa) {
            check.fail(&at, "S3 moves an object to infrequent access only after 30 days", "write 30 or more");
        } else if let Some(expiry) = rule.expire_after_days.filter(|expiry| *expiry <= days) {
            check.fail(&at, format!("the objects expire after {expiry} days"), "move them before that");
        }
    }
}

fn queue(check: &mut Check, at: &Path, queue: &Queue) {
    let suffix = if on(queue.fifo) { FIFO } else { "" };
    let longest = 80 - suffix.len() - queue.dead_letter.as_ref().map_or(0, |_| DeadLetter::SUFFIX.len());
    let is_valid = |name: &str| {
        let stem = name.strip_suffix(suffix).unwrap_or(name);
        stem.len() <= longest && made_of(stem, "-_")
    };
    let hint =
        format!("use up to {longest} letters, digits, `-` and `_`; only a queue with `fifo: true` ends in `{FIFO}`");
    aws_name(check, at, &queue.aws_name, is_valid, &hint);
    if !on(queue.fifo) {
        check.forbid(
            at,
            &[("contentBasedDeduplication", on(queue.content_based_deduplication))],
            "without `fifo: true`",
        );
    }
    statements(check, at, &queue.policy_statements);
    check.tags(at, &queue.tags);
}

fn is_repository_name(name: &str) -> bool {
    let is_word = |word: &str| made_of(word, "") && word == word.to_ascii_lowercase();
    (2..=256).contains(&name.len()) && name.split(['/', '.', '_', '-']).all(is_word)
}

fn registry(check: &mut Check, at: &Path, registry: &Registry) {
    let hint = "use 2 to 256 of a-z and 0-9, with a single `/`, `.`, `_` or `-` between words";
    aws_name(check, at, &registry.aws_name, is_repository_name, hint);
    statements(check, at, &registry.policy_statements);
    for (at, statement) in each(&at.key("policyStatements"), &registry.policy_statements) {
        let fields = ["Resource", "NotResource"].map(|field| (field, statement.get(field).is_some()));
        check.forbid(&at, &fields, "in a registry's policy, which is always about that registry");
    }
    check.tags(at, &registry.tags);
}
