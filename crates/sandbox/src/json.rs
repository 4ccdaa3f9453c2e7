//! Reading and building the JSON values that stand for every request and answer.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// A resource's tags.
pub type Tags = BTreeMap<String, String>;

/// Field access where an absent field reads as empty, which is how the AWS protocols treat it.
pub(crate) trait Fields {
    fn get_text(&self, key: &str) -> Option<&str>;
    fn list(&self, key: &str) -> &[Value];
    fn has(&self, key: &str) -> bool;
    fn is(&self, key: &str) -> bool;
    /// The field, or `default` when it is absent.
    fn or(&self, key: &str, default: impl Into<Value>) -> Value;
    /// Takes over those of `keys` that `source` has.
    fn copy(&mut self, source: &Value, keys: &[&str]);
    /// Overlays `patch`: objects are merged, null changes nothing, anything else replaces.
    fn merge(&mut self, patch: &Value);
    /// Every string at any depth.
    fn strings(&self) -> Vec<&str>;

    fn text(&self, key: &str) -> &str {
        self.get_text(key).unwrap_or_default()
    }

    fn texts(&self, key: &str) -> Vec<&str> {
        self.list(key).iter().filter_map(Value::as_str).collect()
    }

    fn mentions(&self, text: &str) -> bool {
        self.strings().contains(&text)
    }
}

impl Fields for Value {
    fn get_text(&self, key: &str) -> Option<&str> {
        self[key].as_str()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn has(&self, key: &str) -> bool {
        !self[key].is_null()
    }

    fn is(&self, key: &str) -> bool {
        self[key] == true
    }

    fn or(&self, key: &str, default: impl Into<Value>) -> Value {
        if self.has(key) { self[key].clone() } else { default.into() }
    }

    fn copy(&mut self, source: &Value, keys: &[&str]) {
        for &key in keys.iter().filter(|key| source.has(key)) {
            self[key] = source[key].clone();
        }
    }

    fn merge(&mut self, patch: &Value) {
        match patch {
            Value::Null => {}
            Value::Object(fields) if self.is_object() => fields.iter().for_each(|(key, value)| self[key].merge(value)),
            _ => *self = patch.clone(),
        }
    }

    fn strings(&self) -> Vec<&str> {
        match self {
            Value::String(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(Fields::strings).collect(),
            Value::Object(fields) => fields.values().flat_map(Fields::strings).collect(),
            _ => Vec::new(),
        }
    }
}

/// Reads tags in any of AWS's spellings: a map, or a list of `Key`/`Value` or `TagKey`/`TagValue` pairs.
pub(crate) fn tags_of(value: &Value) -> Tags {
    let pair = |key: &str, value: &Value| (key.to_owned(), value.as_str().unwrap_or_default().to_owned());
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| pair(key, value)).collect(),
        Value::Array(tags) => tags
            .iter()
            .map(|tag| {
                pair(tag.get_text("Key").unwrap_or(tag.text("TagKey")), &tag.or("Value", tag["TagValue"].clone()))
            })
            .collect(),
        _ => Tags::new(),
    }
}

pub(crate) fn tag_list(tags: &Tags) -> Value {
    tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect()
}

pub(crate) fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.as_str(), without_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        _ => value.clone(),
    }
}

/// Seconds since 1970, as timestamps are held here.
pub(crate) fn now() -> f64 {
    jiff::Timestamp::now().as_microsecond() as f64 / 1e6
}

pub(crate) fn random_hex(length: usize) -> String {
    std::iter::repeat_with(|| fastrand::digit(16)).take(length).collect()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}
