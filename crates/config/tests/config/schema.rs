//! The JSON schema, and the table of refused fields.

use eksctl_config::{json_schema, unsupported_fields};
use serde_json::{Value, json};

use crate::invalid;

#[test]
fn every_field_is_described_and_every_section_is_closed() {
    fn walk(schema: &Value) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            assert_eq!(schema["additionalProperties"], false, "around {name}");
            assert!(field["description"].is_string(), "{name}");
            [field, &field["items"], &field["additionalProperties"]].into_iter().for_each(walk);
        }
    }
    let schema = json_schema();
    walk(&schema);
    let group = &schema["properties"]["managedNodeGroups"]["items"];
    assert_eq!(group["required"], json!(["name"]));
    assert_eq!(group["properties"]["taints"]["type"], json!(["array", "object"]));
}

#[test]
fn the_table_and_the_schema_agree() {
    let schema = json_schema();
    for field in unsupported_fields() {
        let pointer = format!("/properties/{}", field.pattern.replace("[]", "/items").replace('.', "/properties/"));
        assert_eq!(schema.pointer(&pointer), None, "{}", field.pattern);
    }
}

#[test]
fn every_field_in_the_table_is_refused_by_name() {
    for field in unsupported_fields() {
        let document = field.pattern.rsplit('.').fold(json!("given"), |inner, step| match step.strip_suffix("[]") {
            Some(list) => json!({ list: [inner] }),
            None => json!({ step: inner }),
        });
        let (report, path) = (invalid(&format!("---\n{document}")), field.pattern.replace("[]", "[0]"));
        // The innermost refusal: the field itself, or a section around it that is refused as a whole.
        let mut refusals = report.diagnostics.iter().rev().filter(|error| error.message.contains("is not supported"));
        let error = refusals.find(|error| path.starts_with(error.path.as_ref().unwrap()));
        assert_eq!(error.and_then(|error| error.hint.as_deref()), Some(field.reason), "{report}");
    }
}
