//! XML bodies.

use roxmltree::{Document, Node};
use serde_json::Value;

use super::model::{Member, Model};
use super::{scalar, scalar_text};
use crate::error::{AwsError, Result};

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'a str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.is_element() && child.tag_name().name() == name)
}

pub(super) fn decode_document(model: &Model, member: &Member, text: &str) -> Result<Value> {
    let document = Document::parse(text.trim()).map_err(|error| AwsError::broken(format!("{error} in {text}")))?;
    let root = document.root_element();
    let wrapped = member.result_wrapper.as_deref().and_then(|wrapper| children(root, wrapper).next());
    Ok(decode(model, member, wrapped.unwrap_or(root)))
}

fn decode(model: &Model, member: &Member, node: Node<'_, '_>) -> Value {
    let shape = model.shape(member);
    let elements = node.children().filter(Node::is_element);
    match shape.kind.as_str() {
        "structure" => {
            let field = |name: &str, member: &Member| {
                let shape = model.shape(member);
                let mut nodes = children(node, member.wire_name(name));
                if shape.flattened || member.flattened {
                    return Some(nodes.map(|item| decode(model, &shape.member, item)).collect());
                }
                // Emulators write an empty element for a number, flag or time that they lack.
                let value = decode(model, member, nodes.next()?);
                (shape.kind == "string" || value != "").then_some(value)
            };
            Value::Object(shape.members.iter().filter_map(|(name, m)| Some((name.clone(), field(name, m)?))).collect())
        }
        "list" => elements.map(|item| decode(model, &shape.member, item)).collect(),
        "map" => elements
            .filter_map(|entry| {
                let key = children(entry, shape.key.wire_name("key")).next()?.text()?;
                Some((key, decode(model, &shape.value, children(entry, shape.value.wire_name("value")).next()?)))
            })
            .collect(),
        _ => scalar(shape, node.text().unwrap_or_default()),
    }
}

/// The text of the first element of this name, at any depth.
pub(super) fn find(text: &str, name: &str) -> Option<String> {
    let document = Document::parse(text.trim()).ok()?;
    document.descendants().find(|node| node.tag_name().name() == name)?.text().map(String::from)
}

pub(crate) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\r', "&#xD;")
}

/// Writes a value's content, without its own element.
pub(super) fn encode(model: &Model, member: &Member, value: &Value, out: &mut String) {
    let shape = model.shape(member);
    let mut element = |name: &str, member: &Member, value: &Value| {
        out.extend(["<", name, ">"]);
        encode(model, member, value, out);
        out.extend(["</", name, ">"]);
    };
    match value {
        Value::Object(fields) if shape.kind == "map" => {
            for (key, value) in fields {
                out.extend(["<entry><key>", &escape(key), "</key><value>"]);
                encode(model, &shape.value, value, out);
                out.push_str("</value></entry>");
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                if let Some(member) = shape.members.get(name) {
                    element(member.wire_name(name), member, value);
                }
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|item| element(shape.member.wire_name("member"), &shape.member, item))
        }
        _ => out.push_str(&escape(&scalar_text(shape, value))),
    }
}
