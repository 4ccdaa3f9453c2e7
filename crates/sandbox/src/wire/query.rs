//! Form-encoded requests, in the query protocol and in EC2's variant of it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::model::{Member, Model, Protocol};
use super::{scalar, scalar_text};

/// The form's dotted names, as a tree.
#[derive(Default)]
pub(super) struct Form {
    text: String,
    children: BTreeMap<String, Form>,
}

impl Form {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        let mut root = Self::default();
        for (name, value) in form_urlencoded::parse(encoded) {
            let parts = name.splitn(32, '.');
            parts.fold(&mut root, |node, part| node.children.entry(part.to_owned()).or_default()).text = value.into();
        }
        root
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.children.get(name).map_or("", |child| &child.text)
    }

    /// The numbered children, in order, from below a wrapper such as `member` if there is one.
    fn items(&self) -> Vec<&Self> {
        let numbered: BTreeMap<u32, &Self> =
            self.children.iter().filter_map(|(name, child)| Some((name.parse().ok()?, child))).collect();
        match self.children.values().next() {
            Some(wrapper) if numbered.is_empty() => wrapper.items(),
            _ => numbered.into_values().collect(),
        }
    }

    pub(super) fn decode(&self, model: &Model, member: &Member) -> Value {
        let shape = model.shape(member);
        match shape.kind.as_str() {
            "structure" => Value::Object(
                (shape.members.iter())
                    .filter_map(|(name, member)| {
                        Some((name.clone(), self.children.get(&field_name(model, name, member))?.decode(model, member)))
                    })
                    .collect(),
            ),
            "list" => self.items().iter().map(|item| item.decode(model, &shape.member)).collect(),
            "map" => (self.items().iter())
                .filter_map(|entry| {
                    let value = entry.children.get(shape.value.wire_name("value"))?.decode(model, &shape.value);
                    Some((entry.text(shape.key.wire_name("key")), value))
                })
                .collect(),
            _ => scalar(shape, &self.text),
        }
    }
}

fn field_name(model: &Model, name: &str, member: &Member) -> String {
    let mut name = member.wire_name(name).to_owned();
    if model.metadata.protocol == Protocol::Ec2 {
        name[..1].make_ascii_uppercase();
        return member.query_name.clone().unwrap_or(name);
    }
    name
}

pub(super) fn encode(model: &Model, member: &Member, value: &Value, prefix: &str, pairs: &mut Vec<(String, String)>) {
    let shape = model.shape(member);
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            for (name, value) in fields {
                if let Some(member) = shape.members.get(name) {
                    let path = format!("{prefix}.{}", field_name(model, name, member));
                    encode(model, member, value, path.trim_start_matches('.'), pairs);
                }
            }
        }
        Value::Array(items) => {
            let is_flat = model.metadata.protocol == Protocol::Ec2 || shape.flattened;
            let prefix =
                if is_flat { prefix.to_owned() } else { format!("{prefix}.{}", shape.member.wire_name("member")) };
            for (index, item) in items.iter().enumerate() {
                encode(model, &shape.member, item, &format!("{prefix}.{}", index + 1), pairs);
            }
        }
        _ => pairs.push((prefix.to_owned(), scalar_text(shape, value))),
    }
}
