//! Holding a request to its model: types, required fields, choices, lengths, ranges and patterns.

use regex::Regex;
use serde_json::Value;

use super::model::{Member, Model, Shape};
use crate::json::Fields;

/// Lists longer than this (instance types, regions) grow faster than models are released, and AWS does not enforce them.
const OPEN_CHOICES: usize = 30;

pub(super) enum Violation {
    Missing(String),
    Invalid(String),
}

pub(super) fn check(model: &Model, member: &Member, value: &Value, path: &str) -> Result<(), Violation> {
    let shape = model.shape(member);
    let invalid = |rule: String| {
        Err(Violation::Invalid(format!(
            "1 validation error detected: Value at '{path}' failed to satisfy constraint: Member must {rule}"
        )))
    };
    let size = match (shape.kind.as_str(), value) {
        ("structure", Value::Object(fields)) => {
            let within = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            if let Some(name) = shape.required.iter().find(|name| !value.has(name)) {
                return Err(Violation::Missing(format!("The request must contain the parameter {}", within(name))));
            }
            for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                if let Some(member) = shape.members.get(name) {
                    check(model, member, value, &within(name))?;
                }
            }
            return Ok(());
        }
        ("list", Value::Array(items)) => {
            items.iter().try_for_each(|item| check(model, &shape.member, item, path))?;
            items.len() as f64
        }
        ("map", Value::Object(entries)) => {
            for (key, value) in entries {
                check(model, &shape.key, &key.as_str().into(), path)?;
                check(model, &shape.value, value, &format!("{path}.{key}"))?;
            }
            entries.len() as f64
        }
        ("string", Value::String(text)) => {
            if (1..OPEN_CHOICES).contains(&shape.choices.len()) && !shape.choices.contains(text) {
                return invalid(format!("satisfy enum value set: [{}]", shape.choices.join(", ")));
            }
            if let Some(source) = &shape.pattern
                && pattern(shape, source).is_some_and(|pattern| !pattern.is_match(text))
            {
                return invalid(format!("satisfy regular expression pattern: {source}"));
            }
            text.chars().count() as f64
        }
        ("integer" | "long" | "float" | "double", Value::Number(number)) => number.as_f64().unwrap_or_default(),
        ("boolean", Value::Bool(_)) | ("timestamp" | "blob", _) => return Ok(()),
        (kind, _) => return invalid(format!("be of type {kind}")),
    };
    let measure = if value.is_number() { "value" } else { "length" };
    match (&shape.min, &shape.max) {
        (Some(min), _) if Some(size) < min.as_f64() => {
            invalid(format!("have {measure} greater than or equal to {min}"))
        }
        (_, Some(max)) if Some(size) > max.as_f64() => invalid(format!("have {measure} less than or equal to {max}")),
        _ => Ok(()),
    }
}

/// The models hold Java patterns, whose `\w` is ASCII. The few that need look-around go unchecked.
fn pattern<'a>(shape: &'a Shape, source: &str) -> Option<&'a Regex> {
    let compile = || Regex::new(&format!("^(?:{})$", source.replace(r"\w", "[0-9A-Za-z_]"))).ok();
    shape.compiled_pattern.get_or_init(compile).as_ref()
}

/// The part of a value that the model knows, and with `redact`, with its sensitive fields blanked out.
pub(super) fn modelled(model: &Model, member: &Member, value: &Value, redact: bool) -> Value {
    let shape = model.shape(member);
    match value {
        Value::String(_) if redact && shape.sensitive => "***".into(),
        Value::Object(fields) if shape.kind == "structure" => Value::Object(
            (fields.iter().filter(|(_, value)| !value.is_null()))
                .filter_map(|(name, value)| {
                    Some((name.clone(), modelled(model, shape.members.get(name)?, value, redact)))
                })
                .collect(),
        ),
        Value::Array(items) if shape.kind == "list" => {
            items.iter().map(|item| modelled(model, &shape.member, item, redact)).collect()
        }
        _ => value.clone(),
    }
}
