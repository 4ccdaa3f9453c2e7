//! Values that may depend on other resources.

use std::sync::LazyLock;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::Address;

/// Carries a reference through serde. It is random so that no text of a user's can pass for one.
static MARKER: LazyLock<String> = LazyLock::new(|| format!("ref{}", uuid::Uuid::new_v4().simple()));

/// A value, another resource's output, or a template over both. It can also stand inside `serde_json::json!`.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(pub(crate) Expr);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Expr {
    Value(Value),
    Output(Reference),
    Text(Vec<Expr>),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub address: Address,
    pub output: String,
}

impl Input {
    /// The parts, joined into one text.
    pub fn concat(parts: impl IntoIterator<Item = Input>) -> Self {
        Self(Expr::Text(parts.into_iter().map(|part| part.0).collect()).folded())
    }

    /// A JSON object whose keys may be references too, as in the conditions of a trust policy.
    pub fn object(entries: impl IntoIterator<Item = (Input, Input)>) -> Self {
        Self(Expr::Map(entries.into_iter().map(|(key, value)| (key.0, value.0)).collect()).folded())
    }

    /// A JSON document, which may hold inputs.
    pub fn json(document: Value) -> Self {
        Self(Expr::from_json(document))
    }

    /// Text made by a serializer that knows nothing of references. `render` gets one alphanumeric stand-in for each of
    /// `inputs`. Their values go in unescaped, so they must be ids, URLs or the like, never a user's text.
    pub fn template<const N: usize, E>(
        inputs: [Input; N],
        render: impl FnOnce([String; N]) -> Result<String, E>,
    ) -> Result<Self, E> {
        let marker = MARKER.as_str();
        let text = render(std::array::from_fn(|index| format!("{marker}{index}{marker}")))?;
        let parts = text.split(marker).enumerate().map(|(position, part)| {
            let input = part.parse::<usize>().ok().filter(|_| position % 2 == 1).and_then(|index| inputs.get(index));
            input.cloned().unwrap_or_else(|| part.into())
        });
        Ok(Self::concat(parts))
    }

    /// The value with a long ARN's worth of text for each reference, to hold against a limit on its size.
    pub fn sample(&self) -> Value {
        self.0.resolve(&|_| Some("x".repeat(128))).unwrap_or_default()
    }

    /// The text, if it depends on no resource.
    pub fn known(&self) -> Option<&str> {
        match &self.0 {
            Expr::Value(value) => value.as_str(),
            _ => None,
        }
    }
}

impl Default for Input {
    fn default() -> Self {
        "".into()
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Self(Expr::Value(text.into()))
    }
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Input {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Expr::Value(value) = &self.0 {
            return value.serialize(serializer);
        }
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry(MARKER.as_str(), &self.0)?;
        map.end()
    }
}

impl Expr {
    pub fn from_json(value: Value) -> Self {
        if !holds_marker(&value) {
            return Self::Value(value);
        }
        match value {
            Value::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Value::Object(map) => match map.get(MARKER.as_str()).and_then(|inner| Self::deserialize(inner).ok()) {
                Some(expr) => expr,
                None => Self::Map(map.into_iter().map(|(k, v)| (Self::Value(k.into()), Self::from_json(v))).collect()),
            },
            scalar => Self::Value(scalar),
        }
    }

    fn folded(self) -> Self {
        self.resolve(&|_| None).map_or(self, Self::Value)
    }

    /// The value, or `None` while an output that it needs is unknown.
    pub fn resolve(&self, output: &dyn Fn(&Reference) -> Option<String>) -> Option<Value> {
        let text = |expr: &Self| match expr.resolve(output)? {
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        };
        match self {
            Self::Value(value) => Some(value.clone()),
            Self::Output(reference) => output(reference).map(Value::String),
            Self::Text(parts) => parts.iter().map(text).collect::<Option<String>>().map(Value::String),
            Self::List(items) => items.iter().map(|item| item.resolve(output)).collect(),
            Self::Map(entries) => entries.iter().map(|(k, v)| Some((text(k)?, v.resolve(output)?))).collect(),
        }
    }

    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Self::Value(_) => Vec::new(),
            Self::Output(reference) => vec![reference],
            Self::Text(items) | Self::List(items) => items.iter().flat_map(Self::references).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(k, v)| [k, v]).flat_map(Self::references).collect(),
        }
    }
}

fn holds_marker(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_marker),
        Value::Object(map) => map.contains_key(MARKER.as_str()) || map.values().any(holds_marker),
        _ => false,
    }
}
