use std::collections::HashSet;

use aws_sdk_kms::types::{KeyMetadata, KeySpec, KeyState, Tag};
use eksctl_engine::{Deletion, Driver, Fault, Live, Search, Status, Tags, Target, Update};
use eksctl_stack::kinds::kms::Key;
use eksctl_stack::queries::cluster::{ExistingKey, KeyFacts};
use futures::future::{try_join, try_join4};

use crate::changes::MapChanges;
use crate::reading::{IfFound, each, invalid, required, text};
use crate::{Aws, tagged};

/// The longest wait that KMS offers, in which a deletion can be taken back.
const RECOVERY_DAYS: i32 = 30;

pub struct Keys(pub Aws);

pub(super) async fn describe(aws: &Aws, id: &str) -> Result<KeyMetadata, Fault> {
    required(aws.call(aws.kms().describe_key().key_id(id).send()).await?.key_metadata, "key")
}

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter()
        .map(|(key, value)| Tag::builder().tag_key(key).tag_value(value).build().map(Some).map_err(invalid))
        .collect()
}

impl Keys {
    async fn tags(&self, id: &str) -> Result<Tags, Fault> {
        let pages = self.0.kms().list_resource_tags().key_id(id).into_paginator().items().send();
        Ok(self.0.call(pages.try_collect()).await?.into_iter().map(|tag| (tag.tag_key, tag.tag_value)).collect())
    }

    async fn read_one(&self, Target { id, .. }: &Target<Key>) -> Result<Option<Live<Key>>, Fault> {
        let (aws, kms) = (&self.0, self.0.kms());
        let policy = aws.call(kms.get_key_policy().key_id(id).policy_name("default").send());
        let rotation = aws.call(kms.get_key_rotation_status().key_id(id).send());
        let (key, policy, rotation, tags) = try_join4(describe(aws, id), policy, rotation, self.tags(id)).await?;
        let spec = Key {
            description: text(key.description()),
            policy: serde_json::from_str(policy.policy().unwrap_or_default()).unwrap_or_default(),
            rotation: rotation.key_rotation_enabled,
            enabled: key.key_state() == Some(&KeyState::Enabled),
            tags,
            ..Key::default()
        };
        let status = match key.key_state() {
            Some(KeyState::Enabled | KeyState::Disabled) => Status::Ready,
            Some(KeyState::PendingDeletion) => Status::Restorable,
            other => Status::Pending(text(other.map(KeyState::as_str))),
        };
        Ok(Some(Live::new(id, spec).status(status).output(Key::ARN, key.arn)))
    }
}

impl Driver for Keys {
    type Kind = Key;

    async fn read(&self, targets: &[Target<Key>]) -> Result<Vec<Live<Key>>, Fault> {
        each(targets, |target| self.read_one(target)).await
    }

    /// A key has no name and listings have no tags, so every key that is not AWS's own is asked for its tags.
    async fn find(&self, _: &Key, search: &Search) -> Result<Vec<String>, Fault> {
        let (aws, kms) = (&self.0, self.0.kms());
        let keys = aws.call(kms.list_keys().limit(1000).into_paginator().items().send().try_collect());
        let aliases = aws.call(kms.list_aliases().into_paginator().items().send().try_collect());
        let (keys, aliases) = try_join(keys, aliases).await?;
        let of_aws =
            aliases.into_iter().filter(|alias| alias.alias_name().is_some_and(|name| name.starts_with("alias/aws/")));
        let of_aws: HashSet<_> = of_aws.filter_map(|alias| alias.target_key_id).collect();
        let ids = keys.into_iter().filter_map(|key| key.key_id).filter(|id| !of_aws.contains(id));
        tagged::matching(ids, search, |id| async move { self.tags(&id).await }).await
    }

    async fn create(&self, key: &Key, _token: &str) -> Result<String, Fault> {
        let request = self.0.kms_once().create_key().description(&key.description).policy(key.policy.to_string());
        let answer = self.0.call(request.set_tags(tag_list(&key.tags)?).send()).await?;
        Ok(required(answer.key_metadata, "key")?.key_id)
    }

    async fn update(&self, update: &Update<Key>) -> Result<(), Fault> {
        let (Update { id, want, live, .. }, aws, kms) = (update, &self.0, self.0.kms());
        // The other calls need an enabled key.
        if !live.enabled {
            if describe(aws, id).await?.key_state == Some(KeyState::PendingDeletion) {
                aws.call(kms.cancel_key_deletion().key_id(id).send()).await?;
            }
            aws.call(kms.enable_key().key_id(id).send()).await?;
        }
        if update.changed(&["description"]) {
            aws.call(kms.update_key_description().key_id(id).description(&want.description).send()).await?;
        }
        if update.changed(&["policy"]) {
            aws.call(kms.put_key_policy().key_id(id).policy_name("default").policy(want.policy.to_string()).send())
                .await?;
        }
        match (live.rotation, want.rotation) {
            (false, true) => _ = aws.call(kms.enable_key_rotation().key_id(id).send()).await?,
            (true, false) => _ = aws.call(kms.disable_key_rotation().key_id(id).send()).await?,
            _ => {}
        }
        let MapChanges { set, remove } = MapChanges::between(&live.tags, &want.tags);
        if !remove.is_empty() {
            aws.call(kms.untag_resource().key_id(id).set_tag_keys(Some(remove)).send()).await?;
        }
        if !set.is_empty() {
            aws.call(kms.tag_resource().key_id(id).set_tags(tag_list(&set)?).send()).await?;
        }
        if !want.enabled {
            aws.call(kms.disable_key().key_id(id).send()).await?;
        }
        Ok(())
    }

    async fn delete(&self, target: &Target<Key>, _: &Deletion) -> Result<(), Fault> {
        let request = self.0.kms().schedule_key_deletion().key_id(&target.id).pending_window_in_days(RECOVERY_DAYS);
        match self.0.call(request.send()).await {
            Err(fault) if fault.is("KMSInvalidStateException") && fault.message.contains("pending deletion") => Ok(()),
            result => result.map(drop),
        }
    }

    async fn holds_data(&self, target: &Target<Key>) -> Result<bool, Fault> {
        Ok(target.spec.keep)
    }
}

pub async fn existing(aws: Aws, ExistingKey(id): ExistingKey) -> Result<Option<KeyFacts>, Fault> {
    Ok(describe(&aws, &id).await.if_found()?.map(|key| KeyFacts {
        arn: text(key.arn()),
        enabled: key.key_state() == Some(&KeyState::Enabled),
        symmetric: key.key_spec().is_none_or(|spec| *spec == KeySpec::SymmetricDefault),
    }))
}
