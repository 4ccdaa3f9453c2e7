//! `iam.users`.

use eksctl_config::User as Wish;
use eksctl_engine::{Address, Handle, Input};

use super::finding_the_cluster;
use crate::build::data::{key_arn, secrets};
use crate::build::identity::policies::OWN;
use crate::build::role::{self, RoleWish};
use crate::build::{Built, Context, grants};
use crate::kinds::secret::Secret;
use crate::kinds::user::{AccessKey, User, UserAttachment};

pub fn build(cx: &mut Context) -> Built {
    let users = &cx.config.iam.users;
    // One user's grants may cover another's secret.
    users.iter().for_each(|wish| user(cx, wish));
    cx.each(users, policies).map(drop)
}

pub fn address(wish: &Wish) -> Address {
    Address::from("iam.users").child(&wish.name)
}

fn purpose(wish: &Wish) -> String {
    format!("user-{}", wish.name)
}

fn user(cx: &mut Context, wish: &Wish) {
    let (at, settings) = (address(wish), &wish.settings);
    let pinned = cx.snapshot.pinned::<User>(&at).map(|user| user.name);
    let spec = User {
        name: settings.aws_name.clone().or(pinned).unwrap_or_else(|| cx.global_name(&purpose(wish), User::MAX_NAME)),
        path: settings.path.clone().unwrap_or_else(|| "/".to_owned()),
        boundary: settings.permissions_boundary.clone(),
        tags: cx.tags(&settings.tags),
    };
    let user = cx.graph.add(&at, spec);

    let plain = secrets::spec(cx, &at.child("secret"), &format!("users/{}", wish.name), None);
    let secret = Secret {
        name: wish.access_key.secret_name.clone().unwrap_or(plain.name),
        key_arn: wish.access_key.key.as_deref().map(|key| key_arn(cx, key)),
        tags: cx.tags(&settings.tags),
        ..plain
    };
    let secret_arn = cx.graph.add(at.child("secret"), secret).id();
    let spec = AccessKey { user: user.id(), secret_arn: secret_arn.clone(), active: true, settled: true };
    let key = cx.graph.add(at.child("accessKey"), spec);
    for (name, value) in
        [("arn", user.get(User::ARN)), ("secretARN", secret_arn), ("accessKeyID", key.get(AccessKey::KEY_ID))]
    {
        cx.graph.output(at.child(name).as_str(), value);
    }
}

/// All are managed policies, since a user's inline ones may hold only 2,048 characters together.
fn policies(cx: &mut Context, wish: &Wish) -> Built {
    let (at, settings) = (address(wish), &wish.settings);
    let mut managed = grants::policies(cx, &wish.grants, finding_the_cluster(cx, &wish.cluster));
    managed.extend(settings.attach_policy.iter().map(|document| (OWN.to_owned(), cx.document(document))));
    let policy_arns = settings.attach_policy_arns.iter().cloned().collect();
    let rights = RoleWish { purpose: purpose(wish), policy_arns, managed, ..RoleWish::default() };
    role::check_limits(cx, &at, &rights)?;
    let user = Handle::<User>::at(&at).id();
    role::attach(cx, &at, &rights, |policy_arn: Input| UserAttachment { user: user.clone(), policy_arn }).map(drop)
}
