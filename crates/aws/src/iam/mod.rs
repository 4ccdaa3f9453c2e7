//! IAM.

mod access_key;
mod attachment;
mod inline_policy;
mod instance_profile;
mod oidc_provider;
mod policy;
mod role;
mod service_linked_role;
mod user;
mod user_attachment;

use aws_sdk_iam::types::Tag;
use eksctl_engine::{Fault, Registry, Tags};
use eksctl_stack::Lookups;
use serde_json::Value;

use crate::Aws;
use crate::reading::invalid;

pub(crate) fn register(aws: &Aws, kinds: &mut Registry, lookups: &mut Lookups) {
    kinds.add(role::Roles(aws.clone()));
    kinds.add(policy::Policies(aws.clone()));
    kinds.add(oidc_provider::OidcProviders(aws.clone()));
    kinds.add(attachment::Attachments(aws.clone()));
    kinds.add(inline_policy::InlinePolicies(aws.clone()));
    kinds.add(instance_profile::InstanceProfiles(aws.clone()));
    lookups.add(aws, instance_profile::role);
    kinds.add(service_linked_role::ServiceLinkedRoles(aws.clone()));
    kinds.add(user::Users(aws.clone()));
    kinds.add(user_attachment::UserAttachments(aws.clone()));
    kinds.add(access_key::AccessKeys(aws.clone()));
    lookups.add(aws, user::group_members).add(aws, oidc_provider::audiences);
    lookups.add(aws, role::role_arn);
}

fn read_tags(tags: &[Tag]) -> Tags {
    tags.iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()
}

fn tag_list(tags: &Tags) -> Result<Option<Vec<Tag>>, Fault> {
    tags.iter().map(|(key, value)| Tag::builder().key(key).value(value).build().map(Some).map_err(invalid)).collect()
}

/// IAM returns documents percent-encoded.
fn decode(document: &str) -> Result<Value, Fault> {
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(document).collect();
    serde_json::from_slice(&bytes)
        .map_err(|error| Fault::refused(format!("IAM returned a policy that is not JSON: {error}")))
}
