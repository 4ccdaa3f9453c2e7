//! The JSON schema of the model, and the digest of it that the loader follows.

use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Config;
use crate::format::{Format, MapFormat};
use crate::tree::Node;

/// Top-level keys that start with this are ignored: a place for anchors.
pub const EXTENSION_PREFIX: &str = "x-";
const TAINTS: &str = "taints";

/// The JSON schema (draft 7) of a whole config, for editors and other tools.
pub fn json_schema() -> Value {
    let mut schema = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(refine))
        .into_generator()
        .into_root_schema_for::<Config>();
    schema.insert("patternProperties".into(), json!({ format!("^{EXTENSION_PREFIX}"): true }));
    schema.to_value()
}

fn refine(schema: &mut Schema) {
    // These would show Rust's `None`, not the default that the description gives.
    schema.remove("default");
    if schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
    if schema.get("x-format").is_some_and(|format| format == TAINTS) {
        schema.insert("type".into(), json!(["array", "object"]));
        schema.insert("additionalProperties".into(), json!({ "type": "string" }));
    }
}

/// What a value must look like.
pub enum Shape {
    Record(Record),
    Map {
        value: Box<Shape>,
        keys: Option<Format>,
    },
    List {
        item: Box<Shape>,
        most: usize,
        is_taints: bool,
    },
    Text(Option<Format>),
    Choice {
        values: Vec<String>,
        any_case: bool,
    },
    Boolean,
    Integer {
        min: u64,
        max: u64,
    },
    Number,
    /// Part of an embedded document.
    Any,
}

pub struct Record {
    pub fields: IndexMap<String, Shape>,
    pub required: Vec<String>,
    /// The fields that may hold references.
    pub referring: Vec<String>,
    identity: Vec<String>,
}

pub fn root() -> &'static Shape {
    static ROOT: LazyLock<Shape> = LazyLock::new(|| Shape::of(&json_schema(), &Value::Null));
    &ROOT
}

impl Shape {
    /// `format` is that of the list around the value, if there is one.
    fn of(schema: &Value, format: &Value) -> Self {
        let format = schema.get("x-format").unwrap_or(format);
        // An `Option` of something that is not a plain type: the first alternative is the value, the second is null.
        if let Some(value) = schema["anyOf"].get(0) {
            return Self::of(value, format);
        }
        if let Some(variants) = schema["oneOf"].as_array() {
            let values = variants.iter().filter_map(|variant| variant["const"].as_str()).map(str::to_owned).collect();
            return Self::Choice { values, any_case: schema["x-any-case"] == true };
        }
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("object") if schema.get("properties").is_some() => Self::Record(Record::of(schema)),
            Some("object") => {
                let (keys, values) = known::<MapFormat>(format).map_or((None, None), MapFormat::keys_and_values);
                let value = match Self::of(&schema["additionalProperties"], &Value::Null) {
                    Self::Text(_) => Self::Text(values),
                    other => other,
                };
                Self::Map { value: Box::new(value), keys }
            }
            Some("array") => Self::List {
                item: Box::new(Self::of(&schema["items"], format)),
                most: schema["maxItems"].as_u64().map_or(usize::MAX, |most| most as usize),
                is_taints: format == TAINTS,
            },
            Some("string") => Self::Text(known(format)),
            Some("boolean") => Self::Boolean,
            // AWS takes signed 32-bit numbers.
            Some("integer") => Self::Integer {
                min: schema["minimum"].as_u64().unwrap_or(0),
                max: schema["maximum"].as_u64().unwrap_or(i32::MAX as u64),
            },
            Some("number") => Self::Number,
            _ => Self::Any,
        }
    }

    pub fn field(&self, key: &str) -> &Shape {
        match self {
            Self::Record(record) => record.fields.get(key).unwrap_or(&Self::Any),
            Self::Map { value, .. } => value,
            _ => &Self::Any,
        }
    }

    pub fn item(&self) -> &Shape {
        match self {
            Self::List { item, .. } => item,
            _ => &Self::Any,
        }
    }

    pub fn has_identity(&self) -> bool {
        matches!(self, Self::Record(record) if !record.identity.is_empty())
    }

    /// What tells `item` from the others in its list: `name`, or `namespace/name`.
    pub fn identity_of(&self, item: &Node) -> Option<String> {
        let Self::Record(record) = self else { return None };
        let part = |field: &String| {
            let given = field.split('.').try_fold(item, Node::get).and_then(Node::text);
            given.or((field == "metadata.namespace").then_some("default"))
        };
        Some(record.identity.iter().map(part).collect::<Option<Vec<_>>>()?.join("/"))
    }
}

impl Record {
    fn of(schema: &Value) -> Self {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let referring = properties.clone().filter(|(_, field)| field["x-references"] == true);
        Self {
            referring: referring.map(|(name, _)| name.clone()).collect(),
            fields: properties.map(|(name, field)| (name.clone(), Shape::of(field, &Value::Null))).collect(),
            required: known(&schema["required"]).unwrap_or_default(),
            identity: known(&schema["x-identity"]).unwrap_or_default(),
        }
    }
}

/// The value of one of the model's own keywords. No input reaches this, and a mistake fails every test.
fn known<'a, T: Deserialize<'a>>(keyword: &'a Value) -> Option<T> {
    Option::deserialize(keyword).expect("the model's schema attributes are well formed")
}
