//! The part of a live object that we set. The server and its controllers add much that is none of our business.

use serde_json::Value;

/// What `live` holds at the places that `wanted` sets.
pub(crate) fn project(live: &Value, wanted: &Value) -> Value {
    match (live, wanted) {
        (Value::Null, _) if is_empty(wanted) => wanted.clone(),
        (_, Value::Null) => Value::Null,
        (Value::Object(_), Value::Object(fields)) => {
            let seen = fields.iter().map(|(key, wanted)| (key.clone(), project(&live[key], wanted), wanted));
            seen.filter(|(_, live, wanted)| !live.is_null() || wanted.is_null())
                .map(|(key, live, _)| (key, live))
                .collect()
        }
        (Value::Array(live), Value::Array(wanted)) if live.len() == wanted.len() => {
            live.iter().zip(wanted).map(|(live, wanted)| project(live, wanted)).collect()
        }
        // Named items are merged by name, so others may have added their own.
        (Value::Array(live), Value::Array(wanted)) if wanted.iter().all(|item| item["name"].is_string()) => {
            let ours = |live: &Value| Some(project(live, wanted.iter().find(|item| item["name"] == live["name"])?));
            live.iter().filter_map(ours).collect()
        }
        _ => live.clone(),
    }
}

/// The server leaves out most fields that hold their type's zero.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        scalar => scalar.is_null() || scalar == false || scalar == 0 || scalar == "",
    }
}

/// Stands for which fields are set, and says nothing of their values.
pub(crate) fn fingerprint(value: &Value) -> String {
    fn outline(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(outline).collect(),
            Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), outline(value))).collect(),
            _ => Value::Null,
        }
    }
    let mut outline = outline(value);
    outline.sort_all_objects();
    eksctl_engine::short_hash(&outline.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_dropped_zeroes_and_added_items_are_no_drift() {
        let wanted = json!({ "hostNetwork": false, "containers": [{ "name": "web", "ports": [{ "port": 80 }] }] });
        let web = json!({ "name": "web", "imagePullPolicy": "Always", "ports": [{ "port": 80, "protocol": "TCP" }] });
        let live = json!({ "dnsPolicy": "ClusterFirst", "containers": [{ "name": "proxy" }, web] });
        assert_eq!(project(&live, &wanted), wanted);
    }

    #[test]
    fn what_was_changed_or_removed_shows() {
        let wanted = json!({ "replicas": 2, "image": "web", "args": ["a"] });
        let live = json!({ "replicas": 5, "args": ["a", "b"], "paused": true });
        assert_eq!(project(&live, &wanted), json!({ "replicas": 5, "args": ["a", "b"] }));
    }

    #[test]
    fn a_fingerprint_follows_fields_and_not_values() {
        let of = |data| fingerprint(&json!({ "data": data }));
        assert_eq!(of(json!({ "password": "one" })), of(json!({ "password": "two" })));
        assert_ne!(of(json!({ "password": "one" })), of(json!({ "password": "one", "user": "me" })));
    }
}
