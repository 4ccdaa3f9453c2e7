//! A role with its policies, for every part that needs one.

use std::collections::{BTreeMap, BTreeSet};

use eksctl_engine::{Address, Draft, Handle, Input, Tags};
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
    pub description: Option<String>,
    pub max_session_seconds: Option<u32>,
    pub trust: Value,
    pub boundary: Option<String>,
    pub policy_arns: BTreeSet<String>,
    /// Documents by name.
    pub inline: BTreeMap<String, Value>,
    /// Documents by name, each made a managed policy of ours: for what the inline limit cannot hold.
    pub managed: BTreeMap<String, Value>,
    pub policy_style: PolicyStyle,
    /// Beyond those of `metadata`.
    pub tags: Tags,
}

/// The user's choices for the managed policies that are made.
#[derive(Default)]
pub struct PolicyStyle {
    /// The start of their names.
    pub prefix: Option<String>,
    pub path: Option<String>,
    pub description: String,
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
    let name = wish.name.clone().or(pinned).unwrap_or_else(|| cx.global_name(&wish.purpose, Role::MAX_NAME));
    let path = wish.path.clone().unwrap_or_else(|| "/".to_owned());
    let arn = cx.account.iam_arn(&format!("role{path}{name}"));
    let description = || format!("Part of the EKS cluster {} in {}", cx.name(), cx.account.region);
    let spec = Role {
        name,
        path,
        description: wish.description.clone().unwrap_or_else(description),
        trust: wish.trust.clone(),
        boundary: wish.boundary.as_ref().map(Input::from),
        max_session_seconds: wish.max_session_seconds.filter(|seconds| *seconds != Role::DEFAULT_SESSION_SECONDS),
        tags: cx.tags(&wish.tags),
    };
    let handle = cx.graph.add(&address, spec);

    let mut ready = vec![address.clone()];
    ready.extend(attach(cx, &address, &wish, |policy_arn| Attachment { role: handle.id(), policy_arn })?);
    for (name, document) in wish.inline {
        let at = address.child("inlinePolicies").child(&name);
        cx.graph.add(&at, InlinePolicy { role: handle.id(), name, document });
        ready.push(at);
    }
    Ok(BuiltRole { handle, arn, ready })
}

/// Adds the managed policies of the role or user at `holder`, and returns the addresses of their attachments.
pub fn attach<D: Draft>(
    cx: &mut Context,
    holder: &Address,
    wish: &RoleWish,
    attachment: impl Fn(Input) -> D,
) -> Built<Vec<Address>> {
    let mut attached = Vec::new();
    for policy_arn in &wish.policy_arns {
        let short = policy_arn.rsplit('/').next().unwrap_or(policy_arn);
        let is_clear = wish.policy_arns.iter().filter(|other| other.rsplit('/').next() == Some(short)).count() == 1;
        let at = holder.child("policies").child(if is_clear { short } else { policy_arn });
        cx.graph.add(&at, attachment(policy_arn.into()));
        attached.push(at);
    }
    for (name, document) in &wish.managed {
        let (at, style) = (policy_address(holder, name), &wish.policy_style);
        let (arn, description) = (policy_arn(cx, &at, wish, name)?, style.description.clone());
        let spec = ManagedPolicy { arn, description, document: document.clone(), tags: cx.tags(&style.tags) };
        let (policy, at) = (cx.graph.add(&at, spec), at.child("attachment"));
        cx.graph.add(&at, attachment(policy.id()));
        attached.push(at);
    }
    Ok(attached)
}

pub fn policy_address(holder: &Address, name: &str) -> Address {
    holder.child("managedPolicies").child(name)
}

fn policy_arn(cx: &mut Context, at: &Address, wish: &RoleWish, part: &str) -> Built<String> {
    let (style, pinned) = (&wish.policy_style, cx.snapshot.pinned::<ManagedPolicy>(at).map(|policy| policy.arn));
    let pinned_name = pinned.as_ref().and_then(|arn| arn.rsplit('/').next()).map(str::to_owned);
    let name = (style.prefix.as_ref().map(|prefix| format!("{prefix}-{part}")).or(pinned_name.clone()))
        .unwrap_or_else(|| cx.global_name(&format!("{}-{part}", wish.purpose), ManagedPolicy::MAX_NAME));
    let arn = cx.account.iam_arn(&format!("policy{}{name}", style.path.as_deref().unwrap_or("/")));
    if pinned_name.is_some_and(|old| old.eq_ignore_ascii_case(&name)) && pinned.as_ref() != Some(&arn) {
        let message = format!("IAM cannot move the policy {name}, nor hold two of that name");
        return Err(cx.reject(at.as_str(), message, "change `policyName` together with `policyPath`"));
    }
    Ok(arn)
}

pub fn check_limits(cx: &mut Context, address: &Address, wish: &RoleWish) -> Built {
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
            let message = format!("it would have {found} {what}, and IAM allows {limit}");
            Err(cx.reject(address.as_str(), message, "shorten the policies, or merge them into managed ones"))
        }
    }
}
