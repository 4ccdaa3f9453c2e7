//! The policies that stores carry themselves.

use eksctl_engine::{Address, Input};
use serde_json::{Value, json};

use crate::build::{Built, Context};
use crate::policy;

/// The file's `policyStatements`. One that names no resource gets `own`.
pub fn statements(cx: &Context, written: &[Value], own: &Value) -> Vec<Value> {
    let statement = |written| {
        let mut statement = cx.document(written);
        if let Some(fields) = statement.as_object_mut().filter(|fields| !fields.contains_key("NotResource")) {
            fields.entry("Resource").or_insert_with(|| own.clone());
        }
        statement
    };
    written.iter().map(statement).collect()
}

/// Denies every request that is made without TLS.
pub fn require_tls(service: &str, own: &Value) -> Value {
    json!({
        "Sid": "RequireTLS",
        "Effect": "Deny",
        "Principal": "*",
        "Action": format!("{service}:*"),
        "Resource": own,
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    })
}

/// The document for the item at `address`, or null if there are no statements.
pub fn document(cx: &mut Context, address: &Address, statements: Vec<Value>, limit: usize) -> Built<Value> {
    if statements.is_empty() {
        return Ok(Value::Null);
    }
    let document = policy::document(statements);
    let size = Input::json(document.clone()).sample().to_string().len();
    if size > limit {
        let message = format!("the policy would have {size} bytes, and AWS allows {limit}");
        return Err(cx.reject(address.child("policyStatements").as_str(), message, "shorten or merge the statements"));
    }
    Ok(document)
}
