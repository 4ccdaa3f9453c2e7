//! IAM policy documents.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

/// A document with these statements.
pub fn document(statements: impl IntoIterator<Item = Value>) -> Value {
    json!({"Version": "2012-10-17", "Statement": statements.into_iter().collect::<Vec<_>>()})
}

/// A statement that allows `actions` on `resources`, which may be [`Input`](eksctl_engine::Input)s.
pub fn allow(actions: impl Serialize, resources: impl Serialize) -> Value {
    json!({"Effect": "Allow", "Action": actions, "Resource": resources})
}

/// A trust policy for one AWS service.
pub fn trust_service(principal: &str, actions: &[&str]) -> Value {
    document([json!({"Effect": "Allow", "Principal": {"Service": principal}, "Action": actions})])
}

/// The characters of a document that IAM counts against its limits.
pub fn size(document: &Value) -> usize {
    document.to_string().chars().filter(|c| !c.is_whitespace()).count()
}

/// A form in which documents that mean the same are equal, however AWS has rewritten them.
pub fn normalise(document: &Value) -> Value {
    canonical("", document)
}

fn canonical(key: &str, value: &Value) -> Value {
    match value {
        Value::Object(map) => {
            let kept = map.iter().filter(|(key, value)| !(matches!(key.as_str(), "Sid" | "Id") && *value == ""));
            kept.map(|(key, value)| (key.clone(), canonical(key, value))).collect()
        }
        Value::Array(items) => {
            let mut set: BTreeMap<_, _> =
                items.iter().map(|item| canonical(key, item)).map(|v| (v.to_string(), v)).collect();
            match set.len() {
                1 => set.pop_first().map(|(_, only)| only).unwrap_or_default(),
                _ => set.into_values().collect(),
            }
        }
        Value::String(text) if key == "AWS" => account_of_root(text).unwrap_or(text).into(),
        Value::String(text) if matches!(key, "Principal" | "NotPrincipal") && text == "*" => json!({"AWS": "*"}),
        Value::String(_) | Value::Null => value.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
    }
}

/// AWS writes a bare account id as the ARN of that account's root.
fn account_of_root(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.strip_suffix(":root")?.rsplit(':').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_equals_what_aws_makes_of_it() {
        let written = json!({"Statement": [{
            "Effect": "Allow", "Action": ["s3:Put", "s3:Get"], "Resource": ["*"],
            "Principal": {"AWS": ["111122223333"]}, "Condition": {"Bool": {"aws:SecureTransport": true}},
        }]});
        let returned = json!({"Statement": {
            "Sid": "", "Effect": "Allow", "Action": ["s3:Get", "s3:Put"], "Resource": "*",
            "Principal": {"AWS": "arn:aws:iam::111122223333:root"}, "Condition": {"Bool": {"aws:SecureTransport": "true"}},
        }});
        assert_eq!(normalise(&written), normalise(&returned));
    }

    #[test]
    fn another_action_or_account_is_a_difference() {
        let of =
            |action, account| normalise(&json!({"Statement": [{"Action": action, "Principal": {"AWS": account}}]}));
        assert_ne!(of("s3:Get", "111122223333"), of("s3:*", "111122223333"));
        assert_ne!(of("s3:Get", "111122223333"), of("s3:Get", "arn:aws:iam::444455556666:root"));
    }
}
