//! The tags that prove a resource is ours.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::kind::TAGS;
use crate::state::Identity;
use crate::{Address, Fields, Search};

/// Tag keys and values.
pub type Tags = BTreeMap<String, String>;

/// The start of every ownership tag's key.
pub const TAG_PREFIX: &str = "eksctl-rs:";

/// The key of the tag that holds the token of the call that made a resource.
pub const TOKEN_TAG: &str = TOKEN;

/// The tag that holds the name of the stack.
pub const STACK_TAG: &str = STACK;

pub(crate) const STACK_ID: &str = "eksctl-rs:stack-id";
pub(crate) const STACK: &str = "eksctl-rs:stack";
pub(crate) const REGION: &str = "eksctl-rs:region";
pub(crate) const ADDRESS: &str = "eksctl-rs:address";
pub(crate) const TOKEN: &str = "eksctl-rs:token";

const MAX_VALUE: usize = 256;

/// Eight hexadecimal digits that stand for `text` in a name.
pub fn short_hash(text: &str) -> String {
    Sha256::digest(text).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn new_token() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The address in the characters and length that every service allows in a tag.
pub(crate) fn label(address: &Address) -> String {
    let allowed = |c: &char| c.is_ascii_alphanumeric() || "_.:/=+-@".contains(*c);
    let text = address.as_str();
    if text.len() <= MAX_VALUE && text.chars().all(|c| allowed(&c)) {
        return text.to_owned();
    }
    format!("{}-{}", text.chars().filter(allowed).take(MAX_VALUE - 9).collect::<String>(), short_hash(text))
}

/// Adds the ownership tags to a spec.
pub(crate) fn stamp(spec: &mut Fields, stack: &Identity, address: &Address, token: &str) {
    if let Some(Value::Object(tags)) = spec.get_mut(TAGS) {
        let label = label(address);
        let ours = [
            (STACK_ID, stack.id.as_str()),
            (STACK, &stack.name),
            (REGION, &stack.region),
            (ADDRESS, &label),
            (TOKEN, token),
        ];
        tags.extend(ours.map(|(key, value)| (key.to_owned(), value.into())));
    }
}

pub(crate) fn tag<'a>(spec: &'a Fields, key: &str) -> Option<&'a str> {
    spec.get(TAGS)?.get(key)?.as_str()
}

/// Whether the tags name a stack with this name and region, whatever its id.
pub(crate) fn is_namesake(spec: &Fields, stack: &Identity) -> bool {
    tag(spec, STACK) == Some(&stack.name) && tag(spec, REGION) == Some(&stack.region)
}

/// A search for one address, or for the whole stack. It leaves out the stack's id, so that it meets namesakes.
pub(crate) fn search(stack: &Identity, address: Option<&Address>) -> Search {
    let mut tags = Tags::from([(STACK.to_owned(), stack.name.clone()), (REGION.to_owned(), stack.region.clone())]);
    tags.extend(address.map(|address| (ADDRESS.to_owned(), label(address))));
    Search { tags, stack: stack.name.clone(), whole_stack: address.is_none() }
}
