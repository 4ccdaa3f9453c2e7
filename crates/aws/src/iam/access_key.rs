//! Access keys. IAM shows a key's secret half once, and from that answer it goes straight to Secrets Manager.
//!
//! A key has no tags and its create no token, so two other things say what is ours. The id of the secret's version names
//! the key that it holds, which can be checked without reading the value. And while a key is being made, a tag on the
//! user lists those that it had before: any other from that time is one whose secret half was lost.

use aws_sdk_iam::types::{AccessKeyMetadata, StatusType};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Tags, Target, Update};
use eksctl_stack::kinds::user::AccessKey;
use jiff::Timestamp;
use serde_json::json;

use super::{read_tags, tag_list};
use crate::Aws;
use crate::reading::{IfFound, each, join_id, required, split_id};
use crate::secrets::{current_version, without};

/// With a key's id, it is long enough for the id of a version.
const VERSION_PREFIX: &str = "access-key-with-id-";
const ATTEMPT_TAG: &str = "eksctl-rs:making-access-key";
/// AWS refuses a caller whose clock is further off than this.
const CLOCK_SKEW_SECONDS: u64 = 15 * 60;
const SPREAD_SECONDS: u64 = 60;

pub struct AccessKeys(pub Aws);

/// What [`ATTEMPT_TAG`] holds.
struct Attempt {
    second: i64,
    earlier_keys: Vec<String>,
}

impl Attempt {
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        Some(Self { second: words.next()?.parse().ok()?, earlier_keys: words.map(str::to_owned).collect() })
    }

    fn tag(self) -> Tags {
        [(ATTEMPT_TAG.to_owned(), [vec![self.second.to_string()], self.earlier_keys].concat().join(" "))].into()
    }

    fn made(&self, key: &AccessKeyMetadata) -> bool {
        key.create_date.is_some_and(|date| date.secs().abs_diff(self.second) <= CLOCK_SKEW_SECONDS)
            && key.access_key_id.as_ref().is_some_and(|id| !self.earlier_keys.contains(id))
    }
}

pub async fn list(aws: &Aws, user: &str) -> Result<Vec<AccessKeyMetadata>, Fault> {
    aws.call(aws.iam().list_access_keys().user_name(user).into_paginator().items().send().try_collect()).await
}

pub async fn delete(aws: &Aws, user: &str, key: &str) -> Result<(), Fault> {
    aws.call(aws.iam().delete_access_key().user_name(user).access_key_id(key).send()).await.if_found().map(drop)
}

impl AccessKeys {
    /// The id of the key that the secret holds.
    async fn stored(&self, secret_arn: &str) -> Result<Option<String>, Fault> {
        let secret = self.0.call(self.0.secrets().describe_secret().secret_id(secret_arn).send()).await.if_found()?;
        Ok(secret.as_ref().and_then(current_version).and_then(|id| id.strip_prefix(VERSION_PREFIX)).map(str::to_owned))
    }

    async fn attempt(&self, user: &str) -> Result<Option<Attempt>, Fault> {
        let answer = self.0.call(self.0.iam().list_user_tags().user_name(user).send()).await?;
        Ok(read_tags(answer.tags()).get(ATTEMPT_TAG).and_then(|text| Attempt::parse(text)))
    }

    /// Deletes what an unfinished attempt made, but for `kept`, and returns the ids of the keys that are left.
    async fn delete_lost(&self, user: &str, kept: Option<&str>) -> Result<Vec<String>, Fault> {
        let (keys, attempt) = futures::try_join!(list(&self.0, user), self.attempt(user))?;
        let is_lost = |key: &_| attempt.as_ref().is_some_and(|attempt| attempt.made(key));
        let (lost, left): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|key| is_lost(key) && key.access_key_id() != kept);
        for key in lost {
            delete(&self.0, user, key.access_key_id().unwrap_or_default()).await?;
        }
        Ok(left.into_iter().filter_map(|key| key.access_key_id).collect())
    }

    async fn read_one(
        &self,
        Target { id, deleting, .. }: &Target<AccessKey>,
    ) -> Result<Option<Live<AccessKey>>, Fault> {
        let [user, key_id, secret_arn] = split_id(id);
        let (keys, attempt, stored) =
            futures::try_join!(list(&self.0, user), self.attempt(user), self.stored(secret_arn))?;
        let Some(key) = keys.iter().find(|key| key.access_key_id() == Some(key_id)) else { return Ok(None) };
        let is_stored = stored.as_deref() == Some(key_id);
        let spec = AccessKey {
            user: user.to_owned(),
            secret_arn: if is_stored { secret_arn.to_owned() } else { String::new() },
            active: key.status() == Some(&StatusType::Active),
            settled: attempt.is_none(),
        };
        let is_new =
            attempt.is_some_and(|attempt| attempt.second.abs_diff(Timestamp::now().as_second()) < SPREAD_SECONDS);
        let status = match is_new && !is_stored && !deleting {
            true => Status::Pending("waiting for the secret to show it".to_owned()),
            false => Status::Ready,
        };
        Ok(Some(Live::new(id, spec).status(status).output(AccessKey::KEY_ID, Some(key_id))))
    }
}

impl Driver for AccessKeys {
    type Kind = AccessKey;

    async fn read(&self, targets: &[Target<AccessKey>]) -> Result<Vec<Live<AccessKey>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    async fn find(&self, AccessKey { user, secret_arn, .. }: &AccessKey, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(self.stored(secret_arn).await?.iter().map(|key_id| join_id([user, key_id, secret_arn])).collect())
    }

    async fn create(&self, AccessKey { user, secret_arn, .. }: &AccessKey, _token: &str) -> Result<String, Fault> {
        let aws = &self.0;
        let attempt =
            Attempt { earlier_keys: self.delete_lost(user, None).await?, second: Timestamp::now().as_second() };
        aws.call(aws.iam().tag_user().user_name(user).set_tags(tag_list(&attempt.tag())?).send()).await?;
        let answer = aws.call(aws.iam_once().create_access_key().user_name(user).send()).await?;
        let key = required(answer.access_key, "access key")?;
        let value = json!({"AWS_ACCESS_KEY_ID": key.access_key_id, "AWS_SECRET_ACCESS_KEY": key.secret_access_key});
        let request = aws.secrets().put_secret_value().secret_id(secret_arn).secret_string(value.to_string());
        let stored =
            aws.call(request.client_request_token(format!("{VERSION_PREFIX}{}", key.access_key_id)).send()).await;
        stored.map_err(|fault| without(Some(&key.secret_access_key.into()), fault))?;
        Ok(join_id([user, &key.access_key_id, secret_arn]))
    }

    async fn update(&self, update: &Update<AccessKey>) -> Result<(), Fault> {
        let (aws, [user, key_id, _]) = (&self.0, split_id(&update.id));
        if update.changed(&["settled"]) {
            self.delete_lost(user, Some(key_id)).await?;
            aws.call(aws.iam().untag_user().user_name(user).tag_keys(ATTEMPT_TAG).send()).await?;
        }
        if update.changed(&["active"]) {
            let status = if update.want.active { StatusType::Active } else { StatusType::Inactive };
            aws.call(aws.iam().update_access_key().user_name(user).access_key_id(key_id).status(status).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<AccessKey>, _: &Deletion) -> Result<(), Fault> {
        let [user, key_id, _] = split_id(&target.id);
        delete(&self.0, user, key_id).await
    }
}
