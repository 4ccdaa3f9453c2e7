//! EC2's tags. The front keeps its own copy, since emulators drop them on some kinds.

use serde_json::{Value, json};

use super::kinds::{self, Kind};
use super::{Cloud, INVALID, filter};
use crate::error::{Answer, Result};
use crate::json::{Fields, Tags, tag_list, tags_of};

const MAX_TAGS: usize = 50;

pub(super) fn check(action: &str, params: &Value) -> Result {
    let specifications = params.list("TagSpecifications");
    let subject = if action.starts_with("Authorize") { Some(kinds::RULE) } else { kinds::subject_of(action) };
    for specification in specifications {
        let resource_type = specification.text("ResourceType");
        let fits = subject.is_none_or(|kind| kind.resource_type == resource_type);
        require!(fits, INVALID, "'{resource_type}' is not a valid taggable resource type for this operation.");
        require!(!specification.list("Tags").is_empty(), INVALID, "Tag specification must have at least one tag");
    }
    for tags in specifications.iter().chain([params]).map(|holder| &holder["Tags"]) {
        let unique = tags_of(tags);
        require!(unique.len() == tags.as_array().map_or(0, Vec::len), INVALID, "Duplicate tag key specified.");
        require!(
            unique.len() <= MAX_TAGS,
            "TagLimitExceeded",
            "The maximum number of Tags for a resource has been reached."
        );
        for (key, value) in unique {
            require!(!key.starts_with("aws:"), INVALID, "Tag keys starting with 'aws:' are reserved for internal use");
            require!((1..=128).contains(&key.chars().count()), INVALID, "Tag keys must have 1 to 128 characters");
            require!(value.chars().count() <= 256, INVALID, "Tag value exceeds the maximum length of 256 characters");
        }
    }
    Ok(())
}

/// Gives a new resource the tags of its create call, and returns them.
pub(super) fn assign(cloud: &mut Cloud, id: &str, params: &Value) -> Value {
    let tags = tags_of(&params["TagSpecifications"][0]["Tags"]);
    tag_list(cloud.here.ec2.tags.entry(id.into()).insert_entry(tags).get())
}

impl Cloud {
    /// Tags as a service writes them, `aws:` keys included.
    pub(in crate::cloud) fn set_tags(&mut self, id: &str, tags: Tags) {
        self.here.ec2.tags.insert(id.into(), tags);
    }
}

pub(super) fn change(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let mut changed = Vec::new();
    for id in params.texts("Resources").into_iter().filter(|id| Kind::of(id).is_some()) {
        let mut tags = cloud.here.ec2.tags.get(id).cloned().unwrap_or_default();
        if action == "CreateTags" {
            tags.extend(tags_of(&params["Tags"]));
        } else {
            let names = |tag: &Value, key: &str, value: &str| {
                tag["Key"] == key && tag.get_text("Value").is_none_or(|given| given == value)
            };
            tags.retain(|key, value| {
                key.starts_with("aws:")
                    || (params.has("Tags") && !params.list("Tags").iter().any(|tag| names(tag, key, value)))
            });
        }
        let count = tags.keys().filter(|key| !key.starts_with("aws:")).count();
        require!(count <= MAX_TAGS, "TagLimitExceeded", "The maximum number of Tags for a resource has been reached.");
        changed.push((id.to_owned(), tags));
    }
    let is_emulated = |id: &&str| Kind::of(id).is_none_or(|kind| kind.is_emulated);
    let emulated: Vec<&str> = params.texts("Resources").into_iter().filter(is_emulated).collect();
    if !emulated.is_empty() {
        cloud.ask("ec2", action, &json!({"Resources": emulated, "Tags": params["Tags"]}))?;
    }
    cloud.here.ec2.tags.extend(changed);
    Ok(json!({}))
}

pub(super) fn describe(cloud: &mut Cloud, params: &Value) -> Answer {
    let emulated = cloud.ask("ec2", "DescribeTags", &json!({}))?;
    let mut all: Vec<Value> =
        emulated.list("Tags").iter().filter(|tag| Kind::of(tag.text("ResourceId")).is_none()).cloned().collect();
    for (id, tags) in &cloud.here.ec2.tags {
        let resource_type = Kind::of(id).map(|kind| kind.resource_type);
        all.extend(
            tags.iter().map(
                |(key, value)| json!({"ResourceId": id, "ResourceType": resource_type, "Key": key, "Value": value}),
            ),
        );
    }
    // For `tag:KEY` filters.
    all.iter_mut().for_each(|tag| tag["Tags"] = json!([tag]));
    filter::select("DescribeTags", params, "Tags", all)
}
