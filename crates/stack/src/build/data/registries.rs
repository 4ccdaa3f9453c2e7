//! `registries`.

use eksctl_config::Registry;
use eksctl_engine::{Address, short_hash};
use serde_json::{Value, json};

use super::{keys, resource_policy, slug};
use crate::build::{Built, Context};
use crate::kinds::ecr::Repository;

pub fn build(cx: &mut Context) -> Built {
    cx.each(&cx.config.registries, registry).map(drop)
}

fn registry(cx: &mut Context, registry: &Registry) -> Built {
    let address = Address::from("registries").child(&registry.name);
    let pinned = cx.snapshot.pinned::<Repository>(&address).map(|pinned| pinned.name);
    let derived = || format!("{}/{}", segment(cx.name()), segment(&registry.name));
    let name = registry.aws_name.clone().or(pinned).unwrap_or_else(derived);
    // ECR refuses a statement that names a resource.
    let statements = registry.policy_statements.iter().map(|statement| cx.document(statement)).collect();
    let key_in_use = cx.snapshot.live::<Repository>(&address).and_then(|live| live.key_arn);
    let spec = Repository {
        name,
        key_arn: keys::of_item(cx, &address, registry.key.as_deref(), key_in_use)?,
        scan_on_push: registry.scan_on_push != Some(false),
        immutable_tags: registry.immutable_tags == Some(true),
        lifecycle: lifecycle(registry),
        policy: resource_policy::document(cx, &address, statements, Repository::MAX_POLICY)?,
        tags: cx.tags(&registry.tags),
    };
    cx.graph.add(address, spec);
    Ok(())
}

/// A name that ECR would refuse gets a hash, so that it stays apart from others that read the same once they are mended.
fn segment(name: &str) -> String {
    match slug(name) {
        same if same == name => same,
        mended => format!("{mended}-{}", short_hash(name)),
    }
}

/// ECR wants the rule for any image last.
fn lifecycle(registry: &Registry) -> Value {
    let untagged = registry.expire_untagged_after_days.map(
        |days| json!({"tagStatus": "untagged", "countType": "sinceImagePushed", "countUnit": "days", "countNumber": days}),
    );
    let oldest = registry
        .keep_last
        .map(|count| json!({"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": count}));
    let rule =
        |(priority, selection)| json!({"rulePriority": priority, "selection": selection, "action": {"type": "expire"}});
    let rules: Vec<_> = (1_u32..).zip(untagged.into_iter().chain(oldest)).map(rule).collect();
    if rules.is_empty() { Value::Null } else { json!({ "rules": rules }) }
}
