//! A role with its policies, for every part that needs one.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_engine::{Address, Handle, Input, Tags};
use serde_json::Value;

use super::{Built, Context};
use crate::kinds::iam::{Attachment, InlinePolicy, ManagedPolicy, Role};
use crate::policy;

const MAX_TRUST: usize = 2048;
const MAX_INLINE: usize = 10_240;
/// The highest that the quota can be raised to.
const MAX_ATTACHED: usize = 20;

#[derive(Default)]
pub struct RoleWish {
    /// What its name is derived from, such as `node-system`.
    pub purpose: String,
    /// The user's choice of name.
    pub name: Option<String>,
    pub path: Option<String>,
    pub trust: Value,
    pub boundary: Option<String>,
    pub policy_arns: BTreeSet<String>,
    /// Documents by name.
    pub inline: BTreeMap<String, Value>,
    /// Documents by name, each made a managed policy of ours: for what the inline limit cannot hold.
    pub managed: BTreeMap<String, Value>,
    /// Beyond those of `metadata`.
    pub tags: Tags,
}

impl RoleWish {
    pub fn has_policies(&self) -> bool {
        !(self.policy_arns.is_empty() && self.inline.is_empty() && self.managed.is_empty())
    }
}

pub struct BuiltRole {
    pub handle: Handle<Role>,
    /// Its ARN as plain text. Use it where a role that is made again works as before; a reference to
    /// [`Role::ARN`] replaces whatever cannot be given a new role in place.
    pub arn: String,
    /// The role and its policies: what needs its rights comes after these.
    pub ready: Vec<Address>,
}

/// Adds the role at `address`, and its policies below it.
pub fn role(cx: &mut Context, address: Address, wish: RoleWish) -> Built<BuiltRole> {
    check_limits(cx, &address, &wish)?;
    // A derived name stays, so that renaming an item or a new way of deriving replaces nothing.
    let pinned = cx.snapshot.pinned::<Role>(&address).map(|role| role.name);
    let name = wish.name.or(pinned).unwrap_or_else(|| cx.global_name(&wish.purpose, Role::MAX_NAME));
    let path = wish.path.unwrap_or_else(|| "/".to_owned());
    let arn = cx.account.iam_arn(&format!("role{path}{name}"));
    let description = format!("Part of the EKS cluster {} in {}", cx.name(), cx.account.region);
    let (boundary, tags) = (wish.boundary.map(Input::from), cx.tags(wish.tags));
    let handle = cx.graph.add(&address, Role { name, path, description, trust: wish.trust, boundary, tags });

    let mut ready = vec![address.clone()];
    for policy_arn in &wish.policy_arns {
        let short = policy_arn.rsplit('/').next().unwrap_or(policy_arn);
        let is_clear = wish.policy_arns.iter().filter(|other| other.rsplit('/').next() == Some(short)).count() == 1;
        let at = address.child("policies").child(if is_clear { short } else { policy_arn });
        cx.graph.add(&at, Attachment { role: handle.id(), policy_arn: policy_arn.into() });
        ready.push(at);
    }
    for (name, document) in wish.managed {
        let at = address.child("managedPolicies").child(&name);
        let arn = cx.snapshot.pinned::<ManagedPolicy>(&at).map(|policy| policy.arn).unwrap_or_else(|| {
            let name = cx.global_name(&format!("{}-{name}", wish.purpose), ManagedPolicy::MAX_NAME);
            cx.account.iam_arn(&format!("policy/{name}"))
        });
        let policy = cx.graph.add(&at, ManagedPolicy { arn, document, tags: cx.tags(Tags::new()) });
        let at = at.child("attachment");
        cx.graph.add(&at, Attachment { role: handle.id(), policy_arn: policy.id() });
        ready.push(at);
    }
    for (name, document) in wish.inline {
        let at = address.child("inlinePolicies").child(&name);
        cx.graph.add(&at, InlinePolicy { role: handle.id(), name, document });
        ready.push(at);
    }
    Ok(BuiltRole { handle, arn, ready })
}

fn check_limits(cx: &mut Context, address: &Address, wish: &RoleWish) -> Built {
    let size = |document: &Value| policy::size(&Input::json(document.clone()).sample());
    let limits = [
        ("characters in its trust policy", size(&wish.trust), MAX_TRUST),
        ("characters in its inline policies", wish.inline.values().map(size).sum(), MAX_INLINE),
        ("characters in one policy", wish.managed.values().map(size).max().unwrap_or(0), ManagedPolicy::MAX_SIZE),
        ("attached policies", wish.policy_arns.len() + wish.managed.len(), MAX_ATTACHED),
    ];
    match limits.into_iter().find(|(_, found, limit)| found > limit) {
        None => Ok(()),
        Some((what, found, limit)) => {
            let message = format!("the role would have {found} {what}, and IAM allows {limit}");
            Err(cx.reject(address.as_str(), message, "shorten the policies, or merge them into managed ones"))
        }
    }
}
