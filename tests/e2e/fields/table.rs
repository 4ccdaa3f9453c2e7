//! Reads `table.yaml` against the schema.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

static SCHEMA: LazyLock<Value> = LazyLock::new(eksctl_rs::config::json_schema);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// The fields that reach no request by their nature, each with the reason.
    pub local: BTreeMap<String, String>,
    pub rows: Vec<Row>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    #[serde(rename = "in")]
    sections: String,
    around: Value,
    given: Value,
    changes: Value,
    asked: Value,
    refused: Value,
    needs: Value,
}

/// What a sample value must do.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Changes,
    Asked,
    Refused,
}

/// A config, and the values to try on it one at a time.
pub struct Trial {
    pub base: Value,
    /// The base with what its samples need.
    pub ready: Value,
    pub samples: Vec<(Effect, Leaf)>,
}

/// One field of a document, with its value.
#[derive(Clone, Default)]
pub struct Leaf {
    /// Such as `nodeGroups[].ssh.allow`.
    pub field: String,
    pub value: Value,
    /// The keys and indices that lead to it.
    steps: Vec<Value>,
}

impl Table {
    pub fn read() -> Self {
        serde_saphyr::from_str(include_str!("table.yaml")).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn trials(&self) -> impl Iterator<Item = Trial> {
        self.rows.iter().flat_map(|row| row.sections.split(' ').map(|section| row.trial(section)))
    }

    pub fn samples(&self) -> impl Iterator<Item = (Effect, Leaf)> {
        self.trials().flat_map(|trial| trial.samples)
    }
}

impl Row {
    fn trial(&self, section: &str) -> Trial {
        let within = |part: &Value| {
            let steps = section.rsplit('.').filter(|step| !step.is_empty() && !part.is_null());
            leaves(&steps.fold(part.clone(), |inner, step| match step.strip_suffix("[]") {
                Some(list) => json!({ list: [inner] }),
                None => json!({ step: inner }),
            }))
        };
        let head = json!({
            "apiVersion": "eksctl.io/v1alpha5",
            "kind": "ClusterConfig",
            "metadata": {"name": "shop", "region": "us-west-2", "version": "1.35"},
        });
        let base = leaves(&self.around).iter().chain(&within(&self.given)).fold(head, |base, leaf| leaf.set_in(base));
        let parts = [(Effect::Changes, &self.changes), (Effect::Asked, &self.asked), (Effect::Refused, &self.refused)];
        let samples = parts.into_iter().flat_map(|(effect, part)| within(part).into_iter().map(move |l| (effect, l)));
        let ready = within(&self.needs).iter().fold(base.clone(), |base, leaf| leaf.set_in(base));
        Trial { base, ready, samples: samples.collect() }
    }
}

impl Leaf {
    pub fn set_in(&self, mut document: Value) -> Value {
        let place = self.steps.iter().fold(&mut document, |place, step| match step.as_u64() {
            None => &mut place[step.as_str().unwrap()],
            Some(index) => {
                let mut items = place.as_array().cloned().unwrap_or_default();
                items.resize(items.len().max(index as usize + 1), Value::Null);
                *place = items.into();
                &mut place[index as usize]
            }
        });
        *place = self.value.clone();
        document
    }

    pub fn name(&self) -> &str {
        self.field.rsplit('.').next().unwrap()
    }
}

/// How a schema goes on below a field.
enum Below<'a> {
    Fields(&'a serde_json::Map<String, Value>),
    Items(&'a Value),
    Entries(&'a Value),
    /// A value, a list of values, a free map or an embedded document.
    Nothing,
}

fn below(schema: &Value) -> Below<'_> {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    let is_section = |schema| matches!(below(schema), Below::Fields(_));
    match (schema["properties"].as_object(), schema.get("items"), schema.get("additionalProperties")) {
        (Some(fields), ..) => Below::Fields(fields),
        (_, Some(item), _) if is_section(item) => Below::Items(item),
        (.., Some(entry)) if is_section(entry) => Below::Entries(entry),
        _ => Below::Nothing,
    }
}

fn join(field: &str, name: &str) -> String {
    if field.is_empty() { name.to_owned() } else { format!("{field}.{name}") }
}

/// Every leaf field of the schema.
pub fn schema_fields() -> BTreeSet<String> {
    fn walk(schema: &Value, field: String) -> Vec<String> {
        match below(schema) {
            Below::Fields(fields) => fields.iter().flat_map(|(name, inner)| walk(inner, join(&field, name))).collect(),
            Below::Items(item) => walk(item, field + "[]"),
            Below::Entries(entry) => walk(entry, field + ".*"),
            Below::Nothing => vec![field],
        }
    }
    walk(&SCHEMA, String::new()).into_iter().collect()
}

fn leaves(document: &Value) -> Vec<Leaf> {
    fn walk(schema: &Value, at: Leaf) -> Vec<Leaf> {
        let inner = |schema, field, step: Value, value: &Value| {
            walk(schema, Leaf { field, value: value.clone(), steps: [&at.steps[..], &[step]].concat() })
        };
        match (below(schema), &at.value) {
            (_, Value::Null) => Vec::new(),
            (Below::Fields(fields), Value::Object(given)) if !given.is_empty() => (given.iter())
                .flat_map(|(name, v)| {
                    inner(fields.get(name).unwrap_or(&Value::Null), join(&at.field, name), json!(name), v)
                })
                .collect(),
            (Below::Entries(entry), Value::Object(given)) => {
                given.iter().flat_map(|(key, v)| inner(entry, join(&at.field, "*"), json!(key), v)).collect()
            }
            (Below::Items(item), Value::Array(given)) => (given.iter().enumerate())
                .flat_map(|(index, v)| inner(item, format!("{}[]", at.field), json!(index), v))
                .collect(),
            _ => vec![at.clone()],
        }
    }
    walk(&SCHEMA, Leaf { value: document.clone(), ..Leaf::default() })
}
